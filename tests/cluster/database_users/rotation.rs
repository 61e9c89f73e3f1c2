//! A password that is replaced while apps go on connecting.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use jiff::Timestamp;
use rig::{Fault, eventually};
use serde_json::{Value, json};

use super::{Secret, Site, access, assert_denied};
use crate::{
    databases::new_password,
    keys::ROTATE,
    support::{Door, MYSQL, Object, POSTGRES, World, query},
};

crate::on_both_engines!(
    an_unconfined_user_rotates_with_no_failure,
    a_confined_user_rotates_with_no_failure,
    access_and_rotation_follow_a_cut_over,
    a_lost_status_changes_no_secret_and_a_lost_secret_leaves_no_old_password,
);

crate::on_own_servers!(a_confined_user_rotates_with_no_failure);

pub fn rotating(overlap: &str, is_confined: bool) -> Value {
    let mut fields =
        if is_confined { access(&[("orders", "Owner")]) } else { json!({"defaultDatabase": "orders"}) };
    fields["rotation"] = json!({"overlap": overlap});
    fields
}

#[track_caller]
pub fn until_refused(secret: &Secret) {
    eventually("the old password to stop working", || match query(secret, "SELECT 1") {
        Err(error) if error.contains("password") => Ok(()),
        other => Err(other),
    });
}

/// Connects ten times a second for as long as `act` takes, and gives each failure with its time.
pub fn failures_during(secret: impl Fn() -> Secret + Sync, act: impl FnOnce()) -> Vec<(Timestamp, String)> {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        let client = scope.spawn(|| {
            let mut failures = Vec::new();
            while !is_over.load(Ordering::Relaxed) {
                failures.extend(query(&secret(), "SELECT 1").err().map(|error| (Timestamp::now(), error)));
                thread::sleep(Duration::from_millis(100));
            }
            failures
        });
        let stop = Stop(&is_over);
        act();
        drop(stop);
        client.join().unwrap()
    })
}

pub fn rotate(user: &Object, request: &str) {
    let old = user.data()["password"].clone();
    new_password(user.annotate(ROTATE, request), &old);
}

fn rotates_with_no_failure(site: &Site, is_confined: bool) {
    let user = site.user("app", rotating("4s", is_confined));
    let first = user.data();
    query(&first, "CREATE TABLE t0 (n INT)").unwrap();
    let of_rereader = failures_during(
        || user.data(),
        || {
            let mut switched = Timestamp::MAX;
            let of_keeper = failures_during(
                || first.clone(),
                || {
                    rotate(&user, "1");
                    let annotations = user.sibling("Secret", "app").get()["metadata"]["annotations"].take();
                    switched =
                        annotations["stowage.crossplane.io/published-at"].as_str().unwrap().parse().unwrap();
                    until_refused(&first);
                },
            );
            let end = switched + Duration::from_secs(4);
            assert!(
                Timestamp::now() >= end && of_keeper.iter().all(|(time, _)| *time >= end),
                "{of_keeper:?}"
            );
            assert_eq!(user.data()["username"] != first["username"], site.is_postgres);
            query(&user.data(), "CREATE TABLE t1 (n INT); ALTER TABLE t0 ADD a INT").unwrap();

            rotate(&user, "2");
            query(&user.data(), "ALTER TABLE t1 ADD a INT").unwrap();
            // The third comes by age.
            let old = user.data()["password"].clone();
            new_password(user.set(json!({"rotation": {"every": "6s"}})), &old);
            user.set(json!({"rotation": {"every": null}}));
        },
    );
    assert_eq!(of_rereader, []);
    query(&user.data(), "ALTER TABLE t0 ADD b INT; DROP TABLE t0, t1").unwrap();
    if is_confined {
        assert_denied(&user, "orders", &super::ADMINISTRATION);
        assert_denied(&user, "hr", &["SELECT 1"]);
    }

    // Without `rotation` the name stays, and there is no overlap.
    user.set(json!({"rotation": null})).ready();
    let last = user.data();
    rotate(&user, "3");
    assert_eq!(user.data()["username"], last["username"]);
    until_refused(&last);
    user.delete().until_gone();
    assert_eq!(site.user_names().len(), 1);
}

fn an_unconfined_user_rotates_with_no_failure(version: &str) {
    rotates_with_no_failure(&Site::unpolled(version), false);
}

fn a_confined_user_rotates_with_no_failure(version: &str) {
    rotates_with_no_failure(&Site::within(World::unpolled(Door::Remote), version), true);
}

#[test]
fn a_given_password_that_interrupts_rotation_gets_its_overlap() {
    let site = Site::unpolled(POSTGRES);
    let user = site.user("app", rotating("1h", false));
    rotate(&user, "1");
    user.sibling("Secret", "given").apply(json!({"stringData": {"key": "Sw0-given"}}));
    user.set(json!({"rotation": null, "passwordSecretRef": {"name": "given", "key": "key"}})).ready();
    let given = user.data();
    user.set(json!({"rotation": {"overlap": "1h"}, "passwordSecretRef": null})).ready();
    assert_eq!(user.data(), given);
    rotate(&user, "2");
    query(&given, "SELECT 1").expect("the overlap has just begun");
}

