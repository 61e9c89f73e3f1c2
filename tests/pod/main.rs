//! The packages and the chart, as real pods. `make e2e-pod` builds them and runs this in a sandbox.

mod app;
mod chart;
#[expect(dead_code, reason = "this test needs only part of it")]
#[path = "../crossplane/core.rs"]
mod core;
mod node;
#[expect(dead_code, reason = "this test needs only part of it")]
#[path = "../cluster/support/object.rs"]
mod object;
mod packages;
mod pods;
mod tenant;
mod world;

use std::time::Instant;

use rig::S3;
use serde_json::Value;

use self::{
    app::App,
    core::{SYSTEM, VERSION, image},
    tenant::Tenant,
    world::World,
};

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().expect("a string").into()
}

fn step<T>(name: &str, act: impl FnOnce() -> T) -> T {
    println!("{name}");
    let (start, result) = (Instant::now(), act());
    println!("  took {} s", start.elapsed().as_secs());
    result
}

/// `act` ends when another process has taken over. Neither the back ends nor the tenant may notice.
fn unnoticed(tenant: &Tenant, app: &App, act: impl FnOnce()) {
    tenant.await_a_pass_of_each();
    let before = (tenant.secrets_once_upgraded(), tenant.warnings());
    tenant.world.without_writes(|| {
        act();
        tenant.await_a_pass_of_each();
    });
    assert_eq!((tenant.secrets(), tenant.warnings()), before);
    println!("  the app has made {} rounds, and none failed", app.has_never_failed());
}

fn from_the_released_main(world: &World) {
    step("Install the released main", || packages::install_released(world));
    let shop = Tenant::new(world, "shop");
    step("Make the composites", || shop.make_composites());
    let app = step("Start an app", || App::start(&shop));
    step("Upgrade", || {
        unnoticed(&shop, &app, || {
            packages::upgrade(world);
            shop.await_newest_compositions();
        });
    });
    step("Kill the leader", || {
        unnoticed(&shop, &app, || pods::kill_leader(world, SYSTEM));
        pods::running(world, &image("Provider", VERSION), 2);
    });
    step("Uninstall, and keep the data", || {
        let secrets = shop.secrets();
        world.without_writes(|| packages::uninstall_keeping_data(world));
        let round = app.has_never_failed();
        assert_eq!(shop.secrets(), secrets);
        shop.delete();
        app.has_stored(round);
    });
}

fn from_nothing(world: &World) {
    let before = world.inventory();
    step("Install only the Configuration", || packages::install_by_dependencies(world));
    let lab = Tenant::new(world, "lab");
    step("Make the composites", || lab.make_composites());
    step("Start an app", || App::start(&lab));
    assert_ne!(world.inventory(), before);
    step("Uninstall cleanly", || {
        world.kubectl("delete -n lab pod/app");
        packages::uninstall_cleanly(&lab);
        lab.delete();
    });
    assert_eq!(world.inventory(), before);
}

fn after_a_hasty_uninstall(world: &World) {
    step("Install only the Provider", || packages::install_provider(world));
    let attic = Tenant::new(world, "attic");
    attic.make_storage();
    step("Delete the Provider first, and free a namespace", || {
        packages::delete_provider_first(world);
        attic.delete_with_help(|| drop(world.stowage(&["uninstall"]).expect("the provider lets go")));
        world.until_no("crds", "stowage");
    });
}

fn without_crossplane(world: &World) {
    step("Install the chart", || chart::install(world));
    let studio = Tenant::new(world, "studio");
    let access = step("Make a bucket, a key and a grant", || studio.make_storage());
    step("Check its rights", || chart::assert_has_its_rights(&studio, &access));
    step("Kill the leader", || world.without_writes(|| chart::kill_leader(&studio)));
    step("Uninstall, and keep the data", || {
        world.without_writes(|| chart::uninstall_keeping_data(world));
        let s3 = S3(access.data());
        studio.delete();
        assert_eq!(s3.get("greeting"), Ok("hello".into()));
    });
}

/// One test, since the sandbox has room for one node.
#[test]
fn it_installs_upgrades_and_uninstalls_as_pods() {
    let world = step("Start a cluster, a node and the back ends", World::start);
    from_the_released_main(&world);
    from_nothing(&world);
    after_a_hasty_uninstall(&world);
    without_crossplane(&world);
}
