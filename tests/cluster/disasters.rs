//! Restoring a namespace, and deleting one.

use rig::{Garage, S3, eventually, psql};
use serde_json::{Value, json};

use crate::{
    configs::own_config,
    databases::{new_password, signs_in},
    keys::{ROTATE, switched},
    support::{Door, Object, World, assert_has, instance_fields},
};

/// One of each kind, and a second user whose password is given.
struct App {
    objects: Vec<Object>,
    manifests: Vec<Value>,
    stem: String,
}

impl App {
    fn new(world: &World, extra: &Value) -> Self {
        let stem = world.unique("app") + "x";
        let name = |part: &str| format!("{stem}-{part}");
        let (to, child) =
            (|part| json!({"name": name(part)}), json!({"instanceRef": {"name": name("instance")}}));
        let given =
            json!({"instanceRef": to("instance"), "passwordSecretRef": {"name": "given", "key": "key"}});
        world.home.sibling("Secret", "given").apply(json!({"stringData": {"key": "chosen"}}));
        let parts = [
            (
                "BucketAccess",
                "access",
                json!({"bucketRef": to("bucket"), "accessKeyRef": to("key"), "permissions": {"read": true, "write": true}}),
            ),
            ("AccessKey", "key", json!({"rotation": {"overlap": "0s"}})),
            ("Bucket", "bucket", json!({"nameOverride": stem})),
            ("User", "given", given),
            ("User", "generated", child.clone()),
            ("Database", "database", child),
            ("DatabaseInstance", "instance", instance_fields(json!({}))),
        ];
        let manifests: Vec<_> = parts
            .iter()
            .map(|(_, part, fields)| world.body(&name(part), fields.clone(), extra.clone()))
            .collect();
        let objects = parts
            .iter()
            .zip(&manifests)
            .map(|((kind, part, _), body)| world.home.sibling(kind, &name(part)).apply(body.clone()));
        let app = Self { objects: objects.collect(), manifests, stem };
        app.objects.iter().for_each(|object| drop(object.ready()));
        app
    }

    fn part(&self, part: &str) -> &Object {
        self.objects.iter().find(|object| object.name.ends_with(part)).expect("a part")
    }

    fn outside(&self, world: &World) -> Value {
        let ids = |call| {
            Garage::shared().listed(call, &self.stem).iter().map(|it| it["id"].clone()).collect::<Value>()
        };
        json!([ids("ListBuckets"), ids("ListKeys"), world.sql().names("")])
    }
}

/// Loses the cluster's objects while the provider is away, and brings back what `restored` gives for each.
fn drill(world: &World, restored: impl Fn(Value, &Value) -> Value) {
    let mut app = App::new(world, &json!({}));
    let first = app.part("key").external_name();
    app.manifests[1]["metadata"] = json!({"annotations": {ROTATE: "1"}});
    switched(app.part("key").annotate(ROTATE, "1"), &first);
    switched(app.part("access"), &first);
    eventually("the old key to go", || Garage::shared().key(&first).map_or(Ok(()), |_| Err(())));
    app.part("key").shows("/status/atProvider/previousAccessKeyId", Value::Null);
    let (outside, keys, password) =
        (app.outside(world), app.part("access").data(), signs_in(app.part("generated")));
    S3(keys.clone()).put("precious", "data").unwrap();

    world.provider.process.kill();
    let backup: Vec<_> = app.objects.iter().map(Object::get).collect();
    for object in &app.objects {
        object.patch(json!({"metadata": {"finalizers": null}})).delete().until_gone();
        object.sibling("Secret", &object.name).until_gone();
    }
    world.provider.restart();
    for ((object, saved), manifest) in app.objects.iter().zip(backup).zip(&app.manifests) {
        object.apply(restored(saved, manifest));
    }
    app.objects.iter().for_each(|object| drop(object.ready()));
    assert_eq!((app.outside(world), app.part("access").data()), (outside, keys.clone()));
    assert_eq!(S3(keys).get("precious").unwrap(), "data");
    assert_eq!(signs_in(app.part("given")), "chosen");
    new_password(app.part("generated"), &password);
    psql(&app.part("instance").data(), "SELECT 1").unwrap();
}

#[test]
fn a_restore_from_a_backup_finds_everything_again() {
    let world = World::unpolled(Door::InProcess).with_sql();
    drill(&world, |saved, _| {
        let metadata = json!({"annotations": saved["metadata"]["annotations"], "finalizers": saved["metadata"]["finalizers"]});
        json!({"metadata": metadata, "spec": saved["spec"]})
    });
}

#[test]
fn a_rebuild_from_git_alone_finds_everything_again() {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.reconfigure(json!({"controlPlaneId": "prod"}));
    drill(&world, |_, manifest| manifest.clone());
}

#[test]
fn a_restored_secret_keeps_its_generated_password() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let (password, secret) = (signs_in(&instance), instance.sibling("Secret", "db"));
    let (saved, saved_secret) = (instance.get(), secret.get());
    instance.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).delete().until_gone();
    secret.delete().until_gone();
    secret.apply(json!({"type": saved_secret["type"], "data": saved_secret["data"]}));
    instance
        .apply(json!({"metadata": {"annotations": saved["metadata"]["annotations"]}, "spec": saved["spec"]}));
    assert_eq!(signs_in(&instance), password);
    assert_eq!(secret.get()["metadata"]["ownerReferences"][0]["uid"], instance.get()["metadata"]["uid"]);
}

#[test]
fn a_namespace_goes_with_all_that_it_made_once_its_bucket_may() {
    let world = World::new(Door::InProcess).with_sql();
    let mut spec = world.garage_config(None);
    json_patch::merge(&mut spec, &world.sql_config(None));
    let config = world.home.sibling("ProviderConfig", "mine").apply(json!({"spec": spec}));
    let app = App::new(&world, &own_config("mine"));
    S3(app.part("access").data()).put("precious", "data").unwrap();

    world.home.delete();
    assert_has(app.part("bucket").fails_with("DeletionBlocked"), "forceDestroy");
    app.part("instance").until_gone();
    assert!(config.find().is_some() && world.credentials().find().is_some());

    app.part("bucket").set(json!({"forceDestroy": true}));
    world.home.until_gone();
    assert_eq!(app.outside(&world), json!([[], [], []]));
}
