//! A release makes one of everything, and this build takes over.

mod basics;
mod database_users;

use rig::{Garage, command, eventually, output};
use serde_json::{Value, json};

use self::{basics::Basics, database_users::DatabaseUsers};
use crate::{
    database_users::{
        Site, access, assert_work_throughout,
        rotation::{rotate, rotating},
    },
    filled_values::Limited,
    support::{MYSQL, Object, POSTGRES, Programs, Setup, World, assert_has, bare_cluster, crds, query},
};

/// Resources that a release has made, and the data behind them.
trait Estate {
    /// Each comes before what it depends on.
    fn resources(&self) -> Vec<&Object>;
    fn assert_works(&self);
    /// Ends each overlap, replaces the passwords, and changes something else.
    fn assert_edits_land(&self, world: &World);
}

#[test]
#[ignore = "needs the released main's programs: run `make e2e-upgrade`"]
fn this_build_takes_over_from_the_released_main_and_changes_nothing() {
    let world = world_of_the_release().with_sql();
    let [postgres, mysql] = [("postgres", POSTGRES), ("mysql", MYSQL)]
        .map(|(name, version)| DatabaseUsers::make(&world, name, version));
    take_over(&world, &Basics::make(&world), &[&postgres, &mysql]);
}

/// The local server stays as it is, since its instances would restart with it.
#[test]
#[ignore = "needs the released main's programs: run `make e2e-upgrade`"]
fn an_owner_from_the_released_main_gets_its_tables_back_with_no_failed_query() {
    let site = Site::within(world_of_the_release(), POSTGRES);
    let (app, reader) =
        (site.user("app", rotating("1h", true)), site.user("reader", access(&[("orders", "ReadOnly")])));
    let first = app.data();
    rotate(&app, "1");
    // Only the table's owner sees its row.
    query(&app.data(), "CREATE TABLE t AS SELECT 1; CREATE TABLE hidden AS SELECT 2 AS n; ALTER TABLE hidden ENABLE ROW LEVEL SECURITY").unwrap();
    let ask = |question: &str| query(&app.data(), question).unwrap();
    let owner = || ask("SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'public'");
    assert_has(owner(), "stowage:orders:");

    let (work, world) =
        ("TABLE hidden; UPDATE hidden SET n = n; BEGIN; CREATE TEMPORARY TABLE x (); ROLLBACK", &site.world);
    assert_work_throughout(&reader.data(), "TABLE t", || {
        assert_work_throughout(&first, work, || {
            assert_work_throughout(&app.data(), work, || {
                assert!(world.provider.process.terminate().success());
                start_new_provider(world);
                await_a_pass_of_each(&[&app, &reader], "after");
                assert_eq!(ask("SELECT current_user"), "app");
                assert_has(owner(), "stowage:orders:");
            });
        });
        // Those sessions had begun as the group, and new ones do not.
        eventually("its own name", || {
            assert_eq!(ask(work), "2");
            Some(owner()).filter(|it| it == "app").ok_or(())
        });
    });
    ask("DROP SCHEMA public CASCADE; CREATE SCHEMA public; ALTER DATABASE orders SET work_mem = '8MB'");
    assert_eq!(ask("SELECT DISTINCT defaclrole::regrole FROM pg_default_acl"), "app");
}

/// If the replace comes before this build has seen the bucket, nothing shows which limit was the manifest's.
#[test]
#[ignore = "needs the released main's programs: run `make e2e-upgrade`"]
fn a_replace_keeps_a_filled_value_from_the_released_main() {
    let world = world_of_the_release();
    let [seen, unseen, edited] = ["seen", "unseen", "edited"].map(|name| Limited::filled(&world, name));
    assert!(world.provider.process.terminate().success());
    unseen.replace(&world, json!({}));
    edited.bucket.set(json!({"quotas": {"maxObjects": null}}));
    start_new_provider(&world);

    seen.assert_limits(Some(1000), Some(70));
    seen.replace(&world, json!({})).assert_limits(None, Some(70));
    unseen.assert_limits(Some(1000), Some(70));
    edited.assert_limits(Some(1000), None);
}

