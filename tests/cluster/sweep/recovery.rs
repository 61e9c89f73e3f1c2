//! The stories of a recovery.

use rig::eventually;
use serde_json::{Value, json};

use super::{Runs, sweep};
use crate::{
    access::is_refused,
    databases::{new_password, signs_in},
    keys::ROTATE,
    recovery::{Shop, backup_of, copy, now, opens_with_password_of, recoverable},
    support::{Door, Object, World, query},
};

/// At the first look that finds a password in its Secret, that works and the source's does not.
fn await_own_password(instance: &Object, source: &Object) {
    eventually("a password", || instance.data().remove("password").ok_or("none yet"));
    // A promoted replica has a restart ahead of it, and is not Ready until that is over.
    let answer = eventually("the server to answer", || match query(&instance.data(), "SELECT 1") {
        Err(error) if !error.contains("password") => Err(error),
        answer => Ok(answer),
    });
    answer.expect("a password is set before it is published");
    assert!(!opens_with_password_of(instance, source));
    instance.ready();
    assert!(!opens_with_password_of(instance, source));
}

/// How many operations of this type Cloud SQL has carried out on an instance.
fn count_operations(world: &World, instance: &str, kind: &str) -> usize {
    let list = world.sql().api().get(&format!("/operations?instance={instance}")).success();
    list["items"].as_array().into_iter().flatten().filter(|it| it["operationType"] == kind).count()
}

#[test]
fn a_backup() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let outside = instance.external_name();
    sweep(&world, &Runs::slice(4), |run| {
        let (name, before) = (run.name.clone(), count_operations(&world, &outside, "BACKUP_VOLUME"));
        let (backup, taken) = run.phase(|| {
            let backup = backup_of(&world, &name, &instance);
            (backup.clone(), backup.external_name())
        });
        assert_eq!(world.sql().backups(), [taken]);
        run.phase(|| backup.delete().until_gone());
        assert_eq!(world.sql().backups(), [] as [String; 0]);
        assert_eq!(count_operations(&world, &outside, "BACKUP_VOLUME"), before + 1);
    });
}

fn copy_by(operation: &str, source: impl Fn(&World, &Object) -> Value + Sync) {
    Runs::slice(3).in_lanes(2, |runs| copy_again_and_again(runs, operation, &source));
}

fn copy_again_and_again(runs: &Runs, operation: &str, source: impl Fn(&World, &Object) -> Value) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let original = world.instance("db", recoverable());
    signs_in(&original);
    query(&original.data(), "CREATE TABLE orders AS SELECT 7 AS id").unwrap();
    let (source, outside) = (source(&world, &original), original.external_name());
    query(&original.data(), "DROP TABLE orders").unwrap();
    let settings = world.sql().settings(&outside);
    sweep(&world, runs, |run| {
        let name = run.name.clone();
        let copy = run.phase(|| {
            let copy = copy(&world, &name, source.clone());
            await_own_password(&copy, &original);
            copy
        });
        let made = copy.external_name();
        assert_eq!(world.sql().names(""), [outside.clone(), made.clone()]);
        assert_eq!(count_operations(&world, &made, operation), 1);
        assert!(made.ends_with(world.sql().settings(&made)["userLabels"]["stowage-owner"].as_str().unwrap()));
        assert_eq!(query(&copy.data(), "SELECT id FROM orders").as_deref(), Ok("7"));
        copy.delete().until_gone();
    });
    assert_eq!(count_operations(&world, &outside, "RESTORE_VOLUME"), 0);
    assert_eq!(world.sql().settings(&outside), settings);
    signs_in(&original);
}

#[test]
fn a_clone() {
    copy_by("CLONE", |_, original| json!({"instanceRef": {"name": original.name}, "pointInTime": now()}));
}

#[test]
fn a_restore() {
    copy_by("RESTORE_VOLUME", |world, original| {
        backup_of(world, "nightly", original).ready();
        json!({"backupRef": {"name": "nightly"}})
    });
}

#[test]
fn a_promotion() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let primary = world.instance("db", json!({}));
    sweep(&world, &Runs::slice(3), |run| {
        let replica = world.make("DatabaseInstance", &run.name, json!({"masterInstanceRef": {"name": "db"}}));
        let name = replica.external_name();
        run.phase(|| await_own_password(replica.set(json!({"promote": true})), &primary));
        assert_eq!(count_operations(&world, &name, "PROMOTE_REPLICA"), 1);
        assert_eq!(world.sql().settings(&name)["backupConfiguration"]["enabled"], true);
        query(&replica.data(), "CREATE TABLE orders (id int)").expect("it takes writes");
        replica.delete().until_gone();
    });
    signs_in(&primary);
}

/// Back and forth between two instances. Before each move the password changes, so the other has an older one.
#[test]
fn a_cut_over() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = Shop::open(&world);
    shop.add_row();
    let cloned = copy(&world, "cloned", json!({"instanceRef": {"name": "db"}}));
    cloned.ready();
    shop.add_row();
    sweep(&world, &Runs::slice(4), |run| {
        let is_on_original = shop.rows() == "2";
        let (from, to) = if is_on_original { (&shop.instance, &cloned) } else { (&cloned, &shop.instance) };
        let password = signs_in(&shop.user);
        new_password(shop.user.annotate(ROTATE, &*run.name), &password);
        shop.user.ready();
        let (old_secret, old) = (shop.user.data(), from.external_name());
        world.forget_calls();
        run.phase(|| shop.cut_over_to(to));
        assert_eq!(shop.rows(), if is_on_original { "1" } else { "2" });
        let is_harmless = |call: &rig::Call| !call.path.contains(&old) || call.method == "PUT";
        assert!(world.sql().proxy.writes().iter().all(is_harmless));
        assert!(is_refused(&old_secret));
    });
}
