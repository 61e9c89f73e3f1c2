//! A config's limits, through the controller.

mod copies;
mod detours;
mod doors;
mod fields;
mod property;
mod running;

use rig::{Fault, Garage};
use serde_json::{Value, json};

use crate::{
    buckets::outside,
    forecast::{assert_refused, manifest},
    manual::read,
    support::{Door, Object, World, assert_has, condition, instance_fields},
    through_both_doors,
};

const EXTERNAL_NAME: &str = "crossplane.io/external-name";

through_both_doors!(a_new_limit_breaks_nothing_that_runs, the_example_gives_defaults_and_refuses_the_rest);

fn quota_limit() -> Value {
    json!({"kind": "Bucket", "path": "quotas.maxSize", "max": "1Mi"})
}

fn limit(world: &World, limits: Value) {
    world.reconfigure(json!({"limits": limits}));
}

fn follow_the_example(world: &World) {
    let example: Value = serde_saphyr::from_str(&read("examples/limits.yaml")).unwrap();
    limit(world, example["spec"]["limits"].clone());
}

fn the_example_gives_defaults_and_refuses_the_rest(door: Door) {
    let world = World::unpolled(door).with_sql();
    follow_the_example(&world);
    let open = json!({"ipConfiguration": {"authorizedNetworks": [{"value": "0.0.0.0/0"}]}});
    let huge = world.instance("huge", json!({"tier": "db-custom-64-245760", "dataDiskSizeGb": 30000}));
    let message = huge.fails_with("OverLimit");
    assert_has(&message, "settings.dataDiskSizeGb is 30000, and must be at most 500");
    assert_has(&message, r#"settings.tier is "db-custom-64-245760""#);
    assert_has(&message, &format!("ClusterProviderConfig {}", world.config.name));
    let (plain, none) = (|| instance_fields(json!({})), || json!({}));
    for (kind, fields, extra, part) in [
        ("DatabaseInstance", plain(), json!({"spec": {"initProvider": {"settings": open}}}), "0.0.0.0/0"),
        ("DatabaseInstance", instance_fields(json!({"storageAutoResizeLimit": 0})), none(), "means no bound"),
        ("Bucket", json!({"nameOverride": "team-b-backups"}), none(), "nameOverride"),
        (
            "Bucket",
            none(),
            json!({"metadata": {"annotations": {EXTERNAL_NAME: "team-b-backups"}}}),
            EXTERNAL_NAME,
        ),
        ("AccessKey", json!({"allowCreateBucket": true}), none(), "allowCreateBucket"),
    ] {
        let refused = world.make_with(kind, "refused", fields, extra);
        assert_has(refused.fails_with("OverLimit"), part);
        refused.delete().until_gone();
    }
    assert_eq!((world.garage.writes().len(), world.sql().proxy.writes().len()), (0, 0));

    outside(&world.make("Bucket", "plain", none()).external_name(), "/quotas/maxSize", 10_u64 << 30);
    world.make("Bucket", "named", json!({"nameOverride": format!("{}.exact", world.home.name)})).ready();
    world.make("AccessKey", "key", none()).ready();
    huge.set(json!({"settings": {"tier": "db-custom-1-3840", "dataDiskSizeGb": null}}));
    let settings = world.sql().settings(&huge.external_name());
    assert_eq!(
        json!([
            settings["storageAutoResizeLimit"],
            settings["backupConfiguration"]["enabled"],
            settings["ipConfiguration"]["sslMode"]
        ]),
        json!(["500", true, "ENCRYPTED_ONLY"])
    );
    world.make("DatabaseInstance", "replica", json!({"masterInstanceRef": {"name": "huge"}})).ready();
}

fn a_new_limit_breaks_nothing_that_runs(door: Door) {
    let world = World::new(door);
    let large = world.make("Bucket", "large", json!({"quotas": {"maxSize": "1Gi"}}));
    let endless = world.make("Bucket", "endless", json!({}));
    let names = [&large, &endless].map(Object::external_name);
    let mut with_default = quota_limit();
    with_default["default"] = "1Ki".into();
    limit(&world, json!([with_default]));
    world.assert_quiet();
    endless.set(json!({"website": {"enabled": true}})).ready();
    outside(&names[1], "/quotas/maxSize", Value::Null);

    large.set(json!({"quotas": {"maxSize": "2Gi"}, "website": {"enabled": true}}));
    assert_has(large.fails_with("OverLimit"), r#"quotas.maxSize is "2Gi", and must be at most "1Mi""#);
    outside(&names[0], "/websiteAccess", true);
    assert_eq!(condition(&large.get(), "Ready")["status"], "True");
    assert_has(large.set(json!({"quotas": null})).fails_with("OverLimit"), "quotas.maxSize is unset");
    world.assert_quiet();
    outside(&names[0], "/quotas/maxSize", 1 << 30);
    large.delete().until_gone();
    assert_eq!(Garage::shared().bucket(&names[0]), None);

    endless.set(json!({"quotas": {"maxSize": "2Mi"}})).fails_with("OverLimit");
    world.config.patch(json!({"spec": {"limits": null}}));
    endless.ready();
    outside(&names[1], "/quotas/maxSize", 2 << 20);
}

#[test]
fn a_create_that_is_cut_off_is_still_held_to_the_limits() {
    let world = World::new(Door::InProcess);
    limit(&world, json!([quota_limit(), {"kind": "Bucket", "path": "quotas.maxObjects", "default": 7}]));
    world
        .garage
        .intercept(|call| call.path.contains("UpdateBucket").then(|| Fault::Refuse(503, String::new())));
    let bucket = world.make("Bucket", "cut", json!({"quotas": {"maxSize": "1Ki"}}));
    bucket.fails_with("ReconcileError");
    assert_has(bucket.set(json!({"quotas": null})).fails_with("OverLimit"), "quotas.maxSize is unset");
    assert_eq!(condition(&bucket.get(), "Ready")["status"], "False");

    world.garage.heal();
    let name = bucket.set(json!({"quotas": {"maxSize": 5}})).external_name();
    outside(&name, "/quotas", json!({"maxSize": 5, "maxObjects": 7}));
}

#[test]
fn a_field_that_the_back_end_refuses_does_not_keep_a_new_bucket_from_its_quota() {
    let world = World::unpolled(Door::InProcess);
    limit(&world, json!([quota_limit()]));
    world.garage.intercept(|call| call.body.get("websiteAccess").map(|_| Fault::Refuse(503, String::new())));
    let bucket =
        world.make("Bucket", "site", json!({"quotas": {"maxSize": 5}, "website": {"enabled": true}}));
    let seen = bucket.until("be named", |it| it["metadata"]["annotations"][EXTERNAL_NAME].is_string());
    outside(seen["metadata"]["annotations"][EXTERNAL_NAME].as_str().unwrap(), "/quotas/maxSize", 5);
}

#[test]
fn a_clone_is_finished_only_with_a_spec_that_brings_it_within_the_limits() {
    let world = World::new(Door::InProcess).with_sql();
    world.instance("large", json!({"tier": "db-custom-64-245760"})).ready();
    limit(
        &world,
        json!([{"kind": "DatabaseInstance", "path": "settings.tier", "oneOf": ["db-custom-1-3840"]}]),
    );
    let source = json!({"source": {"instanceRef": {"name": "large"}}});
    let planned = manifest(&world, "DatabaseInstance", "copy", source.clone(), json!({}));
    assert_refused(&world, &["--refresh"], &[&planned], "OverLimit", "db-custom-64-245760");
    world.forget_calls();
    let copy = world.make("DatabaseInstance", "copy", source);
    assert_has(copy.fails_with("OverLimit"), "db-custom-64-245760");
    assert_eq!(world.sql().proxy.writes().len(), 0);

    // The smaller tier is taken out again once the clone exists.
    world.sql().proxy.intercept(|call| (call.method == "PATCH").then(|| Fault::Refuse(503, String::new())));
    let tier = |tier: Value| json!({"settings": {"tier": tier}});
    copy.set(tier("db-custom-1-3840".into())).fails_with("ReconcileError");
    copy.set(tier(Value::Null)).fails_with("OverLimit");
    world.sql().proxy.heal();
    world.assert_quiet();
    assert_eq!((condition(&copy.get(), "Ready")["status"].as_str(), copy.data().len()), (Some("False"), 0));
    let name = copy.set(tier("db-custom-1-3840".into())).external_name();
    assert_eq!(world.sql().settings(&name)["tier"], "db-custom-1-3840");
}

#[test]
fn a_bucket_cannot_be_renamed_past_a_limit() {
    let world = World::unpolled(Door::InProcess);
    follow_the_example(&world);
    let (bucket, name) = (world.make("Bucket", "mine", json!({})), world.unique("theirs"));
    bucket.ready();
    bucket.annotate(EXTERNAL_NAME, name.as_str());
    assert_has(bucket.fails_with("OverLimit"), &name);
    assert_eq!(Garage::shared().bucket(&name), None);
}

#[test]
fn a_field_that_only_steers_keeps_the_value_in_force() {
    let world = World::new(Door::InProcess);
    let old = world.make("AccessKey", "old", json!({"rotation": {"overlap": "0s"}}));
    let old_id = old.external_name();
    limit(&world, json!([{"kind": "AccessKey", "path": "rotation.every", "max": "1d", "default": "3s"}]));
    let every = |age: &str| json!({"rotation": {"every": age, "overlap": "0s"}});
    assert_has(world.make("AccessKey", "slow", every("25h")).fails_with("OverLimit"), "rotation.every");

    let key = world.make("AccessKey", "new", json!({"rotation": {"overlap": "0s"}}));
    let await_rotation = || {
        let id = |it: &Value| it["status"]["atProvider"]["accessKeyId"].clone();
        let before = id(&key.get());
        key.until("be rotated", |it| id(it) != before);
    };
    key.ready();
    await_rotation();
    assert_has(key.set(every("999d")).fails_with("OverLimit"), r#"rotation.every is "999d""#);
    await_rotation();
    await_rotation();
    key.set(every("24h")).ready();
    key.shows("/status/inForce/rotation.every", r#""24h""#);
    assert_eq!(old.external_name(), old_id);
}

#[test]
fn a_users_access_and_rotation_can_be_limited() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    world.child("Database", "orders", &instance, json!({})).ready();
    let levels = json!({"kind": "User", "path": "access[].level", "oneOf": ["ReadOnly"]});
    limit(&world, json!([levels, {"kind": "User", "path": "rotation.every", "max": "1d", "default": "4s"}]));
    let access = |level: &str| json!({"access": [{"database": "orders", "level": level}]});
    let user = world.child("User", "app", &instance, json!({"rotation": {"overlap": "0s"}}));
    assert_has(user.fails_with("OverLimit"), "access is unset, which means no bound");
    assert_has(user.set(access("Owner")).fails_with("OverLimit"), r#"access[0].level is "Owner""#);
    user.set(access("ReadOnly")).ready();

    user.set(json!({"rotation": {"every": "999d"}})).fails_with("OverLimit");
    for _ in 0..2 {
        let before = user.data()["password"].clone();
        user.until("be rotated", |_| user.data()["password"] != before);
    }
}

#[test]
fn a_wrong_limit_is_named_on_the_config_and_stops_its_kinds_writes() {
    let world = World::new(Door::InProcess);
    let (bucket, doomed) =
        (world.make("Bucket", "old", json!({})), world.make("Bucket", "doomed", json!({})));
    let (name, _) = (bucket.external_name(), doomed.ready());
    limit(&world, json!([quota_limit(), {"kind": "Bucket", "path": "quota.maxSize", "max": 1}]));
    let named = "spec.limits[1].path: quota.maxSize";
    assert_has(world.make("Bucket", "new", json!({"quotas": {"maxSize": 1}})).fails_with("OverLimit"), named);
    assert_has(bucket.set(json!({"website": {"enabled": true}})).fails_with("OverLimit"), named);
    outside(&name, "/websiteAccess", false);
    doomed.delete().until_gone();
    world.make("AccessKey", "other-kind", json!({})).ready();

    // A provider that serves some namespaces only never writes a cluster config's status.
    let config =
        world.home.sibling("ProviderConfig", "own").apply(json!({"spec": world.garage_config(None)}));
    for (limit, named) in [
        (json!({"kind": "Bucket", "path": "quota", "max": 1}), "spec.limits[0].path"),
        (json!({"kind": "Buckets", "path": "quotas.maxSize", "max": 1}), "spec.limits[0].kind"),
        (json!({"kind": "Bucket", "path": "quotas.maxObjects", "max": "many"}), "spec.limits[0].max"),
    ] {
        config.patch(json!({"spec": {"limits": [limit]}})).until(named, |it| {
            let healthy = condition(it, "Healthy");
            healthy["status"] == "False" && healthy["message"].as_str().is_some_and(|it| it.contains(named))
        });
    }
}
