//! The one error type. Its reason says who can do what about it.

use std::fmt::Display;

use strum::{EnumString, IntoStaticStr};

use crate::engine::Invalid;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The message reaches conditions, events and logs, so it never holds a secret or a raw reply.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub reason: Reason,
    pub message: String,
}

/// The names are public: they appear in conditions, and in gRPC's `stowage-reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
pub enum Reason {
    InvalidSpec,
    /// The outside object, or its name, is someone else's.
    Conflict,
    /// Tenancy rules forbid it.
    NotAllowed,
    /// The credentials or the provider's own rights do not suffice.
    Forbidden,
    WaitingForReference,
    DeletionBlocked,
    NotConverging,
    /// This version of the back end cannot do it.
    Unsupported,
    /// What held data is gone, and is not made again unasked.
    Vanished,
    /// It is not found where the spec now says, and may live on where it was.
    Moved,
    /// A limit of the config forbids it.
    OverLimit,
    /// For a kind to say that what its object lives in or refers to does not exist. The lifecycle makes
    /// `Vanished`, `Moved` or `WaitingForReference` of it.
    MissingParent,
    /// Refused until something else changes.
    Refused,
    /// Another operation is running. That is waiting, not failing.
    Busy,
    /// Try again. Whether a write landed is unknown.
    Unavailable,
}

impl Reason {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Crossplane has one name for every failure that may pass by itself.
    pub fn in_conditions(self) -> &'static str {
        if matches!(self, Self::Refused | Self::Unavailable) { "ReconcileError" } else { self.name() }
    }

    pub fn because(self, message: impl Into<String>) -> Error {
        Error { reason: self, message: message.into() }
    }
}

impl Error {
    pub fn invalid(path: &str, problem: impl Display) -> Self {
        Reason::InvalidSpec.because(format!("{path}: {problem}"))
    }

    /// The same for a field of `spec.forProvider`.
    pub fn invalid_field(field: &str, problem: impl Display) -> Self {
        Self::invalid(&format!("spec.forProvider.{field}"), problem)
    }

    pub fn context(self, attempt: impl Display) -> Self {
        Self { message: format!("{attempt}: {}", self.message), ..self }
    }

    /// Whether this says that the outside object is not the resource's to use.
    pub fn is_not_ours_to_use(&self) -> bool {
        matches!(self.reason, Reason::Conflict | Reason::NotAllowed)
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Reason::InvalidSpec.because(invalid.to_string())
    }
}