#[test]
#[ignore = "needs the first release's programs: run `make e2e-first-release`"]
fn this_build_takes_over_from_the_first_release_and_changes_nothing() {
    let world = world_of_the_release().with_sql();
    take_over(&world, &Basics::make(&world), &[]);
}

fn world_of_the_release() -> World {
    let (cluster, programs) = (bare_cluster(), Programs::released());
    cluster.install_crds(&output(command(&programs.stowage).arg("crds")));
    Setup { cluster: Some(cluster), programs, keep_deleted: None, ..Setup::default() }.start().configured()
}

fn take_over(world: &World, basics: &Basics, others: &[&dyn Estate]) {
    let estates = [&[basics as &dyn Estate], others].concat();
    let resources: Vec<_> = estates.iter().flat_map(|estate| estate.resources()).collect();
    await_a_pass_of_each(&resources, "before");
    estates.iter().for_each(|estate| estate.assert_works());
    let before = snapshot(world, &resources);

    upgrade(world);
    await_a_pass_of_each(&resources, "after");
    estates.iter().for_each(|estate| estate.assert_works());
    world.await_reads(4 * resources.len());
    let writes_outside = [world.garage.writes(), world.sql().proxy.writes()].concat();
    assert!(writes_outside.is_empty(), "{writes_outside:#?}");
    assert_eq!(snapshot(world, &resources), before);
    world.assert_quiet();

    estates.iter().for_each(|estate| estate.assert_edits_land(world));
    let (bucket, key) = (basics.trio.bucket.external_name(), basics.trio.key.external_name());
    resources.iter().for_each(|resource| resource.delete().until_gone());
    assert!(Garage::shared().bucket(&bucket).is_some(), "what a release made is kept too");
    world.home.let_days_pass(8);
    resources.iter().for_each(|resource| resource.until_nothing_is_kept());
    assert_eq!((Garage::shared().bucket(&bucket), Garage::shared().key(&key)), (None, None));
    // The test's own token ended with the server that gave it.
    let instances = world.sql().server.project("acme").get("/instances").success();
    assert!(instances["items"][0].is_null(), "{instances}");
}

fn upgrade(world: &World) {
    let localsql = &world.sql().server;
    assert!(world.provider.process.terminate().success());
    assert!(localsql.process.terminate().success());
    localsql.process.replace_program(Programs::under_test().localsql);
    localsql.restart();
    start_new_provider(world);
}

fn start_new_provider(world: &World) {
    world.forget_calls();
    world.home.cluster.install_crds(&crds());
    world.provider.process.replace_program(Programs::under_test().stowage);
    world.provider.restart();
}

/// All that an upgrade must leave alone in Kubernetes: the Secrets but for the region's second name, and the resources
/// but for their status and the notes that their data has been seen, where a user has its rights from, and what was filled.
fn snapshot(world: &World, resources: &[&Object]) -> Vec<Value> {
    let path = format!("/api/v1/namespaces/{}/secrets", world.home.name);
    let secrets = world.home.cluster.api.get(&path).success()["items"].take();
    let resources = resources.iter().map(|it| it.get()).map(|mut it| {
        it["metadata"]["annotations"].as_object_mut().map(|all| {
            ["seen", "rights-from", "filled"].map(|name| all.remove(&format!("stowage.crossplane.io/{name}")))
        });
        json!([
            it["metadata"]["name"],
            it["metadata"]["annotations"],
            it["metadata"]["finalizers"],
            it["spec"]
        ])
    });
    let secrets = secrets.as_array().unwrap().iter().cloned().map(|mut it| {
        if let Some(region) = it["data"].get("AWS_REGION").cloned() {
            it["data"].as_object_mut().unwrap().entry("AWS_DEFAULT_REGION").or_insert(region);
            ["resourceVersion", "managedFields"]
                .into_iter()
                .for_each(|field| _ = it["metadata"][field].take());
        }
        it
    });
    secrets.chain(resources).collect()
}

fn await_a_pass_of_each(resources: &[&Object], token: &str) {
    for resource in resources {
        resource.ready();
        resource.annotate("crossplane.io/reconcile-requested-at", token);
    }
    for resource in resources {
        resource.shows("/status/lastHandledReconcileAt", token);
        resource.annotate("crossplane.io/reconcile-requested-at", Value::Null).ready();
    }
}
