//! A replace, as by `kubectl replace` or Argo CD's `Replace=true`, keeps the status, but drops the finalizer and every
//! annotation that the manifest lacks. Some of those say which object the resource has, so the status holds a copy.

use serde_json::json;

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
    } else if !has_lost_finalizer(&pass.draft) {
        return Ok(());
    }
    pass.add_finalizer();
    pass.save().await
}

/// A resource may have no annotation to lose. Deleted without its finalizer, it would leave a grant working, or data
/// without a record. To pause a resource and remove its finalizer is a way to let its object go on purpose.
fn has_lost_finalizer(resource: &Resource) -> bool {
    let has_object = resource.status.last_seen.is_some();
    has_object && !has_finalizer(resource) && !resource.is_terminating() && !resource.is_paused()
}

/// Brings the status's copy into line with the stored annotations.
pub fn save_annotations(pass: &mut Pass) {
    let (kind, stored) = (pass.kind, &pass.stored);
    if !has_finalizer(stored) {
        return;
    }
    let name = name_to_save(pass);
    let saved = &mut pass.draft.status.saved_annotations;
    let mut save = |key: &str, value: Option<&str>| match value {
        Some(value) => saved.insert(key.into(), value.into()),
        None => saved.remove(key),
    };
    save(annotation::EXTERNAL_NAME, name.as_deref());
    for key in [annotation::INHERITED_NAME, annotation::SEEN, annotation::RIGHTS_FROM] {
        save(key, stored.annotation(key));
    }
    if let Some(key) = kind.about.credential.as_ref().map(|rule| annotation::of_credential(rule.name)) {
        save(&key, stored.annotation(&key).filter(|it| *it == annotation::GENERATED));
    }
    let logins = Logins::of(stored);
    if logins != Logins::default() {
        save(annotation::LOGINS, Some(&json!(logins).to_string()));
    }
}

/// A name that a manifest has given is not saved, since a replace without it means to remove it.
fn name_to_save(pass: &Pass) -> Option<String> {
    let saved = pass.draft.status.saved_annotations.get(annotation::EXTERNAL_NAME).map(String::as_str);
    let name = pass.stored.external_name();
    // A name under which no object has been found may be a slip, which the replace is there to undo.
    if name == saved || pass.kind.is_renamed_since_seen(&pass.draft) {
        return saved.map(Into::into);
    }
    name.filter(|_| pass.kind.may_have_chosen_name(&pass.stored)).map(Into::into)
}
