//! A resource's credential: a secret, such as a password, that the back end takes and never shows again.
//!
//! A new value is first stored where apps do not look, then set outside, and only then published. So no crash loses
//! it, and no app is given a value that does not work yet. [`step`] decides all of this without I/O. The kind does the
//! setting, and the lifecycle's caller does the storing and the publishing.

mod state;
mod step;
#[cfg(test)]
mod tests;
mod wish;

use jiff::Timestamp;
use serde_json::Value;

pub(super) use self::{
    state::{Phase, State},
    step::{Next, Operation, Seen, order, step},
    wish::{Past, Wish},
};
use super::{Error, Reason, Result};
use crate::{api::Sensitive, engine::digest};

/// What a kind says of its credential.
pub struct CredentialRule {
    /// Its key in the connection Secret, and its name in the status and in messages.
    pub name: &'static str,
    /// The field that may refer to a Secret with the user's own choice. `None` for a `forProvider` that takes
    /// no credential at all.
    pub secret_ref_field: fn(&Value) -> Option<&'static str>,
    pub generate: fn() -> Result<String>,
    /// The reason of the Warning when a lost credential is replaced.
    pub reset_reason: &'static str,
}

/// A credential, and what is stored beside it. A rotation's turn and age are kept here so that they outlive the status.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CredentialValue {
    pub value: Sensitive,
    /// Keeps the digest in the status from giving the value away.
    pub salt: String,
    /// The value of the rotate annotation that it was generated for.
    pub rotated_for: Option<String>,
    /// Goes up each time that `rotation` replaces the credential.
    pub turn: u32,
    /// Only with `rotation`, whose times count from this moment.
    pub published_at: Option<Timestamp>,
}

impl CredentialValue {
    pub fn new(value: Sensitive, salt: String) -> Self {
        Self { value, salt, rotated_for: None, turn: 0, published_at: None }
    }

    fn id(&self) -> String {
        digest::short([self.salt.as_bytes(), self.value.bytes()].concat(), 16)
    }
}

/// What a caller holds of the credential.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Offer {
    #[default]
    None,
    /// The user's own choice.
    Given(CredentialValue),
    /// The lifecycle chooses the value, and the caller stores it.
    Generated { staged: Option<CredentialValue>, published: Option<CredentialValue> },
}

impl Offer {
    /// The value that apps have.
    pub fn published(&self) -> Option<&Sensitive> {
        match self {
            Self::Given(held) | Self::Generated { published: Some(held), .. } => Some(&held.value),
            Self::None | Self::Generated { published: None, .. } => None,
        }
    }
}

/// What a caller is to do with the credential.
#[derive(Clone, Debug, PartialEq)]
pub enum Credential {
    /// A new value. Store it where apps do not look, and offer it as `staged` from now on.
    Staged(CredentialValue),
    /// The value works. Publish it with the connection details, and then forget the staged one.
    Applied(CredentialValue),
}

/// What a kind is given of the credential for one call.
#[derive(Clone, Debug, Default)]
pub struct CredentialOrder {
    /// For a create to send, an update to set, and the connection details to hold.
    pub value: Option<Sensitive>,
    /// Goes up with each rotation, for a back end where two logins take turns.
    pub turn: u32,
    /// The published value, if it must go on working after `value` has been set.
    pub predecessor: Option<Sensitive>,
    pub task: Option<CredentialTask>,
    /// As far as the provider knows or has been told, `value` works. A kind that can try it should.
    pub is_trusted: bool,
}

/// What an update is to do with the credential.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CredentialTask {
    Set,
    /// Make every value but the order's own stop working.
    RetireOthers,
}

/// A kind's answer to its order.
#[derive(Clone, Debug, PartialEq)]
pub enum CredentialReply {
    Sent,
    RetiredOthers,
    /// The back end would not take the value, because the object has it or once had it.
    RefusedAsUsed(Error),
}

/// What an outside object shows of its credential, whose value it never shows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CredentialClues {
    /// This provider made the object, or the one that it lives in. An adopted object's credential is left alone.
    pub is_made_by_provider: bool,
    /// The object can no longer have the value that was set, as when its login has been dropped.
    pub is_lost: bool,
    /// The object still has the credential of another that it came from.
    pub is_inherited: bool,
}

/// For anything secret.
pub fn random_hex(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    aws_lc_rs::rand::fill(&mut random)
        .map_err(|_| Reason::Unavailable.because("the system gave no randomness"))?;
    Ok(hex::encode(random))
}
