//! What the back end keeps for the life of the process, and what each call is given of that.

use std::sync::Arc;

use super::{
    cloudsql,
    config::SqlConfig,
    mysql, postgres,
    session::{Servers, Trials},
};
use crate::{
    backends::http::Network,
    lifecycle::{Result, SignIn},
};

pub struct Sql {
    cloudsql: Arc<cloudsql::client::Shared>,
    engines: Arc<Engines>,
}

impl Sql {
    pub fn new(network: Network) -> Self {
        Self { cloudsql: cloudsql::client::Shared::new(network).into(), engines: Arc::default() }
    }
}

/// What all SQL sessions share, whoever hosts their server.
#[derive(Default)]
pub struct Engines {
    pub servers: Servers,
    pub trials: Trials,
    pub postgres: postgres::SharedCatalogues,
    pub mysql: mysql::SharedCatalogues,
}

pub struct Client {
    pub cloudsql: Arc<cloudsql::client::Client>,
    pub engines: Arc<Engines>,
}

impl Client {
    pub fn new(backend: &Sql, sign_in: SignIn<SqlConfig>) -> Result<Self> {
        let cloudsql = cloudsql::client::Client::new(backend.cloudsql.clone(), sign_in)?.into();
        Ok(Self { cloudsql, engines: backend.engines.clone() })
    }
}
