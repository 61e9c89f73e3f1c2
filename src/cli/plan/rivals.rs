//! Which resource would have which outside object.

use super::{
    entry::{Entry, Heading},
    live::Live,
    referents::Referents,
};
use crate::{
    api::{self, Condition, Resource},
    lifecycle::{
        Kind, Reason,
        assess::{Claim, Claims, Proposal},
    },
};

fn claims_of(kind: &Kind, resource: &Resource, live: &Live) -> Vec<Claim> {
    Claim::all_of(kind, resource, &live.backend_of(kind, resource))
}

/// The claims of the resources that have their objects, and go on meaning them.
pub fn claims_held(live: &Live, referents: &Referents) -> Claims {
    let has_its_object = |it: &Resource| {
        let has_lost = it
            .status
            .conditions
            .get(Condition::SYNCED)
            .is_some_and(|it| it.reason == Reason::Conflict.name());
        it.status.at_provider.is_some() && !has_lost && !it.is_terminating()
    };
    let held = |key, object| {
        let before = api::parse("", object).ok().filter(has_its_object)?;
        let kind = live.catalog.kind_of(&before).ok()?;
        Some(claims_of(kind, referents.get(key)?, live)).filter(|now| *now == claims_of(kind, &before, live))
    };
    let mut claims = Claims::default();
    live.objects.iter().for_each(|(key, object)| claims.keep(key, held(key, object).unwrap_or_default()));
    claims
}

/// Turns the entry into a refusal if another resource has its object.
pub fn check(entry: &mut Entry, Proposal { kind, after, .. }: &Proposal, live: &Live, claims: &mut Claims) {
    let is_looked_for = !matches!(entry.heading, Heading::Refused | Heading::Restore)
        && !after.is_paused()
        && !after.is_terminating();
    if is_looked_for && let Err(conflict) = claims.stake(&entry.key, claims_of(kind, after, live)) {
        *entry = Entry::refused(&entry.key, conflict, Vec::new());
    }
}
