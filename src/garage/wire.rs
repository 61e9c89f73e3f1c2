//! The admin API's replies, as far as we read them.

use serde::Deserialize;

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
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WebsiteConfig {
    pub index_document: String,
    pub error_document: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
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
