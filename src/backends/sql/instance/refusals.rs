//! Which field Google has refused. Its messages seldom say.

use serde_json::Value;

use crate::{
    engine::Change,
    lifecycle::{Error, Reason},
};

/// A word of the message, and the field that it points to. The first that fits counts.
const CLUES: [(&str, &str); 9] = [
    ("flag", "settings.databaseFlags"),
    ("flag", "settings.connectionPoolConfig.flags"),
    ("tier", "settings.tier"),
    ("machine", "settings.tier"),
    ("cpu", "settings.tier"),
    ("memory", "settings.tier"),
    ("maintenanceversion", "maintenanceVersion"),
    ("version", "databaseVersion"),
    ("region", "region"),
];

/// Puts the field before Google's message. `changes` is empty for a create.
pub fn name_field(error: Error, body: &Value, changes: &[Change]) -> Error {
    if error.reason != Reason::InvalidSpec {
        return error;
    }
    let words = error.message.to_lowercase().replace([' ', '_'], "");
    let sent = |field: &str| field.split('.').fold(body, |parent, name| &parent[name]);
    let clue = CLUES.iter().find(|(word, field)| words.contains(word) && !sent(field).is_null());
    let fields: Vec<_> = match clue {
        Some((_, field)) => {
            vec![format!("{field}{}", flag_in(&error.message, sent(field)).unwrap_or_default())]
        }
        None => changes.iter().map(|change| change.path.to_string()).collect(),
    };
    if fields.is_empty() { error } else { Error::invalid_field(&fields.join(" or "), error) }
}

/// The key of the flag that the message names.
fn flag_in(message: &str, flags: &Value) -> Option<String> {
    let words = message.split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c));
    let mut names = flags.as_array()?.iter().filter_map(|flag| flag["name"].as_str());
    let name = names.find(|name| words.clone().any(|word| word.trim_end_matches('.') == *name))?;
    Some(format!("[{name}]"))
}
