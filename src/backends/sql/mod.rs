//! SQL instances, and the databases, users and backups in them. `docs/architecture.md` has the order of the folders.

mod backend;
mod backup;
mod cloudsql;
mod config;
mod database;
mod host;
mod instance;
mod mysql;
mod parent;
mod password;
mod postgres;
mod resource;
mod rights;
mod session;
mod sign_in;
mod survey;
#[cfg(test)]
mod tests;
mod user;

use std::sync::Arc;

use async_trait::async_trait;

use self::{backend::Client, config::SqlConfig};
pub use self::{
    backend::Sql,
    instance::{edition_of, spec::Parameters as InstanceParameters},
    password::PASSWORD,
};
use crate::{
    api::Sensitive,
    lifecycle::{Backend, Kind, Listing, OnProgress, Result, SignIn, Survey},
};

#[async_trait]
impl Backend for Sql {
    const NAME: &'static str = config::SECTION;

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
        config.project.clone()
    }

    fn own_identity_in(credentials: &Sensitive) -> Option<&'static str> {
        cloudsql::auth::is_external_account(credentials).then_some("an external_account file")
    }

    fn client(&self, sign_in: SignIn<SqlConfig>) -> Result<Client> {
        Client::new(self, sign_in)
    }

    async fn check(client: &Client) -> Result<()> {
        client.cloudsql.check_access().await
    }

    async fn survey(client: &Client, on_progress: OnProgress<'_>) -> Result<Survey> {
        survey::survey(&client.cloudsql, on_progress).await
    }

    async fn list(client: &Client, list: &str) -> Result<Option<Listing>> {
        cloudsql::listing::read(&client.cloudsql, list).await
    }
}
