//! The stories of deleting, restoring, moving and purging.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

use rig::{Garage, eventually};
use serde_json::{Value, json};

use super::{Run, Runs, is_whole, sweep};
use crate::{
    databases::signs_in,
    support::{Door, Object, World, assert_has, condition, instance_fields, query},
    undoing::{MOVE_TO, MOVED_FROM, annotated, filled_bucket, read},
};

/// Takes a resource that exists through each phase, and has `check` look at its data after each return.
fn live_on(run: &mut Run, first: &Object, fields: &Value, check: impl Fn(&Object)) {
    let world = run.world;
    let arrive = |namespace, extra| {
        let object = world.make_in(namespace, first.kind, &first.name, fields.clone(), extra);
        object.ready();
        first.until_nothing_is_kept();
        object
    };
    run.phase(|| first.delete().until_gone());
    check(&run.phase(|| arrive(&world.home, json!({}))));
    first.annotate(MOVE_TO, &*world.away.name).delete().until_gone();
    let moved = run
        .phase(|| arrive(&world.away, annotated(MOVED_FROM, format!("{}/{}", first.namespace, first.name))));
    check(&moved);
    moved.delete().until_gone();
    run.phase(|| (world.away.let_days_pass(8), moved.until_nothing_is_kept()));
}

#[test]
fn a_bucket() {
    let world = World::keeping(Door::InProcess);
    sweep(&world, &Runs::slice(3), |run| {
        let fields = json!({"forceDestroy": true, "website": {"enabled": true}});
        let (bucket, _) = filled_bucket(&world, &run.name, fields.clone());
        live_on(run, &bucket, &fields, |bucket| {
            let outside = Garage::shared().bucket(&bucket.external_name()).unwrap();
            assert_eq!(
                (&outside["globalAliases"], &outside["websiteAccess"]),
                (&json!([bucket.external_name()]), &json!(true))
            );
            assert_eq!(read(&bucket.data()["bucket"]), "hello");
        });
        assert!(Garage::shared().listed("ListBuckets", &run.name).is_empty());
    });
}

#[test]
fn an_instance() {
    Runs::slice(3).in_lanes(4, instance);
}

fn instance(runs: &Runs) {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    sweep(&world, runs, |run| {
        let fields = instance_fields(json!({}));
        let instance = world.make("DatabaseInstance", &run.name, fields.clone());
        let name = instance.external_name();
        live_on(run, &instance, &fields, |instance| {
            assert_eq!((instance.external_name(), world.sql().names("")), (name.clone(), vec![name.clone()]));
            assert_eq!(world.sql().settings(&name)["activationPolicy"], "ALWAYS");
        });
        assert!(world.sql().names("").is_empty());
    });
}

#[test]
fn a_database_and_its_owner() {
    Runs::slice(3).in_lanes(2, database_and_its_owner);
}

fn database_and_its_owner(runs: &Runs) {
    let world = World::keeping(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let names =
        || ["databases", "users"].map(|it| world.sql().names(&format!("/{}/{it}", instance.external_name())));
    let before = names();
    sweep(&world, runs, |run| {
        let name = run.name.clone();
        let apply = || {
            let database = world.child("Database", &format!("{name}-db"), &instance, json!({}));
            let user =
                world.child("User", &name, &instance, json!({"defaultDatabase": database.external_name()}));
            signs_in(&user);
            [database, user]
        };
        let both = apply();
        let secret = both[1].data();
        query(&secret, "CREATE TABLE orders AS SELECT 42").unwrap();
        let delete = || both.iter().for_each(|it| it.delete().until_gone());
        run.phase(delete);
        assert_has(query(&secret, "SELECT 1").unwrap_err(), "password");
        run.phase(|| apply().iter().for_each(Object::until_nothing_is_kept));
        assert_eq!(query(&both[1].data(), "TABLE orders").unwrap(), "42");
        delete();
        run.phase(|| (world.home.let_days_pass(8), both.iter().for_each(Object::until_nothing_is_kept)));
        assert_eq!(names(), before);
    });
}

/// The manifest is applied again during each call of the purge in turn, and that call is held until the resource has
/// an answer. The resource then has its data, or halts.
#[test]
fn a_restore_that_races_with_a_purge() {
    let (world, mut ends) = (World::keeping(Door::InProcess), Vec::new());
    for point in (0..).step_by(if is_whole() { 1 } else { 5 }) {
        let (name, fields) = (format!("race{point}"), json!({"forceDestroy": true}));
        let (bucket, _) = filled_bucket(&world, &name, fields.clone());
        bucket.delete().until_gone();
        bucket.record().unwrap().shows("/status/conditions/0/reason", "Kept");
        let (calls, applying) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(())));
        let is_over = Arc::new(AtomicBool::new(false));
        for proxy in world.proxies() {
            let (calls, applying, is_over) = (calls.clone(), applying.clone(), is_over.clone());
            let bucket = bucket.clone();
            let manifest = world.body(&name, fields.clone(), json!({}));
            proxy.intercept(move |call| {
                // Once the record is being removed, the purge is over, and a new resource is simply new.
                if call.method == "DELETE" || call.body.to_string().contains("ownerReferences") {
                    is_over.store(true, Ordering::Relaxed);
                }
                let is_counted = !call.is_watch() && !is_over.load(Ordering::Relaxed);
                if is_counted && calls.fetch_add(1, Ordering::Relaxed) == point {
                    let _applying = applying.lock();
                    bucket
                        .apply(manifest.clone())
                        .until("have an answer", |it| condition(it, "Synced").is_object());
                }
                None
            });
        }
        world.home.let_days_pass(8);
        let end = eventually("an end", || match bucket.find() {
            None if bucket.record().is_none() => Ok(None),
            Some(it) if condition(&it, "Synced")["reason"] == "Vanished" => Ok(Some(false)),
            Some(it) if condition(&it, "Ready")["status"] == "True" && bucket.record().is_none() => {
                Ok(Some(true))
            }
            other => Err(other),
        });
        drop(applying.lock());
        world.proxies().iter().for_each(|proxy| proxy.heal());
        let Some(is_green) = end else { break };
        if is_green {
            assert_eq!(read(&bucket.external_name()), "hello", "at call {point}");
        }
        ends.push(is_green);
        // Its retries would be taken for calls of the next purge, and holding one of those does not hold the purge.
        bucket.annotate("crossplane.io/paused", "true").fails_with("ReconcilePaused");
        bucket.record().inspect(|record| _ = record.try_patch("", &json!({"spec": {"purgeAfter": null}})));
    }
    println!("restored, call by call: {ends:?}");
    assert!(ends.contains(&true) && ends.contains(&false), "{ends:?}");
}
