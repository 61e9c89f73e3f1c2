//! Crossplane's `FunctionRunnerService`. What a step does not own passes through without being decoded.

use std::{collections::BTreeMap, sync::Arc};

use prost::Message;
use prost_types::{Struct, value::Kind};
use serde_json::{Value, json};
use tonic::{Request, Response, Status};

use self::proto::function_runner_service_server::FunctionRunnerService;
use super::{
    Restrictions,
    allowance::{self, Allowance},
    json,
};
use crate::{
    api::{ConfigKind, ConfigRef, DeletedResource, SecretData, VERSION},
    function::{self, Answer, Run, Severity, Wanted},
    lifecycle::{Catalog, Error, Result},
};

#[expect(clippy::enum_variant_names, reason = "the names are Crossplane's")]
pub mod proto {
    tonic::include_proto!("apiextensions.r#fn.proto.v1");
}

/// With realtime compositions this is the only timer, and `Lookup` reads what no watch covers.
const TTL: prost_types::Duration = prost_types::Duration { seconds: 60, nanos: 0 };

/// How the keys of our requirements start.
const REQUIREMENT_KEY: &str = "stowage.crossplane.io/";

/// A `google.protobuf.Struct` whose members stay encoded until they are asked for.
///
/// prost refuses a whole request if one `Struct` in it passes 33 levels, as another provider's
/// resource can when it holds a CRD. Left encoded, any depth passes through and takes no stack.
#[derive(Clone, PartialEq, Message)]
pub struct ShallowStruct {
    #[prost(btree_map = "string, bytes", tag = "1")]
    members: BTreeMap<String, Vec<u8>>,
}

impl ShallowStruct {
    fn from_json(object: &Value) -> Self {
        let members = json::to_struct(object).fields.into_iter();
        Self { members: members.map(|(name, member)| (name, member.encode_to_vec())).collect() }
    }

    /// `root` is the path by which an error names the whole.
    fn to_json(&self, root: &str, allowance: &mut Allowance) -> Result<Value> {
        let mut decoded = Struct::default();
        for name in self.members.keys() {
            decoded.fields.insert(name.clone(), self.member(root, name, allowance)?);
        }
        Ok(json::from_struct(root, &decoded)?)
    }

    /// A member that is absent has no `kind`.
    fn member(&self, root: &str, name: &str, allowance: &mut Allowance) -> Result<prost_types::Value> {
        let bytes = self.members.get(name).map(Vec::as_slice).unwrap_or_default();
        let spent = allowance.spend_on(allowance::VALUE, bytes);
        spent.map_err(|refusal| Error::invalid(&format!("{root}.{name}"), refusal))?;
        prost_types::Value::decode(bytes)
            .map_err(|_| Error::invalid(&format!("{root}.{name}"), "is malformed, or nested too deeply"))
    }

    /// Not by way of JSON, which cannot hold all that others may have put here.
    fn apply_patch(&mut self, root: &str, patch: &Value) -> Result<()> {
        for (name, new) in json::to_struct(patch).fields {
            let mut member = self.member(root, &name, &mut Allowance::default())?;
            merge(&mut member, new);
            self.members.insert(name, member.encode_to_vec());
        }
        Ok(())
    }
}

fn merge(target: &mut prost_types::Value, patch: prost_types::Value) {
    match (&mut target.kind, patch.kind) {
        (Some(Kind::StructValue(old)), Some(Kind::StructValue(new))) => {
            for (name, member) in new.fields {
                merge(old.fields.entry(name).or_default(), member);
            }
        }
        (old, new) => *old = new,
    }
}

pub struct Function {
    pub catalog: Arc<Catalog>,
    pub restrictions: Restrictions,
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
            function::run(&self.catalog, read(request)?, |it| {
                self.restrictions.check_request(&self.catalog, it)
            })
            .await
        };
        if let Err(error) = answer.await.and_then(|answer| write(answer, &mut response)) {
            response.results.push(result((Severity::Fatal, error.message)));
        }
        Ok(Response::new(response))
    }
}

