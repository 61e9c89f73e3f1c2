//! When an instance's role is not its spec's.

use std::sync::atomic::{AtomicBool, Ordering};

use rig::{Fault, eventually};
use serde_json::json;

use super::{recoverable, writes_to};
use crate::{
    databases::signs_in,
    keys::ROTATE,
    support::{Door, Object, World, assert_has, condition},
    vanishing::assert_nothing_is_written_outside,
};

fn replica_of(world: &World, name: &str, primary: &Object) -> Object {
    world.make("DatabaseInstance", name, json!({"masterInstanceRef": {"name": primary.name}}))
}

#[test]
fn a_replica_that_loses_its_reference_says_what_to_edit() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let primary = world.instance("db", json!({}));
    let replica = replica_of(&world, "standby", &primary);
    replica.ready();
    world.forget_calls();
    replica.set(json!({"masterInstanceRef": null, "settings": {"userLabels": {"a": "b"}}}));
    assert_has(replica.fails_with("InvalidSpec"), "or set promote to true");
    assert_eq!(writes_to(&world, ""), [] as [String; 0]);

    signs_in(replica.set(json!({"promote": true})));
    replica.shows("/status/atProvider/settings/userLabels/a", "b");
    signs_in(replica.set(json!({"promote": null})));
    assert_eq!(writes_to(&world, "promoteReplica").len(), 1);
}

#[test]
fn a_replica_is_promoted_without_its_primarys_resource() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let primary = world.instance("db", json!({}));
    let replica = replica_of(&world, "standby", &primary);
    replica.ready();
    primary.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).delete().until_gone();
    signs_in(replica.set(json!({"promote": true})));
}

#[test]
fn an_outage_does_not_make_a_promoted_replica_green_before_its_last_restart() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let replica = replica_of(&world, "standby", &world.instance("db", json!({})));
    replica.ready();
    world.forget_calls();
    let has_failed = AtomicBool::new(false);
    world.sql().proxy.intercept(move |call| match &*call.method {
        "PUT" if !has_failed.swap(true, Ordering::Relaxed) => Some(Fault::Refuse(500, String::new())),
        "PATCH" => Some(Fault::Hang),
        _ => None,
    });
    replica.set(json!({"promote": true}));
    eventually("the backup settings", || world.sql().patches().pop().ok_or(()));
    assert_eq!(condition(&replica.get(), "Ready")["status"], "False");
    world.sql().proxy.heal();
    world.sql().proxy.cut_connections();
    signs_in(&replica);
}

#[test]
fn a_replica_that_was_promoted_in_the_console_is_sent_nothing_and_is_not_deleted() {
    let world = World::new(Door::InProcess).with_sql();
    let replica = replica_of(&world, "standby", &world.instance("db", json!({})));
    world.sql().by_hand("POST", &format!("/{}/promoteReplica", replica.external_name()), json!({}));
    assert_has(replica.fails_with("InvalidSpec"), "promote: the instance has become a primary");
    world.forget_calls();
    replica.set(json!({"settings": {"userLabels": {"a": "b"}}})).fails_with("InvalidSpec");
    assert_nothing_is_written_outside(&world);
    replica.delete().until("be held", |it| it["status"].to_string().contains("DeletionBlocked"));
    assert_nothing_is_written_outside(&world);
    replica.set(json!({"masterInstanceRef": null})).until_gone();
}

#[test]
fn after_a_switchover_both_sides_wait_for_an_edit_and_promote_does_not_act_twice() {
    let world = World::new(Door::InProcess).with_sql();
    let mut settings = recoverable();
    json_patch::merge(&mut settings, &json!({"edition": "ENTERPRISE_PLUS", "tier": "db-perf-optimized-N-2"}));
    let first = world.instance("db", settings);
    let second = world.make(
        "DatabaseInstance",
        "far",
        json!({"masterInstanceRef": {"name": "db"}, "region": "us-east1"}),
    );
    let names = [first.external_name(), second.external_name()];
    let switch_over = |from: &str, to: &str| {
        world.sql().by_hand(
            "PATCH",
            &format!("/{from}"),
            json!({"replicationCluster": {"failoverDrReplicaName": to}}),
        );
        world.sql().by_hand("POST", &format!("/{to}/switchover"), json!({}));
    };
    world.forget_calls();
    switch_over(&names[0], &names[1]);
    assert_has(first.fails_with("InvalidSpec"), &format!("is a replica of {}", names[1]));
    assert_has(second.fails_with("InvalidSpec"), "has become a primary");
    assert_nothing_is_written_outside(&world);

    first.set(json!({"masterInstanceRef": {"name": "far"}})).ready();
    signs_in(second.set(json!({"promote": true})));
    world.forget_calls();
    switch_over(&names[1], &names[0]);
    assert_has(second.fails_with("InvalidSpec"), "again; remove this");
    second.annotate(ROTATE, "1");
    assert_nothing_is_written_outside(&world);
    // The other's root password has reached it meanwhile.
    signs_in(first.set(json!({"masterInstanceRef": null})));
}
