//! Which runs a story makes, and how several worlds share them.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::Duration,
};

use super::{MISHAPS, Mishap, Plan, is_whole, seed};

const STALENESS: [Mishap; 2] = [Mishap::LosesAnEvent, Mishap::FallsBehind];

#[derive(Default)]
pub struct Runs {
    slice: Option<usize>,
    plans: OnceLock<Vec<Plan>>,
    claimed: AtomicUsize,
}

impl Runs {
    pub fn all() -> Self {
        Self::default()
    }

    /// So many runs, chosen by `STOWAGE_SEED`, unless `STOWAGE_SWEEP` is `whole`, `kills` or `stale`.
    pub fn slice(count: usize) -> Self {
        Self { slice: Some(count), ..Self::default() }
    }

    /// A run spends most of its time waiting, so a long story would go on for hours after the others. In the whole sweep,
    /// `story` is therefore told in so many worlds at once, and each takes the next run that is left.
    pub fn in_lanes(self, lanes: usize, story: impl Fn(&Self) + Sync) {
        let name = thread::current().name().unwrap_or_default().to_owned();
        thread::scope(|scope| {
            let start = || {
                let lane = thread::Builder::new().name(name.clone());
                lane.spawn_scoped(scope, || story(&self)).expect("a thread starts")
            };
            let first = start();
            while self.plans.get().is_none() && !first.is_finished() {
                thread::sleep(Duration::from_millis(100));
            }
            if is_whole() && !first.is_finished() {
                (1..lanes).for_each(|_| drop(start()));
            }
        });
    }

    /// `count_calls` makes a clean run, and gives the number of calls in its longest phase.
    pub fn plan_once(&self, count_calls: impl FnOnce() -> usize) {
        self.plans.get_or_init(|| self.choose(count_calls()));
    }

    pub fn total(&self) -> usize {
        self.plans.get().map_or(0, Vec::len)
    }

    /// Each with its number. No two lanes get the same.
    pub fn unclaimed(&self) -> impl Iterator<Item = (usize, Plan)> {
        std::iter::from_fn(|| {
            let index = self.claimed.fetch_add(1, Ordering::Relaxed);
            Some((index + 1, *self.plans.get()?.get(index)?))
        })
    }

    fn choose(&self, calls: usize) -> Vec<Plan> {
        let mut plans: Vec<_> = (0..calls).flat_map(|index| MISHAPS.map(|mishap| (index, mishap))).collect();
        plans.extend((0..calls).step_by(3).flat_map(|index| STALENESS.map(|mishap| (index, mishap))));
        match (std::env::var("STOWAGE_SWEEP").as_deref(), self.slice) {
            (Ok("kills"), _) => plans.retain(|(_, mishap)| *mishap == Mishap::Kills),
            (Ok("stale"), _) => plans.retain(|(_, mishap)| STALENESS.contains(mishap)),
            (Ok("whole"), _) | (_, None) => {}
            (_, Some(count)) => {
                fastrand::Rng::with_seed(seed()).shuffle(&mut plans);
                plans.truncate(count);
            }
        }
        let (part, parts) = part();
        plans.into_iter().skip(part - 1).step_by(parts).collect()
    }
}

/// Which share of each story's runs this process makes, such as the second of three.
fn part() -> (usize, usize) {
    let text = std::env::var("STOWAGE_SWEEP_PART").unwrap_or("1/1".into());
    let numbers = text.split_once('/').and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    numbers.expect("a part such as 2/3")
}
