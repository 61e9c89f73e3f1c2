//! A Secret is never given a credential that does not work, and never keeps one that it should not.

use rig::{Fault, S3, command, eventually, output, psql};
use serde_json::{Value, json};

use crate::{
    databases::{new_password, signs_in},
    keys::{ROTATE, Trio},
    ownership::named,
    support::{Door, Object, Setup, World, assert_has, condition, instance_fields},
    vanishing::EXTERNAL_NAME,
};

crate::through_both_doors!(a_rotation_that_cannot_be_set_leaves_the_secret_as_it_was);

/// The Secrets in its namespace that a resource owns.
pub fn secrets_of(object: &Object) -> Vec<String> {
    let list = object.cluster.api.get(&format!("/api/v1/namespaces/{}/secrets", object.namespace)).success();
    let is_its = |secret: &&Value| secret["metadata"]["ownerReferences"][0]["name"] == object.name;
    let owned = list["items"].as_array().unwrap().iter().filter(is_its);
    owned.map(|secret| secret["metadata"]["name"].as_str().unwrap().into()).collect()
}

/// Gives the new Secret, once the resource is Ready with it.
pub fn rename_secret(object: &Object, name: &str) -> Object {
    object.patch(json!({"spec": {"writeConnectionSecretToRef": {"name": name}}})).ready();
    object.sibling("Secret", name)
}

#[track_caller]
fn is_not_ready(object: &Object, why: &str) {
    object.until(&format!("say {why}"), |it| {
        let ready = condition(it, "Ready");
        ready["status"] == "False" && ready["message"].as_str().is_some_and(|message| message.contains(why))
    });
}

fn a_rotation_that_cannot_be_set_leaves_the_secret_as_it_was(door: Door) {
    let world = World::unpolled(door).with_sql();
    let user = world.child("User", "app", &world.instance("db", json!({})), json!({}));
    let (first, before) = (signs_in(&user), user.data());
    world.sql().proxy.intercept(|call| call.is_write().then(|| Fault::Refuse(503, String::new())));
    user.annotate(ROTATE, "1").fails_with("ReconcileError");
    assert_eq!(user.data(), before);
    psql(&before, "SELECT 1").unwrap();

    world.sql().proxy.heal();
    new_password(&user, &first);
    user.ready();
    assert_eq!(output(command("psql").args([&user.data()["uri"], "-XAtc", "SELECT 1"])), "1\n");
    assert_eq!(secrets_of(&user), ["app"]);
}

#[test]
fn a_renamed_secret_moves_whole_and_resets_nothing() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let (user, trio) =
        (world.child("User", "app", &instance, json!({})), Trio::new(&world, "store", json!({})));
    new_password(user.annotate(ROTATE, "1"), "");
    for object in [&user, &instance, &trio.access, &trio.key, &trio.bucket] {
        object.ready();
        object.sibling("Secret", &object.name).patch(json!({"stringData": {"theirs": "kept"}}));
        let (before, name) = (object.data(), format!("{}-new", object.name));
        world.forget_calls();
        assert_eq!(rename_secret(object, &name).data(), before);
        assert_eq!(secrets_of(object), [name]);
        assert!(world.proxies()[1..].iter().all(|proxy| proxy.writes().is_empty()));
    }
    psql(&user.sibling("Secret", "app-new").data(), "SELECT 1").unwrap();
    S3(trio.access.sibling("Secret", "store-new").data()).put("proof", "it works").unwrap();

    let without = json!({"spec": {"writeConnectionSecretToRef": null}});
    trio.access.patch(without.clone()).ready();
    assert_eq!(secrets_of(&trio.access), [""; 0]);
    user.patch(without).ready();
    psql(&rename_secret(&user, "app").data(), "SELECT 1").unwrap();
    assert_eq!((secrets_of(&user), user.events("PasswordReset")), (vec!["app".into()], vec![]));
}

#[test]
fn without_the_right_to_delete_a_secret_is_emptied() {
    let rules = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch", "create", "patch"]}]);
    crate::support::shared_cluster().grant("cannot-delete", None, &["cannot-delete"], &rules);
    let world = Setup { user: "cannot-delete", ..Setup::unpolled(Door::InProcess) }.start().configured();
    let key = world.make("AccessKey", "key", json!({}));
    key.ready();
    let before = key.data();
    assert_eq!((rename_secret(&key, "new").data(), key.data().len()), (before, 0));
}

#[test]
fn a_key_that_is_no_longer_published_leaves_the_secret() {
    let world = World::unpolled(Door::InProcess);
    let key = world.make("AccessKey", "key", json!({}));
    key.ready();
    world.config.patch(json!({"spec": {"garage": {"s3Endpoint": null}}}));
    key.sibling("Secret", "key").shows("/data/AWS_ENDPOINT_URL", Value::Null);
    assert_eq!(key.data().len(), 4);
}

