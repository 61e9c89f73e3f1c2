//! Secrets and namespaces. A cluster may hold thousands, so only those in use are fetched and kept, and a
//! watch on the metadata of the rest says when a copy is stale.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::Value;

use super::{
    lanes::Priority,
    signals::{Reads, Signals},
    store::{compact, version_of},
};
use crate::{
    cluster::{Cluster, Key},
    lifecycle::Result,
};

/// How long a copy serves where no watch reaches, as for credentials outside `--namespace`.
const UNWATCHED_LIFE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Lookups(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    /// The newest version heard of, for each key in use.
    versions: Signals,
    copies: HashMap<Key, Copy>,
    size_after_sweep: usize,
    /// By collection and scope: since when no change has been missed.
    watched_since: HashMap<Key, Instant>,
}

#[derive(Clone)]
pub struct Copy {
    json: Option<Arc<str>>,
    version: u64,
    taken: Instant,
}

impl Copy {
    fn object(&self) -> Option<Value> {
        serde_json::from_str(self.json.as_ref()?).ok()
    }
}

impl Inner {
    fn watched_since(&self, key: &Key) -> Option<Instant> {
        ["", key.namespace()]
            .iter()
            .find_map(|it| self.watched_since.get(&key.collection.key(it, "")))
            .copied()
    }

    fn keep(&mut self, key: &Key, copy: Copy, reads: &mut Reads, priority: Priority) {
        if self.copies.len() > 2 * self.size_after_sweep + 16 {
            self.copies.retain(|key, _| self.versions.current(key).is_some());
            self.size_after_sweep = self.copies.len();
        }
        self.lend(key, copy.clone(), reads, priority);
        self.versions.announce(key, |known| known.max(copy.version));
        self.copies.insert(key.clone(), copy);
    }

    fn lend(&mut self, key: &Key, copy: Copy, reads: &mut Reads, priority: Priority) {
        reads.record(self.versions.subscribe(key, 0), copy.version, priority);
        reads.copies.insert(key.clone(), copy);
    }
}

impl Lookups {
    pub fn set_watched(&self, scope: &Key, is_watched: bool) {
        let mut inner = self.0.lock();
        inner.watched_since.remove(scope);
        inner.watched_since.extend(is_watched.then(|| (scope.clone(), Instant::now())));
    }

    pub fn heard_of(&self, key: &Key, version: u64) {
        self.0.lock().versions.announce(key, |known| known.max(version));
    }

    pub async fn get(
        &self,
        cluster: &Cluster,
        key: &Key,
        reads: &mut Reads,
        priority: Priority,
    ) -> Result<Option<Value>> {
        let (known, taken) = {
            let mut inner = self.0.lock();
            let signal = inner.versions.subscribe(key, 0);
            let (known, since) = (*signal.borrow(), inner.watched_since(key));
            reads.record(signal, known, priority);
            reads.has_unwatched |= since.is_none();
            let is_fresh = |copy: &&Copy| {
                known != 0
                    && copy.version == known
                    && since.map_or(copy.taken.elapsed() < UNWATCHED_LIFE, |since| copy.taken > since)
            };
            if let Some(copy) = reads.copies.get(key).or(inner.copies.get(key).filter(is_fresh)).cloned() {
                inner.lend(key, copy.clone(), reads, priority);
                return Ok(copy.object());
            }
            (known, Instant::now())
        };
        let object = cluster.get(key).await?;
        // Absence has no version, so it stands until the next one is heard of.
        let version = object.as_ref().map_or(known.max(1), version_of);
        self.0.lock().keep(key, Copy { json: object.clone().map(compact), version, taken }, reads, priority);
        Ok(object)
    }

    /// Takes in the reply to a write, or `None` if that found our copy stale.
    pub fn wrote(&self, key: &Key, object: Option<&Value>, reads: &mut Reads) {
        let mut inner = self.0.lock();
        let Some(object) = object else { return drop((inner.copies.remove(key), reads.copies.remove(key))) };
        let copy =
            Copy { json: Some(compact(object.clone())), version: version_of(object), taken: Instant::now() };
        inner.keep(key, copy, reads, Priority::Urgent);
    }
}
