//! Reading a resource's credential, and staging a new one. The lifecycle says when it moves.

use std::collections::BTreeMap;

use super::{
    events,
    failure::{Failure, Interruption},
    owned_secret,
    pass::Pass,
};
use crate::{
    cluster::{
        Key,
        credential::{annotate, given_entry, name_of, offer, secrets_to_read, staging_key},
        secret_value,
    },
    controller::queue::Priority,
    lifecycle::{Credential, CredentialValue, Offer},
};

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
    let published =
        secret.zip(name_of(pass.kind, &pass.draft)).and_then(|(secret, name)| secret_value(&secret, name));
    Ok(published.as_ref() != Some(&new.value))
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
