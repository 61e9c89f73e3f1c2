//! What a copy or a restore brings back, and what a cut-over leaves behind.

use rig::Fault;
use serde_json::{Value, json};

use super::{ALLOWED, LEAVING, Secret, at, is_refused, look_at, lose_status, of, until_refused};
use crate::{
    databases::{new_password, signs_in},
    keys::ROTATE,
    ownership::named,
    recovery::{Shop, backup_of, copy},
    support::{
        Door, Object, OpenSession, POSTGRES, World, assert_has, instance_fields, query, taking_iam_users,
    },
    undoing::annotated,
};

crate::on_both_engines!(
    a_copy_brings_back_no_login_that_has_ended,
    a_cut_over_locks_the_old_place_and_undoing_it_unlocks,
    a_password_that_is_rotated_out_opens_no_copy,
    a_restore_in_place_leaves_the_secrets_working_and_the_deleted_out,
    staging_is_copied_from_production_with_consent_and_no_password,
);

fn shop_on(world: &World, version: &str) -> Shop {
    Shop::on(world, world.instance_of(version, "db", json!({})))
}

fn a_copy_brings_back_no_login_that_has_ended(version: &str) {
    let world = World::keeping(Door::InProcess).with_sql();
    let shop = shop_on(&world, version);
    shop.instance.annotate(ALLOWED, "*");
    let users = ["dropped", "owner", "later"]
        .map(|name| world.child("User", name, &shop.instance, json!({"defaultDatabase": "shop"})));
    let guest = world.make_in(&world.away, "User", "guest", of(&shop.instance), json!({}));
    users.iter().chain([&guest]).for_each(|user| drop(signs_in(user)));
    let [dropped, owner, later] = users.each_ref().map(|user| user.data());
    // On PostgreSQL that keeps it from being dropped, so the source still lists it.
    query(&owner, "CREATE TABLE mine (n int)").unwrap();
    let [stays, goes] = ["stays", "goes"].map(|name| world.login_by_hand(&shop.instance, name));
    backup_of(&world, "nightly", &shop.instance).ready();
    users[..2].iter().for_each(|user| user.delete().until_gone());
    world.edit_login_by_hand("DELETE", &goes, json!({}));

    let restored = copy(&world, "restored", json!({"backupRef": {"name": "nightly"}}));
    signs_in(&restored);
    for secret in [&dropped, &owner, &goes, &guest.data()] {
        assert!(is_refused(&at(&restored, secret)), "{}", secret["username"]);
    }
    for secret in [&stays, &later, &shop.user.data()] {
        query(&at(&restored, secret), "SELECT 1").unwrap();
    }
    shop.cut_over_to(&restored);
    users[2].delete().until_gone();
    until_refused(&at(&restored, &later));
    signs_in(&shop.user);
    signs_in(&world.child("User", "dropped", &restored, json!({})));
}

fn a_password_that_is_rotated_out_opens_no_copy(version: &str) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = shop_on(&world, version);
    let [before, after] =
        ["before", "after"].map(|name| world.child("User", name, &shop.instance, json!({})));
    let [first, second] = [&before, &after].map(|user| (signs_in(user), user.data()).1);
    backup_of(&world, "nightly", &shop.instance).ready();
    new_password(before.annotate(ROTATE, "1"), &first["password"]);

    let restored = copy(&world, "restored", json!({"backupRef": {"name": "nightly"}}));
    signs_in(&restored);
    assert!(is_refused(&at(&restored, &first)));
    // Neither an observer nor the same password, set again, changes what the copy takes.
    let observer =
        json!({"spec": {"managementPolicies": ["Observe"]}, "metadata": named("after")["metadata"]});
    world.make_with("User", "observer", of(&restored), observer).ready();
    for user in [&shop.user, &after] {
        world.edit_login_by_hand("PUT", &user.data(), json!({"password": "Sw0-by-hand"}));
        new_password(look_at(user), "");
    }
    look_at(&restored).ready();
    query(&at(&restored, &second), "SELECT 1").unwrap();
    new_password(after.annotate(ROTATE, "1"), &second["password"]);
    until_refused(&at(&restored, &second));
    query(&at(&restored, &shop.user.data()), "SELECT 1").unwrap();
    signs_in(before.set(of(&restored)));
}

