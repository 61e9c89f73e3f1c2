//! The status for people, and for programs.

use indicatif::{HumanBytes, HumanDuration};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Holdings, Item, Problem, Report, problems::share_of_quota};
use crate::{
    api::{Condition, DeletedResource},
    cli::table::section,
    lifecycle::{Fact, Reading},
};

pub fn text(report: &Report, namespace: &str, now: Timestamp) -> String {
    let all = || report.namespaces.iter();
    let problem = |(namespace, it): (&String, &Problem)| {
        [namespace.clone(), format!("{}/{}", it.kind, it.name), it.reason.clone(), it.message.clone()]
    };
    let problems = all().flat_map(|(name, it)| it.problems.iter().map(move |it| (name, it)));
    let mut text = section("Problems", problems.map(problem));
    for (name, holdings) in all() {
        let resource = |it: &Item| {
            let state = if it.conditions.holds(Condition::READY) { "Ready" } else { "not Ready" };
            [format!("{}/{}", it.kind, it.name), state.into(), in_a_line(&it.facts, now)]
        };
        let kept = |record: &DeletedResource| {
            let until = record.spec.purge_after.map_or("for good".into(), |time| {
                let verb = if time > now { "until" } else { "its purge was due at" };
                format!("{verb} {} ({})", time.strftime("%F %R UTC"), relative(time, now))
            });
            [
                format!("{}/{}", record.resource().kind, record.resource().name()),
                until,
                format!("DeletedResource/{}", record.name()),
            ]
        };
        text += &section(&format!("In {name}"), holdings.resources.iter().map(resource));
        text += &section(&format!("Deleted from {name}, and kept"), holdings.kept.iter().map(kept));
    }
    text += &section("Not shown", report.unread.iter().map(|it| [it.clone()]));
    let count = |of: fn(&Holdings) -> usize| all().map(|(_, it)| of(it)).sum::<usize>();
    let place = if namespace.is_empty() { "all namespaces" } else { namespace };
    let caveat = if report.unread.is_empty() { "" } else { ", of what could be read" };
    let (resources, problems) = (count(|it| it.resources.len()), count(|it| it.problems.len()));
    text + &format!("Resources in {place}: {resources}. Problems: {problems}{caveat}.\n")
}

pub fn in_a_line(facts: &[Fact], now: Timestamp) -> String {
    let phrase = |Fact { name, reading }: &Fact| {
        let apart = |it: char| if it.is_uppercase() { format!(" {}", it.to_lowercase()) } else { it.into() };
        let bytes = |count: i64| HumanBytes(count.unsigned_abs()).to_string();
        let (value, quota) = match reading {
            Reading::Text(text) => (text.clone(), None),
            Reading::Time(time) => (relative(*time, now), None),
            Reading::Count { used, quota } => (used.to_string(), quota.map(|it| it.to_string())),
            Reading::Bytes { used, quota } => (bytes(*used), quota.map(bytes)),
        };
        let quota = quota.map(|quota| format!(" of {quota}")).unwrap_or_default();
        let share = share_of_quota(reading).map(|percent| format!(" ({percent}%)")).unwrap_or_default();
        format!("{} {value}{quota}{share}", name.chars().map(apart).collect::<String>())
    };
    facts.iter().map(phrase).collect::<Vec<_>>().join(", ")
}

fn relative(time: Timestamp, now: Timestamp) -> String {
    let span = HumanDuration(time.duration_since(now).unsigned_abs());
    if time > now { format!("in {span}") } else { format!("{span} ago") }
}

pub fn json(report: &Report) -> String {
    let fact = |Fact { name, reading }: &Fact| {
        let value = match reading {
            Reading::Text(text) => json!(text),
            Reading::Time(time) => json!(time),
            Reading::Count { used, quota } | Reading::Bytes { used, quota } => {
                json!({"used": used, "quota": quota})
            }
        };
        (name.to_string(), value)
    };
    let problem =
        |it: &Problem| json!({"kind": it.kind, "name": it.name, "reason": it.reason, "message": it.message});
    let resource = |it: &Item| {
        let [ready, synced] = [Condition::READY, Condition::SYNCED].map(|name| it.conditions.holds(name));
        let facts: Map<_, _> = it.facts.iter().map(fact).collect();
        json!({"kind": it.kind, "name": it.name, "externalName": it.external_name, "ready": ready, "synced": synced, "facts": facts})
    };
    let kept = |it: &DeletedResource| json!({"kind": it.resource().kind, "name": it.resource().name(), "record": it.name(), "purgeAfter": it.spec.purge_after});
    let namespace = |(name, it): (&String, &Holdings)| {
        json!({
            "name": name,
            "problems": it.problems.iter().map(problem).collect::<Value>(),
            "resources": it.resources.iter().map(resource).collect::<Value>(),
            "kept": it.kept.iter().map(kept).collect::<Value>(),
        })
    };
    let namespaces: Value = report.namespaces.iter().map(namespace).collect();
    format!(
        "{:#}\n",
        json!({"complete": report.unread.is_empty(), "unread": report.unread, "namespaces": namespaces})
    )
}
