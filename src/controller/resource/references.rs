//! References, resolved anew on every pass. A tenant can write the status, so what that says of them never opens
//! another namespace.

use std::collections::BTreeMap;

use serde_json::json;

use super::{
    events,
    failure::{Failure, Interruption},
    parent,
    pass::Pass,
    status, ties,
};
use crate::{
    api::{self, Reference, Resolved, Resource},
    cluster::{Collection, references},
    controller::{cache::View, queue::Priority},
    engine::Path,
    lifecycle::{Catalog, Error, Reason, Result, assess},
};

/// Gives the failure to resolve an origin, if any, since that stands in the way of a create and of nothing else.
pub async fn resolve_all(pass: &mut Pass<'_, '_>) -> Result<Option<Error>, Interruption> {
    let (mut resolved, mut missing_origin) = (BTreeMap::new(), None);
    for reference in pass.kind.about.references {
        let value = if pass.draft.is_terminating() {
            resolve_for_deletion(pass, reference)
        } else {
            apply_selector(pass, reference).await?;
            resolve(&pass.context.catalog, pass.view, &pass.draft, reference)
        };
        match value {
            Ok(value) => resolved.extend(value.map(|value| (reference.field.to_owned(), value))),
            Err(error) if reference.is_origin => missing_origin = Some(error),
            Err(error) => {
                if has_lost_referent(pass, reference) {
                    status::set_not_ready(&mut pass.draft, &error.message);
                }
                return Err(Failure::of(events::CANNOT_RESOLVE)(error));
            }
        }
    }
    let recorded = std::mem::replace(&mut pass.draft.status.references, resolved);
    // A parent that has been moved to another namespace has had every login in it locked.
    let parent = parent::reference(pass.kind)
        .and_then(|it| recorded.get(it.field).zip(pass.draft.status.references.get(it.field)));
    if parent.is_some_and(|(old, now)| old.value == now.value && old.namespace != now.namespace) {
        pass.kind.doubt_credential(&mut pass.draft.status);
    }
    Ok(missing_origin)
}

/// For a purge. A `Ref` may have come to stand for another object since the deletion, and then counts for nothing.
pub fn resolve_as_recorded(pass: &mut Pass) {
    for reference in pass.kind.about.references {
        let Some(recorded) = ties::recorded_with_consent(pass, reference) else { continue };
        let live = resolve(&pass.context.catalog, pass.view, &pass.draft, reference).ok().flatten();
        let resolved = live.filter(|it| it.value == recorded.value).unwrap_or(recorded);
        pass.draft.status.references.insert(reference.field.into(), resolved);
    }
}

/// The outside name that a `Ref` leads to. `None` if the resource does not use this reference's `Ref`.
pub fn resolve(
    catalog: &Catalog,
    view: &mut View,
    resource: &Resource,
    reference: &Reference,
) -> Result<Option<Resolved>> {
    let Some(key) = references::target_key(catalog, resource, reference)? else { return Ok(None) };
    if let Some(origin) = references::settled_origin(resource, reference) {
        return Ok(Some(origin));
    }
    let found = view.resource(&key)?;
    let target = references::admitted(catalog, resource, reference, &key, found)?;
    references::resolved(catalog, resource, reference, &key, &target).map(Some)
}

pub fn check_revocable(pass: &mut Pass) -> Result<()> {
    let (catalog, guest) = (&pass.context.catalog, &pass.draft);
    for reference in pass.kind.about.references.iter().filter(|it| it.is_grant) {
        if let Some(key) = references::target_key(catalog, guest, reference)?
            && let Some(host) = pass.view.resource(&key)?
        {
            assess::check_revocable(references::target_kind(catalog, guest, reference)?, &host, &key, guest)?;
        }
    }
    Ok(())
}

/// Its outside object has most likely gone with it, and no later pass gets far enough to see that.
fn has_lost_referent(pass: &mut Pass, reference: &Reference) -> bool {
    let Ok(Some(key)) = references::target_key(&pass.context.catalog, &pass.draft, reference) else {
        return false;
    };
    let is_in_use = pass.draft.status.references.contains_key(reference.field);
    is_in_use && matches!(pass.view.get(&key, Priority::Urgent), Ok(None))
}

