//! What a manifest says about undoing its deletion, and about the resource that it continues.

use std::{fmt, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Resource, annotation, duration, is_namespace, is_object_name};
use crate::engine::Invalid;

/// Stays text, so that a value which cannot be read is refused by name and nothing else of the spec is lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeepDeleted(#[schemars(length(min = 2, max = 32), regex(pattern = duration::PATTERN))] String);

impl KeepDeleted {
    pub const DEFAULT: Duration = Duration::from_secs(7 * 24 * 3600);

    /// `spec` is the path of the spec that has the field.
    pub fn check(&self, spec: &str) -> Result<(), Invalid> {
        let invalid = |problem| Invalid { path: format!("{spec}.keepDeleted").into(), problem };
        duration::parse(&self.0).map(drop).map_err(invalid)
    }

    /// The time that the first of these settings gives. One that cannot be read never counts as zero.
    pub fn first_of<const N: usize>(settings: [Option<&Self>; N]) -> Duration {
        let first = settings.into_iter().flatten().next();
        first.and_then(|it| duration::parse(&it.0).ok()).unwrap_or(Self::DEFAULT)
    }
}

/// A resource of some kind.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct ResourceName<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> ResourceName<'a> {
    /// Reads `[NAMESPACE/]NAME`.
    pub fn parse(text: &'a str, home: &'a str) -> Option<Self> {
        let (namespace, name) = text.split_once('/').unwrap_or((home, text));
        (is_namespace(namespace) && is_object_name(name)).then_some(Self { namespace, name })
    }
}

impl fmt::Display for ResourceName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl Resource {
    pub fn full_name(&self) -> ResourceName<'_> {
        ResourceName { namespace: self.namespace(), name: self.name() }
    }

    pub fn moved_from(&self) -> Option<ResourceName<'_>> {
        ResourceName::parse(self.annotation(annotation::MOVED_FROM)?, self.namespace())
    }

    pub fn move_to(&self) -> Option<&str> {
        self.annotation(annotation::MOVE_TO).filter(|it| is_namespace(it))
    }

    /// A `moved-from` that was passed over would have an empty object made. Neither annotation holds up a deletion.
    pub fn check_keeping(&self) -> Result<(), Invalid> {
        self.spec.keep_deleted.as_ref().map_or(Ok(()), |it| it.check("spec"))?;
        for (key, is_valid, form) in [
            (
                annotation::MOVED_FROM,
                self.moved_from().is_some(),
                "NAME or NAMESPACE/NAME of the earlier resource",
            ),
            (annotation::MOVE_TO, self.move_to().is_some(), "the name of one namespace"),
        ] {
            if self.annotation(key).is_some() && !is_valid && !self.is_terminating() {
                let path = format!("metadata.annotations[{key}]").into();
                return Err(Invalid { path, problem: format!("must be {form}") });
            }
        }
        Ok(())
    }
}
