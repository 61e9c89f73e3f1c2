//! A replace drops what late-init has filled, and nobody has asked to remove that.

use rig::{Fault, Garage};
use serde_json::{Value, json};

use crate::{
    access::{look_at, lose_status},
    buckets::{by_hand, outside},
    support::{Door, Object, World, instance_fields},
};

crate::through_both_doors!(a_replace_removes_what_the_manifest_had_and_keeps_what_was_filled);

const MAX_OBJECTS: &str = "/spec/forProvider/quotas/maxObjects";
const FILLED: &str = "stowage.crossplane.io/filled";

/// A bucket whose manifest limits its size, and whose number of objects somebody has limited by hand.
pub struct Limited {
    pub bucket: Object,
    name: String,
}

impl Limited {
    pub fn not_yet_filled(world: &World, name: &str) -> Self {
        let bucket = world.make("Bucket", name, json!({"quotas": {"maxSize": 1000}}));
        let name = bucket.external_name();
        by_hand(&name, "UpdateBucket", json!({"quotas": {"maxSize": 1000, "maxObjects": 70}}));
        Self { bucket, name }
    }

    pub fn filled(world: &World, name: &str) -> Self {
        let limited = Self::not_yet_filled(world, name);
        look_at(&limited.bucket).shows(MAX_OBJECTS, 70);
        limited
    }

    /// In the spec and outside alike, once the provider has looked.
    #[track_caller]
    pub fn assert_limits(&self, size: Option<u64>, objects: Option<u64>) {
        let expected = json!({"maxSize": size, "maxObjects": objects});
        let quotas = look_at(&self.bucket).ready()["spec"]["forProvider"]["quotas"].take();
        assert_eq!(json!({"maxSize": quotas["maxSize"], "maxObjects": quotas["maxObjects"]}), expected);
        outside(&self.name, "/quotas", expected);
    }

    fn record(&self) -> Value {
        self.bucket.get()["metadata"]["annotations"][FILLED].take()
    }

    pub fn replace(&self, world: &World, fields: Value) -> &Self {
        self.bucket.replace_with(world.body(&self.bucket.name, fields, json!({})));
        self
    }
}

fn a_replace_removes_what_the_manifest_had_and_keeps_what_was_filled(door: Door) {
    let world = World::unpolled(door);
    let limited = Limited::filled(&world, "photos");
    for _ in 0..2 {
        limited.replace(&world, json!({})).assert_limits(None, Some(70));
    }

    limited.replace(&world, json!({"quotas": {"maxObjects": 70}})).assert_limits(None, Some(70));
    limited.replace(&world, json!({})).assert_limits(None, None);
}

#[test]
fn an_edit_removes_a_filled_value_and_its_record() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    assert_eq!(limited.record(), r#"{"quotas.maxObjects":70}"#);

    limited.bucket.set(json!({"quotas": {"maxObjects": null}}));
    limited.assert_limits(Some(1000), None);
    assert_eq!(limited.record(), Value::Null);
}

#[test]
fn a_replace_removes_a_filled_value_that_has_been_changed_since() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    limited.bucket.set(json!({"quotas": {"maxObjects": 100}})).ready();

    limited.replace(&world, json!({})).assert_limits(None, None);
}

#[test]
fn a_replace_removes_a_filled_value_that_was_changed_just_before_a_lost_reply() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    world.kube.intercept(|call| {
        call.body.to_string().contains("/metadata/annotations").then_some(Fault::LoseReply)
    });
    limited.bucket.set(json!({"quotas": {"maxObjects": 100}})).ready();
    world.kube.heal();

    limited.replace(&world, json!({})).assert_limits(None, None);
}

#[test]
fn a_replace_does_not_bring_back_what_was_removed_during_an_outage() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    world.garage.intercept(|_| Some(Fault::Refuse(503, String::new())));
    look_at(limited.bucket.set(json!({"quotas": {"maxObjects": null}})));
    look_at(&limited.replace(&world, json!({})).bucket);
    world.garage.heal();

    limited.assert_limits(None, None);
}

