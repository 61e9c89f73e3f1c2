//! How long a person waits: for a new bucket, after consent, and after the leader has died.

use std::time::{Duration, Instant};

use rig::eventually;
use serde_json::{Value, json};

use crate::{
    row,
    stage::{GROUP_VERSION, Stage},
};

const ROUNDS: usize = 5;
const LEASE: Duration = Duration::from_secs(20);

/// Gives the new object's path.
fn make(stage: &Stage, namespace: &str, kind: &str, name: &str, fields: Value) -> String {
    let plural = rig::plural(kind);
    let collection = format!("/apis/{GROUP_VERSION}/namespaces/{namespace}/{plural}");
    let spec =
        json!({"forProvider": fields, "writeConnectionSecretToRef": {"name": format!("{name}-{plural}")}});
    let manifest =
        json!({"apiVersion": GROUP_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec});
    stage.cluster.api.post(&collection, &manifest).success();
    format!("{collection}/{name}")
}

/// A key in `namespace`, and its grant on the bucket of the same name in `default`. Gives the grant's path.
fn grant(stage: &Stage, namespace: &str, name: &str) -> String {
    make(stage, namespace, "AccessKey", name, json!({}));
    let bucket = json!({"namespace": "default", "name": name});
    let fields = json!({"bucketRef": bucket, "accessKeyRef": {"name": name}, "permissions": {"read": true}});
    make(stage, namespace, "BucketAccess", name, fields)
}

fn await_reason(stage: &Stage, path: &str, reason: &str) {
    eventually(reason, || {
        let conditions = stage.cluster.api.get(path).success()["status"]["conditions"].take();
        let has_it = conditions.as_array().into_iter().flatten().any(|it| it["reason"] == reason);
        if has_it { Ok(()) } else { Err(conditions) }
    });
}

/// From the start of `act` until the object whose path it gives is ready.
fn until_ready(stage: &Stage, act: impl FnOnce() -> String) -> Duration {
    let start = Instant::now();
    await_reason(stage, &act(), "Available");
    start.elapsed()
}

pub fn run(stage: &Stage) {
    // The API server holds each create for 2 s while its CRD is new.
    std::thread::sleep(Duration::from_secs(5));
    let leader = stage.provider(&["--leader-election"]);
    let (mut fresh, mut consented, mut floor) = (Duration::ZERO, Duration::ZERO, Duration::ZERO);
    for name in (0..ROUNDS).map(|round| format!("round{round}")) {
        let mut bucket = String::new();
        fresh = fresh.max(until_ready(stage, || {
            bucket = make(stage, "default", "Bucket", &name, json!({}));
            grant(stage, "default", &name)
        }));
        let guest = grant(stage, "kube-public", &name);
        await_reason(stage, &guest, "NotAllowed");
        consented = consented.max(until_ready(stage, || {
            let consent = json!({"stowage.crossplane.io/allowed-namespaces": "kube-public"});
            stage.patch(&bucket, json!({"metadata": {"annotations": consent}}));
            guest
        }));
        floor = floor.max(until_ready(stage, || {
            make(stage, "default", "Bucket", &format!("{name}-alone"), json!({}))
        }));
    }
    let floor = format!("{floor:.2?} for a bucket alone");
    row("Bucket, key and grant to Ready, slowest of 5", format!("{fresh:.2?}"), floor.clone(), "2 s");
    row("Consent to a guest's Ready, slowest of 5", format!("{consented:.2?}"), floor.clone(), "2 s");

    let _standby = stage.provider(&["--leader-election"]);
    let handover = until_ready(stage, || {
        leader.process.kill();
        make(stage, "default", "Bucket", "orphan", json!({}))
    });
    row(
        "The leader's death to a new bucket's Ready",
        format!("{handover:.1?}"),
        floor,
        &format!("{LEASE:?}"),
    );
}
