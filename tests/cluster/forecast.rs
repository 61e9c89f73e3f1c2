//! `plan` over the whole resource, held against what the API server and the provider then do.

use rig::{Proxy, eventually};
use serde_json::{Value, json};

use crate::{
    commands::{run, run_as},
    ownership::strangers_bucket,
    support::{Door, GROUPS, Object, World, assert_has, instance_fields},
};

const EXTERNAL_NAME: &str = "crossplane.io/external-name";
pub const REFRESH: &[&str] = &["--refresh"];

pub fn manifest(world: &World, kind: &'static str, name: &str, fields: Value, extra: Value) -> Value {
    world.home.sibling(kind, name).manifest(world.body(name, fields, extra))
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

fn stream(manifests: &[&Value]) -> String {
    manifests.iter().map(|it| format!("---\n{it}\n")).collect()
}

/// The exit code, and the entries.
#[track_caller]
fn plan(world: &World, flags: &[&str], manifests: &[&Value]) -> (i32, Vec<Value>) {
    let done = run(world, &[&["plan", "-o", "json", "-f", "FILE"], flags].concat(), &stream(manifests));
    (done.code, done.out.parse::<Value>().expect(&done.err)["resources"].as_array().unwrap().clone())
}

#[track_caller]
pub fn assert_actions(world: &World, flags: &[&str], manifests: &[&Value], expected: &[&str]) -> Vec<Value> {
    let (code, entries) = plan(world, flags, manifests);
    assert_eq!(entries.iter().map(|it| &it["action"]).collect::<Vec<_>>(), expected, "{entries:#?}");
    assert_eq!(code, i32::from(expected.iter().any(|it| *it != "none")));
    entries
}

#[track_caller]
pub fn assert_refused(world: &World, flags: &[&str], manifests: &[&Value], reason: &str, cause: &str) {
    let (code, entries) = plan(world, flags, manifests);
    let entry = entries.last().unwrap();
    let seen = (code, entry["action"].as_str(), entry["refusal"]["reason"].as_str());
    assert_eq!(seen, (2, Some("refused"), Some(reason)), "{entry}");
    assert_has(entry["refusal"]["message"].as_str().unwrap(), cause);
}

#[test]
fn an_edit_beside_the_diff_is_a_change() {
    let world = World::unpolled(Door::InProcess);
    let kept = json!({"spec": {"managementPolicies": ["Observe", "Create", "Update"]}});
    let bucket = world.make_with("Bucket", "b", json!({}), kept.clone());
    bucket.ready();
    let twin = world.home.sibling("ProviderConfig", "twin").apply(json!({"spec": world.garage_config(None)}));
    let edited = |edit: Value| {
        let mut manifest = manifest(&world, "Bucket", "b", json!({}), kept.clone());
        json_patch::merge(&mut manifest, &edit);
        manifest
    };
    let spec = |name: &str, value: Value| (json!({"spec": {name: value}}), format!("spec.{name}"));
    let field = |name: &str, value: Value| (json!({"spec": {"forProvider": {name: value}}}), name.to_owned());
    let note = |key: &str| (annotated(key, "true"), format!("metadata.annotations[{key}]"));
    for ((edit, path), is_destructive) in [
        (spec("providerConfigRef", json!({"kind": twin.kind, "name": twin.name})), false),
        (spec("writeConnectionSecretToRef", json!({"name": "renamed"})), false),
        (spec("writeConnectionSecretToRef", Value::Null), false),
        (spec("connectionSecretTemplate", json!({"data": {"URL": "s3://${bucket}"}})), false),
        (spec("managementPolicies", json!(["Observe"])), false),
        (spec("managementPolicies", json!(["*"])), true),
        (field("forceDestroy", json!(true)), true),
        (field("lifecycleRules", json!([{"expiration": {"days": 1}}])), true),
        (note(EXTERNAL_NAME), false),
        (note("stowage.crossplane.io/allowed-namespaces"), false),
        (note("stowage.crossplane.io/recreate"), false),
    ] {
        let entry = &assert_actions(&world, &[], &[&edited(edit)], &["update"])[0];
        assert_eq!(entry["changes"][0]["path"], path);
        assert_eq!(
            [&entry["changes"][0]["destructive"], &entry["destructive"]],
            [is_destructive; 2],
            "{path}"
        );
    }
    let text =
        run(&world, &["plan", "-f", "FILE"], &edited(field("forceDestroy", json!(true)).0).to_string()).out;
    assert_has(text, "forceDestroy: unset -> true (in place) (destructive)");
    for idle in [
        json!({}),
        annotated("example.com/note", "x"),
        field("forceDestroy", json!(false)).0,
        spec("managementPolicies", json!(["Update", "Observe", "Create"])).0,
    ] {
        assert_actions(&world, REFRESH, &[&edited(idle)], &["none"]);
    }
    bucket.apply(edited(annotated("crossplane.io/paused", "true"))).fails_with("ReconcilePaused");
    assert_actions(&world, &[], &[&edited(json!({}))], &["update"]);
}

#[test]
fn what_would_halt_is_refused_and_a_move_says_so() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let database = world.child("Database", "shop", &instance, json!({}));
    database.ready();
    let with = |extra| manifest(&world, "Database", "shop", json!({"instanceRef": {"name": "db"}}), extra);
    let mistyped = with(annotated(EXTERNAL_NAME, "shpo"));
    let entries = assert_actions(&world, &[], &[&mistyped], &["update"]);
    assert_has(entries[0]["chores"].to_string(), "it halts unless it is found there");
    assert_refused(&world, REFRESH, &[&mistyped], "Moved", "shpo");

    let mut spec = world.config.get()["spec"].take();
    assert_actions(
        &world,
        &[],
        &[&world.config.manifest(json!({"spec": spec})), &with(json!({}))],
        &["none"],
    );
    spec["sql"]["project"] = "acme-typo".into();
    let config = world.config.manifest(json!({"spec": spec}));
    let entries = assert_actions(&world, &[], &[&config, &with(json!({}))], &["update", "update"]);
    assert_eq!(entries[1]["changes"][0]["path"], "spec.sql.project");

    database.apply(mistyped.clone()).fails_with("Moved");
    assert_refused(&world, &[], &[&mistyped], "Moved", "shpo");
    let undone = with(annotated(EXTERNAL_NAME, "shop"));
    assert_actions(&world, &[], &[&undone], &["update"]);
    database.apply(undone.clone()).ready();

    world.sql().by_hand("DELETE", &format!("/{}/databases/shop", instance.external_name()), json!({}));
    assert_refused(&world, REFRESH, &[&undone], "Vanished", "existed and is gone");
    database.annotate("crossplane.io/reconcile-requested-at", "now").fails_with("Vanished");
    assert_refused(&world, &[], &[&undone], "Vanished", "existed and is gone");
    let mut again = undone;
    json_patch::merge(&mut again, &annotated("stowage.crossplane.io/recreate", "1"));
    assert_actions(&world, &[], &[&again], &["create"]);
}

