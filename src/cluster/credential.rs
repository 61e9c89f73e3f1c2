//! Where a resource's credential is kept: in the user's own Secret if it is given, and otherwise first in a
//! staging Secret that no app reads, and then in the connection Secret. The controller and `plan` each fetch
//! those in their own way.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;

use super::{Collection, Key, SecretEntry, secret_owner, secret_value};
use crate::{
    api::{self, CredentialRecord, Resource, SecretKeyRef, annotation},
    engine::digest,
    lifecycle::{CredentialValue, Kind, Offer, Result},
};

/// The status has a digest of the credential, salted with this so that it gives nothing away. Where a Secret has
/// no such annotation, its UID is the salt.
const SALT: &str = "stowage.crossplane.io/salt";
const TURN: &str = "stowage.crossplane.io/turn";
const PUBLISHED_AT: &str = "stowage.crossplane.io/published-at";

/// Where the user's own choice is, if the spec gives one.
pub fn given_entry(kind: &Kind, resource: &Resource) -> Option<SecretEntry> {
    let for_provider = &resource.spec.for_provider;
    let field = (kind.about.credential.as_ref()?.secret_ref_field)(for_provider)?;
    let SecretKeyRef { name, key } = api::parse("", &for_provider[field]).ok()?;
    Some(SecretEntry { secret: Collection::Secret.key(resource.namespace(), &name), name: key })
}

/// `None` if the resource takes no credential. Deleting needs none.
pub fn name_of(kind: &Kind, resource: &Resource) -> Option<&'static str> {
    let rule = kind.about.credential.as_ref().filter(|_| !resource.is_terminating())?;
    (rule.secret_ref_field)(&resource.spec.for_provider).map(|_| rule.name)
}

/// The status's record of it, if the resource takes a credential.
pub fn record_of(kind: &Kind, resource: &Resource) -> Option<CredentialRecord> {
    resource.status.credential(name_of(kind, resource)?)
}

pub fn staging_key(kind: &Kind, resource: &Resource) -> Key {
    let key = Collection::of(kind).key(resource.namespace(), resource.name());
    key.with_suffix(Collection::Secret, &format!("-staged-{}", digest::short(key.to_string(), 8)))
}

/// Those that [`offer`] looks in.
pub fn secrets_to_read(kind: &Kind, resource: &Resource) -> Vec<Key> {
    match (name_of(kind, resource), given_entry(kind, resource), Key::of_connection_secret(resource)) {
        (None, ..) | (_, None, None) => Vec::new(),
        (_, Some(entry), _) => vec![entry.secret],
        (_, None, Some(current)) => {
            [vec![current], secret_owner::earlier_keys(resource), vec![staging_key(kind, resource)]].concat()
        }
    }
}

pub fn offer(kind: &Kind, resource: &Resource, secrets: &BTreeMap<Key, Secret>) -> Result<Offer> {
    let Some(name) = name_of(kind, resource) else { return Ok(Offer::None) };
    if let Some(entry) = given_entry(kind, resource) {
        let secret = secrets.get(&entry.secret);
        let salt = secret.and_then(|secret| secret.metadata.uid.clone()).unwrap_or_default();
        return Ok(Offer::Given(CredentialValue::new(entry.value_in(secret)?, salt)));
    }
    // Without a connection Secret, nobody could ever learn a generated one.
    let Some(key) = Key::of_connection_secret(resource) else { return Ok(Offer::None) };
    let current = secrets.get(&key);
    secret_owner::check(&key, current, resource)?;
    // A renamed Secret is not a lost one. Until the old one goes, it is the one that counts.
    let earlier = secret_owner::earlier_keys(resource).into_iter().filter_map(|key| secrets.get(&key));
    let earlier = earlier.filter(|secret| secret_owner::is_owned_by(secret, resource));
    let published = earlier.chain(current).find_map(|secret| generated_in(secret, name));
    let staged = secrets.get(&staging_key(kind, resource)).and_then(|secret| generated_in(secret, name));
    Ok(Offer::Generated { staged, published })
}

fn generated_in(secret: &Secret, name: &str) -> Option<CredentialValue> {
    let annotation = |key: &str| secret.metadata.annotations.as_ref()?.get(key).cloned();
    Some(CredentialValue {
        value: secret_value(secret, name)?,
        salt: annotation(SALT).or(secret.metadata.uid.clone()).unwrap_or_default(),
        rotated_for: annotation(annotation::ROTATE),
        turn: annotation(TURN).and_then(|text| text.parse().ok()).unwrap_or(0),
        published_at: annotation(PUBLISHED_AT).and_then(|text| text.parse().ok()),
    })
}

/// For when a given credential takes a generated one's place. It has no turn, and no overlap counts from its age.
pub fn forget_rotation(secret: &mut Secret) {
    secret.metadata.annotations.get_or_insert_default().retain(|key, _| key != TURN && key != PUBLISHED_AT);
}

/// Stores beside a generated credential what [`generated_in`] reads back.
pub fn annotate(secret: &mut Secret, credential: &CredentialValue) {
    let salt = Some(&credential.salt).filter(|salt| Some(*salt) != secret.metadata.uid.as_ref());
    let turn = (credential.turn > 0).then(|| credential.turn.to_string());
    let published_at = credential.published_at.map(|time| time.to_string());
    for (key, value) in [
        (SALT, salt),
        (annotation::ROTATE, credential.rotated_for.as_ref()),
        (TURN, turn.as_ref()),
        (PUBLISHED_AT, published_at.as_ref()),
    ] {
        let annotations = secret.metadata.annotations.get_or_insert_default();
        match value {
            Some(value) => annotations.insert(key.into(), value.clone()),
            None => annotations.remove(key),
        };
    }
}
