//! Which record a resource inherits from, as a table.

use serde_json::{Value, json};

use super::*;
use crate::api::ConfigSpec;

const HERE: &str = "http://garage";

fn bucket(name: &str, more: Value) -> Resource {
    let (namespace, name) = name.split_once('/').unwrap();
    let mut object = json!({
        "apiVersion": "garage.stowage.m.crossplane.io/v1beta1",
        "kind": "Bucket",
        "metadata": {"namespace": namespace, "name": name},
    });
    json_patch::merge(&mut object, &more);
    Resource::from_json(object).unwrap()
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

fn record(
    name: &str,
    outside: &str,
    backend: &str,
    deleted_in: u32,
    move_to: Option<&str>,
) -> DeletedResource {
    let mut more = annotated(annotation::EXTERNAL_NAME, outside);
    more["metadata"]["deletionTimestamp"] = format!("{deleted_in}-01-01T00:00:00Z").into();
    more["status"] =
        json!({"atProvider": {"id": outside}, "lastSeen": {"backend": backend, "name": outside}});
    let mut record = DeletedResource::of(bucket(name, more), None);
    record.spec.move_to = move_to.map(Into::into);
    record
}

#[test]
fn a_resource_inherits_only_what_is_meant_for_it() {
    let catalog = crate::registry::catalog(&mut Default::default());
    let garage = json!({"endpoint": HERE, "credentials": {}});
    let config: ConfigSpec = serde_json::from_value(json!({"garage": garage})).unwrap();
    let records = [
        record("a/photos", "older", HERE, 2001, None),
        record("a/photos", "newer", HERE, 2002, None),
        record("a/far", "far", "http://elsewhere", 2001, None),
        record("a/offered", "offered", HERE, 2001, Some("b")),
    ];
    let mut renamed = record("a/renamed", "renamed", HERE, 2001, None);
    renamed.spec.resource.annotate(annotation::MOVED_FROM, "offered");
    let records = [&records[..], &[renamed]].concat();
    let from = |old: &str| annotated(annotation::MOVED_FROM, old);
    let mut only_observing = from("a/offered");
    only_observing["spec"] = json!({"managementPolicies": ["Observe"]});
    let live = bucket("a/live", json!({}));
    for (case, name, more, old, expected) in [
        ("the same manifest", "a/photos", json!({}), None, "newer"),
        ("an earlier one by name", "a/photos", annotated(annotation::EXTERNAL_NAME, "older"), None, "older"),
        (
            "another name",
            "a/photos",
            json!({"spec": {"forProvider": {"nameOverride": "new"}}}),
            None,
            "nothing",
        ),
        ("another namespace", "b/photos", json!({}), None, "nothing"),
        ("another back end", "a/far", json!({}), None, "nothing"),
        (
            "one that has its own",
            "a/photos",
            json!({"status": {"lastSeen": {"name": "own"}}}),
            None,
            "nothing",
        ),
        ("a rename", "a/pictures", from("photos"), None, "newer"),
        ("a rename that is long over", "a/renamed", from("offered"), None, "renamed"),
        ("a rename to a name that is kept too", "a/photos", from("offered"), None, "offered"),
        ("a kept name, and a rename from nowhere", "a/photos", from("typo"), None, "newer"),
        ("a rename of what is live", "a/pictures", from("live"), Some(&live), "WaitingForReference"),
        ("a rename from nowhere", "a/pictures", from("typo"), None, "in doubt"),
        ("a rename from another back end", "a/pictures", from("far"), None, "in doubt"),
        ("a move", "b/pictures", from("a/offered"), None, "offered"),
        ("a move without Update", "b/pictures", only_observing, None, "InvalidSpec"),
        ("a move that is offered to another", "c/pictures", from("a/offered"), None, "NotAllowed"),
        ("a move without consent", "b/pictures", from("a/photos"), None, "NotAllowed"),
        ("a move of what is live, without consent", "b/pictures", from("a/live"), Some(&live), "NotAllowed"),
    ] {
        let resource = bucket(name, more);
        let kind = catalog.kind_of(&resource).unwrap();
        let situation = Situation::new(&catalog, kind, Some(&config), resource.namespace());
        let found = match situation.inheritance(&resource, &records, old) {
            Ok(Inheritance::Object(record)) => record.resource().external_name().unwrap(),
            Ok(Inheritance::Nothing) => "nothing",
            Ok(Inheritance::InDoubt(_)) => "in doubt",
            Err(error) => error.reason.name(),
        };
        assert_eq!(found, expected, "{case}");
    }
}
