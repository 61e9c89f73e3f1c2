//! What cannot be recovered says so before anything is made, and in `plan`.

use serde_json::{Value, json};

use super::{backup_of, copy, now, recoverable, writes_to};
use crate::{
    forecast::{REFRESH, assert_actions, assert_refused, manifest},
    ownership::named,
    support::{Door, MYSQL, World, assert_has, instance_fields},
};

#[test]
fn bad_input_is_refused_by_plan_and_by_the_provider() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let no_logs = json!({"backupConfiguration": {"pointInTimeRecoveryEnabled": false}});
    let (source, plain) = (world.instance("db", recoverable()), world.instance("plain", no_logs));
    world.make("DatabaseInstance", "replica", json!({"masterInstanceRef": {"name": "plain"}})).ready();
    let backup = backup_of(&world, "nightly", &plain).external_name();
    let window =
        source.until("show its window", |it| it["status"]["atProvider"]["recoveryWindow"].is_object());
    let earliest = window["status"]["atProvider"]["recoveryWindow"]["earliest"].as_str().unwrap();
    let at = |name: &str, time: &str| json!({"source": {"instanceRef": {"name": name}, "pointInTime": time}});
    let mut promoted = instance_fields(json!({}));
    promoted["promote"] = true.into();
    world.forget_calls();
    let cases = [
        ("DatabaseInstance", at("db", "2020-01-01T00:00:00Z"), earliest),
        ("DatabaseInstance", at("db", "2100-01-01T00:00:00+02:00"), earliest),
        ("DatabaseInstance", at("db", "2100-01-01T00:00:00Z"), "to now;"),
        ("DatabaseInstance", at("plain", &now()), "point-in-time recovery off"),
        (
            "DatabaseInstance",
            json!({"source": {"instanceRef": {"name": "replica"}}}),
            "a replica cannot be cloned",
        ),
        (
            "DatabaseInstance",
            json!({"source": {"backupRef": {"name": "nightly"}}, "databaseVersion": MYSQL}),
            "has POSTGRES_17",
        ),
        (
            "DatabaseInstance",
            json!({"source": {"backup": backup}, "databaseVersion": "POSTGRES_16"}),
            "has POSTGRES_17",
        ),
        (
            "DatabaseInstance",
            json!({"source": {"instanceRef": {"name": "db"}}, "region": "us-east1"}),
            "europe-west1",
        ),
        ("DatabaseInstance", promoted, "is for a replica"),
        ("Backup", json!({"instanceRef": {"name": "replica"}}), "is a replica"),
    ];
    for (number, (kind, fields, cause)) in cases.into_iter().enumerate() {
        let name = format!("bad{number}");
        for flags in [&[], REFRESH] {
            assert_refused(
                &world,
                flags,
                &[&manifest(&world, kind, &name, fields.clone(), json!({}))],
                "InvalidSpec",
                cause,
            );
        }
        assert_has(world.make(kind, &name, fields).fails_with("InvalidSpec"), cause);
    }

    // Only a look outside, or the rest of the manifest, shows these.
    let clone = json!({"source": {"instanceRef": {"name": "db"}}});
    for (name, fields, extra, cause) in [
        ("nothing", json!({"source": {"instance": "nothing"}}), json!({}), "does not exist"),
        ("no-backup", json!({"source": {"backup": "projects/acme/backups/1"}}), json!({}), "does not exist"),
        ("named", clone.clone(), named("mine"), "takes the default name"),
        (
            "frozen",
            clone,
            json!({"spec": {"managementPolicies": ["Observe", "Create"]}}),
            "must include Update",
        ),
    ] {
        let planned = manifest(&world, "DatabaseInstance", name, fields.clone(), extra.clone());
        assert_refused(&world, REFRESH, &[&planned], "InvalidSpec", cause);
        assert_has(world.make_with("DatabaseInstance", name, fields, extra).fails_with("InvalidSpec"), cause);
    }

    let mut fields = instance_fields(json!({}));
    fields["promote"] = true.into();
    let planned = manifest(&world, "DatabaseInstance", "plain", fields, json!({}));
    assert_refused(&world, &[], &[&planned], "InvalidSpec", "never was a replica");
    assert_has(plain.set(json!({"promote": true})).fails_with("InvalidSpec"), "never was a replica");
    assert_eq!(writes_to(&world, ""), [] as [String; 0]);
}

