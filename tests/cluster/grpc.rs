//! The gRPC API, as a client that has never seen our proto files finds it.

use rig::{Garage, Pki, Stowage, command, run_with_input};
use serde_json::{Value, json};

use crate::support::{Door, World, assert_has, stowage};

pub fn serve(flags: &[&str]) -> Stowage {
    let mut serve = stowage();
    serve.arg("serve").args(flags);
    Stowage::start(serve)
}

pub fn grpcurl(server: &Stowage, flags: &[&str], method: &str, request: &Value) -> Result<Value, String> {
    let mut grpcurl = command("grpcurl");
    grpcurl.args(flags).args(["-connect-timeout=3", "-d", "@", &server.grpc.to_string(), method]);
    run_with_input(&mut grpcurl, &request.to_string()).map(|reply| reply.parse().expect("JSON"))
}

pub fn call(server: &Stowage, method: &str, request: &Value) -> Result<Value, String> {
    grpcurl(server, &["-plaintext"], &format!("stowage.v1.ResourceService/{method}"), request)
}

pub fn base64(text: &str) -> String {
    base64::Engine::encode(&base64::prelude::BASE64_STANDARD, text)
}

pub fn request(uid: &str, fields: Value) -> Value {
    let admin = &Garage::shared().admin;
    json!({
        "resource": {
            "apiVersion": "garage.stowage.m.crossplane.io/v1beta1",
            "kind": "Bucket",
            "metadata": {"name": "grpc", "uid": uid},
            "spec": {"forProvider": fields},
        },
        "connection": {"config": {"garage": {"endpoint": admin.url}}, "secrets": {"credentials": base64(&admin.token)}},
    })
}

#[test]
fn grpcurl_takes_a_bucket_through_its_life() {
    let server = serve(&["--insecure"]);
    let mut state = request("life", json!({"quotas": {"maxSize": "1Ki"}}));
    let mut step = |method: &str| {
        let is_pure = matches!(method, "LateInitialize" | "Diff");
        let request = if is_pure { json!({"resource": state["resource"]}) } else { state.clone() };
        let reply = call(&server, method, &request).unwrap();
        if method != "Diff" {
            state["resource"] = reply["resource"].clone();
        }
        reply
    };
    let made = step("Create");
    let name = made["resource"]["metadata"]["annotations"]["crossplane.io/external-name"].as_str().unwrap();
    assert_eq!(made["connectionDetails"]["bucket"], base64(name));

    crate::buckets::by_hand(name, "UpdateBucket", json!({"quotas": {"maxSize": 5, "maxObjects": 7}}));
    let seen = step("Observe");
    assert_eq!((&seen["exists"], &seen["ready"]), (&json!(true), &json!(true)));
    assert_eq!(step("LateInitialize")["paths"], json!(["quotas.maxObjects"]));
    let change =
        json!({"path": "quotas.maxSize", "desired": "1Ki", "observed": 5, "impact": "IMPACT_IN_PLACE"});
    assert_eq!(step("Diff")["changes"], json!([change]));
    step("Update");
    assert_eq!(Garage::shared().bucket(name).unwrap()["quotas"], json!({"maxSize": 1024, "maxObjects": 7}));
    assert_eq!(step("Diff"), json!({}));
    step("Delete");
    assert_eq!(Garage::shared().bucket(name), None);
}

