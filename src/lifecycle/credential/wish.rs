//! What a resource and its Secrets ask of the credential.

use jiff::Timestamp;

use super::{CredentialValue, Offer, state::Phase};
use crate::api::Rotation;

#[derive(Clone, Default)]
pub struct Wish {
    /// The credential's name, and the field that would give it, for messages.
    pub name: &'static str,
    pub field: &'static str,
    pub offer: Offer,
    pub rotation: Option<Rotation>,
    /// The value of the rotate annotation.
    pub rotate_request: Option<String>,
    pub may_create: bool,
    pub may_update: bool,
    pub past: Past,
}

/// What is said of the credential of an object that the status has no record of.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Past {
    #[default]
    Unknown,
    /// An annotation says that the provider once chose the credential.
    Generated,
    /// The user says that the object has the value on offer.
    AlreadySet,
    /// Only its default name ties the resource to its object, as after a rebuild from Git.
    MayBeRebuilt,
}

/// The value that the outside object should have.
pub struct Wanted<'a> {
    pub value: &'a CredentialValue,
    pub id: String,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Given,
    Staged,
    Published,
}

impl Wish {
    pub fn wanted(&self, phase: &Phase) -> Option<Wanted<'_>> {
        let from = |source| move |value| Wanted { value, id: CredentialValue::id(value), source };
        match &self.offer {
            Offer::None => None,
            Offer::Given(given) => Some(from(Source::Given)(given)),
            Offer::Generated { staged, published } => {
                // Anyone who may make a Secret could plant a staged value, so it counts only if the status names it.
                let is_named = |staged: &Wanted| phase.id().or(phase.newest()) == Some(&staged.id);
                let staged = staged.as_ref().map(from(Source::Staged)).filter(is_named);
                staged.or(published.as_ref().map(from(Source::Published)))
            }
        }
    }

    pub fn is_generated(&self) -> bool {
        matches!(self.offer, Offer::Generated { .. })
    }

    pub fn published(&self) -> Option<&CredentialValue> {
        if let Offer::Generated { published, .. } = &self.offer { published.as_ref() } else { None }
    }

    /// The turn of a new value for an object that exists.
    pub fn next_turn(&self) -> u32 {
        match (&self.rotation, self.published()) {
            (Some(_), Some(published)) => published.turn.wrapping_add(1),
            // The published value is lost, and may have been rotated. Any turn but 0 has the older values retired.
            (Some(_), None) => 2,
            (None, published) => published.map_or(0, |it| it.turn),
        }
    }

    /// The value as it is to be published. Its age counts from then, or from when the spec first asked for rotation.
    pub fn dated(&self, value: &CredentialValue, now: Timestamp) -> CredentialValue {
        let earlier = self.published().filter(|it| it.value == value.value).and_then(|it| it.published_at);
        CredentialValue { published_at: earlier.or(self.rotation.as_ref().map(|_| now)), ..value.clone() }
    }

    pub fn replacement_time(&self, value: &CredentialValue) -> Option<Timestamp> {
        self.rotation.as_ref()?.replacement_time(value.published_at?)
    }

    /// When the values before `wanted` stop working. `None` until apps have been given the wanted value.
    pub fn end_of_overlap(&self, wanted: &Wanted) -> Option<Timestamp> {
        match &self.rotation {
            _ if wanted.source == Source::Staged => None,
            Some(rotation) => Some(rotation.end_of_overlap(wanted.value.published_at?)),
            None => Some(Timestamp::UNIX_EPOCH),
        }
    }
}
