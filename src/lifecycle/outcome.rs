//! How things stand after a call. A write's outcome serves as the next observation.

use std::time::Duration;

use super::{Credential, CredentialClues, Listed, Tag};
use crate::{
    api::{Resource, SecretData},
    engine::Path,
};

#[derive(Clone, Debug)]
pub struct Outcome {
    /// With its status and its annotations brought up to date.
    pub resource: Resource,
    pub observation: Observation,
    /// What the caller is to do with the resource's credential.
    pub credential: Option<Credential>,
    /// The paths that this call sent, with the credential's name among them if it set that.
    pub sent: Vec<Path>,
    /// What an update did, in words.
    pub done: Vec<String>,
    pub warnings: Vec<Warning>,
    /// Why the back end's last operation failed.
    pub failure: Option<String>,
    /// Only before a first create. The caller knows which of these still have a resource.
    pub predecessors: Vec<Predecessor>,
}

/// An object that was made for a resource of the same kind, namespace and name.
#[derive(Clone, Debug, PartialEq)]
pub struct Predecessor {
    pub external_name: String,
    /// As [`super::About::claim`] gives it for a resource that has the object.
    pub claim: String,
}

impl Outcome {
    pub fn new(resource: Resource, observation: Observation) -> Self {
        Self {
            resource,
            observation,
            credential: None,
            sent: Vec::new(),
            done: Vec::new(),
            warnings: Vec::new(),
            failure: None,
            predecessors: Vec::new(),
        }
    }

    pub fn exists(&self) -> bool {
        self.observation.state().is_some()
    }
}

#[derive(Clone, Debug)]
pub enum Observation {
    /// The back end itself says that it does not exist.
    Absent,
    /// A create was cut off part-way, and another call finishes it.
    Partial(State),
    /// The operation in `status.operation` is running. If it is the create, there may be nothing to see yet.
    Busy(Option<State>),
    Present(State),
}

impl Observation {
    pub fn of(state: Option<State>, is_partial: bool, is_busy: bool) -> Self {
        match state {
            state if is_busy => Self::Busy(state),
            None => Self::Absent,
            Some(state) if is_partial => Self::Partial(state),
            Some(state) => Self::Present(state),
        }
    }

    pub fn state(&self) -> Option<&State> {
        match self {
            Self::Partial(state) | Self::Busy(Some(state)) | Self::Present(state) => Some(state),
            Self::Absent | Self::Busy(None) => None,
        }
    }

    /// Whether the object is there, with nothing of its create left to do.
    pub(super) fn is_whole(&self) -> bool {
        matches!(self, Self::Present(state) if !state.is_unfinished_copy)
    }

    pub(super) fn state_mut(&mut self) -> Option<&mut State> {
        match self {
            Self::Partial(state) | Self::Busy(Some(state)) | Self::Present(state) => Some(state),
            Self::Absent | Self::Busy(None) => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Partial(_) => "partial",
            Self::Busy(_) => "busy",
            Self::Present(_) => "present",
        }
    }
}

/// What is known of an object that exists, beyond the fields in `status.atProvider`.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub readiness: Readiness,
    /// Empty while they would not work.
    pub connection_details: SecretData,
    /// Work for Update that no diff shows, in words. Each kind has a type for its own.
    pub chores: Vec<String>,
    /// When the next chore falls due.
    pub next_chore: Option<Duration>,
    /// The ownership tags on the outside object.
    pub tags: Vec<Tag>,
    /// While the back end's lists show all of these, another Observe would find nothing new, until a chore is due.
    pub listed: Vec<Listed>,
    /// These two are for the lifecycle itself, and have no form in gRPC.
    pub credential: CredentialClues,
    pub is_unfinished_copy: bool,
}

impl State {
    pub(super) fn look_again_in(&mut self, wait: Option<Duration>) {
        self.next_chore = self.next_chore.into_iter().chain(wait).min();
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Readiness {
    #[default]
    Ready,
    /// Why not, and what to do about it.
    NotReady(String),
}

/// Something that the resource's owner should hear of, though the call went on.
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    /// One word, as an event has it.
    pub reason: String,
    pub message: String,
}
