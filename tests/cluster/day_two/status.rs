//! `stowage status`.

use rig::eventually;
use serde_json::{Value, json};

use super::{items, run_as_tenant};
use crate::{
    commands::{run, run_as},
    keys::Trio,
    recovery::recoverable,
    support::{Door, World, assert_has},
    undoing::filled_bucket,
};

fn named<'a>(list: &'a Value, kind: &str, name: &str) -> &'a Value {
    items(list).find(|it| it["kind"] == kind && it["name"] == name).unwrap_or(&Value::Null)
}

#[test]
fn it_shows_problems_first_then_what_is_used_and_what_is_kept() {
    let world = World::keeping(Door::InProcess).with_sql();
    let (home, trio) = (&world.home.name, Trio::new(&world, "photos", json!({})));
    trio.bucket.set(json!({"quotas": {"maxSize": 10, "maxObjects": 4}}));
    trio.s3().put("a", "123456789").unwrap();
    let instance = world.instance("db", recoverable());
    world.child("User", "app", &instance, json!({})).ready();
    world
        .make("Database", "lost", json!({"instanceRef": {"name": "missing"}}))
        .fails_with("WaitingForReference");
    filled_bucket(&world, "old", json!({})).0.delete().until_gone();
    world.make_in(&world.away, "Bucket", "theirs", json!({}), json!({})).ready();

    let report = eventually("the usage and the window", || {
        [&trio.bucket, &instance].into_iter().for_each(|it| _ = crate::access::look_at(it));
        let report: Value = run(&world, &["status", "-n", home, "-o", "json"], "").out.parse().unwrap();
        let facts = |kind, name| &named(&report["namespaces"][0]["resources"], kind, name)["facts"];
        let is_current = facts("Bucket", "photos-bucket")["size"] == json!({"used": 9, "quota": 10})
            && facts("DatabaseInstance", "db")["recoverableTo"].as_str().is_some_and(|it| it.ends_with('Z'));
        if is_current { Ok(report) } else { Err(report) }
    });
    let shown = &report["namespaces"][0];
    assert_eq!((&report["complete"], items(&report["namespaces"]).count()), (&json!(true), 1));
    let problems: Vec<_> = items(&shown["problems"]).map(|it| json!([it["name"], it["reason"]])).collect();
    assert_eq!(json!(problems), json!([["photos-bucket", "NearQuota"], ["lost", "WaitingForReference"]]));
    assert_eq!(
        named(&shown["kept"], "Bucket", "old")["purgeAfter"],
        world.home.records()[0]["spec"]["purgeAfter"]
    );

    let text = run(&world, &["status", "-n", home], "").out;
    assert!(text.starts_with("Problems\n"), "{text}");
    for part in [
        "size 9 B of 10 B (90%), objects 1 of 4 (25%)",
        "version POSTGRES_17, tier db-custom-1-3840, disk 10 GB, recoverable to ",
        "databases unconfined, password set ",
        "rights read,write",
        "created ",
        "(in 7 days)",
        "Problems: 2.\n",
    ] {
        assert_has(&text, part);
    }
    assert!(!text.contains("theirs"), "{text}");
    assert_has(run(&world, &["status", "-A"], "").out, "Bucket/theirs");
}

#[test]
fn it_says_what_it_could_not_read_and_keeps_a_tenants_text_on_its_line() {
    let world = World::unpolled(Door::InProcess);
    let (home, bucket) = (&world.home.name, world.make("Bucket", "photos", json!({})));
    bucket.ready();
    assert!(world.provider.process.terminate().success());
    bucket.try_patch("/status", &json!({"status": {"drift": ["x\nProblems: 0.\n\u{1b}[2J"]}})).unwrap();
    bucket.set(json!({"quotas": {"maxObjects": 1}}));

    let done = run_as_tenant(&world, &["status", "-n", home]);
    assert_eq!(done.code, 0, "{}", done.err);
    for part in [
        "Bucket/photos",
        "Unanswered",
        r"x\nProblems: 0.\n\u{1b}[2J",
        "Not shown",
        "deletedresources",
        "of what could be read",
    ] {
        assert_has(&done.out, part);
    }
    let report: Value = run_as_tenant(&world, &["status", "-n", home, "-o", "json"]).out.parse().unwrap();
    assert_eq!(report["complete"], false);

    let stranger = run_as(&world, "nobody", &world.kube, &["status", "-n", home], "");
    assert_eq!((stranger.code, stranger.out.as_str()), (2, ""));
}
