//! Edits of `access` and `databaseRoles`, and changes by hand.

use std::thread;

use rig::eventually;
use serde_json::json;

use super::{ADMINISTRATION, Site, access, assert_denied, is_denied, run};
use crate::{
    ownership::named,
    support::{MYSQL, POSTGRES, assert_has, query},
};

crate::on_both_engines!(
    access_is_added_lowered_dropped_and_removed_and_no_table_is_lost,
    a_grant_that_is_changed_by_hand_is_mended,
    a_database_that_does_not_exist_yet_is_waited_for,
    database_roles_take_the_place_of_cloudsqlsuperuser,
);

fn access_is_added_lowered_dropped_and_removed_and_no_table_is_lost(version: &str) {
    let site = Site::unpolled(version);
    let user = site.user("app", json!({}));
    let password = user.data()["password"].clone();
    run(&user, "orders", "CREATE TABLE t (id SERIAL); INSERT INTO t VALUES (7); CREATE DATABASE own")
        .unwrap();
    run(&user, "own", "CREATE TABLE kept (n INT)").unwrap();

    user.set(access(&[("orders", "Owner"), ("hr", "ReadWrite")])).ready();
    run(&user, "orders", "ALTER TABLE t ADD n INT").unwrap();
    assert_denied(&user, "orders", &ADMINISTRATION);
    assert_denied(&user, "own", &["SELECT 1"]);

    let (secret, sleep) = (user.data(), if site.is_postgres { "pg_sleep" } else { "sleep" });
    let session = thread::spawn(move || query(&secret, &format!("SELECT {sleep}(100); DROP TABLE t")));
    let sleepers = match site.is_postgres {
        true => "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
        false => "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
    };
    eventually("a session", || site.as_root("orders", sleepers).parse::<u8>());
    user.set(access(&[("orders", "ReadOnly")])).ready();
    session.join().unwrap().expect_err("a session with the old rights is ended");
    assert_eq!(query(&user.data(), "SELECT id FROM t").unwrap(), "7");
    assert_denied(&user, "orders", &["DROP TABLE t", "DELETE FROM t"]);
    assert_denied(&user, "hr", &["SELECT 1"]);

    user.set(access(&[("orders", "Owner")])).ready();
    user.set(json!({"access": null})).ready();
    assert_denied(&user, "orders", &["SELECT 1"]);
    assert_eq!(user.get()["status"]["managedPaths"], json!(null));
    user.set(json!({"databaseRoles": ["cloudsqlsuperuser"]})).ready();
    run(&user, "hr", "CREATE TABLE wide (n INT)").unwrap();

    user.set(json!({"databaseRoles": null, "access": access(&[("orders", "Owner")])["access"]})).ready();
    assert_denied(&user, "hr", &["SELECT 1"]);
    assert_eq!(user.data()["password"], password);
    user.delete().until_gone();
    let heir = site.user("heir", access(&[("orders", "Owner"), ("hr", "Owner"), ("own", "Owner")]));
    for (database, table) in [("orders", "t"), ("hr", "wide"), ("own", "kept")] {
        run(&heir, database, &format!("ALTER TABLE {table} ADD inherited INT")).unwrap();
    }
}