#[test]
fn a_user_that_takes_up_a_login_in_a_copy_ends_its_second_login_too() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let user = world.child("User", "app", &instance, json!({"rotation": {}}));
    let first = signs_in(&user);
    new_password(user.annotate(ROTATE, "1"), &first);
    let cloned = copy(&world, "cloned", json!({"instanceRef": {"name": "db"}}));
    let preview = world.make_with("User", "preview", of(&cloned), named("app"));
    new_password(preview.annotate(ROTATE, "1"), "");
    assert_ne!(user.data()["username"], "app");
    assert!(is_refused(&at(&cloned, &user.data())));
}

#[test]
fn a_guest_that_limits_confine_copies_only_a_backup_that_admits_it() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let instance = world.instance("db", json!({}));
    let backup = backup_of(&world, "nightly", &instance);
    [&instance, &backup].iter().for_each(|origin| drop(origin.annotate(ALLOWED, "*").ready()));
    world.reconfigure(json!({"limits": [{"kind": "User", "path": "access[].level", "oneOf": ["ReadOnly"]}]}));
    let from = |field: &str, origin: &Object| {
        let source = json!({"source": {field: {"name": origin.name, "namespace": origin.namespace}}});
        world.make_in(&world.away, "DatabaseInstance", &origin.name, source, json!({}))
    };
    assert_has(from("instanceRef", &instance).fails_with("OverLimit"), "source.instanceRef.namespace");
    assert_eq!(world.sql().names("").len(), 1);
    from("backupRef", &backup).ready();
    copy(&world, "own", json!({"instanceRef": {"name": "db"}})).ready();
}

fn a_cut_over_locks_the_old_place_and_undoing_it_unlocks(version: &str) {
    let world = World::unpolled(Door::Remote).with_sql();
    let shop = shop_on(&world, version);
    let cloned = copy(&world, "cloned", json!({"instanceRef": {"name": "db"}}));
    let (old, session) = (shop.user.data(), OpenSession::of(shop.user.data()));
    shop.cut_over_to(&cloned);
    assert!(is_refused(&old));
    session.await_end();

    let left = shop.user.data();
    shop.cut_over_to(&shop.instance);
    assert_eq!(shop.user.data(), old);
    assert!(is_refused(&left));

    // An instance that is stopped locks the login as soon as it runs again.
    shop.instance
        .set(json!({"settings": {"activationPolicy": "NEVER"}}))
        .shows("/status/atProvider/settings/activationPolicy", "NEVER");
    shop.cut_over_to(&cloned);
    shop.instance.set(json!({"settings": {"activationPolicy": "ALWAYS"}})).ready();
    until_refused(&old);
}

#[test]
fn a_status_that_is_lost_in_mid_cut_over_leaves_no_login_open() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = Shop::open(&world);
    let (old, cloned) = (shop.user.data(), copy(&world, "cloned", json!({"instanceRef": {"name": "db"}})));
    cloned.ready();
    let old_users = format!("/{}/users", shop.instance.external_name());
    world.sql().proxy.intercept(move |call| {
        (call.is_write() && call.path.contains(&old_users)).then(|| Fault::Refuse(400, "{}".into()))
    });
    shop.database.set(of(&cloned));
    assert_has(shop.user.set(of(&cloned)).fails_with("ReconcileError"), "is still open");
    lose_status(&world, &shop.user);
    world.sql().proxy.heal();
    shop.await_switch_to(&cloned);
    assert!(is_refused(&old));
    assert_eq!(shop.user.get()["metadata"]["annotations"][LEAVING], Value::Null);
}

