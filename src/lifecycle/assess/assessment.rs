//! What an assessment says.

use std::collections::{BTreeMap, HashSet};

use crate::{
    engine::{Breach, Change},
    lifecycle::{Error, Reason},
};

#[derive(Debug, Default)]
pub struct Assessment {
    pub action: Action,
    /// How the object differs from the spec, or else the values that a create gives it.
    pub changes: Vec<Difference>,
    /// The refusals among them come in the order in which the provider meets them.
    pub findings: Vec<Finding>,
}

/// The controller's next step.
#[derive(Debug, Default, PartialEq)]
pub enum Action {
    /// A create is tried even against a finding, since the back end may know more. If not, the call refuses it.
    Write(Write),
    /// The back end is still working.
    Wait,
    /// Drop the finalizer.
    Release,
    /// It does not exist, and the policies do not let it be made.
    MayNotCreate,
    /// It was seen once, is not found now, and is not to be made again unasked.
    Halt(Error),
    /// All that can be sent has been, and the spec is still not met.
    Obstructed(Error),
    /// It is as the spec says, or the policies do not let it be changed.
    #[default]
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Write {
    Create,
    Update,
    Delete,
    /// If the deletion is blocked, the edit that is waiting may be the one that lifts the block.
    DeleteOrElseUpdate,
}

#[derive(Debug)]
pub struct Difference {
    pub change: Change,
    /// Why the change is not sent.
    pub hold: Option<Hold>,
    /// The provider would not be trying to make it without the edit.
    pub is_new: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hold {
    /// No update can do it.
    Impossible,
    /// A limit of the config forbids it.
    OverLimit,
    /// Updates have not done it, and are no longer tried.
    Braked,
    /// The management policies lack `Update`, the resource is paused, or the spec is silent on what somebody has opened.
    Unmanaged,
}

#[derive(Debug)]
pub struct Finding {
    pub remark: Remark,
    /// What would make the remark untrue, such as "it exists already". `None` if the remark is certain.
    pub unless: Option<&'static str>,
    /// It comes with the edit, and would not hold without it.
    pub is_new: bool,
    pub loses_data: bool,
    /// What a refusal by the limits is made of.
    pub breaches: Vec<Breach>,
}

#[derive(Debug, PartialEq)]
pub enum Remark {
    /// Some or all of the spec is not carried out.
    Refusal(Error),
    /// Work that no diff shows. It reads as an order.
    Chore(String),
    Warning(String),
}

impl Finding {
    pub(super) fn of(remark: Remark) -> Self {
        Self { remark, unless: None, is_new: true, loses_data: false, breaches: Vec::new() }
    }

    pub fn refusal(error: Error) -> Self {
        Self::of(Remark::Refusal(error))
    }

    pub fn error(&self) -> Option<&Error> {
        match &self.remark {
            Remark::Refusal(error) => Some(error),
            Remark::Chore(_) | Remark::Warning(_) => None,
        }
    }

    /// Whether `old` says all that this does. An edit that mends one breach of two has brought in nothing.
    fn is_covered_by(&self, old: &Self) -> bool {
        let known: HashSet<_> = old.breaches.iter().collect();
        let has_no_new_breach =
            !self.breaches.is_empty() && self.breaches.iter().all(|it| known.contains(it));
        (self.remark == old.remark || has_no_new_breach) && (old.unless.is_none() || self.unless.is_some())
    }
}

impl Assessment {
    pub(super) fn of(action: Action) -> Self {
        Self { action, ..Self::default() }
    }

    /// The changes with this hold. Those with none are sent.
    pub fn held_by(&self, hold: Option<Hold>) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |it| it.hold == hold).map(|it| &it.change)
    }

    /// The first one that is certain.
    pub fn refusal(&self) -> Option<&Error> {
        self.findings.iter().filter(|it| it.unless.is_none()).find_map(Finding::error)
    }

    pub(in crate::lifecycle) fn over_limit(&self) -> Option<&Error> {
        self.findings.iter().filter_map(Finding::error).find(|error| error.reason == Reason::OverLimit)
    }

    pub(super) fn hold_all(&mut self) {
        self.action = Action::Leave;
        self.changes.iter_mut().for_each(|it| it.hold = Some(Hold::Unmanaged));
    }

    /// The provider looks at nothing, so it refuses nothing and has no chores yet. A risk to data is still told,
    /// since the edit that ends the pause will not show it.
    pub(super) fn pause(&mut self) {
        self.hold_all();
        self.findings.retain(|it| it.error().is_some() || it.loses_data);
        self.findings.iter_mut().for_each(|it| _ = it.unless.get_or_insert("it stays paused"));
    }

    /// `old` is the assessment of the resource without the edit.
    pub(super) fn mark_as_old(&mut self, old: &Self) {
        let under_way = old.changes.iter().filter(|it| it.hold != Some(Hold::Unmanaged));
        let under_way: BTreeMap<_, _> = under_way.map(|it| (&it.change.path, &it.change)).collect();
        for Difference { change, is_new, .. } in &mut self.changes {
            *is_new = under_way.get(&change.path).is_none_or(|old| *old != change);
        }
        for finding in &mut self.findings {
            finding.is_new = !old.findings.iter().any(|old| finding.is_covered_by(old));
        }
    }
}
