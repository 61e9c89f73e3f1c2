//! Reading an object's `managedFields`, which say who has set each field.

use serde_json::{Value, json};

use crate::cluster::FIELD_MANAGER;

/// The object's `managedFields`, less what says that we own a part of its spec. `None` if nothing does.
///
/// The rest of our entry stays. Without it, an apply that drops the user's last annotation takes ours too.
pub fn without_our_hold_on_spec(object: &Value) -> Option<Value> {
    let entries = object["metadata"]["managedFields"].as_array()?;
    let is_hold =
        |entry: &Value| entry["manager"] == FIELD_MANAGER && entry["fieldsV1"]["f:spec"].is_object();
    let index = entries.iter().position(is_hold)?;
    let mut entries = entries.clone();
    entries[index]["fieldsV1"].as_object_mut()?.remove("f:spec");
    Some(entries.into())
}

/// The fields that other managers own, as nested objects: `{"spec": {"forProvider": {"quotas": {}}}}`.
pub fn owned_by_others(object: &Value) -> Value {
    let entries = object["metadata"]["managedFields"].as_array().into_iter().flatten();
    let mut owned = json!({});
    for entry in entries.filter(|entry| entry["manager"] != FIELD_MANAGER) {
        json_patch::merge(&mut owned, &by_plain_names(&entry["fieldsV1"]));
    }
    owned
}

fn by_plain_names(fields: &Value) -> Value {
    let fields = fields.as_object().into_iter().flatten();
    fields.filter_map(|(key, inner)| Some((key.strip_prefix("f:")?, by_plain_names(inner)))).collect()
}
