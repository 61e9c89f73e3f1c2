//! Which Secret a config's credentials are in, and what tenancy rules say about that.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{Cluster, Collection, Key};
use crate::{
    api::{self, Backend, ConfigSpec, Sensitive},
    lifecycle::{Connection, Error, Reason, Result},
};

/// A provider config as the cluster holds it.
pub struct Config {
    pub key: Key,
    pub spec: ConfigSpec,
}

/// One value in one Secret.
pub struct SecretEntry {
    pub secret: Key,
    pub name: String,
}

impl Config {
    pub fn read(key: &Key, object: Option<&Value>) -> Result<Self> {
        let missing = || Reason::WaitingForReference.because(format!("{key} does not exist; create it"));
        let spec = api::parse("spec", &object.ok_or_else(missing)?["spec"]);
        Ok(Self { key: key.clone(), spec: spec.map_err(|invalid| Error::from(invalid).context(key))? })
    }

    pub fn backends(&self) -> impl Iterator<Item = Backend> {
        Backend::ALL.into_iter().filter(|backend| self.spec.address(*backend).is_some())
    }

    /// `None` for the pod's own identity.
    pub fn credentials(&self, backend: Backend) -> Result<Option<SecretEntry>> {
        let field = format!("{}: spec.{}.credentials", self.key, backend.name());
        let credentials = self.spec.credentials(backend);
        let home = Some(self.key.namespace()).filter(|namespace| !namespace.is_empty());
        if self.spec.uses_injected_identity(backend) {
            let refusal = format!("{field}: InjectedIdentity is for a ClusterProviderConfig only");
            return if home.is_some() { Err(Reason::NotAllowed.because(refusal)) } else { Ok(None) };
        }
        let reference = credentials.and_then(|credentials| credentials.secret_ref.as_ref());
        let reference =
            reference.ok_or_else(|| Error::invalid(&format!("{field}.secretRef"), "is required"))?;
        let namespace = match (home, reference.namespace.as_deref()) {
            (Some(home), Some(other)) if home != other => {
                return Err(Reason::NotAllowed.because(format!("{field}: the Secret must be in {home}")));
            }
            (Some(namespace), _) | (None, Some(namespace)) => namespace,
            (None, None) => {
                return Err(Error::invalid(&format!("{field}.secretRef.namespace"), "is required"));
            }
        };
        Ok(Some(SecretEntry {
            secret: Collection::Secret.key(namespace, &reference.name),
            name: reference.key.clone(),
        }))
    }

    /// Reads the credentials live.
    pub async fn connect(&self, cluster: &Cluster, backend: Backend) -> Result<Connection> {
        self.connect_through(backend, |secret| async move { cluster.get(&secret).await }).await
    }

    /// Leaves the reading of the Secret to `read`, which may have a cache.
    pub async fn connect_through<F>(
        &self,
        backend: Backend,
        read: impl FnOnce(Key) -> F,
    ) -> Result<Connection>
    where
        F: Future<Output = Result<Option<Value>>>,
    {
        let credentials = match self.credentials(backend)? {
            Some(entry) => Some(entry.value_in(read(entry.secret.clone()).await?.as_ref())?),
            None => None,
        };
        Ok(Connection { config: self.spec.clone(), credentials, password: None })
    }
}

impl SecretEntry {
    pub fn value_in(&self, secret: Option<&Value>) -> Result<Sensitive> {
        let waiting =
            |problem: String| Reason::WaitingForReference.because(format!("{} {problem}", self.secret));
        let secret = secret.ok_or_else(|| waiting("does not exist; create it".into()))?;
        let value = secret_value(secret, &self.name).filter(|value| !value.bytes().is_empty());
        value.ok_or_else(|| waiting(format!("has nothing under the key {}; add it", self.name)))
    }
}

pub fn secret_value(secret: &Value, name: &str) -> Option<Sensitive> {
    Some(BASE64_STANDARD.decode(secret["data"][name].as_str()?).ok()?.into())
}
