//! What the controller knows of the cluster without asking it.
//!
//! Resource versions are opaque, and can go back after a restore of etcd. They are only ever compared for
//! being the same.

mod lookups;
mod mirror;
mod packing;
mod signals;
mod topics;
mod view;
mod watch;

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::{Notify, mpsc};

use self::{lookups::Lookups, mirror::Mirror, packing::Packer};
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
    packer: Packer,
    catalog: Arc<Catalog>,
    /// Crossplane grants no right to watch namespaces and most installs never need it, so that waits for this.
    namespace_was_read: Notify,
}

impl Cache {
    /// Also gives the keys of our objects that have no worker yet, as they appear.
    pub fn new(cluster: Cluster, catalog: Arc<Catalog>) -> (Self, mpsc::UnboundedReceiver<Key>) {
        let (sender, new_objects) = mpsc::unbounded_channel();
        let (mirror, lookups, packer) = (Mirror::new(sender), Lookups::default(), Packer::default());
        (Self { cluster, mirror, lookups, packer, catalog, namespace_was_read: Notify::new() }, new_objects)
    }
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
