//! In PostgreSQL each database has a group for each level, and a confined user has nothing but memberships. An
//! Owner's sessions act as the owners' group, so the tables that an Owner makes belong to the group and outlive the
//! user.

mod catalogue;
mod databases;
mod driver;
pub mod extensions;
mod roles;
pub mod second_login;

use std::{sync::Arc, time::Duration};

use postgres_protocol::escape::{escape_identifier, escape_literal};
use serde::{Deserialize, de::DeserializeOwned};

use self::{catalogue::Catalogue, driver::Session};
use super::{
    rights::{Fix, Level, Mending, Rights, Wish},
    session::{Answer, Server},
};
use crate::{
    backends::http::SharedReads,
    engine::digest,
    lifecycle::{Reason, Result},
};

/// The name of each of our groups starts with this. A User's name may not.
pub const GROUP_PREFIX: &str = "stowage:";
/// Membership of this group marks a user as confined. The group has no rights.
const CONFINED: &str = "stowage:confined";
/// Holds the rights that were revoked from `PUBLIC`. Unconfined users are members, so they lose nothing.
pub const UNCONFINED: &str = "stowage:unconfined";
/// Where to sign in when no other database is concerned.
pub const FIRST_DATABASE: &str = "postgres";

/// A name has at most 63 bytes, so a long database name is cut. The digest tells apart two names that start alike.
fn group(database: &str, level: Level) -> String {
    let start = &database[..database.floor_char_boundary(24)];
    format!("{GROUP_PREFIX}{start}:{}:{level:?}", digest::short(database, 16))
}

/// The reads that all the users and databases of a server share in a poll.
#[derive(Default)]
pub struct SharedCatalogues {
    roles: SharedReads<Catalogue>,
    contents: SharedReads<Contents>,
}

/// What one database holds.
#[derive(Deserialize)]
struct Contents {
    extensions: Vec<String>,
    /// The fixes for the database's groups and for every confined user, so that one read serves all users.
    fixes: Vec<ContentsFix>,
}

#[derive(Deserialize)]
struct ContentsFix {
    #[serde(flatten)]
    fix: Fix,
    /// Set if the fix concerns only this confined user.
    user: Option<String>,
}

impl Contents {
    /// Leaves out the fixes for other users. A right that cannot be revoked from one user must not block another
    /// user.
    fn fixes(&self, wish: &Wish) -> Vec<Fix> {
        let is_its =
            |it: &&ContentsFix| it.user.as_ref().is_none_or(|user| wish.logins().any(|own| own == user));
        self.fixes.iter().filter(is_its).map(|it| it.fix.clone()).collect()
    }

    async fn read(session: &mut Session<'_>, database: &str) -> Result<Self> {
        let default_role = escape_literal(session.server.target.roles.default);
        let groups = Level::HIGHEST_FIRST.map(|level| escape_literal(&group(database, level))).join(", ");
        let query = format!(
            "WITH ours(owners, writers, readers, confined, unconfined, default_role) AS \
             (VALUES ({groups}, '{CONFINED}', '{UNCONFINED}', {default_role})), {}",
            include_str!("contents.sql")
        );
        read_json(session, &query).await
    }

    /// Reuses another resource's read of at most `max_age`, if that read `is_in_order`.
    async fn shared(
        shared: &SharedCatalogues,
        session: &mut Session<'_>,
        database: &str,
        max_age: Duration,
        is_in_order: impl FnOnce(&Self) -> bool,
    ) -> Result<Arc<Self>> {
        let key = format!("{}/{database}", session.server.cache_key);
        shared.contents.get(key, max_age, is_in_order, Self::read(session, database)).await
    }
}

async fn read_json<T: DeserializeOwned>(session: &mut Session<'_>, query: &str) -> Result<T> {
    serde_json::from_str(&session.value(query).await?)
        .map_err(|_| Reason::Unavailable.because("the server's catalogue is not one that PostgreSQL gives"))
}

