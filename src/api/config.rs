//! `ProviderConfig` and `ClusterProviderConfig`: where the back ends are, and who may use them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::selector::LabelSelector;

const URL: &str = r"^https?://[^\s/?#@]+(/[^\s?#]*)?$";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum ConfigKind {
    ProviderConfig,
    ClusterProviderConfig,
}

impl ConfigKind {
    pub const GROUP: &str = "stowage.m.crossplane.io";
    pub const ALL: [Self; 2] = [Self::ProviderConfig, Self::ClusterProviderConfig];

    pub fn name(self) -> &'static str {
        match self {
            Self::ProviderConfig => "ProviderConfig",
            Self::ClusterProviderConfig => "ClusterProviderConfig",
        }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::ProviderConfig => "providerconfigs",
            Self::ClusterProviderConfig => "clusterproviderconfigs",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfigRef {
    /// A `ProviderConfig` is looked up in the resource's own namespace.
    pub kind: ConfigKind,
    /// The config's name.
    pub name: String,
}

impl Default for ConfigRef {
    fn default() -> Self {
        Self { kind: ConfigKind::ClusterProviderConfig, name: "default".into() }
    }
}

/// A section of a config.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, clap::ValueEnum)]
pub enum Backend {
    Garage,
    Sql,
}

impl Backend {
    pub const ALL: [Self; 2] = [Self::Garage, Self::Sql];

    pub fn name(self) -> &'static str {
        match self {
            Self::Garage => "garage",
            Self::Sql => "sql",
        }
    }

    pub fn group(self) -> String {
        format!("{}.{}", self.name(), ConfigKind::GROUP)
    }
}

/// Where the back ends are, and who may use them.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(oldSelf.controlPlaneId) || has(self.controlPlaneId) && self.controlPlaneId == oldSelf.controlPlaneId",
    "message": "controlPlaneId cannot be changed or removed: every ownership mark is made from it",
}]))]
pub struct ConfigSpec {
    /// The Garage cluster, for Buckets, AccessKeys and BucketAccesses.
    pub garage: Option<GarageConfig>,
    /// The Cloud SQL project, for DatabaseInstances, Databases and Users.
    pub sql: Option<SqlConfig>,
    /// Lets a resource take over an outside object that has no owner's mark, by its external name.
    #[serde(default)]
    pub allow_adoption: bool,
    /// Names this cluster in ownership marks, so that one rebuilt from Git finds its data again and two
    /// clusters on one back end stay apart. Immutable once set.
    #[schemars(length(min = 1, max = 63), regex(pattern = r"^[a-zA-Z0-9._-]+$"))]
    pub control_plane_id: Option<String>,
    /// The namespaces that may use this config. Unset or empty means all.
    pub namespace_selector: Option<LabelSelector>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GarageConfig {
    /// The admin API, such as `http://garage.storage:3903`. Point it at one node: Garage's locks are per node.
    #[schemars(regex(pattern = URL))]
    pub endpoint: String,
    /// The S3 API, as connection Secrets give it to apps. `forceDestroy` needs it too.
    #[schemars(regex(pattern = URL))]
    pub s3_endpoint: Option<String>,
    /// The `s3_region` of Garage's own configuration.
    #[serde(default = "default_region")]
    pub region: String,
    /// The certificates to trust in place of the system's: PEM, plain or in base64.
    pub ca_bundle: Option<String>,
    /// The admin token.
    pub credentials: Option<Credentials>,
}

impl GarageConfig {
    pub fn admin_url(&self) -> &str {
        self.endpoint.trim_end_matches('/')
    }

    pub fn s3_url(&self) -> Option<&str> {
        self.s3_endpoint.as_deref().map(|url| url.trim_end_matches('/'))
    }
}

fn default_region() -> String {
    "garage".into()
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SqlConfig {
    /// The Google Cloud project's id.
    #[schemars(regex(pattern = r"^[a-z0-9][a-z0-9.:-]*$"))]
    pub project: String,
    /// The Admin API: Google's, or a `stowage-localsql`.
    #[serde(default = "google_endpoint")]
    #[schemars(regex(pattern = URL))]
    pub endpoint: String,
    /// The certificates to trust in place of the system's: PEM, plain or in base64.
    pub ca_bundle: Option<String>,
    /// A service-account key in JSON, or the pod's own identity.
    pub credentials: Option<Credentials>,
}

impl SqlConfig {
    pub const GOOGLE_ENDPOINT: &str = "https://sqladmin.googleapis.com";

    pub fn url(&self) -> &str {
        self.endpoint.trim_end_matches('/')
    }
}

fn google_endpoint() -> String {
    SqlConfig::GOOGLE_ENDPOINT.into()
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.source != 'Secret' || has(self.secretRef)",
    "message": "secretRef is required when the source is Secret",
}]))]
pub struct Credentials {
    /// Where the credentials are. `InjectedIdentity` is for Cloud SQL in a ClusterProviderConfig.
    #[serde(default)]
    pub source: CredentialSource,
    /// The Secret that holds them.
    pub secret_ref: Option<CredentialsRef>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum CredentialSource {
    #[default]
    Secret,
    InjectedIdentity,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CredentialsRef {
    /// The Secret's namespace.
    pub namespace: Option<String>,
    /// The Secret's name.
    pub name: String,
    /// The key in the Secret.
    pub key: String,
}

impl ConfigSpec {
    pub fn credentials(&self, backend: Backend) -> Option<&Credentials> {
        match backend {
            Backend::Garage => self.garage.as_ref()?.credentials.as_ref(),
            Backend::Sql => self.sql.as_ref()?.credentials.as_ref(),
        }
    }

    pub fn uses_injected_identity(&self, backend: Backend) -> bool {
        self.credentials(backend).is_some_and(|it| it.source == CredentialSource::InjectedIdentity)
    }

    /// The same text for any two configs that reach the same outside objects by the same address.
    pub fn address(&self, backend: Backend) -> Option<String> {
        match backend {
            Backend::Garage => self.garage.as_ref().map(|garage| garage.admin_url().into()),
            Backend::Sql => self.sql.as_ref().map(|sql| format!("{}/{}", sql.url(), sql.project)),
        }
    }
}
