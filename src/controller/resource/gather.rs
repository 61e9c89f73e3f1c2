//! What a pass needs from the cluster before it can call the lifecycle.

use super::{
    borrowing, credential, events,
    failure::{Failure, Interruption},
    pass::Pass,
    references, secret,
};
use crate::{
    api::{Policies, Policy, Resource},
    cluster::{Config, Key},
    controller::{cache::View, queue::Priority},
    lifecycle::{Borrowed, Connection, Error, Offer, Owner, Reason, Request, Result},
};

pub struct Inputs {
    pub connection: Connection,
    pub credential: Offer,
    borrowed: Borrowed,
    /// Why the reference to what the object is to be made from leads nowhere.
    pub missing_origin: Option<Error>,
}

impl Inputs {
    pub fn request(&self, resource: &Resource) -> Request {
        Request {
            credential: self.credential.clone(),
            borrowed: self.borrowed.clone(),
            ..Request::new(resource.clone(), self.connection.clone())
        }
    }

    pub fn address(&self, pass: &Pass) -> Option<String> {
        pass.context.catalog.address(pass.kind.name().backend, &self.connection.config)
    }

    pub fn owner(&self, resource: &Resource) -> Owner {
        Owner::of(resource, &self.connection.config)
    }
}

/// What the references resolve to goes into the draft's status.
pub async fn gather(pass: &mut Pass<'_, '_>, connection: Connection) -> Result<Inputs, Interruption> {
    let missing_origin = references::resolve_all(pass).await?;
    credential::finish_in_last_secret(pass).await?;
    secret::record_name(pass).await?;
    let borrowed = borrowing::borrow(pass, &connection).await.map_err(Failure::of(events::CANNOT_RESOLVE))?;
    Ok(Inputs { connection, borrowed, credential: credential::read(pass).await?, missing_origin })
}

pub async fn connect(pass: &mut Pass<'_, '_>) -> Result<Connection, Interruption> {
    read_config(pass)
        .await
        .map_err(|error| Failure::of(events::CANNOT_CONNECT)(error.context("connect failed")))
}

async fn read_config(pass: &mut Pass<'_, '_>) -> Result<Connection> {
    let key = Key::of_config_used_by(&pass.draft);
    // A config has thousands of users, so a change to it reaches them at the pace of polls.
    let object = pass.view.get(&key, Priority::Poll)?;
    let mut config = Config::read(&pass.context.catalog, &key, object.as_ref())?;
    if !selects_this_namespace(&config, pass.view).await? {
        if !pass.draft.is_terminating() {
            return Err(config.not_selected());
        }
        // It may still take away what this namespace made, and no more.
        config.spec.allow_adoption = false;
        pass.narrow_policies_to(Policies(vec![Policy::Observe, Policy::Delete]));
    }
    // Credentials do not count here: each reading of a list begins by reading those.
    pass.needs_polls = pass.view.may_miss_a_change || !pass.view.are_secrets_watched();
    pass.view.connect(&pass.context.catalog, &config, pass.kind.name().backend).await
}

async fn selects_this_namespace(config: &Config, view: &mut View<'_>) -> Result<bool> {
    if config.selects_all() {
        return Ok(true);
    }
    let namespace = match view.namespace(view.key.namespace()).await {
        Err(error) if error.reason == Reason::Forbidden => Err(Reason::Forbidden.because(format!(
            "{} has a namespaceSelector, and the provider may not read namespaces; give it a ClusterRole \
             with {{apiGroups: [\"\"], resources: [namespaces], verbs: [get, list, watch]}}",
            config.key
        ))),
        other => other,
    }?;
    Ok(config.selects(&namespace.and_then(|namespace| namespace.metadata.labels).unwrap_or_default()))
}
