//! One request, checked and typed, as a kind sees it.

use std::time::Duration;

use super::{Connection, Error, External, Kind, Owner, Reason, Request, Result, driver::Verb};
use crate::{
    api::{self, Resolved, Resource},
    engine::{Change, Path},
};

pub struct Call<E: External> {
    pub resource: Resource,
    /// `forProvider`; in a create, laid over `initProvider`.
    pub parameters: E::Parameters,
    pub connection: Connection,
    pub owner: Owner,
    pub max_age: Duration,
    pub is_writing: bool,
    /// In a Delete, and in any call on a resource that is terminating.
    pub is_deleting: bool,
    pub progress: Progress,
}

/// What a call has set going, or found out about what an earlier one did.
#[derive(Default)]
pub struct Progress {
    /// The back end's operation that is still running.
    pub operation: Option<String>,
    pub failure: Option<String>,
    pub sent: Vec<Path>,
}

impl Progress {
    pub fn has_succeeded(&self) -> bool {
        self.operation.is_none() && self.failure.is_none()
    }

    pub fn record<'a>(&mut self, sent: impl IntoIterator<Item = &'a Change>) {
        self.sent.extend(sent.into_iter().map(|change| change.path.clone()));
    }
}

impl<E: External> Call<E> {
    pub(super) fn new(kind: &Kind, request: Request, verb: Verb) -> Result<Self> {
        let Request { resource, connection, max_age, sees_every_owner } = request;
        kind.check(&resource)?;
        let call = Self {
            parameters: api::parse("spec.forProvider", &resource.spec.for_provider)?,
            owner: Owner::of(&resource, &connection.config)
                .admitting_all(sees_every_owner && verb == Verb::Observe),
            is_writing: verb != Verb::Observe,
            is_deleting: verb == Verb::Delete || resource.is_terminating(),
            progress: Progress { operation: resource.status.operation.clone(), ..Progress::default() },
            resource,
            connection,
            // A write never acts on a shared read.
            max_age: if verb == Verb::Observe { max_age } else { Duration::ZERO },
        };
        if !call.is_deleting || verb == Verb::Update {
            E::validate(&call)?;
        }
        Ok(call)
    }

    /// The external name, or the default one.
    pub fn name(&self) -> Option<String> {
        let default = || (E::ABOUT.default_name)(&self.resource, &self.owner);
        self.resource.external_name().map(Into::into).or_else(default)
    }

    /// The outside name that a reference stands for, and whose it must be.
    pub fn referent(&self, field: &str) -> Result<Option<(String, Owner)>> {
        let Some(Resolved { value, namespace }) = Kind::referent(&self.resource, field) else {
            let given = &self.resource.spec.for_provider;
            if E::ABOUT.references.iter().any(|it| it.field == field && it.is_used_in(given)) {
                let problem =
                    format!("only the controller resolves references; set spec.forProvider.{field}");
                return Err(Reason::WaitingForReference.because(problem));
            }
            return Ok(None);
        };
        Ok(Some((value, Owner::of_namespace(&namespace, &self.connection.config))))
    }

    pub fn required_referent(&self, field: &str) -> Result<(String, Owner)> {
        let missing = || Error::invalid_field(field, "is required, by name, by reference or by selector");
        self.referent(field)?.ok_or_else(missing)
    }
}
