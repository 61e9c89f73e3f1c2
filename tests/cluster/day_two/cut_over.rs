//! A grant that is moved to another bucket.

use rig::{Fault, Garage, S3, eventually};
use serde_json::{Value, json};

use super::{grant_fields, items};
use crate::{
    access::{ALLOWED, LEAVING, lose_status},
    forecast::{REFRESH, assert_refused},
    keys::{Trio, permissions},
    support::{Door, Object, World, assert_has},
    sweep::{MISHAPS, with_mishap},
    undoing::annotated,
};

crate::through_both_doors!(the_old_bucket_is_revoked_only_once_the_secret_has_switched);

fn point_at<'a>(grant: &'a Object, bucket: &Object) -> &'a Object {
    grant.set(json!({"bucketRef": {"name": bucket.name, "namespace": bucket.namespace}}))
}

/// Waits until the key has a grant on exactly these.
#[track_caller]
fn await_grants(key: &Object, buckets: &[&Object]) {
    let mut wanted: Vec<_> =
        buckets.iter().map(|it| it.get()["status"]["atProvider"]["id"].to_string()).collect();
    wanted.sort();
    eventually("the grants", || {
        let key = Garage::shared().key(&key.external_name()).unwrap();
        let mut held: Vec<_> = items(&key["buckets"]).map(|it| it["id"].to_string()).collect();
        held.sort();
        if held == wanted { Ok(()) } else { Err(key["buckets"].clone()) }
    });
}

fn the_old_bucket_is_revoked_only_once_the_secret_has_switched(door: Door) {
    let world = World::unpolled(door);
    let trio = Trio::new(&world, "app", json!({}));
    let old = trio.s3();
    old.put("a", "old").unwrap();

    let new = world.home.sibling("Bucket", "new");
    point_at(&trio.access, &new).fails_with("WaitingForReference");
    assert_eq!((trio.access.data(), old.get("a").unwrap()), (old.0.clone(), "old".into()));

    world.kube.intercept(|call| {
        (call.is_write() && call.path.contains("/secrets/app")).then(|| Fault::Refuse(500, "{}".into()))
    });
    world.make("Bucket", "new", json!({})).ready();
    trio.access.fails_with("ReconcileError");
    await_grants(&trio.key, &[&trio.bucket, &new]);
    assert_eq!((trio.access.data(), old.get("a").unwrap()), (old.0.clone(), "old".into()));

    world.kube.heal();
    await_grants(&trio.key, &[&new]);
    assert_eq!(trio.s3().0["BUCKET_NAME"], new.external_name());
    assert_has(old.get("a").unwrap_err(), "403");

    point_at(&trio.access, &trio.bucket).ready();
    assert_eq!(items(&Garage::shared().key(&trio.key.external_name()).unwrap()["buckets"]).count(), 1);
    assert_eq!(trio.s3().get("a").unwrap(), "old");
}

#[test]
fn no_mishap_leaves_a_grant_or_an_alias_behind() {
    let world = World::new(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    let buckets = [world.make("Bucket", "second", json!({})), trio.bucket.clone()];
    trio.access.set(json!({"localAlias": "data"}));
    let s3 = trio.s3();
    for (index, step) in (0..12).step_by(2).enumerate() {
        let bucket = &buckets[index % 2];
        with_mishap(&world, Some((step, MISHAPS[index % 3])), || {
            point_at(&trio.access, bucket);
            await_grants(&trio.key, &[bucket]);
        });
        assert_eq!(trio.s3().0, s3.0);
        s3.put(&index.to_string(), "x").unwrap();
        let by_name = [("BUCKET_NAME".into(), bucket.external_name())];
        assert_eq!(
            S3(s3.0.clone().into_iter().chain(by_name).collect()).get(&index.to_string()).unwrap(),
            "x"
        );
    }
}

#[test]
fn an_edit_or_a_deletion_in_mid_cut_over_leaves_no_grant() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    let [second, third] = ["second", "third"].map(|name| world.make("Bucket", name, json!({})));
    [&second, &third].iter().for_each(|bucket| drop(bucket.ready()));
    trio.s3();
    // The second edit comes while the second bucket is being granted, so no pass finds the grant there.
    let (grant, next) = (trio.access.clone(), third.clone());
    world.garage.intercept(move |call| {
        call.path.contains("AllowBucketKey").then(|| point_at(&grant, &next)).map(|_| Fault::LoseReply)
    });
    world.kube.intercept(|call| {
        (call.is_write() && call.path.contains("/secrets/app")).then(|| Fault::Refuse(500, "{}".into()))
    });
    point_at(&trio.access, &second);
    await_grants(&trio.key, &[&trio.bucket, &second, &third]);
    world.kube.heal();
    trio.access.delete().until_gone();
    await_grants(&trio.key, &[]);
}

