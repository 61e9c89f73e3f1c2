//! What the controller knows of the cluster without asking it.
//!
//! Resource versions are opaque, and can go back after a restore of etcd. They are only ever compared for
//! being the same.

mod lookups;
mod mirror;
mod signals;
mod topics;
mod view;
mod watch;

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::{Notify, mpsc};

use self::{lookups::Lookups, mirror::Mirror};
pub use self::{
    signals::{Dependencies, Version},
    topics::Topic,
    view::{Existence, OwnWrites, View},
};
pub use crate::engine::digest::hash;
use crate::{
    cluster::{Cluster, FIELD_MANAGER, Key},
    lifecycle::Catalog,
};

pub struct Cache {
    pub cluster: Cluster,
    pub mirror: Mirror,
    lookups: Lookups,
    catalog: Arc<Catalog>,
    /// Crossplane grants no right to watch namespaces and most installs never need it, so that waits for this.
    namespace_was_read: Notify,
}

impl Cache {
    /// Also gives the keys of our objects that have no worker yet, as they appear.
    pub fn new(cluster: Cluster, catalog: Arc<Catalog>) -> (Self, mpsc::UnboundedReceiver<Key>) {
        let (sender, new_objects) = mpsc::unbounded_channel();
        let (mirror, lookups) = (Mirror::new(sender), Lookups::default());
        (Self { cluster, mirror, lookups, catalog, namespace_was_read: Notify::new() }, new_objects)
    }
}

/// As text, which takes a fraction of the memory. `managedFields` is large, and is kept only while we have
/// something to take out of it.
fn compact(mut object: Value) -> Arc<str> {
    if without_our_hold_on_spec(&object).is_none()
        && let Some(metadata) = object["metadata"].as_object_mut()
    {
        metadata.remove("managedFields");
    }
    object.to_string().into()
}

/// The object's `managedFields`, less what says that we own a part of its spec. `None` if nothing does.
///
/// The rest of our entry stays. Without it, an apply that drops the user's last annotation takes ours too.
fn without_our_hold_on_spec(object: &Value) -> Option<Value> {
    let entries = object["metadata"]["managedFields"].as_array()?;
    let is_hold =
        |entry: &Value| entry["manager"] == FIELD_MANAGER && entry["fieldsV1"]["f:spec"].is_object();
    let index = entries.iter().position(is_hold)?;
    let mut entries = entries.clone();
    entries[index]["fieldsV1"].as_object_mut()?.remove("f:spec");
    Some(entries.into())
}
