//! What lives in an instance that is kept.

use rig::{eventually, psql};
use serde_json::json;

use super::{MOVE_TO, Shop};
use crate::support::{Door, World, assert_has};

#[test]
fn an_instance_outlasts_the_databases_in_it() {
    let world = World::keeping(Door::InProcess).with_sql();
    let shop = Shop::open(&world, &world.home);
    let (instance, database) = (shop.get("DatabaseInstance"), shop.get("Database"));
    database.patch(json!({"spec": {"keepDeleted": "30d"}}));
    instance.patch(json!({"spec": {"keepDeleted": "0s"}})).delete().until_gone();
    let record = instance.record().unwrap();
    assert_has(record.fails_with("Conflict"), "shop-orders has its data in it");

    database.delete().until_gone();
    world.home.let_days_pass(8);
    record.until("the database's record", |it| it["status"].to_string().contains("keeps data in it"));
    shop.apply().assert_whole();
}

#[test]
fn a_database_moves_with_its_instance_even_with_no_keeping() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let old = Shop::open(&world, &world.home);
    for kind in ["Bucket", "DatabaseInstance"] {
        old.get(kind).annotate(MOVE_TO, &*world.away.name);
    }
    old.delete();
    old.continued(&world, &world.away, "shop").apply().assert_whole();
}

#[test]
fn what_is_deleted_after_its_instance_neither_hangs_nor_keeps_its_access() {
    let world = World::keeping(Door::InProcess).with_sql();
    let shop = Shop::open(&world, &world.home);
    let (instance, user) = (shop.get("DatabaseInstance"), shop.get("User"));
    let (never_made, secret) =
        (world.child("Database", "odd", instance, json!({"charset": "LATIN9"})), user.data());
    assert_has(never_made.fails_with("InvalidSpec"), "create failed");
    instance.delete().until_gone();
    never_made.delete().until_gone();
    user.delete().until_gone();

    shop.apply_only("DatabaseInstance").ready();
    user.record().unwrap().fails_with("DeletionBlocked");
    eventually("the lock", || match psql(&secret, "TABLE orders") {
        Err(error) if error.contains("password") => Ok(()),
        other => Err(other),
    });
}

#[test]
fn a_database_is_not_purged_while_its_heir_waits_in_another_namespace() {
    let world = World::keeping(Door::InProcess).with_sql();
    let old = Shop::open(&world, &world.home);
    old.get("Database").delete().until_gone();
    old.continued(&world, &world.away, "store").apply_only("Database").fails_with("WaitingForReference");
    world.home.let_days_pass(8);
    assert_has(old.get("Database").record().unwrap().fails_with("Conflict"), "store-orders");
}
