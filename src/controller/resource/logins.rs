//! Keeping a login's entry in its parent's [`Logins`]. The parent's own passes do the locking that an entry asks for.

use serde_json::json;

use super::{
    events,
    failure::{Failure, Interruption},
    parent::Parent,
    pass::Pass,
    status, ties,
};
use crate::{
    api::{LoginEntry, LoginState, Logins, Policy, Resource},
    cluster::{Collection, credential},
    controller::cache::Topic,
    lifecycle::{Kind, Reason},
};

/// Whether the object is, or has been, a copy or a replica of another.
fn has_origin(kind: &Kind, resource: &Resource) -> bool {
    let is_given =
        kind.about.references.iter().any(|it| it.is_origin && !it.given_in(&resource.spec).is_null());
    is_given && kind.about.credential.is_some()
}

/// What must not work in a copy: the logins that its source has ended, and those of its source's guests.
pub fn ended_in_origins(pass: &mut Pass) -> Vec<String> {
    if !has_origin(pass.kind, &pass.draft) {
        return Vec::new();
    }
    let here = pass.draft.namespace();
    let neighbours = ties::parsed(pass.view.about(Topic::ListingLogins(Collection::of(pass.kind), here)));
    let entries =
        neighbours.filter(|it| it.name() != pass.draft.name()).flat_map(|it| Logins::of(&it).entries);
    entries.filter(|it| it.state != LoginState::Open || it.namespace != here).map(|it| it.id).collect()
}

fn entry_in(parent: &Parent, kind: &Kind, login: &Resource) -> Option<LoginEntry> {
    Logins::of(&parent.resource).get(&kind.object_of(login)?).cloned()
}

/// For before the resource is observed. A login that has been locked needs its credential set again.
pub fn heed_lock(pass: &mut Pass, parent: &Parent) -> Result<(), Interruption> {
    if credential::name_of(pass.kind, &pass.draft).is_none() {
        return Ok(());
    }
    match entry_in(parent, pass.kind, &pass.draft).map(|entry| entry.state) {
        Some(LoginState::Locking) => {
            let why = format!("{} is locking this login", parent.key);
            status::set_not_ready(&mut pass.draft, &why);
            return Err(Failure::of(events::CANNOT_RESOLVE)(Reason::Busy.because(why)));
        }
        Some(LoginState::Locked) => pass.kind.note_credential_locked(&mut pass.draft),
        Some(LoginState::Open) | None => {}
    }
    Ok(())
}

/// For before the resource's write, once it is known to have no rival. A guest is listed so that it can be locked. In a
/// copy, each login is listed so that it is not locked for what has happened in the source.
pub async fn enter(pass: &mut Pass<'_, '_>, parent: &Parent) -> Result<(), Interruption> {
    let (resource, entry) = (&pass.draft, entry_in(parent, pass.kind, &pass.draft));
    let is_due = match &entry {
        Some(entry) => entry.state != LoginState::Open || entry.namespace != resource.namespace(),
        None => {
            resource.namespace() != parent.resource.namespace()
                || Parent::kind(pass).is_some_and(|kind| has_origin(kind, &parent.resource))
        }
    };
    if !is_due || resource.is_terminating() || !resource.may(Policy::Create) && !resource.may(Policy::Update)
    {
        return Ok(());
    }
    // Once the entry is open, only the status says that the credential must be set again.
    if entry.is_some() {
        pass.save_status().await?;
    }
    store(pass, parent, pass.kind.object_of(&pass.draft), LoginState::Open).await
}

/// For a login that is being deleted, so that no backup brings it back.
pub async fn note_deletion(pass: &mut Pass<'_, '_>, parent: &Parent) -> Result<(), Interruption> {
    let is_noted = entry_in(parent, pass.kind, &pass.draft).is_some_and(|it| it.state != LoginState::Open);
    if is_noted || pass.draft.status.at_provider.is_none() {
        return Ok(());
    }
    pass.confirm().await?;
    store(pass, parent, pass.kind.object_of(&pass.draft), LoginState::Locked).await
}

/// Fails if the parent has changed since the pass read it.
pub async fn store(
    pass: &Pass<'_, '_>,
    parent: &Parent,
    id: Option<String>,
    state: LoginState,
) -> Result<(), Interruption> {
    let (mut edited, mut logins) = (parent.resource.clone(), Logins::of(&parent.resource));
    let Some(entry) = id.map(|id| LoginEntry { id, namespace: pass.draft.namespace().into(), state }) else {
        return Ok(());
    };
    if logins.get(&entry.id) == Some(&entry) {
        return Ok(());
    }
    logins.put(entry);
    logins.store_in(&mut edited);
    let (version, fields) = (
        edited.metadata.resource_version.unwrap_or_default(),
        [("/metadata/annotations", json!(edited.metadata.annotations))],
    );
    let stored = pass.context.cache.cluster.set_fields(&parent.key, &version, &fields).await;
    stored.map_err(Failure::of(events::CANNOT_SAVE))?.map(drop).ok_or(Interruption::Outdated)
}
