//! What a pass works with, and how it stores the resource.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    events,
    failure::{Failure, Interruption},
    usage::Usage,
};
use crate::{
    api::{self, CredentialLock, Policies, Resource, Status, annotation, duration},
    cluster::{Key, finalizer},
    controller::{
        cache::View,
        context::Context,
        lists::Following,
        metrics::{Tally, Timer},
        queue::Cause,
    },
    lifecycle::{Error, Kind, Listed, Motive},
};

const SHORTEST_POLL: Duration = Duration::from_secs(1);
/// A chore that waits longer than this for its turn is running late.
const LATE: Duration = Duration::from_secs(5);

/// What a worker carries from one pass to the next. A restart loses it, at little cost.
#[derive(Default)]
pub struct Memory {
    /// While this is held, the metrics count the resource.
    pub(super) counted: Tally,
    pub(super) last_in_sync: Option<Instant>,
    /// An earlier process left it in order, and this one has yet to observe it.
    pub(super) awaits_first_poll: bool,
    /// A hash of the late-initialized `forProvider` that the API server has refused to store.
    pub(super) refused_filling: Option<u64>,
    /// What the last pass saw, if lists can show that it stands.
    pub following: Following,
    pub usage: Usage,
    /// When a list was begun that shows a change which no pass has seen yet.
    pub(super) differs_since: Option<Instant>,
    /// The last pass asked the back end to write.
    pub has_written: bool,
    /// Whether its writes are for an edit or for drift. `None` while it is in sync.
    pub(super) work: Option<Motive>,
    /// `Synced` says that its rotation runs late.
    pub(super) has_said_late: bool,
    /// A hash of another provider's lock on the credential, and since when the lock has been just so.
    pub(super) foreign_lock: Option<Box<(u64, Instant)>>,
    /// When timed work falls due, such as a rotation, as the last pass saw it.
    pub next_chore: Option<Instant>,
}

pub struct Pass<'a, 'cache> {
    pub context: &'a Context,
    pub kind: &'a Kind,
    pub view: &'a mut View<'cache>,
    pub memory: &'a mut Memory,
    pub cause: Cause,
    began: Instant,
    /// Something that it depends on shows in no list and no watch.
    pub needs_polls: bool,
    /// The object has been found Ready in this pass, and its Secret leads to it.
    pub is_published: bool,
    /// The lock on the credential, if this pass holds it, and when it was last renewed.
    pub lock: Option<(CredentialLock, Instant)>,
    /// The resource as the cluster holds it.
    pub stored: Resource,
    /// What this pass is making of it. Only [`Self::save`] and [`Self::save_status`] store any of that.
    pub draft: Resource,
}

impl<'a, 'cache> Pass<'a, 'cache> {
    /// A spec that cannot be read comes out empty, beside the error, so that the status can still say so.
    pub fn begin(
        context: &'a Context,
        kind: &'a Kind,
        view: &'a mut View<'cache>,
        memory: &'a mut Memory,
        cause: Cause,
    ) -> (Self, Option<Error>) {
        let (stored, unreadable) = read(&view.own());
        let pass = Self::over(stored, context, kind, view, memory, cause);
        if pass.stored.status.conditions.is_empty() {
            pass.record_time_since(
                pass.stored.metadata.creation_timestamp.as_ref(),
                &context.metrics.first_pass,
            );
        }
        (pass, unreadable)
    }

    /// A pass over a resource that is not the view's own object must store nothing.
    pub fn over(
        stored: Resource,
        context: &'a Context,
        kind: &'a Kind,
        view: &'a mut View<'cache>,
        memory: &'a mut Memory,
        cause: Cause,
    ) -> Self {
        let mut draft = stored.clone();
        kind.migrate(&mut draft);
        draft.use_up_first_recreate();
        Self {
            context,
            kind,
            view,
            memory,
            cause,
            began: Instant::now(),
            needs_polls: false,
            is_published: false,
            lock: None,
            draft,
            stored,
        }
    }

    pub fn poll(&self) -> Duration {
        own_poll(&self.draft).unwrap_or(self.context.options.poll)
    }

    pub fn follow(&mut self, listed: &[Listed]) {
        let own = (self.kind.about.listed_as)(&self.draft);
        let own =
            own.and_then(|own| listed.iter().find(|it| it.list == own.list && it.item.id == own.item.id));
        self.draft.status.fingerprint =
            own.and_then(|it| it.item.fingerprint).map(|it| it.settings.to_string());
        // Lists come at the provider's own interval, so they stand in for no other.
        if own_poll(&self.draft).is_none() && !self.needs_polls && !self.is_running_late() {
            let config = Key::of_config_used_by(&self.draft);
            self.memory.following = self.context.lists.follow(&config, self.kind.name().backend, listed);
        }
    }

    /// Whether its last rotation had to wait long for its turn. That stands until one is on time, or a poll
    /// comes first.
    pub fn is_running_late(&self) -> bool {
        let has_said_so = self.memory.has_said_late;
        match self.cause {
            Cause::Chore(due) => self.began - due > LATE && (self.memory.has_written || has_said_so),
            Cause::Urgent => has_said_so,
            Cause::Poll | Cause::Difference | Cause::Usage => false,
        }
    }

