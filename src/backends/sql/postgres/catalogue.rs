//! What is the same in every database of a server: its roles, and who may connect to what.

use std::collections::BTreeMap;

use postgres_protocol::escape::escape_literal;
use serde::Deserialize;

use super::{CONFINED, driver::Session, group, read_json};
use crate::{
    backends::sql::{
        rights::{Access, Fix, Level, Wish},
        session::HostRoles,
    },
    lifecycle::Result,
};

#[derive(Deserialize)]
pub(super) struct Catalogue {
    /// The major version.
    pub(super) version: u32,
    /// See [`HostRoles::default`].
    pub(super) default_role: String,
    pub(super) roles: BTreeMap<String, Role>,
    /// Leaves out the databases that a real superuser owns, since those belong to the host.
    pub(super) databases: BTreeMap<String, Database>,
}

#[derive(Deserialize)]
pub(super) struct Role {
    /// Whether the role would lose access when `PUBLIC` does. That is any role which is not the host's, PostgreSQL's
    /// or ours, and which does not inherit from the host's default role.
    pub relies_on_public: bool,
    /// Whether the administrator has this role's rights, and so can grant on the role's objects and end its
    /// sessions.
    pub is_held: bool,
    /// Such as `CREATEDB`.
    pub powers: Vec<String>,
    /// The role's direct memberships, and whether the administrator can revoke each.
    pub member_of: BTreeMap<String, bool>,
    /// The role that its sessions start as, by database. `""` is for all others.
    pub acts_as: BTreeMap<String, String>,
    /// The databases in which the role owns or has been granted something.
    pub involved_in: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Database {
    pub owner: String,
    /// Privileges by grantee. `""` is `PUBLIC`.
    pub grants: BTreeMap<String, Vec<String>>,
}

impl Wish {
    pub(super) fn logins(&self) -> impl Iterator<Item = &String> {
        [&self.user].into_iter().chain(&self.second_login)
    }
}

impl Catalogue {
    pub(super) async fn read(session: &mut Session<'_>) -> Result<Self> {
        let HostRoles { default, prefix } = session.server.target.roles;
        let host = [default, prefix].map(escape_literal).join(", ");
        let query =
            format!("WITH host(default_role, prefix) AS (VALUES ({host})) {}", include_str!("catalogue.sql"));
        read_json(session, &query).await
    }

    pub(super) fn is_member(&self, role: &str, of: &str) -> bool {
        self.roles.get(role).is_some_and(|role| role.member_of.contains_key(of))
    }

    pub(super) fn is_confined(&self, role: &str, wish: &Wish) -> bool {
        self.is_member(role, CONFINED) || wish.logins().any(|login| login == role)
    }

    pub(super) fn levels(&self, wish: &Wish) -> Vec<Access> {
        let entry = |database: &String| {
            let has = |level: &Level| self.is_member(&wish.user, &group(database, *level));
            Some(Access { database: database.clone(), level: Level::HIGHEST_FIRST.into_iter().find(has)? })
        };
        self.databases.keys().filter_map(entry).collect()
    }

    pub(super) fn involving(&self, wish: &Wish) -> Vec<String> {
        let roles = wish.logins().filter_map(|login| self.roles.get(login));
        roles.flat_map(|role| role.involved_in.clone()).collect()
    }

    pub(super) fn fixes(&self, wish: &Wish, more_databases: &[String]) -> Vec<Fix> {
        if wish.is_withdrawn {
            return self.withdraw(wish);
        }
        let databases: Vec<_> = wish.levels.keys().chain(more_databases).collect();
        [
            self.fixes_for_groups(&databases),
            self.fixes_for_logins(wish),
            self.fixes_for_databases(wish, &databases),
        ]
        .concat()
    }
}
