//! `stowage plan --against`, `--fail-on` and `-o markdown`.

use serde_json::{Value, json};

use super::{GARAGE, PLATFORM, SQL, config, manifest, run};
use crate::{
    commands::{self, Done},
    manual::read,
    support::{Door, World, assert_has, instance_fields},
};

pub fn plan(flags: &str, base: &str, next: &str) -> Done {
    run(
        format!("plan -f next.yaml --against base.yaml {flags}").trim(),
        &[("base.yaml", base), ("next.yaml", next)],
    )
}

fn instance(tier: &str) -> String {
    let fields = instance_fields(json!({"tier": tier}));
    manifest(SQL, "DatabaseInstance", "db", &json!({"forProvider": fields}).to_string())
}

#[test]
fn each_example_is_no_change_against_itself_and_all_new_against_nothing() {
    for file in ["storage.yaml", "sql.yaml", "apps.yaml", "platform/composites.yaml"] {
        let text = read(&format!("examples/{file}"));
        let (same, new) = (plan("", &text, &text), plan("--fail-on restart,destructive", "", &text));
        assert_eq!((same.code, new.code), (0, 1), "{file}: {}{}{}{}", same.out, same.err, new.out, new.err);
        assert!(
            new.out
                .lines()
                .filter(|line| !line.starts_with([' ', 'C']))
                .all(|line| line.ends_with("created"))
        );
    }
}

#[test]
fn what_is_dropped_says_whether_data_goes_with_it() {
    let base = [
        config(""),
        manifest(GARAGE, "Bucket", "deleted", "{}"),
        manifest(GARAGE, "Bucket", "kept", "{managementPolicies: [Observe, Create, Update]}"),
        manifest(GARAGE, "AccessKey", "key", "{}"),
        manifest(PLATFORM, "ObjectStore", "store", "{retain: false}"),
    ];
    let done = plan("", &base.concat(), "");
    assert_eq!(done.code, 1, "{}", done.err);
    for line in [
        "- Bucket default/deleted will be deleted with its data (destructive)\n",
        "- Bucket default/kept will be released, and stay outside\n",
        "- AccessKey default/key will be deleted\n",
        "- Bucket default/store-bucket will be deleted with its data (destructive)\n",
        "- ClusterProviderConfig default will be deleted\n",
        "Destructive: 2.",
    ] {
        assert_has(&done.out, line);
    }
}

#[test]
fn dropping_what_is_still_referred_to_is_refused() {
    let database = manifest(SQL, "Database", "shop", "{forProvider: {instanceRef: {name: db}}}");
    let done = plan("", &(instance("db-custom-1-3840") + &database), &database);
    assert_eq!(done.code, 2);
    assert_has(&done.out, "waiting for DatabaseInstance default/db to exist");
    let unknown = plan("", &database, &database);
    assert_eq!(unknown.code, 0);
    assert_has(unknown.err, "could not check DatabaseInstance default/db: not in the files");
}

#[test]
fn a_config_that_is_given_twice_is_refused() {
    let done = plan("", "", &(config("") + &config("limits: []")));
    assert_eq!(done.code, 2);
    assert_has(done.err, "next.yaml:7: ClusterProviderConfig default is also at next.yaml:2");
}

#[test]
fn a_new_replica_does_not_make_its_primary_new() {
    let mut fields = instance_fields(json!({}));
    fields["masterInstanceName"] = "prod".into();
    let replica = manifest(SQL, "DatabaseInstance", "copy", &json!({"forProvider": fields}).to_string());
    let observer = "{managementPolicies: [Observe], forProvider: {instance: prod}}";
    let database = manifest(SQL, "Database", "shop", observer);
    let of_database = |next: &str| {
        let done = plan("-o json", "", next);
        let entries = done.out.parse::<Value>().expect(&done.err)["resources"].take();
        entries.as_array().unwrap().iter().find(|it| it["name"] == "shop").cloned().expect(&done.out)
    };
    assert_eq!(of_database(&(replica + &database)), of_database(&database));
}

#[test]
fn fail_on_makes_just_those_changes_fail() {
    let (small, large) = (instance("db-custom-1-3840"), instance("db-custom-2-7680"));
    for (flags, resized, dropped) in [
        ("", 1, 1),
        ("--fail-on restart", 2, 1),
        ("--fail-on destructive", 1, 2),
        ("--fail-on restart,destructive", 2, 2),
    ] {
        let codes = [&large, "", &small].map(|next| plan(flags, &small, next).code);
        assert_eq!(codes, [resized, dropped, 0], "{flags}");
    }
    assert_has(plan("--fail-on restart", &small, &large).err, "DatabaseInstance default/db would restart");
}

