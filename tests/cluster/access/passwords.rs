//! The Secret of a green resource signs in.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rig::{Fault, eventually};
use serde_json::json;

use super::{ALLOWED, look_at, lose_status, of};
use crate::{
    database_users::{Site, access},
    databases::{new_password, signs_in},
    keys::ROTATE,
    own_server::App,
    ownership::named,
    support::{Door, MYSQL, OWN, POSTGRES, Setup, World, assert_has, condition, query},
};

crate::on_both_engines!(a_password_that_is_changed_by_hand_is_set_again, a_user_never_takes_roots_password);

fn a_password_that_is_changed_by_hand_is_set_again(version: &str) {
    let world = Setup { poll: "200ms", ..Setup::default() }.start().configured().with_sql();
    let instance = world.instance_of(version, "db", json!({}));
    let user = world.child("User", "app", &instance, json!({}));
    let passwords = [&instance, &user].map(signs_in);
    for object in [&instance, &user] {
        world.edit_login_by_hand("PUT", &object.data(), json!({"password": "Sw0-by-hand"}));
    }
    assert_eq!([&instance, &user].map(|it| new_password(it, "")), passwords);
}

#[test]
fn a_password_that_an_outage_has_left_untried_is_tried_soon_after() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    instance.ready();
    world.sql().relay_sessions(&instance);
    let user = world.child("User", "app", &instance, json!({}));
    let passwords = [&instance, &user].map(signs_in);
    let relay = world.sql_relay().unwrap();
    relay.intercept(|_| Some(Fault::Refuse(500, "{}".into())));
    for object in [&instance, &user] {
        world.edit_login_by_hand("PUT", &object.data(), json!({"password": "Sw0-by-hand"}));
        assert_eq!(condition(&look_at(object).get(), "AccessVerified")["reason"], "PasswordNotTried");
    }
    relay.intercept(|_| None);
    assert_eq!([&instance, &user].map(|it| new_password(it, "")), passwords);
}

#[test]
fn a_write_in_the_same_pass_does_not_put_off_the_next_try() {
    let world = World::unpolled(Door::InProcess).with_own_server(OWN);
    let user = App::filled(&world, &world.home, "shop").user;
    let password = signs_in(&user);
    let relay = world.sql_relay().unwrap();
    // The password's try is one of the first connections of the pass.
    for cut in 0..3 {
        world.postgres().sql("postgres", "ALTER ROLE shop PASSWORD 'by-hand'");
        let made = AtomicUsize::new(0);
        relay.intercept(move |call| {
            let is_cut = call.method == "CONNECT" && made.fetch_add(1, Ordering::Relaxed) == cut;
            is_cut.then(|| Fault::Refuse(500, "{}".into()))
        });
        user.set(json!({"connectionLimit": 10 + cut})).ready();
        assert_eq!(new_password(&user, ""), password);
        relay.intercept(|_| None);
        look_at(&user).ready();
    }
}

#[test]
fn an_edit_does_not_turn_a_refused_password_green() {
    let world = World::unpolled(Door::InProcess).with_own_server(OWN);
    let user = App::filled(&world, &world.home, "shop").user;
    let change_by_hand = || world.postgres().sql("postgres", "ALTER ROLE shop PASSWORD 'by-hand'");
    change_by_hand();
    new_password(look_at(&user), "");
    // The provider has not seen the password work since it set it, so it does not set it once more.
    change_by_hand();
    user.set(json!({"connectionLimit": 10})).shows("/status/atProvider/connectionLimit", 10);
    let ready = condition(&user.get(), "Ready").clone();
    assert_eq!(ready["status"], "False");
    assert_has(ready["message"].to_string(), "does not sign in");
}

#[test]
fn a_confined_user_that_meets_a_dead_root_password_has_it_mended() {
    let site = Site::unpolled(POSTGRES);
    site.world.edit_login_by_hand("PUT", &site.instance.data(), json!({"password": "Sw0-by-hand"}));
    signs_in(&site.user("app", access(&[("orders", "Owner")])));
    signs_in(&site.instance);
}

