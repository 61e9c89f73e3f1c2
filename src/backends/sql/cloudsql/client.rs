//! Requests to one project: signed, kept under Google's quotas, and with errors sorted by their reason.

use std::{
    cmp::Reverse,
    sync::{Arc, OnceLock},
    time::Duration,
};

use jiff::Timestamp;
use reqwest::{Method, StatusCode, header::CONTENT_LENGTH};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Mutex;

use super::{
    auth::Identity,
    wire::{Backup, Detail, Instance, Page, RecoveryWindow, Refusal},
};
use crate::{
    api::Sensitive,
    backends::{
        http::{Http, KnownMarks, Network, Reply, SharedReads, in_words, segment},
        sql::{
            config::{SECTION, SqlConfig},
            host::{Database, Login},
            session::Permit,
        },
    },
    engine::digest,
    lifecycle::{
        Error, Reason, Result, SignIn,
        journal::{Entry, HIDDEN},
        pacing::{Budget, Pool},
    },
};

/// Far more than the 1,000 instances of a project need.
const MAX_PAGES: usize = 200;

/// Google allows 500 gets, 500 lists, 180 writes and 1,000 calls by connectors a minute. A burst and a minute's pace stay
/// under each.
struct Quotas {
    gets: Budget,
    lists: Budget,
    writes: Budget,
    connects: Budget,
}

impl Default for Quotas {
    fn default() -> Self {
        let budget = |millis, burst| Budget::new(Duration::from_millis(millis), burst);
        Self {
            gets: budget(160, 100),
            lists: budget(140, 70),
            writes: budget(450, 40),
            connects: budget(100, 200),
        }
    }
}

/// Is shown each request that Google has answered.
pub type Witness = Box<dyn Fn(&Request, &Reply) + Send + Sync>;

/// What the clients of one process have in common.
pub struct Shared {
    network: Network,
    /// By caller.
    identities: Pool<String, Identity>,
    /// By project.
    quotas: Pool<String, Quotas>,
    /// The key of this field and of those below is [`Client::cache_key`].
    instances: SharedReads<Option<Instance>>,
    databases: SharedReads<Vec<Database>>,
    users: SharedReads<Vec<Login>>,
    /// With Google's warnings.
    pub backups: SharedReads<(Vec<Backup>, Vec<Detail>)>,
    pub(super) permits: SharedReads<Permit>,
    pub windows: SharedReads<Option<RecoveryWindow>>,
    /// The settings' version at the time of the read, and the last restore.
    pub(super) restores: SharedReads<(String, Option<Timestamp>)>,
    pub marks: KnownMarks,
    pub last_operations: Pool<String, Mutex<Option<String>>>,
    pub witness: OnceLock<Witness>,
}

impl Shared {
    pub fn new(network: Network) -> Self {
        Self {
            network,
            identities: Pool::default(),
            quotas: Pool::default(),
            instances: SharedReads::default(),
            databases: SharedReads::default(),
            users: SharedReads::default(),
            backups: SharedReads::default(),
            permits: SharedReads::default(),
            windows: SharedReads::default(),
            restores: SharedReads::default(),
            marks: KnownMarks::default(),
            last_operations: Pool::default(),
            witness: OnceLock::new(),
        }
    }
}

pub struct Client {
    pub config: SqlConfig,
    pub shared: Arc<Shared>,
    http: Http,
    identity: Arc<Identity>,
    /// A digest of the config and the credentials, which tells this caller from any other.
    caller: String,
    quotas: Arc<Quotas>,
    /// The passwords to hide when one of Google's messages is shown.
    passwords: parking_lot::Mutex<Vec<Sensitive>>,
}

pub struct Request<'a> {
    /// As the discovery document names it: `instances.get`.
    pub name: &'static str,
    pub method: Method,
    /// Under the project.
    pub path: &'a [&'a str],
    /// Follows the path as it is, for the few methods that have the form `name:verb`.
    pub verb: &'static str,
    pub query: &'a [(&'a str, &'a str)],
    pub body: Option<Value>,
}