#[test]
fn what_cannot_be_made_is_not_said_to_be_created() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let new = |kind, name, fields| manifest(&world, kind, name, fields, json!({}));
    let theirs = world.make_in(&world.away, "Bucket", "theirs", json!({}), json!({}));
    let their_name = theirs.external_name();
    let (key, bucket) = (new("AccessKey", "key", json!({})), new("Bucket", "ours", json!({})));
    let grant = |mut fields: Value| {
        json_patch::merge(
            &mut fields,
            &json!({"accessKeyRef": {"name": "key"}, "permissions": {"read": true}}),
        );
        new("BucketAccess", "grant", fields)
    };
    let own = grant(json!({"bucketRef": {"name": "ours"}}));
    let guest = grant(json!({"bucketRef": {"name": "theirs", "namespace": world.away.name}}));
    let instance = new("DatabaseInstance", "db", instance_fields(json!({})));
    let no_secret = json!({"spec": {"writeConnectionSecretToRef": null}});
    let homeless = manifest(&world, "User", "app", json!({"instanceRef": {"name": "db"}}), no_secret);
    let elsewhere = json!({"spec": {"providerConfigRef": {"kind": "ProviderConfig", "name": "nope"}}});
    let lost = manifest(&world, "Bucket", "lost", json!({}), elsewhere);
    let config =
        world.home.sibling("ProviderConfig", "nope").manifest(json!({"spec": world.garage_config(None)}));
    let config_ref = json!({"kind": "ClusterProviderConfig", "name": world.config.name});
    let composite = json!({"spec": {"replicas": 1, "providerConfigRef": config_ref}});
    let composite = world.home.sibling("SQLDatabase", "ledger").manifest(composite);
    world.forget_calls();
    for flags in [&[], REFRESH] {
        assert_refused(&world, flags, &[&key, &own], "WaitingForReference", "/ours to exist");
        assert_actions(&world, flags, &[&own, &key, &bucket], &["create"; 3]);
        let selecting = grant(json!({"bucketSelector": {"matchLabels": {"a": "b"}}}));
        assert_refused(&world, flags, &[&key, &bucket, &selecting], "WaitingForReference", "matches");
        assert_refused(&world, flags, &[&key, &guest], "NotAllowed", "allowed-namespaces");
        assert_refused(
            &world,
            flags,
            &[&key, &grant(json!({"bucket": their_name}))],
            "NotAllowed",
            "consent",
        );
        assert_refused(&world, flags, &[&lost], "WaitingForReference", "/nope does not exist");
        assert_actions(&world, flags, &[&config, &lost], &["create"]);
        assert_refused(&world, flags, &[&instance, &homeless], "InvalidSpec", "passwordSecretRef");
        assert_actions(&world, flags, &[&composite], &["create"; 4]);
    }
    let taken = world.unique("taken");
    strangers_bucket(&taken);
    let named = |name: &str| new("Bucket", "named", json!({"nameOverride": name}));
    assert_refused(&world, REFRESH, &[&named(&taken)], "Conflict", "exists already");
    assert_actions(&world, REFRESH, &[&named(&world.unique("free"))], &["create"]);
    assert!(world.garage.writes().is_empty() && world.sql().proxy.writes().is_empty());
    theirs.annotate("stowage.crossplane.io/allowed-namespaces", world.home.name.as_str());
    assert_actions(&world, &[], &[&key, &guest], &["create"; 2]);

    let reader = world.unique("reader");
    let rules = json!([{"apiGroups": GROUPS, "resources": ["*"], "verbs": ["list"]}]);
    world.home.cluster.grant(&reader, Some(&world.home.name), &[&reader], &rules);
    let kube = Proxy::to(&world.home.cluster.api.url);
    let done = eventually("the role", || {
        let done = run_as(&world, &reader, &kube, &["plan", "-f", "FILE"], &stream(&[&key, &guest]));
        if done.code == 1 { Ok(done) } else { Err(done.err) }
    });
    assert_has(&done.err, &format!("could not check Bucket {}/theirs", world.away.name));
    assert_has(&done.err, "could not check ClusterProviderConfig");
}

