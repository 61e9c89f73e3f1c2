//! What the API server would store if a manifest were applied.

use serde_json::{Value, json};

use crate::{api::annotation::LAST_APPLIED, engine::without_nulls};

/// A server-side apply takes over what this manager holds.
const CLIENT_SIDE: &str = "kubectl-client-side-apply";
/// What an apply sets, and where each is in an entry of `managedFields`.
const PARTS: [(&str, &str); 3] = [
    ("/spec", "/fieldsV1/f:spec"),
    ("/metadata/annotations", "/fieldsV1/f:metadata/f:annotations"),
    ("/metadata/labels", "/fieldsV1/f:metadata/f:labels"),
];

/// An apply removes what the last one set and this one does not. What late-init filled in stays, unless the
/// group that holds it goes.
pub fn applied(manifest: &Value, live: Option<&Value>) -> Value {
    let mut manifest = without_nulls(manifest.clone());
    json_patch::merge(&mut manifest, &json!({"status": null}));
    let Some(live) = live else { return manifest };

    let managers = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    let (appliers, others): (Vec<_>, Vec<_>) =
        managers.filter(|it| it["manager"] != CLIENT_SIDE).partition(|it| it["operation"] == "Apply");
    let last = live["metadata"]["annotations"][LAST_APPLIED].as_str().and_then(|it| it.parse().ok());
    let last: Value = last.unwrap_or_default();
    let mut object = live.clone();
    for (part, fields) in PARTS {
        let Some(value) = object.pointer_mut(part) else { continue };
        let next = manifest.pointer(part).unwrap_or(&Value::Null);
        if appliers.is_empty() {
            remove_dropped(value, last.pointer(part).unwrap_or(&Value::Null), next);
        } else {
            remove_released(value, &held_by(&appliers, fields), &held_by(&others, fields), next);
        }
    }
    json_patch::merge(&mut object, &json!({"metadata": {"managedFields": null}}));
    let metadata = &manifest["metadata"];
    let given = json!({
        "spec": manifest["spec"],
        "metadata": {"annotations": metadata["annotations"], "labels": metadata["labels"]},
    });
    json_patch::merge(&mut manifest, &object);
    json_patch::merge(&mut manifest, &without_nulls(given));
    manifest
}

/// A new object, with the record that lets a later apply remove what this one set.
pub fn first_applied(manifest: &Value) -> Value {
    let mut object = applied(manifest, None);
    let record = json!({"metadata": {"annotations": {LAST_APPLIED: object.to_string()}}});
    json_patch::merge(&mut object, &record);
    object
}

fn held_by(managers: &[&Value], pointer: &str) -> Value {
    let mut held = json!({});
    for fields in managers.iter().filter_map(|manager| manager.pointer(pointer)) {
        json_patch::merge(&mut held, fields);
    }
    held
}

/// Server-side: what the applier lets go of goes whole, unless another manager holds some of it.
fn remove_released(value: &mut Value, ours: &Value, theirs: &Value, next: &Value) {
    let Value::Object(fields) = value else { return };
    fields.retain(|name, field| {
        let key = format!("f:{name}");
        let (ours, theirs, next) = (&ours[&key], &theirs[&key], &next[name]);
        if ours.is_null() {
            return true;
        }
        remove_released(field, ours, theirs, next);
        // Another manager holds at most the fields that it filled into a list's elements.
        !next.is_null() || !theirs.is_null() && !field.is_array() && *field != json!({})
    });
}

/// Client-side: an object that is dropped takes all that is in it, whoever put it there.
fn remove_dropped(value: &mut Value, last: &Value, next: &Value) {
    let Value::Object(fields) = value else { return };
    fields.retain(|name, field| {
        remove_dropped(field, &last[name], &next[name]);
        last[name].is_null() || !next[name].is_null()
    });
}
