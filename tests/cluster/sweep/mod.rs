//! The fault sweep. A story is a resource's life in phases. A clean run counts the calls of each phase,
//! to Kubernetes, to the back ends and by SQL, and then each of those calls is broken in each of three ways. At every third
//! call the provider's view of the cluster also goes stale, in each of two ways.

mod database_users;
mod garage;
mod own_server;
mod recovery;
mod runs;
mod sql;
mod staleness;
mod undoing;

use std::{
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use rig::{Call, Fault};

use self::{runs::Runs, staleness::Behind};
use crate::support::World;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    FailsBeforeLanding,
    LosesItsReply,
    /// The call lands, and the process is dead before it hears of that.
    Kills,
    /// The next event of a watch is never delivered.
    LosesAnEvent,
    /// It is killed, and starts again on an API server that has not got beyond the start of the phase.
    FallsBehind,
}

pub const MISHAPS: [Mishap; 3] = [Mishap::FailsBeforeLanding, Mishap::LosesItsReply, Mishap::Kills];

/// The index of the call that is to be broken in each phase, and how.
type Plan = (usize, Mishap);

/// One run of a story.
pub struct Run<'a> {
    pub world: &'a World,
    /// For the run's objects. No other run's name contains it.
    pub name: String,
    plan: Option<Plan>,
    most_calls: usize,
    faults: usize,
}

/// Under one lock, so that no call can kill the provider once its phase is over.
#[derive(Default)]
struct Phase {
    calls: usize,
    restart: Option<JoinHandle<()>>,
    behind: Option<Behind>,
}

impl Run<'_> {
    /// `act` changes something, waits for the provider to converge, and checks the result.
    pub fn phase<T>(&mut self, act: impl FnOnce() -> T) -> T {
        let (result, calls) = with_mishap(self.world, self.plan, act);
        self.most_calls = self.most_calls.max(calls);
        self.faults += usize::from(self.plan.is_some_and(|(index, _)| index < calls));
        result
    }
}

/// Runs `act` while the call of that index, if there is one, meets with that mishap. Also gives the number of calls.
pub fn with_mishap<T>(world: &World, plan: Option<Plan>, act: impl FnOnce() -> T) -> (T, usize) {
    let behind = plan.filter(|(_, mishap)| *mishap == Mishap::FallsBehind).map(|_| Behind::from_now(world));
    let running = Arc::new(Mutex::new(Some(Phase { behind, ..Phase::default() })));
    let interceptor = || {
        let (running, events) = (running.clone(), world.kube.event_loser());
        let processes: Vec<_> = world.server.iter().chain([&world.provider]).cloned().collect();
        move |call: &Call| {
            let mut running = running.lock().ok()?;
            let phase = running.as_mut()?;
            let stale =
                phase.behind.as_mut().filter(|_| phase.restart.is_some()).and_then(|it| it.answer(call));
            if stale.is_some() || call.is_watch() {
                return stale;
            }
            phase.calls += 1;
            match plan.filter(|(index, _)| index + 1 == phase.calls)?.1 {
                Mishap::FailsBeforeLanding => Some(Fault::Refuse(500, "injected".into())),
                Mishap::LosesItsReply => Some(Fault::LoseReply),
                Mishap::LosesAnEvent => {
                    events.lose_next();
                    None
                }
                Mishap::Kills | Mishap::FallsBehind => {
                    let processes = processes.clone();
                    processes.iter().for_each(|it| it.process.kill());
                    phase.restart = Some(thread::spawn(move || processes.iter().for_each(|it| it.restart())));
                    None
                }
            }
        }
    };
    world.proxies().iter().for_each(|proxy| proxy.intercept(interceptor()));
    world.sql_relay().into_iter().for_each(|relay| relay.intercept(interceptor()));
    let result = act();
    world.proxies().iter().for_each(|proxy| proxy.heal());
    let Phase { calls, restart, .. } =
        running.lock().expect("no holder panics").take().expect("it ends once");
    if let Some(restart) = restart {
        restart.join().expect("the provider starts again");
    }
    (result, calls)
}

pub fn seed() -> u64 {
    std::env::var("STOWAGE_SEED").map_or(1, |text| text.parse().expect("a number"))
}

pub fn is_whole() -> bool {
    std::env::var("STOWAGE_SWEEP").is_ok_and(|it| it == "whole")
}

pub fn sweep(world: &World, runs: &Runs, story: impl Fn(&mut Run)) {
    let story_name = thread::current().name().unwrap_or_default().to_owned();
    let run = |number: usize, plan| {
        println!("{story_name}, run {number} of {}: {plan:?}", runs.total());
        world.forget_calls();
        let mut run =
            Run { world, name: world.unique(&format!("run{number}")) + "x", plan, most_calls: 0, faults: 0 };
        story(&mut run);
        // Thousands of runs would otherwise fill the disk.
        world.delete_backups_of_deleted_instances();
        run
    };
    runs.plan_once(|| run(0, None).most_calls);
    let faults: Vec<_> = runs.unclaimed().map(|(number, plan)| run(number, Some(plan)).faults).collect();
    let (made, faults) = (faults.len(), faults.iter().sum::<usize>());
    assert!(faults > 0, "no fault was injected");
    println!("swept {story_name}: {faults} faults in {made} runs");
}
