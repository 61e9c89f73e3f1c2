//! The smaller groups of an instance's settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::normalizers::{DATE, NETWORK};
use crate::engine::Marker::{self, *};

const DATE_PATTERN: &str =
    r"^(([0-9]{4}|0)-)?[0-9]{1,2}-[0-9]{1,2}([T ]00:00:00(\.0+)? ?(Z|\+00:00|\+0000 UTC)?)?$";

/// Google refuses these on a replica, and chooses them anew at its promotion.
pub fn on_primaries_only() -> Marker {
    IgnoredWhile("masterInstanceName".into())
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Flag {
    /// The flag's name, such as `max_connections`.
    #[schemars(regex(pattern = r"^[A-Za-z][A-Za-z0-9_.-]*$"))]
    pub name: String,
    /// The flag's value, always as a string: `"100"`, `"on"`.
    pub value: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PrivateServiceConnect {
    /// Whether Private Service Connect is on.
    #[schemars(extend("x-stowage" = [Grants]))]
    psc_enabled: Option<bool>,
    /// The projects that may connect.
    #[schemars(extend("x-kubernetes-list-type" = "set", "x-stowage" = [Exposes]))]
    allowed_consumer_projects: Option<Vec<String>>,
    /// The networks in which Google makes an endpoint.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["consumerNetwork"]))]
    #[schemars(extend("x-stowage" = [NoLateInit, Exposes]))]
    psc_auto_connections: Option<Vec<AutoConnection>>,
    /// Whether Google makes the service connection policy for those endpoints.
    #[schemars(extend("x-stowage" = [NoLateInit]))]
    psc_auto_connection_policy_enabled: Option<bool>,
    /// Whether Google makes a DNS record in those networks.
    #[schemars(extend("x-stowage" = [NoLateInit]))]
    psc_auto_dns_enabled: Option<bool>,
    /// Whether Google also makes a DNS record that follows the primary.
    #[schemars(extend("x-stowage" = [NoLateInit]))]
    psc_write_endpoint_dns_enabled: Option<bool>,
    /// For outbound connections: `projects/<project>/regions/<region>/networkAttachments/<name>`.
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts, NETWORK.marker()]))]
    network_attachment_uri: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AutoConnection {
    /// `projects/<project>/global/networks/<name>`.
    #[schemars(length(min = 1), extend("x-stowage" = [NETWORK.marker()]))]
    consumer_network: String,
    /// The service project, if the network is a Shared VPC.
    consumer_project: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FinalBackup {
    /// Whether a final backup is made.
    #[schemars(extend("x-stowage" = [Protects]))]
    enabled: Option<bool>,
    /// How many days the final backup is kept. Google's default is 30.
    #[schemars(range(min = 1, max = 365), extend("x-stowage" = [Protects, OnlyWhile("enabled".into())]))]
    retention_days: Option<i32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionPool {
    /// Whether managed connection pooling is on.
    #[schemars(extend("x-stowage" = [Restarts]))]
    connection_pooling_enabled: Option<bool>,
    /// The pooler's flags, such as `max_pool_size`.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    #[schemars(extend("x-stowage" = [OnlyWhile("connectionPoolingEnabled".into())]))]
    flags: Option<Vec<Flag>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Backups {
    /// Whether a backup is made every day.
    #[schemars(extend("x-stowage" = [Protects, on_primaries_only(), IgnoredWhile("keepsBackupsOn".into())]))]
    pub enabled: Option<bool>,
    /// When the daily backup starts, as `HH:MM` in UTC.
    #[schemars(regex(pattern = r"^([01][0-9]|2[0-3]):[0-5][0-9]$"), extend("x-stowage" = [on_primaries_only()]))]
    start_time: Option<String>,
    /// Where the backups are kept.
    #[schemars(extend("x-stowage" = [on_primaries_only()]))]
    location: Option<String>,
    /// Point-in-time recovery for PostgreSQL.
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts, Protects, on_primaries_only()]))]
    point_in_time_recovery_enabled: Option<bool>,
    /// Point-in-time recovery for MySQL, whose replicas need it too.
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts, Protects]))]
    binary_log_enabled: Option<bool>,
    /// How many days back a recovery can go.
    #[schemars(range(min = 1, max = 35), extend("x-stowage" = [NoLateInit, Protects, on_primaries_only()]))]
    transaction_log_retention_days: Option<i32>,
    /// How many backups are kept.
    #[schemars(extend("x-stowage" = [NoLateInit, on_primaries_only()]))]
    backup_retention_settings: Option<Retention>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Retention {
    /// The number of backups.
    #[schemars(range(min = 1, max = 365), extend("x-stowage" = [Protects]))]
    retained_backups: Option<i32>,
    /// The unit of `retainedBackups`.
    #[schemars(extend("enum" = ["COUNT"]))]
    retention_unit: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MaintenanceWindow {
    /// The day of the week: 1 is Monday, and 7 is Sunday. 0 means any day. `day: 0` with `hour: 0` removes the
    /// window.
    #[schemars(range(min = 0, max = 7))]
    pub day: Option<i32>,
    /// The hour in UTC.
    #[schemars(range(min = 0, max = 23))]
    pub hour: Option<i32>,
    /// How soon the instance is updated after Google releases an update.
    #[schemars(extend("enum" = ["canary", "stable", "week5"]))]
    update_track: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DenyPeriod {
    /// The period's first day: `yyyy-mm-dd`, or for every year `mm-dd` or `0-mm-dd`.
    #[schemars(regex(pattern = DATE_PATTERN), extend("x-stowage" = [DATE.marker()]))]
    start_date: String,
    /// The period's last day, in the same form as `startDate`.
    #[schemars(regex(pattern = DATE_PATTERN), extend("x-stowage" = [DATE.marker()]))]
    end_date: Option<String>,
    /// When the period starts and ends on those days, as `HH:MM:SS` in UTC.
    #[schemars(regex(pattern = r"^[0-9]{2}:[0-9]{2}:[0-9]{2}$"))]
    time: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Insights {
    /// Whether query insights are on.
    query_insights_enabled: Option<bool>,
    /// How many bytes of each query are kept.
    #[schemars(range(min = 256, max = 100_000), extend("x-stowage" = [Restarts]))]
    query_string_length: Option<i32>,
    /// How many plans are sampled each minute.
    #[schemars(range(min = 0, max = 200))]
    query_plans_per_minute: Option<i32>,
    /// Whether application tags are recorded.
    record_application_tags: Option<bool>,
    /// Whether clients' addresses are recorded.
    record_client_address: Option<bool>,
    /// Whether the enhanced insights of `ENTERPRISE_PLUS` are on.
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts]))]
    enhanced_query_insights_enabled: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PasswordPolicy {
    /// Whether these rules apply.
    enable_password_policy: Option<bool>,
    /// The minimum number of characters. A generated password has 36.
    #[schemars(range(min = 0))]
    min_length: Option<i32>,
    /// Asks for upper case, lower case, a digit and one other character.
    #[schemars(extend("enum" = ["COMPLEXITY_DEFAULT"]))]
    complexity: Option<String>,
    /// How many earlier passwords may not be used again.
    #[schemars(range(min = 0))]
    reuse_interval: Option<i32>,
    /// Whether a password may not contain the user's name.
    disallow_username_substring: Option<bool>,
    /// For PostgreSQL: the minimum time between two changes of a password, such as `3600s`.
    #[schemars(regex(pattern = r"^[0-9]+s$"))]
    password_change_interval: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DataCache {
    /// Whether the data cache is on.
    data_cache_enabled: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Location {
    /// The instance's zone, such as `europe-west1-b`.
    pub zone: Option<String>,
    /// The standby's zone. Google drops it unless the instance is `REGIONAL`.
    pub secondary_zone: Option<String>,
}
