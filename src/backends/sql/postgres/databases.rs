//! Who may connect to which database. By default `PUBLIC` may connect, and PostgreSQL has no way to refuse one role.
//! So the rights of `PUBLIC` are moved to a group of all unconfined users.

use postgres_protocol::escape::{escape_identifier as name, escape_literal};

use super::{
    CONFINED, FIRST_DATABASE, GROUP_PREFIX, UNCONFINED,
    catalogue::{Catalogue, Database},
    driver::Session,
    group, second_login,
};
use crate::{
    backends::sql::{
        rights::{Fix, Level, Wish},
        session::Server,
    },
    lifecycle::Result,
};

const PRIVILEGES: [(Level, &str); 3] =
    [(Level::ReadOnly, "CONNECT"), (Level::Owner, "CREATE"), (Level::ReadWrite, "TEMPORARY")];

/// Ends the sessions that confined users have in databases which they may no longer connect to.
pub fn end_stray_sessions() -> String {
    format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN pg_auth_members ON member = usesysid \
         WHERE pg_get_userbyid(roleid) = '{CONFINED}' AND usename <> current_user \
         AND NOT has_database_privilege(usesysid, datid, 'CONNECT')"
    )
}

/// Gives a database to the host's default role, since the host can drop no other. `false` if that has it already, or if the
/// database is in use: it could not be dropped then, and its app would only lose rights.
pub async fn hand_back(server: &Server, database: &str) -> Result<bool> {
    let _turn = server.turn().await?;
    let session = &mut Session::new(server, FIRST_DATABASE);
    let catalogue = Catalogue::read(session).await?;
    let sessions =
        format!("SELECT count(usename) FROM pg_stat_activity WHERE datname = {}", escape_literal(database));
    let owner = catalogue.databases.get(database).map_or(&catalogue.default_role, |it| &it.owner);
    if *owner == catalogue.default_role || session.value(&sessions).await? != "0" {
        return Ok(false);
    }
    for fix in catalogue.take_rights_of(owner).into_iter().chain([hand_to(database, &catalogue.default_role)])
    {
        session.write(&fix.sql).await?;
    }
    Ok(true)
}

impl Catalogue {
    /// All databases are closed, and those `in_use` are opened to their groups.
    pub(super) fn fixes_for_databases(&self, wish: &Wish, in_use: &[String]) -> Vec<Fix> {
        // A group's accounts get in by the group's membership, if at all.
        let others = self.roles.iter().filter(|(login, role)| {
            role.relies_on_public
                && role.account_of.is_empty()
                && !self.is_confined(login, wish)
                && !self.is_member(login, UNCONFINED)
        });
        // Without this option, a NOINHERIT login would get no rights from the membership.
        let option = if self.version >= 16 { " WITH INHERIT TRUE" } else { "" };
        let admit = |(role, _): (&String, _)| {
            Fix::widen(format!("GRANT {} TO {}{option}", name(UNCONFINED), name(role)))
        };
        let mut fixes: Vec<_> = others.map(admit).collect();
        for (database_name, database) in &self.databases {
            let mut own =
                if in_use.contains(database_name) { open(database_name, database) } else { Vec::new() };
            fixes.extend(
                self.exempt_administrator(database_name, database).filter(|_| in_use.contains(database_name)),
            );
            own.extend(self.admit_hosts_logins(database_name, database));
            own.extend(self.close(database_name, database, wish));
            fixes.extend(self.take_rights_of(&database.owner).filter(|_| !own.is_empty()));
            fixes.extend(own);
        }
        fixes
    }

    /// The host's monitoring and pooling must get into each database that `PUBLIC` could.
    fn admit_hosts_logins(&self, database_name: &str, database: &Database) -> Option<Fix> {
        let may_connect =
            |role: &str| database.grants.get(role).is_some_and(|it| it.iter().any(|it| it == "CONNECT"));
        let shut_out =
            self.roles.iter().filter(|(login, role)| role.is_hosts_own_login && !may_connect(login));
        let logins = shut_out.map(|(login, _)| name(login)).collect::<Vec<_>>().join(", ");
        (!logins.is_empty() && (may_connect("") || may_connect(UNCONFINED)))
            .then(|| Fix::widen(format!("GRANT CONNECT ON DATABASE {} TO {logins}", name(database_name))))
    }

