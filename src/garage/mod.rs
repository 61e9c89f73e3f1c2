//! Garage: its admin API, and the kinds that live on it.

mod bucket;
mod client;
mod wire;

pub use bucket::Bucket;
pub use client::check_connection;
