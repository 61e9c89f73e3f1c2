//! In PostgreSQL each database has a group for each level, and a confined user is a member of those that its `access` names.
//!
//! A database's only Owner owns it and its contents in its own name, as if `CREATE DATABASE … OWNER` had made it. With several
//! Owners or none, the Owners' group has the contents.

mod accounts;
mod catalogue;
mod contents;
mod databases;
mod driver;
pub mod extensions;
mod mend;
mod roles;
pub mod second_login;

use std::time::Duration;

use postgres_protocol::escape::{escape_identifier, escape_literal};
use serde::de::DeserializeOwned;

use self::{catalogue::Catalogue, contents::Contents};
pub use self::{
    databases::{end_stray_sessions, hand_back},
    driver::Session,
    mend::{disown, give_away, mend},
};
use super::{
    rights::{Aim, Holder, Level, Rights, RoleReset, Wish},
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
pub const CONFINED: &str = "stowage:confined";
/// Holds the rights that were revoked from `PUBLIC`. Unconfined users are members, so they lose nothing.
pub const UNCONFINED: &str = "stowage:unconfined";
/// Where to sign in when no other database is concerned.
pub const FIRST_DATABASE: &str = "postgres";

/// A name has at most 63 bytes, so a long database name is cut. The digest tells apart two names that start alike.
pub fn group(database: &str, level: Level) -> String {
    let start = &database[..database.floor_char_boundary(24)];
    format!("{GROUP_PREFIX}{start}:{}:{level:?}", digest::short(database, 16))
}

/// The role from which the host's ordinary users have their rights. A shared server's administrator says who those are.
fn default_role(server: &Server) -> &'static str {
    server.target.tenure.roles().map_or(UNCONFINED, |roles| roles.default)
}

/// A part of a `WITH`. On a shared server, all but the default role are `NULL`.
fn host_roles(server: &Server) -> String {
    let texts =
        server.target.tenure.roles().map(|it| [it.prefix, it.labels, it.group_label].map(escape_literal));
    let texts = texts.unwrap_or_else(|| ["NULL::text"; 3].map(Into::into)).join(", ");
    format!(
        "host(default_role, prefix, labels, group_label) AS (VALUES ({}, {texts}))",
        escape_literal(default_role(server))
    )
}

fn text_array<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    format!(
        "ARRAY[{}]::text[]",
        texts.into_iter().map(|it| escape_literal(it)).collect::<Vec<_>>().join(", ")
    )
}

/// The reads that all the users and databases of a server share in a poll.
#[derive(Default)]
pub struct SharedCatalogues {
    roles: SharedReads<Catalogue>,
    contents: SharedReads<Contents>,
}

pub async fn read_json<T: DeserializeOwned>(session: &mut Session<'_>, query: &str) -> Result<T> {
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
    let (mut fixes, mut refusal, mut last) = (Vec::new(), None, None);
    for database in wish.levels.keys() {
        last = None;
        let (mut session, its_fixes) =
            (Session::new(server, database), |it: &Contents| it.fixes(wish, database, false));
        match Contents::shared(shared, &mut session, database, max_age, |it| its_fixes(it).is_empty()).await {
            Ok(contents) => {
                fixes.extend(its_fixes(&contents));
                last = Some(session);
            }
            Err(error) => refusal = Some(error),
        }
    }
    // Roles are the same from every database, so the last connection serves.
    let session = &mut last.unwrap_or(Session::new(server, FIRST_DATABASE));
    let databases: Vec<_> = wish.levels.keys().cloned().collect();
    let is_in_order = |it: &Catalogue| it.fixes(wish, &databases).is_empty() && it.role_reset(wish).is_none();
    let catalogue = match wish.share {
        Some(_) => Catalogue::read_for(session, wish, &databases).await?.into(),
        None => {
            shared.roles.get(server.cache_key.clone(), max_age, is_in_order, Catalogue::read(session)).await?
        }
    };
    // An Owner can shut the administrator out of its database. That must not save it from losing its level.
    if let Some(refusal) = refusal.filter(|_| is_in_order(&catalogue)) {
        return Err(refusal);
    }
    fixes.extend(catalogue.fixes(wish, &databases));
    let rights = Rights::new(catalogue.levels(wish), &fixes, catalogue.role_reset(wish));
    Ok(Rights {
        connection_limit: catalogue.roles.get(&wish.user).map(|it| it.connection_limit).filter(|it| *it >= 0),
        sessions: catalogue.sessions(wish),
        is_second_login_unfit: catalogue.is_second_login_unfit(wish),
        needs_mending: rights.needs_mending || wish.aim == Aim::Widen && !rights.levels.is_empty(),
        ..rights
    })
}

pub async fn holders(server: &Server, database: &str) -> Result<Vec<Holder>> {
    let groups = Level::HIGHEST_FIRST.map(|level| escape_literal(&group(database, level))).join(", ");
    let query = format!(
        "WITH {}, levels(owners, writers, readers) AS (VALUES ({groups})), {}",
        host_roles(server),
        include_str!("holders.sql")
    );
    Ok(Holder::all_in(Session::new(server, database).query(&query).await?))
}

/// The groups by which the user has its levels.
pub async fn groups_of(server: &Server, user: &str) -> Result<Vec<String>> {
    Ok(Catalogue::read(&mut Session::new(server, FIRST_DATABASE))
        .await?
        .level_groups(user)
        .cloned()
        .collect())
}

pub async fn role_reset(server: &Server, wish: &Wish) -> Result<Option<RoleReset>> {
    Ok(Catalogue::read(&mut Session::new(server, FIRST_DATABASE)).await?.role_reset(wish))
}

/// Makes [`CONFINED`] and [`UNCONFINED`], unless they exist.
pub async fn make_common_groups(server: &Server) -> Result<()> {
    let _turn = server.turn().await?;
    let session = &mut Session::new(server, FIRST_DATABASE);
    for fix in Catalogue::read(session).await?.fixes_for_groups(&[]) {
        session.write(&fix.sql).await?;
    }
    Ok(())
}

/// Each of the user's logins gets the limit.
pub async fn limit_connections(server: &Server, wish: &Wish, limit: Option<i32>) -> Result<()> {
    let _turn = server.turn().await?;
    let alter = |login: &String| {
        format!("ALTER ROLE {} CONNECTION LIMIT {};", escape_identifier(login), limit.unwrap_or(-1))
    };
    Session::new(server, FIRST_DATABASE).write(&wish.logins().map(alter).collect::<String>()).await
}

/// A session that has switched to a role keeps that role after the membership is revoked, so the session must end.
pub async fn end_sessions(server: &Server, wish: &Wish) -> Result<()> {
    Session::new(server, FIRST_DATABASE).write(&roles::end_sessions(wish, None)).await
}

/// Ends the other sessions of the login that signs in, which takes no right.
pub async fn end_own_sessions(server: &Server, database: &str) -> Result<()> {
    let others = "usename = session_user AND pid <> pg_backend_pid()";
    Session::new(server, database)
        .write(&format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"))
        .await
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
