//! A replace, as by `kubectl replace` or Argo CD's `Replace=true`, keeps the status, but drops the finalizer and every
//! annotation that the manifest lacks. Some of those say which object the resource has, so the status holds a copy.

use super::{
    failure::Interruption,
    pass::{Pass, has_finalizer},
};
use crate::api::{Logins, Resource, annotation};

/// Whether it has lost its finalizer together with a saved annotation. Somebody may remove either alone on purpose.
pub fn is_replaced(resource: &Resource) -> bool {
    let has_lost_annotation =
        resource.status.saved_annotations.keys().any(|key| resource.annotation(key).is_none());
    has_lost_annotation && !has_finalizer(resource) && !resource.is_terminating()
}

/// Puts back what a replace has dropped. This needs no back end, so an outage does not hold it up.
pub async fn restore(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    if is_replaced(&pass.draft) {
        for (key, value) in &pass.stored.status.saved_annotations {
            if pass.draft.annotation(key).is_none() {
                pass.draft.annotate(key, value);
            }
        }
    } else if !would_leave_access_behind(pass) {
        return Ok(());
    }
    pass.add_finalizer();
    pass.save().await
}

/// A grant has no annotation to lose, and a user's may all be in its manifest. Deleted without its finalizer, either would
/// go on working.
fn would_leave_access_behind(pass: &Pass) -> bool {
    let resource = &pass.draft;
    let gives_access = resource.status.last_seen.as_ref().is_some_and(|seen| !seen.holds_data);
    gives_access && !has_finalizer(resource) && !resource.is_terminating() && !resource.is_paused()
}

/// Brings the status's copy into line with the stored annotations.
pub fn save_annotations(pass: &mut Pass) {
    let (kind, stored) = (pass.kind, &pass.stored);
    if !has_finalizer(stored) {
        return;
    }
    let is_renamed = kind.is_renamed_since_seen(&pass.draft);
    let status = &mut pass.draft.status;
    let mut save = |key: &str, value: Option<&str>| match value {
        Some(value) => status.saved_annotations.insert(key.into(), value.into()),
        None => status.saved_annotations.remove(key),
    };
    for key in [annotation::INHERITED_NAME, annotation::SEEN, annotation::RIGHTS_FROM] {
        save(key, stored.annotation(key));
    }
    // A name under which no object has been found may be a slip, which the replace is there to undo.
    if !is_renamed {
        save(annotation::EXTERNAL_NAME, stored.external_name().filter(|_| status.last_seen.is_some()));
    }
    if let Some(key) = kind.about.credential.as_ref().map(|rule| annotation::of_credential(rule.name)) {
        save(&key, stored.annotation(&key).filter(|it| *it == annotation::GENERATED));
    }
    // The copy stands in for a list that is lost in any way.
    if Logins::in_annotation_of(stored).is_some() {
        save(annotation::LOGINS, stored.annotation(annotation::LOGINS));
    }
}
