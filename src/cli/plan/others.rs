//! The entries that are not of the files' managed resources: composites, configs, and what is dropped.

use serde_json::Value;

use super::{
    entry::{Entry, Heading},
    input::{Input, Wanted},
    live::Live,
};
use crate::{
    api::{self, KeepDeleted, Resource, cel},
    cluster::{Collection, Key},
    engine::{Change, Path},
    function::composites,
    lifecycle::{
        Error,
        assess::{API_SERVER_REFUSES, Knowledge, Situation, applied, assess},
    },
};

pub fn entries(input: &Input, live: &Live) -> Vec<Entry> {
    let mut entries: Vec<_> =
        live.dropped.iter().filter_map(|(key, object)| of_dropped(key, object, live)).collect();
    entries.extend(input.composites.iter().filter_map(|composite| of_composite(composite, live)));
    entries.extend(input.configs().filter_map(|(key, manifest)| of_config(key, manifest, live)));
    entries
}

fn of_dropped(key: &Key, object: &Value, live: &Live) -> Option<Entry> {
    if matches!(key.collection, Collection::Config(_)) {
        return Some(Entry::new(key, Heading::Delete, Vec::new()));
    }
    let resource: Resource = api::parse("", object).ok()?;
    let (kind, config) = (live.catalog.kind_of(&resource).ok()?, live.config_spec_of(&resource));
    let situation = Situation::new(live.catalog, kind, config.as_ref(), key.namespace());
    let assessment = assess(&situation, Some(&resource), None, Knowledge::OWN_STATUS);
    Some(Entry { leaves_data: kind.holds_data(&resource), ..Entry::of(key, assessment, &[], false, true) })
}

/// A composite has an entry of its own only if it is refused. Its resources show the rest.
fn of_composite(Wanted { key, manifest, .. }: &Wanted, live: &Live) -> Option<Entry> {
    let stored = live.can_see(key).then(|| live.objects.get(key))??;
    let (_, schema) = composites::schemas().find(|(kind, _)| manifest["kind"] == *kind)?;
    rejected(key, &schema, &applied(manifest, Some(stored)), stored)
}

/// An edited config changes resources that need not be in the files.
fn of_config(key: &Key, manifest: &Value, live: &Live) -> Option<Entry> {
    let spec = api::parse("spec", &applied(manifest, live.objects.get(key))["spec"]);
    if let Ok(Err(fault)) = spec.map(|spec| live.catalog.check_limits(&spec)) {
        return Some(Entry::refused(key, fault, Vec::new()));
    }
    let stored = live.can_see(key).then(|| live.objects.get(key))??;
    let (next, schema) = (applied(manifest, Some(stored)), live.catalog.config_schema());
    if let Some(entry) = rejected(key, &schema, &next, stored) {
        return Some(entry);
    }
    let mut changes = differences(&schema, &"spec".into(), &next["spec"], &stored["spec"]);
    let keep_time =
        |it: &Value| KeepDeleted::first_of([api::parse("", &it["spec"]["keepDeleted"]).ok().as_ref()]);
    for change in changes.iter_mut().filter(|change| change.path.as_str() == "spec.keepDeleted") {
        change.destructive = keep_time(&next) < keep_time(stored);
    }
    let mut entry = Entry::new(key, Heading::Update, changes);
    for backend in live.catalog.backend_names() {
        let address = |it: &Value| live.catalog.address(backend, &api::parse("", &it["spec"]).ok()?);
        if address(stored).is_some() && address(stored) != address(&next) {
            entry.warnings.push(format!(
                "spec.{backend} leads to another place; each resource that uses it halts, unless it is found there"
            ));
        }
    }
    Some(entry).filter(|entry| !entry.changes.is_empty())
}

fn rejected(key: &Key, schema: &Value, next: &Value, stored: &Value) -> Option<Entry> {
    let invalid = cel::check(schema, &"spec".into(), &next["spec"], &stored["spec"]).err()?;
    Some(Entry::refused(key, Error::from(invalid).context(API_SERVER_REFUSES), Vec::new()))
}

fn differences(schema: &Value, path: &Path, new: &Value, old: &Value) -> Vec<Change> {
    let Some(fields) = schema["properties"].as_object() else {
        let new = if new.is_null() && !old.is_null() { &schema["default"] } else { new };
        return Change::between(path.clone(), new, old).into_iter().collect();
    };
    fields
        .iter()
        .flat_map(|(name, field)| differences(field, &path.field(name), &new[name], &old[name]))
        .collect()
}
