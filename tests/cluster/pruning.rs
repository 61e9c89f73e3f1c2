//! What a client gets that does not ask for strict validation, as Helm does not.

use rig::{Garage, Reply};
use serde_json::{Value, json};

use crate::{
    buckets::outside,
    commands::run,
    grpc,
    support::{Door, Object, World, assert_has, instance_fields},
};

fn expiring(mut rule: Value) -> Value {
    rule["expiration"] = json!({"days": 1});
    json!({"lifecycleRules": [rule]})
}

#[track_caller]
fn refusal(applied: Result<Value, Reply>) -> String {
    applied.map(|stored| stored["spec"].to_string()).expect_err("it is refused").body["message"].to_string()
}

/// Gives the bucket and its fields.
fn bucket_with_each_spelling_of_a_scope(world: &World) -> (Object, Value) {
    let rules = json!([
        {"id": "scratch", "prefix": "tmp/", "expiration": {"days": 1}},
        {"filter": {"and": {"prefix": "a/", "objectSizeGreaterThan": 5}}, "expiration": {"days": 2}},
        {"filter": {"and": {"prefix": "b/"}}, "expiration": {"days": 3}},
        {"prefix": "", "abortIncompleteMultipartUpload": {"daysAfterInitiation": 1}},
    ]);
    let (bucket, fields) = (world.home.sibling("Bucket", "photos"), json!({"lifecycleRules": rules}));
    let stored = bucket.try_create_leniently(world.body("photos", fields.clone(), json!({}))).unwrap();
    assert_eq!(stored["spec"]["forProvider"], fields);
    (bucket, fields)
}

#[test]
fn each_spelling_of_a_scope_is_stored_and_is_unsupported_by_an_older_garage() {
    let world = World::new(Door::InProcess);
    let (bucket, _) = bucket_with_each_spelling_of_a_scope(&world);
    if Garage::is_newest() {
        bucket.ready();
    } else {
        assert_has(bucket.fails_with("Unsupported"), "lifecycleRules");
    }
}

#[test]
#[ignore = "needs a Garage that has lifecycle rules: run `make e2e-garage`"]
fn each_spelling_of_a_scope_is_honoured() {
    let world = World::new(Door::InProcess);
    let (bucket, fields) = bucket_with_each_spelling_of_a_scope(&world);
    let name = bucket.external_name();
    outside(&name, "/lifecycleRules/0/Filter/Prefix", "tmp/");
    outside(&name, "/lifecycleRules/1/Filter/And/Prefix", "a/");
    outside(&name, "/lifecycleRules/1/Filter/And/ObjectSizeGreaterThan", 5);
    outside(&name, "/lifecycleRules/2/Filter/Prefix", "b/");
    world.assert_quiet();
    assert_eq!(bucket.ready()["spec"]["forProvider"], fields);

    bucket.set(expiring(json!({"prefix": "old/"}))).ready();
    bucket.set(expiring(json!({"prefix": "new/"}))).ready();
    outside(&name, "/lifecycleRules/0/Filter/Prefix", "new/");
    let respelled = world.body("photos", expiring(json!({"filter": {"and": {"prefix": "new/"}}})), json!({}));
    let plan = run(&world, &["plan", "-f", "FILE"], &bucket.manifest(respelled).to_string());
    assert_eq!(plan.code, 0, "{}{}", plan.out, plan.err);
}

#[test]
fn a_scope_that_garage_cannot_keep_is_refused_at_every_door() {
    let (world, server) = (World::unpolled(Door::InProcess), grpc::serve(&["--insecure"]));
    let (bucket, tag) = (world.home.sibling("Bucket", "photos"), json!({"key": "a", "value": "b"}));
    for (rule, problem) in [
        (json!({"filter": {"tag": tag}}), "unknown field"),
        (json!({"filter": {"and": {"prefix": "a", "tags": [tag]}}}), "unknown field"),
        (json!({"filter": {"Prefix": "a"}}), "unknown field"),
        (json!({"Filter": {"Prefix": "a"}}), "unknown field"),
        (json!({"Status": "Disabled"}), "unknown field"),
        (json!({"enabled": false}), "unknown field"),
        (json!({"tags": {"a": "b"}}), "unknown field"),
        (json!({"prefx": "a"}), "unknown field"),
        (json!({"prefix": "a", "filter": {"prefix": "b"}}), "either prefix or filter"),
        (json!({"filter": {"prefix": "a", "and": {"objectSizeLessThan": 5}}}), "must stand alone"),
    ] {
        for part in ["forProvider", "initProvider"] {
            let body = world.body("photos", json!({}), json!({"spec": {part: expiring(rule.clone())}}));
            let mut manifest = bucket.manifest(body.clone());
            let plan = run(&world, &["plan", "-f", "FILE"], &manifest.to_string());
            manifest["metadata"]["uid"] = "pruning".into();
            let connection = json!({
                "config": {"garage": {"endpoint": world.garage.url}},
                "secrets": {"credentials": grpc::base64(&Garage::shared().admin.token)},
            });
            let request = json!({"resource": manifest, "connection": connection});
            let at_api_server = refusal(bucket.try_create_leniently(body));
            assert_eq!(plan.code, 2);
            let by_plan = plan.out + &plan.err;
            for message in [at_api_server, by_plan, grpc::call(&server, "Create", &request).unwrap_err()] {
                assert_has(&message, &format!("spec.{part}.lifecycleRules[0]"));
                assert_has(&message, problem);
            }
        }
    }
    assert!(world.garage.writes().is_empty());
}

