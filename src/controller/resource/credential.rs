//! Reading a resource's credential, and staging a new one. The lifecycle says when it moves.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;

use super::{
    events,
    failure::{Failure, Interruption},
    owned_secret,
    pass::Pass,
};
use crate::{
    api::{LocalRef, Sensitive},
    cluster::{
        Key,
        credential::{annotate, given_entry, name_of, offer, record_of, secrets_to_read, staging_key},
        secret_owner, secret_value,
    },
    controller::queue::Priority,
    lifecycle::{Credential, CredentialValue, Offer},
};

/// If the spec stops naming a Secret in the middle of a rotation, the rotation is finished in the Secret that it last
/// named, as long as that has the credential. The draft names it for this pass only.
pub async fn finish_in_last_secret(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    let (kind, resource) = (pass.kind, &pass.draft);
    let has_home =
        resource.spec.write_connection_secret_to_ref.is_some() || given_entry(kind, resource).is_some();
    if has_home || !record_of(kind, resource).is_some_and(|it| it.is_changing()) {
        return Ok(());
    }
    let Some(key) = secret_owner::earlier_keys(resource).pop() else { return Ok(()) };
    let secret = owned_secret::read_if_owned(pass, &key).await?;
    if value_in(pass, secret).is_some() {
        pass.draft.spec.write_connection_secret_to_ref = Some(LocalRef { name: key.name().into() });
    }
    Ok(())
}

fn value_in(pass: &Pass, secret: Option<Secret>) -> Option<Sensitive> {
    secret_value(&secret?, name_of(pass.kind, &pass.draft)?)
}

pub async fn read(pass: &mut Pass<'_, '_>) -> Result<Offer, Interruption> {
    let is_given = given_entry(pass.kind, &pass.draft).is_some();
    let failure = Failure::of(if is_given { events::CANNOT_RESOLVE } else { events::CANNOT_PUBLISH });
    let mut secrets = BTreeMap::new();
    for key in secrets_to_read(pass.kind, &pass.draft) {
        let secret = pass.view.secret(&key, Priority::Urgent).await.map_err(&failure)?;
        secrets.extend(secret.map(|secret| (key, secret)));
    }
    offer(pass.kind, &pass.draft, &secrets).map_err(failure)
}

/// Whether the lifecycle has handed over a value that the connection Secret does not have yet.
pub async fn is_new(pass: &mut Pass<'_, '_>, credential: Option<&Credential>) -> Result<bool, Interruption> {
    let Some((Credential::Staged(new) | Credential::Applied(new), key)) =
        credential.zip(Key::of_connection_secret(&pass.draft))
    else {
        return Ok(false);
    };
    let secret = owned_secret::read(pass, &key).await?;
    Ok(value_in(pass, secret).as_ref() != Some(&new.value))
}

/// Stores a new credential, and offers it from now on.
pub async fn stage(
    pass: &mut Pass<'_, '_>,
    offer: &mut Offer,
    new: &CredentialValue,
) -> Result<(), Interruption> {
    let (Some(name), Offer::Generated { staged, .. }) = (name_of(pass.kind, &pass.draft), offer) else {
        return Ok(());
    };
    owned_secret::write(pass, &staging_key(pass.kind, &pass.draft), |secret| {
        owned_secret::insert_data(secret, [(name.into(), new.value.clone())].into());
        annotate(secret, new);
        Ok(())
    })
    .await?;
    *staged = Some(new.clone());
    Ok(())
}

/// For when `applied` has been published.
pub async fn unstage(
    pass: &mut Pass<'_, '_>,
    offer: &mut Offer,
    applied: &CredentialValue,
) -> Result<(), Interruption> {
    let Offer::Generated { staged, published } = offer else { return Ok(()) };
    *published = Some(applied.clone());
    if staged.take_if(|staged| staged.value == applied.value).is_some() {
        owned_secret::discard(pass, &staging_key(pass.kind, &pass.draft)).await?;
    }
    Ok(())
}
