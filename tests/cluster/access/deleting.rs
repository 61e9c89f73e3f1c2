//! A User that is deleted has no way in, even if it cannot be dropped.

use serde_json::json;

use super::{is_refused, look_at, of};
use crate::{
    database_users::access,
    databases::signs_in,
    recovery::Shop,
    support::{Door, OpenSession, World, assert_has, condition},
};

crate::on_both_engines!(a_deleted_users_sessions_end);

fn a_deleted_users_sessions_end(version: &str) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let user = world.child("User", "app", &world.instance_of(version, "db", json!({})), json!({}));
    signs_in(&user);
    let session = OpenSession::of(user.data());
    user.delete().until_gone();
    session.await_end();
}

#[test]
fn a_user_whose_deletion_is_blocked_is_locked_and_can_be_disowned() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let shop = Shop::open(&world);
    let (secret, session) = (shop.user.data(), OpenSession::of(shop.user.data()));
    shop.user.delete().fails_with("DeletionBlocked");
    assert!(is_refused(&secret));
    session.await_end();
    shop.user.set(access(&[])).until_gone();
}

#[test]
fn after_a_switchover_a_deletion_is_not_taken_for_done() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let old = world.instance("db", json!({"edition": "ENTERPRISE_PLUS", "tier": "db-perf-optimized-N-2"}));
    let children =
        [("Database", "shop"), ("User", "app")].map(|(kind, name)| world.child(kind, name, &old, json!({})));
    children.iter().for_each(|child| drop(child.ready()));
    let new = world.make(
        "DatabaseInstance",
        "standby",
        json!({"masterInstanceRef": {"name": "db"}, "region": "us-east1"}),
    );
    let name = new.external_name();
    let disaster_recovery = json!({"replicationCluster": {"failoverDrReplicaName": name}});
    world.sql().by_hand("PATCH", &format!("/{}", old.external_name()), disaster_recovery);
    world.sql().by_hand("POST", &format!("/{name}/switchover"), json!({}));

    look_at(&children[1]).until("say that its Secret takes no writes", |it| {
        condition(it, "Ready")["message"].as_str().is_some_and(|text| text.contains("has become a replica"))
    });
    new.set(json!({"promote": true})).ready();
    for child in &children {
        assert_has(child.delete().fails_with("DeletionBlocked"), &format!("is a replica of {name}"));
        child.set(of(&new)).until_gone();
    }
    for list in ["databases", "users"] {
        assert_eq!(world.sql().names(&format!("/{name}/{list}")), ["postgres"]);
    }
}
