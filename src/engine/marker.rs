//! What a kind can say about a field: `#[schemars(extend("x-stowage" = [Immutable, NoLateInit]))]`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Marker {
    /// The server moves it, or it is tied to another field: a copy in the spec would go stale.
    NoLateInit,
    /// Steers the provider and has no counterpart outside, like a reference.
    Unobserved,
    Immutable,
    GrowOnly,
    /// Changing it restarts the outside object.
    Restarts,
    /// A scalar whose absence means "off", so it is cleared outside when it leaves the spec.
    Clearable,
    /// A larger observed value satisfies it.
    Floor,
    /// A floor while the named sibling is true.
    FloorWhile(Cow<'static, str>),
    /// Means nothing unless the named sibling is true.
    OnlyWhile(Cow<'static, str>),
    /// What the server means by leaving it out, where that is not `false`, `0` or `""`.
    OmittedMeans(Cow<'static, str>),
    /// Compared by the kind's normaliser of this name.
    ComparedAs(Cow<'static, str>),
}

impl Marker {
    /// The schema keyword that holds a field's markers.
    pub const KEYWORD: &str = "x-stowage";
}
