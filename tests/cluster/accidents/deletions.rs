//! Random deletions, losses, renames and moves, with crashes and lost replies. After each, some days pass, and Git is
//! applied again.
//!
//! 4. No data is destroyed before its `purgeAfter`.
//! 5. Applying Git again never gives a green, empty store, unless the old one has been purged.

use std::collections::BTreeSet;

use fastrand::Rng;
use rig::{Garage, eventually};
use serde_json::{Value, json};

use crate::{
    support::{Object, World, condition},
    sweep::{MISHAPS, is_whole, seed, with_mishap},
    undoing::{MOVED_FROM, Shop, reinstall, world_with_own_cluster},
    vanishing::{EXTERNAL_NAME, RECREATE},
};

const STORES: [&str; 3] = ["Bucket", "DatabaseInstance", "Database"];

#[derive(Clone, Copy, Debug)]
enum Accident {
    SomeResources,
    Namespace,
    Crds,
    Status,
    Rename,
    Move,
}

struct Trial<'a> {
    world: &'a World,
    random: Rng,
    namespaces: [Object; 2],
    git: Shop,
    /// The kinds whose time has run out since Git was last applied.
    purged: BTreeSet<&'static str>,
}

#[test]
fn no_deletion_and_no_move_breaks_a_promise() {
    use Accident::*;
    let world = &world_with_own_cluster("2s");
    let namespaces = [
        world.away.clone(),
        Object { namespace: "third".into(), name: "third".into(), ..world.away.clone() },
    ];
    namespaces[1].apply(json!({}));
    let git = Shop::open(world, &namespaces[0]);
    let mut trial = Trial { world, random: Rng::with_seed(seed()), namespaces, git, purged: BTreeSet::new() };
    for round in 0..if is_whole() { 3 } else { 1 } {
        let mut accidents =
            [SomeResources, SomeResources, SomeResources, Namespace, Crds, Status, Rename, Move];
        trial.random.shuffle(&mut accidents);
        for (step, accident) in accidents.into_iter().enumerate() {
            trial.meet(accident, &format!("shop{round}{step}"));
        }
    }
}

