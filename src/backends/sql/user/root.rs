//! A User may name the instance's root user. It must not take that from the instance's own resource.

use super::User;
use crate::{
    api::{Policy, Resource},
    backends::sql::parent,
    lifecycle::{Borrowed, Call, Error, Reason, Result},
};

/// Which of the two is root depends on the engine, which the spec does not show.
pub fn may_be_named(resource: &Resource) -> bool {
    matches!(parent::name_of(resource), "postgres" | "root")
}

pub fn check(call: &Call<User>) -> Result<()> {
    if call.is_deleting {
        return Ok(());
    }
    if call.parameters.access.is_some() || call.parameters.rotation.is_some() {
        let problem = "access and rotation are not for the instance's root user; choose another name";
        return Err(Error::invalid("spec.forProvider", problem));
    }
    let would_replace_password = matches!(&call.borrowed, Borrowed::Lent { value, .. } if Some(value) != call.credential.value.as_ref());
    if call.resource.may(Policy::Update) && (call.resource.is_guest_by("instance") || would_replace_password)
    {
        return Err(Reason::Conflict.because(
            "it names the instance's root user, whose password is the DatabaseInstance's to set; choose another name, or use that resource's Secret",
        ));
    }
    Ok(())
}
