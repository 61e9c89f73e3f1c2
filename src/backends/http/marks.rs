//! The marks that a back end's objects carry, so that one list serves the creates of many resources.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;

use super::SharedReads;
use crate::lifecycle::Result;

/// A list lacks only what another process has made since, and a cluster is not rebuilt this fast.
const MAX_AGE: Duration = Duration::from_secs(10);

/// The name of the object that has each mark.
pub type NamesByMark = BTreeMap<String, String>;

#[derive(Default)]
pub struct KnownMarks(SharedReads<Mutex<NamesByMark>>);

impl KnownMarks {
    /// The objects whose marks start so. Any of them may have gone since it was listed.
    pub async fn starting_with(
        &self,
        key: String,
        start: &str,
        list: impl Future<Output = Result<NamesByMark>>,
    ) -> Result<Vec<String>> {
        let known = self.0.get(key, MAX_AGE, |_| true, async { list.await.map(Mutex::new) }).await?;
        let known = known.lock();
        let matches = known.range(start.to_owned()..).take_while(|(mark, _)| mark.starts_with(start));
        Ok(matches.map(|(_, name)| name.clone()).collect())
    }

    /// For an object that this process may just have made.
    pub async fn add(&self, key: String, mark: &str) {
        if let Some(known) = self.0.last(key).await {
            known.lock().insert(mark.into(), mark.into());
        }
    }
}
