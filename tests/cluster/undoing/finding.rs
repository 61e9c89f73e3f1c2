//! A resource finds its data, or says so.

use rig::{Fault, Garage};
use serde_json::{Value, json};

use super::{annotated, filled_bucket, read, with_control_plane_id};
use crate::{
    commands,
    support::{Door, Object, World, assert_has, instance_fields},
    vanishing::{EXTERNAL_NAME, RECREATE, halts},
};

crate::through_both_doors!(a_rebuild_from_git_makes_nothing_beside_a_predecessor);

/// As when the cluster is lost: the provider never hears of it.
pub fn lose(world: &World, objects: &[&Object]) {
    assert!(world.provider.process.terminate().success());
    for object in objects {
        object.patch(json!({"metadata": {"finalizers": null}})).delete().until_gone();
    }
    world.provider.restart();
}

fn a_rebuild_from_git_makes_nothing_beside_a_predecessor(door: Door) {
    let world = World::keeping(door).with_sql_records(&[]);
    let apply = || {
        // The annotation is left over from an earlier incident.
        let make = |kind, name, fields| world.make_with(kind, name, fields, annotated(RECREATE, "old"));
        [
            make("Bucket", "photos", json!({})),
            make("Bucket", "scratch", json!({})),
            make("DatabaseInstance", "db", instance_fields(json!({}))),
        ]
    };
    let objects = apply();
    let names = objects.each_ref().map(Object::external_name);
    lose(&world, &objects.each_ref());
    world.forget_calls();
    let [photos, scratch, instance] = apply();
    for (object, name) in objects.iter().zip(&names) {
        let message = object.fails_with("Conflict");
        [name, EXTERNAL_NAME, RECREATE, "controlPlaneId"].iter().for_each(|way| assert_has(&message, way));
    }
    assert!(world.garage.writes().is_empty() && world.sql().proxy.writes().is_empty());
    let plan = commands::run(&world, &["plan", "--refresh", "-f", "FILE"], &scratch.get().to_string());
    assert_has(plan.out, &format!("Conflict: {}", names[1]));

    assert_eq!(photos.annotate(EXTERNAL_NAME, &*names[0]).external_name(), names[0]);
    assert_ne!(scratch.annotate(RECREATE, "new").external_name(), names[1]);
    let _world = with_control_plane_id(world);
    assert_ne!(instance.external_name(), names[2]);
}

#[test]
fn one_list_serves_many_creates_and_without_the_list_nothing_is_made() {
    let world = World::keeping(Door::InProcess);
    let buckets: Vec<_> =
        (0..12).map(|number| world.make("Bucket", &format!("b{number}"), json!({}))).collect();
    let name = buckets.iter().map(Object::external_name).collect::<Vec<_>>().remove(0);
    let reads = world.garage.calls().into_iter().filter(|it| it.path.contains("Bucket") && !it.is_write());
    assert!(reads.clone().all(|it| it.path.contains("ListBuckets")) && reads.count() < 6);

    let refusal = json!({"code": "AccessDenied", "message": "no"}).to_string();
    world.garage.intercept(move |call| {
        call.path.contains("ListBuckets").then(|| Fault::Refuse(403, refusal.clone()))
    });
    lose(&world, &[&buckets[0]]);
    assert_has(world.make("Bucket", "b0", json!({})).fails_with("Forbidden"), "ListBuckets");
    world.garage.heal();
    assert_has(buckets[0].fails_with("Conflict"), &name);
}

#[test]
fn a_list_that_is_cut_short_starts_no_empty_store() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    world.instance("source", json!({})).ready();
    world.garage.intercept(|call| {
        let strangers = (0..10_000).map(|index| json!({"id": format!("{index:064x}"), "globalAliases": []}));
        let cut = |list: &mut Value| *list = strangers.collect();
        call.path.contains("ListBuckets").then(|| Fault::Rewrite(Box::new(cut)))
    });
    world.sql().proxy.intercept(|call| {
        let warn = |list: &mut Value| {
            list["warnings"] = json!([{"code": "REGION_UNREACHABLE", "message": "no europe-west1"}])
        };
        (call.path.ends_with("/instances") && !call.is_write()).then(|| Fault::Rewrite(Box::new(warn)))
    });
    world.provider.restart();
    world.forget_calls();
    let stores = [world.make("Bucket", "photos", json!({})), world.instance("db", json!({}))];
    for (store, cause) in stores.iter().zip(["before 2.5", "no europe-west1"]) {
        assert_has(store.fails_with("ReconcileError"), cause);
    }
    assert!(world.garage.writes().is_empty() && world.sql().proxy.writes().is_empty());

    world.make("DatabaseInstance", "copy", json!({"source": {"instanceRef": {"name": "source"}}})).ready();
    stores.iter().for_each(|store| drop(store.annotate(RECREATE, "1").ready()));
}

#[test]
fn what_was_made_before_the_control_plane_id_is_found_after_a_rebuild() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    let (bucket, _) = filled_bucket(&world, "photos", json!({}));
    let instance = world.instance("db", json!({}));
    let name = instance.external_name();
    let world = with_control_plane_id(world);
    for store in [&bucket, &instance] {
        store
            .annotate("crossplane.io/reconcile-requested-at", "now")
            .shows("/status/lastHandledReconcileAt", "now");
        store.ready();
    }
    lose(&world, &[&bucket, &instance]);
    assert_eq!(read(&world.make("Bucket", "photos", json!({})).external_name()), "hello");
    assert_has(world.instance("db", json!({})).fails_with("Conflict"), &name);
    assert_eq!(instance.annotate(EXTERNAL_NAME, &*name).external_name(), name);
}

