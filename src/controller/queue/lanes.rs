//! Whose turn it is. Each back end has a lane of its own, so a dead one slows nobody else. Within a lane,
//! namespaces take turns.

use std::{sync::Arc, time::Duration};

use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

use crate::lifecycle::pacing::{Budget, Pool};

/// Enough to keep a back end busy while other passes talk to Kubernetes.
const URGENT_PASSES: Slots = Slots { in_all: 10, for_one_namespace: 8 };
/// Few, so that an edit never queues behind many at the back end.
const PACED_PASSES: Slots = Slots { in_all: 3, for_one_namespace: 2 };
const LISTS_AT_A_TIME: usize = 4;
const POLL_BURST: u32 = 10;

/// No namespace gets them all, so another's pass begins at once.
struct Slots {
    in_all: usize,
    for_one_namespace: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Priority {
    /// Paced by the lane's budget, so it comes later when there are many.
    Poll,
    /// There is known to be work. It pays into the same budget, without waiting behind the polls.
    Due,
    /// Somebody is waiting for it.
    Urgent,
}

pub struct Lanes {
    lanes: Pool<String, Lane>,
    poll_spacing: Duration,
}

pub struct Lane {
    urgent: Queue,
    due: Queue,
    polls: Queue,
    pub budget: Budget,
    pub lists: Semaphore,
    siblings: Pool<u64, Mutex<()>>,
    /// The children of one parent share their reads of the back end, and what is left of a poll falls on the parent's own
    /// server. So each parent has a budget for its children's polls, and they do not pay the lane's.
    parents: Pool<u64, Budget>,
    poll_spacing: Duration,
}

struct Queue {
    slots: Arc<Semaphore>,
    share_size: usize,
    /// By namespace.
    shares: Pool<String, Share>,
}

struct Share {
    slots: Arc<Semaphore>,
    /// Held by the namespace's one pass in the common line, which so serves the namespaces in turn.
    front: Mutex<()>,
}

/// The right to make one pass, until it is dropped.
pub struct Turn {
    _slots: [Option<OwnedSemaphorePermit>; 2],
}

impl Lanes {
    pub fn new(poll_spacing: Duration) -> Self {
        Self { lanes: Pool::default(), poll_spacing }
    }

    pub fn to(&self, address: String) -> Arc<Lane> {
        self.lanes.get(address, || Lane {
            urgent: Queue::new(URGENT_PASSES),
            due: Queue::new(PACED_PASSES),
            polls: Queue::new(PACED_PASSES),
            budget: Budget::new(self.poll_spacing, POLL_BURST),
            lists: Semaphore::new(LISTS_AT_A_TIME),
            siblings: Pool::default(),
            parents: Pool::default(),
            poll_spacing: self.poll_spacing,
        })
    }
}

impl Queue {
    fn new(Slots { in_all, for_one_namespace }: Slots) -> Self {
        Self { slots: Semaphore::new(in_all).into(), share_size: for_one_namespace, shares: Pool::default() }
    }
}

impl Lane {
    /// With a `parent`, that one's budget paces the pass.
    pub async fn turn(&self, priority: Priority, namespace: &str, parent: Option<u64>) -> Turn {
        if let Some(parent) = parent {
            self.parents.get(parent, || Budget::new(self.poll_spacing, POLL_BURST)).spend().await;
        }
        let queue = match priority {
            Priority::Urgent => &self.urgent,
            Priority::Due => &self.due,
            Priority::Poll => &self.polls,
        };
        let new_share = || Share { slots: Semaphore::new(queue.share_size).into(), front: Mutex::default() };
        let share = queue.shares.get(namespace.into(), new_share);
        let own = share.slots.clone().acquire_owned().await.ok();
        let _front = share.front.lock().await;
        let common = queue.slots.clone().acquire_owned().await.ok();
        if priority != Priority::Urgent && parent.is_none() {
            self.budget.spend().await;
        }
        Turn { _slots: [own, common] }
    }

    /// A parent takes one write at a time. Its other children wait here, where that costs no call and no slot.
    pub async fn among_siblings(&self, siblings: u64) -> OwnedMutexGuard<()> {
        self.siblings.get(siblings, Mutex::default).lock_owned().await
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;
    use tokio::time::{Instant, sleep};

    use super::{Priority::*, *};

    /// When the last of `passes` begins, if they queue in this order and each takes ten seconds.
    async fn start_of_last(passes: Vec<(Priority, &str)>) -> u64 {
        let (lane, start) = (Lanes::new(Duration::from_secs(1)).to(String::new()), Instant::now());
        let pass = async |(priority, namespace): (Priority, &str)| {
            let _turn = lane.turn(priority, namespace, None).await;
            let began = start.elapsed().as_secs();
            sleep(Duration::from_secs(10)).await;
            began
        };
        *tokio::task::unconstrained(join_all(passes.into_iter().map(pass))).await.last().unwrap()
    }

    #[tokio::test(start_paused = true)]
    async fn polls_are_paced_for_each_parent() {
        for (case, parents, seconds) in [("no parent", 0, 89), ("one", 1, 89), ("five", 5, 9)] {
            let (lane, start) = (Lanes::new(Duration::from_secs(1)).to(String::new()), Instant::now());
            let poll = async |number: u64| drop(lane.turn(Poll, "a", number.checked_rem(parents)).await);
            join_all((0..100).map(poll)).await;
            assert_eq!(start.elapsed().as_secs(), seconds, "{case}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_crowd_keeps_only_itself_waiting() {
        let crowd = |priority, namespace| vec![(priority, namespace); 100];
        for (case, passes, seconds) in [
            ("the crowd's own last", vec![crowd(Urgent, "a")], 120),
            ("an edit beside one crowd", vec![crowd(Urgent, "a"), vec![(Urgent, "z")]], 0),
            ("an edit beside two", vec![crowd(Urgent, "a"), crowd(Urgent, "b"), vec![(Urgent, "z")]], 10),
            ("drift beside a crowd's chores", vec![crowd(Due, "a"), vec![(Due, "z")]], 0),
            ("drift behind its own namespace's polls", vec![crowd(Poll, "a"), vec![(Due, "a")]], 0),
        ] {
            assert_eq!(start_of_last(passes.concat()).await, seconds, "{case}");
        }
    }
}
