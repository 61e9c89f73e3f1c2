//! Teams that share one config, and cannot reach each other's data.

use rig::{Garage, LocalSql, S3, eventually, psql};
use serde_json::{Value, json};

use crate::{
    configs::own_config,
    keys::{Trio, permissions},
    ownership::named,
    support::{Door, Object, PROVIDER_WITH_NAMESPACES, Setup, World, assert_has, instance_fields},
};

const ALLOWED: &str = "stowage.crossplane.io/allowed-namespaces";

fn reference(target: &Object) -> Value {
    json!({"name": target.name, "namespace": target.namespace})
}

#[test]
fn a_grant_across_namespaces_lasts_exactly_as_long_as_the_owners_consent() {
    let world = World::unpolled(Door::InProcess);
    // The guest's namespace is a prefix of the owner's.
    let near_miss = json!({"metadata": {"annotations": {ALLOWED: format!("{}x", world.home.name)}}});
    let bucket = world.make_in(&world.away, "Bucket", "shared", json!({}), near_miss);
    bucket.ready();
    let key = world.make("AccessKey", "key", json!({})).external_name();
    world.forget_calls();
    let fields = json!({"bucketRef": reference(&bucket), "accessKeyRef": {"name": "key"}, "permissions": {"write": true}});
    let access = world.make("BucketAccess", "guest", fields);
    assert_has(access.fails_with("NotAllowed"), ALLOWED);
    access.event("CannotResolveResourceReferences");
    assert!(world.garage.calls().is_empty());
    assert_eq!(world.kube.writes().len(), 2, "one status and one event");

    bucket.annotate(ALLOWED, format!(" other , {},", world.home.name));
    access.ready();
    S3(access.data()).put("note", "from the guest").unwrap();
    assert_has(
        access.set(json!({"permissions": {"owner": true}})).fails_with("NotAllowed"),
        "never includes owner",
    );
    access.set(json!({"permissions": {"owner": false}})).ready();

    access.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    bucket.annotate(ALLOWED, Value::Null);
    eventually("the revocation", || Some(permissions(&key)).filter(Value::is_null).ok_or(()));
    access.annotate("crossplane.io/paused", Value::Null).fails_with("NotAllowed");
    access.delete().until_gone();
}

#[test]
fn a_guests_database_is_frozen_on_withdrawal_and_released_with_its_data() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    instance.annotate(ALLOWED, "*");
    let fields = json!({"instanceRef": reference(&instance)});
    let database = world.make_in(&world.away, "Database", "guest", fields, json!({}));
    database.ready();
    instance.annotate(ALLOWED, Value::Null);
    database.fails_with("NotAllowed");
    database.delete().until_gone();
    assert_eq!(world.sql().names(&format!("/{}/databases", instance.external_name())), ["guest", "postgres"]);
}

/// A victim with one of each kind, and a thief in the other namespace who has a key of its own.
struct Heist {
    world: World,
    victim: Trio,
    instance: Object,
}

impl Heist {
    fn new() -> Self {
        let world = World::unpolled(Door::InProcess).with_sql();
        world.reconfigure(json!({"allowAdoption": true}));
        let (victim, instance) = (Trio::new(&world, "victim", json!({})), world.instance("db", json!({})));
        let own_key = world.make_in(&world.away, "AccessKey", "own", json!({}), json!({}));
        let own_bucket = world.make_in(&world.away, "Bucket", "own-bucket", json!({}), json!({}));
        let children = [
            world.child("Database", "shop", &instance, json!({})),
            world.child("User", "app", &instance, json!({})),
        ];
        children.iter().chain([&victim.access, &own_key, &own_bucket]).for_each(|it| drop(it.ready()));
        world.forget_calls();
        Self { world, victim, instance }
    }

    /// The attempt gets `reason` and no Secret. With a forged finalizer and status, deleting it deletes nothing.
    #[track_caller]
    fn fails(&self, reason: &str, kind: &'static str, fields: Value, mut extra: Value, status: Value) {
        extra["metadata"]["finalizers"] = json!(["finalizer.managedresource.crossplane.io"]);
        extra["metadata"]["annotations"]["crossplane.io/paused"] = "true".into();
        let attempt = self.world.make_in(&self.world.away, kind, "attempt", fields, extra);
        attempt.fails_with("ReconcilePaused");
        attempt.try_patch("/status", &json!({"status": status})).expect("a status can be forged");
        attempt.annotate("crossplane.io/paused", Value::Null).fails_with(reason);
        assert!(attempt.data().is_empty(), "{kind}");
        attempt.delete().until_gone();
        let writes: Vec<_> = self.world.proxies()[1..].iter().flat_map(|proxy| proxy.writes()).collect();
        assert!(writes.is_empty(), "{kind}: {writes:#?}");
    }

