//! Setting a new password while the old one works on. The lifecycle says when, and each step can be repeated.
//!
//! MySQL keeps two passwords for a user. PostgreSQL keeps one, so two logins take turns.

use std::slice;

use super::{User, withdrawal};
use crate::{
    backends::sql::{
        host::{Host, Login, NewLogin, PasswordChange::*},
        password::{
            self,
            check::{self, Checkup},
            lock, policy,
        },
        postgres::{self, FIRST_DATABASE, second_login},
        session::{Server, Target},
        sign_in,
    },
    lifecycle::{Call, CredentialReply, Error, Reason, Result},
};

pub fn is_second_logins_turn(host: &dyn Host, call: &Call<User>) -> bool {
    !host.is_mysql() && call.credential.turn % 2 == 1
}

impl User {
    /// The one that the call's password is for.
    pub(super) fn login(&self, call: &Call<Self>) -> String {
        if is_second_logins_turn(&*self.host, call) {
            second_login::name_for(&self.user.name)
        } else {
            self.user.name.clone()
        }
    }

    pub(super) async fn set_password(&mut self, call: &mut Call<Self>) -> Result<()> {
        let Some(new) = password::of(call)? else { return Ok(()) };
        let name = self.login(call);
        if is_second_logins_turn(&*self.host, call) && !self.has_second_login {
            if withdrawal::has_lost(&call.resource, withdrawal::ACCESS)
                || self.is_confined_unawares(call).await?
            {
                let problem =
                    "would make a second login that is not confined; set access to [], or give databaseRoles";
                return Err(Error::invalid_field("rotation", problem));
            }
            let roles = Some(slice::from_ref(&self.user.name));
            let login = NewLogin { name: &name, password: Some(&new), roles, ..NewLogin::default() };
            self.host.create_login(login, &mut call.progress).await?;
            check::note_set(call, &*self.host, &Login::new(&name, ""));
            self.has_second_login = call.progress.failure.is_none();
            call.progress.credential = Some(CredentialReply::Sent);
        } else if self.host.is_mysql() && call.credential.turn > 0 {
            self.set_beside_the_old(call, &new).await?;
        } else {
            // Another resource has rotated it, as in the source of a copy, and no overlap of this one's would end that.
            if self.has_second_login && call.credential.turn == 0 {
                lock::take_password(&*self.host, &Login::new(&second_login::name_for(&name), "")).await?;
            }
            password::set(call, &*self.host, &Login::new(&name, &self.user.host)).await?;
            self.prove_password(call, &new).await?;
        }
        (self.has_lost_login, self.checkup) = (false, Checkup::default());
        Ok(())
    }

    /// The provider can always reach a shared server, so there a password is published only once it has signed in.
    async fn prove_password(&self, call: &Call<Self>, password: &str) -> Result<()> {
        if !self.host.is_shared() {
            return Ok(());
        }
        let if_refused = "the server's pg_hba.conf must let this login in with a password, also from the provider's address";
        let target = Target { if_refused, ..self.host.target()? };
        let server = Server::new(&call.client.engines.servers, target, &self.login(call), password)?;
        postgres::Session::new(&server, self.default_database(call).unwrap_or(FIRST_DATABASE))
            .prove_password()
            .await
    }

    /// MySQL keeps whichever password was current, and after a lost reply that may be the new one. So the old one
    /// is first made current again. It works at every moment, and nobody has the new one yet.
    ///
    /// Both writes are made in one call. A later call could not know that the second has not been sent, and would have
    /// to begin again.
    async fn set_beside_the_old(&self, call: &mut Call<Self>, new: &str) -> Result<()> {
        let old = call.credential.predecessor.as_ref().and_then(|it| it.text()).map(String::from);
        if let Some(old) = &old {
            let sent = self.host.set_password(&self.user, SetCurrentOnly(old), &mut call.progress).await;
            self.host.await_operation(&mut call.progress).await?;
            policy::note(sent, &self.user.name, &mut call.progress)?;
            // That reply is about the old password. A policy that refuses to reuse it refuses to repeat the new one too.
            call.progress.credential = None;
            if !call.progress.has_succeeded() {
                return Ok(());
            }
        }
        let change = if old.is_some() { Add(new) } else { SetCurrentOnly(new) };
        let sent = self.host.set_password(&self.user, change, &mut call.progress).await;
        password::note_reply(call, &*self.host, &self.user, sent).await
    }

    /// After a rebuild from Git, only the server knows that the user has once had `access`.
    async fn is_confined_unawares(&self, call: &Call<Self>) -> Result<bool> {
        let published =
            call.credential.predecessor.as_ref().filter(|_| call.parameters.database_roles.is_none());
        let Some(password) = published else { return Ok(false) };
        let server = sign_in::as_login(call, &*self.host, &self.user.name, password)?;
        match postgres::is_confined(&server, self.default_database(call).unwrap_or(FIRST_DATABASE)).await {
            // A dead password may be the very reason for the rotation.
            Err(error) if error.reason == Reason::Forbidden => Ok(false),
            // A user with no rights gets into no database.
            Err(error) if error.reason == Reason::Refused && self.databases.missing.is_empty() => Ok(true),
            answer => answer,
        }
    }

    pub(super) async fn retire_old_password(&self, call: &mut Call<Self>) -> Result<()> {
        let (name, second) = (&self.user.name, second_login::name_for(&self.user.name));
        if self.host.is_mysql() {
            self.host.set_password(&self.user, DropPrevious, &mut call.progress).await?;
        } else if self.has_second_login {
            // The resting login stays, with a password that nobody knows.
            let resting = if is_second_logins_turn(&*self.host, call) { name } else { &second };
            let (resting, unknown) = (Login::new(resting, &self.user.host), password::generate()?);
            self.host.set_password(&resting, Set(&unknown), &mut call.progress).await?;
        }
        call.progress.credential = Some(CredentialReply::RetiredOthers);
        Ok(())
    }
}
