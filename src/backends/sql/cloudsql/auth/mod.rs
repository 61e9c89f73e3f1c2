//! Access tokens. The first is for a key, the pod or a federated workload, and each account that is
//! impersonated trades it for another.

mod federation;
mod grant;
mod hosts;
mod impersonation;
mod key;
mod subject;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::Value;
use tokio::sync::Mutex;

use self::{federation::Federation, grant::Token, impersonation::Impersonation, key::Key};
use crate::{
    api::Sensitive,
    backends::{
        http::{Http, Network},
        sql::config::SqlConfig,
    },
    lifecycle::{Error, Reason, Result},
};

const SQL_SCOPE: &str = "https://www.googleapis.com/auth/sqlservice.admin";
/// A token needs this to be traded for another. One that has it is never sent to Cloud SQL.
const WIDE_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// A token is given up this long before it expires, so that it outlasts the call that it is for.
const MARGIN: Duration = Duration::from_secs(120);

pub struct Identity {
    source: Source,
    /// In order: the credentials' own, then the config's.
    impersonations: Vec<Impersonation>,
    token: Mutex<Option<Token>>,
}

enum Source {
    Key(Key),
    Federation(Federation),
    Metadata { http: Http, host: String },
}

fn bad_credentials(problem: &str) -> Error {
    Reason::Forbidden.because(format!("the credentials {problem}"))
}

/// The doors and the sign-in both read a file's type here. So a file cannot pass the doors as a key and then sign in
/// as an external account.
fn file_of_type(kind: &str, credentials: &Sensitive) -> Option<Value> {
    let file: Value = credentials.trimmed()?.parse().ok()?;
    (file["type"] == kind).then_some(file)
}

pub fn is_external_account(credentials: &Sensitive) -> bool {
    file_of_type(federation::TYPE, credentials).is_some()
}

impl Identity {
    pub fn of_file(network: &Network, config: &SqlConfig, credentials: Option<&Sensitive>) -> Result<Self> {
        let Some(file) = credentials.and_then(|it| file_of_type(federation::TYPE, it)) else {
            return Self::of_key(network, config, credentials);
        };
        let (federation, impersonation) = Federation::read(network, config, &file)?;
        Self::new(network, config, Source::Federation(federation), impersonation)
    }

    pub fn of_key(network: &Network, config: &SqlConfig, credentials: Option<&Sensitive>) -> Result<Self> {
        let file = credentials.and_then(|it| file_of_type(key::TYPE, it)).ok_or_else(|| {
            bad_credentials("must be a JSON file of the type service_account or external_account")
        })?;
        Self::new(network, config, Source::Key(Key::read(network, config, &file)?), None)
    }

    pub fn of_pod(network: &Network, config: &SqlConfig, metadata_host: String) -> Result<Self> {
        if !hosts::is_admin_api(config.url()) {
            let refusal = format!("InjectedIdentity is sent only to {}; set sql.endpoint", hosts::ADMIN_APIS);
            return Err(Reason::NotAllowed.because(refusal));
        }
        let http = network.to("the metadata server", "http:", None)?;
        Self::new(network, config, Source::Metadata { http, host: metadata_host }, None)
    }

    fn new(
        network: &Network,
        config: &SqlConfig,
        source: Source,
        own: Option<Impersonation>,
    ) -> Result<Self> {
        let mut impersonations = Vec::from_iter(own);
        if let Some(account) = &config.impersonate_service_account {
            // A token is traded at the server that granted it, so a token from Google is never sent anywhere else.
            let origin = source.stand_in().unwrap_or(hosts::IAM_CREDENTIALS.into());
            impersonations.push(Impersonation::of_config(network, config, &origin, account)?);
        }
        Ok(Self { source, impersonations, token: Mutex::default() })
    }

    pub async fn token(&self) -> Result<String> {
        let mut held = self.token.lock().await;
        if let Some(token) = held.as_ref().filter(|token| Instant::now() + MARGIN < token.expiry) {
            return Ok(token.text.clone());
        }
        let scope_after = |trades| if trades < self.impersonations.len() { WIDE_SCOPE } else { SQL_SCOPE };
        let mut token = self.source.token(scope_after(0)).await?;
        for (index, impersonation) in self.impersonations.iter().enumerate() {
            token = impersonation.trade(&token, scope_after(index + 1)).await?;
        }
        Ok(held.insert(token).text.clone())
    }

    pub async fn forget_token(&self) {
        self.token.lock().await.take();
    }
}

impl Source {
    /// The origin of the server that grants its tokens, if that is not Google.
    fn stand_in(&self) -> Option<String> {
        match self {
            Self::Key(key) => key.stand_in.clone(),
            Self::Federation(federation) => federation.stand_in.clone(),
            Self::Metadata { .. } => None,
        }
    }

    async fn token(&self, scope: &str) -> Result<Token> {
        match self {
            Self::Key(key) => key.token(scope).await,
            Self::Federation(federation) => federation.token(scope).await,
            Self::Metadata { http, host } => {
                let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
                let mut request = http.request(Method::GET, &url).header("Metadata-Flavor", "Google");
                if scope == WIDE_SCOPE {
                    request = request.query(&[("scopes", scope)]);
                }
                grant::read(&http.send(request).await?, "")
            }
        }
    }
}
