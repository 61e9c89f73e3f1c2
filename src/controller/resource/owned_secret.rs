//! Secrets that a resource owns, and that Kubernetes deletes with it.

use k8s_openapi::{ByteString, api::core::v1::Secret, apimachinery::pkg::apis::meta::v1::OwnerReference};

use super::{
    events,
    failure::{Failure, Interruption},
    pass::Pass,
};
use crate::{
    api::{Resource, SecretData},
    cluster::{Key, secret_owner},
    controller::queue::Priority,
    lifecycle::{Error, Reason, Result},
};

/// Fails if the Secret is neither the resource's nor free to take over.
pub async fn read(pass: &mut Pass<'_, '_>, key: &Key) -> Result<Option<Secret>, Interruption> {
    let secret = pass.view.secret(key, Priority::Urgent).await.map_err(cannot_publish)?;
    secret_owner::check(key, secret.as_ref(), &pass.draft).map_err(cannot_publish)?;
    Ok(secret)
}

/// For a name from the status, which a tenant can write: whatever else is there counts as nothing.
pub async fn read_if_owned(pass: &mut Pass<'_, '_>, key: &Key) -> Result<Option<Secret>, Interruption> {
    let secret = pass.view.secret(key, Priority::Urgent).await.map_err(cannot_publish)?;
    Ok(secret.filter(|secret| secret_owner::is_owned_by(secret, &pass.draft)))
}

/// Makes the Secret if need be, and writes it only if `edit` changes it.
pub async fn write(
    pass: &mut Pass<'_, '_>,
    key: &Key,
    edit: impl FnOnce(&mut Secret) -> Result<()>,
) -> Result<(), Interruption> {
    let before = read(pass, key).await?;
    let mut after =
        before.clone().unwrap_or(Secret { type_: Some(secret_owner::TYPE.into()), ..Secret::default() });
    edit(&mut after).map_err(cannot_publish)?;
    set_owner(&mut after, &pass.draft);
    // The API server drops an empty map, and the Secret would then always seem to differ.
    after.data.take_if(|data| data.is_empty());
    after.metadata.labels.take_if(|labels| labels.is_empty());
    after.metadata.annotations.take_if(|annotations| annotations.is_empty());
    let is_written = pass.view.write_secret(key, before.as_ref(), after).await.map_err(cannot_publish)?;
    if is_written { Ok(()) } else { Err(Interruption::Outdated) }
}

/// Deletes the Secret, or empties it where the provider has no right to delete.
pub async fn discard(pass: &mut Pass<'_, '_>, key: &Key) -> Result<(), Interruption> {
    let Some(secret) = read(pass, key).await? else { return Ok(()) };
    match pass.view.delete_secret(key, &secret).await {
        Ok(true) => Ok(()),
        Ok(false) => Err(Interruption::Outdated),
        Err(error) if error.reason == Reason::Forbidden => {
            write(pass, key, |secret| {
                secret.data = None;
                Ok(())
            })
            .await
        }
        Err(error) => Err(cannot_publish(error)),
    }
}

/// Has the connection Secret outlive the resource, if it `is_needed`. A later resource that names it takes it back.
pub async fn detach(
    pass: &mut Pass<'_, '_>,
    is_needed: impl Fn(&Secret) -> bool,
) -> Result<(), Interruption> {
    for key in
        secret_owner::earlier_keys(&pass.draft).into_iter().chain(Key::of_connection_secret(&pass.draft))
    {
        let Some(before) = read_if_owned(pass, &key).await?.filter(&is_needed) else { continue };
        let mut after = before.clone();
        after
            .metadata
            .owner_references
            .iter_mut()
            .for_each(|all| all.retain(|it| it.controller != Some(true)));
        if !pass.view.write_secret(&key, Some(&before), after).await.map_err(cannot_publish)? {
            return Err(Interruption::Outdated);
        }
    }
    Ok(())
}

pub fn insert_data(secret: &mut Secret, data: SecretData) {
    let entries = data.into_iter().map(|(key, value)| (key, ByteString(value.bytes().into())));
    secret.data.get_or_insert_default().extend(entries);
}

fn set_owner(secret: &mut Secret, resource: &Resource) {
    let owners = secret.metadata.owner_references.get_or_insert_default();
    let uid = resource.metadata.uid.clone().unwrap_or_default();
    if owners.iter().any(|owner| owner.uid == uid) {
        return;
    }
    owners.retain(|owner| owner.controller != Some(true));
    owners.push(OwnerReference {
        api_version: resource.api_version.clone(),
        kind: resource.kind.clone(),
        name: resource.name().into(),
        uid,
        controller: Some(true),
        block_owner_deletion: Some(true),
    });
}

fn cannot_publish(error: Error) -> Interruption {
    Failure::of(events::CANNOT_PUBLISH)(error)
}
