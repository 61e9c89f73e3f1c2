//! The connection Secret.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};

use super::{Halt, Pass, Step, failed};
use crate::{
    api::SecretData,
    cluster::{Collection, Key, secret_value},
    controller::lanes::Priority,
    lifecycle::{Outcome, Reason, Result},
};

const TYPE: &str = "connection.crossplane.io/v1alpha1";
/// Lists what the template last put there, so that what leaves the template leaves the Secret.
const TEMPLATED: &str = "stowage.crossplane.io/templated";
pub const EVENT: &str = "CannotPublishConnectionDetails";

impl Pass<'_> {
    pub(super) fn secret_key(&self) -> Option<Key> {
        let reference = self.resource.spec.write_connection_secret_to_ref.as_ref()?;
        Some(Collection::Secret.key(self.key.namespace(), &reference.name))
    }

    /// The Secret as it is, if it is ours or ours to take over.
    pub(super) async fn read_secret(&mut self, key: &Key) -> Result<Option<Value>> {
        let Some(secret) = self.look_up(key, Priority::Urgent).await? else { return Ok(None) };
        let mut owners = secret["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        // Going by name rather than by UID takes over what a backup restored.
        let is_ours = match owners.find(|owner| owner["controller"] == true) {
            Some(owner) => {
                owner["apiVersion"] == self.resource.api_version
                    && owner["kind"] == self.resource.kind
                    && owner["name"] == self.key.name()
            }
            None => secret["type"] == TYPE,
        };
        let remedy = "choose another name in spec.writeConnectionSecretToRef";
        if is_ours {
            Ok(Some(secret))
        } else {
            Err(Reason::Conflict.because(format!("{key} is not ours; {remedy}")))
        }
    }

    pub(super) async fn publish(&mut self, seen: &Outcome) -> Step {
        let has_something_to_say = seen.ready || !seen.connection_details.is_empty();
        if let Some(key) = self.secret_key().filter(|_| has_something_to_say) {
            self.write_secret(&key, &seen.connection_details, json!({})).await?;
        }
        Ok(())
    }

    /// Keys that `details` lacks keep their values: the password is not among the details of every call.
    pub(super) async fn write_secret(
        &mut self,
        key: &Key,
        details: &SecretData,
        annotations: Value,
    ) -> Step<Value> {
        let before = self.read_secret(key).await.map_err(failed(EVENT))?;
        let mut after = before.clone().unwrap_or(json!({"type": TYPE, "metadata": {}}));
        self.fill_secret(&mut after, details).map_err(failed(EVENT))?;
        merge_into(&mut after["metadata"], "annotations", &annotations);
        let cluster = &self.context.cluster;
        let written = match before {
            Some(before) if before == after => return Ok(before),
            Some(before) => cluster.edit(key, &before["metadata"]["resourceVersion"], &before, &after).await,
            None => cluster.create(key, after).await,
        };
        self.context.lookups.wrote(key, written.as_ref().ok().and_then(Option::as_ref), self.reads);
        written.map_err(failed(EVENT))?.ok_or(Halt::Outdated)
    }

    fn fill_secret(&self, secret: &mut Value, details: &SecretData) -> Result<()> {
        let kept = self
            .kind
            .about
            .secret_keys
            .iter()
            .filter_map(|key| Some(((*key).into(), secret_value(secret, key)?)));
        let own: SecretData = kept.chain(details.clone()).collect();
        let template = self.resource.spec.connection_secret_template.clone().unwrap_or_default();
        let added = json!({
            "labels": template.labels,
            "annotations": template.annotations,
            "data": encoded(&template.render(&own)?),
        });
        let earlier =
            secret["metadata"]["annotations"][TEMPLATED].as_str().and_then(|it| it.parse::<Value>().ok());
        let mut listed = Map::new();
        for (part, entries) in added.as_object().into_iter().flatten() {
            let names = earlier.as_ref().and_then(|earlier| earlier[part].as_array()).into_iter().flatten();
            let removals = names.filter_map(|name| Some((name.as_str()?, Value::Null))).collect();
            let parent = if part == "data" { &mut *secret } else { &mut secret["metadata"] };
            merge_into(parent, part, &removals);
            merge_into(parent, part, entries);
            let names: Vec<_> = entries.as_object().into_iter().flat_map(Map::keys).collect();
            listed.extend((!names.is_empty()).then(|| (part.clone(), json!(names))));
        }
        let listed = (!listed.is_empty()).then(|| Value::from(listed).to_string());
        merge_into(&mut secret["metadata"], "annotations", &json!({TEMPLATED: listed}));
        merge_into(secret, "data", &encoded(&own));

        let mut owners = secret["metadata"]["ownerReferences"].as_array().cloned().unwrap_or_default();
        let uid = json!(self.resource.metadata.uid);
        if !owners.iter().any(|owner| owner["uid"] == uid) {
            owners.retain(|owner| owner["controller"] != true);
            owners.push(json!({
                "apiVersion": self.resource.api_version, "kind": self.resource.kind, "name": self.key.name(),
                "uid": uid, "controller": true, "blockOwnerDeletion": true,
            }));
            secret["metadata"]["ownerReferences"] = owners.into();
        }
        Ok(())
    }
}

fn encoded(data: &SecretData) -> Value {
    data.iter().map(|(key, value)| (key.clone(), BASE64_STANDARD.encode(value.bytes()))).collect()
}

/// Leaves no empty map behind: the API server would drop it, and the Secret would always seem to differ.
fn merge_into(parent: &mut Value, field: &str, patch: &Value) {
    json_patch::merge(&mut parent[field], patch);
    if let Some(parent) = parent.as_object_mut() {
        parent.retain(|name, value| name != field || value.as_object().is_some_and(|map| !map.is_empty()));
    }
}
