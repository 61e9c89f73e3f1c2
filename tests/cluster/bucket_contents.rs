//! CORS, lifecycle rules and `forceDestroy`.

use rig::Garage;
use serde_json::{Value, json};

use crate::{
    buckets::outside,
    keys::Trio,
    support::{Door, World, assert_has},
};

#[test]
fn rules_converge_where_garage_has_them_and_say_unsupported_where_not() {
    let world = World::new(Door::InProcess);
    assert_has(world.refusal("Bucket", json!({"lifecycleRules": [{"expiration": {"days": 0}}]})), "days");
    let fields = json!({
        "quotas": {"maxObjects": 1},
        "corsRules": [{"allowedOrigins": ["*"], "allowedMethods": ["GET", "PUT"], "maxAgeSeconds": 60}],
        "lifecycleRules": [
            {"filter": {"prefix": "tmp/", "objectSizeLessThan": 9}, "expiration": {"days": 7}},
            {"id": "old", "status": "Disabled", "filter": {"prefix": "a"}, "expiration": {"date": "2040-01-01"}},
            {"abortIncompleteMultipartUpload": {"daysAfterInitiation": 1}},
        ],
    });
    let bucket = world.make("Bucket", "site", fields);
    let name = bucket.shows("/status/atProvider/quotas/maxObjects", 1)["status"]["atProvider"]["name"].take();
    let name = name.as_str().unwrap();
    if Garage::is_newest() {
        bucket.ready();
        outside(name, "/corsRules/0/AllowedMethod", json!(["GET", "PUT"]));
        outside(name, "/lifecycleRules/0/Filter/And/Prefix", "tmp/");
    } else {
        assert_has(bucket.fails_with("Unsupported"), "corsRules, which needs Garage 2.3");
    }
    world.assert_quiet();

    bucket.set(json!({"quotas": {"maxObjects": 2}, "corsRules": null, "lifecycleRules": []})).ready();
    outside(name, "/quotas/maxObjects", 2);
    outside(name, "/corsRules", Value::Null);
    outside(name, "/lifecycleRules", Value::Null);
}

#[test]
fn objects_block_deletion_until_it_is_forced() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, &world.unique("full"), json!({}));
    let (s3, name) = (trio.s3(), trio.bucket.external_name());
    // rclone sends a control picture as the control character itself.
    for key in ["plain", "a b+c&<d>%41", "dir/ü", "bell␇", "trailing "] {
        s3.put(key, "data").unwrap();
    }
    trio.bucket.delete();
    trio.bucket
        .until("count them", |it| it["status"].to_string().contains("holds 5 objects and 0 unfinished"));
    assert_has(trio.bucket.fails_with("DeletionBlocked"), "forceDestroy");

    trio.bucket.set(json!({"forceDestroy": true})).until_gone();
    assert_eq!(Garage::shared().bucket(&name), None);
    assert!(Garage::shared().listed("ListKeys", &name).is_empty());
    trio.access.delete().until_gone();
}