#[test]
fn a_field_whose_loss_would_widen_something_is_refused() {
    let world = World::unpolled(Door::InProcess);
    let fields = |fields: Value| json!({"forProvider": fields});
    let cors = json!({"allowedOrigins": ["*"], "allowedMethods": ["GET"], "prefix": "public/"});
    let networks =
        json!({"authorizedNetworks": [{"value": "192.0.2.0/24", "expiry": "2030-01-01T00:00:00Z"}]});
    let expression = json!({"key": "tier", "operator": "NotIn", "value": ["guest"]});
    let cases = [
        ("Bucket", json!({"managementPolicy": ["Observe"]}), "spec"),
        ("Bucket", json!({"deletionPolicy": "Orphan"}), "spec"),
        ("Bucket", fields(json!({"corsRules": [cors]})), "corsRules[0]"),
        ("Bucket", fields(json!({"quotas": {"maxsize": "1Gi"}})), "quotas"),
        ("Bucket", fields(json!({"quota": {"maxSize": "1Gi"}})), "forProvider"),
        ("DatabaseInstance", fields(instance_fields(json!({"deletionProtection": true}))), "settings"),
        ("AccessKey", fields(json!({"expiresAt": "2030-01-01T00:00:00Z"})), "forProvider"),
        ("AccessKey", fields(json!({"rotation": {"evry": "90d"}})), "rotation"),
        ("Database", fields(json!({"instanceSelector": {"labels": {"a": "b"}}})), "instanceSelector"),
        (
            "BucketAccess",
            fields(json!({"bucketRef": {"name": "a", "ns": "b"}, "permissions": {"read": true}})),
            "bucketRef",
        ),
        (
            "DatabaseInstance",
            fields(instance_fields(json!({"ipConfiguration": networks}))),
            "authorizedNetworks[0]",
        ),
        ("ClusterProviderConfig", json!({"namespaceSelecter": {"matchLabels": {"a": "b"}}}), "spec"),
        ("ClusterProviderConfig", json!({"namespaceSelector": {"a": "b"}}), "namespaceSelector"),
        (
            "ClusterProviderConfig",
            json!({"namespaceSelector": {"matchExpressions": [expression]}}),
            "matchExpressions[0]",
        ),
    ];
    for (kind, spec, place) in cases {
        let (object, body) = (world.home.sibling(kind, &world.unique("typo")), json!({"spec": spec}));
        for message in [refusal(object.try_create_leniently(body.clone())), refusal(object.try_apply(body))] {
            assert_has(&message, &format!("{place}: Invalid value"));
            assert_has(&message, "has an unknown field; the fields here are");
        }
    }
}

#[test]
fn an_edit_cannot_add_an_unknown_field() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({}));
    let edit = json!({"spec": {"forProvider": expiring(json!({"Prefix": "tmp/"}))}});
    assert_has(refusal(bucket.try_patch("", &edit)), "unknown field");
}

#[test]
fn a_field_that_is_indented_too_little_is_refused() {
    let world = World::unpolled(Door::InProcess);
    let body = world.body("photos", json!({}), json!({"managementPolicies": ["Observe"]}));
    assert_has(refusal(world.home.sibling("Bucket", "photos").try_create_leniently(body)), "unknown field");
}

#[test]
fn a_null_group_is_not_an_unknown_field() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.home.sibling("Bucket", "photos");
    bucket.try_create_leniently(world.body("photos", json!({"quotas": null}), json!({}))).unwrap();
    bucket.ready();
}