#[test]
fn a_replace_keeps_a_label_and_an_expiry_that_were_set_by_hand() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let (instance, key) = (world.instance("db", json!({})), world.make("AccessKey", "key", json!({})));
    let (name, id) = (instance.external_name(), key.external_name());
    let expiry = "2099-01-01T00:00:00Z";
    let labelled = json!({"settings": {"userLabels": {"cost-centre": "7"}}});
    world.sql().by_hand("PATCH", &format!("/{name}"), labelled);
    Garage::shared().post(&format!("UpdateKey?id={id}"), &json!({"expiration": expiry})).success();
    look_at(&instance).shows("/spec/forProvider/settings/userLabels/cost-centre", "7");
    look_at(&key).shows("/spec/forProvider/expiration", expiry);

    for (object, fields) in [(&instance, instance_fields(json!({}))), (&key, json!({}))] {
        look_at(object.replace_with(world.body(&object.name, fields, json!({})))).ready();
    }
    assert_eq!(world.sql().settings(&name)["userLabels"]["cost-centre"], "7");
    assert_eq!(Garage::shared().key(&id).unwrap()["expiration"], expiry);
}

#[test]
fn a_replace_keeps_what_was_filled_before_the_status_was_lost() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    lose_status(&world, &limited.bucket);
    limited.assert_limits(Some(1000), Some(70));

    limited.replace(&world, json!({})).assert_limits(None, Some(70));
}

#[test]
fn a_replace_whose_manifest_has_the_finalizer_keeps_what_was_filled() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    let finalizers = json!({"metadata": {"finalizers": limited.bucket.get()["metadata"]["finalizers"]}});

    limited.bucket.replace_with(world.body("photos", json!({}), finalizers));
    limited.assert_limits(None, Some(70));
}

#[test]
fn a_replace_keeps_what_was_filled_before_somebody_removed_the_finalizer() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    look_at(limited.bucket.patch(json!({"metadata": {"finalizers": null}})));

    limited.replace(&world, json!({})).assert_limits(None, Some(70));
}

#[test]
fn a_replace_keeps_what_was_filled_before_somebody_removed_its_record() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    look_at(limited.bucket.annotate(FILLED, Value::Null));

    limited.replace(&world, json!({})).assert_limits(None, Some(70));
}

#[test]
fn a_refusal_to_record_what_an_earlier_release_filled_holds_nothing_up() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    assert!(world.provider.process.terminate().success());
    let without_copy = json!({"status": {"filledValues": null}});
    limited.bucket.annotate(FILLED, Value::Null).try_patch("/status", &without_copy).unwrap();
    let has_record = |call: &rig::Call| call.body.to_string().contains(FILLED);
    world.kube.intercept(move |call| has_record(call).then(|| Fault::Refuse(403, String::new())));
    world.provider.restart();

    limited.bucket.set(json!({"quotas": {"maxSize": 2000}}));
    limited.assert_limits(Some(2000), Some(70));
    limited.bucket.event("CannotLateInitialize");
    assert_eq!(limited.record(), Value::Null);

    world.kube.heal();
    limited.bucket.set(json!({"quotas": {"maxSize": 3000}})).ready();
    limited.replace(&world, json!({})).assert_limits(None, Some(70));
}

#[test]
fn a_replace_keeps_what_cannot_be_filled_again_for_now() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::filled(&world, "photos");
    world.kube.intercept(|call| {
        call.body.to_string().contains("/spec/forProvider").then(|| Fault::Refuse(500, String::new()))
    });
    limited.replace(&world, json!({})).bucket.fails_with("ReconcileError");
    world.kube.heal();

    limited.assert_limits(None, Some(70));
}

#[test]
fn a_replace_keeps_what_was_filled_just_before_a_crash() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::not_yet_filled(&world, "photos");
    world.kube.intercept(|call| call.path.contains("/status").then(|| Fault::Refuse(500, String::new())));
    limited.bucket.annotate("crossplane.io/reconcile-requested-at", "now").shows(MAX_OBJECTS, 70);
    world.provider.process.kill();
    assert_eq!(limited.bucket.get()["status"]["managedPaths"], json!(["quotas.maxSize"]));
    world.kube.heal();
    world.provider.restart();
    limited.assert_limits(Some(1000), Some(70));

    limited.replace(&world, json!({})).assert_limits(None, Some(70));
}

#[test]
fn a_replace_keeps_what_was_filled_by_a_write_whose_reply_was_lost() {
    let world = World::unpolled(Door::InProcess);
    let limited = Limited::not_yet_filled(&world, "photos");
    world
        .kube
        .intercept(|call| call.body.to_string().contains("/spec/forProvider").then_some(Fault::LoseReply));
    look_at(&limited.bucket).shows("/status/managedPaths", json!(["quotas.maxObjects", "quotas.maxSize"]));
    world.kube.heal();

    limited.replace(&world, json!({})).assert_limits(None, Some(70));
}
