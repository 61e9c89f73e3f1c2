//! The packages, under real Crossplane. `make e2e-crossplane` builds them and runs this.

mod core;
mod no_kubelet;
#[expect(dead_code, reason = "these tests need only part of it")]
#[path = "../cluster/support/object.rs"]
mod object;

use std::{collections::BTreeMap, fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use rig::{
    Cluster, Garage, Http, LocalSql, Proxy, S3, Stowage, command, eventually, output, psql, scratch_dir,
};
use serde_json::{Value, json};

use self::{
    core::{Crossplane, SYSTEM, VERSION, image, program, push},
    no_kubelet::entry_point,
    object::{Object, condition},
};

fn example(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(path))
        .expect("the example is there")
}

/// Installs the provider with only Bucket activated, and runs it as its Deployment would.
fn provider(crossplane: &Crossplane, kube: &Proxy) -> Stowage {
    crossplane.install("Provider", VERSION);
    let revision = crossplane.revision("Provider", VERSION);
    crossplane.activate("buckets.garage.stowage.m.crossplane.io");
    let deployment = eventually("the Deployment", || {
        Some(crossplane.get(&["deployments"])["items"].take()).filter(|it| it[0].is_object()).ok_or(())
    });
    let account = deployment[0]["spec"]["template"]["spec"]["serviceAccountName"]
        .as_str()
        .expect("an account")
        .to_owned();
    let token = output(crossplane.cluster.kubectl().args(["create", "token", "-n", SYSTEM, &account]));
    crossplane.set_status(
        &format!("deployment/{revision}"),
        &json!({"conditions": [{"type": "Available", "status": "True"}]}),
    );
    crossplane.wait("provider/provider-stowage", "Healthy");
    let mut provider = entry_point(&image("Provider", VERSION));
    provider.arg("--poll=5s").env("KUBECONFIG", rig::kubeconfig(&kube.url, token.trim()));
    provider.env("TLS_SERVER_CERTS_DIR", crossplane.mount("provider-stowage-tls-server"));
    Stowage::start(provider)
}

fn function(crossplane: &Crossplane) -> Stowage {
    crossplane.install("Function", VERSION);
    let revision = crossplane.revision("Function", VERSION);
    let mut function = entry_point(&image("Function", VERSION));
    function.env("TLS_SERVER_CERTS_DIR", crossplane.certificate());
    let function = Stowage::start(function);
    let status = json!({"endpoint": function.grpc, "tlsServerSecretName": "crossplane-tls-client"});
    crossplane.set_status(&format!("functionrevision/{revision}"), &status);
    crossplane.wait(&format!("functionrevision/{revision}"), "RevisionHealthy");
    function
}

/// The resource version of each composite, managed resource and Secret, by its kind and name.
fn versions(cluster: &Cluster) -> BTreeMap<String, Value> {
    let list = output(cluster.kubectl().args(["get", "managed,composite,secrets", "-o", "json"]));
    let list: Value = list.parse().expect("JSON");
    let entry = |it: &Value| {
        (format!("{} {}", it["kind"], it["metadata"]["name"]), it["metadata"]["resourceVersion"].clone())
    };
    list["items"].as_array().expect("a list").iter().map(entry).collect()
}

/// Waits until a counter has risen by `rise` for each of `labels`.
#[track_caller]
fn await_rise(server: &Http, counter: &str, labels: &[&str], rise: u64) {
    let read = || {
        let text = server.get("/metrics").success();
        let series = text.as_str().expect("text").lines().filter(|line| line.starts_with(counter));
        let value = |line: &str| line.rsplit(' ').next()?.parse::<u64>().ok();
        let total = |label| series.clone().filter(|line| line.contains(label)).filter_map(value).sum::<u64>();
        labels.iter().copied().map(total).collect::<Vec<_>>()
    };
    let before = read();
    eventually(&format!("{counter} to rise from {before:?}"), || {
        let now = read();
        if now.iter().zip(&before).all(|(now, before)| *now >= before + rise) { Ok(()) } else { Err(now) }
    });
}

