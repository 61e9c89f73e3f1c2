//! `forceDestroy`. The admin API cannot delete objects, so a short-lived key does it through S3.

use std::{collections::HashSet, time::Duration};

use jiff::Timestamp;
use serde_json::json;

use super::s3::S3;
use crate::{
    backends::garage::admin::{
        client::Client,
        key_name::{self, KeyName},
        wire::{BucketInfo, KeyInfo, Permissions},
    },
    lifecycle::{Owner, Reason, Result},
};

const PURPOSE: &str = "purge";
const KEY_LIFE: Duration = Duration::from_secs(3600);
/// A name is quoted in conditions and events, and may be of any length.
const LONGEST_QUOTE: usize = 200;

/// Deletes one batch of objects, so that a large bucket holds up neither its lane nor a shutdown. Says whether the
/// bucket is now empty.
///
/// The key is kept only for a next batch. Its id comes from the bucket's tag, so a call that was cut off leaves a
/// key that the next one finds.
pub async fn empty(client: &Client, bucket: &BucketInfo, owner: &Owner, s3_url: &str) -> Result<bool> {
    let mut key = find_or_import_key(client, bucket, owner).await?;
    let emptied = async {
        authorize(client, bucket, &mut key).await?;
        delete_batch(&S3::new(client, s3_url, &bucket.id, &key)?).await
    };
    let emptied = emptied.await;
    if emptied == Ok(false) {
        return emptied;
    }
    // After a failure too: another provider may have deleted the bucket, and then there is no next call.
    let deleted = client.delete_key(&key.access_key_id).await;
    emptied.and(deleted)?;
    // That provider may also have a key of its own, for a next batch that it will never get to.
    if let Some(bucket) = client.bucket_with_id(&bucket.id).await? {
        delete_leftover_keys(client, &bucket, owner).await?;
    }
    Ok(true)
}

/// Also for when `forceDestroy` is turned off part-way.
pub async fn delete_leftover_keys(client: &Client, bucket: &BucketInfo, owner: &Owner) -> Result<()> {
    for id in granted_keys(bucket, owner) {
        client.delete_key(id).await?;
    }
    Ok(())
}

fn granted_keys<'a>(bucket: &'a BucketInfo, owner: &Owner) -> Vec<&'a str> {
    let firsts: Vec<_> = owner.tags().iter().map(|tag| key_name::first_id(PURPOSE, tag)).collect();
    let ids = bucket.keys.iter().map(|key| key.access_key_id.as_str());
    ids.filter(|id| firsts.iter().any(|first| key_name::series(first) == key_name::series(id))).collect()
}

async fn find_or_import_key(client: &Client, bucket: &BucketInfo, owner: &Owner) -> Result<KeyInfo> {
    let first = key_name::first_id(PURPOSE, owner.tag()?);
    if let Some(ring) = client.keyring(granted_keys(bucket, owner).first().unwrap_or(&&*first), &[]).await? {
        return Ok(ring.current);
    }
    // A bucket that keeps filling uses up an id on each try, so each starts somewhere new.
    let id = key_name::later_id(&first, fastrand::u32(..1 << 23)).unwrap_or(first);
    let name = KeyName { label: PURPOSE.into(), mark: Some(owner.mark()?), ..KeyName::default() };
    client.import_key_from(&id, &name).await
}

async fn authorize(client: &Client, bucket: &BucketInfo, key: &mut KeyInfo) -> Result<()> {
    if key.expiration.is_none_or(|end| end < Timestamp::now() + KEY_LIFE / 2) {
        client.update_key(key, json!({"expiration": Timestamp::now() + KEY_LIFE})).await?;
    }
    let grant = bucket.keys.iter().find(|grant| grant.access_key_id == key.access_key_id);
    let held = grant.map(|grant| grant.permissions).unwrap_or_default();
    let read_write = Permissions { read: true, write: true, owner: false };
    client.set_permissions(&bucket.id, &key.access_key_id, held, read_write).await
}

/// Garage answers alike for an object that it has deleted and one that it has not found, so only a second list
/// shows progress.
async fn delete_batch(s3: &S3) -> Result<bool> {
    let names = s3.list().await?;
    let Some(first) = names.first() else { return Ok(true) };
    s3.delete_some(&names).await?;
    let left: HashSet<_> = s3.list().await?.into_iter().collect();
    if names.iter().all(|name| left.contains(name)) {
        let name: String = first.chars().take(LONGEST_QUOTE).collect();
        return Err(Reason::DeletionBlocked.because(format!(
            "the object {name:?} stays when it is deleted; stop what writes it, delete it with another S3 client, or \
             keep the bucket by taking Delete out of spec.managementPolicies"
        )));
    }
    Ok(left.is_empty())
}