#[test]
fn a_refresh_shows_passwords_and_chores_and_finds_what_exists() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.reconfigure(json!({"allowAdoption": true, "controlPlaneId": "prod"}));
    let mut old = instance_fields(json!({}));
    old["name"] = "old".into();
    world.sql().by_hand("POST", "", old);
    world.sql().by_hand("POST", "/old/users", json!({"name": "app", "password": "kept"}));
    let instance = manifest(&world, "DatabaseInstance", "db", json!({}), annotated(EXTERNAL_NAME, "old"));
    let user = |fields: Value| {
        let mut user = manifest(&world, "User", "app", fields, json!({}));
        user["spec"]["forProvider"]["instanceRef"] = json!({"name": "db"});
        user
    };
    let entries = assert_actions(&world, REFRESH, &[&instance, &user(json!({}))], &["adopt"; 2]);
    assert_eq!([&entries[0]["chores"], &entries[1]["chores"]], [&json!(["mark it as owned"]), &json!([])]);

    let secret = |password| json!({"stringData": {"password": password}});
    let given = world.home.sibling("Secret", "given").apply(secret("hunter2-first"));
    let app = user(json!({"passwordSecretRef": {"name": "given", "key": "password"}}));
    let db = world.home.sibling("DatabaseInstance", "db").apply(instance);
    db.ready();
    world.home.sibling("User", "app").apply(app.clone()).ready();
    assert_actions(&world, REFRESH, &[&app], &["none"]);
    let files = stream(&[&given.manifest(secret("hunter2-second")), &app]);
    let done = run(&world, &["plan", "--refresh", "-f", "FILE"], &files);
    assert_has(&done.out, "set the password");
    assert!(done.code == 1 && !(done.out + &done.err).contains("hunter2"));

    let kept = json!({"spec": {"managementPolicies": ["Observe", "Create", "Update"]}});
    let bucket = world.make_with("Bucket", "b", json!({}), kept.clone());
    let name = bucket.external_name();
    let rival = manifest(&world, "Bucket", "rival", json!({}), annotated(EXTERNAL_NAME, &name));
    assert_refused(&world, REFRESH, &[&rival], "Conflict", "already manages");
    bucket.delete().until_gone();
    assert_actions(&world, REFRESH, &[&manifest(&world, "Bucket", "b", json!({}), kept)], &["restore"]);

    let made = world.child("User", "made", &db, json!({}));
    made.ready();
    made.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    made.sibling("Secret", "made").delete();
    let resumed = annotated("crossplane.io/paused", "false");
    let resumed = manifest(&world, "User", "made", json!({"instanceRef": {"name": "db"}}), resumed);
    let entry = &assert_actions(&world, REFRESH, &[&resumed], &["update"])[0];
    assert_eq!(entry["chores"], json!(["set the password"]));
    assert_has(entry["warnings"].to_string(), "password");
}

