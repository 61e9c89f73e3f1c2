//! An object that exists: which changes are sent, and what stands in the way of the rest.

use super::{Action, Assessment, Case, Difference, Finding, Hold, Knowledge, Remark, Write};
use crate::{
    api::{Policy, Resource},
    engine::{Change, Impact},
    lifecycle::{Error, Kind, Limits, Observation, Reason, brake},
};

const TRY_AGAIN: &str = "set the annotation crossplane.io/reconcile-requested-at to try again";

impl Case<'_> {
    pub(super) fn of_present(&self) -> Assessment {
        let (kind, resource) = (self.situation.kind, self.resource);
        let diff = match self.known {
            Knowledge::Observed { diff, .. } => diff.to_vec(),
            Knowledge::FilesOnly | Knowledge::Status { .. } => {
                let mut filled = resource.clone();
                kind.late_initialize(&mut filled);
                kind.diff(&filled)
            }
        };
        let chores = self.observation().and_then(Observation::state).map_or(&[][..], |state| &state.chores);
        let mut assessment = assess_update(kind, &self.situation.limits, resource, diff, chores);
        if !resource.may(Policy::Update) {
            assessment.hold_all();
            assessment.findings.clear();
        }
        let left_open = |change| Difference { change, hold: Some(Hold::Unmanaged), is_new: false };
        assessment.changes.extend(kind.exposures(resource).into_iter().map(left_open));
        assessment
    }
}

/// What an update would do, whatever the policies say. The call itself sends what this lets through.
pub fn assess_update(
    kind: &Kind,
    limits: &Limits,
    resource: &Resource,
    diff: Vec<Change>,
    chores: &[String],
) -> Assessment {
    let possible: Vec<_> = diff.iter().filter(|change| change.impact != Impact::Impossible).collect();
    let by_limits = limits.judge_changes(resource, &possible);
    let with_hold = |change: Change| {
        let hold = if change.impact == Impact::Impossible {
            Some(Hold::Impossible)
        } else if by_limits.withheld.contains(&change.path) {
            Some(Hold::OverLimit)
        } else {
            brake::holds(resource, &change).then_some(Hold::Braked)
        };
        Difference { change, hold, is_new: true }
    };
    let mut assessment =
        Assessment { changes: diff.into_iter().map(with_hold).collect(), ..Assessment::default() };

    let refusal = kind.validate_update(resource).err();
    let findings = &mut assessment.findings;
    findings.extend(refusal.clone().map(Finding::refusal));
    if let Err(error) = by_limits.admission {
        findings.push(Finding { breaches: by_limits.breaches, ..Finding::refusal(error) });
    }
    findings.extend(chores.iter().map(|chore| Finding::of(Remark::Chore(chore.clone()))));

    let has_work = assessment.held_by(None).next().is_some() || !chores.is_empty();
    assessment.action = match refusal {
        Some(refusal) => Action::Obstructed(refusal),
        None if has_work => Action::Write(Write::Update),
        None => obstacle(kind, resource, &assessment).map_or(Action::Leave, Action::Obstructed),
    };
    assessment
}

/// Why the spec is not met, though nothing is left to send.
fn obstacle(kind: &Kind, resource: &Resource, assessment: &Assessment) -> Option<Error> {
    let held_by = |hold| assessment.held_by(Some(hold));
    let list = |hold| held_by(hold).map(ToString::to_string).collect::<Vec<_>>().join("; ");
    if held_by(Hold::Impossible).next().is_some() {
        let remedy = "put the observed value back in the spec, or make a new resource";
        return Some(
            Reason::InvalidSpec.because(format!("cannot change {}; {remedy}", list(Hold::Impossible))),
        );
    }
    if let Some(refusal) = assessment.refusal() {
        return Some(refusal.clone());
    }
    let failure = brake::last_failure(resource);
    let Some(braked) = held_by(Hold::Braked).next() else {
        return failure.map(|text| Reason::Refused.because(text));
    };
    if let Some(version) = kind.needs_newer_backend(braked) {
        return Some(Reason::Unsupported.because(format!(
            "the back end ignores {}, which needs {version}; remove it, or upgrade and {TRY_AGAIN}",
            braked.path
        )));
    }
    Some(Reason::NotConverging.because(format!(
        "{} updates did not bring about {}{}; change the spec, or {TRY_AGAIN}",
        brake::ATTEMPTS,
        list(Hold::Braked),
        failure.map(|text| format!(" ({text})")).unwrap_or_default(),
    )))
}
