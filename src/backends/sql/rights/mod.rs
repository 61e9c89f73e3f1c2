//! Confining a user to the databases that its `access` names.
//!
//! Each engine compares its catalogue with a [`Wish`], and gives the statements that would mend the difference.
//! Nothing is remembered between passes. After an interrupted mend, or on a copy of the server, the next pass reads
//! the catalogue and carries on.

mod mending;
mod spec;

use std::collections::BTreeMap;

pub use self::{
    mending::{Fix, Mending},
    spec::{Access, Level},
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
    /// `access` has left the spec. Its levels are revoked, and nothing else is touched.
    pub is_withdrawn: bool,
}

/// The rights that a user has.
#[derive(Default)]
pub struct Rights {
    pub levels: Vec<Access>,
    pub needs_mending: bool,
    pub is_too_wide: bool,
    pub role_reset: Option<RoleReset>,
    /// The second login is missing, or its sessions would make objects that the first login cannot use.
    pub is_second_login_unfit: bool,
}

/// A login has a role that the administrator cannot revoke. The host can, by replacing all of the login's roles.
pub struct RoleReset {
    pub login: String,
    pub roles_to_keep: Vec<String>,
}

impl Rights {
    pub fn new(levels: Vec<Access>, fixes: &[Fix], role_reset: Option<RoleReset>) -> Self {
        let is_too_wide = role_reset.is_some() || fixes.iter().any(|fix| fix.narrows);
        let needs_mending = is_too_wide || !fixes.is_empty();
        Self { levels, needs_mending, is_too_wide, role_reset, is_second_login_unfit: false }
    }
}
