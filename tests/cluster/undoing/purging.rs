//! When kept data goes, and when it must not.

use rig::{Fault, Garage, eventually};
use serde_json::{Value, json};

use super::{Shop, annotated, filled_bucket, put, read};
use crate::{
    support::{Door, Object, Setup, World, assert_has},
    vanishing::{EXTERNAL_NAME, RECREATE, halts},
};

crate::through_both_doors!(what_is_kept_costs_no_call_until_it_is_purged);

fn what_is_kept_costs_no_call_until_it_is_purged(door: Door) {
    let world = Setup { door, keep_deleted: None, ..Setup::default() }.start().configured().with_sql();
    let (shop, clock) = (Shop::open(&world, &world.home), world.make("Bucket", "clock", json!({})));
    let (bucket, polled) = (shop.get("Bucket").external_name(), clock.external_name());
    shop.delete();
    world.home.let_days_pass(6);
    world.provider.restart();
    world.await_reads(6);
    world.forget_calls();
    world.await_reads(12);
    let calls = [world.garage.calls(), world.sql().proxy.calls()].concat();
    let is_a_check = |path: &str| ["Token", "token", "maxResults=1"].iter().any(|it| path.contains(it));
    assert!(calls.iter().all(|it| it.path.contains(&polled) || is_a_check(&it.path)), "{calls:#?}");

    world.home.let_days_pass(2);
    shop.objects().for_each(Object::until_nothing_is_kept);
    assert!(Garage::shared().bucket(&bucket).is_none() && world.sql().names("").is_empty());
    eventually("the garbage collector", || {
        let all = world
            .home
            .cluster
            .api
            .get("/apis/stowage.m.crossplane.io/v1beta1/deletedresources")
            .body
            .to_string();
        if all.contains(&format!("\"{}\"", world.home.name)) { Err(all) } else { Ok(()) }
    });
}

fn kept_bucket(world: &World, name: &str, fields: Value) -> (Object, String) {
    let (bucket, outside) = filled_bucket(world, name, fields);
    bucket.delete().until_gone();
    (bucket.record().unwrap(), outside)
}

#[test]
fn a_bucket_with_objects_is_never_purged_unforced_and_can_still_be_restored() {
    let world = World::keeping(Door::InProcess);
    let (record, name) = kept_bucket(&world, "photos", json!({}));
    world.home.let_days_pass(8);
    assert_has(record.fails_with("DeletionBlocked"), "forceDestroy");
    assert_eq!(world.make("Bucket", "photos", json!({})).external_name(), name);
    assert_eq!(read(&name), "hello");
}

#[test]
fn a_wrong_clock_a_missing_field_and_a_live_resource_each_hold_a_purge() {
    let world = World::keeping(Door::InProcess);
    let forced = json!({"forceDestroy": true});
    let (record, name) = kept_bucket(&world, "photos", forced.clone());
    let saved = record.get()["spec"]["resource"].take();

    // The provider's clock says that the time has come, and the API server's does not.
    world
        .kube
        .intercept(|call| (call.path == "/version").then_some(Fault::Dated("Mon, 01 Jan 2001 00:00:00 GMT")));
    world.home.let_days_pass(8);
    eventually("a look at the time", || {
        world.kube.calls().iter().find(|it| it.path == "/version").map(drop).ok_or(())
    });
    record.until("answer", |it| {
        it["status"]["conditions"][0]["observedGeneration"] == it["metadata"]["generation"]
    });
    assert_eq!(read(&name), "hello");

    record.patch(json!({"spec": {"resource": {"spec": {"managementPolicies": null}}}}));
    assert_has(record.fails_with("InvalidSpec"), "spec.resource.spec.managementPolicies");
    world.kube.heal();
    let mut paused = annotated(EXTERNAL_NAME, &*name);
    paused["spec"]["managementPolicies"] = json!([]);
    let claimant = world.make_with("Bucket", "other", json!({}), paused);
    record.patch(json!({"spec": {"resource": saved}}));
    assert_has(record.fails_with("Conflict"), "other names the same data");
    assert_eq!(read(&name), "hello");

    claimant.delete();
    eventually("the purge", || Garage::shared().bucket(&name).map_or(Ok(()), Err));

    let (record, name) = kept_bucket(&world, "forgotten", forced);
    record.delete().until_gone();
    assert_has(world.make("Bucket", "forgotten", json!({})).fails_with("Conflict"), &name);
    assert_eq!(read(&name), "hello");
}

