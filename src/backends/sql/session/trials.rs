//! What is known of whether passwords sign in. Failed tries can lock an account, so a password that has been refused is
//! not tried again until it has been set again, or somebody asks.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::reach;
use crate::lifecycle::pacing::Pool;

/// How long a verdict serves at most. A wrong password is to be found within an hour.
pub const LONGEST_TRUST: Duration = Duration::from_secs(50 * 60);

/// How long work that needs a session waits for a server that has answered before.
const LONGEST_OUTAGE: Duration = Duration::from_secs(60);

/// How soon a password is tried again after an outage has kept it from being judged. A try any sooner after a silence
/// would fail without connecting.
const SHORTEST_RETRY: Duration = reach::PAUSE;

/// What a server has said to one try.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Yes,
    No,
    /// It has refused the connection, or has failed before it judged the password.
    Unclear,
    Silence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Verdict {
    #[default]
    Unknown,
    Works,
    Refused,
    /// Setting it again has not helped, as with an account that is locked or has expired.
    RefusedAgain,
}

pub struct Trial<'a> {
    pub server: String,
    /// Stands for the login and the password.
    pub credentials: String,
    /// The password is tried at once if its last try had another value here, whatever is known of it or of its server.
    pub request: Option<&'a str>,
}

#[derive(Clone)]
enum Last {
    Tried(Try),
    SetAfterRefusal,
}

impl Last {
    fn as_try(&self) -> Option<&Try> {
        if let Self::Tried(it) = self { Some(it) } else { None }
    }
}

#[derive(Clone)]
pub struct Try {
    verdict: Verdict,
    at: Instant,
    request: Option<String>,
    /// Set if the server has answered before, and so is more likely in an outage than behind a firewall.
    retry: Option<Retry>,
}

#[derive(Clone, Copy)]
struct Retry {
    due: Instant,
    wait: Duration,
}

#[derive(Clone, Copy)]
enum Contact {
    HasAnswered,
    /// It has answered before, and a lock has found it out of reach since this time.
    DownSince(Instant),
    /// It has never answered, so the provider most likely has no way to it.
    SilentAt(Instant),
}

pub struct Trials {
    passwords: Pool<(String, String), Mutex<Option<Last>>>,
    servers: Pool<String, Mutex<Option<Contact>>>,
}

impl Default for Trials {
    fn default() -> Self {
        Self {
            passwords: Pool::keeping_for(2 * LONGEST_TRUST),
            servers: Pool::keeping_for(2 * LONGEST_TRUST),
        }
    }
}

impl Trials {
    /// An earlier verdict that is no refusal serves for `max_age` at most.
    pub async fn verdict(
        &self,
        trial: Trial<'_>,
        max_age: Duration,
        sign_in: impl Future<Output = Answer>,
    ) -> Verdict {
        let contact = self.servers.get(trial.server.clone(), Mutex::default);
        let last = self.passwords.get((trial.server, trial.credentials), Mutex::default);
        let before = last.lock().clone();
        let earlier = before.as_ref().and_then(Last::as_try);
        let is_silent =
            matches!(*contact.lock(), Some(Contact::SilentAt(time)) if time.elapsed() < LONGEST_TRUST);
        if earlier.and_then(|it| it.request.as_deref()) == trial.request {
            if let Some(earlier) = earlier.filter(|it| it.serves(max_age)) {
                return earlier.verdict;
            }
            if is_silent {
                return Verdict::Unknown;
            }
        }
        let answer = sign_in.await;
        let known = *contact.lock();
        let has_answered = matches!(known, Some(Contact::HasAnswered | Contact::DownSince(_)));
        *contact.lock() = match answer {
            Answer::Yes | Answer::No => Some(Contact::HasAnswered),
            _ if has_answered => known,
            Answer::Unclear => None,
            // One password's requested try must not put off the tries of the others.
            Answer::Silence if is_silent => known,
            Answer::Silence => Some(Contact::SilentAt(Instant::now())),
        };
        let verdict = match (answer, &before) {
            (Answer::Yes, _) => Verdict::Works,
            (Answer::No, Some(Last::SetAfterRefusal)) => Verdict::RefusedAgain,
            (Answer::No, _) => Verdict::Refused,
            (Answer::Unclear | Answer::Silence, _) => Verdict::Unknown,
        };
        let retry = (verdict == Verdict::Unknown && has_answered)
            .then(|| Retry::following(earlier.and_then(|it| it.retry)));
        let request = trial.request.map(Into::into);
        *last.lock() = Some(Last::Tried(Try { verdict, at: Instant::now(), request, retry }));
        verdict
    }

