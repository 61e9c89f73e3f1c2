//! A server that does not answer costs one call its time limit now and then. All other calls fail at once, so
//! that they leave their lane to other resources.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

pub const PAUSE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Reach(Mutex<Option<Silence>>);

struct Silence {
    noticed: Instant,
    next_try: Instant,
}

/// One call's use of a server.
pub struct Attempt {
    reach: Arc<Reach>,
    /// `None` if it is not this call's turn to try.
    began: Option<Instant>,
}

impl Attempt {
    pub fn new(reach: Arc<Reach>) -> Self {
        let now = Instant::now();
        let began = match &mut *reach.0.lock() {
            Some(silence) if now < silence.next_try => None,
            Some(silence) => {
                silence.next_try = now + PAUSE;
                Some(now)
            }
            None => Some(now),
        };
        Self { reach, began }
    }

    /// Also when another call has timed out while this one waited behind it.
    pub fn is_hopeless(&self) -> bool {
        self.reach.0.lock().as_ref().is_some_and(|it| self.began.is_none_or(|began| it.noticed >= began))
    }

    pub fn note(&self, has_answered: bool) {
        let now = Instant::now();
        *self.reach.0.lock() = (!has_answered).then_some(Silence { noticed: now, next_try: now + PAUSE });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn after_a_silence_one_call_tries_in_each_pause_until_there_is_an_answer() {
        let reach = Arc::new(Reach::default());
        let attempt = || Attempt::new(reach.clone());
        let (first, queued) = (attempt(), attempt());
        assert!(!queued.is_hopeless());
        first.note(false);
        assert!(queued.is_hopeless() && attempt().is_hopeless());

        tokio::time::advance(PAUSE).await;
        let probe = attempt();
        assert!(!probe.is_hopeless() && attempt().is_hopeless());
        probe.note(true);
        assert!(!attempt().is_hopeless());
    }
}
