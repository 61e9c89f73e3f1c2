//! The `credential_source` of an `external_account` file: where the workload's own token is.

use std::{
    fs::{self, File},
    io::{self, Read},
};

use serde_json::Value;

use super::bad_credentials;
use crate::{
    api::Sensitive,
    lifecycle::{Error, Reason, Result},
};

/// A JWT has a few KiB, and a SAML assertion some tens.
pub const MAX_BYTES: usize = 256 << 10;

pub struct SubjectFile {
    path: String,
    /// The member that holds the token, if the file is JSON.
    member: Option<String>,
}

impl SubjectFile {
    pub fn of(source: &Value) -> Result<Self> {
        let remedy = "mount the token, and name it in credential_source.file";
        // AWS comes first, because it has a `url` too.
        for (field, what) in [
            ("environment_id", "AWS"),
            ("executable", "a program"),
            ("url", "a URL"),
            ("certificate", "a certificate"),
        ] {
            if !source[field].is_null() {
                return Err(bad_credentials(&format!(
                    "take their token from {what} (credential_source.{field}), which is not supported; {remedy}"
                )));
            }
        }
        let path = source["file"].as_str().filter(|path| !path.is_empty());
        let path = path.ok_or_else(|| bad_credentials(&format!("name no token; {remedy}")))?;
        let format = &source["format"];
        let member = match (format["type"].as_str(), format["subject_token_field_name"].as_str()) {
            (None | Some("" | "text"), _) => None,
            (Some("json"), Some(member)) => Some(member.into()),
            _ => {
                return Err(bad_credentials(
                    "must have a credential_source.format of the type text, or json with a \
                     subject_token_field_name",
                ));
            }
        };
        Ok(Self { path: path.into(), member })
    }

    /// Read anew each time, since the kubelet replaces a projected token before it expires.
    pub async fn read(&self) -> Result<String> {
        let path = self.path.clone();
        let read = tokio::task::spawn_blocking(move || read_bounded(&path)).await;
        let content = read.unwrap_or_else(|stopped| Err(stopped.into()));
        let content = content.map_err(|error| self.problem(&format!("cannot be read: {error}")))?;
        let text = content.trimmed().ok_or_else(|| self.problem("is not text"))?;
        let token = match &self.member {
            None => text.to_owned(),
            Some(member) => {
                let json: Value = text.parse().map_err(|_| self.problem("is not JSON"))?;
                let token = json[member].as_str();
                token.ok_or_else(|| self.problem(&format!("has no text under {member:?}")))?.to_owned()
            }
        };
        if token.is_empty() {
            return Err(self.problem("is empty"));
        }
        Ok(token)
    }

    /// `Unavailable`, so that it is tried again: nothing in the cluster says when the file is mended.
    fn problem(&self, problem: &str) -> Error {
        Reason::Unavailable.because(format!(
            "the credentials' credential_source.file, {:?}, {problem}; mount the workload's token there",
            self.path
        ))
    }
}

fn read_bounded(path: &str) -> io::Result<Sensitive> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it has more than {} KiB", MAX_BYTES >> 10)));
    }
    Ok(bytes.into())
}
