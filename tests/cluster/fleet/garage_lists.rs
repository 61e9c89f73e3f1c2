//! Garage's lists: full ones from 2.5 on, and thin ones before that or without the scopes.

use std::time::Duration;

use rig::{Call, Fault, Garage, Proxy, eventually};
use serde_json::{Value, json};

use super::{calls_over, paths_with};
use crate::{
    keys::{ROTATE, Trio},
    support::{Door, Object, Setup, World},
};

/// A world with a Garage of its own, so that the lists hold nothing else.
struct Fleet {
    world: World,
    garage: Garage,
    line: Proxy,
    buckets: Vec<Object>,
}

impl Fleet {
    fn new(size: usize, poll_rate: u32) -> Self {
        let world = Setup { poll: "1s", poll_rate, ..Setup::default() }.start().configured_while_running();
        let garage = Garage::start();
        let line = Proxy::to(&garage.admin.url);
        world.credentials().patch(json!({"stringData": {"garage": garage.admin.token}}));
        world.reconfigure(json!({"garage": {"endpoint": line.url, "s3Endpoint": garage.s3_url}}));
        let make = |index| world.make("Bucket", &format!("b{index}"), json!({"quotas": {"maxObjects": 7}}));
        let buckets: Vec<_> = (0..size).map(make).collect();
        buckets.iter().for_each(|bucket| drop(bucket.ready()));
        Self { world, garage, line, buckets }
    }

    fn id_of(&self, bucket: &Object) -> String {
        bucket.ready()["status"]["atProvider"]["id"].as_str().unwrap().into()
    }

    fn await_quota(&self, bucket: &Object, expected: u64) {
        let name = bucket.external_name();
        eventually("the quota", || {
            let quota = self.garage.bucket(&name).unwrap()["quotas"]["maxObjects"].take();
            if quota == expected { Ok(()) } else { Err(quota) }
        });
    }

    fn lift_quota(&self, bucket: &Object) {
        let none = json!({"quotas": {"maxSize": null, "maxObjects": null}});
        self.garage.post(&format!("UpdateBucket?id={}", self.id_of(bucket)), &none).success();
    }
}

#[test]
fn a_thin_list_shows_what_is_missing_long_before_its_poll() {
    let fleet = Fleet::new(60, 1);
    let scope = ["GetBucketInfo", "UpdateBucket", "ListBuckets", "ListKeys"];
    let token = fleet.garage.post("CreateAdminToken", &json!({"name": "thin", "scope": scope})).success();
    fleet.world.credentials().patch(json!({"stringData": {"garage": token["secretToken"]}}));
    fleet.world.provider.restart();

    // The one that has just been polled is at the end of the line.
    calls_over(&fleet.line, 1, "ListBuckets");
    let polled = eventually("a poll", || {
        paths_with(&fleet.line.calls(), "GetBucketInfo").pop().map(String::from).ok_or("none")
    });
    let lost = fleet.buckets.iter().find(|it| polled.ends_with(&it.external_name())).unwrap();
    fleet.garage.post(&format!("DeleteBucket?id={}", fleet.id_of(lost)), &json!({})).success();
    fleet.line.take_calls();
    lost.fails_with("Vanished");
    let reads = paths_with(&fleet.line.calls(), "GetBucketInfo").len();
    assert!(reads < 40, "{reads} reads came first");
}

