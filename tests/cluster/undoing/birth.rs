//! A new primary is born recoverable.

use serde_json::{Value, json};

use super::annotated;
use crate::{
    commands,
    support::{Door, MYSQL, POSTGRES, World, assert_has, instance_fields},
    vanishing::EXTERNAL_NAME,
};

crate::through_both_doors!(a_minimal_instance_has_backups_and_tls_unless_it_says_otherwise);

/// Backups, point-in-time recovery, retention and TLS.
fn safeguards(world: &World, instance: &str) -> [bool; 4] {
    let settings = world.sql().settings(instance);
    let backups = &settings["backupConfiguration"];
    [
        backups["enabled"] == true,
        backups["pointInTimeRecoveryEnabled"] == true || backups["binaryLogEnabled"] == true,
        settings["retainBackupsOnDelete"] == true,
        settings["ipConfiguration"]["sslMode"] == "ENCRYPTED_ONLY",
    ]
}

fn a_minimal_instance_has_backups_and_tls_unless_it_says_otherwise(door: Door) {
    let world = World::keeping(door).with_sql_records(&[]);
    let plain = json!({"retainBackupsOnDelete": false, "ipConfiguration": {"sslMode": "ALLOW_UNENCRYPTED_AND_ENCRYPTED"}});
    for (name, version, settings, expected) in [
        ("postgres", POSTGRES, json!({}), [true; 4]),
        ("mysql", MYSQL, json!({}), [true; 4]),
        (
            "no-backups",
            POSTGRES,
            json!({"backupConfiguration": {"enabled": false}}),
            [false, false, true, true],
        ),
        ("plain", POSTGRES, plain, [true, true, false, false]),
    ] {
        assert_eq!(
            safeguards(&world, &world.instance_of(version, name, settings).external_name()),
            expected,
            "{name}"
        );
    }
    let manifest = world.home.sibling("DatabaseInstance", "new").manifest(world.body(
        "new",
        instance_fields(json!({})),
        json!({}),
    ));
    assert_has(
        commands::run(&world, &["plan", "-f", "FILE"], &manifest.to_string()).out,
        "retainBackupsOnDelete: true",
    );

    let limit = json!({"kind": "DatabaseInstance", "path": "settings.retainBackupsOnDelete", "oneOf": [false], "default": false});
    world.reconfigure(json!({"limits": [limit], "allowAdoption": true}));
    assert_eq!(
        safeguards(&world, &world.instance("limited", json!({})).external_name()),
        [true, true, false, true]
    );

    let mut by_hand = instance_fields(json!({}));
    by_hand["name"] = "adopted".into();
    world.sql().by_hand("POST", "", by_hand);
    world.make_with("DatabaseInstance", "adopted", json!({}), annotated(EXTERNAL_NAME, "adopted")).ready();
    assert_eq!(safeguards(&world, "adopted"), [false; 4]);
}

#[test]
fn a_promoted_replica_gets_the_backup_settings_once() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    for (name, version) in [("postgres", POSTGRES), ("mysql", MYSQL)] {
        world.instance_of(version, name, json!({})).ready();
        let replica = world.make(
            "DatabaseInstance",
            &format!("{name}-replica"),
            json!({"masterInstanceRef": {"name": name}}),
        );
        let outside = replica.external_name();
        assert_eq!(safeguards(&world, &outside), [false, false, false, true]);
        replica
            .set(json!({"promote": true}))
            .shows("/status/atProvider/settings/retainBackupsOnDelete", true);
        assert_eq!(replica.ready()["status"]["atProvider"]["awaitsSafeguards"], Value::Null);
        assert_eq!(safeguards(&world, &outside), [true; 4]);

        world.sql().by_hand(
            "PATCH",
            &format!("/{outside}"),
            json!({"settings": {"retainBackupsOnDelete": false}}),
        );
        replica
            .annotate("crossplane.io/reconcile-requested-at", "now")
            .shows("/status/lastHandledReconcileAt", "now");
        replica.ready();
        assert_eq!(safeguards(&world, &outside), [true, true, false, true]);
    }
}
