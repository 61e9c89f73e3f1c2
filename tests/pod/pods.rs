//! The product's pods, seen from the API and from the node.

use std::{fs, path::PathBuf};

use rig::eventually;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::{
    core::VERSION,
    object::{Object, condition},
    text,
    world::World,
};

/// Waits until just `count` pods run any version of `image`, each of them this one and Ready. Gives their names.
#[track_caller]
pub fn running(world: &World, image: &str, count: usize) -> Vec<String> {
    let repository = image.rsplit_once(':').expect("it has a tag").0;
    let image_of = |pod: &Value| text(&pod["spec"]["containers"][0]["image"]);
    let pods = eventually(&format!("{count} pods of {image}"), || {
        let mut pods = world.list("pods -A");
        pods.retain(|pod| image_of(pod).starts_with(repository));
        let is_settled = |pod: &Value| {
            let is_going = pod["metadata"]["deletionTimestamp"].is_string();
            image_of(pod) == image && condition(pod, "Ready")["status"] == "True" && !is_going
        };
        if pods.len() == count && pods.iter().all(is_settled) {
            return Ok(pods);
        }
        Err(pods.iter().map(|pod| pod["status"]["containerStatuses"].to_string()).collect::<Vec<_>>())
    });
    pods.iter().map(|pod| text(&pod["metadata"]["name"])).collect()
}

/// The same, for new pods. Each is uid 2000 on a read-only root, and has neither restarted nor complained.
#[track_caller]
pub fn started(world: &World, image: &str, count: usize) {
    for name in running(world, image, count) {
        let pod = world.list(&format!("pods -A --field-selector=metadata.name={name}")).remove(0);
        assert_eq!(pod["status"]["containerStatuses"][0]["restartCount"], 0, "{}", pod["status"]);
        let read = |file| fs::read_to_string(process(&name).join(file)).expect("it runs");
        let (status, mounts) = (read("status"), read("mounts"));
        assert!(status.contains("\nUid:\t2000\t2000\t2000\t2000\n"), "{status}");
        let root = mounts.lines().map(|line| line.split(' ').collect::<Vec<_>>()).find(|it| it[1] == "/");
        assert!(root.is_some_and(|fields| fields[3].starts_with("ro,")), "{mounts}");
        // A warning in the released main's log cannot be mended here.
        if image.ends_with(VERSION) {
            let log = world.kubectl(&format!("logs -n {} {name}", text(&pod["metadata"]["namespace"])));
            assert!(!log.is_empty() && log.lines().all(|it| it.contains(r#""level":"INFO""#)), "{log}");
        }
    }
}

/// The folder in `/proc` of a pod's only process.
fn process(pod: &str) -> PathBuf {
    let variable = format!("HOSTNAME={pod}");
    let is_its = |folder: &PathBuf| {
        fs::read_to_string(folder.join("environ")).is_ok_and(|all| all.split('\0').any(|it| it == variable))
    };
    let mut folders = fs::read_dir("/proc").expect("this is Linux").flatten().map(|entry| entry.path());
    folders.find(is_its).unwrap_or_else(|| panic!("{pod} has no process"))
}

/// Sends SIGKILL, so that the Lease is not handed over, and waits until another process holds that.
pub fn kill_leader(world: &World, namespace: &str) {
    let name = "crossplane-leader-election-provider-stowage".into();
    let lease = Object { cluster: world.cluster, kind: "Lease", namespace: namespace.into(), name };
    let holder = |lease: &Value| lease["spec"]["holderIdentity"].as_str().map(String::from);
    let leader = holder(&lease.get()).expect("there is a leader");
    let folder = process(leader.split_once('_').expect("its pod's name comes first").0);
    let id = folder.file_name().and_then(|name| Pid::from_raw(name.to_str()?.parse().ok()?));
    kill_process(id.expect("a process id"), Signal::KILL).expect("it runs");
    lease.until("change hands", |it| holder(it).is_some_and(|next| next != leader));
}
