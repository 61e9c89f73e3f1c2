//! The admin API's replies, as far as we read them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::key_name::KeyName;
use crate::lifecycle::Tag;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BucketInfo {
    pub id: String,
    pub global_aliases: Vec<String>,
    pub website_access: bool,
    pub website_config: Option<WebsiteConfig>,
    pub quotas: Quotas,
    pub objects: i64,
    pub bytes: i64,
    pub unfinished_uploads: i64,
    pub keys: Vec<Grantee>,
    /// Absent when there are none, and always before Garage 2.3.
    pub cors_rules: Option<Vec<Value>>,
    pub lifecycle_rules: Option<Vec<Value>>,
}

/// A key, as its bucket shows it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grantee {
    pub access_key_id: String,
    pub name: KeyName,
    pub permissions: Permissions,
    pub bucket_local_aliases: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyInfo {
    pub access_key_id: String,
    pub secret_access_key: Option<String>,
    pub name: KeyName,
    pub created: Option<Timestamp>,
    pub expiration: Option<Timestamp>,
    pub expired: bool,
    pub permissions: KeyPermissions,
    pub buckets: Vec<Grant>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyPermissions {
    pub create_bucket: bool,
}

/// A bucket, as its key shows it.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub id: String,
    pub global_aliases: Vec<String>,
    pub local_aliases: Vec<String>,
    pub permissions: Permissions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Permissions {
    pub read: bool,
    pub write: bool,
    pub owner: bool,
}

impl Permissions {
    pub const ALL: Self = Self { read: true, write: true, owner: true };

    pub fn any(self) -> bool {
        self != Self::default()
    }

    /// Such as `read,write`.
    pub fn in_words(self) -> String {
        let all = [("read", self.read), ("write", self.write), ("owner", self.owner)];
        all.into_iter().filter_map(|(name, is_held)| is_held.then_some(name)).collect::<Vec<_>>().join(",")
    }

    pub fn without(self, other: Self) -> Self {
        Self {
            read: self.read && !other.read,
            write: self.write && !other.write,
            owner: self.owner && !other.owner,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedId {
    pub id: String,
    /// Only a bucket has these.
    #[serde(default)]
    pub global_aliases: Vec<String>,
}

#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WebsiteConfig {
    pub index_document: String,
    pub error_document: Option<String>,
}

#[derive(Clone, Copy, Debug, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Quotas {
    pub max_size: Option<u64>,
    pub max_objects: Option<u64>,
}

/// The tags among a bucket's global aliases.
pub fn tags_in<'a>(aliases: impl IntoIterator<Item = &'a String>) -> Vec<Tag> {
    aliases.into_iter().filter_map(|alias| Tag::in_mark(alias)).collect()
}

#[derive(Deserialize)]
pub struct TokenInfo {
    pub scope: Vec<String>,
}

#[derive(Deserialize)]
pub struct Refusal {
    pub code: String,
    pub message: String,
}
