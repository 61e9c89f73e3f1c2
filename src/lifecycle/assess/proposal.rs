//! A manifest, made into the resource that the cluster would hold if it were applied.

use serde_json::{Value, json};

use super::{Situation, applied, edits};
use crate::{
    api::{self, ConfigSpec, Resource, annotation},
    engine::Change,
    lifecycle::{Catalog, Error, Kind, Result, limits::Age},
};

pub const API_SERVER_REFUSES: &str = "the API server would not take it";

pub struct Proposal<'a> {
    pub kind: &'a Kind,
    /// As the cluster holds it.
    pub before: Option<Resource>,
    /// As it would be after the apply, with the live status.
    pub after: Resource,
    /// What the apply changes beyond the diff: the config, references, policies, the Secret and annotations.
    pub edits: Vec<Change>,
    /// Why the API server would not take the manifest.
    pub rejection: Option<Error>,
}

impl<'a> Proposal<'a> {
    /// Fails if the manifest is wrong in itself.
    pub fn of(catalog: &'a Catalog, manifest: &Value, live: Option<&Value>) -> Result<Self> {
        let before = live.map(|live| api::parse::<Resource>("", live)).transpose()?;
        let mut after = Resource::from_json(applied(manifest, live))?;
        let kind = catalog.kind_of(&after)?;
        kind.check(&after)?;
        let stored = before.as_ref().map_or(Value::Null, |before| json!(before.spec));
        let rejection = kind.check_as_api_server(&json!(after.spec), &stored).err();
        if rejection.is_none() {
            kind.validate(&after)?;
        }
        after.use_up_first_recreate();
        // A new request releases the brake, as it will in the controller.
        let request = after.annotation(annotation::RECONCILE_REQUESTED_AT);
        if request.is_some() && request != after.status.last_handled_reconcile_at.as_deref() {
            after.status.brake = None;
        }
        let edits = before.as_ref().map(|old| edits::between(kind, &after, old)).unwrap_or_default();
        let rejection = rejection.map(|error| error.context(API_SERVER_REFUSES));
        Ok(Self { kind, before, after, edits, rejection })
    }

    /// The provider may not have met the config's limits yet. So this also records the values that are in force
    /// before the apply, as its next pass would.
    pub fn situate<'c>(&mut self, catalog: &Catalog, config: Option<&'c ConfigSpec>) -> Situation<'c>
    where
        'a: 'c,
    {
        let situation = Situation::new(catalog, self.kind, config, self.after.namespace());
        if let Some(before) = self.before.as_mut().filter(|_| config.is_some()) {
            situation.limits.hold_steering(before, Age::Established);
            self.after.status.in_force.clone_from(&before.status.in_force);
        }
        let edit = self.edits.iter_mut().find(|edit| edit.path.as_str() == "spec.keepDeleted");
        if let Some((edit, before)) = edit.zip(self.before.as_ref()) {
            edit.destructive = self.kind.holds_data(&self.after)
                && situation.keep_time(&self.after) < situation.keep_time(before);
        }
        situation
    }
}
