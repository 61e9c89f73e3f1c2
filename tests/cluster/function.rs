//! The pipeline steps, called as Crossplane calls them.

use rig::{Garage, Stowage};
use serde_json::{Value, json};

use crate::{
    grpc::{base64, grpcurl, serve},
    ownership::strangers_bucket,
    support::{Door, World, assert_has},
};

pub fn run(server: &Stowage, mut input: Value, mut request: Value) -> Value {
    input["apiVersion"] = "fn.stowage.crossplane.io/v1beta1".into();
    request["input"] = input;
    grpcurl(server, &["-plaintext"], "apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction", &request)
        .unwrap()
}

pub fn composite(kind: &str, spec: Value) -> Value {
    let metadata = json!({"name": "app", "namespace": "team", "uid": "1"});
    json!({"resource": {"apiVersion": "platform.stowage.crossplane.io/v1beta1", "kind": kind, "metadata": metadata, "spec": spec}})
}

pub fn compose(server: &Stowage, kind: &str, spec: Value) -> Value {
    run(server, json!({"kind": "Compose"}), json!({"observed": {"composite": composite(kind, spec)}}))["desired"]["resources"].take()
}

pub fn fatal(reply: &Value) -> Option<&str> {
    reply["results"].as_array()?.iter().find(|it| it["severity"] == "SEVERITY_FATAL")?["message"].as_str()
}

#[test]
fn what_a_step_does_not_own_passes_through_even_when_it_fails() {
    let server = serve(&["--insecure"]);
    let desired =
        json!({"resources": {"theirs": {"resource": {"kind": "Other", "big": 1e30}, "ready": "READY_TRUE"}}});
    for (input, spec, problem) in [
        (json!({"kind": "Compose"}), json!({}), None),
        (json!({"kind": "Guard"}), json!({}), None),
        (json!({"kind": "Compost"}), json!({}), Some("input.kind")),
        (json!({"kind": "Guard", "restart": "Refuse"}), json!({}), Some("input.restart")),
        (json!({"kind": "Compose"}), json!({"size": "10 bananas"}), Some("spec.size")),
        (json!({"kind": "Compose"}), json!({"expireAfterDays": 0}), Some("spec.expireAfterDays")),
    ] {
        let observed = json!({"composite": composite("ObjectStore", spec)});
        let reply = run(
            &server,
            input,
            json!({"meta": {"tag": "t"}, "observed": observed, "desired": desired, "context": {"kept": 1}}),
        );
        assert_eq!(reply["desired"]["resources"]["theirs"], desired["resources"]["theirs"]);
        assert_eq!(
            (&reply["meta"], &reply["context"]),
            (&json!({"tag": "t", "ttl": "60s"}), &json!({"kept": 1}))
        );
        assert_eq!(fatal(&reply).and_then(|message| message.split(':').next()), problem);
    }
}

#[test]
fn compose_derives_the_edition_and_retains_by_default() {
    let server = serve(&["--insecure"]);
    let kept = |resources: &Value| {
        let all = resources.as_object().unwrap().iter();
        all.filter(|(_, it)| it["resource"]["spec"]["managementPolicies"] != json!(["*"]))
            .map(|(key, _)| key.clone())
            .collect::<Vec<_>>()
    };
    let resources = compose(
        &server,
        "SQLDatabase",
        json!({"tier": "db-perf-optimized-N-2", "replicas": 2, "version": "MYSQL_8_4"}),
    );
    let instance = &resources["instance"]["resource"];
    assert_eq!(
        (&instance["metadata"]["name"], &resources["replica-2"]["ready"]),
        (&json!("app-instance"), &json!("READY_FALSE"))
    );
    assert_eq!(instance["spec"]["forProvider"]["settings"]["edition"], "ENTERPRISE_PLUS");
    assert_eq!(instance["spec"]["forProvider"]["settings"]["backupConfiguration"]["binaryLogEnabled"], true);
    assert_eq!(kept(&resources), ["database", "instance", "user"]);
    assert_eq!(kept(&compose(&server, "ObjectStore", json!({"readOnlySecretName": "r"}))), ["bucket"]);
    assert!(kept(&compose(&server, "SQLDatabase", json!({"retain": false}))).is_empty());
}

