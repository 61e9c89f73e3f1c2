//! Our own objects, exactly as the watches last showed them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;

use super::{
    Topic, hash,
    packing::{Packed, Packer},
    signals::{Dependencies, Signal, Signals, Stamp, Version},
};
use crate::{
    api::{Condition, annotation},
    cluster::{Collection, Key},
    controller::queue::Priority,
    lifecycle::{Reason, Result},
};

/// With the annotations, these show every edit.
const EDITED_METADATA: [&str; 5] = ["uid", "generation", "labels", "deletionTimestamp", "finalizers"];

pub struct Mirror {
    inner: Mutex<Inner>,
    new_objects: mpsc::UnboundedSender<Key>,
}

#[derive(Default)]
struct Inner {
    objects: BTreeMap<Key, Entry>,
    /// By scope: whether the mirror is whole, or why not.
    watches: HashMap<Key, Result<()>>,
    claims: BTreeSet<(u64, Key)>,
    by_topic: BTreeSet<(u64, Key)>,
    have_worker: HashSet<Key>,
    /// For each object's own worker.
    edits: Signals,
    /// For the workers that refer to an object, or that select from a namespace's.
    referent_changes: Signals,
    /// By a hash of an outside object's name: for the workers that follow what data it holds.
    content_changes: Signals<(), u64>,
    topic_changes: Signals<(), u64>,
}

struct Entry {
    json: Packed,
    /// Changes with what the object asks for, and not with its status.
    as_edited: Stamp,
    /// Changes with what a referrer reads of it.
    as_referent: u64,
    claim: Option<u64>,
    /// A hash of its parent's outside name, while its outside object exists and holds data.
    holds_data_in: Option<u64>,
    /// The config that it uses, if it is a managed resource.
    config: Option<Key>,
    topics: Box<[u64]>,
}

/// Its content is the same for two versions that differ only in their status.
pub(super) fn edit_stamp(object: &Value) -> Stamp {
    let metadata = &object["metadata"];
    Stamp {
        version: Version::of(object),
        content: hash((EDITED_METADATA.map(|field| &metadata[field]), &metadata["annotations"])),
    }
}

/// Without the list of logins. Each referrer writes to that, and would wake all the others.
fn edits_that_concern_referrers(object: &Value) -> u64 {
    let metadata = &object["metadata"];
    let annotations = metadata["annotations"].as_object().into_iter().flatten();
    let annotations: Vec<_> = annotations.filter(|(key, _)| *key != annotation::LOGINS).collect();
    hash((EDITED_METADATA.map(|field| &metadata[field]), annotations))
}

impl Entry {
    fn new(key: &Key, object: Value, topics: Box<[u64]>, packer: &Packer) -> Self {
        let as_edited = edit_stamp(&object);
        let (as_referent, config) = match key.collection {
            Collection::Managed(_) => {
                let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
                let is_ready = conditions.any(|it| it["type"] == Condition::READY && it["status"] == "True");
                (hash((edits_that_concern_referrers(&object), is_ready)), Some(key.config_in(&object)))
            }
            // Our own finalizer on a config is no news to its users.
            _ => (hash((&object["metadata"]["uid"], &object["spec"])), None),
        };
        let (status, seen) = (&object["status"], &object["status"]["lastSeen"]);
        let holds_data = seen["holdsData"] == true && !status["atProvider"].is_null();
        let holds_data_in = seen["parent"].as_str().filter(|_| holds_data).map(hash);
        let json = packer.pack(key.collection, object);
        Self { json, as_edited, as_referent, claim: None, holds_data_in, config, topics }
    }

    fn referent_stamp(&self) -> Stamp {
        Stamp { content: self.as_referent, ..self.as_edited }
    }
}

fn having(index: &BTreeSet<(u64, Key)>, hash: u64) -> impl Iterator<Item = &Key> {
    index.range((hash, Key::first())..).take_while(move |(it, _)| *it == hash).map(|(_, key)| key)
}

impl Inner {
    fn announce_to_referrers(&self, key: &Key, stamp: Stamp) {
        self.referent_changes.announce(key, stamp);
        self.referent_changes.announce(&key.collection.key(key.namespace(), ""), Version::unique().into());
    }

    fn announce_move(&self, key: &Key, to: Option<u64>) {
        let from = self.objects.get(key).and_then(|old| old.holds_data_in);
        for parent in [from, to].into_iter().flatten().filter(|_| from != to) {
            self.content_changes.announce(&parent, Version::unique().into());
        }
    }

