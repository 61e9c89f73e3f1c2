//! What a user may do: its `access`, by SQL, or its `databaseRoles`, by its host.

use serde_json::json;

use super::{User, rotation, withdrawal};
use crate::{
    api::{Policy, Resource},
    backends::sql::{
        host::{Host, Login},
        mysql,
        postgres::{self, second_login},
        rights::{Aim, Rights, RoleReset, Wish},
        session::Server,
        sign_in,
    },
    lifecycle::{Borrowed, Call, Error, Plan, Progress, Reason, Result},
};

/// Also after `access` has left the spec, until it is seen to be revoked.
pub fn are_managed(resource: &Resource) -> bool {
    !resource.spec.for_provider["access"].is_null()
        || resource.status.managed_paths.contains(&"access".into())
}

/// Whether a limit withholds an edit of `access`, so that the call goes by the levels that the user has.
pub fn is_edit_withheld(call: &Call<User>) -> bool {
    *call.resource.spec.field("access") != json!(call.parameters.access)
        && !withdrawal::is_access_assumed(call)
}

pub async fn missing_databases(host: &dyn Host, call: &Call<User>) -> Result<Vec<String>> {
    let named = call.parameters.default_database.iter().chain(call.parameters.databases_with_access());
    let named: Vec<_> = named.filter(|_| !call.is_deleting).map(String::as_str).collect();
    if named.is_empty() {
        return Ok(Vec::new());
    }
    let all = host.databases(call.max_age, &named).await?;
    Ok(named.into_iter().filter(|name| all.iter().all(|it| it.name != *name)).map(Into::into).collect())
}

pub fn await_databases(missing: &[String], call: &Call<User>) -> Result<()> {
    let Some(name) = call.parameters.databases_with_access().find(|name| missing.contains(name)) else {
        return Ok(());
    };
    Err(Reason::WaitingForReference.because(format!(
        "spec.forProvider.access: waiting for the database {name} to exist; make a Database, or correct the name"
    )))
}

pub fn server(host: &dyn Host, call: &Call<User>) -> Result<Server> {
    if !host.facts().has_roles {
        return Err(Error {
            reason: Reason::Unsupported,
            ..Error::invalid_field("access", "needs MySQL 8 or later")
        });
    }
    sign_in::as_administrator(call, host)
}

impl User {
    pub(super) async fn read_rights(&self, call: &Call<Self>) -> Result<Option<Rights>> {
        let assuming =
            |levels: Option<_>| Some(Rights { levels: levels.unwrap_or_default(), ..Rights::default() });
        match call.borrowed {
            _ if !are_managed(&call.resource) && call.parameters.access.is_none() => Ok(None),
            // A deletion must not wait for a connection, and has no use for an update.
            _ if call.is_deleting => Ok(assuming(call.parameters.access.clone())),
            Borrowed::Forgone => Ok(assuming(call.memory.access.clone())),
            _ => self.read_catalogue(&server(&*self.host, call)?, &self.wish(call), call).await.map(Some),
        }
    }

    async fn read_catalogue(&self, server: &Server, wish: &Wish, call: &Call<Self>) -> Result<Rights> {
        match self.host.is_mysql() {
            true => mysql::read(&call.client.engines.mysql, server, wish, call.max_age).await,
            false => postgres::read(&call.client.engines.postgres, server, wish, call.max_age).await,
        }
    }

    pub(super) fn is_too_wide(&self) -> bool {
        self.rights.as_ref().is_some_and(|rights| rights.is_too_wide)
    }

    pub(super) fn needs_mending(&self) -> bool {
        self.rights.as_ref().is_some_and(|rights| rights.needs_mending)
    }

    pub(super) fn has_its_levels(&self, call: &Call<Self>) -> bool {
        let held = self.rights.as_ref().map_or(&[][..], |rights| &rights.levels);
        let wanted = call.parameters.access.as_deref().unwrap_or_default();
        held.len() == wanted.len() && wanted.iter().all(|entry| held.contains(entry))
    }

    /// Also if it has no `access`. It may still lack a right on some table.
    pub(super) fn is_confined_as_asked(&self, call: &Call<Self>) -> bool {
        let knows_its_database = !is_edit_withheld(call) || call.memory.secret_database.is_some();
        !self.is_too_wide() && self.has_its_levels(call) && knows_its_database
    }

    /// A password is published once it is set, so the login whose turn it is must be fit for apps first.
    pub(super) fn may_be_given_password(&self, call: &Call<Self>) -> bool {
        let is_unfit = rotation::is_second_logins_turn(&*self.host, call)
            && self.rights.as_ref().is_some_and(|rights| rights.is_second_login_unfit);
        self.is_confined_as_asked(call) && !is_unfit && !self.must_revoke_roles
    }

