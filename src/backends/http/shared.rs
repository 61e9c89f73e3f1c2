//! One read that serves a parent and all its children.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::Mutex;

use crate::lifecycle::{Result, pacing::Pool};

/// The last read, and when it began.
type Slot<V> = Mutex<Option<(Instant, Arc<V>)>>;

/// A key must include who is asking, or one tenant's read would answer another.
pub struct SharedReads<V>(Pool<String, Slot<V>>);

impl<V> Default for SharedReads<V> {
    fn default() -> Self {
        Self(Pool::default())
    }
}

impl<V> SharedReads<V> {
    pub async fn forget(&self, key: String) {
        self.0.get(key, Mutex::default).lock().await.take();
    }

    /// Waits for a read that is under way.
    pub async fn last(&self, key: String) -> Option<Arc<V>> {
        self.0.get(key, Mutex::default).lock().await.as_ref().map(|(_, value)| value.clone())
    }

    /// An earlier read serves if it began at most `max_age` ago and `has_it`: absence is always checked
    /// afresh, since it starts a create. One that began while this call waited for the slot is as fresh as its own.
    pub async fn get(
        &self,
        key: String,
        max_age: Duration,
        has_it: impl FnOnce(&V) -> bool,
        read: impl Future<Output = Result<V>>,
    ) -> Result<Arc<V>> {
        let (asked, slot) = (Instant::now(), self.0.get(key, Mutex::default));
        let mut slot = slot.lock().await;
        if let Some((began, value)) = &*slot
            && (*began > asked || asked - *began < max_age && has_it(value))
        {
            return Ok(value.clone());
        }
        *slot = None;
        let began = Instant::now();
        Ok(slot.insert((began, read.await?.into())).1.clone())
    }
}
