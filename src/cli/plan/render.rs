//! A plan for people, and for programs.

use serde_json::{Value, json};

use super::entry::{Entry, Heading};
use crate::{
    cli::on_one_line,
    engine::{Change, Impact},
};

const RED: u8 = 31;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;
const CYAN: u8 = 36;
/// GitHub takes a comment of 65,536 characters, and a CI job may add some of its own.
const MOST_MARKDOWN_BYTES: usize = 60_000;
const LONGEST_MARKDOWN_LINE: usize = 1000;

pub fn text(entries: &[Entry], is_coloured: bool) -> String {
    let lines = entries.iter().flat_map(|entry| lines_of(entry, is_coloured)).chain([summary(entries)]);
    lines.map(|line| line + "\n").collect()
}

/// All that users wrote is in one code block, whose fence is longer than any that it holds.
pub fn markdown(entries: &[Entry]) -> String {
    let mut worst_first: Vec<_> = entries.iter().collect();
    worst_first.sort_by_key(|it| {
        (!it.is_destructive(), it.heading != Heading::Refused, !it.exposes(), !it.restarts())
    });
    let (mut block, mut left_out) = (String::new(), 0);
    for line in worst_first.into_iter().flat_map(|entry| lines_of(entry, false)) {
        if block.len() > MOST_MARKDOWN_BYTES {
            left_out += 1;
        } else {
            block += &shortened(&line);
            block.push('\n');
        }
    }
    let mut text = format!("**{}**\n", summary(entries));
    if !block.is_empty() {
        let most_backticks = block.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(most_backticks.max(2) + 1);
        text += &format!("\n{fence}diff\n{block}{fence}\n");
    }
    if left_out > 0 {
        text += &format!("\nLines left out: {left_out}. `stowage plan -o text` shows all.\n");
    }
    text
}

/// A long line loses its middle, since the end says what a change does.
fn shortened(line: &str) -> String {
    let half = LONGEST_MARKDOWN_LINE / 2;
    let head = line.floor_char_boundary(half);
    let tail = line.floor_char_boundary(line.len().saturating_sub(half));
    if head < tail { format!("{} … {}", &line[..head], &line[tail..]) } else { line.into() }
}

fn lines_of(entry: &Entry, is_coloured: bool) -> Vec<String> {
    let paint = |colour: u8, text: &str| {
        if is_coloured { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.into() }
    };
    let (colour, sign, note) = match entry.heading {
        Heading::Create => (GREEN, "+", "will be created"),
        Heading::Adopt => (GREEN, "+", "will be taken up by its external name"),
        Heading::Restore => (GREEN, "+", "will be restored"),
        Heading::Update => (YELLOW, "~", "will be updated"),
        Heading::Delete if entry.loses_data => (RED, "-", "will be deleted with its data (destructive)"),
        Heading::Delete => (RED, "-", "will be deleted"),
        Heading::Release => (YELLOW, "-", "will be released, and stay outside"),
        Heading::Refused => (RED, "x", "would be refused"),
        Heading::Drift => (CYAN, "!", "differs, and will be left as it is"),
        Heading::None => return Vec::new(),
    };
    let detail = |text: &str| format!("    {}", on_one_line(text));
    let as_exposure = |line: String| line + &paint(YELLOW, " (exposure)");
    let mut lines = vec![format!("{} {note}", paint(colour, &on_one_line(&format!("{sign} {}", entry.key))))];
    lines.extend(entry.refusal.iter().map(|error| detail(&format!("{}: {error}", error.reason.name()))));
    for change in &entry.changes {
        let said = detail(&change.to_string());
        let line = match change.impact {
            _ if entry.heading == Heading::Create => {
                detail(&format!("{}: {}", change.path, json!(change.desired)))
            }
            _ if entry.heading == Heading::Refused => said,
            Impact::InPlace => format!("{said} (in place)"),
            Impact::Restart => format!("{said} {}", paint(YELLOW, "(restarts)")),
            Impact::Impossible => format!("{said} {}", paint(RED, "(impossible: it will not be sent)")),
        };
        let line = if change.destructive { line + &paint(RED, " (destructive)") } else { line };
        lines.push(if change.exposes && entry.exposes() { as_exposure(line) } else { line });
    }
    lines.extend(entry.openings.iter().filter(|_| entry.exposes()).map(|it| as_exposure(detail(it))));
    lines.extend(entry.chores.iter().map(|chore| detail(chore)));
    let warning = |text: &String| format!("    {} {}", paint(YELLOW, "warning:"), on_one_line(text));
    lines.extend(entry.warnings.iter().map(warning));
    lines
}

fn summary(entries: &[Entry]) -> String {
    let count = |holds: fn(&&Entry) -> bool| entries.iter().filter(holds).count();
    let mut summary = match count(|entry| entry.heading.is_change()) {
        0 => format!("No changes to {} resources.", entries.len()),
        changed => format!("Changes to {changed} of {} resources.", entries.len()),
    };
    for (number, what) in [
        (count(|entry| entry.is_destructive()), "Destructive"),
        (count(|entry| entry.heading == Heading::Refused), "Refused"),
    ] {
        if number > 0 {
            summary += &format!(" {what}: {number}.");
        }
    }
    summary
}

pub fn json(entries: &[Entry]) -> String {
    let of_change = |Change { path, desired, observed, impact, destructive, exposes }: &Change| {
        let impact = match impact {
            Impact::InPlace => "IMPACT_IN_PLACE",
            Impact::Restart => "IMPACT_RESTART",
            Impact::Impossible => "IMPACT_IMPOSSIBLE",
        };
        json!({"path": path, "observed": observed, "desired": desired, "impact": impact, "destructive": destructive, "exposure": exposes})
    };
    let resources = entries.iter().map(|entry| {
        json!({
            "kind": entry.key.collection.api_resource().kind,
            "namespace": entry.key.namespace(),
            "name": entry.key.name(),
            "action": entry.heading,
            "changes": entry.changes.iter().map(of_change).collect::<Value>(),
            "chores": entry.chores,
            "warnings": entry.warnings,
            "destructive": entry.is_destructive(),
            "exposure": entry.exposes(),
            "openings": entry.openings,
            "refusal": entry.refusal.as_ref().map(|it| json!({"reason": it.reason.name(), "message": it.message})),
        })
    });
    format!("{:#}\n", json!({"resources": resources.collect::<Value>()}))
}
