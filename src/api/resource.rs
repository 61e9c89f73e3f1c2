//! A managed resource of any kind. Only `forProvider` and `atProvider` differ between kinds.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{ConfigRef, KeepDeleted, LocalRef, Policies, Policy, Resolved, Status, template::SecretTemplate};
use crate::engine::{Invalid, digest, without_nulls};

pub mod annotation {
    pub const EXTERNAL_NAME: &str = "crossplane.io/external-name";
    pub const PAUSED: &str = "crossplane.io/paused";
    pub const POLL_INTERVAL: &str = "crossplane.io/poll-interval";
    pub const RECONCILE_REQUESTED_AT: &str = "crossplane.io/reconcile-requested-at";
    pub const ALLOWED_NAMESPACES: &str = "stowage.crossplane.io/allowed-namespaces";
    pub const ROTATE: &str = "stowage.crossplane.io/rotate";
    pub const RECREATE: &str = "stowage.crossplane.io/recreate";
    pub const MOVED_FROM: &str = "stowage.crossplane.io/moved-from";
    pub const MOVE_TO: &str = "stowage.crossplane.io/move-to";
    /// Names an object that holds data and has been seen. It outlives a restore, which the status may not.
    pub const SEEN: &str = "stowage.crossplane.io/seen";
    /// What a cut-over has yet to give up. It outlives a restore too.
    pub const LEAVING: &str = "stowage.crossplane.io/leaving";
    /// The removable values that late-init has put in the spec, by their paths.
    pub const FILLED: &str = "stowage.crossplane.io/filled";
    /// An external name that the resource has taken over from a deleted one, and that its manifest lacks.
    pub const INHERITED_NAME: &str = "stowage.crossplane.io/inherited-name";
    /// Takes the place of `metadata.name` as a default name. Unlike an external name, it asks for no object that exists.
    pub const DEFAULT_NAME: &str = "stowage.crossplane.io/default-name";
    /// See [`crate::api::Logins`].
    pub const LOGINS: &str = "stowage.crossplane.io/logins";
    /// Holds `<field>:<user>`, once a user has been given the rights that this field lists.
    pub const RIGHTS_FROM: &str = "stowage.crossplane.io/rights-from";
    pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

    /// Those that ask for something, and whose answer the status does not show.
    pub(super) const REQUESTS: [&str; 3] = [PAUSED, ALLOWED_NAMESPACES, ROTATE];

    /// The annotation named after a kind's credential. [`GENERATED`] in it says that the credential is ours
    /// to replace when its Secret is lost.
    pub fn of_credential(name: &str) -> String {
        format!("stowage.crossplane.io/{name}")
    }

    pub const GENERATED: &str = "generated";
    /// In that annotation, the user's word that an existing object has the credential that is first offered for it.
    pub const ALREADY_SET: &str = "already-set";
    /// Set once that word has been taken, so that a restore without the status does not take it again.
    pub const TAKEN_ON_TRUST: &str = "stowage.crossplane.io/taken-on-trust";
    /// On a Secret that has no controller: the `Kind/name` that may make it its connection Secret.
    pub const HAND_OVER_TO: &str = "stowage.crossplane.io/hand-over-to";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    #[serde(default)]
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub spec: Spec,
    #[serde(default)]
    pub status: Status,
}

/// What should exist outside, and how far the provider may go to make it so.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Spec {
    /// The desired state. The provider does not enforce a field that is unset.
    pub for_provider: Value,
    /// Values that apply at creation only. `forProvider` wins, and later differences are not drift.
    pub init_provider: Option<Value>,
    /// What the provider may do. Without `Delete`, the outside object outlives this resource. An empty list pauses
    /// the resource.
    pub management_policies: Policies,
    /// The config that says where the back end is and how to sign in.
    pub provider_config_ref: ConfigRef,
    /// The Secret, in this namespace, that receives the connection details.
    pub write_connection_secret_to_ref: Option<LocalRef>,
    /// Labels, annotations and further keys for the connection Secret.
    pub connection_secret_template: Option<SecretTemplate>,
    /// What to do when an outside object that held data is gone. The default is `Halt`.
    pub on_vanished: Option<OnVanished>,
    /// How long the data is kept after this resource is deleted, such as `30d`. `0s` deletes it at once. The default
    /// is the config's `keepDeleted`.
    pub keep_deleted: Option<KeepDeleted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum OnVanished {
    Halt,
    Recreate,
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            for_provider: json!({}),
            init_provider: None,
            management_policies: Policies::default(),
            provider_config_ref: ConfigRef::default(),
            write_connection_secret_to_ref: None,
            connection_secret_template: None,
            on_vanished: None,
            keep_deleted: None,
        }
    }
}

impl Spec {
    /// A field of `forProvider`, by a path with dots.
    pub fn field(&self, path: &str) -> &Value {
        path.split('.').fold(&self.for_provider, |group, name| &group[name])
    }

    /// `forProvider` laid over `initProvider`.
    pub fn first_values(&self) -> Value {
        let mut values = self.init_provider.clone().unwrap_or(json!({}));
        json_patch::merge(&mut values, &without_nulls(self.for_provider.clone()));
        values
    }
}

