//! What all the workers share.

use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;

use super::{cache::Cache, clock::Clock, lists::Lists, metrics::Metrics, queue::Lanes};
use crate::{
    cluster::{Collection, Config, Key},
    lifecycle::{Catalog, Kind, Lifecycle},
};

pub struct Options {
    pub poll: Duration,
    /// The least time between two polls of one back end.
    pub poll_spacing: Duration,
    /// Empty for the whole cluster.
    pub namespaces: Vec<String>,
    pub read_only: bool,
}

impl Options {
    pub(super) fn serves(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|it| it == namespace)
    }

    /// One for each watch that the collection needs.
    pub(super) fn scopes(&self, collection: Collection) -> Vec<Key> {
        if self.namespaces.is_empty() || !collection.is_namespaced() {
            return vec![collection.key("", "")];
        }
        self.namespaces.iter().map(|namespace| collection.key(namespace, "")).collect()
    }
}

pub struct Context {
    pub options: Options,
    pub catalog: Arc<Catalog>,
    pub lifecycle: Arc<dyn Lifecycle>,
    pub cache: Cache,
    pub lanes: Lanes,
    pub lists: Lists,
    pub metrics: Metrics,
    pub clock: Clock,
    pub stop: CancellationToken,
}

impl Context {
    /// See [`Kind::siblings_of`].
    pub fn siblings_of(&self, kind: &Kind, resource: &Key) -> Option<u64> {
        let object = kind
            .about
            .references
            .iter()
            .any(|it| it.takes_turns)
            .then(|| self.cache.mirror.peek(resource))??;
        kind.siblings_of(&serde_json::from_value(object).ok()?)
    }

    /// Where a resource's back end is, going by the cache.
    pub fn address_of(&self, kind: &Kind, resource: &Key) -> Option<String> {
        let (key, object) = self.cache.mirror.config_of(resource)?;
        let config = Config::read(&self.catalog, &key, Some(&object)).ok()?;
        self.catalog.address(kind.name().backend, &config.spec)
    }
}
