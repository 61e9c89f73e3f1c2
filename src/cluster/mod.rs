//! The Kubernetes API, as the controller and the commands use it.
//!
//! Built-in objects come in their own types. Ours come as JSON, so that one which does not fit our types can
//! still be told so.

mod config;
mod contacts;
pub mod credential;
mod failure;
pub mod finalizer;
mod key;
mod lease;
pub mod records;
pub mod references;
pub mod secret_owner;
pub mod skew;

use std::time::Duration;

use anyhow::Context;
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use k8s_openapi::{Metadata, apimachinery::pkg::apis::meta::v1::ObjectMeta};
use kube::{
    Resource,
    api::{
        Api, DeleteParams, DynamicObject, GetParams, ListParams, ObjectList, Patch, PatchParams, PostParams,
        Preconditions,
    },
    core::{Request, request},
};
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, json};

use self::failure::{says_not_found, unless_outdated};
pub use self::{
    config::{Config, SecretEntry, secret_value},
    contacts::{Contact, Contacts},
    failure::explain,
    key::{Collection, Key},
    lease::Lease,
};
use crate::lifecycle::{Reason, Result};

pub const FIELD_MANAGER: &str = "provider-stowage";
/// For a whole call. The client's own limits do not end an answer that trickles in.
const TIMEOUT: Duration = Duration::from_secs(30);
/// The API server ends a watch after this long, so a connection that lives is never silent for longer.
pub const WATCH_SECONDS: u32 = 16;
/// A connection that is silent for this long is dead. It takes two to notice an outage: the watch's, and that of the
/// try at a new watch. This must stay below `WATCH_SECONDS` + 5, when kube gives up on that try without an error.
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 4);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const PAGE_SIZE: u32 = 500;

#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    pub contacts: Contacts,
}

impl Cluster {
    /// By `KUBECONFIG`, or from inside a pod.
    pub async fn connect() -> anyhow::Result<Self> {
        Self::connect_as(None).await
    }

    pub async fn connect_as(user: Option<String>) -> anyhow::Result<Self> {
        let mut config = kube::Config::infer().await.context("no cluster to connect to; set KUBECONFIG")?;
        config.auth_info.impersonate = user.or(config.auth_info.impersonate);
        // Retrying is ours to pace.
        config.default_retry = false;
        (config.connect_timeout, config.read_timeout) = (Some(CONNECT_TIMEOUT), Some(SILENCE));
        // Or the time that a connection has spent in the pool would count against its next call.
        config.reset_reader_on_write = true;
        Ok(Self { client: config.try_into()?, contacts: Contacts::default() })
    }

    /// The namespace that this process runs in.
    pub fn home(&self) -> String {
        std::env::var("POD_NAMESPACE").unwrap_or_else(|_| self.client.default_namespace().into())
    }

    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// An empty `namespace` is the whole cluster.
    pub fn api(&self, collection: Collection, namespace: &str) -> Api<DynamicObject> {
        match namespace {
            "" => Api::all_with(self.client(), &collection.api_resource()),
            _ => Api::namespaced_with(self.client(), namespace, &collection.api_resource()),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, key: &Key) -> Result<Option<T>> {
        match self.send(request_for(key)?.get(key.name(), &GetParams::default())).await {
            Err(kube::Error::Api(status)) if says_not_found(&status, key) => Ok(None),
            other => other.map(Some).map_err(|error| explain("get", key, &error)),
        }
    }

    pub async fn get_metadata(&self, key: &Key) -> Result<Option<ObjectMeta>> {
        key.check()?;
        let found = bounded(self.api(key.collection, key.namespace()).get_metadata_opt(key.name())).await;
        Ok(found.map_err(|error| explain("get", key, &error))?.map(|it| it.metadata))
    }

    /// By the API server's clock.
    pub async fn time(&self) -> Result<Timestamp> {
        let request = http::Request::get("/version").body(kube::client::Body::empty());
        let reply = bounded(async { self.client.send(request.map_err(kube::Error::HttpError)?).await }).await;
        let date = reply.ok().and_then(|reply| reply.headers().get(http::header::DATE).cloned());
        date.and_then(|date| DateTimeParser::new().parse_timestamp(date.as_bytes()).ok())
            .ok_or_else(|| Reason::Unavailable.because("the API server does not say what time it is"))
    }

    /// `None` if the cluster does not know the kind.
    pub async fn list(&self, collection: Collection, namespace: &str) -> Result<Option<Vec<Value>>> {
        let api = &self.api(collection, namespace);
        all_pages(&collection.key(namespace, ""), |page| async move { api.list(&page).await }).await
    }

    /// Whether the cluster is known to lack the kind's whole group. Asking takes no right, unlike a list.
    pub async fn lacks_group_of(&self, collection: Collection) -> bool {
        let found =
            bounded(self.client.list_api_group_resources(&collection.api_resource().api_version)).await;
        matches!(found, Err(kube::Error::Api(status)) if status.code == 404)
    }

    /// As [`Self::list`], with nothing of each object but its metadata.
    pub async fn list_metadata(&self, collection: Collection, namespace: &str) -> Result<Option<Vec<Value>>> {
        let api = &self.api(collection, namespace);
        all_pages(&collection.key(namespace, ""), |page| async move { api.list_metadata(&page).await }).await
    }

    /// Whether the API server answers, and allows, a list. A kind that it does not know is no refusal.
    pub async fn try_listing(&self, scope: &Key) -> Result<()> {
        let api = self.api(scope.collection, scope.namespace());
        match bounded(api.list_metadata(&ListParams::default().limit(1))).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            other => other.map(drop).map_err(|error| explain("list", scope, &error)),
        }
    }