#[test]
fn the_packages_install_and_the_composites_live_and_die() {
    let (cluster, garage): (&'static Cluster, _) = (Box::leak(Box::new(Cluster::start())), Garage::start());
    let sql = LocalSql::start(env!("CARGO_BIN_EXE_stowage-localsql"), &[]);
    // Edits in such quick succession would have core put a composite off, for up to a minute at each step.
    let flags = ["--package-runtime=Provider=Deployment;Function=External", "--circuit-breaker-burst=1000"];
    let crossplane = Crossplane::start(cluster, &flags);
    push("STOWAGE_PACKAGES", VERSION);
    let (kube, garage_line) = (Proxy::to(&cluster.api.url), Proxy::to(&garage.admin.url));
    let object = |kind, name: &str| Object { cluster, kind, namespace: "default".into(), name: name.into() };
    let provider = provider(&crossplane, &kube);
    cluster.configure(&garage, &garage_line.url, Some((&sql, &sql.url)));
    let alone = object("Bucket", "alone");
    eventually("its CRD", || {
        alone.try_apply(json!({"spec": {"writeConnectionSecretToRef": {"name": "alone"}}}))
    });
    alone.ready();
    assert!(!crossplane.get(&["crds"]).to_string().contains("accesskeys.garage"), "only Bucket is activated");

    crossplane.activate("*.stowage.m.crossplane.io");
    let _function = function(&crossplane);
    crossplane.install("Configuration", VERSION);
    crossplane.wait("configuration/configuration-stowage", "Healthy");
    eventually("the XRDs", || cluster.kubectl_on(&["apply"], &example("platform/composites.yaml")));
    cluster.start_controllers();
    for text in rig::manifests_in_the_manual().iter().filter(|text| rig::needs_crossplane(text)) {
        cluster.kubectl_on(&["apply", "--dry-run=server", "--validate=strict"], text).unwrap();
    }
    let (store, database) = (object("ObjectStore", "uploads"), object("SQLDatabase", "billing"));
    let bucket = store.ready()["status"]["bucketName"].as_str().unwrap().to_owned();
    database.ready();
    let (writer, reader) = (S3(store.data()), S3(object("Secret", "uploads-read").data()));
    writer.put("greeting", "hello").unwrap();
    assert_eq!(
        (reader.get("greeting").unwrap(), reader.put("greeting", "no").is_err()),
        ("hello".into(), true)
    );
    assert_eq!(
        psql(&database.data(), "CREATE TABLE t (); SELECT session_user || current_database()").unwrap(),
        "appapp"
    );

    store.patch(json!({"spec": {"size": "2Gi"}}));
    database.patch(json!({"spec": {"tier": "db-perf-optimized-N-2", "replicas": 1}}));
    object("Bucket", "uploads-bucket").shows("/status/atProvider/quotas/maxSize", 2_u64 << 30);
    object("Bucket", "uploads-bucket").shows("/status/atProvider/objects", 1);
    let instance = object("DatabaseInstance", "billing-instance");
    instance.shows("/status/atProvider/settings/edition", "ENTERPRISE_PLUS");
    instance.shows(
        "/status/atProvider/replicaNames/0",
        object("DatabaseInstance", "billing-replica-1").external_name(),
    );
    database.ready();

    let traces = || {
        let writes = [garage_line.writes().len(), kube.writes().len()];
        let operations = sql.project("acme").get("/operations").success();
        (versions(cluster), writes, operations)
    };
    // Neither back end is read more than six times in one poll of everything, so this is at least two.
    let polls = || await_rise(&provider.metrics, "stowage_backend_calls_total", &["garage", "sql"], 12);
    let composition_and_polls = || {
        let composites = ["composite/objectstores.", "composite/sqldatabases."];
        await_rise(&crossplane.metrics, "controller_runtime_reconcile_total", &composites, 1);
        polls();
    };
    let unchanged_through = |wait: &dyn Fn()| {
        let before = traces();
        wait();
        Some(traces()).filter(|after| *after != before).map_or(Ok(()), |after| Err((before, after)))
    };
    let watched = versions(cluster);
    assert_eq!(watched.len(), 17, "the watch is on every object: {watched:#?}");
    // Crossplane may write a composite's status as late as its next reconcile.
    eventually("the last edit to settle", || unchanged_through(&composition_and_polls));
    unchanged_through(&composition_and_polls).expect("late-init and the composition must not fight");

    database.patch(json!({"spec": {"region": "us-east1"}}));
    database.until("be stopped", |it| condition(it, "PlanAccepted")["reason"] == "Stopped");
    assert_eq!(instance.get()["spec"]["forProvider"]["region"], "europe-west1");
    database.patch(json!({"spec": {"region": "europe-west1"}})).ready();

    let (login, name) = (database.data(), instance.external_name());
    let doomed = [object("ObjectStore", "scratch"), object("SQLDatabase", "temporary")]
        .map(|it| it.apply(json!({"spec": {"retain": false}})));
    doomed.iter().for_each(|composite| drop(composite.ready()));
    S3(doomed[0].data()).put("junk", "data").unwrap();
    doomed.iter().chain([&store, &database, &alone]).for_each(|it| it.delete().until_gone());
    eventually("the resources to go", || {
        Some(output(cluster.kubectl().args(["get", "managed", "-o", "name"])))
            .filter(String::is_empty)
            .ok_or(())
    });
    alone.let_days_pass(8);
    eventually("the purges", || {
        Some(alone.records())
            .filter(|all| all.iter().any(|it| it["spec"]["purgeAfter"].is_string()))
            .map_or(Ok(()), Err)
    });
    let left = |list: Value, field: &str| {
        list.as_array().unwrap().iter().map(|it| it[field].clone()).collect::<Value>()
    };
    assert_eq!(left(garage.get("ListBuckets").success(), "globalAliases"), json!([[bucket]]));
    assert_eq!(garage.get("ListKeys").success(), json!([]));
    assert_eq!(left(sql.project("acme").get("/instances").success()["items"].take(), "name"), json!([name]));
    psql(&login, "TABLE t").expect("the database and its user are retained");

    cluster.apply(&example("platform/composites.yaml"));
    assert_eq!(store.ready()["status"]["bucketName"], bucket);
    database.ready();
    assert_eq!(S3(store.data()).get("greeting").unwrap(), "hello");
    psql(&database.data(), "TABLE t").expect("a composite that is applied again has its data");
    assert_has_event(&store, "will be restored");
}

#[track_caller]
fn assert_has_event(composite: &Object, text: &str) {
    let events = composite.events("ComposeResources");
    assert!(events.iter().any(|it| it.contains(text)), "{events:#?}");
}

#[test]
fn deleting_the_provider_destroys_nothing_and_a_new_install_takes_everything_up() {
    let (cluster, garage): (&'static Cluster, _) = (Box::leak(Box::new(Cluster::start())), Garage::start());
    let sql = LocalSql::start(env!("CARGO_BIN_EXE_stowage-localsql"), &[]);
    let crossplane = Crossplane::start(cluster, &[]);
    push("STOWAGE_PACKAGES", VERSION);
    let (kube, garage_line, sql_line) =
        (Proxy::to(&cluster.api.url), Proxy::to(&garage.admin.url), Proxy::to(&sql.url));
    let object = |kind, name: &str| Object { cluster, kind, namespace: "default".into(), name: name.into() };
    let (access, user) = (object("BucketAccess", "gallery-s3"), object("User", "checkout-sql"));
    let apply_git = || {
        crossplane.activate("*.stowage.m.crossplane.io");
        let kinds =
            ["clusterproviderconfigs", "buckets.garage", "users.sql", "databases.sql", "deletedresources"];
        eventually("the CRDs of this install", || {
            let crds = crossplane.get(&["crds"])["items"].take();
            let is_there = |kind: &&str| {
                crds.as_array()
                    .unwrap()
                    .iter()
                    .any(|it| it["metadata"]["name"].as_str().unwrap().starts_with(kind))
            };
            let is_going =
                crds.as_array().unwrap().iter().any(|it| it["metadata"]["deletionTimestamp"].is_string());
            (kinds.iter().all(is_there) && !is_going).then_some(()).ok_or(())
        });
        cluster.configure(&garage, &garage_line.url, Some((&sql, &sql_line.url)));
        object("ClusterProviderConfig", "default")
            .patch(json!({"spec": {"controlPlaneId": "prod", "keepDeleted": "0s"}}));
        eventually("the kinds", || {
            cluster
                .kubectl_on(&["apply"], &format!("{}---\n{}", example("storage.yaml"), example("sql.yaml")))
        });
        output(cluster.kubectl().args(["wait", "managed", "--all", "--for=condition=Ready", "--timeout=3m"]));
    };
    let first = provider(&crossplane, &kube);
    apply_git();
    cluster.start_controllers();
    S3(access.data()).put("greeting", "hello").unwrap();
    psql(&user.data(), "CREATE TABLE orders AS SELECT 42").unwrap();
    let contents =
        || [S3(access.data()).get("greeting").unwrap(), psql(&user.data(), "TABLE orders").unwrap()];

    // The process runs on meanwhile, as a pod does for a while.
    [&garage_line, &sql_line].iter().for_each(|line| drop(line.take_calls()));
    output(cluster.kubectl().args(["delete", "provider/provider-stowage"]));
    eventually("the Deployment and the rights to go", || {
        let left = output(cluster.kubectl().args([
            "get",
            "deployments,clusterrolebindings,managedresourcedefinitions",
            "-A",
            "-o",
            "name",
        ]));
        if left.contains("stowage") { Err(left) } else { Ok(()) }
    });
    drop(first);
    assert!(garage_line.writes().is_empty() && sql_line.writes().is_empty());
    assert_eq!(contents(), ["hello", "42"]);

    let _second = provider(&crossplane, &kube);
    apply_git();
    assert_eq!(contents(), ["hello", "42"]);
    assert_eq!(garage.get("ListBuckets").success().as_array().unwrap().len(), 1);
}

/// Compose stands in for function-patch-and-transform, so the composite is an ObjectStore.
#[test]
fn crossplane_render_runs_the_example_pipeline() {
    let garage = Garage::start();
    let id = garage.post("CreateBucket", &json!({"globalAlias": "originals"})).success()["id"].take();
    garage
        .post(&format!("UpdateBucket?id={}", id.as_str().unwrap()), &json!({"quotas": {"maxSize": 4096}}))
        .success();
    let mut serve = command(env!("CARGO_BIN_EXE_stowage"));
    serve.args(["serve", "--insecure"]);
    let (function, folder) = (Stowage::start(serve), scratch_dir("pipeline"));
    for name in ["composite.yaml", "composition.yaml", "functions.yaml", "credentials.yaml"] {
        let text = example(&format!("pipeline/{name}"))
            .replace("example.org/v1", "platform.stowage.crossplane.io/v1beta1")
            .replace("kind: Mirror", "kind: ObjectStore")
            .replace("source: originals", "bucketName: originals")
            .replace("spec.source", "spec.bucketName")
            .replace("127.0.0.1:9443", &function.grpc.to_string())
            .replace("http://127.0.0.1:3903", &garage.admin.url)
            .replace("dG9rZW4=", &BASE64_STANDARD.encode(&garage.admin.token));
        fs::write(folder.join(name), text).unwrap();
    }
    let composition = fs::read_to_string(folder.join("composition.yaml")).unwrap();
    let mut composition: Value = serde_saphyr::from_str(&composition).unwrap();
    let input = json!({"apiVersion": "fn.stowage.crossplane.io/v1beta1", "kind": "Compose"});
    let compose = json!({"step": "render", "functionRef": {"name": "function-stowage"}, "input": input});
    let replaced = std::mem::replace(&mut composition["spec"]["pipeline"][1], compose);
    fs::write(folder.join("composition.yaml"), composition.to_string()).unwrap();

    let mut render = program("crank");
    render.current_dir(folder).args([
        "render",
        "composite.yaml",
        "composition.yaml",
        "functions.yaml",
        "--include-function-results",
        "--include-context",
    ]);
    // Or else it would run core in Docker.
    render.arg("--crossplane-binary").arg(program("crossplane").get_program());
    let rendered = output(render.args(["--function-credentials", "credentials.yaml"]));
    assert!(rendered.contains("bucket: create Bucket"), "{rendered}");
    let context: Value = serde_saphyr::from_str(rendered.rsplit("\n---\n").next().unwrap()).unwrap();
    let environment = &context["fields"]["apiextensions.crossplane.io/environment"];
    let patched_from = replaced["input"]["resources"][0]["patches"][0]["fromFieldPath"].as_str().unwrap();
    assert_eq!(patched_from.split('.').fold(environment, |it, name| &it[name]), 4096, "{rendered}");
}
