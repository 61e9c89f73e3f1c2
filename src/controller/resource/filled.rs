//! Which values in the spec late-init has filled. A replace drops them, though nobody has asked to remove them outside.
//!
//! An annotation lists them. It is stored in the same write as the values, goes with them in a replace, and outlives a
//! restore without the status. `status.filledPaths` remembers what it listed. So a value that has left the spec alone
//! was removed on purpose, and one that has left the annotation too was dropped by a replace.

use std::collections::{BTreeMap, BTreeSet};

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

/// For the start of a pass, while a missing finalizer still shows a replace. Late-init is then free to fill again what
/// the replace has dropped.
pub async fn recall(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    if pass.draft.is_terminating() {
        return Ok(());
    }
    let mut unlisted = match &pass.draft.status.filled_paths {
        Some(paths) => paths.clone(),
        None => infer(pass).await?,
    };
    let listed = listed(&pass.draft);
    unlisted.retain(|path| !listed.contains_key(path));
    // A value that has only lost its entry is listed again. After a replace, such a value is the manifest's.
    if pass.has_finalizer() {
        let kept = unlisted.extract_if(.., |path| is_in_spec(&pass.draft, path)).collect();
        annotate(&mut pass.draft, kept);
    }
    if unlisted.is_empty() {
        return Ok(());
    }
    for path in unlisted {
        if !is_in_spec(&pass.draft, &path) {
            pass.draft.status.managed_paths.remove(&path);
        }
    }
    copy_to_status(&mut pass.draft);
    // If late-init cannot be saved, the pass goes back to the stored `managedPaths`, so those must be right by then.
    pass.save_status().await
}

/// Adds the values at these paths to the annotation, and takes out those that somebody has changed or that are gone.
pub fn annotate(resource: &mut Resource, new: Vec<Path>) {
    let in_spec = |path: &Path| path.value_in(&resource.spec.for_provider);
    let mut values = listed(resource);
    values.extend(new.into_iter().filter_map(|path| Some((path.clone(), in_spec(&path)?.clone()))));
    // A value that was removed on purpose stays listed until it is gone outside, or it would look dropped after a crash.
    values.retain(|path, value| match in_spec(path) {
        Some(now) => now == value,
        None => resource.status.managed_paths.contains(path),
    });
    resource.set_annotation(annotation::FILLED, (!values.is_empty()).then(|| json!(values).to_string()));
}

/// Even an empty copy is kept beside managed paths, since an earlier release's status is known by having none.
pub fn copy_to_status(resource: &mut Resource) {
    let paths = listed(resource).into_keys().filter(|path| is_in_spec(resource, path)).collect();
    resource.status.filled_paths = (!resource.status.managed_paths.is_empty()).then_some(paths);
}

fn listed(resource: &Resource) -> BTreeMap<Path, Value> {
    let text = resource.annotation(annotation::FILLED);
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

fn is_in_spec(resource: &Resource, path: &Path) -> bool {
    path.value_in(&resource.spec.for_provider).is_some()
}

/// Earlier releases kept no record, but what they filled belongs to none of the users' field managers. If the finalizer
/// is gone, a replace has come first. Then all that it has dropped, and that late-init could have filled, counts.
async fn infer(pass: &Pass<'_, '_>) -> Result<BTreeSet<Path>, Interruption> {
    let Resource { status, .. } = &pass.draft;
    if status.managed_paths.is_empty() || status.at_provider.is_none() {
        return Ok(BTreeSet::new());
    }
    let owned = pass.view.fields_owned_by_others().await.map_err(Failure::of(events::CANNOT_INITIALIZE))?;
    let mut unfilled = pass.draft.clone();
    for path in std::mem::take(&mut unfilled.status.managed_paths) {
        if path.value_in(&owned["spec"]["forProvider"]).is_none() {
            path.set_in(&mut unfilled.spec.for_provider, None);
        }
    }
    let counts_dropped = !pass.has_finalizer() && pass.draft.may(Policy::LateInitialize);
    let mut paths = pass.kind.late_initialize(&mut unfilled);
    paths.retain(|path| {
        status.managed_paths.contains(path) && (counts_dropped || is_in_spec(&pass.draft, path))
    });
    Ok(paths.into_iter().collect())
}
