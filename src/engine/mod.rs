//! Late-init, diff and limits for every kind, driven by markers in the kind's schema. Pure: no I/O, no kinds.
//!
//! Three laws hold for any schema. Late-init is idempotent, never changes a set value or a list's
//! length, and never adds a change to the diff.

mod check;
mod compare;
mod destructive;
mod diff;
pub mod digest;
pub mod duration;
mod exposure;
mod index;
pub mod instant;
mod late_init;
mod limit;
mod marker;
mod node;
mod path;
pub mod quantity;
mod rule;
pub mod schema;
#[cfg(test)]
mod tests;

pub use check::{Invalid, MAX_EXACT_INTEGER, MOST_ELEMENTS};
pub use compare::{Normalizer, without_nulls};
pub use diff::{Change, Impact, merge_patch};
pub use limit::{Bound, Breach, Limit};
pub use marker::Marker;
pub use node::Comparison;
pub use path::Path;
pub use rule::Rule;
