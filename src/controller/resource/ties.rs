//! What the cluster has around a deleted resource: its heirs, its parent and its contents.

use serde_json::Value;

use super::pass::Pass;
use crate::{
    api::{self, Condition, DeletedResource, KeepDeleted, Reference, Resolved, Resource},
    cluster::{Collection, references},
    controller::cache::Topic,
    lifecycle::{Kind, Reason},
};

/// Whether the object is being renamed or moved, by itself or with its parent.
pub fn is_changing_hands(pass: &mut Pass) -> bool {
    pass.draft.move_to().is_some()
        || !waiting_heirs(pass).is_empty()
        || live_parents(pass).iter().any(|parent| parent.move_to().is_some())
        || kept_parents(pass).iter().any(|parent| parent.spec.move_to.is_some())
}

/// Whether a resource of this namespace is about to take the object.
pub fn has_heir_here(pass: &Pass) -> bool {
    waiting_heirs(pass).iter().any(|heir| heir.namespace() == pass.draft.namespace() && !heir.is_paused())
}

/// The resources that ask for the object, by `moved-from` or by naming it, and may have it.
fn waiting_heirs(pass: &Pass) -> Vec<Resource> {
    let (kind, old) = (pass.kind, &pass.draft);
    let rivals = claimants(pass, old)
        .filter(|it| kind.names_its_object(it) && kind.may_move(it, old.namespace(), old.move_to()));
    let is_waiting = |it: &Resource| !it.is_terminating() && it.status.at_provider.is_none();
    rivals.chain(heirs(pass, old, old.move_to())).filter(is_waiting).collect()
}

/// The live resources that mean the same object as `old`.
pub fn claimants(pass: &Pass, old: &Resource) -> impl Iterator<Item = Resource> + use<> {
    let (collection, mirror) = (Collection::of(pass.kind), &pass.context.cache.mirror);
    let keys = pass.kind.claim(old).map(|claim| mirror.claimants(collection, &claim)).unwrap_or_default();
    parsed(keys.iter().filter_map(|key| mirror.peek(key)).collect())
}

/// The live resources whose `moved-from` names `old`, and that may have its object.
pub fn heirs(pass: &Pass, old: &Resource, consent: Option<&str>) -> Vec<Resource> {
    let heirs = pass.context.cache.mirror.about(Topic::HeirsOf(Collection::of(pass.kind), old.full_name()));
    parsed(heirs).filter(|heir| pass.kind.may_move(heir, old.namespace(), consent)).collect()
}

/// Those that fit our types.
pub fn parsed(objects: Vec<Value>) -> impl Iterator<Item = Resource> {
    objects.into_iter().filter_map(|object| api::parse("", &object).ok())
}

pub fn is_parent_kept(pass: &mut Pass) -> bool {
    !kept_parents(pass).is_empty()
}

/// What the status recorded. Once the owner has deleted a guest's parent, the parent's record holds the consent.
pub fn recorded_with_consent(pass: &mut Pass, reference: &Reference) -> Option<Resolved> {
    let mut resolved = references::last_resolved(&pass.draft, reference)?;
    let records = kept_parent(pass, reference);
    let mut parents = records.iter().map(DeletedResource::resource);
    if let Some(parent) =
        parents.find(|it| it.external_name() == Some(&resolved.value) && api::admits(it, &resolved.namespace))
    {
        resolved.namespace = parent.namespace().into();
    }
    Some(resolved)
}

/// See [`crate::lifecycle::Request::taken_claims`]. A rival that is only waiting for an object has not taken it.
pub fn taken_claims(pass: &Pass) -> Vec<String> {
    let (kind, mirror) = (pass.kind, &pass.context.cache.mirror);
    let is_taken = |object: &String| {
        let claimants = mirror.claimants(Collection::of(kind), &kind.claim_on(object, &pass.draft));
        let others = claimants.iter().filter(|key| *key != pass.view.key).filter_map(|key| mirror.peek(key));
        parsed(others.collect()).any(|other| kind.object_of(&other).as_ref() == Some(object))
    };
    (kind.about.former_claims)(&pass.draft).into_iter().filter(is_taken).collect()
}

/// A grant lives in nothing: it ends when its target is closed.
fn lives_in(reference: &Reference) -> bool {
    reference.is_parent() && !reference.is_grant
}

