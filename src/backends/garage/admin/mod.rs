//! Garage's admin API, and what is read through it. The kinds are built on this.

pub mod client;
pub mod key_name;
pub mod keys;
pub mod listing;
pub mod pages;
pub mod wire;

use std::sync::Arc;

use self::client::Shared;
use crate::backends::http::Network;

pub struct Garage(pub(super) Arc<Shared>);

impl Garage {
    pub fn new(network: Network) -> Self {
        Self(Shared::new(network).into())
    }
}
