//! The four calls that reach a back end, written once for every kind.

use serde_json::{Value, json};

use super::{Call, External, Kind, Outcome, Plan, Reason, Request, Result, Standing, brake};
use crate::{
    api::{self, Policy, Resource, annotation},
    engine::{Change, Impact, merge_patch, without_nulls},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verb {
    Observe,
    Create,
    Update,
    Delete,
}

pub(super) async fn run<E: External>(kind: &Kind, verb: Verb, request: Request) -> Result<Outcome> {
    let mut call = Call::<E>::new(kind, request, verb)?;
    let found = match verb {
        Verb::Observe => find(&mut call).await?,
        Verb::Create => create(kind, &mut call).await?,
        Verb::Update => update(kind, &mut call).await?,
        Verb::Delete => delete(&mut call).await?,
    };
    let mut outcome = outcome(&call, found.as_ref());
    outcome.unfinished |= verb == Verb::Observe && lacks_first_values(kind, &call, &outcome);
    kind.record_managed_paths(&mut outcome.resource);
    brake::account(kind, &mut outcome, verb == Verb::Update);
    Ok(outcome)
}

async fn find<E: External>(call: &mut Call<E>) -> Result<Option<E>> {
    match E::find(call).await {
        Err(error) if error.is_refusal() && call.is_deleting => E::find_own(call).await,
        found => found,
    }
}

async fn create<E: External>(kind: &Kind, call: &mut Call<E>) -> Result<Option<E>> {
    permit(call, Policy::Create)?;
    call.parameters = api::parse("spec.initProvider", &call.resource.spec.first_values())?;
    E::validate(call)?;
    let found = if kind.has_fresh_name(&call.resource, &call.owner) { None } else { find(call).await? };
    if call.progress.operation.is_some() {
        return Ok(found);
    }
    let Some(object) = E::create(call, found).await? else { return Ok(None) };
    let made = outcome(call, Some(&object)).resource;
    let changes = unset_outside(kind, &made, made.spec.first_values());
    if changes.is_empty() || call.progress.operation.is_some() {
        return Ok(Some(object));
    }
    object.update(call, plan(&made, changes)?).await.map(Some)
}

async fn update<E: External>(kind: &Kind, call: &mut Call<E>) -> Result<Option<E>> {
    permit(call, Policy::Update)?;
    let missing = || Reason::Refused.because("the external resource does not exist; create it first");
    let object = find(call).await?.ok_or_else(missing)?;
    if call.progress.operation.is_some() {
        return Ok(Some(object));
    }
    let seen = outcome(call, Some(&object)).resource;
    let changes = brake::sendable(&seen, &kind.diff(&seen)).cloned().collect();
    object.update(call, plan(&seen, changes)?).await.map(Some)
}

async fn delete<E: External>(call: &mut Call<E>) -> Result<Option<E>> {
    permit(call, Policy::Delete)?;
    match find(call).await? {
        Some(object) if call.progress.operation.is_none() => object.delete(call).await,
        found => Ok(found),
    }
}

fn permit<E: External>(call: &Call<E>, policy: Policy) -> Result<()> {
    if call.resource.spec.management_policies.allow(policy) {
        return Ok(());
    }
    Err(Reason::Refused.because(format!("spec.managementPolicies does not include {policy:?}")))
}

fn plan<E: External>(seen: &Resource, changes: Vec<Change>) -> Result<Plan<E>> {
    let mut target = seen.status.at_provider.clone().unwrap_or_default();
    json_patch::merge(&mut target, &merge_patch(&changes));
    Ok(Plan { target: api::parse("spec.forProvider", &target)?, changes })
}

fn outcome<E: External>(call: &Call<E>, found: Option<&E>) -> Outcome {
    let mut resource = call.resource.clone();
    resource.status.operation.clone_from(&call.progress.operation);
    resource.status.at_provider = None;
    let (sent, failure) = (call.progress.sent.clone(), call.progress.failure.clone());
    let Some(report) = found.map(|object| object.report(call)) else {
        return Outcome { sent, failure, ..Outcome::absent(resource) };
    };
    let mut observed = without_nulls(json!(report.parameters));
    json_patch::merge(&mut observed, &without_nulls(json!(report.observed)));
    resource.status.at_provider = Some(observed);
    if let Some(name) = report.external_name {
        resource.annotate(annotation::EXTERNAL_NAME, name);
    }
    Outcome {
        resource,
        exists: true,
        ready: report.ready && !report.unfinished,
        connection_details: report.connection_details,
        unfinished: report.unfinished,
        chores: report.chores,
        recheck_after: report.recheck_after,
        tags: report.tags,
        sent,
        failure,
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

/// Whether a create was cut off before it had sent values that no update will bring.
fn lacks_first_values<E: External>(kind: &Kind, call: &Call<E>, outcome: &Outcome) -> bool {
    let resource = &outcome.resource;
    // An operation that was followed to its end has sent all that it could.
    if !resource.status.conditions.is_creating()
        || call.resource.status.operation.is_some()
        || call.owner.standing(&outcome.tags) != Standing::Own
    {
        return false;
    }
    let will_update = resource.spec.management_policies.allow(Policy::Update);
    let by_update = if will_update { kind.diff(resource) } else { Vec::new() };
    let missing = unset_outside(kind, resource, resource.spec.first_values());
    missing.iter().any(|change| by_update.iter().all(|other| other.path != change.path))
}