#[test]
fn guard_stops_what_this_run_would_break_until_that_plan_is_approved() {
    let server = serve(&["--insecure"]);
    let spec = |extra: Value| {
        let mut spec = json!({"region": "europe-west1", "replicas": 1, "retain": false});
        json_patch::merge(&mut spec, &extra);
        compose(&server, "SQLDatabase", spec)
    };
    let mut live = spec(json!({}));
    for twin in live.as_object_mut().unwrap().values_mut() {
        twin["resource"]["status"] = json!({"atProvider": twin["resource"]["spec"]["forProvider"]});
    }
    let guard = |live: &Value, desired: &Value, restarts: &str, approved: &str| {
        let mut composite = composite("SQLDatabase", json!({}));
        composite["resource"]["metadata"]["annotations"] = json!({"stowage.crossplane.io/approve": approved});
        let request = json!({"observed": {"composite": composite, "resources": live}, "desired": {"resources": desired}});
        run(&server, json!({"kind": "Guard", "restarts": restarts}), request)
    };
    assert_eq!(guard(&live, &spec(json!({})), "Refuse", "")["conditions"][0]["reason"], "NoChanges");
    assert_eq!(fatal(&guard(&live, &spec(json!({"replicas": 0})), "Refuse", "")), None);

    let bigger = spec(json!({"tier": "db-custom-2-7680"}));
    assert_eq!(guard(&live, &bigger, "Allow", "")["conditions"][0]["reason"], "ChangesPlanned");
    let stopped = guard(&live, &bigger, "Refuse", "");
    let id = fatal(&stopped).unwrap().rsplit('=').next().unwrap();
    assert_eq!(guard(&live, &bigger, "Refuse", id)["conditions"][0]["reason"], "Approved");
    assert_has(
        fatal(&guard(&live, &spec(json!({"region": "us-east1"})), "Allow", id)).unwrap(),
        r#"region: "europe-west1" -> "us-east1""#,
    );

    let mut without_database = spec(json!({}));
    without_database.as_object_mut().unwrap().remove("database");
    assert_has(
        fatal(&guard(&live, &without_database, "Allow", "")).unwrap(),
        "app-database would be deleted",
    );
    live["database"]["resource"]["spec"]["managementPolicies"] = json!(["Observe"]);
    live["instance"]["resource"]["status"]["atProvider"]["region"] = "moved1".into();
    let drifted = guard(&live, &without_database, "Allow", "");
    assert_eq!((fatal(&drifted), &drifted["results"][0]["severity"]), (None, &json!("SEVERITY_WARNING")));
}

#[test]
fn lookup_trusts_the_compositions_names_and_not_the_composites() {
    let (world, server) = (World::unpolled(Door::InProcess), serve(&["--insecure"]));
    let (owned, unmarked) = (
        world.make("Bucket", "photos", json!({"quotas": {"maxObjects": 3}})).external_name(),
        world.unique("bare"),
    );
    strangers_bucket(&unmarked);
    world.forget_calls();
    let token = base64(&Garage::shared().admin.token);
    let look_up = |mut wanted: Value, namespace: &str, source: &str| {
        json_patch::merge(&mut wanted, &json!({"name": "it", "kind": "Bucket"}));
        let input = json!({"kind": "Lookup", "config": {"garage": {"endpoint": world.garage.url}}, "resources": [wanted]});
        let composite =
            json!({"resource": {"metadata": {"namespace": namespace}, "spec": {"source": source}}});
        let credentials = json!({"garage": {"credentialData": {"data": {"credentials": token}}}});
        run(
            &server,
            input,
            json!({"observed": {"composite": composite}, "credentials": credentials, "context": {"kept": 1}}),
        )
    };
    let from_field = || json!({"externalNameFrom": "spec.source"});
    for reply in [
        look_up(json!({"externalName": owned}), "other", ""),
        look_up(from_field(), &world.home.name, &owned),
    ] {
        assert_eq!(
            reply["context"]["stowage.crossplane.io/lookup"]["it"]["quotas"],
            json!({"maxObjects": 3})
        );
        assert!(reply["context"]["kept"] == 1 && !reply.to_string().contains(&Garage::shared().admin.token));
    }
    for (source, problem) in
        [(owned.as_str(), "another namespace"), (&unmarked, "allowAdoption"), ("nothing", "does not exist")]
    {
        assert_has(fatal(&look_up(from_field(), &world.away.name, source)).unwrap(), problem);
    }
    assert_eq!(fatal(&look_up(json!({"externalName": "nothing", "optional": true}), "team", "")), None);
    assert!(world.garage.writes().is_empty());
}

