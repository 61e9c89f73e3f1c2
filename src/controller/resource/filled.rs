//! Which values in the spec late-init has filled. A replace drops them, though nobody has asked to remove them outside.
//!
//! An annotation lists them. It is stored in the same write as the values, and outlives a restore without the status.
//! `status.filledValues` is its copy. If a value is gone from the spec but still in the annotation, a user removed it.
//! If it is gone from both, a replace dropped it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    events,
    failure::{Failure, Interruption},
    pass::Pass,
};
use crate::{
    api::{Policy, Resource, annotation},
    engine::Path,
};

/// Takes what a replace has dropped out of `managedPaths`, so that it is filled again and not removed outside. This must
/// come before the finalizer is put back.
pub async fn recall(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    if pass.draft.is_terminating() {
        return Ok(());
    }
    let mut unlisted = match &pass.draft.status.filled_values {
        Some(values) => values.clone(),
        None => infer(pass).await?,
    };
    let listed = listed(&pass.draft);
    unlisted.retain(|path, _| !listed.contains_key(path));

    let (mut to_list, mut has_lost_any) = (Vec::new(), false);
    for (path, value) in unlisted {
        match in_spec(&pass.draft, &path) {
            // Only the annotation is missing. Without the finalizer, the value has come with a replace's manifest.
            Some(now) if now == value && pass.has_finalizer() => to_list.push(path),
            Some(_) => has_lost_any = true,
            None => has_lost_any |= pass.draft.status.managed_paths.remove(&path),
        }
    }
    // Inferred values are copied only once the annotation is stored, or an edit that removes one would pass for a replace.
    let may_copy = pass.draft.status.filled_values.is_some() || to_list.is_empty();
    annotate(&mut pass.draft, to_list);
    if may_copy {
        copy_to_status(&mut pass.draft);
    }
    // If late-init cannot be saved, the pass goes back to the stored `managedPaths`, so those must be right by then.
    if has_lost_any { pass.save_status().await } else { Ok(()) }
}

/// Adds the values at these paths to the annotation, and takes out those that somebody has changed or that are gone.
pub fn annotate(resource: &mut Resource, new: Vec<Path>) {
    let spec = &resource.spec.for_provider;
    let mut values = listed(resource);
    values.extend(new.iter().filter_map(|path| Some((path.clone(), path.value_in(spec)?.clone()))));
    // A value that was removed on purpose stays listed until it is gone outside, or it would look dropped after a crash.
    values.retain(|path, value| match path.value_in(spec) {
        Some(now) => now == value,
        None => resource.status.managed_paths.contains(path),
    });
    resource.set_annotation(annotation::FILLED, (!values.is_empty()).then(|| json!(values).to_string()));
}

/// An empty copy is stored too, because a missing one means that an earlier release wrote the status.
pub fn copy_to_status(resource: &mut Resource) {
    let with_value = |path| in_spec(resource, &path).map(|value| (path, value));
    resource.status.filled_values = Some(listed(resource).into_keys().filter_map(with_value).collect());
}

fn listed(resource: &Resource) -> BTreeMap<Path, Value> {
    let text = resource.annotation(annotation::FILLED);
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// As JSON.
fn in_spec(resource: &Resource, path: &Path) -> Option<String> {
    path.value_in(&resource.spec.for_provider).map(Value::to_string)
}

/// Earlier releases kept no record, but what they filled belongs to none of the users' field managers. If the finalizer
/// is gone, a replace has come first. Then every dropped value that late-init could have filled counts as filled.
async fn infer(pass: &Pass<'_, '_>) -> Result<BTreeMap<Path, String>, Interruption> {
    let resource = &pass.draft;
    if resource.status.managed_paths.is_empty() {
        return Ok(BTreeMap::new());
    }
    let owned = pass.view.fields_owned_by_others().await.map_err(Failure::of(events::CANNOT_INITIALIZE))?;
    let mut refilled = resource.clone();
    for path in std::mem::take(&mut refilled.status.managed_paths) {
        if path.value_in(&owned["spec"]["forProvider"]).is_none() {
            path.set_in(&mut refilled.spec.for_provider, None);
        }
    }
    let mut paths = pass.kind.late_initialize(&mut refilled);
    paths.retain(|path| resource.status.managed_paths.contains(path));
    let is_replaced = !pass.has_finalizer() && resource.may(Policy::LateInitialize);
    let source = if is_replaced { &refilled } else { resource };
    Ok(paths.into_iter().filter_map(|path| in_spec(source, &path).map(|value| (path, value))).collect())
}
