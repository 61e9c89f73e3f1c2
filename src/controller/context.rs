//! What all the workers share.

use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;

use super::{
    cache::{Cache, hash},
    clock::Clock,
    lists::Lists,
    metrics::Metrics,
    queue::Lanes,
};
use crate::{
    api::Resource,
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
        kind.siblings_of(&self.child(kind, resource)?)
    }

    /// A hash of the outside name of the parent at which the resource takes turns.
    pub fn parent_of(&self, kind: &Kind, resource: &Key) -> Option<u64> {
        Some(hash(self.child(kind, resource)?.referent(kind.reference_with_turns()?.field)?.value))
    }

    fn child(&self, kind: &Kind, resource: &Key) -> Option<Resource> {
        kind.reference_with_turns()?;
        serde_json::from_value(self.cache.mirror.peek(resource)?).ok()
    }

    /// Where a resource's back end is, going by the cache.
    pub fn address_of(&self, kind: &Kind, resource: &Key) -> Option<String> {
        self.catalog.address(kind.name().backend, &self.config_of(resource)?.spec)
    }

    pub fn realm_of(&self, kind: &Kind, resource: &Key) -> Option<String> {
        self.catalog.realm(kind.name().backend, &self.config_of(resource)?.spec)
    }

    fn config_of(&self, resource: &Key) -> Option<Config> {
        let (key, object) = self.cache.mirror.config_of(resource)?;
        Config::read(&self.catalog, &key, Some(&object)).ok()
    }
}
