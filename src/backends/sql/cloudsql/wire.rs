//! The Admin API's replies, as far as we read them. Google adds fields and enum values every few months,
//! so unknown ones pass.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use serde_json::Value;

use crate::{
    api::{SecretData, secret_data},
    engine::digest,
    lifecycle::Tag,
};

/// The label that holds an instance's ownership tag.
pub const OWNER_LABEL: &str = "stowage-owner";
/// The label of an instance that the provider made under a name of the user's choice. An adopted one never has it.
/// It holds a digest of that name, since a copy is born with its source's labels. On a copy of ours, whose name
/// is its mark, it says how far the copy has got.
pub const CREATED_LABEL: &str = "stowage-created";
/// The label of an instance that the provider made or named, and that has since changed namespace. It holds a digest of the
/// instance's name, for the same reason.
pub const MOVED_LABEL: &str = "stowage-moved";
/// The label of an instance that has changed namespace, until its old passwords and sessions are gone. It holds the same
/// digest, and [`LOCKED`] after that once the passwords are.
pub const MOVING_LABEL: &str = "stowage-moving";
/// The label that leads a resource to an instance which was named for another. It holds that digest too, and one of
/// how the resource's marks start.
pub const SIGNPOST_LABEL: &str = "stowage-signpost";
/// The label of an instance that has ever admitted another namespace. A copy is born with it, as with the logins.
pub const SHARED_LABEL: &str = "stowage-shared";
/// These are hidden from spec and status.
pub const OWN_LABELS: [&str; 6] =
    [OWNER_LABEL, CREATED_LABEL, MOVED_LABEL, MOVING_LABEL, SIGNPOST_LABEL, SHARED_LABEL];

pub const LOCKED: &str = "-locked";

/// What [`CREATED_LABEL`] holds on a copy, until that has a root password and settings of its own.
pub const UNFINISHED: &str = "unfinished";

pub const CLIENT_CERTIFICATE: &str = "TRUSTED_CLIENT_CERTIFICATE_REQUIRED";
/// The reasons with which Google may answer 404 for a backup.
pub const NO_SUCH_BACKUP: &[&str] = &["backupDoesNotExist", "backupRunDoesNotExist", "notFound"];

pub fn created_label_for(name: &str) -> String {
    digest::short(name, 12)
}

pub fn is_instance_name(name: &str) -> bool {
    name.len() < 98
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// An instance, kept as JSON because most of it is read by its schema.
#[derive(Clone, Debug)]
pub struct Instance(pub Value);

impl<'de> Deserialize<'de> for Instance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut value = Value::deserialize(deserializer)?;
        if !value["name"].is_string() || !value["settings"].is_object() {
            return Err(D::Error::custom("not an instance"));
        }
        drop_unspecified(&mut value);
        Ok(Self(value))
    }
}

fn drop_unspecified(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.as_str().is_some_and(|text| text.ends_with("_UNSPECIFIED")));
        fields.values_mut().for_each(drop_unspecified);
    }
}

impl Instance {
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.0.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn name(&self) -> &str {
        self.text("/name").unwrap_or_default()
    }

    pub fn state(&self) -> &str {
        self.text("/state").unwrap_or("UNKNOWN")
    }

    /// Names are reusable, so what happened at an earlier `time` happened to another instance.
    pub fn is_made_after(&self, time: Timestamp) -> bool {
        self.created().is_some_and(|created| created > time)
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.text("/createTime")?.parse().ok()
    }

    /// Old instances have only `requireSsl`.
    pub fn ssl_mode(&self) -> &str {
        let is_required = self.0["settings"]["ipConfiguration"]["requireSsl"] == true;
        let implied = if is_required { CLIENT_CERTIFICATE } else { "ALLOW_UNENCRYPTED_AND_ENCRYPTED" };
        self.text("/settings/ipConfiguration/sslMode").unwrap_or(implied)
    }

    pub fn is_running(&self) -> bool {
        self.state() == "RUNNABLE" && !self.is_stopped()
    }