    /// `None` if the password has been set since.
    pub fn last_try(&self, trial: Trial) -> Option<Try> {
        let last = self.passwords.get((trial.server, trial.credentials), Mutex::default);
        last.lock().as_ref().and_then(Last::as_try).cloned()
    }

    /// For a server that has just been out of reach: whether that is more likely an outage than a firewall.
    pub fn may_come_back(&self, server: String) -> bool {
        let contact = self.servers.get(server, Mutex::default);
        let mut contact = contact.lock();
        if matches!(*contact, Some(Contact::HasAnswered)) {
            *contact = Some(Contact::DownSince(Instant::now()));
        }
        matches!(*contact, Some(Contact::DownSince(time)) if time.elapsed() < LONGEST_OUTAGE)
    }

    pub fn note_answer(&self, server: String) {
        *self.servers.get(server, Mutex::default).lock() = Some(Contact::HasAnswered);
    }

    /// For a password that may just have been set.
    pub fn note_set(&self, trial: Trial) {
        let last = self.passwords.get((trial.server, trial.credentials), Mutex::default);
        let mut last = last.lock();
        let was_refused =
            matches!(*last, Some(Last::Tried(Try { verdict: Verdict::Refused, .. }) | Last::SetAfterRefusal));
        *last = was_refused.then_some(Last::SetAfterRefusal);
    }
}

impl Try {
    pub fn refusal(&self) -> Option<Verdict> {
        matches!(self.verdict, Verdict::Refused | Verdict::RefusedAgain).then_some(self.verdict)
    }

    /// `None` unless an outage has kept the password from being judged.
    pub fn time_until_retry(&self) -> Option<Duration> {
        Some(self.retry?.due.saturating_duration_since(Instant::now()).max(SHORTEST_RETRY))
    }

    fn serves(&self, max_age: Duration) -> bool {
        let age = self.at.elapsed();
        match self.verdict {
            _ if self.retry.is_some_and(Retry::is_due) => false,
            Verdict::Unknown | Verdict::Works => age < max_age.min(LONGEST_TRUST),
            Verdict::Refused => true,
            Verdict::RefusedAgain => age < LONGEST_TRUST,
        }
    }
}

impl Retry {
    /// Each wait is twice the last, so that a long outage costs few tries. A try before its time changes nothing.
    fn following(last: Option<Self>) -> Self {
        let wait = match last {
            Some(last) if !last.is_due() => return last,
            Some(last) => LONGEST_TRUST.min(2 * last.wait),
            None => SHORTEST_RETRY,
        };
        Self { due: Instant::now() + wait, wait }
    }

    fn is_due(self) -> bool {
        self.due <= Instant::now()
    }
}

#[cfg(test)]
mod tests {
    use super::{Answer::*, Verdict::*, *};

