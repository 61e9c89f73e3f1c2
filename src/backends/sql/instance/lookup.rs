//! Finding a resource's instance, and what its own fields do not show.

use std::time::Duration;

use super::{DatabaseInstance, logins, mapping, networks, replica, root, safeguards, source, window};
use crate::{
    backends::sql::{
        cloudsql::{
            host::InstanceHost,
            wire::{Instance, is_instance_name},
        },
        host::Host,
        password::check::Checkup,
        postgres::FIRST_DATABASE,
        resource::EXTERNAL_NAME,
    },
    lifecycle::{Call, Error, Reason, Result, Standing, Tag},
};

pub async fn find(call: &mut Call<DatabaseInstance>) -> Result<Option<DatabaseInstance>> {
    let name = name_of(call).await?;
    // The operation is read first, so that the instance is seen as that has left it.
    follow_operation(&name, call).await?;
    let found = if is_instance_name(&name) {
        call.client.cloudsql()?.instance(&name, Duration::ZERO).await?
    } else {
        None
    };
    let Some(instance) = found else {
        // Before the create, so that no password is generated for what would be refused.
        // An instance that has been moved here has such a name, and if it is gone, it has vanished.
        return if call.is_deleting || call.resource.status.last_seen.is_some() {
            Ok(None)
        } else {
            call.owner.check_not_forged(EXTERNAL_NAME, &name).map(|()| None)
        };
    };
    call.owner.admit(
        format_args!("the instance {name}"),
        &tags_of(&instance, call),
        call.resource.external_name().is_some(),
    )?;
    if let Some(earlier) = earlier(call, &name).await? {
        let problem =
            format!("the instance {} is this resource's already; put its name back", earlier.name());
        return Err(Reason::Conflict.because(problem));
    }
    let has_moved = instance.text("/settings/settingsVersion") != call.memory.settings_version.as_deref();
    let is_followed = call.progress.operation.is_some() || call.progress.failure.is_some();
    if !is_followed && (has_moved || instance.state() != "RUNNABLE") {
        // An old failure must not keep a failed instance from being deleted.
        let wants_failure = instance.state() == "FAILED" && !call.is_deleting;
        call.client.cloudsql()?.rediscover(&instance, wants_failure, &mut call.progress).await?;
    }
    // This refuses a reply that would otherwise read as an instance with nothing set.
    mapping::observed(&instance, &call.parameters)?;
    examine(instance, call).await.map(Some)
}

pub async fn find_own(call: &mut Call<DatabaseInstance>) -> Result<Option<DatabaseInstance>> {
    let found = earlier(call, &call.name().unwrap_or_default()).await?;
    if let Some(instance) = &found {
        call.progress.operation.clone_from(&call.resource.status.operation);
        follow_operation(instance.name(), call).await?;
        call.client.cloudsql()?.rediscover(instance, false, &mut call.progress).await?;
    }
    Ok(found.map(DatabaseInstance::from))
}

/// The name is stored only once the instance has been seen, and the config may have got its `controlPlaneId` since
/// the create was sent.
async fn name_of(call: &Call<DatabaseInstance>) -> Result<String> {
    let unnamed = call.resource.external_name().is_none();
    for earlier in Vec::from_iter(call.owner.marks().skip(1).filter(|_| unnamed)) {
        if call.client.cloudsql()?.instance(&earlier, Duration::ZERO).await?.is_some() {
            return Ok(earlier);
        }
    }
    call.name().ok_or_else(|| Error::invalid("metadata.uid", "is required when the instance is not named"))
}

async fn follow_operation(name: &str, call: &mut Call<DatabaseInstance>) -> Result<()> {
    let named = call.resource.referent("masterInstanceName").map(|it| it.value);
    let primary = named.or(call.memory.master_instance_name.clone()).or(call.memory.copied_from.clone());
    call.client.cloudsql()?.follow_if(|it| it.is_for(name, primary.as_deref()), &mut call.progress).await
}

pub fn tags_of(instance: &Instance, call: &Call<DatabaseInstance>) -> Vec<Tag> {
    match source::is_unlabelled_copy(instance, call) {
        true => Tag::in_mark(instance.name()).into_iter().collect(),
        false => instance.tags(),
    }
}

/// Finds out what the instance's own fields do not show.
async fn examine(instance: Instance, call: &mut Call<DatabaseInstance>) -> Result<DatabaseInstance> {
    let mut found = DatabaseInstance {
        is_abandoned_clone: source::is_abandoned_clone(&instance, call).await?,
        window: window::refreshed(&instance, call).await,
        following: networks::follow_primary(&instance, call).await?,
        ..instance.into()
    };
    let instance = &found.instance;
    if instance.is_running() && !instance.has_passwords_of_former_owner() {
        let (host, mut history) =
            (InstanceHost::new(call.client.cloudsql()?.clone(), instance), call.memory.checkups.clone());
        found.checkup =
            Checkup::of(call, &host, Some((&host.facts().root_login(), FIRST_DATABASE)), &mut history)
                .await?;
        call.memory.checkups = history;
        if found.checkup.has_signed_in() {
            call.memory.lacks_root = None;
        } else if !call.is_writing
            && let Ok(is_missing) = root::is_missing(&host, call.max_age).await
        {
            call.memory.lacks_root = is_missing.then_some(true);
        }
    }
    call.memory.copied_from = source::copied_from(instance, call).await?;
    if safeguards::is_newly_promoted(instance, call) {
        found.missing_sign_in_rules = Some(replica::sign_in_rules_of_old_primary(instance, call).await);
    }
    logins::review(instance, call).await?;
    found.unlisted_logins = logins::unlisted(instance, call).await;
    replica::note_backups_kept_on(instance, call);
    Ok(found)
}

/// The write's operation is worth more than this look, so a failure here must not lose it.
pub async fn after_write(call: &Call<DatabaseInstance>, name: &str) -> Option<DatabaseInstance> {
    call.client
        .cloudsql()
        .ok()?
        .instance(name, Duration::ZERO)
        .await
        .ok()
        .flatten()
        .map(DatabaseInstance::from)
}

/// The instance that this resource made under another name than it asks for now.
async fn earlier(call: &Call<DatabaseInstance>, name: &str) -> Result<Option<Instance>> {
    let recorded = call.resource.status.last_seen.as_ref().and_then(|seen| seen.place.name.as_deref());
    let recorded = recorded.or(call.memory.name.as_deref()).filter(|it| *it != name && is_instance_name(it));
    let Some(recorded) = recorded else { return Ok(None) };
    let instance = call.client.cloudsql()?.instance(recorded, Duration::ZERO).await?;
    Ok(instance.filter(|instance| call.owner.standing(&tags_of(instance, call)) == Standing::Own))
}
