//! garage-operator and garage-storage-controller.

use rig::{Call, Garage, S3};
use serde_json::{Value, json};

use super::{
    OldSecret, adopting, apply_until_plan_is_empty, assert_made_again, convert, move_in, outside_writes,
    with_all_policies,
};
use crate::{
    commands::run,
    support::{Door, World, assert_has},
};

/// A bucket, and a key that may read and write it. Gives the key's id and secret.
fn make_outside(bucket: &str, key_name: &str) -> [String; 2] {
    let garage = Garage::shared();
    let created = garage.post("CreateBucket", &json!({"globalAlias": bucket})).success();
    let id = created["id"].as_str().unwrap();
    garage.post(&format!("UpdateBucket?id={id}"), &json!({"quotas": {"maxSize": 1 << 30}})).success();
    let key = garage.post("CreateKey", &json!({"name": key_name})).success();
    let permissions = json!({"read": true, "write": true});
    let grant = json!({"bucketId": id, "accessKeyId": key["accessKeyId"], "permissions": permissions});
    garage.post("AllowBucketKey", &grant).success();
    ["accessKeyId", "secretAccessKey"].map(|field| key[field].as_str().unwrap().into())
}

fn assert_round_trip(old: &OldSecret, bucket: &str) {
    let secret = old.secret.data();
    let environment = [
        ("AWS_ACCESS_KEY_ID", secret["access-key-id"].as_str()),
        ("AWS_SECRET_ACCESS_KEY", &secret["secret-access-key"]),
        ("AWS_ENDPOINT_URL", secret.get("endpoint").unwrap_or(&Garage::shared().s3_url)),
        ("AWS_REGION", secret.get("region").map_or("garage", String::as_str)),
        ("BUCKET_NAME", bucket),
    ];
    let s3 = S3(environment.map(|(key, value)| (key.into(), value.into())).into());
    s3.put("note", "kept").unwrap();
    assert_eq!(s3.get("note").unwrap(), "kept");
}

/// The bucket has gained an alias, and the key's name a suffix.
#[track_caller]
fn assert_only_marked(writes: &[Call], key_name: &str) {
    let to = |endpoint| writes.iter().find(|it| it.path.starts_with(endpoint));
    let (Some(_), Some(rename), 2) = (to("/v2/AddBucketAlias"), to("/v2/UpdateKey"), writes.len()) else {
        panic!("{writes:#?}")
    };
    let name = rename.body["name"].as_str().unwrap();
    assert!(name.starts_with(&format!("{key_name} ")), "{name}");
    assert_eq!(rename.body, json!({"name": name}));
}

fn stream(documents: &[Value]) -> String {
    documents.iter().map(|it| format!("---\n{it}\n")).collect()
}

fn of_operator(kind: &str, namespace: &str, name: &str, mut spec: Value) -> Value {
    spec["clusterRef"] = json!({"name": "garage", "namespace": "storage"});
    let metadata = json!({"name": name, "namespace": namespace});
    json!({"apiVersion": "garage.rajsingh.info/v1beta1", "kind": kind, "metadata": metadata, "spec": spec})
}

#[test]
fn from_garage_operator() {
    let world = adopting(World::new(Door::InProcess));
    let (name, home, url) = (world.unique("photos"), &world.home.name, &Garage::shared().s3_url);
    let [id, secret] = make_outside(&name, "web");
    let odd = "on\u{2028}${x}: $5\n# y";
    let data = json!({
        "access-key-id": id, "secret-access-key": secret, "bucket": name, "region": "garage", "odd": odd, "flag": "y",
        "endpoint": url, "host": url.trim_start_matches("http://"), "scheme": "http",
        "credentials": format!("[default]\naws_access_key_id={id}\naws_secret_access_key={secret}\n"),
    });
    let old = OldSecret::new(&world.home, "web-s3", "Opaque", data).hand_over("AccessKey/web");
    let bucket =
        json!({"quotas": {"maxSize": "1Gi"}, "keyPermissions": [{"keyRef": {"name": "web"}, "write": true}]});
    let key = json!({
        "bucketPermissions": [{"bucketRef": {"name": name}, "read": true}],
        "secretTemplate": {
            "name": "web-s3", "includeBucketName": true, "includeCredentialsFile": true,
            "additionalData": {"odd": odd, "flag": "y"},
        },
    });
    let mut key = of_operator("GarageKey", home, "web", key);
    key["status"] = json!({"accessKeyId": id});
    let theirs = stream(&[of_operator("GarageBucket", home, &name, bucket), key]);

    assert_only_marked(&move_in(&world, &theirs, &[&old], || assert_round_trip(&old, &name)), "web");
    let templated =
        ["access-key-id", "secret-access-key", "endpoint", "region", "bucket", "credentials", "odd", "flag"];
    assert_made_again(&old, &templated);
}