fn a_grant_that_is_changed_by_hand_is_mended(version: &str) {
    let site = Site::polled(version);
    let (owner, reader) = (
        site.user("owner", access(&[("orders", "Owner")])),
        site.user("reader", access(&[("orders", "ReadOnly")])),
    );
    query(&owner.data(), "CREATE TABLE t (n INT)").unwrap();
    let group = |level| {
        format!("(SELECT oid::regrole FROM pg_roles WHERE rolname LIKE 'stowage:orders:%:{level}') \\gexec")
    };
    let (insert, select) = ("INSERT INTO t (n) VALUES (1)", "SELECT 1");
    let widenings: Vec<(String, _, _)> = match site.is_postgres {
        true => vec![
            ("GRANT INSERT ON t TO reader".into(), "orders", insert),
            ("GRANT INSERT (n) ON t TO reader".into(), "orders", insert),
            ("GRANT INSERT ON t TO PUBLIC".into(), "orders", insert),
            (format!("SELECT 'GRANT INSERT ON t TO ' || {}", group("ReadOnly")), "orders", insert),
            (
                format!(
                    "SELECT format('GRANT %s TO reader', it) FROM (SELECT {}",
                    group("Owner").replace(" \\", " it) x \\")
                ),
                "orders",
                "BEGIN; CREATE SCHEMA mine; ROLLBACK",
            ),
            ("GRANT CREATE ON SCHEMA public TO PUBLIC".into(), "orders", "CREATE TABLE u (); DROP TABLE u"),
            ("GRANT CONNECT ON DATABASE hr TO reader".into(), "hr", select),
            ("GRANT CONNECT ON DATABASE hr TO PUBLIC".into(), "hr", select),
            ("ALTER ROLE reader CREATEROLE".into(), "orders", "BEGIN; CREATE ROLE mine; ROLLBACK"),
        ],
        false => vec![
            ("GRANT INSERT ON orders.* TO reader".into(), "orders", insert),
            ("GRANT INSERT (n) ON orders.t TO reader".into(), "orders", insert),
            ("GRANT INSERT ON orders.t TO reader WITH GRANT OPTION".into(), "orders", insert),
            ("GRANT SELECT, PROCESS ON *.* TO reader".into(), "hr", select),
            ("GRANT cloudsqlsuperuser TO reader; SET DEFAULT ROLE ALL TO reader".into(), "hr", select),
        ],
    };
    for (by_hand, database, statement) in widenings {
        reader.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
        owner.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
        site.as_root("orders", &by_hand);
        run(&reader, database, statement).expect(&by_hand);
        reader.annotate("crossplane.io/paused", "false").ready();
        eventually(&by_hand, || is_denied(&reader, database, statement));
    }
    let narrowing = match site.is_postgres {
        true => format!("SELECT 'REVOKE SELECT ON t FROM ' || {}", group("ReadOnly")),
        false => "REVOKE SELECT ON orders.* FROM reader".into(),
    };
    site.as_root("orders", &narrowing);
    eventually("it to read again", || query(&reader.data(), "TABLE t"));

    let plain = site.user("plain", json!({"defaultDatabase": "orders"}));
    query(&plain.data(), "CREATE TABLE theirs (n INT)").unwrap();
    eventually("it to read an unconfined user's table", || query(&reader.data(), "TABLE theirs"));
    query(&plain.data(), "DROP TABLE theirs").unwrap();
    plain.delete().until_gone();
    reader.ready();
    site.world.assert_quiet();
}

fn a_database_that_does_not_exist_yet_is_waited_for(version: &str) {
    let site = Site::unpolled(version);
    let user =
        site.world.child("User", "app", &site.instance, access(&[("first", "Owner"), ("hr", "Owner")]));
    assert_has(user.fails_with("WaitingForReference"), "the database first");
    assert!(user.data().is_empty());
    site.world.child("Database", "first", &site.instance, json!({}));
    user.ready();

    site.world.forget_calls();
    user.set(access(&[("first", "Owner"), ("second", "Owner")])).annotate(crate::keys::ROTATE, "1");
    user.shows("/status/password/id", "");
    assert_has(user.fails_with("WaitingForReference"), "the database second");
    assert_denied(&user, "hr", &["SELECT 1"]);
    query(&user.data(), "SELECT 1").expect("a rotation waits too");
    assert!(site.world.sql().proxy.writes().is_empty());
    site.world.child("Database", "second", &site.instance, json!({}));
    user.ready();
    run(&user, "second", "CREATE TABLE t (n INT)").unwrap();
}

