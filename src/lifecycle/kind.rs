//! A kind with its type erased, and the steps of the lifecycle that need no back end.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{
    About, Call, Connection, Description, Error, External, Outcome, Owner, Request, Result,
    driver::{self, Verb},
};
use crate::{
    api::{self, Resolved, Resource},
    engine::{Change, Comparison, Marker, Path, Rule, schema},
};

type Driver = fn(&'static Kind, Verb, Request) -> futures::future::BoxFuture<'static, Result<Outcome>>;

pub struct Kind {
    pub about: About,
    pub rule: Rule,
    /// The schemas are made on demand, since a running provider has no use for them.
    pub parameters_schema: fn() -> Value,
    pub observed_schema: fn() -> Value,
    pub(super) driver: Driver,
    validator: fn(&Self, Request) -> Result<()>,
}

impl Kind {
    pub fn of<E: External>() -> Self {
        let rule = Rule::read(&schema::of::<E::Parameters>(), E::ABOUT.normalizers);
        Self {
            about: E::ABOUT,
            rule: rule.expect("the schema of a built-in kind is usable"),
            parameters_schema: schema::of::<E::Parameters>,
            observed_schema: schema::of::<E::Observed>,
            validator: |kind, request| Call::<E>::new(kind, request, Verb::Observe).map(drop),
            driver: |kind, verb, request| Box::pin(driver::run::<E>(kind, verb, request)),
        }
    }

    pub fn api_version(&self) -> String {
        format!("{}/{}", self.about.backend.group(), api::VERSION)
    }

    pub fn is(&self, api_version: &str, kind: &str) -> bool {
        self.about.kind == kind && self.api_version() == api_version
    }

    pub(super) fn describe(&self) -> Description {
        let fields = self.rule.leaves().into_iter().map(|leaf| {
            let of_lists = leaf.is_list.then(|| "a list: never filled in, emptied when removed".to_owned());
            (leaf.path, of_lists.into_iter().chain(leaf.markers.iter().map(Marker::to_string)).collect())
        });
        Description {
            api_version: self.api_version(),
            kind: self.about.kind.into(),
            schema: (self.parameters_schema)(),
            fields: fields.collect(),
            secret_keys: self.about.secret_keys.iter().map(ToString::to_string).collect(),
        }
    }

    /// Refuses what the schema refuses, since not every caller has been through an API server.
    pub fn check(&self, resource: &Resource) -> Result<()> {
        let spec = &resource.spec;
        if resource.name().is_empty() {
            return Err(Error::invalid("metadata.name", "is required"));
        }
        spec.management_policies.check()?;
        self.rule.check(&"spec.forProvider".into(), &spec.for_provider)?;
        if let Some(initial) = &spec.init_provider {
            self.rule.check(&"spec.initProvider".into(), initial)?;
        }
        Ok(())
    }

    /// Refuses all that can be refused without a back end.
    pub fn validate(&self, resource: &Resource) -> Result<()> {
        if let Some(template) = &resource.spec.connection_secret_template {
            template.check(self.about.secret_keys)?;
        }
        (self.validator)(
            self,
            Request { sees_every_owner: true, ..Request::new(resource.clone(), Connection::default()) },
        )
    }

    fn compare<T>(&self, resource: &Resource, read: impl FnOnce(Comparison) -> T) -> T {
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
        for reference in self.about.references.iter().filter(|it| it.is_used_in(&resource.spec.for_provider))
        {
            if let Some(Resolved { value, .. }) = Self::referent(resource, reference.field) {
                desired.to_mut()[reference.field] = value.into();
            }
        }
        self.compare(resource, |comparison| Comparison { desired: &desired, ..comparison }.diff())
    }

    pub fn record_managed_paths(&self, resource: &mut Resource) {
        resource.status.managed_paths = self.compare(resource, |comparison| comparison.managed_paths());
    }

    /// Whether the resource's name was minted from its UID and has never been seen outside, in which case
    /// a create needs no look-up.
    pub fn has_fresh_name(&self, resource: &Resource, owner: &Owner) -> bool {
        let Some(minted) = (self.about.default_name)(resource, owner) else { return false };
        self.about.is_named_by_tag
            && owner.is_unique()
            && resource.status.at_provider.is_none()
            && resource.status.operation.is_none()
            && resource.external_name().is_none_or(|name| name == minted)
    }

    /// What a reference field stands for: its own value, or else what its `Ref` was resolved to.
    pub fn referent(resource: &Resource, field: &str) -> Option<Resolved> {
        match resource.spec.for_provider[field].as_str() {
            Some(value) => Some(Resolved { value: value.into(), namespace: resource.namespace().into() }),
            None => resource.status.references.get(field).cloned(),
        }
    }

    /// The back end that a field needs, where older ones ignore it.
    pub fn requirement(&self, path: &Path) -> Option<String> {
        let leaf = self.rule.leaves().into_iter().find(|leaf| leaf.path == *path)?;
        leaf.markers.into_iter().find_map(|marker| match marker {
            Marker::Needs(version) => Some(version.into_owned()),
            _ => None,
        })
    }
}
