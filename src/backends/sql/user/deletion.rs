//! Deleting a user, and nothing that it has made.

use super::User;
use crate::{
    backends::sql::{host::Login, parent, password, postgres::second_login},
    lifecycle::{Call, Error, Reason, Result},
};

impl User {
    pub(super) async fn remove(&self, call: &mut Call<Self>) -> Result<()> {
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

    /// For a user that cannot be dropped yet.
    pub(super) async fn lock(&self) -> Result<()> {
        if self.user.is_iam() {
            return Err(Reason::DeletionBlocked.because(
                "it owns objects, and an IAM user cannot be locked instead; give them away with REASSIGN OWNED",
            ));
        }
        let second = self.has_second_login.then(|| Login::new(&second_login::name_for(&self.user.name), ""));
        for login in second.iter().chain([&self.user]) {
            password::lock(&*self.host, login).await?;
        }
        Ok(())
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
