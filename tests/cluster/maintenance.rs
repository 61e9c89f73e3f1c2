//! While Cloud SQL is busy, an edit or a deletion says `Waiting`, and is carried out afterwards.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use rig::{Fault, Proxy, eventually};
use serde_json::{Value, json};

use crate::{
    database_users::{Site, access, assert_denied},
    gauges::scrape,
    support::{Door, Object, POSTGRES, Setup, World, assert_has, condition},
};

/// Until the proxy is healed, the instance shows as under maintenance and takes no write.
fn begin_maintenance(world: &World, instance: &Object) {
    let path = format!("/instances/{}", instance.external_name());
    world.sql().proxy.intercept(move |call| {
        let show_state: fn(&mut Value) = match call.path.split('?').next()? {
            _ if call.is_write() => {
                let error = json!({"error": {"errors": [{"reason": "operationInProgress"}]}});
                return Some(Fault::Refuse(409, error.to_string()));
            }
            read if read.ends_with(&path) => |instance| instance["state"] = "MAINTENANCE".into(),
            read if read.ends_with("/instances") => |list| list["items"][0]["state"] = "MAINTENANCE".into(),
            _ => return None,
        };
        Some(Fault::Rewrite(Box::new(show_state)))
    });
}

/// Edits a User, and waits until the provider has had its say on that.
fn edit_roles(user: &Object) {
    user.set(json!({"databaseRoles": ["cloudsqlsuperuser"]})).until("answer the edit", |it| {
        condition(it, "Synced")["observedGeneration"] == it["metadata"]["generation"]
    });
}

#[track_caller]
fn await_update_of(world: &World, user: &Object) {
    let name = format!("name={}", user.name);
    eventually(&format!("the update of {}", user.name), || {
        let writes = world.sql().proxy.writes();
        writes.iter().any(|call| call.path.split(['?', '&']).any(|part| part == name)).then_some(()).ok_or(())
    });
}

/// Waits until no call has come for that long.
#[track_caller]
pub fn await_silence(proxy: &Proxy, length: Duration) {
    let (mut calls, mut since) = (proxy.calls().len(), Instant::now());
    eventually(&format!("{length:?} without a call"), || {
        let calls_now = proxy.calls().len();
        if calls_now != calls {
            (calls, since) = (calls_now, Instant::now());
        }
        if since.elapsed() > length { Ok(()) } else { Err(format!("{calls} calls")) }
    });
}

#[test]
fn an_edit_and_a_deletion_say_waiting_and_an_untouched_user_stays_synced() {
    let site = Site::polled(POSTGRES);
    let [edited, deleted, untouched] =
        ["edited", "deleted", "untouched"].map(|name| site.user(name, access(&[("orders", "Owner")])));
    begin_maintenance(&site.world, &site.instance);
    assert_has(edited.set(access(&[("orders", "ReadOnly")])).fails_with("Waiting"), "maintenance");
    assert_has(deleted.delete().fails_with("Waiting"), "maintenance");
    untouched.annotate("example.com/wake", "up");
    for _ in 0..5 {
        site.world.await_reads(5);
        assert_eq!(condition(&untouched.get(), "Synced")["status"], "True");
    }

    site.world.sql().proxy.heal();
    edited.ready();
    assert_denied(&edited, "orders", &["CREATE TABLE t (n INT)"]);
    deleted.until_gone();
    assert!(!site.user_names().contains(&deleted.name));
}

#[test]
fn the_tries_of_an_edit_thin_out_and_do_not_stop() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let instance = world.instance("db", json!({}));
    let user = world.child("User", "app", &instance, json!({}));
    user.ready();
    begin_maintenance(&world, &instance);
    edit_roles(&user);
    // Tries for an instance's turn are at most 6 s apart, with their jitter. These must grow past that.
    await_silence(&world.sql().proxy, Duration::from_millis(6500));

    world.forget_calls();
    world.sql().proxy.heal();
    await_update_of(&world, &user);
    user.ready();
}

#[test]
fn an_edit_that_waits_keeps_its_place_ahead_of_the_polls_through_a_restart() {
    const CROWD: usize = 50;
    let setup = Setup { poll_rate: 1, ..Setup::unpolled(Door::InProcess) };
    let world = setup.start().configured().with_sql_records(&["--operation-time=0"]);
    let instance = world.instance("db", json!({}));
    let crowd: Vec<_> =
        (0..CROWD).map(|it| world.child("User", &format!("crowd-{it:02}"), &instance, json!({}))).collect();
    crowd.iter().for_each(|user| drop(user.ready()));
    begin_maintenance(&world, &instance);
    // Wherever the queue starts, one of these is near its end.
    let edited = [0, 12, 25, 37, 49].map(|index| &crowd[index]);
    edited.into_iter().for_each(edit_roles);

    world.provider.process.kill();
    world.sql().proxy.heal();
    world.forget_calls();
    world.provider.restart();
    edited.iter().for_each(|user| await_update_of(&world, user));
    let metrics = scrape(&world);
    let depth = metrics.lines().find_map(|it| it.strip_prefix(r#"stowage_queue_depth{priority="poll"} "#));
    let polls_left: usize = depth.expect(&metrics).parse().unwrap();
    // Ten polls go at once, and then one a second. Edits that queued among them would leave at most a few.
    assert!(polls_left >= 12, "the edits were sent with only {polls_left} polls left");
}

#[test]
fn an_instance_that_is_edited_during_its_own_operation_says_waiting_until_the_edit_is_sent() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let (sql, instance) = (world.sql(), world.instance("db", json!({})));
    let name = instance.external_name();
    let has_begun = AtomicBool::new(false);
    sql.proxy.intercept(move |call| {
        let has_begun = has_begun.fetch_or(call.method == "PATCH", Ordering::Relaxed);
        let keep_running = |operation: &mut Value| operation["status"] = "RUNNING".into();
        (has_begun && call.path.contains("/operations/")).then(|| Fault::Rewrite(Box::new(keep_running)))
    });
    let label = |team: &str| json!({"settings": {"userLabels": {"team": team}}});
    instance.set(label("a")).until("have an operation", |it| !it["status"]["operation"].is_null());
    instance.set(label("b")).fails_with("Waiting");
    assert_eq!(sql.patches().len(), 1);

    sql.proxy.heal();
    instance.ready();
    assert_eq!(sql.settings(&name)["userLabels"]["team"], "b");
}
