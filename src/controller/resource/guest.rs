//! A guest is a resource that reaches another namespace's object by its owner's consent.

use super::{
    cut_over, events,
    failure::{Failure, Interruption},
    logins,
    parent::{self, Parent},
    pass::Pass,
    references::is_still_meant,
    status::set_not_ready,
    ties,
};
use crate::{
    api::{self, LoginState, Logins, Policies, Policy, Reference},
    cluster::{
        Collection,
        references::{last_resolved, target_kind},
    },
    lifecycle::{Connection, Motive, Reason, Request},
};

/// Whether a pass that has failed for this reason is to [`give_up_access`]. A guest that waits for a referent is
/// not asked about its consent in the usual way, since its reference may lead elsewhere by now.
pub fn may_have_lost_consent(pass: &mut Pass, reason: Reason) -> bool {
    let grant = pass.kind.about.references.iter().find(|it| grants_access(pass, it));
    reason == Reason::NotAllowed
        || reason == Reason::WaitingForReference
            && grant.is_some_and(|it| is_admitted_where_recorded(pass, it) == Some(false))
}

/// A guest whose Synced reason is `NotAllowed` has no access left. The owner's resource revokes it too, but that
/// may be only observing, or gone. So the guest deletes its own grant first, whatever its policies.
pub async fn give_up_access(pass: &mut Pass<'_, '_>, connection: Connection) -> Result<(), Interruption> {
    if pass.draft.status.last_seen.is_none() || pass.context.options.read_only {
        return Ok(());
    }
    let references = pass.kind.about.references;
    let Some(grant) = references.iter().find(|it| grants_access(pass, it)) else {
        return lock_own_login(pass, connection).await;
    };
    if is_cut_over_refused(pass, grant) {
        return Ok(());
    }
    let mut resource = pass.draft.clone();
    resource.spec.management_policies = Policies::default();
    for reference in references {
        let last = last_resolved(&pass.draft, reference);
        resource.status.references.extend(last.map(|last| (reference.field.into(), last)));
    }
    let request = Request { taken_claims: ties::taken_claims(pass), ..Request::new(resource, connection) };
    let outcome = pass.context.lifecycle.delete(request.because_of(Motive::ConsentEnded)).await;
    let status = outcome.map_err(Failure::of_call(events::CANNOT_DELETE, "revoke"))?.resource.status;
    (pass.draft.status.at_provider, pass.draft.status.last_seen) = (status.at_provider, status.last_seen);
    set_not_ready(&mut pass.draft, "its grant has been revoked, since it is no longer allowed");
    Ok(())
}

/// Only if the owner's resource may not lock it. The owner's list proves that the login is this namespace's.
async fn lock_own_login(pass: &mut Pass<'_, '_>, connection: Connection) -> Result<(), Interruption> {
    let place =
        parent::reference(pass.kind).and_then(|it| pass.draft.status.references.get(it.field)).cloned();
    let Some((parent, place)) = place.and_then(|place| Some((Parent::at(pass, &place)?, place))) else {
        return Ok(());
    };
    let login = cut_over::as_at(pass, &place);
    let (id, logins) = (pass.kind.object_of(&login), Logins::of(&parent.resource));
    let entry = id.as_ref().and_then(|id| logins.get(id));
    let is_open = entry.is_some_and(|it| it.state.may_still_work() && it.namespace == login.namespace());
    if !is_open || parent.admits(pass) || parent.resource.may(Policy::Update) {
        return Ok(());
    }
    pass.kind.note_credential_locked(&mut pass.draft);
    pass.save_status().await?;
    let locked =
        pass.context.lifecycle.close(Request::new(login, connection).because_of(Motive::ConsentEnded)).await;
    locked.map_err(Failure::of_call(events::CANNOT_UPDATE, "lock"))?;
    logins::store(pass, &parent, id, LoginState::Locked).await
}

/// Whether the refusal is of a new place that the grant has not got to. It then keeps the place that it has.
fn is_cut_over_refused(pass: &mut Pass, reference: &Reference) -> bool {
    let (resource, field) = (&pass.draft, reference.field);
    let Some(recorded) = resource.status.references.get(field).cloned() else { return false };
    if resource.observed(field).is_some_and(|seen| seen != recorded.value) {
        return true;
    }
    !is_still_meant(resource, reference, &recorded)
        && is_admitted_where_recorded(pass, reference) == Some(true)
}

/// Whether the resource that the reference last led to is there, and admits this one. `None` if that cannot be told.
fn is_admitted_where_recorded(pass: &mut Pass, reference: &Reference) -> Option<bool> {
    let recorded = pass.draft.status.references.get(reference.field)?;
    let targets = Collection::of(target_kind(&pass.context.catalog, &pass.draft, reference).ok()?);
    let host = pass.view.resource(&targets.key(&recorded.namespace, recorded.resource.as_ref()?)).ok()?;
    Some(host.is_some_and(|it| api::admits(&it, pass.draft.namespace())))
}

/// Whether the reference has been a way into another namespace's object.
fn grants_access(pass: &Pass, reference: &Reference) -> bool {
    let resolved = pass.draft.status.references.get(reference.field);
    reference.is_grant && resolved.is_some_and(|it| it.namespace != pass.draft.namespace())
}
