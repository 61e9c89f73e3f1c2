//! The admin API's lists, which come in pages from Garage 2.5 on.

use serde::de::DeserializeOwned;

use super::{
    client::{Client, Endpoint},
    wire::{BucketInfo, KeyInfo, ListedId},
};
use crate::lifecycle::{Reason, Result};

/// Where a Garage that has no pages stops its list, without saying so.
pub const UNPAGED_LIMIT: usize = 10_000;
/// Garage's own default. Each call costs it a token check, and a longer one would keep edits waiting.
const FULL_PAGE: usize = 1000;
const MAX_PAGES: usize = 1000;

/// What a list is made of. It is in the order of the ids.
pub trait Entry: DeserializeOwned {
    const PAGE: usize;

    fn id(&self) -> &str;
}

impl Entry for ListedId {
    const PAGE: usize = UNPAGED_LIMIT;

    fn id(&self) -> &str {
        &self.id
    }
}

impl Entry for BucketInfo {
    const PAGE: usize = FULL_PAGE;

    fn id(&self) -> &str {
        &self.id
    }
}

impl Entry for KeyInfo {
    const PAGE: usize = FULL_PAGE;

    fn id(&self) -> &str {
        &self.access_key_id
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    CutShort,
}

impl Client {
    /// Hands over each entry as its page arrives, so that no more than a page is held.
    pub async fn each_in<T: Entry>(&self, list: &'static str, mut take: impl FnMut(T)) -> Result<Extent> {
        let (limit, mut last) = (T::PAGE.to_string(), None::<String>);
        for _ in 0..MAX_PAGES {
            let offset = last.take();
            let query: Vec<_> =
                offset.iter().map(|id| ("offset", id.as_str())).chain([("limit", limit.as_str())]).collect();
            let page: Vec<T> = self.call(Endpoint(list, &query, None)).await?;
            if page.first().zip(offset.as_deref()).is_some_and(|(first, offset)| first.id() < offset) {
                return Ok(Extent::CutShort);
            }
            last = page.last().filter(|_| page.len() >= T::PAGE).map(|entry| entry.id().into());
            // A page begins with the entry that the one before it ended with.
            page.into_iter().filter(|entry| Some(entry.id()) != offset.as_deref()).for_each(&mut take);
            if last.is_none() {
                return Ok(Extent::Whole);
            }
        }
        Err(Reason::Unavailable.because(format!("Garage's {list} does not end")))
    }

    /// Of `ListBuckets` or `ListKeys`.
    pub async fn ids_in(&self, list: &'static str) -> Result<(Vec<String>, Extent)> {
        let mut ids = Vec::new();
        let extent = self.each_in(list, |entry: ListedId| ids.push(entry.id)).await?;
        Ok((ids, extent))
    }
}
