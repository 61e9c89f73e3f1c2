//! Who may connect to which database. By default `PUBLIC` may connect, and PostgreSQL has no way to refuse one role.
//! So the rights of `PUBLIC` are moved to a group of all unconfined users.

use postgres_protocol::escape::escape_identifier as name;

use super::{
    CONFINED, GROUP_PREFIX, UNCONFINED,
    catalogue::{Catalogue, Database},
    group,
};
use crate::backends::sql::rights::{Fix, Level, Wish};

const PRIVILEGES: [(Level, &str); 3] =
    [(Level::ReadOnly, "CONNECT"), (Level::Owner, "CREATE"), (Level::Owner, "TEMPORARY")];

/// Ends the sessions that confined users have in databases which they may no longer connect to.
fn end_stray_sessions() -> String {
    format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN pg_auth_members ON member = usesysid \
         WHERE pg_get_userbyid(roleid) = '{CONFINED}' AND usename <> current_user \
         AND NOT has_database_privilege(usesysid, datid, 'CONNECT')"
    )
}

impl Catalogue {
    /// All databases are closed, and those `in_use` are opened to their groups.
    pub(super) fn fixes_for_databases(&self, wish: &Wish, in_use: &[&String]) -> Vec<Fix> {
        let others = self.roles.iter().filter(|(login, role)| {
            role.relies_on_public && !self.is_confined(login, wish) && !self.is_member(login, UNCONFINED)
        });
        // Without this option, a NOINHERIT login would get no rights from the membership.
        let option = if self.version >= 16 { " WITH INHERIT TRUE" } else { "" };
        let admit = |(role, _): (&String, _)| {
            Fix::widen(format!("GRANT {} TO {}{option}", name(UNCONFINED), name(role)))
        };
        let mut fixes: Vec<_> = others.map(admit).collect();
        for (database_name, database) in &self.databases {
            let mut own =
                if in_use.contains(&database_name) { open(database_name, database) } else { Vec::new() };
            own.extend(self.close(database_name, database, wish));
            fixes.extend(self.take_rights_of(&database.owner).filter(|_| !own.is_empty()));
            fixes.extend(own);
        }
        fixes
    }

    fn close(&self, database_name: &str, database: &Database, wish: &Wish) -> Vec<Fix> {
        let on = format!("DATABASE {}", name(database_name));
        let default_role = name(&self.default_role);
        if self.is_confined(&database.owner, wish) {
            return vec![Fix::narrow(format!("ALTER {on} OWNER TO {default_role}"))];
        }
        let revoke = |(grantee, held): (&String, &Vec<String>)| {
            let is_due = |it: &str| {
                PRIVILEGES.iter().any(|(level, due)| it == *due && *grantee == group(database_name, *level))
            };
            let surplus = held.iter().filter(|it| !is_due(it)).cloned().collect::<Vec<_>>().join(", ");
            let is_ours = grantee.starts_with(GROUP_PREFIX) && grantee != UNCONFINED;
            let statement = if grantee.is_empty() {
                let heirs = format!("{default_role}, {}", name(UNCONFINED));
                format!("GRANT {surplus} ON {on} TO {heirs}; REVOKE {surplus} ON {on} FROM PUBLIC")
            } else if (is_ours || self.is_confined(grantee, wish)) && !surplus.is_empty() {
                format!("REVOKE {surplus} ON {on} FROM {} CASCADE", name(grantee))
            } else {
                return None;
            };
            Some(Fix::narrow(format!("{statement}; COMMIT; {}", end_stray_sessions())))
        };
        database.grants.iter().filter_map(revoke).collect()
    }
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
