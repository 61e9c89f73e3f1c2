//! The cluster as one pass sees it. All that the pass reads here becomes something that wakes its worker, and
//! nothing that it writes here does.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Namespace, Secret};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    Cache, Topic, hash,
    lookups::Snapshot,
    mirror::edit_stamp,
    ownership::{owned_by_others, without_our_hold_on_spec},
    signals::{Dependencies, Signal, Version},
};
use crate::{
    api::SecretData,
    api::{self, Resource},
    cluster::{Collection, Config, Key},
    controller::queue::Priority,
    lifecycle::{Catalog, Connection, Reason, Result},
};

/// What a worker remembers of its writes to its own object.
#[derive(Default)]
pub struct OwnWrites {
    /// The version that the last one made, until the mirror has been seen to have it.
    awaited: Option<Version>,
    pruned: Vec<PrunedField>,
}

/// A CRD older than this program drops the fields that it does not know. While such a part of the object stays
/// as it was stored, we go by what we meant to store, and so never write the same in vain twice.
struct PrunedField {
    pointer: &'static str,
    hash_as_stored: u64,
    as_meant: Value,
}

#[derive(PartialEq)]
pub enum Existence {
    Exists,
    Gone,
}

pub struct View<'a> {
    /// The worker's own object.
    pub key: &'a Key,
    /// Something was read that no watch covers, such as a Secret outside `--namespace`, so its change wakes nobody.
    pub may_miss_a_change: bool,
    cache: &'a Cache,
    own: Value,
    /// The API server has shown in this pass that `own` is its latest version.
    is_own_confirmed: bool,
    own_signal: Signal,
    own_writes: &'a mut OwnWrites,
    dependencies: Dependencies,
    /// A pass sees one version of each. If it went by two, the change between them would wake nobody.
    snapshots: BTreeMap<Key, (Signal, Snapshot)>,
}

/// The worker's own object.
impl<'a> View<'a> {
    /// `None` if the object is gone.
    pub fn open(cache: &'a Cache, key: &'a Key, own_writes: &'a mut OwnWrites) -> Option<Self> {
        let mut dependencies = Dependencies::default();
        let (own, own_signal) = cache.mirror.own(key, &mut dependencies)?;
        Some(Self { own, own_signal, dependencies, ..Self::of_nobody(cache, key, own_writes) })
    }

    /// For a task that has no object of its own, and only reads others.
    pub fn of_nobody(cache: &'a Cache, key: &'a Key, own_writes: &'a mut OwnWrites) -> Self {
        Self {
            key,
            may_miss_a_change: false,
            cache,
            own: Value::Null,
            is_own_confirmed: false,
            own_signal: Signal::default(),
            own_writes,
            dependencies: Dependencies::default(),
            snapshots: BTreeMap::new(),
        }
    }

    pub fn into_dependencies(self) -> Dependencies {
        self.dependencies
    }

    /// Makes sure that [`Self::own`] includes the worker's last write. A mirror at another version may be behind
    /// that or ahead of it, and only the API server can say. Nor is the mirror believed while its watch is down.
    pub async fn include_own_writes(&mut self) -> Result<Existence> {
        let mirrored = Version::of(&self.own);
        let is_in_doubt = self.own_writes.awaited.is_some_and(|awaited| awaited != mirrored);
        if is_in_doubt || self.cache.mirror.has_lost_watch_of(self.key) {
            let Some(object) = self.cache.cluster.get(self.key).await? else { return Ok(Existence::Gone) };
            self.move_on_to(object);
        }
        self.own_writes.awaited = Some(Version::of(&self.own)).filter(|version| *version != mirrored);
        Ok(Existence::Exists)
    }

    /// For before a write outside, which no version guards. `false` if the mirror is behind, as it is while a watch
    /// catches up. The next pass then asks the API server.
    pub async fn confirm_own(&mut self) -> Result<bool> {
        if !self.is_own_confirmed {
            let live = Version::of(&self.cache.cluster.get(self.key).await?.unwrap_or_default());
            self.is_own_confirmed = live == Version::of(&self.own);
            self.own_writes.awaited = Some(live);
        }
        Ok(self.is_own_confirmed)
    }

    /// For after the write that may have ended the object. Its reply has the old version, so a mirror that is behind
    /// looks current. The next pass asks the API server.
    pub fn distrust_mirror(&mut self) {
        self.own_writes.awaited = Some(Version::of(&Value::Null));
    }

    pub fn own(&self) -> Value {
        let mut object = self.own.clone();
        for field in &self.own_writes.pruned {
            if let Some(part) =
                object.pointer_mut(field.pointer).filter(|part| hash(&**part) == field.hash_as_stored)
            {
                part.clone_from(&field.as_meant);
            }
        }
        object
    }

