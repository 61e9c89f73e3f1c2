//! The packages in `dist`, under real Crossplane. `make e2e` builds them and runs this.

mod core;
#[expect(dead_code, reason = "these tests need only part of it")]
#[path = "../cluster/support/object.rs"]
mod object;

use std::{collections::BTreeMap, fs, net::TcpStream, path::Path, thread, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use rig::{
    Cluster, Garage, LocalSql, Process, Proxy, S3, Stowage, command, eventually, free_address, output, psql,
    scratch_dir,
};
use serde_json::{Value, json};

use self::{
    core::{Crossplane, SYSTEM, entry_point, program},
    object::{Object, condition},
};

fn example(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(path))
        .expect("the example is there")
}

/// Installs the provider with only Bucket activated, and runs it as its Deployment would.
fn provider(crossplane: &Crossplane, kube: &Proxy) -> Stowage {
    let (image, revision) = crossplane.install("Provider");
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
    let mut provider = entry_point(&image);
    provider.arg("--poll=5s").env("KUBECONFIG", rig::kubeconfig(&kube.url, token.trim()));
    provider.env("TLS_SERVER_CERTS_DIR", crossplane.mount("provider-stowage-tls-server"));
    Stowage::start(provider)
}

fn function(crossplane: &Crossplane) -> Stowage {
    let (image, revision) = crossplane.install("Function");
    let mut function = entry_point(&image);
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

#[test]
fn the_packages_install_and_the_composites_live_and_die() {
    let (cluster, garage): (&'static Cluster, _) = (Box::leak(Box::new(Cluster::start())), Garage::start());
    let sql = LocalSql::start(env!("CARGO_BIN_EXE_stowage-localsql"), &[]);
    let (crossplane, kube, garage_line) =
        (Crossplane::start(cluster), Proxy::to(&cluster.api.url), Proxy::to(&garage.admin.url));
    let object = |kind, name: &str| Object { cluster, kind, namespace: "default".into(), name: name.into() };
    let _provider = provider(&crossplane, &kube);
    cluster.configure(&garage, &garage_line.url, Some(&sql));
    let alone = object("Bucket", "alone");
    eventually("its CRD", || {
        alone.try_apply(json!({"spec": {"writeConnectionSecretToRef": {"name": "alone"}}}))
    });
    alone.ready();
    assert!(!crossplane.get(&["crds"]).to_string().contains("accesskeys.garage"), "only Bucket is activated");

    crossplane.activate("*.stowage.m.crossplane.io");
    let _function = function(&crossplane);
    crossplane.install("Configuration");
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
        psql(&database.data(), "CREATE TABLE t (); SELECT current_user || current_database()").unwrap(),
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
    let unchanged_for = |seconds| {
        let before = traces();
        thread::sleep(Duration::from_secs(seconds));
        Some(traces()).filter(|after| *after != before).map_or(Ok(()), |after| Err((before, after)))
    };
    assert_eq!(versions(cluster).len(), 16, "the watch is on every object");
    eventually("the last edit to settle", || unchanged_for(12));
    unchanged_for(60).expect("late-init and the composition must not fight");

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
    let left = |list: Value, field: &str| {
        list.as_array().unwrap().iter().map(|it| it[field].clone()).collect::<Value>()
    };
    assert_eq!(left(garage.get("ListBuckets").success(), "globalAliases"), json!([[bucket]]));
    assert_eq!(garage.get("ListKeys").success(), json!([]));
    assert_eq!(left(sql.project("acme").get("/instances").success()["items"].take(), "name"), json!([name]));
    psql(&login, "TABLE t").expect("the database and its user are retained");
}

#[test]
fn crossplane_render_runs_the_example_pipeline() {
    let garage = Garage::start();
    let id = garage.post("CreateBucket", &json!({"globalAlias": "originals"})).success()["id"].take();
    garage
        .post(&format!("UpdateBucket?id={}", id.as_str().unwrap()), &json!({"quotas": {"maxSize": 4096}}))
        .success();
    let (mut ours, mut theirs, address) = (
        command(env!("CARGO_BIN_EXE_stowage")),
        command(rig::installed("patch-and-transform").join("function-patch-and-transform")),
        free_address(),
    );
    ours.args(["serve", "--insecure"]);
    theirs.args(["--insecure", &format!("--address={address}")]);
    let (ours, theirs, folder) = (Stowage::start(ours), Process::spawn(theirs), scratch_dir("pipeline"));
    theirs.await_ready(|| TcpStream::connect(address));
    for name in ["composite.yaml", "composition.yaml", "functions.yaml", "credentials.yaml"] {
        let text = example(&format!("pipeline/{name}"))
            .replace("127.0.0.1:9443", &ours.grpc.to_string())
            .replace("127.0.0.1:9444", &address.to_string())
            .replace("http://127.0.0.1:3903", &garage.admin.url)
            .replace("dG9rZW4=", &BASE64_STANDARD.encode(&garage.admin.token));
        fs::write(folder.join(name), text).unwrap();
    }
    let mut render = program("crank");
    render.current_dir(folder).args([
        "render",
        "composite.yaml",
        "composition.yaml",
        "functions.yaml",
        "--include-function-results",
    ]);
    let rendered = output(render.args(["--function-credentials", "credentials.yaml"]));
    assert!(rendered.contains("maxSize: 4096") && rendered.contains("mirror: create Bucket"), "{rendered}");
}
