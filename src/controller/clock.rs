//! A clock that cannot jump, for deciding that data may be purged.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

/// It reads the machine's time once, and counts from there. So it is wrong only if the machine's was wrong then.
pub struct Clock {
    start: Timestamp,
    since: Instant,
}

impl Clock {
    pub fn start() -> Self {
        Self { start: Timestamp::now(), since: Instant::now() }
    }

    /// `None` once the time has come.
    pub fn time_until(&self, time: Timestamp) -> Option<Duration> {
        Duration::try_from(time.duration_since(self.start)).ok()?.checked_sub(self.since.elapsed())
    }
}
