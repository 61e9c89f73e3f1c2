//! How long one namespace's edit takes to reach its back end, while another does its worst.

use std::{
    cell::Cell,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use rig::{S3, eventually};
use serde_json::{Value, json};

use crate::{
    calls::send_many_small_objects,
    measure::{in_parallel, percentile, row},
    stage::{FEW_SERIES, PASSES, Stage, arrivals, collection, smallest_instance},
};

const EDITS: usize = 20;
const CROWD: &str = "default";
const BYSTANDER: &str = "kube-public";

struct Bystander<'a> {
    stage: &'a Stage<'a>,
    bucket: String,
    instance: String,
    edits: Cell<usize>,
}

impl Bystander<'_> {
    fn edit(&self, path: &str, arrival: impl Fn() -> Instant, fields: fn(usize) -> Value) -> String {
        let edit = |_| {
            let start = Instant::now();
            self.stage.set(path, fields(self.edits.replace(self.edits.get() + 1)));
            let taken = arrival() - start;
            self.stage.await_reason(path, "ReconcileSuccess");
            taken
        };
        percentile((0..EDITS).map(edit).collect(), 95)
    }

    fn edit_bucket(&self) -> String {
        let id = self.stage.await_reason(&self.bucket, "Available")["id"].take();
        let update = format!("/v2/UpdateBucket?id={}", id.as_str().expect("an id"));
        let arrival = arrivals(&self.stage.line, move |call| call.path == update);
        self.edit(&self.bucket, arrival, |number| json!({"quotas": {"maxObjects": number}}))
    }

    fn edit_instance(&self) -> String {
        self.stage.await_reason(&self.instance, "Available");
        let arrival =
            arrivals(&self.stage.sql_line, |call| call.method == "PATCH" && call.path.contains("/bystander"));
        self.edit(
            &self.instance,
            arrival,
            |number| json!({"settings": {"userLabels": {"edit": number.to_string()}}}),
        )
    }
}

/// Repeats `trouble` for as long as `measure` takes.
fn during(trouble: impl Fn(usize) + Sync, measure: impl FnOnce() -> String) -> String {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| (0..).take_while(|_| !is_done.load(Ordering::Relaxed)).for_each(&trouble));
        let measured = measure();
        is_done.store(true, Ordering::Relaxed);
        measured
    })
}

fn await_none(stage: &Stage, kind: &str) {
    eventually("the crowd to go", || {
        let items = stage.cluster.api.get(&collection(CROWD, kind)).success()["items"].take();
        if items == json!([]) { Ok(()) } else { Err(items) }
    });
}

fn fill_awkward_bucket(stage: &Stage, index: usize) {
    let name = format!("awkward{index}");
    stage.make(CROWD, "Bucket", &name, json!({"forceDestroy": true}));
    stage.await_reason(&stage.grant(CROWD, CROWD, &name), "Available");
    let s3 = S3(stage.secret(CROWD, &format!("{name}-bucketaccesses")));
    s3.put_verbatim(&Vec::from_iter((0..100).map(|number| format!("./Icon{number}\r"))));
}

pub fn run(program: &Path) {
    let stage = &Stage::with_sql_flags(program, &["--operation-time=1600"]);
    let provider = stage.provider(&[FEW_SERIES]);
    let bystander = Bystander {
        stage,
        bucket: stage.make(BYSTANDER, "Bucket", "bystander", json!({})),
        instance: stage.make(BYSTANDER, "DatabaseInstance", "bystander", smallest_instance()),
        edits: Cell::new(1),
    };
    let instance = stage.make(CROWD, "DatabaseInstance", "crowded", smallest_instance());
    let (at_garage, at_sql) = (bystander.edit_bucket(), bystander.edit_instance());
    let report = |cause: &str, measured, floor: &str| {
        row(
            &format!("Another namespace's edit beside {cause}"),
            measured,
            format!("{floor} beside nothing"),
            "1 s",
        )
    };

    in_parallel(PASSES, 0..24, |index| fill_awkward_bucket(stage, index));
    stage.delete(&collection(CROWD, "Bucket"));
    report("24 forced deletions of objects like `./Icon\\r`", bystander.edit_bucket(), &at_garage);
    for kind in ["BucketAccess", "AccessKey", "Bucket"] {
        stage.delete(&collection(CROWD, kind));
        await_none(stage, kind);
    }

    let oversized = |_| send_many_small_objects(&provider);
    report("gRPC requests of 4 MiB", during(oversized, || bystander.edit_bucket()), &at_garage);

    let rotation = json!({"rotation": {"every": "1s", "overlap": "0s"}});
    in_parallel(PASSES, 0..100, |index| {
        drop(stage.make(CROWD, "AccessKey", &format!("k{index}"), rotation.clone()))
    });
    thread::sleep(Duration::from_secs(15));
    report("100 keys that rotate every second", bystander.edit_bucket(), &at_garage);
    stage.delete(&collection(CROWD, "AccessKey"));
    await_none(stage, "AccessKey");

    let edit_networks = |round: usize| {
        let network = |number: usize| json!({"value": format!("2001:db8:{round:x}::{number:x}")});
        let networks: Value = (0..2000).map(network).collect();
        stage.set(&instance, json!({"settings": {"ipConfiguration": {"authorizedNetworks": networks}}}));
        thread::sleep(Duration::from_secs(1));
    };
    report(
        "edits of 2,000 authorized networks",
        during(edit_networks, || bystander.edit_instance()),
        &at_sql,
    );
    stage.set(&instance, json!({"settings": {"ipConfiguration": {"authorizedNetworks": []}}}));
    stage.await_reason(&instance, "ReconcileSuccess");

    let in_instance = json!({"instanceRef": {"name": "crowded"}});
    in_parallel(PASSES, 0..100, |index| {
        drop(stage.make(CROWD, "User", &format!("u{index}"), in_instance.clone()))
    });
    report("100 new Users", bystander.edit_instance(), &at_sql);

    in_parallel(PASSES, 0..5000, |index| drop(stage.add(CROWD, "Bucket", &format!("b{index}"), json!({}))));
    report("5,000 new buckets", bystander.edit_bucket(), &at_garage);
}
