//! What is known of the outside object, and what one call must remember for the next.
//!
//! A tenant can write all of it, so nothing here proves ownership.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{Conditions, Resolved};
use crate::engine::Path;

/// What was last observed.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The outside object: every settable field, and those that can only be observed.
    pub at_provider: Option<Value>,
    /// `Ready` says whether it can be used, and `Synced` whether the spec is being honoured.
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Conditions,
    /// The generation of the spec that this status answers.
    pub observed_generation: Option<i64>,
    /// Differences from the spec that are being left as they are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<String>,
    /// The map keys, lists and clearable fields that the spec has held. One that leaves the spec is
    /// removed outside.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub managed_paths: BTreeSet<Path>,
    /// The back end's operation that is still running.
    pub operation: Option<String>,
    /// Updates that did not take.
    pub brake: Option<Brake>,
    /// What each reference last resolved to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub references: BTreeMap<String, Resolved>,
    /// Which password was last set.
    pub password: Option<PasswordState>,
    /// The last value of `crossplane.io/reconcile-requested-at` that was acted on.
    pub last_handled_reconcile_at: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Brake {
    /// A digest of the `forProvider` that this record is about.
    #[serde(default)]
    pub spec: String,
    /// The paths that the running update carries.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub carried: BTreeSet<Path>,
    /// How many finished updates each path has outlived.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub misses: BTreeMap<Path, u8>,
    /// Why the last operation failed.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PasswordState {
    /// A salted digest. Empty while it is unknown which password is set.
    pub id: String,
    /// Whether the operation that sets it is still running.
    pub pending: bool,
}

/// Whether a provider config works, and what depends on it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigStatus {
    /// `Healthy` says whether the credentials work, and `Terminating` why a deleted config stays.
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Conditions,
    /// How many resources use it.
    pub users: Option<i64>,
    /// The Secrets that it keeps from being deleted before its users are.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub held_secrets: BTreeSet<String>,
}
