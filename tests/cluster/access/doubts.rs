//! What the provider cannot check or end, it says in a condition.

use rig::Conversation;
use serde_json::{Value, json};

use super::{ALLOWED, LOGINS, look_at, of};
use crate::{
    database_users::{Site, access},
    databases::signs_in,
    ownership::named,
    support::{Door, Object, POSTGRES, World, assert_has, condition, out_of_reach, query},
};

crate::through_both_doors!(a_login_that_a_guest_has_made_or_left_behind_is_named);

/// Gives the condition's message.
#[track_caller]
fn doubts(object: &Object, reason: &str) -> String {
    let seen = object.until(reason, |it| condition(it, "AccessVerified")["reason"] == reason);
    assert_eq!(condition(&seen, "AccessVerified")["status"], "False");
    condition(&seen, "AccessVerified")["message"].as_str().unwrap().into()
}

#[track_caller]
fn has_no_doubt(object: &Object) {
    look_at(object).until("have no doubt", |it| condition(it, "AccessVerified").is_null());
}

fn a_login_that_a_guest_has_made_or_left_behind_is_named(door: Door) {
    let world = World::unpolled(door).with_sql();
    let instance = world.instance("db", json!({}));
    signs_in(&world.child("User", "own", &instance, json!({})));
    let by_hand = world.login_by_hand(&instance, "by_hand");
    has_no_doubt(&instance);
    world.edit_login_by_hand("DELETE", &by_hand, json!({}));

    instance.annotate(ALLOWED, "*").ready();
    let guest = world.make_in(&world.away, "User", "guest", of(&instance), json!({}));
    signs_in(&guest);
    has_no_doubt(&instance);
    query(&guest.data(), "CREATE ROLE planted LOGIN PASSWORD 'p'").unwrap();
    guest.annotate("crossplane.io/paused", "true").patch(json!({"metadata": {"finalizers": null}})).delete();
    guest.until_gone();

    // The cluster is rebuilt from a Git that no longer has the consent.
    assert!(world.provider.process.terminate().success());
    instance.annotate(ALLOWED, Value::Null).annotate(LOGINS, Value::Null);
    instance.try_patch("/status", &json!({"status": null})).unwrap();
    world.provider.restart();
    instance.until("name just those two", |it| {
        condition(it, "AccessVerified")["message"].as_str().is_some_and(|it| it.ends_with(": guest, planted"))
    });
    assert_has(doubts(&instance, "UnknownLogins"), "delete each");

    let planted = by_hand.into_iter().chain([("username".into(), "planted".into())]).collect();
    world.edit_login_by_hand("DELETE", &planted, json!({}));
    let mut observer = named("guest");
    observer["spec"] = json!({"managementPolicies": ["Observe"]});
    world.make_with("User", "vouched", of(&instance), observer).ready();
    has_no_doubt(&instance);
}

#[test]
fn a_session_that_may_have_kept_a_role_through_its_users_confinement_is_named() {
    let site = Site::unpolled(POSTGRES);
    let [app, idle] = ["app", "idle"].map(|name| site.user(name, json!({"defaultDatabase": "orders"})));
    let mut older = Conversation::open(&app.data());
    older.ask("SET ROLE cloudsqlsuperuser").unwrap();
    for user in [&app, &idle] {
        user.set(access(&[("orders", "Owner")])).ready();
    }
    assert_has(doubts(&app, "OlderSessions"), "restart the app");
    has_no_doubt(&idle);

    let mut newer = Conversation::open(&app.data());
    newer.ask("SELECT 1").unwrap();
    drop(older);
    has_no_doubt(&app);
}

#[test]
fn a_password_that_cannot_be_tried_is_not_passed_off_as_tried() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", out_of_reach());
    let user = world.child("User", "app", &instance, json!({}));
    for object in [&instance, &user] {
        object.ready();
        assert_has(doubts(look_at(object), "PasswordNotTried"), "restart the instance");
    }
    instance.set(json!({"settings": {"connectorEnforcement": "NOT_REQUIRED"}})).ready();
    [&instance, &user].into_iter().for_each(has_no_doubt);
}
