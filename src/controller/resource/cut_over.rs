//! Locking a login in the parent that its resource has left, so that a pod with the old Secret fails, and does not
//! write into the past.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{
    events,
    failure::{Failure, Interruption},
    gather::Inputs,
    leaving, logins,
    parent::{self, Holder, Parent},
    pass::Pass,
    replacement::is_replaced,
};
use crate::{
    api::{LoginState, OldPlace, Place, Policies, Policy, Reference, Resolved, Resource, annotation},
    cluster::{Collection, credential},
    engine::Path,
    lifecycle::{Motive, Reason, Request, Result},
};

/// For once the references are resolved. The status has the old place before `lastSeen` moves on.
pub fn note_departure(pass: &mut Pass) {
    let Some(reference) = parent::reference(pass.kind) else { return };
    let Some(now) = pass.draft.referent(reference.field) else { return };
    let old = place_last_seen(pass, reference, |seen| seen != now.value);
    let places = &mut pass.draft.status.left_behind;
    add_if_new(places, old);
    places.retain(|it| it.parent.value != now.value);
}

pub fn add_if_new(places: &mut Vec<OldPlace>, place: Option<OldPlace>) {
    places.extend(place.filter(|new| places.iter().all(|it| it.parent.value != new.parent.value)));
}

/// Where the reference led when the login or the grant was last seen, if that name `is_left`. `None` also if a cut-over
/// could give nothing up there.
pub fn place_last_seen(
    pass: &Pass,
    &Reference { field, is_grant, .. }: &Reference,
    is_left: impl FnOnce(&str) -> bool,
) -> Option<OldPlace> {
    let (resource, seen) = (&pass.draft, &pass.draft.status.last_seen.as_ref()?.place);
    let value = if is_grant { resource.observed(field) } else { seen.parent.as_deref() };
    // Most passes end here, and so read no config.
    let value = value.filter(|it| is_left(it))?;
    let is_same_object = seen.backend == pass.context.address_of(pass.kind, pass.view.key)
        && !pass.kind.is_renamed_since_seen(resource);
    // The draft's policies may be narrowed for this pass, and a later pass would no longer know the place.
    let may_give_up = pass.stored.may(Policy::Update) && !was_only_visited(pass, seen);
    if !is_same_object || !may_give_up {
        return None;
    }
    let recorded = pass.stored.status.references.get(field).filter(|it| it.value == value).cloned();
    let by_name = Resolved { value: value.into(), namespace: resource.namespace().into(), resource: None };
    let (realm, name) = (pass.context.realm_of(pass.kind, pass.view.key), seen.name.clone());
    Some(OldPlace { parent: recorded.unwrap_or(by_name), realm, name, is_locked: false })
}

/// Whether the login that was last seen has kept a credential of its own, as after an edit that led to a stranger's.
fn was_only_visited(pass: &Pass, seen: &Place) -> bool {
    let record = pass.kind.about.credential.as_ref().and_then(|rule| pass.draft.status.credential(rule.name));
    record.and_then(|it| it.place()).is_some_and(|set_at| set_at.parent != seen.parent)
}

/// For once the Secret has switched, or the resource is being deleted.
pub async fn lock_old_places(pass: &mut Pass<'_, '_>, inputs: &Inputs) -> Result<(), Interruption> {
    let places =
        if pass.draft.may(Policy::Update) { pass.draft.status.left_behind.clone() } else { Vec::new() };
    for place in places.into_iter().filter(|it| !it.is_locked) {
        if !try_to_leave(pass, inputs, &place).await? {
            continue;
        }
        pass.draft.status.left_behind.retain(|it| *it != place);
        // A deletion may be blocked with `lastSeen` still at this place, and each retry would note the departure anew.
        if pass.draft.is_terminating() {
            pass.draft.status.left_behind.push(OldPlace { is_locked: true, ..place });
        }
        leaving::annotate(pass);
        pass.save().await?;
    }
    Ok(())
}

