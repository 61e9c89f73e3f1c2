//! What a copy is born with, and what it must not keep.

use rig::{Fault, eventually};
use serde_json::json;

use super::{backup_of, copy, now, opens_with_password_of, recoverable, writes_to};
use crate::{
    access::look_at,
    commands::run,
    databases::signs_in,
    forecast::{REFRESH, assert_actions, manifest},
    ownership::named,
    support::{Door, Object, World, assert_has, condition, query},
    vanishing::{RECREATE, halts},
};

fn owner_label(world: &World, instance: &Object) -> String {
    world.sql().settings(&instance.external_name())["userLabels"]["stowage-owner"].as_str().unwrap().into()
}

#[test]
fn a_copy_that_loses_the_update_policy_for_a_while_still_gets_its_own_password() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let source = world.instance("db", json!({}));
    source.ready();
    // The provider can try no password, so it must go by what it has sent.
    world.hide_instances_from_provider();
    world
        .sql()
        .proxy
        .intercept(|call| (call.method == "PATCH").then(|| Fault::Refuse(503, "injected".into())));
    let clone = copy(&world, "clone", json!({"instanceRef": {"name": "db"}}));
    clone.fails_with("ReconcileError");
    look_at(clone.patch(json!({"spec": {"managementPolicies": ["Observe"]}})));
    world.sql().proxy.heal();
    signs_in(clone.patch(json!({"spec": {"managementPolicies": ["*"]}})));
    assert!(!opens_with_password_of(&clone, &source));
}

#[test]
fn a_copy_gets_its_own_label_password_and_settings_before_it_is_ready() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let source =
        world.instance("db", json!({"deletionProtectionEnabled": true, "userLabels": {"env": "prod"}}));
    backup_of(&world, "nightly", &source).ready();
    for (name, origin) in [
        ("clone", json!({"instanceRef": {"name": "db"}})),
        ("restore", json!({"backupRef": {"name": "nightly"}})),
    ] {
        // Its last update, which brings the settings, is held up.
        world.sql().proxy.intercept(|call| {
            (call.method == "PATCH" && call.body["settings"]["userLabels"]["stowage-created"] != "unfinished")
                .then(|| Fault::Refuse(503, "injected".into()))
        });
        let settings = json!({"deletionProtectionEnabled": false, "userLabels": {"env": "test"}});
        let first = json!({"spec": {"initProvider": {"settings": {"tier": "db-custom-2-7680"}}}});
        let copy =
            world.make_with("DatabaseInstance", name, json!({"source": origin, "settings": settings}), first);
        let held = copy.until("be held up", |it| condition(it, "Synced")["reason"] == "ReconcileError");
        assert_has(condition(&held, "Ready").to_string(), "its own label, root password and settings");
        assert_eq!(copy.data(), Default::default());
        let outside = &held["metadata"]["annotations"]["crossplane.io/external-name"];
        let early = world.make("Database", name, json!({"instance": outside}));
        assert_has(early.fails_with("WaitingForReference"), "unfinished copy");

        world.sql().proxy.heal();
        signs_in(&copy);
        assert!(!opens_with_password_of(&copy, &source));
        assert!(copy.external_name().ends_with(&owner_label(&world, &copy)));
        let settings = world.sql().settings(&copy.external_name());
        assert_eq!(
            json!([settings["tier"], settings["userLabels"]["env"]]),
            json!(["db-custom-2-7680", "test"])
        );
        copy.delete().until_gone();
    }
    assert_eq!(world.sql().names(""), [source.external_name()]);
}

