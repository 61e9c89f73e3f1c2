//! The groups, and a user's memberships in them.

use std::collections::BTreeMap;

use postgres_protocol::escape::{escape_identifier as name, escape_literal as text};

use super::{
    CONFINED, GROUP_PREFIX, UNCONFINED,
    catalogue::{Catalogue, Role},
    group,
};
use crate::backends::sql::rights::{Fix, Level, RoleReset, Wish};

pub fn end_sessions(wish: &Wish) -> String {
    let logins: Vec<_> = wish.logins().map(|login| text(login)).collect();
    format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename IN ({})", logins.join(", "))
}

/// The groups that a login should be in. The second login is a member of the first, and gets its levels from there.
fn memberships(wish: &Wish, login: &str) -> Vec<String> {
    let levels = wish.levels.iter().map(|(database, level)| group(database, *level));
    let own = if login == wish.user { levels.collect() } else { vec![wish.user.clone()] };
    [vec![CONFINED.into()], own].concat()
}

/// See [`Role::acts_as`].
fn session_roles(wish: &Wish, login: &str) -> BTreeMap<String, String> {
    let owned = wish.levels.iter().filter(|(_, level)| **level == Level::Owner);
    let elsewhere = (login != wish.user).then(|| (String::new(), wish.user.clone()));
    owned.map(|(database, level)| (database.clone(), group(database, *level))).chain(elsewhere).collect()
}

fn grant(group: &str, role: &str) -> String {
    format!("GRANT {} TO {}", name(group), name(role))
}

/// The revoke and `then` go in one message, so that the server runs both even if the provider dies.
fn revoke(group: &str, role: &str, then: &str) -> Fix {
    Fix::narrow(format!("REVOKE {} FROM {} CASCADE; COMMIT; {then}", name(group), name(role)))
}

/// In one transaction, so that a login is never seen without being confined.
fn create(role: &str, options: &str, groups: &[String]) -> Fix {
    let grants: String = groups.iter().map(|group| format!("; {}", grant(group, role))).collect();
    Fix::widen(format!("CREATE ROLE {} {options}{grants}", name(role)))
}

impl Catalogue {
    pub(super) fn create_user(&self, user: &str) -> Vec<Fix> {
        [self.fixes_for_groups(&[]), vec![create(user, "LOGIN", &[CONFINED.into()])]].concat()
    }

    pub(super) fn fixes_for_groups(&self, databases: &[&String]) -> Vec<Fix> {
        let mut fixes = [CONFINED, UNCONFINED].map(|it| self.fixes_for_group(it, &[])).concat();
        for database in databases {
            let [owners, writers, readers] = Level::HIGHEST_FIRST.map(|level| group(database, level));
            fixes.extend(self.fixes_for_group(&readers, &[]));
            fixes.extend(self.fixes_for_group(&writers, &[readers]));
            fixes.extend(self.fixes_for_group(&owners, &[writers]));
            fixes.extend(self.take_rights_of(&owners));
        }
        fixes
    }

    fn fixes_for_group(&self, group: &str, wanted: &[String]) -> Vec<Fix> {
        let Some(role) = self.roles.get(group) else { return vec![create(group, "NOLOGIN", wanted)] };
        let surplus = role.member_of.keys().filter(|it| !wanted.contains(it)).map(|it| revoke(it, group, ""));
        role.fixes(group, wanted).into_iter().chain(surplus).collect()
    }

    pub(super) fn fixes_for_logins(&self, wish: &Wish) -> Vec<Fix> {
        let mut fixes = Vec::new();
        for login in wish.logins() {
            let wanted = memberships(wish, login);
            let Some(role) = self.roles.get(login) else {
                fixes.push(create(login, "LOGIN", &wanted));
                continue;
            };
            fixes.extend(self.take_rights_of(login));
            fixes.extend(role.fixes(login, &wanted));
            fixes.extend(role.fixes_for_session_roles(login, &session_roles(wish, login)));
            let surplus =
                role.member_of.iter().filter(|(it, is_revocable)| **is_revocable && !wanted.contains(it));
            fixes.extend(surplus.map(|(group, _)| revoke(group, login, &end_sessions(wish))));
        }
        fixes
    }

    pub(super) fn is_second_login_unfit(&self, wish: &Wish) -> bool {
        wish.second_login.as_ref().filter(|_| !wish.is_withdrawn).is_some_and(|login| {
            self.roles.get(login).is_none_or(|role| role.acts_as != session_roles(wish, login))
        })
    }

    pub(super) fn withdraw(&self, wish: &Wish) -> Vec<Fix> {
        let held = self.roles.get(&wish.user).into_iter().flat_map(|role| role.member_of.keys());
        let levels =
            held.filter(|it| it.starts_with(GROUP_PREFIX) && ![CONFINED, UNCONFINED].contains(&it.as_str()));
        let revokes: Vec<_> = levels.map(|level| revoke(level, &wish.user, &end_sessions(wish))).collect();
        let resets = wish.logins().filter(|_| !revokes.is_empty());
        let resets = resets
            .filter_map(|it| Some(self.roles.get(it)?.fixes_for_session_roles(it, &session_roles(wish, it))));
        resets.flatten().chain(revokes.clone()).collect()
    }

    pub(super) fn role_reset(&self, wish: &Wish) -> Option<RoleReset> {
        wish.logins().filter(|_| !wish.is_withdrawn).find_map(|login| {
            let (held, wanted) = (&self.roles.get(login)?.member_of, memberships(wish, login));
            let is_stuck = held.iter().any(|(role, is_revocable)| !is_revocable && !wanted.contains(role));
            let roles_to_keep = wanted.into_iter().filter(|it| held.contains_key(it)).collect();
            is_stuck.then(|| RoleReset { login: login.clone(), roles_to_keep })
        })
    }

    /// The administrator is not a superuser, so it makes itself a member of each role that it must act for.
    pub(super) fn take_rights_of(&self, role: &str) -> Option<Fix> {
        let is_unheld = self.roles.get(role).is_some_and(|role| !role.is_held);
        is_unheld.then(|| Fix::widen(format!("GRANT {} TO CURRENT_USER", name(role))))
    }
}

impl Role {
    /// Grants the memberships that the role lacks, and removes its powers, such as `CREATEDB`.
    fn fixes(&self, role: &str, wanted: &[String]) -> Vec<Fix> {
        let missing = wanted.iter().filter(|group| !self.member_of.contains_key(*group));
        // Joining `CONFINED` counts as narrowing: only then are the role's tables and direct grants taken from it.
        let grants = missing.map(|group| Fix { sql: grant(group, role), narrows: group == CONFINED });
        let disarm = |power| Fix::narrow(format!("ALTER ROLE {} NO{power}", name(role)));
        grants.chain(self.powers.iter().map(disarm)).collect()
    }

    fn fixes_for_session_roles(&self, login: &str, wanted: &BTreeMap<String, String>) -> Vec<Fix> {
        let alter = |database: &str, action: String| {
            let scope =
                if database.is_empty() { String::new() } else { format!(" IN DATABASE {}", name(database)) };
            Fix::widen(format!("ALTER ROLE {}{scope} {action}", name(login)))
        };
        let missing = wanted.iter().filter(|(database, role)| self.acts_as.get(*database) != Some(role));
        let surplus = self.acts_as.keys().filter(|database| !wanted.contains_key(*database));
        let sets = missing.map(|(database, role)| alter(database, format!("SET role = {}", text(role))));
        sets.chain(surplus.map(|database| alter(database, "RESET role".into()))).collect()
    }
}
