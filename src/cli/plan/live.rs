//! What the cluster holds now, with the files' configs and Secrets laid over it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use k8s_openapi::{
    ByteString,
    api::core::v1::{Namespace, Secret},
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use super::input::Input;
use crate::{
    api::{self, ConfigSpec, DeletedResource, Reference, Resource},
    cluster::{Cluster, Collection, Config, Key, references},
    lifecycle::{Catalog, Error, Kind, Reason, Result, assess::applied},
};

/// By the key that each resource had.
pub type Records = HashMap<Key, Vec<DeletedResource>>;

pub struct Live<'a> {
    pub catalog: &'a Catalog,
    pub objects: BTreeMap<Key, Value>,
    /// What the apply would remove. It is not among the `objects`.
    pub dropped: BTreeMap<Key, Value>,
    pub is_refreshing: bool,
    input: &'a Input,
    /// `None` when other manifests stand in for it.
    cluster: Option<Cluster>,
    /// The scopes that were listed, or else the keys in the manifests. Anything else may exist all the same.
    listed: BTreeSet<Key>,
    fetched: Mutex<HashMap<Key, Result<Option<Value>>>>,
    records: OnceCell<Option<Records>>,
    /// What the reader has been told could not be checked, so that each is said once.
    unchecked: parking_lot::Mutex<BTreeSet<String>>,
}

impl<'a> Live<'a> {
    /// The files' own resources must be readable. What they rely on need not be.
    pub async fn read(
        catalog: &'a Catalog,
        cluster: Cluster,
        input: &'a Input,
        is_refreshing: bool,
    ) -> Result<Self> {
        let mut live = Self { is_refreshing, ..Self::empty(catalog, input) };
        let scope_of = |key: Key| key.collection.key(key.namespace(), "");
        let needed: BTreeSet<_> = keys_needed(catalog, input).into_iter().map(scope_of).collect();
        live.list_all(&cluster, &needed).await?;
        // A rival may reach the same back end through a config that the files do not use.
        let resources = live.objects.iter().filter(|(_, object)| !object["status"]["atProvider"].is_null());
        let configs = resources.map(|(key, object)| scope_of(key.config_in(object)));
        let configs = configs.filter(|scope| !needed.contains(scope) && !live.is_listed(scope)).collect();
        live.list_all(&cluster, &configs).await?;
        Ok(Self { cluster: Some(cluster), ..live })
    }

    pub fn presumed(catalog: &'a Catalog, objects: BTreeMap<Key, Value>, input: &'a Input) -> Self {
        let listed = objects.keys().chain(input.keys()).cloned().collect();
        Self { objects, listed, ..Self::empty(catalog, input) }
    }

    fn empty(catalog: &'a Catalog, input: &'a Input) -> Self {
        let (objects, dropped, listed, fetched, records, unchecked) = Default::default();
        Self {
            catalog,
            objects,
            dropped,
            is_refreshing: false,
            input,
            cluster: None,
            listed,
            fetched,
            records,
            unchecked,
        }
    }

    /// In a cluster, only a composite is known to remove anything.
    pub fn set_dropped_aside(&mut self) {
        let kept: BTreeSet<_> = self.input.keys().collect();
        let is_dropped = |key: &Key, object: &mut Value| {
            !kept.contains(key) && (self.cluster.is_none() || self.input.holds(key, object))
        };
        self.dropped = self.objects.extract_if(.., is_dropped).collect();
    }

    pub fn has_cluster(&self) -> bool {
        self.cluster.is_some()
    }

    pub fn dropped_resource(&self, key: &Key) -> Option<Resource> {
        api::parse("", self.dropped.get(key)?).ok()
    }

