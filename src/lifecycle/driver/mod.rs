//! The five calls that reach a back end, written once for every kind.

mod create;
mod credential;
mod update;

use serde_json::json;

pub(super) use self::create::rehearse_create;
use self::credential::Machine;
use super::{
    Backend, Call, CredentialOrder, Error, External, Kind, Limits, Motive, Observation, Outcome, Owner, Plan,
    Reach, Readiness, Reason, Request, Result, Standing, State, Unfinished, Warning, backend::config_of,
    brake, exposure, journal, limits::Gate, place::Parent, request::Verb,
};
use crate::{
    api::{self, Condition, Policy, Reference, Resource, annotation},
    engine::{Change, merge_patch, without_nulls},
};

/// One call in progress.
struct Driver<'a, E: External> {
    kind: &'a Kind,
    gate: &'a Gate<'a>,
    /// Of the config's back end.
    address: Option<&'a str>,
    call: Call<E>,
}

pub(super) async fn run<E: External>(
    backend: &E::Backend,
    kind: &Kind,
    limits: &Limits<'_>,
    verb: Verb,
    mut request: Request,
) -> Result<Outcome> {
    kind.migrate(&mut request.resource);
    // A config that cannot be read fails below, after the resource's own faults.
    let (address, realm) = config_of::<E::Backend>(&request.connection.config)
        .map(|config| (E::Backend::address(&config), E::Backend::realm(&config)))
        .ok()
        .unzip();
    let address = address.as_deref();
    let gate = Gate::open(limits, verb, &mut request, address);
    let machine = Machine::new(kind, &gate.in_force(&request), realm.as_deref());
    let is_generated = machine.as_ref().is_some_and(Machine::is_generated);
    if verb == Verb::Update && machine.as_ref().is_some_and(Machine::is_rotating) {
        journal::note_motive(Motive::Rotation);
    }
    let was_absent = request.resource.status.at_provider.is_none();
    let may_be_birth = !request.is_untouched && kind.may_be_in_the_making(&request.resource, address);
    let owner = Owner::of(&request.resource, &request.connection.config);

    let cannot_exist =
        verb == Verb::Observe && request.is_untouched && kind.has_fresh_name(&request.resource, &owner);
    let (mut outcome, reply) = if cannot_exist && !kind.may_have_predecessor(&request.resource) {
        (Outcome::new(request.resource, Observation::Absent), None)
    } else {
        let order = machine.as_ref().map(Machine::order).unwrap_or_default();
        let lacks_credential = is_generated && order.value.is_none();
        let mut driver =
            Driver { kind, gate: &gate, address, call: Call::<E>::new(backend, kind, verb, request, order)? };
        gate.steer(&mut driver.call)?;
        let result = match verb {
            Verb::Observe if cannot_exist => driver.add_predecessors(driver.outcome(None)).await,
            Verb::Observe => driver.observe().await,
            // Nothing is made until the caller has stored the credential that this reply gives it.
            Verb::Create if lacks_credential => driver.check_create().await,
            Verb::Create => driver.create().await,
            Verb::Update => driver.update(is_generated).await,
            Verb::Close | Verb::Delete => driver.close_or_delete(verb).await,
        };
        (result.or_else(|error| driver.explain_missing_parent(error))?, driver.call.progress.credential)
    };
    let exists_or_may_be_made = outcome.exists() || kind.halt(&outcome.resource, address).is_none();
    if let Some(machine) = machine.filter(|_| exists_or_may_be_made) {
        machine.advance(reply, &mut outcome)?;
    }
    if verb == Verb::Update {
        update::check_progress(&outcome)?;
    }
    kind.record_sighting(&mut outcome, address, verb == Verb::Create && was_absent);
    kind.record_managed_paths(&mut outcome.resource);
    let is_own = outcome.observation.state().is_some_and(|it| owner.standing(&it.tags) == Standing::Own);
    kind.record_exposures(&mut outcome, may_be_birth && is_own);
    gate.close(&mut outcome, exists_or_may_be_made);
    brake::keep_count(kind, verb, &mut outcome);
    Ok(outcome)
}

pub(super) async fn reach<E: External>(
    backend: &E::Backend,
    kind: &Kind,
    mut request: Request,
) -> Result<Reach> {
    kind.migrate(&mut request.resource);
    let call = &mut Call::<E>::new(backend, kind, Verb::Observe, request, CredentialOrder::default())?;
    let object = E::find(call).await?.ok_or(Reason::Vanished.because("it does not exist in its back end"))?;
    let mut reach = object.reach(call).await?;
    reach.routes.splice(..0, kind.routes(&without_nulls(json!(object.report(call).parameters))));
    Ok(reach)
}

