//! Usage: the numbers that move in normal use. They go from each list into the metrics, and into the status only now and then,
//! with no call to the back end.

use serde_json::json;
use tokio::time::Instant;

use super::{pass, pass::Memory};
use crate::{
    api::Status,
    cluster::Key,
    controller::{cache::View, context::Context},
    engine::digest::hash,
    lifecycle::Kind,
};

/// An hour, by default.
const POLLS_UNTIL_STORED: f64 = 60.0;

#[derive(Default)]
pub struct Usage {
    /// A hash of the values that the metrics show.
    counted: Option<u64>,
    /// Set while the status is behind the lists.
    store_at: Option<Instant>,
}

impl Usage {
    pub fn is_due(&self, now: Instant) -> bool {
        self.store_at.is_some_and(|time| time <= now)
    }
}

/// Brings the metrics up to the latest list.
pub fn count(context: &Context, kind: &Kind, key: &Key, memory: &mut Memory) {
    if kind.about.usage.is_empty() {
        return;
    }
    let is_news = |values: &[i64]| memory.usage.counted != Some(hash(values));
    let Some(values) = memory.following.usage().filter(|it| is_news(it)) else { return };
    let Some(object) = context.cache.mirror.peek(key) else { return };
    let stored = pass::read(&object).0.status;
    let listed = with_usage(stored.clone(), kind, &values);
    memory.counted = context.metrics.count(kind, key, &listed);
    // Jitter spreads out the resources that came into use together.
    let wait = context.options.poll.mul_f64(POLLS_UNTIL_STORED * (0.8 + fastrand::f64() * 0.4));
    let store_at = memory.usage.store_at.or(Instant::now().checked_add(wait));
    memory.usage = Usage { counted: Some(hash(&values)), store_at: store_at.filter(|_| listed != stored) };
}

pub async fn store(kind: &Kind, view: &mut View<'_>, memory: &mut Memory) {
    memory.usage.store_at = None;
    let Some(values) = memory.following.usage() else { return };
    let status = with_usage(pass::read(&view.own()).0.status, kind, &values);
    if let Err(error) = view.set_status(json!(status)).await {
        tracing::warn!("{error}");
        // The next count then finds the status behind again.
        memory.usage.counted = None;
    }
}

fn with_usage(mut status: Status, kind: &Kind, values: &[i64]) -> Status {
    if let Some(observed) = status.at_provider.as_mut().and_then(|it| it.as_object_mut()) {
        observed.extend(
            kind.about.usage.iter().zip(values).map(|(field, value)| ((*field).into(), json!(value))),
        );
    }
    status
}
