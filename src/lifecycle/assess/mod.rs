//! The one answer to "what would happen?". The controller acts on it. `plan`, `validate` and `Guard` print it.

mod apply;
mod assessment;
mod create;
mod delete;
mod edits;
mod guests;
mod openings;
mod proposal;
mod rivals;
mod succession;
#[cfg(test)]
mod tests;
mod update;
mod whereabouts;

use std::time::Duration;

use serde_json::Value;

pub(super) use self::update::assess_update;
pub use self::{
    apply::{applied, first_applied},
    assessment::{Action, Assessment, Difference, Finding, Hold, Remark, Write},
    guests::{check_new_guest, check_revocable, may_have_guests_to_revoke},
    proposal::{API_SERVER_REFUSES, Proposal},
    rivals::{Claim, Claims, outside_name},
    succession::{Inheritance, forerunners},
};
use super::{Catalog, Kind, Limits, Observation};
use crate::{
    api::{ConfigSpec, KeepDeleted, Policy, Resource},
    engine::Change,
};

/// A kind, as one namespace may use it through one config.
pub struct Situation<'a> {
    kind: &'a Kind,
    pub limits: Limits<'a>,
    /// `None` if the caller cannot read it.
    config: Option<&'a ConfigSpec>,
    /// Of the config's back end.
    pub address: Option<String>,
}

impl<'a> Situation<'a> {
    pub fn new(catalog: &Catalog, kind: &'a Kind, config: Option<&'a ConfigSpec>, namespace: &str) -> Self {
        let limits = config.map_or(Limits::none(kind), |config| catalog.limits(config, kind, namespace));
        let address = config.and_then(|config| catalog.address(kind.name().backend, config));
        Self { kind, limits, config, address }
    }

    /// How long the resource's data is kept once it is deleted.
    pub fn keep_time(&self, resource: &Resource) -> Duration {
        KeepDeleted::first_of([
            resource.spec.keep_deleted.as_ref(),
            self.config.and_then(|it| it.keep_deleted.as_ref()),
        ])
    }
}

/// What the caller knows of the outside object.
#[derive(Clone, Copy)]
pub enum Knowledge<'a> {
    /// Not even whether the cluster has the resource.
    FilesOnly,
    /// What the provider last wrote into the resource's status.
    Status {
        /// Its config or a referent is edited too, so a refusal in the status may end by itself.
        has_new_surroundings: bool,
        /// The `atProvider` of the resource that the object is to be made from.
        origin: Option<&'a Value>,
    },
    /// The back end has just been asked, and the status of `after` has the answer.
    Observed { observation: &'a Observation, diff: &'a [Change] },
}

impl Knowledge<'_> {
    /// With no other resource in sight.
    pub const OWN_STATUS: Self = Self::Status { has_new_surroundings: false, origin: None };
}

/// What the provider does when `after` takes the place of `before`. A new resource has no `before`. A deleted one
/// has no `after`, or one that is terminating. With no edit in question, the two are the same.
pub fn assess(
    situation: &Situation,
    before: Option<&Resource>,
    after: Option<&Resource>,
    known: Knowledge,
) -> Assessment {
    let Some(resource) = after else {
        return before.map_or_else(Assessment::default, |it| delete::of_dropped(situation, it));
    };
    let case = Case { situation, before, resource, known };
    let mut assessment = case.assess();
    // An observation is of `after` alone, and does not show what would hold without the edit.
    if let Some(before) = before.filter(|_| case.observation().is_none()) {
        assessment.mark_as_old(&Case { resource: before, known: Knowledge::OWN_STATUS, ..case }.assess());
    }
    assessment
}

/// The arguments of [`assess`], for a resource that is in the cluster afterwards.
struct Case<'a> {
    situation: &'a Situation<'a>,
    before: Option<&'a Resource>,
    resource: &'a Resource,
    known: Knowledge<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Existence {
    Present,
    Absent,
    /// Only the back end can tell.
    Unknown,
}

impl Case<'_> {
    fn assess(&self) -> Assessment {
        let existence = self.existence();
        let mut assessment = match existence {
            Existence::Present => self.of_present(),
            Existence::Absent => self.of_absent(),
            Existence::Unknown => self.of_unknown(),
        };
        if self.resource.is_terminating() {
            assessment = self.of_terminating(assessment, existence);
        } else {
            self.add_unfinished_create(&mut assessment, existence);
            self.add_whereabouts(&mut assessment, existence);
            assessment.findings.splice(..0, self.unfit_for_config());
        }
        // Even if nothing exists yet: the operation may be the one that makes it.
        let is_let_go = self.resource.is_terminating() && !self.resource.may(Policy::Delete);
        if matches!(self.observation(), Some(Observation::Busy(_))) && !is_let_go {
            assessment.action = Action::Wait;
        }
        if self.resource.is_paused() {
            assessment.pause();
        }
        assessment
    }

    /// An Observe would have refused it already.
    fn unfit_for_config(&self) -> Option<Finding> {
        let config = self.situation.config.filter(|_| self.observation().is_none())?;
        self.situation.kind.typed.validate_under(config, self.resource).err().map(Finding::refusal)
    }

    fn observation(&self) -> Option<&Observation> {
        match self.known {
            Knowledge::Observed { observation, .. } => Some(observation),
            Knowledge::FilesOnly | Knowledge::Status { .. } => None,
        }
    }
}
