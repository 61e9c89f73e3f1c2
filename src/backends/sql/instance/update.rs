//! An update of an instance. It takes one operation at a time, so each call sends the first stage that has work.

use reqwest::Method;
use serde_json::{Value, json};

use super::{
    Chore, DatabaseInstance,
    logins::{self, Locked},
    mapping, networks, precheck, predecessors, refusals, root, safeguards, source, succession,
};
use crate::{
    backends::sql::cloudsql::{
        client::Request,
        operation::Length,
        wire::{CREATED_LABEL, Instance, OWNER_LABEL, SHARED_LABEL, UNFINISHED},
    },
    engine::Change,
    lifecycle::{Call, CredentialTask, Error, Plan, Result},
};

const ACTIVATION: &str = "settings.activationPolicy";

/// The requests of an update, in the order in which Google takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// A stopped instance takes no other change.
    Start,
    /// Before the password, since a move locks every login.
    Relabel,
    /// Until this, only its name says whose a copy is.
    LabelCopy,
    Promote,
    Version,
    /// Before the password, which the old policy may refuse.
    PasswordPolicy,
    Password,
    MaintenanceVersion,
    Edition,
    TheRest,
    Stop,
}

impl Stage {
    pub fn of(change: &Change, all: &[Change]) -> Self {
        let changes_edition = all.iter().any(|change| change.path.is_within("settings.edition"));
        let goes_with_edition = [
            "settings.edition",
            "settings.tier",
            "settings.dataCacheConfig",
            "settings.dataDiskType",
            "settings.dataDiskProvisionedIops",
            "settings.dataDiskProvisionedThroughput",
        ];
        match change.path.as_str() {
            ACTIVATION if change.desired == Some("NEVER".into()) => Self::Stop,
            ACTIVATION => Self::Start,
            "databaseVersion" => Self::Version,
            "maintenanceVersion" => Self::MaintenanceVersion,
            _ if change.path.is_within("settings.passwordValidationPolicy") => Self::PasswordPolicy,
            _ if changes_edition && goes_with_edition.iter().any(|field| change.path.is_within(field)) => {
                Self::Edition
            }
            _ => Self::TheRest,
        }
    }

    /// These end passwords and close networks, so an upgrade that is blocked must not hold them back.
    fn may_overtake_upgrade(self) -> bool {
        matches!(self, Self::PasswordPolicy | Self::Password | Self::TheRest)
    }
}

pub async fn send(
    found: &DatabaseInstance,
    call: &mut Call<DatabaseInstance>,
    plan: &Plan<DatabaseInstance>,
) -> Result<()> {
    let instance = &found.instance;
    let has = |chore| plan.chores.contains(&chore);
    let stage_of_chore = |chore: &Chore| match chore {
        Chore::Mark if has(Chore::FinishCopy) => Some(Stage::LabelCopy),
        Chore::Mark
        | Chore::FinishCopy
        | Chore::Safeguard
        | Chore::Signpost
        | Chore::LabelShared
        | Chore::FollowPrimary(_) => Some(Stage::TheRest),
        Chore::Start => Some(Stage::Start),
        Chore::Relabel => Some(Stage::Relabel),
        Chore::Promote => Some(Stage::Promote),
        Chore::Lock(_) => None,
    };
    let stage_of = |change: &_| Stage::of(change, &plan.changes);
    let mut stages: Vec<_> =
        plan.changes.iter().map(stage_of).chain(plan.chores.iter().filter_map(stage_of_chore)).collect();
    let keeps_sources_password = has(Chore::FinishCopy)
        && call.credential.value.is_none()
        && !source::has_own_password(call, instance).await?;
    if plan.credential == Some(CredentialTask::Set) && instance.primary().is_none() || keeps_sources_password
    {
        stages.push(Stage::Password);
    }
    let Some(stage) = clear_the_way(instance, call, plan, stages).await? else { return Ok(()) };
    let changes: Vec<_> = plan.changes.iter().filter(|change| stage_of(change) == stage).cloned().collect();
    let labels = match stage {
        Stage::Password => return root::set_password(instance, call).await,
        Stage::Promote => return promote(instance, call).await,
        Stage::Relabel => match succession::advance_move(instance, call).await? {
            None => return Ok(()),
            labels => labels,
        },
        Stage::LabelCopy => {
            Some(json!({OWNER_LABEL: call.owner.tag()?.to_string(), CREATED_LABEL: UNFINISHED}))
        }
        Stage::TheRest if has(Chore::FinishCopy) => {
            let made_from = source::made_from(instance, call).unwrap_or_default();
            Some(json!({CREATED_LABEL: source::finished_label(&made_from)}))
        }
        Stage::TheRest if has(Chore::Mark) => Some(json!({OWNER_LABEL: call.owner.tag()?.to_string()})),
        _ => None,
    };
    let mut body = mapping::patch_body(&changes);
    let more_labels =
        plan.chores.iter().filter(|_| stage == Stage::TheRest).filter_map(|chore| match chore {
            Chore::Signpost => Some(predecessors::signpost_label(instance, &call.owner)),
            Chore::LabelShared => Some(json!({SHARED_LABEL: "true"})),
            _ => None,
        });
    let labels: Vec<_> = labels.into_iter().chain(more_labels).collect();
    // A merge would drop the null that removes a label.
    for (key, value) in labels.iter().filter_map(Value::as_object).flatten() {
        body["settings"]["userLabels"][key] = value.clone();
    }
    if stage == Stage::Start {
        body["settings"]["activationPolicy"] = "ALWAYS".into();
    }
    let is_safeguarding = stage == Stage::TheRest && has(Chore::Safeguard);
    if is_safeguarding {
        json_patch::merge(&mut body, &mapping::patch_body(&safeguards::owed_after_promotion(instance, call)));
        if let Some(rules) = found.missing_sign_in_rules.clone() {
            json_patch::merge(&mut body, &rules?);
        }
    }
    if stage == Stage::TheRest {
        let stale = plan.chores.iter().filter_map(|chore| match chore {
            Chore::FollowPrimary(name) => Some(name.as_str()),
            _ => None,
        });
        networks::remove_from(instance, &stale.collect::<Vec<_>>(), &mut body);
    }
    mapping::add_tied_fields(&mut body, instance);
    patch(instance, call, body.clone())
        .await
        .map_err(|error| refusals::name_field(error, &body, &changes))?;
    call.progress.record(&changes);
    if is_safeguarding {
        // They are sent once, as at a create, in case Google takes a setting and does not show it.
        call.memory.awaits_safeguards = Some(false);
    }
    Ok(())
}

