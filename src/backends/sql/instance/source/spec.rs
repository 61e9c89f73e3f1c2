//! What a copy is made from, and what the spec and the source alone show to be wrong with that.

use std::{cmp::Ordering, fmt};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    api::{Ref, cel},
    backends::sql::{
        backup,
        cloudsql::wire::RecoveryWindow,
        instance::{normalizers::VERSION, spec::Parameters, window},
    },
    lifecycle::{Error, Result},
};

const ONE_SOURCE: &str = "takes exactly one of instance, instanceRef, backup and backupRef";
const NO_TIME: &str = "pointInTime goes with an instance, since a backup has a time of its own";

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    cel::one_of(&["instance", "instanceRef", "backup", "backupRef"], ONE_SOURCE),
    cel::excludes("pointInTime", &["backup", "backupRef"], NO_TIME),
]))]
pub struct Source {
    /// Clones the instance with that name in Cloud SQL. This also works for an instance that has been deleted.
    #[schemars(length(max = 98), regex(pattern = "^[a-z][a-z0-9-]*$"))]
    instance: Option<String>,
    /// Clones that DatabaseInstance. This also works for one that is `Vanished`.
    instance_ref: Option<Ref>,
    /// The moment to go back to, in RFC 3339. The default is the latest.
    #[schemars(extend("format" = "date-time"))]
    point_in_time: Option<String>,
    /// Restores the backup with that name in Cloud SQL: `projects/<project>/backups/<id>`.
    #[schemars(length(max = 300), regex(pattern = backup::NAME_PATTERN))]
    backup: Option<String>,
    /// Restores that Backup.
    backup_ref: Option<Ref>,
}

impl Source {
    pub fn is_backup(&self) -> bool {
        self.backup.is_some() || self.backup_ref.is_some()
    }

    pub fn is_outside(&self, namespace: &str) -> bool {
        self.instance_ref
            .iter()
            .chain(&self.backup_ref)
            .any(|it| it.namespace.as_ref().is_some_and(|it| it != namespace))
    }

    pub fn time(&self) -> Result<Option<Timestamp>> {
        self.point_in_time.as_deref().map(str::parse).transpose().map_err(|_| {
            Error::invalid_field(
                "source.pointInTime",
                "must be a time in RFC 3339, such as 2030-01-01T00:00:00Z",
            )
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by_ref = self.instance_ref.as_ref().or(self.backup_ref.as_ref()).map(|it| &it.name);
        let name = self.instance.as_ref().or(self.backup.as_ref()).or(by_ref).map_or("", String::as_str);
        write!(f, "the {} {name}", if self.is_backup() { "backup" } else { "instance" })?;
        self.time().ok().flatten().map_or(Ok(()), |time| write!(f, " at {time}"))
    }
}

/// `origin` is the source in the shape of its `atProvider`.
pub fn check_origin(parameters: &Parameters, origin: &Value) -> Result<()> {
    let Some(source) = &parameters.source else { return Ok(()) };
    if let (Some(wanted), Some(theirs)) = (&parameters.database_version, origin["databaseVersion"].as_str())
        && (VERSION.compare)(&json!(wanted), &json!(theirs)).is_none_or(Ordering::is_lt)
    {
        let problem = format!("{source} has {theirs}, which cannot become {wanted}; leave this out");
        return Err(Error::invalid_field("databaseVersion", problem));
    }
    if origin["state"] == "FAILED" {
        return Err(Error::invalid_field("source", format!("{source} has failed; choose another")));
    }
    if source.is_backup() {
        return Ok(());
    }
    if let Some(primary) = origin["masterInstanceName"].as_str() {
        let problem = format!("a replica cannot be cloned; use its primary, {primary}, or promote it");
        return Err(Error::invalid_field("source", problem));
    }
    if let (Some(wanted), Some(theirs)) = (&parameters.region, origin["region"].as_str())
        && wanted != theirs
    {
        let problem =
            format!("a clone stays in its source's region, {theirs}; leave this out, or restore a backup");
        return Err(Error::invalid_field("region", problem));
    }
    let Some(time) = source.time()? else { return Ok(()) };
    if !window::keeps_logs(&origin["settings"]) {
        return Err(recovery_is_off());
    }
    // What a status says of the latest time is old by design.
    let earliest = origin["recoveryWindow"]["earliest"].as_str().and_then(|time| time.parse().ok());
    earliest
        .map_or(Ok(()), |earliest| check_time(time, RecoveryWindow { earliest, latest: Timestamp::now() }))
}

pub fn check_time(time: Timestamp, RecoveryWindow { earliest, latest }: RecoveryWindow) -> Result<()> {
    if (earliest..=latest).contains(&time) {
        return Ok(());
    }
    // A message that moved with the clock would be a new event at every try.
    let now = Timestamp::now();
    let does_the_end_matter = (latest..=now).contains(&time) || now.duration_since(latest).as_hours() > 0;
    let until = if does_the_end_matter { format!("{latest:.0}") } else { "now".into() };
    let problem = format!("{time} is outside the recovery window, which is from {earliest} to {until}");
    Err(Error::invalid_field(
        "source.pointInTime",
        format!("{problem}; choose a time within it, or a backup"),
    ))
}

fn recovery_is_off() -> Error {
    let problem =
        "the source has point-in-time recovery off; restore a backup, or leave this out to clone it as it is";
    Error::invalid_field("source.pointInTime", problem)
}
