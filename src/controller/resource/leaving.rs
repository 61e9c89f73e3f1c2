//! A restore of the cluster may lose the status, and with it the place that a cut-over has yet to give up. So until a
//! cut-over is finished, an annotation has that part of the status too. It proves no more than the status does.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{cut_over, failure::Interruption, parent, pass::Pass, references::is_still_meant};
use crate::api::{OldPlace, Resource, annotation};

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Leaving {
    /// The namespace and the name, so that a copy of the manifest gives up nothing.
    resource: String,
    /// For a grant, which remembers its old places there.
    at_provider: Option<Value>,
    /// For a login.
    left_behind: Vec<OldPlace>,
}

/// Brings the draft's annotation into line with its status.
pub fn annotate(pass: &mut Pass) {
    pass.draft.set_annotation(annotation::LEAVING, text_of_cut_over(pass));
}

/// A pass that has failed may have seen an edit that asks for a cut-over, but cannot tell that one is finished.
pub async fn save_after_failure(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    let Some(text) = text_of_cut_over(pass) else {
        return Ok(());
    };
    // The failure may have been a refusal to store the rest of the draft.
    pass.drop_unsaved_late_init();
    pass.draft.metadata.clone_from(&pass.stored.metadata);
    pass.draft.annotate(annotation::LEAVING, text);
    match pass.save().await {
        // The status is to tell of the pass's own failure.
        Err(Interruption::Failed(failure)) => tracing::warn!("{}", failure.error),
        other => other?,
    }
    Ok(())
}

/// `None` if no cut-over is waiting or under way.
fn text_of_cut_over(pass: &Pass) -> Option<String> {
    let (is_login, resource) = (parent::reference(pass.kind).is_some(), &pass.draft);
    let mut places = resource.status.left_behind.clone();
    cut_over::add_if_new(&mut places, place_edited_away(pass));
    if places.is_empty() && (pass.kind.about.former_claims)(resource).len() <= 1 {
        return None;
    }
    let leaving = Leaving {
        resource: resource.full_name().to_string(),
        at_provider: resource.status.at_provider.clone().filter(|_| !is_login),
        left_behind: if is_login { places } else { Vec::new() },
    };
    Some(json!(leaving).to_string())
}

/// Where the outside object is, if the spec now means another place, or one that has not been found yet.
fn place_edited_away(pass: &Pass) -> Option<OldPlace> {
    let (resource, reference) = (&pass.draft, pass.kind.way_into().filter(|it| it.may_change)?);
    let recorded = resource.status.references.get(reference.field);
    let is_edited = recorded.is_some_and(|it| !is_still_meant(resource, reference, it));
    let now = resource.referent(reference.field);
    cut_over::place_last_seen(pass, reference, |seen| is_edited || now.is_some_and(|now| now.value != seen))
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