#[test]
fn drift_is_mended_and_with_full_lists_a_quiet_poll_reads_nothing_else() {
    let fleet = Fleet::new(20, 20);
    let trios = ["one", "two"].map(|name| Trio::new(&fleet.world, name, json!({"rotation": {}})));
    let [Trio { key, access, bucket }, rotated] = &trios;
    let old = rotated.key.external_name();
    rotated.access.ready();
    rotated.key.annotate(ROTATE, "1").shows("/status/atProvider/previousAccessKeyId", old);
    access.ready();
    let settle = || {
        eventually("a poll of lists alone", || {
            let calls = calls_over(&fleet.line, 3, "ListBucketsInfo");
            let reads = [paths_with(&calls, "GetBucketInfo"), paths_with(&calls, "GetKeyInfo")].concat();
            if reads.is_empty() == Garage::is_newest() { Ok(()) } else { Err(format!("{reads:?}")) }
        })
    };
    settle();

    let key_id = key.external_name();
    let grant =
        json!({"bucketId": fleet.id_of(bucket), "accessKeyId": key_id, "permissions": {"owner": true}});
    fleet.garage.post("AllowBucketKey", &grant).success();
    fleet.lift_quota(&fleet.buckets[3]);
    fleet.await_quota(&fleet.buckets[3], 7);
    eventually("the grant", || {
        let held = fleet.garage.key(&key_id).unwrap()["buckets"][0]["permissions"].take();
        if held["owner"] == false { Ok(()) } else { Err(held) }
    });
    trios[0].s3().put("new", "text").unwrap();
    bucket.shows("/status/atProvider/objects", 1);

    fleet.world.provider.process.kill();
    fleet.lift_quota(&fleet.buckets[4]);
    fleet.world.provider.restart();
    fleet.await_quota(&fleet.buckets[4], 7);
    settle();
    fleet.garage.post(&format!("DeleteKey?id={key_id}"), &json!({})).success();
    key.until("be made again", |it| it["status"]["atProvider"]["accessKeyId"] != key_id);
}