#[test]
fn a_status_that_is_lost_in_mid_cut_over_leaves_no_grant() {
    let world = World::unpolled(Door::InProcess);
    for step in ["Allow", "Deny"] {
        let name = step.to_lowercase();
        let trio = Trio::new(&world, &name, json!({}));
        let (old, new) = (trio.s3(), world.make("Bucket", &format!("{name}-new"), json!({})));
        world.garage.intercept(move |call| call.path.contains(step).then(|| Fault::Refuse(500, "{}".into())));
        point_at(&trio.access, &new).fails_with("ReconcileError");
        lose_status(&world, &trio.access);
        world.garage.heal();
        assert_eq!(trio.s3().0["BUCKET_NAME"], new.external_name());
        assert_has(old.put("a", "x").unwrap_err(), "403");
        trio.access.until("forget the old bucket", |it| it["metadata"]["annotations"][LEAVING].is_null());
    }
}

#[test]
fn a_status_that_is_lost_while_a_cut_over_waits_leaves_no_grant() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    trio.s3();
    point_at(&trio.access, &world.home.sibling("Bucket", "new")).fails_with("WaitingForReference");
    lose_status(&world, &trio.access);
    let new = world.make("Bucket", "new", json!({}));
    new.ready();
    await_grants(&trio.key, &[&new]);
}

#[test]
fn a_status_that_is_lost_while_garage_is_down_leaves_no_grant() {
    let world = World::unpolled(Door::InProcess);
    let (trio, new) = (Trio::new(&world, "app", json!({})), world.make("Bucket", "new", json!({})));
    trio.s3();
    new.ready();
    world.garage.intercept(|_| Some(Fault::Refuse(500, "{}".into())));
    point_at(&trio.access, &new).fails_with("ReconcileError");
    lose_status(&world, &trio.access);
    world.garage.heal();
    await_grants(&trio.key, &[&new]);
}

#[test]
fn a_refused_note_of_the_old_bucket_does_not_hide_what_the_cut_over_waits_for() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    trio.s3();
    world
        .kube
        .intercept(|call| call.body.to_string().contains(LEAVING).then(|| Fault::Refuse(403, "{}".into())));
    point_at(&trio.access, &world.home.sibling("Bucket", "new")).fails_with("WaitingForReference");
}

#[test]
fn a_guest_whose_cut_over_is_over_a_limit_gains_no_right_on_the_bucket_that_it_has() {
    let world = World::unpolled(Door::InProcess);
    let shared =
        world.make_in(&world.away, "Bucket", "shared", json!({}), annotated(ALLOWED, &*world.home.name));
    let (key, own) = (world.make("AccessKey", "key", json!({})), world.make("Bucket", "own", json!({})));
    let both = json!({"read": true, "write": true});
    let grant = world.make("BucketAccess", "guest", grant_fields(&shared, "key", both));
    grant.ready();
    let limit = json!({"kind": "BucketAccess", "path": "bucket", "oneOf": [shared.external_name()]});
    world.reconfigure(json!({"limits": [limit]}));
    own.ready();
    grant
        .set(json!({"bucketRef": {"name": "own", "namespace": null}, "permissions": {"write": null, "owner": true}}))
        .fails_with("OverLimit");
    await_grants(&key, &[&shared]);
    assert_eq!(permissions(&key.external_name()), json!({"read": true, "write": false, "owner": false}));
}

