//! The loop of one object: wait for a turn, make a pass, sleep.

use std::{future::pending, pin::pin, sync::Arc, time::Duration};

use tokio::{select, sync::OwnedMutexGuard, time::Instant};
use tracing::Instrument;

use super::{
    cache::{Dependencies, OwnWrites, Version, View},
    config,
    context::Context,
    queue::{Agenda, Cause, History, Lane, Priority, Turn, schedule},
    record,
    resource::{self, FirstSight, usage},
};
use crate::{
    api::ConfigKind,
    cluster::{Collection, Key},
    lifecycle::{Kind, ListMatch},
};

/// A rotation takes about ten calls where a poll takes one or two. So a chore that writes pays for so many more polls.
const CHORE_SURCHARGE: u32 = 4;
/// How long a resource's operation may keep its siblings from their passes.
const LONGEST_TURN_AMONG_SIBLINGS: Duration = Duration::from_secs(60);

/// Returns when the object is gone, or the process is stopping.
pub async fn serve(context: &Context, key: &Key) {
    let is_shard = !context.options.namespaces.is_empty();
    match key.collection {
        Collection::Managed(name) => {
            if let Some(kind) = context.catalog.kind_named(name.backend, name.kind) {
                Worker::serve(context, kind, key).await;
            }
        }
        // A shard sees only some of a cluster config's users, so it must not speak for it.
        Collection::Config(ConfigKind::ClusterProviderConfig) if is_shard => {}
        Collection::Deleted => _ = Box::pin(serve_record(context, key)).await,
        _ => _ = Box::pin(serve_config(context, key)).await,
    }
}

async fn serve_config(context: &Context, key: &Key) -> Option<()> {
    let (mut own_writes, mut memory) = (OwnWrites::default(), config::Memory::default());
    loop {
        let mut view = View::open(&context.cache, key, &mut own_writes)?;
        let pause = config::pass(context, &mut view, &mut memory).instrument(span_of(key)).await;
        let dependencies = view.into_dependencies();
        let change = tokio::time::timeout(pause, dependencies.changed(Priority::Poll));
        _ = context.stop.run_until_cancelled(change).await?;
    }
}

async fn serve_record(context: &Context, key: &Key) -> Option<()> {
    let (mut own_writes, mut memory) = (OwnWrites::default(), record::Memory::default());
    loop {
        let mut view = View::open(&context.cache, key, &mut own_writes)?;
        let pause = Box::pin(record::pass(context, &mut view, &mut memory).instrument(span_of(key))).await;
        let dependencies = view.into_dependencies();
        let change =
            tokio::time::timeout(pause.unwrap_or(Duration::MAX), dependencies.changed(Priority::Poll));
        _ = context.stop.run_until_cancelled(change).await?;
    }
}

fn span_of(key: &Key) -> tracing::Span {
    tracing::debug_span!("pass", object = %key)
}

/// Of a managed resource.
struct Worker<'a> {
    context: &'a Context,
    kind: &'a Kind,
    key: &'a Key,
    own_writes: OwnWrites,
    memory: resource::Memory,
    history: History,
    dependencies: Dependencies,
    agenda: Agenda,
    /// A change that is already on the agenda must not be heard again and again.
    listens_for: Priority,
    /// Of the object, as the last pass left it.
    left_at: Option<Version>,
    /// And since when.
    turn_among_siblings: Option<(OwnedMutexGuard<()>, Instant)>,
}

impl<'a> Worker<'a> {
    async fn serve(context: &'a Context, kind: &'a Kind, key: &'a Key) -> Option<()> {
        let mut worker = Self::new(context, kind, key)?;
        let mut cause = None;
        loop {
            let Some(present) = cause else {
                // Pinned here, or the call would keep a second copy of it.
                cause = context.stop.run_until_cancelled(pin!(worker.next_cause(None))).await?;
                continue;
            };
            // Boxed, so that a sleeping worker does not carry the size of a wait in line, nor that of a pass.
            cause = match context.stop.run_until_cancelled(Box::pin(worker.take_turn(present))).await? {
                Ok(_turn) if present == Cause::Usage => {
                    Box::pin(worker.store_usage()).await?;
                    None
                }
                Ok((lane, _turn)) => {
                    Box::pin(worker.pass(present, &lane).instrument(span_of(key))).await?;
                    None
                }
                Err(other_cause) => other_cause,
            };
        }
    }

    fn new(context: &'a Context, kind: &'a Kind, key: &'a Key) -> Option<Self> {
        let (mut own_writes, mut memory, mut history) =
            (OwnWrites::default(), resource::Memory::default(), History::default());
        let mut view = View::open(&context.cache, key, &mut own_writes)?;
        let first_sight = resource::first_sight(context, kind, &mut view, &mut memory);
        let dependencies = view.into_dependencies();
        // After a restart, what was left in order waits behind what was not.
        if first_sight == FirstSight::Edited {
            history.note_edit(Instant::now());
        }
        let priority = if first_sight == FirstSight::InOrder { Priority::Poll } else { Priority::Urgent };
        Some(Self {
            context,
            kind,
            key,
            own_writes,
            memory,
            history,
            dependencies,
            agenda: Agenda::at_once(priority, Instant::now()),
            listens_for: Priority::Urgent,
            left_at: None,
            turn_among_siblings: None,
        })
    }

