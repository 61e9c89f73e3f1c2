//! What an instance needs that no field of its spec shows, and whether it is Ready meanwhile.

use super::{DatabaseInstance, logins, predecessors, role, safeguards, source, succession};
use crate::{
    api::Policy,
    lifecycle::{Call, Readiness, Standing},
};

#[derive(PartialEq, strum::Display)]
pub enum Chore {
    #[strum(to_string = "mark it as owned")]
    Mark,
    #[strum(to_string = "give the copy its own root password and settings")]
    FinishCopy,
    #[strum(to_string = "promote it")]
    Promote,
    #[strum(to_string = "give it the backup settings and the sign-in rules of a new primary")]
    Safeguard,
    #[strum(to_string = "start it again")]
    Start,
    #[strum(to_string = "label it as this resource's")]
    Relabel,
    #[strum(to_string = "label it so that a rebuilt cluster finds it")]
    Signpost,
    #[strum(to_string = "label it as shared, so that a rebuilt cluster looks for its guests' logins")]
    LabelShared,
    #[strum(to_string = "lock the login {0}")]
    Lock(String),
    #[strum(to_string = "shut out {0}, as its primary has")]
    FollowPrimary(String),
}

impl DatabaseInstance {
    pub(super) fn chores(&self, call: &Call<Self>) -> Vec<Chore> {
        let instance = &self.instance;
        let is_unlabelled_copy = source::is_unlabelled_copy(instance, call);
        let lacks_own_label = match call.owner.standing(&instance.tags()) {
            Standing::Unmarked => true,
            // One that we made is a restored resource's. Any other may be a clone from the console.
            Standing::Namespace => !instance.is_made_by_provider(),
            Standing::Own | Standing::Foreign => false,
        };
        let is_to_be_marked = lacks_own_label || is_unlabelled_copy || self.is_abandoned_clone;
        let is_unfinished = is_unlabelled_copy || self.is_abandoned_clone || instance.is_unfinished_copy();
        // The limits do not judge a deletion. So that takes a copy as far as its label, and no further.
        let stays_unfinished = call.is_deleting && !is_to_be_marked;
        let has_sign_in_rules =
            matches!(&self.missing_sign_in_rules, Some(Ok(patch)) if patch["settings"].is_null());
        let lacks_safeguards = safeguards::is_newly_promoted(instance, call)
            && !(has_sign_in_rules && safeguards::owed_after_promotion(instance, call).is_empty());
        let chores = [
            (Chore::Mark, is_to_be_marked),
            (Chore::FinishCopy, is_unfinished && !stays_unfinished),
            (Chore::Promote, role::awaits_promotion(instance, call)),
            (Chore::Safeguard, lacks_safeguards),
            (Chore::Start, succession::must_start(instance, call)),
            (Chore::Relabel, succession::must_relabel(instance, call)),
            (Chore::Signpost, predecessors::lacks_signpost(instance, call)),
            (Chore::LabelShared, logins::lacks_shared_label(instance, call)),
        ];
        let locks = logins::to_be_locked(instance, &call.resource).into_iter().map(Chore::Lock);
        let networks = self.following.stale.iter().cloned().map(Chore::FollowPrimary);
        chores
            .into_iter()
            .filter_map(|(chore, is_due)| is_due.then_some(chore))
            .chain(locks)
            .chain(networks)
            .collect()
    }

    pub(super) fn readiness(&self, call: &Call<Self>, chores: &[Chore]) -> Readiness {
        let is_being_made = call.progress.operation.is_some() && !call.resource.status.is_created();
        Readiness::NotReady(match self.instance.state() {
            _ if is_being_made => "Cloud SQL is creating the instance".into(),
            "RUNNABLE" if chores.contains(&Chore::Start) => "the instance is being started again".into(),
            "RUNNABLE" if self.instance.is_stopped() => {
                "the instance is stopped; set settings.activationPolicy to ALWAYS to start it".into()
            }
            "RUNNABLE" if self.instance.has_passwords_of_former_owner() => {
                "the passwords that its old namespace knew are being ended".into()
            }
            "RUNNABLE" if chores.contains(&Chore::FinishCopy) => {
                "the copy is being given its own label, root password and settings".into()
            }
            "RUNNABLE" if chores.contains(&Chore::Promote) && call.resource.may(Policy::Update) => {
                "the replica is being promoted".into()
            }
            "RUNNABLE" if safeguards::will_restart(call, chores.contains(&Chore::Safeguard)) => {
                "the promoted instance is being given its backup settings, which restarts it".into()
            }
            "RUNNABLE" => return self.checkup.why_unusable().map_or(Readiness::Ready, Readiness::NotReady),
            "FAILED" => {
                "the instance has failed; see its operations in Cloud SQL, then delete it and make another"
                    .into()
            }
            "SUSPENDED" => {
                "Google has suspended the instance; check the project's billing and its key".into()
            }
            state => format!("the instance is {state}; wait for Cloud SQL to finish"),
        })
    }
}
