//! Asking a back end, with the credentials that the reader may read.

use std::collections::BTreeMap;

use crate::{
    api::{self, DeletedResource, Resource, Sensitive},
    cluster::{Cluster, Collection, Config, Key, credential},
    lifecycle::{Borrowed, Catalog, Connection, Kind, Lifecycle, Reach, Request, Result},
};

pub struct Inquiry<'a> {
    pub catalog: &'a Catalog,
    pub cluster: &'a Cluster,
}

impl Inquiry<'_> {
    /// The `lender` is the resource whose credential can read the rights, if those are wanted.
    pub async fn reach(
        &self,
        kind: &Kind,
        resource: &Resource,
        lender: Option<(&Kind, &Resource)>,
    ) -> Result<Reach> {
        let (connection, mut unread) = (self.connect(kind, resource).await?, Vec::new());
        let lent = match lender {
            Some((its_kind, lender)) => self.credential_of(its_kind, lender, &connection).await,
            None => Ok(None),
        };
        let borrowed = match lent {
            Ok(Some(value)) => Borrowed::Lent { name: String::new(), value },
            Ok(None) => Borrowed::Forgone,
            Err(error) => {
                unread.push(format!("the administrator's password: {error}"));
                Borrowed::Forgone
            }
        };
        let mut reach =
            kind.reach(Request { borrowed, ..Request::new(resource.clone(), connection) }).await?;
        reach.unread.splice(..0, unread);
        Ok(reach)
    }

    /// What a check of the config says of ways in that are none of this resource's.
    pub async fn warnings_of_config(&self, kind: &Kind, resource: &Resource) -> Vec<String> {
        // That the config cannot be used has been said already.
        let Ok(connection) = self.connect(kind, resource).await else { return Vec::new() };
        let warnings = self.catalog.check_connection(kind.name().backend, connection).await;
        warnings.unwrap_or_else(|error| vec![format!("its config fails its check: {error}")])
    }

    /// The resource at `key`, or else the newest of that name whose data is kept.
    pub async fn resource(&self, key: &Key) -> Result<Option<Resource>> {
        if let Some(object) = self.cluster.get(key).await? {
            return Ok(Some(api::parse("", &object)?));
        }
        let records = self.cluster.list(Collection::Deleted, "").await.unwrap_or_default();
        let is_it = |it: &Resource| {
            self.catalog
                .kind_of(it)
                .is_ok_and(|kind| Collection::of(kind).key(it.namespace(), it.name()) == *key)
        };
        let kept = DeletedResource::all_in(records.iter().flatten())
            .into_iter()
            .map(|it| it.spec.resource)
            .filter(is_it);
        Ok(kept.max_by_key(|it| it.metadata.deletion_timestamp.clone()))
    }

    async fn config(&self, resource: &Resource) -> Result<Config> {
        let key = Key::of_config_used_by(resource);
        Config::read(self.catalog, &key, self.cluster.get(&key).await?.as_ref())
    }

    async fn connect(&self, kind: &Kind, resource: &Resource) -> Result<Connection> {
        self.config(resource).await?.connect(self.catalog, self.cluster, kind.name().backend).await
    }

    /// It goes only where the lender's own config leads, since a tenant may have written the `connection`.
    async fn credential_of(
        &self,
        kind: &Kind,
        lender: &Resource,
        connection: &Connection,
    ) -> Result<Option<Sensitive>> {
        let address = |config| self.catalog.address(kind.name().backend, config);
        if address(&self.config(lender).await?.spec) != address(&connection.config) {
            return Ok(None);
        }
        let mut secrets = BTreeMap::new();
        for key in credential::secrets_to_read(kind, lender) {
            secrets.extend(self.cluster.get(&key).await?.map(|secret| (key, secret)));
        }
        Ok(credential::offer(kind, lender, &secrets)?.published().cloned())
    }
}
