//! What a pass needs from the cluster before it can call the lifecycle.

use super::{
    borrowing, credential, cut_over, events,
    failure::{Failure, Interruption},
    logins,
    parent::Parent,
    pass::Pass,
    references, secret, ties,
};
use crate::{
    api::{Policies, Policy, Resource},
    cluster::{Config, Key},
    controller::{cache::View, queue::Priority},
    lifecycle::{
        Borrowed, Connection, Error, Former, Offer, Outcome, Owner, Reason, Request, Result,
        assess::Situation,
    },
};

pub struct Inputs {
    pub connection: Connection,
    pub credential: Offer,
    borrowed: Borrowed,
    /// Why the reference to what the object is to be made from leads nowhere.
    pub missing_origin: Option<Error>,
    /// For a login. It is read once, since a write to its list of logins must fail if that has changed since.
    pub parent: Option<Box<Parent>>,
    /// See [`Request`] for these four.
    pub former: Option<Former>,
    pub kept_names: Vec<String>,
    ended_logins: Vec<String>,
    taken_claims: Vec<String>,
}

impl Inputs {
    pub fn new(connection: Connection, borrowed: Borrowed) -> Self {
        Self {
            connection,
            borrowed,
            credential: Offer::None,
            missing_origin: None,
            former: None,
            kept_names: Vec::new(),
            parent: None,
            ended_logins: Vec::new(),
            taken_claims: Vec::new(),
        }
    }

    pub fn situation<'a>(&'a self, pass: &Pass<'a, '_>) -> Situation<'a> {
        Situation::new(
            &pass.context.catalog,
            pass.kind,
            Some(&self.connection.config),
            pass.draft.namespace(),
        )
    }

    /// Whether the object still has a mark of the namespace that it is being moved from.
    pub fn is_moving_in(&self, outcome: &Outcome) -> bool {
        let owner = self.owner(&outcome.resource).succeeding(self.former.as_ref(), &outcome.resource);
        outcome.observation.state().is_some_and(|state| state.tags.iter().any(|tag| owner.is_former(tag)))
    }

    pub fn request(&self, resource: &Resource) -> Request {
        Request {
            credential: self.credential.clone(),
            borrowed: self.borrowed.clone(),
            former: self.former.clone(),
            kept_names: self.kept_names.clone(),
            ended_logins: self.ended_logins.clone(),
            taken_claims: self.taken_claims.clone(),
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
    cut_over::note_departure(pass);
    let parent = logins::read_parent(pass).await?.map(Box::new);
    credential::finish_in_last_secret(pass).await?;
    secret::record_name(pass).await?;
    let borrowed = borrowing::borrow(pass, &connection).await.map_err(Failure::of(events::CANNOT_RESOLVE))?;
    Ok(Inputs {
        credential: credential::read(pass).await?,
        missing_origin,
        parent,
        ended_logins: logins::ended_in_origins(pass),
        taken_claims: ties::taken_claims(pass),
        ..Inputs::new(connection, borrowed)
    })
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
    if !selects(&config, pass.draft.namespace(), pass.view).await? {
        if !pass.draft.is_terminating() {
            return Err(config.not_selected());
        }
        // It may still take away what this namespace made, and no more.
        config.spec.allow_adoption = false;
        pass.narrow_policies_to(Policies(vec![Policy::Observe, Policy::Delete]));
    }
    // Credentials do not count here: each reading of a list begins by reading those.
    pass.needs_polls = pass.view.may_miss_a_change || !pass.view.are_secrets_watched(pass.draft.namespace());
    pass.view.connect(&pass.context.catalog, &config, pass.kind.name().backend).await
}

async fn selects(config: &Config, namespace: &str, view: &mut View<'_>) -> Result<bool> {
    if config.selects_all() {
        return Ok(true);
    }
    let namespace = match view.namespace(namespace).await {
        Err(error) if error.reason == Reason::Forbidden => Err(Reason::Forbidden.because(format!(
            "{} has a namespaceSelector, and the provider may not read namespaces; give it a ClusterRole \
             with {{apiGroups: [\"\"], resources: [namespaces], verbs: [get, list, watch]}}",
            config.key
        ))),
        other => other,
    }?;
    Ok(config.selects(&namespace.and_then(|namespace| namespace.metadata.labels).unwrap_or_default()))
}