impl Resource {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().filter(|name| !name.is_empty()).unwrap_or("default")
    }

    /// An empty annotation counts as none.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn annotate(&mut self, key: &str, value: impl Into<String>) {
        self.metadata.annotations.get_or_insert_default().insert(key.to_owned(), value.into());
    }

    /// `None` removes it.
    pub fn set_annotation(&mut self, key: &str, value: Option<String>) {
        if let Some(value) = value {
            self.annotate(key, value);
        } else if let Some(annotations) = &mut self.metadata.annotations {
            annotations.remove(key);
        }
    }

    pub fn external_name(&self) -> Option<&str> {
        self.annotation(annotation::EXTERNAL_NAME)
    }

    /// Whether the manifest alone, as Git has it, would not lead to the object.
    pub fn has_inherited_name(&self) -> bool {
        self.external_name().is_some() && self.external_name() == self.annotation(annotation::INHERITED_NAME)
    }

    pub fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn is_paused(&self) -> bool {
        self.annotation(annotation::PAUSED) == Some("true") || self.spec.management_policies.is_empty()
    }

    pub fn may(&self, policy: Policy) -> bool {
        self.spec.management_policies.allow(policy)
    }

    /// Whether the status is about the resource as it stands, with no edit since.
    pub fn is_status_current(&self) -> bool {
        self.status.observed_generation == self.metadata.generation
            && self.has_status_for_current_annotations()
    }

    pub fn has_status_for_current_annotations(&self) -> bool {
        match &self.status.observed_annotations {
            Some(digest) => *digest == self.annotations_digest(),
            // An older release or an older CRD keeps no digest, so any annotation that asks for something may be new.
            None => {
                let request = self.annotation(annotation::RECONCILE_REQUESTED_AT);
                annotation::REQUESTS.iter().all(|key| self.annotation(key).is_none())
                    && request.is_none_or(|it| Some(it) == self.status.last_handled_reconcile_at.as_deref())
            }
        }
    }

    /// Whether the recreate annotation has a value that has not been used up.
    pub fn asks_to_recreate(&self) -> bool {
        let request = self.annotation(annotation::RECREATE);
        request.is_some() && request != self.status.last_handled_recreate.as_deref()
    }

    /// A value that a resource comes with may be left over from an earlier incident, in Git or in a backup. So it
    /// allows nothing: a loss must be seen before it can be accepted.
    pub fn use_up_first_recreate(&mut self) {
        if self.status.conditions.is_empty() && self.status.at_provider.is_none() {
            self.status.last_handled_recreate = self.annotation(annotation::RECREATE).map(Into::into);
        }
    }

    pub fn annotations_digest(&self) -> String {
        digest::short(json!(self.steering_annotations().collect::<Vec<_>>()).to_string(), 8)
    }

    /// Ours and Crossplane's. Editing one is an edit of the resource, though its generation stays.
    fn steering_annotations(&self) -> impl Iterator<Item = (&String, &String)> {
        let all = self.metadata.annotations.iter().flatten();
        all.filter(|(key, _)| key.starts_with("crossplane.io/") || key.starts_with("stowage.crossplane.io/"))
    }

    /// What a reference field stands for: its own value, or else what its `Ref` was resolved to.
    pub fn referent(&self, field: &str) -> Option<Resolved> {
        match self.spec.field(field).as_str() {
            Some(value) => {
                Some(Resolved { value: value.into(), namespace: self.namespace().into(), resource: None })
            }
            None => self.status.references.get(field).cloned(),
        }
    }

    /// For a kind whose objects are named after their resources.
    pub fn default_name(&self) -> &str {
        self.annotation(annotation::DEFAULT_NAME).unwrap_or(self.name())
    }

    /// Whether a reference field leads into another namespace.
    pub fn is_guest_by(&self, field: &str) -> bool {
        self.referent(field).is_some_and(|it| it.namespace != self.namespace())
    }

    /// One text field of `status.atProvider`.
    pub fn observed(&self, field: &str) -> Option<&str> {
        self.status.at_provider.as_ref()?[field].as_str()
    }

    /// Moves the two large parts, which serde would copy.
    pub fn from_json(mut json: Value) -> Result<Self, Invalid> {
        let mut take = |part: &str, field: &str| json.get_mut(part)?.as_object_mut()?.remove(field);
        let (desired, observed) = (take("spec", "forProvider"), take("status", "atProvider"));
        let mut resource: Self = parse("", &json)?;
        resource.spec.for_provider = desired.unwrap_or(resource.spec.for_provider);
        resource.status.at_provider = observed.filter(|observed| !observed.is_null());
        Ok(resource)
    }

    pub fn into_json(mut self) -> Value {
        let (desired, observed) = (self.spec.for_provider.take(), self.status.at_provider.take());
        let mut json = json!(self);
        json["spec"]["forProvider"] = desired;
        if let Some(observed) = observed {
            json["status"]["atProvider"] = observed;
        }
        json
    }
}

/// Reads outside data into a type. A failure names the field, under `root`.
pub fn parse<T: DeserializeOwned>(root: &str, value: &Value) -> Result<T, Invalid> {
    // Keeping track of the path is slow, so it is done only for the second try.
    T::deserialize(value).or_else(|_| serde_path_to_error::deserialize(value)).map_err(|error| {
        let path = format!("{root}.{}", error.path());
        let path = Some(path.trim_matches('.')).filter(|path| !path.is_empty()).unwrap_or("the manifest");
        Invalid { path: path.into(), problem: error.into_inner().to_string() }
    })
}
