//! Renames, and moves to another namespace.

use rig::{Garage, S3, psql};
use serde_json::json;

use super::{MOVE_TO, MOVED_FROM, Shop, annotated, filled_bucket, finding::lose, put, read};
use crate::{
    databases::{new_password, signs_in},
    forecast::{assert_refused, manifest},
    support::{Composed, Door, MYSQL, OpenSession, World, assert_has, instance_fields, query},
    vanishing::EXTERNAL_NAME,
};

crate::through_both_doors!(a_folder_moves_whichever_side_is_applied_first);

fn a_folder_moves_whichever_side_is_applied_first(door: Door) {
    let world = World::keeping(door).with_sql();
    let first = Shop::open(&world, &world.home);
    let (bucket, instance) =
        (first.get("Bucket").external_name(), first.get("DatabaseInstance").external_name());
    let root = first.get("DatabaseInstance").data();
    psql(&root, "CREATE ROLE back_door LOGIN PASSWORD 'p'").unwrap();
    let mut back_door = root.clone();
    back_door.extend([("username".into(), "back_door".into()), ("password".into(), "p".into())]);

    let second = first.continued(&world, &world.away, "shop");
    assert_has(second.apply().get("Bucket").fails_with("NotAllowed"), "lacks consent");
    first.consent_to(&world.away);
    assert_has(second.get("DatabaseInstance").fails_with("WaitingForReference"), "to be deleted");
    first.delete();
    second.assert_whole();
    first.objects().for_each(|it| it.until_nothing_is_kept());

    for secret in [&root, &back_door] {
        assert_has(psql(secret, "SELECT 1").unwrap_err(), "password");
    }
    assert!(Garage::shared().bucket(&bucket).is_none(), "the old mark is gone");
    for (kind, name) in
        [("Bucket", second.get("Bucket").external_name()), ("DatabaseInstance", instance.clone())]
    {
        let intruder = world.make_with(kind, "intruder", json!({}), annotated(EXTERNAL_NAME, name));
        assert_has(intruder.fails_with("Conflict"), "another namespace");
        intruder.delete().until_gone();
    }

    let third = second.continued(&world, &world.home, "store");
    second.consent_to(&world.home);
    second.delete();
    third.apply().assert_whole();
    assert_eq!(world.sql().names(""), [instance]);
}

#[test]
fn a_rename_keeps_the_data_and_the_instance_running_even_with_no_keeping() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let old = Shop::open(&world, &world.home);
    let new = old.continued(&world, &world.home, "store");
    new.apply().get("DatabaseInstance").fails_with("WaitingForReference");
    old.delete();
    new.assert_whole();
    assert!(!json!(world.sql().patches()).to_string().contains("NEVER"));

    // A cluster that is rebuilt from Git after the annotations have been tidied away still finds the data.
    let stores = [new.get("Bucket"), new.get("DatabaseInstance")];
    let names = stores.map(|it| it.external_name());
    lose(&world, &stores);
    Shop::new(&world, &world.home, "store").apply();
    assert_has(stores[0].fails_with("Conflict"), "store-files-");
    assert_has(stores[1].fails_with("Conflict"), &names[1]);
}

#[test]
fn what_keeps_an_exact_name_through_a_rename_is_found_after_a_rebuild() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    let (fields, within) = (instance_fields(json!({})), json!({"instance": "exact"}));
    let old_instance =
        world.make_with("DatabaseInstance", "old", fields.clone(), annotated(EXTERNAL_NAME, "exact"));
    let old_database = world.make("Database", "orders", within.clone());
    old_database.ready();
    let renamed =
        [("Database", "sales", within, old_database), ("DatabaseInstance", "new", fields, old_instance)];
    for ((kind, name, fields, old), outside) in renamed.into_iter().zip(["orders", "exact"]) {
        let new = world.make_with(kind, name, fields.clone(), annotated(MOVED_FROM, &*old.name));
        new.fails_with("WaitingForReference");
        old.delete().until_gone();
        assert_eq!(new.external_name(), outside);
        old.until_nothing_is_kept();

        lose(&world, &[&new]);
        assert_has(world.make(kind, name, fields).fails_with("Conflict"), &format!("{outside} was made for"));
        new.annotate(EXTERNAL_NAME, outside).ready();
    }
    let database = world.home.sibling("Database", "sales");
    database.patch(json!({"spec": {"keepDeleted": "0s"}})).delete().until_gone();
    assert_eq!(world.sql().names("/exact/databases"), ["postgres"]);
}

