//! A mirror of our own objects, as compact JSON without `managedFields`.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use parking_lot::Mutex;
use serde_json::Value;

use super::{
    lanes::Priority,
    signals::{Reads, Signals},
};
use crate::{
    api::{self, Condition, ConfigRef},
    cluster::{Collection, Key},
    lifecycle::{Reason, Result},
};

#[derive(Default)]
pub struct Store(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    objects: BTreeMap<Key, Entry>,
    /// By collection and scope: whether the mirror is whole, or why not.
    watches: HashMap<Key, Result<()>>,
    claims: BTreeSet<(u64, Key)>,
    /// The keys that have a worker. `None` until every watch has had its first answer.
    served: Option<HashSet<Key>>,
    intents: Signals,
    faces: Signals,
}

struct Entry {
    json: Arc<str>,
    version: u64,
    /// Changes with what the object asks for, and not with its status.
    intent: u64,
    /// Changes with what a referrer reads of it.
    face: u64,
    claim: Option<u64>,
    /// The config that it uses, if it is a managed resource.
    config: Option<Key>,
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn version_of(object: &Value) -> u64 {
    object["metadata"]["resourceVersion"].as_str().and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// Without what is large and of no use to us.
pub fn compact(mut object: Value) -> Arc<str> {
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("managedFields");
    }
    object.to_string().into()
}

fn intent_of(object: &Value) -> u64 {
    let fields = ["uid", "generation", "labels", "annotations", "deletionTimestamp", "finalizers"];
    hash(fields.map(|field| &object["metadata"][field]))
}

/// The config that a managed resource uses.
pub fn config_of(key: &Key, object: &Value) -> Key {
    let reference = api::parse::<ConfigRef>("", &object["spec"]["providerConfigRef"]);
    Key::of_config(&reference.unwrap_or_default(), key.namespace())
}

fn parsed(json: Option<Arc<str>>) -> Option<Value> {
    serde_json::from_str(&json?).ok()
}

impl Inner {
    fn put(&mut self, key: &Key, object: Value) {
        let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
        let is_ready = conditions.any(|it| it["type"] == Condition::READY && it["status"] == "True");
        let (version, intent) = (version_of(&object), intent_of(&object));
        let config = matches!(key.collection, Collection::Managed(..)).then(|| config_of(key, &object));
        let face = match key.collection {
            // Our own finalizer on a config is no news to its users.
            Collection::Config(_) => hash((&object["metadata"]["uid"], &object["spec"])),
            _ => hash((intent, is_ready)),
        };
        let claim = self.objects.get(key).and_then(|entry| entry.claim);
        let entry = Entry { json: compact(object), version, intent, face, claim, config };
        let old_face = self.objects.insert(key.clone(), entry).map(|old| old.face);
        self.intents.announce(key, |_| intent);
        if old_face != Some(face) {
            self.announce_face(key, face);
        }
    }

    fn announce_face(&self, key: &Key, face: u64) {
        self.faces.announce(key, |_| face);
        self.faces.announce(&key.collection.key(key.namespace(), ""), |count| count + 1);
    }

    fn claim(&mut self, key: &Key, claim: Option<u64>) {
        let Some(entry) = self.objects.get_mut(key) else { return };
        if let Some(old) = std::mem::replace(&mut entry.claim, claim) {
            self.claims.remove(&(old, key.clone()));
        }
        self.claims.extend(claim.map(|claim| (claim, key.clone())));
    }

    /// The entries that a key with an empty name stands for.
    fn within(&self, scope: &Key) -> impl Iterator<Item = (&Key, &Entry)> {
        self.objects.range(scope.clone()..).take_while(move |(key, _)| {
            key.collection == scope.collection && ["", key.namespace()].contains(&scope.namespace())
        })
    }

    /// What cannot be read is never taken for absent.
    fn check_watched(&self, key: &Key) -> Result<()> {
        let state = ["", key.namespace()].iter().find_map(|it| self.watches.get(&key.collection.key(it, "")));
        let unwatched = || Reason::Forbidden.because(format!("{key} is outside this provider's --namespace"));
        state.cloned().unwrap_or_else(|| Err(unwatched()))
    }

    fn subscribe(&mut self, key: &Key, face: u64, reads: &mut Reads, priority: Priority) {
        let signal = self.faces.subscribe(key, face);
        let seen = *signal.borrow();
        reads.record(signal, seen, priority);
    }
}

/// For the watches.
impl Store {
    pub fn set_watch_state(&self, scope: &Key, state: Result<()>) {
        self.0.lock().watches.insert(scope.clone(), state);
    }

