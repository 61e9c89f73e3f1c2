//! Secrets and namespaces. A cluster may hold thousands, so only those in use are fetched and kept, and a
//! watch on everything's metadata says when a snapshot is stale.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::Value;

use super::{
    packing::{Packed, Packer},
    signals::{Signal, Signals, Stamp, Version},
};
use crate::cluster::Key;

/// How long a snapshot serves where no watch reaches, as for credentials outside `--namespace`.
const UNWATCHED_LIFE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Lookups(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    in_use: Signals<Option<Snapshot>>,
    /// The scopes whose watch is working.
    watched: HashSet<Key>,
}

/// An object as a read or a write found it.
#[derive(Clone)]
pub struct Snapshot {
    /// `None` if it did not exist.
    pub json: Option<Packed>,
    /// Absence has no version of its own, so then this is `heard_before`.
    pub version: Version,
    /// What the watch had last shown before the call began.
    pub heard_before: Version,
    pub taken: Instant,
}

impl Snapshot {
    pub fn new(key: &Key, object: Option<Value>, heard_before: Version, packer: &Packer) -> Self {
        let version = object.as_ref().map_or(heard_before, Version::of);
        let json = object.map(|object| packer.pack(key.collection, object));
        Self { json, version, heard_before, taken: Instant::now() }
    }
}

/// What the cache has on one key.
pub struct Lookup {
    pub signal: Signal,
    pub heard: Version,
    pub fresh: Option<Snapshot>,
    pub is_watched: bool,
}

impl Inner {
    fn is_watched(&self, key: &Key) -> bool {
        key.scopes().iter().any(|scope| self.watched.contains(scope))
    }
}

impl Lookups {
    pub fn is_watched(&self, key: &Key) -> bool {
        self.0.lock().is_watched(key)
    }

    pub fn look_up(&self, key: &Key) -> Lookup {
        let mut inner = self.0.lock();
        let is_watched = inner.is_watched(key);
        let (signal, snapshot) = inner.in_use.subscribe(key, Stamp::default());
        let heard = signal.stamp().version;
        // Either the watch shows this very version, or it has shown nothing since the snapshot was asked for.
        let fresh = snapshot.clone().filter(|snapshot| {
            [snapshot.version, snapshot.heard_before].contains(&heard)
                && (is_watched || snapshot.taken.elapsed() < UNWATCHED_LIFE)
        });
        Lookup { signal, heard, fresh, is_watched }
    }

    /// `None` forgets a snapshot that has proved stale.
    pub fn keep(&self, key: &Key, snapshot: Option<Snapshot>) {
        *self.0.lock().in_use.subscribe(key, Stamp::default()).1 = snapshot;
    }
}

/// For the watches.
impl Lookups {
    pub fn set_watched(&self, scope: &Key, is_watched: bool) {
        let watched = &mut self.0.lock().watched;
        if is_watched {
            watched.insert(scope.clone());
        } else {
            watched.remove(scope);
        }
    }

    pub fn hear_of(&self, key: &Key, version: Version) {
        self.0.lock().in_use.announce(key, version.into());
    }

    /// After a restore of etcd, a list can show a version that was heard of long ago. So unless it is the
    /// snapshot's own, it counts as news.
    pub fn hear_of_listed(&self, key: &Key, version: Version) {
        let inner = self.0.lock();
        let is_known = inner.in_use.kept(key).and_then(Option::as_ref).is_none_or(|it| it.version == version);
        inner.in_use.announce(key, if is_known { version } else { Version::unique() }.into());
    }

    /// Those that are believed to exist.
    pub fn keys(&self, scope: &Key) -> Vec<Key> {
        let inner = self.0.lock();
        let existing =
            inner.in_use.iter().filter(|(_, snapshot)| snapshot.as_ref().is_some_and(|it| it.json.is_some()));
        existing.map(|(key, _)| key).filter(|key| key.is_within(scope)).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cluster::Collection;

    #[test]
    fn a_list_that_goes_back_to_before_our_write_makes_the_snapshot_stale() {
        let (lookups, key) = (Lookups::default(), Collection::Secret.key("a", "b"));
        let [old, written] = ["7", "8"].map(|version| json!({"metadata": {"resourceVersion": version}}));
        lookups.set_watched(&Collection::Secret.key("", ""), true);
        let _in_use = lookups.look_up(&key).signal;
        let snapshot = Snapshot::new(&key, Some(written.clone()), Version::of(&old), &Packer::default());
        lookups.keep(&key, Some(snapshot));
        lookups.hear_of_listed(&key, Version::of(&written));
        assert!(lookups.look_up(&key).fresh.is_some());
        lookups.hear_of_listed(&key, Version::of(&old));
        assert!(lookups.look_up(&key).fresh.is_none());
    }
}
