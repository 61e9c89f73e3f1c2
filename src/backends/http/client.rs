//! HTTP to a back end. No redirect is followed, and no error quotes a URL or a body.

use std::{error::Error as _, time::Duration};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;

use crate::lifecycle::{Error, Reason, Result, journal::Entry};

/// Ten times Garage's longest list.
const MAX_REPLY_BYTES: usize = 32 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(20);
/// Long, because closing the connection aborts a Garage call between its own writes.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Http {
    client: reqwest::Client,
    /// How errors name the server.
    server: &'static str,
}

pub struct Reply {
    pub status: StatusCode,
    pub body: Vec<u8>,
    server: &'static str,
}

impl Http {
    pub(super) fn new(client: reqwest::Client, server: &'static str) -> Self {
        Self { client, server }
    }

    pub fn request(&self, method: Method, url: &str) -> RequestBuilder {
        let timeout = if method == Method::GET { READ_TIMEOUT } else { WRITE_TIMEOUT };
        self.client.request(method, url).timeout(timeout)
    }

    /// A request that changes something comes with its `entry` in the log.
    pub async fn send_logged(&self, request: RequestBuilder, entry: Option<Entry>) -> Result<Reply> {
        let reply = self.send(request).await;
        match (entry, &reply) {
            (Some(entry), Err(error)) => entry.fail(error),
            (Some(entry), Ok(reply)) if !reply.status.is_success() => entry.fail(reply.status),
            _ => {}
        }
        reply
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Reply> {
        let server = self.server;
        let failed = |error: reqwest::Error| match error {
            _ if error.is_builder() => Reason::InvalidSpec.because(format!(
                "the endpoint or the credentials for {server} are malformed: {}",
                root_cause(error)
            )),
            _ => Reason::Unavailable.because(format!("no answer from {server}: {}", root_cause(error))),
        };
        let mut response = request.send().await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(Reason::Unavailable.because(format!("{server} answered with more than 32 MiB")));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Reply { status: response.status(), body, server })
    }
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|_| self.nonsense())
    }

    pub fn nonsense(&self) -> Error {
        let Self { server, status, .. } = self;
        Reason::Unavailable
            .because(format!("the answer ({status}) is not one that {server} gives; check the endpoint"))
    }
}

pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(error.source(), |cause| (*cause).source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

/// A path and its query, for the log.
pub fn in_words(path: &[&str], query: &[(&str, &str)]) -> String {
    let pairs = query.iter().map(|(name, value)| format!("{name}={value}"));
    [path.join("/")].into_iter().chain(pairs).collect::<Vec<_>>().join(" ").trim_start().into()
}

/// `text` as one segment of a URL, whatever it holds.
pub fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}