impl<'a> Request<'a> {
    pub fn new(name: &'static str, method: Method, path: &'a [&'a str]) -> Self {
        Self { name, method, path, verb: "", query: &[], body: None }
    }

    pub fn with(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }
}

impl Client {
    pub fn new(shared: Arc<Shared>, sign_in: SignIn<SqlConfig>) -> Result<Self> {
        let SignIn { config, credentials, uses_injected_identity, never_quote, .. } = sign_in;
        let caller = [format!("{config:?}").as_bytes(), credentials.map_or(&[], Sensitive::bytes)].concat();
        let caller = digest::short(caller, 32);
        let identity = shared.identities.try_get(caller.clone(), || {
            if uses_injected_identity {
                let host = std::env::var("GCE_METADATA_HOST").unwrap_or("metadata.google.internal".into());
                Identity::of_pod(&shared.network, &config, host)
            } else {
                Identity::of_file(&shared.network, &config, credentials)
            }
        })?;
        Ok(Self {
            http: shared.network.to("Cloud SQL", config.url(), config.ca_bundle.as_deref())?,
            quotas: shared.quotas.get(config.address(), Quotas::default),
            passwords: Vec::from_iter(never_quote.cloned()).into(),
            config,
            identity,
            caller,
            shared,
        })
    }

    /// The key for cached facts about an instance. It includes the caller, so one caller's read never answers
    /// another.
    pub fn cache_key(&self, instance: &str) -> String {
        format!("{}/{instance}", self.caller)
    }

    pub async fn check_access(&self) -> Result<()> {
        let request = Request {
            query: &[("maxResults", "1")],
            ..Request::new("instances.list", Method::GET, &["instances"])
        };
        self.call::<Page<Value>>(request).await.map(drop)
    }

    fn url(&self, path: &[&str]) -> Result<String> {
        let segments = ["v1", "projects", self.config.project()].into_iter().chain(path.iter().copied());
        // No encoding keeps these from being read as steps in the path.
        if segments.clone().any(|name| matches!(name, "" | "." | "..")) {
            return Err(Error::invalid("a name", "may not be empty, . or .."));
        }
        Ok(format!("{}/{}", self.config.url(), segments.map(segment).collect::<Vec<_>>().join("/")))
    }

    async fn send(&self, request: &Request<'_>) -> Result<Reply> {
        let reply = self.send_once(request).await?;
        if reply.status != StatusCode::UNAUTHORIZED {
            return Ok(reply);
        }
        self.identity.forget_token().await;
        self.send_once(request).await
    }

    async fn send_once(&self, request: &Request<'_>) -> Result<Reply> {
        let url = self.url(request.path)? + request.verb;
        let mut http = self.http.request(request.method.clone(), &url).query(request.query);
        if let Some(body) = &request.body {
            http = http.json(body);
        } else if request.method == Method::POST {
            // Google answers 411 to a POST without it.
            http = http.header(CONTENT_LENGTH, 0);
        }
        // The token comes before the quota, so that a caller whom Google does not know cannot spend the project's
        // budget.
        let token = self.identity.token().await?;
        let (quota, is_write) = match request.name.split_once('.') {
            Some(("connect", _)) => (&self.quotas.connects, false),
            Some((_, "list")) => (&self.quotas.lists, false),
            _ if request.method == Method::GET => (&self.quotas.gets, false),
            _ => (&self.quotas.writes, true),
        };
        quota.spend().await;
        let entry = is_write.then(|| {
            Entry::of_json(request.name, in_words(request.path, request.query), request.body.as_ref())
        });
        let reply = self.http.send_logged(http.bearer_auth(&token), entry);
        let mut reply = self.shared.network.counted(SECTION, request.name, reply).await?;
        // Refusals are shown to users, and a gateway's refusal may repeat the `Authorization` header.
        if !reply.status.is_success() && !token.is_empty() {
            reply.body = String::from_utf8_lossy(&reply.body).replace(&token, HIDDEN).into();
        }
        self.shared.witness.get().into_iter().for_each(|witness| witness(request, &reply));
        Ok(reply)
    }

    pub async fn call<T: DeserializeOwned>(&self, request: Request<'_>) -> Result<T> {
        self.read(request.name, &self.send(&request).await?)
    }

    /// `None` on a 404 with one of Google's own `reasons`. A 403 is never absence, and neither is a bare
    /// 404: an unknown flag gives one too.
    pub async fn find<T: DeserializeOwned>(
        &self,
        reasons: &[&str],
        request: Request<'_>,
    ) -> Result<Option<T>> {
        let reply = self.send(&request).await?;
        let says_so =
            |refusal: Refusal| refusal.error.errors.iter().any(|it| reasons.contains(&it.reason.as_str()));
        if reply.status == StatusCode::NOT_FOUND && reply.json().is_ok_and(says_so) {
            return Ok(None);
        }
        self.read(request.name, &reply).map(Some)
    }

    fn read<T: DeserializeOwned>(&self, name: &str, reply: &Reply) -> Result<T> {
        if reply.status.is_success() {
            return reply.json();
        }
        let Refusal { error } = reply.json()?;
        let cause = error.errors.first().map_or("", |detail| &detail.reason);
        let message = self.quote(&format!("Cloud SQL refused {name}: {} ({cause})", error.message));
        Err(classify(reply.status.as_u16(), cause).because(message))
    }

