//! What a kind must supply: its types, and its calls to the back end.

use std::{fmt::Display, time::Duration};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Backend, BorrowRule, Call, CredentialClues, CredentialRule, CredentialTask, Fact, Gauge, Listed, Owner,
    Predecessor, Reach, Readiness, Result, Tag, Warning,
};
use crate::{
    api::{KindName, Reference, Resource, SecretData},
    engine::{Change, Normalizer},
};

/// An outside object as its back end last gave it.
#[async_trait]
pub trait External: Sized + Send + Sync + 'static {
    type Backend: Backend;
    /// `forProvider`. Its doc comment describes the kind, and its markers drive late-init and diff.
    type Parameters: JsonSchema + Serialize + DeserializeOwned + Send + Sync;
    /// What `atProvider` shows besides the parameters.
    type Observed: JsonSchema + Serialize;
    /// What the kind must know at its next call, and cannot observe then. [`NoMemory`] if there is nothing. It is
    /// stored in `atProvider`, so a field that has the name of a parameter or of an observed field needs no writing.
    type Memory: JsonSchema + Serialize + DeserializeOwned + Default + Send + Sync;
    /// Work for an update that no diff shows. It reads as an order: "rotate the key". `Infallible` if there is none.
    type Chore: Display + Send + Sync;

    const ABOUT: &'static About;

    /// A memory that cannot be read counts as lost.
    fn recall(resource: &Resource) -> Self::Memory {
        let stored = resource.status.at_provider.as_ref();
        stored.and_then(|stored| Self::Memory::deserialize(stored).ok()).unwrap_or_default()
    }

    /// Refuses what the schema cannot. A deletion skips it, so that a bad spec never holds a finalizer.
    fn validate(_resource: &Resource, _parameters: &Self::Parameters, _owner: &Owner) -> Result<()> {
        Ok(())
    }

    /// Refuses what cannot be had through this config. A deletion skips it.
    fn validate_under(
        _config: &<Self::Backend as Backend>::Config,
        _resource: &Resource,
        _parameters: &Self::Parameters,
    ) -> Result<()> {
        Ok(())
    }

    /// Refuses what a create would, as far as the spec alone shows it. `has_credential` says that the create
    /// would be given one.
    fn validate_new(_parameters: &Self::Parameters, _has_credential: bool) -> Result<()> {
        Ok(())
    }

    /// Refuses what a create would, given the `atProvider` of the resource that the object is to be made from.
    fn validate_origin(_parameters: &Self::Parameters, _origin: &Value) -> Result<()> {
        Ok(())
    }

    /// Refuses every update, chores too, of an object that `atProvider` shows to be another sort than the spec means.
    fn validate_update(_resource: &Resource) -> Result<()> {
        Ok(())
    }

    /// What a new object would be born with from another, as a replica or a copy is, before its own spec applies.
    /// It writes nothing, and refuses what a create would.
    async fn inherited(_call: &Call<Self>) -> Result<Option<Self::Parameters>> {
        Ok(None)
    }

    /// Looks the object up and applies the ownership table. `None` only on the back end's own not-found.
    async fn find(call: &mut Call<Self>) -> Result<Option<Self>>;

    /// What carries the resource's own tag, for deleting a resource that [`Self::find`] refuses.
    async fn find_own(_call: &mut Call<Self>) -> Result<Option<Self>> {
        Ok(None)
    }

    /// For a kind that holds data. It must not cost a call for each resource.
    async fn predecessors(_call: &Call<Self>) -> Result<Vec<Predecessor>> {
        Ok(Vec::new())
    }

    fn report(&self, call: &Call<Self>) -> Report<Self>;

    /// Who can reach its data. The routes that its fields' markers show are added for it. It writes nothing.
    async fn reach(&self, _call: &Call<Self>) -> Result<Reach> {
        Ok(Reach::default())
    }

    /// Makes the object, or finishes the one that was found. It must be safe to cut off and to repeat, and
    /// to call without a look-up when the name is fresh. What it leaves unset follows by [`Self::update`].
    /// `None` if a running operation has yet to show it.
    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>>;

    /// Carries out the plan, or as much of it as can travel together.
    async fn update(self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self>;

    /// Shuts out whoever a deletion would, and destroys no data. It must be safe to repeat. `None` if the object held
    /// nothing, and has been deleted instead.
    async fn close(self, _call: &mut Call<Self>) -> Result<Option<Self>> {
        Ok(Some(self))
    }

    /// `None` once it is gone.
    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>>;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct NoMemory {}

/// What the generic layers know of a kind.
pub struct About {
    pub name: KindName,
    pub secret_keys: &'static [&'static str],
    /// Those of them that only repeat another under a second name. A template may give them a value of its own.
    pub alias_keys: &'static [&'static str],
    /// Extra columns for `kubectl get`: heading, and path under `atProvider`.
    pub columns: &'static [(&'static str, &'static str)],
    /// What it uses and how old it is, given `atProvider`.
    pub facts: fn(&Value) -> Vec<Fact>,
    pub gauges: &'static [Gauge],
    /// One more label for the gauges: its name, and the field of `atProvider` that has its value.
    pub gauge_label: Option<(&'static str, &'static str)>,
    pub normalizers: &'static [Normalizer],
    pub references: &'static [Reference],
    pub default_name: DefaultName,
    /// Equal for two resources that would manage the same outside object.
    pub claim: fn(&Resource) -> Option<String>,
    /// For a kind whose resources move from one object to another: the claims of those that it may have yet to give up.
    pub former_claims: fn(&Resource) -> Vec<String>,
    /// A secret that the back end takes and never shows again.
    pub credential: Option<CredentialRule>,
    /// A referent's credential that some of its resources need.
    pub borrows: Option<BorrowRule>,
    /// The part of an outside name, its own or a referent's, that stays the same through a rotation.
    pub lasting_name: fn(&str) -> &str,
    /// `None` if its objects never hold data.
    pub data: Option<Data>,
    /// Where a list shows it, as far as the status tells. It serves from a restart until the first pass.
    pub listed_as: fn(&Resource) -> Option<Listed>,
    /// The numbers in `atProvider` that move in normal use, in the order in which a list gives them.
    pub usage: &'static [&'static str],
}

