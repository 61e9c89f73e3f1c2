//! Conditions, in Crossplane's form.

use std::time::Duration;

use jiff::{Timestamp, Unit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about.
    #[serde(rename = "type")]
    pub name: String,
    /// `True`, `False` or `Unknown`.
    pub status: String,
    /// The reason for the status, in one word.
    pub reason: String,
    /// The reason in full, with the remedy.
    pub message: Option<String>,
    /// When the status last changed.
    #[schemars(extend("format" = "date-time"))]
    pub last_transition_time: String,
    /// The generation of the spec that this is about.
    pub observed_generation: Option<i64>,
}

impl Condition {
    pub const READY: &str = "Ready";
    pub const SYNCED: &str = "Synced";
    /// Present only while it is false: somebody may have a way in that the provider cannot check or end.
    pub const ACCESS_VERIFIED: &str = "AccessVerified";
    /// On a composite: whether `Guard` has let the run through.
    pub const PLAN_ACCEPTED: &str = "PlanAccepted";
    /// The reason of `Ready` until the resource has first been ready.
    pub const CREATING: &str = "Creating";
    /// The reason of `Ready` until a pass has got far enough to tell.
    pub const PENDING: &str = "Pending";
    pub const UNAVAILABLE: &str = "Unavailable";
    /// The reason of `Synced` while the back end is too busy to take what the spec asks for.
    pub const WAITING: &str = "Waiting";

    pub fn pending() -> Self {
        let message = "nothing is known of it yet; Synced says if something is in the way".into();
        Self { status: "Unknown".into(), ..Self::new(Self::READY, false, Self::PENDING, Some(message)) }
    }

    /// For `Synced`: nothing has failed.
    pub fn is_success_or_waiting(&self) -> bool {
        self.status == "True" || self.reason == Self::WAITING
    }

    pub fn new(name: &str, holds: bool, reason: &str, message: Option<String>) -> Self {
        Self {
            name: name.into(),
            status: if holds { "True" } else { "False" }.into(),
            reason: reason.into(),
            message,
            last_transition_time: Timestamp::now().round(Unit::Second).unwrap_or_default().to_string(),
            observed_generation: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conditions(Vec<Condition>);

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.name == name)
    }

    pub fn holds(&self, name: &str) -> bool {
        self.get(name).is_some_and(|condition| condition.status == "True")
    }

    /// How long a condition has been false, if it is.
    pub fn false_for(&self, name: &str) -> Option<Duration> {
        let since: Timestamp =
            self.get(name).filter(|it| it.status == "False")?.last_transition_time.parse().ok()?;
        Timestamp::now().duration_since(since).try_into().ok()
    }

    pub fn awaits_first_ready(&self) -> bool {
        let reasons = [Condition::PENDING, Condition::CREATING];
        self.get(Condition::READY).is_none_or(|ready| reasons.contains(&ready.reason.as_str()))
    }

    /// Keeps the transition time while the status stays, so that setting the same again changes nothing.
    pub fn set(&mut self, mut new: Condition, generation: Option<i64>) {
        new.observed_generation = generation;
        match self.0.iter_mut().find(|old| old.name == new.name) {
            Some(old) if old.status == new.status => {
                *old = Condition { last_transition_time: old.last_transition_time.clone(), ..new };
            }
            Some(old) => *old = new,
            None => self.0.push(new),
        }
        // Argo CD's older health check stops at a true `Ready`, and would miss a refused edit behind it.
        self.0.sort_by_key(|it| (it.name != Condition::SYNCED, it.name != Condition::READY));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|condition| condition.name != name);
    }
}
