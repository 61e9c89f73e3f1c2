//! How an apply opens data to more people, besides the changes of a diff: by consent, by a new grant or login, or by
//! putting a whole spec in force.

use serde_json::Value;

use super::Proposal;
use crate::{
    api::{Policy, Reference, Resource, admitted_namespaces},
    engine::Change,
};

fn is_in_force(resource: &Resource) -> bool {
    !resource.is_paused() && (resource.may(Policy::Create) || resource.may(Policy::Update))
}

impl Proposal<'_> {
    /// Each in words, less those that the `shown` changes say already. `seen` is the `atProvider` of an object that is
    /// known to exist.
    pub fn openings(&self, seen: Option<&Value>, shown: &[Change]) -> Vec<String> {
        let (before, after, rule) = (self.before.as_ref(), &self.after, &self.kind.rule);
        let comes_into_force = is_in_force(after) && !before.is_some_and(is_in_force);
        let mut fields =
            if comes_into_force { rule.openings(&after.spec.first_values()) } else { Vec::new() };
        let open_already = seen.map(|seen| rule.openings(seen)).unwrap_or_default();
        fields.retain(|it| {
            !open_already.contains(it) && !shown.iter().any(|change| change.exposes && change.path == it.0)
        });

        let is_cut_over = |it: &Reference| {
            is_in_force(after) && before.is_some_and(|old| it.given_in(&old.spec) != it.given_in(&after.spec))
        };
        let way_in = self
            .kind
            .way_into()
            .filter(|it| comes_into_force && seen.is_none() || is_cut_over(it))
            .map(|it| {
                let given = it.given_in(&after.spec);
                let name = given.as_str().or(given["name"].as_str());
                name.map_or("give access".into(), |name| format!("give access to the {} {name}", it.target))
            });
        fields
            .iter()
            .map(|(path, value)| format!("{path}: {value}"))
            .chain(way_in)
            .chain(self.new_consent())
            .collect()
    }

    fn new_consent(&self) -> impl Iterator<Item = String> {
        let (before, after) = (self.before.as_ref(), &self.after);
        let is_new = move |name: &&str| {
            !before.is_some_and(|it| admitted_namespaces(it).any(|old| old == "*" || old == *name))
        };
        let admit = |name| {
            if name == "*" { "admit every namespace".into() } else { format!("admit the namespace {name}") }
        };
        let heir = after.move_to().filter(|_| before.is_none_or(|it| it.move_to() != after.move_to()));
        let hand_over = heir.map(|name| format!("let the namespace {name} take it over"));
        admitted_namespaces(after).filter(is_new).map(admit).chain(hand_over)
    }
}
