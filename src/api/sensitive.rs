//! Values that must never be printed.

use std::{collections::BTreeMap, fmt};

pub type SecretData = BTreeMap<String, Sensitive>;

/// The entries that have a value.
pub fn secret_data<'a>(entries: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> SecretData {
    entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into()))).collect()
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Sensitive(Vec<u8>);

impl Sensitive {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok()
    }

    /// The text without the byte-order mark and the white space that editors and `echo` add.
    pub fn trimmed(&self) -> Option<&str> {
        Some(self.text()?.trim_start_matches('\u{feff}').trim())
    }
}

impl<T: Into<Vec<u8>>> From<T> for Sensitive {
    fn from(value: T) -> Self {
        Self(value.into())
    }
}

impl fmt::Debug for Sensitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<hidden>")
    }
}
