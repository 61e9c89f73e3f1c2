//! Which value is set outside, as far as the provider knows, and how the status stores that.

use crate::api::{CredentialRecord, Place, Retirement};

/// A value is named by its salted digest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    /// The provider has never set a value, or the status has been lost.
    #[default]
    Unset,
    /// A value was set, and the resource has since been edited to mean another object. `is_namesake` says that this
    /// one has the same name under another parent, as a user in a copy of its instance has.
    SetElsewhere { is_namesake: bool },
    /// It is unknown which value is set. This is stored before a value is sent, in case the reply is lost. `newest`
    /// names a value after which no other has been sent.
    InDoubt { newest: Option<String> },
    /// The operation that sets this value is still running.
    Sent(String),
    /// This value works, and an older one may too.
    Overlapping(String),
    /// This value works, and no older one does.
    Settled(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub phase: Phase,
    /// Two values have once worked side by side. From then on a new value never ends the old one by itself.
    pub has_overlapped: bool,
    /// Only while overlapping, and only once apps have been given the new value.
    pub retirement: Option<Retirement>,
}

impl Phase {
    /// The value that is set, or is being set.
    pub fn id(&self) -> Option<&String> {
        match self {
            Self::Sent(id) | Self::Overlapping(id) | Self::Settled(id) => Some(id),
            Self::Unset | Self::SetElsewhere { .. } | Self::InDoubt { .. } => None,
        }
    }

    pub fn newest(&self) -> Option<&String> {
        if let Self::InDoubt { newest } = self { newest.as_ref() } else { None }
    }
}

impl State {
    /// `place` is the object that the resource means now.
    pub fn read(record: Option<CredentialRecord>, place: &Place) -> Self {
        let Some(record) = record else { return Self::default() };
        let phase = match record.place() {
            Some(old) if old != *place => {
                Phase::SetElsewhere { is_namesake: old.parent.is_some() && old.name == place.name }
            }
            _ if record.id.is_empty() => Phase::InDoubt { newest: record.staged },
            _ if record.pending => Phase::Sent(record.id),
            _ if record.overlapping == Some(true) => Phase::Overlapping(record.id),
            _ => Phase::Settled(record.id),
        };
        Self { phase, has_overlapped: record.overlapping.is_some(), retirement: record.retirement }
    }

    /// `None` if the stored record is to stay as it is.
    pub fn record(&self, place: &Place) -> Option<CredentialRecord> {
        let is_about_this_object = !matches!(self.phase, Phase::Unset | Phase::SetElsewhere { .. });
        is_about_this_object.then(|| CredentialRecord {
            id: self.phase.id().cloned().unwrap_or_default(),
            pending: matches!(self.phase, Phase::Sent(_)),
            staged: self.phase.newest().cloned(),
            overlapping: self.has_overlapped.then_some(!matches!(self.phase, Phase::Settled(_))),
            retirement: self.retirement,
            set_at: Some(place.clone()),
            ..CredentialRecord::default()
        })
    }
}