/// `false` if there is still something to do at that place in a later pass.
async fn try_to_leave(
    pass: &mut Pass<'_, '_>,
    inputs: &Inputs,
    old: &OldPlace,
) -> Result<bool, Interruption> {
    // The config now leads to another project, where the same names are somebody else's.
    let realm = pass.context.catalog.realm(pass.kind.name().backend, &inputs.connection.config);
    if old.realm.is_some() && old.realm != realm {
        return Ok(true);
    }
    let place = &old.parent;
    let (mut login, parent) = (as_at(pass, place), Parent::at(pass, place));
    if parent.is_none() && awaits_host(pass, place) {
        return Ok(false);
    }
    if let Some(name) = &old.name {
        login.annotate(annotation::EXTERNAL_NAME, name);
    }
    let id = pass.kind.object_of(&login);
    let holder = parent.as_ref().zip(id.as_ref()).map(|(it, id)| it.holder_of(pass, id));
    if holder == Some(Holder::AnotherNamespace) || !is_to_be_locked(pass, inputs, place, parent.as_ref()) {
        return Ok(true);
    }
    pass.confirm().await?;
    let obstacle = obstacle_to_lock(pass, inputs, holder);
    let state = lock(pass, inputs, login, obstacle.as_deref()).await.map_err(|error| {
        Failure::of(events::CANNOT_UPDATE)(
            error.context(format_args!("its login in {} is still open", place.value)),
        )
    })?;
    let will_be_locked =
        obstacle.is_none() && parent.as_ref().is_some_and(|it| it.resource.may(Policy::Update));
    if state == LoginState::Locking && !will_be_locked {
        return Ok(false);
    }
    if let Some(parent) = parent.as_ref().filter(|_| holder != Some(Holder::Unlisted)) {
        logins::store(pass, parent, id, state).await?;
    }
    Ok(true)
}

/// After a restore or a replace, another namespace's resource may not have found its object yet, and so cannot show its consent.
fn awaits_host(pass: &mut Pass, place: &Resolved) -> bool {
    let Some((kind, name)) = Parent::kind(pass).zip(place.resource.as_ref()) else { return false };
    let host = pass.view.resource(&Collection::of(kind).key(&place.namespace, name)).ok().flatten();
    place.namespace != pass.draft.namespace()
        && host.is_some_and(|it| it.status.last_seen.is_none() || is_replaced(&it))
}

/// Undoing the edit can unlock only a login whose credential the provider holds.
fn may_lock(pass: &Pass, inputs: &Inputs) -> bool {
    inputs.credential.published().is_some() || pass.draft.is_terminating()
}

fn is_to_be_locked(pass: &Pass, inputs: &Inputs, place: &Resolved, parent: Option<&Parent>) -> bool {
    // Without consent, the owner's resource has locked it.
    let has_consent = parent.map_or(place.namespace == pass.draft.namespace(), |it| it.admits(pass));
    // After a switchover it is the very login that is in use.
    let is_replica = parent.zip(Parent::kind(pass)).is_some_and(|(it, kind)| !kind.holds_data(&it.resource));
    let leads_apps = may_lock(pass, inputs) || pass.draft.spec.write_connection_secret_to_ref.is_some();
    has_consent && !is_replica && leads_apps
}

/// Why the provider must not lock the login, and what to do instead.
fn obstacle_to_lock(pass: &Pass, inputs: &Inputs, holder: Option<Holder>) -> Option<String> {
    if holder == Some(Holder::Unlisted) {
        return Some(format!(
            "that instance's annotation {} does not list it, so it may be somebody else's; undo the edit until this resource is Ready and then repeat it, or delete the login there",
            annotation::LOGINS
        ));
    }
    let name = credential::name_of(pass.kind, &pass.draft).unwrap_or("credential");
    (!may_lock(pass, inputs)).then(|| format!(
        "the provider has no {name} for it, and so could not undo a lock; stop or delete that instance, or delete the login there"
    ))
}

/// `Locking` means that the place takes no lock now, as when it is stopped. With an obstacle, the login must be gone.
async fn lock(
    pass: &Pass<'_, '_>,
    inputs: &Inputs,
    login: Resource,
    obstacle: Option<&str>,
) -> Result<LoginState> {
    let (lifecycle, request) = (&pass.context.lifecycle, Request::new(login, inputs.connection.clone()));
    let locked = match obstacle {
        None => lifecycle.close(request.because_of(Motive::CutOver)).await.map(drop),
        Some(obstacle) => match lifecycle.observe(request).await {
            Ok(outcome) if outcome.exists() => Err(Reason::Refused.because(obstacle)),
            observed => observed.map(drop),
        },
    };
    match locked.map_err(|error| (error.reason, error)) {
        Ok(()) => Ok(LoginState::Locked),
        Err((Reason::WaitingForReference, _)) => Ok(LoginState::Locking),
        // An old place that refuses must not hold up a deletion for ever.
        Err((Reason::DeletionBlocked, _)) if pass.draft.is_terminating() => Ok(LoginState::Locking),
        Err((_, error)) => Err(error),
    }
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
