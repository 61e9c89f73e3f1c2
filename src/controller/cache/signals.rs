//! How a sleeping worker learns that something it read has changed.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;

use super::hash;
use crate::{cluster::Key, controller::queue::Priority};

/// A hash of a resource version. It has no order on purpose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Version(u64);

impl Version {
    pub fn of(object: &Value) -> Self {
        Self(hash(&object["metadata"]["resourceVersion"]))
    }

    /// For a change that no version stands for.
    pub fn unique() -> Self {
        Self(fastrand::u64(..))
    }
}

/// The latest news of one object. The default is no news.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub version: Version,
    /// A hash of the part that its readers care about.
    pub content: u64,
}

impl From<Version> for Stamp {
    /// For readers who care about every change.
    fn from(version: Version) -> Self {
        Self { version, content: version.0 }
    }
}

/// One object's stamp, and who depends on the object.
#[derive(Clone, Default)]
pub struct Signal(Arc<Mutex<Subject>>);

#[derive(Default)]
struct Subject {
    stamp: Stamp,
    bells: Vec<Weak<Notify>>,
}

impl Signal {
    pub fn stamp(&self) -> Stamp {
        self.0.lock().stamp
    }

    fn add_dependent(&self, bell: &Arc<Notify>) {
        let bells = &mut self.0.lock().bells;
        // Each pass brings a new bell. A config has thousands, so the old ones are looked for only when the list is full.
        if bells.len() == bells.capacity() {
            bells.retain(|bell| bell.strong_count() > 0);
            bells.reserve_exact(bells.len() + 1);
        }
        bells.push(Arc::downgrade(bell));
    }

    fn announce(&self, new: Stamp) {
        let Subject { stamp, bells } = &mut *self.0.lock();
        if std::mem::replace(stamp, new).content != new.content {
            bells.iter().filter_map(Weak::upgrade).for_each(|bell| bell.notify_one());
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A stamp, and a `Kept`, for each key that somebody depends on. Other keys cost nothing.
pub struct Signals<Kept = (), K = Key> {
    entries: HashMap<K, (Signal, Kept)>,
    size_after_sweep: usize,
}

impl<Kept, K> Default for Signals<Kept, K> {
    fn default() -> Self {
        Self { entries: HashMap::new(), size_after_sweep: 0 }
    }
}

impl<Kept: Default, K: Clone + Eq + Hash> Signals<Kept, K> {
    /// `current` counts if nobody depends on the key yet.
    pub fn subscribe(&mut self, key: &K, current: Stamp) -> (Signal, &mut Kept) {
        if self.entries.len() > 2 * self.size_after_sweep + 16 {
            self.entries.retain(|_, (signal, _)| Arc::strong_count(&signal.0) > 1);
            self.size_after_sweep = self.entries.len();
        }
        let new =
            || (Signal(Mutex::new(Subject { stamp: current, bells: Vec::new() }).into()), Kept::default());
        let (signal, kept) = self.entries.entry(key.clone()).or_insert_with(new);
        (signal.clone(), kept)
    }

    pub fn announce(&self, key: &K, stamp: Stamp) {
        if let Some((signal, _)) = self.entries.get(key) {
            signal.announce(stamp);
        }
    }

    pub fn kept(&self, key: &K) -> Option<&Kept> {
        self.entries.get(key).map(|(_, kept)| kept)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &Kept)> {
        self.entries.iter().map(|(key, (_, kept))| (key, kept))
    }
}

/// What a pass has read, and so what wakes its worker.
#[derive(Default)]
pub struct Dependencies {
    all: Vec<Dependency>,
    /// They all ring this one, so a sleeping worker has one wait however much it has read.
    bell: Arc<Notify>,
}

struct Dependency {
    signal: Signal,
    seen: Stamp,
    /// Versions from before `seen`, which a watch that lags behind the pass may yet show.
    earlier: Vec<Version>,
    priority: Priority,
}

impl Dependencies {
    /// `seen` is the stamp of what was read. After a second read, the first still counts.
    pub fn add(&mut self, signal: Signal, seen: Stamp, priority: Priority) {
        if let Some(known) = self.find(&signal) {
            known.priority = known.priority.max(priority);
            return;
        }
        signal.add_dependent(&self.bell);
        // Each of the thousands of workers keeps this list.
        self.all.reserve_exact(1);
        self.all.push(Dependency { signal, seen, earlier: Vec::new(), priority });
    }

    pub fn add_from_now(&mut self, signal: Signal, priority: Priority) {
        let seen = signal.stamp();
        self.add(signal, seen, priority);
    }

    /// The pass has got ahead of the watch, by a read or by a write. The watch's catching up is no news.
    pub fn get_ahead(&mut self, signal: &Signal, seen: Stamp) {
        if let Some(known) = self.find(signal).filter(|known| known.seen != seen) {
            known.earlier.push(known.seen.version);
            known.seen = seen;
        }
    }

    pub fn remove(&mut self, signal: &Signal) {
        self.all.retain(|known| !known.signal.is_same(signal));
    }

    fn find(&mut self, signal: &Signal) -> Option<&mut Dependency> {
        self.all.iter_mut().find(|known| known.signal.is_same(signal))
    }

    /// Waits for a change to anything of this priority or a higher one, and gives that thing's.
    pub async fn changed(&self, at_least: Priority) -> Priority {
        loop {
            let highest = self.all.iter().filter(|it| it.has_news()).map(|it| it.priority).max();
            if let Some(priority) = highest.filter(|it| *it >= at_least) {
                return priority;
            }
            self.bell.notified().await;
        }
    }
}

impl Dependency {
    fn has_news(&self) -> bool {
        let now = self.signal.stamp();
        now.content != self.seen.content && !self.earlier.contains(&now.version)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;
    use crate::cluster::Collection;

    fn stamp(version: u64, content: u64) -> Stamp {
        Stamp { version: Version(version), content }
    }

    #[test]
    fn a_worker_is_woken_by_the_changes_of_others_alone() {
        let key = Collection::Secret.key("a", "b");
        for (case, announced, wakes) in [
            ("nothing", vec![], false),
            ("the echo of its first write", vec![stamp(11, 2)], false),
            ("the echo of both", vec![stamp(11, 2), stamp(12, 3)], false),
            ("a change to what it does not read", vec![stamp(13, 3)], false),
            ("an edit", vec![stamp(12, 3), stamp(13, 4)], true),
            ("an edit that undoes its writes", vec![stamp(12, 3), stamp(13, 1)], true),
            ("a restore to a lower version", vec![stamp(5, 0)], true),
        ] {
            let (mut signals, mut dependencies) = (Signals::<()>::default(), Dependencies::default());
            let signal = signals.subscribe(&key, stamp(10, 1)).0;
            dependencies.add(signal.clone(), stamp(10, 1), Priority::Urgent);
            dependencies.get_ahead(&signal, stamp(11, 2));
            dependencies.get_ahead(&signal, stamp(12, 3));
            announced.into_iter().for_each(|stamp| signals.announce(&key, stamp));
            assert_eq!(dependencies.changed(Priority::Poll).now_or_never().is_some(), wakes, "{case}");
        }
    }
}