#[test]
fn a_rival_is_found_by_where_its_config_leads() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let instance = world.instance("db", json!({}));
    world.child("Database", "shop", &instance, json!({})).ready();
    let (mut elsewhere, config) = (world.sql_config(None), |name| world.home.sibling("ProviderConfig", name));
    config("twin").apply(json!({"spec": elsewhere}));
    elsewhere["sql"]["project"] = "other".into();
    config("elsewhere").apply(json!({"spec": elsewhere}));
    let through = |config: &str| {
        let mut extra = annotated(EXTERNAL_NAME, "shop");
        extra["spec"] = json!({"providerConfigRef": {"kind": "ProviderConfig", "name": config}});
        manifest(&world, "Database", "rival", json!({"instanceRef": {"name": "db"}}), extra)
    };
    for flags in [&[], REFRESH] {
        assert_refused(&world, flags, &[&through("twin")], "Conflict", "/shop already manages");
    }
    assert_actions(&world, &[], &[&through("elsewhere")], &["adopt"]);
    world.home.sibling("Database", "rival").apply(through("twin")).fails_with("Conflict");

    // The holder's config is of the other kind here, and nothing in the files names it.
    let namespaced = json!({"spec": {"providerConfigRef": {"kind": "ProviderConfig", "name": "twin"}}});
    world.make_with("Database", "logs", json!({"instanceRef": {"name": "db"}}), namespaced).ready();
    let late = manifest(
        &world,
        "Database",
        "late",
        json!({"instanceRef": {"name": "db"}}),
        annotated(EXTERNAL_NAME, "logs"),
    );
    assert_refused(&world, &[], &[&late], "Conflict", "/logs already manages");
}

#[test]
fn a_group_goes_whole_with_the_last_field_that_was_applied() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance =
        world.instance("db", json!({"userLabels": {"a": "1"}, "backupConfiguration": {"enabled": true}}));
    let name = instance.external_name();
    world.sql().by_hand("PATCH", &format!("/{name}"), json!({"settings": {"userLabels": {"filled": "1"}}}));
    instance.annotate("crossplane.io/reconcile-requested-at", "now");
    instance.shows("/spec/forProvider/settings/userLabels/filled", "1");
    instance.shows("/status/lastHandledReconcileAt", "now");
    let with = |settings| manifest(&world, "DatabaseInstance", "db", instance_fields(settings), json!({}));
    let paths = |manifest: &Value| {
        let entries = assert_actions(&world, &[], &[manifest], &["update"]);
        entries[0]["changes"].as_array().unwrap().iter().map(|it| it["path"].clone()).collect::<Vec<_>>()
    };
    let swapped = with(json!({"userLabels": {"b": "1"}}));
    assert_eq!(paths(&swapped), ["settings.userLabels[a]", "settings.userLabels[b]"]);
    instance.apply(swapped).ready();
    assert_eq!(world.sql().settings(&name)["userLabels"]["filled"], "1");

    let bare = with(json!({}));
    assert_eq!(paths(&bare), ["settings.userLabels[b]", "settings.userLabels[filled]"]);
    instance.apply(bare).ready();
    assert_eq!(world.sql().settings(&name)["userLabels"]["filled"], Value::Null);
}

