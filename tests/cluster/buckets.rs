//! A Bucket's fields, from the spec to Garage and back.

use rig::{Fault, Garage, eventually};
use serde_json::{Value, json};

use crate::support::{Door, World, assert_has};

crate::through_both_doors! {
    a_plain_bucket_costs_one_call_and_four_writes,
    a_quota_is_repaired_filled_in_and_cleared,
    a_website_is_turned_on_changed_and_turned_off,
    init_provider_applies_once,
    a_garage_that_answers_nonsense_makes_and_releases_nothing,
    the_brake_stops_an_update_that_never_takes,
    a_bucket_that_vanishes_is_made_again_with_a_warning_if_it_says_so,
}

#[track_caller]
pub fn outside(name: &str, pointer: &str, expected: impl Into<Value>) {
    let expected = expected.into();
    eventually(&format!("{pointer} of the bucket to be {expected}"), || {
        let bucket = Garage::shared().bucket(name).unwrap_or_default();
        if *bucket.pointer(pointer).unwrap_or(&Value::Null) == expected {
            Ok(())
        } else {
            Err(bucket.to_string())
        }
    });
}

pub fn by_hand(name: &str, call: &str, body: Value) {
    let id = Garage::shared().bucket(name).expect("the bucket exists")["id"].clone();
    Garage::shared().post(&format!("{call}?id={}", id.as_str().expect("an id")), &body).success();
}

fn a_plain_bucket_costs_one_call_and_four_writes(door: Door) {
    let world = World::unpolled(door);
    world.make("Bucket", "first", json!({})).event("CreatedExternalResource");
    world.home.sibling("Bucket", "first").ready();
    world.forget_calls();

    let bucket = world.make("Bucket", "photos", json!({}));
    let name = bucket.external_name();
    world.make("Bucket", "last", json!({})).ready();

    let garage_calls = world.garage.calls();
    assert_eq!(garage_calls.iter().map(|call| &call.path).collect::<Vec<_>>(), ["/v2/CreateBucket"; 2]);
    let is_ours = |call: &&rig::Call| format!("{}{}", call.path, call.body).contains("photos");
    let writes = world.kube.writes();
    assert_eq!(
        writes.iter().filter(is_ours).filter(|call| !call.path.contains("/secrets")).count(),
        4,
        "{writes:#?}"
    );
    assert_eq!(bucket.get()["metadata"]["generation"], 1, "the spec is never written");
    assert!(name.starts_with("photos-") && name.len() == "photos-".len() + 24, "{name}");
    let expected = [("bucket", &name), ("endpoint", &Garage::shared().s3_url), ("region", &"garage".into())];
    assert_eq!(bucket.data(), expected.map(|(key, value)| (key.into(), value.clone())).into());

    bucket.delete().until_gone();
    assert_eq!(Garage::shared().bucket(&name), None);
}

