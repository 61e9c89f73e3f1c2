//! The reasons of conditions as labels. A tenant can write a status, so one that is not ours counts as `Other`.

use crate::{
    api::{Condition, Status},
    lifecycle::Reason,
};

/// Those that are no error's [`Reason`].
const PLAIN: [&str; 6] = [
    "ReconcileError",
    "ReconcilePaused",
    Condition::WAITING,
    Condition::CREATING,
    Condition::UNAVAILABLE,
    "Deleting",
];

pub fn why_not_synced(status: &Status) -> Option<&'static str> {
    status.conditions.get(Condition::SYNCED).filter(|synced| synced.status != "True").map(label)
}

/// `Synced` has the cause if there is one, where `Ready` has only the stage.
pub fn why_not_ready(status: &Status) -> Option<&'static str> {
    let ready = status.conditions.get(Condition::READY).filter(|_| !status.conditions.awaits_first_ready());
    let stage = || ready.map_or(Condition::CREATING, label);
    (!status.conditions.holds(Condition::READY)).then(|| why_not_synced(status).unwrap_or_else(stage))
}

fn label(Condition { reason, .. }: &Condition) -> &'static str {
    let of_error = reason.parse().ok().map(Reason::name);
    of_error.or_else(|| PLAIN.into_iter().find(|plain| plain == reason)).unwrap_or("Other")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(conditions: &[(&str, bool, &str)]) -> Status {
        let mut status = Status::default();
        for (name, holds, reason) in conditions {
            status.conditions.set(Condition::new(name, *holds, reason, None), None);
        }
        status
    }

    #[test]
    fn a_reason_is_a_label_only_if_it_is_ours() {
        for (holds, reason, expected) in [
            (false, "Vanished", Some("Vanished")),
            (false, "Moved", Some("Moved")),
            (false, "OverLimit", Some("OverLimit")),
            (false, "ReconcileError", Some("ReconcileError")),
            (false, "Waiting", Some("Waiting")),
            (false, "WrittenByATenant", Some("Other")),
            (true, "Vanished", None),
        ] {
            assert_eq!(why_not_synced(&status(&[(Condition::SYNCED, holds, reason)])), expected);
        }
    }

    #[test]
    fn what_is_not_ready_counts_under_its_cause_or_else_its_stage() {
        let (synced, blocked) = (("Synced", true, "ReconcileSuccess"), ("Synced", false, "DeletionBlocked"));
        for (conditions, expected) in [
            (&[][..], Some("Creating")),
            (&[("Ready", false, "Pending"), synced], Some("Creating")),
            (&[("Ready", false, "Deleting"), synced], Some("Deleting")),
            (&[("Ready", false, "Deleting"), blocked], Some("DeletionBlocked")),
            (&[("Ready", false, "WrittenByATenant")], Some("Other")),
            (&[("Ready", true, "Available"), blocked], None),
        ] {
            assert_eq!(why_not_ready(&status(conditions)), expected);
        }
    }
}