#[test]
fn the_pods_identity_is_not_lent_to_callers() {
    let server = serve(&["--insecure"]);
    // The endpoint is a closed port here, so nothing could reach Google even if the refusal failed.
    let sql = json!({"project": "p", "endpoint": format!("http://{}", rig::free_address()), "credentials": {"source": "InjectedIdentity"}});
    let request = json!({"backend": "sql", "connection": {"config": {"sql": sql}}});
    assert_has(
        crate::grpc::call(&server, "CheckConnection", &request).unwrap_err(),
        "--allow-injected-identity",
    );
    let input = json!({"kind": "Lookup", "config": {"sql": sql}, "resources": [{"name": "a", "kind": "DatabaseInstance", "externalName": "a"}]});
    assert_has(fatal(&run(&server, input, json!({}))).unwrap(), "--allow-injected-identity");
    let lending = serve(&["--insecure", "--allow-injected-identity"]);
    assert_has(crate::grpc::call(&lending, "CheckConnection", &request).unwrap_err(), "is sent only to");
}

/// As if the provider had made them, under Crossplane's server-side apply.
pub fn observed(mut resources: Value) -> Value {
    for (key, twin) in resources.as_object_mut().unwrap() {
        let resource = &mut twin["resource"];
        let mut seen = resource["spec"]["forProvider"].clone();
        if key.starts_with("replica") {
            seen["masterInstanceName"] = "primary".into();
        }
        let held: Value = resource["spec"]["forProvider"]
            .as_object()
            .unwrap()
            .keys()
            .map(|it| (format!("f:{it}"), json!({})))
            .collect();
        resource["metadata"]["managedFields"] =
            json!([{"operation": "Apply", "fieldsV1": {"f:spec": {"f:forProvider": held}}}]);
        resource["status"] = json!({"atProvider": seen, "managedPaths": ["lifecycleRules"]});
    }
    resources
}

fn guard(server: &Stowage, live: &Value, desired: &Value, approved: &str) -> Value {
    let mut composite = composite("Any", json!({}));
    composite["resource"]["metadata"]["annotations"] = json!({"stowage.crossplane.io/approve": approved});
    let request =
        json!({"observed": {"composite": composite, "resources": live}, "desired": {"resources": desired}});
    run(server, json!({"kind": "Guard"}), request)
}

