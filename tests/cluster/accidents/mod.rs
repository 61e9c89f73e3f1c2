//! Random edits, deletions outside, crashes and lost replies, with three promises checked after each:
//!
//! 1. The Secret of a resource that is Ready and Synced leads to the data that it led to before, unless the user
//!    has asked for new data or for less access.
//! 2. Nothing that holds data is made again, or anywhere else, unless the user has asked for that.
//! 3. If `plan --refresh` finds no change, the apply is accepted and nothing is written outside.
//!
//! At the end, each write that a proxy has seen at a back end must have its line in the log.
//!
//! [`deletions`] has the accidents that take resources away, and two more promises. [`credentials`] has those that
//! concern logins, and the last three.

mod credentials;
mod deletions;
mod edits;
mod fleet;
mod outside;

use std::collections::BTreeSet;

use rig::eventually;
use serde_json::{Value, json};

use self::{edits::Edit, fleet::Fleet, outside::Outside};
use crate::{
    commands::run,
    day_two::journal::assert_logged,
    support::{Door, World, condition},
    sweep::{MISHAPS, is_whole, seed, with_mishap},
};

struct Trial<'a> {
    world: &'a World,
    random: fastrand::Rng,
    fleet: Fleet<'a>,
    outside: Outside<'a>,
    /// The writes outside that were still being refused and repeated when the last step ended.
    repeated_writes: BTreeSet<String>,
    all_writes: Vec<rig::Call>,
    secrets_checked: usize,
    empty_plans: usize,
}

#[test]
fn no_edit_and_no_accident_breaks_a_promise() {
    meet_accidents(if is_whole() { 120 } else { 24 });
}

/// The start of the same run, for CI.
#[test]
fn a_few_steps_break_no_promise() {
    meet_accidents(6);
}

fn meet_accidents(steps: usize) {
    let world = &World::new(Door::InProcess).with_sql();
    let fleet = Fleet::make(world);
    let mut trial = Trial {
        outside: Outside::of(world, &fleet),
        random: fastrand::Rng::with_seed(seed()),
        repeated_writes: BTreeSet::new(),
        all_writes: Vec::new(),
        secrets_checked: 0,
        empty_plans: 0,
        world,
        fleet,
    };
    for step in 1..=steps {
        print!("step {step}: ");
        match trial.random.u8(..10) {
            _ if step % 6 == 0 => trial.repair(step),
            0..2 => trial.delete_outside(),
            2 => trial.edit_config(),
            _ => trial.edit(),
        }
        trial.check_secrets();
    }
    trial.fleet.members.iter().for_each(|member| drop(member.object.ready()));
    trial.take_writes();
    assert_logged(world, &trial.all_writes);
    let Trial { secrets_checked, empty_plans, all_writes, .. } = &trial;
    println!(
        "{secrets_checked} Secrets, {empty_plans} empty plans and {} writes were checked",
        all_writes.len()
    );
    assert!(trial.secrets_checked >= steps && trial.empty_plans > 0, "the run proves little");
}

impl Trial<'_> {
    fn edit(&mut self) {
        let index = self.random.usize(..self.fleet.members.len());
        let member = &self.fleet.members[index];
        let Edit { patch, limits_access } = edits::any(&mut self.random, self.world, &member.object);
        let mut manifest = member.manifest.clone();
        json_patch::merge(&mut manifest, &patch);
        let plan = run(self.world, &["plan", "--refresh", "-f", "FILE"], &manifest.to_string());
        println!("{} gets {patch}, and plan exits {}", member.object.name, plan.code);

        let expected_writes = self.repeated_writes.clone();
        let (is_accepted, writes) = self.disturb(|fleet| fleet.try_apply(index, manifest, limits_access));
        if plan.code == 0 {
            assert!(is_accepted, "plan found no change in what was refused");
            assert!(writes.is_subset(&expected_writes), "plan found no change, and yet: {writes:#?}");
            self.empty_plans += 1;
        }
    }

    fn edit_config(&mut self) {
        let patch = edits::of_config(&mut self.random);
        println!("the config gets {patch}");
        let config = &self.world.config;
        self.disturb(|_| _ = config.patch(json!({"spec": patch})));
    }

    fn delete_outside(&mut self) {
        let member = &self.fleet.members[self.random.usize(..self.fleet.members.len())];
        if self.random.u8(..4) == 0 {
            println!("the Secret of {} is deleted", member.object.name);
            let secret = member.secret();
            self.disturb(|_| _ = secret.find().map(|_| secret.delete()));
        } else {
            println!("{} is deleted outside", member.object.name);
            self.outside.delete(&member.object);
            self.disturb(|_| ());
        }
    }

    /// The user undoes every edit, and then asks for whatever is gone to be made again.
    fn repair(&mut self, step: usize) {
        println!("a repair");
        self.disturb(|fleet| fleet.undo_edits());
        self.disturb(|fleet| fleet.ask_to_recreate(step));
        self.fleet.members.iter().for_each(|member| drop(member.object.ready()));
        self.check_what_was_made();
        self.fleet.is_recreating = false;
    }

    /// Lets the provider deal with `change`, half the time with a mishap. Also gives what it wrote outside.
    fn disturb<T>(&mut self, change: impl FnOnce(&mut Fleet) -> T) -> (T, BTreeSet<String>) {
        let mishap = self.random.bool().then(|| (self.random.usize(..12), MISHAPS[self.random.usize(..3)]));
        println!("  with {mishap:?}");
        let (world, mut writes) = (self.world, BTreeSet::new());
        self.take_writes();
        world.forget_calls();
        let (result, _) = with_mishap(world, mishap, || {
            let result = change(&mut self.fleet);
            self.settle(&mut writes);
            result
        });
        // The mishap may have come late.
        self.settle(&mut writes);
        self.check_what_was_made();
        (result, writes)
    }

    /// Those outside, since the last time.
    fn take_writes(&mut self) -> &[rig::Call] {
        let (known, calls) =
            (self.all_writes.len(), self.world.proxies().into_iter().skip(1).flat_map(|it| it.take_calls()));
        self.all_writes.extend(calls.filter(rig::Call::is_write));
        &self.all_writes[known..]
    }

    /// Waits until every edit has had its answer, and a round of polls brings no write that is new.
    fn settle(&mut self, writes: &mut BTreeSet<String>) {
        eventually("the provider to settle", || {
            self.fleet.await_a_pass_of_each();
            let latest = self.take_writes().iter().map(|it| format!("{} {} {}", it.method, it.path, it.body));
            self.repeated_writes = latest.collect();
            let is_quiet = self.repeated_writes.is_subset(writes);
            writes.extend(self.repeated_writes.iter().cloned());
            match self.fleet.still_working() {
                None if is_quiet => Ok(()),
                working => Err((working, self.repeated_writes.clone())),
            }
        });
    }

    fn check_what_was_made(&mut self) {
        for (kind, name) in self.outside.take_in_new_stores() {
            assert!(self.fleet.may_be_made_again(kind), "the {kind} {name} was made unasked");
        }
    }

    fn check_secrets(&mut self) {
        let is_green =
            |object: &Value| ["Ready", "Synced"].iter().all(|it| condition(object, it)["status"] == "True");
        for member in self.fleet.apps() {
            self.secrets_checked +=
                eventually(&format!("the Secret of {} to work", member.object.name), || {
                    if !is_green(&member.object.get()) {
                        return Ok(0);
                    }
                    self.outside.check_reaches_data(member.object.kind, member.secret().data()).map(|()| 1)
                });
        }
    }
}