    /// There is no stopped state: a stopped instance is `RUNNABLE`.
    pub fn is_stopped(&self) -> bool {
        self.text("/settings/activationPolicy") == Some("NEVER")
    }

    pub fn is_protected(&self) -> bool {
        self.0["settings"]["deletionProtectionEnabled"] == true
    }

    pub fn is_mysql(&self) -> bool {
        self.text("/databaseVersion").is_some_and(|version| version.starts_with("MYSQL"))
    }

    /// Google gives it as `project:name`.
    pub fn primary(&self) -> Option<&str> {
        self.text("/masterInstanceName")?.rsplit(':').next()
    }

    pub fn replica_names(&self) -> Vec<&str> {
        self.0["replicaNames"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// The instance whose queue of operations a write waits in. A replica shares its primary's queue.
    pub fn queue(&self) -> &str {
        self.primary().unwrap_or(self.name())
    }

    pub fn tags(&self) -> Vec<Tag> {
        self.0["settings"]["userLabels"][OWNER_LABEL].as_str().and_then(Tag::parse).into_iter().collect()
    }

    /// Whether the provider made the instance and did not adopt it. An instance whose name ends in its own tag was
    /// named by the provider.
    pub fn is_made_by_provider(&self) -> bool {
        Tag::in_mark(self.name()).is_some_and(|tag| self.tags().contains(&tag))
            || self.0["settings"]["userLabels"][CREATED_LABEL] == created_label_for(self.name())
            || self.has_been_moved()
    }

    pub fn has_been_moved(&self) -> bool {
        self.0["settings"]["userLabels"][MOVED_LABEL] == created_label_for(self.name())
    }

    /// The second digest in [`SIGNPOST_LABEL`].
    pub fn signpost(&self) -> Option<&str> {
        let (digest, signpost) =
            self.0["settings"]["userLabels"][SIGNPOST_LABEL].as_str()?.split_once('-')?;
        (digest == created_label_for(self.name())).then_some(signpost)
    }

    pub fn has_passwords_of_former_owner(&self) -> bool {
        self.state_of_move().is_some()
    }

    /// What follows the digest in [`MOVING_LABEL`].
    pub fn state_of_move(&self) -> Option<&str> {
        self.0["settings"]["userLabels"][MOVING_LABEL].as_str()?.strip_prefix(&created_label_for(self.name()))
    }

    pub fn has_been_shared(&self) -> bool {
        self.0["settings"]["userLabels"][SHARED_LABEL].is_string()
    }

    pub fn is_unfinished_copy(&self) -> bool {
        self.0["settings"]["userLabels"][CREATED_LABEL] == UNFINISHED
    }

    pub fn address(&self, kind: &str) -> Option<&str> {
        self.0["ipAddresses"].as_array()?.iter().find(|address| address["type"] == kind)?["ipAddress"]
            .as_str()
    }

    /// The private address if there is one, since the apps run in the cluster.
    pub fn endpoint(&self) -> Option<&str> {
        let mut names = self.0["dnsNames"].as_array().into_iter().flatten();
        let by_service = names
            .find(|it| it["connectionType"] == "PRIVATE_SERVICE_CONNECT" && it["dnsScope"] == "INSTANCE");
        let name = self.text("/dnsName").or(by_service.and_then(|it| it["name"].as_str()));
        self.address("PRIVATE").or(self.address("PRIMARY")).or(name)
    }

    pub fn takes_connectors_only(&self) -> bool {
        self.text("/settings/connectorEnforcement") == Some("REQUIRED")
            || self.ssl_mode() == CLIENT_CERTIFICATE
    }

    pub fn is_pooled(&self) -> bool {
        self.0["settings"]["connectionPoolConfig"]["connectionPoolingEnabled"] == true
    }

    pub fn flags(&self) -> &[Value] {
        self.0["settings"]["databaseFlags"].as_array().map_or(&[], Vec::as_slice)
    }

    /// The flag without which no IAM user can sign in.
    pub fn iam_flag(&self) -> &'static str {
        if self.is_mysql() { "cloudsql_iam_authentication" } else { "cloudsql.iam_authentication" }
    }

    pub fn takes_iam_users(&self) -> bool {
        let is_on = |flag: &Value| flag["value"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("on"));
        self.flags().iter().any(|flag| flag["name"] == self.iam_flag() && is_on(flag))
    }

    pub fn port(&self) -> u16 {
        if self.is_mysql() { 3306 } else { 5432 }
    }

    pub fn root_user(&self) -> &'static str {
        if self.is_mysql() { "root" } else { "postgres" }
    }