    /// A request's password may differ from the call's. A rotation also sends the old password, and a random one
    /// that retires a login.
    pub fn never_quote_password_in(&self, request: &Request) {
        let mut passwords = self.passwords.lock();
        passwords.extend(request.body.as_ref().and_then(|body| body["password"].as_str()).map(Into::into));
        // Hide the longest first, since one password may be the start of another.
        passwords.sort_by_key(|it| Reverse(it.bytes().len()));
    }

    /// A back end's message, made fit to show. It is cut last, since half a password would not be found.
    pub fn quote(&self, message: &str) -> String {
        let passwords = self.passwords.lock();
        let passwords = passwords.iter().filter_map(Sensitive::text).filter(|text| !text.is_empty());
        let hidden = passwords.fold(message.to_owned(), |text, password| text.replace(password, HIDDEN));
        hidden.chars().take(600).collect()
    }

    /// With a `max_age` of zero this is a fresh read, which the instance's children then share.
    pub async fn instance(&self, name: &str, max_age: Duration) -> Result<Option<Instance>> {
        let path = ["instances", name];
        let read = self.find(&["instanceDoesNotExist"], Request::new("instances.get", Method::GET, &path));
        Ok((*self.shared.instances.get(self.cache_key(name), max_age, Option::is_some, read).await?).clone())
    }

    /// Reuses an earlier read of at most `max_age`, if that read `has_it`.
    pub async fn databases(
        &self,
        instance: &str,
        max_age: Duration,
        has_it: impl FnOnce(&Vec<Database>) -> bool,
    ) -> Result<Arc<Vec<Database>>> {
        let read = self.children("databases.list", instance);
        self.shared.databases.get(self.cache_key(instance), max_age, has_it, read).await
    }

    /// Reuses an earlier read as [`Self::databases`] does.
    pub async fn users(
        &self,
        instance: &str,
        max_age: Duration,
        has_it: impl FnOnce(&Vec<Login>) -> bool,
    ) -> Result<Arc<Vec<Login>>> {
        let read = self.children("users.list", instance);
        self.shared.users.get(self.cache_key(instance), max_age, has_it, read).await
    }

    /// A whole list of the project's, and Google's warnings about anything that it left out.
    pub async fn pages<T: DeserializeOwned>(
        &self,
        name: &'static str,
        filter: Option<&str>,
    ) -> Result<(Vec<T>, Vec<Detail>)> {
        let path = [name.trim_end_matches(".list")];
        let (mut all, mut warnings, mut token) = (Vec::new(), Vec::new(), None::<String>);
        for _ in 0..MAX_PAGES {
            let query = [("filter", filter), ("pageToken", token.as_deref())];
            let query: Vec<_> = query.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
            let page: Page<T> =
                self.call(Request { query: &query, ..Request::new(name, Method::GET, &path) }).await?;
            all.extend(page.items);
            warnings.extend(
                page.warnings.into_iter().map(|it| Detail { message: self.quote(&it.message), ..it }),
            );
            token = page.next_page_token.filter(|next| !next.is_empty());
            if token.is_none() {
                return Ok((all, warnings));
            }
        }
        Err(Reason::Unavailable.because(format!("Cloud SQL's list of {} does not end", path[0])))
    }

    /// The `databases` or the `users` of an instance. These lists have no pages.
    pub async fn children<T: DeserializeOwned>(&self, name: &'static str, instance: &str) -> Result<Vec<T>> {
        let path = ["instances", instance, name.trim_end_matches(".list")];
        let page: Page<T> = self.call(Request::new(name, Method::GET, &path)).await?;
        // An empty list still has its kind. Without this check, a `{}` from any proxy would mean that every database
        // or user is gone.
        if page.items.is_empty() && page.kind.is_none() {
            return Err(
                Reason::Unavailable.because(format!("the answer to {name} is not one that Cloud SQL gives"))
            );
        }
        Ok(page.items)
    }
}

pub fn classify(status: u16, cause: &str) -> Reason {
    match (status, cause) {
        (_, "operationInProgress" | "staleData") => Reason::Busy,
        (_, "instanceAlreadyExists") => Reason::Conflict,
        (_, "rateLimitExceeded" | "userRateLimitExceeded") => Reason::Unavailable,
        (_, "instanceDoesNotExist" | "errorMaxInstancePerLabel") | (409, _) => Reason::Refused,
        (401 | 403, _) => Reason::Forbidden,
        (400 | 404 | 422, _) => Reason::InvalidSpec,
        (501, _) => Reason::Unsupported,
        _ => Reason::Unavailable,
    }
}
