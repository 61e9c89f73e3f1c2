//! Against a token server of our own on loopback. An identity that names any other host is only built.

use std::{collections::BTreeMap, fs, path::PathBuf, sync::Arc};

use aws_lc_rs::{encoding::AsDer, rsa::KeySize, signature::RsaKeyPair};
use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri},
};
use base64::{Engine, prelude::*};
use parking_lot::Mutex;
use reqwest::Url;
use serde_json::{Value, json};

use super::{
    Identity, Impersonation, SQL_SCOPE, Source, SqlConfig, WIDE_SCOPE, hosts, is_external_account, subject,
};
use crate::{
    api,
    backends::http::Network,
    lifecycle::{Error, Reason, Result},
};

const SUBJECT: &str = "eyJhbGciOi.the-workloads-own.c2lnbmF0dXJl";
const ACCOUNT: &str = "sql@acme.iam.gserviceaccount.com";
const GOOGLE: &str = SqlConfig::GOOGLE_ENDPOINT;

/// How the refused path ends, and the status and body that it gets.
type Refusal = (&'static str, u16, Value);

/// Grants `granted-token-N` to its Nth call, and records each as `{uri, bearer, body}`.
#[derive(Clone)]
struct Mock {
    url: String,
    subject_file: PathBuf,
    calls: Arc<Mutex<Vec<Value>>>,
    refusal: Arc<Mutex<Option<Refusal>>>,
}

impl Mock {
    async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let subject_file = rig::scratch_dir("subject").join("token");
        fs::write(&subject_file, format!("{SUBJECT}\n")).unwrap();
        let mock = Self { url, subject_file, calls: Arc::default(), refusal: Arc::default() };
        let server = mock.clone();
        let answer = move |uri, headers, body| std::future::ready(server.answer(uri, headers, body));
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        mock
    }

    fn answer(&self, uri: Uri, headers: HeaderMap, body: String) -> (StatusCode, Json<Value>) {
        let body = body.parse().unwrap_or_else(|_| {
            let form = Url::parse(&format!("form:?{body}")).unwrap();
            json!(form.query_pairs().collect::<BTreeMap<_, _>>())
        });
        let bearer = headers.get("authorization").map(|it| it.to_str().unwrap());
        let mut calls = self.calls.lock();
        calls.push(json!({"uri": uri.to_string(), "bearer": bearer, "body": body}));
        if let Some((_, status, body)) = self.refusal.lock().clone().filter(|it| uri.path().ends_with(it.0)) {
            return (StatusCode::from_u16(status).unwrap(), Json(body));
        }
        let token = format!("granted-token-{}", calls.len());
        let grant = if uri.path().ends_with(":generateAccessToken") {
            json!({"accessToken": token, "expireTime": "2999-01-01T00:00:00Z"})
        } else {
            json!({"access_token": token, "expires_in": 3600})
        };
        (StatusCode::OK, Json(grant))
    }

    fn file(&self, patch: Value) -> Value {
        let source = json!({"file": self.subject_file});
        let own = json!({"token_url": format!("{}/v1/token", self.url), "credential_source": source});
        merged(external_account(own), patch)
    }

    /// Makes sure that it would call nothing but this mock.
    fn identity(&self, account: Option<&str>, file: Value) -> Identity {
        let identity = identity(&self.url, account, file).unwrap();
        let mut urls: Vec<_> = identity.impersonations.iter().map(|it| it.url.as_str()).collect();
        if let Source::Federation(federation) = &identity.source {
            urls.push(federation.token_url.as_str());
        }
        assert!(urls.iter().all(|url| url.starts_with(&format!("{}/", self.url))), "{urls:?}");
        identity
    }

    fn calls(&self) -> Vec<Value> {
        self.calls.lock().clone()
    }
}

fn merged(mut value: Value, patch: Value) -> Value {
    json_patch::merge(&mut value, &patch);
    value
}

fn external_account(patch: Value) -> Value {
    let file = json!({
        "type": "external_account", "audience": "//pool", "subject_token_type": "jwt",
        "token_url": "https://sts.googleapis.com/v1/token", "credential_source": {"file": "/absent"},
    });
    merged(file, patch)
}

