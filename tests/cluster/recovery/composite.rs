//! A SQLDatabase's way back.

use serde_json::json;

use super::{backup_of, now, writes_to};
use crate::{
    access::is_refused,
    support::{Composed, Door, World, assert_has, query},
    vanishing::halts,
};

#[test]
fn a_sql_database_is_copied_looked_at_and_switched_with_approval() {
    let world = World::new(Door::InProcess).with_sql();
    let mut app = Composed::new(&world, "SQLDatabase");
    let rows = |app: &Composed, secret| query(&app.secret(secret), "SELECT count(*) FROM orders");
    app.edit(json!({"replicas": 1})).unwrap();
    app.parts.values().for_each(|part| drop(part.ready()));
    query(&app.secret("app"), "CREATE TABLE orders AS SELECT 1 AS id").unwrap();
    backup_of(&world, "nightly", &app.parts["instance"]).ready();
    query(&app.secret("app"), "INSERT INTO orders VALUES (2)").unwrap();
    let time = now();
    query(&app.secret("app"), "DROP TABLE orders").unwrap();
    // The pipeline has now seen the replica, and the Secret gains its address.
    app.edit(json!({})).unwrap();
    app.parts["user"].ready();
    let (old_secret, old) = (app.secret("app"), app.parts["instance"].external_name());

    let copies = json!([{"name": "friday", "instance": "original", "pointInTime": time}, {"name": "night", "backup": "nightly"}]);
    let reply = app.edit(json!({"copies": copies, "preview": "night"})).unwrap();
    assert!(
        reply["desired"]["resources"].as_object().unwrap().values().all(|it| it["ready"] == "READY_TRUE")
    );
    app.parts["copy.night.user"].ready();
    assert_eq!(rows(&app, "app-preview").as_deref(), Ok("1"));
    app.edit(json!({"preview": "friday"})).unwrap();
    app.parts["copy.friday.user"].ready();
    assert_eq!(rows(&app, "app-preview").as_deref(), Ok("2"));
    assert_eq!(app.secret("app"), old_secret);

    let edited = json!([{"name": "friday", "instance": "original", "pointInTime": now()}, copies[1]]);
    assert_has(app.edit(json!({"copies": edited})).unwrap_err(), "cannot be changed");
    app.edit(json!({"copies": copies})).unwrap();

    world.forget_calls();
    let stopped = app.edit(json!({"active": "friday", "preview": null})).unwrap_err();
    assert_has(&stopped, "cut over");
    app.approve(&stopped);
    let new = app.parts["copy.friday"].external_name();
    for key in ["database", "user"] {
        app.parts[key].shows("/status/atProvider/instance", &*new);
        app.parts[key].ready();
    }
    assert_eq!(rows(&app, "app").as_deref(), Ok("2"));
    app.parts["copy.friday.replica-1"].shows("/status/atProvider/masterInstanceName", &*new);
    assert_eq!(writes_to(&world, &old), [format!("PUT /v1/projects/acme/instances/{old}/users?name=app")]);
    assert!(is_refused(&old_secret), "the old instance is kept, and its login is locked");
    assert_has(app.edit(json!({})).unwrap()["desired"]["composite"].to_string(), &new);

    // Dropping the original only lets it go.
    let original = app.parts["instance"].clone();
    app.edit(json!({"withoutOriginal": true})).unwrap();
    original.until_gone();
    assert!(world.sql().names("").contains(&old));
}

#[test]
fn a_sql_database_whose_instance_was_deleted_is_ready_again_on_a_copy() {
    let world = World::new(Door::InProcess).with_sql();
    let mut app = Composed::new(&world, "SQLDatabase");
    app.edit(json!({})).unwrap();
    app.parts.values().for_each(|part| drop(part.ready()));
    query(&app.secret("app"), "CREATE TABLE orders AS SELECT 7 AS id").unwrap();
    let instance = app.parts["instance"].clone();
    let path = format!("/{}", instance.external_name());
    instance.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    world.sql().by_hand("PATCH", &path, json!({"settings": {"deletionProtectionEnabled": false}}));
    world.sql().by_hand("DELETE", &path, json!({}));
    halts(instance.annotate("crossplane.io/paused", None::<&str>), "Vanished");
    halts(&app.parts["database"], "Vanished");

    let at_once = json!({"copies": [{"name": "back", "instance": "original"}], "active": "back", "withoutOriginal": true});
    assert_has(app.edit(at_once).unwrap_err(), "keep it until that copy is Ready");
    let stopped = app.edit(json!({"withoutOriginal": null}));
    app.approve(&stopped.unwrap_err());
    for key in ["copy.back", "database", "user"] {
        app.parts[key].ready();
    }
    assert_eq!(query(&app.secret("app"), "SELECT id FROM orders").as_deref(), Ok("7"));
    let reply = app.edit(json!({})).unwrap();
    assert!(
        reply["desired"]["resources"].as_object().unwrap().values().all(|it| it["ready"] == "READY_TRUE")
    );
}

#[test]
fn a_name_that_leads_nowhere_is_refused() {
    let world = World::unpolled(Door::InProcess);
    for (spec, cause) in [
        (json!({"active": "friday"}), "spec.active: there is no copy named friday"),
        (json!({"preview": "original"}), "spec.preview"),
        (
            json!({"copies": [{"name": "a", "backup": "b"}], "active": "a", "preview": "a"}),
            "names the active",
        ),
        (json!({"withoutOriginal": true}), "set active to a copy first"),
        (json!({"copies": [{"name": "original", "backup": "b"}]}), "spec.copies"),
        (json!({"copies": [{"name": "a", "backup": "b", "instance": "original"}]}), "exactly one"),
    ] {
        assert_has(Composed::new(&world, "SQLDatabase").edit(spec).unwrap_err(), cause);
    }
}
