//! An `external_account` file: a token that the workload already has is exchanged for one of Google's.

use reqwest::{Method, Url};
use serde_json::Value;

use super::{
    SqlConfig, bad_credentials,
    grant::{self, Token},
    hosts,
    impersonation::Impersonation,
    subject::SubjectFile,
};
use crate::{
    backends::http::{Http, Network},
    lifecycle::{Error, Reason, Result},
};

pub const TYPE: &str = "external_account";
const IMPERSONATION_URL: &str = "service_account_impersonation_url";

pub struct Federation {
    /// The origin of the server on loopback that plays all of Google's parts, if one does.
    pub stand_in: Option<String>,
    pub token_url: Url,
    http: Http,
    audience: String,
    subject_token_type: String,
    subject: SubjectFile,
}

impl Federation {
    /// Also gives the impersonation that the file asks for. Reads no file and makes no call.
    pub fn read(
        network: &Network,
        config: &SqlConfig,
        file: &Value,
    ) -> Result<(Self, Option<Impersonation>)> {
        let stand_in = stand_in(config)?;
        let pinned = |service: &str, url: &Value| {
            hosts::parse(url.as_str()?).filter(|url| match &stand_in {
                Some(origin) => hosts::origin(url) == *origin,
                None => hosts::is_googles(service, url),
            })
        };
        let unpinned = |field: &str, google: &str, path: &str| -> Error {
            let origin = stand_in.as_deref().unwrap_or(google);
            bad_credentials(&format!("have a {field} that may not be used; set it to {origin}{path}"))
        };

        let token_url = pinned("sts", &file["token_url"]).filter(|url| url.path() == "/v1/token");
        let token_url =
            token_url.ok_or_else(|| unpinned("token_url", "https://sts.googleapis.com", "/v1/token"))?;
        let mut impersonation = None;
        if !file[IMPERSONATION_URL].is_null() && file[IMPERSONATION_URL] != "" {
            let url = pinned("iamcredentials", &file[IMPERSONATION_URL]);
            let Some((account, url)) = url.as_ref().and_then(Impersonation::account_in).zip(url) else {
                return Err(unpinned(
                    IMPERSONATION_URL,
                    hosts::IAM_CREDENTIALS,
                    &Impersonation::path("EMAIL"),
                ));
            };
            let seconds = file["service_account_impersonation"]["token_lifetime_seconds"].as_u64();
            impersonation =
                Some(Impersonation::new(network, config, &hosts::origin(&url), &account, seconds)?);
        }

        let federation = Self {
            http: network.to("the token exchange", token_url.as_str(), config.ca_bundle.as_deref())?,
            audience: required(file, "audience")?,
            subject_token_type: required(file, "subject_token_type")?,
            subject: SubjectFile::of(&file["credential_source"])?,
            token_url,
            stand_in,
        };
        Ok((federation, impersonation))
    }

    pub async fn token(&self, scope: &str) -> Result<Token> {
        let subject_token = self.subject.read().await?;
        let form = [
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
            ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
            ("audience", &self.audience),
            ("scope", scope),
            ("subject_token_type", &self.subject_token_type),
            ("subject_token", &subject_token),
        ];
        let request = self.http.request(Method::POST, self.token_url.as_str()).form(&form);
        grant::read(&self.http.send(request).await?, &subject_token)
    }
}

/// A key may use any endpoint, since it reveals nothing but itself. An `external_account` file can name any local
/// file to send as its token, so its endpoints must be Google's or on loopback.
fn stand_in(config: &SqlConfig) -> Result<Option<String>> {
    if hosts::is_admin_api(config.url()) {
        return Ok(None);
    }
    match hosts::parse(config.url()).filter(hosts::is_loopback) {
        Some(url) => Ok(Some(hosts::origin(&url))),
        None => Err(Reason::NotAllowed.because(format!(
            "an external_account file is used only with {}, or a loopback address; set sql.endpoint",
            hosts::ADMIN_APIS
        ))),
    }
}

fn required(file: &Value, field: &str) -> Result<String> {
    let text = file[field].as_str().filter(|text| !text.is_empty()).map(String::from);
    let remedy = "make the file with gcloud iam workload-identity-pools create-cred-config";
    text.ok_or_else(|| bad_credentials(&format!("have no {field}; {remedy}")))
}
