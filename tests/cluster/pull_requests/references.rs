//! Resources in the files that lead to one another, or to one object.

use serde_json::{Value, json};

use super::{GARAGE, SQL, manifest, run};
use crate::support::{assert_has, instance_fields};

/// Each entry's action, or the message of its refusal.
fn plan(manifests: &[String]) -> Vec<String> {
    let files = [("base.yaml", ""), ("next.yaml", &manifests.concat())];
    let done = run("plan -f next.yaml --against base.yaml -o json", &files);
    let plan: Value = done.out.parse().expect(&done.err);
    let gist =
        |entry: &Value| entry["refusal"]["message"].as_str().or(entry["action"].as_str()).unwrap().into();
    plan["resources"].as_array().unwrap().iter().map(gist).collect()
}

fn sql(kind: &str, name: &str, fields: Value) -> String {
    manifest(SQL, kind, name, &json!({"forProvider": fields}).to_string())
}

fn copy(name: &str, source: &str) -> String {
    sql("DatabaseInstance", name, json!({"source": {"instanceRef": {"name": source}}}))
}

#[test]
fn a_refusal_reaches_all_that_depends_on_it_at_any_depth() {
    let chain = |settings| {
        [
            sql("Database", "shop", json!({"instanceRef": {"name": "last"}})),
            copy("last", "restored"),
            sql("DatabaseInstance", "restored", json!({"source": {"backupRef": {"name": "nightly"}}})),
            sql("Backup", "nightly", json!({"instanceRef": {"name": "first"}})),
            sql("DatabaseInstance", "first", instance_fields(settings)),
        ]
    };
    assert_eq!(plan(&chain(json!({}))), ["create"; 5]);
    let refusals = plan(&chain(json!({"tier": null})));
    refusals[..4].iter().for_each(|it| assert_has(it, "which would be refused"));
    assert_has(&refusals[4], "settings.tier");
}

#[test]
fn resources_that_wait_for_one_another_are_refused() {
    let refusals = plan(&[copy("a", "b"), copy("b", "a"), copy("c", "c")]);
    assert_has(&refusals[0], "it needs DatabaseInstance default/b, which needs it in turn");
    assert_has(&refusals[1], "it needs DatabaseInstance default/a, which would be refused");
    assert_has(&refusals[2], "it needs DatabaseInstance default/c, which needs it in turn");
}

#[test]
fn two_new_resources_cannot_have_one_object() {
    let garage =
        |kind, name, fields: Value| manifest(GARAGE, kind, name, &json!({"forProvider": fields}).to_string());
    let grant = |name, key| {
        let fields = json!({"bucketRef": {"name": "a"}, "accessKeyId": key, "permissions": {"read": true}});
        garage("BucketAccess", name, fields)
    };
    let bucket = |name, outside| garage("Bucket", name, json!({"nameOverride": outside}));
    let database = |outside: &str| {
        let name = format!("b, annotations: {{crossplane.io/external-name: {outside}}}");
        sql("Database", &name, json!({"instanceRef": {"name": "db"}}))
    };
    let first = [
        bucket("a", "photos"),
        grant("a", "GK1"),
        sql("DatabaseInstance", "db", instance_fields(json!({}))),
        sql("Database", "a", json!({"instanceRef": {"name": "db"}})),
    ]
    .concat();
    for (rival, other) in [
        (bucket("b", "photos"), bucket("b", "videos")),
        (grant("b", "GK1"), grant("b", "GK2")),
        (database("a"), database("b")),
    ] {
        let validate = |second: &str| run("validate -f f.yaml", &[("f.yaml", &(first.clone() + second))]);
        assert_has(validate(&rival).out, "default/a already manages the same external resource");
        assert_eq!(validate(&other).code, 0);
        assert_has(&plan(&[first.clone(), rival])[4], "default/a already manages the same external resource");
        assert_eq!(plan(&[first.clone(), other]), ["create"; 5]);
    }
}