#[test]
fn a_copy_without_a_secret_does_not_keep_its_sources_password() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let source = world.instance("db", json!({"deletionProtectionEnabled": true}));
    let no_secret = json!({"spec": {"writeConnectionSecretToRef": null}});
    let copy = world.make_with(
        "DatabaseInstance",
        "copy",
        json!({"source": {"instanceRef": {"name": "db"}}}),
        no_secret,
    );
    let address = copy.ready()["status"]["atProvider"]["ipAddresses"][0]["ipAddress"].take();
    let mut secret = source.data();
    secret.insert("endpoint".into(), address.as_str().unwrap().into());
    assert_has(query(&secret, "SELECT 1").unwrap_err(), "password authentication failed");
    assert_eq!(writes_to(&world, "/users").len(), 1);
    // On protection the spec has no opinion, so the source's stands.
    assert_has(copy.delete().fails_with("DeletionBlocked"), "deletionProtectionEnabled");
}

#[test]
fn a_source_that_is_added_or_edited_later_overwrites_nothing_and_says_so() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let source = world.instance("db", recoverable());
    backup_of(&world, "nightly", &source).ready();
    let clone = copy(&world, "clone", json!({"instanceRef": {"name": "db"}}));
    assert_eq!(clone.ready()["status"]["atProvider"]["madeFrom"], "the instance db");
    world.forget_calls();
    source.set(json!({"source": {"backupRef": {"name": "nightly"}}}));
    clone.set(json!({"source": {"pointInTime": now()}}));
    for instance in [&source, &clone] {
        assert_has(instance.event("SourceIgnored"), "make a new DatabaseInstance");
        instance.ready();
    }
    assert_eq!(writes_to(&world, ""), [] as [String; 0]);
}

#[test]
fn a_restore_whose_instance_is_slow_to_show_is_not_sent_again() {
    let world = World::unpolled(Door::InProcess).with_sql_flags(&["--operation-time=2000"]);
    backup_of(&world, "nightly", &world.instance("db", json!({}))).ready();
    let missing = world.sql().api().get("/instances/missing").body.to_string();
    let api = world.sql().server.project("acme");
    let is_running = move || {
        std::thread::scope(|scope| {
            scope.spawn(|| api.get("/operations").success()["items"][0]["status"] != "DONE").join().unwrap()
        })
    };
    world.sql().proxy.intercept(move |call| match call.path.contains("/instances/copy-") {
        true if call.path.ends_with("restoreBackup") => Some(Fault::LoseReply),
        true if !call.is_write() && is_running() => Some(Fault::Refuse(404, missing.clone())),
        _ => None,
    });
    let copy = copy(&world, "copy", json!({"backupRef": {"name": "nightly"}}));
    copy.until("follow the first try", |it| it["status"]["operation"].is_string());
    world.sql().proxy.heal();
    signs_in(&copy);
    assert_eq!(writes_to(&world, "restoreBackup").len(), 1);
}

#[test]
fn the_time_of_a_deleted_instance_is_found_though_its_name_is_in_use_again() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = world.instance("db", recoverable());
    signs_in(&instance);
    query(&instance.data(), "CREATE TABLE kept (id int)").unwrap();
    let time = now();
    world.sql().by_hand("DELETE", &format!("/{}", instance.external_name()), json!({}));
    halts(&instance, "Vanished");
    let latest = copy(&world, "latest", json!({"instanceRef": {"name": "db"}}));
    latest.ready();
    instance.annotate(RECREATE, "1").ready();
    let source = json!({"instanceRef": {"name": "db"}, "pointInTime": time});
    for flags in [&[], REFRESH] {
        let planned = manifest(&world, "DatabaseInstance", "earlier", json!({"source": source}), json!({}));
        assert_actions(&world, flags, &[&planned], &["create"]);
    }
    let earlier = copy(&world, "earlier", source);
    for copy in [&latest, &earlier] {
        signs_in(copy);
        assert_eq!(query(&copy.data(), "SELECT count(*) FROM kept").as_deref(), Ok("0"));
    }
}