    /// `None` if the reader cannot see them.
    pub async fn records(&self) -> Result<Option<&Records>> {
        let read = async || {
            let Some(cluster) = &self.cluster else { return Ok(None) };
            let objects = match cluster.list(Collection::Deleted, "").await {
                Err(error) if error.reason == Reason::Forbidden => {
                    self.skip_check(
                        "whether a new resource would be restored: no right to list deletedresources".into(),
                    );
                    return Ok(None);
                }
                listed => listed?.unwrap_or_default(),
            };
            let mut records = Records::new();
            for record in DeletedResource::all_in(&objects) {
                let Ok(kind) = self.catalog.kind_of(record.resource()) else { continue };
                let key = Collection::of(kind).key(record.resource().namespace(), record.resource().name());
                records.entry(key).or_default().push(record);
            }
            Ok::<_, Error>(Some(records))
        };
        Ok(self.records.get_or_try_init(read).await?.as_ref())
    }

    async fn list_all(&mut self, cluster: &Cluster, scopes: &BTreeSet<Key>) -> Result<()> {
        let mut namespaces = BTreeMap::<_, BTreeSet<_>>::new();
        for scope in scopes {
            namespaces.entry(scope.collection).or_default().insert(scope.namespace().to_owned());
        }
        for (collection, namespaces) in namespaces {
            self.list(cluster, collection, namespaces).await?;
        }
        Ok(())
    }

    /// One list, or one for each namespace if the reader may not see the whole cluster.
    async fn list(
        &mut self,
        cluster: &Cluster,
        collection: Collection,
        namespaces: BTreeSet<String>,
    ) -> Result<()> {
        if namespaces.len() > 1 {
            match self.list_scope(cluster, collection.key("", "")).await {
                Err(error) if error.reason == Reason::Forbidden => {}
                other => return other,
            }
        }
        for namespace in namespaces {
            let scope = collection.key(&namespace, "");
            match self.list_scope(cluster, scope.clone()).await {
                Err(error) if error.reason == Reason::Forbidden && !self.is_planned(&scope) => {}
                other => other?,
            }
        }
        Ok(())
    }

    async fn list_scope(&mut self, cluster: &Cluster, scope: Key) -> Result<()> {
        let collection = scope.collection;
        let objects = cluster.list(collection, scope.namespace()).await?;
        if objects.is_none() && self.is_planned(&scope) {
            return Err(
                Reason::Refused.because(format!("the CRD for {} is not installed", collection.key("", "")))
            );
        }
        self.objects.extend(objects.into_iter().flatten().map(|object| (collection.key_of(&object), object)));
        self.listed.insert(scope);
        Ok(())
    }

    fn is_planned(&self, scope: &Key) -> bool {
        self.input.resources.iter().any(|it| it.key.is_within(scope))
    }

    /// Whether `objects` has all that there is at `key`. If not, the reader hears of it.
    pub fn can_see(&self, key: &Key) -> bool {
        if self.is_listed(key) {
            return true;
        }
        self.skip_check(match self.cluster {
            Some(_) => format!("{key}: no right to list {}", key.collection.key(key.namespace(), "")),
            None => format!("{key}: not in the files"),
        });
        false
    }

    fn is_listed(&self, key: &Key) -> bool {
        key.scopes().iter().chain([key]).any(|scope| self.listed.contains(scope))
    }

    pub fn skip_check(&self, what: String) {
        if self.unchecked.lock().insert(what.clone()) {
            eprintln!("could not check {what}");
        }
    }

    /// `None` if the reader may not see it.
    pub async fn config(&self, key: &Key) -> Result<Option<Config>> {
        let manifest = self.input.supports.get(key);
        let stored = match self.objects.get(key) {
            Some(object) => Some(object.clone()),
            None if self.is_listed(key) => None,
            None if self.is_refreshing && manifest.is_none() => self.get(key).await?,
            None if manifest.is_some() || self.can_see(key) => None,
            None => return Ok(None),
        };
        let object = manifest.map(|manifest| applied(manifest, stored.as_ref())).or(stored);
        Config::read(self.catalog, key, object.as_ref()).map(Some)
    }