    pub(super) async fn mend_rights(&mut self, call: &mut Call<Self>) -> Result<()> {
        let (server, wish) = (server(&*self.host, call)?, self.wish(call));
        let mut mended = match self.host.is_mysql() {
            true => mysql::mend(&server, &wish).await,
            false => postgres::mend(&server, &wish).await,
        };
        let mut rights = self.read_catalogue(&server, &wish, call).await?;
        // A running app keeps its old roles until it has been granted all that takes their place.
        let is_waiting = mended.as_ref().is_err_and(|error| error.reason == Reason::Busy);
        if let Some(RoleReset { login, roles_to_keep, ends_sessions }) =
            rights.role_reset.as_ref().filter(|it| it.ends_sessions || !is_waiting)
        {
            self.replace_roles(call, login, roles_to_keep).await?;
            self.host.await_operation(&mut call.progress).await?;
            if *ends_sessions {
                postgres::end_sessions(&server, &wish).await?;
            }
            mended = postgres::mend(&server, &wish).await;
            rights = self.read_catalogue(&server, &wish, call).await?;
        }
        if wish.second_login.is_some()
            && wish.aim == Aim::Confine
            && (mended.is_ok() || !rights.needs_mending)
        {
            (self.has_second_login, self.is_second_login_linked) = (true, true);
        }
        let needs_mending = rights.needs_mending;
        self.rights = Some(rights);
        // A failure is no news once all is in order, and an operation that is running may yet mend the rest.
        if needs_mending && call.progress.has_succeeded() { mended } else { Ok(()) }
    }

    /// Gives away what it owns, which PostgreSQL would not drop it with.
    pub(super) async fn disown(&self, call: &Call<Self>) -> Result<()> {
        if self.host.is_mysql() || call.parameters.access.is_none() {
            return Ok(());
        }
        let mut wish = self.wish(call);
        // Mending would make one that is due and missing, and nothing would delete it.
        wish.second_login.take_if(|_| !self.has_second_login);
        postgres::disown(&server(&*self.host, call)?, &wish).await
    }

    pub(super) async fn send_roles(&mut self, call: &mut Call<Self>, plan: &Plan<Self>) -> Result<()> {
        let roles = call.parameters.database_roles.clone();
        let kept = self.rights.iter().filter(|_| self.is_widened(call)).flat_map(|it| &it.owner_groups);
        let all: Vec<_> = roles.iter().flatten().chain(kept).cloned().collect();
        let sent = self.replace_roles(call, &self.user.name, &all).await;
        sent.map_err(|error| error.context("spec.forProvider.databaseRoles"))?;
        call.progress.record(plan.changes.iter().filter(|change| change.path.is_within("databaseRoles")));
        if call.progress.failure.is_none() {
            (self.sent_roles, self.must_revoke_roles) = (roles, false);
            self.awaits_admission = self.relies_on_public(call);
        }
        Ok(())
    }

    /// Whether it lacks the host's default role, and so loses its way into the databases once a neighbour is confined.
    pub(super) fn relies_on_public(&self, call: &Call<Self>) -> bool {
        let parameters = &call.parameters;
        let is_plain_iam = parameters.is_iam() && !withdrawal::has_lost(&call.resource, withdrawal::ROLES);
        !self.host.is_mysql()
            && parameters.access.is_none()
            && (parameters.database_roles.is_some() || is_plain_iam)
            && call.resource.may(Policy::Update)
            && !call.is_deleting
    }

    /// A confined user's poll would do this too, but there may be none left. Only a connection could show whether the
    /// group exists, so the host is asked to grant it, and refuses if it does not.
    pub(super) async fn admit(&mut self) -> Result<()> {
        let mut progress = Progress::default();
        match self.host.add_role(&self.user, postgres::UNCONFINED, &mut progress).await {
            Err(error) if error.reason == Reason::InvalidSpec => {}
            sent => sent.and(self.host.await_operation(&mut progress).await)?,
        }
        self.awaits_admission = false;
        Ok(())
    }

    pub(super) async fn replace_roles(
        &self,
        call: &mut Call<Self>,
        login: &str,
        roles: &[String],
    ) -> Result<()> {
        let login = Login { name: login.into(), ..self.user.clone() };
        self.host.replace_roles(&login, roles, &mut call.progress).await
    }

    pub(super) fn is_widened(&self, call: &Call<Self>) -> bool {
        let mut roles = call.parameters.database_roles.iter().flatten();
        self.host.target().is_ok_and(|target| roles.any(|role| role == target.roles.default))
    }

    fn wish(&self, call: &Call<Self>) -> Wish {
        let listed = (self.user.name.as_str(), self.user.host.as_str());
        // A MySQL group is listed by its address, whose two parts are its account.
        let group = self.user.name.split_once('@').filter(|_| self.host.is_mysql() && self.user.is_group());
        let (user, host) = group.unwrap_or(listed);
        let has_second = self.has_second_login || rotation::is_second_logins_turn(&*self.host, call);
        let entries = call
            .parameters
            .access
            .iter()
            .flatten()
            .filter(|it| !self.missing_databases.contains(&it.database));
        Wish {
            user: user.into(),
            host: host.into(),
            second_login: has_second.then(|| second_login::name_for(user)),
            levels: entries.map(|entry| (entry.database.clone(), entry.level)).collect(),
            aim: match call.parameters.access {
                Some(_) => Aim::Confine,
                None if self.is_widened(call) => Aim::Widen,
                None => Aim::Withdraw,
            },
        }
    }
}
