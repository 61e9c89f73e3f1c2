//! `stowage status`: what exists, what it uses, what is wrong and what is kept. It reads the cluster, and no back end.

mod problems;
mod render;

use std::collections::BTreeMap;

use anyhow::bail;
use futures::future::join_all;
use jiff::Timestamp;
use serde_json::Value;

pub(super) use self::render::in_a_line;
use super::Output;
use crate::{
    api::{self, Conditions, DeletedResource, Resource},
    cluster::{Cluster, Collection, Key, credential},
    function::composites,
    lifecycle::{Catalog, Fact, Kind, Reading, Reason},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The default is the kubeconfig's.
    #[arg(short, long, value_parser = super::namespace)]
    namespace: Option<String>,
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    #[arg(short, long, value_enum, default_value_t = Output::Text)]
    output: Output,
}

#[derive(Default)]
struct Report {
    namespaces: BTreeMap<String, Holdings>,
    /// What could not be listed, and why.
    unread: Vec<String>,
}

/// Of one namespace.
#[derive(Default)]
struct Holdings {
    problems: Vec<Problem>,
    resources: Vec<Item>,
    kept: Vec<DeletedResource>,
}

struct Problem {
    kind: String,
    name: String,
    reason: String,
    message: String,
}

struct Item {
    kind: String,
    name: String,
    external_name: Option<String>,
    conditions: Conditions,
    facts: Vec<Fact>,
}

pub async fn run(arguments: Arguments, catalog: &Catalog) -> anyhow::Result<()> {
    let cluster = Cluster::connect().await?;
    let namespace = match arguments.all_namespaces {
        true => String::new(),
        false => arguments.namespace.unwrap_or_else(|| cluster.client().default_namespace().into()),
    };
    let kinds = catalog.kinds().iter().map(Collection::of);
    let scopes: Vec<_> = composites::names()
        .map(Collection::Composite)
        .chain(kinds)
        .chain([Collection::Deleted])
        .map(|collection| collection.key(&namespace, ""))
        .collect();
    let lists = join_all(scopes.iter().map(|scope| cluster.list(scope.collection, scope.namespace()))).await;
    if let Some(Err(error)) = lists.iter().all(Result::is_err).then(|| lists.first()).flatten() {
        bail!("{error}");
    }
    let mut report = Report::default();
    for (scope, list) in scopes.iter().zip(lists) {
        match list {
            Ok(objects) => objects.iter().flatten().for_each(|it| report.add(catalog, scope.collection, it)),
            Err(_) if cluster.lacks_group_of(scope.collection).await => {}
            Err(error) if error.reason == Reason::Forbidden => {
                report.unread.push(format!("{}: you have no right to list them", in_words(scope)));
            }
            Err(error) => report.unread.push(format!("{}: {error}", in_words(scope))),
        }
    }
    report.namespaces.retain(|name, _| namespace.is_empty() || *name == namespace);
    super::print(&match arguments.output {
        Output::Text => render::text(&report, &namespace, Timestamp::now()),
        Output::Json => render::json(&report),
    })
}

fn in_words(scope: &Key) -> String {
    match scope.collection {
        Collection::Deleted => format!("what is kept after a deletion ({scope})"),
        _ => scope.to_string(),
    }
}

impl Report {
    fn add(&mut self, catalog: &Catalog, collection: Collection, object: &Value) {
        let is_record = collection == Collection::Deleted;
        let key = collection.key_of(object);
        let home =
            if is_record { object["spec"]["resource"]["metadata"]["namespace"].as_str() } else { None };
        let holdings = self.namespaces.entry(home.unwrap_or(key.namespace()).into()).or_default();
        let (kind, name) = (collection.api_resource().kind, key.name().to_owned());
        let conditions: Conditions = api::parse("", &object["status"]["conditions"]).unwrap_or_default();
        let mut problems = problems::in_conditions(&conditions);
        match collection {
            Collection::Deleted => match DeletedResource::read(object) {
                Ok(record) if record.is_forgotten() => problems.clear(),
                Ok(record) => holdings.kept.push(record),
                Err(invalid) => problems = vec![(Reason::InvalidSpec.name().into(), invalid.to_string())],
            },
            _ => {
                let resource = api::parse::<Resource>("", object).ok();
                let managed = resource.as_ref().and_then(|it| Some((catalog.kind_of(it).ok()?, it)));
                let facts = managed.map(|(kind, resource)| facts_of(kind, resource)).unwrap_or_default();
                problems
                    .extend(managed.into_iter().flat_map(|(_, it)| problems::beyond_conditions(it, &facts)));
                let external_name = resource.as_ref().and_then(Resource::external_name).map(Into::into);
                holdings.resources.push(Item {
                    kind: kind.clone(),
                    name: name.clone(),
                    external_name,
                    conditions,
                    facts,
                });
            }
        }
        let problem = |(reason, message)| Problem { kind: kind.clone(), name: name.clone(), reason, message };
        holdings.problems.extend(problems.into_iter().map(problem));
    }
}

fn facts_of(kind: &Kind, resource: &Resource) -> Vec<Fact> {
    let Some(seen) = &resource.status.at_provider else { return Vec::new() };
    // A first password is as old as its resource.
    let record = credential::record_of(kind, resource).filter(|record| !record.id.is_empty());
    let changed =
        record.and_then(|it| it.changed_at.or(Some(resource.metadata.creation_timestamp.as_ref()?.0)));
    let age = changed.map(|time| Fact { name: "passwordSet", reading: Reading::Time(time) });
    let host = resource.status.references.values().find(|it| it.namespace != resource.namespace());
    let host = host.map(|it| Fact::words("guestOf", &it.namespace));
    (kind.about.facts)(seen).into_iter().chain(age).chain(host).collect()
}
