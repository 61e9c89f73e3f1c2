//! A restore of the cluster may lose the status, and with it the place that a cut-over has yet to give up. So until a
//! cut-over is finished, an annotation has that part of the status too. It proves no more than the status does.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{failure::Interruption, parent, pass::Pass, references::is_still_meant};
use crate::api::{Policy, Resolved, Resource, annotation};

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Leaving {
    /// The namespace and the name, so that a copy of the manifest gives up nothing.
    resource: String,
    /// For a grant, which remembers its old places there.
    at_provider: Option<Value>,
    /// For a login.
    left_behind: Vec<Resolved>,
}

/// Brings the draft's annotation into line with its status.
pub fn annotate(pass: &mut Pass) {
    let left_behind = pass.draft.status.left_behind.clone();
    if (pass.kind.about.former_claims)(&pass.draft).len() > 1 || !left_behind.is_empty() {
        write(pass, left_behind);
    } else if let Some(annotations) = &mut pass.draft.metadata.annotations {
        annotations.remove(annotation::LEAVING);
    }
}

/// For when a reference leads nowhere. If it has been edited, a cut-over is waiting for its new place.
pub async fn note_wait(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    let (kind, resource) = (pass.kind, &pass.draft);
    let has_object = resource.status.at_provider.is_some() && !kind.is_renamed_since_seen(resource);
    let old_place = kind.way_into().filter(|it| it.may_change).and_then(|reference| {
        resource.status.references.get(reference.field).filter(|it| !is_still_meant(resource, reference, it))
    });
    let Some(old_place) = old_place.filter(|_| has_object && resource.may(Policy::Update)) else {
        return Ok(());
    };
    let mut places = resource.status.left_behind.clone();
    places.push(old_place.clone());
    write(pass, places);
    pass.save().await
}

fn write(pass: &mut Pass, places: Vec<Resolved>) {
    let (is_login, resource) = (parent::reference(pass.kind).is_some(), &mut pass.draft);
    let leaving = Leaving {
        resource: resource.full_name().to_string(),
        at_provider: resource.status.at_provider.clone().filter(|_| !is_login),
        left_behind: if is_login { places } else { Vec::new() },
    };
    resource.annotate(annotation::LEAVING, json!(leaving).to_string());
}

/// For the start of a pass. Gives a resource that has no status what its annotation holds.
pub fn recall(pass: &mut Pass) {
    let Some(leaving) = read(&pass.draft).filter(|_| pass.draft.status.conditions.is_empty()) else { return };
    if parent::reference(pass.kind).is_some() {
        pass.draft.status.left_behind = leaving.left_behind;
    } else if pass.kind.way_into().is_some() {
        pass.draft.status.at_provider = leaving.at_provider;
    }
}

fn read(resource: &Resource) -> Option<Leaving> {
    let leaving: Leaving = serde_json::from_str(resource.annotation(annotation::LEAVING)?).ok()?;
    (leaving.resource == resource.full_name().to_string()).then_some(leaving)
}
