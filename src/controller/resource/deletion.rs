//! A deletion that can be undone. What holds data is closed and kept, and so is whatever cannot be deleted yet.

use std::time::Duration;

use super::{
    act, events,
    failure::{Failure, Interruption},
    gather::Inputs,
    keeping,
    pass::Pass,
    rivals,
    status::Conclusion,
};
use crate::{
    api::{self, Condition, KeepDeleted, Policy, Resource},
    cluster::Collection,
    controller::{cache::Topic, queue::Ending},
    lifecycle::{Observation, Outcome, Reason},
};

pub async fn carry_out(pass: &mut Pass<'_, '_>, inputs: &mut Inputs) -> Result<Conclusion, Interruption> {
    if !pass.draft.may(Policy::Delete) {
        let outcome = act::observe(pass, inputs).await?;
        return super::act_on(pass, inputs, outcome).await;
    }
    let has_heir = has_heir_here(pass);
    let time = match inputs.situation(pass).keep_time(&pass.draft) {
        // Whoever renames or moves a resource does not mean to lose its data, whatever is to happen to the deleted.
        Duration::ZERO
            if (has_heir || pass.draft.move_to().is_some()) && pass.kind.holds_data(&pass.draft) =>
        {
            KeepDeleted::DEFAULT
        }
        time => time,
    };
    if !time.is_zero() && pass.kind.holds_data(&pass.draft) && has_contents_to_delete(pass) {
        let waits_for = Some("the resources in it are being deleted first");
        return Ok(Conclusion::Continues { ending: Ending::Working { has_sent: false }, waits_for });
    }
    let outcome = match act::observe(pass, inputs).await {
        Err(Interruption::Failed(failure)) if is_shut_in(pass, &failure, time) => {
            // What holds no data is due at once, and so goes as soon as its parent can be reached.
            let time = if pass.kind.holds_data(&pass.draft) { time } else { Duration::ZERO };
            return keeping::keep_for(pass, time).await;
        }
        outcome => rivals::unless_anothers(pass, inputs, outcome?),
    };
    if time.is_zero() {
        return super::act_on(pass, inputs, outcome).await;
    }
    if !pass.kind.holds_data(&outcome.resource) {
        return match super::act_on(pass, inputs, outcome.clone()).await {
            Err(Interruption::Failed(failure)) if failure.error.reason == Reason::DeletionBlocked => {
                close_and_keep(pass, inputs, outcome, time, false).await
            }
            other => other,
        };
    }
    close_and_keep(pass, inputs, outcome, time, has_heir).await
}

/// With an heir that is waiting in the same namespace, the object stays open, so that a rename costs no outage.
async fn close_and_keep(
    pass: &mut Pass<'_, '_>,
    inputs: &mut Inputs,
    mut outcome: Outcome,
    time: Duration,
    has_heir: bool,
) -> Result<Conclusion, Interruption> {
    let is_at_rest =
        |it: &Outcome| matches!(it.observation, Observation::Present(_) | Observation::Partial(_));
    // After an operation that has failed, the back end has refused to close it.
    if is_at_rest(&outcome) && outcome.failure.is_none() && !has_heir {
        pass.memory.has_written = true;
        let closed = pass.context.lifecycle.close(inputs.request(&outcome.resource)).await;
        outcome = closed.map_err(Failure::of_call(events::CANNOT_DELETE, "close"))?;
    }
    if !is_at_rest(&outcome) {
        return super::act_on(pass, inputs, outcome).await;
    }
    pass.draft.status = outcome.resource.status;
    keeping::keep_for(pass, time).await
}

/// Whether the object cannot be looked at because its parent is stopped, and the deletion is not to wait for that.
fn is_shut_in(pass: &mut Pass, failure: &Failure, time: Duration) -> bool {
    failure.error.reason == Reason::WaitingForReference
        && pass.draft.status.at_provider.is_some()
        && pass.kind.displacement(&pass.draft, None).is_none()
        && (!time.is_zero() || keeping::is_parent_kept(pass))
}

/// Whether a resource of this namespace is waiting for the object, by `moved-from` or by naming it.
fn has_heir_here(pass: &Pass) -> bool {
    let (kind, old, mirror) = (pass.kind, &pass.draft, &pass.context.cache.mirror);
    let collection = Collection::of(kind);
    let read = |object| api::parse::<Resource>("", &object).ok();
    let claimants = kind.claim(old).map(|claim| mirror.claimants(collection, &claim)).unwrap_or_default();
    let rivals =
        claimants.iter().filter_map(|key| read(mirror.peek(key)?)).filter(|it| kind.names_its_object(it));
    let heirs = mirror.about(Topic::HeirsOf(collection, old.full_name())).into_iter().filter_map(read);
    let is_waiting = |it: &Resource| !it.is_terminating() && it.status.at_provider.is_none();
    rivals.chain(heirs).any(|it| is_waiting(&it) && it.namespace() == old.namespace())
}

/// Whether a resource in the object is being deleted and is getting on with it. A closed object may take no more calls.
fn has_contents_to_delete(pass: &mut Pass) -> bool {
    let (backend, name) = (pass.kind.name().backend, pass.kind.name().kind);
    let is_getting_on = |child: &Resource| {
        let reason = child.status.conditions.get(Condition::SYNCED).map(|it| it.reason.as_str());
        matches!(reason, Some("ReconcileSuccess" | "ReconcileError" | Condition::WAITING))
    };
    pass.context.catalog.kinds().iter().filter(|kind| kind.name().backend == backend).any(|kind| {
        let fields =
            kind.about.references.iter().filter(|it| it.target == name && !it.is_grant).map(|it| it.field);
        let fields: Vec<_> = fields.collect();
        let scope = Collection::of(kind).key(pass.draft.namespace(), "");
        let objects = if fields.is_empty() { Vec::new() } else { pass.view.list(&scope).unwrap_or_default() };
        objects.iter().filter_map(|object| api::parse::<Resource>("", object).ok()).any(|child| {
            let is_inside = |field: &&str| {
                child.referent(field).is_some_and(|it| Some(&*it.value) == pass.draft.external_name())
            };
            child.is_terminating()
                && !kind.holds_data(&child)
                && is_getting_on(&child)
                && fields.iter().any(is_inside)
        })
    })
}
