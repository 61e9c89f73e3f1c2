//! An update: the changes that may be sent, the chores, and the credential.

use super::{Driver, plan};
use crate::{
    api::Policy,
    lifecycle::{
        Credential, Error, External, Observation, Outcome, Plan, Reason, Report, Result, State, Unfinished,
        Warning, assess::assess_update,
    },
};

impl<E: External> Driver<'_, E> {
    /// `may_generate` says that the call may have to replace the credential, whatever else it does.
    pub(super) async fn update(&mut self, may_generate: bool) -> Result<Outcome> {
        self.permit(Policy::Update)?;
        let missing = || Reason::Refused.because("the external resource does not exist; create it first");
        let object = self.find_within_limits().await?.ok_or_else(missing)?;
        let (kind, before) = (self.kind, self.outcome(Some(&object)));
        if self.call.progress.operation.is_some() {
            return Ok(before);
        }
        E::validate_update(&before.resource)?;
        let Report { chores, unfinished, .. } = object.report(&self.call);
        let mut wanted = before.resource.clone();
        if unfinished == Some(Unfinished::Copy) {
            wanted.spec.for_provider = self.gate.values_for_copy(&wanted)?;
        }
        let assessment = assess_update(kind, self.gate.limits, &wanted, kind.diff(&wanted), &[]);
        let over_limit = assessment.over_limit().cloned();
        let changes: Vec<_> = assessment.held_by(None).cloned().collect();
        let credential = self.call.credential.task;
        let has_other_work =
            !changes.is_empty() || !chores.is_empty() || credential.is_some() || may_generate;
        if let Some(refusal) = over_limit.as_ref().filter(|_| !has_other_work) {
            return Err(refusal.clone());
        }
        let plan = Plan { chores, credential, ..plan(&before.resource, changes.clone())? };
        let object = object.update(&mut self.call, plan).await?;

        let mut after = self.outcome(Some(&object));
        let sent = changes.iter().filter(|change| after.sent.contains(&change.path)).map(ToString::to_string);
        let finished = chores_of(&before).iter().filter(|chore| !chores_of(&after).contains(chore)).cloned();
        after.done = sent.chain(finished).collect();
        let as_warning =
            |refusal: Error| Warning { reason: refusal.reason.name().into(), message: refusal.message };
        after.warnings.extend(over_limit.map(as_warning));
        Ok(after)
    }
}

/// An update that has a chore and does nothing at all would be called for ever.
pub(super) fn check_progress(outcome: &Outcome) -> Result<()> {
    let has_news = !outcome.done.is_empty()
        || outcome.failure.is_some()
        || matches!(outcome.credential, Some(Credential::Staged(_)));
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
