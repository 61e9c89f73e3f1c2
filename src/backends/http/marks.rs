//! The marks that a back end's objects carry, so that one list serves the creates of many resources.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;

use super::SharedReads;
use crate::{
    api::annotation,
    lifecycle::{Reason, Result},
};

/// A list lacks only what another process has made since, and a cluster is not rebuilt this fast.
const MAX_AGE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct MarkList {
    /// The name of the object that has each mark.
    pub names: BTreeMap<String, String>,
    /// Why the list may lack objects.
    pub gap: Option<String>,
}

impl MarkList {
    /// The objects whose marks start so. Any of them may have gone since it was listed.
    pub fn starting_with(&self, start: &str) -> Vec<String> {
        let matches = self.names.range(start.to_owned()..).take_while(|(mark, _)| mark.starts_with(start));
        matches.map(|(_, name)| name.clone()).collect()
    }

    pub fn check_whole(&self) -> Result<()> {
        let Some(gap) = &self.gap else { return Ok(()) };
        Err(Reason::Refused.because(format!(
            "an earlier resource of this name may have left data, and the list that would show it is cut short: {gap}. \
             To start empty all the same, give the annotation {} a new value",
            annotation::RECREATE
        )))
    }
}

#[derive(Default)]
pub struct KnownMarks(SharedReads<Mutex<MarkList>>);

impl KnownMarks {
    pub async fn search(
        &self,
        key: String,
        list: impl Future<Output = Result<MarkList>>,
        search: impl FnOnce(&MarkList) -> Result<Vec<String>>,
    ) -> Result<Vec<String>> {
        let known = self.0.get(key, MAX_AGE, |_| true, async { list.await.map(Mutex::new) }).await?;
        search(&known.lock())
    }

    /// For an object that this process may just have made.
    pub async fn add(&self, key: String, mark: &str) {
        if let Some(known) = self.0.last(key).await {
            known.lock().names.insert(mark.into(), mark.into());
        }
    }
}
