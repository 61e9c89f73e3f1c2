//! The questions of the day after: what there is, who can read it, what has changed, and how to get it back.

mod access;
mod cut_over;
mod exposure;
pub mod journal;
mod recipes;
mod status;

use rig::Proxy;
use serde_json::{Value, json};

use crate::{
    commands::{Done, run_as},
    support::{GROUPS, Object, World},
};

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn grant_fields(bucket: &Object, key: &str, permissions: Value) -> Value {
    let bucket = json!({"name": bucket.name, "namespace": bucket.namespace});
    json!({"bucketRef": bucket, "accessKeyRef": {"name": key}, "permissions": permissions})
}

/// As somebody who may read our kinds in the home namespace, and nothing else.
fn run_as_tenant(world: &World, arguments: &[&str]) -> Done {
    let (cluster, tenant) = (world.home.cluster, world.unique("tenant"));
    let rules = json!([{"apiGroups": GROUPS, "resources": ["*"], "verbs": ["get", "list"]}]);
    cluster.grant(&tenant, Some(&world.home.name), &[&tenant], &rules);
    run_as(world, &tenant, &Proxy::to(&cluster.api.url), arguments, "")
}
