//! Making a user. Its host always does that, since a host may neither list nor alter a login that was made by SQL.

use super::{User, databases::Databases, lookup, rights, rotation, spec::ANY_HOST, withdrawal};
use crate::{
    backends::sql::{
        host::{Host, Login, NewLogin},
        mysql, parent, password,
        postgres::{self, second_login},
        session::Server,
    },
    lifecycle::{Call, CredentialReply, Error, External, Progress, Result},
};

impl User {
    pub(super) async fn make(call: &mut Call<Self>) -> Result<Option<Self>> {
        let host = parent::find_writable(call).await?;
        withdrawal::assume_no_access(call);
        withdrawal::keep_confined_if_shared(&*host, call);
        let parameters = &call.parameters;
        let password = password::of(call)?.filter(|_| !parameters.is_iam());
        Self::validate_new(parameters, password.is_some())?;
        if parameters.host.is_some() && !host.is_mysql() {
            return Err(Error::invalid_field("host", "is for MySQL only"));
        }
        if parameters.is_iam() && parameters.host.as_ref().is_some_and(|host| host != ANY_HOST) {
            return Err(Error::invalid_field("host", "is not for IAM users; make a resource without it"));
        }
        let name =
            if host.is_mysql() { call.name().unwrap_or_default() } else { lookup::listed_name(&*host, call) };
        let from = (host.is_mysql() && !parameters.is_iam())
            .then(|| parameters.host.clone().unwrap_or(ANY_HOST.into()));
        if parameters.access.is_some() && !parameters.is_iam() {
            return Self::create_confined(host, name, from, call).await;
        }
        let (kind, roles) = (parameters.kind.clone(), parameters.database_roles.clone());
        // The call's password is the second login's when that has its turn. And a user that is to have no role is born
        // with the default one, so nobody may know its password before that is revoked.
        let is_own = !rotation::is_second_logins_turn(&*host, call)
            && !withdrawal::has_lost(&call.resource, withdrawal::ROLES);
        let password = if is_own || parameters.is_iam() { password } else { Some(password::generate()?) };
        let login = NewLogin {
            name: &name,
            host: from.as_deref(),
            kind: kind.as_deref(),
            password: password.as_deref(),
            roles: roles.as_deref(),
        };
        host.create_login(login, &mut call.progress).await?;
        password::check::note_set(call, &*host, &Login::new(&name, from.as_deref().unwrap_or_default()));
        call.progress.credential = (is_own && password.is_some()).then_some(CredentialReply::Sent);
        let sent_roles = roles.filter(|_| call.progress.failure.is_none());
        let made = Self::look_in(host, call).await?;
        Ok(made.map(|user| Self { sent_roles, awaits_admission: user.relies_on_public(call), ..user }))
    }

    async fn create_confined(
        host: Box<dyn Host>,
        name: String,
        from: Option<String>,
        call: &mut Call<Self>,
    ) -> Result<Option<Self>> {
        Databases::read(&*host, call).await?.await_all(call)?;
        let server = rights::server(&*host, call)?;
        // Nothing is made on a server where it could not be confined.
        if host.is_mysql() {
            mysql::prove_password(&server).await?;
        }
        make_closed_login(
            &*host,
            &server,
            NewLogin { name: &name, host: from.as_deref(), ..NewLogin::default() },
        )
        .await?;
        let Some(mut user) = Self::look_in(host, call).await? else { return Ok(None) };
        // What is left unmended is the next update's to report.
        _ = user.mend_rights(call).await;
        if user.may_be_given_password(call) && call.progress.has_succeeded() {
            user.set_password(call).await?;
        }
        Ok(Some(user))
    }

    /// Unless it exists or is not due. On a shared server, the mend makes it, with its mark.
    pub(super) async fn make_confined_second_login(
        &mut self,
        server: &Server,
        call: &Call<Self>,
    ) -> Result<()> {
        let is_due = rotation::is_second_logins_turn(&*self.host, call) && call.parameters.access.is_some();
        if is_due && !self.has_second_login && !self.host.is_shared() {
            let (name, first) = (second_login::name_for(&self.user.name), [self.user.name.clone()]);
            make_closed_login(
                &*self.host,
                server,
                NewLogin { name: &name, roles: Some(&first), ..NewLogin::default() },
            )
            .await?;
            self.has_second_login = true;
        }
        Ok(())
    }
}

/// A login is born with powers that only a mend takes away, so until then it has a password that nobody knows.
async fn make_closed_login(host: &dyn Host, server: &Server, login: NewLogin<'_>) -> Result<()> {
    let (unknown, mut progress) = (password::generate()?, Progress::default());
    let roles = [&[postgres::CONFINED.into()], login.roles.unwrap_or_default()].concat();
    if !host.is_mysql() && !host.is_shared() {
        postgres::make_common_groups(server).await?;
    }
    let roles = (!host.is_mysql()).then_some(roles.as_slice());
    host.create_login(NewLogin { password: Some(&unknown), roles, ..login }, &mut progress).await?;
    host.see_through(progress).await
}
