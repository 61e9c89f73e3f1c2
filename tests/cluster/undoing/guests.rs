//! Kept data in an instance that several namespaces share.

use rig::{eventually, psql};
use serde_json::{Value, json};

use super::{MOVE_TO, Shop, annotated};
use crate::{
    databases::signs_in,
    forecast::{REFRESH, assert_refused},
    support::{Door, Object, World, assert_has},
    vanishing::EXTERNAL_NAME,
};

/// Also gives the fields of a guest's resource.
fn shared_shop(world: &World) -> (Shop, Value) {
    let shop = Shop::open(world, &world.home);
    shop.get("DatabaseInstance").annotate("stowage.crossplane.io/allowed-namespaces", &*world.away.name);
    (shop, json!({"instanceRef": {"name": "shop-db", "namespace": world.home.name}}))
}

/// Also gives a guest's User that signs in.
fn shop_with_guest(world: &World) -> (Shop, Object) {
    let (shop, fields) = shared_shop(world);
    let guest = world.make_in(&world.away, "User", "guest", fields, json!({}));
    signs_in(&guest);
    (shop, guest)
}

#[test]
fn a_guest_neither_takes_nor_deletes_what_is_kept_for_another_namespace() {
    let world = World::keeping(Door::InProcess).with_sql();
    let (shop, fields) = shared_shop(&world);
    shop.get("Database").delete().until_gone();
    let mut extra = annotated(EXTERNAL_NAME, "orders");
    extra["metadata"]["finalizers"] = json!(["finalizer.managedresource.crossplane.io"]);
    extra["spec"]["keepDeleted"] = "0s".into();
    let planned =
        world.away.sibling("Database", "orders").manifest(world.body("orders", fields.clone(), json!({})));
    assert_refused(&world, REFRESH, &[&planned], "Conflict", "kept for another namespace");
    let guest = world.make_in(&world.away, "Database", "orders", fields, extra);
    assert_has(guest.fails_with("Conflict"), "kept for another namespace");
    guest.delete().until_gone();
    shop.apply().assert_whole();
}

#[test]
fn a_guest_that_is_deleted_while_the_instance_is_kept_is_dropped_when_that_is_back() {
    let world = World::keeping(Door::InProcess).with_sql();
    let (shop, guest) = shop_with_guest(&world);
    let (secret, instance) = (guest.data(), shop.get("DatabaseInstance"));
    instance.delete().until_gone();
    guest.delete().until_gone();
    guest.record().unwrap().fails_with("Waiting");

    let (_, mut manifest) = shop.members.iter().find(|(it, _)| it.kind == instance.kind).unwrap().clone();
    manifest["metadata"]["annotations"]["stowage.crossplane.io/allowed-namespaces"] = "*".into();
    instance.apply(manifest).ready();
    guest.until_nothing_is_kept();
    assert_has(psql(&secret, "SELECT 1").unwrap_err(), "password");
}

#[test]
fn the_logins_of_a_moved_instance_are_locked_only_once_the_old_namespace_can_set_no_password() {
    let world = World::keeping(Door::InProcess).with_sql();
    let old = Shop::open(&world, &world.home);
    old.get("DatabaseInstance").annotate(MOVE_TO, &*world.away.name).delete().until_gone();
    world.forget_calls();
    let new = old.continued(&world, &world.away, "shop");
    signs_in(new.apply_only("DatabaseInstance"));

    let writes = world.sql().proxy.writes();
    let first = |text: &str| writes.iter().position(|it| it.body.to_string().contains(text)).unwrap();
    assert!(first("stowage-owner") < first("password"), "{writes:#?}");
    eventually("the lock", || psql(&old.get("User").data(), "SELECT 1").err().ok_or(()));
}

#[test]
fn a_guest_is_dropped_at_once_from_a_kept_instance_that_runs_on() {
    let world = World::keeping(Door::InProcess).with_sql();
    let (shop, guest) = shop_with_guest(&world);
    let (secret, instance) = (guest.data(), shop.get("DatabaseInstance"));
    instance.set(json!({"settings": {"deletionProtectionEnabled": true}})).ready();
    instance.delete().until_gone();
    guest.delete().until_gone();
    assert_has(psql(&secret, "SELECT 1").unwrap_err(), "password");
}
