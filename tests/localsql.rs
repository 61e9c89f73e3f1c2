//! `stowage-localsql` from outside: does it behave as Google is known to, and is it really PostgreSQL?

use std::collections::BTreeMap;

use rig::{Http, LocalSql, Reply, command, eventually, psql, run_with_input};
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_stowage-localsql");

fn instance(name: &str, extra: Value) -> Value {
    let settings = json!({"tier": "db-custom-1-3840", "edition": "ENTERPRISE"});
    let mut body =
        json!({"name": name, "databaseVersion": "POSTGRES_17", "rootPassword": "root", "settings": settings});
    json_patch::merge(&mut body, &extra);
    body
}

#[track_caller]
fn write(api: &Http, method: &str, path: &str, body: Value) {
    assert_eq!(api.operate(method, path, &body).expect("it is accepted")["error"], Value::Null);
}

fn login(api: &Http, instance: &str, username: &str, password: &str) -> BTreeMap<String, String> {
    let shown = api.get(&format!("/instances/{instance}")).success();
    let endpoint = shown["ipAddresses"][0]["ipAddress"].as_str().expect("an address");
    [("endpoint", endpoint), ("username", username), ("password", password)]
        .map(|(k, v)| (k.into(), v.into()))
        .into()
}

fn cause(reply: &Reply) -> (u16, &str) {
    (reply.status, reply.body["error"]["errors"][0]["reason"].as_str().unwrap_or_default())
}

#[test]
fn it_answers_as_google_does() {
    let server = LocalSql::start(PROGRAM, &["--operation-time=1000"]);
    let api = server.project("p");
    assert_eq!(Http { token: "forged".into(), ..api.clone() }.get("/instances").status, 401);
    assert_eq!(cause(&api.get("/instances/db")), (404, "instanceDoesNotExist"));
    let settings = json!({"userLabels": {"a": "1"}, "dataDiskSizeGb": 20, "insightsConfig": {"recordClientAddress": false}});
    assert_eq!(
        api.post("/instances", &instance("db", json!({"settings": settings}))).success()["status"],
        "PENDING"
    );
    assert_eq!(
        cause(&api.send("PATCH", "/instances/db", "application/json", None)),
        (409, "operationInProgress")
    );
    assert_eq!(cause(&api.post("/instances", &instance("db", json!({})))), (409, "instanceAlreadyExists"));

    write(
        &api,
        "PATCH",
        "/instances/db",
        json!({"settings": {"userLabels": {"b": "2"}, "deletionProtectionEnabled": true}}),
    );
    let settings = api.get("/instances/db").success()["settings"].take();
    assert_eq!(
        (&settings["userLabels"], &settings["dataDiskSizeGb"]),
        (&json!({"a": "1", "b": "2"}), &json!("20"))
    );
    assert_eq!((&settings["insightsConfig"], &settings["storageAutoResize"]), (&json!({}), &json!(true)));

    let flag = |name, value| json!({"settings": {"databaseFlags": [{"name": name, "value": value}]}});
    for (body, expected) in [
        (json!({"settings": {"settingsVersion": "1"}}), (412, "staleData")),
        (json!({"settings": {"dataDiskSizeGb": "10"}}), (400, "invalid")),
        (json!({"region": "mars1"}), (400, "invalid")),
        (json!({"settings": {"edition": "ENTERPRISE_PLUS"}}), (400, "invalid")),
        (
            json!({"maintenanceVersion": "POSTGRES_17_99.R1", "settings": {"tier": "db-g1-small"}}),
            (400, "invalid"),
        ),
        (json!({"settings": {"ipConfiguration": 7}}), (400, "invalid")),
        (
            json!({"settings": {"ipConfiguration": null, "locationPreference": null, "tier": null}}),
            (400, "invalid"),
        ),
        (flag("no_such_flag", "on"), (404, "errorInvalidFlagName")),
        (flag("archive_command", "true"), (404, "errorInvalidFlagName")),
        (flag("max_connections", "many"), (422, "errorInvalidFlagValue")),
        (flag("search_path", "a\nport = 1"), (422, "errorInvalidFlagValue")),
    ] {
        assert_eq!(cause(&api.operate("PATCH", "/instances/db", &body).unwrap_err()), expected, "{body}");
    }
    assert_eq!(api.operate("DELETE", "/instances/db", &json!({})).unwrap_err().status, 400);
    let mysql = api.post("/instances", &instance("my", json!({"databaseVersion": "MYSQL_8_4"})));
    assert!(mysql.body.to_string().contains("can only run POSTGRES_17"), "{mysql:?}");
    assert_eq!(api.post("/instances", &instance("../up", json!({}))).status, 400);

    let first = api.get("/operations?instance=db&maxResults=1").success();
    let second = api
        .get(&format!("/operations?maxResults=1&pageToken={}", first["nextPageToken"].as_str().unwrap()))
        .success();
    assert_eq!(
        [&first["items"][0]["operationType"], &second["items"][0]["operationType"]],
        ["UPDATE", "CREATE"]
    );
    assert_eq!(server.project("other").get("/instances").success()["items"], Value::Null);
}

