//! From the accident to the app at work again.

use serde_json::json;

use super::{Shop, backup_of, copy, now, opens_with_password_of, writes_to};
use crate::{
    access::{is_refused, look_at},
    databases::{new_password, signs_in},
    keys::ROTATE,
    ownership::named,
    support::{Door, MYSQL, Object, World, assert_has, query},
    vanishing::halts,
};

crate::through_both_doors!(a_dropped_table_comes_back, a_deleted_primary_comes_back);

/// Gives a backup with one row, and a time with two. The app's password changes after both.
fn two_rows_then_a_drop(world: &World, shop: &Shop) -> (Object, String) {
    shop.add_row();
    let backup = backup_of(world, "nightly", &shop.instance);
    backup.ready();
    shop.add_row();
    let time = now();
    shop.run("DROP TABLE orders");
    let old = signs_in(&shop.user);
    new_password(shop.user.annotate(ROTATE, "1"), &old);
    shop.user.ready();
    (backup, time)
}

fn a_dropped_table_comes_back(door: Door) {
    let world = World::unpolled(door).with_sql();
    let shop = Shop::open(&world);
    let (backup, time) = two_rows_then_a_drop(&world, &shop);
    let (old, old_secret) = (shop.instance.external_name(), shop.user.data());
    let restored = copy(&world, "restored", json!({"backupRef": {"name": backup.name}}));
    let cloned = copy(&world, "cloned", json!({"instanceRef": {"name": "db"}, "pointInTime": time}));
    for copy in [&restored, &cloned] {
        signs_in(copy);
        assert!(!opens_with_password_of(copy, &shop.instance));
    }

    world.forget_calls();
    shop.cut_over_to(&restored);
    assert_eq!(shop.rows(), "1");
    shop.cut_over_to(&cloned);
    assert_eq!(shop.rows(), "2");
    assert_eq!(shop.user.data()["password"], old_secret["password"]);
    assert!(is_refused(&old_secret));

    shop.database.delete().until_gone();
    assert_eq!(writes_to(&world, &old), [format!("PUT /v1/projects/acme/instances/{old}/users?name=app")]);
}

fn a_deleted_primary_comes_back(door: Door) {
    let world = World::new(door).with_sql();
    let shop = Shop::open(&world);
    let (backup, time) = two_rows_then_a_drop(&world, &shop);
    world.sql().by_hand("DELETE", &format!("/{}", shop.instance.external_name()), json!({}));
    assert_has(halts(&shop.instance, "Vanished"), "source.instanceRef");
    halts(&shop.database, "Vanished");

    let cloned = copy(&world, "cloned", json!({"instanceRef": {"name": "db"}, "pointInTime": time}));
    shop.cut_over_to(&cloned);
    assert_eq!(shop.rows(), "2");

    // Neither the copy nor the backup needs the resource that they came from.
    shop.instance.delete().until_gone();
    world.provider.restart();
    backup.until("know that its instance is gone", |it| {
        it["status"]["atProvider"]["instanceDeletionTime"].is_string()
    });
    shop.cut_over_to(&copy(&world, "restored", json!({"backupRef": {"name": backup.name}})));
    assert_eq!(shop.rows(), "1");
    signs_in(look_at(&cloned));
    world.assert_quiet();
}

#[test]
fn a_promoted_replica_takes_over() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = Shop::open(&world);
    let replica = world.make("DatabaseInstance", "standby", json!({"masterInstanceRef": {"name": "db"}}));
    shop.add_row();
    shop.add_row();
    replica.ready();
    let (old, old_secret) = (shop.instance.external_name(), shop.user.data());
    let mut on_replica = old_secret.clone();
    on_replica.insert("endpoint".into(), replica.data()["endpoint"].clone());
    rig::eventually("the replica to catch up", || {
        query(&on_replica, "SELECT count(*) FROM orders").ok().filter(|rows| rows == "2").ok_or(())
    });

    // Too early: the app could not write there.
    world.forget_calls();
    for child in [&shop.database, &shop.user] {
        child.set(json!({"instanceRef": {"name": "standby"}}));
        assert_has(child.fails_with("WaitingForReference"), "set promote to true");
    }
    assert_eq!(shop.user.data(), old_secret);

    replica.set(json!({"promote": true}));
    shop.await_switch_to(&replica);
    shop.add_row();
    assert_eq!(shop.rows(), "3");
    signs_in(&replica);
    assert!(!opens_with_password_of(&replica, &shop.instance));
    let status = replica.ready()["status"].take();
    assert_eq!(status["lastSeen"]["holdsData"], true);
    assert_eq!(status["atProvider"]["settings"]["backupConfiguration"]["enabled"], true);
    assert_eq!(writes_to(&world, &old), [format!("PUT /v1/projects/acme/instances/{old}/users?name=app")]);
    assert!(is_refused(&old_secret));
}

#[test]
fn mysql_comes_back_from_a_backup_and_from_a_clone() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = Shop::on(&world, world.instance_of(MYSQL, "db", json!({})));
    shop.add_row();
    backup_of(&world, "nightly", &shop.instance).ready();
    shop.add_row();
    let cloned = copy(&world, "cloned", json!({"instanceRef": {"name": "db"}}));
    signs_in(&cloned);
    assert!(!opens_with_password_of(&cloned, &shop.instance));
    shop.run("DROP TABLE orders");
    shop.cut_over_to(&copy(&world, "restored", json!({"backupRef": {"name": "nightly"}})));
    assert_eq!(shop.rows(), "1");
    shop.cut_over_to(&cloned);
    assert_eq!(shop.rows(), "2");
}

#[test]
fn a_cut_over_to_an_instance_without_the_database_leaves_the_secret() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let (shop, empty) = (Shop::open(&world), world.instance("empty", json!({})));
    let secret = shop.user.data();
    for child in [&shop.database, &shop.user] {
        child.set(json!({"instanceRef": {"name": empty.name}}));
    }
    assert_has(halts(&shop.database, "Moved"), &shop.instance.external_name());
    shop.user.until("miss its database", |it| it["status"].to_string().contains("shop does not exist"));
    assert_eq!(shop.user.data(), secret);
    shop.cut_over_to(&shop.instance);
    assert_eq!(shop.rows(), "0");
}

#[test]
fn deleting_in_the_middle_of_a_cut_over_drops_nothing_at_the_old_place() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let database = world.child("Database", "shop", &instance, json!({}));
    database.ready();
    world.forget_calls();
    database.set(json!({"instanceRef": {"name": "not-yet"}})).fails_with("WaitingForReference");
    assert_has(database.delete().fails_with("DeletionBlocked"), "undo the edit");
    assert_eq!(writes_to(&world, ""), [] as [String; 0]);
    database.set(json!({"instanceRef": {"name": "db"}})).until_gone();
    assert_eq!(writes_to(&world, "/databases/shop").len(), 1);
}

#[test]
fn a_cut_over_takes_no_user_from_a_younger_resource() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let (first, second) = (world.instance("first", json!({})), world.instance("second", json!({})));
    let older = world.child("User", "app", &first, json!({}));
    signs_in(&older);
    let younger =
        world.make_with("User", "other", json!({"instanceRef": {"name": second.name}}), named("app"));
    signs_in(&younger);
    let secrets = [older.data(), younger.data()];
    assert_has(older.set(json!({"instanceRef": {"name": "second"}})).fails_with("Conflict"), "other");
    signs_in(&younger);
    assert_eq!([older.data(), younger.data()], secrets);
}
