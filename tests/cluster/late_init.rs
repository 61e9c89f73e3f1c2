//! Late-init never gets in the user's way.

use rig::{Fault, Garage, eventually};
use serde_json::{Value, json};

use crate::{
    access::look_at,
    buckets::{by_hand, outside},
    support::{Door, Object, World, assert_has, instance_fields},
    vanishing::EXTERNAL_NAME,
};

crate::through_both_doors!(a_replace_removes_what_the_manifest_had_and_keeps_what_was_filled);

const MAX_OBJECTS: &str = "/spec/forProvider/quotas/maxObjects";
const SETTINGS: &str = "/spec/forProvider/settings";

fn networks(list: Value) -> Value {
    json!({"ipConfiguration": {"authorizedNetworks": list}})
}

/// A server-side apply without force, as GitOps tools make it.
#[track_caller]
fn apply(world: &World, settings: Value, extra: Value) -> Object {
    let instance = world.home.sibling("DatabaseInstance", "db");
    let manifest = instance.manifest(world.body("db", instance_fields(settings), extra));
    instance.cluster.kubectl_on(&["apply", "--server-side"], &manifest.to_string()).unwrap();
    instance.ready();
    instance
}

fn we_own_part_of_the_spec(object: &Value) -> bool {
    let mut entries = object["metadata"]["managedFields"].as_array().unwrap().iter();
    entries.any(|it| it["manager"] == "provider-stowage" && it["fieldsV1"]["f:spec"].is_object())
}

#[test]
fn what_it_has_filled_can_be_changed_and_removed_by_an_apply_without_force() {
    let world = World::new(Door::InProcess).with_sql();
    let one_network = networks(json!([{"value": "203.0.113.7"}]));
    let instance =
        apply(&world, one_network.clone(), json!({"metadata": {"annotations": {"example.com/note": "a"}}}));
    let name = instance.external_name();
    let list_outside = || world.sql().settings(&name)["ipConfiguration"]["authorizedNetworks"].take();
    let label = |label: &str| {
        let body = json!({"settings": networks(json!([{"value": "203.0.113.7", "name": label}]))});
        world.sql().by_hand("PATCH", &format!("/{name}"), body);
        instance.shows("/status/atProvider/settings/ipConfiguration/authorizedNetworks/0/name", label)
    };
    let in_spec = format!("{SETTINGS}/ipConfiguration/authorizedNetworks");
    label("");
    assert_eq!(
        instance.ready().pointer(&in_spec),
        Some(&json!([{"value": "203.0.113.7"}])),
        "no empty string is filled"
    );

    for without in [networks(json!([])), json!({})] {
        apply(&world, one_network.clone(), json!({}));
        label("office");
        instance.shows(&format!("{in_spec}/0/name"), "office");
        apply(&world, without, json!({}));
        assert_eq!(list_outside(), json!([]));
    }
    instance.shows(&format!("{SETTINGS}/availabilityType"), "ZONAL");
    apply(&world, json!({"availabilityType": "REGIONAL"}), json!({}));
    assert_eq!(world.sql().settings(&name)["availabilityType"], "REGIONAL");
    world.assert_quiet();
}

#[test]
fn dropping_the_last_annotation_of_ones_own_leaves_the_external_name() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = apply(&world, json!({}), json!({"metadata": {"annotations": {"example.com/note": "a"}}}));
    let name = instance.external_name();
    world.provider.process.kill();
    let manifest = instance.manifest(world.body("db", instance_fields(json!({})), json!({})));
    instance.cluster.kubectl_on(&["apply", "--server-side"], &manifest.to_string()).unwrap();
    assert_eq!(instance.get()["metadata"]["annotations"][EXTERNAL_NAME], name);
}

#[test]
fn fields_that_an_older_release_filled_are_given_up_too() {
    let world = World::new(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({}));
    bucket.ready();
    world.provider.process.kill();
    let filled = json!({"spec": {"forProvider": {"quotas": {"maxObjects": 7}}}});
    assert!(we_own_part_of_the_spec(&bucket.try_patch("?fieldManager=provider-stowage", &filled).unwrap()));
    world.provider.restart();
    let object = bucket.until("belong to nobody", |it| !we_own_part_of_the_spec(it));
    assert_eq!(object["spec"]["forProvider"], filled["spec"]["forProvider"]);
}

