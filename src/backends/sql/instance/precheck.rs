//! Google's check before a major upgrade. An upgrade that fails still takes the instance down while it tries.

use std::cmp::Ordering;

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{DatabaseInstance, normalizers::MAJOR_VERSION};
use crate::{
    api::annotation::RECONCILE_REQUESTED_AT,
    backends::sql::cloudsql::{
        client::Request,
        operation::Length,
        wire::{Instance, Operation},
    },
    lifecycle::{Call, Reason, Result},
};

/// The check takes the instance's turn and reads every database, so it is not repeated at each retry.
const BETWEEN_CHECKS: SignedDuration = SignedDuration::from_mins(10);
const MOST_SHOWN: usize = 5;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Precheck {
    /// The name of Cloud SQL's operation, which holds the findings.
    operation: String,
    /// What the annotation `crossplane.io/reconcile-requested-at` said. A new value has the check made again.
    request: Option<String>,
}

/// The version that the spec asks for, if that is a later major one.
pub fn target<'a>(instance: &Instance, call: &'a Call<DatabaseInstance>) -> Option<&'a str> {
    let is_later = |wanted: &&str| {
        (MAJOR_VERSION.compare)(&json!(wanted), &instance.0["databaseVersion"]) == Some(Ordering::Greater)
    };
    call.parameters.database_version.as_deref().filter(is_later)
}

/// `false` while the check runs. Fails with its findings if one is a blocker, and also if the check has failed.
pub async fn allows_upgrade(instance: &Instance, call: &mut Call<DatabaseInstance>) -> Result<bool> {
    let Some(version) = target(instance, call).map(String::from) else { return Ok(true) };
    let request = call.resource.annotation(RECONCILE_REQUESTED_AT).map(String::from);
    let client = call.client.cloudsql()?.clone();
    let earlier = match call.memory.precheck.as_ref().filter(|it| it.request == request) {
        Some(precheck) => client.operation(&precheck.operation).await?,
        None => None,
    };
    let serves = |it: &Operation| {
        let is_recent = it.end_time.is_none_or(|end| Timestamp::now().duration_since(end) < BETWEEN_CHECKS);
        let is_for_version = it.precheck.target_database_version == version || it.error.is_some();
        it.target_id == instance.name() && is_for_version && is_recent
    };
    let operation = match earlier.filter(serves) {
        Some(operation) => operation,
        None => {
            let path = ["instances", instance.name(), "preCheckMajorVersionUpgrade"];
            let body = json!({"preCheckMajorVersionUpgradeContext": {"targetDatabaseVersion": version}});
            let check = Request::new("instances.preCheckMajorVersionUpgrade", Method::POST, &path).with(body);
            match client.start(instance.queue(), check, Length::Minutes, &mut call.progress).await {
                // Google has no check for a replica, and may have none for MySQL. The upgrade then answers for itself.
                Err(error) if matches!(error.reason, Reason::InvalidSpec | Reason::Unsupported) => {
                    return Ok(true);
                }
                Err(error) if error.reason == Reason::Forbidden => {
                    return Err(error.context(
                        "an upgrade needs the right cloudsql.instances.preCheckMajorVersionUpgrade",
                    ));
                }
                started => started?,
            }
        }
    };
    call.memory.precheck = Some(Precheck { operation: operation.name.clone(), request });
    if operation.is_running() || call.progress.failure.is_some() {
        return Ok(false);
    }
    let Some(obstacle) = obstacle_in(&operation) else { return Ok(true) };
    Err(Reason::Refused.because(format!(
        "spec.forProvider.databaseVersion: the upgrade to {version} is not sent, since Cloud SQL's check {}. It is \
         repeated every 10 minutes, or when the annotation {RECONCILE_REQUESTED_AT} changes",
        client.quote(&obstacle).trim_end_matches(['.', ' '])
    )))
}

fn obstacle_in(check: &Operation) -> Option<String> {
    if let Some(failure) = &check.error {
        return Some(format!("has failed: {}", failure.causes()));
    }
    let blockers: Vec<_> = check.precheck.findings.iter().filter(|it| it.message_type == "ERROR").collect();
    let shown = blockers
        .iter()
        .take(MOST_SHOWN)
        .map(|it| format!("{} {}", it.message, it.actions_required.join(" ")));
    (!blockers.is_empty())
        .then(|| format!("finds blockers ({} in all): {}", blockers.len(), Vec::from_iter(shown).join(" ")))
}
