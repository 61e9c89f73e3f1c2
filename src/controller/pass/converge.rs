//! The order of a pass: observe, late-initialize, diff, and at most one write outside.

use super::{End, Halt, Pass, Step, failed};
use crate::{
    api::{Policies, Policy, annotation},
    controller::{
        decide::{self, Facts, decide},
        events::Event,
        retry::Retry,
    },
    engine::Change,
    lifecycle::{Error, Outcome, Owner, PASSWORD, Reason, Request, brake},
    metrics::Timing,
};

const FINALIZER: &str = "finalizer.managedresource.crossplane.io";

/// Crossplane's event for a failed call, and the start of its message.
fn call_failed(event: &'static str, verb: &'static str) -> impl Fn(Error) -> Halt {
    move |error| Halt::Failed(event, error.context(format_args!("{verb} failed")))
}

impl Pass<'_> {
    pub(super) async fn converge(&mut self) -> Step<End> {
        if let Some(end) = self.screen().await? {
            return Ok(end);
        }
        self.connect().await.map_err(call_failed("CannotConnectToProvider", "connect"))?;
        self.resolve_references().await?;
        self.read_password().await?;
        let mut seen = self.observe().await?;
        let mut has_written = false;
        loop {
            let changes = self.take_in(&mut seen, has_written).await?;
            let step = decide(&self.policies, self.facts(&seen, &changes));
            seen = match step {
                decide::Step::Release => return self.release().await,
                decide::Step::Wait => return Ok(End::Working),
                decide::Step::Idle => return self.rest(&seen, &changes),
                decide::Step::Missing => {
                    let missing = Reason::Refused.because("external resource does not exist");
                    return Err(call_failed("CannotObserveExternalResource", "observe")(missing));
                }
                _ if has_written => return Ok(End::Working),
                decide::Step::Create => self.create().await?,
                decide::Step::Update => self.update(&seen, &changes).await?,
                decide::Step::Delete => self.delete(&seen, &changes).await?,
            };
            has_written = true;
        }
    }

    /// All that can be settled without a back end.
    async fn screen(&mut self) -> Step<Option<End>> {
        let finalizers = self.resource.metadata.finalizers.clone().unwrap_or_default();
        if self.resource.is_terminating() && !finalizers.iter().any(|name| name == FINALIZER) {
            return Ok(Some(End::Released));
        }
        if self.resource.is_paused() {
            return Ok(Some(End::Paused));
        }
        self.policies
            .check()
            .map_err(|invalid| Halt::Failed("CannotUseInvalidManagementPolicy", invalid.into()))?;
        self.acknowledge_request().await;
        if self.resource.is_terminating() {
            self.set_ready(false);
            if self.context.options.read_only {
                let held = Reason::DeletionBlocked.because("the provider runs with --read-only");
                return Err(Halt::Failed("CannotDeleteExternalResource", held));
            } else if !self.policies.allow(Policy::Delete) {
                return self.release().await.map(Some);
            } else if finalizers.len() > 1 {
                return Ok(Some(End::Working));
            }
        } else if let Some(template) = &self.resource.spec.connection_secret_template {
            let checked = template.check(self.kind.about.secret_keys);
            checked.map_err(|invalid| Halt::Failed("CannotPublishConnectionDetails", invalid.into()))?;
        }
        if self.context.options.read_only {
            self.policies = Policies::observe_only();
        }
        self.kind.check(&self.resource).map_err(failed("CannotInitializeManagedResource"))?;
        Ok(None)
    }

    async fn acknowledge_request(&mut self) {
        let token = self.resource.annotation(annotation::RECONCILE_REQUESTED_AT).map(str::to_owned);
        if token.is_some() && token != self.resource.status.last_handled_reconcile_at {
            self.resource.status.last_handled_reconcile_at = token;
            self.resource.status.brake = None;
            self.announce(Event::Normal("ReconcileRequestHandled"), "reconciling on request").await;
        }
    }

    fn owner(&self) -> Owner {
        Owner::of(&self.resource, &self.connection.config)
    }

    fn request(&self, with_password: bool) -> Request {
        let mut request = Request::new(self.resource.clone(), self.connection.clone());
        request.connection.password =
            self.password.as_ref().filter(|_| with_password).map(|it| it.value.clone());
        request
    }

    async fn observe(&mut self) -> Step<Outcome> {
        // Nothing is made before the finalizer is stored, so without one a fresh name cannot be in use.
        let is_untouched = !self.has_finalizer() && self.policies.allow(Policy::Create);
        if is_untouched && self.kind.has_fresh_name(&self.resource, &self.owner()) {
            return Ok(Outcome::absent(self.resource.clone()));
        }
        let status = &self.stored.status;
        let is_routine = self.memory.in_sync_at.is_some_and(|at| at.elapsed() >= self.poll())
            && status.last_handled_reconcile_at == self.resource.status.last_handled_reconcile_at
            && status.observed_generation == self.resource.metadata.generation;
        // A little over one poll, so that the parent's own poll has always come first.
        let max_age = if is_routine { self.poll().mul_f64(1.25) } else { Default::default() };
        let seen = self.context.lifecycle.observe(Request { max_age, ..self.request(true) }).await;
        let seen = seen.map_err(call_failed("CannotObserveExternalResource", "observe"))?;
        if !seen.exists && self.resource.status.at_provider.is_some() && !self.resource.is_terminating() {
            let message = "the external resource existed and is gone; anything that it held is gone with it";
            self.announce(Event::Warning("ExternalResourceVanished"), message).await;
        }
        Ok(seen)
    }

    /// Makes an outcome ours: its status, its Secret, its name and its late-init. Gives what still differs.
    async fn take_in(&mut self, seen: &mut Outcome, has_written: bool) -> Step<Vec<Change>> {
        if let Err(conflict) = self.check_rivals(seen) {
            if !self.resource.is_terminating() {
                return Err(Halt::Failed("CannotObserveExternalResource", conflict));
            }
            *seen = Outcome::absent(seen.resource.clone());
            seen.resource.status.operation = None;
        }
        self.resource.status = seen.resource.status.clone();
        self.track_password(seen);
        let mut changes = Vec::new();
        if seen.exists && !self.resource.is_terminating() {
            self.generate_password_if_lost().await?;
            // The Secret comes first: a new key's name must not be stored before its credentials are.
            if !self.is_password_unsettled() {
                self.publish(seen).await?;
            }
            if let Some(name) = seen.resource.external_name() {
                self.resource.annotate(annotation::EXTERNAL_NAME, name);
            }
            self.late_initialize(seen).await?;
            self.hold().await?;
        }
        if seen.exists {
            let diff = self.context.lifecycle.diff(self.resource.clone()).await;
            changes = diff.map_err(call_failed("CannotObserveExternalResource", "diff"))?;
        }
        self.resource.status.drift.clear();
        let is_half_made = seen.unfinished && self.policies.allow(Policy::Create);
        self.set_ready(seen.ready && !is_half_made && !self.is_password_unsettled());
        match &seen.failure {
            // An old failure must not keep a failed instance from being deleted.
            Some(text)
                if !self.resource.is_terminating()
                    || has_written
                    || self.stored.status.operation.is_some() =>
            {
                Err(Halt::Failed("CannotUpdateExternalResource", Reason::Refused.because(text)))
            }
            _ => Ok(changes),
        }
    }

    async fn late_initialize(&mut self, seen: &Outcome) -> Step {
        // What shows during an operation or a half-made create is not yet the server's choice.
        if self.policies.allow(Policy::LateInitialize)
            && !seen.unfinished
            && seen.resource.status.operation.is_none()
        {
            let filled = self.context.lifecycle.late_initialize(self.resource.clone()).await;
            self.resource = filled.map_err(call_failed("CannotUpdateManagedResource", "late-initialize"))?.0;
        }
        Ok(())
    }

    fn facts(&self, seen: &Outcome, changes: &[Change]) -> Facts {
        let has_changes = brake::sendable(&self.resource, changes).next().is_some();
        Facts {
            is_terminating: self.resource.is_terminating(),
            exists: seen.exists,
            is_unfinished: seen.unfinished,
            is_busy: seen.resource.status.operation.is_some(),
            has_work: has_changes || !seen.chores.is_empty() || self.is_password_due(),
        }
    }

    fn rest(&mut self, seen: &Outcome, changes: &[Change]) -> Step<End> {
        self.resource.status.drift = changes.iter().map(ToString::to_string).collect();
        match brake::obstacle(self.kind, &self.resource, changes) {
            Some(error) if self.policies.allow(Policy::Update) => {
                Err(Halt::Failed("CannotUpdateExternalResource", error))
            }
            _ => Ok(End::InSync { recheck_after: seen.recheck_after }),
        }
    }

    async fn create(&mut self) -> Step<Outcome> {
        let default_name = (self.kind.about.default_name)(&self.resource, &self.owner());
        if let Some(name) = default_name.filter(|_| self.resource.external_name().is_none()) {
            self.resource.annotate(annotation::EXTERNAL_NAME, name);
        }
        self.generate_password_for_create().await?;
        self.hold().await?;
        self.record_intent().await?;
        let made = self.context.lifecycle.create(self.request(true)).await;
        let made = made.map_err(call_failed("CannotCreateExternalResource", "create"))?;
        self.announce(
            Event::Normal("CreatedExternalResource"),
            "requested creation of the external resource",
        )
        .await;
        Ok(made)
    }

    async fn update(&mut self, seen: &Outcome, changes: &[Change]) -> Step<Outcome> {
        let is_drift = self.stored.status.observed_generation == self.resource.metadata.generation;
        self.forget_password_if_due();
        self.record_intent().await?;
        let updated = self.context.lifecycle.update(self.request(self.is_password_due())).await;
        let updated = updated.map_err(call_failed("CannotUpdateExternalResource", "update"))?;
        let sent =
            changes.iter().filter(|change| updated.sent.contains(&change.path)).map(ToString::to_string);
        let password = updated.sent.contains(&PASSWORD.into()).then(|| "set the password".to_owned());
        let chores = seen.chores.iter().filter(|chore| !updated.chores.contains(chore)).cloned();
        let done: Vec<_> = sent.chain(password).chain(chores).collect();
        if done.is_empty()
            && updated.sent.is_empty()
            && updated.resource.status.operation.is_none()
            && (self.is_password_due() || !updated.chores.is_empty())
        {
            let work = updated.chores.first().map_or("set the password", String::as_str);
            let stuck = Reason::NotConverging
                .because(format!("an update did not {work}; is the spec right for this object?"));
            return Err(Halt::Failed("CannotUpdateExternalResource", stuck));
        }
        if !done.is_empty() {
            self.announce(Event::Normal("UpdatedExternalResource"), &done.join("; ")).await;
        }
        if !updated.sent.is_empty() {
            self.memory.wait = Retry::default();
        }
        if let Some(at) = self.memory.in_sync_at.take().filter(|_| is_drift && !changes.is_empty()) {
            self.time(Timing::Drift, at.elapsed());
        }
        Ok(updated)
    }

    async fn delete(&mut self, seen: &Outcome, changes: &[Change]) -> Step<Outcome> {
        let may_edit = self.policies.allow(Policy::Update) && self.facts(seen, changes).has_work;
        match self.context.lifecycle.delete(self.request(false)).await {
            // The edit may be the one that lifts the block.
            Err(error) if error.reason == Reason::DeletionBlocked && may_edit => {
                self.update(seen, changes).await
            }
            Err(error) => Err(call_failed("CannotDeleteExternalResource", "delete")(error)),
            Ok(after) => {
                if !after.exists || after.resource.status.operation.is_some() {
                    let message = "requested deletion of the external resource";
                    self.announce(Event::Normal("DeletedExternalResource"), message).await;
                }
                Ok(after)
            }
        }
    }

    /// Stores what a crash after the coming write must not forget: which paths are ours to remove,
    /// what the references stood for, and that the password is about to be in doubt.
    async fn record_intent(&mut self) -> Step {
        self.kind.record_managed_paths(&mut self.resource);
        let (new, old) = (&self.resource.status, &self.stored.status);
        if new.managed_paths.is_subset(&old.managed_paths)
            && new.references == old.references
            && new.password == old.password
        {
            return Ok(());
        }
        self.save_status().await
    }

    fn has_finalizer(&self) -> bool {
        self.resource.metadata.finalizers.iter().flatten().any(|name| name == FINALIZER)
    }

    /// Stores the finalizer, and with it whatever else has changed outside the status.
    pub(super) async fn hold(&mut self) -> Step {
        if !self.has_finalizer() && !self.context.options.read_only {
            self.resource.metadata.finalizers.get_or_insert_default().push(FINALIZER.into());
        }
        self.save().await
    }

    async fn release(&mut self) -> Step<End> {
        self.resource.metadata.finalizers.get_or_insert_default().retain(|name| name != FINALIZER);
        self.save().await?;
        self.time_since(self.resource.metadata.deletion_timestamp.as_ref(), Timing::Deletion);
        Ok(End::Released)
    }
}
