//! An instance's settings that Google moves, ties to others or spells in its own way.

use serde_json::{Value, json};

use crate::support::{Door, World, assert_has};

crate::through_both_doors!(more_than_fifty_labels_apply_with_one_warning);

fn more_than_fifty_labels_apply_with_one_warning(door: Door) {
    let world = World::new(door).with_sql();
    let labels =
        |count| json!({"userLabels": (0..count).map(|it| (format!("l{it}"), "x")).collect::<Value>()});
    let instance = world.instance("db", labels(49));
    let name = instance.external_name();
    assert!(instance.events("TooManyLabels").is_empty());
    instance.set(json!({"settings": labels(50)})).ready();
    assert_has(instance.event("TooManyLabels"), "settings.userLabels");
    assert_eq!(world.sql().settings(&name)["userLabels"].as_object().unwrap().len(), 51);
    world.assert_quiet();
    assert_eq!(instance.events("TooManyLabels").len(), 1);
}

#[test]
fn the_disk_type_travels_with_the_tier_and_only_an_hdd_is_fixed() {
    let world = World::unpolled(Door::InProcess).with_sql();
    // As the release filled it.
    let instance = world.instance("db", json!({"dataDiskType": "PD_SSD", "dataDiskSizeGb": 20}));
    instance.ready();
    let mut moved = json!({"settings": {"edition": "ENTERPRISE_PLUS", "tier": "db-c4a-highmem-2"}});
    instance.set(moved.clone()).ready();
    moved["settings"]["dataDiskType"] = "HYPERDISK_BALANCED".into();
    assert_eq!(world.sql().patches(), [moved]);

    let provisioned = json!({"dataDiskProvisionedIops": 4000, "dataDiskProvisionedThroughput": 200});
    instance.set(json!({"settings": provisioned})).ready();
    let as_text = json!({"dataDiskProvisionedIops": "4000", "dataDiskProvisionedThroughput": "200"});
    assert_eq!(world.sql().patches()[1]["settings"], as_text);
    instance.set(json!({"settings": {"dataDiskType": "PD_HDD"}}));
    assert_has(instance.fails_with("InvalidSpec"), "cannot change settings.dataDiskType");
}

/// Which spelling Google replies in is unconfirmed.
#[test]
fn a_deny_period_is_the_same_in_any_spelling() {
    let world = World::new(Door::InProcess).with_sql();
    let period = |start, end| json!({"denyMaintenancePeriods": [{"startDate": start, "endDate": end, "time": "00:00:00"}]});
    let instance = world.instance("db", period("2031-01-15T00:00:00Z", "2031-2-15"));
    let name = instance.external_name();
    world.sql().by_hand("PATCH", &format!("/{name}"), json!({"settings": period("2031-1-15", "2031-02-15")}));
    instance.shows("/status/atProvider/settings/denyMaintenancePeriods/0/startDate", "2031-1-15");
    instance.set(json!({"settings": period("2031-01-15", "2031-2-15")})).ready();
    assert_eq!(world.sql().patches(), [] as [Value; 0]);
}

#[test]
fn day_zero_lifts_the_maintenance_window() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({"maintenanceWindow": {"day": 7, "hour": 3}}));
    instance.ready();
    let any_time = json!({"settings": {"maintenanceWindow": {"day": 0, "hour": 0}}});
    instance.set(any_time.clone()).ready();
    assert_eq!(world.sql().patches(), [any_time]);
    world.assert_quiet();
}

#[test]
fn client_certificates_come_and_go_with_require_ssl() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    instance.ready();
    for (mode, is_required) in [("TRUSTED_CLIENT_CERTIFICATE_REQUIRED", true), ("ENCRYPTED_ONLY", false)] {
        instance.set(json!({"settings": {"ipConfiguration": {"sslMode": mode}}})).ready();
        let sent = world.sql().patches().pop().unwrap();
        assert_eq!(sent["settings"]["ipConfiguration"], json!({"sslMode": mode, "requireSsl": is_required}));
    }
}

#[test]
fn optional_features_apply_and_are_never_filled_in() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    instance.ready();
    let filled = instance.shows("/spec/forProvider/settings/availabilityType", "ZONAL");
    for left_out in ["replicationLagMaxSeconds", "ipConfiguration/serverCaMode", "dataDiskType"] {
        assert_eq!(filled.pointer(&format!("/spec/forProvider/settings/{left_out}")), None, "{left_out}");
    }
    let features = json!({"databaseCenterIntegrationEnabled": true, "settings": {
        "retainBackupsOnDelete": false, "finalBackupConfig": {"enabled": true, "retentionDays": 10},
        "connectionPoolConfig": {"connectionPoolingEnabled": true, "flags": [{"name": "max_pool_size", "value": "9"}]},
        "dataApiAccess": "ALLOW_DATA_API", "autoUpgradeEnabled": true, "replicationLagMaxSeconds": 600,
        "enableGoogleMlIntegration": true, "enableDataplexIntegration": true,
        "ipConfiguration": {
            "serverCaMode": "CUSTOMER_MANAGED_CAS_CA", "serverCaPool": "projects/acme/locations/europe-west1/caPools/p",
            "customSubjectAlternativeNames": ["db.example.com"],
            "pscConfig": {"pscEnabled": true, "pscAutoConnections": [{"consumerNetwork": "projects/acme/global/networks/n"}]},
        },
    }});
    instance.set(features.clone()).ready();
    assert_eq!(world.sql().patches(), [features]);
    world.assert_quiet();
    instance.set(json!({"settings": {"autoUpgradeEnabled": false}}));
    assert_has(instance.fails_with("InvalidSpec"), "cannot change settings.autoUpgradeEnabled");
}

#[test]
fn a_refusal_has_the_servers_message_and_the_fields_name() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let odd = world.instance("odd", json!({"tier": "db-custom-3-3840"})).fails_with("InvalidSpec");
    assert_has(&odd, "spec.forProvider.settings.tier: ");
    assert_has(&odd, "not a valid custom machine type");

    let instance = world.instance("db", json!({}));
    instance.ready();
    for (name, value) in [("no_such_flag", "on"), ("work_mem", "plenty")] {
        let flags = json!([{"name": "jit", "value": "off"}, {"name": name, "value": value}]);
        let message = instance.set(json!({"settings": {"databaseFlags": flags}})).fails_with("InvalidSpec");
        assert_has(message, &format!("settings.databaseFlags[{name}]: Cloud SQL refused"));
    }
    // The discovery document has this version, and the local server cannot run it.
    let message = instance.set(json!({"databaseVersion": "POSTGRES_18"})).fails_with("InvalidSpec");
    assert_has(message, "spec.forProvider.databaseVersion: Cloud SQL refused");
}
