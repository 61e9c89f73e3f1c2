//! How one resource names another, or a Secret.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Resource, annotation};

pub const OBJECT_NAME: &str = r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LocalRef {
    /// The name of an object in this namespace.
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub name: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ref {
    /// The target's name.
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub name: String,
    /// Another namespace, if the target's `stowage.crossplane.io/allowed-namespaces` lets this one in.
    #[schemars(length(max = 63), regex(pattern = OBJECT_NAME))]
    pub namespace: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RefSelector {
    /// Labels that the target must carry.
    pub match_labels: Option<BTreeMap<String, String>>,
    /// Whether the target must have the same controller, such as a composite.
    pub match_controller_ref: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretKeyRef {
    /// The name of a Secret in this namespace.
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub name: String,
    /// The key in the Secret.
    pub key: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resolved {
    /// The target's external name.
    pub value: String,
    /// The namespace whose mark the outside object must carry.
    pub namespace: String,
}

/// Whether `target` lets `namespace` refer to it.
pub fn admits(target: &Resource, namespace: &str) -> bool {
    target.namespace() == namespace
        || admitted_namespaces(target).any(|name| name == "*" || name == namespace)
}

/// The other namespaces that may refer to `target`. `*` stands for all.
pub fn admitted_namespaces(target: &Resource) -> impl Iterator<Item = &str> {
    let list = target.annotation(annotation::ALLOWED_NAMESPACES).unwrap_or_default();
    list.split(',').map(str::trim).filter(|name| !name.is_empty())
}
