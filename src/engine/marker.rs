//! What a kind can say about a field: `#[schemars(extend("x-stowage" = [Immutable, NoLateInit]))]`.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Marker {
    /// The server moves it, or it is tied to another field: a copy in the spec would go stale.
    NoLateInit,
    /// Steers the provider and has no counterpart outside, like a reference.
    Unobserved,
    Immutable,
    /// A switch that only an object which exists can obey. So a manifest that turns it on means such an object.
    NotForNew,
    GrowOnly,
    /// Changing it restarts the outside object.
    Restarts,
    /// A scalar whose absence means "off", so it is cleared outside when it leaves the spec.
    Clearable,
    /// Leaving it out is an opinion: it means `false`, `0` or `""`.
    Exact,
    /// A larger observed value satisfies it.
    Floor,
    /// A floor while the named sibling is true.
    FloorWhile(Cow<'static, str>),
    /// Means nothing unless the named sibling is true.
    OnlyWhile(Cow<'static, str>),
    /// Means nothing while the named field at the top has another value than this one. Unset counts as this one.
    OnlyFor(Cow<'static, str>, Cow<'static, str>),
    /// Another way to say what the named field at the top says, so the limits on that field judge a change to this one.
    InPlaceOf(Cow<'static, str>),
    /// Neither filled nor compared while the named field at the top of what is observed is set.
    IgnoredWhile(Cow<'static, str>),
    /// What the server means by leaving it out, where that is not `false`, `0` or `""`.
    OmittedMeans(Cow<'static, str>),
    /// Back ends older than the one named accept it and do nothing.
    Needs(Cow<'static, str>),
    /// Compared by the kind's normaliser of this name.
    ComparedAs(Cow<'static, str>),
    /// Turning it off or lowering it is destructive.
    Protects,
    /// Turning it on is destructive.
    Endangers,
    /// A change is destructive if the kind's normaliser of this name finds the new value greater. It is given
    /// `null` for an unset side.
    DestructiveBy(Cow<'static, str>),
    /// When it is true, or with each element, it opens the data to more people. Late-init never copies such a value.
    Exposes,
    /// The same, when it has this value.
    ExposesAs(Cow<'static, str>),
    /// Turning it on, or adding an element, gives somebody a right.
    Grants,
    /// A change gives somebody a right if the kind's normaliser of this name finds the new value greater.
    GrantsBy(Cow<'static, str>),
    /// 0, or a list without elements, means no bound at all. So that is over any limit on the field.
    EmptyIsUnbounded,
    /// The outside object's name. An external name says the same, and without either it has its default name.
    NamesIt,
    /// The fields with the same name here must suit each other, so a limit that refuses one withholds them all.
    PartOf(Cow<'static, str>),
}

impl Marker {
    /// The schema keyword that holds a field's markers.
    pub const KEYWORD: &str = "x-stowage";
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoLateInit => f.write_str("never late-initialized"),
            Self::Unobserved => f.write_str("not observed"),
            Self::Immutable => f.write_str("immutable"),
            Self::NotForNew => f.write_str("not for a new object"),
            Self::GrowOnly => f.write_str("only grows"),
            Self::Restarts => f.write_str("restarts"),
            Self::Clearable => f.write_str("cleared when removed"),
            Self::Exact => f.write_str("unset means off"),
            Self::Floor => f.write_str("a floor"),
            Self::FloorWhile(switch) => write!(f, "a floor while {switch}"),
            Self::OnlyWhile(switch) => write!(f, "only while {switch}"),
            Self::OnlyFor(field, value) => write!(f, "only for the {field} {value}"),
            Self::InPlaceOf(field) => write!(f, "in place of {field}, whose limits bind it too"),
            Self::IgnoredWhile(field) => write!(f, "ignored while atProvider has {field}"),
            Self::OmittedMeans(value) => write!(f, "omitted means {value}"),
            Self::Needs(version) => write!(f, "needs {version}"),
            Self::ComparedAs(name) => write!(f, "compared as {name}"),
            Self::Protects => f.write_str("destructive to turn off or lower"),
            Self::Endangers => f.write_str("destructive to turn on"),
            Self::DestructiveBy(name) => write!(f, "destructive with a greater {name}"),
            Self::Exposes => f.write_str("opens data"),
            Self::ExposesAs(value) => write!(f, "opens data as {value}"),
            Self::Grants => f.write_str("grants access"),
            Self::GrantsBy(name) => write!(f, "grants access with a greater {name}"),
            Self::EmptyIsUnbounded => f.write_str("0 or none is over any limit"),
            Self::NamesIt => f.write_str("its limits bind the external name too"),
            Self::PartOf(whole) => write!(f, "withheld if a limit refuses any of the {whole}"),
        }
    }
}
