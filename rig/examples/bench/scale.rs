//! The provider with up to 10,000 buckets, on a real API server and a real Garage.

use std::{
    ops::Range,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use futures::executor::block_on;
use rig::{eventually_within, output, scratch_dir};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::{
    measure::{cpu_share, cpu_time, in_parallel, peak_memory, percentile, row, timed},
    serve,
    stage::{FEW_SERIES, GARAGE_CALLS, PASSES, Stage, api_version, arrivals, await_ready},
};

const EDITS: usize = 40;
const POLL: Duration = Duration::from_secs(60);
/// Spread evenly over a poll, so that one comes just after a list.
const DRIFTS: u32 = 30;

/// The bucket that the edit of this number gives a quota.
fn edited(number: usize) -> usize {
    9999 - number * 211
}

impl Stage<'_> {
    const BUCKETS: &'static str = "/apis/garage.stowage.m.crossplane.io/v1beta1/namespaces/default/buckets";

    fn add_buckets(&self, range: Range<usize>) {
        in_parallel(PASSES, range, |index| {
            drop(self.add("default", "Bucket", &format!("b{index}"), json!({})))
        });
    }

    fn patch_bucket(&self, index: usize, suffix: &str, patch: Value) {
        self.patch(&format!("{}/b{index}{suffix}", Self::BUCKETS), patch);
    }

    fn bare_loop(&self) -> Duration {
        self.add_buckets(0..1000);
        let slots = Semaphore::new(GARAGE_CALLS);
        let taken = in_parallel(PASSES, 0..1000, |index| {
            self.patch_bucket(index, "", json!({"metadata": {"annotations": {"bare": "loop"}}}));
            let slot = block_on(slots.acquire());
            let id = self
                .garage
                .post("/v2/CreateBucket", &json!({"globalAlias": format!("bare-{index}")}))
                .success()["id"]
                .take();
            drop(slot);
            self.patch_bucket(index, "/status", json!({"status": {"atProvider": {"id": id}}}));
        });
        self.delete(Self::BUCKETS);
        taken
    }

    /// From the start of the edit to the moment at which the update reaches Garage.
    fn edits(&self, quota: usize) -> String {
        let arrival = arrivals(&self.line, |call| call.path.contains("UpdateBucket"));
        let edit = |number: usize| {
            let start = Instant::now();
            self.set(
                &format!("{}/b{}", Self::BUCKETS, edited(number)),
                json!({"quotas": {"maxObjects": quota}}),
            );
            arrival() - start
        };
        percentile((0..EDITS).map(edit).collect(), 95)
    }

    /// The longest from a quota's removal in Garage to the update that puts it back.
    fn slowest_mending(&self) -> Duration {
        let mend = |number: u32| {
            let path = format!("{}/b{}", Self::BUCKETS, edited(number as usize));
            let id = self.await_reason(&path, "ReconcileSuccess")["id"].take();
            let update = format!("UpdateBucket?id={}", id.as_str().expect("an id"));
            thread::sleep(POLL * number / DRIFTS);
            timed(|| {
                let none = json!({"quotas": {"maxSize": null, "maxObjects": null}});
                self.garage_server.post(&update, &none).success();
                eventually_within(POLL * 60, "the mending", || {
                    self.line.writes().iter().any(|call| call.path.ends_with(&update)).then_some(()).ok_or(())
                });
            })
        };
        self.line.take_calls();
        thread::scope(|scope| {
            let drifts: Vec<_> = (0..DRIFTS).map(|number| scope.spawn(move || mend(number))).collect();
            drifts.into_iter().map(|it| it.join().expect("it is mended")).max().expect("some drift")
        })
    }

    fn plan(&self) {
        let file = scratch_dir("plan").join("buckets.yaml");
        let document = |index| {
            format!(
                "---\napiVersion: {}\nkind: Bucket\nmetadata:\n  name: b{index}\nspec:\n  forProvider: {{}}\n",
                api_version("Bucket")
            )
        };
        std::fs::write(&file, (0..1000).map(document).collect::<String>()).expect("a writable directory");
        let planning =
            timed(|| assert!(output(self.stowage().args(["plan", "-f"]).arg(&file)).contains("1000")));
        let listing = timed(|| drop(output(self.cluster.kubectl().args(["get", "--raw", Self::BUCKETS]))));
        row(
            "`plan` over 1,000 resources",
            format!("{planning:.2?}"),
            format!("{listing:.2?} to list them"),
            "2 s",
        );
        let showing = timed(|| assert!(output(self.stowage().arg("status")).contains(": 1000.")));
        row("`status` of those", format!("{showing:.2?}"), format!("{listing:.2?} to list them"), "2 s");
    }
}