#[test]
fn guard_stops_what_is_destructive_or_moves_data_until_it_is_approved() {
    let server = serve(&["--insecure"]);
    let store = |spec| compose(&server, "ObjectStore", spec);
    let sql = |spec| compose(&server, "SQLDatabase", spec);
    let edited = |mut resources: Value, key: &str, edit: Value| {
        json_patch::merge(&mut resources[key]["resource"], &edit);
        resources
    };
    let (plain, weekly, database) = (store(json!({})), store(json!({"expireAfterDays": 7})), sql(json!({})));
    let backups = |fields: Value| {
        let edit = json!({"spec": {"forProvider": {"settings": {"backupConfiguration": fields}}}});
        edited(database.clone(), "instance", edit)
    };
    let retained = |count: u8| backups(json!({"backupRetentionSettings": {"retainedBackups": count}}));
    let logs = |days: u8| backups(json!({"transactionLogRetentionDays": days}));
    let paused = edited(
        weekly.clone(),
        "bucket",
        json!({"metadata": {"annotations": {"crossplane.io/paused": "true"}}}),
    );
    let resumed = edited(
        weekly.clone(),
        "bucket",
        json!({"metadata": {"annotations": {"crossplane.io/paused": "false"}}}),
    );
    let no_rules = json!({"status": {"atProvider": {"lifecycleRules": null}}});
    let promoted = json!({"status": {"atProvider": {"masterInstanceName": null, "masterInstanceRef": null}}});
    let moved = json!({"providerConfigRef": {"kind": "ProviderConfig", "name": "other"}});
    let live = |resources: &Value| observed(resources.clone());
    for (live, desired, stop) in [
        (live(&plain), weekly.clone(), Some("lifecycleRules")),
        (live(&weekly), store(json!({"expireAfterDays": 1})), Some("lifecycleRules")),
        (live(&weekly), store(json!({"expireAfterDays": 30})), None),
        (live(&weekly), plain.clone(), None),
        (edited(live(&paused), "bucket", no_rules), resumed, Some("lifecycleRules")),
        (live(&plain), store(json!({"retain": false})), Some("forceDestroy: false -> true (destructive)")),
        (live(&store(json!({"retain": false}))), plain.clone(), None),
        (live(&plain), store(json!({"secretName": "renamed"})), None),
        (live(&plain), store(json!({"bucketName": "exact"})), Some("nameOverride cannot be changed")),
        (live(&plain), store(moved), Some("it halts unless it is found there")),
        (live(&database), sql(json!({"retain": false})), Some("database: spec.managementPolicies")),
        (live(&database), sql(json!({"retain": false})), Some("deletionProtectionEnabled")),
        (live(&database), sql(json!({"version": "POSTGRES_18"})), Some("databaseVersion")),
        (live(&database), backups(json!({"enabled": false})), Some("backupConfiguration.enabled")),
        (live(&database), backups(json!({"pointInTimeRecoveryEnabled": false})), Some("pointInTime")),
        (live(&retained(7)), retained(6), Some("retainedBackups")),
        (live(&retained(7)), retained(8), None),
        (live(&logs(7)), logs(1), Some("transactionLogRetentionDays")),
        (
            edited(live(&sql(json!({"replicas": 1}))), "replica-1", promoted),
            database.clone(),
            Some("with its data"),
        ),
    ] {
        let reply = guard(&server, &live, &desired, "");
        let Some(stop) = stop else {
            assert_eq!(reply["conditions"][0]["reason"], "ChangesPlanned", "{}", reply["results"]);
            continue;
        };
        let message = fatal(&reply).unwrap_or_else(|| panic!("{stop} is not stopped: {}", reply["results"]));
        assert_has(message, stop);
        let id = message.rsplit('=').next().unwrap();
        assert_eq!(guard(&server, &live, &desired, id)["conditions"][0]["reason"], "Approved");
    }
}

#[test]
fn guard_stops_a_create_that_the_provider_would_refuse() {
    let server = serve(&["--insecure"]);
    let whole = compose(&server, "SQLDatabase", json!({}));
    assert_eq!(fatal(&guard(&server, &json!({}), &whole, "")), None);
    for (key, spec, fault) in [
        ("instance", json!({"forProvider": {"settings": {"tier": null}}}), "settings.tier: is required"),
        ("instance", json!({"forProvider": {"databaseVersion": null}}), "databaseVersion: is required"),
        ("user", json!({"writeConnectionSecretToRef": null}), "passwordSecretRef: is required"),
    ] {
        let mut desired = whole.clone();
        json_patch::merge(
            &mut desired[key]["resource"],
            &json!({"metadata": {"annotations": null}, "spec": spec}),
        );
        assert_has(fatal(&guard(&server, &json!({}), &desired, "")).expect(fault), fault);

        desired[key]["resource"]["metadata"]["annotations"] = json!({"crossplane.io/external-name": "old"});
        let taken_up = guard(&server, &json!({}), &desired, "");
        assert_eq!(fatal(&taken_up), None);
        assert_has(taken_up["results"].to_string(), "is InvalidSpec unless it exists");
    }
}

#[test]
fn diff_says_which_changes_are_destructive() {
    let server = serve(&["--insecure"]);
    let mut bucket =
        compose(&server, "ObjectStore", json!({"size": "1Gi", "expireAfterDays": 7}))["bucket"].take();
    bucket["resource"]["status"] = json!({"atProvider": {}});
    let reply = crate::grpc::call(&server, "Diff", &json!({"resource": bucket["resource"]})).unwrap();
    let changes = reply["changes"].as_array().unwrap().iter();
    let marked: Vec<_> =
        changes.map(|it| (it["path"].as_str().unwrap(), it["destructive"] == true)).collect();
    assert_eq!(marked, [("lifecycleRules", true), ("quotas.maxSize", false)]);
}
