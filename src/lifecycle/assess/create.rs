//! An object that is yet to be made or finished: whether it may be, and with what.

use serde_json::json;

use super::{Action, Assessment, Case, Difference, Existence, Finding, Knowledge, Remark, Write};
use crate::{
    api::{Condition, Policy, Resource},
    engine::{Breach, Change, Impact, Marker, Path},
    lifecycle::{Error, Observation, Owner, Reason, Tag, limits::Origin},
};

const IT_EXISTS: &str = "it exists already";

impl Case<'_> {
    pub(super) fn of_absent(&self) -> Assessment {
        let (kind, resource) = (self.situation.kind, self.resource);
        let refused =
            |action, error| Assessment { findings: vec![Finding::refusal(error)], ..Assessment::of(action) };
        if let Some(halt) = kind.halt(resource, self.situation.address.as_deref()) {
            return refused(Action::Halt(halt.clone()), halt);
        }
        if !resource.may(Policy::Create) {
            let problem =
                "it does not exist outside; correct its name, or add Create to spec.managementPolicies";
            return refused(Action::MayNotCreate, Reason::Refused.because(problem));
        }
        let refusals = self.foreign_mark().into_iter().chain(self.fault_of_create());
        let mut findings: Vec<_> = refusals.map(Finding::refusal).collect();
        // A rebuild from Git finds objects that are older than the limits. Their manifests made them once, so
        // the other faults stay certain.
        let may_be_rebuilt = self.before.is_none() && self.may_find_by_mark();
        findings.extend(
            self.over_limits_if_new().map(|it| Finding { unless: may_be_rebuilt.then_some(IT_EXISTS), ..it }),
        );
        if kind.last_seen(resource).is_some_and(|seen| seen.holds_data) {
            findings
                .push(Finding::of(Remark::Warning("the new one will not have what the old one held".into())));
        }
        Assessment { action: Action::Write(Write::Create), changes: self.first_values(), findings }
    }

    /// The provider will look for it, and make it only if it is not found.
    pub(super) fn of_unknown(&self) -> Assessment {
        let mut findings = Vec::new();
        if self.resource.may(Policy::Create) && !self.presumes_existence() {
            findings.extend(self.fault_of_create().map(Finding::refusal));
            findings.extend(self.over_limits_if_new());
            findings.iter_mut().for_each(|it| it.unless = Some(IT_EXISTS));
        }
        findings.extend(self.foreign_mark().map(Finding::refusal));
        Assessment { findings, ..Assessment::default() }
    }

    /// A create that was cut off is finished by another, which is held to the limits of a new object. So is a new
    /// name.
    pub(super) fn add_unfinished_create(&self, assessment: &mut Assessment, existence: Existence) {
        let (limits, resource) = (&self.situation.limits, self.resource);
        if existence != Existence::Present || !resource.may(Policy::Create) {
            return;
        }
        if matches!(self.observation(), Some(Observation::Partial(_))) {
            assessment.action = Action::Write(Write::Create);
            assessment.findings.insert(0, Finding::of(Remark::Chore("finish creating it".into())));
        }
        let is_copy =
            matches!(self.observation(), Some(Observation::Present(_))) && !resource.status.is_created();
        let is_judged_whole = is_copy || self.before.is_some_and(is_held_unfinished);
        let breaches = match &resource.status.at_provider {
            Some(values) if is_judged_whole => {
                assessment.findings.retain(|it| it.breaches.is_empty());
                limits.breaches_of_new(resource, Origin::Itself(values))
            }
            _ if resource.observed("name") != resource.external_name() => limits.breaches_by_name(resource),
            _ => return,
        };
        let Some(finding) = self.over_limits(breaches).filter(|it| !it.breaches.is_empty()) else { return };
        // Every update of such a copy would be refused.
        if let Some(refusal) =
            finding.error().filter(|_| is_copy && assessment.action == Action::Write(Write::Update))
        {
            assessment.action = Action::Obstructed(refusal.clone());
        }
        assessment.findings.push(finding);
    }

    /// Whether the spec asks for what only an object that exists can do, such as a promotion.
    pub(super) fn presumes_existence(&self) -> bool {
        let mut fields = self.situation.kind.rule.fields_with(&Marker::NotForNew);
        fields.any(|name| self.resource.spec.field(name) == true)
    }

    /// With a `controlPlaneId` a mark follows from the name, so an earlier resource may have left the object.
    pub(super) fn may_find_by_mark(&self) -> bool {
        let may_mark_by_name = self.situation.config.is_none_or(|it| it.control_plane_id.is_some());
        may_mark_by_name && matches!(self.known, Knowledge::Status { .. })
    }

    /// What the kind itself refuses to make.
    fn fault_of_create(&self) -> Option<Error> {
        let (kind, mut resource) = (self.situation.kind, self.resource.clone());
        // A selector has made its choice by the time of a create.
        for reference in kind.about.references {
            if reference.is_used_in(&resource.spec) && reference.given_in(&resource.spec).is_null() {
                let chosen = json!({"name": "selected"});
                Path::from(reference.ref_field()).set_in(&mut resource.spec.for_provider, Some(chosen));
            }
        }
        let of_origin = match self.known {
            Knowledge::Status { origin: Some(origin), .. } if kind.last_seen(&resource).is_none() => {
                kind.validate_origin(&resource, origin)
            }
            _ => Ok(()),
        };
        of_origin.and_then(|()| kind.validate_new(&resource)).err()
    }

    /// A referent's name that ends in a mark shows whose it is without a look outside.
    fn foreign_mark(&self) -> Option<Error> {
        let (kind, resource) = (self.situation.kind, self.resource);
        let config = self.situation.config.filter(|_| kind.last_seen(resource).is_none())?;
        kind.about.references.iter().find_map(|reference| {
            let name = resource.spec.field(reference.field).as_str()?;
            let refusal = Owner::of(resource, config).admit_referent(name, &[Tag::in_mark(name)?]).err()?;
            Some(refusal.context(format_args!("spec.forProvider.{}", reference.field)))
        })
    }

    fn over_limits_if_new(&self) -> Option<Finding> {
        self.over_limits(self.situation.limits.breaches_if_new(self.resource))
    }

    fn over_limits(&self, breaches: Vec<Breach>) -> Option<Finding> {
        let error = self.situation.limits.refuse(self.resource, &breaches).err()?;
        Some(Finding { breaches, ..Finding::refusal(error) })
    }

    fn first_values(&self) -> Vec<Difference> {
        let (limits, mut resource) = (&self.situation.limits, self.resource.clone());
        resource.spec.for_provider = limits.first_values(&resource, limits.origin_in(&resource));
        let harmless = |change| Change { impact: Impact::InPlace, destructive: false, ..change };
        let changes = self.situation.kind.diff(&resource).into_iter().map(harmless);
        changes.map(|change| Difference { change, hold: None, is_new: true }).collect()
    }
}

/// A copy, or a create that was cut off, which the provider refuses to finish. No diff need show why.
fn is_held_unfinished(resource: &Resource) -> bool {
    !resource.status.is_created()
        && resource
            .status
            .conditions
            .get(Condition::SYNCED)
            .is_some_and(|it| it.reason == Reason::OverLimit.name())
}