fn read(request: proto::RunFunctionRequest) -> Result<Run> {
    let (observed, allowance) = (request.observed.unwrap_or_default(), &mut Allowance::default());
    let data = |credentials: proto::Credentials| {
        credentials
            .credential_data
            .unwrap_or_default()
            .data
            .into_iter()
            .map(|(key, value)| (key, value.into()))
            .collect::<SecretData>()
    };
    // Only those that Guard asked for: a Composition may have Crossplane fetch anything else.
    let required = request.required_resources.into_iter().filter(|(key, _)| key.starts_with(REQUIREMENT_KEY));
    let found = required.map(|(key, found)| {
        let objects =
            found.items.iter().filter_map(|it| Some(it.resource.as_ref()?.to_json(&key, allowance)));
        Ok((key[REQUIREMENT_KEY.len()..].to_owned(), objects.collect::<Result<_>>()?))
    });
    Ok(Run {
        found: found.collect::<Result<_>>()?,
        input: request.input.unwrap_or_default().to_json("input", allowance)?,
        composite: observed
            .composite
            .and_then(|it| it.resource)
            .unwrap_or_default()
            .to_json("composite", allowance)?,
        observed: ours_among(observed.resources, allowance)?,
        desired: ours_among(request.desired.unwrap_or_default().resources, allowance)?,
        credentials: request
            .credentials
            .into_iter()
            .map(|(name, credentials)| (name, data(credentials)))
            .collect(),
    })
}

fn ours_among(
    resources: BTreeMap<String, proto::Resource>,
    allowance: &mut Allowance,
) -> Result<BTreeMap<String, Value>> {
    let group = format!(".{}/", ConfigKind::GROUP);
    let mut ours = BTreeMap::new();
    for (key, entry) in resources {
        let resource = entry.resource.unwrap_or_default();
        // With an allowance of its own, or a resource of ours would pass for another's when the shared one is spent.
        let api_version = resource.member(&key, "apiVersion", &mut Allowance::default());
        if let Some(Kind::StringValue(api_version)) = api_version.unwrap_or_default().kind
            && api_version.contains(&group)
        {
            let manifest = resource.to_json(&key, allowance)?;
            ours.insert(key, manifest);
        }
    }
    Ok(ours)
}