#[test]
#[ignore = "needs a Garage that has full lists: run `make e2e-garage`"]
fn usage_reaches_the_metrics_from_the_lists_and_the_status_late_or_near_a_quota() {
    let fleet = Fleet::new(20, 20);
    let trio = Trio::new(&fleet.world, "used", json!({}));
    let (bucket, s3) = (&trio.bucket, trio.s3());
    let put = |names: &[&str]| names.iter().for_each(|name| s3.put(name, "text").unwrap());
    let reads = |calls: &[Call]| paths_with(calls, "GetBucketInfo").len();
    bucket.set(json!({"quotas": {"maxObjects": 5}})).ready();
    put(&["a"]);
    bucket.shows("/status/atProvider/objects", 1);
    eventually("a poll of lists alone", || {
        Some(reads(&calls_over(&fleet.line, 3, "ListBucketsInfo"))).filter(|it| *it == 0).ok_or(())
    });

    put(&["b", "c"]);
    let series =
        format!(r#"stowage_bucket_objects{{namespace="{}",name="{}"}} 3"#, bucket.namespace, bucket.name);
    eventually("the metric", || {
        let metrics = fleet.world.provider.metrics.get("/metrics").success();
        metrics.as_str().unwrap().contains(&series).then_some(()).ok_or(())
    });
    assert_eq!(bucket.get()["status"]["atProvider"]["objects"], 1);
    rig::eventually_within(Duration::from_secs(150), "sixty polls", || {
        (bucket.get()["status"]["atProvider"]["bytes"] == 12).then_some(()).ok_or(())
    });
    assert_eq!(reads(&fleet.line.calls()) + reads(&calls_over(&fleet.line, 3, "ListBucketsInfo")), 0);

    put(&["d"]);
    bucket.shows("/status/atProvider/objects", 4);
    assert_eq!(reads(&fleet.line.calls()), 1, "four fifths of the quota are worth a poll");
}

#[test]
#[ignore = "needs a Garage that has full lists: run `make e2e-garage`"]
fn drift_from_before_a_restart_is_mended_ahead_of_the_first_polls() {
    let fleet = Fleet::new(60, 1);
    let drifted: Vec<_> = fleet.buckets.iter().step_by(12).collect();
    fleet.world.provider.process.kill();
    drifted.iter().for_each(|bucket| fleet.lift_quota(bucket));
    fleet.line.take_calls();
    fleet.world.provider.restart();
    drifted.iter().for_each(|bucket| fleet.await_quota(bucket, 7));
    let calls = fleet.line.calls();
    let last_mend = calls.iter().rposition(|call| call.path.contains("UpdateBucket")).unwrap();
    let reads = paths_with(&calls[..last_mend], "GetBucketInfo").len();
    // The mends take ten reads and the first burst of polls ten. By polls alone it would take about fifty.
    assert!(reads < 40, "{reads} reads came first");
}

#[test]
fn a_list_that_fails_is_cut_short_or_is_stale_makes_nothing_and_frees_nothing() {
    let fleet = Fleet::new(21, 20);
    let stale = ["ListBucketsInfo", "ListBuckets"].map(|list| fleet.garage.get(list).body);
    let late = Trio::new(&fleet.world, "late", json!({}));
    late.s3().put("kept", "text").unwrap();
    let kept = Trio::new(&fleet.world, "kept", json!({}));
    kept.s3().put("kept", "text").unwrap();
    kept.bucket.patch(json!({"spec": {"keepDeleted": "1h", "forProvider": {"forceDestroy": true}}})).ready();
    kept.access.delete().until_gone();
    kept.bucket.delete().until_gone();
    let recreate = json!({"spec": {"onVanished": "Recreate"}});
    fleet.buckets.iter().for_each(|bucket| drop(bucket.patch(recreate.clone()).ready()));
    fleet.buckets[0].set(json!({"quotas": {"maxObjects": 8}})).ready();
    late.bucket.delete().fails_with("DeletionBlocked");

    let replace_with = |list: Value| Fault::Rewrite(Box::new(|reply| *reply = list));
    let faults: [Box<dyn Fn(bool) -> Fault + Send + Sync>; 4] = [
        Box::new(|_| Fault::Refuse(404, r#"{"code": "NoSuchBucket", "message": ""}"#.into())),
        Box::new(|_| Fault::CutShort),
        Box::new(move |_| replace_with(json!([]))),
        Box::new(move |is_full| replace_with(stale[usize::from(!is_full)].clone())),
    ];
    let list = if Garage::is_newest() { "ListBucketsInfo" } else { "ListBuckets" };
    for fault in faults {
        fleet.line.intercept(move |call| {
            call.path.starts_with(&format!("/v2/{list}?")).then(|| fault(Garage::is_newest()))
        });
        let mut calls = calls_over(&fleet.line, 3, list);
        // The new process holds the list against what the old one stored.
        fleet.world.provider.restart();
        calls.extend(fleet.line.calls());
        calls.extend(calls_over(&fleet.line, 3, list));
        assert_eq!(paths_with(&calls, "CreateBucket"), [""; 0]);
        assert!(kept.bucket.record().is_some());
        fleet.buckets.iter().for_each(|bucket| drop(bucket.ready()));
        late.bucket.fails_with("DeletionBlocked");
    }
    assert_eq!(fleet.garage.listed("ListBuckets", "").len(), 23);
    // Polls go on while there is no list.
    fleet.line.intercept(|call| call.path.contains("List").then_some(Fault::LoseReply));
    fleet.lift_quota(&fleet.buckets[1]);
    fleet.await_quota(&fleet.buckets[1], 7);
}

#[test]
fn a_rotated_key_beyond_the_first_ten_thousand_is_found() {
    let world = World::unpolled(Door::InProcess);
    let key = world.make("AccessKey", "app", json!({"rotation": {"overlap": "0s"}}));
    let first = key.external_name();
    // So often that the search for an unused id, whose steps grow, would step over the last.
    let mut latest = first.clone();
    for round in 1..=9 {
        key.annotate(ROTATE, round.to_string());
        eventually("the old key to go", || Garage::shared().key(&latest).map_or(Ok(()), Err));
        let rotated = key.shows("/status/atProvider/previousAccessKeyId", Value::Null);
        latest = rotated["status"]["atProvider"]["accessKeyId"].as_str().unwrap().into();
    }

    for has_pages in [true, false] {
        world.garage.intercept(move |call| {
            let is_padded = call.path.contains("ListKeys") && !(has_pages && call.path.contains("offset"));
            let others = (0..10_000).map(|index| json!({"id": format!("GK{index:024x}")}));
            is_padded.then(|| Fault::Rewrite(Box::new(|list| *list = others.collect())))
        });
        key.annotate("crossplane.io/external-name", first.as_str());
        key.until("have another name", |it| {
            it["metadata"]["annotations"]["crossplane.io/external-name"] != first
        });
        assert_eq!(key.external_name(), latest, "with pages: {has_pages}");
    }
    assert_eq!(Garage::shared().listed("ListKeys", &latest[..20]).len(), 1);

    // One that is gone is still known to be.
    Garage::shared().post(&format!("DeleteKey?id={latest}"), &json!({})).success();
    key.delete().until_gone();
}
