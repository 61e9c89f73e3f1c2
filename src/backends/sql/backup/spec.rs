//! A Backup's fields.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::{Ref, RefSelector},
    backends::sql::cloudsql::wire::Backup,
    engine::Marker::*,
};

/// A backup of a Cloud SQL instance. It is taken once, and kept until this resource is deleted and purged.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Parameters {
    /// The instance's name in Cloud SQL.
    #[schemars(length(max = 98), regex(pattern = "^[a-z][a-z0-9-]*$"), extend("x-stowage" = [Immutable, NoLateInit]))]
    instance: Option<String>,
    /// The DatabaseInstance, in this namespace. It is needed only until the backup has been taken.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    instance_ref: Option<Ref>,
    /// Selects a DatabaseInstance by its labels. The choice is made once, and is written to `instanceRef`.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    instance_selector: Option<RefSelector>,
    /// The region or multi-region that stores the backup, such as `eu`. If this is unset, Google chooses.
    #[schemars(regex(pattern = "^[a-z][a-z0-9-]*$"), extend("x-stowage" = [Immutable, NoLateInit]))]
    pub location: Option<String>,
}

impl From<&Backup> for Parameters {
    fn from(backup: &Backup) -> Self {
        Self { instance: Some(backup.instance.clone()), location: backup.location.clone(), ..Self::default() }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Observed {
    /// Google's name for the backup.
    name: String,
    /// Such as `RUNNING`, `SUCCESSFUL` or `FAILED`.
    state: String,
    /// `ON_DEMAND`, or for a backup that Google took, `AUTOMATED` or `FINAL`.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// The engine and version of its data.
    database_version: Option<String>,
    /// The backup has every write up to this time.
    start_time: Option<String>,
    /// The backup has no write after this time.
    end_time: Option<String>,
    /// When Google deletes the backup, if ever.
    expiry_time: Option<String>,
    /// When the backup's instance was deleted.
    instance_deletion_time: Option<String>,
}

impl From<&Backup> for Observed {
    fn from(backup: &Backup) -> Self {
        let text = |time: Option<jiff::Timestamp>| time.map(|time| time.to_string());
        Self {
            name: backup.name.clone(),
            state: backup.state.clone(),
            kind: backup.kind.clone(),
            database_version: backup.database_version.clone(),
            start_time: text(backup.backup_interval.start_time),
            end_time: text(backup.backup_interval.end_time),
            expiry_time: text(backup.expiry_time),
            instance_deletion_time: text(backup.instance_deletion_time),
        }
    }
}
