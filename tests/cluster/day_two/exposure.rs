//! Changes that open data to more people, in `plan` and in `Guard`.

use std::fs;

use rig::scratch_dir;
use serde_json::{Value, json};

use super::items;
use crate::{
    access::ALLOWED,
    commands::Done,
    database_users::access,
    function::{composite, fatal, run},
    grpc::serve,
    support::{assert_has, instance_fields, stowage},
};

fn manifest(kind: &str, fields: Value) -> Value {
    let backend = if kind.starts_with("Bucket") || kind == "AccessKey" { "garage" } else { "sql" };
    json!({
        "apiVersion": format!("{backend}.stowage.m.crossplane.io/v1beta1"), "kind": kind,
        "metadata": {"name": "it", "namespace": "team"},
        "spec": {"forProvider": fields, "writeConnectionSecretToRef": {"name": "it"}},
    })
}

/// A manifest, or none; the manifest after an edit; and whether that opens data.
fn cases() -> Vec<(Option<Value>, Value, bool)> {
    let with = |mut base: Value, more: Value| {
        json_patch::merge(&mut base, &more);
        base
    };
    let bucket = |fields| manifest("Bucket", fields);
    let admitting = |names| with(bucket(json!({})), json!({"metadata": {"annotations": {ALLOWED: names}}}));
    let grant = |bucket, permissions| {
        manifest(
            "BucketAccess",
            json!({"bucketRef": {"name": bucket}, "accessKeyRef": {"name": "key"}, "permissions": permissions}),
        )
    };
    let user = |levels| manifest("User", with(access(levels), json!({"instanceRef": {"name": "db"}})));
    let instance = |ip| manifest("DatabaseInstance", instance_fields(json!({"ipConfiguration": ip})));
    let networks = |ranges: &[&str]| {
        instance(
            json!({"authorizedNetworks": ranges.iter().map(|it| json!({"value": it})).collect::<Value>()}),
        )
    };
    let (read, both) = (json!({"read": true}), json!({"read": true, "write": true}));
    let narrow_and_wide = [
        (bucket(json!({"website": {"enabled": false}})), bucket(json!({"website": {"enabled": true}}))),
        (admitting("a"), admitting("a,b")),
        (admitting("a"), admitting("*")),
        (
            manifest("AccessKey", json!({"allowCreateBucket": false})),
            manifest("AccessKey", json!({"allowCreateBucket": true})),
        ),
        (grant("a", read.clone()), grant("a", both)),
        (user(&[("orders", "ReadOnly")]), user(&[("orders", "Owner")])),
        (user(&[("orders", "Owner")]), user(&[("orders", "Owner"), ("hr", "ReadOnly")])),
        (
            instance(json!({"sslMode": "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"})),
            instance(json!({"sslMode": "ENCRYPTED_ONLY"})),
        ),
        (networks(&["192.0.2.0/24"]), networks(&["192.0.2.0/24", "0.0.0.0/0"])),
        (
            instance(json!({"sslMode": "ENCRYPTED_ONLY"})),
            instance(json!({"sslMode": "ALLOW_UNENCRYPTED_AND_ENCRYPTED"})),
        ),
    ];
    let both_ways = narrow_and_wide
        .into_iter()
        .flat_map(|(narrow, wide)| [(Some(narrow.clone()), wide.clone(), true), (Some(wide), narrow, false)]);
    let website = || bucket(json!({"website": {"enabled": true}}));
    let others = [
        (
            None,
            with(website(), json!({"metadata": {"annotations": {"crossplane.io/external-name": "old"}}})),
            true,
        ),
        (Some(grant("a", read.clone())), grant("b", read.clone()), true),
        (Some(bucket(json!({}))), bucket(json!({"quotas": {"maxObjects": 5}})), false),
        (None, bucket(json!({})), false),
        (None, website(), true),
        (None, admitting("a"), true),
        (None, grant("a", read), true),
        (None, manifest("User", json!({"instanceRef": {"name": "db"}})), true),
    ];
    both_ways.chain(others).collect()
}

#[test]
fn plan_fails_on_what_opens_data_and_on_nothing_else() {
    let open = manifest("Bucket", json!({"website": {"enabled": true}}));
    let mut paused = open.clone();
    paused["metadata"]["annotations"] = json!({"crossplane.io/paused": "true"});
    for (before, after, opens) in cases().into_iter().chain([(Some(paused), open, true)]) {
        let folder = scratch_dir("exposure");
        fs::write(folder.join("old.json"), before.iter().map(Value::to_string).collect::<String>()).unwrap();
        fs::write(folder.join("new.json"), after.to_string()).unwrap();
        let arguments = ["plan", "--against", "old.json", "-f", "new.json", "--fail-on", "exposure"];
        let done = Done::of(stowage().args(arguments).current_dir(folder));
        let said = (done.code, done.out.contains("(exposure)"), done.err.contains("would open data"));
        assert_eq!(
            said,
            (if opens { 2 } else { 1 }, opens, opens),
            "{before:?} to {after}: {}{}",
            done.out,
            done.err
        );
    }
}

fn as_observed(mut manifest: Value) -> Value {
    manifest["status"] = json!({"atProvider": manifest["spec"]["forProvider"]});
    json!({"resource": manifest})
}

#[test]
fn guard_says_the_same_and_stops_it_on_request() {
    let server = serve(&["--insecure"]);
    for (before, after, opens) in cases() {
        let observed: Value = before.iter().map(|it| ("it", as_observed(it.clone()))).collect();
        let request = json!({
            "observed": {"composite": composite("ObjectStore", json!({})), "resources": observed},
            "desired": {"resources": {"it": {"resource": after}}},
        });
        let reply = run(&server, json!({"kind": "Guard"}), request.clone());
        assert_eq!(
            (reply["results"].to_string().contains("(exposure)"), fatal(&reply)),
            (opens, None),
            "{after}: {}",
            reply["results"]
        );
        let reply = run(&server, json!({"kind": "Guard", "exposure": "Refuse"}), request);
        assert_eq!(fatal(&reply).is_some(), opens, "{after}");
    }
}

#[test]
fn guard_says_when_a_run_drops_a_user_or_a_key() {
    let server = serve(&["--insecure"]);
    for (kind, fields) in [("User", json!({"instanceRef": {"name": "db"}})), ("AccessKey", json!({}))] {
        let observed = json!({"composite": composite("ObjectStore", json!({})), "resources": {"it": as_observed(manifest(kind, fields))}});
        let reply = run(&server, json!({"kind": "Guard"}), json!({"observed": observed}));
        let warning = items(&reply["results"]).find(|it| it["severity"] == "SEVERITY_WARNING").unwrap();
        assert_has(warning["message"].as_str().unwrap(), &format!("{kind} it would be deleted"));
    }
}