#[test]
fn a_restore_without_status_of_what_is_gone_makes_nothing() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    let plain = world.make("Bucket", "plain", json!({}));
    plain.ready();
    let world = with_control_plane_id(world);
    let instance = world.instance("db", json!({}));
    let objects = [
        plain,
        world.make("Bucket", "by-id", json!({})),
        world.make("Bucket", "exact", json!({"nameOverride": world.unique("exact")})),
        world.child("Database", "shop", &instance, json!({})),
        world.instance("other", json!({})),
    ];
    let names = objects.each_ref().map(Object::external_name);
    let saved = objects.each_ref().map(|it| it.annotate(RECREATE, "old").get());
    lose(&world, &objects.each_ref());
    for name in &names[..3] {
        let id = Garage::shared().bucket(name).unwrap()["id"].take();
        Garage::shared().post(&format!("DeleteBucket?id={}", id.as_str().unwrap()), &json!({})).success();
    }
    world.sql().by_hand("DELETE", &format!("/{}/databases/shop", instance.external_name()), json!({}));
    world.sql().by_hand("DELETE", &format!("/{}", names[4]), json!({}));
    world.forget_calls();
    for (object, saved) in objects.iter().zip(saved) {
        object.apply(
            json!({"metadata": {"annotations": saved["metadata"]["annotations"]}, "spec": saved["spec"]}),
        );
        halts(object, "Vanished");
    }
    world.provider.restart();
    for object in &objects {
        object
            .annotate("crossplane.io/reconcile-requested-at", "now")
            .shows("/status/lastHandledReconcileAt", "now");
        halts(object, "Vanished");
    }
    assert!(world.garage.writes().is_empty() && world.sql().proxy.writes().is_empty());
    objects.iter().for_each(|object| drop(object.annotate(RECREATE, "new").ready()));
}

#[test]
fn a_resource_that_has_seen_its_object_under_another_does_not_make_it_again() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    let instance = world.instance("db", json!({}));
    let holder = world.child("Database", "shop", &instance, json!({}));
    holder.ready();
    let second = world.make_with(
        "Database",
        "second",
        json!({"instanceRef": {"name": "db"}}),
        annotated(EXTERNAL_NAME, "shop"),
    );
    second.fails_with("Conflict");
    world.sql().by_hand("DELETE", &format!("/{}/databases/shop", instance.external_name()), json!({}));
    holder.delete().until_gone();
    halts(&second, "Vanished");
}

#[test]
fn a_reused_name_never_displaces_the_resource_that_has_the_object() {
    let world = with_control_plane_id(World::unpolled(Door::InProcess));
    let (old, name) = filled_bucket(&world, "photos", json!({}));
    old.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).delete().until_gone();
    let renamed = world.make_with("Bucket", "pictures", json!({}), annotated(EXTERNAL_NAME, &*name));
    renamed.ready();
    renamed.until_nothing_is_kept();
    old.until_nothing_is_kept();

    let scratch = || world.make("Bucket", "photos", json!({"forceDestroy": true}));
    assert_has(scratch().fails_with("Conflict"), "pictures already manages");
    old.delete().until_gone();
    assert_eq!((renamed.external_name(), read(&name)), (name.clone(), "hello".into()));

    renamed.patch(json!({"spec": {"keepDeleted": "1d"}})).delete().until_gone();
    assert_has(scratch().fails_with("Conflict"), "kept for the deleted Bucket pictures");
    old.delete().until_gone();
    assert_eq!(read(&name), "hello");
}

#[test]
fn a_backup_never_takes_that_of_another_instance_for_its_own() {
    let world = with_control_plane_id(World::unpolled(Door::InProcess).with_sql_records(&[]));
    let [shop, hr] = ["shop", "hr"].map(|name| world.instance(name, json!({})));
    let backup = world.child("Backup", "before", &shop, json!({}));
    let of_shop = backup.external_name();
    lose(&world, &[&backup]);
    let backup = world.child("Backup", "before", &hr, json!({}));
    assert_eq!(backup.ready()["status"]["atProvider"]["instance"], hr.external_name());
    backup.delete().until_gone();
    assert_eq!(world.sql().backups(), [of_shop]);
}

#[test]
fn a_bucket_is_an_orphan_though_a_key_of_its_name_has_a_resource() {
    let world = with_control_plane_id(World::unpolled(Door::InProcess));
    let bucket = world.make("Bucket", "app", json!({}));
    let name = bucket.external_name();
    world
        .make_with("AccessKey", "app", json!({}), json!({"spec": {"writeConnectionSecretToRef": null}}))
        .ready();
    lose(&world, &[&bucket]);
    let orphans =
        ["import", "garage", "--orphans", "--provider-config", &world.config.name, "-n", &world.home.name];
    assert_has(commands::run(&world, &orphans, "").out, &format!("Bucket {name} carries"));
}
