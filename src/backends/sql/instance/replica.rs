//! What is special to a replica: what it takes from its primary, and its backups.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    DatabaseInstance,
    inheritance::take_missing,
    mapping,
    role::{self, is_primary},
    settings::Flag,
    spec::Parameters,
};
use crate::{
    backends::sql::cloudsql::wire::{Instance, is_instance_name},
    engine::without_nulls,
    lifecycle::{Call, Error, Reason, Result},
};

/// Says what `atProvider.keepsBackupsOn` does, and outlives a restore that loses the status.
const KEEPS_BACKUPS_ON: &str = "stowage.crossplane.io/keeps-backups-on";

/// The instance that a new replica is to follow. `None` if the spec is not a replica's.
pub async fn primary(call: &Call<DatabaseInstance>) -> Result<Option<Instance>> {
    let Some((name, owner)) = call.referent("masterInstanceName")? else { return Ok(None) };
    let waiting = || Reason::MissingParent.because(format!("waiting for the instance {name} to exist"));
    let primary = call.client.cloudsql()?.instance(&name, Duration::ZERO).await?.ok_or_else(waiting)?;
    owner.admit_referent(format_args!("the instance {name}"), &primary.tags())?;
    if primary.is_unfinished_copy() {
        return Err(Reason::WaitingForReference.because(format!("the instance {name} is an unfinished copy")));
    }
    check_origin(&call.parameters, &primary.0).map(|()| Some(primary))
}

/// `primary` is the instance, or its `atProvider`.
pub fn check_origin(parameters: &Parameters, primary: &Value) -> Result<()> {
    let has_key =
        parameters.disk_encryption_configuration.as_ref().is_some_and(|it| it.kms_key_name.is_some());
    let is_elsewhere =
        parameters.region.as_deref().zip(primary["region"].as_str()).is_some_and(|(own, its)| own != its);
    if is_elsewhere && !has_key && primary["diskEncryptionConfiguration"]["kmsKeyName"].is_string() {
        let problem =
            "is required, since the primary has a key of another region; give one of the replica's region";
        return Err(Error::invalid_field("diskEncryptionConfiguration.kmsKeyName", problem));
    }
    let ip = &primary["settings"]["ipConfiguration"];
    let is_private = ip["privateNetwork"].as_str().is_some_and(|it| !it.is_empty())
        || ip["pscConfig"]["pscEnabled"] == true;
    if is_private && primary["settings"]["connectorEnforcement"] == "REQUIRED" {
        let problem = "a private instance that takes only connectors can have no replica; set the primary's \
                       settings.connectorEnforcement to NOT_REQUIRED";
        return Err(Error::invalid_field("masterInstanceRef", problem));
    }
    Ok(())
}

/// What a replica takes from its primary where its spec is silent.
pub fn inherit(parameters: &mut Parameters, primary: &Instance) -> Result<()> {
    parameters.master_instance_name = Some(primary.name().into());
    // Google does not copy this flag, so the IAM users that a replica has from its primary could not sign in.
    let flags = &mut parameters.settings.get_or_insert_default().database_flags;
    if flags.is_none() && primary.takes_iam_users() {
        *flags = Some(vec![Flag { name: primary.iam_flag().into(), value: Some("on".into()) }]);
    }
    take_missing(parameters, primary)
}

/// A patch with the rules for signing in that a promoted replica lacks and its old primary has, where the spec is silent.
pub async fn sign_in_rules_of_old_primary(
    promoted: &Instance,
    call: &Call<DatabaseInstance>,
) -> Result<Value> {
    let (mut patch, name) = (json!({}), call.memory.copied_from.as_deref().filter(|it| is_instance_name(it)));
    let Some(name) = name else { return Ok(patch) };
    let primary = call.client.cloudsql()?.instance(name, Duration::ZERO).await?;
    let Some(primary) = primary.filter(|it| call.owner.admit_referent(name, &it.tags()).is_ok()) else {
        return Ok(patch);
    };
    let is_open = |field: &str| {
        let path = format!("settings.{field}");
        call.resource.spec.for_provider["settings"][field].is_null()
            && !call.limited.iter().any(|it| it.is_within(&path))
    };
    if is_open("databaseFlags") && primary.takes_iam_users() && !promoted.takes_iam_users() {
        let others = promoted.flags().iter().filter(|flag| flag["name"] != primary.iam_flag()).cloned();
        patch["settings"]["databaseFlags"] =
            others.chain([json!({"name": primary.iam_flag(), "value": "on"})]).collect();
    }
    let policy = mapping::observed(&primary, &Parameters::default())?
        .settings
        .and_then(|it| it.password_validation_policy);
    let has_own = promoted.0["settings"]["passwordValidationPolicy"]["enablePasswordPolicy"] == true;
    if let Some(policy) = policy.filter(|_| is_open("passwordValidationPolicy") && !has_own) {
        patch["settings"]["passwordValidationPolicy"] = without_nulls(json!(policy));
    }
    Ok(patch)
}

fn wants_backups(parameters: &Parameters) -> Option<bool> {
    parameters.settings.as_ref()?.backup_configuration.as_ref()?.enabled
}

pub fn check_new(parameters: &Parameters) -> Result<()> {
    if wants_backups(parameters) == Some(true) {
        let problem = "a replica cannot have backups; remove it, and Google turns them on at a promotion";
        return Err(Error::invalid_field("settings.backupConfiguration.enabled", problem));
    }
    Ok(())
}

/// A replica can only have backups off, so a spec that has said so ever since has not chosen it for a primary.
pub fn keeps_backups_on(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    let Call { resource, memory, .. } = call;
    wants_backups(&call.parameters) == Some(false)
        && (instance.primary().is_some()
            || !is_primary(&resource.spec.for_provider)
            || memory.master_instance_name.is_some()
            || memory.keeps_backups_on == Some(true)
            || resource.status.at_provider.is_none()
                && (role::was_replica(instance, call) || resource.annotation(KEEPS_BACKUPS_ON).is_some()))
}

pub fn note_backups_kept_on(instance: &Instance, call: &mut Call<DatabaseInstance>) {
    let is_kept_on = instance.primary().is_none() && keeps_backups_on(instance, call);
    call.resource.set_annotation(KEEPS_BACKUPS_ON, is_kept_on.then(|| "true".into()));
}
