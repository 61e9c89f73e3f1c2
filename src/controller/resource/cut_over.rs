//! Locking a login in the parent that its resource has left, so that a pod with the old Secret fails, and does not
//! write into the past.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{
    events,
    failure::{Failure, Interruption},
    gather::Inputs,
    logins,
    parent::{self, Parent},
    pass::Pass,
    ties,
};
use crate::{
    api::{LoginState, Policies, Policy, Resolved, Resource},
    cluster::credential,
    engine::Path,
    lifecycle::{Offer, Reason, Request, Result},
};

/// For once the references are resolved. The status has the old place before `lastSeen` moves on.
pub fn note_departure(pass: &mut Pass) {
    let Some(field) = parent::reference(pass.kind).map(|it| it.field) else { return };
    let (resource, address) = (&mut pass.draft, pass.context.address_of(pass.kind, pass.view.key));
    let Some(now) = resource.referent(field) else { return };
    let seen = resource.status.last_seen.as_ref().map(|seen| &seen.place);
    let is_same_login =
        seen.is_some_and(|it| it.backend == address) && !pass.kind.is_renamed_since_seen(resource);
    let old = seen.and_then(|it| it.parent.clone()).filter(|_| is_same_login && resource.may(Policy::Update));
    if let Some(value) = old.filter(|old| resource.status.left_behind.iter().all(|it| it.value != *old)) {
        let recorded = pass.stored.status.references.get(field).filter(|it| it.value == value).cloned();
        let by_name = Resolved { value, namespace: resource.namespace().into(), resource: None };
        resource.status.left_behind.push(recorded.unwrap_or(by_name));
    }
    resource.status.left_behind.retain(|it| it.value != now.value);
}

/// For once the Secret has switched, or the resource is being deleted.
pub async fn lock_old_places(pass: &mut Pass<'_, '_>, inputs: &Inputs) -> Result<(), Interruption> {
    for place in pass.draft.status.left_behind.clone() {
        if pass.draft.may(Policy::Update) && lock_at(pass, inputs, &place).await? {
            pass.draft.status.left_behind.retain(|it| *it != place);
        }
    }
    Ok(())
}

/// `false` if the place is stopped, and has no resource that would lock the login when it runs again.
async fn lock_at(pass: &mut Pass<'_, '_>, inputs: &Inputs, place: &Resolved) -> Result<bool, Interruption> {
    let (login, parent) = (as_at(pass, place), Parent::at(pass, place));
    let has_consent = parent.as_ref().map_or(place.namespace == login.namespace(), |it| it.admits(pass));
    let is_replica =
        parent.as_ref().zip(Parent::kind(pass)).is_some_and(|(it, kind)| !kind.holds_data(&it.resource));
    let is_taken = ties::claimants(pass, &login).any(|it| it.metadata.uid != login.metadata.uid);
    // Undoing the edit can unlock only a login whose credential the provider holds.
    let is_held = matches!(inputs.credential, Offer::Given(_) | Offer::Generated { published: Some(_), .. });
    let may_lock = is_held || pass.draft.is_terminating();
    let has_no_secret_to_switch = !may_lock && login.spec.write_connection_secret_to_ref.is_none();
    if !has_consent || is_replica || is_taken || has_no_secret_to_switch {
        return Ok(true);
    }
    pass.confirm().await?;
    let (id, failed) = (pass.kind.object_of(&login), Failure::of(events::CANNOT_UPDATE));
    let request = Request::new(login, inputs.connection.clone());
    let locked = match may_lock {
        true => pass.context.lifecycle.close(request).await.map(drop),
        false => pass.context.lifecycle.observe(request).await.and_then(|it| check_gone(pass, it.exists())),
    };
    let (state, is_done) = match locked {
        Ok(()) => (LoginState::Locked, true),
        Err(error) if error.reason == Reason::WaitingForReference => (
            LoginState::Locking,
            may_lock && parent.as_ref().is_some_and(|it| it.resource.may(Policy::Update)),
        ),
        // An old place that refuses must not hold up a deletion for ever.
        Err(error) if pass.draft.is_terminating() && error.reason == Reason::DeletionBlocked => {
            (LoginState::Locking, true)
        }
        Err(error) => {
            return Err(failed(error.context(format_args!("its login in {} is still open", place.value))));
        }
    };
    if let Some(parent) = parent.filter(|_| is_done) {
        logins::store(pass, &parent, id, state).await?;
    }
    Ok(is_done)
}

fn check_gone(pass: &Pass, exists: bool) -> Result<()> {
    if !exists {
        return Ok(());
    }
    let name = credential::name_of(pass.kind, &pass.draft).unwrap_or("credential");
    Err(Reason::Refused.because(format!(
        "the provider has no {name} for it, and so could not undo a lock; stop or delete that instance, or delete the login there"
    )))
}

/// The resource as if it were being deleted at `place`, with nothing remembered of any other.
pub fn as_at(pass: &Pass, place: &Resolved) -> Resource {
    let mut login = Resource { status: Default::default(), ..pass.draft.clone() };
    login.spec.management_policies = Policies::default();
    login.metadata.deletion_timestamp = Some(Time(Timestamp::now()));
    if let Some(reference) = parent::reference(pass.kind) {
        Path::from(reference.field).set_in(&mut login.spec.for_provider, None);
        login.status.references.insert(reference.field.into(), place.clone());
    }
    login
}