    /// Says whether the object needs a worker to be started.
    pub fn apply(&self, key: &Key, object: Value, claim: Option<u64>, is_listed: bool) -> bool {
        let mut inner = self.0.lock();
        if is_listed || inner.objects.get(key).is_none_or(|entry| entry.version < version_of(&object)) {
            inner.put(key, object);
            if claim.is_some() {
                inner.claim(key, claim);
            }
        }
        inner.served.as_mut().is_some_and(|served| served.insert(key.clone()))
    }

    pub fn remove(&self, key: &Key) {
        let mut inner = self.0.lock();
        inner.claim(key, None);
        inner.objects.remove(key);
        inner.intents.announce(key, |_| 0);
        inner.announce_face(key, 0);
    }

    pub fn keys(&self, scope: &Key) -> Vec<Key> {
        self.0.lock().within(scope).map(|(key, _)| key.clone()).collect()
    }

    /// Lets workers start, and gives the keys that need one now.
    pub fn open(&self) -> Vec<Key> {
        let mut inner = self.0.lock();
        let keys: Vec<_> = inner.objects.keys().cloned().collect();
        inner.served = Some(keys.iter().cloned().collect());
        keys
    }
}

/// For the workers.
impl Store {
    /// A worker's own object. `None` means that it is gone, and that the worker must end.
    pub fn own(&self, key: &Key, reads: &mut Reads) -> Option<Value> {
        let mut inner = self.0.lock();
        let Some((json, intent)) = inner.objects.get(key).map(|entry| (entry.json.clone(), entry.intent))
        else {
            inner.served.as_mut()?.remove(key);
            return None;
        };
        reads.record(inner.intents.subscribe(key, intent), intent, Priority::Urgent);
        drop(inner);
        parsed(Some(json))
    }

    /// Takes in the reply to a worker's write, so that its next pass does not wait for the watch. Give
    /// `reads` only for a write that was guarded by version: another's reply may hold an edit not yet seen.
    pub fn wrote(&self, key: &Key, object: &Value, reads: Option<&mut Reads>) {
        let mut inner = self.0.lock();
        if inner.objects.get(key).is_some_and(|entry| entry.version < version_of(object)) {
            inner.put(key, object.clone());
        }
        if let Some(reads) = reads {
            reads.record(inner.intents.subscribe(key, 0), intent_of(object), Priority::Urgent);
        }
    }

    pub fn peek(&self, key: &Key) -> Option<Value> {
        let json = self.0.lock().objects.get(key).map(|entry| entry.json.clone());
        parsed(json)
    }

    pub fn get(&self, key: &Key, reads: &mut Reads, priority: Priority) -> Result<Option<Value>> {
        let mut inner = self.0.lock();
        let (json, face) = inner.objects.get(key).map(|entry| (entry.json.clone(), entry.face)).unzip();
        inner.subscribe(key, face.unwrap_or_default(), reads, priority);
        if json.is_none() {
            inner.check_watched(key)?;
        }
        drop(inner);
        Ok(parsed(json))
    }

    pub fn list(&self, scope: &Key, reads: &mut Reads) -> Result<Vec<Value>> {
        let mut inner = self.0.lock();
        inner.subscribe(scope, 0, reads, Priority::Urgent);
        inner.check_watched(scope)?;
        let all: Vec<_> = inner.within(scope).map(|(_, entry)| entry.json.clone()).collect();
        drop(inner);
        Ok(all.into_iter().map(Some).filter_map(parsed).collect())
    }

    /// Stakes a claim, and gives the others that have staked the same.
    pub fn claim(&self, key: &Key, claim: u64) -> Vec<Key> {
        let mut inner = self.0.lock();
        inner.claim(key, Some(claim));
        let same =
            inner.claims.range((claim, key.collection.key("", ""))..).take_while(|(it, _)| *it == claim);
        same.map(|(_, other)| other.clone()).filter(|other| other != key).collect()
    }

    pub fn users_of(&self, config: &Key) -> usize {
        self.0.lock().objects.values().filter(|entry| entry.config.as_ref() == Some(config)).count()
    }

    pub fn config_used_by(&self, key: &Key) -> Option<Key> {
        self.0.lock().objects.get(key)?.config.clone()
    }
}
