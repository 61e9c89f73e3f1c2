//! What a deletion closes and keeps, and what applying again brings back.

use std::time::Duration;

use jiff::Timestamp;
use rig::{Fault, Garage, S3, eventually, output, psql};
use serde_json::{Value, json};

use super::{Shop, annotated, filled_bucket, read, reinstall, with_control_plane_id, world_with_own_cluster};
use crate::{
    commands,
    configs::own_config,
    databases::signs_in,
    support::{Composed, Door, Object, World, assert_has, condition, query},
    vanishing::EXTERNAL_NAME,
};

crate::through_both_doors!(a_deleted_namespace_finishes_and_comes_back_with_its_data);

fn a_deleted_namespace_finishes_and_comes_back_with_its_data(door: Door) {
    let world = World::keeping(door).with_sql();
    let shop = Shop::open(&world, &world.away);
    let (instance, old_s3, old_sql) = (
        shop.get("DatabaseInstance").external_name(),
        shop.get("BucketAccess").data(),
        shop.get("User").data(),
    );
    world.away.delete().until_gone();
    assert_eq!(world.sql().settings(&instance)["activationPolicy"], "NEVER");
    let records = json!(world.away.records()).to_string();
    assert!(!records.contains(&old_sql["password"]) && !records.contains(&old_s3["AWS_SECRET_ACCESS_KEY"]));

    world.away.apply(json!({}));
    shop.apply().assert_whole();
    assert_eq!(world.sql().names(""), [instance]);
    assert_has(shop.get("Bucket").event("Restored"), "shop-files");
    signs_in(shop.get("DatabaseInstance").until_late_initialized());
    assert!(
        S3(old_s3).get("greeting").is_err() && psql(&old_sql, "SELECT 1").is_err(),
        "credentials are new"
    );
}

impl Object {
    #[track_caller]
    fn until_late_initialized(&self) -> &Self {
        self.shows("/spec/forProvider/settings/activationPolicy", "ALWAYS");
        self
    }
}

#[test]
fn a_pruned_folder_is_taken_back_by_a_revert() {
    let world = World::keeping(Door::InProcess).with_sql();
    let shop = Shop::new(&world, &world.home, "shop");
    let sync = |manifests: &str| {
        let keeper = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: keeper}}";
        let mut kubectl = world.home.cluster.kubectl();
        kubectl.env("KUBECTL_APPLYSET", "true").args([
            "apply",
            "--prune",
            "--applyset=git",
            "-n",
            &world.home.name,
            "-f-",
        ]);
        rig::run_with_input(&mut kubectl, &format!("{manifests}{keeper}")).unwrap();
    };
    sync(&shop.yaml());
    shop.ready().fill();
    let without_database = shop.members.iter().filter(|(it, _)| it.kind != "Database").cloned().collect();
    for commit in [Shop { members: without_database }.yaml(), String::new()] {
        sync(&commit);
        shop.objects()
            .filter(|it| !commit.contains(&format!("\"{}\"", it.name)))
            .for_each(Object::until_gone);
        assert!(shop.get("Database").find().is_none());
        sync(&shop.yaml());
        shop.assert_whole();
    }
}

#[test]
fn deleting_the_crds_destroys_nothing_and_the_apps_run_on() {
    let world = with_control_plane_id(world_with_own_cluster("1h"));
    world.reconfigure(json!({"keepDeleted": "0s"}));
    let shop = Shop::open(&world, &world.away);
    world.forget_calls();
    reinstall(&world);
    assert!(world.garage.writes().is_empty() && world.sql().proxy.writes().is_empty());
    assert!(shop.get("User").sibling("Secret", "shop-sql").get()["metadata"]["ownerReferences"].is_null());
    assert_eq!(shop.contents(), [Ok("hello".into()), Ok("42".into())]);
    shop.apply().assert_whole();
}

#[test]
fn a_saved_file_whose_owner_is_gone_destroys_nothing() {
    let world = World::keeping(Door::InProcess).with_sql();
    let shop = Shop::open(&world, &world.home);
    assert!(world.provider.process.terminate().success());
    let saved: Vec<_> = shop.objects().map(Object::get).collect();
    assert_eq!(commands::run(&world, &["uninstall", "-n", &world.home.name], "").code, 0);
    shop.delete();
    let composite = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "composite", "uid": "gone"});
    for (object, mut saved) in shop.objects().zip(saved) {
        let metadata = json!({"ownerReferences": [composite], "uid": null, "resourceVersion": null, "managedFields": null});
        json_patch::merge(&mut saved, &json!({"metadata": metadata}));
        object.try_create_leniently(saved).unwrap();
        object.until("be collected", |it| it["metadata"]["deletionTimestamp"].is_string());
    }
    world.provider.restart();
    shop.objects().for_each(Object::until_gone);
    shop.apply().ready();
    assert_eq!(read(&shop.get("Bucket").external_name()), "hello");
    assert_eq!(psql(&shop.get("User").data(), "TABLE orders").unwrap(), "42");
}

