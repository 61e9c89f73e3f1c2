//! A plan for people, and for programs.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    api::Resource,
    engine::{Change, Impact},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    /// A new resource that names an outside object, which has not been looked at.
    Adopt,
    Update,
    /// It leaves its composite, and the outside object goes with it.
    Delete,
    /// It leaves its composite, and the outside object stays.
    Release,
    /// It differs, and its policies, a pause or the brake leave it so.
    Drift,
    None,
}

impl Action {
    pub fn is_change(self) -> bool {
        !matches!(self, Self::Drift | Self::None)
    }
}

pub struct Entry {
    pub action: Action,
    kind: String,
    namespace: String,
    name: String,
    changes: Vec<Change>,
}

impl Entry {
    pub fn new(resource: &Resource, action: Action, changes: Vec<Change>) -> Self {
        Self {
            action,
            kind: resource.kind.clone(),
            namespace: resource.namespace().into(),
            name: resource.name().into(),
            changes,
        }
    }
}

const RED: u8 = 31;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;
const CYAN: u8 = 36;

pub fn text(entries: &[Entry], is_coloured: bool) -> String {
    let paint = |colour: u8, text: &str| {
        if is_coloured { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.into() }
    };
    let mut lines = Vec::new();
    for Entry { action, kind, namespace, name, changes } in entries {
        let (colour, sign, note) = match action {
            Action::Create => (GREEN, "+", "will be created"),
            Action::Adopt => (GREEN, "+", "will be taken up by its external name"),
            Action::Update => (YELLOW, "~", "will be updated"),
            Action::Delete => (RED, "-", "will be deleted"),
            Action::Release => (YELLOW, "-", "will be released, and stay outside"),
            Action::Drift => (CYAN, "!", "differs, and will be left as it is"),
            Action::None => continue,
        };
        lines.push(format!("{} {note}", paint(colour, &format!("{sign} {kind} {namespace}/{name}"))));
        lines.extend(changes.iter().map(|change| match change.impact {
            _ if *action == Action::Create => format!("    {}: {}", change.path, json!(change.desired)),
            Impact::InPlace => format!("    {change} (in place)"),
            Impact::Restart => format!("    {change} {}", paint(YELLOW, "(restarts)")),
            Impact::Impossible => format!("    {change} {}", paint(RED, "(impossible: it will not be sent)")),
        }));
    }
    let changed = entries.iter().filter(|entry| entry.action.is_change()).count();
    lines.push(match changed {
        0 => format!("No changes to {} resources.\n", entries.len()),
        _ => format!("Changes to {changed} of {} resources.\n", entries.len()),
    });
    lines.join("\n")
}

pub fn json(entries: &[Entry]) -> String {
    let of_change = |change: &Change| {
        let impact = match change.impact {
            Impact::InPlace => "IMPACT_IN_PLACE",
            Impact::Restart => "IMPACT_RESTART",
            Impact::Impossible => "IMPACT_IMPOSSIBLE",
        };
        json!({"path": change.path, "observed": change.observed, "desired": change.desired, "impact": impact})
    };
    let resources = entries.iter().map(|Entry { action, kind, namespace, name, changes }| {
        let changes: Value = changes.iter().map(of_change).collect();
        json!({"kind": kind, "namespace": namespace, "name": name, "action": action, "changes": changes})
    });
    format!("{:#}\n", json!({"resources": resources.collect::<Value>()}))
}
