//! One object in the cluster, as its user sees it.

use std::{collections::BTreeMap, fmt::Debug};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use rig::{Cluster, Reply, eventually};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Object {
    pub cluster: &'static Cluster,
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
}

pub fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == name).unwrap_or(&Value::Null)
}

impl Object {
    fn api_version(&self) -> &'static str {
        match self.kind {
            "Secret" | "Namespace" => "v1",
            "Lease" => "coordination.k8s.io/v1",
            "ProviderConfig" | "ClusterProviderConfig" | "DeletedResource" => {
                "stowage.m.crossplane.io/v1beta1"
            }
            "Bucket" | "AccessKey" | "BucketAccess" => "garage.stowage.m.crossplane.io/v1beta1",
            "ObjectStore" | "SQLDatabase" => "platform.stowage.crossplane.io/v1beta1",
            _ => "sql.stowage.m.crossplane.io/v1beta1",
        }
    }

    fn is_namespaced(&self) -> bool {
        !matches!(self.kind, "Namespace" | "ClusterProviderConfig" | "DeletedResource")
    }

    fn path(&self) -> String {
        let root = if self.api_version() == "v1" { "api" } else { "apis" };
        let scope =
            if self.is_namespaced() { format!("namespaces/{}/", self.namespace) } else { String::new() };
        let plural = rig::plural(self.kind);
        format!("/{root}/{}/{scope}{plural}/{}", self.api_version(), self.name)
    }

    pub fn sibling(&self, kind: &'static str, name: &str) -> Self {
        Self { kind, name: name.into(), ..self.clone() }
    }

    pub fn manifest(&self, mut body: Value) -> Value {
        let metadata =
            json!({"name": self.name, "namespace": self.is_namespaced().then_some(&self.namespace)});
        json_patch::merge(
            &mut body,
            &json!({"apiVersion": self.api_version(), "kind": self.kind, "metadata": metadata}),
        );
        body
    }

    /// A forced server-side apply.
    pub fn try_apply(&self, body: Value) -> Result<Value, Reply> {
        let path = format!("{}?fieldManager=user&force=true&fieldValidation=Strict", self.path());
        self.cluster
            .api
            .send("PATCH", &path, "application/apply-patch+yaml", Some(self.manifest(body).to_string()))
            .ok()
    }

    /// A create with the API server's default field validation, which only warns.
    pub fn try_create_leniently(&self, body: Value) -> Result<Value, Reply> {
        let path = self.path();
        let collection = path.rsplit_once('/').expect("a path").0;
        self.cluster
            .api
            .send("POST", collection, "application/json", Some(self.manifest(body).to_string()))
            .ok()
    }

    #[track_caller]
    pub fn apply(&self, body: Value) -> Self {
        self.try_apply(body).expect("the manifest is accepted");
        self.clone()
    }

    pub fn try_patch(&self, suffix: &str, patch: &Value) -> Result<Value, Reply> {
        let path = self.path() + suffix;
        self.cluster.api.send("PATCH", &path, "application/merge-patch+json", Some(patch.to_string())).ok()
    }

    #[track_caller]
    pub fn patch(&self, patch: Value) -> &Self {
        self.try_patch("", &patch).expect("the patch is accepted");
        self
    }

    /// Merges into `spec.forProvider`.
    #[track_caller]
    pub fn set(&self, fields: Value) -> &Self {
        self.patch(json!({"spec": {"forProvider": fields}}))
    }

    #[track_caller]
    pub fn annotate(&self, key: &str, value: impl Into<Value>) -> &Self {
        self.patch(json!({"metadata": {"annotations": {key: value.into()}}}))
    }

    /// Does to the metadata what `kubectl replace` does, with a manifest that has just these annotations.
    #[track_caller]
    pub fn replace(&self, annotations: Value) -> &Self {
        let patch = json!([
            {"op": "add", "path": "/metadata/annotations", "value": annotations},
            {"op": "add", "path": "/metadata/finalizers", "value": []},
        ]);
        let body = Some(patch.to_string());
        self.cluster.api.send("PATCH", &self.path(), "application/json-patch+json", body).success();
        self
    }

    /// `kubectl replace`, which fails if the provider writes at the same moment, and is then run again.
    #[track_caller]
    pub fn replace_with(&self, body: Value) -> &Self {
        let manifest = self.manifest(body).to_string();
        eventually("the replace", || self.cluster.kubectl_on(&["replace"], &manifest));
        self
    }

    pub fn find(&self) -> Option<Value> {
        Some(self.cluster.api.get(&self.path())).filter(|reply| reply.status != 404).map(Reply::success)
    }

    #[track_caller]
    pub fn get(&self) -> Value {
        self.find().unwrap_or_else(|| panic!("{} {} does not exist", self.kind, self.name))
    }

    #[track_caller]
    pub fn delete(&self) -> &Self {
        self.cluster.api.send("DELETE", &self.path(), "application/json", None).success();
        self
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("{} {} to {what}", self.kind, self.name), || {
            let mut object = self.find().ok_or("it does not exist".to_owned())?;
            if holds(&object) {
                return Ok(object);
            }
            object["metadata"]["managedFields"].take();
            Err(object.to_string())
        })
    }

    #[track_caller]
    pub fn until_gone(&self) {
        let status = |object: Value| Err(object["status"].to_string());
        eventually(&format!("{} {} to go", self.kind, self.name), || self.find().map_or(Ok(()), status));
    }

    /// Ready and Synced for its present spec, with no operation running.
    #[track_caller]
    pub fn ready(&self) -> Value {
        self.until("be Ready and Synced", |object| {
            let holds = |name| {
                let condition = condition(object, name);
                condition["status"] == "True"
                    && condition["observedGeneration"] == object["metadata"]["generation"]
            };
            holds("Ready") && holds("Synced") && object["status"]["operation"].is_null()
        })
    }

    /// Waits for `Synced=False` with this reason, and gives the message.
    #[track_caller]
    pub fn fails_with(&self, reason: &str) -> String {
        let object = self.until(&format!("say {reason}"), |object| {
            let synced = condition(object, "Synced");
            synced["reason"] == reason && synced["observedGeneration"] == object["metadata"]["generation"]
        });
        assert_eq!(condition(&object, "Synced")["status"], "False");
        condition(&object, "Synced")["message"].as_str().unwrap_or_default().into()
    }

    /// Waits until the value at a JSON pointer is `expected`.
    #[track_caller]
    pub fn shows(&self, pointer: &str, expected: impl Into<Value> + Debug) -> Value {
        let expected = expected.into();
        self.until(&format!("show {expected} at {pointer}"), |it| {
            *it.pointer(pointer).unwrap_or(&Value::Null) == expected
        })
    }

    /// Waits for it to be Ready.
    #[track_caller]
    pub fn external_name(&self) -> String {
        let object = self.ready();
        object["metadata"]["annotations"]["crossplane.io/external-name"]
            .as_str()
            .expect("an external name")
            .into()
    }

    /// The values of a Secret, or none if there is no such Secret.
    pub fn data(&self) -> BTreeMap<String, String> {
        let secret = self.sibling("Secret", &self.name).find().unwrap_or_default();
        let decode = |value: &Value| String::from_utf8(BASE64_STANDARD.decode(value.as_str()?).ok()?).ok();
        let entries = secret["data"].as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.clone(), decode(value).expect("text"))).collect()
    }

    /// The DeletedResources of its namespace, less those that only wait for the garbage collector.
    pub fn records(&self) -> Vec<Value> {
        let list = self.cluster.api.get("/apis/stowage.m.crossplane.io/v1beta1/deletedresources").body;
        let is_here = |it: &&Value| it["spec"]["resource"]["metadata"]["namespace"] == self.namespace;
        let all = list["items"].as_array().into_iter().flatten().filter(is_here);
        all.filter(|it| it["metadata"]["ownerReferences"].is_null()).cloned().collect()
    }

    /// The DeletedResource of this kind and name, if there is one.
    pub fn record(&self) -> Option<Self> {
        let is_its = |it: &Value| it["kind"] == self.kind && it["metadata"]["name"] == self.name;
        let record = self.records().into_iter().find(|it| is_its(&it["spec"]["resource"]))?;
        Some(self.sibling("DeletedResource", record["metadata"]["name"].as_str()?))
    }

    #[track_caller]
    pub fn until_nothing_is_kept(&self) {
        eventually("the record to go", || self.record().and_then(|it| it.find()).map_or(Ok(()), Err));
    }

    /// Lets so many days go by for all that is kept of its namespace.
    pub fn let_days_pass(&self, days: i64) {
        for record in self.records() {
            let Some(time) = record["spec"]["purgeAfter"].as_str() else { continue };
            let time = time.parse::<Timestamp>().expect("a time") - SignedDuration::from_hours(24 * days);
            let record =
                self.sibling("DeletedResource", record["metadata"]["name"].as_str().expect("a name"));
            _ = record.try_patch("", &json!({"spec": {"purgeAfter": time}}));
        }
    }

    /// The messages of its events with this reason.
    pub fn events(&self, reason: &str) -> Vec<String> {
        let Self { namespace, name, kind, .. } = self;
        let query = format!("involvedObject.name={name},involvedObject.kind={kind},reason={reason}");
        let list = self
            .cluster
            .api
            .get(&format!("/api/v1/namespaces/{namespace}/events?fieldSelector={query}"))
            .success();
        list["items"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["message"].as_str().unwrap_or_default().into())
            .collect()
    }

    #[track_caller]
    pub fn event(&self, reason: &str) -> String {
        eventually(reason, || self.events(reason).pop().ok_or("no such event"))
    }
}
