//! The fault sweep. A story is a resource's life in phases. A clean run counts the calls of each phase,
//! to Kubernetes, to the back ends and by SQL, and then each of those calls is broken in each of three ways. At every third
//! call the provider's view of the cluster also goes stale, in each of two ways.

mod database_users;
mod garage;
mod own_server;
mod recovery;
mod sql;
mod staleness;
mod undoing;

use std::{
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use rig::{Call, Fault};

use self::staleness::Behind;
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

const STALENESS: [Mishap; 2] = [Mishap::LosesAnEvent, Mishap::FallsBehind];

/// One run of a story.
pub struct Run<'a> {
    pub world: &'a World,
    /// For the run's objects. No other run's name contains it.
    pub name: String,
    plan: Option<(usize, Mishap)>,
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
pub fn with_mishap<T>(world: &World, plan: Option<(usize, Mishap)>, act: impl FnOnce() -> T) -> (T, usize) {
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

/// Which share of each story's runs this process makes, such as the second of three.
fn part() -> (usize, usize) {
    let text = std::env::var("STOWAGE_SWEEP_PART").unwrap_or("1/1".into());
    let numbers = text.split_once('/').and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    numbers.expect("a part such as 2/3")
}

pub fn is_whole() -> bool {
    std::env::var("STOWAGE_SWEEP").is_ok_and(|it| it == "whole")
}

#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// So many runs, chosen by `STOWAGE_SEED`, unless `STOWAGE_SWEEP` is `whole`, `kills` or `stale`.
    Slice(usize),
}

pub fn sweep(world: &World, extent: Extent, story: impl Fn(&mut Run)) {
    let story_name = thread::current().name().unwrap_or_default().to_owned();
    let run = |number: usize, plan| {
        println!("{story_name}, run {number}: {plan:?}");
        world.forget_calls();
        let mut run =
            Run { world, name: world.unique(&format!("run{number}")) + "x", plan, most_calls: 0, faults: 0 };
        story(&mut run);
        (run.most_calls, run.faults)
    };
    let (points, _) = run(0, None);
    let mut plans: Vec<_> = (0..points).flat_map(|index| MISHAPS.map(|mishap| (index, mishap))).collect();
    plans.extend((0..points).step_by(3).flat_map(|index| STALENESS.map(|mishap| (index, mishap))));
    match (std::env::var("STOWAGE_SWEEP").as_deref(), extent) {
        (Ok("kills"), _) => plans.retain(|(_, mishap)| *mishap == Mishap::Kills),
        (Ok("stale"), _) => plans.retain(|(_, mishap)| STALENESS.contains(mishap)),
        (Ok("whole"), _) | (_, Extent::Whole) => {}
        (_, Extent::Slice(count)) => {
            fastrand::Rng::with_seed(seed()).shuffle(&mut plans);
            plans.truncate(count);
        }
    }
    let (part, parts) = part();
    let plans: Vec<_> = plans.into_iter().skip(part - 1).step_by(parts).collect();
    let faults: usize = plans.iter().zip(1..).map(|(plan, number)| run(number, Some(*plan)).1).sum();
    assert!(faults > 0, "no fault was injected");
    println!("swept {story_name}: {faults} faults in {} runs", plans.len());
}
