//! What the back ends' clients share: HTTP, and reads that serve more than one resource.

mod client;
mod marks;
mod network;
mod shared;

pub use client::{Http, Reply, in_words, segment};
pub use marks::{KnownMarks, MarkList};
pub use network::Network;
pub use shared::SharedReads;
