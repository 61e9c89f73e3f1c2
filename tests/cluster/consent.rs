//! A guest that says `NotAllowed` has no access left.

use std::sync::{
    Once,
    atomic::{AtomicUsize, Ordering},
};

use rig::{Fault, Garage, S3, eventually};
use serde_json::{Value, json};

use crate::{
    keys::ROTATE,
    support::{Door, Object, World, assert_has, condition},
};

const ALLOWED: &str = "stowage.crossplane.io/allowed-namespaces";
const PAUSED: &str = "crossplane.io/paused";

struct Sharing {
    world: World,
    bucket: Object,
    name: String,
    key: Object,
    access: Object,
}

fn policies(names: &[&str]) -> Value {
    json!({"spec": {"managementPolicies": names}})
}

impl Sharing {
    fn start() -> Self {
        let world = World::unpolled(Door::InProcess);
        let consent = json!({"metadata": {"annotations": {ALLOWED: "*"}}});
        let bucket = world.make_in(&world.away, "Bucket", "shared", json!({}), consent);
        let key = world.make("AccessKey", "key", json!({}));
        let access = grant(&world, "guest", &key);
        access.ready();
        S3(access.data()).put("note", "from the guest").unwrap();
        Self { name: bucket.external_name(), world, bucket, key, access }
    }

    fn keys_with_access(&self) -> usize {
        Garage::shared().bucket(&self.name).unwrap()["keys"].as_array().unwrap().len()
    }

    #[track_caller]
    fn assert_shut_out(&self) {
        self.access.fails_with("NotAllowed");
        assert_eq!(self.keys_with_access(), 0);
        assert_has(S3(self.access.data()).put("note", "too late").unwrap_err(), "403");
    }
}

fn grant(world: &World, name: &str, key: &Object) -> Object {
    let bucket = json!({"name": "shared", "namespace": world.away.name});
    world.make(
        "BucketAccess",
        name,
        json!({"bucketRef": bucket, "accessKeyRef": {"name": key.name}, "permissions": {"write": true}}),
    )
}

#[test]
fn when_the_owner_only_observes() {
    let sharing = Sharing::start();
    sharing.bucket.patch(policies(&["Observe"])).ready();
    let second = grant(&sharing.world, "second", &sharing.world.make("AccessKey", "second-key", json!({})));
    assert_has(second.fails_with("NotAllowed"), "could never revoke");
    assert_eq!(sharing.keys_with_access(), 1);

    sharing.access.patch(policies(&["Observe"])).ready();
    sharing.bucket.annotate(ALLOWED, Value::Null);
    sharing.assert_shut_out();
}

#[test]
fn when_the_owner_only_observes_and_the_guest_waits_for_another_bucket() {
    let sharing = Sharing::start();
    sharing.bucket.patch(policies(&["Observe"])).ready();
    sharing.world.make_with("Bucket", "never-ready", json!({}), policies(&[]));
    let elsewhere = json!({"bucketRef": {"name": "never-ready", "namespace": null}});
    sharing.access.set(elsewhere).fails_with("WaitingForReference");
    assert_eq!(sharing.keys_with_access(), 1);
    sharing.bucket.annotate(ALLOWED, Value::Null);
    sharing.access.until("stop being Ready", |it| condition(it, "Ready")["status"] == "False");
    assert_eq!(sharing.keys_with_access(), 0);
}

#[test]
fn when_the_owners_resource_goes_and_its_bucket_stays() {
    let sharing = Sharing::start();
    sharing.bucket.patch(policies(&["Observe"])).delete().until_gone();
    sharing.assert_shut_out();
}

#[test]
fn when_that_happens_while_the_guest_is_paused() {
    let sharing = Sharing::start();
    sharing.access.annotate(PAUSED, "true").fails_with("ReconcilePaused");
    sharing.bucket.patch(policies(&["Observe", "Create", "Update"])).delete().until_gone();
    assert_eq!(sharing.keys_with_access(), 0);
}

#[test]
fn when_consent_goes_during_an_outage_and_then_the_owners_resource() {
    let sharing = Sharing::start();
    sharing.access.annotate(PAUSED, "true").fails_with("ReconcilePaused");
    sharing.bucket.patch(policies(&["Observe", "Create", "Update"])).ready();
    sharing.world.garage.intercept(|_| Some(Fault::Refuse(503, String::new())));
    sharing.bucket.annotate(ALLOWED, Value::Null).fails_with("ReconcileError");
    sharing.bucket.delete();
    sharing.world.garage.heal();
    sharing.bucket.until_gone();
    assert_eq!(sharing.keys_with_access(), 0);
}

/// Consent goes just as the rotation is about to give the new key the old one's grant.
fn withdraw_during_a_rotation(sharing: &Sharing) {
    let (bucket, once) = (sharing.bucket.clone(), Once::new());
    let looks = AtomicUsize::new(0);
    sharing.world.garage.intercept(move |call| {
        let seen = || looks.load(Ordering::Relaxed);
        if call.path.contains("GetBucketInfo") {
            looks.fetch_add(1, Ordering::Relaxed);
        }
        if call.path.contains("AllowBucketKey") {
            once.call_once(|| {
                let before = seen();
                bucket.annotate(ALLOWED, Value::Null);
                eventually("the owner's update to look", || (seen() >= before + 2).then_some(()).ok_or(()));
            });
        }
        None
    });
    let old = sharing.key.external_name();
    sharing.key.annotate(ROTATE, "1").shows("/status/atProvider/previousAccessKeyId", old);
}

#[test]
fn when_consent_goes_during_a_rotation() {
    let sharing = Sharing::start();
    withdraw_during_a_rotation(&sharing);
    sharing.assert_shut_out();
}

#[test]
fn when_it_goes_during_the_rotation_of_a_paused_guest() {
    let sharing = Sharing::start();
    sharing.access.annotate(PAUSED, "true").fails_with("ReconcilePaused");
    withdraw_during_a_rotation(&sharing);
    eventually("both keys to be revoked", || {
        Some(sharing.keys_with_access()).filter(|it| *it > 0).map_or(Ok(()), Err)
    });
}
