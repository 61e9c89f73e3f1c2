//! The back ends and kinds that a process serves, and so the lifecycle in this process.

use std::{collections::BTreeSet, iter::once_with, sync::Arc};

use async_trait::async_trait;
use serde_json::Value;

use super::{
    Backend, Connection, Description, Error, FurtherSecret, Kind, Lifecycle, Listing, OnProgress, Outcome,
    Owner, Request, Result, Survey, backend::AnyBackend, journal::Subject, request::Verb,
};
use crate::{
    api::{ConfigKind, ConfigSpec, Place, Resource, crd},
    engine::{Change, Path, schema},
};

#[derive(Default)]
pub struct Catalog {
    backends: Vec<Arc<dyn AnyBackend>>,
    kinds: Vec<Kind>,
}

impl Catalog {
    pub fn with(mut self, backend: impl Backend) -> Self {
        let backend = Arc::new(backend);
        let mut kinds = backend.kinds();
        let grants: Vec<_> =
            kinds.iter().flat_map(|kind| kind.about.references).filter(|it| it.is_grant).collect();
        kinds
            .iter_mut()
            .for_each(|kind| kind.has_guests = grants.iter().any(|it| it.target == kind.name().kind));
        self.kinds.extend(kinds);
        self.backends.push(backend);
        self
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub fn kind_named(&self, backend: &str, kind: &str) -> Option<&Kind> {
        self.kinds.iter().find(|it| it.name().backend == backend && it.name().kind == kind)
    }

    pub fn kind_of(&self, resource: &Resource) -> Result<&Kind> {
        let is_it = |kind: &&Kind| {
            kind.name().kind == resource.kind && kind.name().api_version() == resource.api_version
        };
        self.kinds.iter().find(is_it).ok_or_else(|| {
            let known =
                self.kinds.iter().map(|kind| format!("{} ({})", kind.name().kind, kind.name().api_version()));
            let known = known.collect::<Vec<_>>().join(", ");
            Error::invalid("kind", format!("is not one of ours with this apiVersion; the kinds are {known}"))
        })
    }

    pub fn backend_names(&self) -> Vec<&'static str> {
        self.backends.iter().map(|backend| backend.name()).collect()
    }

