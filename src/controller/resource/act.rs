//! A pass's observe and its one write, each with what must be stored before it and announced after it.

use std::time::Duration;

use super::{
    events,
    failure::{Failure, Interruption},
    gather::Inputs,
    lock,
    pass::Pass,
    references,
};
use crate::{
    api::{Condition, Policy, Status, annotation},
    controller::queue::Cause,
    lifecycle::{
        Motive, Observation, Outcome, Reason, Request,
        assess::{Assessment, Write},
    },
};

pub async fn observe(pass: &mut Pass<'_, '_>, inputs: &Inputs) -> Result<Outcome, Interruption> {
    let request = Request {
        // Nothing is made before the finalizer is stored.
        is_untouched: !pass.has_finalizer() && pass.draft.may(Policy::Create),
        max_age: max_age(pass),
        ..inputs.request(&pass.draft)
    };
    pass.memory.awaits_first_poll = false;
    pass.context.lifecycle.observe(request).await.map_err(Failure::of_call(events::CANNOT_OBSERVE, "observe"))
}

fn max_age(pass: &Pass) -> Duration {
    // A little over one poll, so that the referent's own poll has always come first.
    let routine = if is_routine_poll(pass) { pass.poll().mul_f64(1.25) } else { Duration::ZERO };
    pass.memory.differs_since.map_or(routine, |time| routine.min(time.elapsed()))
}

/// Nobody has asked for this pass, so a read that was made for a referent, or for another resource with the same
/// referent, will do.
fn is_routine_poll(pass: &Pass) -> bool {
    let is_due = pass.memory.last_in_sync.is_some_and(|time| time.elapsed() >= pass.poll());
    pass.cause != Cause::Urgent
        && (is_due || pass.memory.awaits_first_poll)
        && pass.stored.is_status_current()
}

pub async fn write(
    pass: &mut Pass<'_, '_>,
    inputs: &Inputs,
    write: Write,
    assessment: &Assessment,
) -> Result<Outcome, Interruption> {
    pass.memory.has_written = true;
    let outcome = match write {
        Write::Create => create(pass, inputs).await,
        Write::Update => update(pass, inputs, assessment).await,
        Write::Delete => delete(pass, inputs).await,
        Write::DeleteOrElseUpdate => match delete(pass, inputs).await {
            Err(Interruption::Failed(failure)) if failure.error.reason == Reason::DeletionBlocked => {
                update(pass, inputs, assessment).await
            }
            other => other,
        },
    }?;
    tracing::debug!(?write, sent = ?outcome.sent, operation = outcome.resource.status.operation, "done");
    Ok(outcome)
}

async fn create(pass: &mut Pass<'_, '_>, inputs: &Inputs) -> Result<Outcome, Interruption> {
    if let Some(error) = inputs.missing_origin.clone() {
        return Err(Failure::of(events::CANNOT_RESOLVE)(error));
    }
    references::check_revocable(pass).map_err(Failure::of(events::CANNOT_RESOLVE))?;
    // The name of what holds data is stored once the object exists, and so shows that it once did.
    if pass.draft.external_name().is_none()
        && !pass.kind.holds_data(&pass.draft)
        && let Some(name) = pass.kind.about.default_name.of(&pass.draft, &inputs.owner(&pass.draft))
    {
        pass.draft.annotate(annotation::EXTERNAL_NAME, name);
    }
    pass.add_finalizer();
    pass.save().await?;
    // A create may be refused for days, and each try under the lock would write the status twice. Two providers that
    // repeat a create send the same staged value.
    let is_retry = pass.stored.is_status_current() && !pass.stored.status.conditions.holds(Condition::SYNCED);
    if !is_retry {
        lock::take_if_unsettled(pass).await?;
    }
    let outcome = send(pass, pass.context.lifecycle.create(request_to_write(pass, inputs))).await?;
    let outcome = outcome.map_err(Failure::of_call(events::CANNOT_CREATE, "create"))?;
    events::normal(pass, events::CREATED, "requested creation of the external resource").await;
    Ok(outcome)
}

async fn update(
    pass: &mut Pass<'_, '_>,
    inputs: &Inputs,
    assessment: &Assessment,
) -> Result<Outcome, Interruption> {
    let is_drift = pass.stored.is_status_current() && !assessment.changes.is_empty();
    // A grant that is cut over is a new grant at its new place.
    let is_changed = |field| assessment.held_by(None).any(|change| change.path.is_within(field));
    if pass.kind.about.references.iter().any(|it| it.is_grant && is_changed(it.field)) {
        references::check_revocable(pass).map_err(Failure::of(events::CANNOT_RESOLVE))?;
    }
    lock::take_if_unsettled(pass).await?;
    let outcome = send(pass, pass.context.lifecycle.update(request_to_write(pass, inputs))).await?;
    let outcome = outcome.map_err(Failure::of_call(events::CANNOT_UPDATE, "update"))?;
    if !outcome.done.is_empty() {
        events::normal(pass, events::UPDATED, &outcome.done.join("; ")).await;
    }
    if let Some(last_in_sync) = pass.memory.last_in_sync.take().filter(|_| is_drift) {
        pass.context.metrics.drift.record(pass.kind, last_in_sync.elapsed());
    }
    Ok(outcome)
}

async fn delete(pass: &mut Pass<'_, '_>, inputs: &Inputs) -> Result<Outcome, Interruption> {
    let outcome = send(pass, pass.context.lifecycle.delete(request_to_write(pass, inputs))).await?;
    let outcome = outcome.map_err(Failure::of_call(events::CANNOT_DELETE, "delete"))?;
    if matches!(outcome.observation, Observation::Absent | Observation::Busy(_)) {
        events::normal(pass, events::DELETED, "requested deletion of the external resource").await;
    }
    Ok(outcome)
}

/// For the start of a pass. An edit may take many passes, and so may the mending of drift. After a restart nothing tells
/// those two apart, and work that is under way counts as an edit's.
pub fn note_source_of_work(pass: &mut Pass) {
    let Status { conditions, operation, .. } = &pass.stored.status;
    let looks_done =
        conditions.holds(Condition::SYNCED) && conditions.holds(Condition::READY) && operation.is_none();
    let work = &mut pass.memory.work;
    *work = match *work {
        _ if !pass.stored.is_status_current() => Some(Motive::Edit),
        // What is urgent is an edit of something that the resource refers to.
        None if looks_done && pass.cause != Cause::Urgent => Some(Motive::Drift),
        None => Some(Motive::Edit),
        known => known,
    };
}

fn request_to_write(pass: &Pass, inputs: &Inputs) -> Request {
    let motive = if pass.draft.is_terminating() {
        Motive::Deletion
    } else if inputs.former.is_some() {
        Motive::Restore
    } else {
        pass.memory.work.unwrap_or(Motive::Edit)
    };
    inputs.request(&pass.draft).because_of(motive)
}

/// Before a write outside, stores what a crash must not lose. The rest of the status waits for the end of the pass.
async fn send<T>(pass: &mut Pass<'_, '_>, write: impl Future<Output = T>) -> Result<T, Interruption> {
    if pass.draft.status.must_precede_a_write(&pass.stored.status) {
        pass.save_status().await?;
    }
    pass.confirm().await?;
    lock::keep_during(pass, write).await
}
