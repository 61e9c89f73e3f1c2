//! The stories of the Garage kinds.

use rig::{Garage, S3, eventually};
use serde_json::json;

use super::{Runs, sweep};
use crate::{
    buckets::outside,
    credentials::{rename_secret, secrets_of},
    keys::{ROTATE, Trio, permissions, switched},
    ownership::{named, strangers_bucket},
    support::{Door, World},
};

crate::through_both_doors!(a_bucket_with_an_exact_name);

fn a_bucket_with_an_exact_name(door: Door) {
    let (world, garage) = (World::unpolled(door), Garage::shared());
    let bystander = strangers_bucket(&world.unique("bystander"));
    sweep(&world, &if door == Door::InProcess { Runs::all() } else { Runs::slice(6) }, |run| {
        let name = run.name.clone();
        let bucket = run.phase(|| {
            let bucket =
                world.make("Bucket", &name, json!({"nameOverride": name, "quotas": {"maxObjects": 1}}));
            assert_eq!(bucket.external_name(), name);
            bucket
        });
        assert_eq!(garage.listed("ListBuckets", &name).len(), 1);
        assert_eq!(bucket.data()["bucket"], name);
        run.phase(|| bucket.set(json!({"quotas": {"maxObjects": null, "maxSize": 2}})).ready());
        outside(&name, "/quotas", json!({"maxObjects": null, "maxSize": 2}));
        run.phase(|| bucket.delete().until_gone());
        assert!(garage.listed("ListBuckets", &name).is_empty());
    });
    assert_eq!(garage.bucket(&world.unique("bystander")), Some(bystander));
}

#[test]
fn a_key_through_a_rotation() {
    let (world, garage) = (World::unpolled(Door::InProcess), Garage::shared());
    let bucket = world.make("Bucket", "bucket", json!({}));
    sweep(&world, &Runs::slice(5), |run| {
        let name = run.name.clone();
        let fields = json!({"rotation": {"overlap": "0s"}, "allowCreateBucket": true});
        let (key, first) = run.phase(|| {
            let key = world.make("AccessKey", &name, fields);
            (key.clone(), key.external_name())
        });
        assert_eq!(garage.listed("ListKeys", &name).len(), 1);
        let grant = json!({"bucketRef": {"name": bucket.name}, "accessKeyRef": {"name": name}, "permissions": {"write": true}, "localAlias": "data"});
        let access = world.make("BucketAccess", &format!("{name}-access"), grant);
        access.ready();
        run.phase(|| key.set(json!({"allowCreateBucket": null})).ready());
        let second = run.phase(|| {
            key.annotate(ROTATE, "1");
            let second = switched(&access, &first);
            eventually("the rotation to end", || {
                garage.key(&second).filter(|it| !it["name"].to_string().contains("after")).ok_or(())
            });
            second
        });
        assert_eq!((key.external_name(), garage.listed("ListKeys", &name).len()), (second.clone(), 1));
        assert_eq!(garage.key(&second).unwrap()["permissions"]["createBucket"], false);
        assert_eq!(key.data()["AWS_SECRET_ACCESS_KEY"], access.data()["AWS_SECRET_ACCESS_KEY"]);
        S3(access.data()).put("proof", "it works").unwrap();
        access.delete().until_gone();
        run.phase(|| key.delete().until_gone());
        assert!(garage.listed("ListKeys", &name).is_empty());
    });
}

#[test]
fn a_grant() {
    let world = World::unpolled(Door::InProcess);
    world.make("Bucket", "bucket", json!({})).ready();
    let key = world.make("AccessKey", "key", json!({})).external_name();
    sweep(&world, &Runs::slice(5), |run| {
        let fields = json!({"bucketRef": {"name": "bucket"}, "accessKeyRef": {"name": "key"}, "permissions": {"write": true}, "localAlias": "old"});
        let name = run.name.clone();
        let access = run.phase(|| {
            let access = world.make("BucketAccess", &name, fields);
            access.ready();
            access
        });
        S3(access.data()).put("proof", "it works").unwrap();
        run.phase(|| {
            access.set(json!({"permissions": {"read": true, "write": null}, "localAlias": "new"})).ready()
        });
        assert_eq!(permissions(&key), json!({"read": true, "write": false, "owner": false}));
        assert_eq!(Garage::shared().key(&key).unwrap()["buckets"][0]["localAliases"], json!(["new"]));
        let before = access.data();
        let secret = run.phase(|| rename_secret(&access, &format!("{name}-new")));
        assert_eq!((secret.data(), secrets_of(&access)), (before, vec![secret.name]));
        run.phase(|| access.delete().until_gone());
        assert!(Garage::shared().listed("ListBuckets", &key).is_empty() && permissions(&key).is_null());
    });
}

#[test]
fn a_forced_deletion() {
    let (world, garage) = (World::unpolled(Door::InProcess), Garage::shared());
    sweep(&world, &Runs::slice(4), |run| {
        let trio = Trio::new(&world, &run.name, json!({}));
        trio.s3().put("object", "data").unwrap();
        [&trio.access, &trio.key].iter().for_each(|object| object.delete().until_gone());
        trio.bucket.set(json!({"forceDestroy": true})).ready();
        run.phase(|| trio.bucket.delete().until_gone());
        assert!(
            garage.listed("ListBuckets", &run.name).is_empty()
                && garage.listed("ListKeys", &run.name).is_empty()
        );
    });
}

/// Whatever fails, a thief is told no, and deleting the attempt deletes nothing.
#[test]
fn a_thief() {
    let (world, garage) = (World::unpolled(Door::InProcess), Garage::shared());
    let name = world.make("Bucket", "victim", json!({})).external_name();
    let before = garage.bucket(&name);
    sweep(&world, &Runs::slice(3), |run| {
        let mut extra = named(&name);
        extra["metadata"]["finalizers"] = json!(["finalizer.managedresource.crossplane.io"]);
        let thief = world.away.sibling("Bucket", &run.name);
        run.phase(|| {
            thief
                .apply(world.body("loot", json!({"quotas": {"maxObjects": 0}}), extra))
                .fails_with("Conflict")
        });
        run.phase(|| thief.delete().until_gone());
        assert_eq!(garage.bucket(&name), before);
    });
}