impl Trial<'_> {
    fn meet(&mut self, accident: Accident, new_name: &str) {
        let days = self.random.choice([0, 6, 8]).unwrap();
        println!("{accident:?}, and then {days} days");
        let bucket = self.git.get("Bucket").ready()["status"]["atProvider"]["id"].take();
        let instance = self.git.get("DatabaseInstance").external_name();
        self.world.forget_calls();
        let old = self.git.clone();
        self.disturb(|trial| trial.cause(accident, new_name));
        self.disturb(|trial| trial.let_days_pass(&old, days));
        self.disturb(|trial| trial.apply_git(new_name));

        let found = Garage::shared().get(&format!("GetBucketInfo?id={}", bucket.as_str().unwrap())).body;
        let is_drop = |call: &rig::Call| call.method == "DELETE" && call.path.contains("/databases/");
        let exists = [found["objects"] == 1, self.world.sql().names("").contains(&instance)];
        let has_database = exists[1] && !self.world.sql().proxy.writes().iter().any(is_drop);
        for (kind, exists) in STORES.into_iter().zip([exists[0], exists[1], has_database]) {
            assert_eq!(
                exists,
                !self.purged.contains(kind),
                "the {kind} is destroyed when its time has come, and only then"
            );
        }
        if self.purged.remove("Bucket") {
            eventually("the new bucket", || {
                rig::S3(self.git.get("BucketAccess").data()).put("greeting", "hello")
            });
        }
        if self.purged.remove("Database") {
            eventually("the new database", || {
                rig::psql(&self.git.get("User").data(), "CREATE TABLE orders AS SELECT 42")
            });
        }
        self.purged.clear();
        self.git.assert_whole();
    }

    /// Half the time with a mishap.
    fn disturb(&mut self, act: impl FnOnce(&mut Self)) {
        let mishap = self.random.bool().then(|| (self.random.usize(..40), MISHAPS[self.random.usize(..3)]));
        println!("  with {mishap:?}");
        with_mishap(self.world, mishap, || act(self));
    }

    fn cause(&mut self, accident: Accident, new_name: &str) {
        let (old, home) = (self.git.clone(), self.namespaces[0].clone());
        match accident {
            Accident::SomeResources => {
                let mut chosen: Vec<_> = old.objects().filter(|_| self.random.bool()).collect();
                self.random.shuffle(&mut chosen);
                println!("  {:?}", Vec::from_iter(chosen.iter().map(|it| it.kind)));
                chosen.iter().for_each(|it| _ = it.delete());
                chosen.iter().for_each(|it| it.until_gone());
            }
            Accident::Namespace => {
                home.delete().until_gone();
                home.apply(json!({}));
            }
            Accident::Crds => reinstall(self.world),
            Accident::Status => {
                old.objects().for_each(|it| _ = it.try_patch("/status", &json!({"status": null})).unwrap())
            }
            Accident::Rename | Accident::Move => {
                if matches!(accident, Accident::Move) {
                    self.namespaces.reverse();
                    old.consent_to(&self.namespaces[0]);
                }
                self.git = old.continued(self.world, &self.namespaces[0], new_name);
                if self.random.bool() {
                    self.git.apply();
                }
                old.delete();
            }
        }
    }

    fn let_days_pass(&mut self, old: &Shop, days: i64) {
        let is_awaited = |kind| self.git.get(kind).find().is_some();
        let mut due: BTreeSet<_> = STORES
            .into_iter()
            .filter(|kind| days > 7 && old.get(kind).record().is_some() && !is_awaited(kind))
            .collect();
        if is_awaited("Database") {
            due.remove("DatabaseInstance");
        }
        // A database cannot be purged while its instance is stopped, and goes with the instance in any case.
        due.extend(due.contains("DatabaseInstance").then_some("Database"));
        self.namespaces.iter().for_each(|it| it.let_days_pass(days));
        // Otherwise Git could come back before a purge that is too early.
        eventually("an answer for each record", || {
            let is_settled = |record: &Value| {
                let synced = condition(record, "Synced");
                synced["observedGeneration"] == record["metadata"]["generation"]
                    && synced["reason"] != "Purging"
            };
            self.namespaces.iter().flat_map(Object::records).find(|it| !is_settled(it)).map_or(Ok(()), Err)
        });
        due.iter().for_each(|kind| old.get(kind).until_nothing_is_kept());
        self.purged = due;
    }

    /// The user does what each message says, and starts empty only where the data has been purged.
    fn apply_git(&mut self, token: &str) {
        self.git.apply();
        for kind in STORES {
            let index = self.git.members.iter().position(|(it, _)| it.kind == kind).unwrap();
            let (object, manifest) = &mut self.git.members[index];
            eventually(&format!("the {kind} to be Ready"), || {
                let now = object.get();
                let (synced, is_purged) = (condition(&now, "Synced"), self.purged.contains(kind));
                let message = synced["message"].as_str().unwrap_or_default();
                match synced["reason"].as_str() {
                    Some("ReconcileSuccess") if condition(&now, "Ready")["status"] == "True" => return Ok(()),
                    Some("Conflict") if message.contains("has no resource here") => {
                        object.annotate(EXTERNAL_NAME, message.split(' ').next().unwrap());
                    }
                    Some("Vanished" | "Moved") if is_purged => _ = object.annotate(RECREATE, token),
                    _ if is_purged && message.contains("leads nowhere") => {
                        // Only once: each apply of an empty map makes a new version, and a slow pass would never get to save.
                        let annotations = manifest["metadata"]["annotations"].as_object_mut().unwrap();
                        if annotations.remove(MOVED_FROM).is_some() {
                            object.apply(manifest.clone());
                        }
                    }
                    _ => {}
                }
                Err(now["status"].to_string())
            });
        }
        self.git.ready();
    }
}
