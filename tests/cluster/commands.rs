//! `plan`, `import` and `check`.

use std::{collections::BTreeSet, fs, process::Command};

use rig::{Garage, Proxy, eventually, scratch_dir};
use serde_json::{Value, json};

use crate::support::{Door, Object, PROVIDER, World, assert_has, instance_fields, stowage};

pub struct Done {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Done {
    pub fn of(command: &mut Command) -> Self {
        let done = command.output().expect("it runs");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: done.status.code().expect("no signal"),
            out: text(&done.stdout),
            err: text(&done.stderr),
        }
    }
}

/// Runs a command as `user`, with `manifests` in the file that `FILE` stands for.
pub fn run_as(world: &World, user: &str, kube: &Proxy, arguments: &[&str], manifests: &str) -> Done {
    let file = scratch_dir("plan").join("input.yaml");
    fs::write(&file, manifests).expect("a writable directory");
    let arguments = arguments.iter().map(|it| if *it == "FILE" { file.as_os_str() } else { it.as_ref() });
    Done::of(stowage().args(arguments).env("KUBECONFIG", world.home.cluster.kubeconfig_as(user, &kube.url)))
}

pub fn run(world: &World, arguments: &[&str], manifests: &str) -> Done {
    run_as(world, PROVIDER, &Proxy::to(&world.home.cluster.api.url), arguments, manifests)
}

#[test]
fn what_is_imported_applies_and_plans_as_no_change_without_a_write_outside() {
    let (world, garage) = (World::new(Door::InProcess).with_sql(), Garage::start());
    let line = Proxy::to(&garage.admin.url);
    world.credentials().patch(json!({"stringData": {"garage": garage.admin.token}}));
    world.reconfigure(json!({"allowAdoption": true, "garage": {"endpoint": line.url}}));
    let bucket = garage.post("CreateBucket", &json!({"globalAlias": "old.photos"})).success()["id"].take();
    garage
        .post(&format!("UpdateBucket?id={}", bucket.as_str().unwrap()), &json!({"quotas": {"maxSize": 1024}}))
        .success();
    garage.post("CreateBucket", &json!({})).success();
    let keys = ["My App!", "my app"].map(|name| garage.post("CreateKey", &json!({"name": name})).success());
    garage.post("AllowBucketKey", &json!({"bucketId": bucket, "accessKeyId": keys[0]["accessKeyId"], "permissions": {"read": true}})).success();
    let mut primary = instance_fields(
        json!({"userLabels": {"team": "a"}, "databaseFlags": [{"name": "jit", "value": "off"}]}),
    );
    for (name, source) in [("old", Value::Null), ("a-copy", json!("old"))] {
        json_patch::merge(&mut primary, &json!({"name": name, "masterInstanceName": source}));
        world.sql().by_hand("POST", "", primary.clone());
    }
    world.sql().by_hand("POST", "/old/databases", json!({"name": "Shop_1"}));
    world.sql().by_hand("POST", "/old/users", json!({"name": "app", "password": "kept"}));
    let theirs = world.make_in(
        &world.away,
        "Bucket",
        "theirs",
        json!({}),
        json!({"spec": {"managementPolicies": ["Observe", "Create"]}}),
    );
    let their_name = theirs.external_name();
    line.take_calls();

    let import = |backend| {
        run(
            &world,
            &["import", backend, "--provider-config", &world.config.name, "--namespace", &world.home.name],
            "",
        )
    };
    let (storage, sql) = (import("garage"), import("sql"));
    assert_has(&storage.err, &format!("{their_name}: it belongs to another namespace"));
    assert_has(&storage.err, "has no global name");
    let manifests = storage.out + &sql.out;
    for unwanted in
        [keys[0]["secretAccessKey"].as_str().unwrap(), "maintenanceVersion", "replicaNames", "zone:"]
    {
        assert!(!manifests.contains(unwanted), "{manifests}");
    }
    assert_eq!(run(&world, &["plan", "-f", "FILE"], &manifests).code, 1);
    let applied = world.home.cluster.kubectl_on(&["apply", "-o", "name"], &manifests).unwrap();
    assert_eq!(applied.lines().count(), 8, "{manifests}");
    world.home.cluster.kubectl_on(&["wait", "--for=condition=Ready", "--timeout=2m"], &manifests).unwrap();
    for flags in [&["plan", "-f", "FILE"][..], &["plan", "--refresh", "-f", "FILE"]] {
        let plan = run(&world, flags, &manifests);
        assert_eq!((plan.code, plan.out.as_str()), (0, "No changes to 8 resources.\n"), "{}", plan.err);
    }
    assert!(line.writes().is_empty() && world.sql().proxy.writes().is_empty());
    assert_eq!(import("garage").out + &import("sql").out, "", "a second import has nothing to add");

    let orphans =
        || run(&world, &["import", "garage", "--orphans", "--provider-config", &world.config.name], "").out;
    assert!(!orphans().contains(&their_name) && orphans().contains("has no global name"));
    theirs.delete().until_gone();
    assert_has(orphans(), &their_name);
}