fn key_file(token_uri: &str) -> Value {
    let der = RsaKeyPair::generate(KeySize::Rsa2048).unwrap().as_der().unwrap();
    let label = "PRIVATE KEY";
    let pem =
        format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der.as_ref()));
    json!({"type": "service_account", "client_email": "key@acme", "private_key": pem, "token_uri": token_uri})
}

fn network() -> Network {
    Network::new(&mut Default::default())
}

fn config(endpoint: &str, account: Option<&str>) -> SqlConfig {
    api::parse("", &json!({"project": "p", "endpoint": endpoint, "impersonateServiceAccount": account}))
        .unwrap()
}

fn identity(endpoint: &str, account: Option<&str>, file: Value) -> Result<Identity> {
    Identity::of_file(&network(), &config(endpoint, account), Some(&format!("\u{feff}{file}\r\n").into()))
}

fn impersonating(origin: &str, account: &str) -> Value {
    json!({"service_account_impersonation_url": format!("{origin}{}", Impersonation::path(account))})
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, reason: Reason, part: &str) -> Error {
    let error = result.err().expect(part);
    assert!(error.reason == reason && error.message.contains(part), "{part}: {error:?}");
    error
}

#[tokio::test]
async fn a_subject_token_is_exchanged_once_and_read_again_for_the_next_exchange() {
    let mock = Mock::start().await;
    let identity = mock.identity(None, mock.file(json!({})));
    for _ in 0..2 {
        assert_eq!(identity.token().await.unwrap(), "granted-token-1");
    }
    let form = json!({
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "audience": "//pool", "scope": SQL_SCOPE, "subject_token_type": "jwt", "subject_token": SUBJECT,
    });
    assert_eq!(mock.calls(), [json!({"uri": "/v1/token", "bearer": null, "body": form})]);

    fs::write(&mock.subject_file, "replaced").unwrap();
    identity.forget_token().await;
    assert_eq!(identity.token().await.unwrap(), "granted-token-2");
    assert_eq!(mock.calls()[1]["body"]["subject_token"], "replaced");
}