/// Deleting needs no live referent.
fn resolve_for_deletion(pass: &mut Pass, reference: &Reference) -> Result<Option<Resolved>> {
    match resolve(&pass.context.catalog, pass.view, &pass.draft, reference) {
        Ok(Some(value)) => Ok(Some(value)),
        Err(error) if error.reason == Reason::Unavailable => Err(error),
        Ok(None) | Err(_) => {
            check_not_cut_over(pass, reference).map(|()| ties::recorded_with_consent(pass, reference))
        }
    }
}

/// A replace drops the `Ref` that held the selector's choice, and a deletion makes no new choice.
fn selects_what_is_recorded(pass: &mut Pass, reference: &Reference) -> bool {
    let recorded = pass.draft.status.references.get(reference.field).and_then(|it| it.resource.clone());
    references::awaits_selection(&pass.draft.spec, reference)
        && choose(pass, reference).is_ok_and(|name| Some(name) == recorded)
}

/// Whether the spec's `Ref` is the one that led to `recorded`, as far as that says.
pub fn is_still_meant(resource: &Resource, reference: &Reference, recorded: &Resolved) -> bool {
    let given = reference.given_in(&resource.spec);
    recorded.resource.as_ref().is_none_or(|name| given["name"] == *name)
        && given["namespace"].as_str().unwrap_or(resource.namespace()) == recorded.namespace
}

/// What the status recorded may be the very place that an edit is leaving, and that must not be touched.
fn check_not_cut_over(pass: &mut Pass, reference: &Reference) -> Result<()> {
    if selects_what_is_recorded(pass, reference) {
        return Ok(());
    }
    let (catalog, resource) = (&pass.context.catalog, &pass.draft);
    let Some(recorded @ Resolved { resource: Some(old), namespace, .. }) =
        resource.status.references.get(reference.field)
    else {
        return Ok(());
    };
    // A grant is revoked wherever it is, so its deletion need not know which place is meant.
    if reference.is_grant
        || is_still_meant(resource, reference, recorded)
        || reference.given_in(&resource.spec).is_string()
        || resource.status.last_seen.is_none()
    {
        return Ok(());
    }
    // Without consent, undoing the edit would not let it delete anything there either.
    let key = Collection::of(references::target_kind(catalog, resource, reference)?).key(namespace, old);
    let found = pass.view.resource(&key).ok().flatten();
    if references::admitted(catalog, resource, reference, &key, found)
        .is_err_and(|it| it.reason == Reason::NotAllowed)
    {
        return Ok(());
    }
    Err(Reason::DeletionBlocked.because(format!(
        "it is still in {old}, and spec.forProvider.{} now leads elsewhere; undo the edit to delete it there, or keep \
         it by taking Delete out of spec.managementPolicies",
        reference.ref_field()
    )))
}

/// Writes a selector's choice into its `Ref`, once.
async fn apply_selector(pass: &mut Pass<'_, '_>, reference: &Reference) -> Result<(), Interruption> {
    if !references::awaits_selection(&pass.draft.spec, reference) {
        return Ok(());
    }
    let name = choose(pass, reference).map_err(Failure::of(events::CANNOT_RESOLVE))?;
    Path::from(reference.ref_field()).set_in(&mut pass.draft.spec.for_provider, Some(json!({"name": name})));
    pass.save().await
}

fn choose(pass: &mut Pass, reference: &Reference) -> Result<String> {
    let targets = Collection::of(references::target_kind(&pass.context.catalog, &pass.draft, reference)?);
    let scope = targets.key(pass.draft.namespace(), "");
    let objects = pass.view.list(&scope)?;
    let candidates = objects.iter().filter_map(|object| api::parse::<Resource>("", object).ok());
    references::choose(&pass.context.catalog, &pass.draft, reference, &scope, candidates)
}
