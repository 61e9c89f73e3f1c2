//! A resource that goes: whether its object goes with it.

use jiff::Timestamp;

use super::{Action, Assessment, Case, Existence, Finding, Remark, Situation, Write};
use crate::{
    api::{Policy, Resource},
    lifecycle::Observation,
};

/// For a resource that leaves the files or its composite.
pub(super) fn of_dropped(situation: &Situation, resource: &Resource) -> Assessment {
    let chore = |text| Finding::of(Remark::Chore(text));
    let mut findings = Vec::from_iter(resource.is_terminating().then(|| chore("it is being deleted".into())));
    if !resource.may(Policy::Delete) {
        return Assessment { findings, ..Assessment::of(Action::Release) };
    }
    if situation.kind.holds_data(resource) {
        let text = format!("{} {} would be deleted with its data", resource.kind, resource.name());
        let is_new = !resource.is_terminating();
        findings.push(Finding { loses_data: true, is_new, ..Finding::of(Remark::Warning(text)) });
        findings.extend(end_of_keeping(situation, resource).map(|end| {
            chore(format!(
                "its data is kept until {end}, and applying it again before that brings the data back"
            ))
        }));
    } else if situation.kind.about.data.is_none() && !resource.is_terminating() {
        let text = format!(
            "{} {} would be deleted, and what uses it would lose its access",
            resource.kind,
            resource.name()
        );
        findings.push(Finding::of(Remark::Warning(text)));
    }
    Assessment { findings, ..Assessment::of(Action::Write(Write::Delete)) }
}

/// In words. `None` if nothing is kept.
fn end_of_keeping(situation: &Situation, resource: &Resource) -> Option<String> {
    let time = Some(situation.keep_time(resource)).filter(|time| !time.is_zero())?;
    let day = (Timestamp::now() + time).strftime("%F");
    let is_known = situation.config.is_some() || resource.spec.keep_deleted.is_some();
    Some(if is_known {
        day.to_string()
    } else {
        format!("{day}, unless its config's keepDeleted says otherwise")
    })
}

impl Case<'_> {
    /// `if_kept` is the assessment that the resource would have if it stayed. No refusal of that stops a deletion.
    pub(super) fn of_terminating(&self, if_kept: Assessment, existence: Existence) -> Assessment {
        if existence == Existence::Absent {
            return Assessment::of(Action::Release);
        }
        // The chores of an object that stays are how its guests are revoked.
        let has_chores =
            matches!(self.observation(), Some(Observation::Present(it)) if !it.chores.is_empty());
        let dropped = of_dropped(self.situation, self.resource);
        let action = match dropped.action {
            Action::Release if has_chores && self.resource.may(Policy::Update) => {
                Action::Write(Write::Update)
            }
            Action::Write(_) if if_kept.action == Action::Write(Write::Update) => {
                Action::Write(Write::DeleteOrElseUpdate)
            }
            action => action,
        };
        Assessment { action, changes: if_kept.changes, findings: dropped.findings }
    }
}