    pub fn borrowed_names(&self) -> BTreeSet<&'static str> {
        self.kinds.iter().filter_map(|kind| Some(kind.about.borrows.as_ref()?.name)).collect()
    }

    pub fn further_secrets(&self, backend: &str) -> &'static [FurtherSecret] {
        self.backend(backend).map_or(&[], AnyBackend::further_secrets)
    }

    fn backend(&self, name: &str) -> Result<&dyn AnyBackend> {
        let unknown = || Error::invalid("backend", format!("must be {}", self.backend_names().join(" or ")));
        self.backends.iter().find(|backend| backend.name() == name).map(Arc::as_ref).ok_or_else(unknown)
    }

    /// Refuses a section that is no back end's, or that its back end cannot read. `path` names the config.
    pub fn check_config(&self, path: &str, config: &ConfigSpec) -> Result<()> {
        config.keep_deleted.as_ref().map_or(Ok(()), |it| it.check(path))?;
        for (name, section) in &config.sections {
            let path = format!("{path}.{name}");
            let Ok(backend) = self.backend(name) else {
                let known = self.config_schema()["properties"].take();
                let known: Vec<_> =
                    known.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
                return Err(Error::invalid(
                    &path,
                    format!("unknown field; the fields are {}", known.join(", ")),
                ));
            };
            if !section.is_null() {
                backend.address_in(&path, section)?;
            }
        }
        Ok(())
    }

    /// See [`Backend::address`]. `None` if the config has no usable section for it.
    pub fn address(&self, backend: &str, config: &ConfigSpec) -> Option<String> {
        self.backend(backend).ok()?.address_in("", config.section(backend)?).ok()
    }

    /// See [`Backend::realm`].
    pub fn realm(&self, backend: &str, config: &ConfigSpec) -> Option<String> {
        self.backend(backend).ok()?.realm_in(config.section(backend)?)
    }

    /// What in the connection would sign in as this process, if anything. Each door asks before it calls.
    pub fn own_identity_used_by(&self, backend: &str, connection: &Connection) -> Option<&'static str> {
        self.backend(backend).ok()?.own_identity_used_by(connection)
    }

    pub async fn survey(
        &self,
        backend: &str,
        connection: &Connection,
        on_progress: OnProgress<'_>,
    ) -> Result<Survey> {
        self.backend(backend)?.survey_with(connection, on_progress).await
    }

    /// The schema of a provider config's `spec`.
    pub fn config_schema(&self) -> Value {
        let mut schema = schema::of::<ConfigSpec>();
        for backend in &self.backends {
            schema["properties"][backend.name()] = backend.config_schema();
        }
        schema
    }

    /// One at a time, since together they are much of an idle provider's heap.
    pub fn crds(&self) -> Box<dyn Iterator<Item = Value> + Send + '_> {
        let of_configs = ConfigKind::ALL.into_iter().map(|kind| crd::of_config(kind, self.config_schema()));
        Box::new(
            of_configs.chain(once_with(crd::of_deleted_resource)).chain(self.kinds.iter().map(Kind::crd)),
        )
    }

    /// For the pure calls, which need the resource that Observe gave.
    fn kind_of_observed(&self, resource: &Resource) -> Result<&Kind> {
        let kind = self.kind_of(resource)?;
        kind.check(resource)?;
        if !resource.status.at_provider.as_ref().is_some_and(Value::is_object) {
            return Err(Error::invalid(
                "status.atProvider",
                "is required; pass the resource that Observe gave",
            ));
        }
        Ok(kind)
    }

    async fn call(&self, verb: Verb, request: Request) -> Result<Outcome> {
        let kind = self.kind_of(&request.resource)?;
        let limits = self.limits(&request.connection.config, kind, request.resource.namespace());
        self.subject_of(kind, &request).during(kind.call(&limits, verb, request)).await
    }

    fn subject_of(
        &self,
        kind: &Kind,
        Request { resource, connection, motive, caller, .. }: &Request,
    ) -> Subject {
        let place = kind.place(resource, self.address(kind.name().backend, &connection.config).as_deref());
        let default_name = || kind.about.default_name.of(resource, &Owner::of(resource, &connection.config));
        Subject {
            kind: kind.name().kind,
            namespace: resource.namespace().into(),
            name: resource.name().into(),
            place: Place { name: resource.external_name().map(Into::into).or_else(default_name), ..place },
            motive: *motive,
            caller: caller.clone(),
            changes: None,
        }
    }
}

#[async_trait]
impl Lifecycle for Catalog {
    async fn describe(&self) -> Result<Vec<Description>> {
        Ok(self.kinds.iter().map(Kind::describe).collect())
    }

    async fn observe(&self, request: Request) -> Result<Outcome> {
        self.call(Verb::Observe, request).await
    }

    async fn late_initialize(&self, mut resource: Resource) -> Result<(Resource, Vec<Path>)> {
        let paths = self.kind_of_observed(&resource)?.late_initialize(&mut resource);
        Ok((resource, paths))
    }

    async fn diff(&self, resource: Resource) -> Result<Vec<Change>> {
        Ok(self.kind_of_observed(&resource)?.diff(&resource))
    }

    async fn create(&self, request: Request) -> Result<Outcome> {
        self.call(Verb::Create, request).await
    }

    async fn update(&self, request: Request) -> Result<Outcome> {
        self.call(Verb::Update, request).await
    }

    async fn close(&self, request: Request) -> Result<Outcome> {
        self.call(Verb::Close, request).await
    }

    async fn delete(&self, request: Request) -> Result<Outcome> {
        self.call(Verb::Delete, request).await
    }

    async fn check_connection(&self, backend: &str, connection: Connection) -> Result<Vec<String>> {
        self.backend(backend)?.check_with(&connection).await
    }

    async fn list(&self, backend: &str, connection: Connection, list: &str) -> Result<Listing> {
        self.backend(backend)?.list_with(&connection, list).await
    }
}
