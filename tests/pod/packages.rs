//! Installing, upgrading and uninstalling under Crossplane, in the steps of `docs/install.md`.

use serde_json::json;

use crate::{
    core::{VERSION, image, push},
    pods,
    tenant::Tenant,
    world::World,
};

/// The tag of the released main's packages, which must sort before this build's.
const RELEASED: &str = "v0.0.0";

fn await_healthy(world: &World, kind: &str, tag: &str) {
    let revision = world.crossplane.revision(kind, tag);
    world.crossplane.wait(&format!("{kind}revision/{revision}"), "RevisionHealthy");
}

fn await_all(world: &World, tag: &str, providers: usize) {
    ["Provider", "Function", "Configuration"].iter().for_each(|kind| await_healthy(world, kind, tag));
    pods::started(world, &image("Provider", tag), providers);
    pods::started(world, &image("Function", tag), 1);
    world.kubectl("wait pkg --all --for=condition=Healthy --timeout=2m");
}

/// Its Configuration depends on nothing, so each package is installed by hand.
pub fn install_released(world: &World) {
    push("STOWAGE_RELEASED_PACKAGES", RELEASED);
    push("STOWAGE_PACKAGES", VERSION);
    world.cluster.apply(include_str!("runtime.yaml"));
    world.crossplane.activate("*");
    world.crossplane.install_with("standby", "Provider", RELEASED);
    world.crossplane.install("Function", RELEASED);
    world.crossplane.install("Configuration", RELEASED);
    await_all(world, RELEASED, 2);
}

pub fn upgrade(world: &World) {
    world.crossplane.install_with("standby", "Provider", VERSION);
    await_healthy(world, "Provider", VERSION);
    // Under its old name it would satisfy `dependsOn`, and the new Compositions would not find it.
    world.kubectl("delete function.pkg/function-stowage");
    world.until_no("functionrevisions", "");
    world.crossplane.install("Configuration", VERSION);
    await_all(world, VERSION, 2);
}

pub fn install_by_dependencies(world: &World) {
    world.crossplane.install("Configuration", VERSION);
    await_all(world, VERSION, 1);
}

pub fn install_provider(world: &World) {
    world.crossplane.install("Provider", VERSION);
    pods::started(world, &image("Provider", VERSION), 1);
}

/// What the manual warns against.
pub fn delete_provider_first(world: &World) {
    world.kubectl("delete provider.pkg --all");
    pods::running(world, &image("Provider", VERSION), 0);
}

/// Until the pods and the CRDs are gone too.
fn delete_packages(world: &World) {
    for kind in ["configuration", "function", "provider"] {
        world.kubectl(&format!("delete {kind}.pkg --all"));
        world.until_no(&format!("{kind}revisions"), "");
    }
    world.until_no("crds", "stowage");
    world.until_no("pods -n crossplane-system", "");
}

pub fn uninstall_keeping_data(world: &World) {
    let none = json!({"spec": {"deploymentTemplate": {"spec": {"replicas": 0}}}});
    world.kubectl(&format!("patch deploymentruntimeconfig/standby --type=merge -p {none}"));
    pods::running(world, &image("Provider", VERSION), 0);
    world.stowage(&["uninstall"]).expect("the provider lets go");
    // Crossplane does not delete namespaced composites with their XRD, but waits for them.
    world.kubectl("delete objectstores,sqldatabases --all -A");
    delete_packages(world);
}

pub fn uninstall_cleanly(tenant: &Tenant) {
    let config = tenant.config();
    config.patch(serde_json::json!({"spec": {"keepDeleted": "0s"}}));
    config.until("be read", |it| {
        it["status"]["conditions"][0]["observedGeneration"] == it["metadata"]["generation"]
    });
    tenant.composites().iter().for_each(|composite| composite.delete().until_gone());
    tenant.world.until_no("managed -A", "");
    tenant.config().delete().until_gone();
    delete_packages(tenant.world);
}