#[test]
fn flags_apply_replicas_stream_and_stopping_stops() {
    let server = LocalSql::start(PROGRAM, &[]);
    let api = server.project("p");
    write(&api, "POST", "/instances", instance("db", json!({})));
    write(&api, "POST", "/instances", instance("copy", json!({"masterInstanceName": "db"})));
    let (mut primary, replica) =
        (login(&api, "db", "postgres", "root"), login(&api, "copy", "postgres", "root"));
    let text = r"it's \ $x";
    let flags = json!([{"name": "max_connections", "value": "150"}, {"name": "search_path", "value": format!("\"{text}\",public")}]);
    write(
        &api,
        "PATCH",
        "/instances/db",
        json!({"settings": {"databaseFlags": flags, "ipConfiguration": {"sslMode": "ENCRYPTED_ONLY"}}}),
    );
    assert_eq!(
        psql(&primary, "SHOW max_connections; SHOW search_path;").unwrap(),
        format!("150\n\"{text}\",public")
    );
    psql(&primary, "CREATE TABLE t AS SELECT 42 AS answer").unwrap();
    assert_eq!(eventually("the row", || psql(&replica, "TABLE t")), "42");
    assert!(psql(&replica, "DROP TABLE t").unwrap_err().contains("read-only"));
    assert_eq!(
        cause(&api.operate("DELETE", "/instances/db", &json!({})).unwrap_err()).1,
        "errorReplicationMasterInvalidOperation"
    );

    write(&api, "POST", "/instances/copy/promoteReplica", json!({}));
    psql(&replica, "DROP TABLE t").unwrap();
    primary.insert("sslmode".into(), "disable".into());
    assert!(psql(&primary, "").unwrap_err().contains("no encryption"));

    write(&api, "PATCH", "/instances/db", json!({"settings": {"activationPolicy": "NEVER"}}));
    assert!(psql(&primary, "").unwrap_err().contains("refused"));
    assert!(api.get("/instances/db/users").body.to_string().contains("instance is not running"));
    assert_eq!(
        api.operate("PATCH", "/instances/db", &json!({"settings": {"tier": "db-g1-small"}}))
            .unwrap_err()
            .status,
        400
    );
}

#[test]
fn names_and_passwords_stay_text() {
    let server = LocalSql::start(PROGRAM, &[]);
    let api = server.project("p");
    write(&api, "POST", "/instances", instance("db", json!({})));
    let name = r#"x"; DROP ROLE postgres; \! :'a --"#;
    write(&api, "POST", "/instances/db/databases", json!({"name": name}));
    write(&api, "POST", "/instances/db/users", json!({"name": name, "password": "first"}));
    let encoded: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
    for password in ["'; \\q\n$$ \"", "md5c4ca4238a0b923820dcc509a6f75849b", "pässwörd\\'"] {
        write(&api, "PUT", &format!("/instances/db/users?name={encoded}"), json!({"password": password}));
        let mut user = login(&api, "db", name, password);
        user.insert("database".into(), name.into());
        assert_eq!(psql(&user, "SELECT current_user = current_database()").unwrap(), "t");
    }
    assert!(
        api.operate("POST", "/instances/db/databases", &json!({"name": name}))
            .unwrap_err()
            .body
            .to_string()
            .contains("already exists")
    );
    write(&api, "DELETE", &format!("/instances/db/databases/{encoded}"), json!({}));
    write(&api, "DELETE", &format!("/instances/db/users?name={encoded}"), json!({}));
    assert_eq!(api.get("/instances/db/users").success()["items"].as_array().unwrap().len(), 1);
}

#[test]
fn the_data_directory_reopens_whole_after_sigkill_and_after_sigterm() {
    let server = LocalSql::start(PROGRAM, &[]);
    let (api, key) = (server.project("p"), server.credentials(&server.url));
    write(&api, "POST", "/instances", instance("db", json!({})));
    let root = login(&api, "db", "postgres", "root");
    psql(&root, "CREATE TABLE t AS SELECT 42").unwrap();
    api.post("/instances", &instance("late", json!({}))).success();

    server.restart();
    let api = server.project("p");
    write(&api, "PATCH", "/instances/late", json!({}));
    psql(&login(&api, "late", "postgres", "root"), "SELECT 1").unwrap();
    let another = || {
        run_with_input(
            command(PROGRAM).args(["--address=127.0.0.1:0", "--data-dir"]).arg(&server.data_dir),
            "",
        )
    };
    assert!(another().unwrap_err().contains("another stowage-localsql"));

    assert!(server.process.terminate().success());
    assert!(psql(&root, "").unwrap_err().contains("refused"));
    server.restart();
    assert_eq!((psql(&root, "TABLE t").unwrap(), server.credentials(&server.url)), ("42".into(), key));

    server.process.terminate();
    let state = server.data_dir.join("state.json");
    std::fs::write(
        &state,
        std::fs::read_to_string(&state).unwrap().replace("\"format\": 1", "\"format\": 2"),
    )
    .unwrap();
    assert!(another().unwrap_err().contains("use a newer stowage-localsql"));
}
