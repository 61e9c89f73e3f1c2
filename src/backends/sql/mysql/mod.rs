//! In MySQL a level is a grant on `database.*`, which covers the tables made later. There is no `PUBLIC`.

mod driver;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use self::driver::Session;
use super::{
    rights::{Access, Fix, Level, Mending, Rights, Wish},
    session::{Answer, Server},
};
use crate::{
    backends::http::SharedReads,
    lifecycle::{Reason, Result},
};

const READING: [&str; 2] = ["SELECT", "SHOW VIEW"];
const WRITING: [&str; 4] = ["INSERT", "UPDATE", "DELETE", "EXECUTE"];
const OWNING: [&str; 12] = [
    "CREATE",
    "ALTER",
    "DROP",
    "INDEX",
    "REFERENCES",
    "TRIGGER",
    "EVENT",
    "LOCK TABLES",
    "CREATE VIEW",
    "CREATE ROUTINE",
    "ALTER ROUTINE",
    "CREATE TEMPORARY TABLES",
];

/// Every account's grants: the grantee, the kind of object, its name in two parts, and the privileges.
const GRANTS: [&str; 6] = [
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
    let parts = [(Level::ReadOnly, &READING[..]), (Level::ReadWrite, &WRITING), (Level::Owner, &OWNING)];
    parts
        .iter()
        .filter(|(least, _)| *least <= level)
        .flat_map(|(_, names)| *names)
        .map(|it| (*it).into())
        .collect()
}

/// The reads that all the users of a server share in a poll.
#[derive(Default)]
pub struct SharedCatalogues(SharedReads<Catalogue>);

struct Catalogue {
    /// Unless `partial_revokes` is on, the database of a grant is a pattern, where `_` and `%` match other names.
    has_patterns: bool,
    /// By `'user'@'host'`.
    accounts: BTreeMap<String, Account>,
}

#[derive(Clone, Default)]
struct Account {
    databases: Grants,
    /// The account's roles, and its privileges on anything but a database, each as `REVOKE` takes it.
    others: BTreeSet<String>,
}

fn quote_name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A hexadecimal literal means the same under every `sql_mode`.
fn quote_text(text: &str) -> String {
    format!("X'{}'", hex::encode(text))
}

fn account(user: &str, host: &str) -> String {
    format!("{}@{}", quote_name(user), quote_name(host))
}

impl Catalogue {
    async fn read(session: &mut Session<'_>) -> Result<Self> {
        let has_patterns = session.value("SELECT @@partial_revokes").await? == "0";
        let mut accounts = BTreeMap::<_, Account>::new();
        for query in GRANTS {
            let rows = session.run(query).await?.into_iter().filter_map(|row| <[_; 5]>::try_from(row).ok());
            for [grantee, kind, first, second, list] in rows {
                let held = accounts.entry(grantee).or_default();
                let privileges = list.split(',').filter(|it| !matches!(*it, "" | "USAGE"));
                let privileges = privileges.map(|it| if it == "Grant" { "GRANT OPTION" } else { it });
                match kind.as_str() {
                    "database" => held.databases.entry(first).or_default().extend(privileges.map(Into::into)),
                    "role" => _ = held.others.insert(account(&first, &second)),
                    "global" => held.others.extend(privileges.map(|it| format!("{it} ON *.*"))),
                    _ => {
                        let object = format!("{kind} {}.{}", quote_name(&first), quote_name(&second));
                        held.others.extend(privileges.map(|it| format!("{it} ON {object}")));
                    }
                }
            }
        }
        Ok(Self { has_patterns, accounts })
    }

    fn held(&self, wish: &Wish) -> Account {
        self.accounts.get(&format!("'{}'@'{}'", wish.user, wish.host)).cloned().unwrap_or_default()
    }

    fn spelled(&self, database: &str) -> String {
        match self.has_patterns {
            true => database.replace('\\', r"\\").replace('_', r"\_").replace('%', r"\%"),
            false => database.into(),
        }
    }

    fn levels(&self, wish: &Wish) -> Vec<Access> {
        let entry = |(spelled, held): (String, BTreeSet<String>)| {
            let level =
                Level::HIGHEST_FIRST.into_iter().find(|level| held.is_superset(&privileges(*level)))?;
            let unescaped = spelled.replace('\\', "");
            let database =
                wish.levels.keys().chain([&unescaped]).find(|name| self.spelled(name) == spelled).cloned();
            Some(Access { database: database.unwrap_or(spelled), level })
        };
        self.held(wish).databases.into_iter().filter_map(entry).collect()
    }

