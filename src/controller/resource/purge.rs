//! The deletion that a record has postponed, carried out on the saved resource.
//!
//! Before each step a purge asks the API server for a resource that wants the object back. If one appears just after
//! that, it finds the object gone, and halts. An object that is deleted in parts could still be found, with data missing.
//! So its purge first notes in the record that it has begun, and the resource asks the API server for that note.

use jiff::Timestamp;
use serde_json::json;

use super::{
    borrowing, events,
    failure::{Failure, Interruption},
    gather::{self, Inputs},
    pass::{Memory, Pass},
    references, ties,
};
use crate::{
    api::{self, DeletedResource, DeletedStatus, Policy, Status},
    cluster::Collection,
    controller::{
        cache::{Topic, View},
        context::Context,
        queue::Cause,
    },
    lifecycle::{Error, Kind, Motive, Observation, Reason, Result},
};

pub enum Purge {
    /// The object is gone, or is no longer the saved resource's to delete.
    Done,
    UnderWay {
        has_sent: bool,
    },
    /// The object's parent is kept too, and takes no call meanwhile.
    AwaitsParent(String),
}

/// `now` is the API server's time. `status` carries the saved resource's status from one call to the next.
pub async fn purge(
    context: &Context,
    kind: &Kind,
    view: &mut View<'_>,
    record: &DeletedResource,
    now: Timestamp,
    status: &mut Option<Status>,
) -> Result<Purge> {
    let (mut memory, mut resource) = (Memory::default(), record.resource().clone());
    resource.status.operation = status.take().and_then(|it| it.operation);
    let pass = &mut Pass::over(resource, context, kind, view, &mut memory, Cause::Urgent);
    let result = carry_out(pass, record, now).await;
    *status = Some(pass.draft.status.clone());
    match result {
        Ok(purge) => Ok(purge),
        Err(Interruption::Outdated) => Ok(Purge::UnderWay { has_sent: false }),
        Err(Interruption::Failed(Failure { error, .. })) => {
            if error.reason == Reason::WaitingForReference && ties::is_parent_kept(pass) {
                let why = format!("{error}; the purge goes on when that is purged or restored");
                return Ok(Purge::AwaitsParent(why));
            }
            Err(error)
        }
    }
}

fn blocked(error: Error) -> Interruption {
    Failure::of(events::CANNOT_DELETE)(error)
}

async fn carry_out(
    pass: &mut Pass<'_, '_>,
    record: &DeletedResource,
    now: Timestamp,
) -> Result<Purge, Interruption> {
    let inputs = inputs(pass).await?;
    let observed = pass.context.lifecycle.observe(inputs.request(&pass.draft)).await;
    let outcome = observed.map_err(Failure::of_call(events::CANNOT_OBSERVE, "observe"))?;
    pass.draft.status.operation.clone_from(&outcome.resource.status.operation);
    if matches!(outcome.observation, Observation::Busy(_)) {
        return Ok(Purge::UnderWay { has_sent: false });
    }
    // Another object may have been given the name since.
    let is_there =
        outcome.exists() && pass.kind.object_of(&outcome.resource) == pass.kind.object_of(record.resource());
    if is_there {
        check_contents(pass, now).map_err(blocked)?;
    }
    let is_in_parts = pass
        .kind
        .about
        .data
        .as_ref()
        .is_some_and(|it| (it.is_deleted_in_parts)(&pass.draft.spec.for_provider));
    let is_first_part = is_there && is_in_parts && !record.status.purge_began;
    if is_first_part {
        note_beginning(pass, record, true).await?;
    }
    // Also if the object is gone: the record then tells a resource that names it not to make an empty one.
    if let Err(error) = check_unwanted(pass, record).await {
        if is_first_part {
            note_beginning(pass, record, false).await?;
        }
        return Err(blocked(error));
    }
    if !is_there {
        return Ok(Purge::Done);
    }
    if let Some(failure) = outcome.failure {
        return Err(blocked(Reason::Refused.because(failure)));
    }
    let request = inputs.request(&outcome.resource).because_of(Motive::Purge);
    let deleted = pass.context.lifecycle.delete(request.clone()).await;
    // It may have been left open, for an heir that never came or because its parent took no call.
    if deleted.as_ref().is_err_and(|error| error.reason == Reason::DeletionBlocked) {
        let closed = pass.context.lifecycle.close(request).await;
        closed.map_err(Failure::of_call(events::CANNOT_DELETE, "close"))?;
    }
    let in_record = |error: Error| match error.reason {
        Reason::DeletionBlocked => Error {
            message: format!("{error}. The resource's fields are under this record's spec.resource"),
            ..error
        },
        _ => error,
    };
    let outcome = deleted.map_err(in_record).map_err(Failure::of_call(events::CANNOT_DELETE, "delete"))?;
    pass.draft.status.operation = outcome.resource.status.operation;
    match outcome.failure {
        Some(failure) => Err(blocked(Reason::Refused.because(failure))),
        // A kind says the same of a built-in object, which it never deletes.
        None if matches!(outcome.observation, Observation::Absent) => {
            check_unwanted(pass, record).await.map(|()| Purge::Done).map_err(blocked)
        }
        None => Ok(Purge::UnderWay { has_sent: true }),
    }
}

