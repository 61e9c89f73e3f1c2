//! A Bucket's fields, and how they map to Garage's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    expiry,
    rules::{self, CorsRule, LifecycleRule},
};
use crate::{
    api::cel,
    backends::garage::admin::wire::BucketInfo,
    engine::{MAX_EXACT_INTEGER, Marker::*, quantity},
    lifecycle::{Error, Result},
};

pub const NAME_PATTERN: &str = r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$";
const RULES_SINCE: &str = "Garage 2.3 or later";
const DEFAULT_INDEX_DOCUMENT: &str = "index.html";

/// A bucket in Garage.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [cel::frozen("nameOverride")]))]
pub struct Parameters {
    /// The bucket's exact name, in place of `<name>-<tag>`. If a bucket already has this name, the resource does not
    /// take it over.
    #[schemars(length(max = 63), regex(pattern = NAME_PATTERN))]
    #[schemars(extend("x-stowage" = [Immutable, NoLateInit, NamesIt], "x-kubernetes-validations" = [cel::not_matching(
        "^[0-9]+([.][0-9]+){3}$|(^|[.])xn--|-s3alias$",
        "a bucket name may not be an IP address, have a label that starts with xn--, or end in -s3alias",
    )]))]
    pub name_override: Option<String>,
    /// Limits on what the bucket holds.
    pub quotas: Option<Quotas>,
    /// Serves the bucket as a website.
    pub website: Option<Website>,
    /// Which web pages may use the bucket. The first rule that matches applies.
    #[schemars(length(max = 100), extend("x-stowage" = [Exposes, Needs(RULES_SINCE.into())]))]
    pub cors_rules: Option<Vec<CorsRule>>,
    /// When objects and unfinished uploads are deleted.
    #[schemars(length(max = 1000))]
    #[schemars(extend("x-stowage" = [Needs(RULES_SINCE.into()), expiry::REACH.destructive_when_greater()]))]
    pub lifecycle_rules: Option<Vec<LifecycleRule>>,
    /// Whether deleting the resource deletes the bucket's objects too. Without this, a bucket that holds objects
    /// cannot be deleted.
    #[schemars(extend("x-stowage" = [Unobserved, Endangers]))]
    pub force_destroy: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Quotas {
    /// The maximum size in bytes: a number, or a quantity such as `1.5Gi`.
    #[serde(default)]
    #[schemars(schema_with = "quantity::schema", extend("x-stowage" = [Clearable, quantity::NORMALIZER.marker()]))]
    pub max_size: Option<Value>,
    /// The maximum number of objects.
    #[schemars(range(min = 0, max = MAX_EXACT_INTEGER), extend("x-stowage" = [Clearable]))]
    pub max_objects: Option<i64>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Website {
    /// Whether anyone may read the objects through Garage's web endpoint.
    #[schemars(extend("x-stowage" = [Clearable, Exposes]))]
    pub enabled: Option<bool>,
    /// The object that a directory's path serves. The default is `index.html`.
    #[schemars(length(min = 1, max = 1024), extend("x-stowage" = [OnlyWhile("enabled".into())]))]
    pub index_document: Option<String>,
    /// The object that is served in place of a missing one.
    #[schemars(length(min = 1, max = 1024), extend("x-stowage" = [Clearable, OnlyWhile("enabled".into())]))]
    pub error_document: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Observed {
    /// Garage's id for the bucket.
    pub id: String,
    /// The name to use in S3 calls.
    pub name: String,
    /// All of the bucket's names. One of them is the ownership mark.
    pub global_aliases: Vec<String>,
    /// How many objects the bucket holds. In a large fleet, this and the next two may be an hour behind the metrics.
    pub objects: i64,
    /// How many bytes the bucket holds.
    pub bytes: i64,
    /// How many uploads were begun and not finished.
    pub unfinished_uploads: i64,
    /// The keys that have a right to the bucket and were not made or adopted by an AccessKey. It may be 12 hours behind
    /// `stowage access`.
    pub unmarked_keys: Option<Vec<String>>,
}

impl Parameters {
    /// Garage's "off" values come out as unset, so that a plain bucket's spec is never written.
    pub fn observed_in(info: &BucketInfo) -> Self {
        let (size, objects) = (info.quotas.max_size, info.quotas.max_objects);
        let exact = |number: u64| i64::try_from(number).ok().filter(|number| *number <= MAX_EXACT_INTEGER);
        let quotas = size.or(objects).map(|_| Quotas {
            max_size: size.map(|size| exact(size).map_or_else(|| size.to_string().into(), Value::from)),
            max_objects: objects.map(|count| exact(count).unwrap_or(MAX_EXACT_INTEGER)),
        });
        let website = info.website_config.clone().filter(|_| info.website_access).map(|config| Website {
            enabled: Some(true),
            index_document: Some(config.index_document),
            error_document: config.error_document,
        });
        let cors_rules = rules::from_wire(info.cors_rules.as_ref());
        let lifecycle_rules = rules::from_wire(info.lifecycle_rules.as_ref());
        Self { quotas, website, cors_rules, lifecycle_rules, ..Self::default() }
    }

    /// The body of an UpdateBucket. Garage replaces each group of fields whole, and leaves the others alone.
    pub fn to_wire(&self, is_changed: impl Fn(&str) -> bool) -> Result<Value> {
        let groups = [
            ("quotas", "quotas", self.quotas.as_ref().unwrap_or(&Quotas::default()).to_wire()?),
            ("website", "websiteAccess", self.website.as_ref().unwrap_or(&Website::default()).to_wire()),
            ("corsRules", "corsRules", rules::cors_to_wire(self.cors_rules.as_deref().unwrap_or_default())),
            (
                "lifecycleRules",
                "lifecycleRules",
                rules::lifecycle_to_wire(self.lifecycle_rules.as_deref().unwrap_or_default()),
            ),
        ];
        Ok(groups
            .into_iter()
            .filter(|(ours, ..)| is_changed(ours))
            .map(|(_, theirs, value)| (theirs, value))
            .collect())
    }
}

impl Quotas {
    pub fn to_wire(&self) -> Result<Value> {
        let too_large = || Error::invalid_field("quotas.maxSize", "must be a size below 8Ei");
        let size = self.max_size.as_ref().map(|size| quantity::bytes(size).ok_or_else(too_large));
        Ok(json!({"maxSize": size.transpose()?, "maxObjects": self.max_objects}))
    }
}

impl Website {
    /// Garage refuses a document next to `enabled: false`.
    pub fn to_wire(&self) -> Value {
        if self.enabled != Some(true) {
            return json!({"enabled": false});
        }
        let index = self.index_document.as_deref().unwrap_or(DEFAULT_INDEX_DOCUMENT);
        json!({"enabled": true, "indexDocument": index, "errorDocument": self.error_document})
    }
}

/// Garage's rule for global and local names.
pub fn check_name(field: &str, name: &str) -> Result<()> {
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let bytes = name.as_bytes();
    let is_valid = (3..=63).contains(&bytes.len())
        && bytes.iter().all(|byte| is_plain(byte) || b".-".contains(byte))
        && bytes.first().into_iter().chain(bytes.last()).all(is_plain)
        && name.parse::<std::net::Ipv4Addr>().is_err()
        && !name.split('.').any(|label| label.starts_with("xn--"))
        && !name.ends_with("-s3alias");
    let rule = "must be a bucket name: 3 to 63 of a-z, 0-9, . and -, with a letter or digit at both ends; \
                not an IP address, and without xn-- or -s3alias";
    if is_valid { Ok(()) } else { Err(Error::invalid(field, rule)) }
}
