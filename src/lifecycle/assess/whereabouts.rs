//! Whether the object exists where the spec says, and what an edit that points somewhere else leads to.

use super::{Assessment, Case, Existence, Finding, Knowledge, Remark, edits};
use crate::{
    api::{Condition, Policy, Resource},
    lifecycle::{Error, Reason},
};

impl Case<'_> {
    pub(super) fn existence(&self) -> Existence {
        let resource = self.resource;
        let may_exist = match self.observation() {
            Some(observation) if observation.state().is_some() => return Existence::Present,
            Some(_) => false,
            None if resource.status.at_provider.is_some() => return Existence::Present,
            None if self.situation.kind.last_seen(resource).is_some() => self.may_be_found_again(),
            None => self.is_meant_to_exist() && !self.was_found_absent(),
        };
        if may_exist { Existence::Unknown } else { Existence::Absent }
    }

    /// Whether the manifest takes up an object, and does not simply ask for a new one.
    fn is_meant_to_exist(&self) -> bool {
        let may_have_had_a_resource = matches!(self.known, Knowledge::FilesOnly) || self.may_find_by_mark();
        self.resource.external_name().is_some()
            || self.before.into_iter().chain([self.resource]).any(|it| !it.may(Policy::Create))
            || self.presumes_existence() && may_have_had_a_resource
    }

    /// Whether the provider has looked for an object that it has never seen, and at the place that is meant now.
    fn was_found_absent(&self) -> bool {
        let ready = self.before.and_then(|it| it.status.conditions.get(Condition::READY));
        let may_appear = self.has_new_surroundings() && !self.resource.may(Policy::Create);
        ready.is_some_and(|it| it.reason != Condition::PENDING) && !self.is_redirected() && !may_appear
    }

    fn has_new_surroundings(&self) -> bool {
        matches!(self.known, Knowledge::Status { has_new_surroundings: true, .. })
    }

    fn is_redirected(&self) -> bool {
        self.before.is_some_and(|before| {
            before.spec.provider_config_ref != self.resource.spec.provider_config_ref
                || before.external_name() != self.resource.external_name()
                || self.new_parent().is_some()
        })
    }

    /// What the spec says of a parent that the edit changes.
    fn new_parent(&self) -> Option<String> {
        let (old, new) = (&self.before?.spec, &self.resource.spec);
        let references = self.situation.kind.about.references;
        let mut parents = references.iter().filter(|it| it.is_parent() && it.may_change);
        parents.find(|it| it.given_in(old) != it.given_in(new)).map(|it| it.given_in(new).to_string())
    }

    fn displacement(&self) -> Option<String> {
        self.situation.kind.displacement(self.resource, self.situation.address.as_deref())
    }

    /// Whether the object is missed now, and the edit has it looked for somewhere else.
    fn may_be_found_again(&self) -> bool {
        let Some(before) = self.before.filter(|it| self.situation.kind.last_seen(it).is_some()) else {
            return false;
        };
        let is_moved = lasting_refusal(before).is_some_and(|error| error.reason == Reason::Moved);
        let is_back = is_moved && self.situation.address.is_some() && self.displacement().is_none();
        is_back || self.is_redirected() && (is_moved || before.status.at_provider.is_none())
    }

    pub(super) fn add_whereabouts(&self, assessment: &mut Assessment, existence: Existence) {
        if self.observation().is_some() {
            assessment.findings.extend(self.found_elsewhere());
        } else if let Some(refusal) = self.standing_refusal() {
            if assessment.refusal().is_none_or(|it| it.reason != refusal.reason) {
                assessment.findings.insert(0, Finding::refusal(refusal));
            }
        } else if existence != Existence::Absent {
            let again = || Finding::of(Remark::Chore("look for it again where it was last seen".into()));
            assessment
                .findings
                .extend(self.possible_move().or_else(|| self.may_be_found_again().then(again)));
        }
    }

    fn found_elsewhere(&self) -> Option<Finding> {
        let place = |resource| Some(self.situation.kind.last_seen(resource)?.place);
        let (old, new) = (place(self.before?)?, place(self.resource)?);
        let chore = || format!("follow it to where it is found: it was last seen as {old}, and is now {new}");
        old.differs_from(&new).then(|| Finding::of(Remark::Chore(chore())))
    }

    /// What the provider refuses now, if nothing changes that could lift the refusal.
    fn standing_refusal(&self) -> Option<Error> {
        let before =
            self.before.filter(|before| before.is_status_current() && !self.has_new_surroundings())?;
        lasting_refusal(before).filter(|_| {
            before.spec.first_values() == self.resource.spec.first_values()
                && edits::between(self.situation.kind, self.resource, before).is_empty()
        })
    }

    /// The spec means another place than where the object was last seen, or may.
    fn possible_move(&self) -> Option<Finding> {
        let (kind, resource, address) =
            (self.situation.kind, self.resource, self.situation.address.as_deref());
        let (before, seen) = (self.before?, kind.last_seen(resource)?.place);
        let [old, new] = [before, resource].map(|it| &it.spec.provider_config_ref);
        let is_made_anew = resource.asks_to_recreate()
            || self.displacement().is_some() && kind.halt(resource, address).is_none();
        let places = if let Some(places) = self.displacement() {
            places
        } else if old != new && (address.is_none() || seen.backend.is_none()) {
            let [old, new] = [old, new].map(|it| format!("{} {}", it.kind.name(), it.name));
            format!("{new} may lead to another place than {old}")
        } else if seen.name.is_none() && before.external_name() != resource.external_name() {
            "its external name changes".into()
        } else {
            format!("it is cut over to {}", self.new_parent()?)
        };
        let otherwise = if is_made_anew { "an empty one is made" } else { "it halts" };
        let is_in_use = resource.status.at_provider.is_some() && !self.may_be_found_again()
            || self.new_parent().is_some();
        Some(Finding {
            unless: Some("it is found there"),
            loses_data: is_in_use && kind.holds_data(resource),
            ..Finding::of(Remark::Chore(format!("move: {places}; {otherwise}")))
        })
    }
}

/// What its status says that no retry will mend.
fn lasting_refusal(resource: &Resource) -> Option<Error> {
    let synced = resource.status.conditions.get(Condition::SYNCED)?;
    let reason: Reason = synced.reason.parse().ok()?;
    let is_lasting = match reason {
        Reason::Vanished | Reason::Moved | Reason::Conflict | Reason::NotAllowed => true,
        // Of an object that exists, the diff shows what cannot be changed.
        Reason::InvalidSpec | Reason::OverLimit => resource.status.at_provider.is_none(),
        _ => false,
    };
    is_lasting.then(|| reason.because(synced.message.clone().unwrap_or_default()))
}
