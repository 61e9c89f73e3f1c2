//! A key's id and name. The name holds the ownership mark and the state of a rotation, so both survive a
//! lost status.

use std::fmt::{self, Display};

use crate::{engine::digest, lifecycle::Tag};

const SERIES_LENGTH: usize = "GK".len() + 18;
const COUNTER_MASK: u32 = 0xff_ffff;

/// The first id of the keys that `tag` makes for one purpose. An id is a series and a counter: a create
/// that is repeated asks for the same id, and Garage never takes an id back once its key is deleted.
pub fn first_id(purpose: &str, tag: &Tag) -> String {
    format!("GK{}000000", digest::short(format!("{purpose}/{tag}"), 18))
}

/// What the ids of a key and all its successors start with.
pub fn series(id: &str) -> &str {
    id.get(..SERIES_LENGTH).filter(|_| counter(id).is_some()).unwrap_or(id)
}

/// What makes two grants the same.
pub fn claim_of_grant(key_id: &str, bucket_id: &str) -> String {
    format!("{}/{bucket_id}", series(key_id))
}

fn counter(id: &str) -> Option<u32> {
    let digits = id.strip_prefix("GK").filter(|digits| digits.len() == 24 && hex::decode(digits).is_ok())?;
    u32::from_str_radix(&digits[18..], 16).ok()
}

/// `None` for an id of another form, which newer Garage lets people import.
pub fn later_id(id: &str, steps: u32) -> Option<String> {
    Some(format!("{}{:06x}", series(id), counter(id)?.wrapping_add(steps) & COUNTER_MASK))
}

/// `[<what it was called before>] <mark> [for=…] [next=…] [after=…] [preparing] [retired]`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KeyName {
    pub label: String,
    pub mark: Option<String>,
    /// A digest of the rotate annotation's value when the key was made.
    pub made_for: Option<String>,
    /// The key that is to replace this one.
    pub next: Option<String>,
    /// The key that this one replaces, until that is deleted.
    pub after: Option<String>,
    /// It does not have the grants of the key that it replaces yet.
    pub is_preparing: bool,
    /// Its expiry is the end of the overlap.
    pub is_retired: bool,
}

impl KeyName {
    pub fn tags(&self) -> Vec<Tag> {
        self.mark.iter().filter_map(|mark| Tag::in_mark(mark)).collect()
    }
}

impl From<String> for KeyName {
    fn from(text: String) -> Self {
        let words: Vec<_> = text.split(' ').collect();
        let Some(at) = words.iter().rposition(|word| Tag::in_mark(word).is_some()) else {
            return Self { label: text, ..Self::default() };
        };
        let state = &words[at + 1..];
        let value = |prefix: &str| state.iter().find_map(|word| word.strip_prefix(prefix)).map(String::from);
        Self {
            label: words[..at].join(" "),
            mark: Some(words[at].into()),
            made_for: value("for="),
            next: value("next="),
            after: value("after="),
            is_preparing: state.contains(&"preparing"),
            is_retired: state.contains(&"retired"),
        }
    }
}

impl Display for KeyName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field =
            |name: &str, value: &Option<String>| value.as_ref().map(|value| format!("{name}={value}"));
        let words = [
            Some(self.label.clone()).filter(|label| !label.is_empty()),
            self.mark.clone(),
            field("for", &self.made_for),
            field("next", &self.next),
            field("after", &self.after),
            self.is_preparing.then(|| "preparing".into()),
            self.is_retired.then(|| "retired".into()),
        ];
        f.write_str(&words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

impl<'de> serde::Deserialize<'de> for KeyName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TAG: &str = "0123456789abcdef01234567";

    /// The figure is `sha256sum`'s. Keys in the field have ids made this way.
    #[test]
    fn ids_never_change() {
        let first = first_id("key", &Tag::parse(TAG).unwrap());
        assert_eq!(first, "GK845297f4690262988d000000");
        assert_eq!(later_id(&first, 17).unwrap(), "GK845297f4690262988d000011");
        assert_eq!((later_id("my-own-key-id", 1), series("GKé")), (None, "GKé"));
    }

    #[test]
    fn a_name_keeps_its_label_and_its_state() {
        let text = format!("old  key next=x app-{TAG} for=1 next=GK2 after=GK0 preparing retired");
        let name = KeyName::from(text.clone());
        assert_eq!(
            (name.label.as_str(), name.next.as_deref(), name.is_retired),
            ("old  key next=x", Some("GK2"), true)
        );
        assert_eq!(name.to_string(), text);
        assert_eq!(KeyName::from("by hand next=GK2".to_owned()).next, None);
    }
}
