//! The rights that a server's accounts have, and the statements that would bring one into line with its levels.

use std::collections::{BTreeMap, BTreeSet};

use super::{account, definers::Defined, driver::Session, quote_name};
use crate::{
    backends::sql::rights::{Access, Aim, Fix, Level, Rights, Wish},
    lifecycle::{Reason, Result},
};

const READING: [&str; 2] = ["SELECT", "SHOW VIEW"];
const WRITING: [&str; 4] = ["INSERT", "UPDATE", "DELETE", "EXECUTE"];
/// A writer is given these too, but is known as one without them.
const WORKING: [&str; 2] = ["CREATE TEMPORARY TABLES", "LOCK TABLES"];
const OWNING: [&str; 10] = [
    "CREATE",
    "ALTER",
    "DROP",
    "INDEX",
    "REFERENCES",
    "TRIGGER",
    "EVENT",
    "CREATE VIEW",
    "CREATE ROUTINE",
    "ALTER ROUTINE",
];

/// A grant on this database, which does not exist, says that the user's sessions may have rights that it has lost. It is
/// made before a revoke, and goes once those sessions have ended.
pub(super) const STALE_SESSIONS: &str = "stowage:sessions";

/// Every account's grants: the grantee, the kind of object, its name in two parts, and the privileges.
const GRANTS: [&str; 7] = [
    "SELECT CONCAT('''', user, '''@''', host, ''''), 'limit', CONCAT(max_user_connections), '', '' FROM mysql.user \
     WHERE max_user_connections > 0",
    "SELECT grantee, 'database', table_schema, '', CONCAT(privilege_type, IF(is_grantable = 'YES', ',Grant', '')) \
     FROM information_schema.schema_privileges",
    "SELECT grantee, 'global', '', '', CONCAT(privilege_type, IF(is_grantable = 'YES', ',Grant', '')) \
     FROM information_schema.user_privileges",
    "SELECT CONCAT('''', user, '''@''', host, ''''), 'TABLE', db, table_name, table_priv FROM mysql.tables_priv",
    "SELECT CONCAT('''', user, '''@''', host, ''''), 'TABLE', db, table_name, column_priv FROM mysql.tables_priv",
    "SELECT CONCAT('''', user, '''@''', host, ''''), routine_type, db, routine_name, proc_priv FROM mysql.procs_priv",
    "SELECT CONCAT('''', to_user, '''@''', to_host, ''''), 'role', from_user, from_host, '' FROM mysql.role_edges",
];

/// Privileges, by the database as a grant spells it.
type Grants = BTreeMap<String, BTreeSet<String>>;

fn privileges(level: Level) -> BTreeSet<String> {
    let parts = [
        (Level::ReadOnly, &READING[..]),
        (Level::ReadWrite, &WRITING),
        (Level::ReadWrite, &WORKING),
        (Level::Owner, &OWNING),
    ];
    parts
        .iter()
        .filter(|(least, _)| *least <= level)
        .flat_map(|(_, names)| *names)
        .map(|it| (*it).into())
        .collect()
}

pub(super) struct Catalogue {
    /// Unless `partial_revokes` is on, the database of a grant is a pattern, where `_` and `%` match other names.
    has_patterns: bool,
    /// By `'user'@'host'`.
    accounts: BTreeMap<String, Account>,
    defined: Vec<Defined>,
}

#[derive(Clone, Default)]
struct Account {
    databases: Grants,
    /// Its privileges on anything but a database, and its roles, each as `REVOKE` takes it.
    others: BTreeSet<String>,
    roles: BTreeSet<String>,
    has_stale_sessions: bool,
    connection_limit: Option<i32>,
}

impl Catalogue {
    pub(super) async fn read(session: &mut Session<'_>) -> Result<Self> {
        let has_patterns = session.value("SELECT @@partial_revokes").await? == "0";
        let mut accounts = BTreeMap::<_, Account>::new();
        for query in GRANTS {
            let rows = session.query(query).await?.into_iter().filter_map(|row| <[_; 5]>::try_from(row).ok());
            for [grantee, kind, first, second, list] in rows {
                let held = accounts.entry(grantee).or_default();
                let privileges = list.split(',').filter(|it| !matches!(*it, "" | "USAGE"));
                let privileges = privileges.map(|it| if it == "Grant" { "GRANT OPTION" } else { it });
                match kind.as_str() {
                    "database" if first == STALE_SESSIONS => held.has_stale_sessions = true,
                    "database" => held.databases.entry(first).or_default().extend(privileges.map(Into::into)),
                    "limit" => held.connection_limit = first.parse().ok(),
                    "role" => _ = held.roles.insert(account(&first, &second)),
                    "global" => held.others.extend(privileges.map(|it| format!("{it} ON *.*"))),
                    _ => {
                        let object = format!("{kind} {}.{}", quote_name(&first), quote_name(&second));
                        held.others.extend(privileges.map(|it| format!("{it} ON {object}")));
                    }
                }
            }
        }
        Ok(Self { has_patterns, accounts, defined: Defined::all(session).await? })
    }

