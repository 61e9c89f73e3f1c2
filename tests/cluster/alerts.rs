//! The alert rules and the dashboard in `deploy/`, in Prometheus's own hands.

use rig::{Prometheus, eventually, output, promtool};
use serde_json::{Value, json};

use crate::{
    gauges::await_series,
    keys::Trio,
    recovery::{backup_of, recoverable},
    support::{Door, World},
};

const RULES: &str = include_str!("../../deploy/alerts.yaml");

fn await_count(world: &World, reason: &str, count: i64) {
    let gvk = "garage.stowage.m.crossplane.io/v1beta1, Kind=Bucket";
    let labels = format!(r#"gvk="{gvk}",namespace="{}",reason="{reason}""#, world.home.name);
    await_series(world, &format!("stowage_unsynced_resources{{{labels}}}"), Some(count).filter(|it| *it > 0));
}

#[test]
fn unsynced_resources_are_counted_by_namespace_and_reason() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({}));
    bucket.annotate("crossplane.io/paused", "true");
    await_count(&world, "ReconcilePaused", 1);
    bucket.annotate("crossplane.io/paused", "false");
    await_count(&world, "ReconcilePaused", 0);

    world.reconfigure(json!({"limits": [{"kind": "Bucket", "path": "quotas.maxObjects", "max": 10}]}));
    bucket.set(json!({"quotas": {"maxObjects": 11}})).fails_with("OverLimit");
    await_count(&world, "OverLimit", 1);
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn rules() -> Vec<Value> {
    items(&serde_saphyr::from_str::<Value>(RULES).unwrap()["groups"][0]["rules"]).cloned().collect()
}

#[test]
fn every_rule_fires_when_it_should_and_only_then() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/alerts.test.yaml");
    output(promtool().args(["test", "rules", path]));
    let file: Value = serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let cases = items(&file["tests"]).flat_map(|test| items(&test["alert_rule_test"]));
    let fired: Vec<_> = cases.filter(|it| it["exp_alerts"].is_array()).map(|it| &it["alertname"]).collect();
    assert_eq!(fired, rules().iter().map(|rule| &rule["alert"]).collect::<Vec<_>>());
}

/// With Grafana's variables filled in.
fn dashboard_queries(namespace: &str) -> Vec<String> {
    let dashboard: Value = include_str!("../../deploy/dashboard.json").parse().unwrap();
    let namespaces = dashboard["templating"]["list"][1]["query"].as_str().unwrap();
    let selector = namespaces.strip_prefix("label_values(").and_then(|it| it.strip_suffix(", namespace)"));
    let targets = items(&dashboard["panels"]).flat_map(|panel| items(&panel["targets"]));
    let queries = targets.map(|target| target["expr"].as_str().unwrap().to_owned());
    let queries = queries.chain([selector.unwrap().replace('}', r#",namespace="$namespace"}"#)]);
    queries.map(|it| it.replace("$namespace", namespace).replace("$__rate_interval", "1m")).collect()
}

#[test]
fn the_dashboard_and_the_rules_find_their_data_in_a_real_prometheus() {
    let world = World::new(Door::InProcess).with_sql();
    let prometheus = Prometheus::scraping(&world.provider.metrics);
    backup_of(&world, "nightly", &world.instance("db", recoverable()));
    world.instance("unrecoverable", json!({"backupConfiguration": {"enabled": false}}));
    world.make("Database", "waiting", json!({"instanceRef": {"name": "missing"}}));
    let tomorrow = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24);
    let trio = Trio::new(&world, "photos", json!({"expiration": format!("{tomorrow:.0}")}));
    trio.bucket.set(json!({"quotas": {"maxSize": 5, "maxObjects": 7}}));
    trio.s3().put("a", "hello").unwrap();
    let (deleted, _) = crate::undoing::filled_bucket(&world, "deleted", json!({}));
    deleted.patch(json!({"spec": {"keepDeleted": "1h"}})).delete().until_gone();

    let mut queries = dashboard_queries(&world.home.name);
    assert!(queries.len() > 15);
    let words = RULES.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let metrics = words.filter(|it| it.starts_with("stowage_") || it.starts_with("crossplane_"));
    // That one appears only with a problem, and has its own test.
    queries.extend(metrics.filter(|it| *it != "stowage_crd_skew").map(String::from));
    let alerts = ["NotSynced", "NotReady", "NotRecoverable", "BucketNearQuota", "KeyNearExpiry", "PurgeSoon"];
    for alert in alerts.map(|name| format!("Stowage{name}")) {
        let rule = rules().into_iter().find(|rule| rule["alert"] == alert).unwrap();
        queries.push(rule["expr"].as_str().unwrap().into());
    }
    for query in queries {
        eventually(&query, || {
            let values = prometheus.query(&query);
            if values.iter().any(|value| value.is_finite()) { Ok(()) } else { Err(values) }
        });
    }
}
