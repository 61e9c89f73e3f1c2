//! Names for the objects that we read and write.

use std::{fmt, sync::Arc};

use kube::api::ApiResource;
use serde_json::Value;

use crate::{
    api::{
        self, CompositeName, ConfigKind, ConfigRef, DeletedResource, KindName, Resource, VERSION,
        is_namespace, is_object_name,
    },
    lifecycle::{Catalog, Error, Kind, Result},
};

/// Leaves room for a suffix within the 253 characters that a name may have.
const LONGEST_STEM: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Collection {
    Deleted,
    Managed(&'static KindName),
    Composite(&'static CompositeName),
    Config(ConfigKind),
    Secret,
    Namespace,
    Event,
    Lease,
    Crd,
}

impl Collection {
    pub fn of(kind: &Kind) -> Self {
        Self::Managed(kind.name())
    }

    /// The managed kinds, and then the configs.
    pub fn ours(catalog: &Catalog) -> impl Iterator<Item = Self> {
        catalog.kinds().iter().map(Self::of).chain(ConfigKind::ALL.map(Self::Config))
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Managed(name) => (name.kind, name.plural),
            Self::Composite(name) => (name.kind, name.plural),
            Self::Config(kind) => (kind.name(), kind.plural()),
            Self::Deleted => (DeletedResource::KIND, DeletedResource::PLURAL),
            Self::Secret => ("Secret", "secrets"),
            Self::Namespace => ("Namespace", "namespaces"),
            Self::Event => ("Event", "events"),
            Self::Lease => ("Lease", "leases"),
            Self::Crd => ("CustomResourceDefinition", "customresourcedefinitions"),
        }
    }

    pub fn api_resource(self) -> ApiResource {
        let (group, version) = match self {
            Self::Managed(name) => (name.group(), VERSION),
            Self::Composite(_) => (CompositeName::GROUP.into(), VERSION),
            Self::Config(_) | Self::Deleted => (ConfigKind::GROUP.into(), VERSION),
            Self::Secret | Self::Namespace | Self::Event => (String::new(), "v1"),
            Self::Lease => ("coordination.k8s.io".into(), "v1"),
            Self::Crd => ("apiextensions.k8s.io".into(), "v1"),
        };
        let (kind, plural) = self.names();
        let api_version = format!("{group}/{version}").trim_start_matches('/').into();
        ApiResource { group, version: version.into(), api_version, kind: kind.into(), plural: plural.into() }
    }

    pub fn is_namespaced(self) -> bool {
        !matches!(
            self,
            Self::Config(ConfigKind::ClusterProviderConfig) | Self::Deleted | Self::Namespace | Self::Crd
        )
    }

    /// With an empty `name`, the key stands for all of the namespace's objects, and sorts before them.
    pub fn key(self, namespace: &str, name: &str) -> Key {
        let namespace = if self.is_namespaced() { namespace } else { "" };
        Key { collection: self, path: format!("{namespace}/{name}").into() }
    }

    pub fn key_of(self, object: &Value) -> Key {
        let text = |field: &str| object["metadata"][field].as_str().unwrap_or_default();
        self.key(text("namespace"), text("name"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub collection: Collection,
    path: Arc<str>,
}

impl Key {
    /// It sorts before every other key.
    pub fn first() -> Self {
        Collection::Deleted.key("", "")
    }

    pub fn of_config(reference: &ConfigRef, namespace: &str) -> Self {
        Collection::Config(reference.kind).key(namespace, &reference.name)
    }

    pub fn of_config_used_by(resource: &Resource) -> Self {
        Self::of_config(&resource.spec.provider_config_ref, resource.namespace())
    }

    pub fn of_record(record: &DeletedResource) -> Self {
        Collection::Deleted.key("", record.name())
    }

    pub fn of_crd(collection: Collection) -> Self {
        let ApiResource { plural, group, .. } = collection.api_resource();
        Collection::Crd.key("", &format!("{plural}.{group}"))
    }

    pub fn of_connection_secret(resource: &Resource) -> Option<Self> {
        let reference = resource.spec.write_connection_secret_to_ref.as_ref()?;
        Some(Collection::Secret.key(resource.namespace(), &reference.name))
    }

    /// For an object that is named after this one, in its namespace. The name is cut to leave room.
    pub fn with_suffix(&self, collection: Collection, suffix: &str) -> Self {
        let stem = self.name().get(..LONGEST_STEM).unwrap_or(self.name()).trim_end_matches(['.', '-']);
        collection.key(self.namespace(), &format!("{stem}{suffix}"))
    }

    /// The config that the managed resource with this key uses.
    pub fn config_in(&self, object: &Value) -> Self {
        let reference = api::parse::<ConfigRef>("", &object["spec"]["providerConfigRef"]);
        Self::of_config(&reference.unwrap_or_default(), self.namespace())
    }

    /// The watches that would show this object: the whole cluster's, or its namespace's.
    pub fn scopes(&self) -> [Self; 2] {
        ["", self.namespace()].map(|namespace| self.collection.key(namespace, ""))
    }

    pub fn is_within(&self, scope: &Self) -> bool {
        self.collection == scope.collection && ["", self.namespace()].contains(&scope.namespace())
    }

    pub fn namespace(&self) -> &str {
        self.path.split_once('/').unwrap_or_default().0
    }

    pub fn name(&self) -> &str {
        self.path.split_once('/').unwrap_or_default().1
    }

    /// A name from a spec goes into a URL, where a slash or a dot segment would lead elsewhere.
    pub fn check(&self) -> Result<()> {
        if is_object_name(self.name()) && (!self.collection.is_namespaced() || is_namespace(self.namespace()))
        {
            return Ok(());
        }
        Err(Error::invalid(
            &self.to_string().escape_debug().to_string(),
            "is not a possible name; use a-z, 0-9 and -",
        ))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, plural) = self.collection.names();
        match (self.namespace(), self.name()) {
            ("", "") => f.write_str(plural),
            (namespace, "") => write!(f, "{plural} in {namespace}"),
            ("", name) => write!(f, "{kind} {name}"),
            (namespace, name) => write!(f, "{kind} {namespace}/{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_is_one_dns_label() {
        assert!(["a", "team-1", &"a".repeat(63)].into_iter().all(is_namespace));
        for text in ["", "-a", "a-", "a.b", "a,b", "A", "..", &"a".repeat(64)] {
            assert!(!is_namespace(text) && Collection::Secret.key(text, "name").check().is_err(), "{text}");
        }
    }
}
