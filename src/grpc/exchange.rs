//! The request and the reply of the five calls that reach a back end, as messages and back.

use std::time::Duration;

use serde_json::json;

use super::{
    convert::{read_resource, write_paths, write_resource},
    json,
    proto::{self, resource_request, resource_response},
};
use crate::{
    api::{self},
    engine::Path,
    lifecycle::{
        Borrowed, Catalog, Connection, Credential, CredentialValue, Error, Former, Observation, Offer,
        Outcome, Predecessor, Readiness, Request, Result, State, Tag, Warning,
    },
};

pub fn read_connection(catalog: &Catalog, connection: Option<proto::Connection>) -> Result<Connection> {
    let proto::Connection { config, secrets } = connection.unwrap_or_default();
    let config = config.ok_or_else(|| Error::invalid("connection.config", "is required"))?;
    let config = api::parse("connection.config", &json::from_struct("connection.config", &config)?)?;
    catalog.check_config("connection.config", &config)?;
    let mut own = catalog.kinds().iter().filter_map(|kind| kind.about.credential.as_ref());
    if let Some(rule) = own.find(|rule| secrets.contains_key(rule.name)) {
        let path = format!("connection.secrets.{}", rule.name);
        return Err(Error::invalid(
            &path,
            "is not taken here; send it as the request's given, with any fixed salt",
        ));
    }
    let further = catalog.backend_names().into_iter().flat_map(|backend| catalog.further_secrets(backend));
    let known: Vec<_> = [Connection::CREDENTIALS].into_iter().chain(further.map(|it| it.name)).collect();
    if secrets.keys().any(|name| !known.contains(&name.as_str())) {
        let borrowed = Vec::from_iter(catalog.borrowed_names()).join(" or ");
        let problem = format!("may hold only {}, and for a resource {borrowed}", known.join(", "));
        return Err(Error::invalid("connection.secrets", problem));
    }
    Ok(Connection::new(config, secrets.into_iter().map(|(name, value)| (name, value.into())).collect()))
}

pub fn write_connection(
    Connection { config, credentials, further_secrets }: Connection,
) -> proto::Connection {
    let secrets =
        credentials.map(|value| (Connection::CREDENTIALS.into(), value)).into_iter().chain(further_secrets);
    proto::Connection {
        config: Some(json::to_struct(&json!(config))),
        secrets: secrets.map(|(name, value)| (name, value.bytes().into())).collect(),
    }
}

fn take_borrowed(catalog: &Catalog, connection: &mut proto::Connection) -> Option<Borrowed> {
    let entry = catalog.borrowed_names().into_iter().find_map(|name| connection.secrets.remove_entry(name));
    entry.map(|(name, value)| Borrowed::Lent { name, value: value.into() })
}

pub fn read_request(catalog: &Catalog, mut request: proto::ResourceRequest) -> Result<Request> {
    let borrowed = request.connection.as_mut().and_then(|it| take_borrowed(catalog, it)).unwrap_or_default();
    let resource = read_resource(request.resource)?;
    let connection = read_connection(catalog, request.connection)?;
    let credential = match request.credential {
        None => Offer::None,
        Some(resource_request::Credential::Given(given)) => Offer::Given(given.into()),
        Some(resource_request::Credential::Generated(held)) => Offer::Generated {
            staged: held.staged.map(Into::into),
            published: held.published.map(Into::into),
        },
    };
    Ok(Request {
        credential,
        borrowed,
        max_age: read_duration(request.max_age).unwrap_or_default(),
        is_untouched: request.untouched,
        former: request.former.map(|it| Former { namespace: it.namespace, external_name: it.external_name }),
        kept_names: request.kept_names,
        ended_logins: request.ended_logins,
        taken_claims: request.taken_claims,
        motive: request.cause.parse().unwrap_or_default(),
        ..Request::new(resource, connection)
    })
}

impl From<Request> for proto::ResourceRequest {
    fn from(request: Request) -> Self {
        let mut connection = write_connection(request.connection);
        if let Borrowed::Lent { name, value } = request.borrowed {
            connection.secrets.insert(name, value.bytes().into());
        }
        let credential = match request.credential {
            Offer::None => None,
            Offer::Given(given) => Some(resource_request::Credential::Given(given.into())),
            Offer::Generated { staged, published } => {
                let held = proto::GeneratedCredential {
                    staged: staged.map(Into::into),
                    published: published.map(Into::into),
                };
                Some(resource_request::Credential::Generated(held))
            }
        };
        Self {
            resource: write_resource(request.resource),
            connection: Some(connection),
            max_age: request.max_age.try_into().ok(),
            untouched: request.is_untouched,
            former: request
                .former
                .map(|it| proto::Former { namespace: it.namespace, external_name: it.external_name }),
            kept_names: request.kept_names,
            ended_logins: request.ended_logins,
            taken_claims: request.taken_claims,
            cause: <&str>::from(request.motive).into(),
            credential,
        }
    }
}

