//! The credential's state machine. [`order`] comes before each call to the back end, and [`step`] after it.

use jiff::Timestamp;

use super::{
    CredentialClues, CredentialOrder, CredentialReply, CredentialTask, CredentialValue,
    state::{Phase, State},
    wish::{Past, Source, Wanted, Wish},
};
use crate::{
    api::{Retirement, Rotation, annotation},
    lifecycle::{Error, Result},
};

/// What one call to the back end has done and found.
#[derive(Default)]
pub struct Seen {
    pub reply: Option<CredentialReply>,
    pub operation: Operation,
    /// `None` if the object does not exist.
    pub object: Option<CredentialClues>,
    /// This call is the first to see the object whole. An unfinished copy still has its source's value.
    pub has_just_been_created: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Operation {
    #[default]
    Idle,
    Running,
    Failed,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Nothing,
    /// The caller is to store this new value, and a later call sets it. A warning says that an earlier one is lost.
    Stage {
        value: CredentialValue,
        warning: Option<String>,
    },
    /// An update is to set the wanted value.
    Set,
    /// The operation that sets a value has to end first.
    Wait,
    /// The wanted value may not work, and will not be set until the user acts as this says.
    Withhold(String),
    /// The value works, and the caller is to publish it.
    Publish {
        value: CredentialValue,
        look_again_at: Option<Timestamp>,
    },
}

/// Why there must be a new value.
enum Cause {
    /// For a create, on request, or by age.
    Due,
    /// This says how the last value was lost.
    Lost(String),
}

pub fn order(state: &State, wish: &Wish, now: Timestamp) -> CredentialOrder {
    let wanted = wish.wanted(&state.phase);
    let due = retirement(&state.phase, state.retirement, wish, wanted.as_ref()).filter(|it| it.at <= now);
    let retire = due.map(|_| CredentialTask::RetireOthers);
    let Some(wanted) = wanted else {
        return CredentialOrder {
            turn: due.map_or(0, |it| it.turn),
            task: retire,
            ..CredentialOrder::default()
        };
    };
    let task = must_set(&state.phase, wish, &wanted).then_some(CredentialTask::Set).or(retire);
    let CredentialValue { value, turn, .. } = wanted.value.clone();
    let predecessor = wish.published().filter(|it| it.turn != turn).map(|it| it.value.clone());
    let is_trusted = match &state.phase {
        Phase::Overlapping(id) | Phase::Settled(id) => *id == wanted.id,
        Phase::Unset => task.is_none(),
        Phase::SetElsewhere { .. } | Phase::InDoubt { .. } | Phase::Sent(_) => false,
    };
    CredentialOrder { value: Some(value), turn, predecessor, task, is_trusted }
}

/// `fresh` is a random value, for if a new one is needed. The caller must store the new state before its next write.
pub fn step(
    state: &State,
    wish: &Wish,
    seen: &Seen,
    fresh: CredentialValue,
    now: Timestamp,
) -> Result<(State, Next)> {
    let wanted = wish.wanted(&state.phase);
    let has_overlapped = state.has_overlapped || wanted.as_ref().is_some_and(|it| it.value.turn > 0);
    let phase = after_call(state.phase.clone(), has_overlapped, wish, wanted.as_ref(), seen);

    if let Some(cause) = cause_for_new_value(&phase, wish, wanted.as_ref(), seen, now)? {
        let turn = if seen.object.is_some() { wish.next_turn() } else { 0 };
        let value = CredentialValue { turn, rotated_for: wish.rotate_request.clone(), ..fresh };
        let phase = Phase::InDoubt { newest: Some(value.id()) };
        let state = State { phase, has_overlapped: has_overlapped || turn > 0, retirement: None };
        let warning =
            if let Cause::Lost(how) = cause { Some(format!("{how}; setting a new one")) } else { None };
        return Ok((state, Next::Stage { value, warning }));
    }
    let (phase, next) = match (&wanted, seen.object) {
        (Some(wanted), None) => (before_create(phase, wish, wanted, seen), Next::Nothing),
        (Some(wanted), Some(_)) if must_set(&phase, wish, wanted) => {
            (in_doubt(&phase, Some(wanted)), Next::Set)
        }
        (_, Some(_)) if matches!(phase, Phase::Sent(_)) => (phase, Next::Wait),
        (Some(wanted), Some(_)) => (phase.clone(), publish_or_withhold(&phase, wish, wanted, now)),
        (None, _) => (phase, Next::Nothing),
    };
    let retirement = retirement(&phase, state.retirement, wish, wanted.as_ref());
    Ok((State { phase, has_overlapped, retirement }, next))
}

/// What the call itself shows of the value that is set.
fn after_call(
    phase: Phase,
    has_overlapped: bool,
    wish: &Wish,
    wanted: Option<&Wanted>,
    seen: &Seen,
) -> Phase {
    let works = |id| if has_overlapped { Phase::Overlapping(id) } else { Phase::Settled(id) };
    let phase = match (&seen.reply, phase, wanted) {
        (Some(CredentialReply::Sent), _, Some(wanted)) => Phase::Sent(wanted.id.clone()),
        // A back end also refuses older values for reuse. So a refusal proves that this value is the current one
        // only if no later one has been sent.
        (Some(CredentialReply::RefusedAsUsed(_)), phase, Some(wanted))
            if phase.newest() == Some(&wanted.id) =>
        {
            Phase::Sent(wanted.id.clone())
        }
        (Some(CredentialReply::RetiredOthers), Phase::Overlapping(id), _) => Phase::Settled(id),
        (_, phase, _) => phase,
    };
    let (exists, clues) = (seen.object.is_some(), seen.object.unwrap_or_default());
    let is_lost = clues.is_lost && seen.operation != Operation::Running;
    match (phase, wanted) {
        (Phase::Unset, Some(wanted)) if exists && wish.past == Past::AlreadySet => works(wanted.id.clone()),
        // A copy has the credential of the moment that was copied.
        (Phase::SetElsewhere { is_namesake: true }, _) if clues.is_made_by_provider && wish.may_update => {
            Phase::InDoubt { newest: None }
        }
        (phase @ (Phase::Unset | Phase::SetElsewhere { .. }), _) => phase,
        (phase, _) if is_lost => in_doubt(&phase, wanted),
        // Without updates, a create whose reply was lost is the only call that can have set a value.
        (Phase::InDoubt { newest: Some(id) }, _) if seen.has_just_been_created && !wish.may_update => {
            works(id)
        }
        (phase @ Phase::Sent(_), _) if seen.operation == Operation::Failed => in_doubt(&phase, wanted),
        (Phase::Sent(id), _) if seen.operation == Operation::Idle => works(id),
        // The operation that failed may be the one that was to retire the older values.
        (Phase::Settled(id), _) if seen.operation == Operation::Failed => works(id),
        (phase, _) => phase,
    }
}

fn cause_for_new_value(
    phase: &Phase,
    wish: &Wish,
    wanted: Option<&Wanted>,
    seen: &Seen,
    now: Timestamp,
) -> Result<Option<Cause>> {
    let Wish { name, field, .. } = wish;
    let lost = |how| Ok(Some(Cause::Lost(how)));
    if let Some(CredentialReply::RefusedAsUsed(refusal)) = &seen.reply
        && let Some(wanted) = wanted.filter(|wanted| phase.id() != Some(&wanted.id))
    {
        if wanted.source != Source::Given {
            return lost(format!("the {name} in the connection Secret may be an older one"));
        }
        let remedy = format!("it may be an older {name}, so give one that has not been used");
        return Err(Error::invalid_field(field, format!("{refusal}; {remedy}")));
    }
    let Some(clues) = seen.object else {
        return Ok((wish.is_generated() && wish.may_create && wanted.is_none()).then_some(Cause::Due));
    };
    if !wish.is_generated() || !wish.may_update {
        return Ok(None);
    }
    let rotated_for = wanted.and_then(|it| it.value.rotated_for.as_ref());
    let is_requested = wish.rotate_request.as_ref().is_some_and(|request| Some(request) != rotated_for);
    let is_due = match (wanted, phase) {
        (Some(wanted), _) => wish.replacement_time(wanted.value).is_some_and(|time| time <= now),
        (None, Phase::Unset) if wish.past == Past::MayBeRebuilt && clues.is_made_by_provider => {
            return lost(format!(
                "it was found again by the config's controlPlaneId, and no Secret has the {name}"
            ));
        }
        (None, Phase::Unset) if wish.past != Past::Generated => clues.is_inherited,
        (None, Phase::SetElsewhere { .. }) => clues.is_inherited,
        (None, _) => return lost(format!("the connection Secret had lost the {name}")),
    };
    Ok((is_requested || is_due).then_some(Cause::Due))
}

/// A create sends the wanted value, but its reply may be lost, and a copy is born with its source's value.
fn before_create(phase: Phase, wish: &Wish, wanted: &Wanted, seen: &Seen) -> Phase {
    let can_be_set_later = wish.may_update && seen.operation != Operation::Running;
    let is_for_a_new_object = wish.is_generated() && matches!(phase, Phase::SetElsewhere { .. });
    if wish.may_create && (can_be_set_later || is_for_a_new_object) {
        return Phase::InDoubt { newest: Some(wanted.id.clone()) };
    }
    phase
}

fn must_set(phase: &Phase, wish: &Wish, wanted: &Wanted) -> bool {
    match phase {
        Phase::Unset if wish.past == Past::AlreadySet => false,
        // An object that exists keeps its credential, unless the user gives one or asks for a rotation.
        Phase::SetElsewhere { .. } if wanted.source == Source::Published => false,
        _ => wish.may_update && phase.id() != Some(&wanted.id),
    }
}

/// A staged value is always the newest. Any other may be from before a rotation, unless the state says that it is not.
fn in_doubt(phase: &Phase, wanted: Option<&Wanted>) -> Phase {
    let newest = wanted.filter(|it| it.source == Source::Staged || phase.newest() == Some(&it.id));
    Phase::InDoubt { newest: newest.map(|it| it.id.clone()) }
}

fn publish_or_withhold(phase: &Phase, wish: &Wish, wanted: &Wanted, now: Timestamp) -> Next {
    let name = wish.name;
    if matches!(phase, Phase::SetElsewhere { .. }) && wanted.source == Source::Published {
        return Next::Withhold(format!(
            "the {name} in its Secret was set for another object, and this one keeps its own; undo the edit, give \
             the {name} in the spec, or give the annotation {} a new value to replace it",
            annotation::ROTATE
        ));
    }
    // Where the provider has never set a value, as on an object that is only observed, the user's word counts.
    if *phase != Phase::Unset && phase.id() != Some(&wanted.id) {
        return Next::Withhold(format!(
            "a new {name} is waiting to be set; add Update to spec.managementPolicies"
        ));
    }
    let value = wish.dated(wanted.value, now);
    // The next call finds the value published, and begins the overlap.
    let awaits_switch = matches!(phase, Phase::Overlapping(_)) && wish.end_of_overlap(wanted).is_none();
    let look_again_at =
        if awaits_switch { Some(now + Rotation::SWITCH_TIME) } else { wish.replacement_time(&value) };
    Next::Publish { value, look_again_at }
}

/// If no value is on offer any more, as when the Secret has been given up, the overlap ends as it was `recorded`.
fn retirement(
    phase: &Phase,
    recorded: Option<Retirement>,
    wish: &Wish,
    wanted: Option<&Wanted>,
) -> Option<Retirement> {
    let Phase::Overlapping(id) = phase else { return None };
    let Some(wanted) = wanted else { return recorded };
    let at = wish.end_of_overlap(wanted).filter(|_| wanted.id == *id)?;
    Some(Retirement { turn: wanted.value.turn, at })
}
