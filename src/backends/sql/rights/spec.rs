//! An entry of a User's `access`.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Normalizer;

/// One list of entries is greater than another if it has a database more, or a higher level in one.
pub const BREADTH: Normalizer = Normalizer {
    name: "level in some database",
    canonical: None,
    compare: |new, old| {
        let [new, old] = [new, old].map(|list| Vec::<Access>::deserialize(list).unwrap_or_default());
        let was_held =
            |it: &Access| old.iter().any(|old| old.database == it.database && old.level >= it.level);
        Some(if new.iter().all(was_held) { Ordering::Equal } else { Ordering::Greater })
    },
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Access {
    /// The database's name in the instance. If the database does not exist yet, the User waits for it.
    #[schemars(length(min = 1, max = 63))]
    pub database: String,
    /// `ReadOnly` selects, `ReadWrite` also changes rows, and `Owner` also makes, alters and drops tables.
    pub level: Level,
}

// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Level {
    ReadOnly,
    ReadWrite,
    Owner,
}

impl Level {
    pub const HIGHEST_FIRST: [Self; 3] = [Self::Owner, Self::ReadWrite, Self::ReadOnly];
}
