//! The series that name a namespace or a resource.

use jiff::Timestamp;
use rig::eventually;
use serde_json::{Value, json};

use crate::{
    buckets::by_hand,
    keys::Trio,
    recovery::backup_of,
    support::{Door, Object, Setup, World},
};

const BUCKET: &str = "garage.stowage.m.crossplane.io/v1beta1, Kind=Bucket";

pub fn scrape(world: &World) -> String {
    world.provider.metrics.get("/metrics").success().as_str().expect("text").into()
}

/// Waits for a series to have this value, or to be missing.
#[track_caller]
pub fn await_series(world: &World, series: &str, expected: Option<i64>) {
    eventually(&format!("{series} to be {expected:?}"), || {
        let text = scrape(world);
        let values = text.lines().filter_map(|line| line.strip_prefix(series)?.trim().parse::<i64>().ok());
        let values: Vec<_> = values.collect();
        if values == expected.as_slice() { Ok(()) } else { Err(values) }
    });
}

fn series(metric: &str, Object { namespace, name, .. }: &Object) -> String {
    format!(r#"stowage_{metric}{{namespace="{namespace}",name="{name}"}}"#)
}

fn unready(Object { namespace, .. }: &Object, reason: &str) -> String {
    format!(r#"stowage_unready_resources{{gvk="{BUCKET}",namespace="{namespace}",reason="{reason}"}}"#)
}

fn observed_time(object: &Value, field: &str) -> Option<i64> {
    Some(object["status"]["atProvider"][field].as_str().unwrap().parse::<Timestamp>().unwrap().as_second())
}

#[test]
fn a_buckets_and_a_keys_series_follow_them_and_go_with_them() {
    let world = World::new(Door::InProcess);
    let trio = Trio::new(&world, "photos", json!({"expiration": "2040-01-01T00:00:00Z"}));
    let Trio { bucket, key, access } = &trio;
    bucket.set(json!({"quotas": {"maxSize": "1Ki", "maxObjects": 7}, "forceDestroy": true}));
    trio.s3().put("a", "hello").unwrap();
    let expected = [
        (series("bucket_bytes", bucket), Some(5)),
        (series("bucket_objects", bucket), Some(1)),
        (series("bucket_quota_bytes", bucket), Some(1024)),
        (series("bucket_quota_objects", bucket), Some(7)),
        (series("key_creation_timestamp_seconds", key), observed_time(&key.ready(), "created")),
        (series("key_expiry_timestamp_seconds", key), Some(2_208_988_800)),
    ];
    expected.iter().for_each(|(series, value)| await_series(&world, series, *value));
    world.assert_quiet();

    // After a restart they come from the status, before any pass has ended.
    world.garage.intercept(|_| Some(rig::Fault::Hang));
    world.provider.restart();
    expected.iter().for_each(|(series, value)| await_series(&world, series, *value));
    world.garage.heal();
    world.provider.restart();

    bucket.set(json!({"quotas": {"maxObjects": null}}));
    await_series(&world, &series("bucket_quota_objects", bucket), None);
    await_series(&world, &series("bucket_quota_bytes", bucket), Some(1024));
    for object in [access, key, bucket] {
        object.delete().until_gone();
    }
    eventually("every series to go", || {
        Some(scrape(&world)).filter(|it| !it.contains("namespace=")).ok_or(())
    });
}

#[test]
fn only_a_backup_that_exists_has_a_time() {
    let world = World::new(Door::InProcess).with_sql_records(&["--operation-time=0"]);
    let instance = world.instance("db", json!({}));
    let children =
        ["Database", "User"].map(|kind| world.child(kind, &kind.to_lowercase(), &instance, json!({})));
    children.iter().for_each(|child| drop(child.ready()));
    let backup = backup_of(&world, "nightly", &instance);
    let label = format!(r#",sql_instance="{}"}}"#, instance.external_name());
    let series = series("backup_timestamp_seconds", &backup).replace('}', &label);
    await_series(&world, &series, observed_time(&backup.ready(), "startTime"));

    let path = backup.external_name().replace("projects/acme", "");
    world.sql().api().operate("DELETE", &path, &json!({})).unwrap();
    backup.fails_with("Vanished");
    await_series(&world, &series, None);
}

#[test]
fn what_is_not_ready_is_counted_by_namespace_and_reason_also_without_the_series_of_each_resource() {
    let world = Setup { flags: vec!["--no-resource-metrics"], ..Setup::default() }.start().configured();
    let unconfigured = json!({"spec": {"providerConfigRef": {"name": "missing"}}});
    let waiting = [(&world.home, "one"), (&world.home, "two"), (&world.away, "one")]
        .map(|(namespace, name)| world.make_in(namespace, "Bucket", name, json!({}), unconfigured.clone()));
    let (photos, lost) = (world.make("Bucket", "photos", json!({})), world.make("Bucket", "lost", json!({})));
    photos.ready();
    by_hand(&lost.external_name(), "DeleteBucket", json!({}));
    await_series(&world, &unready(&world.home, "Vanished"), Some(1));
    await_series(&world, &unready(&world.home, "WaitingForReference"), Some(2));
    await_series(&world, &unready(&world.away, "WaitingForReference"), Some(1));
    assert!(!scrape(&world).contains("photos"));

    waiting[0].patch(json!({"spec": {"providerConfigRef": {"name": world.config.name}}}));
    waiting[2].delete();
    await_series(&world, &unready(&world.home, "WaitingForReference"), Some(1));
    await_series(&world, &unready(&world.away, "WaitingForReference"), None);
}
