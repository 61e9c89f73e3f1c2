//! A deletion that can be undone. What holds data is closed and kept, and so is whatever cannot be deleted yet.

use std::time::Duration;

use super::{
    act, cut_over, events,
    failure::{Failure, Interruption},
    gather::Inputs,
    keeping, logins,
    pass::Pass,
    rivals,
    status::Conclusion,
    succession, ties,
};
use crate::{
    api::{KeepDeleted, Policy},
    controller::queue::Ending,
    lifecycle::{Motive, Observation, Outcome, Reason},
};

pub async fn carry_out(pass: &mut Pass<'_, '_>, inputs: &mut Inputs) -> Result<Conclusion, Interruption> {
    if !pass.draft.may(Policy::Delete) {
        let outcome = act::observe(pass, inputs).await?;
        return super::act_on(pass, inputs, outcome).await;
    }
    logins::note_deletion(pass, inputs).await?;
    cut_over::lock_old_places(pass, inputs).await?;
    let time = time_to_keep(pass, inputs);
    if time.is_some() && pass.kind.holds_data(&pass.draft) && ties::has_contents_to_delete(pass) {
        let waits_for = Some("the resources in it are being deleted first");
        return Ok(Conclusion::Continues { ending: Ending::Working { has_sent: false }, waits_for });
    }
    let outcome = match act::observe(pass, inputs).await {
        Err(Interruption::Failed(failure)) if is_shut_in(pass, &failure, time) => {
            return leave_in_parent(pass, time).await;
        }
        outcome => rivals::unless_anothers(pass, inputs, outcome?),
    };
    if succession::records_holding(pass, inputs, &outcome.resource).is_err() {
        return keeping::release(pass).await;
    }
    match time {
        None => super::act_on(pass, inputs, outcome).await,
        Some(time) if pass.kind.holds_data(&outcome.resource) => {
            close_and_keep(pass, inputs, outcome, time).await
        }
        Some(time) => match super::act_on(pass, inputs, outcome.clone()).await {
            Err(Interruption::Failed(failure)) if failure.error.reason == Reason::DeletionBlocked => {
                close_and_keep(pass, inputs, outcome, time).await
            }
            other => other,
        },
    }
}

/// `None` if the object is to be deleted now, with no record.
fn time_to_keep(pass: &mut Pass, inputs: &Inputs) -> Option<Duration> {
    match inputs.situation(pass).keep_time(&pass.draft) {
        // Whoever renames or moves a resource does not mean to lose its data.
        Duration::ZERO if ties::is_changing_hands(pass) => Some(KeepDeleted::DEFAULT),
        // The purge waits for what asks to be kept.
        Duration::ZERO => ties::has_contents_with_own_time(pass).then_some(Duration::ZERO),
        time => Some(time),
    }
}

async fn close_and_keep(
    pass: &mut Pass<'_, '_>,
    inputs: &mut Inputs,
    mut outcome: Outcome,
    time: Duration,
) -> Result<Conclusion, Interruption> {
    let is_at_rest =
        |it: &Outcome| matches!(it.observation, Observation::Present(_) | Observation::Partial(_));
    // So that a rename costs no outage.
    let stays_open = pass.kind.holds_data(&outcome.resource) && ties::has_heir_here(pass);
    // After an operation that has failed, the back end has refused to close it.
    if is_at_rest(&outcome) && outcome.failure.is_none() && !stays_open {
        pass.confirm().await?;
        pass.memory.has_written = true;
        let closed = pass
            .context
            .lifecycle
            .close(inputs.request(&outcome.resource).because_of(Motive::Deletion))
            .await;
        outcome = closed.map_err(Failure::of_call(events::CANNOT_DELETE, "close"))?;
    }
    if !is_at_rest(&outcome) {
        return super::act_on(pass, inputs, outcome).await;
    }
    pass.draft.status = outcome.resource.status;
    keeping::keep_for(pass, time).await
}

/// Whether the object cannot be looked at because its parent is stopped, and the deletion is not to wait for that.
fn is_shut_in(pass: &mut Pass, failure: &Failure, time: Option<Duration>) -> bool {
    let can_be_kept = time.is_some() && pass.draft.status.at_provider.is_some();
    failure.error.reason == Reason::WaitingForReference
        && pass.kind.displacement(&pass.draft, None).is_none()
        && (can_be_kept || ties::is_parent_kept(pass))
}

/// For an object whose parent takes no call. What holds no data is due at once, and so goes as soon as it can.
async fn leave_in_parent(
    pass: &mut Pass<'_, '_>,
    time: Option<Duration>,
) -> Result<Conclusion, Interruption> {
    if pass.draft.status.at_provider.is_none() {
        return keeping::release(pass).await;
    }
    let time = time.filter(|_| pass.kind.holds_data(&pass.draft));
    keeping::keep_for(pass, time.unwrap_or_default()).await
}
