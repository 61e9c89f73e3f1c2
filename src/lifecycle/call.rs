//! One request, checked and typed, as a kind sees it.

use std::time::Duration;

use super::{
    Backend, Borrowed, CredentialOrder, CredentialReply, Error, External, Kind, Owner, Reason, Request,
    Result, backend::connect, request::Verb,
};
use crate::{
    api::{self, Resolved, Resource},
    engine::{Change, Path},
};

pub struct Call<E: External> {
    pub resource: Resource,
    /// `forProvider`, as far as the limits let it count. In a create, it is laid over `initProvider`.
    pub parameters: E::Parameters,
    /// As the last call's report left it.
    pub memory: E::Memory,
    pub owner: Owner,
    pub client: <E::Backend as Backend>::Client,
    pub credential: CredentialOrder,
    pub borrowed: Borrowed,
    /// How old a read may be that was made for the resource's parent or a sibling.
    pub max_age: Duration,
    pub is_writing: bool,
    /// In a Close or a Delete, and in any call on a resource that is terminating.
    pub is_deleting: bool,
    /// The object was a deleted resource's. The kind has chores that undo a Close, and that mark it as this one's.
    pub is_taking_over: bool,
    /// See [`Request::kept_names`].
    pub kept_names: Vec<String>,
    /// See [`Request::ended_logins`].
    pub ended_logins: Vec<String>,
    /// See [`Request::taken_claims`].
    pub taken_claims: Vec<String>,
    /// The fields that the config has limits on. A chore leaves them alone.
    pub limited: Vec<Path>,
    pub progress: Progress,
}

/// What a call has set going, or found out about what an earlier one did.
#[derive(Default)]
pub struct Progress {
    /// The back end's operation that is still running.
    pub operation: Option<String>,
    pub failure: Option<String>,
    pub credential: Option<CredentialReply>,
    pub(super) sent: Vec<Path>,
}

impl Progress {
    pub fn has_succeeded(&self) -> bool {
        self.operation.is_none() && self.failure.is_none()
    }

    /// For a write that a steering field has asked for, and that no change stands for.
    pub fn record_path(&mut self, path: &str) {
        self.sent.push(path.into());
    }

    pub fn record<'a>(&mut self, sent: impl IntoIterator<Item = &'a Change>) {
        self.sent.extend(sent.into_iter().map(|change| change.path.clone()));
    }
}

impl<E: External> Call<E> {
    pub(super) fn new(
        backend: &E::Backend,
        kind: &Kind,
        verb: Verb,
        request: Request,
        credential: CredentialOrder,
    ) -> Result<Self> {
        let Request {
            resource,
            connection,
            borrowed,
            max_age,
            sees_every_owner,
            former,
            kept_names,
            ended_logins,
            taken_claims,
            ..
        } = request;
        kind.check(&resource)?;
        let parameters = api::parse("spec.forProvider", &resource.spec.for_provider)?;
        let is_writing = verb != Verb::Observe;
        let is_deleting = matches!(verb, Verb::Close | Verb::Delete) || resource.is_terminating();
        let owner = Owner::of(&resource, &connection.config)
            .admitting_all(sees_every_owner && !is_writing)
            .succeeding(former.as_ref(), &resource);
        if !is_deleting {
            kind.check_rules(&resource, &resource.spec.for_provider)?;
        }
        if !is_deleting || verb == Verb::Update {
            E::validate(&resource, &parameters, &owner)?;
            kind.typed.validate_under(&connection.config, &resource)?;
        }
        Ok(Self {
            client: connect(backend, &connection, credential.value.as_ref())?,
            progress: Progress { operation: resource.status.operation.clone(), ..Progress::default() },
            // A write never acts on a shared read.
            max_age: if is_writing { Duration::ZERO } else { max_age },
            memory: E::recall(&resource),
            resource,
            parameters,
            owner,
            credential,
            borrowed,
            is_writing,
            is_deleting,
            is_taking_over: former.is_some() && !is_deleting,
            kept_names,
            ended_logins,
            taken_claims,
            limited: Vec::new(),
        })
    }

    /// The external name, or the default one.
    pub fn name(&self) -> Option<String> {
        let default = || E::ABOUT.default_name.of(&self.resource, &self.owner);
        self.resource.external_name().map(Into::into).or_else(default)
    }

    /// The outside name that a reference stands for, and whose it must be.
    pub fn referent(&self, field: &str) -> Result<Option<(String, Owner)>> {
        let Some(reference) = E::ABOUT.references.iter().find(|it| it.field == field) else {
            return Ok(None);
        };
        if let Some(Resolved { value, namespace, .. }) = self.resource.referent(field) {
            let home = if reference.may_cross_namespaces { &namespace } else { self.resource.namespace() };
            return Ok(Some((value, self.owner.for_namespace(home))));
        }
        if reference.is_used_in(&self.resource.spec) {
            let problem = format!("only the controller resolves references; set spec.forProvider.{field}");
            return Err(Reason::WaitingForReference.because(problem));
        }
        Ok(None)
    }

    pub fn required_referent(&self, field: &str) -> Result<(String, Owner)> {
        let missing = || Error::invalid_field(field, "is required, by name, by reference or by selector");
        self.referent(field)?.ok_or_else(missing)
    }
}