pub fn run(program: &Path) {
    let bench = Stage::start(program);
    in_parallel(PASSES, 0..4000, |index| {
        let secret = json!({"metadata": {"name": format!("unrelated-{index}")}, "stringData": {"key": "x".repeat(2000)}});
        bench.cluster.api.post("/api/v1/namespaces/default/secrets", &secret).success();
    });
    let (idle, memory_floor) =
        (bench.provider(&[]), format!("{} for `serve`", peak_memory(&serve(bench.program))));
    thread::sleep(Duration::from_secs(3));
    row("Peak memory, idle beside 4,000 Secrets", peak_memory(&idle), memory_floor.clone(), "28 MiB");
    let cpu_to_start = cpu_time(&idle);
    drop(idle);

    let bare = bench.bare_loop();
    bench.add_buckets(0..1000);
    let (writes, start, provider) =
        (bench.kubernetes_writes(), Instant::now(), bench.provider(&[FEW_SERIES]));
    await_ready(&provider, 1000);
    let (taken, cpu_of_first) = (start.elapsed(), cpu_time(&provider));
    let ratio = taken.as_secs_f64() / bare.as_secs_f64();
    row(
        "1,000 plain buckets to Ready",
        format!("{taken:.1?}, or {ratio:.2}×"),
        format!("{bare:.1?} for a bare loop"),
        "1.3×",
    );
    row(
        "Kubernetes writes per bucket",
        format!("{:.2}", (bench.kubernetes_writes() - writes) / 1000.0),
        "2".into(),
        "3",
    );
    row("Peak memory at 1,000", peak_memory(&provider), memory_floor.clone(), "35 MiB");
    bench.plan();

    // As the first 1,000 were: they are there when the provider starts.
    drop(provider);
    bench.add_buckets(1000..10_000);
    let provider = bench.provider(&[FEW_SERIES]);
    await_ready(&provider, 10_000);
    let (first, rest) = ((cpu_of_first - cpu_to_start) / 1000, (cpu_time(&provider) - cpu_to_start) / 9000);
    let growth = (rest.as_secs_f64() / first.as_secs_f64() - 1.0) * 100.0;
    row(
        "CPU per resource, from 1,000 to 10,000",
        format!("{rest:.2?}, or {growth:+.0}%"),
        format!("{first:.2?} for the first 1,000"),
        "+20%",
    );

    thread::sleep(Duration::from_secs(5));
    let (writes, garage) = (bench.kubernetes_writes(), &bench.garage_server.process);
    bench.line.take_calls();
    let (share, calls) = (cpu_share(garage, 2 * POLL), bench.line.calls().len() / 2);
    row(
        "Writes in two polls of steady state",
        format!("{}", bench.line.writes().len() as f64 + bench.kubernetes_writes() - writes),
        "0".into(),
        "0",
    );
    let (while_steady, mending, memory) = (bench.edits(1), bench.slowest_mending(), peak_memory(&provider));
    provider.restart();
    let after_restart = bench.edits(2);
    row(
        "Peak memory at 10,000",
        format!("{memory}; {} after a restart", peak_memory(&provider)),
        memory_floor,
        "100 MiB",
    );
    drop(provider);

    let read = || drop(bench.garage.get("/v2/GetBucketInfo?globalAlias=bare-0").success());
    let floor = (0..EDITS).map(|index| {
        timed(|| {
            bench.patch_bucket(index, "", json!({"metadata": {"labels": {"a": "b"}}}));
            read();
        })
    });
    let floor = format!("{} for a write and a read", percentile(floor.collect(), 95));
    row(
        "An edit reaching Garage at 10,000, 95th percentile",
        format!("{while_steady}; {after_restart} after a restart"),
        floor,
        "1 s",
    );
    let listing = timed(|| drop(bench.garage.get("/v2/ListBucketsInfo?limit=20000").success()));
    row(
        "Drift to mended at 10,000, slowest of 30",
        format!("{mending:.1?}"),
        format!("{:.1?} for a poll and a list", POLL + listing),
        "75 s",
    );
    row(
        "Garage's share of the CPU under polls at 10,000",
        format!("{share:.1}%, in {calls} calls a poll"),
        format!("{:.1}% at rest", cpu_share(garage, POLL / 4)),
        "5%",
    );
}
