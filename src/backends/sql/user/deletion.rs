//! Deleting a user, and nothing that it has made.

use super::User;
use crate::{
    backends::sql::{host::Login, parent, password::lock, postgres::second_login},
    lifecycle::{Call, Error, Reason, Result},
};

impl User {
    pub(super) async fn remove(&self, call: &mut Call<Self>) -> Result<()> {
        // Its access ends first, since the engine may refuse to drop it, and lets a dropped user's sessions go on.
        match self.lock(call).await {
            Err(error) if matches!(error.reason, Reason::Busy | Reason::Unavailable) => return Err(error),
            _ => {}
        }
        // It may own nothing, so a failure here matters only if the engine then refuses.
        let disowned = self.disown(call).await;
        let deleted = self.delete_logins(call).await.map_err(parent::as_deletion_blocked);
        match (deleted, disowned) {
            (Err(error), Err(cause)) => {
                Err(Error { message: format!("{error}; it could not be given away: {cause}"), ..error })
            }
            (deleted, _) => deleted,
        }
    }

    pub(super) async fn lock(&self, call: &Call<Self>) -> Result<()> {
        if self.user.is_iam() {
            return Err(Reason::DeletionBlocked.because(
                "it owns objects, and an IAM user cannot be locked instead; give them away with REASSIGN OWNED",
            ));
        }
        let second = self.has_second_login.then(|| Login::new(&second_login::name_for(&self.user.name), ""));
        let databases: Vec<_> = call.parameters.databases_with_access().map(String::as_str).collect();
        let logins: Vec<_> = second.iter().chain([&self.user]).collect();
        lock::lock(&call.client.engines, &*self.host, &logins, &databases).await
    }

    /// The first login goes last, since it is what leads to the second.
    async fn delete_logins(&self, call: &mut Call<Self>) -> Result<()> {
        if self.has_second_login {
            let second = Login::new(&second_login::name_for(&self.user.name), "");
            self.host.delete_login(&second, &mut call.progress).await?;
            if !call.progress.has_succeeded() {
                return Ok(());
            }
        }
        self.host.delete_login(&self.user, &mut call.progress).await
    }
}
