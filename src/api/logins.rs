//! The logins in an instance that the provider may have to lock, as an annotation of the instance's resource.
//!
//! A login takes no mark outside, and its own resource may be paused, edited or gone by the time that it must be
//! locked. No guest can write this annotation, and unlike the status it outlives a restore of the cluster.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Resource, annotation};

/// All of an object's annotations must fit into 256 KiB, so the oldest of the locked logins are forgotten.
const MOST_LOCKED: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Logins {
    pub entries: Vec<LoginEntry>,
    /// The last restore over the instance for which the locked logins have been listed as `Locking` again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_restore: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoginEntry {
    /// `<instance>/<name>@<host>`, which is the claim of the login's kind.
    pub id: String,
    /// Of the resource that has the login, or had it last.
    pub namespace: String,
    pub state: LoginState,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LoginState {
    /// It may work for as long as its namespace is admitted.
    Open,
    /// This is stored before the instance's resource locks it. Its own resource waits meanwhile, or the lock could land
    /// on a credential that has just been set.
    Locking,
    /// It is locked or dropped. A backup may still have it with a credential that works.
    Locked,
}

impl Logins {
    /// An annotation that cannot be read counts as lost.
    pub fn of(parent: &Resource) -> Self {
        parent
            .annotation(annotation::LOGINS)
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default()
    }

    pub fn get(&self, id: &str) -> Option<&LoginEntry> {
        self.entries.iter().find(|entry| entry.id == id)
    }

    /// The newest entry comes last.
    pub fn put(&mut self, new: LoginEntry) {
        self.entries.retain(|entry| entry.id != new.id);
        let is_locked = |entry: &LoginEntry| entry.state == LoginState::Locked;
        if is_locked(&new)
            && self.entries.iter().filter(|it| is_locked(it)).count() >= MOST_LOCKED
            && let Some(oldest) = self.entries.iter().position(is_locked)
        {
            self.entries.remove(oldest);
        }
        self.entries.push(new);
    }

    pub fn store_in(&self, parent: &mut Resource) {
        if *self != Self::of(parent) {
            parent.annotate(annotation::LOGINS, json!(self).to_string());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_locked_login_is_ever_forgotten() {
        let entry = |id: usize, state| LoginEntry { id: id.to_string(), namespace: "a".into(), state };
        let mut logins = Logins {
            entries: vec![entry(0, LoginState::Open), entry(1, LoginState::Locking)],
            last_restore: None,
        };
        (2..MOST_LOCKED + 3).for_each(|id| logins.put(entry(id, LoginState::Locked)));
        let first: Vec<_> = logins.entries[..3].iter().map(|it| it.id.as_str()).collect();
        assert_eq!((first, logins.entries.len()), (vec!["0", "1", "3"], MOST_LOCKED + 2));
    }
}
