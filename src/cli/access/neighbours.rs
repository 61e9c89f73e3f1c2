//! The resources around the one that is asked about: its parent, that one's replicas, and whatever may be a way in.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;

use super::inquiry::Inquiry;
use crate::{
    api::{self, DeletedResource, LoginState, Logins, Policy, Resource},
    cli::status,
    cluster::{Collection, Key},
    lifecycle::{Entrant, Kind, Reach},
};

type Neighbour<'a> = (&'a Kind, &'a Resource);

pub struct Neighbours<'a> {
    subject: Neighbour<'a>,
    /// Those that were last seen at the same back end.
    live: Vec<(&'a Kind, Resource)>,
    kept: Vec<(&'a Kind, DeletedResource)>,
}

fn backend_of(resource: &Resource) -> Option<&str> {
    resource.status.last_seen.as_ref()?.place.backend.as_deref()
}

impl<'a> Neighbours<'a> {
    pub async fn read(
        inquiry: &Inquiry<'a>,
        kind: &'a Kind,
        resource: &'a Resource,
        unread: &mut Vec<String>,
    ) -> Self {
        let mut neighbours = Self { subject: (kind, resource), live: Vec::new(), kept: Vec::new() };
        let is_near = |other: &Resource| backend_of(other) == backend_of(resource);
        let referents = resource.status.references.values().map(|it| it.namespace.as_str());
        let namespaces: BTreeSet<_> =
            referents.chain([resource.namespace()]).filter(|it| api::is_namespace(it)).collect();
        let mut hidden = Vec::new();
        let is_target = |it: &Kind| {
            it.can_be_reached() && kind.about.references.iter().any(|to| to.target == it.name().kind)
        };
        let matters = |it: &&Kind| it.way_into().is_some() || is_target(it);
        for other in inquiry
            .catalog
            .kinds()
            .iter()
            .filter(|it| it.name().backend == kind.name().backend)
            .filter(matters)
        {
            let (objects, is_whole) = list(inquiry, Collection::of(other), &namespaces).await;
            let parsed = objects.iter().filter_map(|object| api::parse::<Resource>("", object).ok());
            neighbours.live.extend(parsed.filter(is_near).map(|it| (other, it)));
            hidden.extend((!is_whole).then_some(other.name().plural));
        }
        let records = inquiry.cluster.list(Collection::Deleted, "").await;
        unread.extend(
            records
                .is_err()
                .then(|| "deletedresources, so a login that is locked and kept shows as working".into()),
        );
        for record in DeletedResource::all_in(records.iter().flatten().flatten()) {
            let kind = inquiry.catalog.kind_of(record.resource()).ok().filter(|_| is_near(record.resource()));
            neighbours.kept.extend(kind.map(|kind| (kind, record)));
        }
        if !hidden.is_empty() {
            unread.push(format!(
                "{} in other namespaces, so a way in may have a resource that is not shown",
                hidden.join(" and ")
            ));
        }
        neighbours
    }

    fn all(&self) -> impl Iterator<Item = Neighbour<'_>> {
        self.live.iter().map(|(kind, resource)| (*kind, resource))
    }

    pub fn parent(&self) -> Option<Neighbour<'_>> {
        let (kind, resource) = self.subject;
        let reference = kind.about.references.iter().find(|it| it.is_parent())?;
        let place = resource.referent(reference.field)?;
        self.all().find(|(kind, it)| {
            kind.name().kind == reference.target
                && (it.namespace(), it.external_name()) == (&place.namespace, Some(&place.value))
                && api::admits(it, resource.namespace())
        })
    }

    /// What follows the subject or its parent, and holds no data of its own.
    pub fn replicas(&self) -> impl Iterator<Item = Neighbour<'_>> {
        let (host_kind, host) = self.parent().unwrap_or(self.subject);
        self.all().filter(move |(kind, it)| {
            let mut origins = kind.about.references.iter().filter(|it| it.is_origin);
            kind.name() == host_kind.name()
                && !kind.holds_data(it)
                && origins.any(|origin| {
                    it.observed(origin.field).is_some_and(|name| Some(name) == host.external_name())
                })
        })
    }

    /// Adds the resources that stand for the entrant, and what the provider has done to it.
    pub fn explain(&self, mut entrant: Entrant) -> (Entrant, Vec<Key>) {
        let is_its = |kind: &Kind, resource: &Resource| {
            kind.object_of(resource).is_some_and(|claim| entrant.claims.contains(&(kind.name().kind, claim)))
        };
        let live = self.all().filter(|(kind, it)| is_its(kind, it));
        let mut keys: Vec<_> =
            live.map(|(kind, it)| Collection::of(kind).key(it.namespace(), it.name())).collect();
        let kept: Vec<_> =
            self.kept.iter().filter(|(kind, it)| keys.is_empty() && is_its(kind, it.resource())).collect();
        keys.extend(kept.iter().map(|(_, record)| Key::of_record(record)));

        let logins = Logins::of(self.parent().unwrap_or(self.subject).1);
        let is_locked = entrant
            .claims
            .iter()
            .any(|(_, id)| logins.get(id).is_some_and(|it| it.state == LoginState::Locked))
            || kept.iter().any(|(kind, it)| kind.way_into().is_some() && it.resource().may(Policy::Delete));
        entrant.ended = entrant.ended.or(is_locked.then_some("locked"));
        (entrant, keys)
    }

    /// What the cluster alone shows: the routes in the status, and the resources that are ways into the object or its parent.
    pub fn reach_by_status(&self, kind: &Kind, resource: &Resource) -> Reach {
        let own_parent = kind.about.references.iter().find(|it| it.is_parent());
        let wanted = match own_parent {
            Some(parent) => (parent.target, resource.referent(parent.field).map(|it| it.value)),
            None => (kind.name().kind, resource.external_name().map(Into::into)),
        };
        let as_entrant = |(kind, it): Neighbour| {
            let reference = kind.way_into()?;
            let place = it.referent(reference.field).map(|it| it.value);
            // Without a parent, the objects of two namespaces have nothing to do with each other.
            let is_near = place.is_some() || it.namespace() == resource.namespace();
            (is_near && (reference.target, place) == wanted && it.status.at_provider.is_some()).then_some(
                Entrant {
                    sort: "resource",
                    names: vec![it.name().into()],
                    label: None,
                    right: status::in_a_line(
                        &(kind.about.facts)(it.status.at_provider.as_ref()?),
                        Timestamp::now(),
                    ),
                    claims: vec![(kind.name().kind, kind.object_of(it)?)],
                    ended: None,
                },
            )
        };
        Reach {
            entrants: self.all().filter_map(as_entrant).collect(),
            routes: resource.status.at_provider.iter().flat_map(|seen| kind.routes(seen)).collect(),
            ..Reach::default()
        }
    }
}

/// The objects of the whole cluster, and `true`. Without that right, the objects of the readable `namespaces`, and `false`.
async fn list(
    inquiry: &Inquiry<'_>,
    collection: Collection,
    namespaces: &BTreeSet<&str>,
) -> (Vec<Value>, bool) {
    if let Ok(objects) = inquiry.cluster.list(collection, "").await {
        return (objects.unwrap_or_default(), true);
    }
    let mut objects = Vec::new();
    for namespace in namespaces {
        objects.extend(inquiry.cluster.list(collection, namespace).await.ok().flatten().unwrap_or_default());
    }
    (objects, false)
}
