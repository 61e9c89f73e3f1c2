//! SQL instances, and the databases, users and backups in them. `docs/architecture.md` has the order of the folders.

mod backend;
mod backup;
mod cloudsql;
mod config;
pub mod conformance;
mod database;
mod host;
mod instance;
mod marking;
mod mysql;
mod ownership;
mod parent;
mod password;
mod postgres;
mod reach;
mod resource;
mod rights;
mod server;
mod session;
mod sign_in;
mod survey;
#[cfg(test)]
mod tests;
mod user;

use std::sync::Arc;

use async_trait::async_trait;

pub use self::{
    backend::Sql,
    instance::{edition_of, spec::Parameters as InstanceParameters},
    password::PASSWORD,
};
use self::{
    backend::{Client, Place},
    config::SqlConfig,
};
use crate::{
    api::{ConfigSpec, Sensitive},
    lifecycle::{Backend, FurtherSecret, Kind, Listing, OnProgress, Result, SignIn, Survey},
};

impl Sql {
    pub fn is_own_server(config: &ConfigSpec) -> bool {
        config.section(Self::NAME).is_some_and(|section| !section["postgres"].is_null())
    }
}

#[async_trait]
impl Backend for Sql {
    const NAME: &'static str = config::SECTION;
    const FURTHER_SECRETS: &'static [FurtherSecret] = &[server::AUTHORITY];

    type Config = SqlConfig;
    type Client = Client;

    fn kinds(self: &Arc<Self>) -> Vec<Kind> {
        vec![
            Kind::of::<instance::DatabaseInstance>(self),
            Kind::of::<database::Database>(self),
            Kind::of::<user::User>(self),
            Kind::of::<backup::Backup>(self),
        ]
    }

    fn address(config: &SqlConfig) -> String {
        config.address()
    }

    fn realm(config: &SqlConfig) -> String {
        config.project.clone().unwrap_or_else(|| config.address())
    }

    fn own_identity_in(credentials: &Sensitive) -> Option<&'static str> {
        cloudsql::auth::is_external_account(credentials).then_some("an external_account file")
    }

    fn client(&self, sign_in: SignIn<SqlConfig>) -> Result<Client> {
        Client::new(self, sign_in)
    }

    async fn check(client: &Client) -> Result<Vec<String>> {
        match &client.place {
            Place::Project(project) => project.check_access().await.map(|()| Vec::new()),
            Place::Server(server) => server.check().await,
        }
    }

    async fn survey(client: &Client, on_progress: OnProgress<'_>) -> Result<Survey> {
        match &client.place {
            Place::Project(project) => survey::of_project(project, on_progress).await,
            Place::Server(server) => survey::of_server(server).await,
        }
    }

    async fn list(client: &Client, list: &str) -> Result<Option<Listing>> {
        match &client.place {
            Place::Project(project) => cloudsql::listing::read(project, list).await,
            Place::Server(server) => server.list(list).await,
        }
    }
}
