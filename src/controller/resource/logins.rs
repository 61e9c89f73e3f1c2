//! Keeping a login's entry in its parent's [`Logins`]. The parent's own passes do the locking that an entry asks for.

use serde_json::json;

use super::{
    events,
    failure::{Failure, Interruption},
    gather::Inputs,
    parent::{self, Parent},
    pass::Pass,
    rivals, status, ties,
};
use crate::{
    api::{self, LoginEntry, LoginState, Logins, Policy, Resource, Snapshot},
    cluster::{Collection, credential},
    controller::cache::Topic,
    lifecycle::{Kind, Reason},
};

/// Whether the spec makes the object a copy or a replica of another, and it has logins.
fn has_origin(kind: &Kind, resource: &Resource) -> bool {
    let is_given =
        kind.about.references.iter().any(|it| it.is_origin && !it.given_in(&resource.spec).is_null());
    is_given && kind.about.credential.is_some()
}

/// What must not work in a copy: the logins that its namespace has ended in the source, or has given another credential
/// since, and those that the source's guests had when it was made.
/// What a guest does in the source afterwards is no concern of the copy's.
pub fn ended_in_origins(pass: &mut Pass) -> Vec<String> {
    if !has_origin(pass.kind, &pass.draft) {
        return Vec::new();
    }
    let (here, is_new) = (pass.draft.namespace(), !Logins::of(&pass.draft).has_inherited);
    let neighbours = ties::parsed(pass.view.about(Topic::ListingLogins(Collection::of(pass.kind), here)));
    let entries =
        neighbours.filter(|it| it.name() != pass.draft.name()).flat_map(|it| Logins::of(&it).entries);
    let counts = |it: &LoginEntry| if it.namespace == here { it.state != LoginState::Open } else { is_new };
    let ended: Vec<_> = entries.filter(counts).map(|it| it.id).collect();
    [ended, changed_since_snapshot(pass)].concat()
}

fn changed_since_snapshot(pass: &mut Pass) -> Vec<String> {
    let Some(Snapshot { instance, at }) = Logins::of(&pass.draft).snapshot else { return Vec::new() };
    let logins = ties::parsed(pass.view.about(Topic::CredentialsIn(pass.draft.namespace(), &instance)));
    let changed = |login: Resource| {
        let kind = pass.context.catalog.kind_of(&login).ok()?;
        kind.object_of(&login)
            .filter(|_| credential::record_of(kind, &login).and_then(|it| it.changed_at) > Some(at))
    };
    logins.filter_map(changed).collect()
}

fn may_write(login: &Resource) -> bool {
    login.may(Policy::Create) || login.may(Policy::Update)
}

fn entry_in(parent: &Parent, kind: &Kind, login: &Resource) -> Option<LoginEntry> {
    Logins::of(&parent.resource).get(&kind.object_of(login)?).cloned()
}

fn state_in(parent: &Resource, id: &str) -> Option<LoginState> {
    Logins::of(parent).get(id).map(|entry| entry.state)
}

/// For before a login is observed. If it has been locked, its credential must be set again.
pub async fn read_parent(pass: &mut Pass<'_, '_>) -> Result<Option<Parent>, Interruption> {
    let Some(id) = parent::reference(pass.kind).and_then(|_| pass.kind.object_of(&pass.draft)) else {
        return Ok(None);
    };
    // The parent's other changes wake its referrers, and those of its list do not.
    pass.view.about(Topic::EndingLogin(&id));
    let Some(parent) = Parent::of(pass) else { return Ok(None) };
    let has_credential = credential::name_of(pass.kind, &pass.draft).is_some();
    let state = state_in(&parent.resource, &id).filter(|_| has_credential);
    if state.is_some_and(|it| it != LoginState::Open) && !pass.draft.is_terminating() {
        confirm_entry(pass, &parent, &id).await?;
    }
    match state {
        Some(LoginState::Locking) => {
            let why = format!("{} is locking this login", parent.key);
            status::set_not_ready(&mut pass.draft, &why);
            return Err(Failure::of(events::CANNOT_RESOLVE)(Reason::Busy.because(why)));
        }
        Some(LoginState::Locked | LoginState::Deleted) => pass.kind.note_credential_locked(&mut pass.draft),
        Some(LoginState::Open) | None => {}
    }
    Ok(Some(parent))
}