/// Applies each of `specs` over each, and over nothing.
fn assert_agrees_with_the_api_server(world: &World, kind: &'static str, specs: &[Value]) {
    let body = |spec: &Value| {
        let mut body = annotated("crossplane.io/paused", "true");
        body["spec"] = spec.clone();
        body
    };
    let mut cases: Vec<(Object, &Value)> = Vec::new();
    for (row, old) in specs.iter().map(Some).chain([None]).enumerate() {
        for (column, new) in specs.iter().enumerate() {
            let object = world.home.sibling(kind, &format!("case-{row}-{column}"));
            if old.is_none_or(|old| object.try_apply(body(old)).is_ok()) {
                cases.push((object, new));
            }
        }
    }
    let manifests: Vec<_> = cases.iter().map(|(object, new)| object.manifest(body(new))).collect();
    let (_, entries) = plan(world, &[], &manifests.iter().collect::<Vec<_>>());
    let mut refusals = 0;
    for (object, new) in &cases {
        let entry = entries.iter().find(|it| it["kind"] == kind && it["name"] == object.name.as_str());
        let predicted = entry.and_then(|entry| entry["refusal"]["message"].as_str());
        let refusal = object.try_apply(body(new)).err().map(|reply| reply.body["message"].to_string());
        assert_eq!(
            predicted.is_some(),
            refusal.is_some(),
            "{kind} {}: {predicted:?} {refusal:?}",
            object.name
        );
        refusals += usize::from(refusal.is_some());
    }
    assert!(0 < refusals && refusals < cases.len(), "{kind}: {refusals} of {}", cases.len());
}

#[test]
fn plan_refuses_exactly_what_the_api_server_refuses() {
    let world = World::unpolled(Door::InProcess);
    let agrees = |kind, all: &[Value]| {
        let specs: Vec<_> = all.iter().map(|fields| json!({"forProvider": fields})).collect();
        assert_agrees_with_the_api_server(&world, kind, &specs);
    };
    let (a, b) = (json!({"name": "a"}), json!({"name": "b"}));
    let rule = |rule| json!({"lifecycleRules": [rule]});
    agrees(
        "Bucket",
        &[
            json!({}),
            json!({"nameOverride": "one"}),
            json!({"nameOverride": "two"}),
            json!({"nameOverride": "192.0.2.1"}),
            rule(json!({"id": "idle"})),
            rule(json!({"prefix": "a", "filter": {"prefix": "b"}, "expiration": {"days": 1}})),
            rule(json!({"filter": {"prefix": "a", "and": {"prefix": "b"}}, "expiration": {"days": 1}})),
            rule(json!({"expiration": {"days": 1}})),
            rule(json!({"expiration": {"days": 1, "date": "2030-01-01"}})),
        ],
    );
    agrees(
        "User",
        &[
            json!({}),
            json!({"instance": "a"}),
            json!({"instance": "b"}),
            json!({"instanceRef": a}),
            json!({"instanceRef": b}),
            json!({"instance": "a", "instanceRef": a}),
            json!({"instanceSelector": {"matchLabels": a}}),
            json!({"instance": "a", "host": "h"}),
        ],
    );
    agrees(
        "DatabaseInstance",
        &[
            json!({}),
            json!({"masterInstanceName": "a"}),
            json!({"masterInstanceRef": a}),
            json!({"masterInstanceRef": b}),
            json!({"settings": {"ipConfiguration": {"authorizedNetworks": [{"value": "192.0.2.1", "expirationTime": "soon"}]}}}),
        ],
    );
    let grant = |permissions| json!({"bucketRef": a, "accessKeyRef": a, "permissions": permissions});
    agrees(
        "BucketAccess",
        &[grant(json!({"read": true})), grant(json!({"read": false})), grant(json!({"owner": true}))],
    );
    let secret = |name| json!({"writeConnectionSecretToRef": {"name": name}});
    assert_agrees_with_the_api_server(&world, "AccessKey", &[secret("fine"), secret("Not_Fine")]);
}

#[test]
fn a_composites_frozen_field_is_refused_as_the_api_server_refuses_it() {
    let world = World::unpolled(Door::InProcess);
    let crd = crate::support::composite_crds().remove(0);
    world.home.cluster.install_crds(&crd.to_string());
    let rules = json!([{"apiGroups": [crd["spec"]["group"]], "resources": ["*"], "verbs": ["list"]}]);
    world.home.cluster.grant(
        &world.unique("composites"),
        Some(&world.home.name),
        &[crate::support::PROVIDER],
        &rules,
    );
    let named = |name: Option<&str>| {
        let mut spec =
            json!({"providerConfigRef": {"kind": "ClusterProviderConfig", "name": world.config.name}});
        json_patch::merge(&mut spec, &json!({"bucketName": name}));
        spec
    };
    assert_agrees_with_the_api_server(&world, "ObjectStore", &[None, Some("one"), Some("two")].map(named));
}
