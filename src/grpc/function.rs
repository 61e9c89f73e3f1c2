//! Crossplane's `FunctionRunnerService`. What a step does not own passes through without being decoded.

use std::collections::BTreeMap;

use prost::Message;
use prost_types::{Struct, value::Kind};
use serde_json::{Value, json};
use tonic::{Request, Response, Status};

use self::proto::function_runner_service_server::FunctionRunnerService;
use super::{Limits, json};
use crate::{
    api::{ConfigKind, SecretData},
    function::{self, Answer, Run, Severity},
    lifecycle::{Error, Local, Result},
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
        let answer = async {
            function::run(&self.lifecycle, read(request)?, |it| self.limits.admit(&self.lifecycle, it)).await
        };
        if let Err(error) = answer.await.and_then(|answer| write(answer, &mut response)) {
            response.results.push(result((Severity::Fatal, error.message)));
        }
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
        input: json::from_struct("input", &request.input.unwrap_or_default())?,
        composite: json::from_struct(
            "composite",
            &observed.composite.and_then(|it| it.resource).unwrap_or_default(),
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
    let group = format!(".{}/", ConfigKind::GROUP);
    let is_ours = |resource: &Vec<u8>| {
        json::member(resource, "apiVersion")
            .is_some_and(|it| it.as_str().is_some_and(|it| it.contains(&group)))
    };
    let ours = resources.into_iter().filter_map(|(key, it)| Some((key, it.resource.filter(is_ours)?)));
    ours.map(|(key, resource)| Ok((key.clone(), json::from_struct(&key, &resource)?))).collect()
}

/// Lays `patch` over an encoded `Struct`. Not by way of JSON, which cannot hold all that others may have put there.
fn lay_over(target: &mut Vec<u8>, patch: &Value) -> Result<()> {
    let decode = |bytes: &[u8]| {
        Struct::decode(bytes).map_err(|_| {
            Error::invalid("the desired composite or the context", "is malformed, or nested too deeply")
        })
    };
    let mut merged = decode(target)?;
    merge(&mut merged, decode(&json::to_struct(patch))?);
    *target = merged.encode_to_vec();
    Ok(())
}

fn merge(target: &mut Struct, patch: Struct) {
    for (name, value) in patch.fields {
        match (target.fields.get_mut(&name).and_then(|old| old.kind.as_mut()), value.kind) {
            (Some(Kind::StructValue(old)), Some(Kind::StructValue(new))) => merge(old, new),
            (_, kind) => drop(target.fields.insert(name, prost_types::Value { kind })),
        }
    }
}

fn write(answer: Answer, response: &mut proto::RunFunctionResponse) -> Result<()> {
    for (key, manifest, is_ready) in answer.resources {
        let ready = if is_ready { proto::Ready::True } else { proto::Ready::False };
        let resource = proto::Resource {
            resource: Some(json::to_struct(&manifest)),
            ready: ready.into(),
            ..Default::default()
        };
        response.desired.get_or_insert_default().resources.insert(key, resource);
    }
    if let Some(status) = answer.status {
        let composite = response.desired.get_or_insert_default().composite.get_or_insert_default();
        lay_over(composite.resource.get_or_insert_default(), &json!({"status": status}))?;
    }
    if let Some(context) = answer.context {
        lay_over(response.context.get_or_insert_default(), &context)?;
    }
    response.results.extend(answer.results.into_iter().map(result));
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
    Ok(())
}

fn result((severity, message): (Severity, String)) -> proto::Result {
    let severity = match severity {
        Severity::Fatal => proto::Severity::Fatal,
        Severity::Warning => proto::Severity::Warning,
        Severity::Normal => proto::Severity::Normal,
    };
    proto::Result { severity: severity.into(), message }
}