#[test]
fn an_operation_does_not_turn_a_refused_password_green() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let user = world.child("User", "app", &instance, json!({}));
    let edits = [
        (&user, json!({"databaseRoles": ["pg_monitor"]})),
        (&instance, json!({"settings": {"userLabels": {"team": "shop"}}})),
    ];
    for (object, edit) in edits {
        signs_in(object);
        eventually("a refusal that lasts", || {
            world.edit_login_by_hand("PUT", &object.data(), json!({"password": "Sw0-by-hand"}));
            let ready = condition(&look_at(object).get(), "Ready").to_string();
            if ready.contains("has not helped") { Ok(()) } else { Err(ready) }
        });
        world.forget_calls();
        object.set(edit).until("finish the edit", |it| {
            it["status"]["observedGeneration"] == it["metadata"]["generation"]
                && it["status"]["operation"].is_null()
        });
        assert!(!world.sql().proxy.writes().is_empty());
        let path = format!("/{}/status", object.name);
        let statuses: Vec<_> = world.kube.writes().into_iter().filter(|it| it.path.contains(&path)).collect();
        assert!(!statuses.is_empty());
        assert!(statuses.iter().all(|it| !it.body.to_string().contains("\"Available\"")), "{statuses:#?}");
    }
}

#[test]
fn a_login_that_is_made_again_leaves_its_refusal_behind() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let user = world.child("User", "app", &world.instance("db", json!({})), json!({}));
    signs_in(&user);
    user.patch(json!({"spec": {"managementPolicies": ["Observe", "Create"]}})).ready();
    world.edit_login_by_hand("PUT", &user.data(), json!({"password": "Sw0-by-hand"}));
    look_at(&user).shows("/status/conditions/1/status", "False");
    world.edit_login_by_hand("DELETE", &user.data(), json!({}));
    // Unlike a request, an edit does not have a refused password tried again.
    signs_in(user.set(json!({"defaultDatabase": "postgres"})));
}

#[test]
fn a_password_that_may_not_be_set_is_tried_once_and_is_not_green() {
    let world = Setup { poll: "100ms", ..Setup::default() }.start().configured().with_sql();
    let instance = world.instance_of(MYSQL, "db", json!({}));
    signs_in(&instance);
    let real = world.login_by_hand(&instance, "app");
    query(&instance.data(), "ALTER USER app FAILED_LOGIN_ATTEMPTS 2 PASSWORD_LOCK_TIME UNBOUNDED").unwrap();
    world.home.sibling("Secret", "given").apply(json!({"stringData": {"key": "wrong"}}));
    let fields = json!({"instanceRef": {"name": "db"}, "passwordSecretRef": {"name": "given", "key": "key"}});
    let user = world.make_with("User", "app", fields, json!({"spec": {"managementPolicies": ["Observe"]}}));
    user.until("say that its password is wrong", |it| {
        condition(it, "Ready")["message"].to_string().contains("does not sign in")
    });
    // For longer than a password that works is trusted.
    world.await_reads(150);
    query(&real, "SELECT 1").expect("the account is not locked");
}

#[test]
fn without_updates_a_password_that_works_again_is_green_again() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let user = world.child("User", "app", &world.instance("db", json!({})), json!({}));
    let password = signs_in(&user);
    user.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).ready();
    world.edit_login_by_hand("PUT", &user.data(), json!({"password": "Sw0-by-hand"}));
    look_at(&user).shows("/status/conditions/1/status", "False");
    world.edit_login_by_hand("PUT", &user.data(), json!({"password": password}));
    signs_in(look_at(&user));
}

fn a_user_never_takes_roots_password(version: &str) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance_of(version, "db", json!({}));
    signs_in(instance.annotate(ALLOWED, "*"));
    let mut root = named(&instance.data()["username"]);
    root["metadata"]["annotations"][ROTATE] = "1".into();
    let places = [
        (&world.home, of(&instance)),
        (&world.home, json!({"instance": instance.external_name()})),
        (&world.away, of(&instance)),
    ];
    for (namespace, fields) in places {
        let user = world.make_in(namespace, "User", "admin", fields, root.clone());
        assert_has(user.fails_with("Conflict"), "root user");
        user.delete().until_gone();
    }
    signs_in(&instance);
}

