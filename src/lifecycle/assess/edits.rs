//! The edits that no diff shows, since they steer the provider and have no counterpart outside.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{
    api::{Policy, Resource, annotation},
    engine::{Change, Impact, Path, without_nulls},
    lifecycle::Kind,
};

/// A path is relative to `forProvider`, unless it starts with `spec.` or `metadata.`.
pub fn between(kind: &Kind, new: &Resource, old: &Resource) -> Vec<Change> {
    let [new_fields, old_fields] = [new, old].map(|it| without_nulls(it.spec.for_provider.clone()));
    let mut edits = kind.rule.unobserved_changes(&Path::default(), &new_fields, &old_fields);
    edits.extend(of_spec(new, old));
    edits.extend(of_annotations(new, old));
    let holds_data = kind.holds_data(new) || kind.holds_data_given(&new.spec.for_provider);
    for edit in &mut edits {
        edit.destructive &= holds_data;
        if new.status.at_provider.is_none() {
            edit.impact = Impact::InPlace;
        }
    }
    edits
}

fn of_spec(new: &Resource, old: &Resource) -> Vec<Change> {
    let (new_spec, old_spec) = (json!(new.spec), json!(old.spec));
    let mut edits = Vec::new();
    for name in names_in(&new_spec, &old_spec) {
        let edit = Change::between(Path::from("spec").field(name), &new_spec[name], &old_spec[name]);
        match name {
            // The diff has the first, and the second counts at creation only.
            "forProvider" | "initProvider" => {}
            "managementPolicies" if allowed(new) == allowed(old) => {}
            "managementPolicies" => {
                let destructive = new.may(Policy::Delete) && !old.may(Policy::Delete);
                edits.extend(edit.map(|edit| Change { destructive, ..edit }));
            }
            _ => edits.extend(edit),
        }
    }
    edits
}

fn allowed(resource: &Resource) -> [bool; 5] {
    use Policy::*;
    [Observe, Create, Update, Delete, LateInitialize].map(|policy| resource.may(policy))
}

fn of_annotations(new: &Resource, old: &Resource) -> Vec<Change> {
    let (new_all, old_all) = (json!(new.metadata.annotations), json!(old.metadata.annotations));
    let makes_us_act = |key: &&str| {
        key.starts_with("stowage.crossplane.io/")
            || [annotation::EXTERNAL_NAME, annotation::PAUSED, annotation::RECONCILE_REQUESTED_AT]
                .contains(key)
    };
    let edit = |key| {
        let path = Path::from("metadata.annotations").key(key);
        Change::between(path, &json!(new.annotation(key)), &json!(old.annotation(key)))
    };
    names_in(&new_all, &old_all).into_iter().filter(makes_us_act).filter_map(edit).collect()
}

fn names_in<'a>(one: &'a Value, other: &'a Value) -> BTreeSet<&'a str> {
    [one, other].into_iter().filter_map(Value::as_object).flatten().map(|(name, _)| name.as_str()).collect()
}
