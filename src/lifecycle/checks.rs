//! What can be refused of a resource without a call to its back end.

use serde_json::{Value, json};

use super::{Error, Kind, Owner, Result};
use crate::{
    api::{ConfigSpec, Resource, cel},
    engine::Rule,
};

impl Kind {
    /// Refuses what the schema refuses, since not every caller has been through an API server.
    pub fn check(&self, resource: &Resource) -> Result<()> {
        let spec = &resource.spec;
        if resource.name().is_empty() {
            return Err(Error::invalid("metadata.name", "is required"));
        }
        spec.management_policies.check()?;
        resource.check_keeping()?;
        self.rule.check(&"spec.forProvider".into(), &spec.for_provider)?;
        if let Some(initial) = &spec.init_provider {
            self.rule.check(&"spec.initProvider".into(), initial)?;
        }
        Ok(())
    }

    /// Refuses all that can be refused without a back end.
    pub fn validate(&self, resource: &Resource) -> Result<()> {
        self.validate_template(resource)?;
        self.check(resource)?;
        if !resource.is_terminating() {
            self.check_rules(resource, &resource.spec.for_provider)?;
        }
        self.validate_fields(resource)
    }

    /// Holds the `values` that a call is to act on to the CRD's CEL rules. An API server may not have: a gRPC caller
    /// passes none, a stored value may be older than a rule, and a limit's default is never stored.
    pub(super) fn check_rules(&self, resource: &Resource, values: &Value) -> Result<()> {
        let initial = &resource.spec.init_provider;
        let spec = json!({"forProvider": values, "initProvider": initial});
        Ok(cel::check(&self.whole_spec().0, &"spec".into(), &spec, &Value::Null)?)
    }

    /// The first fault that each part of [`Self::validate`] finds in a resource that the schema admits.
    pub fn faults(&self, resource: &Resource) -> impl Iterator<Item = Error> {
        let checks = [self.validate_template(resource), self.check(resource), self.validate_fields(resource)];
        checks.into_iter().filter_map(Result::err)
    }

    pub fn validate_template(&self, resource: &Resource) -> Result<()> {
        let template = resource.spec.connection_secret_template.as_ref();
        template.map_or(Ok(()), |template| Ok(template.check(self.about.secret_keys, self.about.alias_keys)?))
    }

    fn validate_fields(&self, resource: &Resource) -> Result<()> {
        if resource.is_terminating() {
            return Ok(());
        }
        // Without a config, nothing can be said of whose a name is.
        self.typed.validate(resource, &Owner::of(resource, &ConfigSpec::default()).admitting_all(true))
    }

    /// Refuses what a create would, as far as the spec alone shows it.
    pub fn validate_new(&self, resource: &Resource) -> Result<()> {
        let spec = &resource.spec;
        let field = self.about.credential.as_ref().and_then(|it| (it.secret_ref_field)(&spec.for_provider));
        let has_credential = field.is_some_and(|field| {
            !spec.for_provider[field].is_null() || spec.write_connection_secret_to_ref.is_some()
        });
        let first_values = spec.first_values();
        if spec.init_provider.is_some() {
            self.check_rules(resource, &first_values)?;
        }
        self.typed.validate_new(&first_values, has_credential)
    }

    /// The same, given the `atProvider` of the resource that it is to be made from.
    pub fn validate_origin(&self, resource: &Resource, origin: &Value) -> Result<()> {
        self.typed.validate_origin(&resource.spec.first_values(), origin)
    }

    /// Refuses what the CRD would, of one whole spec taking the place of another. `old` is null if it is new.
    pub(super) fn check_as_api_server(&self, new: &Value, old: &Value) -> Result<()> {
        let (schema, rule) = self.whole_spec();
        rule.check(&"spec".into(), new)?;
        Ok(cel::check(schema, &"spec".into(), new, old)?)
    }

    fn whole_spec(&self) -> &(Value, Rule) {
        self.whole_spec.get_or_init(|| {
            let schema = self.spec_schema();
            let rule = Rule::read(&schema, self.about.normalizers);
            (schema, rule.expect("the schema of a built-in kind is usable"))
        })
    }
}
