//! The conditions, and the end of a pass.

use tokio::time::Instant;

use super::{
    events,
    failure::{Failure, Interruption},
    pass::Pass,
    replacement,
};
use crate::{
    api::{Condition, Policy, Resource, annotation},
    controller::queue::Ending,
    lifecycle::{Observation, Readiness, Reason, assess::Assessment},
};

const LONGEST_MESSAGE: usize = 2000;
const RUNNING_LATE: &str = "its rotation runs late, since more are due at its back end than the provider's --poll-rate \
                            allows; lengthen rotation.every where it is short, or raise that rate";

/// How a pass ends when nothing has interrupted it.
pub enum Conclusion {
    InSync,
    /// Another pass is to follow soon. `waits_for` says what keeps some of the spec from being sent meanwhile.
    Continues {
        ending: Ending,
        waits_for: Option<&'static str>,
    },
    Paused,
    /// The finalizer is gone.
    Released,
}

/// Says in the status how the pass went, and in an event if that is news.
pub async fn report(pass: &mut Pass<'_, '_>, result: Result<Conclusion, Interruption>) -> Ending {
    let is_news = match &result {
        Ok(Conclusion::Released) => return Ending::Dormant,
        Ok(Conclusion::Paused) => set_synced(pass, false, "ReconcilePaused", None),
        Ok(Conclusion::Continues { waits_for: Some(cause), .. }) => set_waiting(pass, cause),
        Ok(_) => set_success(pass),
        Err(Interruption::Failed(failure)) if failure.error.reason == Reason::Busy => {
            // A look that finds the back end busy takes nothing back from a spec that has been carried out.
            let is_carried_out =
                pass.stored.is_status_current() && pass.stored.status.conditions.holds(Condition::SYNCED);
            (!is_carried_out || failure.event != events::CANNOT_OBSERVE)
                && set_waiting(pass, &failure.error.message)
        }
        Err(Interruption::Failed(failure)) => set_failure(pass, failure),
        Err(Interruption::Outdated) => false,
    };
    record_guests(pass, &result);
    replacement::save_annotations(pass);
    let was_never_ready = pass.stored.status.conditions.awaits_first_ready();
    pass.drop_unsaved_late_init();
    pass.drop_lone_fingerprint();
    pass.lock = None;
    match pass.save_status().await {
        Ok(()) => {}
        Err(Interruption::Outdated) => return Ending::Working { has_sent: false },
        Err(Interruption::Failed(failure)) => {
            tracing::warn!("{}", failure.error);
            return Ending::Outage;
        }
    }
    if is_news {
        announce(pass, &result).await;
    }
    if was_never_ready && pass.draft.status.conditions.holds(Condition::READY) {
        pass.record_time_since(
            pass.draft.metadata.creation_timestamp.as_ref(),
            &pass.context.metrics.readiness,
        );
    }
    pass.memory.counted = pass.context.metrics.count(pass.kind, pass.view.key, &pass.draft.status);
    if let Ok(Conclusion::InSync) = result {
        (pass.memory.last_in_sync, pass.memory.work) = (Some(Instant::now()), None);
    }
    ending_of(result, pass.view.may_miss_a_change)
}

/// Only a pass that was free to revoke, and found nothing to do, shows that no guest is left.
fn record_guests(pass: &mut Pass, result: &Result<Conclusion, Interruption>) {
    let resource = &mut pass.draft;
    if pass.kind.has_guests && resource.annotation(annotation::ALLOWED_NAMESPACES).is_some() {
        resource.status.may_have_guests = true;
    } else if matches!(result, Ok(Conclusion::InSync)) && resource.may(Policy::Update) {
        resource.status.may_have_guests = false;
    }
}

fn ending_of(result: Result<Conclusion, Interruption>, may_miss_a_change: bool) -> Ending {
    let failure = match result {
        Ok(Conclusion::InSync) => return Ending::InSync,
        Ok(Conclusion::Continues { ending, .. }) => return ending,
        Ok(Conclusion::Paused | Conclusion::Released) => return Ending::Dormant,
        Err(Interruption::Outdated) => return Ending::Working { has_sent: false },
        Err(Interruption::Failed(failure)) => failure,
    };
    match failure.error.reason {
        Reason::Unavailable | Reason::Busy => Ending::Outage,
        // The back end's state is the cause, and nothing tells us when that changes.
        Reason::NotAllowed if failure.is_from_lifecycle => Ending::Rejected,
        // An object in the cluster is the cause, and its change will wake us.
        Reason::NotAllowed if !may_miss_a_change => Ending::Dormant,
        Reason::NotAllowed
        | Reason::InvalidSpec
        | Reason::NotConverging
        | Reason::Unsupported
        | Reason::OverLimit => Ending::Stuck,
        _ => Ending::Rejected,
    }
}

async fn announce(pass: &Pass<'_, '_>, result: &Result<Conclusion, Interruption>) {
    match result {
        Ok(Conclusion::Paused) => {
            events::normal(pass, events::PAUSED, "paused by an annotation or an empty policy list").await;
        }
        Err(Interruption::Failed(Failure { error, event, .. })) => match error.reason {
            Reason::WaitingForReference => events::normal(pass, event, &error.message).await,
            _ => events::warning(pass, event, &error.message).await,
        },
        Ok(_) if pass.memory.has_said_late => events::warning(pass, events::RUNNING_LATE, RUNNING_LATE).await,
        Ok(_) | Err(Interruption::Outdated) => {}
    }
}