#[test]
fn a_kept_bucket_is_closed_and_listed_and_an_empty_one_goes_at_once() {
    let (world, garage) = (World::keeping(Door::InProcess), Garage::shared());
    let (bucket, name) = filled_bucket(&world, "site", json!({"website": {"enabled": true}}));
    bucket.annotate("stowage.crossplane.io/allowed-namespaces", &*world.away.name);
    world.make_in(&world.away, "AccessKey", "key", json!({}), json!({}));
    let grant = json!({"bucketRef": {"name": "site", "namespace": world.home.name}, "accessKeyRef": {"name": "key"}, "permissions": {"read": true}});
    let guest = world.make_in(&world.away, "BucketAccess", "guest", grant, json!({}));
    guest.ready();
    guest.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    bucket.delete().until_gone();
    assert_eq!(garage.bucket(&name).unwrap()["websiteAccess"], false);
    assert!(S3(guest.data()).get("greeting").is_err(), "the guest is revoked, though it is paused");

    let record = bucket.record().unwrap().shows("/status/conditions/0/reason", "Kept");
    let time: Timestamp = record["spec"]["purgeAfter"].as_str().unwrap().parse().unwrap();
    assert!((167..=168).contains(&time.duration_since(Timestamp::now()).as_hours()), "{time}");
    let table = output(world.home.cluster.kubectl().args([
        "get",
        "deletedresources",
        &bucket.record().unwrap().name,
    ]));
    let row: Vec<_> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(row[1..7], [&world.home.name, "Bucket", "site", &name, &time.to_string(), "Kept"]);
    let metrics = world.provider.metrics.get("/metrics").success();
    assert_has(metrics.as_str().unwrap(), &format!("\"}} {}\n", time.as_second()));
    let orphans =
        ["import", "garage", "--orphans", "--provider-config", &world.config.name, "-n", &world.home.name];
    assert!(!commands::run(&world, &orphans, "").out.contains(&name));

    world.make("Bucket", "site", json!({"website": {"enabled": true}})).ready();
    assert_eq!(garage.bucket(&name).unwrap()["websiteAccess"], true);

    let empty = world.make("Bucket", "empty", json!({}));
    let name = empty.external_name();
    empty.delete().until_gone();
    assert!(garage.bucket(&name).is_none() && empty.record().is_none());
}

#[test]
fn a_user_that_owns_tables_is_locked_and_protection_holds_no_other() {
    let world = World::keeping(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({"deletionProtectionEnabled": true}));
    let database = world.child("Database", "shop", &instance, json!({}));
    let [owner, idle] =
        ["owner", "idle"].map(|it| world.child("User", it, &instance, json!({"defaultDatabase": "shop"})));
    signs_in(&owner);
    signs_in(&idle);
    let (secret, outside) = (owner.data(), instance.external_name());
    query(&secret, "CREATE TABLE t ()").unwrap();
    [&owner, &idle].iter().for_each(|it| it.delete().until_gone());
    assert_has(query(&secret, "SELECT 1").unwrap_err(), "password");
    assert_eq!(world.sql().names(&format!("/{outside}/users")), ["owner", "postgres"]);
    assert!(idle.record().is_none());

    database.delete().until_gone();
    world.home.let_days_pass(8);
    assert_has(database.record().unwrap().fails_with("DeletionBlocked"), "forceDestroy");
    let forced = json!({"spec": {"resource": {"spec": {"forProvider": {"forceDestroy": true}}}}});
    database.record().unwrap().patch(forced);
    [&database, &owner].iter().for_each(|it| it.until_nothing_is_kept());
    assert_eq!(world.sql().names(&format!("/{outside}/users")), ["postgres"]);

    instance.delete().until_gone();
    world.home.let_days_pass(8);
    assert_has(instance.record().unwrap().fails_with("DeletionBlocked"), "deletion protection");
    assert_eq!(world.sql().settings(&outside)["activationPolicy"], "ALWAYS");
}