#[test]
fn after_a_lost_reply_a_policy_leaves_no_stale_secret() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance(
        "db",
        json!({"passwordValidationPolicy": {"enablePasswordPolicy": true, "reuseInterval": 5}}),
    );
    let give =
        |password| world.home.sibling("Secret", "given").apply(json!({"stringData": {"key": password}}));
    give("first");
    let given = world.child(
        "User",
        "given-user",
        &instance,
        json!({"passwordSecretRef": {"name": "given", "key": "key"}}),
    );
    let generated = world.child("User", "generated", &instance, json!({}));
    let first = [&given, &generated].map(signs_in);

    let is_lost = AtomicBool::new(false);
    world.sql().proxy.intercept(move |call| {
        (call.method == "PUT" && !is_lost.swap(true, Ordering::SeqCst)).then_some(Fault::LoseReply)
    });
    give("second");
    assert_eq!(new_password(&given, &first[0]), "second");
    given.ready();

    // From the lost reply on, the policy lets no password change.
    let is_lost = AtomicBool::new(false);
    let too_soon = json!({"error": {"code": 400, "message": "too soon after the last change", "errors": [{"reason": "invalid"}]}});
    world.sql().proxy.intercept(move |call| {
        let refusal = || Fault::Refuse(400, too_soon.to_string());
        (call.method == "PUT")
            .then(|| if is_lost.swap(true, Ordering::SeqCst) { refusal() } else { Fault::LoseReply })
    });
    new_password(generated.annotate(ROTATE, "1"), &first[1]);
    signs_in(&generated);
}

#[test]
fn the_word_that_a_password_is_set_already_is_taken_only_once() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let instance = world.instance("db", json!({}));
    world.sql().by_hand(
        "POST",
        &format!("/{}/users", instance.external_name()),
        json!({"name": "app", "password": "p"}),
    );
    world.home.sibling("Secret", "given").apply(json!({"stringData": {"key": "p"}}));
    let fields = json!({"instanceRef": {"name": "db"}, "passwordSecretRef": {"name": "given", "key": "key"}});
    world.forget_calls();
    let user = world.make_with(
        "User",
        "app",
        fields,
        json!({"metadata": {"annotations": {"stowage.crossplane.io/password": "already-set"}}}),
    );
    look_at(&user).ready();
    assert!(world.sql().proxy.writes().is_empty());
    lose_status(&world, &user);
    eventually("the password to be set", || world.sql().proxy.writes().pop().ok_or(()));
}

#[test]
fn a_password_that_is_said_to_be_set_is_set_again_only_if_it_has_once_worked() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    signs_in(&instance);
    let [(right, _), (wrong, real)] = ["right", "wrong"].map(|name| {
        let real = world.login_by_hand(&instance, name);
        let given = if name == "right" { &real["password"] } else { "out-of-date" };
        let secret = world.home.sibling("Secret", &format!("{name}-given"));
        secret.apply(json!({"stringData": {"key": given}}));
        let fields =
            json!({"instanceRef": {"name": "db"}, "passwordSecretRef": {"name": secret.name, "key": "key"}});
        let word = json!({"metadata": {"annotations": {"stowage.crossplane.io/password": "already-set"}}});
        (world.make_with("User", name, fields, word), real)
    });

    let password = signs_in(&right);
    world.edit_login_by_hand("PUT", &right.data(), json!({"password": "Sw0-by-hand"}));
    assert_eq!(new_password(look_at(&right), ""), password);

    wrong.until("name the remedy", |it| condition(it, "Ready").to_string().contains("remove the annotation"));
    look_at(&wrong);
    query(&real, "SELECT 1").expect("the real password stays");
    wrong.annotate("stowage.crossplane.io/password", None::<&str>);
    assert_eq!(new_password(&wrong, ""), "out-of-date");
}
