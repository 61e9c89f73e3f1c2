//! The `sql` section of a provider config.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::api::{Credentials, URL_PATTERN};

pub const SECTION: &str = "sql";

/// The Cloud SQL project, for DatabaseInstances, Databases, Users and Backups.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SqlConfig {
    /// The Google Cloud project's id.
    #[schemars(regex(pattern = r"^[a-z0-9][a-z0-9.:-]*$"))]
    pub project: String,
    /// The Admin API: Google's, or a `stowage-localsql`.
    #[serde(default = "google_endpoint")]
    #[schemars(regex(pattern = URL_PATTERN))]
    pub endpoint: String,
    /// The certificates to trust in place of the system's: PEM, plain or in base64.
    pub ca_bundle: Option<String>,
    /// A service-account key in JSON. In a ClusterProviderConfig, also an `external_account` file or the pod's
    /// own identity.
    pub credentials: Option<Credentials>,
    /// The address of a service account to act as. The credentials need the role Service Account Token
    /// Creator on it.
    #[schemars(length(max = 254), regex(pattern = r"^[a-zA-Z0-9._-]+@[a-zA-Z0-9.-]+$"))]
    pub impersonate_service_account: Option<String>,
}

impl SqlConfig {
    pub const GOOGLE_ENDPOINT: &str = "https://sqladmin.googleapis.com";

    pub fn url(&self) -> &str {
        self.endpoint.trim_end_matches('/')
    }

    pub fn address(&self) -> String {
        format!("{}/{}", self.url(), self.project)
    }
}

fn google_endpoint() -> String {
    SqlConfig::GOOGLE_ENDPOINT.into()
}
