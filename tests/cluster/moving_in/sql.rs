//! provider-upjet-gcp and Config Connector.

use serde_json::{Value, json};

use super::{Data, OldSecret, assert_made_again, move_in, sql_world};
use crate::support::{Door, World, instance_fields, query};

const CROSSPLANES: &str = "connection.crossplane.io/v1alpha1";

/// What each peer's manifest asks for, in the API's words. Gives the instance.
fn make_outside(world: &World, labels: Value) -> Value {
    let mut instance = instance_fields(json!({
        "dataDiskSizeGb": "20", "storageAutoResize": false, "userLabels": labels,
        "databaseFlags": [{"name": "jit", "value": "off"}],
        "backupConfiguration": {"enabled": true, "startTime": "03:00"},
        "ipConfiguration": {"ipv4Enabled": true, "authorizedNetworks": [{"name": "office", "value": "192.0.2.0/24"}]},
    }));
    json_patch::merge(&mut instance, &json!({"name": "shop-prod", "rootPassword": "root-s3cret"}));
    world.sql().by_hand("POST", "", instance);
    world.sql().by_hand("POST", "/shop-prod/databases", json!({"name": "orders"}));
    world.sql().by_hand(
        "POST",
        "/shop-prod/users",
        json!({"name": "checkout_app", "password": "app-s3cret"}),
    );
    world.sql().api().get("/instances/shop-prod").success()
}

fn assert_signs_in(address: &str, user: &str, password: &str) {
    let secret = [("endpoint", address), ("username", user), ("password", password), ("database", "orders")];
    let secret: Data = secret.map(|(key, value)| (key.into(), value.into())).into();
    assert_eq!(query(&secret, "select current_user").as_deref(), Ok(user));
}

#[track_caller]
fn assert_only_marked(writes: &[rig::Call]) {
    let [write] = writes else { panic!("{writes:#?}") };
    let tag = write.body["settings"]["userLabels"]["stowage-owner"].as_str().expect("a mark");
    assert_eq!(write.body, json!({"settings": {"userLabels": {"stowage-owner": tag}}}));
}

fn from_upjet(door: Door, manifests: &str) {
    let world = sql_world(door);
    let instance = make_outside(&world, json!({"team": "shop"}));
    world
        .home
        .sibling("Secret", "given")
        .apply(json!({"stringData": {"root": "root-s3cret", "app": "app-s3cret"}}));
    let of_instance = json!({
        "connectionName": instance["connectionName"], "publicIP": instance["ipAddresses"][0]["ipAddress"],
        "privateIP": "", "password": "root-s3cret", "attribute.root_password": "root-s3cret",
        "serverCACertificateCert": instance["serverCaCert"]["cert"], "serverCACertificateCommonName": "a CA",
    });
    let root =
        OldSecret::new(&world.home, "shop-root", CROSSPLANES, of_instance).hand_over("DatabaseInstance/shop");
    let of_user = json!({"password": "app-s3cret", "attribute.password": "app-s3cret"});
    let app = OldSecret::new(&world.home, "shop-app", CROSSPLANES, of_user).hand_over("User/checkout");

    let writes = move_in(&world, &manifests.replace("NAMESPACE", &world.home.name), &[&root, &app], || {
        let (root, app) = (root.secret.data(), app.secret.data());
        assert_signs_in(&root["publicIP"], "postgres", &root["attribute.root_password"]);
        assert_signs_in(&root["publicIP"], "checkout_app", &app["password"]);
    });
    assert_only_marked(&writes);
    assert_made_again(
        &root,
        &["publicIP", "connectionName", "serverCACertificateCert", "attribute.root_password"],
    );

    // The user's word was for the first password alone.
    world.home.sibling("Secret", "given").patch(json!({"stringData": {"app": "next-s3cret"}}));
    rig::eventually("the new password", || {
        Some(app.secret.data()).filter(|it| it["attribute.password"] == "next-s3cret").ok_or("the old one")
    });
    assert_signs_in(&root.data["publicIP"], "checkout_app", "next-s3cret");
}

#[test]
fn from_upjets_oldest_cluster_scoped_kinds() {
    from_upjet(Door::InProcess, include_str!("upjet_cluster.yaml"));
}

#[test]
fn from_upjets_namespaced_kinds_through_a_remote_lifecycle() {
    from_upjet(Door::Remote, include_str!("upjet_namespaced.yaml"));
}

#[test]
fn from_config_connector() {
    let world = sql_world(Door::InProcess);
    let instance = make_outside(&world, json!({"team": "shop", "managed-by-cnrm": "true"}));
    let address = instance["ipAddresses"][0]["ipAddress"].as_str().unwrap();
    let given = json!({"stringData": {"root": "root-s3cret", "app": "app-s3cret"}});
    let given = world.home.sibling("Secret", "given").apply(given);
    let before = given.get();
    let writes = move_in(&world, include_str!("config_connector.yaml"), &[], || {
        assert_signs_in(address, "checkout_app", &given.data()["app"]);
        assert_signs_in(address, "postgres", "root-s3cret");
    });
    assert_only_marked(&writes);
    assert_eq!(given.get(), before);
}
