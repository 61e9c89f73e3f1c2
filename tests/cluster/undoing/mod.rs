//! Deleting can be undone, and a resource always finds its data.

mod birth;
mod contents;
mod deleting;
mod finding;
mod forecasts;
mod guests;
mod manual;
mod moving;
mod purging;
mod replacing;
mod shop;

use serde_json::{Value, json};

pub use self::shop::{Shop, filled_bucket, put, read};
use crate::support::{Door, Setup, World, bare_cluster, crds};

pub const MOVED_FROM: &str = "stowage.crossplane.io/moved-from";
pub const MOVE_TO: &str = "stowage.crossplane.io/move-to";

pub fn annotated(key: &str, value: impl Into<Value>) -> Value {
    json!({"metadata": {"annotations": {key: value.into()}}})
}

fn with_control_plane_id(world: World) -> World {
    world.reconfigure(json!({"controlPlaneId": world.unique("cluster")}));
    world
}

/// For a test that deletes the CRDs.
pub fn world_with_own_cluster(poll: &'static str) -> World {
    let cluster = bare_cluster();
    cluster.install_crds(&crds());
    cluster.start_controllers();
    Setup { cluster: Some(cluster), keep_deleted: None, poll, ..Setup::unpolled(Door::InProcess) }
        .start()
        .configured()
        .with_sql()
}

/// Deletes the CRDs under the running provider, and installs them and the config again.
pub fn reinstall(world: &World) {
    let (cluster, config) = (world.home.cluster, world.config.get()["spec"].take());
    cluster.kubectl_on(&["delete", "--timeout=300s"], &crds()).unwrap();
    cluster.install_crds(&crds());
    world.config.apply(json!({"spec": config}));
}