#[test]
fn a_user_that_is_deleted_after_its_instance_is_dropped_when_that_returns() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    let instance = world.instance("db", json!({}));
    let (user, outside) = (world.child("User", "late", &instance, json!({})), instance.external_name());
    user.ready();
    instance.delete().until_gone();
    user.delete().until_gone();
    user.record().unwrap().fails_with("Waiting");
    world.instance("db", json!({})).ready();
    user.until_nothing_is_kept();
    assert_eq!(world.sql().names(&format!("/{outside}/users")), ["postgres"]);
}

#[test]
fn a_deleted_composite_gets_its_data_back_whether_it_retains_or_not() {
    let world = World::keeping(Door::InProcess).with_sql();
    for (namespace, retain) in [(&world.home, true), (&world.away, false)] {
        let apply = || {
            let mut app = Composed::within(&world, namespace, "SQLDatabase");
            app.edit(json!({"retain": retain, "keepDeleted": "30d"})).unwrap();
            app.parts.values().for_each(|part| drop(part.ready()));
            app
        };
        let app = apply();
        let secret = app.secret("app");
        query(&secret, "CREATE TABLE orders AS SELECT 42").unwrap();
        app.delete();
        let purge_after = app.parts["instance"].record().unwrap().get()["spec"]["purgeAfter"].take();
        if retain {
            assert_eq!(purge_after, Value::Null);
            assert!(namespace.sibling("Secret", "app").get()["metadata"]["ownerReferences"].is_null());
            query(&secret, "TABLE orders").expect("a retained instance runs on");
        } else {
            let time: Timestamp = purge_after.as_str().unwrap().parse().unwrap();
            assert!(time > Timestamp::now() + Duration::from_secs(29 * 24 * 3600));
        }
        assert_eq!(query(&apply().secret("app"), "TABLE orders").unwrap(), "42");
    }
}

#[test]
fn a_backup_is_taken_anew_and_the_old_one_is_had_by_name() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    let instance = world.instance("db", json!({}));
    let world = with_control_plane_id(world);
    let take =
        |name, extra| world.make_with("Backup", name, json!({"instanceRef": {"name": instance.name}}), extra);
    let first = take("nightly", json!({})).external_name();
    world.home.sibling("Backup", "nightly").delete().until_gone();
    assert_ne!(take("nightly", json!({})).external_name(), first);
    let old = take("old", annotated(EXTERNAL_NAME, &*first));
    old.event("Restored");
    assert_eq!(world.sql().backups().len(), 2);
}

#[test]
fn without_the_right_to_keep_it_a_resource_waits_and_says_so() {
    let world = World::keeping(Door::InProcess);
    let (bucket, name) = filled_bucket(&world, "photos", json!({"forceDestroy": true}));
    let refuse_records = |code: u16| {
        let refusal = json!({"kind": "Status", "status": "Failure", "code": code, "message": "forbidden"});
        world.kube.intercept(move |call| {
            (call.method == "POST" && call.path.contains("deletedresources"))
                .then(|| Fault::Refuse(code, refusal.to_string()))
        });
    };
    refuse_records(403);
    assert_has(bucket.delete().fails_with("Forbidden"), "the right to create them");
    for (code, ending) in [(503, "the API server answered 503"), (404, "its CRD needs to be installed")] {
        refuse_records(code);
        bucket.until("name the cause alone", |it| {
            condition(it, "Synced")["message"].as_str().is_some_and(|it| it.ends_with(ending))
        });
    }
    world.kube.heal();
    bucket.until_gone();
    assert_eq!(read(&name), "hello");
}

#[test]
fn data_whose_config_goes_with_its_namespace_stays() {
    let world = World::keeping(Door::InProcess);
    world.away.sibling("Secret", "credentials").apply(json!({"data": world.credentials().get()["data"]}));
    world.away.sibling("ProviderConfig", "own").apply(json!({"spec": world.garage_config(None)}));
    let bucket =
        world.make_in(&world.away, "Bucket", "photos", json!({"forceDestroy": true}), own_config("own"));
    let name = bucket.external_name();
    super::put(&name, "hello");
    eventually("the hold", || {
        world.away.sibling("Secret", "credentials").get()["metadata"]["finalizers"]
            .as_array()
            .map(drop)
            .ok_or(())
    });
    world.away.delete().until_gone();
    world.away.let_days_pass(8);
    assert_has(bucket.record().unwrap().fails_with("WaitingForReference"), "the data stays");
    assert_eq!(read(&name), "hello");
}
