//! The log's line for each write outside.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering},
};

use rig::{Call, Fault, Garage, Pki, eventually};
use serde_json::{Value, json};

use crate::{
    buckets::by_hand,
    database_users::{Site, access},
    grpc::{grpcurl, request, serve},
    keys::{ROTATE, Trio, switched},
    support::{Door, OWN, POSTGRES, World, assert_has},
    undoing::filled_bucket,
};

crate::through_both_doors!(a_line_says_what_was_changed_where_and_why);

fn log_of(world: &World) -> String {
    world.server.as_ref().unwrap_or(&world.provider).process.log()
}

fn lines_in(log: &str, message: &str) -> Vec<Value> {
    log.lines()
        .filter_map(|line| line.parse::<Value>().ok())
        .filter(|line| line["message"] == message)
        .collect()
}

/// Waits for a line of a write that has these fields, each as a part of its text.
#[track_caller]
fn await_line(world: &World, message: &str, fields: Value) -> Value {
    let has = |line: &Value, (name, part): (&String, &Value)| {
        line[name].as_str().is_some_and(|it| it.contains(part.as_str().unwrap()))
    };
    eventually(&format!("a line with {fields}"), || {
        let lines = lines_in(&log_of(world), message);
        lines
            .iter()
            .find(|line| fields.as_object().unwrap().iter().all(|it| has(line, it)))
            .cloned()
            .ok_or(lines.clone())
    })
}

/// Each of the `writes` that the proxies have seen has a line of its own, and no line has a secret that they carried.
#[track_caller]
pub fn assert_logged(world: &World, writes: &[Call]) {
    let (log, mut lines) = (log_of(world), BTreeMap::<_, usize>::new());
    for line in lines_in(&log, "write") {
        assert!(
            ["kind", "namespace", "name", "backend", "cause"].iter().all(|it| line[it].is_string()),
            "{line}"
        );
        let text = |field: &str| line[field].as_str().unwrap_or_default().to_owned();
        let place =
            if text("call").contains('.') { text("to") } else { format!("{} {}", text("call"), text("to")) };
        *lines.entry((place.trim().to_owned(), text("sent"))).or_default() += 1;
    }
    for Call { path, body, .. } in writes {
        let mut sent = Some(body).filter(|it| !it.is_null()).map(Value::to_string).unwrap_or_default();
        for secret in
            ["password", "rootPassword", "secretAccessKey"].iter().filter_map(|it| body[it].as_str())
        {
            // One that the user has chosen may be an everyday word.
            assert!(secret.len() < 12 || !log.contains(secret), "the log has a secret of {path}");
            sent = sent.replace(&json!(secret).to_string(), "\"<hidden>\"");
        }
        let place =
            path.strip_prefix("/v2/").or(path.splitn(5, '/').nth(4)).unwrap().replace(['?', '&'], " ");
        let place = percent_encoding::percent_decode_str(place.trim()).decode_utf8_lossy().into_owned();
        let count = lines.get_mut(&(place.clone(), sent.clone())).filter(|count| **count > 0);
        *count.unwrap_or_else(|| panic!("{place} with {sent} has no line")) -= 1;
    }
}

fn a_line_says_what_was_changed_where_and_why(door: Door) {
    let world = crate::support::Setup { door, keep_deleted: None, ..Default::default() }.start().configured();
    let trio = Trio::new(&world, "app", json!({"rotation": {"overlap": "0s"}}));
    let (name, secret) = (trio.bucket.external_name(), trio.s3().0);
    trio.bucket.set(json!({"quotas": {"maxObjects": 5}})).ready();
    let about = json!({"kind": "Bucket", "namespace": world.home.name, "name": "app-bucket", "external_name": name, "backend": world.garage.url});
    let line = await_line(
        &world,
        "write",
        json!({"call": "UpdateBucket", "cause": "edit", "changes": "quotas.maxObjects: unset -> 5"}),
    );
    assert!(about.as_object().unwrap().iter().all(|(name, value)| line[name] == *value), "{line}");
    assert_eq!(line["caller"].is_string(), door == Door::Remote);

    let has_failed = AtomicBool::new(false);
    world.garage.intercept(move |call| {
        (call.is_write() && !has_failed.swap(true, Ordering::SeqCst)).then(|| Fault::Refuse(503, "{}".into()))
    });
    by_hand(&name, "UpdateBucket", json!({"quotas": {"maxSize": null, "maxObjects": 9}}));
    await_line(&world, "write failed", json!({"cause": "drift", "changes": "9 -> 5", "error": "503"}));
    eventually("the second try", || {
        Some(Garage::shared().bucket(&name).unwrap()).filter(|it| it["quotas"]["maxObjects"] == 5).ok_or(())
    });
    let causes = lines_in(&log_of(&world), "write")
        .into_iter()
        .filter(|it| it["changes"] == "quotas.maxObjects: 9 -> 5");
    assert_eq!(causes.map(|it| it["cause"].clone()).collect::<Vec<_>>(), ["drift", "drift"]);

    trio.key.annotate(ROTATE, "1");
    switched(&trio.access, &secret["AWS_ACCESS_KEY_ID"]);
    await_line(
        &world,
        "write",
        json!({"call": "DeleteKey", "to": secret["AWS_ACCESS_KEY_ID"], "cause": "rotation"}),
    );

    let (full, _) = filled_bucket(&world, "full", json!({"forceDestroy": true}));
    full.delete().until_gone();
    world.home.let_days_pass(8);
    full.until_nothing_is_kept();
    await_line(
        &world,
        "write",
        json!({"name": "full", "call": "DeleteObjects", "cause": "purge", "sent": "objects=1"}),
    );
    assert_logged(&world, &world.garage.writes());
}