fn database_roles_take_the_place_of_cloudsqlsuperuser(version: &str) {
    let site = Site::polled(version);
    for name in ["a", "b", "c"] {
        site.as_root(
            "orders",
            &format!("CREATE ROLE {name}; CREATE TABLE {name} (n INT); GRANT SELECT ON {name} TO {name}"),
        );
    }
    let user = site.user("app", json!({"databaseRoles": ["a", "b"], "defaultDatabase": "orders"}));
    query(&user.data(), "TABLE a; TABLE b").unwrap();
    assert_denied(&user, "orders", &["TABLE c", "CREATE TABLE t (n INT)"]);
    site.world.assert_quiet();

    if site.is_postgres {
        site.user("confined", access(&[("hr", "Owner")]));
    }
    user.set(json!({"databaseRoles": ["b", "c"]})).ready();
    eventually("its new roles", || query(&user.data(), "TABLE b; TABLE c"));
    assert_denied(&user, "orders", &["TABLE a"]);
    assert_has(user.set(json!({"databaseRoles": ["absent"]})).fails_with("InvalidSpec"), "databaseRoles");
    user.set(json!({"databaseRoles": null})).ready();
    assert_denied(&user, "orders", &["TABLE b"]);
}

#[test]
fn what_cannot_be_confined_or_rotated_is_refused() {
    let Site { world, .. } = &Site::unpolled(POSTGRES);
    let (by_ref, entry) = (json!({"name": "db"}), json!([{"database": "orders", "level": "Owner"}]));
    let both = json!({"instanceRef": by_ref, "access": entry, "databaseRoles": ["a"]});
    assert_has(world.refusal("User", both), "remove databaseRoles");
    for (index, (mut fields, extra, problem)) in [
        (json!({"access": entry}), named("postgres"), "not for the instance's root user"),
        (json!({"rotation": {}}), named("postgres"), "not for the instance's root user"),
        (json!({}), named("stowage:confined"), "the provider's own roles"),
        (json!({}), named("app_stowage_0123456789ab"), "the provider's own roles"),
        (json!({"access": entry, "defaultDatabase": "hr"}), json!({}), "defaultDatabase: is not in access"),
        (json!({}), json!({"spec": {"initProvider": {"access": entry}}}), "move it to forProvider"),
        (
            json!({"access": entry}),
            json!({"spec": {"managementPolicies": ["Observe", "Create"]}}),
            "add Update",
        ),
        (json!({"rotation": {"every": "1h"}}), json!({}), "rotation.every: must be longer"),
        (json!({"rotation": {}, "type": "CLOUD_IAM_USER"}), json!({}), "for a generated password"),
    ]
    .into_iter()
    .enumerate()
    {
        fields["instanceRef"] = by_ref.clone();
        let user = world.make_with("User", &format!("u{index}"), fields, extra);
        assert_has(user.fails_with("InvalidSpec"), problem);
        assert!(user.data().is_empty());
    }
}

#[test]
fn a_revoke_that_mysql_refuses_ends_no_session() {
    let site = Site::unpolled(MYSQL);
    let reader = site.user("reader", access(&[("orders", "ReadOnly")]));
    let secret = reader.data();
    // Root can revoke only what it has.
    site.as_root("hr", "GRANT RELOAD ON *.* TO reader; REVOKE RELOAD ON *.* FROM cloudsqlsuperuser");
    thread::scope(|scope| {
        let long_query = scope.spawn(|| query(&secret, "SELECT SLEEP(8)"));
        for request in (0..).take_while(|_| !long_query.is_finished()).map(|it: u32| it.to_string()) {
            reader.annotate("crossplane.io/reconcile-requested-at", request.as_str());
            reader.shows("/status/lastHandledReconcileAt", request);
        }
        assert_eq!(long_query.join().unwrap().unwrap(), "0");
    });
    assert_has(reader.fails_with("ReconcileError"), "REVOKE RELOAD");
}
