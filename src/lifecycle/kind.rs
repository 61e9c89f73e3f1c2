//! A kind with its type erased, and the steps of the lifecycle that need no back end.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{
    About, DefaultName, External, Limits, Outcome, Owner, Reach, Request, Result, backend::config_of, driver,
    request::Verb,
};
use crate::{
    api::{self, ConfigSpec, KindName, Reference, Resolved, Resource, crd},
    engine::{Change, Comparison, Marker, Path, Rule, digest, schema},
};

pub struct Kind {
    pub about: &'static About,
    pub rule: Rule,
    /// Some kind's objects are grants on this one's. So an update revokes those of namespaces that have lost consent.
    pub has_guests: bool,
    pub(super) typed: Box<dyn Typed>,
    /// The schema and the rule of the whole spec. They are made when the first resource of the kind is checked.
    pub(super) whole_spec: OnceLock<(Value, Rule)>,
}

#[derive(Debug, PartialEq)]
pub struct Description {
    pub api_version: String,
    pub kind: String,
    /// Of `forProvider`.
    pub schema: Value,
    /// Each field's path, and what late-init and diff make of it.
    pub fields: Vec<(Path, Vec<String>)>,
    pub secret_keys: Vec<String>,
}

/// All that needs the kind's own types.
#[async_trait]
pub(super) trait Typed: Send + Sync {
    fn parameters_schema(&self) -> Value;
    fn observed_schema(&self) -> Value;
    fn validate(&self, resource: &Resource, owner: &Owner) -> Result<()>;
    fn validate_under(&self, config: &ConfigSpec, resource: &Resource) -> Result<()>;
    fn validate_new(&self, first_values: &Value, has_credential: bool) -> Result<()>;
    fn validate_origin(&self, first_values: &Value, origin: &Value) -> Result<()>;
    fn validate_update(&self, resource: &Resource) -> Result<()>;
    async fn call(&self, kind: &Kind, limits: &Limits<'_>, verb: Verb, request: Request) -> Result<Outcome>;
    async fn rehearse_create(&self, kind: &Kind, limits: &Limits<'_>, request: Request) -> Result<()>;
    async fn reach(&self, kind: &Kind, request: Request) -> Result<Reach>;
}

struct OnBackend<E: External>(Arc<E::Backend>);

#[async_trait]
impl<E: External> Typed for OnBackend<E> {
    fn parameters_schema(&self) -> Value {
        schema::of::<E::Parameters>()
    }

    fn observed_schema(&self) -> Value {
        let (mut schema, parameters) = (schema::of::<E::Memory>(), self.parameters_schema());
        if let Some(fields) = schema["properties"].as_object_mut() {
            fields.retain(|name, _| parameters["properties"][name].is_null());
        }
        json_patch::merge(&mut schema, &schema::of::<E::Observed>());
        schema
    }

    fn validate(&self, resource: &Resource, owner: &Owner) -> Result<()> {
        E::validate(resource, &api::parse("spec.forProvider", &resource.spec.for_provider)?, owner)
    }

    fn validate_under(&self, config: &ConfigSpec, resource: &Resource) -> Result<()> {
        // A config or a spec that cannot be read is another check's to report.
        let parameters = api::parse("", &resource.spec.for_provider).ok();
        let Some((config, parameters)) = config_of::<E::Backend>(config).ok().zip(parameters) else {
            return Ok(());
        };
        E::validate_under(&config, resource, &parameters)
    }

    fn validate_new(&self, first_values: &Value, has_credential: bool) -> Result<()> {
        E::validate_new(&api::parse("spec.initProvider", first_values)?, has_credential)
    }

    fn validate_origin(&self, first_values: &Value, origin: &Value) -> Result<()> {
        E::validate_origin(&api::parse("spec.initProvider", first_values)?, origin)
    }

    fn validate_update(&self, resource: &Resource) -> Result<()> {
        E::validate_update(resource)
    }

    async fn call(&self, kind: &Kind, limits: &Limits<'_>, verb: Verb, request: Request) -> Result<Outcome> {
        driver::run::<E>(&self.0, kind, limits, verb, request).await
    }

    async fn rehearse_create(&self, kind: &Kind, limits: &Limits<'_>, request: Request) -> Result<()> {
        driver::rehearse_create::<E>(&self.0, kind, limits, request).await
    }

    async fn reach(&self, kind: &Kind, request: Request) -> Result<Reach> {
        driver::reach::<E>(&self.0, kind, request).await
    }
}

impl Kind {
    pub fn of<E: External>(backend: &Arc<E::Backend>) -> Self {
        let rule = Rule::read(&schema::of::<E::Parameters>(), E::ABOUT.normalizers);
        Self {
            about: E::ABOUT,
            rule: rule.expect("the schema of a built-in kind is usable"),
            has_guests: false,
            typed: Box::new(OnBackend::<E>(backend.clone())),
            whole_spec: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &'static KindName {
        &self.about.name
    }

    /// The schemas are made on demand, since a running provider has no use for them.
    pub fn parameters_schema(&self) -> Value {
        self.typed.parameters_schema()
    }

    pub fn observed_schema(&self) -> Value {
        self.typed.observed_schema()
    }

    pub(super) fn validate_update(&self, resource: &Resource) -> Result<()> {
        self.typed.validate_update(resource)
    }

    pub(super) async fn call(&self, limits: &Limits<'_>, verb: Verb, request: Request) -> Result<Outcome> {
        self.typed.call(self, limits, verb, request).await
    }

    /// Asks the back end whether the object could be made from what its spec names.
    pub async fn rehearse_create(&self, limits: &Limits<'_>, request: Request) -> Result<()> {
        self.typed.rehearse_create(self, limits, request).await
    }

    /// Asks the back end who can reach the object's data.
    pub async fn reach(&self, request: Request) -> Result<Reach> {
        self.typed.reach(self, request).await
    }

    /// Of the whole spec, as the API server knows it.
    pub fn spec_schema(&self) -> Value {
        crd::spec_of(&self.shape())
    }

    pub(super) fn crd(&self) -> Value {
        crd::of_kind(&self.shape())
    }

    fn shape(&self) -> crd::KindShape<'static> {
        crd::KindShape {
            name: self.name(),
            parameters: self.parameters_schema(),
            observed: self.observed_schema(),
            references: self.about.references,
            columns: self.about.columns,
            credential: self.about.credential.as_ref().map(|credential| credential.name),
            may_hold_data: self.about.data.is_some(),
        }
    }

    pub(super) fn describe(&self) -> Description {
        let fields = self.rule.leaves().into_iter().map(|leaf| {
            let of_lists = leaf.is_list.then(|| "a list: never filled in, emptied when removed".to_owned());
            (leaf.path, of_lists.into_iter().chain(leaf.markers.iter().map(Marker::to_string)).collect())
        });
        Description {
            api_version: self.name().api_version(),
            kind: self.name().kind.into(),
            schema: self.parameters_schema(),
            fields: fields.collect(),
            secret_keys: self.about.secret_keys.iter().map(ToString::to_string).collect(),
        }
    }

    pub(super) fn compare<T>(&self, resource: &Resource, read: impl FnOnce(Comparison) -> T) -> T {
        read(Comparison {
            rule: &self.rule,
            desired: &resource.spec.for_provider,
            initial: resource.spec.init_provider.as_ref(),
            observed: resource.status.at_provider.as_ref().unwrap_or(&json!({})),
            managed: &resource.status.managed_paths,
        })
    }

    /// Fills the spec from `status.atProvider`, whatever the management policies say.
    pub fn late_initialize(&self, resource: &mut Resource) -> Vec<Path> {
        let (filled, paths) = self.compare(resource, |comparison| comparison.late_init());
        resource.spec.for_provider = filled;
        self.record_managed_paths(resource);
        paths
    }

    /// A resolved reference counts as if its value stood in the spec.
    pub fn diff(&self, resource: &Resource) -> Vec<Change> {
        let mut desired = Cow::Borrowed(&resource.spec.for_provider);
        for reference in self.about.references.iter().filter(|it| it.is_used_in(&resource.spec)) {
            if let Some(Resolved { value, .. }) = resource.referent(reference.field) {
                Path::from(reference.field).set_in(desired.to_mut(), Some(value.into()));
            }
        }
        self.compare(resource, |comparison| Comparison { desired: &desired, ..comparison }.diff())
    }

    pub fn record_managed_paths(&self, resource: &mut Resource) {
        resource.status.managed_paths = self.compare(resource, |comparison| comparison.managed_paths());
    }

    /// Whether the resource's name was minted from its UID and has never been seen outside, in which case
    /// a create needs no look-up.
    pub(super) fn has_fresh_name(&self, resource: &Resource, owner: &Owner) -> bool {
        let DefaultName::Tagged(mint) = self.about.default_name else { return false };
        let Some(minted) = mint(resource, owner) else { return false };
        owner.is_unique()
            && resource.status.at_provider.is_none()
            && resource.status.last_seen.is_none()
            && resource.status.operation.is_none()
            && resource.external_name().is_none_or(|name| name == minted && !self.holds_data(resource))
    }

    /// Equal for resources that would manage the same object, if they use the same back end. It includes the
    /// namespace that the object, or its parent, belongs to, so nobody can contest one without consent.
    pub fn claim(&self, resource: &Resource) -> Option<String> {
        Some(self.claim_on(&self.object_of(resource)?, resource))
    }

    /// The claim that the resource would have if it meant this `object`.
    pub fn claim_on(&self, object: &str, resource: &Resource) -> String {
        let parent = self.about.references.first().and_then(|reference| resource.referent(reference.field));
        let namespace = parent.as_ref().map_or(resource.namespace(), |parent| &parent.namespace);
        format!("{namespace}/{object}")
    }

    /// A claim without the namespace, for an object that may have changed hands.
    pub fn object_of(&self, resource: &Resource) -> Option<String> {
        (self.about.claim)(resource)
    }

    /// Whether the manifest says which object it means. A name that is made from a mark says nothing of the kind.
    pub fn names_its_object(&self, resource: &Resource) -> bool {
        resource.external_name().is_some() || matches!(self.about.default_name, DefaultName::ResourceName)
    }

    /// For a kind of grants or of logins: the reference to what its objects let somebody into.
    pub fn way_into(&self) -> Option<&'static Reference> {
        self.about
            .references
            .iter()
            .find(|it| it.is_grant || it.is_parent() && self.about.credential.is_some())
    }

    pub fn reference_with_turns(&self) -> Option<&'static Reference> {
        self.about.references.iter().find(|reference| reference.takes_turns)
    }

    /// Equal for the resources of a namespace that are to take turns at one parent. Deletions wait only for one
    /// another, and a pause for nobody.
    pub fn siblings_of(&self, resource: &Resource) -> Option<u64> {
        let parent = self.reference_with_turns()?;
        let siblings = (resource.namespace(), parent.given_in(&resource.spec), resource.is_terminating());
        (!resource.is_paused()).then(|| digest::hash(siblings))
    }

    /// The version of the back end that a change needs, if older ones accept the field and never show it.
    pub(super) fn needs_newer_backend(&self, change: &Change) -> Option<String> {
        if change.observed.is_some() {
            return None;
        }
        let leaf = self.rule.leaves().into_iter().find(|leaf| leaf.path == change.path)?;
        leaf.markers.into_iter().find_map(|marker| match marker {
            Marker::Needs(version) => Some(version.into_owned()),
            _ => None,
        })
    }
}