    /// `None` if it exists already.
    pub async fn create<T: Serialize + DeserializeOwned>(&self, key: &Key, object: T) -> Result<Option<T>> {
        let mut object = json!(object);
        object["metadata"]["name"] = key.name().into();
        let params = PostParams { field_manager: Some(FIELD_MANAGER.into()), dry_run: false };
        match self.send(request_for(key)?.create(&params, object.to_string().into())).await {
            Err(kube::Error::Api(status)) if status.code == 409 => Ok(None),
            other => other.map(Some).map_err(|error| explain("create", key, &error)),
        }
    }

    /// Turns `before` into `after`, and touches nothing else. `None` if the object has changed or gone.
    pub async fn edit<T: BuiltIn>(&self, key: &Key, before: &T, after: &T) -> Result<Option<T>> {
        let version = before.metadata().resource_version.as_deref().unwrap_or_default();
        let difference = json_patch::diff(&json!(before), &json!(after));
        self.patch_version(key, version, difference.iter().map(|operation| json!(operation))).await
    }

    /// Gives each JSON pointer its value. Not by a server-side apply, which would keep alive list elements that
    /// the user has removed. `None` if the object has gone, or is no longer at `version`.
    pub async fn set_fields(
        &self,
        key: &Key,
        version: &str,
        fields: &[(&str, Value)],
    ) -> Result<Option<Value>> {
        let operations =
            fields.iter().map(|(path, value)| json!({"op": "add", "path": path, "value": value}));
        self.patch_version(key, version, operations.collect::<Vec<_>>()).await
    }

    /// `None` if the object has gone, or is no longer at `version`.
    pub async fn set_status(&self, key: &Key, version: &str, status: &Value) -> Result<Option<Value>> {
        let patch = guarded_patch(version, [json!({"op": "add", "path": "/status", "value": status})])?;
        let request = request_for(key)?.patch_subresource("status", key.name(), &patch_params(), &patch);
        unless_outdated("patch the status of", key, self.send(request).await)
    }

    /// `None` if the object has changed or gone.
    pub async fn delete(&self, key: &Key, metadata: &ObjectMeta) -> Result<Option<IgnoredAny>> {
        let ObjectMeta { uid, resource_version, .. } = metadata.clone();
        let params = DeleteParams::default().preconditions(Preconditions { uid, resource_version });
        unless_outdated("delete", key, self.send(request_for(key)?.delete(key.name(), &params)).await)
    }

    async fn patch_version<T: DeserializeOwned>(
        &self,
        key: &Key,
        version: &str,
        operations: impl IntoIterator<Item = Value>,
    ) -> Result<Option<T>> {
        let patch = guarded_patch(version, operations)?;
        let request = request_for(key)?.patch(key.name(), &patch_params(), &patch);
        let error = match unless_outdated("patch", key, self.send(request).await) {
            Err(error) if error.reason == Reason::InvalidSpec => error,
            other => return other,
        };
        // The API server applies a patch before it looks at the version, so a stale one can fail as invalid.
        let current = self.get::<Value>(key).await?;
        if current.is_some_and(|it| it["metadata"]["resourceVersion"] == version) {
            Err(error)
        } else {
            Ok(None)
        }
    }

    async fn send<T: DeserializeOwned>(
        &self,
        request: Result<http::Request<Vec<u8>>, request::Error>,
    ) -> kube::Result<T> {
        bounded(self.client.request(request.map_err(kube::Error::BuildRequest)?)).await
    }
}

/// A kind of Kubernetes' own.
pub trait BuiltIn: Metadata<Ty = ObjectMeta> + Serialize + DeserializeOwned {}

impl<T: Metadata<Ty = ObjectMeta> + Serialize + DeserializeOwned> BuiltIn for T {}

async fn all_pages<T: Clone + Serialize, F: Future<Output = kube::Result<ObjectList<T>>>>(
    scope: &Key,
    fetch: impl Fn(ListParams) -> F,
) -> Result<Option<Vec<Value>>> {
    let (mut page, mut objects) = (ListParams::default().limit(PAGE_SIZE), Vec::new());
    loop {
        let list = match bounded(fetch(page.clone())).await {
            Err(kube::Error::Api(status)) if status.code == 404 => return Ok(None),
            other => other.map_err(|error| explain("list", scope, &error))?,
        };
        objects.extend(list.items.iter().map(|object| json!(object)));
        match list.metadata.continue_.filter(|token| !token.is_empty()) {
            Some(token) => page = page.continue_token(&token),
            None => return Ok(Some(objects)),
        }
    }
}

fn request_for(key: &Key) -> Result<Request> {
    key.check()?;
    let namespace = Some(key.namespace()).filter(|namespace| !namespace.is_empty());
    Ok(Request::new(DynamicObject::url_path(&key.collection.api_resource(), namespace)))
}

/// The API server refuses it with a conflict unless the object is at `version`.
fn guarded_patch(version: &str, operations: impl IntoIterator<Item = Value>) -> Result<Patch<()>> {
    let guard = json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version});
    Ok(Patch::Json(crate::api::parse("", &[guard].into_iter().chain(operations).collect())?))
}

fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() }
}

async fn bounded<T>(call: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    tokio::time::timeout(TIMEOUT, call)
        .await
        .unwrap_or_else(|elapsed| Err(kube::Error::Service(elapsed.into())))
}
