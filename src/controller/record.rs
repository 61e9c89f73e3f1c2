//! One pass over one DeletedResource. It makes no call until its time has come, and then has the data purged.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    cache::{Existence, View},
    context::Context,
    metrics::Gauged,
    queue::{self, Priority},
    resource::{self, Purge},
};
use crate::{
    api::{self, Condition, DeletedResource, DeletedStatus, Status},
    cluster::{Config, Key, records},
    lifecycle::{Kind, Reason, Result},
};

/// A purge that is blocked is tried again after so many polls at most. Nobody is waiting for it.
const POLLS_BETWEEN_TRIES: u32 = 60;
const LONGEST_OPERATION_WAIT: Duration = Duration::from_secs(30);

/// What a worker carries from one pass to the next.
#[derive(Default)]
pub struct Memory {
    failures: u32,
    waits: u32,
    /// Of the saved resource, as the purge's last call left it. It names the operation that is running.
    status: Option<Status>,
    gauged: Option<Gauged>,
}

/// Gives the pause until the next pass. `None` means until something that this one read has changed.
pub async fn pass(context: &Context, view: &mut View<'_>, memory: &mut Memory) -> Option<Duration> {
    let namespace = view.own()["spec"]["resource"]["metadata"]["namespace"].take();
    if !context.options.serves(namespace.as_str().unwrap_or_default()) {
        return None;
    }
    let result = match view.include_own_writes().await {
        Ok(Existence::Gone) => return None,
        Ok(Existence::Exists) => converge(context, view, memory).await,
        Err(error) => Err(error),
    };
    let condition = match &result {
        Ok(Step::Gone) => return None,
        Ok(Step::Keep(_)) => Condition::new(Condition::SYNCED, true, "Kept", None),
        Ok(Step::Purging { .. }) => Condition::new(Condition::SYNCED, true, "Purging", None),
        Ok(Step::AwaitParent(why)) => {
            Condition::new(Condition::SYNCED, false, Condition::WAITING, Some(why.clone()))
        }
        Err(error) => Condition::new(
            Condition::SYNCED,
            false,
            error.reason.in_conditions(),
            Some(error.message.clone()),
        ),
    };
    let reported = report(view, condition).await;
    match result.and_then(|step| reported.map(|()| step)) {
        Ok(Step::Keep(wait)) => {
            memory.failures = 0;
            wait
        }
        Ok(Step::Purging { has_sent }) => {
            memory.waits = if has_sent { 0 } else { memory.waits.saturating_add(1) };
            Some(queue::pause(memory.waits, LONGEST_OPERATION_WAIT))
        }
        Ok(Step::Gone | Step::AwaitParent(_)) => None,
        Err(error) => {
            tracing::debug!("{error}");
            memory.failures = memory.failures.saturating_add(1);
            Some(queue::pause(memory.failures - 1, context.options.poll.saturating_mul(POLLS_BETWEEN_TRIES)))
        }
    }
}

enum Step {
    /// For so long, or for ever.
    Keep(Option<Duration>),
    Purging {
        has_sent: bool,
    },
    AwaitParent(String),
    Gone,
}

async fn converge(context: &Context, view: &mut View<'_>, memory: &mut Memory) -> Result<Step> {
    memory.gauged = None;
    let record = DeletedResource::read(&view.own())?;
    if record.is_forgotten() {
        return Ok(Step::Gone);
    }
    let kind = context.catalog.kind_of(record.resource()).map_err(|error| error.context("spec.resource"))?;
    memory.gauged = Some(context.metrics.count_record(kind, &record));
    let Some(time) = record.spec.purge_after else { return Ok(Step::Keep(None)) };
    let key = Key::of_config_used_by(record.resource());
    let config = Config::read(&context.catalog, &key, view.get(&key, Priority::Poll)?.as_ref())
        .map_err(|error| error.context("the data stays, since nothing can be purged without its config"))?;
    if let Some(wait) = context.clock.time_until(time) {
        return Ok(Step::Keep(Some(wait)));
    }
    if context.options.read_only {
        return Err(Reason::DeletionBlocked.because("the provider runs with --read-only"));
    }
    let lane =
        context.lanes.to(context.catalog.address(kind.name().backend, &config.spec).unwrap_or_default());
    let turn =
        context.stop.run_until_cancelled(lane.turn(Priority::Due, record.resource().namespace(), None)).await;
    let Some(_turn) = turn else { return Ok(Step::Gone) };
    purge_if_due(context, kind, view, memory, record).await
}

/// One wrong clock must not be enough to lose data, and nor must a watch that has missed an edit of `purgeAfter`.
async fn purge_if_due(
    context: &Context,
    kind: &Kind,
    view: &mut View<'_>,
    memory: &mut Memory,
    record: DeletedResource,
) -> Result<Step> {
    let (cluster, again) = (&context.cache.cluster, Step::Purging { has_sent: false });
    let now = cluster.time().await?;
    if let Some(time) = record.spec.purge_after.filter(|time| *time > now) {
        return Ok(Step::Keep(Some(time.duration_since(now).unsigned_abs().min(context.options.poll))));
    }
    let live: Option<Value> = cluster.get(view.key).await?;
    let Some(live) = live else { return Ok(Step::Gone) };
    if live["metadata"]["resourceVersion"] != json!(record.metadata.resource_version) {
        return Ok(Step::Keep(Some(queue::pause(0, context.options.poll))));
    }
    Ok(match resource::purge(context, kind, view, &record, now, &mut memory.status).await? {
        Purge::UnderWay { has_sent } => Step::Purging { has_sent },
        Purge::AwaitsParent(why) => Step::AwaitParent(why),
        Purge::Done if records::forget(cluster, &record).await? => {
            let resource = record.resource();
            let (kind, namespace, name) = (&resource.kind, resource.namespace(), resource.name());
            tracing::info!(
                kind,
                namespace,
                name,
                external_name = resource.external_name(),
                "nothing is kept any more"
            );
            Step::Gone
        }
        Purge::Done => again,
    })
}

async fn report(view: &mut View<'_>, condition: Condition) -> Result<()> {
    let stored: DeletedStatus = api::parse("status", &view.own()["status"]).unwrap_or_default();
    let mut status = stored.clone();
    status.conditions.set(condition, view.generation());
    if status != stored {
        view.set_status(json!(status)).await?;
    }
    Ok(())
}
