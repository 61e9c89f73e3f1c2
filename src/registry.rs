//! The back ends that the product serves. A new one is one more line here.

use crate::{
    backends::{garage::Garage, http::Network, sql::Sql},
    lifecycle::Catalog,
};

pub fn catalog(metrics: &mut prometheus_client::registry::Registry) -> Catalog {
    let network = Network::new(metrics);
    Catalog::default().with(Garage::new(network.clone())).with(Sql::new(network))
}
