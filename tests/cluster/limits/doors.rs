//! The same limits through gRPC, `plan` and `Guard`.

use rig::Stowage;
use serde_json::{Value, json};

use super::{EXTERNAL_NAME, follow_the_example, quota_limit};
use crate::{
    forecast::{assert_actions, assert_refused, manifest},
    function::{compose, composite, fatal, observed, run},
    grpc::{call, request, serve},
    support::{Door, World, assert_has},
};

#[test]
fn grpc_refuses_what_is_over_and_sends_the_rest() {
    let server = serve(&["--insecure"]);
    let mut state = request("limited", json!({"quotas": {"maxSize": "2Mi"}}));
    state["connection"]["config"]["limits"] = json!([quota_limit()]);
    let refusal = call(&server, "Create", &state).unwrap_err();
    assert_has(&refusal, "FailedPrecondition");
    assert_has(&refusal, r#"quotas.maxSize is "2Mi""#);

    state["resource"]["spec"]["forProvider"]["quotas"]["maxSize"] = 9.into();
    state["resource"] = call(&server, "Create", &state).unwrap()["resource"].take();
    state["resource"]["spec"]["forProvider"] = json!({"website": {"enabled": true}});
    let partly = call(&server, "Update", &state).unwrap();
    assert_eq!(
        (&partly["sent"], &partly["warnings"][0]["reason"]),
        (&json!(["website.enabled"]), &json!("OverLimit"))
    );
    assert_has(call(&server, "Update", &state).unwrap_err(), "quotas.maxSize is unset");
    let seen = call(&server, "Observe", &state).unwrap();
    assert_eq!(seen["resource"]["status"]["atProvider"]["quotas"]["maxSize"], 9);
    call(&server, "Delete", &state).unwrap();
}

#[test]
fn a_forged_path_that_leads_through_a_scalar_causes_no_panic() {
    let server = serve(&["--insecure"]);
    let mut state = request("scalar", json!({"forceDestroy": true}));
    state["connection"]["config"]["limits"] = json!([{"kind": "Bucket", "path": "misspelt", "max": 1}]);
    state["resource"]["status"] = json!({"inForce": {"forceDestroy.x": "1"}});
    let seen = call(&server, "Observe", &state).unwrap();
    assert_eq!(seen["resource"]["spec"]["forProvider"], json!({"forceDestroy": true}));
}

#[test]
fn plan_refuses_what_the_provider_would_and_shows_the_defaults() {
    let world = World::unpolled(Door::InProcess);
    let bucket =
        |name, size: Value| manifest(&world, "Bucket", name, json!({"quotas": {"maxSize": size}}), json!({}));
    world.make("Bucket", "old", json!({"quotas": {"maxSize": "1Ti"}})).ready();
    follow_the_example(&world);
    for flags in [&[][..], &["--refresh"]] {
        assert_actions(&world, flags, &[&bucket("old", "1Ti".into())], &["none"]);
        assert_actions(&world, flags, &[&bucket("old", "1Gi".into())], &["update"]);
        assert_refused(&world, flags, &[&bucket("old", "2Ti".into())], "OverLimit", "2Ti");
        assert_refused(&world, flags, &[&bucket("old", Value::Null)], "OverLimit", "is unset");
        assert_refused(&world, flags, &[&bucket("new", "1Ti".into())], "OverLimit", &world.config.name);
        let taken = json!({"metadata": {"annotations": {EXTERNAL_NAME: "team-b-backups"}}});
        let renamed = manifest(&world, "Bucket", "old", json!({"quotas": {"maxSize": "1Ti"}}), taken);
        assert_refused(&world, flags, &[&renamed], "OverLimit", "team-b-backups");
        let entries = assert_actions(&world, flags, &[&bucket("new", Value::Null)], &["create"]);
        assert_has(entries[0]["changes"].to_string(), "10Gi");
    }
    let mut config = world.config.manifest(json!({"spec": world.garage_config(Some(&world.home.name))}));
    config["spec"]["limits"] = json!([{"kind": "Bucket", "path": "size", "max": 1}]);
    assert_refused(&world, &[], &[&config], "InvalidSpec", "spec.limits[0].path");
}

fn guard_under(server: &Stowage, config: Value, live: Value, desired: Value) -> Value {
    let observed = json!({"composite": composite("ObjectStore", json!({})), "resources": live});
    let mut request = json!({"observed": observed, "desired": {"resources": desired}});
    let first = run(server, json!({"kind": "Guard"}), request.clone());
    let mut wanted = first["requirements"]["resources"].as_object().unwrap().clone();
    wanted.retain(|_, selector| selector["kind"] != "DeletedResource");
    let selector = json!({"apiVersion": "stowage.m.crossplane.io/v1beta1", "kind": "ClusterProviderConfig", "matchName": "default"});
    assert_eq!(wanted.values().collect::<Vec<_>>(), [&selector]);
    let found = json!({"items": [{"resource": {"spec": config}}]});
    request["requiredResources"] = wanted.keys().map(|key| (key, found.clone())).collect();
    let second = run(server, json!({"kind": "Guard"}), request);
    assert_eq!(second["requirements"], first["requirements"], "or Crossplane would call again");
    second
}

#[test]
fn guard_lets_a_partial_repair_through() {
    let server = serve(&["--insecure"]);
    let store = |size: &str| compose(&server, "ObjectStore", json!({"size": size, "bucketName": "theirs"}));
    let config =
        json!({"limits": [quota_limit(), {"kind": "Bucket", "path": "nameOverride", "prefix": "our"}]});
    let mut refused = observed(store("2Mi"));
    refused["bucket"]["resource"]["status"] = json!({});
    assert_eq!(fatal(&guard_under(&server, config.clone(), refused.clone(), store("1Mi"))), None);
    assert_has(fatal(&guard_under(&server, config, refused, store("3Mi"))).unwrap(), "3Mi");
}

#[test]
fn guard_lets_a_rebuild_find_what_is_older_than_a_limit() {
    let server = serve(&["--insecure"]);
    let config = json!({"controlPlaneId": "prod", "limits": [quota_limit()]});
    let reply =
        guard_under(&server, config, json!({}), compose(&server, "ObjectStore", json!({"size": "2Mi"})));
    assert_eq!(fatal(&reply), None);
    assert_has(reply["results"].to_string(), "is OverLimit unless it exists");
}

#[test]
fn guard_asks_for_the_config_and_stops_only_what_is_newly_over() {
    let server = serve(&["--insecure"]);
    let store = |size: &str| compose(&server, "ObjectStore", json!({"size": size}));
    let guard = |live, desired| guard_under(&server, json!({"limits": [quota_limit()]}), live, desired);
    assert_eq!(fatal(&guard(json!({}), store("1Mi"))), None);
    assert_has(fatal(&guard(json!({}), store("2Mi"))).unwrap(), "bucket: OverLimit");
    assert_has(fatal(&guard(observed(store("1Mi")), store("2Mi"))).unwrap(), r#"must be at most "1Mi""#);
    assert_eq!(guard(observed(store("2Mi")), store("2Mi"))["conditions"][0]["reason"], "NoChanges");

    let mut refused = observed(store("2Mi"));
    refused["bucket"]["resource"]["status"]["atProvider"]["quotas"]["maxSize"] = 1.into();
    let reply = guard(refused, store("2Mi"));
    assert_eq!(fatal(&reply), None);
    assert_has(reply["results"].to_string(), "is OverLimit already");
}