#[test]
fn a_control_plane_id_replaces_a_missing_password_only_on_an_instance_that_we_made() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.reconfigure(json!({"controlPlaneId": "prod", "allowAdoption": true}));
    let mut by_hand = instance_fields(json!({}));
    by_hand["name"] = "adopted".into();
    world.sql().by_hand("POST", "", by_hand);
    for (name, is_replaced) in [("adopted", false), ("ours", true)] {
        let instance = world.make_with("DatabaseInstance", name, instance_fields(json!({})), named(name));
        assert_eq!(instance.ready()["status"]["atProvider"]["settings"]["userLabels"], Value::Null);
        let user = format!("{name}-app");
        world.sql().by_hand("POST", &format!("/{name}/users"), json!({"name": user, "password": "live"}));
        let user = world.child("User", &user, &instance, json!({}));
        user.ready();
        let mut secret = user.data();
        assert_eq!(secret.insert("password".into(), "live".into()).is_some(), is_replaced, "{name}");
        assert_eq!(psql(&secret, "SELECT 1").is_err(), is_replaced, "{name}");
        assert_eq!(user.events("PasswordReset").concat().contains("controlPlaneId"), is_replaced);
    }
}

#[test]
fn a_user_moved_to_one_who_exists_sets_a_given_password_and_no_other() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let users = format!("/{}/users", instance.external_name());
    for name in ["first", "second"] {
        world.sql().by_hand("POST", &users, json!({"name": name, "password": "live"}));
    }
    world.home.sibling("Secret", "chosen").apply(json!({"stringData": {"key": "chosen"}}));
    let given = world.child(
        "User",
        "given",
        &instance,
        json!({"passwordSecretRef": {"name": "chosen", "key": "key"}}),
    );
    given.ready();
    given.annotate(EXTERNAL_NAME, "first");
    eventually("the Secret to switch", || {
        given.data().remove("username").filter(|it| it == "first").ok_or(())
    });
    assert_eq!(signs_in(&given), "chosen");

    let generated = world.child("User", "generated", &instance, json!({}));
    let (password, before) = (signs_in(&generated), generated.data());
    world.forget_calls();
    is_not_ready(generated.annotate(EXTERNAL_NAME, "second"), ROTATE);
    assert_eq!(generated.data(), before);
    assert_eq!(signs_in(generated.annotate(EXTERNAL_NAME, "generated")), password);
    assert!(world.sql().proxy.writes().is_empty());
    generated.annotate(EXTERNAL_NAME, "second").annotate(ROTATE, "1");
    new_password(&generated, &password);
    assert_eq!(generated.data()["username"], "second");
}

#[test]
fn a_create_that_failed_is_tried_again_without_the_update_policy() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.instance("db", json!({})).ready();
    let failed =
        json!({"name": "op", "status": "DONE", "error": {"errors": [{"message": "not now"}]}}).to_string();
    world.sql().proxy.intercept(move |call| call.is_write().then(|| Fault::Refuse(200, failed.clone())));
    let policies = json!({"spec": {"managementPolicies": ["Observe", "Create"]}});
    let user = world.make_with("User", "app", json!({"instanceRef": {"name": "db"}}), policies);
    assert_has(user.fails_with("ReconcileError"), "not now");
    assert!(user.data().is_empty());
    world.sql().proxy.heal();
    signs_in(&user);
}

#[test]
fn whatever_is_not_ready_says_why_and_what_to_do() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let trio = Trio::new(&world, "store", json!({}));
    trio.access.ready();
    trio.key.set(json!({"expiration": "2001-01-01T00:00:00Z"}));
    [&trio.key, &trio.access]
        .iter()
        .for_each(|it| is_not_ready(it, "has expired; give the AccessKey a later"));

    let instance = world.instance("db", json!({}));
    let user = world.child("User", "app", &instance, json!({"defaultDatabase": "shop"}));
    is_not_ready(&user, "defaultDatabase shop does not exist; make a Database");
    world.child("Database", "shop", &instance, json!({}));
    signs_in(&user);
    instance.set(json!({"settings": {"activationPolicy": "NEVER"}}));
    [&instance, &user].iter().for_each(|it| is_not_ready(it, "activationPolicy to ALWAYS"));
}

#[test]
fn a_connection_secret_that_has_become_the_given_one_stays() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let user = world.child("User", "app", &world.instance("db", json!({})), json!({}));
    let password = signs_in(&user);
    let pinned = json!({"passwordSecretRef": {"name": "app", "key": "password"}});
    user.patch(json!({"spec": {"forProvider": pinned, "writeConnectionSecretToRef": null}})).ready();
    assert_eq!(user.data().get("password"), Some(&password));
}

#[test]
fn what_has_lost_its_referent_is_not_ready() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "store", json!({}));
    trio.access.ready();
    trio.access.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    trio.key.delete().until_gone();
    is_not_ready(trio.access.annotate("crossplane.io/paused", Value::Null), "to exist");
}
