//! How a sleeping worker learns that something it read has changed.

use std::collections::{BTreeMap, HashMap};

use futures::future::{pending, select_all};
use tokio::sync::watch;

use super::{lanes::Priority, lookups::Copy};
use crate::cluster::Key;

/// A number for each key that somebody is waiting on. Other keys cost nothing.
#[derive(Default)]
pub struct Signals {
    senders: HashMap<Key, watch::Sender<u64>>,
    size_after_sweep: usize,
}

impl Signals {
    pub fn subscribe(&mut self, key: &Key, current: u64) -> watch::Receiver<u64> {
        if self.senders.len() > 2 * self.size_after_sweep + 16 {
            self.senders.retain(|_, sender| !sender.is_closed());
            self.size_after_sweep = self.senders.len();
        }
        self.senders.entry(key.clone()).or_insert_with(|| watch::Sender::new(current)).subscribe()
    }

    pub fn current(&self, key: &Key) -> Option<u64> {
        self.senders.get(key).map(|sender| *sender.borrow())
    }

    pub fn announce(&self, key: &Key, next: impl FnOnce(u64) -> u64) {
        if let Some(sender) = self.senders.get(key) {
            sender.send_if_modified(|value| {
                let next = next(*value);
                std::mem::replace(value, next) != next
            });
        }
    }
}

/// What a pass has read. Its own writes are recorded as read, so they never wake it.
#[derive(Default)]
pub struct Reads {
    entries: Vec<Read>,
    /// A pass sees one version of each. If it went by two, the change between them would wake nobody.
    pub copies: BTreeMap<Key, Copy>,
    /// Something was read whose changes we do not hear of.
    pub has_unwatched: bool,
}

struct Read {
    signal: watch::Receiver<u64>,
    seen: u64,
    priority: Priority,
}

impl Reads {
    pub fn record(&mut self, signal: watch::Receiver<u64>, seen: u64, priority: Priority) {
        self.entries.retain(|read| !read.signal.same_channel(&signal));
        self.entries.reserve_exact(1);
        self.entries.push(Read { signal, seen, priority });
    }

    /// Waits for a change to anything of this priority or a higher one.
    pub async fn changed(&mut self, at_least: Priority) -> Priority {
        self.copies.clear();
        let waits = self.entries.iter_mut().filter(|read| read.priority >= at_least).map(|read| {
            Box::pin(async {
                _ = read.signal.wait_for(|value| *value != read.seen).await;
                read.priority
            })
        });
        let waits: Vec<_> = waits.collect();
        if waits.is_empty() { pending().await } else { select_all(waits).await.0 }
    }
}
