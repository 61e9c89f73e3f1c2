//! How an apply opens data to more people, besides the fields that carry a marker: by consent, or by a new way in.

use super::Proposal;
use crate::api::{Policy, Reference, admitted_namespaces};

impl Proposal<'_> {
    /// Each in words. `is_created` says that the apply would have the outside object made.
    pub fn openings(&self, is_created: bool) -> Vec<String> {
        let (before, after) = (self.before.as_ref(), &self.after);
        let had_consent = |name: &str| {
            before.is_some_and(|it| admitted_namespaces(it).any(|old| old == "*" || old == name))
        };
        let guests = admitted_namespaces(after).filter(|name| !had_consent(name));
        let mut openings: Vec<_> = guests
            .map(|name| {
                if name == "*" {
                    "admit every namespace".into()
                } else {
                    format!("admit the namespace {name}")
                }
            })
            .collect();
        let heir = after.move_to().filter(|_| before.is_none_or(|it| it.move_to() != after.move_to()));
        openings.extend(heir.map(|name| format!("let the namespace {name} take it over")));

        let is_cut_over = |it: &Reference| {
            let may_write = after.may(Policy::Create) || after.may(Policy::Update);
            may_write && before.is_some_and(|before| it.given_in(&before.spec) != it.given_in(&after.spec))
        };
        if let Some(reference) = self.kind.way_into().filter(|it| is_created || is_cut_over(it)) {
            let given = reference.given_in(&after.spec);
            openings.push(match given.as_str().or(given["name"].as_str()) {
                Some(name) => format!("give access to the {} {name}", reference.target),
                None => "give access".into(),
            });
        }
        openings
    }
}
