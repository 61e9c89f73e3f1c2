//! A `service_account` file: a key that signs its own request for a token.

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::{Engine, prelude::*};
use reqwest::{Method, Url};
use rustls_pki_types::{PrivatePkcs8KeyDer, pem::PemObject};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    SqlConfig, bad_credentials,
    grant::{self, Token},
    hosts,
};
use crate::{
    backends::http::{Http, Network},
    engine::without_nulls,
    lifecycle::Result,
};

pub const TYPE: &str = "service_account";
const GOOGLE_TOKEN_URIS: [&str; 2] =
    ["https://oauth2.googleapis.com/token", "https://accounts.google.com/o/oauth2/token"];

pub struct Key {
    /// The origin of `token_uri`, if that is not Google's.
    pub stand_in: Option<String>,
    http: Http,
    email: String,
    id: Option<String>,
    pair: RsaKeyPair,
    token_uri: String,
}

#[derive(Deserialize)]
struct File {
    client_email: String,
    private_key: String,
    private_key_id: Option<String>,
    token_uri: String,
}

impl Key {
    pub fn read(network: &Network, config: &SqlConfig, file: &Value) -> Result<Self> {
        let file = File::deserialize(file).map_err(|_| {
            bad_credentials("must be a whole service_account file: client_email, private_key and token_uri")
        })?;
        // Whoever writes the Secret must not get to choose where the provider sends requests.
        let is_at_endpoint = |url: &Url| Url::parse(config.url()).is_ok_and(|it| it.origin() == url.origin());
        let stand_in = Url::parse(&file.token_uri).ok().filter(is_at_endpoint).as_ref().map(hosts::origin);
        if stand_in.is_none() && !GOOGLE_TOKEN_URIS.contains(&file.token_uri.as_str()) {
            return Err(bad_credentials(
                "have a token_uri that is neither Google's nor at the config's endpoint",
            ));
        }
        let der = PrivatePkcs8KeyDer::from_pem_slice(file.private_key.as_bytes()).ok();
        let pair = der.and_then(|der| RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok());
        let pair =
            pair.ok_or_else(|| bad_credentials("have a private_key that is not an RSA key in PKCS#8 PEM"))?;
        let http = network.to("the token endpoint", &file.token_uri, config.ca_bundle.as_deref())?;
        let File { client_email: email, private_key_id: id, token_uri, .. } = file;
        Ok(Self { stand_in, http, email, id, pair, token_uri })
    }

    pub async fn token(&self, scope: &str) -> Result<Token> {
        let assertion = self.assertion(scope)?;
        let form = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)];
        let request = self.http.request(Method::POST, &self.token_uri).form(&form);
        grant::read(&self.http.send(request).await?, &assertion)
    }

    fn assertion(&self, scope: &str) -> Result<String> {
        let now = jiff::Timestamp::now().as_second();
        let header = without_nulls(json!({"alg": "RS256", "typ": "JWT", "kid": self.id}));
        let claims =
            json!({"iss": self.email, "aud": self.token_uri, "scope": scope, "iat": now, "exp": now + 3600});
        let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.pair.public_modulus_len()];
        self.pair
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| bad_credentials("have a private_key that cannot sign"))?;
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}
