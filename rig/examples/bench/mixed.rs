//! 10,000 resources of six kinds in ten namespaces, with their Secrets.

use std::{path::Path, thread, time::Duration};

use rig::eventually_within;
use serde_json::json;

use crate::{
    measure::{in_parallel, metric, peak_memory, row},
    serve,
    stage::{PASSES, Stage, await_ready, smallest_instance},
};

const NAMESPACES: usize = 10;
const INSTANCES: usize = 200;
/// An instance, its five databases and its five users.
const FAMILY: usize = 11;
const BUCKETS: usize = 5800;
/// Each with a key of its own.
const GRANTS: usize = 1000;
const POLLS: u32 = 2;

fn namespace(index: usize) -> String {
    format!("team{}", index % NAMESPACES)
}

/// One provider would take half an hour within Google's quotas. Each shard has quotas of its own.
fn make_sql_kinds(stage: &Stage) {
    in_parallel(PASSES, 0..INSTANCES, |index| {
        let (namespace, instance) = (namespace(index), format!("i{index}"));
        stage.make(&namespace, "DatabaseInstance", &instance, smallest_instance());
        for number in 0..5 {
            let (name, fields) = (format!("{instance}-{number}"), json!({"instanceRef": {"name": instance}}));
            stage.add(&namespace, "Database", &name, json!({"forProvider": fields}));
            stage.make(&namespace, "User", &name, fields);
        }
    });
    let shards: Vec<_> =
        (0..NAMESPACES).map(|index| stage.provider(&["--namespace", &namespace(index)])).collect();
    shards.iter().for_each(|shard| await_ready(shard, INSTANCES * FAMILY / NAMESPACES));
}

pub fn run(program: &Path) {
    let stage = Stage::start(program);
    (0..NAMESPACES).for_each(|index| stage.add_namespace(&namespace(index)));
    make_sql_kinds(&stage);
    // The rate only shortens the wait for every resource to have had its first pass.
    let provider = stage.provider(&["--poll-rate=20"]);
    in_parallel(PASSES, 0..BUCKETS, |index| {
        let (namespace, name) = (namespace(index), format!("b{index}"));
        stage.make(&namespace, "Bucket", &name, json!({}));
        (index < GRANTS).then(|| stage.grant(&namespace, &namespace, &name));
    });
    eventually_within(Duration::from_secs(1800), "every first pass", || {
        thread::sleep(Duration::from_secs(10));
        let queued = metric(&provider, &["stowage_queue_depth{"]);
        if queued == 0.0 { Ok(()) } else { Err(queued) }
    });
    await_ready(&provider, INSTANCES * FAMILY + BUCKETS + 2 * GRANTS);

    stage.sql_line.take_calls();
    let calls_in_ten_seconds = |_| {
        thread::sleep(Duration::from_secs(10));
        stage.sql_line.take_calls()
    };
    let calls: Vec<_> = (0..6 * POLLS).map(calls_in_ten_seconds).collect();
    let counts: Vec<_> = calls.iter().map(Vec::len).collect();
    let is_list = |path: &str| ["/instances", "/databases", "/users"].iter().any(|end| path.ends_with(end));
    let others = calls
        .iter()
        .flatten()
        .filter(|call| !is_list(call.path.split('?').next().unwrap_or_default()))
        .count();
    let busiest: usize = counts.windows(6).map(|minute| minute.iter().sum()).max().expect("a minute");
    row(
        "Cloud SQL calls in a quiet poll: 200 instances, each with 5 databases and 5 users",
        format!(
            "{}, of which {} are no list; {busiest} in the busiest minute",
            counts.iter().sum::<usize>() / POLLS as usize,
            others / POLLS as usize
        ),
        "401 lists".into(),
        "2 for each instance, plus the pages; 500 a minute",
    );
    row(
        "Peak memory at 10,000 mixed resources with their Secrets, scraped",
        peak_memory(&provider),
        format!("{} for `serve`", peak_memory(&serve(program))),
        "65 MiB",
    );
}