#[test]
fn a_time_that_cannot_be_read_is_refused_and_deletes_nothing() {
    let world = World::unpolled(Door::InProcess);
    let (bucket, name) = filled_bucket(&world, "photos", json!({"forceDestroy": true}));
    for text in ["", "7", "a week", "-1d"] {
        for object in [&bucket, &world.config] {
            assert_has(
                object.try_patch("", &json!({"spec": {"keepDeleted": text}})).unwrap_err().body.to_string(),
                "keepDeleted",
            );
        }
    }
    assert_has(
        bucket.patch(json!({"spec": {"keepDeleted": "9999d"}})).delete().fails_with("InvalidSpec"),
        "spec.keepDeleted",
    );
    assert_eq!(read(&name), "hello");
    bucket.patch(json!({"spec": {"keepDeleted": "1h"}})).until_gone();
    assert!(bucket.record().is_some(), "the resource's time overrides the config's");
}

#[test]
fn a_forged_resource_neither_purges_nor_frees_another_namespaces_data() {
    let world = World::keeping(Door::InProcess);
    let (victim, name) = filled_bucket(&world, "photos", json!({"forceDestroy": true}));
    let status = victim.get()["status"].take();
    victim.delete().until_gone();
    let mut extra = annotated(EXTERNAL_NAME, &*name);
    extra["metadata"]["finalizers"] = json!(["finalizer.managedresource.crossplane.io"]);
    extra["spec"]["managementPolicies"] = json!(["Observe"]);
    let thief = world.make_in(&world.away, "Bucket", "photos", json!({"forceDestroy": true}), extra);
    thief.fails_with("Conflict");
    thief.try_patch("/status", &json!({"status": status})).unwrap();
    thief.delete().until_gone();
    let due = json!({"spec": {"purgeAfter": "2001-01-01T00:00:00Z", "resource": {"spec": {"managementPolicies": ["*"]}}}});
    thief.record().unwrap().patch(due);
    thief.until_nothing_is_kept();
    assert!(victim.record().is_some());
    assert_eq!(read(&name), "hello");
}

#[test]
fn a_purge_stops_for_a_restore_which_then_says_that_data_may_be_missing() {
    let world = World::keeping(Door::InProcess);
    let (record, name) = kept_bucket(&world, "photos", json!({"forceDestroy": true}));
    world
        .garage
        .intercept(|call| call.path.contains("DeleteBucket").then(|| Fault::Refuse(500, "injected".into())));
    world.home.let_days_pass(8);
    record.fails_with("ReconcileError");
    let bucket = world.make("Bucket", "photos", json!({}));
    assert_has(halts(&bucket, "Vanished"), "purge had begun");
    record.fails_with("Conflict");
    world.garage.heal();
    put(&name, "the rest");
    assert_eq!(bucket.annotate(RECREATE, "1").external_name(), name);
    bucket.until_nothing_is_kept();
    assert_eq!(read(&name), "the rest");
}

#[test]
fn a_shard_leaves_the_records_of_other_namespaces_alone() {
    let (world, shard) = (World::keeping(Door::InProcess), World::keeping(Door::InProcess));
    let (record, name) = kept_bucket(&world, "photos", json!({"forceDestroy": true}));
    assert!(world.provider.process.terminate().success());
    world.home.let_days_pass(8);
    let (own, own_name) = kept_bucket(&shard, "photos", json!({"forceDestroy": true}));
    shard.home.let_days_pass(8);
    own.until_gone();
    assert!(Garage::shared().bucket(&own_name).is_none() && record.find().is_some());
    assert_eq!(read(&name), "hello");
}
