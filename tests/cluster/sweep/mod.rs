//! The fault sweep. A story is a resource's life in phases. A clean run counts the calls of each phase,
//! to Kubernetes and to the back ends, and then each of those calls is broken in each of three ways.

mod database_users;
mod garage;
mod recovery;
mod sql;
mod undoing;

use std::{
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use rig::Fault;

use crate::support::World;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    FailsBeforeLanding,
    LosesItsReply,
    /// The call lands, and the process is dead before it hears of that.
    Kills,
}

pub const MISHAPS: [Mishap; 3] = [Mishap::FailsBeforeLanding, Mishap::LosesItsReply, Mishap::Kills];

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
    let running = Arc::new(Mutex::new(Some(Phase::default())));
    for proxy in world.proxies() {
        let running = running.clone();
        let processes: Vec<_> = world.server.iter().chain([&world.provider]).cloned().collect();
        proxy.intercept(move |call| {
            let mut running = running.lock().ok()?;
            let phase = running.as_mut().filter(|_| !call.is_watch())?;
            phase.calls += 1;
            match plan.filter(|(index, _)| index + 1 == phase.calls)?.1 {
                Mishap::FailsBeforeLanding => Some(Fault::Refuse(500, "injected".into())),
                Mishap::LosesItsReply => Some(Fault::LoseReply),
                Mishap::Kills => {
                    let processes = processes.clone();
                    processes.iter().for_each(|it| it.process.kill());
                    phase.restart = Some(thread::spawn(move || processes.iter().for_each(|it| it.restart())));
                    None
                }
            }
        });
    }
    let result = act();
    world.proxies().iter().for_each(|proxy| proxy.heal());
    let Phase { calls, restart } = running.lock().expect("no holder panics").take().expect("it ends once");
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

#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// So many runs, chosen by `STOWAGE_SEED`, unless `STOWAGE_SWEEP` is `whole` or `kills`.
    Slice(usize),
}

pub fn sweep(world: &World, extent: Extent, story: impl Fn(&mut Run)) {
    let run = |number: usize, plan| {
        println!("run {number}: {plan:?}");
        let mut run =
            Run { world, name: world.unique(&format!("run{number}")) + "x", plan, most_calls: 0, faults: 0 };
        story(&mut run);
        (run.most_calls, run.faults)
    };
    let (points, _) = run(0, None);
    let mut plans: Vec<_> = (0..points).flat_map(|index| MISHAPS.map(|mishap| (index, mishap))).collect();
    if std::env::var("STOWAGE_SWEEP").is_ok_and(|it| it == "kills") {
        plans.retain(|(_, mishap)| *mishap == Mishap::Kills);
    } else if let Extent::Slice(count) = extent
        && !is_whole()
    {
        fastrand::Rng::with_seed(seed()).shuffle(&mut plans);
        plans.truncate(count);
    }
    let faults: usize = plans.iter().zip(1..).map(|(plan, number)| run(number, Some(*plan)).1).sum();
    assert!(faults > 0, "no fault was injected");
    println!(
        "swept {}: {faults} faults in {} runs",
        thread::current().name().unwrap_or_default(),
        plans.len()
    );
}
