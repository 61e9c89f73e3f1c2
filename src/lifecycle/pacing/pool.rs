//! Values that are shared by key and forgotten once unused.

use std::{
    collections::HashMap,
    convert::Infallible,
    hash::Hash,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

const KEPT_UNUSED: Duration = Duration::from_secs(600);

pub struct Pool<K, V>(Mutex<Entries<K, V>>);

struct Entries<K, V> {
    values: HashMap<K, (Arc<V>, Instant)>,
    swept: Instant,
    kept_unused: Duration,
}

impl<K, V> Default for Pool<K, V> {
    fn default() -> Self {
        Self::keeping_for(KEPT_UNUSED)
    }
}

impl<K, V> Pool<K, V> {
    pub fn keeping_for(kept_unused: Duration) -> Self {
        Self(Mutex::new(Entries { values: HashMap::new(), swept: Instant::now(), kept_unused }))
    }
}

impl<K: Eq + Hash, V> Pool<K, V> {
    pub fn try_get<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        let (mut entries, now) = (self.0.lock(), Instant::now());
        let kept_unused = entries.kept_unused;
        if now - entries.swept > kept_unused {
            entries
                .values
                .retain(|_, (value, used)| now - *used < kept_unused || Arc::strong_count(value) > 1);
            entries.swept = now;
        }
        let value = match entries.values.get(&key) {
            Some((value, _)) => value.clone(),
            None => Arc::new(make()?),
        };
        entries.values.insert(key, (value.clone(), now));
        Ok(value)
    }

    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let Ok(value) = self.try_get(key, || Ok::<_, Infallible>(make()));
        value
    }
}
