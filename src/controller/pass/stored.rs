//! Reading the object and writing it back: only what changed, and never the same in vain twice.

use serde_json::{Value, json};

use super::{Halt, Pass, Step, failed};
use crate::{
    api::{self, Resource},
    controller::store::hash,
    lifecycle::Error,
};

/// A CRD older than this program drops the fields that it does not know. For each part of the object, this
/// holds what we meant to store and a hash of what was stored. While that stays, we go by what we meant.
#[derive(Default)]
pub struct Pruned(Vec<(&'static str, u64, Value)>);

impl Pruned {
    fn note(&mut self, pointer: &'static str, meant: &Value, object: &Value) {
        self.0.retain(|(other, ..)| *other != pointer);
        let kept = object.pointer(pointer).filter(|kept| *kept != meant);
        self.0.extend(kept.map(|kept| (pointer, hash(kept), meant.clone())));
    }
}

/// A spec that cannot be read comes out empty, beside the error, so that the status can still say so.
pub fn read(object: &Value, pruned: &Pruned) -> (Resource, Option<Error>) {
    let mut object = object.clone();
    for (pointer, kept, meant) in &pruned.0 {
        if let Some(part) = object.pointer_mut(pointer).filter(|part| hash(&**part) == *kept) {
            part.clone_from(meant);
        }
    }
    let text = |field: &str| object[field].as_str().unwrap_or_default().to_owned();
    let spec = object.get("spec").map(|spec| api::parse("spec", spec)).transpose();
    let (spec, unreadable) = spec.map_or_else(|invalid| (None, Some(invalid.into())), |spec| (spec, None));
    let resource = Resource {
        api_version: text("apiVersion"),
        kind: text("kind"),
        metadata: api::parse("", &object["metadata"]).unwrap_or_default(),
        spec: spec.unwrap_or_default(),
        status: api::parse("", &object["status"]).unwrap_or_default(),
    };
    (resource, unreadable)
}

impl Pass<'_> {
    /// Writes the annotations, the finalizers and `forProvider`, unless the object has changed meanwhile.
    pub(super) async fn save(&mut self) -> Step {
        let Resource { metadata, spec, .. } = &self.resource;
        let mut after = self.object.clone();
        if metadata.annotations != self.stored.metadata.annotations {
            after["metadata"]["annotations"] = json!(metadata.annotations);
        }
        if metadata.finalizers != self.stored.metadata.finalizers {
            after["metadata"]["finalizers"] = json!(metadata.finalizers);
        }
        let is_filled = spec.for_provider != self.stored.spec.for_provider;
        if is_filled {
            after["spec"]["forProvider"] = spec.for_provider.clone();
        }
        if after == self.object {
            return Ok(());
        }
        let version = &self.object["metadata"]["resourceVersion"];
        let edited = self.context.cluster.edit(self.key, version, &self.object, &after).await;
        let object = edited.map_err(failed("CannotUpdateManagedResource"))?.ok_or(Halt::Outdated)?;
        self.context.store.wrote(self.key, &object, Some(self.reads));
        if is_filled {
            self.memory.pruned.note("/spec/forProvider", &spec.for_provider, &object);
        }
        self.resource.metadata.generation = object["metadata"]["generation"].as_i64();
        self.stored = Resource { status: self.stored.status.clone(), ..self.resource.clone() };
        self.object = object;
        Ok(())
    }

    pub(super) async fn save_status(&mut self) -> Step {
        if self.resource.spec.for_provider != self.stored.spec.for_provider {
            // A late-init that was never stored must not count as held, or it would be removed outside.
            self.resource.spec.for_provider = self.stored.spec.for_provider.clone();
            self.resource.status.managed_paths = self.stored.status.managed_paths.clone();
            self.kind.record_managed_paths(&mut self.resource);
        }
        if self.resource.status == self.stored.status {
            return Ok(());
        }
        let status = json!(self.resource.status);
        let written =
            self.context.cluster.set_status(self.key, &self.object["metadata"]["uid"], &status).await;
        let object = written.map_err(failed("CannotUpdateManagedResource"))?.ok_or(Halt::Outdated)?;
        self.context.store.wrote(self.key, &object, None);
        self.memory.pruned.note("/status", &status, &object);
        self.stored.status = self.resource.status.clone();
        // Our next write is guarded by the new version only if nobody else has edited in between.
        let is_same = |field: &&str| object["metadata"][field] == self.object["metadata"][field];
        if ["generation", "annotations", "finalizers"].iter().all(is_same) {
            self.object = object;
        }
        Ok(())
    }
}