#[test]
fn a_clone_from_the_console_is_listed_and_can_be_adopted() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let source = world.instance("db", json!({}));
    let clone = json!({"cloneContext": {"destinationInstanceName": "by-hand"}});
    world.sql().by_hand("POST", &format!("/{}/clone", source.external_name()), clone);
    let import = |extra: &[&str]| {
        let fixed =
            ["import", "sql", "--provider-config", &world.config.name, "--namespace", &world.home.name];
        run(&world, &[&fixed, extra].concat(), "").out
    };
    let orphans = import(&["--orphans"]);
    assert_eq!(orphans.lines().count(), 1, "{orphans}");
    assert_has(orphans, "DatabaseInstance by-hand");
    assert_has(import(&[]), "external-name: by-hand");

    let thief = world.make_in(&world.away, "DatabaseInstance", "thief", json!({}), named("by-hand"));
    thief.fails_with("Conflict");
    let adopted = world.make_with("DatabaseInstance", "adopted", json!({}), named("by-hand"));
    eventually("a label of its own", || {
        (owner_label(&world, &adopted) != owner_label(&world, &source)).then_some(()).ok_or(())
    });
    assert_eq!(import(&["--orphans"]), "");
    assert_eq!(writes_to(&world, "/users"), [] as [String; 0]);
}

#[test]
fn a_paused_owner_of_an_adopted_instance_keeps_it_through_a_restart() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.reconfigure(json!({"allowAdoption": true}));
    let settings = json!({"tier": "db-g1-small", "edition": "ENTERPRISE"});
    world.sql().by_hand(
        "POST",
        "",
        json!({"name": "old", "databaseVersion": "POSTGRES_17", "settings": settings}),
    );
    let owner = world.make_with("DatabaseInstance", "owner", json!({}), named("old"));
    owner.until("mark it", |_| world.sql().settings("old")["userLabels"].is_object());
    let label = owner_label(&world, &owner);
    owner.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    world.provider.restart();
    world.make_with("DatabaseInstance", "rival", json!({}), named("old")).fails_with("Conflict");
    assert_eq!(world.sql().settings("old")["userLabels"]["stowage-owner"], label);
}

#[test]
fn the_window_is_in_the_status_and_costs_a_poll_nothing() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = world.instance("db", recoverable());
    let seen =
        instance.until("show its window", |it| it["status"]["atProvider"]["recoveryWindow"].is_object());
    let googles =
        world.sql().api().get(&format!("/instances/{}/getLatestRecoveryTime", instance.external_name()));
    let time = |value: &serde_json::Value| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert_eq!(
        time(&seen["status"]["atProvider"]["recoveryWindow"]["earliest"]),
        time(&googles.success()["earliestRecoveryTime"])
    );
    world.assert_quiet();
    assert!(world.sql().proxy.calls().iter().all(|call| !call.path.contains("RecoveryTime")));
    instance.set(json!({"settings": {"backupConfiguration": {"pointInTimeRecoveryEnabled": false}}}));
    instance.shows("/status/atProvider/recoveryWindow", json!(null));
}

#[test]
fn what_is_only_found_is_not_said_to_come_from_the_specs_source() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.reconfigure(json!({"controlPlaneId": "prod"}));
    let source = world.instance("db", recoverable());
    let kept = json!({"spec": {"managementPolicies": ["Observe", "Create", "Update"]}});
    let make = |time: &str| {
        let fields = json!({"source": {"instanceRef": {"name": source.name}, "pointInTime": time}});
        world.make_with("DatabaseInstance", "friday", fields, kept.clone())
    };
    source.ready();
    let first = now();
    for (time, is_its_source) in [(&first, true), (&first, true), (&now(), false)] {
        let copy = make(time);
        let seen = copy.ready()["status"]["atProvider"].take();
        assert_eq!([seen["madeFrom"].is_string(), seen["warnings"].is_null()], [is_its_source; 2], "{seen}");
        copy.delete().until_gone();
    }
    assert_eq!(writes_to(&world, "/clone").len(), 1);
}
