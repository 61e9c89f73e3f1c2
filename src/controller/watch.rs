//! Keeps the store and the lookups fed. A watch on a kind whose CRD is absent keeps asking until it is there.

use std::{
    collections::HashSet,
    sync::Arc,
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

use super::{Context, pass::claim_of, retry::Retry, store::version_of, worker};
use crate::{
    api,
    cluster::{self, Collection, Key},
    lifecycle::{Error, Reason},
};

/// Also how soon a new CRD is noticed.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A page is held whole while it is read, and its objects still have their `managedFields`.
const PAGE_SIZE: u32 = 100;

type Events = BoxStream<'static, watcher::Result<Event<Value>>>;

/// The result resolves at the watch's first answer, good or bad.
pub fn start(context: &Arc<Context>, collection: Collection, namespace: &str) -> oneshot::Receiver<()> {
    let (answered, first_answer) = oneshot::channel();
    let watch = Watch {
        context: context.clone(),
        scope: collection.key(namespace, ""),
        unlisted: HashSet::new(),
        problem: None,
        answered: Some(answered),
    };
    tokio::spawn(context.stop.clone().run_until_cancelled_owned(watch.run()));
    first_answer
}

struct Watch {
    context: Arc<Context>,
    scope: Key,
    /// What the store held when a new list began, and the list has not shown yet.
    unlisted: HashSet<Key>,
    problem: Option<Error>,
    answered: Option<oneshot::Sender<()>>,
}

impl Watch {
    async fn run(mut self) {
        let (mut events, mut retry, mut failed_at) = (self.events(), Retry::default(), Instant::now());
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => self.begin_list(),
                Ok(Event::InitApply(object)) => self.apply(object, true),
                Ok(Event::InitDone) => self.end_list(),
                Ok(Event::Apply(object)) => self.apply(object, false),
                Ok(Event::Delete(object)) if self.is_mirrored() => {
                    self.context.store.remove(&self.scope.collection.key_of(&object));
                }
                Ok(Event::Delete(object)) => self.apply(object, false),
                Err(error) => {
                    // A list that succeeds proves little: the watch after it may be what is refused.
                    if std::mem::replace(&mut failed_at, Instant::now()).elapsed() > LONGEST_PAUSE * 6 {
                        retry = Retry::default();
                    }
                    // Starting over tells a CRD that has gone from a connection that has broken.
                    if self.fail(&error) {
                        events = self.events();
                    }
                    tokio::time::sleep(retry.next(LONGEST_PAUSE)).await;
                }
            }
        }
    }

    fn is_mirrored(&self) -> bool {
        matches!(self.scope.collection, Collection::Managed(..) | Collection::Config(_))
    }

    /// Untyped, so that one object which does not fit our types cannot fail a whole list.
    fn events(&self) -> Events {
        let (cluster, namespace) = (&self.context.cluster, self.scope.namespace());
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

    fn begin_list(&mut self) {
        self.unlisted = self.context.store.keys(&self.scope).into_iter().collect();
        self.context.lookups.set_watched(&self.scope, false);
    }

    fn apply(&mut self, object: Value, is_listed: bool) {
        let (context, key) = (&self.context, self.scope.collection.key_of(&object));
        if !self.is_mirrored() {
            return context.lookups.heard_of(&key, version_of(&object));
        }
        self.unlisted.remove(&key);
        // A pass stakes its own claim. This is for those that have had none since a restart.
        let kind = context.kind(key.collection).filter(|_| is_listed);
        let claim = kind.and_then(|kind| claim_of(kind, &api::parse("", &object).ok()?));
        if context.store.apply(&key, object, claim, is_listed) {
            worker::spawn(context, key);
        }
    }

    fn end_list(&mut self) {
        std::mem::take(&mut self.unlisted).iter().for_each(|key| self.context.store.remove(key));
        self.context.store.set_watch_state(&self.scope, Ok(()));
        self.context.lookups.set_watched(&self.scope, true);
        if self.problem.take().is_some() {
            tracing::info!("now watching {}", self.scope);
        }
        self.answered = None;
    }

    /// Says whether the API server itself refused.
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
            false => cluster::explain("watch", &self.scope, cause),
        };
        if self.problem.as_ref().map(|known| known.reason) != Some(problem.reason) {
            if is_unknown { tracing::info!("{problem}; waiting for it") } else { tracing::warn!("{problem}") }
        }
        let is_refusal = problem.reason != Reason::Unavailable;
        self.context.store.set_watch_state(&self.scope, Err(problem.clone()));
        self.context.lookups.set_watched(&self.scope, false);
        self.problem = Some(problem);
        self.answered = None;
        is_refusal || matches!(error, WatchStartFailed(_))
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
    watcher(api, watcher::Config::default().page_size(PAGE_SIZE)).map(move |event| event.map(convert)).boxed()
}
