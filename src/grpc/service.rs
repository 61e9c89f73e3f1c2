//! `stowage.v1.ResourceService`, in front of a lifecycle.

use std::sync::Arc;

use futures::future::BoxFuture;
use tokio_util::task::TaskTracker;
use tonic::{Response, Status};

use super::{
    convert::{read_resource, write_paths, write_resource},
    exchange::{read_connection, read_request},
    proto::{self, resource_service_server::ResourceService},
    tls,
};
use crate::lifecycle::{self, Catalog, Connection, Lifecycle, Outcome, Reason, Request};

type Reply<T> = Result<Response<T>, Status>;
type Write = for<'a> fn(&'a dyn Lifecycle, Request) -> BoxFuture<'a, lifecycle::Result<Outcome>>;

/// What callers may not do, whatever credentials they bring.
#[derive(Clone, Copy, Default)]
pub struct Restrictions {
    pub read_only: bool,
    pub allow_injected_identity: bool,
}

impl Restrictions {
    pub fn check_request(self, catalog: &Catalog, request: &Request) -> lifecycle::Result<()> {
        self.check(catalog, catalog.kind_of(&request.resource)?.name().backend, &request.connection)
    }

    fn check(self, catalog: &Catalog, backend: &str, connection: &Connection) -> lifecycle::Result<()> {
        if !self.allow_injected_identity
            && let Some(what) = catalog.own_identity_used_by(backend, connection)
        {
            let refusal = "this server lets callers use its own identity only with --allow-injected-identity";
            return Err(Reason::Forbidden.because(format!("{what}: {refusal}")));
        }
        Ok(())
    }
}

pub struct Service {
    pub catalog: Arc<Catalog>,
    pub restrictions: Restrictions,
    pub writes: TaskTracker,
}

impl Service {
    fn read(&self, request: tonic::Request<proto::ResourceRequest>) -> lifecycle::Result<Request> {
        let caller = tls::name_of_caller(&request);
        let request = Request { caller, ..read_request(&self.catalog, request.into_inner())? };
        self.restrictions.check_request(&self.catalog, &request)?;
        Ok(request)
    }

    /// Runs in a task of its own, because tonic drops a handler whose caller has gone.
    async fn write(
        &self,
        request: tonic::Request<proto::ResourceRequest>,
        call: Write,
    ) -> Reply<proto::ResourceResponse> {
        if self.restrictions.read_only {
            return Err(Reason::Refused.because("this server runs with --read-only").into());
        }
        let (request, catalog) = (self.read(request)?, self.catalog.clone());
        let outcome = self.writes.spawn(async move { call(&*catalog, request).await }).await;
        Ok(Response::new(outcome.map_err(|_| Status::internal("the call did not finish"))??.into()))
    }
}

#[tonic::async_trait]
impl ResourceService for Service {
    async fn describe(&self, _: tonic::Request<proto::DescribeRequest>) -> Reply<proto::DescribeResponse> {
        let kinds = self.catalog.describe().await?.into_iter().map(Into::into).collect();
        Ok(Response::new(proto::DescribeResponse { kinds }))
    }

    async fn observe(
        &self,
        request: tonic::Request<proto::ResourceRequest>,
    ) -> Reply<proto::ResourceResponse> {
        Ok(Response::new(self.catalog.observe(self.read(request)?).await?.into()))
    }

    async fn late_initialize(
        &self,
        request: tonic::Request<proto::LateInitializeRequest>,
    ) -> Reply<proto::LateInitializeResponse> {
        let resource = read_resource(request.into_inner().resource)?;
        let (resource, paths) = self.catalog.late_initialize(resource).await?;
        let (resource, paths) = (write_resource(resource), write_paths(paths));
        Ok(Response::new(proto::LateInitializeResponse { resource, paths }))
    }

    async fn diff(&self, request: tonic::Request<proto::DiffRequest>) -> Reply<proto::DiffResponse> {
        let changes = self.catalog.diff(read_resource(request.into_inner().resource)?).await?;
        Ok(Response::new(proto::DiffResponse { changes: changes.into_iter().map(Into::into).collect() }))
    }

    async fn create(
        &self,
        request: tonic::Request<proto::ResourceRequest>,
    ) -> Reply<proto::ResourceResponse> {
        self.write(request, |lifecycle, request| lifecycle.create(request)).await
    }

    async fn update(
        &self,
        request: tonic::Request<proto::ResourceRequest>,
    ) -> Reply<proto::ResourceResponse> {
        self.write(request, |lifecycle, request| lifecycle.update(request)).await
    }

    async fn close(&self, request: tonic::Request<proto::ResourceRequest>) -> Reply<proto::ResourceResponse> {
        self.write(request, |lifecycle, request| lifecycle.close(request)).await
    }

    async fn delete(
        &self,
        request: tonic::Request<proto::ResourceRequest>,
    ) -> Reply<proto::ResourceResponse> {
        self.write(request, |lifecycle, request| lifecycle.delete(request)).await
    }

    async fn check_connection(
        &self,
        request: tonic::Request<proto::CheckConnectionRequest>,
    ) -> Reply<proto::CheckConnectionResponse> {
        let proto::CheckConnectionRequest { backend, connection } = request.into_inner();
        let connection = read_connection(&self.catalog, connection)?;
        self.restrictions.check(&self.catalog, &backend, &connection)?;
        let warnings = self.catalog.check_connection(&backend, connection).await?;
        Ok(Response::new(proto::CheckConnectionResponse { warnings }))
    }

    async fn list(&self, request: tonic::Request<proto::ListRequest>) -> Reply<proto::ListResponse> {
        let proto::ListRequest { backend, connection, list } = request.into_inner();
        let connection = read_connection(&self.catalog, connection)?;
        self.restrictions.check(&self.catalog, &backend, &connection)?;
        Ok(Response::new(self.catalog.list(&backend, connection, &list).await?.into()))
    }
}
