//! What a back end must supply: its section of a provider config, a client, and its kinds.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Connection, Error, Kind, Listing, OnProgress, Result, Survey};
use crate::{
    api::{self, ConfigSpec, SecretData, Sensitive},
    engine::schema,
};

/// A service that holds outside objects. Its value owns whatever its clients share, such as rate limits.
#[async_trait]
pub trait Backend: Sized + Send + Sync + 'static {
    /// Its section in a provider config, and the first label of its kinds' API group.
    const NAME: &'static str;

    /// What its section may refer to in Secrets, besides the credentials.
    const FURTHER_SECRETS: &'static [FurtherSecret] = &[];

    /// That section. It has a field `credentials` of the type [`api::Credentials`].
    type Config: JsonSchema + DeserializeOwned;
    type Client: Send + Sync;

    fn kinds(self: &Arc<Self>) -> Vec<Kind>;

    /// The same text for any two configs that reach the same outside objects by the same address.
    fn address(config: &Self::Config) -> String;

    /// The part of the address that tells apart two objects of one name, as a project does and a URL may not.
    fn realm(config: &Self::Config) -> String {
        Self::address(config)
    }

    /// What to call these credentials, if they hold no secret of their own and sign in with what this process
    /// can read. The doors refuse them wherever they refuse `InjectedIdentity`.
    fn own_identity_in(_credentials: &Sensitive) -> Option<&'static str> {
        None
    }

    /// Makes no call: a client is made for every request.
    fn client(&self, sign_in: SignIn<Self::Config>) -> Result<Self::Client>;

    /// Whether the credentials work, and carry every right that the kinds need. Gives what else its owner should know.
    async fn check(client: &Self::Client) -> Result<Vec<String>>;

    /// Everything that it holds, for `import`.
    async fn survey(client: &Self::Client, on_progress: OnProgress<'_>) -> Result<Survey>;

    /// One of the lists that its kinds name in their reports. `None` if it has no such list.
    async fn list(_client: &Self::Client, _list: &str) -> Result<Option<Listing>> {
        Ok(None)
    }
}

pub struct FurtherSecret {
    /// Its key in gRPC's `connection.secrets`, and in a pipeline step's credentials.
    pub name: &'static str,
    /// The JSON pointer to its reference, from the back end's section.
    pub pointer: &'static str,
}

pub struct SignIn<'a, Config> {
    pub config: Config,
    pub credentials: Option<&'a Sensitive>,
    pub further_secrets: &'a SecretData,
    /// The config asks for this process's own identity in place of credentials.
    pub uses_injected_identity: bool,
    /// A value that the request will carry, and that an error from the back end must not repeat.
    pub never_quote: Option<&'a Sensitive>,
}

pub(super) fn config_of<B: Backend>(config: &ConfigSpec) -> Result<B::Config> {
    let path = format!("the provider config's spec.{}", B::NAME);
    let section = config.section(B::NAME);
    Ok(api::parse(&path, section.ok_or_else(|| Error::invalid(&path, "is required for this kind"))?)?)
}

pub(super) fn connect<B: Backend>(
    backend: &B,
    connection: &Connection,
    never_quote: Option<&Sensitive>,
) -> Result<B::Client> {
    backend.client(SignIn {
        config: config_of::<B>(&connection.config)?,
        further_secrets: &connection.further_secrets,
        credentials: connection.credentials.as_ref(),
        uses_injected_identity: connection.config.uses_injected_identity(B::NAME),
        never_quote,
    })
}

/// A [`Backend`] with its types erased, so that different ones fit in one list.
#[async_trait]
pub(super) trait AnyBackend: Send + Sync {
    fn name(&self) -> &'static str;
    fn further_secrets(&self) -> &'static [FurtherSecret];
    fn config_schema(&self) -> Value;
    /// Fails, naming the field under `path`, if the section cannot be read.
    fn address_in(&self, path: &str, section: &Value) -> Result<String>;
    fn realm_in(&self, section: &Value) -> Option<String>;
    fn own_identity_used_by(&self, connection: &Connection) -> Option<&'static str>;
    async fn check_with(&self, connection: &Connection) -> Result<Vec<String>>;
    async fn survey_with(&self, connection: &Connection, on_progress: OnProgress<'_>) -> Result<Survey>;
    async fn list_with(&self, connection: &Connection, list: &str) -> Result<Listing>;
}

#[async_trait]
impl<B: Backend> AnyBackend for B {
    fn name(&self) -> &'static str {
        B::NAME
    }

    fn further_secrets(&self) -> &'static [FurtherSecret] {
        B::FURTHER_SECRETS
    }

    fn config_schema(&self) -> Value {
        schema::of::<B::Config>()
    }

    fn address_in(&self, path: &str, section: &Value) -> Result<String> {
        Ok(B::address(&api::parse(path, section)?))
    }

    fn realm_in(&self, section: &Value) -> Option<String> {
        Some(B::realm(&api::parse("", section).ok()?))
    }

    fn own_identity_used_by(&self, connection: &Connection) -> Option<&'static str> {
        if connection.config.uses_injected_identity(B::NAME) {
            return Some("InjectedIdentity");
        }
        B::own_identity_in(connection.credentials.as_ref()?)
    }

    async fn check_with(&self, connection: &Connection) -> Result<Vec<String>> {
        B::check(&connect(self, connection, None)?).await
    }

    async fn survey_with(&self, connection: &Connection, on_progress: OnProgress<'_>) -> Result<Survey> {
        B::survey(&connect(self, connection, None)?, on_progress).await
    }

    async fn list_with(&self, connection: &Connection, list: &str) -> Result<Listing> {
        let listing = B::list(&connect(self, connection, None)?, list).await?;
        listing.ok_or_else(|| Error::invalid("list", "must be one that a reply has named in `listed`"))
    }
}
