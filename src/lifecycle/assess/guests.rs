//! A guest is a resource that reaches another namespace's object. The host is that object's own resource.

use std::fmt::Display;

use crate::{
    api::{Policy, Resource, annotation},
    lifecycle::{Kind, Reason, Result},
};

/// Refuses a grant that the host could never take back. A guest that only observes makes no grant, and one that has
/// its grant keeps it. `kind` and `name` are the host's.
pub fn check_new_guest(kind: &Kind, host: &Resource, name: impl Display, guest: &Resource) -> Result<()> {
    let is_new = guest.namespace() != host.namespace() && guest.status.last_seen.is_none();
    let may_grant = guest.may(Policy::Create) || guest.may(Policy::Update);
    if is_new && may_grant && may_revoke(kind, host) == Some(false) {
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
    may_have_admitted && may_revoke(kind, host) == Some(true)
}

/// `None` for a kind whose guests are never revoked.
fn may_revoke(kind: &Kind, host: &Resource) -> Option<bool> {
    kind.has_guests.then(|| host.may(Policy::Update))
}
