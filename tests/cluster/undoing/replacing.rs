//! `kubectl replace` drops all that the provider has written outside the status.

use rig::{Garage, S3};
use serde_json::{Value, json};

use super::{MOVED_FROM, Shop, annotated, filled_bucket, read, shop::as_janitor};
use crate::{
    access::{is_refused, look_at, lose_status},
    buckets::by_hand,
    database_users::{Site, access, assert_denied},
    databases::signs_in,
    keys::ROTATE,
    support::{Door, Object, POSTGRES, World, condition, instance_fields},
    vanishing::{EXTERNAL_NAME, halts},
};

crate::through_both_doors!(a_restored_folder_that_is_replaced_stays_with_its_data_and_can_be_restored_again);

const PAUSED: &str = "crossplane.io/paused";

fn under_config(name: &str) -> Value {
    json!({"spec": {"providerConfigRef": {"name": name}}})
}

fn until_held(object: &Object) {
    object.until("have its finalizer", |it| it["metadata"]["finalizers"][0].is_string());
}

fn a_restored_folder_that_is_replaced_stays_with_its_data_and_can_be_restored_again(door: Door) {
    let world = World::keeping(door).with_sql();
    let shop = Shop::open(&world, &world.home);
    shop.delete();
    shop.apply().assert_whole();
    let (key, first_key) = (shop.get("AccessKey"), shop.get("AccessKey").external_name());
    key.annotate(ROTATE, "1").until("rotate", |it| it["metadata"]["annotations"][EXTERNAL_NAME] != first_key);
    let secrets = || {
        Vec::from_iter(
            shop.objects()
                .map(|it| (look_at(it).ready()["metadata"]["annotations"][EXTERNAL_NAME].take(), it.data())),
        )
    };
    shop.assert_whole();
    let before = secrets();

    shop.members.iter().for_each(|(object, manifest)| _ = object.replace_with(manifest.clone()));
    shop.objects().for_each(until_held);
    assert!(secrets() == before, "a name or a Secret has changed");

    shop.delete();
    shop.apply().assert_whole();
    signs_in(shop.get("DatabaseInstance"));
}

#[test]
fn a_renamed_database_does_not_take_up_the_one_that_its_own_name_would_mean() {
    let world = World::keeping(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    for name in ["orders", "sales"] {
        let database = world.child("Database", name, &instance, json!({}));
        database.ready();
        database.delete().until_gone();
    }
    let manifest =
        world.body("sales", json!({"instanceRef": {"name": "db"}}), annotated(MOVED_FROM, "orders"));
    let sales = world.home.sibling("Database", "sales").apply(manifest.clone());
    assert_eq!(sales.external_name(), "orders");

    until_held(sales.replace_with(manifest));
    assert_eq!(look_at(&sales).external_name(), "orders");
}

#[test]
fn a_name_that_only_the_old_manifest_gave_is_not_put_back() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.instance("db", json!({}));
    let fields = json!({"instanceRef": {"name": "db"}});
    for (name, policy) in [("managed", "*"), ("observed", "Observe")] {
        let database = world.make_with(
            "Database",
            name,
            fields.clone(),
            annotated(EXTERNAL_NAME, format!("old_{name}")),
        );
        database.ready();
        database.patch(json!({"spec": {"managementPolicies": [policy]}})).ready();
        halts(database.replace_with(world.body(name, fields.clone(), json!({}))), "Moved");
    }
}

#[test]
fn a_replace_does_not_turn_a_lost_bucket_into_an_empty_one() {
    let world = World::keeping(Door::InProcess);
    let buckets = ["restored", "undeleted"].map(|name| filled_bucket(&world, name, json!({})));
    let [(restored, _), (undeleted, _)] = &buckets;
    undeleted.delete().until_gone();
    for (_, name) in &buckets {
        as_janitor(name).delete("greeting").unwrap();
        by_hand(name, "DeleteBucket", json!({}));
    }
    lose_status(&world, restored);
    world.make("Bucket", "undeleted", json!({}));

    for (bucket, name) in &buckets {
        halts(bucket, "Vanished");
        bucket.replace_with(world.body(&bucket.name, json!({}), json!({})));
        halts(look_at(bucket), "Vanished");
        assert!(Garage::shared().bucket(name).is_none());
    }
}

