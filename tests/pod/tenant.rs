//! A namespace with a ProviderConfig of its own, and the Secret that holds its credentials.

use rig::{S3, eventually};
use serde_json::{Value, json};

use crate::{
    object::{Object, condition},
    text,
    world::World,
};

pub struct Tenant<'a> {
    pub world: &'a World,
    namespace: Object,
}

impl<'a> Tenant<'a> {
    pub fn new(world: &'a World, name: &str) -> Self {
        let World { cluster, garage, sql, garage_line, sql_line, .. } = world;
        let namespace = Object { cluster, kind: "Namespace", namespace: name.into(), name: name.into() };
        let tenant = Self { world, namespace: namespace.apply(json!({})) };
        let keys = json!({"garage": garage.admin.token, "sql": sql.credentials(&sql_line.url)});
        tenant.credentials().apply(json!({"stringData": keys}));
        let from = |key| json!({"secretRef": {"name": "credentials", "key": key}});
        let spec = json!({
            "garage": {"endpoint": garage_line.url, "s3Endpoint": garage.s3_url, "credentials": from("garage")},
            "sql": {"project": "acme", "endpoint": sql_line.url, "credentials": from("sql")},
        });
        eventually("the config's CRD", || tenant.config().try_apply(json!({"spec": spec})));
        // Or else no uninstall would have anything to let go of.
        tenant.credentials().until("be held", |it| it["metadata"]["finalizers"][0].is_string());
        tenant
    }

    pub fn name(&self) -> &str {
        &self.namespace.name
    }

    pub fn config(&self) -> Object {
        self.namespace.sibling("ProviderConfig", "own")
    }

    fn credentials(&self) -> Object {
        self.namespace.sibling("Secret", "credentials")
    }

    /// Each has a Secret of the same name.
    pub fn composites(&self) -> [Object; 2] {
        [self.namespace.sibling("ObjectStore", "uploads"), self.namespace.sibling("SQLDatabase", "billing")]
    }

    /// With the tenant's config.
    pub fn make(&self, kind: &'static str, name: &str, mut spec: Value) -> Object {
        spec["providerConfigRef"] = json!({"kind": "ProviderConfig", "name": self.config().name});
        let object = self.namespace.sibling(kind, name);
        eventually(&format!("the CRD of {kind}"), || object.try_apply(json!({"spec": spec})));
        object
    }

    /// They retain nothing, so a deletion that reaches the provider shows in the back ends.
    pub fn make_composites(&self) {
        let made = self.composites().map(|it| self.make(it.kind, &it.name, json!({"retain": false})));
        made.iter().for_each(|composite| drop(composite.ready()));
    }

    /// Gives the grant, whose Secret has the same name.
    pub fn make_storage(&self) -> Object {
        self.make("Bucket", "files", json!({"forProvider": {"forceDestroy": true}}));
        self.make("AccessKey", "key", json!({}));
        let permissions = json!({"read": true, "write": true});
        let fields = json!({"bucketRef": {"name": "files"}, "accessKeyRef": {"name": "key"}, "permissions": permissions});
        let spec = json!({"forProvider": fields, "writeConnectionSecretToRef": {"name": "access"}});
        let access = self.make("BucketAccess", "access", spec);
        access.ready();
        S3(access.data()).put("greeting", "hello").expect("the Secret works");
        access
    }

    /// Waits until the provider has looked at each resource again, and found it Ready.
    pub fn await_a_pass_of_each(&self) {
        let token = fastrand::u64(..).to_string();
        let kinds = ["AccessKey", "Bucket", "BucketAccess", "Database", "DatabaseInstance", "User"];
        let resources = self.world.list(&format!("managed -n {}", self.name()));
        assert!(!resources.is_empty());
        for resource in resources {
            let kind = kinds.into_iter().find(|kind| resource["kind"] == *kind).expect("a kind of these");
            let resource = self.namespace.sibling(kind, &text(&resource["metadata"]["name"]));
            resource.annotate("crossplane.io/reconcile-requested-at", token.as_str());
            resource.shows("/status/lastHandledReconcileAt", token.as_str());
            resource.ready();
        }
    }

    /// Waits until Crossplane has moved each composite to the newest Composition, and has run that.
    pub fn await_newest_compositions(&self) {
        for composite in self.composites() {
            eventually("the newest Composition", || {
                let mut revisions = self.world.list("compositionrevisions");
                revisions.retain(|it| it["spec"]["compositeTypeRef"]["kind"] == composite.kind);
                let newest = revisions.iter().max_by_key(|it| it["spec"]["revision"].as_u64());
                let used = composite.get()["spec"]["crossplane"]["compositionRevisionRef"]["name"].take();
                let is_current =
                    revisions.len() > 1 && newest.is_some_and(|it| it["metadata"]["name"] == used);
                if is_current { Ok(()) } else { Err(used) }
            });
            composite.ready();
        }
    }

    /// The name, identity and content of each Secret.
    pub fn secrets(&self) -> Vec<Value> {
        let secrets = self.world.list(&format!("secrets -n {}", self.name()));
        secrets.iter().map(|it| json!([it["metadata"]["name"], it["metadata"]["uid"], it["data"]])).collect()
    }

    /// As an upgrade from the released main leaves them: it adds `AWS_DEFAULT_REGION`.
    pub fn secrets_once_upgraded(&self) -> Vec<Value> {
        let mut secrets = self.secrets();
        for data in secrets.iter_mut().filter_map(|it| it[2].as_object_mut()) {
            if let Some(region) = data.get("AWS_REGION").cloned() {
                data.insert("AWS_DEFAULT_REGION".into(), region);
            }
        }
        secrets
    }

    /// The Warning events on its managed resources and its config.
    pub fn warnings(&self) -> Vec<Value> {
        let events = self.world.list(&format!("events -n {} --field-selector=type=Warning", self.name()));
        let is_ours = |it: &&Value| text(&it["involvedObject"]["apiVersion"]).contains("stowage.m.");
        events.iter().filter(is_ours).map(|it| json!([it["metadata"]["name"], it["message"]])).collect()
    }

    pub fn delete(&self) {
        self.namespace.delete().until_gone();
    }

    /// Fails unless a finalizer holds the namespace up until `rescue` is run.
    pub fn delete_with_help(&self, rescue: impl FnOnce()) {
        let is_stuck = |it: &Value| condition(it, "NamespaceFinalizersRemaining")["status"] == "True";
        self.namespace.delete().until("be stuck", is_stuck);
        rescue();
        self.namespace.until_gone();
    }
}
