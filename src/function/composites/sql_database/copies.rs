//! A SQLDatabase's way back: copies beside the original instance, and which of them the app uses.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Parts, spec::SqlDatabase};
use crate::{
    api::cel,
    lifecycle::{Error, Result},
};

pub const NAME: &str = "^[a-z][a-z0-9-]*$";
pub const ORIGINAL: &str = "original";
const ONE_SOURCE: &str = "a copy takes exactly one of instance and backup";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    cel::either("instance", "backup", ONE_SOURCE),
    cel::excludes("pointInTime", &["backup"], "pointInTime goes with an instance"),
]))]
pub struct InstanceCopy {
    /// The name by which `preview`, `active` and later copies refer to this copy. Its resource is
    /// `<composite>-copy.<name>`.
    #[schemars(length(max = 30), regex(pattern = NAME))]
    pub name: String,
    /// The instance to clone: `original`, or the name of another copy. This also works for an instance that has
    /// vanished.
    #[schemars(length(max = 30), regex(pattern = NAME))]
    instance: Option<String>,
    /// The moment to go back to, in RFC 3339. The default is the latest.
    #[schemars(extend("format" = "date-time"))]
    point_in_time: Option<String>,
    /// The backup to restore: a Backup in this namespace, or `projects/<project>/backups/<id>`.
    #[schemars(length(min = 1, max = 300))]
    backup: Option<String>,
}

impl InstanceCopy {
    /// The `source` of its DatabaseInstance.
    pub fn source(&self, parts: &Parts) -> Value {
        match &self.backup {
            Some(name) if name.contains('/') => json!({"backup": name}),
            Some(name) => json!({"backupRef": {"name": name}}),
            None => json!({
                "instanceRef": self.instance.as_deref().map(|name| parts.reference(&key_of(name))),
                "pointInTime": self.point_in_time,
            }),
        }
    }
}

/// The key of an instance's resource.
pub fn key_of(name: &str) -> String {
    if name == ORIGINAL { "instance".into() } else { format!("copy.{name}") }
}

/// The key of a resource that belongs to one instance.
pub fn key_within(name: &str, key: &str) -> String {
    if name == ORIGINAL { key.into() } else { format!("copy.{name}.{key}") }
}

impl SqlDatabase {
    pub fn copies(&self) -> &[InstanceCopy] {
        self.copies.as_deref().unwrap_or_default()
    }

    pub fn active(&self) -> &str {
        self.active.as_deref().unwrap_or(ORIGINAL)
    }

    pub fn has_original(&self) -> bool {
        self.without_original != Some(true)
    }

    /// A copy's source may go only once the copy exists.
    pub fn check_sources(&self, parts: &Parts, observed: &[&Value]) -> Result<()> {
        let live = |name: &str| {
            observed.iter().find(|it| it["metadata"]["name"] == parts.reference(&key_of(name))["name"])
        };
        let stays = |name: &str| {
            self.copies().iter().any(|it| it.name == name) || name == ORIGINAL && self.has_original()
        };
        for InstanceCopy { name, instance, .. } in self.copies() {
            let exists = live(name).is_some_and(|it| !it["status"]["atProvider"].is_null());
            if let Some(source) = instance.as_deref().filter(|it| !exists && !stays(it) && live(it).is_some())
            {
                let problem =
                    format!("{name} is yet to be made from {source}; keep it until that copy is Ready");
                return Err(Error::invalid("spec.copies", problem));
            }
        }
        Ok(())
    }

    pub fn check_names(&self) -> Result<()> {
        let has_copy = |name: &str| self.copies().iter().any(|copy| copy.name == name);
        if has_copy(ORIGINAL) {
            return Err(Error::invalid(
                "spec.copies",
                "original is the first instance's name; choose another",
            ));
        }
        if self.active() == ORIGINAL && !self.has_original() {
            return Err(Error::invalid(
                "spec.withoutOriginal",
                "the original is in use; set active to a copy first",
            ));
        }
        // Left in, it would come back to life at the next switch, and change the password of the app that is leaving.
        if self.preview.as_deref() == Some(self.active()) {
            return Err(Error::invalid("spec.preview", "names the active instance; remove it"));
        }
        let active = Some(self.active()).filter(|name| *name != ORIGINAL);
        for (field, name) in [("spec.active", active), ("spec.preview", self.preview.as_deref())] {
            if let Some(name) = name.filter(|name| !has_copy(name)) {
                return Err(Error::invalid(
                    field,
                    format!("there is no copy named {name}; add it to spec.copies"),
                ));
            }
        }
        Ok(())
    }
}
