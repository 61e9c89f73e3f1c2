//! The provider with up to 10,000 buckets, on a real API server and a real Garage.

use std::{
    ops::Range,
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use futures::executor::block_on;
use rig::{Http, Stowage, eventually_within, output, scratch_dir};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::{
    cpu_time, peak_memory, percentile, row, serve,
    stage::{GROUP_VERSION, Stage},
};

/// The provider's own: passes at a time, and Garage calls at a time.
const PASSES: usize = 8;
const GARAGE_CALLS: usize = 2;
const EDITS: usize = 40;

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn in_parallel(threads: usize, range: Range<usize>, work: impl Fn(usize) + Sync) -> Duration {
    let queue = Mutex::new(range);
    let next = || queue.lock().expect("no holder panics").next();
    let worker = || std::iter::from_fn(next).for_each(&work);
    timed(|| thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(worker)))))
}

/// The sum of the series whose line has every one of `parts`.
fn sum(server: &Http, parts: &[&str]) -> f64 {
    let text = server.get("/metrics").success();
    let lines =
        text.as_str().unwrap_or_default().lines().filter(|line| parts.iter().all(|part| line.contains(part)));
    lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
}

fn manifest(index: usize) -> Value {
    json!({"apiVersion": GROUP_VERSION, "kind": "Bucket", "metadata": {"name": format!("b{index}")}})
}

impl Stage<'_> {
    const BUCKETS: &'static str = "/apis/garage.stowage.m.crossplane.io/v1beta1/namespaces/default/buckets";

    fn add_buckets(&self, range: Range<usize>) {
        in_parallel(PASSES, range, |index| {
            drop(self.cluster.api.post(Self::BUCKETS, &manifest(index)).success())
        });
    }

    fn patch_bucket(&self, index: usize, suffix: &str, patch: Value) {
        self.patch(&format!("{}/b{index}{suffix}", Self::BUCKETS), patch);
    }

    fn await_ready(&self, provider: &Stowage, count: usize) {
        eventually_within(Duration::from_secs(1800), "the buckets", || {
            let ready = sum(&provider.metrics, &["crossplane_managed_resource_ready{", "Kind=Bucket\""]);
            if ready as usize == count { Ok(()) } else { Err(ready) }
        });
    }

    /// Of our resources, events and Secrets.
    fn kubernetes_writes(&self) -> f64 {
        let text = self.cluster.api.get("/metrics").success();
        let is_any = |line: &str, label: &str, values: &[&str]| {
            values.iter().any(|it| line.contains(&format!("{label}=\"{it}\"")))
        };
        let lines = text.as_str().unwrap_or_default().lines().filter(|line| {
            line.starts_with("apiserver_request_total")
                && is_any(line, "verb", &["POST", "PUT", "PATCH", "APPLY", "DELETE"])
                && is_any(line, "resource", &["buckets", "events", "secrets"])
        });
        lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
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
        self.cluster.api.send("DELETE", Self::BUCKETS, "application/json", None).success();
        taken
    }

    /// From the start of the edit to the moment at which the update reaches Garage.
    fn edits(&self, quota: usize) -> String {
        let (arrived, arrivals) = mpsc::channel();
        self.line.intercept(move |call| {
            call.path.contains("UpdateBucket").then(|| arrived.send(Instant::now()));
            None
        });
        let edit = |number: usize| {
            let start = Instant::now();
            self.patch_bucket(
                9999 - number * 211,
                "",
                json!({"spec": {"forProvider": {"quotas": {"maxObjects": quota}}}}),
            );
            arrivals.recv_timeout(Duration::from_secs(120)).expect("the edit arrives") - start
        };
        percentile((0..EDITS).map(edit).collect(), 95)
    }

    fn plan(&self) {
        let file = scratch_dir("plan").join("buckets.yaml");
        let document = |index| {
            format!(
                "---\napiVersion: {GROUP_VERSION}\nkind: Bucket\nmetadata:\n  name: b{index}\nspec:\n  forProvider: {{}}\n"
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
    }
}

pub fn run(bench: Stage) {
    in_parallel(PASSES, 0..4000, |index| {
        let secret = json!({"metadata": {"name": format!("unrelated-{index}")}, "stringData": {"key": "x".repeat(2000)}});
        bench.cluster.api.post("/api/v1/namespaces/default/secrets", &secret).success();
    });
    let (idle, memory_floor) =
        (bench.provider(&[]), format!("{} for `serve`", peak_memory(&serve(bench.program))));
    thread::sleep(Duration::from_secs(3));
    row("Peak memory, idle beside 4,000 Secrets", peak_memory(&idle), memory_floor.clone(), "25 MiB");
    let cpu_to_start = cpu_time(&idle);
    drop(idle);

    let bare = bench.bare_loop();
    bench.add_buckets(0..1000);
    let (writes, start, provider) = (bench.kubernetes_writes(), Instant::now(), bench.provider(&[]));
    bench.await_ready(&provider, 1000);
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
    let provider = bench.provider(&[]);
    bench.await_ready(&provider, 10_000);
    let (first, rest) = ((cpu_of_first - cpu_to_start) / 1000, (cpu_time(&provider) - cpu_to_start) / 9000);
    let growth = (rest.as_secs_f64() / first.as_secs_f64() - 1.0) * 100.0;
    row(
        "CPU per resource, from 1,000 to 10,000",
        format!("{rest:.2?}, or {growth:+.0}%"),
        format!("{first:.2?} for the first 1,000"),
        "+20%",
    );

    thread::sleep(Duration::from_secs(5));
    let (writes, window) = (bench.kubernetes_writes(), Duration::from_secs(30));
    bench.line.take_calls();
    thread::sleep(window);
    let (polls, steady_writes) =
        (bench.line.calls().len() as f64 / window.as_secs_f64(), bench.line.writes().len() as f64);
    row(
        "Writes in 30 s of steady state",
        format!("{}", steady_writes + bench.kubernetes_writes() - writes),
        "0".into(),
        "0",
    );
    let (while_steady, memory) = (bench.edits(1), peak_memory(&provider));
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
    let capacity = 300.0 / in_parallel(GARAGE_CALLS, 0..300, |_| read()).as_secs_f64();
    let share = format!(
        "{:.0}%, so drift shows within {:.0} minutes",
        polls / capacity * 100.0,
        10_000.0 / polls / 60.0
    );
    row("Polls' share of Garage at 10,000", share, format!("{capacity:.0} calls a second in all"), "15%");
}
