//! What wakes a resource, and whose turn comes first. Order is counted in other resources' polls, never timed.

use std::time::Duration;

use rig::{Fault, Garage, eventually};
use serde_json::{Value, json};

use crate::{
    buckets::outside,
    database_users::{Site, access, is_denied},
    keys::{ROTATE, Trio, switched},
    maintenance::await_silence,
    ownership::named,
    support::{Door, Object, POSTGRES, Setup, World, assert_has},
};

const CROWD: usize = 60;

/// So many buckets that a poll waits a minute for its turn.
fn crowded() -> World {
    let world = Setup { poll: "2s", poll_rate: 1, ..Setup::default() }.start().configured();
    let crowd: Vec<Object> =
        (0..CROWD).map(|it| world.make("Bucket", &format!("crowd-{it}"), json!({}))).collect();
    crowd.iter().for_each(|bucket| drop(bucket.ready()));
    world
}

/// `act` must be over before the queue of polls has gone round.
#[track_caller]
fn assert_goes_first(world: &World, act: impl FnOnce()) {
    world.forget_calls();
    act();
    let polls = world.garage.calls().iter().filter(|call| call.path.contains("crowd-")).count();
    assert!(polls < CROWD * 2 / 3, "it waited for {polls} polls");
}

#[test]
fn an_edit_that_meets_an_outage_still_goes_before_the_polls() {
    let world = crowded();
    let bucket = world.make("Bucket", "edited", json!({}));
    let name = bucket.external_name();
    world.await_reads(3);
    assert_goes_first(&world, || {
        world.garage.intercept(|call| call.is_write().then(|| Fault::Refuse(503, String::new())));
        bucket.set(json!({"quotas": {"maxObjects": 1}}));
        eventually("four tries", || world.garage.writes().get(3).cloned().ok_or(()));
        world.garage.heal();
        outside(&name, "/quotas/maxObjects", 1);
    });
}

#[test]
fn an_annotation_changed_during_a_restart_goes_before_the_polls_and_so_does_what_follows_from_it() {
    let world = crowded();
    let trio = Trio::new(&world, "last", json!({}));
    let old = trio.s3().0["AWS_ACCESS_KEY_ID"].clone();
    world.provider.process.kill();
    // Wherever the queue starts, one of these is near its end.
    let edited = [1, 25, 37, 49, 9].map(|it| world.home.sibling("Bucket", &format!("crowd-{it}")));
    edited.iter().for_each(|bucket| _ = bucket.annotate("crossplane.io/reconcile-requested-at", "now"));
    assert_goes_first(&world, || {
        world.provider.restart();
        edited.iter().for_each(|bucket| drop(bucket.shows("/status/lastHandledReconcileAt", "now")));
        trio.key.annotate(ROTATE, "1");
        switched(&trio.access, &old);
    });
}

#[test]
fn a_denial_by_the_back_ends_state_ends_when_that_state_does() {
    let world = World::unpolled(Door::InProcess);
    world.reconfigure(json!({"allowAdoption": true}));
    let consent = json!({"metadata": {"annotations": {"stowage.crossplane.io/allowed-namespaces": "*"}}});
    world.make_in(&world.away, "Bucket", "shared", json!({}), consent).ready();
    let key = Garage::shared().post("CreateKey", &json!({"name": "by hand"})).success()["accessKeyId"].take();
    let bucket = json!({"name": "shared", "namespace": world.away.name});
    let access = world.make(
        "BucketAccess",
        "guest",
        json!({"bucketRef": bucket, "accessKeyId": key, "permissions": {"read": true}}),
    );
    assert_has(access.fails_with("NotAllowed"), "has no owner's mark");
    world.make_with("AccessKey", "adopter", json!({}), named(key.as_str().unwrap()));
    access.ready();
}

#[test]
fn a_secret_whose_version_has_gone_back_is_read_once() {
    let world = World::new(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({}));
    bucket.ready();
    // As after a restore of etcd: each read gives a version below one that has been heard of.
    let is_read = |call: &rig::Call| !call.is_write() && call.path.contains("/secrets/credentials");
    let go_back = |secret: &mut Value| secret["metadata"]["resourceVersion"] = "1".into();
    world.kube.intercept(move |call| is_read(call).then(|| Fault::Rewrite(Box::new(go_back))));
    world.forget_calls();
    world.credentials().annotate("example.com/touched", "yes");
    let reads = || world.kube.calls().into_iter().filter(is_read).count();
    eventually("a read", || if reads() > 0 { Ok(()) } else { Err(()) });
    world.await_reads(8);
    assert_eq!(reads(), 1);

    world.credentials().patch(json!({"stringData": {"garage": "wrong"}}));
    bucket.fails_with("Forbidden");
}

#[test]
fn a_confined_user_is_woken_by_a_new_database_on_its_instance_and_by_no_other() {
    let site = Site::unpolled(POSTGRES);
    let (world, proxy) = (&site.world, &site.world.sql().proxy);
    let other = world.instance("other", json!({}));
    let user = site.user("app", access(&[("orders", "Owner")]));
    other.ready();
    let reads_of_users_during = |act: &dyn Fn()| {
        await_silence(proxy, Duration::from_millis(500));
        world.forget_calls();
        act();
        await_silence(proxy, Duration::from_millis(500));
        proxy.calls().iter().filter(|call| call.path.contains("/users")).count()
    };
    let edit = json!({"spec": {"managementPolicies": ["Observe", "Create", "Update"]}});
    let by_an_edit =
        reads_of_users_during(&|| _ = user.sibling("Database", "hr").patch(edit.clone()).ready());
    let by_another_instance =
        reads_of_users_during(&|| _ = world.child("Database", "elsewhere", &other, json!({})).ready());
    assert_eq!((by_an_edit, by_another_instance), (0, 0));

    let by_its_own = reads_of_users_during(&|| {
        world.child("Database", "new", &site.instance, json!({})).ready();
        eventually("the new database to be closed", || is_denied(&user, "new", "SELECT 1"));
    });
    assert!(by_its_own > 0, "a pass of the User is no longer counted");
}
