//! Storing what late-init fills in. It is a convenience, and must never get in the user's way.

use super::{
    events,
    failure::{Failure, Interruption},
    filled,
    pass::Pass,
};
use crate::{
    api::{Policy, Resource, annotation},
    controller::cache::hash,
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
        return save_unfilled(pass).await;
    }
    paths.retain(|path| pass.draft.status.managed_paths.contains(path));
    filled::annotate(&mut pass.draft, paths);
    let is_filled = pass.draft.spec.for_provider != pass.stored.spec.for_provider
        || pass.draft.annotation(annotation::FILLED) != pass.stored.annotation(annotation::FILLED);
    match pass.save().await {
        Ok(()) => {
            filled::copy_to_status(&mut pass.draft);
            disown_spec(pass, filling).await
        }
        Err(Interruption::Failed(failure)) if is_filled && is_policys_refusal(&failure.error) => {
            save_unfilled(pass).await?;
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

/// The annotation that lists filled values stays as it is stored, since the policy may be refusing just that.
async fn save_unfilled(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    pass.drop_unsaved_late_init();
    pass.draft.set_annotation(annotation::FILLED, pass.stored.annotation(annotation::FILLED).map(Into::into));
    pass.save().await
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
