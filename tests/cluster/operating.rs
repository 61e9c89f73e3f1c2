//! Skew, shards, failover, `--read-only`, metrics, and outages.

use rig::{Fault, Garage, Proxy, eventually};
use serde_json::{Value, json};

use crate::{
    buckets::{by_hand, outside},
    commands::{run, run_as},
    configs::own_config,
    support::{Door, GROUPS, Setup, World, assert_has, bare_cluster, crds, shared_cluster},
};

fn metrics(world: &World) -> String {
    world.provider.metrics.get("/metrics").success().as_str().expect("text").into()
}

#[test]
fn a_missing_and_a_stale_crd_are_each_named_and_the_rest_is_served() {
    let cluster = bare_cluster();
    cluster.install_crds(&crds());
    let path = |name| {
        format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}.stowage.m.crossplane.io")
    };
    cluster.api.send("DELETE", &path("users.sql"), "application/json", None).success();
    let fields = [
        "spec/properties/forProvider/properties/website",
        // The released CRDs prune what they do not know.
        "spec/properties/forProvider/x-kubernetes-preserve-unknown-fields",
        "status/properties/atProvider/properties/bytes",
        "status/properties/managedPaths",
    ];
    let removals: Value = fields.iter().map(|it| json!({"op": "remove", "path": format!("/spec/versions/0/schema/openAPIV3Schema/properties/{it}")})).collect();
    cluster
        .api
        .send("PATCH", &path("buckets.garage"), "application/json-patch+json", Some(removals.to_string()))
        .success();
    eventually("the CRD to go", || cluster.api.get(&path("users.sql")).ok().map_or(Ok(()), Err));

    let world = Setup { cluster: Some(cluster), ..Setup::default() }.start().configured_while_running();
    let bucket = world.make("Bucket", "photos", json!({"quotas": {"maxObjects": 1}}));
    by_hand(
        &bucket.external_name(),
        "UpdateBucket",
        json!({"websiteAccess": {"enabled": true, "indexDocument": "i"}}),
    );
    bucket.shows("/status/atProvider/website/enabled", true);
    world.config.shows("/status/users", 1);
    world.assert_quiet();
    let (stale, missing) =
        ("is stale: it lacks spec.forProvider.website, status.atProvider.bytes", "is missing");
    for part in [stale, missing] {
        eventually(part, || {
            (world.provider.process.log().matches(part).count() == 1).then_some(()).ok_or(())
        });
    }
    assert_has(
        metrics(&world),
        r#"stowage_crd_skew{crd="users.sql.stowage.m.crossplane.io",problem="missing"} 1"#,
    );

    let token = Garage::shared()
        .post("CreateAdminToken", &json!({"name": "narrow", "scope": ["GetBucketInfo", "CreateBucket"]}))
        .success();
    world.credentials().patch(json!({"stringData": {"garage": token["secretToken"]}}));
    let check = run(&world, &["check"], "");
    assert_eq!((check.code, check.out.matches("FAIL").count()), (1, 3), "{}", check.out);
    [stale, missing, "lacks the scopes ListBuckets, UpdateBucket", "ok    RBAC secrets"]
        .iter()
        .for_each(|part| assert_has(&check.out, part));
}

