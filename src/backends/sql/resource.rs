//! What several kinds read from a resource.

use std::time::Duration;

use crate::{
    api::{Condition, Resource},
    lifecycle::{Error, Result},
};

/// The external name, as a field path for errors.
pub const EXTERNAL_NAME: &str = "metadata.annotations[crossplane.io/external-name]";

/// For fields that are kept up for as long as the resource lives.
pub fn check_not_initial(resource: &Resource, fields: &[&str]) -> Result<()> {
    let is_initial =
        |field: &&&str| resource.spec.init_provider.as_ref().is_some_and(|it| !it[**field].is_null());
    let Some(field) = fields.iter().find(is_initial) else { return Ok(()) };
    Err(Error::invalid(
        &format!("spec.initProvider.{field}"),
        "cannot apply at creation only; move it to forProvider",
    ))
}

/// When to look again at work that has no operation to follow. It is often done within seconds, so the looks start
/// close and thin out.
pub fn next_look(resource: &Resource) -> Duration {
    let waited = resource.status.conditions.false_for(Condition::READY).unwrap_or_default();
    (waited / 2).max(Duration::from_secs(1))
}
