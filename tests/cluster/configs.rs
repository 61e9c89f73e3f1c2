//! Provider configs and their credentials.

use rig::Garage;
use serde_json::{Value, json};

use crate::support::{Door, Setup, assert_has, condition};

crate::through_both_doors!(a_late_or_changed_config_takes_effect_at_once);

pub fn own_config(name: &str) -> Value {
    json!({"spec": {"providerConfigRef": {"kind": "ProviderConfig", "name": name}}})
}

fn a_late_or_changed_config_takes_effect_at_once(door: Door) {
    let world = Setup::unpolled(door).start();
    let bucket = world.make_with("Bucket", "photos", json!({}), own_config("mine"));
    assert_has(bucket.fails_with("WaitingForReference"), "/mine does not exist");

    let config =
        world.home.sibling("ProviderConfig", "mine").apply(json!({"spec": world.garage_config(None)}));
    bucket.until("miss the Secret", |it| {
        condition(it, "Synced").to_string().contains("/credentials does not exist")
    });

    world.credentials().apply(json!({"stringData": {"garage": "hunter2"}}));
    assert!(!bucket.fails_with("Forbidden").contains("hunter2"));
    config.until("be unhealthy", |it| condition(it, "Healthy")["reason"] == "Forbidden");

    world
        .credentials()
        .apply(json!({"stringData": {"garage": format!("{}\r\n", Garage::shared().admin.token)}}));
    bucket.ready();
    config.until("be healthy", |it| condition(it, "Healthy")["status"] == "True");

    config.patch(json!({"spec": {"garage": {"region": "moon"}}}));
    bucket.sibling("Secret", "photos").shows("/data/region", "bW9vbg==");
    assert!(!world.provider.process.log().contains("hunter2"));
}

#[test]
fn a_config_holds_the_secret_that_it_refers_to_and_no_other() {
    let world = Setup::unpolled(Door::InProcess).start().configured();
    let config =
        world.home.sibling("ProviderConfig", "mine").apply(json!({"spec": world.garage_config(None)}));
    let is_held = |secret: &Value| !secret["metadata"]["finalizers"].is_null();
    world.credentials().until("be held", is_held);

    let next = world.home.sibling("Secret", "next").apply(json!({"stringData": {"garage": "token"}}));
    world.credentials().delete();
    config.patch(json!({"spec": {"garage": {"credentials": {"secretRef": {"name": "next"}}}}}));
    world.credentials().until_gone();
    next.until("be held", is_held);

    config.delete().until_gone();
    assert!(!is_held(&next.get()));
}

#[test]
fn a_namespaced_config_cannot_reach_beyond_its_namespace() {
    let world = Setup::unpolled(Door::InProcess).start().configured();
    let config = world.away.sibling("ProviderConfig", "mine");
    let reaching = config.try_apply(json!({"spec": world.garage_config(Some(&world.home.name))}));
    assert_has(reaching.unwrap_err().body.to_string(), "secretRef.namespace");

    let mut spec = world.garage_config(None);
    spec["garage"]["credentials"]["secretRef"]["name"] =
        format!("../../{}/secrets/credentials", world.home.name).into();
    config.apply(json!({"spec": spec}));
    let bucket = world.make_in(&world.away, "Bucket", "photos", json!({}), own_config("mine"));
    assert_has(bucket.fails_with("InvalidSpec"), "is not a possible name");

    config.patch(json!({"spec": {"garage": {"credentials": {"source": "InjectedIdentity"}}}}));
    assert_has(bucket.fails_with("NotAllowed"), "ClusterProviderConfig only");
    assert!(world.garage.calls().is_empty());
}

#[test]
fn a_control_plane_id_stays_once_set() {
    let world = Setup::unpolled(Door::InProcess).start().configured();
    world.config.patch(json!({"spec": {"controlPlaneId": "prod"}}));
    for value in [json!("staging"), Value::Null] {
        let patched = world.config.try_patch("", &json!({"spec": {"controlPlaneId": value}}));
        assert_has(patched.unwrap_err().body.to_string(), "cannot be changed or removed");
    }
}