    /// Grants come first, so that a running app never lacks a right that it is to keep.
    fn fixes(&self, wish: &Wish) -> Vec<Fix> {
        let (held, user) = (self.held(wish), account(&wish.user, &wish.host));
        let wanted =
            wish.levels.iter().map(|(name, level)| (self.spelled(name), privileges(*level))).collect();
        let grants = surplus(&wanted, &held.databases).map(|it| Fix::widen(format!("GRANT {it} TO {user}")));
        let others = held.others.iter().filter(|_| !wish.is_withdrawn).cloned();
        let revokes = surplus(&held.databases, &wanted).chain(others);
        grants.chain(revokes.map(|it| Fix::narrow(format!("REVOKE {it} FROM {user}")))).collect()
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

/// Reuses another resource's read of at most `max_age`, but only if that read shows nothing to mend.
pub async fn read(
    shared: &SharedCatalogues,
    server: &Server,
    wish: &Wish,
    max_age: Duration,
) -> Result<Rights> {
    let session = &mut Session::new(server, "");
    let is_in_order = |it: &Catalogue| it.fixes(wish).is_empty();
    let catalogue =
        shared.0.get(server.cache_key.clone(), max_age, is_in_order, Catalogue::read(session)).await?;
    Ok(Rights::new(catalogue.levels(wish), &catalogue.fixes(wish), None))
}

pub async fn mend(server: &Server, wish: &Wish) -> Result<()> {
    let _turn = server.turn().await?;
    let (session, mut mending) = (&mut Session::new(server, ""), Mending::new());
    loop {
        let fixes = Catalogue::read(session).await?.fixes(wish);
        let goes_on = mending.round(session, fixes).await;
        // End the sessions now. The next read would not show a right that only an open session still has.
        if mending.may_have_narrowed {
            end_sessions(session, &wish.user).await?;
        }
        if !goes_on? {
            return Ok(());
        }
    }
}

/// A session keeps its rights in its current database after a revoke, so the session must end. The process list does
/// not show a session's account, so sessions of the same user name at other hosts end too.
async fn end_sessions(session: &mut Session<'_>, user: &str) -> Result<()> {
    let query = format!(
        "SELECT id FROM information_schema.processlist WHERE user = {} AND id <> CONNECTION_ID()",
        quote_text(user)
    );
    let ids: Vec<u64> =
        session.run(&query).await?.iter().flatten().filter_map(|id| id.parse().ok()).collect();
    for id in ids {
        match session.run(&format!("KILL {id}")).await {
            Err(error) if error.reason != Reason::Refused => return Err(error),
            // MySQL refuses to kill a session that has already ended.
            _ => {}
        }
    }
    Ok(())
}

/// Ends the other sessions of the login that signs in, which takes no right.
pub async fn end_own_sessions(server: &Server) -> Result<()> {
    end_sessions(&mut Session::new(server, ""), &server.user).await
}

pub async fn try_password(server: &Server) -> Answer {
    Session::new(server, "").try_password().await
}

/// Makes the user with no right and no known password.
pub async fn create_user(server: &Server, name: &str, host: &str) -> Result<()> {
    let _turn = server.turn().await?;
    let user = account(name, host);
    Session::new(server, "")
        .run(&format!("CREATE USER IF NOT EXISTS {user} IDENTIFIED BY RANDOM PASSWORD"))
        .await
        .map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_escaped_only_where_grants_are_patterns() {
        let levels = [("a_b%".into(), Level::ReadOnly)].into();
        let wish =
            Wish { user: "u".into(), host: "%".into(), second_login: None, levels, is_withdrawn: false };
        for (has_patterns, spelled) in [(true, r"`a\_b\%`"), (false, "`a_b%`")] {
            let fixes = Catalogue { has_patterns, accounts: BTreeMap::new() }.fixes(&wish);
            assert_eq!(fixes, [Fix::widen(format!("GRANT SELECT, SHOW VIEW ON {spelled}.* TO `u`@`%`"))]);
        }
    }
}