#[test]
fn dropping_a_database_names_it_and_its_instance() {
    let site = Site::unpolled(POSTGRES);
    let (world, instance) = (&site.world, site.instance.external_name());
    let app = site.user("app", access(&[("orders", "ReadOnly")]));
    await_line(
        world,
        "write",
        json!({"kind": "User", "parent": instance, "call": "SQL", "to": "database=orders", "sent": "GRANT"}),
    );
    app.annotate(ROTATE, "1");
    await_line(world, "write", json!({"call": "users.update", "cause": "rotation", "sent": "<hidden>"}));
    site.instance.sibling("Database", "hr").delete().until_gone();
    await_line(
        world,
        "write",
        json!({"call": "databases.delete", "external_name": "hr", "parent": instance, "cause": "deletion"}),
    );
    assert_logged(world, &world.sql().proxy.writes());
}

/// The server's own log stands in for a proxy, since the sessions are encrypted.
#[test]
fn each_statement_that_changes_a_server_of_your_own_has_its_line_and_no_verifier() {
    let world = World::unpolled(Door::InProcess).with_own_server(OWN);
    world.postgres().sql("postgres", "ALTER ROLE stowage SET log_statement = 'ddl'");
    let database = world.make("Database", "orders", json!({"extensions": ["citext"]}));
    let user = world.make("User", "app", access(&[("orders", "Owner")]));
    [&database, &user].into_iter().for_each(|it| drop(it.ready()));
    let password = user.data()["password"].clone();
    [&user, &database].into_iter().for_each(|it| it.delete().until_gone());

    let (log, server_log) = (log_of(&world), world.postgres().process.log());
    assert!(!log.contains(&password) && !log.contains("SCRAM-SHA-256$"));
    let sent: Vec<_> =
        lines_in(&log, "write").iter().map(|it| it["sent"].as_str().unwrap().to_owned()).collect();
    let starts =
        server_log.lines().filter_map(|line| line.split_once("statement: ")?.1.split("SCRAM").next());
    let starts: Vec<_> = starts.map(|it| &it[..it.floor_char_boundary(1000)]).collect();
    assert!(starts.len() > 10, "{server_log}");
    starts
        .iter()
        .for_each(|start| assert!(sent.iter().any(|it| it.starts_with(start)), "{start} has no line"));
}

#[test]
fn a_grpc_callers_write_has_its_name() {
    let pki = Pki::generate();
    let (server, client) = (serve(&["--tls-certs-dir", pki.issue().to_str().unwrap()]), pki.issue());
    let flags = [("cacert", "ca.crt"), ("cert", "tls.crt"), ("key", "tls.key")]
        .map(|(flag, file)| format!("-{flag}={}", client.join(file).display()));
    grpcurl(
        &server,
        &flags.each_ref().map(String::as_str),
        "stowage.v1.ResourceService/Create",
        &request("logged", json!({})),
    )
    .unwrap();
    let line = lines_in(&server.process.log(), "write").remove(0);
    assert_eq!((&line["call"], &line["cause"]), (&json!("CreateBucket"), &json!("request")));
    assert_has(line["caller"].as_str().unwrap(), "CN=rcgen self signed cert at 127.0.0.1");
}
