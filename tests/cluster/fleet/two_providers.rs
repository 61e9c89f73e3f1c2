//! Two providers without leader election, as in a rolling update. One is held up at a call while the other goes on.

use std::{
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

use rig::{Call, Fault, Garage, Signal, Stowage, eventually};
use serde_json::json;

use crate::{
    keys::{ROTATE, Trio, switched},
    maintenance::await_silence,
    support::{Door, MYSQL, Object, POSTGRES, World, query},
    sweep,
};

/// A call to Garage that has been sent, and lands when this is dropped.
struct HeldCall {
    _release: mpsc::Sender<()>,
}

/// Holds the first matching call that `cause` leads to, and then starts the second provider.
fn overtake(world: &World, matches: fn(&Call) -> bool, cause: impl FnOnce()) -> (HeldCall, Stowage) {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(Some(released));
    world.forget_calls();
    world.garage.intercept(move |call| {
        let released = released.lock().unwrap().take_if(|_| matches(call));
        _ = released?.recv();
        None
    });
    cause();
    eventually("the call", || world.garage.calls().into_iter().find(matches).ok_or(()));
    (HeldCall { _release: release }, world.another_provider(&world.kube, &[]))
}

/// The first provider ends the pass that it is in, and makes no other.
fn finish_old_provider(world: &World, held: HeldCall) {
    let process = &world.provider.process;
    process.signal(Signal::TERM);
    eventually("it to be stopping", || process.log().contains("stopping once").then_some(()).ok_or(()));
    drop(held);
    assert!(eventually("it to exit", || process.exit_status().ok_or(())).success());
}

fn is_import(call: &Call) -> bool {
    call.path.contains("ImportKey")
}

#[test]
fn the_one_that_comes_too_late_to_a_purge_deletes_its_key() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({"forceDestroy": true}));
    let name = bucket.external_name();
    let (held, _new) = overtake(&world, is_import, || _ = bucket.delete());
    bucket.until_gone();
    finish_old_provider(&world, held);
    assert_eq!(Garage::shared().listed("ListKeys", &name), [""; 0]);
}

#[test]
fn a_rotation_that_a_deletion_has_overtaken_leaves_no_key() {
    let world = World::unpolled(Door::InProcess);
    let key = world.make("AccessKey", "app", json!({}));
    let id = key.external_name();
    let (held, _new) = overtake(&world, is_import, || {
        key.annotate(ROTATE, "1");
        eventually("the import", || world.garage.calls().into_iter().find(is_import).ok_or(()));
        key.delete();
    });
    key.until_gone();
    finish_old_provider(&world, held);
    assert_eq!(Garage::shared().listed("ListKeys", &id[..20]), [""; 0]);
}

#[test]
fn a_rotation_does_not_bring_back_a_grant_that_the_other_revokes() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    let bucket = trio.bucket.external_name();
    trio.access.ready();
    // The second provider is to delete the grant, and leave the rotation to the first.
    let copies_grant = |call: &Call| call.path.contains("AllowBucketKey");
    let (held, _new) = overtake(&world, copies_grant, || {
        trio.key.annotate(ROTATE, "1");
        eventually("the copy", || world.garage.calls().into_iter().find(copies_grant).ok_or(()));
        trio.key.annotate("crossplane.io/paused", "true");
        trio.access.delete();
    });
    trio.access.until_gone();
    finish_old_provider(&world, held);
    trio.key
        .annotate("crossplane.io/paused", "false")
        .until("be rotated", |it| it["status"]["atProvider"]["previousAccessKeyId"].is_string());
    assert_eq!(Garage::shared().bucket(&bucket).unwrap()["keys"], json!([]));
}

#[test]
fn a_late_step_of_one_rotation_does_not_undo_the_expiry_from_the_next() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    let first = trio.s3().0["AWS_ACCESS_KEY_ID"].clone();
    let ends_preparing = |call: &Call| {
        call.path.contains("UpdateKey")
            && call.body["name"].as_str().is_some_and(|name| name.contains("after="))
    };
    let (held, _new) = overtake(&world, ends_preparing, || _ = trio.key.annotate(ROTATE, "1"));
    let second = switched(&trio.access, &first);
    trio.key.annotate(ROTATE, "2");
    switched(&trio.access, &second);
    let expiry = || Garage::shared().key(&second).unwrap()["expiration"].as_str().map(String::from).ok_or(());
    let end_of_overlap = eventually("the overlap to start", expiry);
    finish_old_provider(&world, held);
    assert_eq!(expiry(), Ok(end_of_overlap));
}

#[test]
fn no_rotation_leaves_a_dead_password_in_a_green_secret() {
    const LATENCY: Duration = Duration::from_millis(300);
    let world = World::unpolled(Door::InProcess).with_sql();
    let mut users = Vec::new();
    for (name, version) in [("postgres", POSTGRES), ("mysql", MYSQL)] {
        let instance = world.instance_of(version, name, json!({}));
        for (sort, fields) in [("plain", json!({})), ("overlapping", json!({"rotation": {"overlap": "1h"}}))]
        {
            users.push(world.child("User", &format!("{name}-{sort}"), &instance, fields));
        }
    }
    users.iter().for_each(|user| drop(user.ready()));
    let _second = world.another_provider(&world.kube, &[]);

    let (rotations, mut dead) = (if sweep::is_whole() { 200 } else { 20 }, Vec::new());
    for round in 0..rotations / users.len() {
        // The time is lost on the way back in one round, and on the way out in the next.
        world.sql().proxy.intercept(move |call| {
            match call.method == "PUT" && call.body["password"].is_string() {
                true if round % 2 == 0 => Some(Fault::DelayReply(LATENCY)),
                true => {
                    thread::sleep(LATENCY);
                    None
                }
                false => None,
            }
        });
        let before: Vec<_> = users.iter().map(Object::data).collect();
        users.iter().for_each(|user| _ = user.annotate(ROTATE, round.to_string()));
        for (user, old) in users.iter().zip(before) {
            user.until("switch its Secret", |_| user.data().get("password") != old.get("password"));
        }
        // The slower provider's call may still be on its way.
        await_silence(&world.sql().proxy, 2 * LATENCY);
        for user in &users {
            user.ready();
            dead.extend(
                query(&user.data(), "SELECT 1").err().map(|_| format!("{} in round {round}", user.name)),
            );
        }
    }
    assert!(dead.is_empty(), "{} of {rotations} are dead: {dead:?}", dead.len());
}
