//! CORS and lifecycle rules. The admin API of Garage 2.3 and later takes them under S3's own names.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    api::cel,
    engine::{MAX_EXACT_INTEGER, Marker::*, Normalizer, without_nulls},
};

// A rule may give its scope in one spelling only, since the other would be lost.
const PREFIX_OR_FILTER: &str = "give either prefix or filter; to combine them, move prefix into filter";
const AND_ALONE: &str = "and must stand alone in filter; move the other conditions into it";

/// Garage reads a rule back in one spelling, whichever of S3's the spec has.
pub const NORMALIZER: Normalizer = Normalizer {
    name: "lifecycle rule",
    canonical: None,
    compare: |desired, observed| {
        let meaning = |rule| LifecycleRule::deserialize(rule).ok().map(|rule| rule.canonical());
        (meaning(desired)? == meaning(observed)?).then_some(Ordering::Equal)
    },
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CorsRule {
    /// A label for the rule.
    id: Option<String>,
    /// The origins of the pages that may send requests, such as `https://example.com`, or `*` for all.
    #[schemars(length(min = 1))]
    allowed_origins: Vec<String>,
    /// The HTTP methods that those pages may use, such as `GET` and `PUT`.
    #[schemars(length(min = 1), inner(regex(pattern = r"^(GET|HEAD|PUT|POST|DELETE|OPTIONS|\*)$")))]
    allowed_methods: Vec<String>,
    /// The request headers that a browser may send.
    allowed_headers: Option<Vec<String>>,
    /// The response headers that scripts may read.
    expose_headers: Option<Vec<String>>,
    /// How long a browser may keep the answer.
    #[schemars(range(min = 0))]
    max_age_seconds: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-stowage" = [NORMALIZER.marker()], "x-kubernetes-validations" = [cel::any_of(
    &["expiration", "abortIncompleteMultipartUpload"],
    "a rule needs expiration or abortIncompleteMultipartUpload",
), cel::excludes("prefix", &["filter"], PREFIX_OR_FILTER)]))]
pub struct LifecycleRule {
    /// A label for the rule.
    id: Option<String>,
    /// Whether the rule applies. The default is `Enabled`.
    #[schemars(extend("enum" = ["Enabled", "Disabled"], "x-stowage" = [OmittedMeans("Enabled".into())]))]
    status: Option<String>,
    /// S3's older spelling of `filter.prefix`.
    prefix: Option<String>,
    /// Which objects the rule covers. A rule with neither `filter` nor `prefix` covers every object. Garage cannot
    /// filter by tag.
    filter: Option<Filter>,
    /// When the objects are deleted. Garage applies this once a day.
    expiration: Option<Expiration>,
    /// When unfinished uploads are given up.
    abort_incomplete_multipart_upload: Option<Abort>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [cel::excludes(
    "and",
    &["prefix", "objectSizeGreaterThan", "objectSizeLessThan"],
    AND_ALONE,
)]))]
struct Filter {
    #[serde(flatten)]
    conditions: Conditions,
    /// S3's spelling for several conditions. An object must meet all conditions, whether they stand here or directly
    /// in `filter`.
    and: Option<Conditions>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Conditions {
    /// Keys that start with this.
    prefix: Option<String>,
    /// Objects of more bytes than this.
    #[schemars(range(min = 0, max = MAX_EXACT_INTEGER))]
    object_size_greater_than: Option<i64>,
    /// Objects of fewer bytes than this.
    #[schemars(range(min = 1, max = MAX_EXACT_INTEGER))]
    object_size_less_than: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [cel::either("days", "date", "give either days or date")]))]
struct Expiration {
    /// Deletes each object this many days after it was written. 0 is refused, because Garage would delete
    /// everything.
    #[schemars(range(min = 1))]
    days: Option<i32>,
    /// Deletes the objects from this day on, such as `2030-01-01`.
    #[schemars(regex(pattern = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(T00:00:00Z)?$"))]
    date: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Abort {
    /// Gives up each upload this many days after it was begun.
    #[schemars(range(min = 1))]
    days_after_initiation: i32,
}

impl LifecycleRule {
    /// The same rule with its conditions directly in `filter`, its status stated, and nothing empty.
    fn canonical(&self) -> Self {
        let filter = self.filter.clone().unwrap_or_default();
        let mut conditions = filter.and.unwrap_or(filter.conditions);
        conditions.prefix = conditions.prefix.or(self.prefix.clone()).filter(|prefix| !prefix.is_empty());
        Self {
            id: self.id.clone().filter(|id| !id.is_empty()),
            status: Some(self.status.as_deref().unwrap_or("Enabled").into()),
            prefix: None,
            filter: (conditions != Conditions::default()).then_some(Filter { conditions, and: None }),
            ..self.clone()
        }
    }
}

/// Ours, and S3's. Every other name only gains a capital.
const RENAMED: [(&str, &str); 5] = [
    ("id", "ID"),
    ("allowedOrigins", "AllowedOrigin"),
    ("allowedMethods", "AllowedMethod"),
    ("allowedHeaders", "AllowedHeader"),
    ("exposeHeaders", "ExposeHeader"),
];

fn renamed(value: Value, rename: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().map(|(name, field)| (rename(&name), renamed(field, rename))).collect()
        }
        Value::Array(elements) => elements.into_iter().map(|element| renamed(element, rename)).collect(),
        scalar => scalar,
    }
}

fn with_first(name: &str, change: fn(&char) -> char) -> String {
    name.chars().take(1).map(|first| change(&first)).chain(name.chars().skip(1)).collect()
}

fn to_wire(rule: Value) -> Value {
    let of = |name: &str| {
        RENAMED
            .iter()
            .find(|it| it.0 == name)
            .map_or_else(|| with_first(name, char::to_ascii_uppercase), |it| it.1.into())
    };
    renamed(without_nulls(rule), &of)
}

pub fn cors_to_wire(rules: &[CorsRule]) -> Value {
    to_wire(json!(rules))
}

pub fn lifecycle_to_wire(rules: &[LifecycleRule]) -> Value {
    let of_rule = |rule: &LifecycleRule| {
        // Garage would accept a rule's own `Prefix`, and drop it.
        let mut wire = to_wire(json!(rule.canonical()));
        // S3 wants `And` around two conditions, and not around one.
        if wire["Filter"].as_object().is_some_and(|conditions| conditions.len() > 1) {
            wire["Filter"] = json!({"And": wire["Filter"]});
        }
        wire
    };
    rules.iter().map(of_rule).collect()
}

/// `None` if there are no rules.
pub fn from_wire<R: serde::de::DeserializeOwned>(rules: Option<&Vec<Value>>) -> Option<Vec<R>> {
    let of = |name: &str| {
        RENAMED
            .iter()
            .find(|it| it.1 == name)
            .map_or_else(|| with_first(name, char::to_ascii_lowercase), |it| it.0.into())
    };
    let of_rule = |rule: &Value| {
        let mut rule = renamed(without_nulls(rule.clone()), &of);
        if let Some(conditions) = rule.pointer("/filter/and").cloned() {
            rule["filter"] = conditions;
        }
        serde_json::from_value(rule).ok()
    };
    rules.filter(|rules| !rules.is_empty())?.iter().map(of_rule).collect()
}