#[test]
fn a_composites_annotation_that_comes_too_late_holds_the_purge() {
    let world = World::keeping(Door::InProcess);
    let [mut old, mut new] = [(); 2].map(|()| Composed::new(&world, "ObjectStore"));
    old.edit(json!({"retain": false})).unwrap();
    put(&old.parts["bucket"].external_name(), "hello");
    old.delete();
    new.edit_metadata(json!({"name": "next"}));
    new.edit(json!({})).unwrap();
    new.parts["bucket"].ready();

    new.edit_metadata(json!({"annotations": {MOVED_FROM: "app"}}));
    new.edit(json!({})).unwrap();
    assert_has(new.parts["bucket"].fails_with("Conflict"), "data of its own");
    world.home.let_days_pass(8);
    old.parts["bucket"].record().unwrap().fails_with("Conflict");
}

#[test]
fn a_move_leaves_no_iam_user_no_key_granted_by_hand_and_no_session() {
    let world = World::keeping(Door::InProcess).with_sql();
    let old = Shop::open(&world, &world.home);
    let instance = old.get("DatabaseInstance").set(json!({"settings": {"deletionProtectionEnabled": true}}));
    let users = format!("/{}/users", instance.external_name());
    world.sql().by_hand(
        "POST",
        &users,
        json!({"name": "robot@acme.iam", "type": "CLOUD_IAM_SERVICE_ACCOUNT"}),
    );
    put(&old.get("Bucket").external_name(), "hello");
    let session = OpenSession::of(instance.data());

    let new = old.continued(&world, &world.away, "shop");
    old.consent_to(&world.away);
    old.delete();
    new.apply().assert_whole();
    session.await_end();
    assert_eq!(world.sql().names(&users), ["app", "postgres"]);
    let keys = Garage::shared().bucket(&new.get("Bucket").external_name()).unwrap()["keys"].take();
    assert_eq!(keys.as_array().unwrap().len(), 1, "{keys}");
}

#[test]
fn a_rename_that_is_reverted_makes_nothing_and_says_where_the_data_went() {
    let world = World::keeping(Door::InProcess);
    let (old, _) = filled_bucket(&world, "photos", json!({}));
    let new = world.make_with("Bucket", "pictures", json!({}), annotated(MOVED_FROM, "photos"));
    old.delete().until_gone();
    new.ready();
    old.until_nothing_is_kept();
    new.delete().until_gone();
    assert_has(
        world.make("Bucket", "photos", json!({})).fails_with("Conflict"),
        "the Bucket pictures continues",
    );
    assert_eq!(read(&old.annotate(MOVED_FROM, "pictures").external_name()), "hello");
}

#[test]
fn an_annotation_that_comes_too_late_holds_the_purge_and_says_what_to_do() {
    let world = World::keeping(Door::InProcess);
    let (old, _) = filled_bucket(&world, "photos", json!({"forceDestroy": true}));
    old.delete().until_gone();
    let new = world.make("Bucket", "pictures", json!({}));
    new.ready();
    let late = manifest(&world, "Bucket", "pictures", json!({}), annotated(MOVED_FROM, "photos"));
    assert_refused(&world, &[], &[&late], "Conflict", "data of its own");
    assert_has(new.annotate(MOVED_FROM, "photos").fails_with("Conflict"), "data of its own");
    world.home.let_days_pass(8);
    old.record().unwrap().fails_with("Conflict");
    world.home.let_days_pass(-8);

    new.annotate(MOVED_FROM, json!(null)).delete().until_gone();
    let new = world.make_with("Bucket", "pictures", json!({}), annotated(MOVED_FROM, "photos"));
    assert_eq!(read(&new.external_name()), "hello");
}

#[test]
fn a_rename_by_the_external_name_keeps_the_data() {
    let world = World::keeping(Door::InProcess).with_sql();
    let shop = Shop::open(&world, &world.home);
    let fields = json!({"instanceRef": {"name": "shop-db"}});
    let new = world.make_with("Database", "renamed", fields, annotated(EXTERNAL_NAME, "orders"));
    new.fails_with("Conflict");
    shop.get("Database").delete().until_gone();
    new.ready();
    assert_eq!(shop.contents()[1].as_deref(), Ok("42"));
    new.event("Restored");
    shop.get("Database").until_nothing_is_kept();
}