    /// Waits until the cause for a pass is another than `present`.
    async fn next_cause(&mut self, present: Option<Cause>) -> Option<Cause> {
        loop {
            let now = Instant::now();
            let list_match = self.list_match();
            usage::count(self.context, self.kind, self.key, &mut self.memory);
            let is_usage_due = list_match == ListMatch::AsBefore && self.memory.usage.is_due(now);
            let cause = self.agenda.cause(list_match, now).or(is_usage_due.then_some(Cause::Usage));
            if cause != present {
                return cause;
            }
            let next_time = self.agenda.next_time(now);
            let timer = async {
                let Some(time) = next_time else { return pending().await };
                tokio::time::sleep_until(time).await;
            };
            select! {
                biased;
                change = self.dependencies.changed(self.listens_for) => self.note_change(change),
                () = self.memory.following.next_list() => {}
                () = timer => {}
            }
        }
    }

    /// A status that somebody else writes wakes nobody, and no list shows it, so that takes a poll.
    fn list_match(&mut self) -> ListMatch {
        match self.memory.following.list_match() {
            ListMatch::AsBefore if self.context.cache.mirror.version_of(self.key) != self.left_at => {
                ListMatch::Unsure
            }
            list_match => list_match,
        }
    }

    fn note_change(&mut self, change: Priority) {
        if change == Priority::Urgent {
            self.history.note_edit(Instant::now());
        }
        self.agenda.note_change(self.history.priority(change), Instant::now());
        self.listens_for = Priority::Urgent;
    }

    /// Leaves the line, with the new cause, if that changes first.
    async fn take_turn(&mut self, cause: Cause) -> Result<(Arc<Lane>, Turn), Option<Cause>> {
        let Self { context, kind, key, .. } = *self;
        let lane = context.lanes.to(context.address_of(kind, key).unwrap_or_default());
        let (since, _queued) = (Instant::now(), context.metrics.count_as_queued(cause.priority()));
        let parent = (cause == Cause::Poll).then(|| context.parent_of(kind, key)).flatten();
        let turn = lane.turn(cause.priority(), key.namespace(), parent);
        let turn = if cause == Cause::Urgent {
            if let Some(siblings) =
                context.siblings_of(kind, key).filter(|_| self.turn_among_siblings.is_none())
            {
                self.turn_among_siblings = Some((lane.among_siblings(siblings).await, Instant::now()));
            }
            turn.await
        } else {
            self.turn_among_siblings = None;
            select! {
                biased;
                other_cause = self.next_cause(Some(cause)) => return Err(other_cause),
                turn = turn => turn,
            }
        };
        if cause == Cause::Poll {
            context.metrics.poll_lag.record(kind, since.elapsed());
        }
        Ok((lane, turn))
    }

    async fn store_usage(&mut self) -> Option<()> {
        let mut view = View::open(&self.context.cache, self.key, &mut self.own_writes)?;
        // Otherwise somebody else has written to the object, and the poll that follows from that stores the usage.
        if Some(view.version()) == self.left_at {
            usage::store(self.kind, &mut view, &mut self.memory).await;
            self.left_at = Some(view.version());
            // Until the cache has this write, it looks like somebody else's.
            self.agenda.put_off_poll(Instant::now() + self.context.options.poll);
        }
        Some(())
    }

    async fn pass(&mut self, cause: Cause, lane: &Lane) -> Option<()> {
        let Self { context, kind, key, .. } = *self;
        let mut view = View::open(&context.cache, key, &mut self.own_writes)?;
        let (ending, poll) = resource::pass(context, kind, &mut view, &mut self.memory, cause).await;
        self.left_at = Some(view.version());
        // Only now, so that what the old dependencies kept cached was still there for this pass.
        (self.dependencies, self.listens_for) = (view.into_dependencies(), Priority::Poll);
        if matches!(cause, Cause::Chore(_)) && self.memory.has_written {
            lane.budget.owe(CHORE_SURCHARGE);
        }
        self.history.note_ending(ending);
        let is_under_way = self.history.is_under_way(ending);
        self.turn_among_siblings
            .take_if(|(_, since)| !is_under_way || since.elapsed() > LONGEST_TURN_AMONG_SIBLINGS);
        let now = Instant::now();
        self.agenda =
            Agenda::after(ending, schedule(ending, &self.history, poll, now), self.memory.next_chore, now);
        tracing::debug!(?ending, agenda = ?self.agenda, "ended");
        Some(())
    }
}
