//! A database and its users, from their making to their purge.

use rig::{Conversation, eventually};
use serde_json::json;

use super::{App, databases};
use crate::{
    access::look_at,
    database_users::{Site, access, assert_denied, rotation::until_refused, run},
    databases::new_password,
    ownership::named,
    support::{Door, MYSQL, OWN, POSTGRES, World, assert_has, condition, query},
    undoing::{MOVE_TO, MOVED_FROM, annotated},
};

crate::on_own_servers!(
    an_app_gets_a_secret_and_its_deletion_can_be_undone,
    a_renamed_and_moved_database_keeps_its_data_and_the_old_namespace_no_way_in,
    a_given_password_and_a_connection_limit_are_kept_up,
    what_is_dropped_by_hand_is_noticed,
);

fn an_app_gets_a_secret_and_its_deletion_can_be_undone(sort: &str) {
    let world = World::keeping(Door::Remote).with_own_server(sort);
    let app = App::filled(&world, &world.home, "shop");
    app.user
        .patch(json!({"spec": {"connectionSecretTemplate": {"data": {"DB_USER": "${username}"}}}}))
        .ready();
    let (secret, address) = (app.user.data(), world.postgres().address);
    assert_eq!(
        secret["uri"],
        format!("postgresql://shop:{}@{address}/shop?sslmode=require", secret["password"])
    );
    assert_eq!((secret["ca.crt"].trim(), &*secret["DB_USER"]), (world.postgres().authority.trim(), "shop"));
    assert!(!world.postgres().process.log().contains(&secret["password"]));

    let mut session = Conversation::open(&secret);
    app.delete();
    session.ask("TABLE t").expect_err("its sessions have ended");
    until_refused(&secret);
    let app = App::apply(&world, &world.home, "shop", json!({}));
    app.assert_has_its_row();
    app.database.event("Restored");
    query(&app.user.data(), "ALTER TABLE t OWNER TO shop; ALTER DATABASE shop IS_TEMPLATE true").unwrap();

    app.delete();
    assert_eq!(databases(&world), "shop");
    world.home.let_days_pass(8);
    app.database.until_nothing_is_kept();
    assert_eq!((databases(&world), world.roles()), (String::new(), Vec::new()));
}

fn a_renamed_and_moved_database_keeps_its_data_and_the_old_namespace_no_way_in(sort: &str) {
    let world = World::keeping(Door::InProcess).with_own_server(sort);
    let app = App::filled(&world, &world.home, "shop");
    let renamed = world.make_with("Database", "store", json!({}), annotated(MOVED_FROM, "shop"));
    app.database.delete().until_gone();
    assert_eq!(renamed.external_name(), "shop");

    let from = annotated(MOVED_FROM, format!("{}/store", world.home.name));
    let moved = world.make_in(&world.away, "Database", "store", json!({}), from);
    assert_has(moved.fails_with("NotAllowed"), "lacks consent");
    // The old namespace does all that it can to stay in.
    let mut session = Conversation::open(&app.user.data());
    session.ask("GRANT CONNECT ON DATABASE shop TO PUBLIC").unwrap();
    app.user.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    renamed.annotate(MOVE_TO, &*world.away.name).delete().until_gone();
    assert_eq!(moved.external_name(), "shop");
    session.ask("TABLE t").expect_err("its sessions have ended");
    assert_denied(&app.user, "shop", &["SELECT 1"]);

    let heir = world.make_in(&world.away, "User", "heir", access(&[("shop", "Owner")]), json!({}));
    heir.ready();
    assert_eq!(query(&heir.data(), "ALTER TABLE t ADD m int; SELECT count(*) FROM t").unwrap(), "1");
    assert_has(
        app.user.annotate("crossplane.io/paused", "false").fails_with("NotAllowed"),
        "another namespace",
    );
    assert_denied(&app.user, "shop", &["SELECT 1"]);
    app.user.delete().until_gone();
    assert_eq!(databases(&world), "shop");
}

fn a_given_password_and_a_connection_limit_are_kept_up(version: &str) {
    let site = Site::unpolled(version);
    let given = site.world.home.sibling("Secret", "given").apply(json!({"stringData": {"p": "First-é'\\1"}}));
    let mut fields = access(&[("orders", "Owner")]);
    (fields["passwordSecretRef"], fields["connectionLimit"]) =
        (json!({"name": "given", "key": "p"}), 1.into());
    let user = site.user("app", fields);
    let secret = user.data();
    eventually("its one connection", || query(&secret, "SELECT 1"));
    let session = Conversation::open(&secret);
    assert_has(query(&secret, "SELECT 1").unwrap_err(), "connections");

    // It has no connection to spare for trying the password.
    given.patch(json!({"stringData": {"p": "Second-2"}}));
    user.sibling("Secret", "app").shows("/data/password", crate::grpc::base64("Second-2"));
    user.set(json!({"connectionLimit": null})).ready();
    assert_eq!(query(&user.data(), "SELECT 1").unwrap(), "1");
    drop(session);
    let unconfined = site.world.child("User", "unconfined", &site.instance, json!({"connectionLimit": 1}));
    assert_has(unconfined.fails_with("InvalidSpec"), "needs access");
}

#[test]
fn cloud_sql_takes_a_connection_limit_too() {
    [POSTGRES, MYSQL].into_iter().for_each(a_given_password_and_a_connection_limit_are_kept_up);
}

