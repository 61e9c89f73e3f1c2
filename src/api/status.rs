//! What is known of the outside object, and what one call must remember for the next.
//!
//! A tenant can write all of it, so nothing here proves ownership.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{Conditions, Place, Resolved, Sighting};
use crate::engine::Path;

/// What was last observed.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The outside object: every settable field, and those that can only be observed.
    pub at_provider: Option<Value>,
    /// `Ready` says whether it can be used, and `Synced` whether the spec is being honoured. `AccessVerified` appears,
    /// as false, while somebody may have a way in that the provider cannot check or end.
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Conditions,
    /// The generation of the spec that this status answers.
    pub observed_generation: Option<i64>,
    /// A digest of the annotations that this status answers.
    pub observed_annotations: Option<String>,
    /// Differences from the spec that are being left as they are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<String>,
    /// What opens the data without the spec's asking, and has since the object was made. It does not count as drift.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub born_open: Vec<String>,
    /// The map keys, lists and clearable fields that the spec has held. One that leaves the spec is
    /// removed outside.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub managed_paths: BTreeSet<Path>,
    /// What late-init has put at a managed path, as JSON. A replace does not remove it.
    pub filled_values: Option<BTreeMap<Path, String>>,
    /// The value in force, as JSON, of each limited field that only steers the provider. An edit that is over
    /// the limit leaves it so.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub in_force: BTreeMap<Path, String>,
    /// It was found absent under a config with limits, and has not been whole since. Only then is what exists
    /// given their defaults and judged as a whole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub create_pending: bool,
    /// The back end's operation that is still running.
    pub operation: Option<String>,
    /// Updates that did not take.
    pub brake: Option<Brake>,
    /// What each reference last resolved to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub references: BTreeMap<String, Resolved>,
    /// The last value of `crossplane.io/reconcile-requested-at` that was acted on.
    pub last_handled_reconcile_at: Option<String>,
    /// Where the outside object was last seen. If it is not found, this decides whether it is made again.
    pub last_seen: Option<Sighting>,
    /// A digest of the outside object as it was when last in sync. After a restart, the first list is held against it.
    pub fingerprint: Option<String>,
    /// The last value of `stowage.crossplane.io/recreate` that was used up.
    pub last_handled_recreate: Option<String>,
    /// The names of its connection Secret, oldest first. There is more than one only during a rename.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub connection_secrets: Vec<String>,
    /// Another namespace has been admitted, and may not have been shut out yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_have_guests: bool,
    /// A copy of the annotations that the provider relies on. It puts them back after a `kubectl replace`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub saved_annotations: BTreeMap<String, String>,
    /// Only kinds that have a credential have this.
    #[schemars(skip)]
    pub credential_lock: Option<CredentialLock>,
    /// The parents that it has been cut over from, and in which its login has yet to be locked. Only those kinds have this too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub left_behind: Vec<OldPlace>,
    /// The fields that only some kinds have: a [`CredentialRecord`] under its credential's name.
    #[serde(flatten)]
    #[schemars(skip)]
    of_kind: BTreeMap<String, Value>,
}

impl Status {
    /// Whether the outside object's create is finished. Nothing else is to be asked that.
    pub fn is_created(&self) -> bool {
        self.last_seen.as_ref().is_some_and(|seen| !seen.unfinished)
    }

    pub fn credential(&self, name: &str) -> Option<CredentialRecord> {
        CredentialRecord::deserialize(self.of_kind.get(name)?).ok()
    }

    pub fn set_credential(&mut self, name: &str, record: CredentialRecord) {
        self.of_kind.insert(name.into(), json!(record));
    }

    /// Whether this holds something, beyond `stored`, that a crash after the next write outside must not
    /// forget: which paths are ours to remove, what the references stood for, that the object has been
    /// followed to another place, that it is new, or that a credential is in doubt.
    pub fn must_precede_a_write(&self, stored: &Self) -> bool {
        !self.managed_paths.is_subset(&stored.managed_paths)
            || self.references != stored.references
            || stored.last_seen.is_some() && self.last_seen != stored.last_seen
            || self.create_pending && !stored.create_pending
            || self.of_kind != stored.of_kind
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Brake {
    /// A digest of the `forProvider` that this record is about.
    #[serde(default)]
    pub spec: String,
    /// The paths that the running update carries.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub carried: BTreeSet<Path>,
    /// How many finished updates each path has outlived.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub misses: BTreeMap<Path, u8>,
    /// Why the last operation failed.
    pub failure: Option<String>,
}

/// Where a cut-over comes from.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OldPlace {
    #[serde(flatten)]
    pub parent: Resolved,
    /// The project or the server that it is in.
    pub realm: Option<String>,
    /// The external name that the resource had there.
    pub name: Option<String>,
    /// The login has been locked. Only a resource that is being deleted remembers such a place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_locked: bool,
}

/// Which credential the provider last set.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CredentialRecord {
    /// A salted digest of the credential. Empty while it is unknown which one is set.
    pub id: String,
    /// Whether the operation that sets the credential is still running.
    pub pending: bool,
    /// The digest of the newest credential that may have been sent.
    pub staged: Option<String>,
    /// The outside object that the credential was set for.
    pub set_at: Option<Place>,
    /// Where earlier releases stored `setAt`, as `backend/parent/name`.
    pub set_for: Option<String>,
    /// When the provider last set a new credential or retired one. An earlier copy of the parent may take one that has ended.
    #[schemars(with = "Option<String>")]
    pub changed_at: Option<Timestamp>,
    /// The digest of the last credential that was the only one to work. Setting that again is no change.
    pub last_settled: Option<String>,
    /// After a rotation, whether an older credential may still work.
    pub overlapping: Option<bool>,
    /// How the overlap ends. The Secret says the same, and may be gone by then.
    pub retirement: Option<Retirement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Retirement {
    /// The turn of the credential that is to go on working.
    pub turn: u32,
    /// When all others are to stop working.
    #[schemars(with = "String")]
    pub at: Timestamp,
}

impl CredentialRecord {
    /// Whether a new credential is on its way, or an older one has yet to be retired.
    pub fn is_changing(&self) -> bool {
        self.staged.is_some() || self.pending || self.overlapping == Some(true)
    }

    pub fn place(&self) -> Option<Place> {
        self.set_at.clone().or_else(|| {
            let (backend, rest) = self.set_for.as_ref()?.split_once('/')?;
            let (parent, name) =
                rest.split_once('/').map_or((None, rest), |(parent, name)| (Some(parent), name));
            Some(Place {
                backend: Some(backend.into()),
                parent: parent.map(Into::into),
                name: Some(name.into()),
            })
        })
    }
}

/// Set while a provider is changing the credential, so that no other provider does so at the same time.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CredentialLock {
    /// The provider's process.
    pub holder: String,
    /// When the holder last showed that it is alive. Another provider takes over once this stops changing.
    pub renewed_at: String,
}

/// Whether a provider config works, and what depends on it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigStatus {
    /// `Healthy` says whether the limits can be read and the credentials work, and `Terminating` why a deleted config stays.
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Conditions,
    /// How many resources use it.
    pub users: Option<i64>,
    /// The Secrets that it keeps from being deleted before its users are.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub held_secrets: BTreeSet<String>,
}