/// While a watch catches up, the mirror may show the end of a login that has since been opened again. Going by that
/// would take a credential that works for one that does not.
async fn confirm_entry(pass: &Pass<'_, '_>, parent: &Parent, id: &str) -> Result<(), Interruption> {
    let live = pass.context.cache.cluster.get_metadata(&parent.key).await;
    let metadata = live.map_err(Failure::of(events::CANNOT_RESOLVE))?.unwrap_or_default();
    let is_same =
        state_in(&Resource { metadata, ..parent.resource.clone() }, id) == state_in(&parent.resource, id);
    if is_same { Ok(()) } else { Err(Interruption::Outdated) }
}

/// For before the resource's write, once it is known to have no rival. A guest is listed so that it can be locked. In a
/// copy, each login is listed so that it is not locked for what has happened in the source; and in an instance that has
/// guests, so that it is not reported as unknown.
pub async fn enter(pass: &mut Pass<'_, '_>, parent: &Parent) -> Result<(), Interruption> {
    let (resource, entry) = (&pass.draft, entry_in(parent, pass.kind, &pass.draft));
    let may_write = may_write(resource);
    let is_due = match &entry {
        Some(entry) => {
            may_write
                && (entry.state != LoginState::Open
                    || entry.namespace != resource.namespace()
                    || entry.is_only_observed)
        }
        None if resource.namespace() != parent.resource.namespace() => may_write,
        None => {
            api::admitted_namespaces(&parent.resource).next().is_some()
                || Logins::of(&parent.resource).is_shared
                || Parent::kind(pass).is_some_and(|kind| has_origin(kind, &parent.resource))
        }
    };
    if !is_due || resource.is_terminating() || pass.context.options.read_only {
        return Ok(());
    }
    // Once the entry is open, only the status says that the credential must be set again.
    if entry.is_some() {
        pass.save_status().await?;
    }
    store(pass, parent, pass.kind.object_of(&pass.draft), LoginState::Open).await
}

/// For a login that is being deleted, so that no backup brings it back.
pub async fn note_deletion(pass: &mut Pass<'_, '_>, inputs: &Inputs) -> Result<(), Interruption> {
    let Some(parent) = &inputs.parent else { return Ok(()) };
    let is_noted = entry_in(parent, pass.kind, &pass.draft).is_some_and(|it| it.state != LoginState::Open);
    let has_it =
        pass.draft.status.at_provider.is_some() && pass.kind.displacement(&pass.draft, None).is_none();
    if is_noted || !has_it || rivals::has_rival(pass, inputs) {
        return Ok(());
    }
    pass.confirm().await?;
    store(pass, parent, pass.kind.object_of(&pass.draft), LoginState::Deleted).await
}

/// Fails if the parent has changed since the pass read it.
pub async fn store(
    pass: &Pass<'_, '_>,
    parent: &Parent,
    id: Option<String>,
    state: LoginState,
) -> Result<(), Interruption> {
    let (mut edited, mut logins) = (parent.resource.clone(), Logins::of(&parent.resource));
    let (namespace, is_only_observed) =
        (pass.draft.namespace().into(), state == LoginState::Open && !may_write(&pass.draft));
    let Some(entry) = id.map(|id| LoginEntry { id, namespace, state, is_only_observed }) else {
        return Ok(());
    };
    if logins.get(&entry.id) == Some(&entry) {
        return Ok(());
    }
    let is_guests_new_login = state == LoginState::Open && entry.namespace != edited.namespace();
    if !logins.put(entry, edited.namespace()) && is_guests_new_login {
        let problem = format!(
            "{} has as many guests' logins as it can keep track of; use another instance",
            parent.key
        );
        return Err(Failure::of(events::CANNOT_SAVE)(Reason::OverLimit.because(problem)));
    }
    logins.store_in(&mut edited);
    let (version, fields) = (
        edited.metadata.resource_version.unwrap_or_default(),
        [("/metadata/annotations", json!(edited.metadata.annotations))],
    );
    let stored = pass.context.cache.cluster.set_fields(&parent.key, &version, &fields).await;
    stored.map_err(Failure::of(events::CANNOT_SAVE))?.map(drop).ok_or(Interruption::Outdated)
}
