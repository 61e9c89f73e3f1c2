//! An AccessKey's fields, and how they map to Garage's.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    api::Rotation,
    backends::garage::admin::wire::KeyInfo,
    engine::{Marker::*, instant, without_nulls},
    lifecycle::{Error, Result},
};

/// An S3 key in Garage. It can do nothing until a BucketAccess grants it a bucket.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Parameters {
    /// When the key stops working, in RFC 3339.
    #[schemars(extend("format" = "date-time", "x-stowage" = [Clearable, instant::NORMALIZER.marker()]))]
    pub expiration: Option<String>,
    /// Whether the key may make buckets through S3. Such buckets have no quota, and no Bucket resource manages them.
    #[schemars(extend("x-stowage" = [Clearable, Exposes]))]
    pub allow_create_bucket: Option<bool>,
    /// Replaces the key with a new one at a given age, or when the annotation `stowage.crossplane.io/rotate` takes a
    /// new value.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    rotation: Option<Rotation>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Observed {
    /// The id of the key that the Secrets hold.
    pub access_key_id: String,
    /// When that key was made.
    pub created: Option<String>,
    /// Whether the key's expiration has passed.
    pub expired: bool,
    /// During an overlap, the id of the old key, which still works.
    pub previous_access_key_id: Option<String>,
}

impl Parameters {
    /// Garage's "off" values come out as unset.
    pub fn observed_in(key: &KeyInfo) -> Self {
        Self {
            expiration: key.expiration.filter(|_| !key.name.is_retired).map(|time| time.to_string()),
            allow_create_bucket: key.permissions.create_bucket.then_some(true),
            rotation: None,
        }
    }

    /// Leaving a field out changes nothing, and so does `false`: each has its own way to be cleared.
    pub fn to_wire(&self) -> Value {
        let verb = if self.allow_create_bucket == Some(true) { "allow" } else { "deny" };
        match &self.expiration {
            Some(time) => json!({verb: {"createBucket": true}, "expiration": time}),
            None => json!({verb: {"createBucket": true}, "neverExpires": true}),
        }
    }

    /// A new key has nothing to clear.
    pub fn to_wire_for_new_key(&self) -> Value {
        let allow = self.allow_create_bucket.map(|is_allowed| json!({"createBucket": is_allowed}));
        without_nulls(json!({"allow": allow, "expiration": self.expiration}))
    }

    /// The annotation rotates a key whose spec says nothing of rotation, too.
    pub fn rotation(&self) -> Rotation {
        self.rotation.clone().unwrap_or_default()
    }

    pub fn check(&self) -> Result<()> {
        // Garage takes an earlier time for no expiry at all.
        let is_after_1970 = |text: &String| text.parse::<Timestamp>().is_ok_and(|time| time.as_second() > 0);
        if !self.expiration.as_ref().is_none_or(is_after_1970) {
            return Err(Error::invalid_field(
                "expiration",
                "must be a time after 1970, such as 2030-01-01T00:00:00Z",
            ));
        }
        Ok(self.rotation().check()?)
    }
}
