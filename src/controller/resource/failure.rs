//! Why a pass stops short.

use super::events;
use crate::lifecycle::{Error, Reason};

#[derive(Debug)]
pub enum Interruption {
    Failed(Failure),
    /// Somebody has changed an object since the pass read it. The next pass starts from their change.
    Outdated,
}

#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    /// The reason of the event that announces it.
    pub event: &'static str,
    /// It is a lifecycle call's error, and so may have its cause in the back end rather than in the cluster.
    pub is_from_lifecycle: bool,
}

impl Failure {
    /// For `map_err`.
    pub fn of(event: &'static str) -> impl Fn(Error) -> Interruption {
        move |error| Interruption::Failed(Self { error, event, is_from_lifecycle: false })
    }

    /// The message starts as Crossplane's does: "observe failed: ".
    pub fn of_call(event: &'static str, call: &'static str) -> impl Fn(Error) -> Interruption {
        move |error| {
            let is_waiting = error.reason == Reason::Busy;
            let error = if is_waiting { error } else { error.context(format_args!("{call} failed")) };
            Interruption::Failed(Self { error, event, is_from_lifecycle: true })
        }
    }

    /// In Crossplane's words.
    pub fn does_not_exist() -> Interruption {
        Self::of_call(events::CANNOT_OBSERVE, "observe")(
            Reason::Refused.because("external resource does not exist"),
        )
    }
}