/// Gives a User whose cut-over waits, the rival that has its name at the new place, and its Secret for the old one.
fn held_up_by_a_rival(world: &World, from: &Object, to: &Object) -> (Object, Object, Secret) {
    let rival = world.make_with("User", "rival", of(to), named("app"));
    let user = world.child("User", "app", from, json!({}));
    signs_in(&rival);
    signs_in(&user);
    let old = user.data();
    user.set(of(to)).fails_with("Conflict");
    (user, rival, old)
}

#[test]
fn a_status_that_is_lost_while_a_rival_holds_up_a_cut_over_leaves_no_login_open() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let [first, second] = ["first", "second"].map(|name| world.instance(name, json!({})));
    let (user, rival, old) = held_up_by_a_rival(&world, &first, &second);
    lose_status(&world, &user);
    rival.delete().until_gone();
    until_refused(&old);
}

#[test]
fn a_rename_during_a_cut_over_locks_the_login_that_was_left_and_not_its_namesake() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let [first, second] = ["first", "second"].map(|name| world.instance(name, json!({})));
    let (user, _, old) = held_up_by_a_rival(&world, &first, &second);
    let neighbours = world.login_by_hand(&first, "reports");
    world.login_by_hand(&second, "reports");
    user.patch(named("reports")).delete().until_gone();
    query(&neighbours, "SELECT 1").unwrap();
    assert!(is_refused(&old));
}

#[test]
fn a_cut_over_that_a_read_only_provider_sees_first_locks_the_old_place() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = Shop::open(&world);
    let (old, cloned) = (shop.user.data(), copy(&world, "cloned", json!({"instanceRef": {"name": "db"}})));
    cloned.ready();
    assert!(world.provider.process.terminate().success());
    let watcher = world.another_provider(&world.kube, &["--read-only"]);
    shop.database.set(of(&cloned));
    shop.user.set(of(&cloned)).shows("/status/lastSeen/parent", cloned.external_name());
    assert!(watcher.process.terminate().success());
    query(&old, "SELECT 1").unwrap();
    world.provider.restart();
    until_refused(&old);
}

#[test]
fn undoing_an_edit_that_led_to_a_strangers_login_leaves_that_open() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let own = world.instance("own", json!({}));
    let user = world.child("User", "app", &own, json!({}));
    signs_in(&user);
    let adopted =
        world.make_with("DatabaseInstance", "adopted", instance_fields(json!({})), named("adopted"));
    adopted.ready();
    let strangers = world.login_by_hand(&adopted, "app");
    // Without this label, the instance counts as one that the provider did not make.
    let unlabelled = json!({"settings": {"userLabels": {"stowage-created": null}}});
    world.sql().by_hand("PATCH", &format!("/{}", adopted.external_name()), unlabelled);
    user.set(of(&adopted)).until("keep out", |it| it["status"].to_string().contains("keeps its own"));
    signs_in(user.set(of(&own)));
    query(&strangers, "SELECT 1").unwrap();
}

#[test]
fn a_new_endpoint_in_mid_cut_over_leaves_no_login_open() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let [first, second] = ["first", "second"].map(|name| world.instance(name, json!({})));
    let (_, rival, old) = held_up_by_a_rival(&world, &first, &second);
    let endpoint = world.sql().proxy.url.replace("127.0.0.1", "localhost");
    assert_ne!(endpoint, world.sql().proxy.url);
    world.credentials().patch(json!({"stringData": {"sql": world.sql().server.credentials(&endpoint)}}));
    world.reconfigure(json!({"sql": {"endpoint": endpoint}}));
    rival.delete().until_gone();
    until_refused(&old);
}

#[test]
fn a_blocked_deletion_locks_the_old_place_once() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let user = world.make("User", "app", json!({"instance": instance.external_name()}));
    signs_in(&user);
    let old = user.data();
    user.set(json!({"instance": "misspelt"})).fails_with("Moved");
    user.delete().fails_with("DeletionBlocked");
    assert!(is_refused(&old));
    world.forget_calls();
    look_at(look_at(&user));
    assert_eq!(world.sql().proxy.writes().len(), 0, "{:#?}", world.sql().proxy.writes());
    user.set(json!({"instance": instance.external_name()})).until_gone();
}

