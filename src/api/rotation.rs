//! When a credential is replaced, and how long the old one lives on.

use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::duration;
use crate::engine::{Invalid, Path};

const DEFAULT_OVERLAP: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Rotation {
    /// The age at which the key or password is replaced, such as `90d` or `720h`.
    #[schemars(length(min = 2), regex(pattern = duration::PATTERN))]
    every: Option<String>,
    /// How long the old key or password keeps working after the Secrets have the new one. The default is `1h`. After
    /// a leak, use `0s`.
    #[schemars(length(min = 2), regex(pattern = duration::PATTERN))]
    overlap: Option<String>,
}

impl Rotation {
    /// Time for the Secrets to switch before even an overlap of `0s` ends.
    pub const SWITCH_TIME: Duration = Duration::from_secs(1);

    pub fn check(&self) -> Result<(), Invalid> {
        let invalid =
            |field, problem| Invalid { path: Path::from("spec.forProvider.rotation").field(field), problem };
        for (field, text) in [("every", &self.every), ("overlap", &self.overlap)] {
            text.as_deref().map(duration::parse).transpose().map_err(|problem| invalid(field, problem))?;
        }
        if self.every().is_some_and(|every| every <= self.overlap()) {
            return Err(invalid("every", "must be longer than rotation.overlap, whose default is 1h".into()));
        }
        Ok(())
    }

    /// When what was made at `start` is replaced.
    pub fn replacement_time(&self, start: Timestamp) -> Option<Timestamp> {
        start.checked_add(self.every()?).ok()
    }

    /// When the old one stops working, if the Secrets switched at `start`.
    pub fn end_of_overlap(&self, start: Timestamp) -> Timestamp {
        start.checked_add(self.overlap()).unwrap_or(Timestamp::MAX)
    }

    /// How long until the first of the times that have not passed.
    pub fn time_until(times: impl IntoIterator<Item = Option<Timestamp>>) -> Option<Duration> {
        let ahead = |time: Timestamp| Duration::try_from(time.duration_since(Timestamp::now())).ok();
        times.into_iter().flatten().filter_map(ahead).min()
    }

    fn every(&self) -> Option<Duration> {
        duration::parse(self.every.as_deref()?).ok()
    }

    fn overlap(&self) -> Duration {
        self.overlap.as_deref().and_then(|text| duration::parse(text).ok()).unwrap_or(DEFAULT_OVERLAP)
    }
}
