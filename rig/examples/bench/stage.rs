//! A real API server, a real Garage and a Cloud SQL without engines, with a default config that joins them
//! through proxies.

use std::{
    collections::BTreeMap,
    path::Path,
    process::Command,
    sync::mpsc,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use rig::{
    Call, Cluster, Garage, Http, LocalSql, Process, Proxy, S3, Stowage, command, eventually,
    eventually_within, output,
};
use serde_json::{Value, json};

use crate::measure::{in_parallel, metric};

/// The provider's own: passes at a time for one namespace, and Garage calls at a time.
pub const PASSES: usize = 8;
pub const GARAGE_CALLS: usize = 2;
/// For a provider whose time is measured, since the benchmark scrapes it several times a second.
pub const FEW_SERIES: &str = "--no-resource-metrics";

pub struct Stage<'a> {
    pub program: &'a Path,
    pub cluster: Cluster,
    pub line: Proxy,
    pub sql_line: Proxy,
    /// Through the proxy, as for the provider.
    pub garage: Http,
    pub garage_server: Garage,
    _sql_server: LocalSql,
}

pub fn api_version(kind: &str) -> &'static str {
    match kind {
        "Bucket" | "AccessKey" | "BucketAccess" => "garage.stowage.m.crossplane.io/v1beta1",
        _ => "sql.stowage.m.crossplane.io/v1beta1",
    }
}

pub fn collection(namespace: &str, kind: &str) -> String {
    format!("/apis/{}/namespaces/{namespace}/{}", api_version(kind), rig::plural(kind))
}

pub fn smallest_instance() -> Value {
    let settings = json!({"edition": "ENTERPRISE", "tier": "db-custom-1-3840"});
    json!({"region": "europe-west1", "databaseVersion": "POSTGRES_17", "settings": settings})
}

/// Gives the time of each call from now on that `is_awaited`.
pub fn arrivals(
    line: &Proxy,
    is_awaited: impl Fn(&Call) -> bool + Send + Sync + 'static,
) -> impl Fn() -> Instant {
    let (arrived, arrivals) = mpsc::channel();
    line.intercept(move |call| {
        is_awaited(call).then(|| arrived.send(Instant::now()));
        None
    });
    move || arrivals.recv_timeout(Duration::from_secs(300)).expect("the call arrives")
}

pub fn await_ready(provider: &Stowage, count: usize) {
    eventually_within(Duration::from_secs(1800), "the resources", || {
        let ready = metric(provider, &["crossplane_managed_resource_ready{"]);
        if ready as usize == count { Ok(()) } else { Err(ready) }
    });
}

impl<'a> Stage<'a> {
    pub fn start(program: &'a Path) -> Self {
        Self::with_sql_flags(program, &[])
    }

    pub fn with_sql_flags(program: &'a Path, flags: &[&str]) -> Self {
        Self::with_sql(program, LocalSql::without_engines(program.with_file_name("stowage-localsql"), flags))
    }

    pub fn with_sql(program: &'a Path, sql: LocalSql) -> Self {
        let (cluster, garage_server) = (Cluster::start(), Garage::start());
        cluster.install_crds(&output(command(program).arg("crds")));
        let (line, sql_line) = (Proxy::to(&garage_server.admin.url), Proxy::to(&sql.url));
        cluster.configure(&garage_server, &line.url, Some((&sql, &sql_line.url)));
        // The API server holds each create for 2 s while its CRD is new.
        std::thread::sleep(Duration::from_secs(5));
        let garage = Http { url: line.url.clone(), ..garage_server.admin.clone() };
        Self { program, cluster, line, sql_line, garage, garage_server, _sql_server: sql }
    }

    pub fn stowage(&self) -> Command {
        let mut stowage = command(self.program);
        stowage.env("KUBECONFIG", &self.cluster.kubeconfig);
        stowage
    }

    pub fn provider(&self, flags: &[&str]) -> Stowage {
        let mut provider = self.stowage();
        provider.args(["provider", "--insecure"]).args(flags);
        Stowage::start(provider)
    }

    /// The processes that a bucket's work falls on.
    pub fn servers(&self) -> Vec<(&'static str, &Process)> {
        vec![("Garage", &self.garage_server.process), ("the API server", &self.cluster.apiserver)]
    }

    pub fn add_namespace(&self, name: &str) {
        self.cluster.api.post("/api/v1/namespaces", &json!({"metadata": {"name": name}})).success();
    }

    /// Gives the new object's path.
    pub fn add(&self, namespace: &str, kind: &str, name: &str, spec: Value) -> String {
        let manifest =
            json!({"apiVersion": api_version(kind), "kind": kind, "metadata": {"name": name}, "spec": spec});
        self.cluster.api.post(&collection(namespace, kind), &manifest).success();
        format!("{}/{name}", collection(namespace, kind))
    }

