//! What a token server answers: a token, or a refusal that is made fit to show.

use std::time::{Duration, Instant};

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use super::bad_credentials;
use crate::{
    backends::http::Reply,
    lifecycle::{Error, Reason, Result},
};

const MAX_QUOTED_CHARS: usize = 300;
/// Text that has this many bytes in a row in common with a secret is taken to repeat it.
const TELLING_BYTES: usize = 12;

pub struct Token {
    pub text: String,
    pub expiry: Instant,
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
    expires_in: u32,
}

/// An OAuth reply to a request that carried `secret`.
pub fn read(reply: &Reply, secret: &str) -> Result<Token> {
    if !reply.status.is_success() {
        return Err(refusal(reply, secret, |said| bad_credentials(&format!("were refused: {said}"))));
    }
    let Grant { access_token, expires_in } = reply.json()?;
    Ok(Token { text: access_token, expiry: Instant::now() + Duration::from_secs(expires_in.into()) })
}

/// `explain` gets the server's words, if it has said no rather than failed.
pub fn refusal(reply: &Reply, secret: &str, explain: impl FnOnce(String) -> Error) -> Error {
    let body: Value = reply.json().unwrap_or_default();
    // OAuth's form, or that of Google's own APIs.
    let (code, message) = match &body["error"] {
        Value::String(code) => (Some(code.as_str()), body["error_description"].as_str()),
        error => (error["status"].as_str(), error["message"].as_str()),
    };
    let Some(code) = code.filter(|_| reply.status.is_client_error()) else { return reply.nonsense() };
    let said = format!("{}: {}", quote(code, secret), quote(message.unwrap_or_default(), secret));
    if reply.status == StatusCode::TOO_MANY_REQUESTS {
        return Reason::Unavailable.because(format!("too many tokens were asked for: {said}"));
    }
    explain(said)
}

/// Withholds the whole text, since a server may repeat a secret cut short or escaped.
fn quote(text: &str, secret: &str) -> String {
    let run = secret.len().min(TELLING_BYTES);
    let is_in_secret = |part: &[u8]| secret.as_bytes().windows(run).any(|it| it == part);
    let shown: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    if run > 0 && text.as_bytes().windows(run).take(shown.len()).any(is_in_secret) {
        return "<hidden, because it repeats a token>".into();
    }
    shown
}