    /// Where the resource's config leads, as the files leave it. A config that cannot be read stands for itself.
    pub fn backend_of(&self, kind: &Kind, resource: &Resource) -> String {
        let address =
            self.config_spec_of(resource).and_then(|spec| self.catalog.address(kind.name().backend, &spec));
        address.unwrap_or(Key::of_config_used_by(resource).to_string())
    }

    /// As the files leave it, if it has been listed.
    pub fn config_spec_of(&self, resource: &Resource) -> Option<ConfigSpec> {
        let key = Key::of_config_used_by(resource);
        let (manifest, stored) = (self.input.supports.get(&key), self.objects.get(&key));
        let edited = manifest.map(|manifest| applied(manifest, stored));
        api::parse("", &edited.as_ref().or(stored)?["spec"]).ok()
    }

    /// Whether the files change the config at `key`, or may.
    pub fn is_edited(&self, key: &Key) -> bool {
        let (Some(manifest), stored) = (self.input.supports.get(key), self.objects.get(key)) else {
            return false;
        };
        stored.is_none_or(|stored| applied(manifest, Some(stored))["spec"] != stored["spec"])
    }

    pub async fn secret(&self, key: &Key) -> Result<Option<Secret>> {
        let stored: Option<Secret> = self.get(key).await?;
        let Some(manifest) = self.input.supports.get(key) else { return Ok(stored) };
        // The parser's own words could quote a value.
        let unreadable =
            |_| Error::invalid(&key.to_string(), "needs base64 in data, and strings in stringData");
        let mut given: Secret = api::parse("", manifest).map_err(unreadable)?;
        let texts = given.string_data.take().into_iter().flatten();
        let mut data = given.data.take().unwrap_or_default();
        data.extend(texts.map(|(name, text)| (name, ByteString(text.into_bytes()))));
        let mut secret = stored.unwrap_or(given);
        secret.data.get_or_insert_default().extend(data);
        Ok(Some(secret))
    }

    pub async fn namespace(&self, name: &str) -> Result<Option<Namespace>> {
        self.get(&Collection::Namespace.key("", name)).await
    }

    /// Each object is read once, however many resources use it.
    async fn get<T: DeserializeOwned>(&self, key: &Key) -> Result<Option<T>> {
        let no_cluster = || Reason::Forbidden.because("there is no cluster to ask");
        let cluster = self.cluster.as_ref().ok_or_else(no_cluster)?;
        let mut fetched = self.fetched.lock().await;
        if !fetched.contains_key(key) {
            fetched.insert(key.clone(), cluster.get(key).await);
        }
        let unreadable = |_| Reason::Unavailable.because(format!("{key} cannot be read"));
        fetched[key].clone()?.map(|object| T::deserialize(object).map_err(unreadable)).transpose()
    }
}

/// Of the files' objects, their configs, what they may refer to, and their possible rivals.
fn keys_needed(catalog: &Catalog, input: &Input) -> Vec<Key> {
    let mut keys: Vec<_> = input.resources.iter().chain(&input.composites).map(|it| it.key.clone()).collect();
    keys.extend(input.configs().map(|(key, _)| key.clone()));
    for wanted in &input.resources {
        keys.push(wanted.key.config_in(&wanted.manifest));
        let Ok(resource) = api::parse::<Resource>("", &applied(&wanted.manifest, None)) else { continue };
        let Ok(kind) = catalog.kind_of(&resource) else { continue };
        keys.extend(resource.moved_from().map(|old| wanted.key.collection.key(old.namespace, old.name)));
        let is_needed = |it: &Reference| {
            it.is_used_in(&resource.spec) || it.is_origin && !it.given_in(&resource.spec).is_null()
        };
        for reference in kind.about.references.iter().filter(|it| is_needed(it)) {
            let named = references::target_key(catalog, &resource, reference).ok().flatten();
            let targets = references::target_kind(catalog, &resource, reference).ok().map(Collection::of);
            keys.extend(named.iter().map(|host| wanted.key.collection.key(host.namespace(), "")));
            keys.extend(named.or(targets.map(|it| it.key(resource.namespace(), ""))));
        }
    }
    keys
}