    fn set_topics(&mut self, key: &Key, new: &[u64]) {
        let old = self.objects.get(key).map(|old| old.topics.clone()).unwrap_or_default();
        old.iter().for_each(|topic| _ = self.by_topic.remove(&(*topic, key.clone())));
        self.by_topic.extend(new.iter().map(|topic| (*topic, key.clone())));
        old.iter().chain(new).for_each(|topic| self.topic_changes.announce(topic, Version::unique().into()));
    }

    fn set_claim(&mut self, key: &Key, claim: Option<u64>) {
        let Some(entry) = self.objects.get_mut(key) else { return };
        if let Some(old) = std::mem::replace(&mut entry.claim, claim) {
            self.claims.remove(&(old, key.clone()));
        }
        self.claims.extend(claim.map(|claim| (claim, key.clone())));
    }

    fn wake(&mut self, key: &Key) {
        if let Some(entry) = self.objects.get_mut(key) {
            entry.as_edited.content = fastrand::u64(..);
            self.edits.announce(key, entry.as_edited);
        }
    }

    fn within(&self, scope: &Key) -> impl Iterator<Item = (&Key, &Entry)> {
        self.objects.range(scope.clone()..).take_while(move |(key, _)| key.is_within(scope))
    }

    /// What cannot be read is never taken for absent.
    fn check_watched(&self, key: &Key) -> Result<()> {
        let state = key.scopes().iter().find_map(|scope| self.watches.get(scope));
        let unwatched = || Reason::Forbidden.because(format!("{key} is outside this provider's --namespace"));
        state.cloned().unwrap_or_else(|| Err(unwatched()))
    }

    fn depend_on(&mut self, key: &Key, current: Stamp, dependencies: &mut Dependencies, priority: Priority) {
        dependencies.add_from_now(self.referent_changes.subscribe(key, current).0, priority);
    }
}

/// For the watches.
impl Mirror {
    pub(super) fn new(new_objects: mpsc::UnboundedSender<Key>) -> Self {
        Self { inner: Mutex::default(), new_objects }
    }

    pub(super) fn set_watch_state(&self, scope: &Key, state: Result<()>) {
        self.inner.lock().watches.insert(scope.clone(), state);
    }

    pub(super) fn put(&self, key: &Key, object: Value, topics: Box<[u64]>, packer: &Packer) {
        let mut entry = Entry::new(key, object, topics, packer);
        let mut inner = self.inner.lock();
        entry.claim = inner.objects.get(key).and_then(|old| old.claim);
        inner.edits.announce(key, entry.as_edited);
        if inner.objects.get(key).is_none_or(|old| old.as_referent != entry.as_referent) {
            inner.announce_to_referrers(key, entry.referent_stamp());
        }
        let is_as_before =
            |old: &Entry| old.topics == entry.topics && old.as_edited.content == entry.as_edited.content;
        if !inner.objects.get(key).is_some_and(is_as_before) {
            inner.set_topics(key, &entry.topics);
        }
        inner.announce_move(key, entry.holds_data_in);
        inner.objects.insert(key.clone(), entry);
        if inner.have_worker.insert(key.clone()) {
            _ = self.new_objects.send(key.clone());
        }
    }

    pub(super) fn remove(&self, key: &Key) {
        let mut inner = self.inner.lock();
        inner.set_claim(key, None);
        inner.set_topics(key, &[]);
        inner.announce_move(key, None);
        inner.objects.remove(key);
        inner.edits.announce(key, Stamp::default());
        inner.announce_to_referrers(key, Stamp::default());
    }

    pub(super) fn keys(&self, scope: &Key) -> Vec<Key> {
        self.inner.lock().within(scope).map(|(key, _)| key.clone()).collect()
    }
}

/// For the workers.
impl Mirror {
    /// A worker's own object. `None` means that it is gone, and that the worker must end.
    pub(super) fn own(&self, key: &Key, dependencies: &mut Dependencies) -> Option<(Value, Signal)> {
        let mut inner = self.inner.lock();
        let Some((json, stamp)) = inner.objects.get(key).map(|entry| (entry.json.clone(), entry.as_edited))
        else {
            inner.have_worker.remove(key);
            return None;
        };
        let signal = inner.edits.subscribe(key, stamp).0;
        drop(inner);
        dependencies.add(signal.clone(), stamp, Priority::Urgent);
        Some((json.unpack(), signal))
    }