/// Gives a host, its guest that waits for the instance `own` to be made, and the guest's Secret for the host.
fn guest_that_awaits_its_own_instance(world: &World) -> (Object, Object, Secret) {
    let host = world.instance("db", json!({}));
    host.annotate(ALLOWED, "*").ready();
    let guest = world.make_in(&world.away, "User", "app", of(&host), json!({}));
    signs_in(&guest);
    let old = guest.data();
    guest.set(of(&world.away.sibling("DatabaseInstance", "own"))).fails_with("WaitingForReference");
    (host, guest, old)
}

#[test]
fn a_guest_that_is_restored_before_its_old_host_still_locks_its_login_there() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let (host, guest, old) = guest_that_awaits_its_own_instance(&world);
    host.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    [&host, &guest].iter().for_each(|it| lose_status(&world, it));
    world.make_in(&world.away, "DatabaseInstance", "own", instance_fields(json!({})), json!({}));
    signs_in(&guest);
    host.annotate("crossplane.io/paused", Value::Null);
    until_refused(&old);
}

#[test]
fn a_guest_locks_its_old_login_though_its_host_has_been_replaced_in_mid_cut_over() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let (host, guest, old) = guest_that_awaits_its_own_instance(&world);
    look_at(&host).replace(json!({ALLOWED: "*"})).ready();
    world.make_in(&world.away, "DatabaseInstance", "own", instance_fields(json!({})), json!({})).ready();
    signs_in(&guest);
    assert!(is_refused(&old));
}

#[test]
fn a_guest_locks_its_old_login_though_its_host_is_replaced_and_paused() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let (host, guest, old) = guest_that_awaits_its_own_instance(&world);
    look_at(&host)
        .replace(json!({ALLOWED: "*", "crossplane.io/paused": "true"}))
        .fails_with("ReconcilePaused");
    world.make_in(&world.away, "DatabaseInstance", "own", instance_fields(json!({})), json!({}));
    signs_in(&guest);
    host.annotate("crossplane.io/paused", Value::Null);
    until_refused(&old);
}

#[test]
fn a_list_of_logins_that_is_lost_in_mid_cut_over_hides_no_open_login() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let (host, guest, old) = guest_that_awaits_its_own_instance(&world);
    assert!(world.provider.process.terminate().success());
    host.replace(json!({ALLOWED: "*"})).try_patch("/status", &json!({"status": null})).unwrap();
    world.provider.restart();
    host.ready();
    world.make_in(&world.away, "DatabaseInstance", "own", instance_fields(json!({})), json!({})).ready();
    assert_has(guest.fails_with("ReconcileError"), &format!("{} is still open", host.external_name()));

    // As the message says.
    signs_in(guest.set(of(&host)));
    signs_in(guest.set(json!({"instanceRef": {"name": "own", "namespace": null}})));
    assert!(is_refused(&old));
}

#[test]
fn a_guest_that_claims_to_be_leaving_the_owners_login_locks_nothing() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = Shop::open(&world);
    shop.instance.annotate(ALLOWED, "*").ready();
    look_at(&shop.user);
    let own = world.make_in(&world.away, "DatabaseInstance", "own", instance_fields(json!({})), json!({}));
    own.ready();
    let place = json!({"value": shop.instance.external_name(), "namespace": world.home.name});
    world.login_by_hand(&shop.instance, "unlisted");
    world.forget_calls();
    let [listed, unlisted] = ["app", "unlisted"].map(|name| {
        let claim = json!({"resource": format!("{}/{name}", world.away.name), "leftBehind": [place]});
        world.make_in(&world.away, "User", name, of(&own), annotated(LEAVING, claim.to_string()))
    });
    signs_in(&listed);
    assert_has(unlisted.fails_with("ReconcileError"), "does not list it");
    query(&unlisted.data(), "SELECT 1").unwrap();
    let writes = world.sql().proxy.writes();
    assert!(writes.iter().all(|it| !it.path.contains(&shop.instance.external_name())), "{writes:#?}");
}

