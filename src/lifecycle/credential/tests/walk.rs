//! Every order of events in [`World`], to a depth that is counted in requests to rotate and in faults. The providers'
//! passes are not counted: the walk goes on until no order of them leads to a state that it has not seen.

use std::collections::HashSet;

use super::model::{Engine, Fault, World};
use crate::engine::digest::hash;

const ENGINES: [Engine; 4] = [Engine::OnePassword, Engine::NoReuse, Engine::TwoLogins, Engine::DualPassword];

#[derive(Clone, Copy, Debug)]
struct Depth {
    providers: usize,
    rotations: u8,
    /// A crash, a refusal, a lost reply, a slow operation, or the failure of one.
    faults: u8,
}

/// Gives the number of states, or the first one that breaks a promise.
fn walk(start: World, depth: Depth) -> Result<usize, String> {
    let (mut seen, mut open) = (HashSet::new(), vec![(start, depth.faults)]);
    while let Some((world, faults)) = open.pop() {
        if !seen.insert(hash((&world, faults))) {
            continue;
        }
        if !world.keeps_its_promise() {
            return Err(format!("the published password is dead: {world:#?}"));
        }
        if (0..depth.providers).all(|provider| world.is_idle(provider)) {
            let mut later = world.clone();
            later.settle();
            if !later.is_settled() {
                return Err(format!("an old password lives on, or the rotation never ends: {world:#?}"));
            }
        }
        let mut then = |cost: u8, event: &dyn Fn(&mut World)| {
            if let Some(faults) = faults.checked_sub(cost) {
                let mut next = world.clone();
                event(&mut next);
                open.push((next, faults));
            }
        };
        then(0, &|it| it.request = depth.rotations.min(it.request + 1));
        // Past the overlap of the first rotation, if that has begun.
        then(0, &|it| it.hours = 2);
        then(0, &|it| it.end_operation(true));
        then(1, &|it| it.end_operation(false));
        for provider in 0..depth.providers {
            then(0, &|it| it.act(provider, None));
            then(1, &|it| it.crash(provider));
            for fault in [Fault::Refusal, Fault::LostReply, Fault::SlowOperation] {
                if world.can_meet(provider, fault) {
                    then(1, &|it| it.act(provider, Some(fault)));
                }
            }
        }
    }
    Ok(seen.len())
}

/// `STOWAGE_SWEEP=whole` adds a fault.
fn walk_every_engine(mut depth: Depth) {
    depth.faults += u8::from(std::env::var("STOWAGE_SWEEP").is_ok_and(|it| it == "whole"));
    for engine in ENGINES {
        let states =
            walk(World::new(engine, true), depth).unwrap_or_else(|fault| panic!("{engine:?}: {fault}"));
        println!("{engine:?}, {depth:?}: {states} states");
        assert!(states > 1000, "{engine:?} has only {states} states");
    }
}

#[test]
fn one_provider_keeps_both_promises() {
    walk_every_engine(Depth { providers: 1, rotations: 2, faults: 2 });
}

#[test]
fn two_providers_keep_both_promises_through_a_fault() {
    walk_every_engine(Depth { providers: 2, rotations: 1, faults: 1 });
}

#[test]
fn two_providers_keep_both_promises_through_rotations_in_a_row() {
    walk_every_engine(Depth { providers: 2, rotations: 2, faults: 0 });
}

#[test]
fn two_providers_without_the_lock_publish_a_dead_password() {
    let depth = Depth { providers: 2, rotations: 1, faults: 0 };
    let fault = walk(World::new(Engine::OnePassword, false), depth).unwrap_err();
    assert!(fault.starts_with("the published password is dead"), "{fault}");
}
