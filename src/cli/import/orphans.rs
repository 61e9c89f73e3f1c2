//! `--orphans`: what carries a mark, and has no resource.

use std::{
    collections::{HashMap, HashSet},
    iter::zip,
};

use crate::{
    api::{ConfigSpec, Resource},
    lifecycle::{Found, Owner, Standing, Survey},
};

/// `live` includes the deleted resources that await a purge. Without a namespace, marks of another cluster on the same
/// back end are listed too.
pub fn list(survey: &Survey, live: &[Resource], config: &ConfigSpec, namespace: &str) -> String {
    let owners: Vec<_> = live.iter().map(|resource| Owner::of(resource, config)).collect();
    let names_by_tag: HashMap<_, _> = zip(&owners, live)
        .flat_map(|(owner, resource)| {
            owner.tags().iter().map(|tag| ((resource.kind.as_str(), tag), resource.external_name()))
        })
        .collect();
    let names: HashSet<_> = live
        .iter()
        .filter(|it| it.status.at_provider.is_some())
        .filter_map(|it| Some((it.kind.as_str(), it.external_name()?)))
        .collect();
    let home = Owner::of_namespace(namespace, config);
    let line = |found: &Found| {
        let (marks, name) = (found.tags.as_deref()?, found.external_name.as_deref()?);
        let tag =
            marks.first().filter(|_| namespace.is_empty() || home.standing(marks) != Standing::Foreign)?;
        let mut meant = marks.iter().filter_map(|tag| names_by_tag.get(&(found.kind, tag)));
        let has_resource = meant.any(|meant| !found.may_carry_copied_tags || *meant == Some(name))
            || names.contains(&(found.kind, name));
        (!has_resource).then(|| format!("{} {name} carries the tag {tag}, and has no resource\n", found.kind))
    };
    survey
        .objects
        .iter()
        .filter_map(line)
        .chain(survey.nameless.iter().map(|note| format!("{note}\n")))
        .collect()
}
