//! The back ends as their administrator sees them. Each store gets one piece of data that no other has.

use std::collections::{BTreeMap, BTreeSet};

use rig::{Garage, S3, eventually, psql};
use serde_json::{Value, json};

use super::fleet::Fleet;
use crate::support::{Object, World};

type Secret = BTreeMap<String, String>;

pub struct Outside<'a> {
    world: &'a World,
    /// What the names of the fleet's buckets start with.
    bucket_stem: String,
    /// By kind: the stores that are known to exist. A bucket goes by its id, and the others by their path.
    stores: BTreeSet<(&'static str, String)>,
    janitor: Value,
    in_bucket: String,
    in_database: String,
}

impl<'a> Outside<'a> {
    pub fn of(world: &'a World, fleet: &Fleet) -> Self {
        let mut outside = Self {
            world,
            bucket_stem: format!("\"{}-", fleet.member("Bucket").object.name),
            stores: BTreeSet::new(),
            janitor: Garage::shared().post("CreateKey", &json!({"name": "janitor"})).success(),
            in_bucket: String::new(),
            in_database: String::new(),
        };
        assert_eq!(outside.take_in_new_stores().len(), 3);
        outside
    }

    /// Puts data in the stores that have appeared since the last look, and gives their kinds and names.
    pub fn take_in_new_stores(&mut self) -> Vec<(&'static str, String)> {
        let new: Vec<_> = self.list().into_iter().filter(|store| !self.stores.contains(store)).collect();
        for (kind, name) in &new {
            let data = format!("{:x}", fastrand::u64(..));
            match *kind {
                "Bucket" => {
                    self.janitor_of_bucket(name).put("data", &data).unwrap();
                    self.in_bucket = data;
                }
                "Database" if name.ends_with("/shop") => {
                    let statements =
                        format!("CREATE TABLE data AS SELECT '{data}'; GRANT SELECT ON data TO PUBLIC");
                    let janitor = self.janitor_of_instance(name.split("/databases").next().unwrap());
                    eventually("the database", || psql(&janitor, &statements));
                    self.in_database = data;
                }
                _ => {}
            }
        }
        self.stores.extend(new.iter().cloned());
        new
    }

    pub fn check_reaches_data(&self, kind: &str, secret: Secret) -> Result<(), String> {
        let (read, expected) = match kind {
            "User" => (psql(&secret, "TABLE data")?, &self.in_database),
            _ => (S3(secret).get("data")?, &self.in_bucket),
        };
        if read == *expected { Ok(()) } else { Err(format!("it leads to {read:?}")) }
    }

    /// As far as the back end lets it be.
    pub fn delete(&mut self, resource: &Object) {
        let (garage, seen) = (Garage::shared(), resource.get()["status"]["atProvider"].take());
        let text = |field: &str| seen[field].as_str().unwrap_or("none").to_owned();
        let (instance, name) = (format!("acme/instances/{}", text("instance")), text("name"));
        let gone = match resource.kind {
            _ if seen.is_null() => return,
            "AccessKey" => {
                return drop(garage.post(&format!("DeleteKey?id={}", text("accessKeyId")), &json!({})));
            }
            "BucketAccess" => {
                let all = json!({"read": true, "write": true, "owner": true});
                let grant = json!({"bucketId": seen["bucketId"], "accessKeyId": seen["accessKeyId"], "permissions": all});
                return drop(garage.post("DenyBucketKey", &grant));
            }
            "Bucket" if garage.bucket(&name).is_some() => {
                self.janitor_of_bucket(&text("id")).delete("data").unwrap();
                return drop(garage.post(&format!("DeleteBucket?id={}", text("id")), &json!({})).success());
            }
            "DatabaseInstance" => format!("acme/instances/{name}"),
            "Database" => format!("{instance}/databases/{name}"),
            "User" => format!("{instance}/users?name={name}"),
            _ => return,
        };
        if self.operate("DELETE", &gone, json!({})) {
            self.stores.retain(|(_, path)| !path.starts_with(&gone));
        }
    }

    fn list(&self) -> Vec<(&'static str, String)> {
        let buckets = Garage::shared().listed("ListBuckets", &self.bucket_stem);
        let mut stores: Vec<_> =
            buckets.iter().map(|it| ("Bucket", it["id"].as_str().unwrap().to_owned())).collect();
        let paths_in = |list: String| {
            let items = self.get(&list)["items"].as_array().cloned().unwrap_or_default();
            items.iter().map(|it| format!("{list}/{}", it["name"].as_str().unwrap())).collect::<Vec<_>>()
        };
        for instance in
            ["acme", "acne", "staging"].into_iter().flat_map(|it| paths_in(format!("{it}/instances")))
        {
            let databases = paths_in(format!("{instance}/databases")).into_iter();
            stores
                .extend(databases.filter(|path| !path.ends_with("/postgres")).map(|path| ("Database", path)));
            stores.push(("DatabaseInstance", instance));
        }
        stores
    }

    fn janitor_of_bucket(&self, id: &str) -> S3 {
        let (garage, key) = (Garage::shared(), |field: &str| self.janitor[field].as_str().unwrap());
        let grant = json!({"bucketId": id, "accessKeyId": key("accessKeyId"), "permissions": {"read": true, "write": true}});
        garage.post("AllowBucketKey", &grant).success();
        S3(secret([
            ("AWS_ACCESS_KEY_ID", key("accessKeyId")),
            ("AWS_SECRET_ACCESS_KEY", key("secretAccessKey")),
            ("AWS_ENDPOINT_URL", &garage.s3_url),
            ("AWS_REGION", "garage"),
            ("BUCKET_NAME", id),
        ]))
    }

    /// Also makes a user for an edit to name.
    fn janitor_of_instance(&self, path: &str) -> Secret {
        for name in ["janitor", "janitor-too"] {
            self.operate("POST", &format!("{path}/users"), json!({"name": name, "password": "Sw0-keys"}));
        }
        let endpoint = self.get(path)["ipAddresses"][0]["ipAddress"].take();
        secret([
            ("endpoint", endpoint.as_str().unwrap()),
            ("username", "janitor"),
            ("password", "Sw0-keys"),
            ("database", "shop"),
        ])
    }

    /// Paths start with the project.
    fn get(&self, path: &str) -> Value {
        let api = &self.world.sql().api();
        rig::Http { url: api.url.trim_end_matches("acme").into(), token: api.token.clone() }.get(path).body
    }

    fn operate(&self, method: &str, path: &str, body: Value) -> bool {
        let operation = self.world.sql().api().operate(method, path.trim_start_matches("acme"), &body);
        operation.is_ok_and(|operation| operation["error"].is_null())
    }
}

fn secret<const N: usize>(entries: [(&str, &str); N]) -> Secret {
    entries.map(|(key, value)| (key.into(), value.into())).into()
}