#[test]
fn a_shard_needs_only_its_own_roles_and_leaves_other_namespaces_alone() {
    let (neighbour, cluster) = (World::unpolled(Door::InProcess), shared_cluster());
    // With no right at all it would not be ready, and its namespace has no name yet.
    let backups = json!([{"apiGroups": [GROUPS[2]], "resources": ["backups"], "verbs": ["list", "watch"]}]);
    cluster.grant("shard-backups", None, &["shard"], &backups);
    let world = Setup { user: "shard", ..Setup::default() }.start();
    let check = || {
        run_as(&world, "shard", &Proxy::to(&cluster.api.url), &["check", "--namespace", &world.home.name], "")
    };
    assert_has(check().out, r#"add the rule {apiGroups: [""], resources: [events], verbs: [create]}"#);
    let read = ["get", "list", "watch"];
    let namespaced = json!([
        {"apiGroups": GROUPS, "resources": ["*"], "verbs": ["get", "list", "watch", "patch"]},
        {"apiGroups": [""], "resources": ["secrets", "events"], "verbs": ["get", "list", "watch", "create", "patch"]},
    ]);
    cluster.grant("shard", Some(&world.home.name), &["shard"], &namespaced);
    let world = world.configured_while_running();
    world.config.patch(json!({"spec": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": world.home.name}}}}));
    let bucket = world.make("Bucket", "photos", json!({}));
    assert_has(bucket.fails_with("Forbidden"), "clusterproviderconfigs");

    cluster.grant(
        "shard",
        None,
        &["shard"],
        &json!([{"apiGroups": [GROUPS[0]], "resources": ["clusterproviderconfigs"], "verbs": read}]),
    );
    bucket.until("name the missing right", |it| it["status"].to_string().contains("may not read namespaces"));
    cluster.grant(
        "shard-namespaces",
        None,
        &["shard"],
        &json!([{"apiGroups": [""], "resources": ["namespaces"], "verbs": read}]),
    );
    bucket.ready();
    neighbour.make("Bucket", "photos", json!({})).ready();
    assert_eq!(world.provider.process.log().matches("could not be checked").count(), 1);
    for world in [&world, &neighbour] {
        assert!(
            world
                .kube
                .writes()
                .iter()
                .all(|call| call.path.contains(&format!("/namespaces/{}/", world.home.name)))
        );
        assert_eq!(world.garage.writes().len(), 1);
    }
}

#[test]
fn a_leader_killed_in_mid_create_is_replaced_and_one_that_is_cut_off_stops() {
    let world =
        Setup { flags: vec!["--leader-election", "--lease-seconds=10"], ..Setup::unpolled(Door::InProcess) }
            .start()
            .configured_while_running();
    world.make("Bucket", "first", json!({})).ready();
    let line = Proxy::to(&world.home.cluster.api.url);
    let standby = world.another_provider(&line, &[]);
    let (leader, name) = (world.provider.clone(), world.unique("contested"));
    world.garage.intercept(move |call| {
        call.path.contains("CreateBucket").then(|| leader.process.kill());
        None
    });
    eventually("the standby to look", || {
        line.calls().into_iter().find(|call| call.path.contains("leases")).ok_or(())
    });
    assert!(line.writes().is_empty());
    let bucket = world.make("Bucket", &name, json!({"nameOverride": name}));
    assert_eq!(bucket.external_name(), name);
    assert!(world.provider.process.exit_status().is_some());
    assert_eq!(Garage::shared().listed("ListBuckets", &name).len(), 1);

    line.intercept(|call| call.path.contains("leases").then_some(Fault::Hang));
    assert!(!eventually("it to stop", || standby.process.exit_status().ok_or(())).success());
    assert_has(standby.process.log(), "stopped writing");
}

#[test]
fn read_only_reports_drift_and_changes_nothing() {
    let world = World::new(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({"quotas": {"maxObjects": 1}}));
    let name = bucket.external_name();
    assert!(world.provider.process.terminate().success());
    let watcher = world.another_provider(&world.kube, &["--read-only"]);
    world.forget_calls();
    by_hand(&name, "UpdateBucket", json!({"quotas": {"maxObjects": 2}}));
    bucket.shows("/status/drift", json!(["quotas.maxObjects: 2 -> 1"]));
    let gvk = r#"{gvk="garage.stowage.m.crossplane.io/v1beta1, Kind=Bucket"} 1"#;
    for series in [
        "stowage_drifted_resources",
        "crossplane_managed_resource_exists",
        "crossplane_managed_resource_ready",
    ] {
        let scrape = || watcher.metrics.get("/metrics").success().as_str().unwrap_or_default().to_owned();
        eventually(series, || {
            Some(scrape()).filter(|text| text.contains(&format!("{series}{gvk}"))).ok_or_else(scrape)
        });
    }
    world.make("Bucket", "new", json!({})).fails_with("ReconcileError");
    assert_has(bucket.delete().fails_with("DeletionBlocked"), "--read-only");
    assert_has(crate::grpc::call(&watcher, "Delete", &json!({})).unwrap_err(), "--read-only");
    assert!(world.garage.writes().is_empty());
}

#[test]
fn a_back_end_that_hangs_holds_up_no_other() {
    let world = World::unpolled(Door::InProcess);
    let dead = Proxy::to(&Garage::shared().admin.url);
    dead.intercept(|_| Some(Fault::Hang));
    let mut spec = world.garage_config(None);
    spec["garage"]["endpoint"] = dead.url.clone().into();
    world.home.sibling("ProviderConfig", "dead").apply(json!({"spec": spec}));
    world.provider.restart();
    let stuck: Vec<_> = (0..12)
        .map(|it| world.make_with("Bucket", &format!("stuck-{it}"), json!({}), own_config("dead")))
        .collect();
    world.make("Bucket", "alive", json!({})).ready();
    assert!(stuck.iter().all(|it| it.get()["status"]["conditions"].is_null()), "they still hang");
    dead.heal();
    dead.cut_connections();
    stuck.iter().for_each(|it| drop(it.ready()));
}

#[test]
fn an_api_server_restart_and_an_expired_watch_lose_no_edit() {
    let cluster = bare_cluster();
    cluster.install_crds(&crds());
    let world = Setup { cluster: Some(cluster), ..Setup::unpolled(Door::InProcess) }.start().configured();
    let bucket = world.make("Bucket", "photos", json!({}));
    let name = bucket.external_name();
    cluster.apiserver.restart();
    eventually("the API server", || {
        bucket.try_patch("", &json!({"spec": {"forProvider": {"quotas": {"maxObjects": 1}}}}))
    });
    outside(&name, "/quotas/maxObjects", 1);

    let expired = json!({"type": "ERROR", "object": {"kind": "Status", "status": "Failure", "reason": "Expired", "message": "too old", "code": 410}});
    world.kube.intercept(move |call| call.is_watch().then(|| Fault::Refuse(200, format!("{expired}\n"))));
    world.kube.cut_connections();
    bucket.set(json!({"quotas": {"maxObjects": 2}}));
    outside(&name, "/quotas/maxObjects", 2);
}

#[test]
fn a_garage_without_a_quorum_makes_and_releases_nothing_and_recovers() {
    let (world, nodes) = (World::new(Door::InProcess), Garage::start_nodes(3));
    world.credentials().patch(json!({"stringData": {"garage": nodes[0].admin.token}}));
    world.reconfigure(json!({"garage": {"endpoint": nodes[0].admin.url}}));
    let doomed = world.make("Bucket", "doomed", json!({}));
    doomed.ready();
    nodes[1..].iter().for_each(|node| node.process.kill());
    let wanted = [
        world.make("Bucket", "wanted", json!({"nameOverride": "wanted"})),
        world.make("AccessKey", "key", json!({})),
    ];
    wanted.iter().chain([doomed.delete()]).for_each(|object| drop(object.fails_with("ReconcileError")));

    nodes[1..].iter().for_each(|node| node.process.restart());
    nodes[1..].iter().for_each(|node| nodes[0].reconnect(node));
    doomed.until_gone();
    wanted.iter().for_each(|object| drop(object.ready()));
    assert_eq!(["wanted", "doomed"].map(|name| nodes[0].listed("ListBuckets", name).len()), [1, 0]);
    assert_eq!(nodes[0].listed("ListKeys", "key-").len(), 1);
}