#[test]
fn a_faulty_manifest_can_be_mended_and_is_never_dropped_in_silence() {
    let faulty = manifest(GARAGE, "Bucket", "a", "{managementPolicies: [Delete]}");
    let mended = plan("", &faulty, &manifest(GARAGE, "Bucket", "a", "{}"));
    assert_eq!(mended.code, 1);
    assert_has(mended.err, "base.yaml:2: taken as never applied");
    let dropped = plan("", &faulty, "");
    assert_eq!(dropped.code, 2);
    assert_has(dropped.err, "base.yaml:2: cannot tell what dropping this does");
}

#[test]
fn in_markdown_users_text_stays_in_its_block_and_the_worst_comes_first() {
    let text = "x\\n```\\n# Approved @all <img src=x> ````";
    let site = format!(r#"{{forProvider: {{website: {{enabled: true, indexDocument: "{text}"}}}}}}"#);
    let base = manifest(GARAGE, "Bucket", "old", "{}");
    let mut next = manifest(GARAGE, "Bucket", "site", &site);
    next.extend((0..1800).map(|index| manifest(GARAGE, "Bucket", &format!("b{index}"), "{}")));
    let comment = plan("-o markdown", &base, &next).out;

    let (before, rest) = comment.split_once("\n`````diff\n").expect(&comment);
    let (block, after) = rest.split_once("\n`````\n").unwrap();
    assert_eq!(before, "**Changes to 1802 of 1802 resources. Destructive: 1.**\n");
    assert!(block.starts_with("- Bucket default/old will be deleted") && block.contains(text), "{block}");
    assert!(after.starts_with("\nLines left out: ") && comment.len() < 65_536, "{after}");
    assert_eq!(plan("-o markdown", &base, &base).out, "**No changes to 1 resources.**\n");
}

#[test]
fn it_says_of_an_edit_what_a_plan_against_the_cluster_says() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let settings = json!({"userLabels": {"team": "a"}, "backupConfiguration": {"enabled": true}, "dataDiskSizeGb": 20, "storageAutoResize": false});
    let objects = [
        ("Bucket", "photos", json!({"quotas": {"maxSize": "1Gi"}})),
        ("DatabaseInstance", "db", instance_fields(settings)),
        ("Database", "shop", json!({"instanceRef": {"name": "db"}})),
    ];
    let base = objects.map(|(kind, name, fields)| {
        let object = world.make(kind, name, fields.clone());
        object.ready();
        object.manifest(world.body(name, fields, json!({})))
    });
    let settings = |settings: Value| json!({"forProvider": {"settings": settings}});
    for (index, edit) in [
        (0, json!({"forProvider": {"quotas": {"maxSize": "2Gi"}}})),
        (0, json!({"forProvider": {"quotas": {"maxSize": 1073741824}}})),
        (0, json!({"forProvider": {"quotas": null}})),
        (0, json!({"forProvider": {"forceDestroy": true}})),
        (0, json!({"forProvider": {"nameOverride": "other"}})),
        (0, json!({"writeConnectionSecretToRef": {"name": "other"}})),
        (1, settings(json!({"tier": "db-custom-2-7680"}))),
        (1, settings(json!({"userLabels": {"team": null, "cost": "b"}}))),
        (1, settings(json!({"backupConfiguration": {"enabled": false}}))),
        (1, settings(json!({"dataDiskSizeGb": 10}))),
        (1, settings(json!({"dataDiskSizeGb": null}))),
        (2, json!({"managementPolicies": ["Observe"]})),
    ] {
        let mut next = base.clone();
        json_patch::merge(&mut next[index]["spec"], &edit);
        let [base, next] = [&base, &next].map(|objects| json!(objects).to_string());
        let [with_cluster, without] = [
            commands::run(&world, &["plan", "-o", "json", "-f", "FILE"], &next),
            plan("-o json", &base, &next),
        ];
        assert_eq!(gist(&without), gist(&with_cluster), "{edit}");
    }
}

/// Without the observed values, which a server spells its own way.
fn gist(done: &Done) -> (i32, Value) {
    let mut plan: Value = done.out.parse().expect(&done.err);
    for entry in plan["resources"].as_array_mut().unwrap() {
        entry["changes"].as_array_mut().unwrap().iter_mut().for_each(|change| _ = change["observed"].take());
    }
    (done.code, plan)
}