    pub(super) fn get(
        &self,
        key: &Key,
        dependencies: &mut Dependencies,
        priority: Priority,
    ) -> Result<Option<Value>> {
        let mut inner = self.inner.lock();
        let (json, stamp) =
            inner.objects.get(key).map(|entry| (entry.json.clone(), entry.referent_stamp())).unzip();
        inner.depend_on(key, stamp.unwrap_or_default(), dependencies, priority);
        if json.is_none() {
            inner.check_watched(key)?;
        }
        drop(inner);
        Ok(json.as_ref().map(Packed::unpack))
    }

    pub(super) fn list(&self, scope: &Key, dependencies: &mut Dependencies) -> Result<Vec<Value>> {
        let mut inner = self.inner.lock();
        inner.depend_on(scope, Stamp::default(), dependencies, Priority::Urgent);
        inner.check_watched(scope)?;
        let all: Vec<_> = inner.within(scope).map(|(_, entry)| entry.json.clone()).collect();
        drop(inner);
        Ok(all.iter().map(Packed::unpack).collect())
    }

    pub(super) fn depend_on_contents_of(&self, parent: &str, dependencies: &mut Dependencies) {
        let signal = self.inner.lock().content_changes.subscribe(&hash(parent), Stamp::default()).0;
        dependencies.add_from_now(signal, Priority::Urgent);
    }

    pub(super) fn depend_on_topic(&self, topic: Topic, dependencies: &mut Dependencies) {
        let signal = self.inner.lock().topic_changes.subscribe(&hash(topic), Stamp::default()).0;
        dependencies.add_from_now(signal, Priority::Urgent);
    }

    /// Without depending on them.
    pub fn about(&self, topic: Topic) -> Vec<Value> {
        let inner = self.inner.lock();
        let keys = having(&inner.by_topic, hash(topic));
        keys.filter_map(|key| inner.objects.get(key)).map(|entry| entry.json.unpack()).collect()
    }

    /// Fails while the mirror may lack objects of the scope for want of an answer.
    pub fn check_answered(&self, scope: &Key) -> Result<()> {
        self.inner.lock().check_watched(scope).or_else(|error| match error.reason {
            Reason::Unavailable => Err(error),
            _ => Ok(()),
        })
    }

    /// The resources that have staked this claim.
    pub fn claimants(&self, collection: Collection, claim: &str) -> Vec<Key> {
        having(&self.inner.lock().claims, hash((collection, claim))).cloned().collect()
    }

    /// Records which outside object a resource claims, and gives the others of its kind that claim the same.
    pub fn stake_claim(&self, key: &Key, claim: &str) -> Vec<Key> {
        let (mut inner, claim) = (self.inner.lock(), hash((key.collection, claim)));
        let is_new = inner.objects.get(key).is_some_and(|entry| entry.claim != Some(claim));
        inner.set_claim(key, Some(claim));
        let rivals: Vec<_> = having(&inner.claims, claim).filter(|other| *other != key).cloned().collect();
        // One of them may have lost by this, and no list would show that.
        rivals.iter().filter(|_| is_new).for_each(|rival| inner.wake(rival));
        rivals
    }

    /// Gives the object a pass, as an edit would.
    pub fn wake(&self, key: &Key) {
        self.inner.lock().wake(key);
    }

    pub(super) fn has_lost_watch_of(&self, key: &Key) -> bool {
        let inner = self.inner.lock();
        key.scopes().iter().any(|scope| inner.watches.get(scope).is_some_and(Result::is_err))
    }

    pub fn count(&self, collection: Collection) -> usize {
        self.inner.lock().within(&collection.key("", "")).count()
    }

    pub fn version_of(&self, key: &Key) -> Option<Version> {
        Some(self.inner.lock().objects.get(key)?.as_edited.version)
    }

    /// Without depending on it.
    pub fn peek(&self, key: &Key) -> Option<Value> {
        let json = self.inner.lock().objects.get(key)?.json.clone();
        Some(json.unpack())
    }

    pub fn users_of(&self, config: &Key) -> usize {
        self.inner.lock().objects.values().filter(|entry| entry.config.as_ref() == Some(config)).count()
    }

    /// The config that a resource uses, if both exist.
    pub fn config_of(&self, resource: &Key) -> Option<(Key, Value)> {
        let inner = self.inner.lock();
        let key = inner.objects.get(resource)?.config.clone()?;
        let json = inner.objects.get(&key)?.json.clone();
        drop(inner);
        Some((key, json.unpack()))
    }
}
