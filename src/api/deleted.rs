//! `DeletedResource`: a resource's deletion, postponed. The source calls one a record.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{Conditions, ConfigKind, OBJECT_NAME, Resource, ResourceName, VERSION, annotation, parse};
use crate::engine::{Invalid, digest};

/// No object has this UID, so the garbage collector deletes whatever names it as an owner.
const NOBODY: &str = "00000000-0000-0000-0000-000000000000";
const LONGEST_STEM: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeletedResource {
    api_version: String,
    kind: String,
    pub metadata: ObjectMeta,
    pub spec: DeletedSpec,
    #[serde(default)]
    pub status: DeletedStatus,
}

/// What was deleted, and what is to become of its data.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeletedSpec {
    /// The resource as it last was. It holds no Secret's value.
    #[schemars(schema_with = "any_object")]
    pub resource: Resource,
    /// When the provider deletes the data. Unset means never.
    #[serde(default)]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub purge_after: Option<Timestamp>,
    /// The namespace that may take the data, by the annotation `stowage.crossplane.io/moved-from`.
    #[schemars(length(max = 63), regex(pattern = OBJECT_NAME))]
    pub move_to: Option<String>,
}

/// How far the deletion has got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DeletedStatus {
    /// `Synced` says what keeps the data from being purged, if anything does.
    #[serde(skip_serializing_if = "Conditions::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Conditions,
    /// A purge that takes several steps has begun, so part of the data may be gone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub purge_began: bool,
}

fn any_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

impl DeletedResource {
    pub const KIND: &str = "DeletedResource";
    pub const PLURAL: &str = "deletedresources";

    pub fn api_version() -> String {
        format!("{}/{VERSION}", ConfigKind::GROUP)
    }

    /// The name follows from the resource's UID, so writing the record twice makes one.
    pub fn of(mut resource: Resource, purge_after: Option<Timestamp>) -> Self {
        let stem = format!("{}.{}.{}", resource.namespace(), resource.kind.to_lowercase(), resource.name());
        let stem = stem.get(..LONGEST_STEM).unwrap_or(&stem).trim_end_matches(['.', '-']);
        let name = format!("{stem}-{}", digest::short(resource.metadata.uid.clone().unwrap_or_default(), 10));
        let labels = Some(Self::labels_for(&resource.kind, resource.full_name()));
        let saved = &mut resource.metadata;
        (saved.managed_fields, saved.owner_references, saved.finalizers) = (None, None, None);
        resource.set_annotation(annotation::LAST_APPLIED, None);
        Self {
            api_version: Self::api_version(),
            kind: Self::KIND.into(),
            metadata: ObjectMeta { name: Some(name), labels, ..ObjectMeta::default() },
            spec: DeletedSpec { move_to: resource.move_to().map(Into::into), resource, purge_after },
            status: DeletedStatus::default(),
        }
    }

    /// The labels that select the records of one resource. A name may be too long for a label, so it is a digest.
    pub fn labels_for(kind: &str, name: ResourceName) -> BTreeMap<String, String> {
        [("namespace", name.namespace.into()), ("resource", digest::short(format!("{kind} {name}"), 16))]
            .map(|(key, value)| (format!("stowage.crossplane.io/{key}"), value))
            .into()
    }

    /// Refuses a record with a part missing, since that part's default might lead to other data.
    pub fn read(object: &Value) -> Result<Self, Invalid> {
        let needed = ["metadata/namespace", "metadata/name", "metadata/uid", "metadata/deletionTimestamp"];
        let needed = needed.into_iter().chain([
            "spec/providerConfigRef",
            "spec/managementPolicies",
            "status/lastSeen",
        ]);
        for part in needed {
            if object["spec"]["resource"]
                .pointer(&format!("/{part}"))
                .is_none_or(|it| it.is_null() || it == "")
            {
                let path = format!("spec.resource.{}", part.replace('/', ".")).into();
                return Err(Invalid {
                    path,
                    problem: "is required; put it back, or delete this record".into(),
                });
            }
        }
        parse("", object)
    }

    /// The records among `objects` that can be read and still count.
    pub fn all_in<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Vec<Self> {
        objects.into_iter().filter_map(|it| Self::read(it).ok()).filter(|it| !it.is_forgotten()).collect()
    }

    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn resource(&self) -> &Resource {
        &self.spec.resource
    }

    /// Crossplane gives a provider no right to delete its own kinds. With this owner, the garbage collector does it.
    pub fn missing_owner() -> OwnerReference {
        let (api_version, kind) = (Self::api_version(), Self::KIND.into());
        OwnerReference { api_version, kind, name: "none".into(), uid: NOBODY.into(), ..Default::default() }
    }

    /// Whether it is on its way out.
    pub fn is_forgotten(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
            || self.metadata.owner_references.iter().flatten().any(|owner| owner.uid == NOBODY)
    }
}