    /// An Owner's timeouts would end the provider's sessions too. Old versions do not know these, so the driver cannot set them.
    fn exempt_administrator(&self, database_name: &str, database: &Database) -> impl Iterator<Item = Fix> {
        let own = self.roles.get(&self.administrator).and_then(|it| it.settings.get(database_name));
        let is_due = move |it: &&str| {
            database.settings.iter().any(|set| set == it) && own.is_none_or(|own| !own.contains_key(*it))
        };
        let exempt = move |it| {
            second_login::alter_settings(&self.administrator, database_name, &format!("SET {it} = 0"))
        };
        ["idle_session_timeout", "transaction_timeout"].into_iter().filter(is_due).map(exempt).map(Fix::widen)
    }

    fn close(&self, database_name: &str, database: &Database, wish: &Wish) -> Vec<Fix> {
        let on = format!("DATABASE {}", name(database_name));
        let default_role = name(&self.default_role);
        let level_of = |role: &str| self.level_due(role, database_name, wish);
        let is_limited =
            |role: &str| self.is_confined(role, wish) || role.starts_with(GROUP_PREFIX) && role != UNCONFINED;
        let owners = group(database_name, Level::Owner);
        let has_owner = || self.roles.keys().any(|role| self.is_member(role, &owners));
        // A shared server has no role of its host's, so there a database without an Owner rests with the group.
        let keeper = if wish.share.is_some() { &owners } else { &self.default_role };
        let may_own = |role: &String| role == keeper || level_of(role) == Some(Level::Owner) && has_owner();
        if is_limited(&database.owner) && !may_own(&database.owner) {
            return vec![hand_to(database_name, keeper)];
        }
        let revoke = |(grantee, held): (&String, &Vec<String>)| {
            let is_due = |it: &str| {
                PRIVILEGES.iter().any(|(level, due)| it == *due && level_of(grantee) >= Some(*level))
            };
            let surplus = held.iter().filter(|it| !is_due(it)).cloned().collect::<Vec<_>>().join(", ");
            let statement = if grantee.is_empty() {
                let heirs = format!("{default_role}, {}", name(UNCONFINED));
                format!("GRANT {surplus} ON {on} TO {heirs}; REVOKE {surplus} ON {on} FROM PUBLIC")
            } else if is_limited(grantee) && !surplus.is_empty() {
                format!("REVOKE {surplus} ON {on} FROM {} CASCADE", name(grantee))
            } else {
                return None;
            };
            Some(Fix::narrow(format!("{statement}; COMMIT; {}", end_stray_sessions())))
        };
        database.grants.iter().filter_map(revoke).collect()
    }

    /// Of a login or a group. The wish's own user goes by what it is to have.
    fn level_due(&self, role: &str, database: &str, wish: &Wish) -> Option<Level> {
        if wish.logins().any(|login| login == role) {
            return wish.levels.get(database).copied();
        }
        let mut memberships = self.roles.get(role).into_iter().flat_map(|it| it.member_of.keys());
        let first =
            memberships.find(|first| second_login::name_for(first) == role).map_or(role, String::as_str);
        let as_group = Level::HIGHEST_FIRST.into_iter().find(|level| group(database, *level) == role);
        as_group.or_else(|| self.level_of(first, database))
    }
}

fn hand_to(database: &str, role: &str) -> Fix {
    Fix::narrow(format!(
        "ALTER DATABASE {} OWNER TO {}; COMMIT; {}",
        name(database),
        name(role),
        end_stray_sessions()
    ))
}

fn open(database_name: &str, database: &Database) -> Vec<Fix> {
    let grant = |(level, privilege): (Level, &str)| {
        let group = group(database_name, level);
        let is_held = database.grants.get(&group).is_some_and(|held| held.iter().any(|it| it == privilege));
        (!is_held).then(|| {
            Fix::widen(format!("GRANT {privilege} ON DATABASE {} TO {}", name(database_name), name(&group)))
        })
    };
    PRIVILEGES.into_iter().filter_map(grant).collect()
}
