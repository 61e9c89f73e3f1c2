//! The buckets that were made for earlier resources of the same namespace and name.

use super::Bucket;
use crate::{
    backends::{
        garage::admin::{
            client::Client,
            pages::{Extent, UNPAGED_LIMIT},
            wire::ListedId,
        },
        http::NamesByMark,
    },
    lifecycle::{Call, Predecessor, Result, Tag},
};

const CACHE_KEY: &str = "marks";

pub async fn find(call: &Call<Bucket>) -> Result<Vec<Predecessor>> {
    // A predecessor would have this very name, or with a `controlPlaneId` this very mark, and so has been looked up.
    if call.parameters.name_override.is_some() || !call.owner.is_unique() {
        return Ok(Vec::new());
    }
    let (client, start, mut found) = (&call.client, call.owner.start_of_marks(), Vec::new());
    for mark in client.shared.marks.starting_with(client.cache_key(CACHE_KEY), &start, list(client)).await? {
        let bucket = client.bucket_named(&mark).await?;
        found.extend(bucket.map(|info| Predecessor { external_name: mark, claim: info.id }));
    }
    Ok(found)
}

pub async fn note_new(client: &Client, mark: &str) {
    client.shared.marks.add(client.cache_key(CACHE_KEY), mark).await;
}

/// Garage's search finds a bucket only by a whole alias, so it is of no use here.
async fn list(client: &Client) -> Result<NamesByMark> {
    let mut marks = NamesByMark::new();
    let add = |bucket: ListedId| {
        let own = bucket.global_aliases.into_iter().filter(|alias| Tag::in_mark(alias).is_some());
        marks.extend(own.map(|mark| (mark.clone(), mark)));
    };
    if client.each_in("ListBuckets", add).await? == Extent::CutShort {
        tracing::warn!("an earlier bucket may be missed: before 2.5, Garage lists only {UNPAGED_LIMIT}");
    }
    Ok(marks)
}
