//! A guest is a resource that reaches another namespace's object. The host is that object's own resource.

use std::fmt::Display;

use crate::{
    api::{LoginEntry, LoginState, Logins, Policy, Resource, annotation},
    lifecycle::{Kind, Reason, Result},
};

/// Refuses a grant that the host could never take back. A guest that only observes makes no grant, and one that has
/// its grant keeps it. `kind` and `name` are the host's.
pub fn check_new_guest(kind: &Kind, host: &Resource, name: impl Display, guest: &Resource) -> Result<()> {
    let may_grant = guest.may(Policy::Create) || guest.may(Policy::Update);
    if may_grant && guest.status.last_seen.is_none() {
        check_revocable(kind, host, name, guest)
    } else {
        Ok(())
    }
}

/// The same just before a create, whatever the guest's status says: its tenant may have written that.
pub fn check_revocable(kind: &Kind, host: &Resource, name: impl Display, guest: &Resource) -> Result<()> {
    if guest.namespace() != host.namespace() && may_revoke(kind, host) == Some(false) {
        return Err(Reason::NotAllowed.because(format!(
            "{name} could never revoke this grant; its owner can add Update to its spec.managementPolicies"
        )));
    }
    Ok(())
}

/// An object that is kept would otherwise stay open to its guests, with no resource left to shut them out.
pub fn may_have_guests_to_revoke(kind: &Kind, host: &Resource) -> bool {
    let may_have_admitted = host.status.may_have_guests
        || host.annotation(annotation::ALLOWED_NAMESPACES).is_some()
        || !host.has_status_for_current_annotations();
    let is_guests = |it: &LoginEntry| it.state != LoginState::Locked && it.namespace != host.namespace();
    may_have_admitted && may_revoke(kind, host) == Some(true)
        || host.may(Policy::Update) && Logins::of(host).entries.iter().any(is_guests)
}

/// `None` for a kind whose guests are never revoked.
fn may_revoke(kind: &Kind, host: &Resource) -> Option<bool> {
    kind.has_guests.then(|| host.may(Policy::Update))
}
