//! Judging the changes to an object that exists.

use super::{Age, Limits};
use crate::{
    api::Resource,
    engine::{Breach, Change, Marker, Path, merge_patch},
    lifecycle::Result,
};

pub(in crate::lifecycle) struct Judgement {
    /// The changes that may not be sent.
    pub withheld: Vec<Path>,
    pub breaches: Vec<Breach>,
    /// Fails if any of the spec is refused.
    pub admission: Result<()>,
}

impl Limits<'_> {
    pub(in crate::lifecycle) fn judge_changes(&self, resource: &Resource, changes: &[&Change]) -> Judgement {
        let mut breaches = Vec::new();
        if !self.bounds.is_empty() && !changes.is_empty() {
            let mut after = resource.status.at_provider.clone().unwrap_or_default();
            json_patch::merge(&mut after, &merge_patch(changes.iter().copied()));
            breaches = self.breaches(&after);
            breaches.retain(|breach| changes.iter().any(|change| self.brings_about(&change.path, breach)));
        }
        let tied = self.tied_to(&breaches);
        let is_withheld = |path: &Path| {
            self.fault.is_some()
                || breaches.iter().any(|breach| self.brings_about(path, breach))
                || tied.iter().any(|field| field.is_within(path.as_str()))
        };
        let withheld: Vec<_> = changes.iter().map(|change| change.path.clone()).filter(is_withheld).collect();
        let steering = self.steering(resource, Age::Established);
        let is_overruled = steering.iter().any(|it| it.overrules(resource));
        breaches.extend(steering.into_iter().flat_map(|it| it.breaches));
        let is_clear = withheld.is_empty() && breaches.is_empty() && !is_overruled;
        let admission = if is_clear { Ok(()) } else { self.refuse(resource, &breaches) };
        Judgement { withheld, breaches, admission }
    }

    /// A change also answers for the field that its own stands in for. Otherwise a user whose `access` is limited
    /// could be given any right by `databaseRoles`.
    fn brings_about(&self, changed: &Path, breach: &Breach) -> bool {
        let stands_in =
            |marker: &Marker| matches!(marker, Marker::InPlaceOf(other) if breach.path.is_within(other));
        breach.follows_from(changed)
            || self
                .kind
                .rule
                .leaves()
                .iter()
                .any(|leaf| leaf.path == *changed && leaf.markers.iter().any(stands_in))
    }

    /// The fields that are part of the same whole as one that is over.
    fn tied_to(&self, breaches: &[Breach]) -> Vec<Path> {
        if breaches.is_empty() {
            return Vec::new();
        }
        let leaves = self.kind.rule.leaves();
        let over = leaves.iter().filter(|leaf| breaches.iter().any(|breach| breach.follows_from(&leaf.path)));
        let wholes: Vec<_> =
            over.flat_map(|leaf| &leaf.markers).filter(|it| matches!(it, Marker::PartOf(_))).collect();
        let tied = leaves.iter().filter(|leaf| leaf.markers.iter().any(|marker| wholes.contains(&marker)));
        tied.map(|leaf| leaf.path.clone()).collect()
    }
}
