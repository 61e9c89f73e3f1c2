//! Asking each door about many resources at once.

use std::collections::BTreeMap;

use rig::Stowage;
use serde_json::{Value, json};

use crate::{
    commands::run,
    function::{self, composite},
    support::World,
};

/// What a door says against each resource that it refuses, by the resource's name.
pub type Refusals = BTreeMap<String, String>;

/// Each manifest takes two lines.
fn stream(manifests: &[Value]) -> String {
    manifests.iter().map(|it| format!("---\n{it}\n")).collect()
}

fn name_of(manifest: &Value) -> String {
    manifest["metadata"]["name"].as_str().unwrap().into()
}

pub fn validate(world: &World, files: &[Value]) -> Refusals {
    let done = run(world, &["validate", "-o", "json", "-f", "FILE"], &stream(files));
    let report: Value = done.out.parse().expect(&done.err);
    let of_fault = |fault: &Value| {
        (name_of(&files[(fault["line"].as_u64().unwrap() as usize - 1) / 2]), fault["message"].to_string())
    };
    report["faults"].as_array().unwrap().iter().map(of_fault).collect()
}

pub fn plan(world: &World, flags: &[&str], files: &[Value]) -> Refusals {
    let (mut files, mut refusals) = (files.to_vec(), Refusals::new());
    let plan: Value = loop {
        let done = run(world, &[&["plan", "-o", "json", "-f", "FILE"], flags].concat(), &stream(&files));
        if let Ok(plan) = done.out.parse() {
            break plan;
        }
        // A manifest that is wrong in itself ends the run.
        let line =
            done.err.rsplit("input.yaml:").next().and_then(|it| it.split(':').next()?.parse::<usize>().ok());
        refusals.insert(name_of(&files.remove((line.expect(&done.err) - 1) / 2)), done.err);
    };
    let is_refused = |entry: &&Value| {
        let is_impossible = |change: &Value| change["impact"] == "IMPACT_IMPOSSIBLE";
        entry["action"] == "refused"
            || entry["action"] == "update" && entry["changes"].as_array().unwrap().iter().any(is_impossible)
    };
    let refused = plan["resources"].as_array().unwrap().iter().filter(is_refused);
    refusals.extend(refused.map(|entry| (entry["name"].as_str().unwrap().into(), entry.to_string())));
    refusals
}

/// Gives the refusals that stop the run, and those that Guard only warns of since they stand already. A stop for
/// what would lose data asks for approval, and is no refusal.
pub fn guard(
    world: &World,
    server: &Stowage,
    configs: &[Value],
    live: &[Value],
    desired: &[Value],
) -> [Refusals; 2] {
    let by_name = |objects: &[Value]| -> Value {
        objects.iter().map(|it| (name_of(it), json!({"resource": it}))).collect()
    };
    let mut composite = composite("Any", json!({}));
    composite["resource"]["metadata"]["namespace"] = world.home.name.as_str().into();
    let mut request = json!({
        "observed": {"composite": composite, "resources": by_name(live)},
        "desired": {"resources": by_name(desired)},
    });
    let [mut stopped, mut standing] = [Refusals::new(), Refusals::new()];
    let reply = loop {
        let reply = function::run(server, json!({"kind": "Guard"}), request.clone());
        if let Some(wanted) =
            reply["requirements"]["resources"].as_object().filter(|_| request["requiredResources"].is_null())
        {
            let found =
                |selector: &Value| configs.iter().find(|it| it["metadata"]["name"] == selector["matchName"]);
            request["requiredResources"] =
                wanted.iter().map(|(key, it)| (key, json!({"items": [{"resource": found(it)}]}))).collect();
            continue;
        }
        // A manifest that is wrong in itself ends the run.
        let Some(fault) = function::fatal(&reply).filter(|it| !it.starts_with("plan ")) else { break reply };
        let name = fault.split(':').next().unwrap();
        request["desired"]["resources"].as_object_mut().unwrap().remove(name).expect(fault);
        request["observed"]["resources"].as_object_mut().unwrap().remove(name);
        stopped.insert(name.into(), fault.into());
    };
    let signs = [
        "OverLimit",
        "InvalidSpec",
        "NotAllowed",
        "Refused",
        "cannot be changed",
        "would not take",
        "nothing is sent",
        " already: ",
    ];
    for result in reply["results"].as_array().into_iter().flatten() {
        let refusals = if result["severity"] == "SEVERITY_FATAL" { &mut stopped } else { &mut standing };
        for line in result["message"].as_str().unwrap().split("case-").skip(1) {
            let Some((number, text)) = line.split_once(": ").filter(|(it, _)| it.parse::<u32>().is_ok())
            else {
                continue;
            };
            if signs.iter().any(|sign| text.contains(sign))
                && !text.split(':').next().unwrap().contains(" unless ")
            {
                refusals.insert(format!("case-{number}"), text.into());
            }
        }
    }
    [stopped, standing]
}
