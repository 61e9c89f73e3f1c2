//! Where an outside object was last seen.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sighting {
    #[serde(flatten)]
    pub place: Place,
    /// Whether it held data, so that a new one would not replace it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_data: bool,
    /// Whether its creation has yet to be seen to end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// The back end's address. Unset if an older release saw it.
    pub backend: Option<String>,
    /// The names of what it lives in or refers to.
    pub parent: Option<String>,
    /// Its external name.
    pub name: Option<String>,
}

impl Place {
    /// Between the names of two parents.
    pub const AND: &str = " and ";

    pub fn has_parent(&self, name: &str) -> bool {
        self.parent.iter().flat_map(|names| names.split(Self::AND)).any(|it| it == name)
    }

    /// What is not known of either counts as the same.
    pub fn differs_from(&self, now: &Self) -> bool {
        let differs =
            |old: &Option<String>, new: &Option<String>| old.is_some() && new.is_some() && old != new;
        differs(&self.backend, &now.backend)
            || differs(&self.parent, &now.parent)
            || self.name.is_some() && self.name != now.name
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("the external resource"))?;
        if let Some(parent) = &self.parent {
            write!(f, " of {parent}")?;
        }
        match &self.backend {
            Some(backend) => write!(f, " at {backend}"),
            None => Ok(()),
        }
    }
}
