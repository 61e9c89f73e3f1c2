//! Ordinary things that apps and their operators do, from public reports.

use rig::{Conversation, eventually};
use serde_json::json;

use super::{
    Site, access, assert_denied, assert_work_throughout,
    rotation::{rotate, rotating},
    run,
};
use crate::{
    access::look_at,
    support::{MYSQL, Object, POSTGRES, assert_has, query},
};

fn unconfined(site: &Site, name: &str) -> Object {
    site.user(name, json!({"defaultDatabase": "orders"}))
}

#[test]
fn a_schema_that_is_named_after_its_user_is_still_found() {
    let site = Site::unpolled(POSTGRES);
    let app = unconfined(&site, "app");
    query(&app.data(), "CREATE SCHEMA app; CREATE TABLE contacts AS SELECT 1 AS id").unwrap();
    assert_work_throughout(&app.data(), "TABLE contacts", || {
        app.set(access(&[("orders", "Owner")])).ready();
        let partner = site.user("partner", access(&[("orders", "Owner")]));
        assert_ne!(query(&app.data(), "SELECT current_user").unwrap(), "app");
        partner.delete().until_gone();
        look_at(&app).ready();
    });
    assert_eq!(
        query(&app.data(), "SELECT current_user; SHOW search_path").unwrap(),
        "app\n\"$user\", public"
    );
}

#[test]
fn the_second_login_has_the_settings_and_limits_of_the_first() {
    let site = Site::unpolled(POSTGRES);
    for (name, is_confined) in [("plain", false), ("confined", true)] {
        let app = site.user(name, rotating("1h", is_confined));
        let own_settings = format!(
            r#"CREATE SCHEMA "{name}; x"; CREATE TABLE "{name}; x".t AS SELECT 7; ALTER ROLE {name} SET statement_timeout = '30s';
               ALTER ROLE {name} IN DATABASE orders SET search_path = "{name}; x", public"#
        );
        query(&app.data(), &own_settings).unwrap();
        let limits = "CONNECTION LIMIT 7 NOCREATEROLE";
        site.as_root(
            "orders",
            &format!("ALTER ROLE {name} {limits}; ALTER ROLE {name} SET default_transaction_read_only = on"),
        );
        let look = "TABLE t; SHOW search_path; SHOW statement_timeout; SHOW transaction_read_only;
                    SELECT rolconnlimit, rolcreaterole FROM pg_roles WHERE rolname = session_user";
        let as_first = query(&app.data(), look).unwrap();
        rotate(&app, "1");
        assert_ne!(app.data()["username"], name);
        assert_eq!(query(&app.data(), look).unwrap(), as_first);

        site.as_root("orders", &format!("ALTER ROLE {name} RESET statement_timeout"));
        look_at(&app);
        let timeout = || query(&app.data(), "SHOW statement_timeout").unwrap();
        eventually(name, || Some(timeout()).filter(|it| it == "0").ok_or("it is as it was"));
    }
}

#[test]
fn an_app_that_is_confined_while_it_runs_neither_fails_nor_waits() {
    let site = Site::unpolled(POSTGRES);
    let (app, report) = (unconfined(&site, "app"), unconfined(&site, "report"));
    query(&app.data(), "CREATE TABLE a AS SELECT 1; CREATE TABLE b AS SELECT 2; GRANT SELECT ON b TO report")
        .unwrap();
    let mut long_report = Conversation::open(&report.data());
    let pid = long_report.ask("SELECT pg_backend_pid()").unwrap();
    long_report.ask("BEGIN; TABLE b").unwrap();
    assert_work_throughout(&app.data(), "SET lock_timeout = '2s'; TABLE a; TABLE b", || {
        app.set(access(&[("orders", "Owner")])).ready();
        // With a second Owner, the tables do have to change hands.
        let partner = site.world.child("User", "partner", &site.instance, access(&[("orders", "Owner")]));
        let culprit = format!("the session {pid} of report (psql)");
        partner.until(&culprit, |it| it["status"]["conditions"][0]["message"].to_string().contains(&culprit));
        assert_has(partner.fails_with("Waiting"), "holds a lock");
        long_report.ask("COMMIT").unwrap();
        look_at(&partner).ready();
        query(&partner.data(), "BEGIN; ALTER TABLE b ADD n INT; ROLLBACK").unwrap();
    });
    assert_denied(&app, "hr", &["SELECT 1"]);
}

#[test]
fn the_owner_of_5000_tables_is_confined_and_lowered_with_no_failed_query() {
    let site = Site::unpolled(POSTGRES);
    let app = unconfined(&site, "app");
    let tables = "SELECT format('CREATE TABLE t%s (n int)', n) FROM generate_series(1, 5000) n \\gexec";
    query(&app.data(), &format!("SET synchronous_commit = off; {tables}")).unwrap();
    let reader = site.user("reader", access(&[("orders", "ReadOnly")]));
    let work = "INSERT INTO t1 VALUES (1); INSERT INTO t5000 VALUES (1)";
    assert_work_throughout(&app.data(), work, || drop(app.set(access(&[("orders", "Owner")])).ready()));
    assert_work_throughout(&reader.data(), "SELECT 1 FROM t1, t5000 LIMIT 1", || {
        app.set(access(&[("orders", "ReadWrite")])).ready();
    });
    query(&app.data(), work).unwrap();
    assert_eq!(site.as_root("orders", "SELECT count(*) FROM pg_tables WHERE tableowner = 'app'"), "0");
}

