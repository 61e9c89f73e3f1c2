//! What a door hands to the calls that reach a back end.

use std::time::Duration;

use super::{Borrowed, Motive, Offer};
use crate::api::{ConfigSpec, Resource, SecretData, Sensitive};

#[derive(Clone, Debug, Default)]
pub struct Connection {
    pub config: ConfigSpec,
    /// With which the provider signs in to the back end.
    pub credentials: Option<Sensitive>,
    /// The values of the back end's [`super::Backend::FURTHER_SECRETS`], by name.
    pub further_secrets: SecretData,
}

impl Connection {
    /// The name of the credentials, where they are among the further secrets.
    pub const CREDENTIALS: &str = "credentials";

    pub fn new(config: ConfigSpec, mut secrets: SecretData) -> Self {
        Self { config, credentials: secrets.remove(Self::CREDENTIALS), further_secrets: secrets }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub resource: Resource,
    pub connection: Connection,
    /// What the caller holds of the resource's own credential.
    pub credential: Offer,
    /// A referent's credential, if the resource needs one.
    pub borrowed: Borrowed,
    /// Lets Observe use a read of this age that was made for the resource's parent or a sibling.
    pub max_age: Duration,
    /// The caller knows that no create was ever sent for this resource, so a name made from its UID is free.
    pub is_untouched: bool,
    /// The deleted resource whose object this one is taking over.
    pub former: Option<Former>,
    /// The external names of the objects that are kept for earlier resources of this name. None is found by its tag.
    pub kept_names: Vec<String>,
    /// The ids of logins in other instances that must not work in a copy of those. See [`crate::api::Logins`].
    pub ended_logins: Vec<String>,
    /// Those of the resource's [`super::About::former_claims`] that another resource has now. Their objects are left alone.
    pub taken_claims: Vec<String>,
    /// Sets the ownership table aside, for an Observe whose name no tenant chose. It has no form in gRPC.
    pub sees_every_owner: bool,
    /// These two go into the log with each write outside.
    pub motive: Motive,
    /// Who has called over gRPC.
    pub caller: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Former {
    /// If it is not the resource's own, the caller vouches for its consent.
    pub namespace: String,
    /// The consent is for this object alone.
    pub external_name: String,
}

impl Request {
    pub fn new(resource: Resource, connection: Connection) -> Self {
        Self {
            resource,
            connection,
            credential: Offer::None,
            borrowed: Borrowed::Nothing,
            max_age: Duration::ZERO,
            is_untouched: false,
            former: None,
            kept_names: Vec::new(),
            ended_logins: Vec::new(),
            taken_claims: Vec::new(),
            sees_every_owner: false,
            motive: Motive::default(),
            caller: None,
        }
    }

    pub fn because_of(self, motive: Motive) -> Self {
        Self { motive, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verb {
    Observe,
    Create,
    Update,
    Close,
    Delete,
}
