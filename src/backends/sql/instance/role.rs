//! Primary or replica: promotion, and what happens when the role changes outside.

use serde_json::Value;

use super::DatabaseInstance;
use crate::{
    api::Resource,
    backends::sql::cloudsql::wire::Instance,
    lifecycle::{Call, Error, External, Result},
};

pub fn names_primary(fields: &Value) -> bool {
    !fields["masterInstanceName"].is_null() || !fields["masterInstanceRef"].is_null()
}

/// Of a `forProvider` or an `atProvider`.
pub fn is_primary(fields: &Value) -> bool {
    !names_primary(fields) || fields["promote"] == true
}

/// Whether it is a primary now, and has been a replica. At first sight, only the spec can say.
pub fn was_replica(instance: &Instance, Call { resource, memory, .. }: &Call<DatabaseInstance>) -> bool {
    let given = &resource.spec.for_provider;
    instance.primary().is_none()
        && match resource.status.at_provider {
            Some(_) => memory.master_instance_name.is_some() || memory.was_replica == Some(true),
            None => names_primary(given) || given["promote"] == true,
        }
}

/// Whether `promote` has had its effect. It must not act again if a switchover makes the instance a replica.
pub fn is_promote_spent(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    let given = &call.resource.spec.for_provider;
    let was_spent = match call.resource.status.at_provider {
        Some(_) => call.memory.promoted == Some(true),
        None => !names_primary(given),
    };
    given["promote"] == true && (was_spent || was_replica(instance, call))
}

pub fn awaits_promotion(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    let meant = call.resource.referent("masterInstanceName");
    call.parameters.promote == Some(true)
        && instance.primary().is_some_and(|primary| meant.is_none_or(|meant| meant.value == primary))
        && !is_promote_spent(instance, call)
}

/// Fails, and says what to edit, if the role that was observed is not the spec's.
pub fn check_as_specified(resource: &Resource) -> Result<()> {
    let (given, memory) = (&resource.spec.for_provider, DatabaseInstance::recall(resource));
    let (promote, was_replica) = (given["promote"] == true, memory.was_replica == Some(true));
    let is_replica = resource.status.at_provider.as_ref().is_some_and(names_primary);
    let primary = is_replica.then(|| memory.master_instance_name.as_deref().unwrap_or("another"));
    let (field, problem) = match primary {
        Some(primary) if promote && memory.promoted == Some(true) => (
            "promote",
            format!("the instance has become a replica of {primary} again; remove this, and have masterInstanceRef name that"),
        ),
        Some(primary) if !promote && !names_primary(given) => (
            "masterInstanceRef",
            format!("the instance is a replica of {primary}; name that here and point its Databases and Users at it, or set promote to true"),
        ),
        None if promote && !was_replica => ("promote", "the instance never was a replica; remove this".into()),
        None if !promote && names_primary(given) && was_replica => (
            "promote",
            "the instance has become a primary; set this to true, or remove masterInstanceRef and masterInstanceName".into(),
        ),
        None if !promote && names_primary(given) => (
            "masterInstanceRef",
            "the instance is a primary, and cannot be made a replica; remove this and masterInstanceName".into(),
        ),
        _ => return Ok(()),
    };
    Err(Error::invalid_field(field, format!("{problem}. Until then nothing is sent to it")))
}
