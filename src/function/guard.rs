//! `Guard`: the plan of a pipeline's run, and a stop to one that would do harm.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Run, Severity, cluster::Cluster};
use crate::{
    api::{self, Condition, Resource},
    engine::{Change, Impact, digest},
    lifecycle::{
        Catalog, Result,
        assess::{
            Action, Assessment, Difference, Finding, Hold, Inheritance, Knowledge, Proposal, Remark,
            Situation, Write, assess,
        },
    },
};

const APPROVE: &str = "stowage.crossplane.io/approve";

/// Reports what the pipeline would change, and stops what cannot be done or would lose data. It goes last.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Whether a change may restart an instance without approval. The default is `Allow`.
    restarts: Option<Stance>,
    /// Whether a change may open data to more people without approval. The default is `Allow`.
    exposure: Option<Stance>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
enum Stance {
    Allow,
    Refuse,
}

pub fn run(input: Input, run: &Run, catalog: &Catalog) -> Result<Answer> {
    let (mut plan, mut cluster) = (Vec::new(), Cluster::of(run));
    let mut add = |key, lines: Vec<Line>| {
        plan.extend(lines.into_iter().map(|(severity, line)| (severity, format!("{key}: {line}"))));
    };
    for (key, manifest) in &run.desired {
        let mut proposal = proposal(key, manifest, run, catalog).map_err(|error| error.context(key))?;
        let config = cluster.config_of(&proposal.after)?;
        let mut situation = proposal.situate(catalog, config.as_ref());
        // Crossplane's first call brings no config. A move must read the same in both calls, to keep its plan's id.
        situation.address = None;
        let assessment =
            assess(&situation, proposal.before.as_ref(), Some(&proposal.after), Knowledge::OWN_STATUS);
        add(key, lines(&input, &proposal, &assessment));
        if proposal.before.is_none() && proposal.kind.holds_data(&proposal.after) {
            let records = cluster.records_for(&proposal.after);
            add(key, Vec::from_iter(of_inheritance(situation.inheritance(&proposal.after, &records, None))));
        }
    }
    for (key, live) in run.observed.iter().filter(|(key, _)| !run.desired.contains_key(*key)) {
        let live: Resource = api::parse(key, live)?;
        let config = cluster.config_of(&live)?;
        let situation = Situation::new(catalog, catalog.kind_of(&live)?, config.as_ref(), live.namespace());
        let findings = assess(&situation, Some(&live), None, Knowledge::OWN_STATUS).findings;
        add(key, findings.iter().map(of_finding).collect());
    }
    Ok(Answer { wanted: cluster.wanted, ..answer(plan, &run.composite) })
}

type Line = (Severity, String);

fn proposal<'a>(key: &str, manifest: &Value, run: &Run, catalog: &'a Catalog) -> Result<Proposal<'a>> {
    let mut manifest = manifest.clone();
    // Crossplane names what a pipeline leaves unnamed, and puts it in the composite's namespace.
    if !manifest["metadata"]["name"].is_string() {
        json_patch::merge(&mut manifest, &json!({"metadata": {"name": "composed"}}));
    }
    if let Some(namespace) = run.composite["metadata"]["namespace"].as_str() {
        json_patch::merge(&mut manifest, &json!({"metadata": {"namespace": namespace}}));
    }
    Proposal::of(catalog, &manifest, run.observed.get(key))
}

fn lines(input: &Input, proposal: &Proposal, assessment: &Assessment) -> Vec<Line> {
    if let Some(rejection) = &proposal.rejection {
        return vec![(Severity::Fatal, rejection.to_string())];
    }
    let mut lines: Vec<_> = proposal.edits.iter().map(|edit| of_new_change(input, edit)).collect();
    let mut shown = Vec::new();
    if proposal.before.is_none() {
        lines.push((Severity::Normal, format!("create {}", proposal.after.kind)));
    } else if assessment.action != Action::Write(Write::Create) {
        lines.extend(assessment.changes.iter().map(|it| of_difference(input, it)));
        shown.extend(assessment.held_by(None).cloned());
    }
    let openings = proposal.openings(proposal.after.status.at_provider.as_ref(), &shown);
    lines.extend(openings.iter().map(|it| of_opening(input, it)));
    lines.extend(assessment.findings.iter().map(of_finding));
    lines
}