#[test]
fn a_user_that_takes_up_the_login_at_the_old_place_keeps_no_old_pod_writing() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = Shop::open(&world);
    let (old, cloned) = (shop.user.data(), copy(&world, "cloned", json!({"instanceRef": {"name": "db"}})));
    let archivist = world.make_with("User", "archivist", of(&shop.instance), named("app"));
    archivist.fails_with("Conflict");
    shop.cut_over_to(&cloned);
    assert!(is_refused(&old));
    new_password(&archivist, &old["password"]);
}

#[test]
fn a_login_that_cannot_be_locked_at_the_old_place_is_named() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let instance = world.instance("db", taking_iam_users(POSTGRES));
    let fields = json!({"instanceRef": {"name": "db"}, "type": "CLOUD_IAM_USER"});
    let user = world.make_with("User", "jo", fields, named("jo@example.com"));
    user.ready();
    let other = world.instance("other", taking_iam_users(POSTGRES));
    let message = user.set(of(&other)).fails_with("ReconcileError");
    assert_has(message, &format!("its login in {} is still open", instance.external_name()));
    user.shows("/status/conditions/1/status", "True");
    instance.delete().until_gone();
    // It is Synced from the moment that the instance stops running, and forgets the place once that has gone.
    look_at(&user).until("forget the old place", |it| it["status"]["leftBehind"] == Value::Null);
    user.ready();
}

fn a_restore_in_place_leaves_the_secrets_working_and_the_deleted_out(version: &str) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = shop_on(&world, version);
    // The provider can try no password, so it must go by the history.
    world.hide_instances_from_provider();
    let deleted = world.child("User", "deleted", &shop.instance, json!({}));
    deleted.ready();
    let backup = backup_of(&world, "nightly", &shop.instance);
    backup.ready();
    let mut ended = vec![deleted.data()];
    deleted.delete().until_gone();
    for object in [&shop.instance, &shop.user] {
        let old = object.data();
        new_password(object.annotate(ROTATE, "1"), &old["password"]);
        ended.push(old);
    }

    world.restore_in_place(&shop.instance, &backup);
    for object in [&shop.instance, &shop.user] {
        new_password(look_at(object), "");
    }
    ended.iter().for_each(until_refused);
}

fn staging_is_copied_from_production_with_consent_and_no_password(version: &str) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = shop_on(&world, version);
    shop.add_row();
    let known = [shop.instance.data(), shop.user.data(), world.login_by_hand(&shop.instance, "by_hand")];
    let backup = backup_of(&world, "nightly", &shop.instance);
    for (name, field, origin) in
        [("cloned", "instanceRef", &shop.instance), ("restored", "backupRef", &backup)]
    {
        let source = json!({"source": {field: {"name": origin.name, "namespace": origin.namespace}}});
        let staging = world.make_in(&world.away, "DatabaseInstance", name, source, json!({}));
        assert_has(staging.fails_with("NotAllowed"), ALLOWED);
        origin.annotate(ALLOWED, &*world.away.name);
        signs_in(&staging);
        assert!(known.iter().all(|secret| is_refused(&at(&staging, secret))));

        let fields = json!({"instanceRef": {"name": name}, "defaultDatabase": "shop"});
        let app = world.make_in(&world.away, "User", &format!("{name}-app"), fields, named("app"));
        signs_in(&app);
        assert_eq!(query(&app.data(), "SELECT count(*) FROM orders").as_deref(), Ok("1"));
        origin.annotate(ALLOWED, Value::Null);
        signs_in(look_at(&staging));
        let thief = world.make_with("DatabaseInstance", "thief", json!({}), named(&staging.external_name()));
        thief.fails_with("Conflict");
        thief.delete().until_gone();
    }
    known.iter().for_each(|secret| drop(query(secret, "SELECT 1").unwrap()));
}
