//! The logins in an instance that the provider may have to lock, as an annotation of the instance's resource.
//!
//! A login takes no mark outside, and its own resource may be paused, edited or gone by the time that it must be
//! locked. No guest can write this annotation, and unlike the status it outlives a restore of the cluster. The status
//! has a copy, since a manifest may drop the annotation or bring back an old one, perhaps as it ends a guest's consent.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Resource, annotation};

/// In bytes. All of an object's annotations must fit into 256 KiB, and guests must not crowd out the owner.
const ROOM_FOR_OWNER: usize = 64 << 10;
const ROOM_FOR_GUESTS: usize = 128 << 10;
/// What an entry takes besides its id and namespace.
const OVERHEAD: usize = 45;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Logins {
    /// Counts the writes, so that the newer of the annotation and the status's copy can be told.
    #[serde(default)]
    revision: u64,
    pub entries: Vec<LoginEntry>,
    /// The last restore over the instance for which the locked logins have been listed as `Locking` again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_restore: Option<String>,
    /// Set on a copy or a promoted replica, once the guests of its source have been listed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_inherited: bool,
    /// Likewise: whose logins it was born with, and as they were when.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Snapshot>,
    /// Set once the instance has had guests. The owner's logins are then listed too, so that the others stand out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub instance: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoginEntry {
    /// `<instance>/<name>@<host>`, which is the claim of the login's kind.
    pub id: String,
    /// Of the resource that has the login, or had it last.
    pub namespace: String,
    pub state: LoginState,
    /// Its resource sets no credential, so in a copy it still has the one that it was born with.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_only_observed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LoginState {
    /// It may work for as long as its namespace is admitted.
    Open,
    /// This is stored before the instance's resource locks it. Its own resource waits meanwhile, or the lock could land
    /// on a credential that has just been set.
    Locking,
    /// It has been locked. A backup may still have it with a credential that works.
    Locked,
    /// Its resource has been deleted. That locks and drops it, unless something has cut the deletion short.
    Deleted,
}

impl LoginState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Locked | Self::Deleted)
    }

    pub fn may_still_work(self) -> bool {
        matches!(self, Self::Open | Self::Deleted)
    }
}

impl Logins {
    pub fn of(parent: &Resource) -> Self {
        let copy = parent.status.saved_annotations.get(annotation::LOGINS).map(String::as_str);
        Self::newest([copy, parent.annotation(annotation::LOGINS)]).unwrap_or_default()
    }

    /// A text that cannot be read counts as lost. Of two with the same revision, this gives the last.
    pub fn newest<'a>(texts: impl IntoIterator<Item = Option<&'a str>>) -> Option<Self> {
        let readable = texts.into_iter().flatten().filter_map(|text| serde_json::from_str(text).ok());
        readable.max_by_key(|it: &Self| it.revision)
    }

    pub fn get(&self, id: &str) -> Option<&LoginEntry> {
        self.entries.iter().find(|entry| entry.id == id)
    }

    /// The newest entry comes last. To make room, the oldest ended logins are forgotten, first those of the entry's own
    /// namespace. `false` if there is no room even so. `owner` is the parent's namespace.
    pub fn put(&mut self, new: LoginEntry, owner: &str) -> bool {
        let is_known = self.get(&new.id).is_some();
        self.entries.retain(|entry| entry.id != new.id);
        let shares_room = |entry: &LoginEntry| (entry.namespace == owner) == (new.namespace == owner);
        let size = |entry: &LoginEntry| entry.id.len() + entry.namespace.len() + OVERHEAD;
        let room = if new.namespace == owner { ROOM_FOR_OWNER } else { ROOM_FOR_GUESTS };
        while !is_known
            && self.entries.iter().filter(|it| shares_room(it)).chain([&new]).map(size).sum::<usize>() > room
        {
            let ended =
                self.entries.iter().enumerate().filter(|(_, it)| shares_room(it) && it.state.has_ended());
            let Some((oldest, _)) = ended.min_by_key(|(_, it)| it.namespace != new.namespace) else {
                return false;
            };
            self.entries.remove(oldest);
        }
        self.entries.push(new);
        true
    }

    pub fn store_in(&self, parent: &mut Resource) {
        let annotated = Self::newest([parent.annotation(annotation::LOGINS)]).unwrap_or_default();
        if *self != annotated {
            let revision = self.revision.max(Self::of(parent).revision).saturating_add(1);
            parent.annotate(annotation::LOGINS, json!(Self { revision, ..self.clone() }).to_string());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guest_can_neither_overflow_the_annotation_nor_push_out_the_owners_logins() {
        let entry = |namespace: &str, id: usize, state| LoginEntry {
            id: format!("{id:0200}"),
            namespace: namespace.into(),
            state,
            is_only_observed: false,
        };
        let mut logins = Logins::default();
        assert!(
            logins.put(entry("owner", 0, LoginState::Deleted), "owner")
                && logins.put(entry("other", 1, LoginState::Deleted), "owner")
        );
        assert!((2..700).all(|id| logins.put(entry("guest", id, LoginState::Deleted), "owner")));
        let oldest: Vec<_> = logins.entries[..3].iter().map(|it| it.id.parse::<usize>().unwrap()).collect();
        assert!(oldest[..2] == [0, 1] && oldest[2] > 2, "{oldest:?}");

        let refused = (700..).find(|id| !logins.put(entry("guest", *id, LoginState::Open), "owner")).unwrap();
        assert!(logins.put(entry("guest", refused - 1, LoginState::Locking), "owner"));
        assert!(logins.put(entry("owner", refused, LoginState::Deleted), "owner"));
        assert_eq!(logins.entries[0].namespace, "owner");
        assert!(json!(logins).to_string().len() < ROOM_FOR_GUESTS + 1000);
    }
}