async fn inputs(pass: &mut Pass<'_, '_>) -> Result<Inputs, Interruption> {
    if !pass.draft.may(Policy::Delete) {
        let remedy = "add Delete to spec.resource.spec.managementPolicies, or remove spec.purgeAfter";
        return Err(blocked(
            Reason::DeletionBlocked.because(format!("the resource may not delete; {remedy}")),
        ));
    }
    let connection = gather::connect(pass).await?;
    references::resolve_as_recorded(pass);
    let borrowed = borrowing::borrow(pass, &connection).await.map_err(blocked)?;
    let inputs = Inputs::new(connection, borrowed);
    if let Some(places) = pass.kind.displacement(&pass.draft, inputs.address(pass).as_deref()) {
        let remedy = "have its config lead to the old place again, or delete this record to keep the data";
        return Err(blocked(Reason::DeletionBlocked.because(format!("{places}; {remedy}"))));
    }
    Ok(inputs)
}

async fn note_beginning(
    pass: &mut Pass<'_, '_>,
    record: &DeletedResource,
    purge_began: bool,
) -> Result<(), Interruption> {
    let status = json!(DeletedStatus { purge_began, ..record.status.clone() });
    let is_noted = pass.view.set_status(status).await.map_err(blocked)?;
    if is_noted { Ok(()) } else { Err(Interruption::Outdated) }
}

fn waiting(why: String) -> Result<()> {
    Err(Reason::Conflict.because(format!("nothing is purged while {why}")))
}

/// Fails if data in the object has a live resource, or is kept for longer.
fn check_contents(pass: &mut Pass, now: Timestamp) -> Result<()> {
    if let Some(child) = ties::live_contents(pass).first() {
        return waiting(format!("the {} {} has its data in it", child.kind, child.full_name()));
    }
    let clock = &pass.context.clock;
    let is_due = |time| time <= now && clock.time_until(time).is_none();
    match ties::kept_contents(pass).iter().find(|child| !child.spec.purge_after.is_some_and(is_due)) {
        Some(child) => waiting(format!("the DeletedResource {} keeps data in it", child.name())),
        None => Ok(()),
    }
}

/// Fails if a live resource names the object, or another record keeps it for longer.
async fn check_unwanted(pass: &mut Pass<'_, '_>, record: &DeletedResource) -> Result<()> {
    let (kind, old, cache) = (pass.kind, record.resource(), &pass.context.cache);
    let collection = Collection::of(kind);

    let same = kind.object_of(old).map(|object| pass.view.about(Topic::RecordsHolding(collection, &object)));
    let outlasts = |other: &DeletedResource| {
        // An object with a mark is one namespace's. What lives in a parent may be any guest's.
        (other.resource().namespace() == old.namespace() || kind.has_parent(old))
            && other.spec.purge_after.is_none_or(|time| Some(time) > record.spec.purge_after)
    };
    if let Some(other) = DeletedResource::all_in(same.iter().flatten()).into_iter().find(outlasts) {
        return waiting(format!("the DeletedResource {} keeps the same data", other.name()));
    }

    let mut objects = cache.cluster.list(collection, old.namespace()).await?.unwrap_or_default();
    if let Some(namespace) = record.spec.move_to.as_ref().filter(|it| api::is_namespace(it)) {
        match cache.cluster.list(collection, namespace).await {
            Err(error) if error.reason == Reason::Forbidden => {}
            listed => objects.extend(listed?.unwrap_or_default()),
        }
    }
    let heirs = ties::heirs(pass, old, record.spec.move_to.as_deref());
    let mut live = ties::claimants(pass, old).chain(heirs).chain(ties::parsed(objects));
    let Some(live) = live.find(|live| kind.names_kept_object(live, record)) else { return Ok(()) };
    let key = collection.key(live.namespace(), live.name());
    pass.view.resource(&key).ok();
    waiting(format!("{key} names the same data"))
}