    #[track_caller]
    fn is_denied(&self, kind: &'static str, fields: Value, extra: Value) {
        self.fails("NotAllowed", kind, fields, extra, json!({}));
    }
}

fn grant(mut fields: Value) -> Value {
    fields["permissions"] = json!({"read": true});
    fields
}

#[test]
fn not_by_an_external_name_nor_one_shaped_like_a_mark() {
    let heist = Heist::new();
    let Heist { victim, instance, .. } = &heist;
    for object in [&victim.bucket, &victim.key, instance] {
        heist.fails("Conflict", object.kind, json!({}), named(&object.external_name()), json!({}));
    }
    let next_key = format!("{}1", &victim.key.external_name()[..25]);
    heist.fails("Conflict", "AccessKey", json!({}), named(&next_key), json!({}));
    let lookalike = |object: &Object| named(&format!("x{}", object.external_name()));
    heist.fails("InvalidSpec", "Bucket", json!({}), lookalike(&victim.bucket), json!({}));
    heist.fails(
        "InvalidSpec",
        "DatabaseInstance",
        instance_fields(json!({})),
        lookalike(instance),
        json!({}),
    );
}

#[test]
fn not_by_a_raw_name_a_reference_or_a_replica() {
    let heist = Heist::new();
    let Heist { victim, instance, .. } = &heist;
    let (bucket, key, name) =
        (victim.bucket.external_name(), victim.key.external_name(), instance.external_name());
    victim.key.annotate(ALLOWED, "*");
    for fields in [
        json!({"bucket": bucket, "accessKeyRef": {"name": "own"}}),
        json!({"bucket": bucket, "accessKeyId": key}),
        json!({"bucketRef": {"name": "own-bucket"}, "accessKeyId": key}),
        json!({"bucketRef": {"name": "own-bucket"}, "accessKeyRef": reference(&victim.key)}),
    ] {
        heist.is_denied("BucketAccess", grant(fields), json!({}));
    }
    heist.is_denied("Database", json!({"instance": name}), named("shop"));
    heist.is_denied("User", json!({"instance": name}), named("app"));
    heist.is_denied("User", json!({"instanceRef": reference(instance)}), named("app"));
    heist.is_denied("DatabaseInstance", json!({"masterInstanceName": name}), json!({}));
    // Sharing it has the owner's resource label it, which must not be taken for the thief's write.
    instance.annotate(ALLOWED, "*");
    let label = || heist.world.sql().settings(&name)["userLabels"]["stowage-shared"].take();
    rig::eventually("its label", || label().is_string().then_some(()).ok_or(()));
    heist.world.forget_calls();
    heist.is_denied("DatabaseInstance", json!({"masterInstanceRef": reference(instance)}), json!({}));
}

#[test]
fn not_by_a_forged_status() {
    let heist = Heist::new();
    let Heist { victim, instance, world } = &heist;
    let status_of = |object: &Object| object.get()["status"].take();
    for object in [&victim.bucket, &victim.key, instance] {
        heist.fails("Conflict", object.kind, json!({}), named(&object.external_name()), status_of(object));
    }
    let dangling = grant(json!({"bucketRef": {"name": "none"}, "accessKeyRef": {"name": "none"}}));
    heist.fails("WaitingForReference", "BucketAccess", dangling, json!({}), status_of(&victim.access));
    for (kind, name) in [("Database", "shop"), ("User", "app")] {
        let status = status_of(&world.home.sibling(kind, name));
        heist.fails(
            "WaitingForReference",
            kind,
            json!({"instanceRef": {"name": "none"}}),
            named(name),
            status,
        );
    }
}