fn write(answer: Answer, response: &mut proto::RunFunctionResponse) -> Result<()> {
    for (key, manifest, is_ready) in answer.resources {
        let ready = if is_ready { proto::Ready::True } else { proto::Ready::False };
        let resource = proto::Resource {
            resource: Some(ShallowStruct::from_json(&manifest)),
            ready: ready.into(),
            ..Default::default()
        };
        response.desired.get_or_insert_default().resources.insert(key, resource);
    }
    if let Some(status) = answer.status {
        let composite = response.desired.get_or_insert_default().composite.get_or_insert_default();
        composite.resource.get_or_insert_default().apply_patch("composite", &json!({"status": status}))?;
    }
    if let Some(context) = answer.context {
        response.context.get_or_insert_default().apply_patch("context", &context)?;
    }
    if !answer.wanted.is_empty() {
        let resources =
            answer.wanted.into_iter().map(|(key, it)| (format!("{REQUIREMENT_KEY}{key}"), selector(it)));
        response.requirements = Some(proto::Requirements { resources: resources.collect() });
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

fn selector(wanted: Wanted) -> proto::ResourceSelector {
    use proto::resource_selector::Match;
    let (kind, by, namespace) = match wanted {
        Wanted::Config(ConfigRef { kind, name }, namespace) => {
            (kind.name(), Match::MatchName(name), (kind == ConfigKind::ProviderConfig).then_some(namespace))
        }
        Wanted::Records(labels) => {
            (DeletedResource::KIND, Match::MatchLabels(proto::MatchLabels { labels }), None)
        }
    };
    let api_version = format!("{}/{VERSION}", ConfigKind::GROUP);
    proto::ResourceSelector { api_version, kind: kind.into(), r#match: Some(by), namespace }
}

fn result((severity, message): (Severity, String)) -> proto::Result {
    let severity = match severity {
        Severity::Fatal => proto::Severity::Fatal,
        Severity::Warning => proto::Severity::Warning,
        Severity::Normal => proto::Severity::Normal,
    };
    proto::Result { severity: severity.into(), message }
}

#[cfg(test)]
mod tests {
    use prost::encoding::{WireType, encode_key, encode_varint};

    use super::*;

    /// An encoded `Value` of lists within lists. As a tree it would overflow the stack of the test itself.
    fn nested_lists(levels: usize) -> Vec<u8> {
        let (list_value, values) = (6, 1);
        let mut reversed = Vec::new();
        for field in [values, list_value].repeat(levels) {
            let mut header = Vec::new();
            encode_key(field, WireType::LengthDelimited, &mut header);
            encode_varint(reversed.len() as u64, &mut header);
            reversed.extend(header.iter().rev());
        }
        reversed.into_iter().rev().collect()
    }

    fn beyond_json(api_version: &str) -> ShallowStruct {
        let mut object = ShallowStruct::from_json(&json!({"apiVersion": api_version, "big": 1e30}));
        object.members.insert("nan".into(), prost_types::Value::from(f64::NAN).encode_to_vec());
        object.members.insert("spec".into(), nested_lists(100_000));
        object
    }

    fn state_with(resource: ShallowStruct) -> Option<proto::State> {
        let resource = proto::Resource { resource: Some(resource), ..Default::default() };
        Some(proto::State { composite: None, resources: [("it".into(), resource)].into() })
    }

    async fn guard(resource: ShallowStruct) -> proto::RunFunctionResponse {
        let input = json!({"apiVersion": "fn.stowage.crossplane.io/v1beta1", "kind": "Guard"});
        let sent = proto::RunFunctionRequest {
            input: Some(ShallowStruct::from_json(&input)),
            observed: state_with(resource.clone()),
            desired: state_with(resource.clone()),
            context: Some(resource),
            ..Default::default()
        };
        let received = proto::RunFunctionRequest::decode(&sent.encode_to_vec()[..]).unwrap();
        let function = Function { catalog: Arc::default(), restrictions: Restrictions::default() };
        function.run_function(Request::new(received)).await.unwrap().into_inner()
    }

    #[tokio::test]
    async fn what_belongs_to_others_passes_through_at_any_depth() {
        let theirs = beyond_json("kubernetes.m.crossplane.io/v1alpha1");
        let response = guard(theirs.clone()).await;
        assert!(response.results.iter().all(|it| it.severity() != proto::Severity::Fatal));
        assert!(response.desired.unwrap().resources["it"].resource.as_ref() == Some(&theirs));
        assert!(response.context == Some(theirs));
    }

    #[tokio::test]
    async fn a_resource_of_ours_that_is_too_deep_is_a_fatal_result() {
        let response = guard(beyond_json("garage.stowage.m.crossplane.io/v1beta1")).await;
        assert_eq!(response.results[0].severity(), proto::Severity::Fatal);
        assert_eq!(response.results[0].message, "it.spec: is malformed, or nested too deeply");
    }

    #[test]
    fn a_patch_keeps_what_it_does_not_name() {
        let with_status = |status: Value| {
            let mut object = beyond_json("v1");
            object.members.insert("status".into(), json::to_value(&status).encode_to_vec());
            object
        };
        let mut object = with_status(json!({"big": 1e30, "ours": {"a": 1, "b": 1}}));
        object.apply_patch("composite", &json!({"status": {"ours": {"b": 2}, "new": [1]}})).unwrap();
        assert!(object == with_status(json!({"big": 1e30, "ours": {"a": 1, "b": 2}, "new": [1]})));
    }
}
