//! The buckets that were made for earlier resources of the same namespace and name.

use super::Bucket;
use crate::{
    backends::{
        garage::admin::{
            client::Client,
            pages::{Extent, UNPAGED_LIMIT},
            wire::ListedId,
        },
        http::MarkList,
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
    let search = |all: &MarkList| all.check_whole().map(|()| all.starting_with(&start));
    for mark in client.shared.marks.search(client.cache_key(CACHE_KEY), list(client), search).await? {
        let bucket = client.bucket_named(&mark).await?;
        found.extend(bucket.map(|info| Predecessor { external_name: mark, claim: info.id }));
    }
    Ok(found)
}

pub async fn note_new(client: &Client, mark: &str) {
    client.shared.marks.add(client.cache_key(CACHE_KEY), mark).await;
}

/// Garage's search finds a bucket only by a whole alias, so it is of no use here.
async fn list(client: &Client) -> Result<MarkList> {
    let mut marks = MarkList::default();
    let add = |bucket: ListedId| {
        let own = bucket.global_aliases.into_iter().filter(|alias| Tag::in_mark(alias).is_some());
        marks.names.extend(own.map(|mark| (mark.clone(), mark)));
    };
    if client.each_in("ListBuckets", add).await? == Extent::CutShort {
        marks.gap = Some(format!(
            "before 2.5, Garage lists only {UNPAGED_LIMIT} buckets; upgrade it, or give the config a controlPlaneId"
        ));
    }
    Ok(marks)
}