impl From<Outcome> for proto::ResourceResponse {
    fn from(outcome: Outcome) -> Self {
        let warnings = outcome
            .warnings
            .into_iter()
            .map(|Warning { reason, message }| proto::Warning { reason, message });
        let predecessors = outcome.predecessors.into_iter();
        let mut reply = Self {
            predecessors: predecessors
                .map(|it| proto::Predecessor { external_name: it.external_name, id: it.claim })
                .collect(),
            resource: write_resource(outcome.resource),
            unfinished: matches!(outcome.observation, Observation::Partial(_)),
            credential: outcome.credential.map(|credential| match credential {
                Credential::Staged(value) => resource_response::Credential::Staged(value.into()),
                Credential::Applied(value) => resource_response::Credential::Applied(value.into()),
            }),
            sent: write_paths(outcome.sent),
            done: outcome.done,
            warnings: warnings.collect(),
            failure: outcome.failure,
            tracks_credentials: true,
            ..Self::default()
        };
        let Some(state) = outcome.observation.state().cloned() else { return reply };
        reply.exists = true;
        match state.readiness {
            Readiness::Ready => reply.ready = true,
            Readiness::NotReady(why) => reply.not_ready_because = why,
        }
        reply.connection_details =
            state.connection_details.into_iter().map(|(key, value)| (key, value.bytes().into())).collect();
        reply.chores = state.chores;
        reply.recheck_after = state.next_chore.and_then(|wait| wait.try_into().ok());
        reply.tags = state.tags.iter().map(Tag::to_string).collect();
        reply.listed = state.listed.into_iter().map(Into::into).collect();
        reply
    }
}

impl TryFrom<proto::ResourceResponse> for Outcome {
    type Error = Error;

    fn try_from(reply: proto::ResourceResponse) -> Result<Self> {
        let resource = read_resource(reply.resource)?;
        let state = reply.exists.then(|| State {
            readiness: if reply.ready {
                Readiness::Ready
            } else {
                Readiness::NotReady(reply.not_ready_because)
            },
            connection_details: reply
                .connection_details
                .into_iter()
                .map(|(key, value)| (key, value.into()))
                .collect(),
            chores: reply.chores,
            next_chore: read_duration(reply.recheck_after),
            tags: reply.tags.iter().filter_map(|tag| Tag::parse(tag)).collect(),
            listed: reply.listed.into_iter().map(Into::into).collect(),
            ..State::default()
        });
        let warnings =
            reply.warnings.into_iter().map(|proto::Warning { reason, message }| Warning { reason, message });
        let predecessors = reply.predecessors.into_iter();
        Ok(Self {
            predecessors: predecessors
                .map(|it| Predecessor { external_name: it.external_name, claim: it.id })
                .collect(),
            observation: Observation::of(state, reply.unfinished, resource.status.operation.is_some()),
            credential: reply.credential.map(|credential| match credential {
                resource_response::Credential::Staged(value) => Credential::Staged(value.into()),
                resource_response::Credential::Applied(value) => Credential::Applied(value.into()),
            }),
            sent: reply.sent.into_iter().map(Path::from).collect(),
            done: reply.done,
            warnings: warnings.collect(),
            failure: reply.failure,
            resource,
        })
    }
}

impl From<CredentialValue> for proto::Credential {
    fn from(CredentialValue { value, salt, rotated_for, turn, published_at }: CredentialValue) -> Self {
        let published_at = published_at.map(|time| time.to_string());
        Self { value: value.bytes().into(), salt, rotated_for, turn, published_at }
    }
}

impl From<proto::Credential> for CredentialValue {
    fn from(proto::Credential { value, salt, rotated_for, turn, published_at }: proto::Credential) -> Self {
        let published_at = published_at.and_then(|text| text.parse().ok());
        Self { value: value.into(), salt, rotated_for, turn, published_at }
    }
}

fn read_duration(duration: Option<prost_types::Duration>) -> Option<Duration> {
    duration?.try_into().ok()
}
