//! The connection Secret: what apps read.

use k8s_openapi::api::core::v1::Secret;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{credential, failure::Interruption, owned_secret, pass::Pass};
use crate::{
    api::{SecretData, SecretTemplate},
    cluster::{
        Key,
        credential::{annotate, forget_rotation, given_entry, name_of},
        secret_owner, secret_value,
    },
    lifecycle::{Credential, Offer, Readiness, Result, State},
};

/// The annotation that holds a [`Templated`].
const TEMPLATED: &str = "stowage.crossplane.io/templated";

/// The names that the template last put in the Secret, so that what leaves the template leaves the Secret.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Templated {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    data: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
}

impl Templated {
    fn in_secret(secret: &Secret) -> Self {
        let text = secret.metadata.annotations.as_ref().and_then(|annotations| annotations.get(TEMPLATED));
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

/// Lists the Secret in the status. After a rename that is stored first, so that no crash loses track of either.
pub async fn record_name(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    let Some(key) = Key::of_connection_secret(&pass.draft) else { return Ok(()) };
    let names = &mut pass.draft.status.connection_secrets;
    if names.iter().any(|name| name == key.name()) {
        return Ok(());
    }
    names.truncate(secret_owner::MOST_NAMES);
    names.push(key.name().into());
    if names.len() > 1 { pass.save_status().await } else { Ok(()) }
}

/// The Secrets that the resource has had under other names and still owns, oldest first.
async fn predecessors(pass: &mut Pass<'_, '_>) -> Result<Vec<(Key, Secret)>, Interruption> {
    let mut found = Vec::new();
    for key in secret_owner::earlier_keys(&pass.draft) {
        found.extend(owned_secret::read_if_owned(pass, &key).await?.map(|secret| (key, secret)));
    }
    Ok(found)
}

/// All keys change in one write. Only then do a staging Secret and a Secret of an earlier name go.
pub async fn publish(
    pass: &mut Pass<'_, '_>,
    offer: &mut Offer,
    state: &State,
    credential: Option<&Credential>,
) -> Result<(), Interruption> {
    if state.readiness != Readiness::Ready && state.connection_details.is_empty() {
        return Ok(());
    }
    let predecessors = predecessors(pass).await?;
    let Some(key) = Key::of_connection_secret(&pass.draft) else {
        // The only copy of a generated credential stays, and moves when the spec names a Secret again.
        let may_hold_only_copy =
            name_of(pass.kind, &pass.draft).is_some() && !matches!(offer, Offer::Given(_));
        return if may_hold_only_copy { Ok(()) } else { retire(pass, predecessors, None).await };
    };
    let generated = match (credential, &offer) {
        (Some(Credential::Applied(applied)), Offer::Generated { .. }) => Some(applied),
        _ => None,
    };
    let is_given = matches!(offer, Offer::Given(_));
    // An edit that has the resource take no credential may be a mistake, and must not lose the one that it had.
    let kept =
        pass.kind.about.credential.as_ref().filter(|_| matches!(offer, Offer::None)).map(|rule| rule.name);
    let own_keys = pass.kind.about.secret_keys;
    let template = pass.draft.spec.connection_secret_template.clone().unwrap_or_default();
    owned_secret::write(pass, &key, |secret| {
        if let Some((_, old)) = predecessors.first() {
            move_contents(old, secret);
        }
        let mut values = state.connection_details.clone();
        values.extend(kept.and_then(|name| Some((name.into(), secret_value(secret, name)?))));
        secret.data.get_or_insert_default().retain(|key, _| !own_keys.contains(&key.as_str()));
        fill(secret, values, template)?;
        if let Some(generated) = generated {
            annotate(secret, generated);
        } else if is_given {
            forget_rotation(secret);
        }
        Ok(())
    })
    .await?;
    retire(pass, predecessors, Some(&key)).await?;
    match generated {
        Some(generated) => credential::unstage(pass, offer, generated).await,
        None => Ok(()),
    }
}

/// Keys that others have added go along. The template's are made afresh.
fn move_contents(old: &Secret, new: &mut Secret) {
    let templated = Templated::in_secret(old).data;
    for (key, value) in old.data.iter().flatten().filter(|(key, _)| !templated.contains(key)) {
        new.data.get_or_insert_default().entry(key.clone()).or_insert(value.clone());
    }
}

async fn retire(
    pass: &mut Pass<'_, '_>,
    predecessors: Vec<(Key, Secret)>,
    current: Option<&Key>,
) -> Result<(), Interruption> {
    // One that the spec now takes its credential from is the user's to keep.
    let given = given_entry(pass.kind, &pass.draft).map(|entry| entry.secret);
    for (key, _) in predecessors.into_iter().filter(|(key, _)| Some(key) != given.as_ref()) {
        owned_secret::discard(pass, &key).await?;
    }
    pass.draft.status.connection_secrets = current.map(|key| key.name().into()).into_iter().collect();
    Ok(())
}

fn fill(secret: &mut Secret, values: SecretData, template: SecretTemplate) -> Result<()> {
    let data = template.render(&values)?;
    let old = Templated::in_secret(secret);
    let annotations = secret.metadata.annotations.get_or_insert_default();
    let labels = secret.metadata.labels.get_or_insert_default();

    annotations.remove(TEMPLATED);
    annotations.retain(|name, _| !old.annotations.contains(name));
    labels.retain(|name, _| !old.labels.contains(name));
    secret.data.get_or_insert_default().retain(|name, _| !old.data.contains(name));

    let new = Templated {
        annotations: template.annotations.keys().cloned().collect(),
        data: data.keys().cloned().collect(),
        labels: template.labels.keys().cloned().collect(),
    };
    annotations.extend(template.annotations);
    labels.extend(template.labels);
    if new != Templated::default() {
        annotations.insert(TEMPLATED.into(), json!(new).to_string());
    }
    owned_secret::insert_data(secret, values.into_iter().chain(data).collect());
    Ok(())
}
