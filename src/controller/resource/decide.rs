//! What to do before the back end is asked. No I/O.

use super::{
    events,
    failure::{Failure, Interruption},
};
use crate::{
    api::{Policy, Resource},
    cluster::finalizer,
    lifecycle::{Kind, Reason, assess::may_have_guests_to_revoke},
};

#[derive(Debug, PartialEq)]
pub enum Screening {
    Proceed,
    /// It is being deleted, and our finalizer is not on it.
    NotHeld,
    Paused,
    /// It is being deleted, and its outside object is to stay.
    Release,
    /// Others may still need the outside object.
    AwaitOtherFinalizers(Vec<String>),
}

/// All that can be settled without a config or a back end.
pub fn screen(kind: &Kind, resource: &Resource, read_only: bool) -> Result<Screening, Interruption> {
    let finalizers = resource.metadata.finalizers.iter().flatten().cloned();
    let finalizers = finalizers.filter(|name| !finalizer::OF_GARBAGE_COLLECTOR.contains(&name.as_str()));
    let (ours, others): (Vec<_>, Vec<_>) = finalizers.partition(|name| name == finalizer::ON_RESOURCE);
    if resource.is_terminating() && ours.is_empty() {
        return Ok(Screening::NotHeld);
    }
    if resource.is_paused() {
        return Ok(Screening::Paused);
    }
    let spec = &resource.spec;
    spec.management_policies
        .check()
        .map_err(|invalid| Failure::of(events::INVALID_POLICY)(invalid.into()))?;
    if resource.is_terminating() {
        if read_only {
            let blocked = Reason::DeletionBlocked.because("the provider runs with --read-only");
            return Err(Failure::of(events::CANNOT_DELETE)(blocked));
        }
        if !resource.may(Policy::Delete) && !may_have_guests_to_revoke(kind, resource) {
            return Ok(Screening::Release);
        }
        if !others.is_empty() {
            return Ok(Screening::AwaitOtherFinalizers(others));
        }
    } else {
        kind.validate_template(resource).map_err(Failure::of(events::CANNOT_PUBLISH))?;
    }
    kind.check(resource).map_err(Failure::of(events::CANNOT_INITIALIZE))?;
    Ok(Screening::Proceed)
}