#[test]
fn it_takes_neither_another_grants_place_nor_a_bucket_without_consent() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    let taken = world.make("Bucket", "taken", json!({}));
    let rival =
        world.make("BucketAccess", "rival", grant_fields(&taken, &trio.key.name, json!({"read": true})));
    rival.ready();
    let (secret, id) = (trio.s3().0, taken.get()["status"]["atProvider"]["id"].take());
    point_at(&trio.access, &taken).fails_with("Conflict");
    assert!(S3(rival.data()).put("a", "x").is_err());

    let theirs = world.make_in(&world.away, "Bucket", "theirs", json!({}), json!({}));
    theirs.ready();
    point_at(&trio.access, &theirs).fails_with("NotAllowed");
    trio.access.set(json!({"bucketRef": null, "bucket": theirs.external_name()})).fails_with("NotAllowed");
    theirs
        .annotate(ALLOWED, &*world.home.name)
        .patch(json!({"spec": {"managementPolicies": ["Observe"]}}))
        .ready();
    trio.access
        .set(json!({"bucket": Value::Null, "bucketRef": {"name": "theirs", "namespace": theirs.namespace}}));
    assert_has(trio.access.fails_with("NotAllowed"), "could never revoke");
    let planned = trio.access.manifest(json!({"spec": trio.access.get()["spec"]}));
    assert_refused(&world, REFRESH, &[&planned], "NotAllowed", "could never revoke");
    assert_eq!(trio.access.data(), secret);
    await_grants(&trio.key, &[&trio.bucket, &taken]);

    trio.access.set(json!({"bucketRef": {"name": "taken", "namespace": null}})).fails_with("Conflict");
    trio.access.delete().until_gone();
    await_grants(&trio.key, &[&taken]);
    assert!(
        world.garage.writes().iter().all(|call| call.body["bucketId"] != id || !call.path.contains("Deny"))
    );
}

#[test]
fn a_guest_keeps_its_bucket_through_a_refused_edit_and_loses_it_by_one_that_works() {
    let world = World::unpolled(Door::InProcess);
    let shared =
        world.make_in(&world.away, "Bucket", "shared", json!({}), annotated(ALLOWED, &*world.home.name));
    let (key, own) = (world.make("AccessKey", "key", json!({})), world.make("Bucket", "own", json!({})));
    let grant = world.make("BucketAccess", "guest", grant_fields(&shared, "key", json!({"read": true})));
    grant.ready();
    point_at(&grant, &shared.sibling("Bucket", "misspelt")).fails_with("NotAllowed");
    await_grants(&key, &[&shared]);
    point_at(&grant, &own).ready();
    await_grants(&key, &[&own]);
}

#[test]
fn a_bucket_that_is_left_stays_with_the_grant_that_has_taken_it_up() {
    let world = World::unpolled(Door::InProcess);
    let (trio, new) = (Trio::new(&world, "app", json!({})), world.make("Bucket", "new", json!({})));
    trio.s3();
    world.garage.intercept(|call| call.path.contains("Deny").then(|| Fault::Refuse(500, "{}".into())));
    point_at(&trio.access, &new).fails_with("ReconcileError");
    let both = json!({"read": true, "write": true});
    let heir = world.make("BucketAccess", "heir", grant_fields(&trio.bucket, &trio.key.name, both));
    heir.ready();
    heir.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    trio.access.ready();
    world.garage.heal();
    S3(heir.data()).put("a", "x").unwrap();
}

#[test]
fn it_does_not_follow_a_bucket_that_has_come_to_mean_another_and_no_typo_blocks_its_deletion() {
    let world = World::unpolled(Door::InProcess);
    let trio = Trio::new(&world, "app", json!({}));
    let s3 = trio.s3();
    trio.bucket.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).ready();
    trio.bucket.delete().until_gone();
    world.make("Bucket", &trio.bucket.name, json!({"nameOverride": world.unique("another")})).ready();
    assert_has(trio.access.fails_with("Conflict"), "still grants");
    assert_eq!(trio.access.data(), s3.0);
    s3.put("a", "x").unwrap();

    trio.access.set(json!({"bucketRef": {"name": "typo"}})).fails_with("WaitingForReference");
    trio.access.delete().until_gone();
    await_grants(&trio.key, &[]);
}
