//! An app's folder in Git, and its data.

use std::sync::LazyLock;

use rig::{Garage, S3, eventually, psql};
use serde_json::{Value, json};

use super::{MOVE_TO, MOVED_FROM};
use crate::{
    support::{Object, World, instance_fields},
    vanishing::EXTERNAL_NAME,
};

/// A bucket, a key and a grant; an instance, a database and a user. Each name starts with the shop's.
#[derive(Clone)]
pub struct Shop {
    pub members: Vec<(Object, Value)>,
}

impl Shop {
    /// Applies nothing.
    pub fn new(world: &World, namespace: &Object, name: &str) -> Self {
        let of = |part: &str| json!({"name": format!("{name}-{part}")});
        let grant = json!({"bucketRef": of("files"), "accessKeyRef": of("key"), "permissions": {"read": true, "write": true}});
        let named = |name: &str| json!({"metadata": {"annotations": {EXTERNAL_NAME: name}}});
        let members = [
            ("Bucket", "files", json!({"forceDestroy": true}), json!({})),
            ("AccessKey", "key", json!({}), json!({})),
            ("BucketAccess", "s3", grant, json!({})),
            ("DatabaseInstance", "db", instance_fields(json!({})), json!({})),
            ("Database", "orders", json!({"instanceRef": of("db")}), named("orders")),
            ("User", "sql", json!({"instanceRef": of("db"), "defaultDatabase": "orders"}), named("app")),
        ];
        let members = members.map(|(kind, part, fields, extra)| {
            let object = namespace.sibling(kind, &format!("{name}-{part}"));
            let manifest = object.manifest(world.body(&object.name, fields, extra));
            (object, manifest)
        });
        Self { members: members.into() }
    }

    /// Applied, Ready and with data.
    pub fn open(world: &World, namespace: &Object) -> Self {
        let shop = Self::new(world, namespace, "shop");
        shop.apply().ready().fill();
        shop
    }

    /// The same folder under another name or in another namespace, with `moved-from` on each resource.
    pub fn continued(&self, world: &World, namespace: &Object, name: &str) -> Self {
        let mut next = Self::new(world, namespace, name);
        for ((_, manifest), (old, _)) in next.members.iter_mut().zip(&self.members) {
            manifest["metadata"]["annotations"][MOVED_FROM] =
                format!("{}/{}", old.namespace, old.name).into();
        }
        next
    }

    pub fn consent_to(&self, namespace: &Object) {
        self.objects().for_each(|it| _ = it.annotate(MOVE_TO, &*namespace.name));
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.members.iter().map(|(object, _)| object)
    }

    pub fn get(&self, kind: &str) -> &Object {
        self.objects().find(|it| it.kind == kind).unwrap()
    }

    pub fn yaml(&self) -> String {
        self.members.iter().map(|(_, manifest)| format!("---\n{manifest}\n")).collect()
    }

    pub fn apply(&self) -> &Self {
        self.members.iter().for_each(|(object, manifest)| _ = object.apply(manifest.clone()));
        self
    }

    pub fn apply_only(&self, kind: &str) -> &Object {
        let (object, manifest) = self.members.iter().find(|(object, _)| object.kind == kind).unwrap();
        object.apply(manifest.clone());
        object
    }

    #[track_caller]
    pub fn ready(&self) -> &Self {
        for object in self.objects() {
            object.ready();
        }
        self
    }

    pub fn delete(&self) {
        self.objects().for_each(|it| _ = it.delete());
        self.objects().for_each(Object::until_gone);
    }

    pub fn fill(&self) {
        self.fill_bucket();
        self.fill_database();
    }

    pub fn fill_bucket(&self) {
        S3(self.get("BucketAccess").data()).put("greeting", "hello").unwrap();
    }

    pub fn fill_database(&self) {
        psql(&self.get("User").data(), "CREATE TABLE orders AS SELECT 42").unwrap();
    }

    /// What the app reads with its Secrets.
    pub fn contents(&self) -> [Result<String, String>; 2] {
        [S3(self.get("BucketAccess").data()).get("greeting"), psql(&self.get("User").data(), "TABLE orders")]
    }

    /// It is Ready with its data, and nothing is kept for it any more.
    #[track_caller]
    pub fn assert_whole(&self) {
        self.ready();
        // A resource that has stayed says Ready until it notices that its parent has been away.
        eventually("the data", || {
            Some(self.contents())
                .filter(|it| *it != [Ok("hello".into()), Ok("42".into())])
                .map_or(Ok(()), Err)
        });
        self.objects().for_each(Object::until_nothing_is_kept);
    }
}

/// With a key that was made by hand.
pub fn as_janitor(bucket: &str) -> S3 {
    static KEY: LazyLock<Value> =
        LazyLock::new(|| Garage::shared().post("CreateKey", &json!({"name": "janitor"})).success());
    let (garage, text) = (Garage::shared(), |field: &str| KEY[field].as_str().unwrap());
    let id = garage.bucket(bucket).unwrap_or_else(|| panic!("{bucket} is gone"))["id"].take();
    let grant = json!({"bucketId": id, "accessKeyId": text("accessKeyId"), "permissions": {"read": true, "write": true}});
    garage.post("AllowBucketKey", &grant).success();
    let entries = [
        ("AWS_ACCESS_KEY_ID", text("accessKeyId")),
        ("AWS_SECRET_ACCESS_KEY", text("secretAccessKey")),
        ("AWS_ENDPOINT_URL", &garage.s3_url),
        ("AWS_REGION", "garage"),
        ("BUCKET_NAME", bucket),
    ];
    S3(entries.map(|(key, value)| (key.into(), value.into())).into())
}

pub fn put(bucket: &str, text: &str) {
    as_janitor(bucket).put("greeting", text).unwrap();
}

/// Empty if the bucket is.
pub fn read(bucket: &str) -> String {
    as_janitor(bucket).get("greeting").unwrap_or_default()
}

/// A Bucket that holds `hello`, and its external name.
pub fn filled_bucket(world: &World, name: &str, fields: Value) -> (Object, String) {
    let bucket = world.make("Bucket", name, fields);
    let outside = bucket.external_name();
    put(&outside, "hello");
    (bucket, outside)
}
