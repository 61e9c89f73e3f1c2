//! A BucketAccess's fields.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::{Ref, RefSelector, cel},
    backends::garage::{admin::wire, bucket::NAME_PATTERN},
    engine::Marker::*,
};

/// Lets one key use one bucket, and gives an app one Secret for both.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Parameters {
    /// The bucket's name in Garage. Changing the name cuts the grant over to the other bucket.
    #[schemars(length(max = 63), regex(pattern = NAME_PATTERN), extend("x-stowage" = [NoLateInit]))]
    pub bucket: Option<String>,
    /// The Bucket. Changing the reference cuts the grant over: the Secret switches to the other bucket, and the key then loses
    /// the old one. No object is copied.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    bucket_ref: Option<Ref>,
    /// Selects a Bucket by its labels. The choice is made once, and is written to `bucketRef`.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    bucket_selector: Option<RefSelector>,
    /// The key's id in Garage. With `accessKeyRef`, the Secret gets a rotated key at once. With an id, it gets the
    /// key at the next poll.
    #[schemars(length(min = 1, max = 128), extend("x-stowage" = [Immutable, NoLateInit]))]
    pub access_key_id: Option<String>,
    /// The AccessKey, in this namespace.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    access_key_ref: Option<Ref>,
    /// Selects an AccessKey by its labels. The choice is made once, and is written to `accessKeyRef`.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    access_key_selector: Option<RefSelector>,
    /// Exactly what the key may do. A permission that is left out is revoked.
    pub permissions: Permissions,
    /// A name for the bucket that only this key knows. The Secret's `BUCKET_NAME` then holds it.
    #[schemars(length(max = 63), regex(pattern = NAME_PATTERN), extend("x-stowage" = [Clearable]))]
    pub local_alias: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [cel::any_true(
    &["read", "write", "owner"],
    "at least one of read, write and owner must be true; to revoke all, delete the resource",
)]))]
pub struct Permissions {
    /// List and get objects.
    #[schemars(extend("x-stowage" = [Exact, Grants]))]
    read: Option<bool>,
    /// Put and delete objects, and set lifecycle rules.
    #[schemars(extend("x-stowage" = [Exact, Grants]))]
    write: Option<bool>,
    /// Set CORS and the website, and delete the bucket. This does not include `read` or `write`, and cannot be
    /// granted on another namespace's bucket.
    #[schemars(extend("x-stowage" = [Exact, Grants]))]
    owner: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Observed {
    /// Garage's id for the bucket.
    pub bucket_id: String,
    /// The permissions in one line, such as `read,write`.
    pub rights: String,
}

impl Parameters {
    pub fn observed(
        bucket: &str,
        key_id: &str,
        held: wire::Permissions,
        local_alias: Option<String>,
    ) -> Self {
        Self {
            bucket: Some(bucket.into()),
            access_key_id: Some(key_id.into()),
            permissions: held.into(),
            local_alias,
            ..Self::default()
        }
    }
}

impl Permissions {
    pub fn to_wire(&self) -> wire::Permissions {
        let [read, write, owner] = [self.read, self.write, self.owner].map(|flag| flag == Some(true));
        wire::Permissions { read, write, owner }
    }
}

impl From<wire::Permissions> for Permissions {
    fn from(held: wire::Permissions) -> Self {
        Self { read: Some(held.read), write: Some(held.write), owner: Some(held.owner) }
    }
}

/// Most are the parameters as they were last observed.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    pub access_key_id: Option<String>,
    pub bucket: Option<String>,
    pub local_alias: Option<String>,
    pub bucket_id: Option<String>,
    /// The bucket's name, or its resource's, as the spec gave it when the grant was last found there.
    pub bucket_as_given: Option<String>,
    /// During a cut-over, the other buckets on which this resource may have made a grant.
    pub other_bucket_ids: Option<Vec<String>>,
}
