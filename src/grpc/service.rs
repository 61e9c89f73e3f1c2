//! `stowage.v1.ResourceService`, in front of a lifecycle.

use clap::ValueEnum;
use futures::future::BoxFuture;
use tokio_util::task::TaskTracker;
use tonic::{Response, Status};

use super::{
    convert::{read_connection, read_resource, write_paths, write_resource},
    proto::{self, resource_service_server::ResourceService},
};
use crate::{
    api::Backend,
    lifecycle::{self, Connection, Error, Lifecycle, Local, Outcome, Reason, Request},
};

type Reply<T> = Result<Response<T>, Status>;
type Write = for<'a> fn(&'a dyn Lifecycle, Request) -> BoxFuture<'a, lifecycle::Result<Outcome>>;

/// What callers may not do, whatever credentials they bring.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub read_only: bool,
    pub allow_injected_identity: bool,
}

impl Limits {
    pub fn admit(self, lifecycle: &Local, request: &Request) -> lifecycle::Result<()> {
        self.check(lifecycle.kind_of(&request.resource)?.about.backend, &request.connection)
    }

    fn check(self, backend: Backend, connection: &Connection) -> lifecycle::Result<()> {
        if connection.config.uses_injected_identity(backend) && !self.allow_injected_identity {
            let refusal = "this server lends its own identity only with --allow-injected-identity";
            return Err(Reason::Forbidden.because(refusal));
        }
        Ok(())
    }
}

pub struct Service {
    pub lifecycle: Local,
    pub limits: Limits,
    pub writes: TaskTracker,
}

impl Service {
    fn admit(&self, request: tonic::Request<proto::ResourceRequest>) -> lifecycle::Result<Request> {
        let request = Request::try_from(request.into_inner())?;
        self.limits.admit(&self.lifecycle, &request)?;
        Ok(request)
    }

    /// Runs in a task of its own, because tonic drops a handler whose caller has gone.
    async fn write(
        &self,
        request: tonic::Request<proto::ResourceRequest>,
        call: Write,
    ) -> Reply<proto::ResourceResponse> {
        if self.limits.read_only {
            return Err(Reason::Refused.because("this server runs with --read-only").into());
        }
        let (request, lifecycle) = (self.admit(request)?, self.lifecycle);
        let outcome = self.writes.spawn(async move { call(&lifecycle, request).await }).await;
        Ok(Response::new(outcome.map_err(|_| Status::internal("the call did not finish"))??.into()))
    }
}

#[tonic::async_trait]
impl ResourceService for Service {
    async fn describe(&self, _: tonic::Request<proto::DescribeRequest>) -> Reply<proto::DescribeResponse> {
        let kinds = self.lifecycle.describe().await?.into_iter().map(Into::into).collect();
        Ok(Response::new(proto::DescribeResponse { kinds }))
    }

    async fn observe(
        &self,
        request: tonic::Request<proto::ResourceRequest>,
    ) -> Reply<proto::ResourceResponse> {
        Ok(Response::new(self.lifecycle.observe(self.admit(request)?).await?.into()))
    }

    async fn late_initialize(
        &self,
        request: tonic::Request<proto::LateInitializeRequest>,
    ) -> Reply<proto::LateInitializeResponse> {
        let resource = read_resource(request.into_inner().resource)?;
        let (resource, paths) = self.lifecycle.late_initialize(resource).await?;
        let (resource, paths) = (write_resource(resource), write_paths(paths));
        Ok(Response::new(proto::LateInitializeResponse { resource, paths }))
    }

    async fn diff(&self, request: tonic::Request<proto::DiffRequest>) -> Reply<proto::DiffResponse> {
        let changes = self.lifecycle.diff(read_resource(request.into_inner().resource)?).await?;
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
        let backend = Backend::from_str(&backend, false);
        let backend = backend.map_err(|_| Error::invalid("backend", "must be garage or sql"))?;
        let connection = read_connection(connection)?;
        self.limits.check(backend, &connection)?;
        self.lifecycle.check_connection(backend, connection).await?;
        Ok(Response::new(proto::CheckConnectionResponse {}))
    }
}
