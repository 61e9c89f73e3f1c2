//! The one lifecycle behind every door: observe, late-initialize, diff, and the four writes.
//!
//! A resource goes in and a resource comes out, so each reply feeds the next call. The contract of each
//! call is in `proto/stowage/v1/resource.proto`.

pub mod assess;
mod backend;
mod borrowing;
mod brake;
mod call;
mod catalog;
mod checks;
mod credential;
mod driver;
mod error;
mod exposure;
mod external;
mod fact;
mod gauge;
pub mod journal;
mod kind;
mod limits;
mod listing;
mod migration;
mod outcome;
mod owner;
pub mod pacing;
mod place;
mod reach;
mod request;
mod survey;

use async_trait::async_trait;

pub use self::{
    backend::{Backend, FurtherSecret, SignIn},
    borrowing::{BorrowRule, Borrowed},
    call::{Call, Progress},
    catalog::Catalog,
    credential::{
        Credential, CredentialClues, CredentialOrder, CredentialReply, CredentialRule, CredentialTask,
        CredentialValue, Offer, random_hex,
    },
    error::{Error, Reason, Result},
    external::{About, Data, DefaultName, External, NoMemory, Plan, Report, Unfinished},
    fact::{Fact, Reading},
    gauge::Gauge,
    journal::Motive,
    kind::{Description, Kind},
    limits::Limits,
    listing::{Fingerprint, Item, ListMatch, Listed, Listing},
    outcome::{Observation, Outcome, Predecessor, Readiness, State, Warning},
    owner::{Owner, Standing, Tag},
    reach::{Entrant, Reach, Route},
    request::{Connection, Former, Request},
    survey::{Found, OnProgress, Survey},
};
use crate::{
    api::Resource,
    engine::{Change, Path},
};

/// Served by a [`Catalog`] in this process, or by one behind gRPC.
#[async_trait]
pub trait Lifecycle: Send + Sync {
    async fn describe(&self) -> Result<Vec<Description>>;
    async fn observe(&self, request: Request) -> Result<Outcome>;
    async fn late_initialize(&self, resource: Resource) -> Result<(Resource, Vec<Path>)>;
    async fn diff(&self, resource: Resource) -> Result<Vec<Change>>;
    async fn create(&self, request: Request) -> Result<Outcome>;
    async fn update(&self, request: Request) -> Result<Outcome>;
    async fn close(&self, request: Request) -> Result<Outcome>;
    async fn delete(&self, request: Request) -> Result<Outcome>;
    /// Whether the credentials work, and carry every right that the back end's kinds need. Gives warnings.
    async fn check_connection(&self, backend: &str, connection: Connection) -> Result<Vec<String>>;
    /// Reads one of the lists that an outcome has named.
    async fn list(&self, backend: &str, connection: Connection, list: &str) -> Result<Listing>;
}
