//! Keeps the mirror and the lookups fed. A watch on a kind whose CRD is absent keeps asking until it is there.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::api::core::v1::{Namespace, Secret};
use kube::{
    Api,
    core::PartialObjectMeta,
    runtime::watcher::{self, Event, watcher},
};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{Cache, signals::Version, topics};
use crate::{
    api,
    cluster::{self, Collection, Contact, Key},
    controller::queue::pause,
    lifecycle::{Error, Reason},
};

/// Also how soon a new CRD is noticed.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// After this long without a failure, the pauses start short again.
const QUIET_SPELL: Duration = Duration::from_secs(30);
/// A page is held whole while it is read, and its objects still have their `managedFields`.
const PAGE_SIZE: u32 = 100;

type Events = BoxStream<'static, watcher::Result<Event<Value>>>;

impl Cache {
    /// Never returns. `answered` is dropped at the watch's first answer, good or bad.
    pub async fn watch(&self, scope: &Key, answered: Option<oneshot::Sender<()>>) {
        if scope.collection == Collection::Namespace {
            self.namespace_was_read.notified().await;
        }
        Watch { cache: self, scope, unlisted: HashSet::new(), problem: None, answered }.run().await;
    }
}

struct Watch<'a> {
    cache: &'a Cache,
    scope: &'a Key,
    /// What the cache held when a new list began, and the list has not shown yet.
    unlisted: HashSet<Key>,
    problem: Option<Error>,
    answered: Option<oneshot::Sender<()>>,
}

impl Watch<'_> {
    async fn run(mut self) {
        let (mut events, mut failures, mut failed_at) = (self.events(), 0, Instant::now());
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => self.begin_list(),
                Ok(Event::InitApply(object)) => self.put_listed(object),
                Ok(Event::InitDone) => self.end_list(),
                Ok(Event::Apply(object)) => self.put(&self.scope.collection.key_of(&object), object),
                Ok(Event::Delete(object)) => self.remove(&self.scope.collection.key_of(&object)),
                Err(error) => {
                    // A list that succeeds proves little: the watch after it may be what is refused.
                    let was_quiet = failed_at.elapsed() > QUIET_SPELL;
                    (failures, failed_at) = (if was_quiet { 0 } else { failures + 1 }, Instant::now());
                    // Starting over tells a CRD that has gone from a connection that has broken.
                    if self.fail(&error) {
                        events = self.events();
                    }
                    tokio::time::sleep(pause(failures, LONGEST_PAUSE)).await;
                }
            }
        }
    }

    fn is_mirrored(&self) -> bool {
        matches!(self.scope.collection, Collection::Managed(_) | Collection::Config(_) | Collection::Deleted)
    }

    /// Untyped, so that one object which does not fit our types cannot fail a whole list.
    fn events(&self) -> Events {
        let (cluster, namespace) = (&self.cache.cluster, self.scope.namespace());
        match self.scope.collection {
            Collection::Secret if namespace.is_empty() => {
                as_json(Api::<PartialObjectMeta<Secret>>::all(cluster.client()))
            }
            Collection::Secret => {
                as_json(Api::<PartialObjectMeta<Secret>>::namespaced(cluster.client(), namespace))
            }
            Collection::Namespace => as_json(Api::<PartialObjectMeta<Namespace>>::all(cluster.client())),
            collection => as_json(cluster.api(collection, namespace)),
        }
    }

    fn put(&self, key: &Key, object: Value) {
        if self.is_mirrored() {
            let topics = topics::of(&self.cache.catalog, key, &object);
            self.cache.mirror.put(key, object, topics, &self.cache.packer);
        } else {
            self.cache.lookups.hear_of(key, Version::of(&object));
        }
    }

    fn remove(&self, key: &Key) {
        if self.is_mirrored() {
            self.cache.mirror.remove(key);
        } else {
            self.cache.lookups.hear_of(key, Version::unique());
        }
    }

    fn begin_list(&mut self) {
        self.unlisted = [self.cache.mirror.keys(self.scope), self.cache.lookups.keys(self.scope)]
            .concat()
            .into_iter()
            .collect();
        self.cache.lookups.set_watched(self.scope, false);
    }

    fn put_listed(&mut self, object: Value) {
        let key = self.scope.collection.key_of(&object);
        self.unlisted.remove(&key);
        if !self.is_mirrored() {
            return self.cache.lookups.hear_of_listed(&key, Version::of(&object));
        }
        // A pass stakes its own claim. This is for those that have had none since a restart.
        let claim = self.claim_of(&object);
        self.put(&key, object);
        if let Some(claim) = claim {
            self.cache.mirror.stake_claim(&key, &claim);
        }
    }

    fn claim_of(&self, object: &Value) -> Option<String> {
        let Collection::Managed(name) = self.scope.collection else { return None };
        self.cache.catalog.kind_named(name.backend, name.kind)?.claim(&api::parse("", object).ok()?)
    }

    fn end_list(&mut self) {
        std::mem::take(&mut self.unlisted).iter().for_each(|key| self.remove(key));
        self.cache.mirror.set_watch_state(self.scope, Ok(()));
        self.cache.lookups.set_watched(self.scope, true);
        self.cache.cluster.contacts.note(self.scope, Contact::Allowed);
        if self.problem.take().is_some() {
            tracing::info!("now watching {}", self.scope);
        }
        self.answered = None;
    }

    /// Says whether to start over with a new list.
    fn fail(&mut self, error: &watcher::Error) -> bool {
        use watcher::Error::{InitialListFailed, WatchStartFailed};
        let (InitialListFailed(cause) | WatchStartFailed(cause)) = error else {
            tracing::debug!("the watch on {} broke: {error}", self.scope);
            return false;
        };
        let is_unknown = matches!(cause, kube::Error::Api(status) if status.code == 404);
        let problem = match is_unknown {
            true => {
                Reason::WaitingForReference.because(format!("the CRD for {} is not installed", self.scope))
            }
            false => cluster::explain("watch", self.scope, cause),
        };
        if self.problem.as_ref().map(|known| known.reason) != Some(problem.reason) {
            if is_unknown { tracing::info!("{problem}; waiting for it") } else { tracing::warn!("{problem}") }
        }
        let contact = match problem.reason {
            Reason::Unavailable => Contact::Unanswered,
            // The API server checks the rights before it looks for the kind.
            _ if is_unknown => Contact::Allowed,
            _ => Contact::Refused,
        };
        self.cache.mirror.set_watch_state(self.scope, Err(problem.clone()));
        self.cache.lookups.set_watched(self.scope, false);
        self.cache.cluster.contacts.note(self.scope, contact);
        self.problem = Some(problem);
        self.answered = None;
        contact != Contact::Unanswered || matches!(error, WatchStartFailed(_))
    }
}

fn as_json<K>(api: Api<K>) -> Events
where
    K: kube::Resource + Clone + serde::de::DeserializeOwned + Serialize + std::fmt::Debug + Send + 'static,
{
    let convert = |event| match event {
        Event::Init => Event::Init,
        Event::InitDone => Event::InitDone,
        Event::InitApply(object) => Event::InitApply(json!(object)),
        Event::Apply(object) => Event::Apply(json!(object)),
        Event::Delete(object) => Event::Delete(json!(object)),
    };
    let config = watcher::Config::default().page_size(PAGE_SIZE).timeout(cluster::WATCH_SECONDS);
    watcher(api, config).map(move |event| event.map(convert)).boxed()
}
