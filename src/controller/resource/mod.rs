//! One pass over one managed resource. [`converge`] has the order of the first five steps:
//!
//! 1. [`decide::screen`] settles what needs no back end.
//! 2. [`gather`] reads the config, the references and the credential, and stores a selector's choice.
//! 3. [`succession::observe`] asks the lifecycle what exists, and points a new resource at data that is kept for it.
//! 4. [`absorb`] stores what that has shown, diffs, and has the result assessed.
//! 5. [`act::write`] has the one create, update or delete carried out that the assessment asks for. Its reply is
//!    absorbed too.
//! 6. [`status::report`] writes the status if it has changed, and says how the pass ended.
//!
//! After a cut-over, [`cut_over::lock_old_places`] follows step 5. If a step fails for a guest without consent,
//! [`guest::give_up_access`] comes before the last. For a resource that is being deleted,
//! [`deletion::carry_out`] has the order of steps 3 to 5.

mod absorb;
mod act;
mod borrowing;
mod credential;
mod cut_over;
mod decide;
mod deletion;
mod events;
mod failure;
mod filled;
mod first_sight;
mod gather;
mod guest;
mod keeping;
mod late_init;
mod leaving;
mod lock;
mod logins;
mod owned_secret;
mod parent;
mod pass;
mod purge;
mod references;
mod replacement;
mod rivals;
mod secret;
mod status;
mod succession;
mod ties;
pub mod usage;

use std::time::Duration;

use self::{
    absorb::absorb,
    decide::Screening,
    failure::{Failure, Interruption},
    gather::{Inputs, gather},
    pass::Pass,
    status::Conclusion,
};
pub use self::{
    first_sight::{FirstSight, first_sight},
    pass::Memory,
    purge::{Purge, purge},
};
use super::{
    cache::{Existence, View},
    context::Context,
    queue::{Cause, Ending},
};
use crate::{
    api::{Policies, Policy, annotation},
    lifecycle::{Connection, Kind, Outcome, Reason, assess::Action},
};

/// Gives how the pass ended, and the resource's poll interval.
pub async fn pass(
    context: &Context,
    kind: &Kind,
    view: &mut View<'_>,
    memory: &mut Memory,
    cause: Cause,
) -> (Ending, Duration) {
    let poll = context.options.poll;
    memory.differs_since = std::mem::take(&mut memory.following).differs_since();
    (memory.has_written, memory.next_chore, memory.usage) = Default::default();
    match view.include_own_writes().await {
        Ok(Existence::Exists) => {}
        Ok(Existence::Gone) => return (Ending::Dormant, poll),
        Err(error) => {
            tracing::warn!("{error}");
            return (Ending::Outage, poll);
        }
    }
    let (mut pass, unreadable) = Pass::begin(context, kind, view, memory, cause);
    if lock::is_held_by_another(&mut pass) {
        return (Ending::Working { has_sent: false }, poll);
    }
    leaving::recall(&mut pass);
    act::note_source_of_work(&mut pass);
    let result = match unreadable {
        Some(error) => Err(Failure::of(events::CANNOT_INITIALIZE)(error)),
        None => match converge(&mut pass).await {
            failed @ Err(Interruption::Failed(_)) => leaving::save_after_failure(&mut pass).await.and(failed),
            other => other,
        },
    };
    (status::report(&mut pass, result).await, pass.poll())
}

async fn converge(pass: &mut Pass<'_, '_>) -> Result<Conclusion, Interruption> {
    filled::recall(pass).await?;
    replacement::restore(pass).await?;
    let read_only = pass.context.options.read_only;
    if pass.draft.is_terminating() && !pass.draft.is_paused() {
        status::set_deleting(&mut pass.draft);
        if pass.has_finalizer()
            && !read_only
            && keeping::is_crd_being_deleted(pass).await.map_err(Failure::of(events::CANNOT_DELETE))?
        {
            return keeping::let_go_with_crd(pass).await;
        }
    }
    match decide::screen(pass.kind, &pass.draft, read_only)? {
        Screening::NotHeld => return Ok(Conclusion::Released),
        Screening::Paused => return Ok(Conclusion::Paused),
        Screening::Release => return keeping::let_go(pass).await,
        Screening::AwaitOtherFinalizers(names) => {
            status::set_awaiting_finalizers(&mut pass.draft, &names);
            return Ok(Conclusion::Continues {
                ending: Ending::Working { has_sent: false },
                waits_for: None,
            });
        }
        Screening::Proceed => acknowledge_request(pass).await,
    }
    if read_only {
        pass.narrow_policies_to(Policies::observe_only());
    }

    let connection = gather::connect(pass).await?;
    let result = converge_through(pass, connection.clone()).await;
    if let Err(Interruption::Failed(failure)) = &result {
        match failure.error.reason {
            reason if guest::may_have_lost_consent(pass, reason) => {
                Box::pin(guest::give_up_access(pass, connection)).await?;
            }
            Reason::Forbidden => borrowing::alert_lender(pass),
            _ => {}
        }
    }
    result
}

