//! A user whose `access` or `databaseRoles` has left the spec stays without rights. Its spec then looks like that of an
//! unconfined user, and the status can be lost, so an annotation tells the two apart.

use super::User;
use crate::{
    api::{Policy, Resource, annotation::RIGHTS_FROM},
    backends::sql::{host::Host, ownership, parent},
    lifecycle::Call,
};

pub const ACCESS: &str = "access";
pub const ROLES: &str = "databaseRoles";

/// Whether the user has last had its rights from `field`, and the spec gives none now.
pub fn has_lost(resource: &Resource, field: &str) -> bool {
    let is_silent = [ACCESS, ROLES].iter().all(|it| resource.spec.field(it).is_null());
    is_silent && has_rights_from(resource, field)
}

pub fn has_rights_from(resource: &Resource, field: &str) -> bool {
    resource.annotation(RIGHTS_FROM).and_then(|text| text.split_once(':'))
        == Some((field, parent::name_of(resource)))
}

fn note(resource: &mut Resource, field: &str) {
    resource.annotate(RIGHTS_FROM, format!("{field}:{}", parent::name_of(resource)));
}

/// A release that had no annotation said the same in the status.
pub fn migrate(call: &mut Call<User>) {
    if call.memory.left_confined == Some(true) && call.resource.annotation(RIGHTS_FROM).is_none() {
        note(&mut call.resource, ACCESS);
    }
}

/// Has the call go on as if the spec said `access: []`. For a user that has not been seen without rights where it is now.
pub fn assume_no_access(call: &mut Call<User>) {
    if has_lost(&call.resource, ACCESS) && !call.is_deleting {
        call.parameters.access.get_or_insert_default();
    }
}

/// On a shared server, whatever the status and the annotations say.
pub fn keep_confined_if_shared(host: &dyn Host, call: &mut Call<User>) {
    let may_write = call.resource.may(Policy::Create) || call.resource.may(Policy::Update);
    if host.is_shared() && may_write && !call.is_deleting {
        call.parameters.access.get_or_insert_default();
    }
}

pub fn is_access_assumed(call: &Call<User>) -> bool {
    call.resource.spec.field(ACCESS).is_null() && call.parameters.access.as_ref().is_some_and(Vec::is_empty)
}

impl User {
    /// Not before the field has had its effect: removing an `access` that could never be applied leaves the user as it was.
    pub(super) fn note_source_of_rights(&self, call: &mut Call<Self>) {
        if ownership::is_unmarked(&self.user.marking) {
            return;
        }
        if call.parameters.access.is_some() && self.rights.is_some() && !self.is_too_wide() {
            note(&mut call.resource, ACCESS);
        } else if call.parameters.database_roles.is_some() && self.sent_roles.is_some() {
            note(&mut call.resource, ROLES);
        }
    }
}
