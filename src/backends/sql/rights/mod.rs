//! Confining a user to the databases that its `access` names.
//!
//! Each engine compares its catalogue with a [`Wish`], and gives the statements that would mend the difference.
//! Nothing is remembered between passes. After an interrupted mend, or on a copy of the server, the next pass reads
//! the catalogue and carries on.

mod holder;
mod mending;
mod spec;

use std::collections::BTreeMap;

use jiff::Timestamp;

pub use self::{
    holder::{Holder, Rank},
    mending::{Fix, Mending},
    spec::{Access, BREADTH, Level},
};

/// The rights that a user should have.
#[derive(Clone)]
pub struct Wish {
    pub user: String,
    /// For MySQL.
    pub host: String,
    /// For PostgreSQL: the login that takes turns with the user.
    pub second_login: Option<String>,
    /// The user's level in each database of its `access` that exists.
    pub levels: BTreeMap<String, Level>,
    pub aim: Aim,
    /// Set on a shared server.
    pub share: Option<Share>,
}

/// A tenant's part of a shared server.
#[derive(Clone)]
pub struct Share {
    /// No other database is changed.
    pub databases: Vec<String>,
    /// The comment that marks a login as the user's.
    pub comment: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    /// It is to have its levels, and nothing else.
    Confine,
    /// `access` has left the spec. Its levels are revoked, and its other roles are not touched.
    Withdraw,
    /// The host's default role takes the place of `access`, so it is to lose nothing.
    Widen,
    /// It is to have no level, and to own nothing.
    Dispossess,
}

/// The rights that a user has.
#[derive(Default)]
pub struct Rights {
    pub levels: Vec<Access>,
    pub connection_limit: Option<i32>,
    pub needs_mending: bool,
    pub is_too_wide: bool,
    pub role_reset: Option<RoleReset>,
    /// The second login is missing, or an app could tell it from the first.
    pub is_second_login_unfit: bool,
    pub sessions: Sessions,
}

/// A user's open sessions, on an engine where a session keeps a role that it has switched to.
#[derive(Clone, Copy, Default)]
pub struct Sessions {
    /// The user has roles that it is about to lose.
    pub may_keep_roles: bool,
    /// When they began, by the server's clock.
    pub oldest: Option<Timestamp>,
    pub newest: Option<Timestamp>,
}

/// A login has a role that the administrator cannot revoke. The host can, by replacing all of the login's roles.
pub struct RoleReset {
    pub login: String,
    pub roles_to_keep: Vec<String>,
    /// False while an unconfined app is being confined.
    pub ends_sessions: bool,
}

impl Rights {
    pub fn new(levels: Vec<Access>, fixes: &[Fix], role_reset: Option<RoleReset>) -> Self {
        let is_too_wide = role_reset.is_some() || fixes.iter().any(|fix| fix.narrows);
        let needs_mending = is_too_wide || !fixes.is_empty();
        Self { levels, needs_mending, is_too_wide, role_reset, ..Self::default() }
    }
}
