//! Rotation, limits and Secrets, where one gets in the way of another.

use std::time::Duration;

use rig::{Garage, Proxy};
use serde_json::json;

use crate::{
    database_users::{
        Site, access,
        rotation::{rotate, rotating, until_refused},
    },
    keys::ROTATE,
    maintenance::await_silence,
    support::{Door, MYSQL, Object, POSTGRES, World, query},
};

/// Waits for a pass that has begun after this call.
fn reconcile(resource: &Object, request: &str) {
    resource
        .annotate("crossplane.io/reconcile-requested-at", request)
        .shows("/status/lastHandledReconcileAt", request);
}

#[test]
fn a_secret_that_is_given_up_and_deleted_in_an_overlap_costs_no_password() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance_of(MYSQL, "db", json!({}));
    let user = world.child("User", "app", &instance, json!({"rotation": {"overlap": "1h"}}));
    user.ready();
    rotate(&user, "1");
    user.ready();
    let (current, secret) = (user.data(), user.sibling("Secret", "app"));
    user.patch(json!({"spec": {"writeConnectionSecretToRef": null}})).ready();
    secret.delete();
    reconcile(&user, "1");
    await_silence(&world.sql().proxy, Duration::from_secs(2));
    query(&current, "SELECT 1").expect("the password that apps were given works on");
    assert!(secret.find().is_none(), "a Secret that the spec does not name was made again");
}

#[test]
fn the_old_password_ends_on_time_though_the_secret_is_given_up_and_deleted() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let user =
        world.child("User", "app", &world.instance("db", json!({})), json!({"rotation": {"overlap": "8s"}}));
    user.ready();
    let old = user.data();
    rotate(&user, "1");
    user.shows("/status/password/retirement/turn", 1);
    let current = user.data();
    user.patch(json!({"spec": {"writeConnectionSecretToRef": null}})).ready();
    user.sibling("Secret", "app").delete();
    until_refused(&old);
    query(&current, "SELECT 1").expect("the password that apps were given works on");
}

#[test]
fn a_key_keeps_its_default_rotation_when_the_config_gets_another_address() {
    let world = World::unpolled(Door::InProcess);
    let limit = json!({"kind": "AccessKey", "path": "rotation.every", "max": "90d", "default": "90d"});
    world.reconfigure(json!({"limits": [limit]}));
    let key = world.make("AccessKey", "app", json!({}));
    let before = key.ready()["status"].clone();
    assert_eq!(before["inForce"]["rotation.every"], r#""90d""#);

    let same_garage = Proxy::to(&Garage::shared().admin.url);
    world.reconfigure(json!({"garage": {"endpoint": same_garage.url}}));
    reconcile(&key, "1");
    let after = key.ready()["status"].clone();
    assert_ne!(after["lastSeen"], before["lastSeen"]);
    assert_eq!(after["inForce"], before["inForce"]);
}

#[test]
fn an_edit_of_access_that_is_over_a_limit_leaves_the_secret_as_it_is() {
    let site = Site::unpolled(POSTGRES);
    let limit = json!({"kind": "User", "path": "access[].level", "oneOf": ["ReadOnly"]});
    site.world.reconfigure(json!({"limits": [limit]}));
    let user = site.user("app", access(&[("orders", "ReadOnly")]));
    let mut edit = access(&[("orders", "ReadOnly"), ("hr", "Owner")]);
    edit["defaultDatabase"] = "hr".into();
    user.set(edit).fails_with("OverLimit");
    query(&user.data(), "SELECT 1").expect("the Secret still works");
}

#[test]
fn an_edit_of_access_that_is_over_a_limit_keeps_the_secrets_database() {
    let site = Site::unpolled(POSTGRES);
    let limit = json!({"kind": "User", "path": "access[].level", "oneOf": ["ReadOnly"]});
    site.world.reconfigure(json!({"limits": [limit]}));
    let user = site.user("app", access(&[("orders", "ReadOnly"), ("hr", "ReadOnly")]));
    assert_eq!(user.data()["database"], "orders");
    user.set(access(&[("orders", "Owner"), ("hr", "ReadOnly")])).fails_with("OverLimit");
    assert_eq!(user.data()["database"], "orders");
}

#[test]
fn the_tries_thin_out_while_a_rotated_key_cannot_be_published() {
    let world = World::unpolled(Door::InProcess);
    let key = world.make("AccessKey", "app", json!({"rotation": {"overlap": "1h"}}));
    key.ready();
    key.sibling("Secret", "app").patch(json!({"immutable": true}));
    key.annotate(ROTATE, "1").until("fail", |it| it["status"]["conditions"][0]["status"] == "False");
    await_silence(&world.garage, Duration::from_secs(3));
}

#[test]
fn the_tries_thin_out_while_a_rotated_password_cannot_be_published() {
    let site = Site::unpolled(POSTGRES);
    let user = site.user("app", rotating("1h", false));
    user.sibling("Secret", "app").patch(json!({"immutable": true}));
    user.annotate(ROTATE, "1").until("fail", |it| it["status"]["conditions"][0]["status"] == "False");
    await_silence(&site.world.sql().proxy, Duration::from_secs(3));
}

#[test]
fn a_cut_over_does_not_bring_back_a_secret_that_was_given_up_long_ago() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let [first, second] = ["first", "second"].map(|name| world.instance(name, json!({})));
    let user = world.child("User", "app", &first, json!({}));
    user.ready();
    let secret = user.sibling("Secret", "app");
    user.patch(json!({"spec": {"writeConnectionSecretToRef": null}})).ready();
    secret.delete();
    second.ready();
    let users = format!("/{}/users", second.external_name());
    world.sql().by_hand("POST", &users, json!({"name": "app", "password": "as-in-the-copy"}));

    world.forget_calls();
    user.set(json!({"instanceRef": {"name": "second"}})).ready();
    reconcile(&user, "1");
    user.ready();
    assert_eq!(world.sql().proxy.writes().len(), 0, "the password was replaced");
    assert!(secret.find().is_none(), "a Secret that the spec does not name was made again");
}