#[test]
fn an_admission_policy_that_refuses_it_costs_one_warning() {
    let world = World::new(Door::InProcess).with_sql();
    let (version, name) = ("admissionregistration.k8s.io/v1", world.unique("no-zones"));
    let rule = json!({"apiGroups": ["sql.stowage.m.crossplane.io"], "apiVersions": ["*"], "operations": ["*"], "resources": ["databaseinstances"]});
    let refusal = json!({"expression": "!has(object.spec.forProvider.settings.availabilityType)", "message": "leave that to us"});
    let here =
        json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": world.home.name}}});
    let items = json!([
        {"apiVersion": version, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": name},
         "spec": {"matchConstraints": {"resourceRules": [rule]}, "validations": [refusal]}},
        {"apiVersion": version, "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": name},
         "spec": {"policyName": name, "validationActions": ["Deny"], "matchResources": here}},
    ]);
    world.home.cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    let zonal = world.body("db", instance_fields(json!({"availabilityType": "ZONAL"})), json!({}));
    let zonal = world.home.sibling("DatabaseInstance", "db").manifest(zonal).to_string();
    eventually("the policy to take effect", || {
        let tried = world.home.cluster.kubectl_on(&["apply", "--dry-run=server"], &zonal);
        tried.err().filter(|complaint| complaint.contains("leave that to us")).ok_or(())
    });

    let instance = world.instance("db", json!({}));
    let name = instance.external_name();
    assert_has(instance.event("CannotLateInitialize"), "leave that to us");
    instance.set(json!({"settings": {"tier": "db-g1-small"}})).ready();
    assert_eq!(world.sql().settings(&name)["tier"], "db-g1-small");
    world.assert_quiet();
    assert_eq!(instance.events("CannotLateInitialize").len(), 1);
}

/// Waits until the provider has dealt with the replace.
#[track_caller]
fn replace(world: &World, object: &Object, fields: Value) -> Value {
    look_at(object.replace_with(world.body(&object.name, fields, json!({})))).ready()
}

fn a_replace_removes_what_the_manifest_had_and_keeps_what_was_filled(door: Door) {
    let world = World::unpolled(door);
    let bucket = world.make("Bucket", "photos", json!({"quotas": {"maxSize": 1000}}));
    let name = bucket.external_name();
    by_hand(&name, "UpdateBucket", json!({"quotas": {"maxSize": 1000, "maxObjects": 70}}));
    look_at(&bucket).shows(MAX_OBJECTS, 70);

    for _ in 0..2 {
        let after = replace(&world, &bucket, json!({}));
        assert_eq!(after["spec"]["forProvider"], json!({"quotas": {"maxObjects": 70}}));
        outside(&name, "/quotas", json!({"maxSize": null, "maxObjects": 70}));
    }

    replace(&world, &bucket, json!({"quotas": {"maxObjects": 70}}));
    let after = replace(&world, &bucket, json!({}));
    assert_eq!(after["spec"]["forProvider"], json!({}), "the manifest had taken the quota over");
    outside(&name, "/quotas/maxObjects", Value::Null);
}

#[test]
fn a_replace_removes_a_filled_value_that_has_been_changed_since() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({}));
    let name = bucket.external_name();
    by_hand(&name, "UpdateBucket", json!({"quotas": {"maxObjects": 70}}));
    look_at(&bucket).shows(MAX_OBJECTS, 70);
    bucket.set(json!({"quotas": {"maxObjects": 100}})).ready();

    assert_eq!(replace(&world, &bucket, json!({})).pointer(MAX_OBJECTS), None);
    outside(&name, "/quotas/maxObjects", Value::Null);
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
    look_at(&instance).shows(&format!("{SETTINGS}/userLabels/cost-centre"), "7");
    look_at(&key).shows("/spec/forProvider/expiration", expiry);

    replace(&world, &instance, instance_fields(json!({})));
    replace(&world, &key, json!({}));
    assert_eq!(world.sql().settings(&name)["userLabels"]["cost-centre"], "7");
    assert_eq!(Garage::shared().key(&id).unwrap()["expiration"], expiry);
}

#[test]
fn a_replace_keeps_what_was_filled_just_before_a_crash() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({}));
    let name = bucket.external_name();
    by_hand(&name, "UpdateBucket", json!({"quotas": {"maxObjects": 70}}));
    world.kube.intercept(|call| {
        let ends_the_pass = call.path.contains("/status") && call.body.to_string().contains("managedPaths");
        ends_the_pass.then(|| Fault::Refuse(500, String::new()))
    });
    bucket.annotate("crossplane.io/reconcile-requested-at", "now").shows(MAX_OBJECTS, 70);
    world.provider.process.kill();
    assert_eq!(bucket.get()["status"]["managedPaths"], Value::Null);
    world.kube.heal();
    world.provider.restart();
    bucket.shows("/status/managedPaths", json!(["quotas.maxObjects"]));

    assert_eq!(replace(&world, &bucket, json!({})).pointer(MAX_OBJECTS), Some(&json!(70)));
    outside(&name, "/quotas/maxObjects", 70);
}

#[test]
fn a_replace_keeps_what_was_filled_by_a_write_whose_reply_was_lost() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({}));
    let name = bucket.external_name();
    by_hand(&name, "UpdateBucket", json!({"quotas": {"maxObjects": 70}}));
    world
        .kube
        .intercept(|call| call.body.to_string().contains("/spec/forProvider").then_some(Fault::LoseReply));
    look_at(&bucket).shows("/status/managedPaths", json!(["quotas.maxObjects"]));
    world.kube.heal();

    assert_eq!(replace(&world, &bucket, json!({})).pointer(MAX_OBJECTS), Some(&json!(70)));
    outside(&name, "/quotas/maxObjects", 70);
}
