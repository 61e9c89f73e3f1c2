//! What the controller knows of the cluster without asking it.
//!
//! Resource versions are opaque, and can go back after a restore of etcd. They are only ever compared for
//! being the same.

mod lookups;
mod mirror;
mod ownership;
mod packing;
mod signals;
mod topics;
mod view;
mod watch;

use std::sync::Arc;

use tokio::sync::{Notify, mpsc};

use self::{lookups::Lookups, mirror::Mirror, packing::Packer};
pub use self::{
    signals::{Dependencies, Version},
    topics::Topic,
    view::{Existence, OwnWrites, View},
};
pub use crate::engine::digest::hash;
use crate::{
    cluster::{Cluster, Key},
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