impl About {
    pub const fn new<B: Backend>(kind: &'static str, plural: &'static str, short: &'static str) -> Self {
        Self {
            name: KindName { backend: B::NAME, kind, plural, short },
            secret_keys: &[],
            alias_keys: &[],
            columns: &[],
            facts: |_| Vec::new(),
            gauges: &[],
            gauge_label: None,
            normalizers: &[],
            references: &[],
            default_name: DefaultName::None,
            claim: |_| None,
            former_claims: |_| Vec::new(),
            credential: None,
            borrows: None,
            lasting_name: |name| name,
            data: None,
            listed_as: |_| None,
            usage: &[],
        }
    }
}

/// The external name of a resource that has none.
pub enum DefaultName {
    /// The object is known by its references, or the back end names it.
    None,
    ResourceName,
    /// A name that is made from the owner's tag, so that nobody else can hold it.
    Tagged(fn(&Resource, &Owner) -> Option<String>),
}

impl DefaultName {
    pub fn of(&self, resource: &Resource, owner: &Owner) -> Option<String> {
        match self {
            Self::None => None,
            Self::ResourceName => Some(resource.default_name().into()),
            Self::Tagged(name) => name(resource, owner),
        }
    }
}

pub struct Data {
    /// Whether deleting the object loses data, given its `atProvider` or its `forProvider`.
    pub is_held: fn(&Value) -> bool,
    /// How to get back an object that has vanished. It reads as an order.
    pub way_back: &'static str,
    /// What a new object is given so that its data is safe, given its first values. It yields to any of those.
    pub safeguards: fn(&Value) -> Value,
    /// Whether a deletion with this `forProvider` can be cut off with only part of the data gone.
    pub is_deleted_in_parts: fn(&Value) -> bool,
    /// Each object holds one moment's data, so applying a deleted resource again asks for a new one.
    pub is_snapshot: bool,
}

impl Data {
    pub const ALWAYS: Self = Self {
        is_held: |_| true,
        way_back: "restore it",
        safeguards: |_| json!({}),
        is_deleted_in_parts: |_| false,
        is_snapshot: false,
    };
}

/// What a kind makes of its outside object.
pub struct Report<E: External> {
    pub external_name: Option<String>,
    pub parameters: E::Parameters,
    pub observed: E::Observed,
    pub memory: E::Memory,
    pub readiness: Readiness,
    pub connection_details: SecretData,
    pub credential: CredentialClues,
    pub unfinished: Option<Unfinished>,
    pub chores: Vec<E::Chore>,
    /// When the next chore falls due.
    pub next_chore: Option<Duration>,
    pub tags: Vec<Tag>,
    /// While the back end's lists show all of these, this report stands. Empty if lists cannot tell that.
    pub listed: Vec<Listed>,
    /// Each becomes an event, so leave out what the resource's status shows to have been said.
    pub warnings: Vec<Warning>,
    /// Ways in that the provider cannot check or end. They stand in a condition for as long as an Observe reports them.
    pub doubts: Vec<Warning>,
}

/// Why an object that exists is not yet what its create is to make of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfinished {
    /// The create was cut off part-way, and another finishes it.
    CutOff,
    /// It was born with the values of another object. Updates finish it, and bring `initProvider` too.
    Copy,
}

impl<E: External> Report<E> {
    pub fn ready(parameters: E::Parameters, observed: E::Observed) -> Self {
        Self {
            external_name: None,
            parameters,
            observed,
            memory: E::Memory::default(),
            readiness: Readiness::Ready,
            connection_details: SecretData::new(),
            credential: CredentialClues::default(),
            unfinished: None,
            chores: Vec::new(),
            next_chore: None,
            tags: Vec::new(),
            listed: Vec::new(),
            warnings: Vec::new(),
            doubts: Vec::new(),
        }
    }
}

/// What an update is to bring about.
pub struct Plan<E: External> {
    pub changes: Vec<Change>,
    /// The observed parameters with the changes applied, for back ends that replace a group of fields whole.
    pub target: E::Parameters,
    pub chores: Vec<E::Chore>,
    pub credential: Option<CredentialTask>,
}

impl<E: External> Plan<E> {
    pub fn touches(&self, field: &str) -> bool {
        self.changes.iter().any(|change| change.path.is_within(field))
    }
}