/// The paths that a PATCH carries, in the plan's own notation.
fn sent_paths(prefix: &str, body: &Value, paths: &mut BTreeSet<String>) {
    for (name, value) in body.as_object().into_iter().flatten() {
        match prefix {
            "settings.userLabels." => drop(paths.insert(format!("settings.userLabels[{name}]={value}"))),
            _ if value.is_object() => sent_paths(&format!("{prefix}{name}."), value, paths),
            _ => drop(paths.insert(format!(
                "{prefix}{name}={}",
                value.to_string().replace("[]", "null").replace('"', "")
            ))),
        }
    }
}

fn random_settings(random: &mut fastrand::Rng) -> Value {
    let mut settings = json!({"userLabels": {"always": "1"}, "ipConfiguration": {"ipv4Enabled": true}});
    let choices = [
        json!({"tier": format!("db-custom-{}-7680", 2 * random.u8(1..3))}),
        json!({"dataDiskSizeGb": 10 + random.u8(..30)}),
        json!({"userLabels": {"a": random.u8(..2).to_string()}}),
        json!({"userLabels": {"b": ""}}),
        json!({"databaseFlags": [{"name": "jit", "value": if random.bool() { "on" } else { "off" }}]}),
        json!({"ipConfiguration": {"authorizedNetworks": [{"value": format!("192.0.2.{}", random.u8(..2))}]}}),
        json!({"insightsConfig": {"queryInsightsEnabled": random.bool()}}),
        json!({"backupConfiguration": {"enabled": random.bool()}}),
    ];
    choices.iter().filter(|_| random.bool()).for_each(|choice| json_patch::merge(&mut settings, choice));
    settings
}

#[test]
fn what_plan_predicts_is_exactly_what_is_then_sent() {
    let (world, mut random) = (World::unpolled(Door::InProcess).with_sql(), fastrand::Rng::with_seed(7));
    let mut predictions = 0;
    for (name, kubectl) in
        [("server-side", &["apply", "--server-side", "--force-conflicts"][..]), ("client-side", &["apply"])]
    {
        let instance: Object = world.home.sibling("DatabaseInstance", name);
        for round in 0..13 {
            let manifest = instance
                .manifest(world.body(name, instance_fields(random_settings(&mut random)), json!({})))
                .to_string();
            let plan = run(&world, &["plan", "-o", "json", "-f", "FILE"], &manifest);
            let entry = plan.out.parse::<Value>().expect(&plan.err)["resources"][0].take();
            world.forget_calls();
            instance.cluster.kubectl_on(kubectl, &manifest).unwrap();
            instance.ready();
            if round == 0 {
                assert_eq!(entry["action"], "create");
                continue;
            }
            let (mut predicted, mut sent) = (BTreeSet::new(), BTreeSet::new());
            for change in entry["changes"].as_array().unwrap() {
                let (path, desired) = (change["path"].as_str().unwrap(), change["desired"].to_string());
                predicted.insert(format!(
                    "{path}={}",
                    if path.ends_with(']') { desired } else { desired.replace('"', "") }
                ));
            }
            world.sql().patches().iter().for_each(|body| sent_paths("", body, &mut sent));
            assert_eq!((&predicted, plan.code), (&sent, i32::from(!sent.is_empty())), "{manifest}");
            predictions += predicted.len();
        }
    }
    assert!(predictions > 50, "the edits are too tame to prove much: {predictions}");
}