    /// `databaseVersion` stays `MYSQL_8_0` whichever minor version runs.
    pub fn mysql_minor_version(&self) -> Option<&str> {
        let (version, installed) = (self.text("/databaseVersion")?, self.text("/databaseInstalledVersion")?);
        (self.is_mysql() && installed.strip_prefix(version)?.starts_with('_')).then_some(installed)
    }

    /// The keys of a connection Secret that are the same for every login.
    pub fn connection_details(&self) -> SecretData {
        secret_data([
            ("endpoint", self.endpoint()),
            ("port", Some(&self.port().to_string())),
            ("connectionName", self.text("/connectionName")),
            ("ca.crt", self.text("/serverCaCert/cert")),
        ])
    }
}

/// An int64, which Google sends as a string and a spec holds as a number.
#[derive(Clone, Copy, Debug, Serialize, schemars::JsonSchema)]
pub struct Int64(pub i64);

impl<'de> Deserialize<'de> for Int64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
        number.map(Self).ok_or_else(|| D::Error::custom("not a whole number"))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backup {
    /// `projects/<project>/backups/<id>`.
    pub name: String,
    #[serde(default)]
    pub instance: String,
    #[serde(default)]
    pub description: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(default)]
    pub state: String,
    pub location: Option<String>,
    pub database_version: Option<String>,
    #[serde(default)]
    pub backup_interval: Interval,
    pub expiry_time: Option<Timestamp>,
    pub instance_deletion_time: Option<Timestamp>,
    /// The instance as it was. Google may show this only once the instance has been deleted.
    #[serde(default)]
    pub instance_settings: Value,
    pub error: Option<Detail>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Interval {
    pub start_time: Option<Timestamp>,
    pub end_time: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct RecoveryWindow {
    #[serde(rename = "earliestRecoveryTime")]
    pub earliest: Timestamp,
    #[serde(rename = "latestRecoveryTime")]
    pub latest: Timestamp,
}

/// An empty list has no `items`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    #[serde(default = "Vec::new", alias = "backups")]
    pub items: Vec<T>,
    pub next_page_token: Option<String>,
    pub kind: Option<String>,
    #[serde(default)]
    pub warnings: Vec<Detail>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    pub name: String,
    pub status: String,
    #[serde(default)]
    pub operation_type: String,
    #[serde(default)]
    pub target_id: String,
    pub insert_time: Option<Timestamp>,
    pub end_time: Option<Timestamp>,
    pub error: Option<Failure>,
    #[serde(default, rename = "preCheckMajorVersionUpgradeContext")]
    pub precheck: Precheck,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Precheck {
    pub target_database_version: String,
    #[serde(rename = "preCheckResponse")]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Finding {
    pub message_type: String,
    pub message: String,
    pub actions_required: Vec<String>,
}

#[derive(Deserialize)]
pub struct Refusal {
    pub error: Failure,
}

#[derive(Debug, Deserialize)]
pub struct Failure {
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    pub errors: Vec<Detail>,
}

impl Failure {
    pub fn causes(&self) -> String {
        let causes = self.errors.iter().map(|it| format!("{} ({})", it.message, it.code).trim().to_owned());
        Vec::from_iter(causes).join("; ")
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Detail {
    pub reason: String,
    pub code: String,
    /// In a list's warning that a region is unreachable.
    pub region: String,
    pub message: String,
}
