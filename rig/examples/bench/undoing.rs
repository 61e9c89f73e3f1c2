//! Deleting a namespace with 1,000 buckets that hold data, and applying it again.

use std::{
    path::Path,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use rig::eventually_within;
use serde_json::json;

use crate::{
    measure::{in_parallel, metric, percentile, profiled, row, timed},
    stage::{FEW_SERIES, PASSES, Stage, arrivals, await_ready},
};

const COUNT: usize = 1000;
const HOME: &str = "shop";
const PATIENCE: Duration = Duration::from_secs(1800);

/// Edits another namespace's bucket twice a second while `work` runs. Gives how long `work` took, and the edits' 95th
/// percentile.
fn beside_edits(stage: &Stage, bystander: &str, work: impl FnOnce() + Send) -> (Duration, String) {
    let id = stage.await_reason(bystander, "Available")["id"].take();
    let update = format!("/v2/UpdateBucket?id={}", id.as_str().expect("an id"));
    let arrival = arrivals(&stage.line, move |call| call.path == update);
    thread::scope(|scope| {
        let (work, mut edits) = (scope.spawn(|| timed(work)), Vec::new());
        while !work.is_finished() {
            let start = Instant::now();
            stage.set(bystander, json!({"quotas": {"maxObjects": fastrand::u32(1..)}}));
            edits.push(arrival() - start);
            thread::sleep(Duration::from_millis(500));
        }
        (work.join().expect("it is done"), percentile(edits, 95))
    })
}

pub fn run(program: &Path) {
    let stage = &Stage::start(program);
    stage.cluster.start_controllers();
    let provider = stage.provider(&[FEW_SERIES]);
    let bystander = &stage.make("default", "Bucket", "bystander", json!({}));
    let await_kept = |count: usize| {
        eventually_within(PATIENCE, "the records", || {
            Some(metric(&provider, &["stowage_deleted_resources{"]))
                .filter(|kept| *kept as usize == count)
                .ok_or(())
        })
    };
    let apply = || {
        stage.add_namespace(HOME);
        in_parallel(PASSES, 0..COUNT, |index| {
            drop(stage.make(HOME, "Bucket", &format!("b{index}"), json!({"quotas": {"maxSize": "1Gi"}})))
        });
        await_ready(&provider, COUNT + 1);
        await_kept(0);
    };
    let all_kept_after = Mutex::new(Duration::ZERO);
    let delete = || {
        let path = format!("/api/v1/namespaces/{HOME}");
        stage.delete(&path);
        *all_kept_after.lock().expect("no holder panics") = timed(|| _ = await_kept(COUNT));
        await_ready(&provider, 1);
        eventually_within(PATIENCE, "the namespace to go", || {
            (stage.cluster.api.get(&path).status == 404).then_some(()).ok_or(())
        });
    };

    let processes = [stage.servers(), vec![("the provider", &provider.process)]].concat();
    let ((making, beside_making), cpu_to_make) =
        profiled(&processes, || beside_edits(stage, bystander, apply));
    let (writer, names) = stage.writer_to(HOME, COUNT);
    writer.put_each(names.iter().map(|name| (name.as_str(), "data")));
    let report = |figure: &str, work: &(dyn Fn() + Sync)| {
        stage.line.take_calls();
        let before = stage.kubernetes_writes();
        let ((taken, edits), cpu) = profiled(&processes, || beside_edits(stage, bystander, work));
        let [calls, writes] =
            [stage.line.calls().len() as f64, stage.kubernetes_writes() - before].map(|it| it / COUNT as f64);
        row(
            figure,
            format!(
                "{taken:.1?}, or {:.2}×, with {calls:.1} Garage calls and {writes:.1} Kubernetes writes each ({cpu})",
                taken.div_duration_f64(making)
            ),
            format!("{making:.1?} to make them ({cpu_to_make})"),
            "1.3×",
        );
        row(
            "Another namespace's edit meanwhile",
            edits,
            format!("{beside_making} while they are made"),
            "1 s",
        );
    };
    report("Deleting a namespace with 1,000 buckets that hold data", &delete);
    let all_kept_after = *all_kept_after.lock().expect("no holder panics");
    row("Of that, until the last bucket is kept", format!("{all_kept_after:.1?}"), "the same".into(), "none");
    report("Applying it again", &apply);
    assert_eq!(stage.observed_of_buckets(HOME, COUNT, "name"), names, "each has its bucket back");
}