    /// As this pass has read or written it.
    pub fn version(&self) -> Version {
        self.own_writes.awaited.unwrap_or_else(|| Version::of(&self.own))
    }

    pub fn generation(&self) -> Option<i64> {
        self.own["metadata"]["generation"].as_i64()
    }

    /// Gives each JSON pointer its value. `false` if somebody else has changed the object meanwhile.
    pub async fn set_fields(&mut self, fields: &[(&'static str, Value)]) -> Result<bool> {
        let version = self.own["metadata"]["resourceVersion"].as_str().unwrap_or_default();
        let Some(object) = self.cache.cluster.set_fields(self.key, version, fields).await? else {
            return Ok(false);
        };
        self.note_write(fields, &object);
        self.move_on_to(object);
        Ok(true)
    }

    /// `false` if the object has gone, or somebody else has written its status. An edit of the spec is no obstacle,
    /// since what a pass has learned is worth keeping all the same.
    pub async fn set_status(&mut self, status: Value) -> Result<bool> {
        let (cluster, mut version) = (&self.cache.cluster, self.own["metadata"]["resourceVersion"].clone());
        let mut object = loop {
            if let Some(object) =
                cluster.set_status(self.key, version.as_str().unwrap_or_default(), &status).await?
            {
                break object;
            }
            let mut now: Value = cluster.get(self.key).await?.unwrap_or_default();
            let is_same = |pointer| now.pointer(pointer) == self.own.pointer(pointer);
            if !is_same("/metadata/uid")
                || !is_same("/status")
                || now["metadata"]["resourceVersion"] == version
            {
                self.own_writes.awaited = Some(Version::of(&now));
                return Ok(false);
            }
            version = now["metadata"]["resourceVersion"].take();
        };
        self.note_write(&[("/status", status)], &object);
        // The reply may hold an edit that this pass has not seen, and that must still wake the worker.
        if edit_stamp(&object).content == edit_stamp(&self.own).content {
            self.move_on_to(object);
        } else {
            (self.own["status"], self.is_own_confirmed) = (object["status"].take(), false);
        }
        Ok(true)
    }

    /// Makes the fields that we have set in the spec nobody's. `false` if somebody has changed the object meanwhile.
    pub async fn disown_spec(&mut self) -> Result<bool> {
        match without_our_hold_on_spec(&self.own) {
            Some(entries) => self.set_fields(&[("/metadata/managedFields", entries)]).await,
            None => Ok(true),
        }
    }

    /// The fields that any manager but us holds, in the object's own shape. The mirror does not keep this.
    pub async fn fields_owned_by_others(&self) -> Result<Value> {
        Ok(owned_by_others(&self.cache.cluster.get(self.key).await?.unwrap_or_default()))
    }

    fn move_on_to(&mut self, object: Value) {
        self.dependencies.get_ahead(&self.own_signal, edit_stamp(&object));
        (self.own, self.is_own_confirmed) = (object, true);
    }

    fn note_write(&mut self, fields: &[(&'static str, Value)], reply: &Value) {
        self.own_writes.awaited = Some(Version::of(reply));
        let pruned = &mut self.own_writes.pruned;
        for (pointer, as_meant) in fields.iter().filter(|(pointer, _)| !pointer.starts_with("/metadata")) {
            pruned.retain(|field| field.pointer != *pointer);
            if let Some(as_stored) = reply.pointer(pointer).filter(|as_stored| *as_stored != as_meant) {
                pruned.push(PrunedField {
                    pointer,
                    hash_as_stored: hash(as_stored),
                    as_meant: as_meant.clone(),
                });
            }
        }
    }
}

/// Our other objects.
impl View<'_> {
    pub fn get(&mut self, key: &Key, priority: Priority) -> Result<Option<Value>> {
        self.cache.mirror.get(key, &mut self.dependencies, priority)
    }

    /// A referent or a rival, whose change is urgent. One that does not fit our types counts as absent.
    pub fn resource(&mut self, key: &Key) -> Result<Option<Resource>> {
        Ok(self.get(key, Priority::Urgent)?.and_then(|object| api::parse("", &object).ok()))
    }

    /// Wakes the worker when an object that holds data appears in the outside object of this name, or leaves it.
    pub fn depend_on_contents_of(&mut self, parent: &str) {
        self.cache.mirror.depend_on_contents_of(parent, &mut self.dependencies);
    }

    /// Wakes the worker when an object enters the topic, leaves it or is edited.
    pub fn about(&mut self, topic: Topic) -> Vec<Value> {
        self.cache.mirror.depend_on_topic(topic, &mut self.dependencies);
        self.cache.mirror.about(topic)
    }

    pub fn list(&mut self, scope: &Key) -> Result<Vec<Value>> {
        self.cache.mirror.list(scope, &mut self.dependencies)
    }
}

/// Secrets and namespaces.
impl View<'_> {
    pub async fn secret(&mut self, key: &Key, priority: Priority) -> Result<Option<Secret>> {
        self.look_up(key, priority).await
    }

    pub async fn namespace(&mut self, name: &str) -> Result<Option<Namespace>> {
        self.cache.namespace_was_read.notify_one();
        self.look_up(&Collection::Namespace.key("", name), Priority::Poll).await
    }

    /// A config has thousands of users, so a change to its credentials reaches them at the pace of polls.
    pub async fn connect(&mut self, catalog: &Catalog, config: &Config, backend: &str) -> Result<Connection> {
        let mut secrets = SecretData::new();
        for (name, entry) in config.secrets(catalog, backend)? {
            secrets.insert(name, entry.value_in(self.secret(&entry.secret, Priority::Poll).await?.as_ref())?);
        }
        config.connection(catalog, backend, secrets)
    }

    pub fn are_secrets_watched(&self, namespace: &str) -> bool {
        self.cache.lookups.is_watched(&Collection::Secret.key(namespace, ""))
    }

    /// Wakes the worker at the Secret's next change, without reading it.
    pub fn depend_on_secret(&mut self, key: &Key) {
        let lookup = self.cache.lookups.look_up(key);
        self.dependencies.add(lookup.signal, lookup.heard.into(), Priority::Urgent);
    }

    /// Asks the API server whether the Secret is still as this pass has read it.
    pub async fn confirm_secret(&mut self, key: &Key) -> Result<bool> {
        let version = |secret: Option<Secret>| secret.map(|it| it.metadata.resource_version);
        let read = version(self.secret(key, Priority::Urgent).await?);
        let is_same = version(self.cache.cluster.get(key).await?) == read;
        if !is_same {
            self.cache.lookups.keep(key, None);
        }
        Ok(is_same)
    }

    /// `before` is what this pass has read. `false` if somebody else has changed the Secret meanwhile.
    pub async fn write_secret(&mut self, key: &Key, before: Option<&Secret>, after: Secret) -> Result<bool> {
        let written = match before {
            Some(before) if *before == after => return Ok(true),
            Some(before) => self.cache.cluster.edit(key, before, &after).await,
            None => self.cache.cluster.create(key, after).await,
        };
        self.cache.lookups.keep(key, None);
        if let (Some((signal, old)), Ok(Some(secret))) = (self.snapshots.remove(key), &written) {
            let new = Snapshot::new(key, Some(json!(secret)), old.heard_before, &self.cache.packer);
            self.cache.lookups.keep(key, Some(new.clone()));
            self.hold(key, signal, new);
        }
        Ok(written?.is_some())
    }

    /// Afterwards the worker no longer depends on it. `false` if somebody else has changed it meanwhile.
    pub async fn delete_secret(&mut self, key: &Key, secret: &Secret) -> Result<bool> {
        let is_deleted = self.cache.cluster.delete(key, &secret.metadata).await?.is_some();
        self.cache.lookups.keep(key, None);
        if let Some((signal, _)) = self.snapshots.remove(key) {
            self.dependencies.remove(&signal);
        }
        Ok(is_deleted)
    }

    async fn look_up<T: DeserializeOwned>(&mut self, key: &Key, priority: Priority) -> Result<Option<T>> {
        let snapshot = match self.snapshots.get(key) {
            Some((signal, snapshot)) => {
                self.dependencies.add(signal.clone(), snapshot.version.into(), priority);
                snapshot.clone()
            }
            None => self.take_snapshot(key, priority).await?,
        };
        let unreadable = || Reason::Unavailable.because(format!("{key} cannot be read"));
        snapshot.json.map(|json| json.unpack_as().ok_or_else(unreadable)).transpose()
    }

    async fn take_snapshot(&mut self, key: &Key, priority: Priority) -> Result<Snapshot> {
        let lookup = self.cache.lookups.look_up(key);
        self.may_miss_a_change |= !lookup.is_watched;
        self.dependencies.add(lookup.signal.clone(), lookup.heard.into(), priority);
        let snapshot = match lookup.fresh {
            Some(snapshot) => Snapshot { heard_before: lookup.heard, ..snapshot },
            None => {
                let object = self.cache.cluster.get(key).await?;
                let snapshot = Snapshot::new(key, object, lookup.heard, &self.cache.packer);
                self.cache.lookups.keep(key, Some(snapshot.clone()));
                snapshot
            }
        };
        self.hold(key, lookup.signal, snapshot.clone());
        Ok(snapshot)
    }

    fn hold(&mut self, key: &Key, signal: Signal, snapshot: Snapshot) {
        self.dependencies.get_ahead(&signal, snapshot.version.into());
        self.snapshots.insert(key.clone(), (signal, snapshot));
    }
}