async fn converge_through(
    pass: &mut Pass<'_, '_>,
    connection: Connection,
) -> Result<Conclusion, Interruption> {
    let inputs = &mut gather(pass, connection).await?;
    if pass.draft.is_terminating() {
        return Box::pin(deletion::carry_out(pass, inputs)).await;
    }
    let (outcome, kept) = succession::observe(pass, inputs).await?;
    let is_moving_in = inputs.is_moving_in(&outcome);
    let mut conclusion = act_on(pass, inputs, outcome).await;
    if pass.is_published {
        let locked = Box::pin(cut_over::lock_old_places(pass, inputs)).await;
        conclusion = conclusion.and_then(|conclusion| locked.map(|()| conclusion));
    }
    match conclusion? {
        Conclusion::InSync if !kept.is_empty() && !pass.context.options.read_only => {
            if !is_moving_in {
                succession::finish(pass, &kept).await?;
            }
            // Late-init has been waiting for this.
            Ok(Conclusion::Continues { ending: Ending::Working { has_sent: false }, waits_for: None })
        }
        conclusion => Ok(conclusion),
    }
}

async fn act_on(
    pass: &mut Pass<'_, '_>,
    inputs: &mut Inputs,
    outcome: Outcome,
) -> Result<Conclusion, Interruption> {
    let (mut observation, mut assessment) = absorb(pass, inputs, outcome).await?;
    if let Some(parent) = &inputs.parent {
        logins::enter(pass, parent).await?;
    }

    let (mut has_sent, had_changes) = (false, assessment.held_by(None).next().is_some());
    if let Action::Write(write) = assessment.action {
        let outcome = act::write(pass, inputs, write, &assessment).await?;
        has_sent = !outcome.sent.is_empty() || outcome.resource.status.operation.is_some();
        (observation, assessment) = absorb(pass, inputs, outcome).await?;
    }

    let carried = pass.draft.status.brake.as_ref().map(|brake| &brake.carried);
    let has_unsent = pass.draft.status.is_created()
        && assessment.held_by(None).any(|change| carried.is_none_or(|paths| !paths.contains(&change.path)));
    match &assessment.action {
        // A second write is the next pass's, so that other resources get their turn.
        Action::Write(_) => {
            // A change may leave a chore behind, and has not been carried out until that is done.
            let is_half_done = had_changes && pass.stored.status.is_created();
            let waits_for =
                (has_unsent || is_half_done).then_some("the changes are being sent one after another");
            Ok(Conclusion::Continues { ending: Ending::Working { has_sent }, waits_for })
        }
        Action::Wait => {
            let waits_for = (has_unsent || pass.draft.is_terminating())
                .then_some("an operation is running in the back end");
            Ok(Conclusion::Continues { ending: Ending::Operating { has_sent }, waits_for })
        }
        Action::Release if pass.draft.may(Policy::Delete) => keeping::release(pass).await,
        Action::Release => keeping::let_go(pass).await,
        Action::MayNotCreate => Err(Failure::does_not_exist()),
        Action::Halt(error) => Err(Failure::of(events::CANNOT_OBSERVE)(error.clone())),
        Action::Obstructed(obstacle) => {
            status::set_drift(&mut pass.draft, &assessment);
            Err(Failure::of(events::CANNOT_UPDATE)(obstacle.clone()))
        }
        Action::Leave => {
            status::set_drift(&mut pass.draft, &assessment);
            // No list of its own shows when an old parent runs again.
            pass.needs_polls |= !pass.draft.status.left_behind.is_empty();
            pass.follow(observation.state().map_or(&[], |state| &state.listed));
            Ok(Conclusion::InSync)
        }
    }
}

/// A new value of the annotation asks for a pass now, with updates that were given up on tried again.
async fn acknowledge_request(pass: &mut Pass<'_, '_>) {
    let request = pass.draft.annotation(annotation::RECONCILE_REQUESTED_AT).map(String::from);
    if request.is_some() && request != pass.draft.status.last_handled_reconcile_at {
        pass.draft.status.last_handled_reconcile_at = request;
        pass.draft.status.brake = None;
        events::normal(pass, events::REQUEST_HANDLED, "reconciling on request").await;
    }
}