#[test]
fn plan_needs_only_to_read_and_lists_each_kind_once() {
    let world = World::unpolled(Door::InProcess);
    let reader = world.unique("reader");
    let rules = json!([{"apiGroups": crate::support::GROUPS, "resources": ["*"], "verbs": ["list"]}]);
    world.home.cluster.grant(&reader, Some(&world.home.name), &[&reader], &rules);
    let name = world.make("Bucket", "b0", json!({"quotas": {"maxObjects": 1}})).external_name();
    let bucket = |index| {
        world.home.sibling("Bucket", &format!("b{index}")).manifest(world.body(
            "b0",
            json!({"quotas": {"maxObjects": 1}}),
            json!({}),
        ))
    };
    let others = [
        world.home.sibling("Secret", "s").manifest(json!({})),
        world.home.sibling("ObjectStore", "store").manifest(json!({})),
    ];
    let manifests: String = (0..3).map(bucket).chain(others).map(|it| format!("---\n{it}\n")).collect();
    let kube = Proxy::to(&world.home.cluster.api.url);
    let plan = eventually("the role", || {
        Some(run_as(&world, &reader, &kube, &["plan", "-f", "FILE"], &manifests))
            .filter(|it| it.code == 1)
            .ok_or_else(|| kube.take_calls())
    });
    assert_has(&plan.out, "/store-writer-access will be created");
    assert_has(&plan.out, "Changes to 5 of 6 resources.");
    assert_has(&plan.err, "input.yaml:8: skipped a Secret");
    // Three kinds of resource, the composite, the configs and the deleted resources.
    let asked: BTreeSet<_> = kube.calls().into_iter().map(|call| call.path).collect();
    assert_eq!((kube.calls().len(), asked.len(), kube.writes().len()), (6, 6, 0));

    crate::buckets::by_hand(&name, "UpdateBucket", json!({"quotas": {"maxObjects": 9}}));
    assert_has(
        run(&world, &["plan", "--refresh", "-f", "FILE"], &bucket(0).to_string()).out,
        "quotas.maxObjects: 9 -> 1 (in place)",
    );
}

#[test]
fn a_bad_file_gives_its_name_line_and_cause() {
    let world = World::unpolled(Door::InProcess);
    let head = "# intro\napiVersion: sql.stowage.m.crossplane.io/v1beta1\nkind: DatabaseInstance\nmetadata: {name: db}\n";
    for (text, problem) in [
        (format!("{head}spec: {{forProvider: [\n"), "input.yaml:5: "),
        (
            format!(
                "{head}spec: {{forProvider: {{settings: {{databaseFlags: [{{name: jit, value: on}}]}}}}}}"
            ),
            "put it in quotes",
        ),
        (
            format!("{head}spec: {{forProvider: {{regoin: x}}}}"),
            "input.yaml:2: spec.forProvider.regoin: unknown field",
        ),
        (format!("{head}---\n{head}"), "is also at"),
        (head.replace("v1beta1", "v9"), "the kinds are"),
        (head.replace("db}", "DB}"), "is not a possible name"),
        (String::new(), "it is empty"),
        ("#".repeat(17 << 20), "larger than 16 MiB"),
    ] {
        let plan = run(&world, &["plan", "-f", "FILE"], &text);
        assert_eq!(plan.code, 2, "{problem}");
        assert_has(plan.err, problem);
    }
}
