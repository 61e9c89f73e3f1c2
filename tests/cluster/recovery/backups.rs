//! A Backup is taken once.

use rig::Fault;
use serde_json::json;

use super::{backup_of, writes_to};
use crate::{
    ownership::named,
    support::{Door, World, assert_has},
    vanishing::{EXTERNAL_NAME, RECREATE, assert_nothing_is_written_outside, halts},
};

#[test]
fn a_lost_reply_takes_no_second_backup_even_while_the_first_is_unlisted() {
    let world = World::unpolled(Door::InProcess).with_sql_flags(&["--operation-time=2000"]);
    let instance = world.instance("db", json!({}));
    instance.ready();
    world.sql().proxy.intercept(|call| match call.path.contains("/backups") {
        true if call.is_write() => Some(Fault::LoseReply),
        true => Some(Fault::Rewrite(Box::new(|reply| {
            if let Some(listed) = reply.get_mut("backups").and_then(|it| it.as_array_mut()) {
                listed.retain(|backup| backup["state"] == "SUCCESSFUL");
            }
        }))),
        false => None,
    });
    let backup = backup_of(&world, "once", &instance);
    let name = backup.external_name();
    assert_eq!(world.sql().backups(), [name]);
    assert_eq!(writes_to(&world, "/backups").len(), 1);
    let seen = backup.ready()["status"]["atProvider"].take();
    assert_eq!((&seen["state"], &seen["databaseVersion"]), (&json!("SUCCESSFUL"), &json!("POSTGRES_17")));
    assert!(seen["startTime"].is_string() && seen["endTime"].is_string(), "{seen}");

    world.sql().proxy.heal();
    backup.delete().until_gone();
    assert_eq!(world.sql().backups(), [] as [String; 0]);
}

#[test]
fn one_that_has_vanished_is_taken_again_only_on_request() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let backup = backup_of(&world, "nightly", &instance);
    let first = backup.external_name();
    let path = first.trim_start_matches("projects/acme");
    world.sql().api().operate("DELETE", path, &json!({})).unwrap();
    halts(&backup, "Vanished");
    // As after a rebuild from Git, with the name and no status.
    let rebuilt = world.make_with(
        "Backup",
        "rebuilt",
        json!({"instanceRef": {"name": "db"}}),
        named(&format!("{first}0")),
    );
    assert_has(rebuilt.fails_with("Vanished"), RECREATE);
    world.forget_calls();
    assert_nothing_is_written_outside(&world);

    backup.annotate(RECREATE, "1").ready();
    assert_eq!(world.sql().backups(), [backup.external_name()]);
    assert_ne!(backup.external_name(), first);
}

#[test]
fn a_backup_keeps_to_its_own_when_its_name_is_lost_or_edited() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let backup = backup_of(&world, "nightly", &world.instance("db", json!({})));
    let name = backup.external_name();
    backup
        .annotate(EXTERNAL_NAME, None::<&str>)
        .shows("/metadata/annotations/crossplane.io~1external-name", &*name);
    assert_has(backup.annotate(EXTERNAL_NAME, "projects/acme/backups/typo").fails_with("Conflict"), &name);
    backup.delete().until_gone();
    assert_eq!(writes_to(&world, "/backups").len(), 2);
    assert_eq!(world.sql().backups(), [] as [String; 0]);
}

#[test]
fn finished_backups_share_one_list_in_a_poll() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let backups: Vec<_> = (0..6).map(|number| backup_of(&world, &format!("b{number}"), &instance)).collect();
    backups.iter().for_each(|backup| drop(backup.ready()));
    world.await_reads(20);
    world.forget_calls();
    world.await_reads(30);
    let calls = world.sql().proxy.calls();
    let count = |part: &str| calls.iter().filter(|call| call.path.contains(part)).count();
    assert_eq!(count("/backups/"), 0, "{calls:#?}");
    // The instance is read once in each poll.
    assert!(count("/backups?") <= count("/instances/") + 2, "{calls:#?}");
    world.assert_quiet();
}
