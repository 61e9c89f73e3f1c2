//! In MySQL a level is a grant on `database.*`, which covers the tables made later. There is no `PUBLIC`.

mod catalogue;
mod definers;
mod driver;

use std::time::Duration;

use self::catalogue::{Catalogue, STALE_SESSIONS};
pub use self::{definers::defined_by, driver::Session};
use super::{
    rights::{Holder, Mending, Rights, Wish},
    session::{Answer, Server},
};
use crate::{
    backends::http::SharedReads,
    lifecycle::{Reason, Result},
};

/// The reads that all the users of a server share in a poll.
#[derive(Default)]
pub struct SharedCatalogues(SharedReads<Catalogue>);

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

/// Reuses another resource's read of at most `max_age`, but only if that read shows nothing to mend.
pub async fn read(
    shared: &SharedCatalogues,
    server: &Server,
    wish: &Wish,
    max_age: Duration,
) -> Result<Rights> {
    let session = &mut Session::new(server, "");
    let is_in_order = |it: &Catalogue| !it.rights(wish).needs_mending;
    let catalogue =
        shared.0.get(server.cache_key.clone(), max_age, is_in_order, Catalogue::read(session)).await?;
    Ok(catalogue.rights(wish))
}

pub async fn holders(server: &Server, database: &str) -> Result<Vec<Holder>> {
    let wanted = format!("wanted(name) AS (SELECT CONVERT({} USING utf8mb3))", quote_text(database));
    let query = format!("WITH RECURSIVE {wanted}, {}", include_str!("holders.sql"));
    Ok(Holder::all_in(Session::new(server, "").query(&query).await?))
}

pub async fn mend(server: &Server, wish: &Wish) -> Result<()> {
    let _turn = server.turn().await?;
    let (session, mut mending) = (&mut Session::new(server, ""), Mending::new());
    let (note, user) =
        (format!("SHOW VIEW ON {}.*", quote_name(STALE_SESSIONS)), account(&wish.user, &wish.host));
    loop {
        let catalogue = Catalogue::read(session).await?;
        let (fixes, was_noted) = (catalogue.fixes(wish), catalogue.has_stale_sessions(wish));
        let is_noted = was_noted || fixes.iter().any(|fix| fix.narrows);
        if is_noted {
            session.write(&format!("GRANT {note} TO {user}")).await?;
        }
        let goes_on = mending.round(session, fixes).await;
        if was_noted || mending.may_have_narrowed {
            let spared = if was_noted { Vec::new() } else { catalogue.unaffected_databases(wish) };
            end_sessions(session, &wish.user, &spared).await?;
        }
        if is_noted {
            session.write(&format!("REVOKE {note} FROM {user}")).await?;
        }
        if !goes_on? {
            return catalogue.check_definer(wish);
        }
    }
}

/// A session keeps its rights in its current database after a revoke, so the session must end. The process list does
/// not show a session's account, so sessions of the same user name at other hosts end too.
async fn end_sessions(session: &mut Session<'_>, user: &str, spared_databases: &[&String]) -> Result<()> {
    let query = format!(
        "SELECT id, db FROM information_schema.processlist WHERE user = {} AND id <> CONNECTION_ID()",
        quote_text(user)
    );
    let rows = session.query(&query).await?.into_iter().filter_map(|row| <[_; 2]>::try_from(row).ok());
    let ids: Vec<u64> = rows
        .filter(|[_, database]| !spared_databases.contains(&database))
        .filter_map(|[id, _]| id.parse().ok())
        .collect();
    for id in ids {
        match session.write(&format!("KILL {id}")).await {
            Err(error) if error.reason != Reason::Refused => return Err(error),
            // MySQL refuses to kill a session that has already ended.
            _ => {}
        }
    }
    Ok(())
}

pub async fn limit_connections(server: &Server, wish: &Wish, limit: Option<i32>) -> Result<()> {
    let (user, limit) = (account(&wish.user, &wish.host), limit.unwrap_or(0));
    Session::new(server, "").write(&format!("ALTER USER {user} WITH MAX_USER_CONNECTIONS {limit}")).await
}

/// Ends the other sessions of the login that signs in, which takes no right.
pub async fn end_own_sessions(server: &Server) -> Result<()> {
    end_sessions(&mut Session::new(server, ""), &server.user, &[]).await
}

pub async fn try_password(server: &Server) -> Answer {
    Session::new(server, "").try_password().await
}

pub async fn prove_password(server: &Server) -> Result<()> {
    Session::new(server, "").prove_password().await
}
