//! `connectionSecretTemplate`: keys that combine the others.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SecretData;
use crate::engine::{Invalid, Path};

/// A Secret holds at most this much, and a short template could expand far beyond it.
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretTemplate {
    /// Labels for the Secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Annotations for the Secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// Further keys. `${name}` stands for one of the kind's own keys, and `$$` for a dollar sign.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    data: BTreeMap<String, String>,
}

enum Piece<'a> {
    Text(&'a str),
    Key(&'a str),
}

fn pieces(mut rest: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((text, after)) = rest.split_once('$') {
        pieces.push(Piece::Text(text));
        if let Some(opened) = after.strip_prefix('{') {
            let (key, after) =
                opened.split_once('}').ok_or("has a ${ with no }; write $$ for a dollar sign")?;
            pieces.push(Piece::Key(key));
            rest = after;
        } else {
            pieces.push(Piece::Text("$"));
            rest = after.strip_prefix('$').unwrap_or(after);
        }
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

fn invalid(key: &str, problem: impl Into<String>) -> Invalid {
    Invalid { path: Path::from("spec.connectionSecretTemplate.data").key(key), problem: problem.into() }
}

impl SecretTemplate {
    /// `own_keys` are those that the kind publishes.
    pub fn check(&self, own_keys: &[&str]) -> Result<(), Invalid> {
        for (key, template) in &self.data {
            if own_keys.contains(&key.as_str()) {
                return Err(invalid(key, "is one of the kind's own keys; choose another name"));
            }
            if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
                return Err(invalid(key, "a Secret's key may hold only letters, digits, -, _ and ."));
            }
            for piece in pieces(template).map_err(|problem| invalid(key, problem))? {
                if let Piece::Key(name) = piece
                    && !own_keys.contains(&name)
                {
                    let known = own_keys.join(", ");
                    return Err(invalid(key, format!("${{{name}}} is unknown; the keys here are {known}")));
                }
            }
        }
        Ok(())
    }

    /// The further keys. One that needs a value which is not there yet is left out.
    pub fn render(&self, values: &SecretData) -> Result<SecretData, Invalid> {
        let (mut rendered, mut size) = (SecretData::new(), 0);
        for (key, template) in &self.data {
            let pieces = pieces(template).map_err(|problem| invalid(key, problem))?;
            let parts = pieces.iter().map(|piece| match piece {
                Piece::Text(text) => Some(text.as_bytes()),
                Piece::Key(name) => values.get(*name).map(|value| value.bytes()),
            });
            let Some(parts) = parts.collect::<Option<Vec<_>>>() else { continue };
            size += parts.iter().map(|part| part.len()).sum::<usize>();
            if size > MAX_BYTES {
                return Err(invalid(key, "makes the Secret larger than 1 MiB; shorten it"));
            }
            rendered.insert(key.clone(), parts.concat().into());
        }
        Ok(rendered)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(key: &str, text: &str) -> SecretTemplate {
        SecretTemplate { data: [(key.into(), text.into())].into(), ..Default::default() }
    }

    #[test]
    fn values_are_inserted_once_and_never_read_as_templates() {
        let values =
            SecretData::from([("host".into(), "db".into()), ("password".into(), "${host}$$".into())]);
        for (text, expected) in [
            ("${host}:${password}", Some("db:${host}$$")),
            ("$$5 $${host} $host $", Some("$5 ${host} $host $")),
            ("${port}", None),
        ] {
            let rendered = template("DSN", text).render(&values).unwrap();
            assert_eq!(rendered.get("DSN").and_then(|value| value.text()), expected, "{text}");
        }
    }

    #[test]
    fn mistakes_name_the_key_and_the_remedy() {
        for (key, text, expected) in [
            ("DSN", "${hots}", "data[DSN]: ${hots} is unknown; the keys here are host"),
            ("DSN", "${host", "data[DSN]: has a ${ with no }"),
            ("host", "x", "choose another name"),
            ("a b", "x", "may hold only"),
        ] {
            let message = template(key, text).check(&["host"]).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn a_template_cannot_expand_without_bound() {
        let values = SecretData::from([("ca".into(), vec![0; 4096].into())]);
        assert!(template("big", &"${ca}".repeat(1000)).render(&values).is_err());
    }
}
