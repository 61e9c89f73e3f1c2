//! A login's right in one database, however it came by that.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::FromRepr, strum::Display)]
pub enum Rank {
    /// It can sign in, and use whatever is open to all.
    Connect = 0,
    ReadOnly = 1,
    ReadWrite = 2,
    Owner = 3,
    /// It can give itself any right.
    Administrator = 4,
}

pub struct Holder {
    pub name: String,
    /// For MySQL.
    pub host: String,
    /// A right to one table counts as that right to all.
    pub rank: Rank,
    /// The engine itself keeps it from signing in.
    pub is_disabled: bool,
}

impl Holder {
    /// Each row has the four fields, with numbers for the last two.
    pub fn all_in(rows: Vec<Vec<String>>) -> Vec<Self> {
        let read = |[name, host, rank, is_disabled]: [String; 4]| Self {
            name,
            host,
            rank: rank.parse().ok().and_then(Rank::from_repr).unwrap_or(Rank::Administrator),
            is_disabled: is_disabled == "1",
        };
        rows.into_iter().filter_map(|row| row.try_into().ok()).map(read).collect()
    }
}
