//! Two resources for one outside object: the one whose tag it carries stands, and otherwise the older.

use super::{Pass, references::resolve};
use crate::{
    api::{self, Resource},
    cluster::Key,
    controller::{lanes::Priority, store::hash, worker::address_of},
    lifecycle::{Kind, Outcome, Owner, Reason, Result, Standing},
};

/// Equal for resources that would manage the same object, if they use the same back end. It includes the
/// namespace that the object, or its parent, belongs to, so nobody can contest one without consent.
pub fn claim_of(kind: &Kind, resource: &Resource) -> Option<u64> {
    let parent =
        kind.about.references.first().and_then(|reference| Kind::referent(resource, reference.field));
    let namespace = parent.as_ref().map_or(resource.namespace(), |parent| &parent.namespace);
    Some(hash((kind.about.kind, namespace, (kind.about.claim)(resource)?)))
}

impl Pass<'_> {
    pub(super) fn check_rivals(&mut self, seen: &Outcome) -> Result<()> {
        let Some(claim) = claim_of(self.kind, &seen.resource) else { return Ok(()) };
        let candidates = self.context.store.claim(self.key, claim);
        let config = self.connection.config.clone();
        let rank = |resource: &Resource| {
            let lacks_tag = Owner::of(resource, &config).standing(&seen.tags) != Standing::Own;
            let created = resource.metadata.creation_timestamp.as_ref().map(|time| time.0);
            // Within one second, the one that has been served is taken for the older.
            let is_new = resource.status.at_provider.is_none() && resource.status.operation.is_none();
            (lacks_tag, created, is_new, resource.namespace().to_owned(), resource.name().to_owned())
        };
        let own_rank = rank(&self.stored);
        for key in candidates {
            if self.live_rival(&key, claim).is_some_and(|rival| rank(&rival) < own_rank) {
                let problem =
                    format!("{key} already manages the same external resource; delete one of the two");
                return Err(Reason::Conflict.because(problem));
            }
        }
        Ok(())
    }

    /// The candidate, if its references still lead where its status says.
    fn live_rival(&mut self, key: &Key, claim: u64) -> Option<Resource> {
        let object = self.context.store.get(key, self.reads, Priority::Urgent).ok()??;
        let mut rival: Resource = api::parse("", &object).ok()?;
        for reference in self.kind.about.references {
            match resolve(self.context, self.reads, &rival, reference) {
                Ok(Some(value)) => drop(rival.status.references.insert(reference.field.into(), value)),
                Err(error) if error.reason == Reason::NotAllowed => return None,
                // Without a live referent, what it last resolved to counts in its own namespace only.
                _ => {
                    let home = rival.namespace().to_owned();
                    rival
                        .status
                        .references
                        .entry(reference.field.into())
                        .and_modify(|it| it.namespace = home);
                }
            }
        }
        let is_same_backend = address_of(self.context, self.kind, key)
            == self.connection.config.address(self.kind.about.backend);
        // A neighbour that has staked its claim in a pass may not have stored its status yet.
        (is_same_backend
            && claim_of(self.kind, &rival)
                .map_or(key.namespace() == self.key.namespace(), |other| other == claim))
        .then_some(rival)
    }
}