#[tokio::test]
async fn a_bad_subject_file_is_named_and_neither_sent_nor_quoted() {
    let mock = Mock::start().await;
    let format = json!({"type": "json", "subject_token_field_name": "id"});
    let identity = mock.identity(None, mock.file(json!({"credential_source": {"format": format}})));
    for (content, problem) in [
        (b"hunter2".to_vec(), "is not JSON"),
        (br#"{"other": "hunter2"}"#.to_vec(), r#"has no text under "id""#),
        (br#"{"id": ""}"#.to_vec(), "is empty"),
        (vec![0xff], "is not text"),
        (vec![b' '; subject::MAX_BYTES + 1], "more than 256 KiB"),
    ] {
        fs::write(&mock.subject_file, content).unwrap();
        assert!(
            !assert_fails(identity.token().await, Reason::Unavailable, problem).message.contains("hunter2")
        );
    }
    fs::remove_file(&mock.subject_file).unwrap();
    assert_fails(identity.token().await, Reason::Unavailable, "credential_source.file");
    fs::create_dir(&mock.subject_file).unwrap();
    assert_fails(identity.token().await, Reason::Unavailable, "not a regular file");
    assert!(mock.calls().is_empty());

    fs::remove_dir(&mock.subject_file).unwrap();
    fs::write(&mock.subject_file, json!({"id": SUBJECT}).to_string()).unwrap();
    identity.token().await.unwrap();
    assert_eq!(mock.calls()[0]["body"]["subject_token"], SUBJECT);
}

#[tokio::test]
async fn the_files_account_comes_before_the_configs_and_only_the_last_token_is_narrow() {
    let mock = Mock::start().await;
    let lifetime = json!({"service_account_impersonation": {"token_lifetime_seconds": 600}});
    let file = mock.file(merged(impersonating(&mock.url, "first%40acme"), lifetime));
    let identity = mock.identity(Some(ACCOUNT), file);
    for _ in 0..2 {
        assert_eq!(identity.token().await.unwrap(), "granted-token-3");
    }
    let trade = |account, token, scope, lifetime| {
        let uri = format!("/v1/projects/-/serviceAccounts/{account}:generateAccessToken");
        json!({"uri": uri, "bearer": format!("Bearer {token}"), "body": {"scope": [scope], "lifetime": lifetime}})
    };
    let expected = [
        trade("first@acme", "granted-token-1", WIDE_SCOPE, "600s"),
        trade(ACCOUNT, "granted-token-2", SQL_SCOPE, "3600s"),
    ];
    assert_eq!(mock.calls()[0]["body"]["scope"], WIDE_SCOPE);
    assert_eq!(mock.calls()[1..], expected);
}

#[tokio::test]
async fn a_key_asks_for_the_wide_scope_only_to_impersonate() {
    for (account, scope, token) in
        [(None, SQL_SCOPE, "granted-token-1"), (Some(ACCOUNT), WIDE_SCOPE, "granted-token-2")]
    {
        let mock = Mock::start().await;
        let identity = mock.identity(account, key_file(&format!("{}/token", mock.url)));
        assert_eq!(identity.token().await.unwrap(), token);
        let assertion = mock.calls()[0]["body"]["assertion"].take();
        let claims = BASE64_URL_SAFE_NO_PAD.decode(assertion.as_str().unwrap().split('.').nth(1).unwrap());
        assert_eq!(serde_json::from_slice::<Value>(&claims.unwrap()).unwrap()["scope"], scope);
    }
}

#[tokio::test]
async fn the_pod_asks_for_the_wide_scope_to_impersonate() {
    let mock = Mock::start().await;
    let host = mock.url.replace("http://", "");
    let mut identity = Identity::of_pod(&network(), &config(GOOGLE, Some(ACCOUNT)), host).unwrap();
    assert!(identity.impersonations[0].url.starts_with("https://iamcredentials.googleapis.com/"));
    let at_mock = Impersonation::new(&network(), &config(GOOGLE, None), &mock.url, ACCOUNT, None);
    identity.impersonations = vec![at_mock.unwrap()];
    assert_eq!(identity.token().await.unwrap(), "granted-token-2");
    assert!(mock.calls()[0]["uri"].as_str().unwrap().ends_with("cloud-platform"));
}

#[test]
fn a_wide_token_of_googles_is_not_traded_at_another_endpoint() {
    let file = key_file("https://oauth2.googleapis.com/token");
    let identity = identity("http://127.0.0.1:1", Some(ACCOUNT), file).unwrap();
    assert!(identity.impersonations[0].url.starts_with("https://iamcredentials.googleapis.com/"));
}

#[tokio::test]
async fn a_refusal_is_quoted_unless_it_repeats_a_token() {
    let mock = Mock::start().await;
    let identity = mock.identity(Some(ACCOUNT), mock.file(json!({})));
    let oauth = |text: &str| json!({"error": "invalid_grant", "error_description": text});
    let api = |text: &str| json!({"error": {"status": "PERMISSION_DENIED", "message": text}});
    for (path, status, body, reason, part) in [
        ("/token", 400, oauth("wrong audience"), Reason::Forbidden, "invalid_grant: wrong audience"),
        ("/token", 400, oauth(&format!("bad: {SUBJECT}")), Reason::Forbidden, "invalid_grant: <hidden"),
        ("/token", 400, oauth(&SUBJECT[5..30]), Reason::Forbidden, "<hidden"),
        ("/token", 429, oauth("slow down"), Reason::Unavailable, "slow down"),
        ("/token", 503, oauth(SUBJECT), Reason::Unavailable, "503"),
        ("/token", 200, json!({"access_token": SUBJECT}), Reason::Unavailable, "is not one that"),
        ("AccessToken", 403, api("denied"), Reason::Forbidden, "denied; the credentials need the role"),
        ("AccessToken", 401, api("bad: granted-token-8"), Reason::Forbidden, "<hidden"),
    ] {
        *mock.refusal.lock() = Some((path, status, body));
        let message = assert_fails(identity.token().await, reason, part).message;
        assert!(!message.contains("workloads-own") && !message.contains("granted-token"), "{message}");
    }
}

#[test]
fn googles_endpoints_are_known_by_their_parsed_host() {
    for endpoint in [GOOGLE, "https://sqladmin.europe-west3.rep.googleapis.com/"] {
        assert!(Identity::of_pod(&network(), &config(endpoint, None), "127.0.0.1:1".into()).is_ok());
        assert!(identity(endpoint, None, external_account(json!({}))).is_ok());
    }
    for endpoint in [
        "http://sqladmin.googleapis.com",
        "https://sqladmin.googleapis.com:8443",
        "https://sqladmin.googleapis.com/other",
        "https://sqladmin.googleapis.com?",
        "https://sqladmin.googleapis.com.example.test",
        "https://sqladmin.googleapis.com@example.test",
        "https://example.test/sqladmin.eu.rep.googleapis.com",
        "https://sqladmin.storage.googleapis.com",
        "https://sqladmin.storage.eu.rep.googleapis.com",
        "https://storage.eu.rep.googleapis.com",
    ] {
        assert!(!hosts::is_admin_api(endpoint), "{endpoint}");
    }
}

#[test]
fn a_subject_token_goes_to_google_or_stays_on_this_machine() {
    let regional = json!({"token_url": "https://sts.us-east1.rep.googleapis.com/v1/token"});
    let file = external_account(merged(regional, impersonating(hosts::IAM_CREDENTIALS, ACCOUNT)));
    assert!(identity(GOOGLE, None, file).is_ok());

    let at = |url: &str| external_account(json!({"token_url": url}));
    for endpoint in ["https://example.test", "http://127.0.0.1.example.test", "http://localhost:1"] {
        for file in [at(&format!("{endpoint}/v1/token")), external_account(json!({}))] {
            assert_fails(identity(endpoint, None, file), Reason::NotAllowed, "sql.endpoint");
        }
    }
    for (endpoint, url) in [
        (GOOGLE, "https://example.test/v1/token"),
        (GOOGLE, "http://sts.googleapis.com/v1/token"),
        (GOOGLE, "https://sts.googleapis.com/v1/token?to=x"),
        (GOOGLE, "https://sqladmin.googleapis.com/v1/token"),
        (GOOGLE, "http://127.0.0.1:1/v1/token"),
        ("http://127.0.0.1:1", "http://127.0.0.1:2/v1/token"),
        ("http://127.0.0.1:1", "http://127.0.0.1:1/other"),
        ("http://127.0.0.1:1", "https://sts.googleapis.com/v1/token"),
    ] {
        assert_fails(identity(endpoint, None, at(url)), Reason::Forbidden, "token_url");
    }
    for (origin, account) in [("https://example.test", ACCOUNT), (hosts::IAM_CREDENTIALS, "a%2Fb@acme")] {
        let file = external_account(impersonating(origin, account));
        assert_fails(identity(GOOGLE, None, file), Reason::Forbidden, "service_account_impersonation_url");
    }
}

#[test]
fn an_address_cannot_change_the_url() {
    for account in ["", "name", "../a@acme", "a@acme:signJwt?", "a@acme#", "a%2F@acme"] {
        let identity = identity(GOOGLE, Some(account), external_account(json!({})));
        assert_fails(identity, Reason::InvalidSpec, "sql.impersonateServiceAccount");
    }
}

#[test]
fn only_a_whole_file_with_a_file_source_is_taken() {
    let source = |source| json!({"credential_source": source});
    for (patch, problem) in [
        (source(json!({"executable": {"command": "true"}})), "from a program"),
        (source(json!({"url": "http://127.0.0.1:1"})), "from a URL"),
        (source(json!({"environment_id": "aws1", "url": "http://127.0.0.1:1"})), "from AWS"),
        (source(json!({"format": {"type": "json"}})), "subject_token_field_name"),
        (source(json!({"format": {"type": "yaml"}})), "credential_source.format"),
        (source(Value::Null), "credential_source.file"),
        (json!({"audience": 7}), "no audience"),
        (json!({"type": "authorized_user"}), "service_account or external_account"),
    ] {
        assert_fails(identity(GOOGLE, None, external_account(patch)), Reason::Forbidden, problem);
    }
}

#[test]
fn the_doors_know_an_external_account_however_it_is_written() {
    for text in [
        "\u{feff} {\"type\": \"external_account\"}\r\n",
        r#"{"typ\u0065": "external\u005faccount"}"#,
        r#"{"type": "service_account", "type": "external_account"}"#,
    ] {
        assert!(is_external_account(&text.into()), "{text}");
    }
    assert!(!is_external_account(&r#"{"type": "service_account"}"#.into()));
}
