//! A DatabaseInstance's fields. They have the Admin API's own names, so a new one is one line here.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    normalizers::{
        AUTHORITY, DISK_TYPE, LENIENCE, MAINTENANCE_VERSION, MAJOR_VERSION, NETWORK, RANGE, SWITCH, TIME,
        VERSION,
    },
    settings::*,
    source::Source,
};
use crate::{
    api::{Ref, SecretKeyRef, cel},
    backends::sql::cloudsql::wire::{Instance, Int64},
    engine::{
        MOST_ELEMENTS,
        Marker::{self, *},
    },
};

const COPY_OR_REPLICA: &str = "an instance is a copy or a replica; remove source, or the master instance";

fn of_the_machine() -> Marker {
    PartOf("machine".into())
}

/// A Cloud SQL instance, PostgreSQL or MySQL, or a read replica or a copy of one.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    cel::excludes("source", &["masterInstanceName", "masterInstanceRef"], COPY_OR_REPLICA),
]))]
pub struct Parameters {
    /// The region, such as `europe-west1`. A replica or a copy defaults to the region of its original.
    #[schemars(regex(pattern = "^[a-z][a-z0-9-]*$"), extend("x-stowage" = [Immutable]))]
    pub region: Option<String>,
    /// The engine and its version, such as `POSTGRES_17` or `MYSQL_8_4`. Raising the version upgrades the instance
    /// in place.
    #[schemars(regex(pattern = "^(POSTGRES|MYSQL)(_[0-9]+)+$"))]
    #[schemars(extend("x-stowage" = [NoLateInit, GrowOnly, Restarts, VERSION.marker(), MAJOR_VERSION.destructive_when_greater()]))]
    pub database_version: Option<String>,
    /// The lowest acceptable maintenance version. Google moves the instance to later versions by itself.
    #[schemars(extend("x-stowage" = [NoLateInit, Floor, Restarts, MAINTENANCE_VERSION.marker()]))]
    pub maintenance_version: Option<String>,
    /// Makes this a replica of the instance with that name in Cloud SQL.
    #[schemars(length(max = 98), regex(pattern = "^[a-z][a-z0-9-]*$"))]
    #[schemars(extend("x-stowage" = [Immutable, NoLateInit, IgnoredWhile("wasReplica".into())]))]
    pub master_instance_name: Option<String>,
    /// Makes this a replica of that DatabaseInstance, in this namespace.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    pub master_instance_ref: Option<Ref>,
    /// Turns this replica into a primary, which cannot be undone. The new primary lacks any writes that had not
    /// reached the replica.
    #[schemars(extend("x-stowage" = [Unobserved, Endangers, NotForNew]))]
    pub promote: Option<bool>,
    /// Makes this a copy of an instance or of a backup. The field is read only when the instance is created.
    #[schemars(extend("x-stowage" = [Unobserved, Immutable]))]
    pub source: Option<Source>,
    /// Encryption with a key of your own.
    #[schemars(extend("x-stowage" = [Immutable]))]
    pub disk_encryption_configuration: Option<DiskEncryption>,
    /// The Secret that holds the password of `postgres` or `root`, which is used exactly as it is stored. If this is
    /// unset, a password is generated into the connection Secret.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    pub root_password_secret_ref: Option<SecretKeyRef>,
    /// Whether the instance reports to Database Center.
    #[schemars(extend("x-stowage" = [NoLateInit]))]
    pub database_center_integration_enabled: Option<bool>,
    /// The instance's settings. A Cloud SQL setting that has no field here is left as it is.
    pub settings: Option<Settings>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiskEncryption {
    /// The Cloud KMS key's resource name.
    pub kms_key_name: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// The machine, such as `db-custom-2-7680` or `db-perf-optimized-N-2`. A replica or a copy defaults to the tier
    /// of its original.
    #[schemars(regex(pattern = "^db-[A-Za-z0-9-]+$"), extend("x-stowage" = [Restarts, of_the_machine()]))]
    pub tier: Option<String>,
    /// The edition, which must suit the tier. From PostgreSQL 16 and MySQL 8.4 on, Google's default is
    /// `ENTERPRISE_PLUS`.
    #[schemars(extend("enum" = ["ENTERPRISE", "ENTERPRISE_PLUS"]))]
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts, OmittedMeans("ENTERPRISE".into()), of_the_machine()]))]
    pub edition: Option<String>,
    /// `REGIONAL` keeps a standby in a second zone.
    #[schemars(extend("enum" = ["ZONAL", "REGIONAL"], "x-stowage" = [Restarts, OmittedMeans("ZONAL".into())]))]
    pub availability_type: Option<String>,
    /// `NEVER` stops the instance.
    #[schemars(extend("enum" = ["ALWAYS", "NEVER"], "x-stowage" = [Restarts]))]
    pub activation_policy: Option<String>,
    /// The disk's size in GB. A disk can grow and cannot shrink. With `storageAutoResize`, this is the minimum.
    #[schemars(range(min = 10, max = 65536))]
    #[schemars(extend("x-stowage" = [NoLateInit, GrowOnly, FloorWhile("storageAutoResize".into())]))]
    pub data_disk_size_gb: Option<Int64>,
    /// The kind of disk. An SSD becomes a Hyperdisk with a tier that needs one, and an HDD cannot be changed.
    #[schemars(extend("enum" = ["PD_SSD", "PD_HDD", "HYPERDISK_BALANCED"]))]
    #[schemars(extend("x-stowage" = [NoLateInit, Floor, GrowOnly, Restarts, DISK_TYPE.marker(), of_the_machine()]))]
    data_disk_type: Option<String>,
    /// For a Hyperdisk: operations a second.
    #[schemars(range(min = 1), extend("x-stowage" = [NoLateInit, of_the_machine()]))]
    pub data_disk_provisioned_iops: Option<Int64>,
    /// For a Hyperdisk: MiB a second.
    #[schemars(range(min = 1), extend("x-stowage" = [NoLateInit, of_the_machine()]))]
    pub data_disk_provisioned_throughput: Option<Int64>,
    /// Whether Google grows the disk as it fills.
    storage_auto_resize: Option<bool>,
    /// The size in GB at which the disk stops growing. 0 means no limit.
    #[schemars(range(min = 0, max = 65536), extend("x-stowage" = [EmptyIsUnbounded]))]
    storage_auto_resize_limit: Option<Int64>,
    /// The instance's labels. `stowage-owner` is reserved for the provider. With more than 50 labels in all, backups
    /// can fail.
    #[schemars(extend("maxProperties" = 63))]
    pub user_labels: Option<BTreeMap<String, String>>,
    /// The engine's flags. Changing some flags restarts the instance.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"], "x-stowage" = [Restarts]))]
    pub database_flags: Option<Vec<Flag>>,
    /// Addresses, networks and TLS.
    pub ip_configuration: Option<IpConfiguration>,
    /// Backups and point-in-time recovery. On a replica, only `binaryLogEnabled` applies.
    pub backup_configuration: Option<Backups>,
    /// Whether backups outlive the instance.
    #[schemars(extend("x-stowage" = [NoLateInit, Protects, on_primaries_only()]))]
    retain_backups_on_delete: Option<bool>,
    /// A last backup when the instance is deleted.
    #[schemars(extend("x-stowage" = [NoLateInit, on_primaries_only()]))]
    final_backup_config: Option<FinalBackup>,
    /// When Google may restart the instance for maintenance.
    pub maintenance_window: Option<MaintenanceWindow>,
    /// The periods in which Google may not do maintenance.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["startDate"]))]
    deny_maintenance_periods: Option<Vec<DenyPeriod>>,
    /// Query insights.
    insights_config: Option<Insights>,
    /// Rules for the passwords of built-in users.
    pub password_validation_policy: Option<PasswordPolicy>,
    /// The data cache of `ENTERPRISE_PLUS`.
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts, of_the_machine()]))]
    data_cache_config: Option<DataCache>,
    /// The zones of the instance and its standby. If a failover swaps the two, the provider does not swap them back.
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts]))]
    pub location_preference: Option<Location>,
    /// `REQUIRED` admits only Cloud SQL connectors.
    #[schemars(extend("enum" = ["NOT_REQUIRED", "REQUIRED"], "x-stowage" = [OmittedMeans("NOT_REQUIRED".into()), GrantsBy(LENIENCE.name.into())]))]
    pub connector_enforcement: Option<String>,
    /// Managed connection pooling.
    #[schemars(extend("x-stowage" = [NoLateInit]))]
    connection_pool_config: Option<ConnectionPool>,
    /// `ALLOW_DATA_API` lets authorized callers run SQL through the Admin API, even on a private instance.
    #[schemars(extend("enum" = ["DISALLOW_DATA_API", "ALLOW_DATA_API"]))]
    #[schemars(extend("x-stowage" = [NoLateInit, OmittedMeans("DISALLOW_DATA_API".into()), ExposesAs("ALLOW_DATA_API".into())]))]
    data_api_access: Option<String>,
    /// For MySQL 8.0: whether Google raises the minor version. It cannot be turned off again.
    #[schemars(extend("x-stowage" = [NoLateInit, GrowOnly, SWITCH.marker()]))]
    auto_upgrade_enabled: Option<bool>,
    /// For a MySQL replica: the lag in seconds at which Google re-creates the replica.
    #[schemars(range(min = 1), extend("x-stowage" = [NoLateInit]))]
    replication_lag_max_seconds: Option<i32>,
    /// Whether queries may call Vertex AI.
    #[schemars(extend("x-stowage" = [NoLateInit]))]
    enable_google_ml_integration: Option<bool>,
    /// Whether Dataplex may read the schemas.
    #[schemars(extend("x-stowage" = [NoLateInit]))]
    enable_dataplex_integration: Option<bool>,
    /// Blocks the deletion of the instance, and of its Databases.
    #[schemars(extend("x-stowage" = [Protects]))]
    pub deletion_protection_enabled: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IpConfiguration {
    /// Whether the instance has a public address. Turning this off and on again gives a different address.
    #[schemars(extend("x-stowage" = [Exposes]))]
    ipv4_enabled: Option<bool>,
    /// Whether connections must be encrypted.
    #[schemars(extend("enum" = ["ALLOW_UNENCRYPTED_AND_ENCRYPTED", "ENCRYPTED_ONLY", "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"]))]
    #[schemars(extend("x-stowage" = [ExposesAs("ALLOW_UNENCRYPTED_AND_ENCRYPTED".into()), GrantsBy(LENIENCE.name.into())]))]
    pub ssl_mode: Option<String>,
    /// Who may reach the public address. If set, this is the whole list.
    #[schemars(length(max = MOST_ELEMENTS), extend("x-stowage" = [Exposes]))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["value"]))]
    pub authorized_networks: Option<Vec<AuthorizedNetwork>>,
    /// The VPC network for a private address: `projects/<project>/global/networks/<name>`.
    #[schemars(length(min = 1), extend("x-stowage" = [Restarts, Grants, NETWORK.marker()]))]
    private_network: Option<String>,
    /// The name of the range that the private address comes from.
    allocated_ip_range: Option<String>,
    /// Whether Google's own services, such as BigQuery, may use the private address.
    enable_private_path_for_google_cloud_services: Option<bool>,
    /// Private Service Connect.
    psc_config: Option<PrivateServiceConnect>,
    /// Which authority signs the server's certificate. There is no way back to `GOOGLE_MANAGED_INTERNAL_CA`.
    #[schemars(extend("enum" = ["GOOGLE_MANAGED_INTERNAL_CA", "GOOGLE_MANAGED_CAS_CA", "CUSTOMER_MANAGED_CAS_CA"]))]
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts, GrowOnly, AUTHORITY.marker(), OmittedMeans("GOOGLE_MANAGED_INTERNAL_CA".into())]))]
    server_ca_mode: Option<String>,
    /// For `CUSTOMER_MANAGED_CAS_CA`: `projects/<project>/locations/<region>/caPools/<name>`.
    #[schemars(extend("x-stowage" = [NoLateInit, Restarts]))]
    server_ca_pool: Option<String>,
    /// For `CUSTOMER_MANAGED_CAS_CA`: more DNS names for the server's certificate.
    #[schemars(extend("x-kubernetes-list-type" = "set"))]
    custom_subject_alternative_names: Option<Vec<String>>,
    /// Whether Google renews a certificate from a CAS authority during maintenance.
    #[schemars(extend("enum" = ["NO_AUTOMATIC_ROTATION", "AUTOMATIC_ROTATION_DURING_MAINTENANCE"]))]
    #[schemars(extend("x-stowage" = [NoLateInit, OmittedMeans("NO_AUTOMATIC_ROTATION".into())]))]
    server_certificate_rotation_mode: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuthorizedNetwork {
    /// An address or a CIDR range.
    #[schemars(regex(pattern = r"^[0-9a-fA-F:.]+(/[0-9]{1,3})?$"), extend("x-stowage" = [RANGE.marker()]))]
    pub value: String,
    /// A label for the entry.
    name: Option<String>,
    /// When the entry lapses, in RFC 3339.
    #[schemars(extend("format" = "date-time", "x-stowage" = [TIME.marker()]))]
    expiration_time: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Observed {
    /// The instance's name in Cloud SQL.
    name: String,
    /// Such as `PENDING_CREATE` or `RUNNABLE`. A stopped instance is `RUNNABLE` too.
    state: String,
    /// `CLOUD_SQL_INSTANCE` or `READ_REPLICA_INSTANCE`.
    instance_type: Option<String>,
    /// `project:region:name`, for Cloud SQL connectors.
    connection_name: Option<String>,
    /// The version with its minor part.
    database_installed_version: Option<String>,
    /// The zone that the instance runs in.
    gce_zone: Option<String>,
    /// The zone of its standby.
    secondary_gce_zone: Option<String>,
    /// The instance's addresses.
    ip_addresses: Option<Vec<Address>>,
    /// The instance's name in DNS, with Private Service Connect.
    dns_name: Option<String>,
    /// The service attachment for Private Service Connect.
    psc_service_attachment_link: Option<String>,
    /// The Google identity that the instance acts as.
    service_account_email_address: Option<String>,
    /// The names of the instance's read replicas.
    replica_names: Option<Vec<String>>,
    /// Changes with every change to the settings.
    settings_version: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Address {
    /// `PRIMARY` (public), `PRIVATE` or `OUTGOING`.
    #[serde(rename = "type", default)]
    kind: String,
    /// The address.
    ip_address: String,
}

impl Observed {
    pub fn of(instance: &Instance) -> Self {
        let text = |pointer| instance.text(pointer).map(String::from);
        let replicas =
            Vec::<String>::deserialize(&instance.0["replicaNames"]).ok().filter(|it| !it.is_empty());
        Self {
            name: instance.name().into(),
            state: instance.state().into(),
            instance_type: text("/instanceType"),
            connection_name: text("/connectionName"),
            database_installed_version: text("/databaseInstalledVersion"),
            gce_zone: text("/gceZone"),
            secondary_gce_zone: text("/secondaryGceZone"),
            ip_addresses: Vec::deserialize(&instance.0["ipAddresses"]).ok(),
            dns_name: text("/dnsName"),
            psc_service_attachment_link: text("/pscServiceAttachmentLink"),
            service_account_email_address: text("/serviceAccountEmailAddress"),
            replica_names: replicas,
            settings_version: text("/settings/settingsVersion"),
        }
    }
}
