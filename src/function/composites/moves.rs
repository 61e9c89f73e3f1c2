//! A composite is renamed or moved by the annotations of a single resource. Each of its resources gets its own.

use serde_json::{Value, json};

use super::Parts;
use crate::{
    api::{ResourceName, annotation},
    lifecycle::{Error, Result},
};

pub fn pass_on(composite: &Value, parts: &mut Parts, observed: &[&Value]) -> Result<()> {
    let metadata = &composite["metadata"];
    let given = |key: &str| metadata["annotations"][key].as_str().filter(|it| !it.is_empty());
    let moved_from = given(annotation::MOVED_FROM);
    if moved_from.is_some_and(|text| ResourceName::parse(text, "default").is_none()) {
        let path = format!("metadata.annotations[{}]", annotation::MOVED_FROM);
        return Err(Error::invalid(&path, "must be NAME or NAMESPACE/NAME of the earlier composite"));
    }
    let has_arrived = observed.iter().any(|it| it["status"]["lastSeen"]["holdsData"] == true);
    for (key, manifest) in &mut parts.all {
        // A resource that is added after the move has no earlier one to continue, and would wait for it. One that has its
        // object waits for nothing, and says so if the annotation has come too late.
        let live = observed.iter().find(|it| it["metadata"]["name"] == manifest["metadata"]["name"]);
        let is_concerned = live.is_some_and(|it| {
            it["metadata"]["annotations"][annotation::MOVED_FROM].is_string()
                || it["status"]["lastSeen"]["holdsData"] == true
        });
        let old = moved_from.filter(|_| is_concerned || !has_arrived).map(|old| format!("{old}-{key}"));
        for (name, value) in
            [(annotation::MOVED_FROM, old.as_deref()), (annotation::MOVE_TO, given(annotation::MOVE_TO))]
        {
            if let Some(value) = value {
                json_patch::merge(manifest, &json!({"metadata": {"annotations": {name: value}}}));
            }
        }
    }
    Ok(())
}