fn live_parents(pass: &mut Pass) -> Vec<Resource> {
    let references = pass.kind.about.references.iter().filter(|it| lives_in(it));
    let parent = |reference| {
        let key = references::target_key(&pass.context.catalog, &pass.draft, reference).ok()??;
        pass.view.resource(&key).ok()?
    };
    references.filter_map(parent).collect()
}

fn kept_parents(pass: &mut Pass) -> Vec<DeletedResource> {
    pass.kind.about.references.iter().flat_map(|reference| kept_parent(pass, reference)).collect()
}

fn kept_parent(pass: &mut Pass, reference: &Reference) -> Vec<DeletedResource> {
    let kind = references::target_kind(&pass.context.catalog, &pass.draft, reference).ok();
    let parent = pass.draft.referent(reference.field).filter(|_| lives_in(reference));
    let Some((kind, parent)) = kind.zip(parent) else { return Vec::new() };
    DeletedResource::all_in(&pass.view.about(Topic::RecordsNamed(Collection::of(kind), &parent.value)))
}

/// Whether a resource in the object is being deleted and is getting on with it. A closed object may take no more calls.
pub fn has_contents_to_delete(pass: &mut Pass) -> bool {
    referrers(pass, |reference| !reference.is_grant).iter().any(|(kind, child)| {
        // An outage passes too, and closing the object during one would shut the child in.
        let is_getting_on = child.status.conditions.get(Condition::SYNCED).is_some_and(|synced| {
            synced.is_success_or_waiting() || synced.reason == Reason::Unavailable.in_conditions()
        });
        child.is_terminating() && !kind.holds_data(child) && is_getting_on
    })
}

/// Whether data in the object has a `keepDeleted` of its own that is not zero.
pub fn has_contents_with_own_time(pass: &mut Pass) -> bool {
    let (live, kept) = (live_contents(pass), kept_contents(pass));
    let mut contents = live.iter().chain(kept.iter().map(DeletedResource::resource));
    let is_zero = |time| KeepDeleted::first_of([Some(time), None]).is_zero();
    contents.any(|child| child.spec.keep_deleted.as_ref().is_some_and(|time| !is_zero(time)))
}

/// The namespace's resources whose data would go with the object.
pub fn live_contents(pass: &mut Pass) -> Vec<Resource> {
    let children = referrers(pass, Reference::is_parent).into_iter();
    let has_data = |(kind, child): &(&Kind, Resource)| {
        kind.loses_data_with_parent(child) && child.status.at_provider.is_some()
    };
    children.filter(has_data).map(|(_, child)| child).collect()
}

/// The records whose data would go with the object.
pub fn kept_contents(pass: &mut Pass) -> Vec<DeletedResource> {
    let Some(name) = pass.draft.external_name() else { return Vec::new() };
    let backend = |it: &Resource| it.status.last_seen.as_ref().and_then(|seen| seen.place.backend.clone());
    let mut records = DeletedResource::all_in(&pass.view.about(Topic::RecordsWithin(name)));
    records.retain(|record| {
        let child = record.resource();
        api::admits(&pass.draft, child.namespace()) && backend(child) == backend(&pass.draft)
    });
    records
}

/// The namespace's resources that refer to the object by such a reference.
fn referrers<'a>(pass: &mut Pass<'a, '_>, counts: fn(&Reference) -> bool) -> Vec<(&'a Kind, Resource)> {
    let (name, mut found) = (pass.kind.name(), Vec::new());
    for kind in pass.context.catalog.kinds().iter().filter(|kind| kind.name().backend == name.backend) {
        let references: Vec<_> =
            kind.about.references.iter().filter(|it| it.target == name.kind && counts(it)).collect();
        if references.is_empty() {
            continue;
        }
        let objects =
            pass.view.list(&Collection::of(kind).key(pass.draft.namespace(), "")).unwrap_or_default();
        let refers_here = |child: &Resource| {
            let mut referents = references.iter().filter_map(|it| child.referent(it.field));
            referents.any(|it| Some(&*it.value) == pass.draft.external_name())
        };
        found.extend(parsed(objects).filter(refers_here).map(|child| (kind, child)));
    }
    found
}
