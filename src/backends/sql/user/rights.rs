//! A user's `access`, which is kept up by SQL.

use serde_json::json;

use super::{User, rotation, withdrawal};
use crate::{
    api::Resource,
    backends::sql::{
        host::{Host, Login},
        mysql, ownership,
        postgres::{self, second_login},
        rights::{Aim, Rights, RoleReset, Share, Wish},
        session::Server,
        sign_in,
    },
    lifecycle::{Borrowed, Call, Error, Progress, Reason, Result},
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
    pub(super) async fn read_rights(&self, call: &mut Call<Self>) -> Result<Option<Rights>> {
        let assuming = |levels: Option<_>, connection_limit| {
            Some(Rights { levels: levels.unwrap_or_default(), connection_limit, ..Rights::default() })
        };
        match call.borrowed {
            _ if ownership::is_unmarked(&self.user.marking) => {
                Ok(assuming(Some(self.databases.owned_by(&self.user.name)), None))
            }
            _ if !are_managed(&call.resource) && call.parameters.access.is_none() => {
                call.memory.older_sessions = Default::default();
                Ok(None)
            }
            // A deletion must not wait for a connection, and has no use for an update.
            _ if call.is_deleting => {
                Ok(assuming(call.parameters.access.clone(), call.parameters.connection_limit))
            }
            Borrowed::Forgone => Ok(assuming(call.memory.access.clone(), call.memory.connection_limit)),
            _ => self.read_catalogue(&server(&*self.host, call)?, &self.wish(call), call).await.map(Some),
        }
    }

    async fn read_catalogue(&self, server: &Server, wish: &Wish, call: &mut Call<Self>) -> Result<Rights> {
        // A right that is granted just after a shared read lasts for the life of that read and for one more poll. A call
        // allows a little over one poll, and this keeps the sum under two.
        let max_age = call.max_age / 3 * 2;
        let rights = match self.host.is_mysql() {
            true => mysql::read(&call.client.engines.mysql, server, wish, max_age).await?,
            false => postgres::read(&call.client.engines.postgres, server, wish, max_age).await?,
        };
        call.memory.older_sessions = call.memory.older_sessions.given(rights.sessions);
        Ok(rights)
    }

    pub(super) fn is_too_wide(&self) -> bool {
        self.rights.as_ref().is_some_and(|rights| rights.is_too_wide)
    }

    pub(super) fn needs_mending(&self) -> bool {
        self.rights.as_ref().is_some_and(|rights| rights.needs_mending)
    }

    pub(super) fn levels_in_words(&self, call: &Call<Self>) -> String {
        let levels = self.rights.iter().flat_map(|rights| &rights.levels);
        let levels: Vec<_> = levels.map(|it| format!("{}:{:?}", it.database, it.level)).collect();
        let is_confined = call.parameters.access.is_some()
            || call.parameters.database_roles.is_none()
                && withdrawal::has_lost(&call.resource, withdrawal::ACCESS);
        match (levels.is_empty(), is_confined || self.host.is_shared()) {
            (_, false) => "unconfined".into(),
            (true, true) => "none".into(),
            (false, true) => levels.join(","),
        }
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
        self.is_confined_as_asked(call) && !is_unfit && !self.must_revoke_roles && !self.is_disabled(call)
    }

    pub(super) async fn mend_rights(&mut self, call: &mut Call<Self>) -> Result<()> {
        let (server, wish) = (server(&*self.host, call)?, self.wish(call));
        // A second login that cannot be made yet holds up no other change of rights.
        let made = self.make_confined_second_login(&server, call).await;
        let feasible = if made.is_ok() { wish.clone() } else { self.parting_wish(call) };
        let mut mended = match self.host.is_mysql() {
            true => mysql::mend(&server, &feasible).await,
            false => postgres::mend(&server, &feasible).await.and(made.clone()),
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
            mended = postgres::mend(&server, &feasible).await.and(made);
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

    pub(super) async fn limit_connections(&mut self, call: &Call<Self>, limit: Option<i32>) -> Result<()> {
        let (server, wish) = (server(&*self.host, call)?, self.parting_wish(call));
        match self.host.is_mysql() {
            true => mysql::limit_connections(&server, &wish, limit).await?,
            false => postgres::limit_connections(&server, &wish, limit).await?,
        }
        self.rights.iter_mut().for_each(|rights| rights.connection_limit = limit);
        Ok(())
    }

    /// Gives away what it owns, which PostgreSQL would not drop it with.
    pub(super) async fn disown(&self, call: &Call<Self>) -> Result<()> {
        if self.host.is_mysql() || call.parameters.access.is_none() && !self.host.is_shared() {
            return Ok(());
        }
        let server = server(&*self.host, call)?;
        self.revoke_stuck_levels(&server, call).await?;
        postgres::disown(&server, &self.parting_wish(call)).await
    }

    /// An Owner cannot be dispossessed while it has its level. After an upgrade to PostgreSQL 16, only the host can revoke that.
    pub(super) async fn revoke_stuck_levels(&self, server: &Server, call: &Call<Self>) -> Result<()> {
        if self.host.is_shared() {
            return Ok(());
        }
        let wish = Wish { aim: Aim::Withdraw, ..self.parting_wish(call) };
        let Some(reset) = postgres::role_reset(server, &wish).await? else { return Ok(()) };
        let (login, mut progress) = (Login { name: reset.login, ..self.user.clone() }, Progress::default());
        self.host.replace_roles(&login, &reset.roles_to_keep, &mut progress).await?;
        self.host.see_through(progress).await?;
        postgres::end_sessions(server, &wish).await
    }

    /// Mending would make a second login that is due and missing, and nothing would delete it.
    pub(super) fn parting_wish(&self, call: &Call<Self>) -> Wish {
        let wish = self.wish(call);
        Wish { second_login: wish.second_login.filter(|_| self.has_second_login), ..wish }
    }

    pub(super) fn wish(&self, call: &Call<Self>) -> Wish {
        let listed = (self.user.name.as_str(), self.user.host.as_str());
        // A MySQL group is listed by its address, whose two parts are its account.
        let group = self.user.name.split_once('@').filter(|_| self.host.is_mysql() && self.user.is_group());
        let (user, host) = group.unwrap_or(listed);
        let has_second = self.has_second_login || rotation::is_second_logins_turn(&*self.host, call);
        let entries =
            call.parameters.access.iter().flatten().filter(|it| !self.databases.is_missing(&it.database));
        let share = self.host.is_shared().then(|| Share {
            databases: self.databases.of_namespace(call),
            comment: self.host.comment_for_logins().unwrap_or_default(),
        });
        let entries =
            entries.filter(|it| share.as_ref().is_none_or(|share| share.databases.contains(&it.database)));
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
            share,
        }
    }
}
