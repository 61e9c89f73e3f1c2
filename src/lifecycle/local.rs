//! The lifecycle in this process: each call goes to the resource's kind.

use async_trait::async_trait;
use futures::future::BoxFuture;

use super::{Connection, Description, Error, Kind, Lifecycle, Outcome, Request, Result, driver::Verb};
use crate::{
    api::{Backend, Resource},
    engine::{Change, Path},
};

#[derive(Clone, Copy)]
pub struct Local {
    pub kinds: &'static [Kind],
    pub check_connection: fn(Backend, Connection) -> BoxFuture<'static, Result<()>>,
}

impl Local {
    pub fn kind_of(&self, resource: &Resource) -> Result<&'static Kind> {
        self.kinds.iter().find(|kind| kind.is(&resource.api_version, &resource.kind)).ok_or_else(|| {
            let known = self.kinds.iter().map(|kind| format!("{} ({})", kind.about.kind, kind.api_version()));
            let known = known.collect::<Vec<_>>().join(", ");
            Error::invalid("kind", format!("is not one of ours with this apiVersion; the kinds are {known}"))
        })
    }

    fn kind_of_observed(&self, resource: &Resource) -> Result<&'static Kind> {
        let kind = self.kind_of(resource)?;
        kind.check(resource)?;
        if !resource.status.at_provider.as_ref().is_some_and(serde_json::Value::is_object) {
            return Err(Error::invalid(
                "status.atProvider",
                "is required; pass the resource that Observe gave",
            ));
        }
        Ok(kind)
    }

    async fn drive(&self, verb: Verb, request: Request) -> Result<Outcome> {
        let kind = self.kind_of(&request.resource)?;
        (kind.driver)(kind, verb, request).await
    }
}

#[async_trait]
impl Lifecycle for Local {
    async fn describe(&self) -> Result<Vec<Description>> {
        Ok(self.kinds.iter().map(Kind::describe).collect())
    }

    async fn observe(&self, request: Request) -> Result<Outcome> {
        self.drive(Verb::Observe, request).await
    }

    async fn late_initialize(&self, mut resource: Resource) -> Result<(Resource, Vec<Path>)> {
        let paths = self.kind_of_observed(&resource)?.late_initialize(&mut resource);
        Ok((resource, paths))
    }

    async fn diff(&self, resource: Resource) -> Result<Vec<Change>> {
        Ok(self.kind_of_observed(&resource)?.diff(&resource))
    }

    async fn create(&self, request: Request) -> Result<Outcome> {
        self.drive(Verb::Create, request).await
    }

    async fn update(&self, request: Request) -> Result<Outcome> {
        self.drive(Verb::Update, request).await
    }

    async fn delete(&self, request: Request) -> Result<Outcome> {
        self.drive(Verb::Delete, request).await
    }

    async fn check_connection(&self, backend: Backend, connection: Connection) -> Result<()> {
        (self.check_connection)(backend, connection).await
    }
}
