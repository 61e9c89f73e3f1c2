//! Tests that span the layers, and so belong to none of them.

mod fuzz;
mod layers;
mod schemas;
mod with_servers;

use crate::lifecycle::Catalog;

pub fn catalog() -> Catalog {
    crate::registry::catalog(&mut Default::default())
}
