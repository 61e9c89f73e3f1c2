//! What is wrong with an object, as pairs of a reason and a message.

use crate::{
    api::{Condition, Conditions, Resource},
    lifecycle::{Fact, Reading},
};

/// The same as the alert's.
const NEAR_QUOTA_PERCENT: i128 = 90;

type Problem = (String, String);

/// `Synced` has the cause where `Ready` has only the stage, so a failing `Synced` speaks for both.
pub fn in_conditions(conditions: &Conditions) -> Vec<Problem> {
    let failing = |name| conditions.get(name).filter(|it| it.status != "True");
    let all = [
        failing(Condition::SYNCED).or(failing(Condition::READY)),
        failing(Condition::ACCESS_VERIFIED),
        failing(Condition::PLAN_ACCEPTED),
    ];
    all.into_iter().flatten().map(|it| (it.reason.clone(), it.message.clone().unwrap_or_default())).collect()
}

pub fn beyond_conditions(resource: &Resource, facts: &[Fact]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut add = |reason: &str, message: String| problems.push((reason.to_owned(), message));
    if resource.status.observed_generation != resource.metadata.generation {
        add(
            "Unanswered",
            "the provider has not looked at this spec yet; if that lasts, see whether it is running".into(),
        );
    }
    for line in &resource.status.drift {
        add("Drift", format!("{line} is left as it is"));
    }
    let warnings = resource.status.at_provider.iter().flat_map(|seen| seen["warnings"].as_array()).flatten();
    for warning in warnings.filter_map(|it| it.as_str()) {
        add("Warning", warning.into());
    }
    for Fact { name, reading } in facts {
        if let Some(percent) = share_of_quota(reading).filter(|percent| *percent >= NEAR_QUOTA_PERCENT) {
            add(
                "NearQuota",
                format!("{percent}% of its quota for {name} is used; raise the quota, or delete data"),
            );
        }
    }
    problems
}

/// In percent.
pub fn share_of_quota(reading: &Reading) -> Option<i128> {
    let (Reading::Count { used, quota } | Reading::Bytes { used, quota }) = *reading else { return None };
    (i128::from(used) * 100).checked_div(quota?.into())
}
