//! Errors, resources, changes and kinds as messages, and back.

use tonic::{Code, Status, metadata::MetadataValue};

use super::{json, proto};
use crate::{
    api::Resource,
    engine::{Change, Impact, Path},
    lifecycle::{Description, Error, Reason, Result},
};

const REASON_KEY: &str = "stowage-reason";

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match error.reason {
            Reason::InvalidSpec => Code::InvalidArgument,
            Reason::Conflict => Code::AlreadyExists,
            Reason::Forbidden => Code::PermissionDenied,
            Reason::Busy | Reason::Unavailable => Code::Unavailable,
            _ => Code::FailedPrecondition,
        };
        // The message travels in a header, and may quote a field name of any length.
        let mut status = Self::new(code, error.message.chars().take(1000).collect::<String>());
        status.metadata_mut().insert(REASON_KEY, MetadataValue::from_static(error.reason.name()));
        status
    }
}

impl From<Status> for Error {
    /// A status without our reason came from the transport, whatever its code.
    fn from(status: Status) -> Self {
        let reason = status.metadata().get(REASON_KEY).and_then(|value| value.to_str().ok());
        match reason.and_then(|name| name.parse::<Reason>().ok()) {
            Some(reason) => reason.because(status.message()),
            None => Reason::Unavailable
                .because(format!("no answer from the lifecycle server: {}", status.message())),
        }
    }
}

pub fn read_resource(resource: Option<prost_types::Struct>) -> Result<Resource> {
    let resource = resource.ok_or_else(|| Error::invalid("resource", "is required"))?;
    Ok(Resource::from_json(json::from_struct("", &resource)?)?)
}

pub fn write_resource(resource: Resource) -> Option<prost_types::Struct> {
    Some(json::to_struct(&resource.into_json()))
}

pub fn write_paths(paths: Vec<Path>) -> Vec<String> {
    paths.iter().map(Path::to_string).collect()
}

impl From<Change> for proto::Change {
    fn from(change: Change) -> Self {
        let impact = match change.impact {
            Impact::InPlace => proto::Impact::InPlace,
            Impact::Restart => proto::Impact::Restart,
            Impact::Impossible => proto::Impact::Impossible,
        };
        Self {
            path: change.path.to_string(),
            desired: change.desired.as_ref().map(json::to_value),
            observed: change.observed.as_ref().map(json::to_value),
            impact: impact.into(),
            destructive: change.destructive,
            exposes: change.exposes,
        }
    }
}

impl TryFrom<proto::Change> for Change {
    type Error = Error;

    fn try_from(change: proto::Change) -> Result<Self> {
        let impact = match change.impact() {
            proto::Impact::InPlace => Impact::InPlace,
            proto::Impact::Restart => Impact::Restart,
            proto::Impact::Impossible | proto::Impact::Unspecified => Impact::Impossible,
        };
        let read = |value: Option<prost_types::Value>| {
            value.map(|value| json::from_value(&change.path, &value)).transpose()
        };
        let (desired, observed) = (read(change.desired)?, read(change.observed)?);
        let proto::Change { path, destructive, exposes, .. } = change;
        Ok(Self { path: path.into(), desired, observed, impact, destructive, exposes })
    }
}

impl From<Description> for proto::Kind {
    fn from(Description { api_version, kind, schema, fields, secret_keys }: Description) -> Self {
        let fields = fields.into_iter().map(|(path, rules)| proto::Field { path: path.to_string(), rules });
        Self {
            api_version,
            kind,
            schema: Some(json::to_struct(&schema)),
            fields: fields.collect(),
            secret_keys,
        }
    }
}

impl TryFrom<proto::Kind> for Description {
    type Error = Error;

    fn try_from(proto::Kind { api_version, kind, schema, fields, secret_keys }: proto::Kind) -> Result<Self> {
        let fields = fields.into_iter().map(|field| (field.path.into(), field.rules)).collect();
        let schema = json::from_struct("schema", &schema.unwrap_or_default())?;
        Ok(Self { api_version, kind, schema, fields, secret_keys })
    }
}
