//! When a resource's next pass is due, and how urgently. No I/O, and the caller says what time it is.

use std::time::Duration;

use tokio::time::Instant;

use super::{Priority, pause};

const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// Between tries for a turn, and between the first looks at a running operation.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// Between looks at an operation that has taken long. A clone can take hours.
const LONGEST_OPERATION_WAIT: Duration = Duration::from_secs(30);
/// So many failures in a row may be a hiccup, and even a poll is tried again at once.
const HICCUP: u32 = 2;
/// An edit that is refused for longer than this is waiting for a person, and so pays as polls do.
const PATIENCE: Duration = Duration::from_secs(60);

/// How a pass ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    InSync,
    /// The resource's own operation is running.
    Operating {
        has_sent: bool,
    },
    /// More is to be sent, or something else must finish first.
    Working {
        has_sent: bool,
    },
    /// A server did not answer, or is busy with something else.
    Outage,
    /// A server said no, and may say yes later.
    Rejected,
    /// Trying again cannot help until someone changes something, here or outside.
    Stuck,
    /// Nothing can change except by an object that the pass has read.
    Dormant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wake {
    /// Unless something that the pass has read changes first.
    At(Instant, Priority),
    OnChange,
}

/// What the passes since the last good one have come to.
#[derive(Default)]
pub struct History {
    /// When the last edit was made, if it has not had its answer yet.
    unanswered_edit: Option<Instant>,
    failures: u32,
    waits: u32,
}

impl History {
    /// A new resource counts as an edit, and so does a change to a referent or a Secret.
    pub fn note_edit(&mut self, now: Instant) {
        self.unanswered_edit = Some(now);
        self.failures = 0;
    }

    pub fn note_ending(&mut self, ending: Ending) {
        match ending {
            Ending::InSync | Ending::Stuck | Ending::Dormant => *self = Self::default(),
            Ending::Working { has_sent: true } | Ending::Operating { has_sent: true } => self.waits = 1,
            Ending::Working { has_sent: false } | Ending::Operating { has_sent: false } => {
                self.waits = self.waits.saturating_add(1)
            }
            Ending::Outage | Ending::Rejected => self.failures = self.failures.saturating_add(1),
        }
    }

    /// Whether the pass that ended so has begun something that the next ones go on with.
    pub fn is_under_way(&self, ending: Ending) -> bool {
        matches!(ending, Ending::Operating { .. })
            || matches!(ending, Ending::Working { .. }) && self.waits <= 1
    }

    /// A pass that would finish an edit is urgent, whatever has woken it.
    pub fn priority(&self, otherwise: Priority) -> Priority {
        if self.unanswered_edit.is_some() { Priority::Urgent } else { otherwise }
    }
}

/// `history` includes `ending`.
pub fn schedule(ending: Ending, history: &History, poll: Duration, now: Instant) -> Wake {
    // Jitter spreads out the resources that were made together.
    let poll = poll.mul_f64(1.0 + fastrand::f64() / 10.0);
    let retry = || now + pause(history.failures.saturating_sub(1), poll.min(LONGEST_RETRY));
    let is_edit_recent = history.unanswered_edit.is_some_and(|made| now - made < PATIENCE);
    match ending {
        Ending::Dormant => Wake::OnChange,
        Ending::InSync | Ending::Stuck => Wake::At(now + poll, Priority::Poll),
        Ending::Working { .. } => {
            Wake::At(now + pause(history.waits.saturating_sub(1), LONGEST_WAIT), Priority::Urgent)
        }
        Ending::Operating { .. } => {
            let earlier = history.waits.saturating_sub(1);
            let longest = (Duration::from_secs(2) * earlier.saturating_sub(5))
                .clamp(LONGEST_WAIT, LONGEST_OPERATION_WAIT);
            Wake::At(now + pause(earlier, longest), Priority::Urgent)
        }
        Ending::Outage | Ending::Rejected if history.failures <= HICCUP || is_edit_recent => {
            Wake::At(retry(), Priority::Urgent)
        }
        Ending::Outage => Wake::At(retry(), history.priority(Priority::Poll)),
        Ending::Rejected => Wake::At(retry(), Priority::Poll),
    }
}

#[cfg(test)]
mod tests {
    use super::{Ending::*, Priority::*, *};

    const POLL: Duration = Duration::from_secs(600);

    /// Sleeps through `endings` as a worker would, and gives the last pause in seconds, with its priority.
    async fn after(is_edit: bool, endings: &[Ending]) -> Option<(f64, Priority)> {
        let (mut history, mut last) = (History::default(), None);
        if is_edit {
            history.note_edit(Instant::now());
        }
        for ending in endings {
            history.note_ending(*ending);
            let Wake::At(time, priority) = schedule(*ending, &history, POLL, Instant::now()) else {
                return None;
            };
            last = Some(((time - Instant::now()).as_secs_f64(), priority));
            tokio::time::sleep_until(time).await;
        }
        last
    }

    #[tokio::test(start_paused = true)]
    async fn each_run_of_endings_has_its_pause_and_its_priority() {
        let (in_sync, waiting, sending) = (InSync, Working { has_sent: false }, Working { has_sent: true });
        for (case, is_edit, endings, seconds, priority) in [
            ("in sync", true, vec![in_sync], 600.0, Poll),
            ("a spec that cannot be met", true, vec![Stuck], 600.0, Poll),
            ("the first look at an operation", false, vec![sending], 0.2, Urgent),
            ("a long wait for a turn", false, vec![waiting; 30], 5.0, Urgent),
            ("an operation of some seconds", false, vec![Operating { has_sent: false }; 8], 5.0, Urgent),
            ("a long operation", false, vec![Operating { has_sent: false }; 30], 30.0, Urgent),
            (
                "the next stage of a long update",
                false,
                [vec![waiting; 30], vec![sending]].concat(),
                0.2,
                Urgent,
            ),
            ("a poll's hiccup", false, vec![Outage; 2], 0.34, Urgent),
            ("a poll's outage", false, vec![Outage; 3], 0.58, Poll),
            ("an edit in a short outage", true, vec![Outage; 5], 1.67, Urgent),
            ("an edit in a long outage", true, vec![Outage; 100], 63.0, Urgent),
            ("an edit refused for seconds", true, vec![Rejected; 5], 1.67, Urgent),
            ("an edit refused for minutes", true, vec![Rejected; 15], 63.0, Poll),
            (
                "an outage after the edit has landed",
                true,
                vec![Outage, in_sync, Outage, Outage, Outage],
                0.58,
                Poll,
            ),
        ] {
            let (pause, got) = after(is_edit, &endings).await.unwrap();
            assert!((0.75..1.25).contains(&(pause / seconds)), "{case}: {pause} s");
            assert_eq!(got, priority, "{case}");
        }
        assert_eq!(after(true, &[Dormant]).await, None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_new_edit_does_not_inherit_the_pause_of_old_failures() {
        let (mut history, now) = (History::default(), Instant::now());
        (0..20).for_each(|_| history.note_ending(Rejected));
        history.note_edit(now);
        history.note_ending(Outage);
        let wake = schedule(Outage, &history, POLL, now);
        assert!(matches!(wake, Wake::At(time, Urgent) if time - now < Duration::from_secs(1)), "{wake:?}");
    }
}