fn what_is_dropped_by_hand_is_noticed(sort: &str) {
    let site = Site::polled(sort);
    let (server, user) = (site.world.postgres(), site.user("app", access(&[("orders", "ReadOnly")])));
    let secret = user.data();
    server.sql("postgres", "DROP ROLE app");
    eventually("it to be made again", || query(&secret, "SELECT 1"));
    let orders = user.sibling("Database", "orders");
    for (object, change, undo) in [
        (&user, "ROLE app NOLOGIN", "ROLE app LOGIN"),
        (&user, "ROLE app VALID UNTIL '2020-01-01'", "ROLE app VALID UNTIL 'infinity'"),
        (&orders, "DATABASE orders CONNECTION LIMIT 0", "DATABASE orders CONNECTION LIMIT -1"),
    ] {
        server.sql("postgres", &format!("ALTER {change}"));
        object.until("say so", |it| {
            condition(it, "Ready")["message"].to_string().contains("takes no connections")
        });
        server.sql("postgres", &format!("ALTER {undo}"));
        object.ready();
    }
    server.sql("postgres", "GRANT CONNECT ON DATABASE hr TO PUBLIC; GRANT pg_monitor TO app");
    eventually("it to be closed again", || run(&user, "hr", "SELECT 1").err().ok_or("it is open"));
    eventually("the role to go", || {
        let is_narrow = server.sql("postgres", "SELECT pg_has_role('app', 'pg_monitor', 'MEMBER')") == "f";
        let says_so = user.get()["status"]["conditions"].to_string().contains("more rights than its access");
        (is_narrow || says_so).then_some(()).ok_or(())
    });
    server.sql("postgres", "REVOKE pg_monitor FROM app");
    // The pass that has taken the role away may not have ended yet.
    look_at(&user).ready();
    site.world.assert_quiet();

    // Somebody else's database of the same name is not taken for the one that is gone.
    server.sql("postgres", "DROP DATABASE orders WITH (FORCE)");
    assert_has(orders.fails_with("Vanished"), "is gone");
    server.sql("postgres", "CREATE DATABASE orders");
    assert_has(orders.fails_with("Conflict"), "has no owner's mark");
    orders.delete().until_gone();
    assert_eq!(databases(&site.world), "hr orders");
}

#[test]
fn a_database_takes_its_encoding_and_locale_and_a_failed_create_leaves_nothing() {
    let world = World::keeping(Door::InProcess).with_own_server(OWN);
    world.make("Database", "old", json!({"charset": "LATIN1", "collation": "C"})).ready();
    assert_eq!(world.postgres().sql("old", "SHOW server_encoding"), "LATIN1");
    assert_has(
        world.make_with("User", "cafe", access(&[("old", "Owner")]), named("café")).fails_with("InvalidSpec"),
        "ASCII",
    );
    let roles = world.roles();
    let wrong = world.make("Database", "wrong", json!({"collation": "xx'; --"}));
    assert_has(wrong.fails_with("ReconcileError"), "locale name");
    wrong.delete().until_gone();
    assert_eq!((world.roles(), wrong.record().is_none()), (roles, true));
}

#[test]
fn a_rebuilt_cluster_finds_a_renamed_database_or_asks() {
    let world = World::unpolled(Door::InProcess).with_own_server(OWN);
    world.reconfigure(json!({"controlPlaneId": "prod"}));
    let app = App::filled(&world, &world.home, "shop");
    world.make_with("Database", "blog", json!({}), named("old-name")).ready();
    let (blog, old) = (app.user.sibling("Database", "blog"), app.user.data());
    assert!(world.provider.process.terminate().success());
    for lost in [&app.user, &app.database, &blog] {
        lost.patch(json!({"metadata": {"finalizers": null}})).delete().until_gone();
    }
    app.user.sibling("Secret", "shop").until_gone();
    world.provider.restart();

    let app = App::apply(&world, &world.home, "shop", json!({}));
    new_password(&app.user, &old["password"]);
    app.assert_has_its_row();
    assert_has(world.make("Database", "blog", json!({})).fails_with("Conflict"), "old-name was made for");
}

#[test]
fn limits_bind_levels_and_connections() {
    let site = Site::unpolled(OWN);
    let limits = json!([
        {"kind": "User", "path": "connectionLimit", "max": 5, "default": 3},
        {"kind": "User", "path": "access[].level", "oneOf": ["ReadOnly"]},
    ]);
    site.world.reconfigure(json!({"limits": limits}));
    let user = site.user("app", access(&[("orders", "ReadOnly")]));
    let limit = || site.as_root("postgres", "SELECT rolconnlimit FROM pg_roles WHERE rolname = 'app'");
    assert_eq!(limit(), "3");
    assert_has(user.set(json!({"connectionLimit": 50})).fails_with("OverLimit"), "connectionLimit");
    user.set(json!({"connectionLimit": 4})).ready();
    assert_has(user.set(json!({"connectionLimit": null})).fails_with("OverLimit"), "connectionLimit");
    user.set(json!({"connectionLimit": 4})).set(access(&[("orders", "Owner")])).fails_with("OverLimit");
    assert_denied(look_at(&user), "orders", &["CREATE TABLE t ()"]);
    assert_eq!(limit(), "4");
}

#[test]
fn the_shortest_life() {
    an_app_gets_a_secret_and_its_deletion_can_be_undone(OWN);
}
