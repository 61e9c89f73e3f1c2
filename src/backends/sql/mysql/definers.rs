//! Views, triggers, routines and events run with the rights of the account that made them, their `DEFINER`. They break when
//! that is dropped or loses those rights, and go on working while it is locked.

use std::fmt;

use super::driver::Session;
use crate::{
    backends::sql::{
        rights::{Level, Wish},
        session::Server,
    },
    lifecycle::Result,
};

/// The kind, its catalogue, the start of its columns' names, and which of them use their definer's rights.
const CATALOGUES: [(&str, &str, &str, &str); 4] = [
    ("view", "views", "table", "security_type = 'DEFINER'"),
    ("routine", "routines", "routine", "security_type = 'DEFINER'"),
    ("trigger", "triggers", "trigger", "TRUE"),
    ("event", "events", "event", "TRUE"),
];

pub struct Defined {
    kind: String,
    database: String,
    name: String,
    /// `user@host`.
    definer: String,
}

impl Defined {
    pub(super) async fn all(session: &mut Session<'_>) -> Result<Vec<Self>> {
        let query = CATALOGUES.map(|(kind, catalogue, stem, filter)| {
            format!(
                "SELECT '{kind}', BINARY {stem}_schema, BINARY {stem}_name, BINARY definer \
                 FROM information_schema.{catalogue} WHERE {stem}_schema <> 'sys' AND {filter}"
            )
        });
        let rows = session
            .query(&query.join(" UNION ALL "))
            .await?
            .into_iter()
            .filter_map(|row| <[_; 4]>::try_from(row).ok());
        Ok(rows.map(|[kind, database, name, definer]| Self { kind, database, name, definer }).collect())
    }

    fn is_by(&self, user: &str, host: &str) -> bool {
        self.definer.rsplit_once('@') == Some((user, host))
    }

    /// What a routine's own statements need is unknown, so this can miss one.
    pub(super) fn is_broken_by(&self, wish: &Wish) -> bool {
        let needed = match self.kind.as_str() {
            "view" => Level::ReadOnly,
            "routine" => Level::ReadWrite,
            _ => Level::Owner,
        };
        self.is_by(&wish.user, &wish.host) && wish.levels.get(&self.database) < Some(&needed)
    }
}

impl fmt::Display for Defined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} {}.{}", self.kind, self.database, self.name)
    }
}

/// One of the objects that would break if the account were dropped.
pub async fn defined_by(server: &Server, user: &str, host: &str) -> Result<Option<Defined>> {
    Ok(Defined::all(&mut Session::new(server, "")).await?.into_iter().find(|it| it.is_by(user, host)))
}
