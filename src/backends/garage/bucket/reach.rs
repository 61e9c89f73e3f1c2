//! The keys that can use a bucket.

use crate::{
    backends::garage::admin::{client::Client, key_name, wire::BucketInfo},
    lifecycle::{Entrant, Reach, Result},
};

pub async fn of(client: &Client, bucket: &BucketInfo) -> Result<Reach> {
    let mut entrants = Vec::new();
    for grantee in bucket.keys.iter().filter(|key| key.permissions.any()) {
        let id = &grantee.access_key_id;
        // A bucket does not show that a key has expired.
        let Some(key) = client.key(id).await? else { continue };
        let claims = [("BucketAccess", key_name::claim_of_grant(id, &bucket.id))];
        entrants.push(Entrant {
            sort: "key",
            names: vec![id.clone()],
            label: Some(key.name.label).filter(|it| !it.is_empty()).or(key.name.mark),
            right: grantee.permissions.in_words(),
            claims: claims.into(),
            ended: key.expired.then_some("expired"),
        });
    }
    Ok(Reach { entrants, ..Reach::default() })
}

/// The ids of the keys that have a right to the bucket, and that no AccessKey has marked.
pub fn unmarked_keys(bucket: &BucketInfo) -> Option<Vec<String>> {
    let unmarked = bucket.keys.iter().filter(|key| key.permissions.any() && key.name.mark.is_none());
    Some(unmarked.map(|key| key.access_key_id.clone()).collect::<Vec<_>>()).filter(|ids| !ids.is_empty())
}
