//! A create: checking it, making the object, and finishing one that was cut off.

use serde_json::Value;

use super::{Driver, plan};
use crate::{
    api::{self, Policy, Resource},
    engine::{Change, Impact},
    lifecycle::{
        Call, CredentialOrder, External, Kind, Limits, Outcome, Reason, Request, Result, Standing, State,
        request::Verb,
    },
};

/// Refuses what a create would, by what the object is to be made from. It writes nothing.
pub(in crate::lifecycle) async fn rehearse_create<E: External>(
    backend: &E::Backend,
    kind: &Kind,
    limits: &Limits<'_>,
    request: Request,
) -> Result<()> {
    let call = &mut Call::<E>::new(backend, kind, Verb::Observe, request, CredentialOrder::default())?;
    call.parameters = api::parse("spec.initProvider", &call.resource.spec.first_values())?;
    match limits.check_create_of_absent(call).await {
        Err(error) if !matches!(error.reason, Reason::MissingParent | Reason::WaitingForReference) => {
            Err(error)
        }
        _ => Ok(()),
    }
}

impl<E: External> Driver<'_, E> {
    /// Refuses what a create would refuse, and otherwise only observes.
    pub(super) async fn check_create(&mut self) -> Result<Outcome> {
        self.permit(Policy::Create)?;
        let outcome = self.observe().await?;
        self.values_to_send(&outcome).await.map(|_| outcome)
    }

    pub(super) async fn create(&mut self) -> Result<Outcome> {
        self.permit(Policy::Create)?;
        let asked = self.call.resource.spec.first_values();
        self.call.parameters = api::parse("spec.initProvider", &asked)?;
        self.kind.check_rules(&self.call.resource, &asked)?;
        E::validate(&self.call.resource, &self.call.parameters, &self.call.owner)?;
        let is_fresh = self.kind.has_fresh_name(&self.call.resource, &self.call.owner);
        let found = if is_fresh { None } else { self.find().await? };
        let before = self.outcome(found.as_ref());
        let Some(first_values) = self.values_to_send(&before).await? else { return Ok(before) };
        self.gate.act_on(&first_values, &mut self.call)?;

        let Some(mut object) = E::create(&mut self.call, found).await? else { return Ok(self.outcome(None)) };
        let mut made = self.outcome(Some(&object));
        if self.call.progress.operation.is_some() {
            return Ok(made);
        }
        let rest = unset_outside(self.kind, &made.resource, first_values);
        for changes in self.gate.limited_first(&made.resource, rest)? {
            if !changes.is_empty() && self.call.progress.operation.is_none() {
                object = object.update(&mut self.call, plan(&made.resource, changes)?).await?;
                made = self.outcome(Some(&object));
            }
        }
        Ok(made)
    }

    /// `None` while an operation is running. Fails if the object may not be made.
    async fn values_to_send(&self, found: &Outcome) -> Result<Option<Value>> {
        if self.call.progress.operation.is_some() {
            return Ok(None);
        }
        match self.kind.halt(&self.call.resource, self.address) {
            Some(halt) if !found.exists() => Err(halt),
            _ => self.gate.check_create(&self.call, found).await.map(Some),
        }
    }

    /// Whether a create was cut off before it had sent values that no update will bring, or that a limit asks for.
    pub(super) fn lacks_first_values(&self, observed: &Resource, state: &State) -> bool {
        let Self { kind, gate, call, .. } = self;
        // An operation that was followed to its end has sent all that it could.
        if observed.status.is_created()
            || call.resource.status.operation.is_some()
            || call.owner.standing(&state.tags) != Standing::Own
        {
            return false;
        }
        let by_update = if observed.may(Policy::Update) { kind.diff(observed) } else { Vec::new() };
        let missing = unset_outside(kind, observed, gate.first_values(observed));
        gate.refuses_to_finish(observed)
            || missing.iter().any(|change| by_update.iter().all(|other| other.path != change.path))
    }
}

/// The part of `desired` that the outside object has no value for. Sending only that lets a create be
/// repeated without undoing what has changed since.
fn unset_outside(kind: &Kind, resource: &Resource, desired: Value) -> Vec<Change> {
    let mut resource = resource.clone();
    resource.spec.for_provider = desired;
    let mut changes = kind.diff(&resource);
    changes.retain(|change| change.observed.is_none() && change.impact != Impact::Impossible);
    changes
}
