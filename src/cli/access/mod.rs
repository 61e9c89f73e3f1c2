//! `stowage access`: who can reach some data. The back end says who has a right, and the cluster which resource gives it.

mod inquiry;
mod neighbours;
mod render;

use std::process::ExitCode;

use anyhow::{Context, anyhow};

use self::{inquiry::Inquiry, neighbours::Neighbours};
use super::Output;
use crate::{
    api::{self, Resource},
    cluster::{Cluster, Collection, Key},
    lifecycle::{Catalog, Entrant, Kind, Route},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as bucket/photos, database/orders or databaseinstance/main.
    #[arg(value_name = "KIND/NAME")]
    resource: String,
    /// The default is the kubeconfig's.
    #[arg(short, long, value_parser = super::namespace)]
    namespace: Option<String>,
    #[arg(short, long, value_enum, default_value_t = Output::Text)]
    output: Output,
}

struct Answer {
    key: Key,
    /// Each with the resources that stand for it.
    entrants: Vec<(Entrant, Vec<Key>)>,
    /// Each with the resource whose field it is.
    routes: Vec<(Route, Key)>,
    /// The namespaces that may give themselves a way in, each with the resource that says so.
    consents: Vec<(String, Key)>,
    notes: Vec<String>,
    /// What could not be read, and why.
    unread: Vec<String>,
}

pub async fn run(arguments: Arguments, catalog: &Catalog) -> anyhow::Result<ExitCode> {
    let (kind, name) = parse(catalog, &arguments.resource)?;
    let cluster = Cluster::connect().await?;
    let namespace = arguments.namespace.unwrap_or_else(|| cluster.client().default_namespace().into());
    let key = Collection::of(kind).key(&namespace, name);
    let inquiry = Inquiry { catalog, cluster: &cluster };
    let resource = inquiry.resource(&key).await?;
    let resource = resource.with_context(|| format!("{key} does not exist; is it in another namespace?"))?;
    let answer = answer(inquiry, kind, &resource).await;
    super::print(&match arguments.output {
        Output::Text => render::text(&answer),
        Output::Json => render::json(&answer),
    })?;
    Ok(u8::from(!answer.unread.is_empty()).into())
}

/// A kind is named as kubectl takes it.
fn parse<'a>(catalog: &'a Catalog, text: &'a str) -> anyhow::Result<(&'a Kind, &'a str)> {
    let kinds = || catalog.kinds().iter().filter(|kind| kind.can_be_reached());
    let (given, name) = text.split_once('/').unwrap_or_default();
    let given = given.split('.').next().unwrap_or_default();
    let is_it = |kind: &&Kind| {
        [kind.name().kind, kind.name().plural, kind.name().short]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(given))
    };
    kinds().find(is_it).zip(Some(name).filter(|name| !name.is_empty())).ok_or_else(|| {
        let forms: Vec<_> = kinds().map(|kind| format!("{}/NAME", kind.name().kind.to_lowercase())).collect();
        anyhow!("KIND/NAME: must be one of {}", forms.join(", "))
    })
}

async fn answer(inquiry: Inquiry<'_>, kind: &Kind, resource: &Resource) -> Answer {
    let key = |kind, it: &Resource| Collection::of(kind).key(it.namespace(), it.name());
    let (entrants, routes, consents, notes, unread) = Default::default();
    let mut answer = Answer { key: key(kind, resource), entrants, routes, consents, notes, unread };
    let neighbours = Neighbours::read(&inquiry, kind, resource, &mut answer.unread).await;
    let parent = neighbours.parent();

    // Whoever gets to the parent or to a replica of it can sign in there, so their routes count too.
    let places = [(kind, resource)].into_iter().chain(parent).chain(neighbours.replicas());
    for (kind, place) in places {
        let is_subject = key(kind, place) == answer.key;
        let lender = is_subject.then(|| parent.unwrap_or((kind, place)));
        let mut reach = inquiry.reach(kind, place, lender).await.unwrap_or_else(|error| {
            answer.unread.push(format!(
                "the back end of {}, so what was granted by hand is missing: {error}",
                key(kind, place)
            ));
            neighbours.reach_by_status(kind, place)
        });
        answer.routes.extend(reach.routes.into_iter().map(|route| (route, key(kind, place))));
        answer.consents.extend(api::admitted_namespaces(place).map(|name| (name.into(), key(kind, place))));
        let has_no_resource =
            |name: &&String| neighbours.replicas().all(|(_, it)| it.external_name() != Some(name));
        let unknown = reach.replicas.iter().filter(has_no_resource);
        answer
            .unread
            .extend(unknown.map(|name| format!("the networks of the replica {name}, which has no resource")));
        if is_subject {
            answer.entrants = reach.entrants.into_iter().map(|entrant| neighbours.explain(entrant)).collect();
            answer.unread.append(&mut reach.unread);
        }
    }
    answer.notes = inquiry.warnings_of_config(kind, resource).await;
    answer.notes.extend(
        resource
            .is_terminating()
            .then(|| "the resource has been deleted, and its data is still there".into()),
    );
    answer
}