#[test]
fn two_sources_at_once_are_refused_at_the_apply_and_in_plan() {
    let world = World::unpolled(Door::InProcess).with_sql();
    for (fields, cause) in [
        (json!({"source": {"instance": "a", "backup": "1"}}), "exactly one"),
        (json!({"source": {"instance": "a", "instanceRef": {"name": "a"}}}), "exactly one"),
        (json!({"source": {"pointInTime": now()}}), "exactly one"),
        (json!({"source": {"backup": "1", "pointInTime": now()}}), "goes with an instance"),
        (json!({"source": {"backup": "1"}, "masterInstanceName": "a"}), "a copy or a replica"),
        (json!({"source": {"instance": "a", "pointInTime": "yesterday"}}), "source.pointInTime"),
    ] {
        assert_has(world.refusal("DatabaseInstance", fields.clone()), cause);
        let planned = manifest(&world, "DatabaseInstance", "two", fields, json!({}));
        assert_refused(&world, &[], &[&planned], "InvalidSpec", cause);
    }
}

#[test]
fn a_whole_recovery_is_planned_as_a_create_and_a_move() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.child("Database", "shop", &world.instance("db", recoverable()), json!({})).ready();
    let source = json!({"source": {"instanceRef": {"name": "db"}, "pointInTime": now()}});
    let copy = manifest(&world, "DatabaseInstance", "copy", source, json!({}));
    let moved = manifest(&world, "Database", "shop", json!({"instanceRef": {"name": "copy"}}), json!({}));
    for flags in [&[], REFRESH] {
        let entries = assert_actions(&world, flags, &[&copy, &moved], &["create", "update"]);
        assert_has(entries[1].to_string(), "cut over");
    }
}

#[test]
fn nobody_copies_another_namespaces_data() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.reconfigure(json!({"allowAdoption": true}));
    let (living, doomed) = (world.instance("db", recoverable()), world.instance("doomed", recoverable()));
    living.annotate("stowage.crossplane.io/allowed-namespaces", "another");
    let (instance, deleted) = (living.external_name(), doomed.external_name());
    backup_of(&world, "nightly", &living).ready();
    doomed.delete().until_gone();
    // Ours, and those that Cloud SQL took of the living and of the deleted instance.
    let listed = world.sql().api().get("/backups").success();
    let backups: Vec<_> =
        listed["backups"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
    assert!(backups.len() >= 3, "{listed}");
    world.forget_calls();

    let home = &world.home.name;
    let source = |source: Value| ("DatabaseInstance", json!({"source": source}), json!({}));
    let mut tries = vec![
        source(json!({"instanceRef": {"name": "db", "namespace": home}})),
        source(json!({"backupRef": {"name": "nightly", "namespace": home}})),
        source(json!({"instance": instance})),
        source(json!({"instance": deleted})),
        source(json!({"instance": deleted, "pointInTime": "2020-01-01T00:00:00Z"})),
        ("Backup", json!({"instance": instance}), json!({})),
        ("Backup", json!({"instanceRef": {"name": "db", "namespace": home}}), json!({})),
    ];
    for name in &backups {
        tries.push(source(json!({"backup": name})));
        tries.push(source(json!({"backup": name.rsplit('/').next()})));
        tries.push(("Backup", json!({"instance": "any"}), named(name)));
    }
    for (number, (kind, fields, extra)) in tries.into_iter().enumerate() {
        let thief = world.make_in(&world.away, kind, &format!("thief{number}"), fields, extra);
        thief.fails_with("NotAllowed");
        thief.delete().until_gone();
    }

    for (kind, fields, field, value) in [
        (
            "DatabaseInstance",
            json!({"source": {"instanceRef": {"name": "x"}}}),
            "source.instance",
            &*instance,
        ),
        ("DatabaseInstance", json!({"source": {"backupRef": {"name": "x"}}}), "source.backup", backups[0]),
        ("Backup", json!({"instanceRef": {"name": "x"}}), "instance", &instance),
    ] {
        let paused = json!({"metadata": {"annotations": {"crossplane.io/paused": "true"}}, "spec": {"onVanished": "Recreate"}});
        let forger = world.make_in(&world.away, kind, "forger", fields, paused);
        forger.fails_with("ReconcilePaused");
        let forged = json!({"atProvider": {"state": "RUNNABLE"}, "references": {field: {"value": value, "namespace": home}}});
        forger.try_patch("/status", &json!({"status": forged})).unwrap();
        forger.annotate("crossplane.io/paused", None::<&str>);
        assert_has(forger.event("CannotCreateExternalResource"), "belongs to another namespace");
        forger.delete().until_gone();
    }
    assert_eq!(writes_to(&world, ""), [] as [String; 0]);

    // The owner may use the very same names.
    for (number, name) in backups.iter().enumerate() {
        copy(&world, &format!("own{number}"), json!({"backup": name})).ready();
    }
}
