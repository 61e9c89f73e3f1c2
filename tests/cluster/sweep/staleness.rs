//! A provider whose view of the cluster is out of date.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use rig::{Call, Fault};
use serde_json::json;

use crate::{
    access::{is_refused, look_at},
    databases::signs_in,
    support::{Door, World},
};

/// An API server that is behind. A process that starts on it lists the cluster as it was, and catches up after a while.
pub struct Behind {
    version: String,
    /// The lists and the watches that have been asked for.
    asked: BTreeSet<(String, bool)>,
}

impl Behind {
    /// It shows the cluster as it is now.
    pub fn from_now(world: &World) -> Self {
        let list = world.home.cluster.api.get("/api/v1/namespaces?limit=1").success();
        Self { version: list["metadata"]["resourceVersion"].as_str().unwrap().into(), asked: BTreeSet::new() }
    }

    pub fn answer(&mut self, call: &Call) -> Option<Fault> {
        let (path, query) = call.path.split_once('?').filter(|_| call.path.starts_with("/api"))?;
        if !(call.is_watch() || is_list(query)) || !self.asked.insert((path.into(), call.is_watch())) {
            return None;
        }
        Some(if call.is_watch() {
            Fault::Delay(Duration::from_secs(2))
        } else {
            Fault::AsOf(self.version.clone())
        })
    }
}

/// A list of one is a test of the provider's rights.
fn is_list(query: &str) -> bool {
    query.split(['?', '&']).any(|part| part.starts_with("limit=") && part != "limit=1")
}

/// Sieve found this in other controllers: the view shows a deletion that is long over.
#[test]
fn a_deletion_from_the_past_takes_nothing_from_the_resource_of_today() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let make = || {
        [("Database", "shop"), ("User", "app")]
            .map(|(kind, name)| world.child(kind, name, &instance, json!({})))
    };
    let children = make();
    children.iter().for_each(|child| drop(child.ready()));
    assert!(world.provider.process.terminate().success());
    children.iter().for_each(|child| _ = child.delete());
    let behind = Arc::new(Mutex::new(Behind::from_now(&world)));
    world.provider.restart();
    children.iter().for_each(|child| child.until_gone());
    make()[0].ready();
    signs_in(&children[1]);

    world.forget_calls();
    let server = behind.clone();
    world.kube.intercept(move |call| server.lock().unwrap().answer(call));
    world.provider.restart();
    for child in &children {
        child
            .annotate("crossplane.io/reconcile-requested-at", "now")
            .shows("/status/lastHandledReconcileAt", "now");
    }
    let lists = behind
        .lock()
        .unwrap()
        .asked
        .iter()
        .filter(|(path, is_watch)| path.ends_with("/databases") && !is_watch)
        .count();
    assert_eq!(lists, 2, "the provider has seen the past of both namespaces");
    assert_eq!(world.sql().proxy.writes().len(), 0, "{:#?}", world.sql().proxy.writes());
    assert!(!is_refused(&children[1].data()));
}

#[test]
fn an_instance_from_the_past_ends_no_login_of_today() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let user = world.child("User", "app", &instance, json!({}));
    user.ready();
    user.delete().until_gone();
    let behind = Mutex::new(Behind::from_now(&world));
    signs_in(&world.child("User", "app", &instance, json!({})));

    world.forget_calls();
    world.kube.intercept(move |call| {
        call.path.contains("/databaseinstances?").then(|| behind.lock().unwrap().answer(call))?
    });
    world.provider.restart();
    look_at(&user).ready();
    assert_eq!(world.sql().proxy.writes().len(), 0, "{:#?}", world.sql().proxy.writes());
}

#[test]
fn a_resource_that_has_gone_is_not_written_to_while_its_watch_is_behind() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let user = world.child("User", "app", &instance, json!({}));
    user.ready();
    assert!(world.provider.process.terminate().success());
    user.delete();
    world.kube.intercept(|call| (call.is_watch() && call.path.contains("/users?")).then_some(Fault::Hang));
    world.forget_calls();
    world.provider.restart();
    user.until_gone();

    instance.set(json!({"settings": {"userLabels": {"wakes": "its-users"}}})).ready();
    look_at(&instance).ready();
    let writes = world.kube.writes().into_iter().filter(|it| it.path.contains("/users/app"));
    let from_release: Vec<_> = writes.skip_while(|it| !it.body.to_string().contains("/finalizers")).collect();
    assert_eq!(from_release.len(), 1, "{from_release:#?}");
}

#[test]
fn an_edit_whose_event_is_lost_is_carried_out() {
    let world = World::unpolled(Door::InProcess);
    let bucket = world.make("Bucket", "photos", json!({}));
    bucket.ready();
    world.forget_calls();
    world.kube.event_loser().lose_next();
    bucket.set(json!({"quotas": {"maxObjects": 1}})).shows("/status/atProvider/quotas/maxObjects", 1);
    rig::eventually("a new list", || {
        world.kube.calls().iter().any(|it| is_list(&it.path)).then_some(()).ok_or(())
    });
}
