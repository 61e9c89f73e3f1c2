//! Setting a new password while the old one works on. The lifecycle says when, and each step can be repeated.
//!
//! MySQL keeps two passwords for a user. PostgreSQL keeps one, so two logins take turns. The second is a member of
//! the first and its sessions act as the first, so what either makes belongs to both.

use serde_json::json;

use super::{User, creation::insert};
use crate::{
    backends::cloudsql::{
        access::postgres::FIRST_DATABASE,
        password, password_policy,
        sql::{Server, Session, quote::postgres_text},
        wire::Instance,
    },
    engine::{digest, without_nulls},
    lifecycle::{Call, Error, Progress, Result},
};

const INFIX: &str = "_stowage_";
const DIGEST_LENGTH: usize = 12;

/// A name has at most 63 bytes, so a long one is cut, and the digest keeps it apart.
pub fn second_login(user: &str) -> String {
    format!("{}{INFIX}{}", &user[..user.floor_char_boundary(40)], digest::short(user, DIGEST_LENGTH))
}

pub fn is_second_login(name: &str) -> bool {
    let is_digest = |end: &str| end.len() == DIGEST_LENGTH && end.bytes().all(|it| it.is_ascii_hexdigit());
    name.rsplit_once(INFIX).is_some_and(|(_, end)| is_digest(end))
}

pub fn is_second_logins_turn(instance: &Instance, call: &Call<User>) -> bool {
    !instance.is_mysql() && call.succession.turn % 2 == 1
}

impl User {
    /// The one that the call's password is for.
    pub(super) fn login(&self, call: &Call<Self>) -> String {
        if is_second_logins_turn(&self.instance, call) {
            second_login(&self.user.name)
        } else {
            self.user.name.clone()
        }
    }

    pub(super) async fn set_password(&mut self, call: &mut Call<Self>) -> Result<()> {
        let Some(new) = password::of(call)? else { return Ok(()) };
        let (instance, login, host) = (self.instance.name(), self.login(call), &self.user.host);
        if is_second_logins_turn(&self.instance, call) && !self.has_second_login {
            if self.is_left_confined(call) {
                let problem =
                    "would make a second login that is not confined; set access to [], or give databaseRoles";
                return Err(Error::invalid_field("rotation", problem));
            }
            let fields = json!({"password": new, "databaseRoles": [self.user.name]});
            insert(call, &self.instance, &login, &fields).await?;
            self.has_second_login = call.progress.failure.is_none();
            call.progress.has_sent_credential = true;
        } else if self.instance.is_mysql() && call.succession.turn > 0 {
            self.set_beside_the_old(call, &new).await?;
        } else {
            password::set(call, instance, &login, host).await?;
        }
        call.progress.lacks_credential = false;
        Ok(())
    }

    /// MySQL keeps whichever password was current, and after a lost reply that may be the new one. So the old one
    /// is first made current again. It works at every moment, and nobody has the new one yet.
    async fn set_beside_the_old(&self, call: &mut Call<Self>, new: &str) -> Result<()> {
        let old = call.succession.predecessor.as_ref().and_then(|it| it.text()).map(String::from);
        if let Some(old) = &old {
            let sent = self.send_password(call, &self.user.name, old, Some("NO_MODIFY_DUAL_PASSWORD")).await;
            // A policy that refuses to reuse the old one refuses to repeat the new one too.
            let mut of_old_password = Progress::default();
            of_old_password.failure = call.progress.failure.take();
            password_policy::note(sent, &self.user.name, &mut of_old_password)?;
            call.progress.failure = of_old_password.failure;
            if !call.progress.has_succeeded() {
                return Ok(());
            }
        }
        let dual = if old.is_some() { "DUAL_PASSWORD" } else { "NO_MODIFY_DUAL_PASSWORD" };
        let sent = self.send_password(call, &self.user.name, new, Some(dual)).await;
        password_policy::note(sent, &self.user.name, &mut call.progress)
    }

    pub(super) async fn retire_old_password(&self, call: &mut Call<Self>) -> Result<()> {
        let (name, second) = (&self.user.name, second_login(&self.user.name));
        if self.instance.is_mysql() {
            let body = json!({"dualPasswordType": "NO_DUAL_PASSWORD"});
            password::update_user(call, self.instance.name(), (name, &self.user.host), &[], body).await?;
        } else if self.has_second_login {
            // The resting login stays, with a password that nobody knows.
            let resting = if is_second_logins_turn(&self.instance, call) { name } else { &second };
            self.send_password(call, resting, &password::generate()?, None).await?;
        }
        call.progress.has_retired_credentials = true;
        Ok(())
    }

    async fn send_password(
        &self,
        call: &mut Call<Self>,
        login: &str,
        password: &str,
        dual: Option<&str>,
    ) -> Result<()> {
        let body = without_nulls(json!({"password": password, "dualPasswordType": dual}));
        password::update_user(call, self.instance.name(), (login, &self.user.host), &[], body).await
    }

    /// With `access`, that is among its rights.
    pub(super) fn must_link_logins(&self, call: &Call<Self>) -> bool {
        is_second_logins_turn(&self.instance, call)
            && !self.is_second_login_linked
            && call.parameters.access.is_none()
    }

    /// The Admin API cannot do this, and it needs no root: a login may choose what its own sessions act as.
    pub(super) async fn link_logins(&mut self, call: &mut Call<Self>) -> Result<()> {
        let Some(password) = call.credential.clone() else { return Ok(()) };
        let (login, first) = (self.login(call), postgres_text(&self.user.name));
        let server = Server::new(call, &self.instance, &login, &password)?;
        let database = self.default_database(call).unwrap_or(FIRST_DATABASE).to_owned();
        let mut session = Session::new(&server, &database);
        // It is no member of a first login that has been made again.
        if session.value(&format!("SELECT pg_has_role({first}, 'USAGE')")).await? != "t" {
            self.replace_roles(call, &login, std::slice::from_ref(&self.user.name)).await?;
        }
        if call.progress.has_succeeded() {
            session.run(&format!("ALTER ROLE SESSION_USER SET role = {first}")).await?;
            self.is_second_login_linked = true;
        }
        Ok(())
    }
}
