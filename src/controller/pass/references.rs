//! References, resolved anew on every pass. What the status says of them is never trusted.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Pass, Step, failed};
use crate::{
    api::{self, Condition, Ref, RefSelector, Resolved, Resource, annotation},
    cluster::Collection,
    controller::{Context, lanes::Priority, signals::Reads},
    lifecycle::{Error, Reason, Reference, Result},
};

impl Pass<'_> {
    pub(super) async fn resolve_references(&mut self) -> Step {
        let mut resolved = BTreeMap::new();
        for reference in self.kind.about.references {
            let recorded = self.resource.status.references.get(reference.field).cloned();
            let value = if self.resource.is_terminating() {
                // Deleting needs no live referent, but then it reaches only what is this namespace's.
                let at_home = recorded.map(|it| Resolved { namespace: self.key.namespace().into(), ..it });
                match resolve(self.context, self.reads, &self.resource, reference) {
                    Ok(value) => value.or(at_home),
                    Err(error) if error.reason == Reason::Unavailable => return Err(failed(EVENT)(error)),
                    Err(_) => at_home,
                }
            } else {
                self.select(reference).await?;
                resolve(self.context, self.reads, &self.resource, reference).map_err(failed(EVENT))?
            };
            resolved.extend(value.map(|value| (reference.field.to_owned(), value)));
        }
        self.resource.status.references = resolved;
        Ok(())
    }

    /// Writes a selector's choice into its `Ref`, once.
    async fn select(&mut self, reference: &Reference) -> Step {
        let given = &self.resource.spec.for_provider;
        let (ref_field, selector_field) =
            (format!("{}Ref", reference.stem), format!("{}Selector", reference.stem));
        if given[&selector_field].is_null()
            || !given[&ref_field].is_null()
            || !given[reference.field].is_null()
        {
            return Ok(());
        }
        let name = self.first_match(reference, &selector_field).map_err(failed(EVENT))?;
        self.resource.spec.for_provider[ref_field] = json!({"name": name});
        self.save().await
    }

    fn first_match(&mut self, reference: &Reference, field: &str) -> Result<String> {
        let selector: RefSelector = api::parse(field, &self.resource.spec.for_provider[field])?;
        let controller = |resource: &Resource| {
            let mut owners = resource.metadata.owner_references.iter().flatten();
            owners.find(|owner| owner.controller == Some(true)).map(|owner| owner.uid.clone())
        };
        let matches = |candidate: &Resource| {
            let label = |key| candidate.metadata.labels.as_ref()?.get(key);
            let is_sibling =
                controller(candidate).is_some() && controller(candidate) == controller(&self.resource);
            selector.match_labels.iter().flatten().all(|(key, value)| label(key) == Some(value))
                && (selector.match_controller_ref != Some(true) || is_sibling)
                && !candidate.is_terminating()
        };
        let scope = collection(self.context, reference)?.key(self.key.namespace(), "");
        let all = self.context.store.list(&scope, self.reads)?;
        let chosen = all.iter().filter_map(|object| api::parse::<Resource>("", object).ok()).find(matches);
        let waiting = || Reason::WaitingForReference.because(format!("none of the {scope} matches {field}"));
        Ok(chosen.ok_or_else(waiting)?.name().into())
    }
}

const EVENT: &str = "CannotResolveResourceReferences";

fn collection(context: &Context, reference: &Reference) -> Result<Collection> {
    let kind = context.kinds.iter().find(|kind| kind.about.kind == reference.target);
    kind.map(Collection::of).ok_or_else(|| Error::invalid_field(reference.field, "refers to an unknown kind"))
}

/// `None` if the resource does not use this reference's `Ref`.
pub fn resolve(
    context: &Context,
    reads: &mut Reads,
    resource: &Resource,
    reference: &Reference,
) -> Result<Option<Resolved>> {
    let (given, field) = (&resource.spec.for_provider, format!("{}Ref", reference.stem));
    if given[&field].is_null() || !given[reference.field].is_null() {
        return Ok(None);
    }
    let Ref { name, namespace } = api::parse(&field, &given[&field])?;
    let (home, namespace) = (resource.namespace(), namespace.as_deref().unwrap_or(resource.namespace()));
    if namespace != home && !reference.may_cross_namespaces {
        return Err(
            Reason::NotAllowed.because(format!("spec.forProvider.{field} must stay in this namespace"))
        );
    }
    let key = collection(context, reference)?.key(namespace, &name);
    let target = context.store.get(&key, reads, Priority::Urgent)?;
    let target = target.and_then(|object| api::parse::<Resource>("", &object).ok());
    // One answer for both, so that a stranger does not learn what another namespace holds.
    if namespace != home && !target.as_ref().is_some_and(|target| api::admits(target, home)) {
        return Err(Reason::NotAllowed.because(format!(
            "{key} does not exist or does not admit this namespace; its owner can add {home} to the annotation {}",
            annotation::ALLOWED_NAMESPACES
        )));
    }
    let waiting = |state| Reason::WaitingForReference.because(format!("waiting for {key} to {state}"));
    let target = target.ok_or_else(|| waiting("exist"))?;
    let was_resolved = resource.status.references.contains_key(reference.field);
    let is_usable = was_resolved || target.status.conditions.holds(Condition::READY);
    let value = target.external_name().filter(|_| is_usable).ok_or_else(|| waiting("be Ready"))?;
    Ok(Some(Resolved { value: value.into(), namespace: namespace.into() }))
}
