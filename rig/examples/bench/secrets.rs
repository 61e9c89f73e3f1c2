//! 1,000 buckets as people make them: with a quota and a Secret.

use std::{path::Path, time::Instant};

use futures::executor::block_on;
use serde_json::json;
use tokio::sync::Semaphore;

use crate::{
    measure::{in_parallel, profiled, row},
    stage::{FEW_SERIES, GARAGE_CALLS, PASSES, Stage, await_ready, collection},
};

const COUNT: usize = 1000;

fn add_buckets(stage: &Stage) {
    let fields = json!({"quotas": {"maxSize": "1Gi"}});
    in_parallel(PASSES, 0..COUNT, |index| {
        drop(stage.make("default", "Bucket", &format!("b{index}"), fields.clone()))
    });
}

pub fn run(program: &Path) {
    let stage = Stage::start(program);
    let (buckets, slots) = (collection("default", "Bucket"), Semaphore::new(GARAGE_CALLS));
    let call = |path: &str, body| {
        let _slot = block_on(slots.acquire());
        stage.garage.post(path, &body).success()
    };
    add_buckets(&stage);
    let by_hand = |index| {
        let (path, name) = (format!("{buckets}/b{index}"), format!("bare-{index}"));
        stage.patch(&path, json!({"metadata": {"annotations": {"bare": "loop"}}}));
        let made = call("/v2/CreateBucket", json!({"globalAlias": name}));
        let id = made["id"].as_str().expect("an id");
        call(
            &format!("/v2/UpdateBucket?id={id}"),
            json!({"quotas": {"maxSize": 1 << 30, "maxObjects": null}}),
        );
        let secret = json!({"metadata": {"name": name}, "stringData": {"bucket": name}});
        stage.cluster.api.post("/api/v1/namespaces/default/secrets", &secret).success();
        stage.patch(&format!("{path}/status"), json!({"status": {"atProvider": {"id": id}}}));
    };
    let (bare, bare_cpu) = profiled(&stage.servers(), || in_parallel(PASSES, 0..COUNT, by_hand));
    stage.delete(&buckets);

    add_buckets(&stage);
    stage.line.take_calls();
    let (writes, start, provider) =
        (stage.kubernetes_writes(), Instant::now(), stage.provider(&[FEW_SERIES]));
    let processes = [stage.servers(), vec![("the provider", &provider.process)]].concat();
    let ((), cpu) = profiled(&processes, || await_ready(&provider, COUNT));
    let (taken, calls) = (start.elapsed(), stage.line.calls().len() as f64 / COUNT as f64);
    row(
        "1,000 buckets with a quota and a Secret to Ready",
        format!(
            "{taken:.1?}, or {:.2}×, with {calls:.1} Garage calls each ({cpu})",
            taken.div_duration_f64(bare)
        ),
        format!("{bare:.1?} for a bare loop, with 2 ({bare_cpu})"),
        "1.15×",
    );
    let writes = (stage.kubernetes_writes() - writes) / COUNT as f64;
    row("Kubernetes writes for each of those", format!("{writes:.2}"), "3".into(), "4");
}
