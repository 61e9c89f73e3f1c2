//! What a kind must supply: its types, and its four calls to the back end.

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Call, Owner, Result, Tag};
use crate::{
    api::{Backend, Resource, SecretData},
    engine::{Change, Normalizer},
};

/// An outside object as its back end last gave it.
#[async_trait]
pub trait External: Sized + Send + Sync + 'static {
    /// `forProvider`. Its doc comment describes the kind, and its markers drive late-init and diff.
    type Parameters: JsonSchema + Serialize + DeserializeOwned + Send + Sync;
    /// What `atProvider` shows besides the parameters.
    type Observed: JsonSchema + Serialize;

    const ABOUT: About;

    /// Refuses what the schema cannot. A deletion skips it, so that a bad spec never holds a finalizer.
    fn validate(_call: &Call<Self>) -> Result<()> {
        Ok(())
    }

    /// Looks the object up and applies the ownership table. `None` only on the back end's own not-found.
    async fn find(call: &mut Call<Self>) -> Result<Option<Self>>;

    /// What carries the resource's own tag, for deleting a resource that [`Self::find`] refuses.
    async fn find_own(_call: &mut Call<Self>) -> Result<Option<Self>> {
        Ok(None)
    }

    fn report(&self, call: &Call<Self>) -> Report<Self>;

    /// Makes the object, or finishes the one that was found. It must be safe to cut off and to repeat, and
    /// to call without a look-up when the name is fresh. What it leaves unset follows by [`Self::update`].
    /// `None` if a running operation has yet to show it.
    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>>;

    /// Does the chores and sends the changes, or as many as can travel together.
    async fn update(self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self>;

    /// `None` once it is gone.
    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>>;
}

/// What the generic layers know of a kind.
pub struct About {
    pub backend: Backend,
    pub kind: &'static str,
    pub plural: &'static str,
    pub secret_keys: &'static [&'static str],
    /// Extra columns for `kubectl get`: heading, and path under `atProvider`.
    pub columns: &'static [(&'static str, &'static str)],
    pub normalizers: &'static [Normalizer],
    pub references: &'static [Reference],
    /// The external name of a resource that has none, if that follows from the resource alone.
    pub default_name: fn(&Resource, &Owner) -> Option<String>,
    /// Whether the default name comes from the owner's tag, so that nobody else can hold it.
    pub is_named_by_tag: bool,
    /// Equal for two resources that would manage the same outside object.
    pub claim: fn(&Resource) -> Option<String>,
    /// The field that gives the password, for a `forProvider` that takes one.
    pub password_field: fn(&Value) -> Option<&'static str>,
    /// Whether deleting it loses data.
    pub holds_data: fn(&Value) -> bool,
}

impl About {
    pub const fn new(backend: Backend, kind: &'static str, plural: &'static str) -> Self {
        Self {
            backend,
            kind,
            plural,
            secret_keys: &[],
            columns: &[],
            normalizers: &[],
            references: &[],
            default_name: |_, _| None,
            is_named_by_tag: false,
            claim: |_| None,
            password_field: |_| None,
            holds_data: |_| false,
        }
    }
}

/// A field that names another kind's outside object, directly or by way of its resource.
pub struct Reference {
    pub field: &'static str,
    /// Its siblings are `<stem>Ref` and `<stem>Selector`.
    pub stem: &'static str,
    pub target: &'static str,
    pub may_cross_namespaces: bool,
    pub is_required: bool,
}

impl Reference {
    pub const fn to(target: &'static str, field: &'static str, stem: &'static str) -> Self {
        Self { field, stem, target, may_cross_namespaces: false, is_required: true }
    }

    pub const fn across_namespaces(self) -> Self {
        Self { may_cross_namespaces: true, ..self }
    }

    /// Whether `forProvider` names the target by its resource.
    pub fn is_used_in(&self, given: &Value) -> bool {
        ["Ref", "Selector"].iter().any(|form| !given[format!("{}{form}", self.stem)].is_null())
    }

    pub const fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }
}

pub struct Report<E: External> {
    pub external_name: Option<String>,
    pub parameters: E::Parameters,
    pub observed: E::Observed,
    pub ready: bool,
    pub connection_details: SecretData,
    pub unfinished: bool,
    pub chores: Vec<String>,
    pub recheck_after: Option<Duration>,
    pub tags: Vec<Tag>,
}

impl<E: External> Report<E> {
    pub fn ready(parameters: E::Parameters, observed: E::Observed) -> Self {
        Self {
            external_name: None,
            parameters,
            observed,
            ready: true,
            connection_details: SecretData::new(),
            unfinished: false,
            chores: Vec::new(),
            recheck_after: None,
            tags: Vec::new(),
        }
    }
}

/// What an update is to bring about.
pub struct Plan<E: External> {
    pub changes: Vec<Change>,
    /// The observed parameters with the changes applied, for back ends that replace a group of fields whole.
    pub target: E::Parameters,
}

impl<E: External> Plan<E> {
    pub fn touches(&self, field: &str) -> bool {
        self.changes.iter().any(|change| change.path.is_within(field))
    }
}
