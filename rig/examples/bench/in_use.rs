//! 10,000 buckets with a quota and a Secret, of which a quarter are being written to; and drift from before a restart.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use rig::eventually_within;
use serde_json::json;

use crate::{
    measure::{in_parallel, peak_memory, row, timed},
    serve,
    stage::{FEW_SERIES, PASSES, Stage, await_ready},
};

const HOME: &str = "default";
/// Twelve times the default pace, so that an hour of polls takes five minutes.
const HASTE: [&str; 2] = ["--poll=5s", "--poll-rate=48"];
const HASTY_POLL: Duration = Duration::from_secs(5);
const POLLS_IN_AN_HOUR: u32 = 60;
const DRIFTS: usize = 30;

fn an_hour_of_use(stage: &Stage, size: usize) {
    let ((writer, names), is_over) = (stage.writer_to(HOME, size / 4), AtomicBool::new(false));
    let (calls, writes) = thread::scope(|scope| {
        scope.spawn(|| {
            for key in
                (0..).map(|round: u32| round.to_string()).take_while(|_| !is_over.load(Ordering::Relaxed))
            {
                writer.put_each(names.iter().map(|name| (name.as_str(), key.as_str())));
                thread::sleep(HASTY_POLL);
            }
        });
        // By then each bucket has had the poll for its first object, and the first statuses are due.
        thread::sleep(HASTY_POLL * POLLS_IN_AN_HOUR);
        stage.line.take_calls();
        let before = stage.kubernetes_writes();
        thread::sleep(HASTY_POLL * POLLS_IN_AN_HOUR);
        is_over.store(true, Ordering::Relaxed);
        (stage.line.take_calls(), stage.kubernetes_writes() - before)
    });
    let lists = calls.iter().filter(|call| call.path.contains("List")).count();
    let [all, lists] = [calls.len(), lists].map(|count| count as f64 / f64::from(POLLS_IN_AN_HOUR));
    row(
        &format!("Garage calls in a poll at {size} buckets, a quarter of them in use"),
        format!("{all:.1}"),
        format!("{lists:.1} lists"),
        "The lists, and under 20 more",
    );
    row(
        "Kubernetes writes in 60 polls there",
        writes.to_string(),
        format!("{} buckets in use", size / 4),
        "3,000 at 10,000",
    );
}

fn drift_before_a_start(stage: &Stage, size: usize) {
    let ids = stage.observed_of_buckets(HOME, size, "id");
    for id in (0..DRIFTS).map(|number| &ids[number * size / DRIFTS]) {
        let none = json!({"quotas": {"maxSize": null, "maxObjects": null}});
        stage.garage_server.post(&format!("UpdateBucket?id={id}"), &none).success();
    }
    stage.line.take_calls();
    let mending = timed(|| {
        let _provider = stage.provider(&[FEW_SERIES]);
        eventually_within(Duration::from_secs(3600), "the mending", || {
            Some(stage.line.writes().len()).filter(|count| *count >= DRIFTS).ok_or(())
        });
    });
    let listing = timed(|| drop(stage.garage.get("/v2/ListBucketsInfo?limit=20000").success()));
    row(
        &format!("Drift from before a restart, until mended, slowest of {DRIFTS} among {size}"),
        format!("{mending:.1?}"),
        format!("up to a poll, and {listing:.1?} for a list"),
        "75 s",
    );
}

pub fn run(program: &Path) {
    let size = std::env::var("STOWAGE_BUCKETS").map_or(10_000, |text| text.parse().expect("a number"));
    let stage = &Stage::start(program);
    in_parallel(PASSES, 0..size, |index| {
        drop(stage.make(HOME, "Bucket", &format!("b{index}"), json!({"quotas": {"maxSize": "1Gi"}})))
    });
    let provider = stage.provider(&[&HASTE[..], &[FEW_SERIES]].concat());
    await_ready(&provider, size);
    an_hour_of_use(stage, size);
    row(
        &format!("Peak memory at {size} buckets with a quota and a Secret"),
        peak_memory(&provider),
        format!("{} for `serve`", peak_memory(&serve(program))),
        "55 MiB at 10,000",
    );
    drop(provider);
    drift_before_a_start(stage, size);
}
