//! Storing what late-init fills in. It is a convenience, and must never get in the user's way.

use super::{
    events,
    failure::{Failure, Interruption},
    pass::Pass,
};
use crate::{
    api::{Policy, Resource, Status},
    controller::cache::hash,
    engine::Path,
    lifecycle::{Error, Observation, Reason},
};

/// Saves the draft, with its spec filled in if that is allowed.
pub async fn fill_and_save(pass: &mut Pass<'_, '_>, observation: &Observation) -> Result<(), Interruption> {
    let mut paths = Vec::new();
    if is_settled(&pass.draft, observation) && pass.draft.may(Policy::LateInitialize) {
        let filled = pass.context.lifecycle.late_initialize(pass.draft.clone()).await;
        (pass.draft, paths) = filled.map_err(Failure::of_call(events::CANNOT_SAVE, "late-initialize"))?;
    }
    let filling = hash(&pass.draft.spec.for_provider);
    if pass.memory.refused_filling == Some(filling) {
        pass.drop_unsaved_late_init();
        return pass.save().await;
    }
    record_filled(pass, paths).await?;
    let is_filled = pass.draft.spec.for_provider != pass.stored.spec.for_provider;
    match pass.save().await {
        Ok(()) => disown_spec(pass, filling).await,
        Err(Interruption::Failed(failure)) if is_filled && is_policys_refusal(&failure.error) => {
            pass.drop_unsaved_late_init();
            pass.save().await?;
            give_up(pass, filling, &failure.error).await;
            Ok(())
        }
        other => other,
    }
}

/// What shows during an operation, or before a create or a copy is finished, is not yet the server's choice.
fn is_settled(resource: &Resource, observation: &Observation) -> bool {
    let is_finished = resource.status.is_created() || !resource.may(Policy::Update);
    matches!(observation, Observation::Present(_)) && is_finished
}

/// The status is stored before the spec, since after a crash a filled field would look like one of the manifest's.
async fn record_filled(pass: &mut Pass<'_, '_>, paths: Vec<Path>) -> Result<(), Interruption> {
    let Status { managed_paths, filled_paths, .. } = &mut pass.draft.status;
    filled_paths.extend(paths.into_iter().filter(|path| managed_paths.contains(path)));
    if filled_paths.is_subset(&pass.stored.status.filled_paths) {
        return Ok(());
    }
    // The draft's managed paths must wait for the spec, or the filled fields would count as removed from it.
    let mut status = pass.stored.status.clone();
    status.filled_paths.clone_from(filled_paths);
    pass.store_status(status).await
}

/// What we have filled in belongs to nobody. While it is ours, a server-side apply that changes it conflicts,
/// and one that empties a list with a filled element is refused.
async fn disown_spec(pass: &mut Pass<'_, '_>, filling: u64) -> Result<(), Interruption> {
    if pass.context.options.read_only {
        return Ok(());
    }
    match pass.view.disown_spec().await {
        Ok(true) => Ok(()),
        Ok(false) => Err(Interruption::Outdated),
        Err(error) if is_policys_refusal(&error) => {
            give_up(pass, filling, &error).await;
            Ok(())
        }
        Err(error) => Err(Failure::of(events::CANNOT_SAVE)(error)),
    }
}

/// As an admission policy or a webhook refuses.
fn is_policys_refusal(error: &Error) -> bool {
    matches!(error.reason, Reason::InvalidSpec | Reason::Forbidden)
}

/// Until the spec would be filled differently.
async fn give_up(pass: &mut Pass<'_, '_>, filling: u64, error: &Error) {
    if pass.memory.refused_filling.replace(filling).is_none() {
        let remedy =
            "all else goes on; to end these tries, take LateInitialize out of spec.managementPolicies";
        events::warning(pass, events::CANNOT_LATE_INITIALIZE, &format!("{error}; {remedy}")).await;
    }
}
