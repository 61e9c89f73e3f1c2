//! The settings with which a primary begins, so that its data can be recovered and is never sent in the clear.

use serde_json::{Value, json};

use super::{DatabaseInstance, role::names_primary};
use crate::{
    api::{Condition, Policy},
    backends::sql::cloudsql::wire::Instance,
    engine::{Change, Path},
    lifecycle::Call,
};

const BACKUPS: &str = "settings.backupConfiguration.enabled";
const RETAIN: &str = "settings.retainBackupsOnDelete";
/// Point-in-time recovery, in PostgreSQL and in MySQL.
const RECOVERY: [&str; 2] = [
    "settings.backupConfiguration.pointInTimeRecoveryEnabled",
    "settings.backupConfiguration.binaryLogEnabled",
];

/// The switches to turn on. Google refuses point-in-time recovery without backups.
fn backup_switches(given: &Value, is_mysql: bool) -> Vec<Path> {
    let value = |path: &str| Path::from(path).value_in(given).and_then(Value::as_bool);
    let declines_recovery = RECOVERY.into_iter().chain([BACKUPS]).any(|path| value(path) == Some(false));
    let recovery = Some(RECOVERY[usize::from(is_mysql)]).filter(|_| !declines_recovery);
    [BACKUPS, RETAIN]
        .into_iter()
        .chain(recovery)
        .filter(|path| value(path).is_none())
        .map(Path::from)
        .collect()
}

/// A replica or a copy takes its settings from its origin.
pub fn of_new(given: &Value) -> Value {
    if names_primary(given) || !given["source"].is_null() {
        return json!({});
    }
    let mut safeguards = json!({"settings": {"ipConfiguration": {"sslMode": "ENCRYPTED_ONLY"}}});
    let is_mysql = given["databaseVersion"].as_str().is_some_and(|it| it.starts_with("MYSQL"));
    backup_switches(given, is_mysql).iter().for_each(|path| path.set_in(&mut safeguards, Some(true.into())));
    safeguards
}

/// Whether it was a replica at the last look, or has been waiting for its settings since.
pub fn is_newly_promoted(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    let was_replica = call.memory.awaits_safeguards.unwrap_or(call.memory.master_instance_name.is_some());
    was_replica && instance.primary().is_none() && !call.is_deleting
}

/// The backup settings that a newly promoted instance lacks.
pub fn owed_after_promotion(instance: &Instance, call: &Call<DatabaseInstance>) -> Vec<Change> {
    if !is_newly_promoted(instance, call) {
        return Vec::new();
    }
    // A replica can only have backups off, so a spec that says so has not chosen it for a primary.
    let mut given = call.resource.spec.for_provider.clone();
    if super::replica::keeps_backups_on(instance, call) {
        Path::from(BACKUPS).set_in(&mut given, None);
    }
    let switches =
        backup_switches(&given, instance.is_mysql()).into_iter().filter(|path| !call.limited.contains(path));
    let turn_on = |path: Path| {
        let now = path.value_in(&instance.0).cloned().unwrap_or_default();
        Change::between(path, &true.into(), &now)
    };
    switches.filter_map(turn_on).collect()
}

pub fn are_being_applied(call: &Call<DatabaseInstance>) -> bool {
    call.memory.awaits_safeguards == Some(false) && call.progress.operation.is_some()
}

/// Apps should not be switched to an instance just before a restart. But if Google refuses the settings, the apps must
/// not wait for them: their old primary may be down.
pub fn will_restart(call: &Call<DatabaseInstance>, are_owed: bool) -> bool {
    let is_failing = call.resource.status.conditions.get(Condition::SYNCED).is_some_and(|synced| {
        synced.observed_generation == call.resource.metadata.generation && !synced.is_success_or_waiting()
    });
    // The failure in the status is over once a write has succeeded, or an operation is running.
    let is_getting_on = !is_failing || call.is_writing || call.progress.operation.is_some();
    are_being_applied(call) || are_owed && is_getting_on && call.resource.may(Policy::Update)
}
