//! Reading what earlier releases stored.

use std::collections::{BTreeMap, BTreeSet};

use super::Kind;
use crate::{
    api::{Condition, Place, Policy, Resource, Sighting},
    engine::Path,
};

/// Held a new resource's `managedPaths`, under its UID, until the resource had a status.
const FIRST_PATHS: &str = "stowage.crossplane.io/first-paths";

impl Kind {
    /// Brings the status into today's form. It must come before anything rewrites the conditions.
    pub fn migrate(&self, resource: &mut Resource) {
        resource.status.last_seen = self.last_seen(resource);
        let text = resource.annotation(FIRST_PATHS).filter(|_| resource.status.conditions.is_empty());
        let mut by_uid: BTreeMap<String, BTreeSet<Path>> =
            text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let own = resource.metadata.uid.as_ref().and_then(|uid| by_uid.remove(uid));
        resource.status.managed_paths.extend(own.unwrap_or_default());
    }

    /// A status from a release that kept no record has one inferred, with no more of the place than it shows.
    pub fn last_seen(&self, resource: &Resource) -> Option<Sighting> {
        let status = &resource.status;
        if status.last_seen.is_some() {
            return status.last_seen.clone();
        }
        let reason = status.conditions.get(Condition::READY).map(|ready| ready.reason.as_str());
        // That release said the same of what had never existed and was not to be made.
        let was_held =
            resource.may(Policy::Create) || resource.metadata.finalizers.iter().flatten().count() > 0;
        let was_ready_once =
            status.observed_annotations.is_none() && reason == Some(Condition::UNAVAILABLE) && was_held;
        if status.at_provider.is_none() && !was_ready_once {
            return None;
        }
        let holds_data = self.holds_data(resource);
        let name = resource.observed("name").filter(|_| holds_data).map(Into::into);
        Some(Sighting {
            place: Place { backend: None, parent: None, name },
            holds_data,
            unfinished: reason == Some(Condition::CREATING),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn first_paths_count_for_their_own_resource_until_it_has_a_status() {
        let catalog = crate::registry::catalog(&mut Default::default());
        let ready =
            json!([{"type": "Ready", "status": "True", "reason": "Available", "lastTransitionTime": ""}]);
        for (uid, conditions, expected) in [("a", json!([]), 1), ("b", json!([]), 0), ("a", ready, 0)] {
            let metadata = json!({"uid": uid, "annotations": {FIRST_PATHS: r#"{"a": ["quotas.maxSize"]}"#}});
            let stored = json!({"apiVersion": "", "kind": "", "metadata": metadata, "status": {"conditions": conditions}});
            let mut resource = Resource::from_json(stored).unwrap();
            catalog.kind_named("garage", "Bucket").unwrap().migrate(&mut resource);
            assert_eq!(resource.status.managed_paths.len(), expected, "{uid}");
        }
    }
}
