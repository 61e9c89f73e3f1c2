//! Keys, grants and rotation.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use rig::{Garage, S3, eventually};
use serde_json::{Value, json};

use crate::{
    ownership::named,
    support::{Door, Object, World, assert_has},
};

crate::through_both_doors!(one_secret_is_all_that_an_app_needs, a_rotation_fails_no_request);

pub const ROTATE: &str = "stowage.crossplane.io/rotate";

pub struct Trio {
    pub bucket: Object,
    pub key: Object,
    pub access: Object,
}

impl Trio {
    /// The grant comes first, so that it has to wait.
    pub fn new(world: &World, name: &str, key_fields: Value) -> Self {
        let (bucket, key) = (format!("{name}-bucket"), format!("{name}-key"));
        let fields = json!({"bucketRef": {"name": bucket}, "accessKeyRef": {"name": key}, "permissions": {"read": true, "write": true}});
        let access = world.make("BucketAccess", name, fields);
        Self {
            access,
            key: world.make("AccessKey", &key, key_fields),
            bucket: world.make("Bucket", &bucket, json!({})),
        }
    }

    #[track_caller]
    pub fn s3(&self) -> S3 {
        self.access.ready();
        S3(self.access.data())
    }
}

/// What Garage says that a key may do in its one bucket.
pub fn permissions(key: &str) -> Value {
    Garage::shared().key(key).unwrap_or_default()["buckets"][0]["permissions"].clone()
}

#[track_caller]
pub fn switched(access: &Object, old: &str) -> String {
    eventually("the Secret to switch", || {
        access.data().remove("AWS_ACCESS_KEY_ID").filter(|id| id != old).ok_or(())
    })
}

fn one_secret_is_all_that_an_app_needs(door: Door) {
    let world = World::unpolled(door);
    let trio = Trio::new(&world, "app", json!({}));
    let s3 = trio.s3();
    assert!(world.garage.calls().len() <= 9, "{:#?}", world.garage.calls());
    s3.put("greeting", "hello").unwrap();
    assert_eq!(s3.get("greeting").unwrap(), "hello");

    let by_hand =
        Garage::shared().post("CreateKey", &json!({"name": "by hand"})).success()["accessKeyId"].take();
    let bucket_id = trio.bucket.get()["status"]["atProvider"]["id"].take();
    let grant = json!({"bucketId": bucket_id, "accessKeyId": by_hand, "permissions": {"owner": true}});
    Garage::shared().post("AllowBucketKey", &grant).success();
    trio.bucket.annotate("example.com/wake", "up");

    trio.access.set(json!({"permissions": {"write": false}, "localAlias": "data"}));
    let s3 = trio.s3();
    assert_eq!(s3.0["BUCKET_NAME"], "data");
    assert_has(s3.put("greeting", "goodbye").unwrap_err(), "403");
    assert_eq!(s3.get("greeting").unwrap(), "hello");
    trio.access.set(json!({"permissions": {"read": null, "write": true}, "localAlias": null})).ready();
    let id = trio.key.external_name();
    assert_eq!(permissions(&id), json!({"read": false, "write": true, "owner": false}));
    assert_eq!(trio.s3().0["BUCKET_NAME"], trio.bucket.external_name());

    let by_name =
        json!({"bucket": trio.bucket.external_name(), "accessKeyId": id, "permissions": {"owner": true}});
    let second = world.make("BucketAccess", "second", by_name);
    second.fails_with("Conflict");
    second.delete().until_gone();
    assert_eq!(permissions(&id)["write"], true);

    trio.access.delete().until_gone();
    assert_eq!(
        (permissions(&id), &permissions(by_hand.as_str().unwrap())["owner"]),
        (Value::Null, &json!(true))
    );
}

fn a_rotation_fails_no_request(door: Door) {
    let world = World::unpolled(door);
    let trio = Trio::new(&world, "app", json!({"allowCreateBucket": true}));
    trio.access.set(json!({"localAlias": "data"}));
    let old = trio.s3();
    old.put("greeting", "hello").unwrap();
    let (old_id, is_over) = (&old.0["AWS_ACCESS_KEY_ID"], AtomicBool::new(false));
    thread::scope(|scope| {
        let client = scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                assert_eq!(S3(trio.access.data()).get("greeting").unwrap(), "hello");
            }
        });
        let rotate = scope.spawn(|| {
            trio.key.annotate(ROTATE, "1");
            let new_id = switched(&trio.access, old_id);
            assert_eq!(switched(&trio.key, old_id), new_id);
            eventually("the overlap", || {
                Garage::shared().key(old_id).unwrap()["expiration"].as_str().map(drop).ok_or(())
            });
            old.put("during", "the overlap").unwrap();

            trio.access.set(json!({"permissions": {"write": false}})).ready();
            assert_eq!([&permissions(old_id)["write"], &permissions(&new_id)["write"]], [false, false]);
            trio.key
                .set(json!({"rotation": {"overlap": "1s"}}))
                .shows("/status/atProvider/previousAccessKeyId", Value::Null);
            assert_eq!(Garage::shared().key(&new_id).unwrap()["permissions"]["createBucket"], true);
        });
        let rotated = rotate.join();
        is_over.store(true, Ordering::Relaxed);
        assert!(rotated.and(client.join()).is_ok());
    });
    assert_eq!(Garage::shared().key(old_id), None);
    assert_has(old.get("greeting").unwrap_err(), "403");
}