#[test]
fn a_move_that_leads_nowhere_or_lacks_consent_makes_nothing_and_says_which() {
    let world = World::keeping(Door::InProcess);
    let [(photos, name), (_, secrets)] = ["photos", "secrets"].map(|it| filled_bucket(&world, it, json!({})));
    photos.delete().until_gone();
    world.forget_calls();
    let heir = world.make_in(&world.away, "Bucket", "heir", json!({}), annotated(MOVED_FROM, "typo"));
    assert_has(heir.fails_with("WaitingForReference"), "leads nowhere");
    assert_has(heir.annotate(MOVED_FROM, "a/b/c").fails_with("InvalidSpec"), "NAMESPACE/NAME");
    assert_has(
        heir.annotate(MOVED_FROM, format!("{}/photos", world.home.name)).fails_with("NotAllowed"),
        "spec.moveTo",
    );
    // The heir's own word is no consent, and consent to one bucket opens no other.
    heir.annotate(MOVE_TO, &*world.away.name).annotate(EXTERNAL_NAME, &*secrets);
    photos.record().unwrap().patch(json!({"spec": {"moveTo": world.away.name}}));
    assert_has(heir.fails_with("WaitingForReference"), "another place or name");
    assert!(world.garage.writes().is_empty());

    heir.annotate(EXTERNAL_NAME, json!(null));
    assert_eq!(read(&heir.external_name()), "hello");
    photos.until_nothing_is_kept();
    assert!(Garage::shared().bucket(&name).is_none());
}

#[test]
fn a_composite_moves_with_two_annotations() {
    let world = World::keeping(Door::InProcess);
    let mut old = Composed::within(&world, &world.home, "ObjectStore");
    old.edit(json!({})).unwrap();
    old.parts["writer-access"].ready();
    let old_secret = old.secret("app");
    S3(old_secret.clone()).put("greeting", "hello").unwrap();
    old.edit_metadata(json!({"annotations": {MOVE_TO: world.away.name}}));
    old.edit(json!({})).unwrap();

    let mut new = Composed::within(&world, &world.away, "ObjectStore");
    new.edit_metadata(
        json!({"name": "next", "annotations": {MOVED_FROM: format!("{}/app", world.home.name)}}),
    );
    new.edit(json!({})).unwrap();
    old.delete();
    new.parts["writer-access"].ready();
    assert_eq!(S3(new.secret("next")).get("greeting").unwrap(), "hello");
    assert!(S3(old_secret).get("greeting").is_err());
    new.edit(json!({"readOnlySecretName": "reader"})).unwrap();
    assert!(new.parts["reader-access"].ready()["metadata"]["annotations"][MOVED_FROM].is_null());
}

#[test]
fn a_moved_mysql_instance_keeps_no_old_password_and_its_guest_signs_in_again() {
    let world = World::keeping(Door::InProcess).with_sql();
    let old = world.instance_of(MYSQL, "db", json!({}));
    old.annotate(MOVE_TO, &*world.away.name).annotate("stowage.crossplane.io/allowed-namespaces", "*");
    let of = |namespace: &str| json!({"instanceRef": {"name": "db", "namespace": namespace}});
    let guest = world.make_in(&world.away, "User", "guest", of(&world.home.name), json!({}));
    let stays = world.child("User", "stays", &old, json!({"rotation": {"overlap": "1h"}}));
    signs_in(&guest);
    let (password, previous) = (signs_in(&stays), stays.data());
    new_password(stays.annotate("stowage.crossplane.io/rotate", "1"), &password);
    old.delete().until_gone();

    let mut fields = instance_fields(json!({}));
    fields["databaseVersion"] = MYSQL.into();
    signs_in(&world.make_in(
        &world.away,
        "DatabaseInstance",
        "db",
        fields,
        annotated(MOVED_FROM, format!("{}/db", world.home.name)),
    ));
    for secret in [previous, stays.data()] {
        assert_has(query(&secret, "SELECT 1").unwrap_err(), "denied");
    }
    signs_in(guest.set(of(&world.away.name)));
}
