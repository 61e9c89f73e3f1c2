//! Crossplane's `FunctionRunnerService`. What a step does not own passes through without being decoded.

use std::collections::BTreeMap;

use prost_types::{Struct, value::Kind};
use serde_json::{Value, json};
use tonic::{Request, Response, Status};

use self::proto::function_runner_service_server::FunctionRunnerService;
use super::{Limits, json};
use crate::{
    api::{ConfigKind, SecretData},
    function::{self, Answer, Run, Severity},
    lifecycle::{Local, Result},
};

#[expect(clippy::enum_variant_names, reason = "the names are Crossplane's")]
pub mod proto {
    tonic::include_proto!("apiextensions.r#fn.proto.v1");
}

/// With realtime compositions this is the only timer, and `Lookup` reads what no watch covers.
const TTL: prost_types::Duration = prost_types::Duration { seconds: 60, nanos: 0 };

pub struct Function {
    pub lifecycle: Local,
    pub limits: Limits,
}

#[tonic::async_trait]
impl FunctionRunnerService for Function {
    async fn run_function(
        &self,
        request: Request<proto::RunFunctionRequest>,
    ) -> Result<Response<proto::RunFunctionResponse>, Status> {
        let mut request = request.into_inner();
        let mut response = proto::RunFunctionResponse {
            meta: Some(proto::ResponseMeta {
                tag: request.meta.take().unwrap_or_default().tag,
                ttl: Some(TTL),
            }),
            desired: request.desired.clone(),
            context: request.context.take(),
            ..Default::default()
        };
        let answer =
            async { function::run(&self.lifecycle, read(request)?, |it| self.limits.admit(it)).await };
        write(answer.await.unwrap_or_else(Answer::fatal), &mut response);
        Ok(Response::new(response))
    }
}

fn read(request: proto::RunFunctionRequest) -> Result<Run> {
    let observed = request.observed.unwrap_or_default();
    let data = |credentials: proto::Credentials| {
        credentials
            .credential_data
            .unwrap_or_default()
            .data
            .into_iter()
            .map(|(key, value)| (key, value.into()))
            .collect::<SecretData>()
    };
    Ok(Run {
        input: json::from_struct("input", request.input.unwrap_or_default())?,
        composite: json::from_struct(
            "composite",
            observed.composite.and_then(|it| it.resource).unwrap_or_default(),
        )?,
        observed: ours_among(observed.resources)?,
        desired: ours_among(request.desired.unwrap_or_default().resources)?,
        credentials: request
            .credentials
            .into_iter()
            .map(|(name, credentials)| (name, data(credentials)))
            .collect(),
    })
}

fn ours_among(resources: BTreeMap<String, proto::Resource>) -> Result<BTreeMap<String, Value>> {
    let is_ours = |resource: &Struct| match resource.fields.get("apiVersion").and_then(|it| it.kind.as_ref())
    {
        Some(Kind::StringValue(api_version)) => api_version.contains(&format!(".{}/", ConfigKind::GROUP)),
        _ => false,
    };
    let ours = resources.into_iter().filter_map(|(key, it)| Some((key, it.resource.filter(is_ours)?)));
    ours.map(|(key, resource)| Ok((key.clone(), json::from_struct(&key, resource)?))).collect()
}

/// Lays `patch` over `target`, leaving every other field as it came.
fn merge(target: &mut Struct, patch: Struct) {
    for (name, value) in patch.fields {
        match (target.fields.get_mut(&name).and_then(|old| old.kind.as_mut()), value.kind) {
            (Some(Kind::StructValue(old)), Some(Kind::StructValue(new))) => merge(old, new),
            (_, kind) => drop(target.fields.insert(name, prost_types::Value { kind })),
        }
    }
}

fn write(answer: Answer, response: &mut proto::RunFunctionResponse) {
    for (key, manifest, is_ready) in answer.resources {
        let ready = if is_ready { proto::Ready::True } else { proto::Ready::False };
        let resource = proto::Resource {
            resource: Some(json::to_struct(manifest)),
            ready: ready.into(),
            ..Default::default()
        };
        response.desired.get_or_insert_default().resources.insert(key, resource);
    }
    if let Some(status) = answer.status {
        let composite = response.desired.get_or_insert_default().composite.get_or_insert_default();
        merge(composite.resource.get_or_insert_default(), json::to_struct(json!({"status": status})));
    }
    if let Some(context) = answer.context {
        merge(response.context.get_or_insert_default(), json::to_struct(context));
    }
    response.results.extend(answer.results.into_iter().map(|(severity, message)| {
        let severity = match severity {
            Severity::Fatal => proto::Severity::Fatal,
            Severity::Warning => proto::Severity::Warning,
            Severity::Normal => proto::Severity::Normal,
        };
        proto::Result { severity: severity.into(), message }
    }));
    response.conditions.extend(answer.condition.map(|condition| {
        let status = if condition.status == "True" {
            proto::Status::ConditionTrue
        } else {
            proto::Status::ConditionFalse
        };
        proto::Condition {
            r#type: condition.name,
            status: status.into(),
            reason: condition.reason,
            message: condition.message,
        }
    }));
}
