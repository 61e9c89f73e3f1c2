//! Making a call's outcome the cluster's: its status, its Secret, its name and its late-init.

use tokio::time::Instant;

use super::{
    credential, events,
    failure::{Failure, Interruption},
    gather::Inputs,
    late_init, leaving, lock,
    pass::Pass,
    rivals, secret, status,
};
use crate::lifecycle::{
    Credential, Observation, Outcome, Readiness, Reason,
    assess::{Assessment, Knowledge, assess},
};

/// Gives what was observed, and what is to be done about it.
pub async fn absorb(
    pass: &mut Pass<'_, '_>,
    inputs: &mut Inputs,
    outcome: Outcome,
) -> Result<(Observation, Assessment), Interruption> {
    let outcome = rivals::settle(pass, inputs, outcome).await?;
    let Outcome { resource, observation, credential, warnings, failure, .. } = outcome;
    let needs_lock = credential::is_new(pass, credential.as_ref()).await;
    pass.draft.status = resource.status;
    if needs_lock? {
        lock::take(pass).await?;
    }
    if let Some(Credential::Staged(new)) = &credential {
        credential::stage(pass, &mut inputs.credential, new).await?;
    }
    for warning in warnings {
        events::warning(pass, &warning.reason, &warning.message).await;
    }
    if !pass.draft.is_terminating() {
        // The Secret comes first: a rotation changes the external name, and takes the stored name to mean that the
        // Secret has switched.
        if let Some(state) = observation.state() {
            secret::publish(pass, &mut inputs.credential, state, credential.as_ref()).await?;
        }
        pass.draft.metadata.annotations = resource.metadata.annotations;
        leaving::annotate(pass);
        if observation.state().is_some() {
            pass.add_finalizer();
            // An object that is being taken over may still be closed, and the spec must not take that for a wish.
            match inputs.former {
                Some(_) => pass.save().await?,
                None => late_init::fill_and_save(pass, &observation).await?,
            }
        }
    }
    // Only now, since a rotation that cannot be published would otherwise be looked at again every second.
    let next_chore = observation.state().and_then(|state| state.next_chore);
    pass.memory.next_chore = next_chore.and_then(|wait| Instant::now().checked_add(wait));
    let assessment = diff_and_assess(pass, inputs, &observation).await?;
    tracing::debug!(
        observation = observation.name(),
        changes = ?assessment.changes.iter().map(|it| it.change.to_string()).collect::<Vec<_>>(),
        chores = ?observation.state().map(|state| &state.chores),
        "observed"
    );
    tracing::debug!(decision = ?assessment.action, "decided");
    pass.is_published = observation.state().is_some_and(|state| state.readiness == Readiness::Ready);
    status::set_readiness(&mut pass.draft, &observation);
    match failure {
        Some(text) => Err(Failure::of(events::CANNOT_UPDATE)(Reason::Refused.because(text))),
        None => Ok((observation, assessment)),
    }
}

async fn diff_and_assess(
    pass: &Pass<'_, '_>,
    inputs: &Inputs,
    observation: &Observation,
) -> Result<Assessment, Interruption> {
    let changes = match observation.state() {
        Some(_) => pass.context.lifecycle.diff(pass.draft.clone()).await,
        None => Ok(Vec::new()),
    };
    let changes = changes.map_err(Failure::of_call(events::CANNOT_OBSERVE, "diff"))?;
    let resource = Some(&pass.draft);
    Ok(assess(
        &inputs.situation(pass),
        resource,
        resource,
        Knowledge::Observed { observation, diff: &changes },
    ))
}
