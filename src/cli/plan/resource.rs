//! The plan of one managed resource: gathering what the controller would know, for the same assessment.

use super::{
    entry::Entry,
    live::Live,
    referents::{Referents, Resolution},
    refresh,
    succession::Succession,
};
use crate::{
    cluster::{Config, Key, credential},
    lifecycle::{
        Observation, Outcome, Reason, Result,
        assess::{Knowledge, Proposal, Situation, assess},
    },
};

/// Fails only if no plan can be made, as when a back end does not answer.
pub async fn entry(
    key: &Key,
    proposal: &mut Proposal<'_>,
    live: &Live<'_>,
    referents: &Referents<'_>,
) -> Result<Entry> {
    use Reason::*;
    match predict(key, proposal, live, referents).await {
        Err(error) if matches!(error.reason, Forbidden | Busy | Unavailable) => Err(error),
        Err(error) => Ok(Entry::refused(key, error, proposal.edits.clone())),
        entry => entry,
    }
}

async fn predict(
    key: &Key,
    proposal: &mut Proposal<'_>,
    live: &Live<'_>,
    referents: &Referents<'_>,
) -> Result<Entry> {
    if let Some(rejection) = &proposal.rejection {
        return Err(rejection.clone());
    }
    let (kind, config_key) = (proposal.kind, Key::of_config_used_by(&proposal.after));
    // The provider reads nothing for a paused resource, so neither its config nor a referent can be wrong.
    let is_paused = proposal.after.is_paused();
    let config = match live.config(&config_key).await {
        Err(error) if is_paused && error.reason != Reason::Unavailable => None,
        config => config?,
    };
    let situation = proposal.situate(live.catalog, config.as_ref().map(|config| &config.spec));
    let mut resolution = Resolution::Resolved;
    if !is_paused {
        if let Some(config) = &config {
            check_config(config, kind.name().backend, key.namespace(), live).await?;
        }
        resolution = referents.resolve_all(kind, &mut proposal.after)?;
        // Some faults show only once it is known where the references lead.
        kind.validate(&proposal.after)?;
    }
    let succession = Succession::of(proposal, &situation, live, referents).await?;
    let outcome =
        look_outside(key, proposal, &situation, resolution, config.as_ref(), &succession, live).await?;

    let Proposal { before, after, edits, .. } = &*proposal;
    let diff = outcome.as_ref().filter(|it| it.exists()).map(|_| kind.diff(after)).unwrap_or_default();
    let known = match &outcome {
        Some(Outcome { observation, .. }) => Knowledge::Observed { observation, diff: &diff },
        None => Knowledge::Status {
            has_new_surroundings: resolution != Resolution::Resolved || live.is_edited(&config_key),
            origin: referents.origin_of(kind, after),
        },
    };
    let assessment = assess(&situation, before.as_ref(), Some(after), known);
    let mut entry = Entry::of(key, assessment, edits, before.is_none(), after.status.at_provider.is_some());
    succession.complete(&mut entry, proposal, &situation, outcome.as_ref(), live).await?;
    // A status that is presumed from other manifests shows what they ask for, even if that was never carried out.
    let seen = proposal.after.status.at_provider.as_ref().filter(|_| live.has_cluster());
    entry.openings = proposal.openings(seen, &entry.changes);
    entry.warnings.extend(outcome.into_iter().flat_map(|it| it.warnings).map(|warning| warning.message));
    Ok(entry)
}

/// What is known of the object beyond the status, if anything.
async fn look_outside(
    key: &Key,
    proposal: &mut Proposal<'_>,
    situation: &Situation<'_>,
    resolution: Resolution,
    config: Option<&Config>,
    succession: &Succession,
    live: &Live<'_>,
) -> Result<Option<Outcome>> {
    let (kind, resource) = (proposal.kind, &mut proposal.after);
    let is_seen = resource.status.at_provider.is_some();
    let why_not = match (resolution, config) {
        _ if resource.is_paused() && !(live.is_refreshing && is_seen) => return Ok(None),
        (Resolution::ToBeCreated, _) if live.is_refreshing || !is_seen => {
            resource.status.last_seen = kind.last_seen(resource);
            resource.status.at_provider = None;
            return Ok(Some(Outcome::new(resource.clone(), Observation::Absent)));
        }
        _ if !live.is_refreshing => {
            if let Some(given) = credential::given_entry(kind, resource) {
                live.skip_check(format!(
                    "whether {} exists or has changed; --refresh reads it",
                    given.secret
                ));
            }
            return Ok(None);
        }
        (Resolution::Unknown, _) | (_, None) => "what it refers to is not Ready, or cannot be read".into(),
        (_, Some(config)) => match refresh::observe(proposal, situation, config, succession, live).await {
            // A takeover marks or starts the referent first, and the back end allows more after that.
            Err(error)
                if matches!(error.reason, Reason::NotAllowed | Reason::WaitingForReference)
                    && resolution == Resolution::AfterChores =>
            {
                format!("what it refers to is changed first, and until then {error}")
            }
            outcome => return outcome.map(Some),
        },
    };
    live.skip_check(format!("{key} outside: {why_not}"));
    Ok(None)
}

async fn check_config(config: &Config, backend: &str, namespace: &str, live: &Live<'_>) -> Result<()> {
    config.secrets(live.catalog, backend)?;
    if config.selects_all() {
        return Ok(());
    }
    match live.namespace(namespace).await {
        Ok(Some(found)) if !config.selects(&found.metadata.labels.clone().unwrap_or_default()) => {
            return Err(config.not_selected());
        }
        Ok(Some(_)) => {}
        Ok(None) => {
            live.skip_check(format!("whether {} selects {namespace}, which does not exist yet", config.key))
        }
        Err(error) if error.reason == Reason::Forbidden => {
            live.skip_check(format!("whether {} selects {namespace}: {error}", config.key));
        }
        Err(error) => return Err(error),
    }
    Ok(())
}
