//! Storing what late-init fills in. It is a convenience, and must never get in the user's way.

use serde_json::Value;

use super::{
    events,
    failure::{Failure, Interruption},
    pass::Pass,
};
use crate::{
    api::{Policy, Resource},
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

/// A new value is recorded before the spec gets it, since after a crash it would look like one of the manifest's.
async fn record_filled(pass: &mut Pass<'_, '_>, mut new: Vec<Path>) -> Result<(), Interruption> {
    let Resource { spec, status, .. } = &mut pass.draft;
    let in_spec = |path: &Path| path.value_in(&spec.for_provider).map(Value::to_string);
    // Whoever changes or removes a filled value has taken the field over.
    status.filled_values.retain(|path, value| in_spec(path).as_ref() == Some(value));
    new.retain(|path| status.managed_paths.contains(path));
    status.filled_values.extend(new.iter().filter_map(|path| Some((path.clone(), in_spec(path)?))));
    if new.is_empty() || status.filled_values == pass.stored.status.filled_values {
        return Ok(());
    }
    // The draft's managed paths must wait for the spec, or the filled fields would count as removed from it.
    let mut early = pass.stored.status.clone();
    early.filled_values.clone_from(&status.filled_values);
    pass.store_status(early).await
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