    enum Step {
        /// What the server would say, if it is to be asked at all, and the verdict.
        Check(Option<Answer>, Verdict),
        Set,
        Ask,
        Wait(Duration),
        RetryIn(Option<Duration>),
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_server_that_has_answered_is_waited_for_and_not_for_long() {
        for (answer, is_waited_for) in [(Yes, true), (No, true), (Unclear, false), (Silence, false)] {
            let trials = Trials::default();
            let trial = Trial { server: "server".into(), credentials: "app".into(), request: None };
            trials.verdict(trial, Duration::ZERO, async { answer }).await;
            assert_eq!(trials.may_come_back("server".into()), is_waited_for, "{answer:?}");
            tokio::time::advance(LONGEST_OUTAGE).await;
            assert!(!trials.may_come_back("server".into()), "{answer:?}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_server_is_asked_only_when_its_answer_may_be_news() {
        use Step::*;
        let pause = SHORTEST_RETRY;
        for (case, steps) in [
            (
                "a good password",
                vec![
                    Check(Some(Yes), Works),
                    Check(None, Works),
                    Wait(LONGEST_TRUST),
                    Check(Some(No), Refused),
                ],
            ),
            (
                "a refusal",
                vec![
                    Check(Some(No), Refused),
                    Wait(LONGEST_TRUST),
                    Check(None, Refused),
                    Set,
                    Check(Some(Yes), Works),
                ],
            ),
            ("a request", vec![Check(Some(No), Refused), Ask, Check(Some(Yes), Works)]),
            (
                "a locked account",
                vec![
                    Check(Some(No), Refused),
                    Set,
                    Check(Some(No), RefusedAgain),
                    Check(None, RefusedAgain),
                    Wait(LONGEST_TRUST),
                    Check(Some(No), Refused),
                ],
            ),
            (
                "no way to it",
                vec![
                    Check(Some(Silence), Unknown),
                    RetryIn(None),
                    Set,
                    Check(None, Unknown),
                    Wait(LONGEST_TRUST),
                    Check(Some(Yes), Works),
                ],
            ),
            (
                "a request where there was no way",
                vec![
                    Check(Some(Silence), Unknown),
                    Ask,
                    Check(Some(Silence), Unknown),
                    Check(None, Unknown),
                    Ask,
                    Check(Some(No), Refused),
                ],
            ),
            (
                "the retries of an outage thin out",
                vec![
                    Check(Some(Yes), Works),
                    Wait(LONGEST_TRUST),
                    Check(Some(Silence), Unknown),
                    Check(None, Unknown),
                    Ask,
                    Check(Some(Unclear), Unknown),
                    RetryIn(Some(pause)),
                    Wait(pause),
                    Check(Some(Unclear), Unknown),
                    Wait(LONGEST_TRUST),
                    Check(Some(Silence), Unknown),
                    RetryIn(Some(4 * pause)),
                    Wait(pause),
                    Check(None, Unknown),
                    RetryIn(Some(3 * pause)),
                    Ask,
                    Check(Some(Silence), Unknown),
                    RetryIn(Some(3 * pause)),
                    Wait(3 * pause),
                    Check(Some(No), Refused),
                    RetryIn(None),
                ],
            ),
            (
                "an outage",
                vec![
                    Check(Some(Yes), Works),
                    Set,
                    Check(Some(Silence), Unknown),
                    Set,
                    Check(Some(Yes), Works),
                ],
            ),
        ] {
            let (trials, mut request) = (Trials::default(), None::<String>);
            for (index, step) in steps.into_iter().enumerate() {
                let trial =
                    Trial { server: "server".into(), credentials: "app".into(), request: request.as_deref() };
                match step {
                    Check(answer, expected) => {
                        let sign_in =
                            async { answer.unwrap_or_else(|| panic!("{case}: step {index} signs in")) };
                        assert_eq!(
                            trials.verdict(trial, Duration::MAX, sign_in).await,
                            expected,
                            "{case}: step {index}"
                        );
                    }
                    Set => trials.note_set(trial),
                    Ask => request = Some(index.to_string()),
                    Wait(time) => tokio::time::advance(time).await,
                    RetryIn(time) => assert_eq!(
                        trials.last_try(trial).and_then(|it| it.time_until_retry()),
                        time,
                        "{case}: step {index}"
                    ),
                }
            }
        }
    }
}
