//! Saying what is open that the spec is silent on. The provider neither keeps it open nor closes it.

use super::{Kind, Outcome, Warning};
use crate::{
    api::{Condition, Resource},
    engine::Change,
};

impl Kind {
    /// As the status shows them, less those that the object was born with.
    pub fn exposures(&self, resource: &Resource) -> Vec<Change> {
        let mut all = self.compare(resource, |comparison| comparison.exposures());
        all.retain(|it| !resource.status.born_open.contains(&it.to_string()));
        all
    }

    /// `is_birth` says that the object is still as the back end has made it, by its defaults or from an original.
    pub(super) fn record_exposures(&self, outcome: &mut Outcome, is_birth: bool) {
        let resource = &mut outcome.resource;
        let open = self.compare(resource, |comparison| comparison.exposures());
        let (born_open, opened): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|it| is_birth || resource.status.born_open.contains(&it.to_string()));
        let news = opened.iter().filter(|it| !resource.status.drift.contains(&it.to_string()));
        outcome.warnings.extend(news.map(|it| Warning { reason: "Exposed".into(), message: in_words(it) }));
        let lines = |changes: Vec<Change>| changes.iter().map(ToString::to_string).collect();
        (resource.status.born_open, resource.status.drift) = (lines(born_open), lines(opened));
    }
}

pub(super) fn record_doubts(resource: &mut Resource, doubts: &[Warning]) {
    let Some(first) = doubts.first() else {
        return resource.status.conditions.remove(Condition::ACCESS_VERIFIED);
    };
    let message = doubts.iter().map(|it| it.message.as_str()).collect::<Vec<_>>().join(". Also, ");
    let condition = Condition::new(Condition::ACCESS_VERIFIED, false, &first.reason, Some(message));
    resource.status.conditions.set(condition, resource.metadata.generation);
}

fn in_words(Change { path, observed, .. }: &Change) -> String {
    format!(
        "{path} has {}, which opens the data to more people than the spec asks for; set that field in spec.forProvider, \
         to keep it so or to close it",
        observed.clone().unwrap_or_default()
    )
}