    /// The same, with a connection Secret that is named `<name>-<plural>`.
    pub fn make(&self, namespace: &str, kind: &str, name: &str, fields: Value) -> String {
        let secret = json!({"name": format!("{name}-{}", rig::plural(kind))});
        self.add(namespace, kind, name, json!({"forProvider": fields, "writeConnectionSecretToRef": secret}))
    }

    /// A key in `namespace`, and its grant on the bucket of the same name in `home`. Gives the grant's path.
    pub fn grant(&self, namespace: &str, home: &str, name: &str) -> String {
        self.make(namespace, "AccessKey", name, json!({}));
        let (bucket, rights) =
            (json!({"namespace": home, "name": name}), json!({"read": true, "write": true}));
        let fields = json!({"bucketRef": bucket, "accessKeyRef": {"name": name}, "permissions": rights});
        self.make(namespace, "BucketAccess", name, fields)
    }

    pub fn secret(&self, namespace: &str, name: &str) -> BTreeMap<String, String> {
        let secret =
            self.cluster.api.get(&format!("/api/v1/namespaces/{namespace}/secrets/{name}")).success();
        let decode = |value: &Value| String::from_utf8(BASE64_STANDARD.decode(value.as_str()?).ok()?).ok();
        let entries = secret["data"].as_object().into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.clone(), decode(value)?))).collect()
    }

    /// A field of `atProvider`, for each of the buckets `b0`, `b1` and so on.
    pub fn observed_of_buckets(&self, namespace: &str, count: usize, field: &str) -> Vec<String> {
        let observed = |index| {
            let bucket =
                self.cluster.api.get(&format!("{}/b{index}", collection(namespace, "Bucket"))).success();
            bucket["status"]["atProvider"][field].as_str().expect("it is Ready").into()
        };
        (0..count).map(observed).collect()
    }

    /// A client with one key, made by hand, that may write to each of those buckets; and their names in Garage.
    pub fn writer_to(&self, namespace: &str, count: usize) -> (S3, Vec<String>) {
        let key = self.garage_server.post("CreateKey", &json!({"name": "writer"})).success();
        let ids = self.observed_of_buckets(namespace, count, "id");
        in_parallel(GARAGE_CALLS, 0..count, |index| {
            let grant = json!({"bucketId": ids[index], "accessKeyId": key["accessKeyId"], "permissions": {"write": true}});
            self.garage_server.post("AllowBucketKey", &grant).success();
        });
        let (text, secret) =
            (|value: &Value| value.as_str().expect("text").into(), self.secret(namespace, "b0-buckets"));
        let environment = [
            ("AWS_ACCESS_KEY_ID".into(), text(&key["accessKeyId"])),
            ("AWS_SECRET_ACCESS_KEY".into(), text(&key["secretAccessKey"])),
            ("AWS_ENDPOINT_URL".into(), secret["endpoint"].clone()),
            ("AWS_DEFAULT_REGION".into(), secret["region"].clone()),
        ];
        (S3(environment.into()), self.observed_of_buckets(namespace, count, "name"))
    }

    pub fn patch(&self, path: &str, patch: Value) {
        self.cluster
            .api
            .send("PATCH", path, "application/merge-patch+json", Some(patch.to_string()))
            .success();
    }

    pub fn set(&self, path: &str, fields: Value) {
        self.patch(path, json!({"spec": {"forProvider": fields}}));
    }

    pub fn delete(&self, path: &str) {
        self.cluster.api.send("DELETE", path, "application/json", None).success();
    }

    /// Waits for a condition with this reason about the present spec, and no operation. Gives `atProvider`.
    pub fn await_reason(&self, path: &str, reason: &str) -> Value {
        eventually(reason, || {
            let mut object = self.cluster.api.get(path).success();
            let (generation, mut status) = (object["metadata"]["generation"].take(), object["status"].take());
            let is_it = |it: &Value| it["reason"] == reason && it["observedGeneration"] == generation;
            let has_it = status["conditions"].as_array().into_iter().flatten().any(is_it);
            if has_it && status["operation"].is_null() {
                Ok(status["atProvider"].take())
            } else {
                Err(status)
            }
        })
    }

    /// Of buckets, their records, events and Secrets.
    pub fn kubernetes_writes(&self) -> f64 {
        let text = self.cluster.api.get("/metrics").success();
        let is_any = |line: &str, label: &str, values: &[&str]| {
            values.iter().any(|it| line.contains(&format!("{label}=\"{it}\"")))
        };
        let lines = text.as_str().unwrap_or_default().lines().filter(|line| {
            line.starts_with("apiserver_request_total")
                && is_any(line, "verb", &["POST", "PUT", "PATCH", "APPLY", "DELETE"])
                && is_any(line, "resource", &["buckets", "deletedresources", "events", "secrets"])
        });
        lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
    }
}
