//! Trading a token for one of another service account.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use reqwest::{Method, Url};
use serde::Deserialize;
use serde_json::json;

use super::{
    SqlConfig,
    grant::{self, Token},
};
use crate::{
    backends::http::{Http, Network},
    lifecycle::{Error, Reason, Result},
};

const BEFORE_ACCOUNT: &str = "/v1/projects/-/serviceAccounts/";
const AFTER_ACCOUNT: &str = ":generateAccessToken";
/// The most that Google grants unless an organization's policy allows more.
const LIFETIME_SECONDS: u64 = 3600;

pub struct Impersonation {
    pub url: String,
    http: Http,
    account: String,
    lifetime: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grant {
    access_token: String,
    expire_time: Timestamp,
}

/// None of these characters means anything in a URL's path. gRPC callers bypass the CRD's pattern.
fn is_account(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "@._-".contains(it))
}

impl Impersonation {
    pub fn of_config(network: &Network, config: &SqlConfig, origin: &str, account: &str) -> Result<Self> {
        if !is_account(account) || !account.contains('@') {
            let problem = "must be a service account's address, such as NAME@PROJECT.iam.gserviceaccount.com";
            return Err(Error::invalid("sql.impersonateServiceAccount", problem));
        }
        Self::new(network, config, origin, account, None)
    }

    pub fn new(
        network: &Network,
        config: &SqlConfig,
        origin: &str,
        account: &str,
        lifetime_seconds: Option<u64>,
    ) -> Result<Self> {
        Ok(Self {
            url: format!("{origin}{}", Self::path(account)),
            http: network.to("the IAM Credentials API", origin, config.ca_bundle.as_deref())?,
            account: account.into(),
            lifetime: Duration::from_secs(lifetime_seconds.unwrap_or(LIFETIME_SECONDS).min(LIFETIME_SECONDS)),
        })
    }

    pub fn path(account: &str) -> String {
        format!("{BEFORE_ACCOUNT}{account}{AFTER_ACCOUNT}")
    }

    /// `None` if the URL is for any other call.
    pub fn account_in(url: &Url) -> Option<String> {
        let account = url.path().strip_prefix(BEFORE_ACCOUNT)?.strip_suffix(AFTER_ACCOUNT)?;
        let account = percent_decode_str(account).decode_utf8().ok()?;
        is_account(&account).then(|| account.into())
    }

    pub async fn trade(&self, token: &Token, scope: &str) -> Result<Token> {
        let body = json!({"scope": [scope], "lifetime": format!("{}s", self.lifetime.as_secs())});
        let request = self.http.request(Method::POST, &self.url).bearer_auth(&token.text).json(&body);
        let reply = self.http.send(request).await?;
        if !reply.status.is_success() {
            return Err(grant::refusal(&reply, &token.text, |said| {
                Reason::Forbidden.because(format!(
                    "cannot impersonate {}: {said}; the credentials need the role Service Account Token \
                     Creator on it, or Workload Identity User if they are federated",
                    self.account
                ))
            }));
        }
        let Grant { access_token, expire_time } = reply.json()?;
        // Our clock may be behind Google's.
        let left = Duration::try_from(expire_time.duration_since(Timestamp::now())).unwrap_or_default();
        Ok(Token { text: access_token, expiry: Instant::now() + left.min(self.lifetime) })
    }
}
