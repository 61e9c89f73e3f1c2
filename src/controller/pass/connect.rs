//! From `providerConfigRef` to a connection.

use serde_json::Value;

use super::Pass;
use crate::{
    api::{self, Policies, Policy},
    cluster::{Collection, Config, Key},
    controller::lanes::Priority,
    lifecycle::{Error, Reason, Result},
};

impl Pass<'_> {
    pub(super) async fn connect(&mut self) -> Result<()> {
        let key = Key::of_config(&self.resource.spec.provider_config_ref, self.key.namespace());
        // A config has thousands of users, so a change to it reaches them at the pace of polls.
        let object = self.context.store.get(&key, self.reads, Priority::Poll)?;
        let mut config = Config::read(&key, object.as_ref())?;
        if !self.is_selected_by(&config).await? {
            if !self.resource.is_terminating() {
                let remedy = "ask its administrator, or use another config";
                return Err(
                    Reason::NotAllowed.because(format!("{key} does not select this namespace; {remedy}"))
                );
            }
            // It may still take away what this namespace made, and no more.
            config.spec.allow_adoption = false;
            self.policies = Policies(vec![Policy::Observe, Policy::Delete]);
        }
        let (backend, pass) = (self.kind.about.backend, &mut *self);
        let read = |secret| async move { pass.look_up(&secret, Priority::Poll).await };
        self.connection = config.connect_through(backend, read).await?;
        Ok(())
    }

    async fn is_selected_by(&mut self, config: &Config) -> Result<bool> {
        let selector = config.spec.namespace_selector.as_ref();
        let Some(selector) = selector.filter(|selector| !selector.matches_everything()) else {
            return Ok(true);
        };
        self.context.watch_namespaces().await;
        let namespace =
            self.look_up(&Collection::Namespace.key("", self.key.namespace()), Priority::Poll).await;
        let namespace = namespace.map_err(|error| match error.reason {
            Reason::Forbidden => Error {
                message: format!(
                    "{} has a namespaceSelector, and the provider may not read namespaces; give it a ClusterRole \
                     with {{apiGroups: [\"\"], resources: [namespaces], verbs: [get, list, watch]}}",
                    config.key
                ),
                ..error
            },
            _ => error,
        })?;
        let labels = namespace.and_then(|namespace| api::parse("", &namespace["metadata"]["labels"]).ok());
        Ok(selector.matches(&labels.unwrap_or_default()))
    }

    pub(super) async fn look_up(&mut self, key: &Key, priority: Priority) -> Result<Option<Value>> {
        self.context.lookups.get(&self.context.cluster, key, self.reads, priority).await
    }
}
