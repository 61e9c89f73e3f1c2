//! A restore of the cluster may lose the status, and with it the place that a cut-over has yet to give up. So from a
//! cut-over's first write to its last, an annotation has that part of the status too.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{
    cut_over,
    parent::{self, Parent},
    pass::Pass,
};
use crate::api::{Logins, Resolved, annotation};

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Leaving {
    /// Its namespace and name, so that a copy of its manifest gives up nothing.
    resource: String,
    /// For a kind that remembers its old places itself.
    at_provider: Option<Value>,
    left_behind: Vec<Resolved>,
}

/// Brings the draft's annotation into line with its status.
pub fn annotate(pass: &mut Pass) {
    let resource = &mut pass.draft;
    let has_several_objects = (pass.kind.about.former_claims)(resource).len() > 1;
    if !has_several_objects && resource.status.left_behind.is_empty() {
        resource.metadata.annotations.iter_mut().for_each(|all| drop(all.remove(annotation::LEAVING)));
        return;
    }
    let leaving = Leaving {
        resource: resource.full_name().to_string(),
        at_provider: resource.status.at_provider.clone().filter(|_| has_several_objects),
        left_behind: resource.status.left_behind.clone(),
    };
    resource.annotate(annotation::LEAVING, json!(leaving).to_string());
}

/// For the start of a pass. Gives a resource that has no status what its annotation holds.
pub fn recall(pass: &mut Pass) {
    let resource = &pass.draft;
    let text = resource.annotation(annotation::LEAVING).filter(|_| resource.status.conditions.is_empty());
    let leaving = text.and_then(|text| serde_json::from_str::<Leaving>(text).ok());
    let Some(mut leaving) = leaving.filter(|it| it.resource == resource.full_name().to_string()) else {
        return;
    };
    let mut restored = resource.clone();
    restored.status.at_provider = leaving.at_provider;
    if (pass.kind.about.former_claims)(&restored).len() > 1 {
        pass.draft.status.at_provider = restored.status.at_provider;
    }
    leaving.left_behind.retain(|place| is_own_login(pass, place));
    pass.draft.status.left_behind = leaving.left_behind;
}

/// A tenant can write the annotation. In another namespace's parent, only the owner's list shows whose a login is.
fn is_own_login(pass: &mut Pass, place: &Resolved) -> bool {
    let (home, id) = (pass.draft.namespace().to_owned(), pass.kind.object_of(&cut_over::as_at(pass, place)));
    let is_listed_as_ours = |parent: Parent| {
        id.is_some_and(|id| Logins::of(&parent.resource).get(&id).is_some_and(|it| it.namespace == home))
    };
    parent::reference(pass.kind).is_some()
        && (place.namespace == home || Parent::at(pass, place).is_some_and(is_listed_as_ours))
}
