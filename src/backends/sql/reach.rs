//! The logins that can get into a database, or into an instance.

use std::{collections::BTreeMap, time::Duration};

use super::{
    backend::Sql,
    host::{Host, Login},
    mysql, parent,
    postgres::{self, second_login},
    rights::{Holder, Rank},
    sign_in,
};
use crate::lifecycle::{Borrowed, Call, Entrant, External, Reach, Reason, Result};

/// What one login, or two that take turns, may do.
#[derive(Default)]
struct Account {
    /// Whether each is disabled.
    logins: BTreeMap<String, bool>,
    /// By database.
    ranks: BTreeMap<String, Rank>,
}

/// With `is_whole`, the databases are all of the host's, and a login that can get into none is listed too.
pub async fn of<E: External<Backend = Sql>>(
    call: &Call<E>,
    host: &dyn Host,
    databases: &[String],
    is_whole: bool,
) -> Result<Reach> {
    let (listed, mut unread) = (host.logins(Duration::ZERO, &|_| false).await?, Vec::new());
    let mut all = BTreeMap::<_, Account>::new();
    let account = |name: &str, from: &str| {
        let is_its_first = |first: &&Login| !host.is_mysql() && second_login::name_for(&first.name) == name;
        let first = second_login::is_such_a_name(name).then(|| listed.iter().find(is_its_first)).flatten();
        (first.map_or(name, |it| &it.name).to_owned(), from.to_owned())
    };
    for database in databases {
        let holders = holders(call, host, database).await.unwrap_or_else(|error| {
            unread.push(format!("the rights in the database {database}: {error}"));
            Vec::new()
        });
        for Holder { name, host: from, rank, is_disabled } in holders {
            if !is_hosts_own(host, &listed, &name) {
                let held = all.entry(account(&name, &from)).or_default();
                held.ranks.entry(database.clone()).and_modify(|it| *it = rank.max(*it)).or_insert(rank);
                held.logins.insert(name, is_disabled);
            }
        }
    }
    for login in listed.iter().filter(|_| is_whole || !unread.is_empty()) {
        all.entry(account(&login.name, &login.host))
            .or_default()
            .logins
            .entry(login.name.clone())
            .or_default();
    }
    let entrant = |((name, from), Account { logins, ranks }): ((String, String), Account)| {
        // A User that names no host claims `%`, unless it has been seen without one.
        let hosts = [from.as_str()].into_iter().chain(from.is_empty().then_some("%"));
        let claim = |from| ("User", format!("{}@{from}", parent::claim_in(host.instance(), &name)));
        let mut claims: Vec<_> = hosts.map(claim).collect();
        let is_administrator = host.facts().has_built_in(&Login::new(&name, &from));
        if is_administrator {
            claims.extend(host.instance().map(|instance| ("DatabaseInstance", instance.to_owned())));
        }
        Entrant {
            sort: "login",
            ended: logins.values().all(|is_disabled| *is_disabled).then_some("disabled"),
            names: logins.into_keys().collect(),
            label: (!matches!(from.as_str(), "" | "%"))
                .then(|| format!("from {from}"))
                .or(is_administrator.then(|| "the provider signs in with it".into())),
            right: in_words(&ranks, is_whole, unread.is_empty()),
            claims,
        }
    };
    Ok(Reach { entrants: all.into_iter().map(entrant).collect(), unread, ..Reach::default() })
}

async fn holders<E: External<Backend = Sql>>(
    call: &Call<E>,
    host: &dyn Host,
    database: &str,
) -> Result<Vec<Holder>> {
    if !host.is_shared() && !matches!(call.borrowed, Borrowed::Lent { .. }) {
        return Err(Reason::Forbidden.because("it takes the instance's root password, and none is at hand"));
    }
    let server = sign_in::as_administrator(call, host)?;
    if host.is_mysql() {
        mysql::holders(&server, database).await
    } else {
        postgres::holders(&server, database).await
    }
}

/// A host does not list the logins with which it runs the server. One that only has a name like theirs is listed.
fn is_hosts_own(host: &dyn Host, listed: &[Login], name: &str) -> bool {
    let has_prefix =
        host.target().is_ok_and(|it| it.tenure.roles().is_some_and(|it| name.starts_with(it.prefix)));
    has_prefix && listed.iter().all(|login| login.name != name)
}

fn in_words(ranks: &BTreeMap<String, Rank>, is_whole: bool, is_all_read: bool) -> String {
    match ranks.values().max() {
        None => if is_all_read { "none" } else { "unknown" }.into(),
        Some(rank) if !is_whole || *rank == Rank::Administrator => rank.to_string(),
        Some(_) => {
            ranks.iter().map(|(database, rank)| format!("{database}:{rank}")).collect::<Vec<_>>().join(",")
        }
    }
}
