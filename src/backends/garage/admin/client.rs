//! The admin API v2.

use std::sync::Arc;

use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Semaphore};

use super::{
    Garage,
    keys::Keyring,
    wire::{BucketInfo, Refusal, TokenInfo},
};
use crate::{
    backends::{
        garage::config::GarageConfig,
        http::{Http, KnownMarks, Network, Reply, SharedReads, in_words},
    },
    engine::digest,
    lifecycle::{Backend, Reason, Result, SignIn, journal::Entry, pacing::Pool},
};

/// Each admin call costs the server an Argon2 check on the threads that also serve S3. With more than two
/// at a time it gets no faster, and its tenants get slower.
const CONCURRENT_CALLS: usize = 2;

/// Every endpoint that the kinds call, and so the scope that a token needs.
const SCOPES: [&str; 14] = [
    "GetBucketInfo",
    "ListBuckets",
    "CreateBucket",
    "UpdateBucket",
    "DeleteBucket",
    "AddBucketAlias",
    "RemoveBucketAlias",
    "GetKeyInfo",
    "ListKeys",
    "ImportKey",
    "UpdateKey",
    "DeleteKey",
    "AllowBucketKey",
    "DenyBucketKey",
];

/// What the clients of one process have in common.
pub struct Shared {
    pub network: Network,
    /// By server.
    slots: Pool<String, Semaphore>,
    /// By server. One list at a time leaves edits a slot.
    pub list_locks: Pool<String, Mutex<()>>,
    /// By server and series of keys.
    pub key_locks: Pool<String, Mutex<()>>,
    pub keyrings: SharedReads<Option<Keyring>>,
    pub marks: KnownMarks,
}

impl Shared {
    pub fn new(network: Network) -> Self {
        Self {
            network,
            slots: Pool::default(),
            list_locks: Pool::default(),
            key_locks: Pool::default(),
            keyrings: SharedReads::default(),
            marks: KnownMarks::default(),
        }
    }
}

pub struct Client {
    pub config: GarageConfig,
    pub shared: Arc<Shared>,
    token: String,
    http: Http,
    slots: Arc<Semaphore>,
}

/// One call: `GetBucketInfo`, its query, and its body if it is a write.
pub struct Endpoint<'a>(pub &'static str, pub &'a [(&'a str, &'a str)], pub Option<Value>);

impl Client {
    pub fn new(
        shared: Arc<Shared>,
        SignIn { config, credentials, .. }: SignIn<GarageConfig>,
    ) -> Result<Self> {
        let token = credentials.and_then(|token| token.trimmed()).filter(|token| !token.is_empty());
        let token = token.ok_or_else(|| {
            Reason::Forbidden.because("the credentials are empty; they must hold Garage's admin token")
        })?;
        Ok(Self {
            http: shared.network.to("Garage", &config.endpoint, config.ca_bundle.as_deref())?,
            slots: shared.slots.get(config.admin_url().into(), || Semaphore::new(CONCURRENT_CALLS)),
            token: token.into(),
            config,
            shared,
        })
    }

    /// Names something that this token has read, so that the read never answers another token.
    pub fn cache_key(&self, about: &str) -> String {
        digest::short(format!("{} {} {about}", self.config.admin_url(), self.token), 32)
    }

    async fn send(&self, Endpoint(name, query, body): Endpoint<'_>) -> Result<Reply> {
        let url = format!("{}/v2/{name}", self.config.admin_url());
        let request = match &body {
            Some(body) => self.http.request(Method::POST, &url).json(&body),
            None => self.http.request(Method::GET, &url),
        };
        let _slot = self.slots.acquire().await;
        let entry = body.map(|body| Entry::of_json(name, in_words(&[], query), Some(&body)));
        let reply = self.http.send_logged(request.query(query).bearer_auth(&self.token), entry);
        self.shared.network.counted(Garage::NAME, name, reply).await
    }

    pub async fn call<T: DeserializeOwned>(&self, endpoint: Endpoint<'_>) -> Result<T> {
        let name = endpoint.0;
        read(name, &self.send(endpoint).await?)
    }

    /// `None` if Garage itself refuses with `code`. A status alone could be a proxy's, and proves nothing.
    pub async fn call_unless<T: DeserializeOwned>(
        &self,
        code: &str,
        endpoint: Endpoint<'_>,
    ) -> Result<Option<T>> {
        let name = endpoint.0;
        let reply = self.send(endpoint).await?;
        if reply.status.is_client_error() && reply.json::<Refusal>().is_ok_and(|refusal| refusal.code == code)
        {
            return Ok(None);
        }
        read(name, &reply).map(Some)
    }

    /// The only call that says who holds a name: after a split, several buckets may list it.
    pub async fn bucket_named(&self, name: &str) -> Result<Option<BucketInfo>> {
        self.call_unless("NoSuchBucket", Endpoint("GetBucketInfo", &[("globalAlias", name)], None)).await
    }

    pub async fn bucket_with_id(&self, id: &str) -> Result<Option<BucketInfo>> {
        if id.len() != 64 || hex::decode(id).is_err() {
            return Ok(None);
        }
        self.call_unless("NoSuchBucket", Endpoint("GetBucketInfo", &[("id", id)], None)).await
    }

    /// `None` if the name is taken.
    pub async fn add_alias(&self, bucket_id: &str, name: &str) -> Result<Option<BucketInfo>> {
        let body = json!({"bucketId": bucket_id, "globalAlias": name});
        self.call_unless("InvalidRequest", Endpoint("AddBucketAlias", &[], Some(body))).await
    }

    pub async fn remove_alias(&self, bucket_id: &str, name: &str) -> Result<BucketInfo> {
        let body = json!({"bucketId": bucket_id, "globalAlias": name});
        self.call(Endpoint("RemoveBucketAlias", &[], Some(body))).await
    }

    pub async fn check_token(&self) -> Result<()> {
        let token = self.call::<TokenInfo>(Endpoint("GetCurrentAdminTokenInfo", &[], None)).await;
        let TokenInfo { scope } = token.map_err(|error| match error.reason {
            Reason::Forbidden => Reason::Forbidden.because("Garage's admin token is wrong or has expired"),
            _ => error,
        })?;
        let is_granted = |name: &str| scope.iter().any(|granted| granted == name || granted == "*");
        let missing: Vec<_> = SCOPES.into_iter().filter(|name| !is_granted(name)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(Reason::Forbidden
            .because(format!("Garage's admin token lacks the scopes {}", missing.join(", "))))
    }
}

fn read<T: DeserializeOwned>(name: &str, reply: &Reply) -> Result<T> {
    if reply.status == StatusCode::OK {
        return reply.json();
    }
    let Refusal { code, message } = reply.json()?;
    let reason = match reply.status {
        StatusCode::FORBIDDEN => {
            let causes = format!("the token is wrong, has expired, or lacks the scope {name}");
            return Err(Reason::Forbidden.because(format!("Garage refused {name}: {causes}")));
        }
        StatusCode::BAD_REQUEST | StatusCode::CONFLICT => Reason::Refused,
        _ => Reason::Unavailable,
    };
    let message: String = message.chars().take(300).collect();
    Err(reason.because(format!("Garage refused {name}: {code}: {message}")))
}
