//! An outside object belongs to one resource. This finds a second one before the controller has met it.

use std::{collections::HashMap, fmt::Display};

use crate::{
    api::{Resolved, Resource},
    engine::Marker,
    lifecycle::{DefaultName, Kind, Reason, Result},
};

/// The kind, the back end, and one way to say which object is meant there.
#[derive(PartialEq, Eq, Hash)]
pub struct Claim(&'static str, String, String);

impl Claim {
    /// What the status shows to be meant, and what the spec alone does, since a rival may have no status yet.
    /// `backend` is the address that its config leads to, or the config's name if that cannot be read.
    pub fn all_of(kind: &Kind, resource: &Resource, backend: &str) -> Vec<Self> {
        // A resource never abandons an object that carries its tag, so a new external name may come to nothing.
        let may_stay =
            matches!(kind.about.default_name, DefaultName::Tagged(_)) && kind.is_renamed_since_seen(resource);
        let ways = [kind.claim(resource), claim_by_spec(kind, resource).filter(|_| !may_stay)];
        ways.into_iter().flatten().map(|way| Self(kind.name().kind, backend.into(), way)).collect()
    }
}

fn claim_by_spec(kind: &Kind, resource: &Resource) -> Option<String> {
    let mut unseen = Resource { status: Default::default(), ..resource.clone() };
    let mut parents = Vec::new();
    for reference in kind.about.references.iter().filter(|it| it.is_parent()) {
        // The parent may have no outside name yet, so the name of its resource stands in.
        let given = reference.given_in(&resource.spec);
        if let Some(name) = given["name"].as_str() {
            let namespace = given["namespace"].as_str().unwrap_or(resource.namespace()).into();
            let stand_in =
                Resolved { value: format!("resource {namespace}/{name}"), namespace, resource: None };
            unseen.status.references.insert(reference.field.into(), stand_in);
        }
        parents.push(unseen.referent(reference.field)?.value);
    }
    kind.claim(&unseen).or_else(|| {
        let names: Vec<_> = parents.into_iter().chain(outside_name(kind, resource)).collect();
        (!names.is_empty()).then(|| format!("{} names {names:?}", resource.namespace()))
    })
}

/// The name that its object has or will have, unless that follows from a mark and is yet to be given.
pub fn outside_name(kind: &Kind, resource: &Resource) -> Option<String> {
    let in_a_field = || {
        let field = kind.rule.leaves().into_iter().find(|leaf| leaf.markers.contains(&Marker::NamesIt))?;
        Some(field.path.value_in(&resource.spec.for_provider)?.as_str()?.to_owned())
    };
    kind.place(resource, None).name.or_else(in_a_field)
}

/// The names of the resources that have each claim.
#[derive(Default)]
pub struct Claims(HashMap<Claim, Vec<String>>);

impl Claims {
    /// For a resource that has its object already.
    pub fn keep(&mut self, name: impl Display, claims: Vec<Claim>) {
        claims.into_iter().for_each(|claim| self.0.entry(claim).or_default().push(name.to_string()));
    }

    /// Fails if another resource was there first.
    pub fn stake(&mut self, name: impl Display, claims: Vec<Claim>) -> Result<()> {
        let name = name.to_string();
        let mut others = claims.iter().filter_map(|claim| self.0.get(claim)).filter(|it| !it.contains(&name));
        if let Some(rival) = others.find_map(|holders| holders.first()) {
            let problem = format!("{rival} already manages the same external resource; keep one of the two");
            return Err(Reason::Conflict.because(problem));
        }
        self.keep(name, claims);
        Ok(())
    }
}
