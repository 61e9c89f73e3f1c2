//! Late-init never gets in the user's way.

use rig::eventually;
use serde_json::{Value, json};

use crate::{
    support::{Door, Object, World, assert_has, instance_fields},
    vanishing::EXTERNAL_NAME,
};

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