#[test]
fn bad_requests_are_refused_by_the_fields_path() {
    let server = serve(&["--insecure"]);
    let deep = |levels| (0..levels).fold(json!(1), |inner, _| json!({"a": inner}));
    for (pointer, value, code, part) in [
        ("/resource/kind", json!("Bouquet"), "InvalidArgument", "the kinds are Bucket"),
        ("/resource/metadata/uid", json!(""), "InvalidArgument", "metadata.uid"),
        ("/resource/spec", json!({"forProvidor": {}}), "InvalidArgument", "spec.forProvidor"),
        (
            "/resource/spec/forProvider",
            json!({"quota": 1}),
            "InvalidArgument",
            "spec.forProvider.quota: unknown",
        ),
        (
            "/resource/spec/forProvider",
            json!({"quotas": {"maxObjects": "1"}}),
            "InvalidArgument",
            "quotas.maxObjects",
        ),
        (
            "/resource/spec/forProvider",
            json!({"quotas": {"maxObjects": 1.5}}),
            "InvalidArgument",
            "quotas.maxObjects",
        ),
        (
            "/resource/spec/forProvider",
            json!({"quotas": {"maxSize": 1e16}}),
            "InvalidArgument",
            "maxSize: must be a number",
        ),
        ("/resource/spec/forProvider", deep(31), "InvalidArgument", "nested"),
        ("/resource/spec/forProvider", deep(500), "InvalidArgument", "nested"),
        ("/resource/metadata/name", json!("x".repeat(5 << 20)), "OutOfRange", "4194304"),
        (
            "/resource/spec",
            json!({"managementPolicies": ["Observe"]}),
            "FailedPrecondition",
            "managementPolicies",
        ),
        ("/connection/config", json!({}), "InvalidArgument", "spec.garage"),
        ("/connection/secrets/credentials", json!(base64("wrong")), "PermissionDenied", "token"),
        (
            "/connection/config/garage/endpoint",
            json!(format!("http://{}", rig::free_address())),
            "Unavailable",
            "Garage",
        ),
    ] {
        let mut request = request("bad", json!({}));
        *request.pointer_mut(pointer).unwrap() = value;
        let complaint = call(&server, "Create", &request).unwrap_err();
        assert_has(&complaint, &format!("Code: {code}"));
        assert_has(&complaint, part);
    }
}

#[test]
fn a_password_among_the_connections_secrets_is_refused_in_favour_of_given() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    let (server, sql, instance) = (serve(&["--insecure"]), world.sql(), world.instance("db", json!({})));
    let spec = json!({"spec": {"forProvider": {"instance": instance.external_name()}}});
    let credentials = base64(&sql.server.credentials(&sql.proxy.url));
    let request = json!({
        "resource": instance.sibling("User", "app").manifest(spec),
        "connection": {
            "config": {"sql": {"project": "acme", "endpoint": sql.proxy.url}},
            "secrets": {"credentials": credentials, "password": base64("its own")},
        },
    });
    world.forget_calls();
    for method in ["Create", "Observe", "Update"] {
        let complaint = call(&server, method, &request).expect_err(method);
        for part in ["Code: InvalidArgument", "connection.secrets.password", "given"] {
            assert_has(&complaint, part);
        }
    }
    assert!(sql.proxy.writes().is_empty());
}

#[test]
fn only_a_certificate_from_the_same_authority_gets_in() {
    let pki = Pki::generate();
    let (server_files, ours, theirs) = (pki.issue(), pki.issue(), Pki::generate().issue());
    let server = serve(&["--tls-certs-dir", server_files.to_str().unwrap()]);
    let check = |identity: Option<&std::path::Path>| {
        let mut flags = vec![format!("-cacert={}/ca.crt", ours.display())];
        flags.extend(identity.map(|files| format!("-cert={}/tls.crt", files.display())));
        flags.extend(identity.map(|files| format!("-key={}/tls.key", files.display())));
        grpcurl(
            &server,
            &flags.iter().map(String::as_str).collect::<Vec<_>>(),
            "grpc.health.v1.Health/Check",
            &json!({}),
        )
    };
    assert_eq!(check(Some(&ours)), Ok(json!({"status": "SERVING"})));
    assert!(check(Some(&theirs)).is_err());
    assert!(check(None).is_err());
}

#[test]
fn the_server_does_not_start_without_a_choice_about_tls() {
    let complaint = run_with_input(stowage().args(["serve", "--address=127.0.0.1:0"]), "").unwrap_err();
    assert_has(complaint, "--tls-certs-dir");
}
