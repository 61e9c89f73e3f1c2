//! A resource that goes: whether its object goes with it.

use super::{Action, Assessment, Case, Existence, Finding, Remark, Write};
use crate::{
    api::{Policy, Resource},
    lifecycle::{Kind, Observation},
};

/// For a resource that leaves the files or its composite.
pub(super) fn of_dropped(kind: &Kind, resource: &Resource) -> Assessment {
    if !resource.may(Policy::Delete) {
        return Assessment::of(Action::Release);
    }
    let loss = kind.holds_data(resource).then(|| {
        let text = format!("{} {} would be deleted with its data", resource.kind, resource.name());
        Finding { loses_data: true, is_new: !resource.is_terminating(), ..Finding::of(Remark::Warning(text)) }
    });
    Assessment { findings: Vec::from_iter(loss), ..Assessment::of(Action::Write(Write::Delete)) }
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
        let dropped = of_dropped(self.situation.kind, self.resource);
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