#[test]
fn an_owner_that_is_widened_keeps_its_tables() {
    let site = Site::unpolled(POSTGRES);
    let app = site.user("app", access(&[("orders", "Owner"), ("hr", "Owner")]));
    site.user("partner", access(&[("hr", "Owner")]));
    for database in ["orders", "hr"] {
        run(&app, database, "CREATE TABLE t AS SELECT 1").unwrap();
    }
    assert_work_throughout(&app.data(), "TABLE t", || {
        app.set(json!({"access": null, "databaseRoles": ["cloudsqlsuperuser"]})).ready();
    });
    let writer = site.user("writer", access(&[("orders", "ReadWrite")]));
    writer.set(json!({"access": null, "databaseRoles": ["cloudsqlsuperuser"]})).ready();
    run(&writer, "orders", "INSERT INTO t VALUES (2)").unwrap();
    app.set(json!({"databaseRoles": ["cloudsqlsuperuser", "pg_monitor"]})).ready();
    for database in ["orders", "hr"] {
        run(&app, database, "ALTER TABLE t ADD n INT").unwrap();
    }
    run(&app, "postgres", "CREATE TABLE wide ()").unwrap();
}

#[test]
fn an_owner_remakes_public_and_sets_a_default_search_path() {
    let site = Site::unpolled(POSTGRES);
    let (app, reader) = (
        site.user("app", access(&[("orders", "Owner")])),
        site.user("reader", access(&[("orders", "ReadOnly")])),
    );
    query(&app.data(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE t AS SELECT 1")
        .unwrap();
    query(&reader.data(), "TABLE t").unwrap();
    for (index, target) in
        ["DATABASE orders", "ROLE app", "ROLE SESSION_USER", "ROLE CURRENT_USER"].iter().enumerate()
    {
        query(&app.data(), &format!("ALTER {target} SET search_path = s{index}")).unwrap();
        look_at(&app).ready();
        assert_eq!(query(&app.data(), "SHOW search_path").unwrap(), format!("s{index}"));
    }
}

#[test]
fn an_owners_grants_on_functions_stay() {
    let site = Site::unpolled(POSTGRES);
    let [migrator, app, reader] = [("migrator", "Owner"), ("app", "ReadWrite"), ("reader", "ReadOnly")]
        .map(|(name, level)| site.user(name, access(&[("orders", level)])));
    let migration = "CREATE TABLE orders AS SELECT 1 AS team; ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
        CREATE FUNCTION is_ours(t int) RETURNS bool LANGUAGE sql STABLE SECURITY DEFINER AS 'SELECT t = 1';
        REVOKE EXECUTE ON FUNCTION is_ours FROM PUBLIC; GRANT EXECUTE ON FUNCTION is_ours TO app;
        CREATE POLICY ours ON orders TO app USING (is_ours(team));
        CREATE FUNCTION is_open(t int) RETURNS bool LANGUAGE sql SECURITY DEFINER AS 'SELECT true';
        CREATE POLICY open ON orders TO reader USING (is_open(team));
        CREATE FUNCTION note() RETURNS void LANGUAGE sql SECURITY DEFINER AS 'UPDATE orders SET team = 1';
        GRANT EXECUTE ON FUNCTION note TO reader";
    query(&migrator.data(), migration).unwrap();
    for user in [&migrator, &app, &reader] {
        look_at(user).ready();
    }
    assert_eq!(query(&app.data(), "TABLE orders").unwrap(), "1");
    assert_eq!(query(&reader.data(), "SELECT note(); TABLE orders").unwrap(), "1");
    assert_denied(&reader, "orders", &["SELECT is_ours(1)"]);
}

#[test]
fn a_collation_that_the_manifest_never_gave_is_the_apps_to_change() {
    let site = Site::unpolled(MYSQL);
    let app = site.user("app", access(&[("orders", "Owner")]));
    query(&app.data(), "ALTER DATABASE orders CHARACTER SET latin1 COLLATE latin1_bin").unwrap();
    let database = app.sibling("Database", "orders");
    look_at(&database).shows("/status/atProvider/collation", "latin1_bin");
    database.ready();
}

#[test]
fn on_mysql_an_app_that_is_confined_and_widened_while_it_runs_does_not_fail() {
    let site = Site::unpolled(MYSQL);
    let app = unconfined(&site, "app");
    query(&app.data(), "CREATE TABLE t (n INT)").unwrap();
    site.as_root("hr", "CREATE TABLE pay (n INT)");
    let sessions = [
        ("hr", "TABLE pay"),
        ("orders", "TABLE hr.pay"),
        ("orders", "CREATE USER IF NOT EXISTS mine"),
        ("orders", "GRANT SELECT ON orders.* TO mine"),
    ];
    let sessions = sessions.map(|(database, statement)| {
        let mut session = Conversation::open(&app.data());
        session.ask(&format!("USE {database}; {statement}")).unwrap();
        (session, statement)
    });
    assert_work_throughout(&app.data(), "INSERT INTO t VALUES (1)", || {
        app.set(access(&[("orders", "Owner")])).ready();
        for (mut session, statement) in sessions {
            session.ask(statement).expect_err(statement);
        }
        app.set(json!({"access": null, "databaseRoles": ["cloudsqlsuperuser"]})).ready();
    });
    run(&app, "hr", "TABLE pay").unwrap();
}
