//! Where a reference leads. The controller and `plan` each bring their own way to read the cluster.

use std::borrow::Borrow;

use super::{Collection, Key};
use crate::{
    api::{self, Condition, Ref, RefSelector, Reference, Resolved, Resource, Spec, annotation},
    lifecycle::{Catalog, Error, Kind, Reason, Result, assess::check_new_guest},
};

/// The resource that a `Ref` names. `None` if the resource does not use this reference's `Ref`.
pub fn target_key(catalog: &Catalog, resource: &Resource, reference: &Reference) -> Result<Option<Key>> {
    let (spec, field) = (&resource.spec, reference.ref_field());
    if spec.field(&field).is_null() || !spec.field(reference.field).is_null() {
        return Ok(None);
    }
    let Ref { name, namespace } = api::parse(&field, spec.field(&field))?;
    let namespace = namespace.as_deref().unwrap_or(resource.namespace());
    if namespace != resource.namespace() && !reference.may_cross_namespaces {
        return Err(
            Reason::NotAllowed.because(format!("spec.forProvider.{field} must stay in this namespace"))
        );
    }
    Ok(Some(Collection::of(target_kind(catalog, resource, reference)?).key(namespace, &name)))
}

/// What the status recorded, for when the referent is not asked. It is taken to be in the resource's own
/// namespace, whatever the status says.
pub fn last_resolved(resource: &Resource, reference: &Reference) -> Option<Resolved> {
    let recorded = resource.status.references.get(reference.field)?;
    Some(Resolved { namespace: resource.namespace().into(), ..recorded.clone() })
}

/// What an object was made from is not looked up again while the object exists.
pub fn settled_origin(resource: &Resource, reference: &Reference) -> Option<Resolved> {
    last_resolved(resource, reference)
        .filter(|_| reference.is_origin && resource.status.at_provider.is_some())
}

/// What was found at `key`, if `resource` may refer to it.
pub fn admitted<R: Borrow<Resource>>(
    catalog: &Catalog,
    resource: &Resource,
    reference: &Reference,
    key: &Key,
    found: Option<R>,
) -> Result<R> {
    let home = resource.namespace();
    // One answer for both, so that a stranger does not learn what another namespace holds.
    if key.namespace() != home && !found.as_ref().is_some_and(|target| api::admits(target.borrow(), home)) {
        return Err(Reason::NotAllowed.because(format!(
            "{key} does not exist or does not admit this namespace; its owner can add {home} to the annotation {}",
            annotation::ALLOWED_NAMESPACES
        )));
    }
    let target = found.ok_or_else(|| waiting(key, "exist"))?;
    check_new_guest(target_kind(catalog, resource, reference)?, target.borrow(), key, resource)?;
    Ok(target)
}

/// The outside name of the `target` at `key`, once that can be used.
pub fn resolved(
    catalog: &Catalog,
    resource: &Resource,
    reference: &Reference,
    key: &Key,
    target: &Resource,
) -> Result<Resolved> {
    let kind = target_kind(catalog, resource, reference)?;
    let lasting = kind.about.lasting_name;
    let recorded = resource.status.references.get(reference.field).map(|it| lasting(&it.value));
    let seen = resource.status.last_seen.as_ref().map(|seen| &seen.place).filter(|it| it.parent.is_some());
    let is_cutting_over = reference.may_change
        && reference.is_parent()
        && seen.is_some_and(|place| !recorded.is_some_and(|name| place.has_parent(name)));
    let is_in_use = recorded.is_some() && recorded == target.external_name().map(lasting) && !is_cutting_over;
    // What has vanished may still be copied from.
    let was_whole = reference.is_origin && kind.last_seen(target).is_some_and(|seen| !seen.unfinished);
    let is_usable = is_in_use || was_whole || target.status.conditions.holds(Condition::READY);
    let value = target.external_name().filter(|_| is_usable).ok_or_else(|| waiting(key, "be Ready"))?;
    // The target may yet be refused the name, and what follows it would be in somebody else's object.
    if kind.is_renamed_since_seen(target) {
        return Err(waiting(key, &format!("be found as {value}")));
    }
    let resource = reference.may_change.then(|| key.name().into());
    Ok(Resolved { value: value.into(), namespace: key.namespace().into(), resource })
}

fn waiting(key: &Key, state: &str) -> Error {
    Reason::WaitingForReference.because(format!("waiting for {key} to {state}"))
}

/// Whether a selector has yet to write its choice into the `Ref`.
pub fn awaits_selection(spec: &Spec, reference: &Reference) -> bool {
    !spec.field(&reference.selector_field()).is_null() && reference.given_in(spec).is_null()
}

/// The name of the selector's choice among the resources of `scope`. A replace drops the `Ref` that holds an earlier
/// choice, so the match that is in use comes before all others.
pub fn choose<R: Borrow<Resource>>(
    catalog: &Catalog,
    resource: &Resource,
    reference: &Reference,
    scope: &Key,
    candidates: impl Iterator<Item = R>,
) -> Result<String> {
    let field = reference.selector_field();
    let selector: RefSelector = api::parse(&field, resource.spec.field(&field))?;
    let is_match =
        |candidate: &Resource| !candidate.is_terminating() && selector.matches(candidate, resource);
    let lasting = target_kind(catalog, resource, reference)?.about.lasting_name;
    let in_use = resource.status.references.get(reference.field).map(|it| lasting(&it.value));
    let is_in_use = |candidate: &Resource| {
        in_use.is_some()
            && in_use == candidate.status.last_seen.as_ref().and_then(|it| it.place.name.as_deref())
    };
    match candidates.filter(|it| is_match(it.borrow())).min_by_key(|it| !is_in_use(it.borrow())) {
        Some(chosen) => Ok(chosen.borrow().name().into()),
        None => Err(Reason::WaitingForReference.because(format!("none of the {scope} matches {field}"))),
    }
}

pub fn target_kind<'a>(catalog: &'a Catalog, resource: &Resource, reference: &Reference) -> Result<&'a Kind> {
    let kind = catalog.kind_named(catalog.kind_of(resource)?.name().backend, reference.target);
    kind.ok_or_else(|| Error::invalid_field(reference.field, "refers to an unknown kind"))
}