fn a_quota_is_repaired_filled_in_and_cleared(door: Door) {
    let world = World::new(door);
    let bucket = world.make("Bucket", "photos", json!({"quotas": {"maxSize": "1.5Gi"}}));
    let name = bucket.external_name();
    outside(&name, "/quotas/maxSize", 1_610_612_736);

    by_hand(&name, "UpdateBucket", json!({"quotas": {"maxSize": 5, "maxObjects": 70}}));
    outside(&name, "/quotas", json!({"maxSize": 1_610_612_736, "maxObjects": 70}));
    bucket.shows("/spec/forProvider/quotas", json!({"maxSize": "1.5Gi", "maxObjects": 70}));
    assert_eq!(bucket.event("UpdatedExternalResource"), r#"quotas.maxSize: 5 -> "1.5Gi""#);

    bucket.set(json!({"quotas": {"maxSize": null}}));
    outside(&name, "/quotas", json!({"maxSize": null, "maxObjects": 70}));
    bucket.shows("/status/managedPaths", json!(["quotas.maxObjects"]));
    world.assert_quiet();
    assert_eq!(bucket.ready()["spec"]["forProvider"], json!({"quotas": {"maxObjects": 70}}));
}

fn a_website_is_turned_on_changed_and_turned_off(door: Door) {
    let world = World::new(door);
    let bucket =
        world.make("Bucket", "site", json!({"website": {"enabled": true, "errorDocument": "404.html"}}));
    let name = bucket.external_name();
    bucket.shows("/spec/forProvider/website/indexDocument", "index.html");
    outside(&name, "/websiteConfig/errorDocument", "404.html");

    bucket.set(json!({"website": {"errorDocument": null, "indexDocument": "home.html"}}));
    outside(&name, "/websiteConfig/indexDocument", "home.html");
    outside(&name, "/websiteConfig/errorDocument", Value::Null);

    bucket.set(json!({"website": {"enabled": false}}));
    outside(&name, "/websiteAccess", false);
    world.assert_quiet();
}

fn init_provider_applies_once(door: Door) {
    let world = World::new(door);
    let initial = json!({"spec": {"initProvider": {"quotas": {"maxSize": 1000, "maxObjects": 1}}}});
    // The create is cut off between making the bucket and giving it its values.
    world
        .garage
        .intercept(|call| call.path.contains("UpdateBucket").then(|| Fault::Refuse(500, String::new())));
    let bucket = world.make_with("Bucket", "photos", json!({"quotas": {"maxObjects": 2}}), initial);
    eventually("three tries", || {
        world
            .garage
            .writes()
            .iter()
            .filter(|call| call.path.contains("UpdateBucket"))
            .nth(2)
            .map(drop)
            .ok_or(())
    });
    world.garage.heal();
    let name = bucket.external_name();
    outside(&name, "/quotas", json!({"maxSize": 1000, "maxObjects": 2}));

    by_hand(&name, "UpdateBucket", json!({"quotas": {"maxSize": 7, "maxObjects": 2}}));
    bucket.shows("/status/atProvider/quotas/maxSize", 7);
    world.assert_quiet();
    assert_eq!(bucket.get()["spec"]["forProvider"], json!({"quotas": {"maxObjects": 2}}));
}

fn a_garage_that_answers_nonsense_makes_and_releases_nothing(door: Door) {
    let world = World::new(door);
    let (doomed, wanted) = (world.make("Bucket", "doomed", json!({})), world.unique("wanted"));
    let name = doomed.external_name();
    let faults: [fn() -> Fault; 7] = [
        || Fault::Refuse(404, "<html>secret-page</html>".into()),
        || Fault::Refuse(404, r#"{"code": "NoSuchAccessKey", "message": ""}"#.into()),
        || Fault::Refuse(200, "{}".into()),
        || Fault::Refuse(429, String::new()),
        || Fault::Refuse(500, r#"{"code": "NoSuchBucket", "message": ""}"#.into()),
        || Fault::CutShort,
        || Fault::LoseReply,
    ];
    world.garage.intercept(move |_| Some(faults[0]()));
    doomed.delete();
    let new = world.make("Bucket", "new", json!({"nameOverride": wanted}));
    assert!(!new.fails_with("ReconcileError").contains("secret-page"));
    for fault in faults {
        world.garage.intercept(move |_| Some(fault()));
        world.await_reads(3);
        assert_has(doomed.fails_with("ReconcileError"), "observe failed: ");
    }
    assert!(world.garage.writes().iter().all(|call| call.body["globalAlias"] == name));

    world.garage.heal();
    doomed.until_gone();
    assert_eq!(new.external_name(), wanted);
}

fn the_brake_stops_an_update_that_never_takes(door: Door) {
    let world = World::new(door);
    let bucket = world.make("Bucket", "photos", json!({"quotas": {"maxObjects": 1}}));
    bucket.ready();
    world.forget_calls();
    world
        .garage
        .intercept(|_| Some(Fault::Rewrite(Box::new(|reply| reply["quotas"]["maxObjects"] = 9.into()))));
    assert_has(bucket.fails_with("NotConverging"), "quotas.maxObjects: 9 -> 1");
    assert_eq!(world.garage.writes().len(), 3);
    world.assert_quiet();

    bucket.set(json!({"quotas": {"maxObjects": 2}}));
    assert_has(bucket.fails_with("NotConverging"), "9 -> 2");
    assert_eq!(world.garage.writes().len(), 3, "a new spec gets three more tries");
    world.garage.heal();
    assert_eq!(bucket.ready()["status"]["brake"], Value::Null);
}

fn a_bucket_that_vanishes_is_made_again_with_a_warning_if_it_says_so(door: Door) {
    let world = World::new(door);
    let recreate = json!({"spec": {"onVanished": "Recreate"}});
    let bucket = world.make_with("Bucket", "photos", json!({"quotas": {"maxObjects": 3}}), recreate);
    let (name, id) = (bucket.external_name(), bucket.get()["status"]["atProvider"]["id"].clone());
    by_hand(&name, "DeleteBucket", json!({}));
    bucket.event("ExternalResourceVanished");
    outside(&name, "/quotas/maxObjects", 3);
    bucket.until("show the new id", |it| it["status"]["atProvider"]["id"] != id);
}

#[test]
fn bad_values_are_refused_at_apply_time() {
    let world = World::unpolled(Door::InProcess);
    for (fields, field) in [
        (json!({"nameOverride": "Upper"}), "nameOverride"),
        (json!({"nameOverride": "10.0.0.1"}), "IP address"),
        (json!({"nameOverride": "a.xn--b"}), "xn--"),
        (json!({"quotas": {"maxObjects": -1}}), "maxObjects"),
        (json!({"quotas": {"maxSize": -1}}), "maxSize"),
        (json!({"quotas": {"maxSize": "10 bananas"}}), "maxSize"),
        (json!({"quotas": {"maxSize": 1_i64 << 53}}), "maxSize"),
        (json!({"quota": {}}), "quota"),
    ] {
        assert_has(world.refusal("Bucket", fields), field);
    }
    let plain = world.make("Bucket", "plain", json!({}));
    let named = world.make("Bucket", "named", json!({"nameOverride": world.unique("exact")}));
    for (bucket, value) in [(&plain, json!("added")), (&named, json!("changed")), (&named, Value::Null)] {
        let patched = bucket.try_patch("", &json!({"spec": {"forProvider": {"nameOverride": value}}}));
        assert_has(patched.unwrap_err().body.to_string(), "cannot be changed, added or removed");
    }
    let removed = named.try_patch("", &json!({"spec": null}));
    assert_has(removed.unwrap_err().body.to_string(), "cannot be changed, added or removed");

    let huge = world.make("Bucket", "huge", json!({"quotas": {"maxSize": "9Ei"}}));
    assert_has(huge.fails_with("InvalidSpec"), "spec.forProvider.quotas.maxSize");
    huge.delete().until_gone();
}

#[test]
fn a_quota_costs_one_write_and_is_ours_to_remove_after_a_crash() {
    let (world, fields) = (World::unpolled(Door::InProcess), json!({"quotas": {"maxObjects": 7}}));
    world.forget_calls();
    world.make("Bucket", "whole", fields.clone()).ready();
    assert_eq!(world.kube.writes().len(), 6, "{:#?}", world.kube.writes());

    world.kube.intercept(|call| {
        let is_last_write = call.path.contains("/cut/status") && call.body.to_string().contains("atProvider");
        is_last_write.then_some(rig::Fault::Hang)
    });
    let bucket = world.make("Bucket", "cut", fields);
    let name = eventually("its Secret", || bucket.data().remove("bucket").ok_or(()));
    world.provider.process.kill();
    let quota = || Garage::shared().bucket(&name).unwrap()["quotas"]["maxObjects"].take();
    assert_eq!((quota(), &bucket.get()["status"]["atProvider"]), (json!(7), &json!(null)));
    world.kube.heal();
    bucket.set(json!({"quotas": null}));
    world.provider.restart();
    bucket.ready();
    assert_eq!(quota(), json!(null));
}