/// While a failed operation is tried again, its failure is still the latest word.
fn is_retrying(pass: &Pass) -> bool {
    pass.draft.status.brake.as_ref().is_some_and(|brake| brake.failure.is_some())
}

fn set_success(pass: &mut Pass) -> bool {
    pass.memory.has_said_late = pass.is_running_late();
    let message = pass.memory.has_said_late.then(|| RUNNING_LATE.into());
    !is_retrying(pass) && set_synced(pass, true, "ReconcileSuccess", message)
}

/// Waiting is no failure, and so has no event.
fn set_waiting(pass: &mut Pass, cause: &str) -> bool {
    if !is_retrying(pass) {
        set_synced(
            pass,
            false,
            Condition::WAITING,
            Some(format!("{cause}; the provider goes on when that is over")),
        );
    }
    false
}

fn set_failure(pass: &mut Pass, Failure { error, is_from_lifecycle, event }: &Failure) -> bool {
    let message: String = error.message.chars().take(LONGEST_MESSAGE).collect();
    // The lifecycle waits for a reference when the parent is missing outside. An update has found the object.
    let is_gone = error.reason == Reason::Vanished
        || (error.reason == Reason::WaitingForReference
            && *is_from_lifecycle
            && *event != events::CANNOT_UPDATE);
    if is_gone {
        pass.kind.doubt_credential(&mut pass.draft.status);
    }
    // An outage or a wrong spec says nothing of the object. These say that it cannot be used.
    let is_taken_away = error.is_not_ours_to_use() && pass.draft.status.conditions.holds(Condition::READY);
    let is_unusable = is_gone || error.reason == Reason::Moved || is_taken_away;
    if error.reason == Reason::Vanished && !pass.draft.is_terminating() {
        // Never `Creating`, which would say that the object is yet to be made.
        let ready = Condition::new(Condition::READY, false, Condition::UNAVAILABLE, Some(message.clone()));
        set_condition(&mut pass.draft, ready);
    } else if is_unusable && !pass.draft.is_terminating() {
        set_not_ready(&mut pass.draft, &message);
    }
    set_synced(pass, false, error.reason.in_conditions(), Some(message))
}

/// Says whether the condition is news, so that a retry repeats no event.
fn set_synced(pass: &mut Pass, holds: bool, reason: &str, message: Option<String>) -> bool {
    let resource = &mut pass.draft;
    let old = resource.status.conditions.get(Condition::SYNCED);
    let is_news = old.is_none_or(|old| old.reason != reason || old.message != message);
    set_condition(resource, Condition::new(Condition::SYNCED, holds, reason, message));
    // Flux calls an object healthy if its status is current and has no `Ready`.
    if resource.status.conditions.get(Condition::READY).is_none() {
        set_condition(resource, Condition::pending());
    }
    resource.status.observed_generation = resource.metadata.generation;
    resource.status.observed_annotations = Some(pass.stored.annotations_digest());
    is_news
}

pub fn set_deleting(resource: &mut Resource) {
    let message = "it is being deleted; Synced says if something is in the way".into();
    set_condition(resource, Condition::new(Condition::READY, false, "Deleting", Some(message)));
}

pub fn set_awaiting_finalizers(resource: &mut Resource, names: &[String]) {
    let message = format!("it is being deleted, once these finalizers are gone: {}", names.join(", "));
    set_condition(resource, Condition::new(Condition::READY, false, "Deleting", Some(message)));
}

pub fn set_readiness(resource: &mut Resource, observation: &Observation) {
    let readiness = observation.state().map(|state| &state.readiness);
    match (observation, readiness) {
        _ if resource.is_terminating() => set_deleting(resource),
        (Observation::Partial(_), _) if resource.may(Policy::Create) => {
            set_not_ready(resource, "its creation is not finished");
        }
        (_, Some(Readiness::Ready)) => {
            set_condition(resource, Condition::new(Condition::READY, true, "Available", None));
        }
        (_, Some(Readiness::NotReady(why))) => set_not_ready(resource, why),
        (_, None) => {
            set_not_ready(resource, "it does not exist; Synced says if something keeps it from being made")
        }
    }
}

pub fn set_not_ready(resource: &mut Resource, why: &str) {
    let is_creating = resource.status.conditions.awaits_first_ready() && resource.may(Policy::Create);
    let reason = if is_creating { Condition::CREATING } else { Condition::UNAVAILABLE };
    set_condition(resource, Condition::new(Condition::READY, false, reason, Some(why.into())));
}

/// The differences that are being left as they are.
pub fn set_drift(resource: &mut Resource, assessment: &Assessment) {
    resource.status.drift = assessment.changes.iter().map(|it| it.change.to_string()).collect();
}

fn set_condition(resource: &mut Resource, condition: Condition) {
    resource.status.conditions.set(condition, resource.metadata.generation);
}