    fn held(&self, wish: &Wish) -> Account {
        self.accounts.get(&format!("'{}'@'{}'", wish.user, wish.host)).cloned().unwrap_or_default()
    }

    pub(super) fn has_stale_sessions(&self, wish: &Wish) -> bool {
        self.held(wish).has_stale_sessions
    }

    fn spelled(&self, database: &str) -> String {
        match self.has_patterns {
            true => database.replace('\\', r"\\").replace('_', r"\_").replace('%', r"\%"),
            false => database.into(),
        }
    }

    fn levels(&self, wish: &Wish) -> Vec<Access> {
        let entry = |(spelled, held): (String, BTreeSet<String>)| {
            let is_held =
                |level: &Level| privileges(*level).difference(&held).all(|it| WORKING.contains(&it.as_str()));
            let level = Level::HIGHEST_FIRST.into_iter().find(is_held)?;
            let unescaped = spelled.replace('\\', "");
            let database =
                wish.levels.keys().chain([&unescaped]).find(|name| self.spelled(name) == spelled).cloned();
            Some(Access { database: database.unwrap_or(spelled), level })
        };
        self.held(wish).databases.into_iter().filter_map(entry).collect()
    }

    /// Grants come first, so that a running app never lacks a right that it is to keep.
    pub(super) fn fixes(&self, wish: &Wish) -> Vec<Fix> {
        let (held, user) = (self.held(wish), account(&wish.user, &wish.host));
        let wanted =
            wish.levels.iter().map(|(name, level)| (self.spelled(name), privileges(*level))).collect();
        let grants = surplus(&wanted, &held.databases).map(|it| Fix::widen(format!("GRANT {it} TO {user}")));
        let others = held.others.iter().chain(&held.roles).filter(|_| wish.aim == Aim::Confine).cloned();
        let revokes = surplus(&held.databases, &wanted).chain(others);
        let revoke = |it| Fix { sql: format!("REVOKE {it} FROM {user}"), narrows: wish.aim != Aim::Widen };
        grants.chain(revokes.map(revoke)).collect()
    }

    /// An open session loses a role at once, except in its current database. So if only roles are revoked, as when a running
    /// app is confined, its sessions keep nothing of them in the databases that it is to own.
    pub(super) fn unaffected_databases<'a>(&self, wish: &'a Wish) -> Vec<&'a String> {
        let revokes = self.fixes(wish).iter().filter(|fix| fix.narrows).count();
        let owned = wish.levels.iter().filter(|(_, level)| **level == Level::Owner).map(|(name, _)| name);
        owned.filter(|_| revokes == self.held(wish).roles.len()).collect()
    }

    /// No statement mends this, so it stands in `Synced` until somebody does.
    pub(super) fn check_definer(&self, wish: &Wish) -> Result<()> {
        let broken: Vec<_> = self.defined.iter().filter(|it| it.is_broken_by(wish)).collect();
        let Some(first) = broken.first().filter(|_| wish.aim == Aim::Confine) else { return Ok(()) };
        Err(Reason::Refused.because(format!(
            "it is the DEFINER of {} objects that need more than its level, such as {first}; make those again as an Owner",
            broken.len()
        )))
    }

    pub(super) fn rights(&self, wish: &Wish) -> Rights {
        let (rights, has_stale_sessions) =
            (Rights::new(self.levels(wish), &self.fixes(wish), None), self.has_stale_sessions(wish));
        Rights {
            connection_limit: self.held(wish).connection_limit,
            is_too_wide: rights.is_too_wide || has_stale_sessions,
            needs_mending: rights.needs_mending || has_stale_sessions || self.check_definer(wish).is_err(),
            ..rights
        }
    }
}

/// What `these` have and `those` lack, as `privileges ON database.*`.
fn surplus(these: &Grants, those: &Grants) -> impl Iterator<Item = String> {
    these.iter().filter_map(|(database, privileges)| {
        let is_surplus = |it: &&String| those.get(database).is_none_or(|others| !others.contains(*it));
        let list: Vec<_> = privileges.iter().filter(is_surplus).cloned().collect();
        (!list.is_empty()).then(|| format!("{} ON {}.*", list.join(", "), quote_name(database)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_escaped_only_where_grants_are_patterns() {
        let levels = [("a_b%".into(), Level::ReadOnly)].into();
        let wish = Wish {
            user: "u".into(),
            host: "%".into(),
            second_login: None,
            levels,
            aim: Aim::Confine,
            share: None,
        };
        for (has_patterns, spelled) in [(true, r"`a\_b\%`"), (false, "`a_b%`")] {
            let fixes =
                Catalogue { has_patterns, accounts: BTreeMap::new(), defined: Vec::new() }.fixes(&wish);
            assert_eq!(fixes, [Fix::widen(format!("GRANT SELECT, SHOW VIEW ON {spelled}.* TO `u`@`%`"))]);
        }
    }
}