#[test]
fn a_key_is_rotated_by_age_and_deleted_with_its_forerunner() {
    let world = World::unpolled(Door::InProcess);
    let key = world.make(
        "AccessKey",
        &world.unique("aging"),
        json!({"rotation": {"every": "2s", "overlap": "1s"}}),
    );
    let first = key.external_name();
    let second = switched(&key, &first);
    switched(&key, &second);
    key.delete().until_gone();
    assert!(Garage::shared().listed("ListKeys", &first[..20]).is_empty());
}

#[test]
fn a_key_keeps_its_secret_follows_its_spec_and_comes_back_under_a_new_id() {
    let world = World::new(Door::InProcess);
    let key = world.make(
        "AccessKey",
        "app",
        json!({"expiration": "2099-01-01T01:00:00.123456+01:00", "allowCreateBucket": true}),
    );
    let (id, secret) = (key.external_name(), key.data());
    assert_eq!(Garage::shared().key(&id).unwrap()["expiration"], "2099-01-01T00:00:00.123Z");
    world.assert_quiet();
    key.sibling("Secret", "app").delete();
    eventually("the same Secret", || (key.data() == secret).then_some(()).ok_or(()));

    key.set(json!({"expiration": null, "allowCreateBucket": null})).ready();
    let outside = Garage::shared().key(&id).unwrap();
    assert_eq!(
        (&outside["expiration"], &outside["permissions"]["createBucket"]),
        (&Value::Null, &json!(false))
    );

    Garage::shared().post(&format!("DeleteKey?id={id}"), &json!({})).success();
    assert!(Garage::shared().key(&switched(&key, &id)).is_some());
    key.event("ExternalResourceVanished");
    let everything = format!("{}{}", key.get(), world.provider.process.log());
    assert!(!everything.contains(&secret["AWS_SECRET_ACCESS_KEY"]));
}

#[test]
fn an_adopted_key_keeps_its_name_and_its_secret() {
    let world = World::unpolled(Door::InProcess);
    world.reconfigure(json!({"allowAdoption": true}));
    let legacy = Garage::shared().post("CreateKey", &json!({"name": "the old app"})).success();
    let id = legacy["accessKeyId"].as_str().unwrap();
    let mut extra = named(id);
    extra["metadata"]["annotations"][ROTATE] = "long ago".into();
    let key = world.make_with("AccessKey", "app", json!({}), extra);
    assert_eq!(key.external_name(), id);
    assert_eq!(key.data()["AWS_SECRET_ACCESS_KEY"], legacy["secretAccessKey"]);
    assert!(Garage::shared().key(id).unwrap()["name"].as_str().unwrap().starts_with("the old app app-"));
    switched(key.annotate(ROTATE, "now"), id);
}

#[test]
fn bad_keys_and_grants_are_refused() {
    let world = World::unpolled(Door::InProcess);
    let grant =
        |permissions| json!({"bucket": "abc", "accessKeyRef": {"name": "key"}, "permissions": permissions});
    assert_has(
        world.refusal("BucketAccess", grant(json!({"read": false}))),
        "at least one of read, write and owner",
    );
    assert_has(world.refusal("AccessKey", json!({"rotation": {"every": "monthly"}})), "rotation.every");
    assert_has(world.refusal("AccessKey", json!({"expiration": "tomorrow"})), "expiration");
    let hasty = world.make("AccessKey", "hasty", json!({"rotation": {"every": "5m"}}));
    assert_has(hasty.fails_with("InvalidSpec"), "longer than rotation.overlap");

    let access = world.make("BucketAccess", "app", grant(json!({"read": true})));
    assert_has(access.fails_with("WaitingForReference"), "/key to exist");
    let repointed =
        access.try_patch("", &json!({"spec": {"forProvider": {"accessKeyRef": {"name": "other"}}}}));
    assert_has(repointed.unwrap_err().body.to_string(), "cannot be changed");
    assert!(access.data().is_empty());
    access.delete().until_gone();
}

#[test]
fn a_template_may_give_the_regions_second_name_a_value_of_its_own() {
    let world = World::unpolled(Door::InProcess);
    let key = world.make("AccessKey", "key", json!({}));
    for (data, expected) in [(json!({"AWS_DEFAULT_REGION": "mine"}), "mine"), (Value::Null, "garage")] {
        key.patch(json!({"spec": {"connectionSecretTemplate": {"data": data}}})).ready();
        assert_eq!(key.data()["AWS_DEFAULT_REGION"], expected);
    }
}

#[test]
fn a_grant_is_not_left_behind_when_its_key_is_replaced() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    let old = trio.s3().0["AWS_ACCESS_KEY_ID"].clone();
    trio.key.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).delete().until_gone();
    world.make("AccessKey", &trio.key.name, json!({}));
    assert_has(trio.access.fails_with("Conflict"), &old);
    trio.access.delete().until_gone();
    assert_eq!(permissions(&old), Value::Null);
}