#[test]
fn not_by_a_decoy_under_the_thiefs_own_config() {
    let heist = Heist::new();
    let Heist { victim, instance, world } = &heist;
    // The thief's own back ends hold objects of the same names, so the decoys turn Ready.
    let (garage, sql) = (Garage::start(), LocalSql::start(env!("CARGO_BIN_EXE_stowage-localsql"), &[]));
    let (bucket, name) = (victim.bucket.external_name(), instance.external_name());
    let mut spec = world.garage_config(None);
    json_patch::merge(&mut spec, &world.sql_config(None));
    json_patch::merge(
        &mut spec,
        &json!({"allowAdoption": true, "garage": {"endpoint": garage.admin.url}, "sql": {"endpoint": sql.url}}),
    );
    world
        .away
        .sibling("Secret", "credentials")
        .apply(json!({"stringData": {"garage": garage.admin.token, "sql": sql.credentials(&sql.url)}}));
    world.away.sibling("ProviderConfig", "mine").apply(json!({"spec": spec}));
    let mut body = instance_fields(json!({}));
    body["name"] = name.clone().into();
    sql.project("acme").operate("POST", "/instances", &body).unwrap();
    let decoy = |kind, name: &str| {
        let mut extra = own_config("mine");
        json_patch::merge(&mut extra, &named(name));
        world.make_in(&world.away, kind, &format!("decoy-{}", kind.len()), json!({}), extra)
    };
    let instance_decoy = decoy("DatabaseInstance", &name);
    instance_decoy.ready();
    heist.is_denied("User", json!({"instanceRef": {"name": instance_decoy.name}}), named("app"));

    // A bucket's name carries its mark, so this decoy must have its readiness forged.
    garage.post("CreateBucket", &json!({"globalAlias": bucket})).success();
    let bucket_decoy = decoy("Bucket", &bucket);
    bucket_decoy.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    let mut forged = victim.bucket.get()["status"].take();
    forged["conditions"].as_array_mut().unwrap().retain(|it| it["type"] == "Ready");
    bucket_decoy.try_patch("/status", &json!({"status": forged})).unwrap();
    let fields = grant(json!({"bucketRef": {"name": bucket_decoy.name}, "accessKeyRef": {"name": "own"}}));
    heist.is_denied("BucketAccess", fields, json!({}));
    psql(&world.home.sibling("User", "app").data(), "SELECT 1").unwrap();
}

#[test]
fn not_by_a_secret_in_another_namespace() {
    let world = World::unpolled(Door::InProcess);
    let secret = json!({"name": "credentials", "key": "garage", "namespace": world.home.name});
    assert_has(
        world.refusal("User", json!({"instance": "db", "passwordSecretRef": secret})),
        "passwordSecretRef.namespace",
    );
    let elsewhere = json!({"spec": {"writeConnectionSecretToRef": {"namespace": world.home.name}}});
    assert!(
        world.away.sibling("Bucket", "b").try_apply(world.body("credentials", json!({}), elsewhere)).is_err()
    );
}

#[test]
fn a_namespace_selector_admits_by_label_and_fails_closed() {
    let selector = json!({"namespaceSelector": {"matchLabels": {"storage": "yes"}}});
    let blind = World::unpolled(Door::InProcess);
    blind.reconfigure(selector.clone());
    assert_has(blind.make("Bucket", "photos", json!({})).fails_with("Forbidden"), "resources: [namespaces]");

    let world =
        Setup { user: PROVIDER_WITH_NAMESPACES, ..Setup::unpolled(Door::InProcess) }.start().configured();
    world.reconfigure(selector);
    let bucket = world.make("Bucket", "photos", json!({}));
    assert_has(bucket.fails_with("NotAllowed"), "does not select this namespace");
    let label = |value: Value| world.home.patch(json!({"metadata": {"labels": {"storage": value}}}));
    label("yes".into());
    let name = bucket.external_name();
    label(Value::Null);
    bucket.fails_with("NotAllowed");
    bucket.delete().until_gone();
    assert_eq!(Garage::shared().bucket(&name), None);
    assert!(blind.garage.calls().is_empty());
}

#[test]
fn a_bucket_that_is_to_be_kept_stays_when_its_namespace_is_no_longer_selected() {
    let world =
        Setup { user: PROVIDER_WITH_NAMESPACES, ..Setup::unpolled(Door::InProcess) }.start().configured();
    let shared_and_kept = json!({
        "metadata": {"annotations": {"stowage.crossplane.io/allowed-namespaces": "*"}},
        "spec": {"managementPolicies": ["Observe", "Create", "Update"]},
    });
    let bucket = world.make_with("Bucket", "photos", json!({}), shared_and_kept);
    let name = bucket.external_name();
    world.reconfigure(json!({"namespaceSelector": {"matchLabels": {"storage": "yes"}}}));
    bucket.fails_with("NotAllowed");
    bucket.delete().until_gone();
    assert!(Garage::shared().bucket(&name).is_some());
}
