//! An entry of a User's `access`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