impl<E: External> Driver<'_, E> {
    async fn observe(&mut self) -> Result<Outcome> {
        let found = self.find_within_limits().await?;
        let mut outcome = self.outcome(found.as_ref());
        if let Observation::Present(state) = &outcome.observation
            && self.lacks_first_values(&outcome.resource, state)
        {
            outcome.observation = Observation::Partial(state.clone());
        }
        let Call { resource, is_deleting, .. } = &self.call;
        let has_just_gone = !outcome.exists() && resource.status.at_provider.is_some() && !is_deleting;
        if has_just_gone && self.kind.displacement(resource, self.address).is_none() {
            let message = "the external resource existed and is gone; anything that it held is gone with it";
            outcome
                .warnings
                .push(Warning { reason: "ExternalResourceVanished".into(), message: message.into() });
        }
        self.add_predecessors(outcome).await
    }

    async fn add_predecessors(&self, mut outcome: Outcome) -> Result<Outcome> {
        let Self { kind, call, .. } = self;
        if matches!(outcome.observation, Observation::Absent) && kind.may_have_predecessor(&call.resource) {
            outcome.predecessors = E::predecessors(call).await?;
            // A create finds and finishes what carries the resource's own mark.
            outcome.predecessors.retain(|it| call.owner.marks().all(|own| own != it.external_name));
        }
        Ok(outcome)
    }

    async fn close_or_delete(&mut self, verb: Verb) -> Result<Outcome> {
        self.permit(Policy::Delete)?;
        let remaining = match self.find().await? {
            found if self.call.progress.operation.is_some() => found,
            Some(object) if verb == Verb::Close => object.close(&mut self.call).await?,
            Some(object) => object.delete(&mut self.call).await?,
            None => None,
        };
        if remaining.is_none() {
            self.kind.forget_sighting(&mut self.call.resource);
        }
        Ok(self.outcome(remaining.as_ref()))
    }

    async fn find(&mut self) -> Result<Option<E>> {
        let Self { kind, call, address, .. } = self;
        let (found, parent) = match E::find(call).await {
            Err(error) if call.is_deleting && error.is_not_ours_to_use() => {
                (E::find_own(call).await?, Parent::Missing)
            }
            // Only a parent that the object cannot do without has been looked for.
            found if kind.about.references.iter().any(Reference::is_parent) => (found?, Parent::Found),
            found => (found?, Parent::Missing),
        };
        if found.is_none() && call.is_deleting {
            return kind.deletion_block(&call.resource, *address, parent).map_or(Ok(None), Err);
        }
        Ok(found)
    }

    /// Where a limit withholds an edit, the kind looks again, and goes by the value that the object has. Otherwise it
    /// would hold up its other work, such as a rotation, for an edit that is never sent.
    async fn find_within_limits(&mut self) -> Result<Option<E>> {
        let found = self.find().await?;
        let is_limited = found.is_some() && !self.gate.limits.is_empty();
        if is_limited && let Some(values) = self.gate.without_withheld(&self.outcome(found.as_ref()).resource)
        {
            // The first look may hold a lock that the second needs.
            drop(found);
            self.call.parameters = api::parse("spec.forProvider", &values)?;
            return self.find().await;
        }
        Ok(found)
    }

    /// Without its parent an object does not exist either. What that means depends on where it was last seen.
    fn explain_missing_parent(&mut self, error: Error) -> Result<Outcome> {
        if error.reason != Reason::MissingParent {
            return Err(error);
        }
        if !self.call.is_deleting {
            let halt = self.kind.halt_given(&self.call.resource, self.address, Parent::Missing);
            return Err(halt.unwrap_or(Reason::WaitingForReference.because(error.message)));
        }
        if let Some(block) = self.kind.deletion_block(&self.call.resource, self.address, Parent::Missing) {
            return Err(block);
        }
        self.call.progress.operation = None;
        Ok(self.outcome(None))
    }

    fn permit(&self, policy: Policy) -> Result<()> {
        if self.call.resource.may(policy) {
            return Ok(());
        }
        Err(Reason::Refused.because(format!("spec.managementPolicies does not include {policy:?}")))
    }

    fn outcome(&self, found: Option<&E>) -> Outcome {
        let Call { resource, progress, .. } = &self.call;
        let mut outcome = Outcome::new(resource.clone(), Observation::Absent);
        let (mut state, mut is_cut_off) = (None, false);
        outcome.resource.status.at_provider = None;
        if let Some(report) = found.map(|object| object.report(&self.call)) {
            let mut at_provider = json!({});
            for part in [json!(report.parameters), json!(report.observed), json!(report.memory)] {
                json_patch::merge(&mut at_provider, &without_nulls(part));
            }
            outcome.resource.status.at_provider = Some(at_provider);
            if let Some(name) = report.external_name {
                outcome.resource.annotate(annotation::EXTERNAL_NAME, name);
            }
            outcome.warnings = report.warnings;
            // A write checks less than an Observe does, so it may raise a doubt and never settles one.
            let has_doubts = resource.status.conditions.get(Condition::ACCESS_VERIFIED).is_some();
            if !self.call.is_writing || !has_doubts {
                exposure::record_doubts(&mut outcome.resource, &report.doubts);
            }
            is_cut_off = report.unfinished == Some(Unfinished::CutOff);
            let is_moving_in = report.tags.iter().any(|tag| self.call.owner.is_former(tag));
            state = Some(State {
                readiness: match report.readiness {
                    _ if is_cut_off => Readiness::NotReady("its creation is not finished".into()),
                    _ if is_moving_in => Readiness::NotReady("it is being moved to this namespace".into()),
                    readiness => readiness,
                },
                connection_details: if is_moving_in { Default::default() } else { report.connection_details },
                chores: report.chores.iter().map(ToString::to_string).collect(),
                next_chore: report.next_chore,
                tags: report.tags,
                listed: report.listed,
                credential: report.credential,
                is_unfinished_copy: report.unfinished == Some(Unfinished::Copy),
            });
        }
        outcome.resource.status.operation.clone_from(&progress.operation);
        let observation = Observation::of(state, is_cut_off, progress.operation.is_some());
        Outcome { observation, sent: progress.sent.clone(), failure: progress.failure.clone(), ..outcome }
    }
}

fn plan<E: External>(observed: &Resource, changes: Vec<Change>) -> Result<Plan<E>> {
    journal::note_changes(&changes);
    let mut target = observed.status.at_provider.clone().unwrap_or_default();
    json_patch::merge(&mut target, &merge_patch(&changes));
    let target = api::parse("spec.forProvider", &target)?;
    Ok(Plan { changes, target, chores: Vec::new(), credential: None })
}