    /// For this pass only: the policies are never stored.
    pub fn narrow_policies_to(&mut self, mut policies: Policies) {
        policies.0.retain(|policy| self.draft.may(*policy));
        self.draft.spec.management_policies = policies;
    }

    pub fn has_finalizer(&self) -> bool {
        has_finalizer(&self.draft)
    }

    pub fn add_finalizer(&mut self) {
        if !self.has_finalizer() && !self.context.options.read_only {
            self.draft.metadata.finalizers.get_or_insert_default().push(finalizer::ON_RESOURCE.into());
        }
    }

    pub fn remove_finalizer(&mut self) {
        self.draft.metadata.finalizers.get_or_insert_default().retain(|name| name != finalizer::ON_RESOURCE);
    }

    /// Stores the draft's annotations, finalizers and `forProvider`, unless somebody has edited meanwhile.
    pub async fn save(&mut self) -> Result<(), Interruption> {
        let (draft, stored) = (&mut self.draft, &mut self.stored);
        let mut fields = Vec::new();
        if draft.metadata.annotations != stored.metadata.annotations {
            fields.push(("/metadata/annotations", json!(draft.metadata.annotations)));
        }
        if draft.metadata.finalizers != stored.metadata.finalizers {
            fields.push(("/metadata/finalizers", json!(draft.metadata.finalizers)));
        }
        if draft.spec.for_provider != stored.spec.for_provider {
            fields.push(("/spec/forProvider", draft.spec.for_provider.clone()));
        }
        if fields.is_empty() {
            return Ok(());
        }
        if !self.view.set_fields(&fields).await.map_err(Failure::of(events::CANNOT_SAVE))? {
            return Err(Interruption::Outdated);
        }
        draft.metadata.generation = self.view.generation();
        stored.metadata.clone_from(&draft.metadata);
        stored.spec.for_provider.clone_from(&draft.spec.for_provider);
        Ok(())
    }

    /// Fails if the resource has been edited or has gone, and the mirror does not show that yet.
    pub async fn confirm(&mut self) -> Result<(), Interruption> {
        let is_current = self.view.confirm_own().await.map_err(Failure::of(events::CANNOT_SAVE))?;
        if is_current { Ok(()) } else { Err(Interruption::Outdated) }
    }

    /// The status would list what late-init filled as paths that the spec has held. The next pass would then miss
    /// them in the spec, and remove them from the outside object.
    pub fn drop_unsaved_late_init(&mut self) {
        if self.draft.spec.for_provider != self.stored.spec.for_provider {
            self.draft.spec.for_provider.clone_from(&self.stored.spec.for_provider);
            self.draft.status.managed_paths.clone_from(&self.stored.status.managed_paths);
            self.kind.record_managed_paths(&mut self.draft);
        }
    }

    /// An old fingerprint costs one early look after a restart. So a new one is worth a write of its own only if there
    /// is none yet, or if a list has shown the difference.
    pub fn drop_lone_fingerprint(&mut self) {
        let (draft, stored) = (&mut self.draft.status, &self.stored.status);
        let new = std::mem::replace(&mut draft.fingerprint, stored.fingerprint.clone());
        if draft != stored || stored.fingerprint.is_none() || self.cause == Cause::Difference {
            draft.fingerprint = new;
        }
    }

    /// Stores the draft's status, unless somebody else has written the status meanwhile.
    pub async fn save_status(&mut self) -> Result<(), Interruption> {
        self.draft.status.credential_lock = self.lock.as_ref().map(|(lock, _)| lock.clone());
        if self.draft.status == self.stored.status {
            return Ok(());
        }
        self.store_status(self.draft.status.clone()).await
    }

    pub async fn store_status(&mut self, status: Status) -> Result<(), Interruption> {
        if !self.view.set_status(json!(status)).await.map_err(Failure::of(events::CANNOT_SAVE))? {
            return Err(Interruption::Outdated);
        }
        self.stored.status = status;
        Ok(())
    }

    pub fn record_time_since(&self, start: Option<&Time>, timer: &Timer) {
        if let Some(Time(start)) = start {
            timer.record(self.kind, Timestamp::now().duration_since(*start).try_into().unwrap_or_default());
        }
    }
}

pub fn has_finalizer(resource: &Resource) -> bool {
    resource.metadata.finalizers.iter().flatten().any(|name| name == finalizer::ON_RESOURCE)
}

fn own_poll(resource: &Resource) -> Option<Duration> {
    let own = duration::parse(resource.annotation(annotation::POLL_INTERVAL)?).ok();
    own.filter(|poll| !poll.is_zero()).map(|poll| poll.max(SHORTEST_POLL))
}

pub fn read(object: &Value) -> (Resource, Option<Error>) {
    let text = |field: &str| object[field].as_str().unwrap_or_default().to_owned();
    let (spec, unreadable) = match object.get("spec").map(|spec| api::parse("spec", spec)).transpose() {
        Ok(spec) => (spec, None),
        Err(invalid) => (None, Some(invalid.into())),
    };
    let resource = Resource {
        api_version: text("apiVersion"),
        kind: text("kind"),
        metadata: api::parse("", &object["metadata"]).unwrap_or_default(),
        spec: spec.unwrap_or_default(),
        status: api::parse("", &object["status"]).unwrap_or_default(),
    };
    (resource, unreadable)
}