/// Reuses another resource's read of at most `max_age`, but only if that read shows nothing to mend.
pub async fn read(
    shared: &SharedCatalogues,
    server: &Server,
    wish: &Wish,
    max_age: Duration,
) -> Result<Rights> {
    let mut fixes = Vec::new();
    let mut session = Session::new(server, FIRST_DATABASE);
    for database in wish.levels.keys() {
        session = Session::new(server, database);
        let contents =
            Contents::shared(shared, &mut session, database, max_age, |it| it.fixes(wish).is_empty()).await?;
        fixes.extend(contents.fixes(wish));
    }
    // Roles are the same from every database, so the last connection serves.
    let is_in_order = |it: &Catalogue| it.fixes(wish, &[]).is_empty() && it.role_reset(wish).is_none();
    let read = Catalogue::read(&mut session);
    let catalogue = shared.roles.get(server.cache_key.clone(), max_age, is_in_order, read).await?;
    fixes.extend(catalogue.fixes(wish, &[]));
    Ok(Rights {
        is_second_login_unfit: catalogue.is_second_login_unfit(wish),
        ..Rights::new(catalogue.levels(wish), &fixes, catalogue.role_reset(wish))
    })
}

/// Makes the user with no right and no password.
pub async fn create_user(server: &Server, name: &str) -> Result<()> {
    let _turn = server.turn().await?;
    let session = &mut Session::new(server, FIRST_DATABASE);
    for fix in Catalogue::read(session).await?.create_user(name) {
        session.run(&fix.sql).await?;
    }
    Ok(())
}

/// Prepares a user for deletion. Each object that the user owns goes to the owners' group of the object's database.
pub async fn disown(server: &Server, wish: &Wish) -> Result<()> {
    let _turn = server.turn().await?;
    let databases = Catalogue::read(&mut Session::new(server, FIRST_DATABASE)).await?.involving(wish);
    mend_with(server, &Wish { levels: [].into(), ..wish.clone() }, &databases).await?;
    // The user can no longer connect, and owns no data. Default privileges and row policies may still name the user,
    // and PostgreSQL would not drop it while they do.
    let logins = wish.logins().map(|login| escape_identifier(login)).collect::<Vec<_>>().join(", ");
    for database in &databases {
        let owners = escape_identifier(&group(database, Level::Owner));
        Session::new(server, database)
            .run(&format!("REASSIGN OWNED BY {logins} TO {owners}; DROP OWNED BY {logins}"))
            .await?;
    }
    Ok(())
}

/// A session that has switched to a role keeps that role after the membership is revoked, so the session must end.
pub async fn end_sessions(server: &Server, wish: &Wish) -> Result<()> {
    Session::new(server, FIRST_DATABASE).run(&roles::end_sessions(wish)).await.map(drop)
}

/// Ends the other sessions of the login that signs in, which takes no right.
pub async fn end_own_sessions(server: &Server, database: &str) -> Result<()> {
    let others = "usename = session_user AND pid <> pg_backend_pid()";
    Session::new(server, database)
        .run(&format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"))
        .await
        .map(drop)
}

pub async fn try_password(server: &Server, database: &str) -> Answer {
    Session::new(server, database).try_password().await
}

/// Of the login that signs in.
pub async fn is_confined(server: &Server, database: &str) -> Result<bool> {
    let membership =
        format!("pg_get_userbyid(roleid) = '{CONFINED}' AND pg_get_userbyid(member) = session_user");
    Ok(Session::new(server, database)
        .value(&format!("SELECT EXISTS (SELECT FROM pg_auth_members WHERE {membership})"))
        .await?
        == "t")
}

pub async fn mend(server: &Server, wish: &Wish) -> Result<()> {
    let _turn = server.turn().await?;
    mend_with(server, wish, &[]).await
}

/// `more_databases` are mended too, though the user is to have no level in them.
async fn mend_with(server: &Server, wish: &Wish, more_databases: &[String]) -> Result<()> {
    let mut mending = Mending::new();
    let mut result = mend_roles(server, wish, more_databases, &mut mending).await;
    for database in wish.levels.keys().chain(more_databases) {
        result = result.and(mend_contents(server, wish, database, &mut mending).await);
    }
    result
}

async fn mend_roles(
    server: &Server,
    wish: &Wish,
    more_databases: &[String],
    mending: &mut Mending,
) -> Result<()> {
    let session = &mut Session::new(server, FIRST_DATABASE);
    loop {
        let fixes = Catalogue::read(session).await?.fixes(wish, more_databases);
        if !mending.round(session, fixes).await? {
            return Ok(());
        }
    }
}

async fn mend_contents(server: &Server, wish: &Wish, database: &str, mending: &mut Mending) -> Result<()> {
    let session = &mut Session::new(server, database);
    mending.start_over();
    loop {
        let fixes = Contents::read(session, database).await?.fixes(wish);
        if !mending.round(session, fixes).await? {
            return Ok(());
        }
    }
}
