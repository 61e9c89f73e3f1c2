//! Who may use a bucket: the rows of the ownership table.

use rig::Garage;
use serde_json::{Value, json};

use crate::{
    buckets::outside,
    support::{Door, World, assert_has},
};

crate::through_both_doors! {
    a_name_that_is_taken_is_a_conflict_until_it_is_free,
    losing_the_race_for_a_name_leaks_nothing,
    an_unmarked_bucket_is_adopted_only_by_name_and_with_leave,
    another_namespaces_bucket_is_never_used,
    of_two_claims_the_one_with_the_tag_stands,
    a_bucket_stripped_of_its_mark_is_never_made_again,
    a_half_made_alias_is_healed,
}

pub fn named(name: &str) -> Value {
    json!({"metadata": {"annotations": {"crossplane.io/external-name": name}}})
}

pub fn strangers_bucket(name: &str) -> Value {
    Garage::shared().post("CreateBucket", &json!({"globalAlias": name})).success()
}

fn a_name_that_is_taken_is_a_conflict_until_it_is_free(door: Door) {
    let world = World::new(door);
    world.reconfigure(json!({"allowAdoption": true}));
    let name = world.unique("taken");
    let theirs = strangers_bucket(&name);
    let fields = json!({"nameOverride": name, "quotas": {"maxObjects": 1}});

    let ours = world.make("Bucket", "ours", fields.clone());
    assert_has(ours.fails_with("Conflict"), &name);
    assert!(ours.data().is_empty());
    ours.delete().until_gone();
    assert!(world.garage.writes().is_empty());
    assert_eq!(Garage::shared().bucket(&name), Some(theirs));

    let ours = world.make("Bucket", "ours", fields);
    ours.fails_with("Conflict");
    crate::buckets::by_hand(&name, "DeleteBucket", json!({}));
    assert_eq!(ours.external_name(), name);
    outside(&name, "/quotas/maxObjects", 1);
}

fn losing_the_race_for_a_name_leaks_nothing(door: Door) {
    let world = World::new(door);
    let name = world.unique("raced");
    let contested = name.clone();
    world.garage.intercept(move |call| {
        call.path.contains("CreateBucket").then(|| strangers_bucket(&contested));
        None
    });
    let ours = world.make("Bucket", &world.unique("loser"), json!({"nameOverride": name}));
    ours.fails_with("Conflict");
    assert_eq!(Garage::shared().listed("ListBuckets", &format!("\"{}-", ours.name)).len(), 1);
    ours.delete().until_gone();
    assert!(Garage::shared().listed("ListBuckets", &format!("\"{}-", ours.name)).is_empty());
    outside(&name, "/globalAliases", json!([name]));
}

fn an_unmarked_bucket_is_adopted_only_by_name_and_with_leave(door: Door) {
    let world = World::new(door);
    let name = world.unique("legacy");
    strangers_bucket(&name);
    let mut observer = named(&name);
    observer["spec"] = json!({"managementPolicies": ["Observe"]});
    let bucket = world.make_with("Bucket", "adopter", json!({}), observer);
    assert_has(bucket.fails_with("Conflict"), "allowAdoption");

    world.config.patch(json!({"spec": {"allowAdoption": true}}));
    bucket.ready();
    assert!(world.garage.writes().is_empty(), "observing leaves no mark");

    bucket.patch(json!({"spec": {"managementPolicies": ["*"]}}));
    bucket.until("gain a mark", |it| it["status"]["atProvider"]["globalAliases"][1] == name);
    world.config.patch(json!({"spec": {"allowAdoption": false}}));
    world.assert_quiet();
    bucket.delete().until_gone();
    assert_eq!(Garage::shared().bucket(&name), None);
}

fn another_namespaces_bucket_is_never_used(door: Door) {
    let world = World::new(door);
    world.reconfigure(json!({"allowAdoption": true}));
    let victim = world.make("Bucket", "photos", json!({}));
    let name = victim.external_name();
    let twin = world.make_in(&world.away, "Bucket", "photos", json!({}), json!({}));
    assert_ne!(twin.external_name(), name, "namespaces never collide");
    world.forget_calls();

    let mut forged = named(&name);
    forged["metadata"]["finalizers"] = json!(["finalizer.managedresource.crossplane.io"]);
    let thief = world.make_in(&world.away, "Bucket", "thief", json!({"quotas": {"maxObjects": 0}}), forged);
    assert_has(thief.fails_with("Conflict"), "another namespace");
    assert_eq!((thief.get()["status"]["atProvider"].take(), thief.data().len()), (Value::Null, 0));
    thief.try_patch("/status", &json!({"status": victim.get()["status"]})).expect("a status can be forged");
    thief.delete().until_gone();

    let lookalike = name.replace("photos", "other");
    for (fields, extra) in [(json!({"nameOverride": lookalike}), json!({})), (json!({}), named(&lookalike))] {
        let forger = world.make_in(&world.away, "Bucket", "forger", fields, extra);
        assert_has(forger.fails_with("InvalidSpec"), "another namespace's mark");
        forger.delete().until_gone();
    }
    assert!(world.garage.writes().is_empty(), "{:#?}", world.garage.writes());
}

fn of_two_claims_the_one_with_the_tag_stands(door: Door) {
    let world = World::unpolled(door);
    let first = world.make("Bucket", "first", json!({"quotas": {"maxObjects": 1}}));
    let name = first.external_name();
    let claim = || world.make_with("Bucket", "a-second", json!({"quotas": {"maxObjects": 2}}), named(&name));

    let mut second = claim();
    assert_has(second.fails_with("Conflict"), "/first already manages");
    assert!(second.data().is_empty());
    world.provider.restart();
    second.patch(json!({"metadata": {"finalizers": ["finalizer.managedresource.crossplane.io"]}}));
    second.delete().until_gone();
    outside(&name, "/quotas/maxObjects", 1);

    second = claim();
    second.fails_with("Conflict");
    first.patch(json!({"spec": {"managementPolicies": ["Observe"]}})).delete().until_gone();
    second.ready();
    outside(&name, "/quotas/maxObjects", 2);
}

fn a_bucket_stripped_of_its_mark_is_never_made_again(door: Door) {
    let world = World::new(door);
    let bucket = world.make("Bucket", "photos", json!({}));
    let (mark, id) = (bucket.external_name(), bucket.get()["status"]["atProvider"]["id"].clone());
    let alias = |call, name: &str| {
        Garage::shared().post(call, &json!({"bucketId": id, "globalAlias": name})).success()
    };
    alias("AddBucketAlias", &world.unique("renamed"));
    alias("RemoveBucketAlias", &mark);
    assert_has(bucket.fails_with("Conflict"), "still exists");
    assert_eq!(Garage::shared().bucket(&mark), None);
    alias("AddBucketAlias", &mark);
    assert_eq!(bucket.ready()["status"]["atProvider"]["id"], id);
}

/// On several nodes, a create that is cut off can leave an alias that resolves and is not listed.
fn a_half_made_alias_is_healed(door: Door) {
    let world = World::unpolled(door);
    let unlist = || rig::Fault::Rewrite(Box::new(|reply| reply["globalAliases"] = json!([])));
    world.garage.intercept(move |call| call.path.contains("CreateBucket").then(unlist));
    let name = world.make("Bucket", "photos", json!({})).external_name();
    let writes: Vec<_> =
        world.garage.writes().into_iter().map(|call| (call.path, call.body["globalAlias"].clone())).collect();
    assert_eq!(
        writes,
        [("/v2/CreateBucket".into(), json!(name)), ("/v2/AddBucketAlias".into(), json!(name))]
    );
}