#[test]
fn a_key_in_another_namespace_keeps_its_access() {
    let world = adopting(World::new(Door::InProcess));
    let name = world.unique("shared");
    let [id, secret] = make_outside(&name, "guest");
    let data = json!({"access-key-id": id, "secret-access-key": secret});
    let old = OldSecret::new(&world.away, "guest", "Opaque", data).hand_over("AccessKey/guest");
    let grant =
        json!({"bucketRef": {"name": name, "namespace": world.home.name}, "read": true, "write": true});
    let key =
        json!({"importKey": {"accessKeyId": id, "secretAccessKey": secret}, "bucketPermissions": [grant]});
    let bucket = of_operator("GarageBucket", &world.home.name, &name, json!({}));
    let ours = convert(&world, &stream(&[bucket, of_operator("GarageKey", &world.away.name, "guest", key)]));
    assert!(!ours.contains(&secret));

    let applied = world.home.cluster.kubectl_on(&["apply", "-o", "name"], &ours).unwrap();
    let access = applied.lines().last().and_then(|line| line.rsplit('/').next()).unwrap();
    world.away.sibling("BucketAccess", access).fails_with("NotAllowed");
    assert_round_trip(&old, &name);
    apply_until_plan_is_empty(&world, &with_all_policies(&ours));
    world.await_reads(6);
    assert_only_marked(&outside_writes(&world), "guest");
    assert_round_trip(&old, &name);
}

#[test]
fn the_takeover_of_a_shared_bucket_is_validated_and_planned_as_it_then_goes() {
    let world = adopting(World::new(Door::InProcess));
    let name = world.unique("backups");
    let [id, _] = make_outside(&name, "shop");
    let grant =
        json!({"bucketRef": {"name": name, "namespace": world.home.name}, "read": true, "write": true});
    let mut key = of_operator("GarageKey", &world.away.name, "shop", json!({"bucketPermissions": [grant]}));
    key["status"] = json!({"accessKeyId": id});
    let ours =
        convert(&world, &stream(&[of_operator("GarageBucket", &world.home.name, &name, json!({})), key]));
    let validated = run(&world, &["validate", "-f", "FILE"], &ours);

    let applied = world.home.cluster.kubectl_on(&["apply", "-o", "name"], &ours).unwrap();
    let access = applied.lines().last().and_then(|line| line.rsplit('/').next()).unwrap();
    world.home.sibling("Bucket", &name).ready();
    world.away.sibling("AccessKey", "shop").ready();
    world.away.sibling("BucketAccess", access).fails_with("NotAllowed");
    let taken_over = with_all_policies(&ours);
    let plans = [&["plan", "-f", "FILE"][..], &["plan", "--refresh", "-f", "FILE"]]
        .map(|it| run(&world, it, &taken_over));
    assert_eq!(
        [validated.code, plans[0].code, plans[1].code],
        [0, 1, 1],
        "{}{}",
        validated.out,
        plans[1].out
    );
    plans.iter().for_each(|plan| assert_has(&plan.out, &format!("{access} will be updated")));

    // The bucket's resource comes first in the output, and here it goes on only observing.
    let unrevocable = taken_over.replacen("- \"*\"", "- Observe", 1);
    for command in [&["validate", "-f", "FILE"][..], &["plan", "--refresh", "-f", "FILE"]] {
        assert_has(run(&world, command, &unrevocable).out, "could never revoke this grant");
    }
    apply_until_plan_is_empty(&world, &taken_over);
}

#[test]
fn from_garage_storage_controller() {
    let world = adopting(World::new(Door::InProcess));
    // Its names end in the start of the SHA-256 of the UID, which here is `abc`.
    let stem = world.unique("logs");
    let [name, key_name] =
        [&stem, &format!("{}-shipper", world.home.name)].map(|it| format!("{it}-ba7816bf8f01cfea"));
    let [id, secret] = make_outside(&name, &key_name);
    let data = json!({"access-key-id": id, "secret-access-key": secret});
    let old = OldSecret::new(&world.home, "shipper-s3", "Opaque", data).hand_over("AccessKey/shipper");
    let document = |kind: &str, name: &str, spec: Value, status: Value| {
        let (version, metadata) = ("garage.getclustered.net/v1alpha1", json!({"name": name, "uid": "abc"}));
        json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
    };
    let policy = json!({"bucket": "logs", "accessKey": "shipper", "permissions": {"read": true, "write": true, "owner": false}});
    let theirs = stream(&[
        document("Bucket", "logs", json!({"name": stem, "maxSize": "1Gi", "maxObjects": 0}), json!({})),
        document("AccessKey", "shipper", json!({"secretName": "shipper-s3"}), json!({"accessKeyId": id})),
        document("AccessPolicy", "ships", policy, json!({})),
    ]);

    assert_only_marked(&move_in(&world, &theirs, &[&old], || assert_round_trip(&old, &name)), &key_name);
    assert_made_again(&old, &["access-key-id", "secret-access-key"]);
}
