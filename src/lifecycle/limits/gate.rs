//! Applies a config's limits during one call to a back end.

use std::{borrow::Cow, collections::BTreeMap};

use serde_json::{Value, json};

use super::{Age, Limits, Origin};
use crate::{
    api::{self, Policy, Resource},
    engine::{Bound, Change, Path, without_nulls},
    lifecycle::{Call, External, Observation, Outcome, Reason, Request, Result, request::Verb},
};

pub(in crate::lifecycle) struct Gate<'a> {
    pub limits: &'a Limits<'a>,
    age: Age,
    /// `status.inForce` as the call found it.
    recorded: BTreeMap<Path, String>,
    /// `forProvider` with the values in force, where those are not the spec's.
    held: Option<Value>,
}

impl<'a> Gate<'a> {
    pub fn open(limits: &'a Limits<'a>, verb: Verb, request: &mut Request, address: Option<&str>) -> Self {
        let resource = &mut request.resource;
        let starts_afresh = verb == Verb::Create && resource.status.at_provider.is_none();
        if starts_afresh {
            resource.status.in_force.clear();
        }
        // A status that says nothing may have been lost, so it is no sign of a create.
        let resumes_a_create =
            resource.status.create_pending && !request.is_untouched && resource.may(Policy::Create);
        let recorded = resource.status.in_force.clone();
        let age = if starts_afresh || resumes_a_create {
            Age::New
        } else if resource.status.last_seen.is_none() || limits.kind.displacement(resource, address).is_some()
        {
            Age::TakenUp
        } else {
            Age::Established
        };
        Self { limits, age, recorded, held: limits.hold_steering(resource, age) }
    }

    /// Records what the next call must know. `may_be_made` says that an absent object does not halt.
    pub fn close(self, outcome: &mut Outcome, may_be_made: bool) {
        let resource = &mut outcome.resource;
        let is_pending = match outcome.observation {
            Observation::Absent => may_be_made && resource.may(Policy::Create) && !resource.is_terminating(),
            Observation::Partial(_) | Observation::Busy(_) => self.age == Age::New,
            Observation::Present(_) => false,
        };
        resource.status.create_pending = is_pending && !self.limits.is_empty();
        if matches!(outcome.observation, Observation::Absent) {
            // An object that was never made has no earlier value to keep. If it was made and is not found, keep the
            // recorded values: the config may point at the wrong place.
            let has_existed = resource.status.last_seen.is_some();
            resource.status.in_force = if has_existed { self.recorded } else { BTreeMap::new() };
        }
    }

    /// The request with the values in force, for what reads them from the spec.
    pub fn in_force<'r>(&self, request: &'r Request) -> Cow<'r, Request> {
        let mut request = Cow::Borrowed(request);
        if let Some(held) = &self.held {
            request.to_mut().resource.spec.for_provider.clone_from(held);
        }
        request
    }

    /// Has the kind act on the values in force.
    pub fn steer<E: External>(&self, call: &mut Call<E>) -> Result<()> {
        call.limited = self.limits.bounds.iter().map(Bound::path).collect();
        self.held.as_ref().map_or(Ok(()), |held| self.act_on(held, call))
    }

    /// Has the kind act on `values`, which differ from the spec's only by what the limits have put in. The spec alone
    /// has been checked, so a fault now is the limits' doing.
    pub fn act_on<E: External>(&self, values: &Value, call: &mut Call<E>) -> Result<()> {
        call.parameters = api::parse("spec.forProvider", values)?;
        let checked = self.limits.kind.check_rules(&call.resource, values);
        match checked.and_then(|()| E::validate(&call.resource, &call.parameters, &call.owner)) {
            Err(fault) if !call.is_deleting => Err(Reason::OverLimit.because(format!(
                "the spec does not go with a value that its config's limits give: {fault}"
            ))),
            _ => Ok(()),
        }
    }

    /// `forProvider` with the observed value in place of each edit that is over a limit. `None` if no edit is.
    pub fn without_withheld(&self, observed: &Resource) -> Option<Value> {
        let changes = self.limits.kind.diff(observed);
        let withheld = self.limits.judge_changes(observed, &changes.iter().collect::<Vec<_>>()).withheld;
        let mut values = self.held.clone().unwrap_or_else(|| observed.spec.for_provider.clone());
        for change in changes.into_iter().filter(|change| withheld.contains(&change.path)) {
            change.path.set_in(&mut values, change.observed);
        }
        (!withheld.is_empty()).then(|| without_nulls(values))
    }

    /// Judges a create, given how the object was found, and gives the values that it is to send.
    pub async fn check_create<E: External>(&self, call: &Call<E>, found: &Outcome) -> Result<Value> {
        if self.limits.is_empty() {
            let origin = found.resource.status.at_provider.as_ref().map_or(Origin::Nothing, Origin::Itself);
            return Ok(self.limits.first_values(&call.resource, origin));
        }
        let Some(observed) = &found.resource.status.at_provider else {
            return self.limits.check_create_of_absent(call).await;
        };
        if self.age == Age::New {
            return self.limits.admit_new(&call.resource, Origin::Itself(observed));
        }
        if matches!(found.observation, Observation::Partial(_)) {
            self.limits.admit_name(&call.resource)?;
        }
        Ok(call.resource.spec.first_values())
    }

    /// What a create sends after the object exists, in two parts. The limited values go first and alone, or a
    /// spec that the back end refuses in some other field would leave an object without its bounds.
    pub fn limited_first(&self, made: &Resource, changes: Vec<Change>) -> Result<[Vec<Change>; 2]> {
        self.limits.judge_changes(made, &changes.iter().collect::<Vec<_>>()).admission?;
        let (limited, others) = changes.into_iter().partition(|change| self.limits.covers(change));
        Ok([limited, others])
    }

    /// The values that finish a copy. Fails if the copy would keep a value of its source's that is over a limit. A
    /// deletion may need an update, and is never refused.
    pub fn values_for_copy(&self, observed: &Resource) -> Result<Value> {
        match observed.status.at_provider.as_ref().filter(|_| !observed.is_terminating()) {
            Some(values) => self.limits.admit_new(observed, Origin::Itself(values)),
            None => Ok(observed.spec.first_values()),
        }
    }

    /// The values that a create gives to an object that has been observed.
    pub fn first_values(&self, observed: &Resource) -> Value {
        match &observed.status.at_provider {
            Some(values) if self.age == Age::New => {
                self.limits.first_values(observed, Origin::Itself(values))
            }
            _ => observed.spec.first_values(),
        }
    }

    /// Whether a create was cut off, and would be refused as the spec now stands.
    pub fn refuses_to_finish(&self, observed: &Resource) -> bool {
        let is_over = |values| self.limits.admit_new(observed, Origin::Itself(values)).is_err();
        self.age == Age::New && observed.status.at_provider.as_ref().is_some_and(is_over)
    }
}

impl Limits<'_> {
    /// Judges the create of what does not exist yet, and gives the values that it is to send.
    pub(in crate::lifecycle) async fn check_create_of_absent<E: External>(
        &self,
        call: &Call<E>,
    ) -> Result<Value> {
        let inherited = E::inherited(call).await?.map(|parameters| without_nulls(json!(parameters)));
        self.admit_new(&call.resource, inherited.as_ref().map_or(Origin::Nothing, Origin::Another))
    }
}
