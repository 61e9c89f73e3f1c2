//! An update: the changes that may be sent, the chores, and the credential.

use super::{find, outcome, permit, plan};
use crate::{
    api::Policy,
    lifecycle::{
        Call, Credential, Error, External, Kind, Observation, Outcome, Plan, Reason, Report, Result, State,
        Warning,
        assess::{assess_update, role_mismatch},
        credential_tracker::Tracker,
        limits::Gate,
    },
};

pub(super) async fn update<E: External>(
    kind: &Kind,
    gate: &Gate<'_>,
    call: &mut Call<E>,
    address: Option<&str>,
    credential: &Tracker,
) -> Result<Outcome> {
    permit(call, Policy::Update)?;
    let missing = || Reason::Refused.because("the external resource does not exist; create it first");
    let object = find(kind, call, address).await?.ok_or_else(missing)?;
    let before = outcome(call, Some(&object));
    if call.progress.operation.is_some() {
        return Ok(before);
    }
    if let Some(mismatch) = role_mismatch(kind, &before.resource) {
        return Err(mismatch);
    }
    let Report { chores, awaits_first_values, .. } = object.report(call);
    let mut wanted = before.resource.clone();
    if awaits_first_values {
        wanted.spec.for_provider = gate.admit_finishing(&wanted)?;
    }
    let assessment = assess_update(kind, gate.limits, &wanted, kind.diff(&wanted), &[]);
    let over_limit = assessment.over_limit().cloned();
    let changes: Vec<_> = assessment.held_by(None).cloned().collect();
    let sets_credential = credential.must_be_set();
    let has_other_work = !changes.is_empty() || !chores.is_empty() || credential.may_need_work();
    if let Some(refusal) = over_limit.as_ref().filter(|_| !has_other_work) {
        return Err(refusal.clone());
    }
    let plan = Plan { chores, sets_credential, ..plan(&before.resource, changes.clone())? };
    let object = object.update(call, plan).await?;

    let mut after = outcome(call, Some(&object));
    let sent = changes.iter().filter(|change| after.sent.contains(&change.path)).map(ToString::to_string);
    let finished = chores_of(&before).iter().filter(|chore| !chores_of(&after).contains(chore)).cloned();
    after.done = sent.chain(finished).collect();
    let as_warning =
        |refusal: Error| Warning { reason: refusal.reason.name().into(), message: refusal.message };
    after.warnings.extend(over_limit.map(as_warning));
    Ok(after)
}

/// An update that has a chore and does nothing at all would be called for ever.
pub(super) fn check_progress(outcome: &Outcome) -> Result<()> {
    let has_news = !outcome.done.is_empty()
        || outcome.failure.is_some()
        || outcome.credential.as_ref().is_some_and(Credential::is_staged);
    match &outcome.observation {
        Observation::Present(State { chores, .. }) if !has_news && !chores.is_empty() => {
            Err(Reason::NotConverging.because(format!(
                "an update did not {}; is the spec right for this object?",
                chores.join(" or ")
            )))
        }
        _ => Ok(()),
    }
}

fn chores_of(outcome: &Outcome) -> &[String] {
    outcome.observation.state().map_or(&[], |state| &state.chores)
}
