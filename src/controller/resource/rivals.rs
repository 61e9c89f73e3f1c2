//! An outside object belongs to one resource. If a second resource names the same object, the second says `Conflict`
//! and changes nothing.

use super::{
    events,
    failure::{Failure, Interruption},
    gather::Inputs,
    pass::Pass,
    references::resolve,
};
use crate::{
    api::Resource,
    cluster::{Key, references::last_resolved},
    lifecycle::{Kind, Observation, Outcome, Reason, Result, Standing, Tag},
};

/// Fails if the object that `outcome` shows is another resource's, unless this one is being deleted.
pub async fn settle(
    pass: &mut Pass<'_, '_>,
    inputs: &Inputs,
    outcome: Outcome,
) -> Result<Outcome, Interruption> {
    if pass.draft.is_terminating() {
        return Ok(unless_anothers(pass, inputs, outcome));
    }
    let Err(conflict) = check(pass, inputs, &outcome) else { return Ok(outcome) };
    // If the object goes, this resource must not make an empty one in its place.
    if outcome.exists() && pass.kind.last_seen(&pass.draft).is_none() && inputs.former.is_none() {
        pass.kind.annotate_as_seen(&mut pass.draft);
        pass.save().await?;
    }
    Err(Failure::of(events::CANNOT_OBSERVE)(conflict))
}

/// For a resource that is being deleted. If the object is a rival's, there is nothing for it to delete or to keep.
pub fn unless_anothers(pass: &mut Pass, inputs: &Inputs, mut outcome: Outcome) -> Outcome {
    if check(pass, inputs, &outcome).is_ok() {
        return outcome;
    }
    (outcome.resource.status.operation, outcome.resource.status.at_provider) = (None, None);
    Outcome::new(outcome.resource, Observation::Absent)
}

/// Going by the status alone.
pub fn has_rival(pass: &mut Pass, inputs: &Inputs) -> bool {
    check(pass, inputs, &Outcome::new(pass.draft.clone(), Observation::Absent)).is_err()
}

fn check(pass: &mut Pass, inputs: &Inputs, outcome: &Outcome) -> Result<()> {
    let Some(claim) = pass.kind.claim(&outcome.resource) else { return Ok(()) };
    let tags = outcome.observation.state().map_or(&[][..], |state| &state.tags);
    for key in pass.context.cache.mirror.stake_claim(pass.view.key, &claim) {
        let rival = live_rival(pass, inputs, &key, &claim);
        if rival.is_some_and(|rival| {
            rank(pass.kind, &rival, inputs, tags) < rank(pass.kind, &pass.draft, inputs, tags)
        }) {
            let problem = format!(
                "{key} already manages the same external resource; delete this resource, or delete that one to hand \
                 the external resource over"
            );
            return Err(Reason::Conflict.because(problem));
        }
    }
    Ok(())
}

/// The lowest stands. The resource that has the object keeps it, whatever the tags say. If both have lost their status,
/// one that asks for the object comes before one that only has the name that the object was made for.
fn rank(kind: &Kind, resource: &Resource, inputs: &Inputs, tags: &[Tag]) -> impl Ord + use<> {
    let lacks_tag = inputs.owner(resource).standing(tags) != Standing::Own;
    let is_moving_in = kind.displacement(resource, None).is_some();
    let created = resource.metadata.creation_timestamp.as_ref().map(|time| time.0);
    let has_never_seen_it = resource.status.at_provider.is_none() && resource.status.operation.is_none();
    let asks_for_it =
        kind.names_its_object(resource) || resource.metadata.finalizers.iter().flatten().count() > 0;
    (
        has_never_seen_it || is_moving_in,
        !asks_for_it,
        lacks_tag,
        is_moving_in,
        created,
        resource.namespace().to_owned(),
        resource.name().to_owned(),
    )
}

/// The resource at `key`, if it uses the same back end and its references still lead to the same claim.
fn live_rival(pass: &mut Pass, inputs: &Inputs, key: &Key, claim: &str) -> Option<Resource> {
    let (catalog, kind) = (&pass.context.catalog, pass.kind);
    let mut rival = pass.view.resource(key).ok()??;
    for reference in kind.about.references {
        let value = match resolve(catalog, pass.view, &rival, reference) {
            Ok(Some(value)) => Some(value),
            Err(error) if error.reason == Reason::NotAllowed && !reference.is_origin => return None,
            Ok(None) | Err(_) => last_resolved(&rival, reference),
        };
        rival.status.references.extend(value.map(|value| (reference.field.into(), value)));
    }
    let has_same_claim = match kind.claim(&rival) {
        Some(theirs) => theirs == claim,
        // A neighbour that has staked its claim in a pass may not have stored its status yet.
        None => key.namespace() == pass.view.key.namespace(),
    };
    (has_same_claim && pass.context.address_of(kind, key) == inputs.address(pass)).then_some(rival)
}