/// Gives the stage to send, unless the call has done its share with a lock or with the check before an upgrade.
async fn clear_the_way(
    instance: &Instance,
    call: &mut Call<DatabaseInstance>,
    plan: &Plan<DatabaseInstance>,
    stages: Vec<Stage>,
) -> Result<Option<Stage>> {
    let first = stages.iter().copied().min();
    if lock_first(instance, call, plan, first).await? {
        return Ok(None);
    }
    if instance.is_stopped() && first.is_some_and(|stage| stage != Stage::Start) {
        return Err(Error::invalid_field(ACTIVATION, "must be ALWAYS: a stopped instance takes no change"));
    }
    if first != Some(Stage::Version) {
        return Ok(first);
    }
    let blocker = match precheck::allows_upgrade(instance, call).await {
        Ok(is_allowed) => return Ok(first.filter(|_| is_allowed)),
        Err(blocker) => blocker,
    };
    let next = stages.into_iter().filter(|stage| stage.may_overtake_upgrade()).min().ok_or(blocker)?;
    Ok((!lock_first(instance, call, plan, Some(next)).await?).then_some(next))
}

/// Locks wait for no edit, since Google may refuse one for days. Nor do edits wait for a login that cannot be locked,
/// except the last step of a copy. `true` if the call has done its share.
async fn lock_first(
    instance: &Instance,
    call: &mut Call<DatabaseInstance>,
    plan: &Plan<DatabaseInstance>,
    next: Option<Stage>,
) -> Result<bool> {
    let is_copy = plan.chores.contains(&Chore::FinishCopy);
    // In a copy's history, the first change of a user is taken for that of root's password.
    if !plan.chores.iter().any(|chore| matches!(chore, Chore::Lock(_)))
        || is_copy && next <= Some(Stage::Password)
    {
        return Ok(false);
    }
    let Locked { has_any, refusal, is_password_left } = logins::lock_due(instance, call).await?;
    match refusal {
        Some(refusal) if !has_any && (next.is_none() || is_copy && is_password_left) => Err(refusal),
        _ => Ok(has_any),
    }
}

pub async fn patch(instance: &Instance, call: &mut Call<DatabaseInstance>, body: Value) -> Result<()> {
    let path = ["instances", instance.name()];
    let request = Request::new("instances.patch", Method::PATCH, &path).with(body);
    call.client.cloudsql()?.write(instance.queue(), request, Length::Minutes, &mut call.progress).await
}

/// It does not wait for its primary's turn, since the primary may be what has failed.
async fn promote(instance: &Instance, call: &mut Call<DatabaseInstance>) -> Result<()> {
    let path = ["instances", instance.name(), "promoteReplica"];
    let request = Request::new("instances.promoteReplica", Method::POST, &path);
    call.client.cloudsql()?.write(instance.name(), request, Length::Minutes, &mut call.progress).await
}
