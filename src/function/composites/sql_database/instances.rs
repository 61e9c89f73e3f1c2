//! A SQLDatabase's instances: the original, its copies, and the replicas of the one that is active.

use serde_json::{Value, json};

use super::{
    Parts, SqlDatabase,
    copies::{ORIGINAL, key_of, key_within},
};
use crate::{
    api::annotation,
    backends::sql::{PASSWORD, edition_of},
};

pub fn keys_of_replicas(spec: &SqlDatabase) -> impl Iterator<Item = String> {
    (1..=spec.replicas.unwrap_or(0)).map(|number| key_within(spec.active(), &format!("replica-{number}")))
}

pub fn add(spec: &SqlDatabase, parts: &mut Parts) {
    let active = parts.reference(&key_of(spec.active()));
    for key in keys_of_replicas(spec) {
        let replica = json!({"masterInstanceRef": active, "settings": settings(spec)});
        parts.add(&key, "DatabaseInstance", false, replica);
    }
    if spec.has_original() {
        add_primary(spec, parts, ORIGINAL, Value::Null);
    }
    for copy in spec.copies() {
        add_primary(spec, parts, &copy.name, copy.source(parts));
    }
}

/// What primaries and replicas have alike.
fn settings(spec: &SqlDatabase) -> Value {
    let tier = spec.tier.as_deref().unwrap_or("db-custom-1-3840");
    let networks: Value =
        spec.authorized_networks.iter().flatten().map(|range| json!({"value": range})).collect();
    let flags = spec.flags.as_ref().map(|flags| {
        flags.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>()
    });
    let is_public = spec.private_network.as_ref().map(|_| networks != json!([]));
    json!({
        "tier": tier,
        "edition": edition_of(tier),
        "dataDiskSizeGb": spec.storage_gb,
        "storageAutoResize": true,
        "databaseFlags": flags,
        "userLabels": spec.labels,
        "ipConfiguration": {
            "sslMode": "ENCRYPTED_ONLY",
            "authorizedNetworks": networks,
            "privateNetwork": spec.private_network,
            "ipv4Enabled": is_public,
        },
    })
}

fn add_primary(spec: &SqlDatabase, parts: &mut Parts, name: &str, source: Value) {
    let (key, mut settings) = (key_of(name), settings(spec));
    let recovery = if spec.is_mysql() { "binaryLogEnabled" } else { "pointInTimeRecoveryEnabled" };
    settings["backupConfiguration"] = json!({"enabled": true, recovery: true});
    settings["availabilityType"] =
        if spec.high_availability == Some(true) { "REGIONAL" } else { "ZONAL" }.into();
    settings["deletionProtectionEnabled"] = spec.is_kept().into();
    settings["retainBackupsOnDelete"] = spec.keep_backups.into();
    settings["maintenanceWindow"] = json!(spec.maintenance_window);
    if name != spec.active() {
        parts.spares.push(key.clone());
    }
    let secret = parts.reference(&key);
    let fields = json!({"region": spec.region, "databaseVersion": spec.version(), "source": source, "settings": settings});
    let primary = parts.add(&key, "DatabaseInstance", spec.is_kept(), fields);
    // At creation only, so that an instance from an earlier release is sent nothing.
    primary["spec"]["initProvider"] = json!({"settings": {"retainBackupsOnDelete": spec.is_kept()}});
    let provider_signs_in = spec.is_confined() || spec.extensions.is_some();
    if provider_signs_in {
        // So that an instance that was made without a root password, or was retained, gets one.
        primary["metadata"]["annotations"] =
            json!({annotation::of_credential(PASSWORD): annotation::GENERATED});
    }
    // MySQL's root would otherwise have no password, and be open to all.
    if provider_signs_in || spec.is_mysql() {
        primary["spec"]["writeConnectionSecretToRef"] = secret;
    }
}
