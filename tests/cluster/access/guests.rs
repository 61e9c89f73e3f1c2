//! Consent that is withdrawn.

use rig::{Fault, Garage, eventually};
use serde_json::{Value, json};

use super::{ALLOWED, LOGINS, is_refused, look_at, of, until_refused};
use crate::{
    databases::signs_in,
    ownership::named,
    recovery::copy,
    support::{Door, Object, OpenSession, POSTGRES, World, assert_has, query},
};

crate::on_both_engines!(a_guests_login_is_locked_even_if_its_resource_is_paused_or_gone);
crate::through_both_doors!(
    a_guest_is_locked_when_the_owner_lets_the_instance_go_or_only_observes,
    a_guest_is_locked_when_a_replace_drops_the_list_of_logins_with_its_consent
);

fn shared_instance(world: &World, version: &str, name: &str) -> Object {
    let instance = world.instance_of(version, name, json!({}));
    instance.annotate(ALLOWED, &*world.away.name).ready();
    instance
}

fn guest(world: &World, name: &str, instance: &Object) -> Object {
    let guest = world.make_in(&world.away, "User", name, of(instance), json!({}));
    signs_in(&guest);
    guest
}

fn a_guests_login_is_locked_even_if_its_resource_is_paused_or_gone(version: &str) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = shared_instance(&world, version, "db");
    let own = world.child("User", "own", &instance, json!({}));
    let by_hand = world.login_by_hand(&instance, "by_hand");
    let [live, paused, gone] = ["live", "paused", "gone"].map(|name| guest(&world, name, &instance));
    let secrets = [&live, &paused, &gone].map(Object::data);
    let session = OpenSession::of(live.data());
    paused.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    gone.annotate("crossplane.io/paused", "true")
        .patch(json!({"metadata": {"finalizers": null}}))
        .delete()
        .until_gone();
    // A guest gains nothing by naming the owner's login.
    let rival = world.make_in(&world.away, "User", "rival", of(&instance), named("own"));
    signs_in(&own);
    rival.fails_with("Conflict");

    instance.annotate(ALLOWED, Value::Null);
    live.fails_with("NotAllowed");
    secrets.iter().for_each(until_refused);
    session.await_end();
    signs_in(&own);
    query(&by_hand, "SELECT 1").unwrap();

    instance.annotate(ALLOWED, "*");
    assert_eq!(signs_in(&live), secrets[0]["password"]);
    assert!(is_refused(&secrets[1]));
    signs_in(paused.annotate("crossplane.io/paused", Value::Null));
    signs_in(&guest(&world, "gone", &instance));
    assert!(is_refused(&secrets[2]));
}

fn a_guest_is_locked_when_the_owner_lets_the_instance_go_or_only_observes(door: Door) {
    let world = World::unpolled(door).with_sql();
    let instance = shared_instance(&world, POSTGRES, "db");
    let user = guest(&world, "guest", &instance);
    instance.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).ready();
    instance.annotate(ALLOWED, Value::Null);
    user.fails_with("NotAllowed");
    assert!(is_refused(&user.data()));

    instance.patch(json!({"spec": {"managementPolicies": ["Observe", "Update"]}})).annotate(ALLOWED, "*");
    signs_in(&user);
    user.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
    instance.delete().until_gone();
    assert!(is_refused(&user.data()));
}

fn a_guest_is_locked_when_a_replace_drops_the_list_of_logins_with_its_consent(door: Door) {
    let world = World::unpolled(door).with_sql();
    let instance = shared_instance(&world, POSTGRES, "db");
    let own = world.child("User", "own", &instance, json!({}));
    let user = guest(&world, "guest", &instance);
    signs_in(&own);
    look_at(&instance);

    instance.replace(json!({}));
    until_refused(&user.data());
    let restored = instance.ready();
    assert_has(restored["metadata"]["annotations"][LOGINS].as_str().unwrap(), "/guest@");
    signs_in(&own);

    instance.annotate(ALLOWED, "*");
    signs_in(&user);
}

#[test]
fn a_guest_is_locked_when_a_manifest_ends_its_consent_and_brings_back_an_old_list_of_logins() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = shared_instance(&world, POSTGRES, "db");
    let earlier = guest(&world, "earlier", &instance).data();
    let mut exported = instance.get()["metadata"]["annotations"].take();
    let later = guest(&world, "later", &instance).data();
    look_at(&instance);

    exported[ALLOWED] = Value::Null;
    instance.patch(json!({"metadata": {"annotations": exported}}));
    until_refused(&earlier);
    until_refused(&later);
}

#[test]
fn a_guest_whose_deletion_is_cut_short_by_the_end_of_consent_is_locked() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = shared_instance(&world, POSTGRES, "db");
    let user = guest(&world, "guest", &instance);
    let secret = user.data();
    world.sql().proxy.intercept(|call| call.is_write().then(|| Fault::Refuse(503, String::new())));
    user.delete().fails_with("ReconcileError");
    instance.annotate(ALLOWED, Value::Null);
    user.until_gone();
    world.sql().proxy.heal();
    until_refused(&secret);
}

#[test]
fn what_a_guest_does_in_the_source_locks_nothing_in_a_finished_copy() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = shared_instance(&world, POSTGRES, "db");
    let cloned = copy(&world, "cloned", json!({"instanceRef": {"name": "db"}}));
    signs_in(&cloned);
    let by_hand = world.login_by_hand(&cloned, "reports");
    guest(&world, "reports", &instance).delete().until_gone();
    look_at(&cloned).ready();
    query(&by_hand, "SELECT 1").unwrap();
}

#[test]
fn a_forged_status_makes_no_earlier_guest_of_a_bucket() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.make("Bucket", "shared", json!({}));
    let name = bucket.annotate(ALLOWED, "*").external_name();
    bucket.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).ready();
    world.make_in(&world.away, "AccessKey", "key", json!({}), json!({})).ready();
    let fields = json!({
        "bucketRef": {"name": "shared", "namespace": world.home.name},
        "accessKeyRef": {"name": "key"},
        "permissions": {"read": true},
    });
    let access = world.make_in(&world.away, "BucketAccess", "guest", fields, json!({}));
    access.fails_with("NotAllowed");
    let seen = json!({"backend": bucket.get()["status"]["lastSeen"]["backend"]});
    eventually("the forgery", || access.try_patch("/status", &json!({"status": {"lastSeen": seen}})));
    // A pass answers a request before it writes, so only the second answer shows that the first pass is over.
    assert_has(look_at(look_at(&access)).fails_with("NotAllowed"), "could never revoke");
    assert_eq!(Garage::shared().bucket(&name).unwrap()["keys"], json!([]));
}