#[test]
fn a_selector_keeps_its_choice_though_another_match_comes_first() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let chosen = world.instance("db", json!({})).external_name();
    let manifest = world.body("app", json!({"instanceSelector": {}}), json!({}));
    let user = world.home.sibling("User", "app").apply(manifest.clone());
    user.ready();
    world.make("DatabaseInstance", "another", instance_fields(json!({}))).ready();

    until_held(user.replace_with(manifest));
    let after = look_at(&user).ready();
    assert_eq!(after["spec"]["forProvider"]["instanceRef"]["name"], "db");
    assert_eq!(after["status"]["atProvider"]["instance"], chosen);
}

#[test]
fn a_user_whose_selectors_choice_has_been_dropped_can_still_be_deleted() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.instance("db", json!({}));
    let user = world.make("User", "app", json!({"instanceSelector": {}}));
    signs_in(&user);
    let secret = user.data();

    user.replace_with(world.body("app", json!({"instanceSelector": {}}), annotated(PAUSED, "true")))
        .fails_with("ReconcilePaused");
    until_held(&user);
    user.delete().annotate(PAUSED, Value::Null).until_gone();
    assert!(is_refused(&secret));
}

#[test]
fn a_bucket_with_its_name_in_git_that_is_replaced_while_it_cannot_be_observed_is_still_kept() {
    let world = World::keeping(Door::InProcess);
    let (bucket, name) = filled_bucket(&world, "photos", json!({}));
    let mut extra = annotated(EXTERNAL_NAME, name);
    json_patch::merge(&mut extra, &under_config("misspelt"));
    bucket.replace_with(world.body("photos", json!({}), extra));
    bucket.until("fail", |it| condition(it, "Synced")["status"] == "False");
    bucket.delete().patch(under_config(&world.config.name)).until_gone();
    assert!(bucket.record().is_some());
}

#[test]
fn what_is_replaced_while_paused_is_still_kept_when_it_is_deleted() {
    let world = World::keeping(Door::InProcess);
    let (bucket, _) = filled_bucket(&world, "photos", json!({}));
    bucket
        .replace_with(world.body("photos", json!({}), annotated(PAUSED, "true")))
        .fails_with("ReconcilePaused");
    bucket.delete().annotate(PAUSED, Value::Null).until_gone();
    assert!(bucket.record().is_some());
    assert_eq!(read(&world.make("Bucket", "photos", json!({})).external_name()), "hello");
}

#[test]
fn a_grant_that_is_replaced_while_it_cannot_be_observed_is_still_revoked_when_it_is_deleted() {
    let world = World::unpolled(Door::InProcess);
    filled_bucket(&world, "photos", json!({}));
    world.make("AccessKey", "key", json!({}));
    let fields = json!({"bucketRef": {"name": "photos"}, "accessKeyRef": {"name": "key"}, "permissions": {"read": true}});
    let grant = world.make("BucketAccess", "reader", fields.clone());
    grant.ready();
    let reader = S3(grant.data());
    assert_eq!(reader.get("greeting").unwrap(), "hello");

    grant.replace_with(world.body("reader", fields, under_config("misspelt")));
    grant.until("fail", |it| condition(it, "Synced")["status"] == "False");
    grant.delete().patch(under_config(&world.config.name)).until_gone();
    assert!(reader.get("greeting").is_err());
}

#[test]
fn a_replace_undoes_a_slip_in_the_name() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let database = world.child("Database", "orders", &world.instance("db", json!({})), json!({}));
    database.ready();
    database.annotate(EXTERNAL_NAME, "odrers").fails_with("Moved");
    until_held(database.replace_with(world.body(
        "orders",
        json!({"instanceRef": {"name": "db"}}),
        json!({}),
    )));
    assert_eq!(look_at(&database).external_name(), "orders");
}

#[test]
fn a_user_whose_rights_a_replace_removes_stays_without_when_it_is_made_again() {
    let site = Site::unpolled(POSTGRES);
    let users = [
        site.user("confined", access(&[("orders", "Owner")])),
        site.user("with-roles", json!({"databaseRoles": ["cloudsqlsuperuser"]})),
    ];
    for user in users {
        user.replace_with(site.world.body(&user.name, json!({"instanceRef": {"name": "db"}}), json!({})));
        user.ready();
        site.world.edit_login_by_hand("DELETE", &user.data(), json!({}));
        lose_status(&site.world, &user);
        user.ready();
        assert_denied(&user, "orders", &["CREATE TABLE mine (n int)"]);
    }
}