fn of_inheritance(inheritance: Result<Inheritance>) -> Option<Line> {
    match inheritance {
        Ok(Inheritance::Object(record)) => {
            Some((Severity::Normal, format!("will be restored from the DeletedResource {}", record.name())))
        }
        // The resource that `moved-from` names may still be there, and Guard cannot see it.
        Ok(Inheritance::Nothing | Inheritance::InDoubt(_)) => None,
        Err(refusal) => Some(of_finding(&Finding::refusal(refusal))),
    }
}

fn of_opening(input: &Input, text: &str) -> Line {
    let is_stopped = input.exposure == Some(Stance::Refuse);
    (if is_stopped { Severity::Fatal } else { Severity::Normal }, format!("{text} (exposure)"))
}

/// What is so already stops nothing, or one refusal would hold up every other edit.
fn of_finding(finding: &Finding) -> Line {
    let unless = finding.unless.map(|it| format!(" unless {it}")).unwrap_or_default();
    let (is_harmful, text) = match &finding.remark {
        Remark::Chore(text) | Remark::Warning(text) => (finding.loses_data, format!("{text}{unless}")),
        Remark::Refusal(error) => match (error.reason.name(), finding.unless) {
            (reason, Some(_)) => (false, format!("is {reason}{unless}: {error}")),
            (reason, None) if finding.is_new => (true, format!("{reason}: {error}")),
            (reason, None) => (false, format!("is {reason} already: {error}")),
        },
    };
    (if is_harmful && finding.is_new { Severity::Fatal } else { Severity::Warning }, text)
}

fn of_difference(input: &Input, Difference { change, hold, is_new }: &Difference) -> Line {
    let note = match hold {
        Some(Hold::Unmanaged) => "left as it is, by the management policies or a pause",
        _ if *is_new => return of_new_change(input, change),
        Some(Hold::Impossible) => "differs already, and cannot be changed",
        _ => "differs already",
    };
    (Severity::Warning, format!("{change} ({note})"))
}

fn of_new_change(input: &Input, change: &Change) -> Line {
    let (is_stopped, note) = match change.impact {
        Impact::Impossible => (true, " (cannot be changed)"),
        Impact::Restart => (input.restarts == Some(Stance::Refuse), " (restarts)"),
        Impact::InPlace => (false, ""),
    };
    let text = format!("{change}{note}{}", if change.destructive { " (destructive)" } else { "" });
    let (severity, text) = if change.exposes { of_opening(input, &text) } else { (Severity::Normal, text) };
    (if is_stopped || change.destructive { Severity::Fatal } else { severity }, text)
}

/// The id covers the composite and every harmful step with its values, so an approval fits no other plan.
fn answer(plan: Vec<Line>, composite: &Value) -> Answer {
    let (harmful, mut results): (Vec<_>, Vec<_>) =
        plan.into_iter().partition(|(severity, _)| *severity == Severity::Fatal);
    let summary = |lines: &[Line]| lines.iter().map(|(_, line)| line.as_str()).collect::<Vec<_>>().join("; ");
    let id = digest::short(format!("{}{}", composite["metadata"]["uid"], summary(&harmful)), 12);
    let condition = if harmful.is_empty() {
        let reason = if results.is_empty() { "NoChanges" } else { "ChangesPlanned" };
        Condition::new(
            Condition::PLAN_ACCEPTED,
            true,
            reason,
            Some(summary(&results)).filter(|text| !text.is_empty()),
        )
    } else if composite["metadata"]["annotations"][APPROVE] == id {
        let message = format!("plan {id} is approved: {}", summary(&harmful));
        results.push((Severity::Warning, message.clone()));
        Condition::new(Condition::PLAN_ACCEPTED, true, "Approved", Some(message))
    } else {
        let message = format!(
            "plan {id} is stopped: {}. Undo the edit, or annotate the composite with {APPROVE}={id}",
            summary(&harmful)
        );
        results.push((Severity::Fatal, message.clone()));
        Condition::new(Condition::PLAN_ACCEPTED, false, "Stopped", Some(message))
    };
    Answer { results, condition: Some(condition), ..Answer::default() }
}