#[test]
fn a_blind_retry_does_not_push_out_mysqls_old_password() {
    let site = Site::unpolled(MYSQL);
    let user = site.user("app", rotating("1h", false));
    let with_policy = json!({"passwordValidationPolicy": {"enablePasswordPolicy": true, "reuseInterval": 3}});
    for (request, settings) in [("1", json!({})), ("2", with_policy)] {
        site.instance.set(json!({"settings": settings})).ready();
        let (old, is_lost) = (user.data(), AtomicBool::new(false));
        site.world.forget_calls();
        site.world.sql().proxy.intercept(move |call| {
            let is_first =
                call.body["dualPasswordType"] == "DUAL_PASSWORD" && !is_lost.swap(true, Ordering::Relaxed);
            is_first.then_some(Fault::LoseReply)
        });
        rotate(&user, request);
        let writes = site.world.sql().proxy.writes();
        assert_eq!(writes.iter().filter(|it| it.body["dualPasswordType"] == "DUAL_PASSWORD").count(), 2);
        query(&old, "SELECT 1").expect("the overlap has just begun");
    }
}

#[test]
fn a_long_refusal_that_repeats_the_old_password_shows_no_part_of_it() {
    let site = Site::unpolled(MYSQL);
    let user = site.user("app", rotating("1h", false));
    let old = user.data()["password"].clone();
    site.world.sql().proxy.intercept(|call| {
        let message = call.body["password"].as_str()?.repeat(20);
        Some(Fault::Refuse(400, json!({"error": {"message": message}}).to_string()))
    });
    let message = user.annotate(ROTATE, "1").fails_with("InvalidSpec");
    assert!(message.contains(&"<hidden>".repeat(20)) && !message.contains(&old[..8]), "{message}");
}

#[test]
fn a_login_that_is_deleted_by_hand_is_made_again() {
    let site = Site::polled(POSTGRES);
    for (name, is_confined) in [("plain", false), ("confined", true)] {
        // An only Owner has its database, and so cannot be dropped.
        let mut fields = rotating("1h", false);
        if is_confined {
            fields["access"] = access(&[("orders", "ReadWrite")])["access"].take();
        }
        let user = site.user(name, fields);
        rotate(&user, "1");
        let secret = user.data();
        for login in [&secret["username"], name] {
            let path = format!("/{}/users?name={login}", site.instance.external_name());
            site.world.sql().by_hand("DELETE", &path, json!({}));
            let statements = "CREATE TEMPORARY TABLE t (); SELECT 1 WHERE current_user <> session_user";
            eventually(login, || {
                query(&secret, statements)?.parse::<u8>().map_err(|_| "it acts as itself".to_owned())
            });
            user.ready();
        }
        assert_eq!(user.data(), secret);
    }
}

fn a_lost_status_changes_no_secret_and_a_lost_secret_leaves_no_old_password(version: &str) {
    let site = Site::unpolled(version);
    let user = site.user("app", rotating("1h", false));
    let first = user.data();
    rotate(&user, "1");
    let second = user.data();
    user.ready();
    user.try_patch("/status", &json!({"status": null})).unwrap();
    site.world.provider.restart();
    user.ready();
    assert_eq!(user.data(), second);
    query(&first, "SELECT 1").expect("the overlap goes on");
    user.set(json!({"rotation": {"overlap": "0s"}}));
    until_refused(&first);

    user.sibling("Secret", "app").delete();
    new_password(&user, &second["password"]);
    until_refused(&second);
}

fn access_and_rotation_follow_a_cut_over(version: &str) {
    let site = Site::unpolled(version);
    let (user, plain) = (site.user("app", rotating("0s", true)), site.user("plain", rotating("0s", false)));
    query(&user.data(), "CREATE TABLE t (n INT)").unwrap();
    let as_copied = [&user, &plain].map(Object::data);
    let mut fields = crate::support::instance_fields(json!({}));
    (fields["databaseVersion"], fields["source"]) = (version.into(), json!({"instanceRef": {"name": "db"}}));
    let copy = site.world.make("DatabaseInstance", "copy", fields);
    copy.ready();

    // The copy knows nothing of these.
    user.set(access(&[("orders", "Owner"), ("hr", "ReadOnly")])).ready();
    for (user, mut stale) in [&user, &plain].into_iter().zip(as_copied) {
        rotate(user, "1");
        let at_the_source = user.data();
        user.set(json!({"instanceRef": {"name": "copy"}})).ready();
        let moved = user.data();
        assert_eq!(
            (&moved["endpoint"], &moved["username"]),
            (&copy.data()["endpoint"], &at_the_source["username"])
        );
        query(&moved, &format!("CREATE TABLE {} (n INT)", user.name)).unwrap();
        stale.extend(copy.data().into_iter().filter(|(key, _)| key == "endpoint" || key == "ca.crt"));
        until_refused(&stale);
        rotate(user, "2");
        query(&user.data(), &format!("DROP TABLE {}", user.name)).unwrap();
        until_refused(&at_the_source);
    }
    query(&user.data(), "ALTER TABLE t ADD m INT").unwrap();
    super::run(&user, "hr", "SELECT 1").unwrap();
    assert_denied(&user, "hr", &["CREATE TABLE t (n INT)"]);
}
