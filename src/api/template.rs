//! `connectionSecretTemplate`: keys that combine the others.

use std::{borrow::Cow, collections::BTreeMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SecretData;
use crate::engine::{Invalid, Path};

/// A Secret holds at most this much, and a short template could expand far beyond it.
const MAX_BYTES: usize = 1 << 20;

/// All but RFC 3986's unreserved characters, which mean the same in every part of a URL.
const ESCAPED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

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
    /// After the name and a vertical bar, `url` escapes the value for a URL, and `json` quotes it for JSON or YAML.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    data: BTreeMap<String, String>,
}

enum Piece<'a> {
    Text(&'a str),
    Key(&'a str, Option<Filter>),
}

#[derive(Clone, Copy)]
enum Filter {
    Url,
    Json,
}

impl<'a> Piece<'a> {
    /// From what stands between `${` and `}`.
    fn placeholder(text: &'a str) -> Result<Self, String> {
        match text.split_once('|') {
            None => Ok(Self::Key(text, None)),
            Some((name, "url")) => Ok(Self::Key(name, Some(Filter::Url))),
            Some((name, "json")) => Ok(Self::Key(name, Some(Filter::Json))),
            Some(_) => Err(format!("${{{text}}} has an unknown filter; the filters are url, json")),
        }
    }

    fn render(&self, values: &'a SecretData) -> Result<Cow<'a, [u8]>, String> {
        match *self {
            Self::Text(text) => Ok(text.as_bytes().into()),
            Self::Key(name, None) => Ok(values[name].bytes().into()),
            Self::Key(name, Some(Filter::Url)) => {
                Ok(percent_encode(values[name].bytes(), ESCAPED_IN_URL).to_string().into_bytes().into())
            }
            Self::Key(name, Some(Filter::Json)) => match str::from_utf8(values[name].bytes()) {
                Ok(text) => Ok(quoted(text).into_bytes().into()),
                Err(_) => {
                    Err(format!("${{{name}|json}} needs UTF-8 text; change {name}, or use ${{{name}|url}}"))
                }
            },
        }
    }
}

/// JSON allows some bare characters that YAML refuses or reads as line breaks, so those are escaped too.
fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    for character in serde_json::Value::from(text).to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                quoted += &format!("\\u{:04x}", u32::from(character));
            }
            _ => quoted.push(character),
        }
    }
    quoted
}

fn pieces(mut rest: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((text, after)) = rest.split_once('$') {
        pieces.push(Piece::Text(text));
        if let Some(opened) = after.strip_prefix('{') {
            let (key, after) =
                opened.split_once('}').ok_or("has a ${ with no }; write $$ for a dollar sign")?;
            pieces.push(Piece::placeholder(key)?);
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
    /// `own_keys` are those that the kind publishes. Only the `replaceable` among them may be given another value.
    pub fn check(&self, own_keys: &[&str], replaceable: &[&str]) -> Result<(), Invalid> {
        for (key, template) in &self.data {
            if own_keys.contains(&key.as_str()) && !replaceable.contains(&key.as_str()) {
                return Err(invalid(key, "is one of the kind's own keys; choose another name"));
            }
            if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
                return Err(invalid(key, "a Secret's key may hold only letters, digits, -, _ and ."));
            }
            for piece in pieces(template).map_err(|problem| invalid(key, problem))? {
                if let Piece::Key(name, _) = piece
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
            if pieces.iter().any(|piece| matches!(piece, Piece::Key(name, _) if !values.contains_key(*name)))
            {
                continue;
            }
            let mut value = Vec::new();
            for piece in &pieces {
                let part = piece.render(values).map_err(|problem| invalid(key, problem))?;
                size += part.len();
                if size > MAX_BYTES {
                    return Err(invalid(key, "makes the Secret larger than 1 MiB; shorten it"));
                }
                value.extend_from_slice(&part);
            }
            rendered.insert(key.clone(), value.into());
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
            ("DSN", "${host|uri}", "data[DSN]: ${host|uri} has an unknown filter; the filters are url, json"),
            ("DSN", "${host|url|json}", "unknown filter"),
            ("DSN", "${hots|url}", "${hots} is unknown"),
            ("host", "x", "choose another name"),
            ("a b", "x", "may hold only"),
        ] {
            let message = template(key, text).check(&["host"], &[]).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn a_template_cannot_expand_without_bound() {
        let values = SecretData::from([("ca".into(), vec![0; 4096].into())]);
        assert!(template("big", &"${ca}".repeat(1000)).render(&values).is_err());
        assert!(template("big", &"${ca}".repeat(100)).render(&values).is_ok());
        assert!(template("big", &"${ca|url}".repeat(100)).render(&values).is_err());
        assert!(template("big", &"${ca|json}".repeat(100)).render(&values).is_err());
    }

    fn filtered(filter: &str, password: &[u8]) -> Result<String, Invalid> {
        let values = SecretData::from([("password".into(), password.to_vec().into())]);
        let rendered = template("out", &format!("${{password|{filter}}}")).render(&values)?;
        Ok(rendered["out"].text().unwrap().into())
    }

    #[test]
    fn url_leaves_only_unreserved_characters() {
        assert_eq!(
            filtered("url", b"p@ss/w:rd#1&x +%\xff-._~").unwrap(),
            "p%40ss%2Fw%3Ard%231%26x%20%2B%25%FF-._~"
        );
    }

    #[test]
    fn json_reads_back_as_json_and_as_yaml() {
        for text in ["", "no", "a\"b\\c: #d\n\t\0", "\u{7f}\u{85} \u{2028}\u{feff}\u{ffff}ü🔑"] {
            let quoted = filtered("json", text.as_bytes()).unwrap();
            assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), text);
            assert_eq!(serde_saphyr::from_str::<String>(&quoted).unwrap(), text);
        }
    }

    #[test]
    fn json_refuses_other_bytes_without_quoting_them() {
        let message = filtered("json", b"hunter\xff").unwrap_err().to_string();
        assert!(message.contains("data[out]: ${password|json} needs UTF-8") && !message.contains("hunter"));
    }
}
