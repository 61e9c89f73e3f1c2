//! Moving a grant to another bucket. Each step is one pass, and the Secret leads to a bucket that works throughout:
//!
//! 1. The grant is found at the old bucket, so the diff shows the move. The status notes the new bucket before any write.
//! 2. An update grants the new bucket. The grant is now found there, and the Secret switches.
//! 3. A chore revokes the old bucket.

use super::{BucketAccess, spec::Memory};
use crate::{
    api::Resource,
    backends::garage::admin::{key_name, keys::Keyring},
    lifecycle::{Call, External},
};

/// How far a cut-over has got. Buckets are known by their ids.
#[derive(Default)]
pub struct CutOver {
    /// The spec's bucket, while the grant is still at another.
    pub destination: Option<String>,
    /// The further buckets on which this resource has made a grant that the key still has.
    pub left: Vec<String>,
}

impl CutOver {
    pub fn buckets(&self) -> Option<Vec<String>> {
        Some(self.left.iter().chain(&self.destination).cloned().collect::<Vec<_>>())
            .filter(|ids| !ids.is_empty())
    }
}

impl Memory {
    /// The buckets on which the resource may have made a grant. The one that its Secret leads to comes first.
    fn bucket_ids(&self) -> impl Iterator<Item = &String> {
        self.bucket_id.iter().chain(self.other_bucket_ids.iter().flatten())
    }
}

pub fn former_claims(resource: &Resource) -> Vec<String> {
    let memory = BucketAccess::recall(resource);
    let Some(key_id) = &memory.access_key_id else { return Vec::new() };
    memory.bucket_ids().map(|id| key_name::claim_of_grant(key_id, id)).collect()
}

/// The remembered buckets on which the key has a grant that no other resource has taken up.
pub fn buckets_held(ring: &Keyring, call: &Call<BucketAccess>) -> Vec<String> {
    let key_id = &ring.current.access_key_id;
    if call.memory.access_key_id.as_deref().map(key_name::series) != Some(key_name::series(key_id)) {
        return Vec::new();
    }
    let is_held = |id: &&String| {
        ring.members().flat_map(|key| &key.buckets).any(|grant| grant.id == **id && grant.permissions.any())
            && !call.taken_claims.contains(&key_name::claim_of_grant(key_id, id))
    };
    call.memory.bucket_ids().filter(is_held).cloned().collect()
}

/// How the spec names its bucket. Only a change to this is a cut-over: a Bucket that has come to mean another bucket
/// must not take its apps to other data unasked.
pub fn bucket_as_given(resource: &Resource) -> String {
    let given = BucketAccess::BUCKET.given_in(&resource.spec);
    let by_ref = || {
        format!(
            "{}/{}",
            given["namespace"].as_str().unwrap_or(resource.namespace()),
            given["name"].as_str().unwrap_or_default()
        )
    };
    given.as_str().map_or_else(by_ref, Into::into)
}
