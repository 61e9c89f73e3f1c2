//! A referent's credential, lent to a resource whose back end's API cannot do all of its work.

use crate::api::{Resource, Sensitive};

/// What a kind says of the credential that it borrows.
pub struct BorrowRule {
    /// Its key in gRPC's `connection.secrets`.
    pub name: &'static str,
    /// The reference that leads to the lender, by its field.
    pub from: &'static str,
    /// The field of `forProvider` for which it is needed.
    pub for_field: &'static str,
    /// It may still be, to undo what has left the spec.
    pub is_needed: fn(&Resource) -> bool,
    /// It is then lent if there is one, and the call goes on if not.
    pub is_wanted: fn(&Resource) -> bool,
}

/// What a caller brings of it.
#[derive(Clone, Debug, Default)]
pub enum Borrowed {
    #[default]
    Nothing,
    Lent {
        name: String,
        value: Sensitive,
    },
    /// For `plan`, which goes by the status for all that only the credential could show. It has no form in gRPC.
    Forgone,
}
