//! The controller's metrics. Outside the [`roster`] and the [`records`], every label comes from a fixed set. None is an error's text.

mod reason;
mod records;
mod roster;

use std::{sync::Arc, time::Duration};

use prometheus_client::{
    metrics::{family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

pub(super) use self::records::Gauged;
use self::{
    records::RecordGauges,
    roster::{Enrolment, Roster},
};
use super::queue::Priority;
use crate::{
    api::{Condition, DeletedResource, KindName, Status},
    cluster::Key,
    lifecycle::Kind,
};

type Labels = [(&'static str, String); 1];
type Gauges = Family<Labels, Gauge>;

const SHORT: fn() -> Histogram = || Histogram::new([0.005, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0]);
const LONG: fn() -> Histogram =
    || Histogram::new([1, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600].map(f64::from));

pub struct Metrics {
    exists: Gauges,
    ready: Gauges,
    synced: Gauges,
    drifted: Gauges,
    queued: Gauges,
    roster: Arc<Roster>,
    records: RecordGauges,
    pub(super) first_pass: Timer,
    pub(super) readiness: Timer,
    pub(super) deletion: Timer,
    pub(super) drift: Timer,
    pub(super) poll_lag: Timer,
}

impl Metrics {
    /// Each resource of the `gauged` kinds gets series of its own.
    pub fn new(registry: &mut Registry, gauged: &[Kind]) -> Self {
        let roster = Arc::new(Roster::new(gauged.iter().map(|kind| kind.about).collect()));
        registry.register_collector(Box::new(roster.clone()));
        Self {
            roster,
            records: RecordGauges::new(registry),
            exists: gauges(registry, "crossplane_managed_resource_exists", "Managed resources"),
            ready: gauges(registry, "crossplane_managed_resource_ready", "Managed resources that are Ready"),
            synced: gauges(
                registry,
                "crossplane_managed_resource_synced",
                "Managed resources that are Synced",
            ),
            drifted: gauges(
                registry,
                "stowage_drifted_resources",
                "Managed resources with differences that are being left as they are",
            ),
            queued: gauges(registry, "stowage_queue_depth", "Passes that are due and waiting for their turn"),
            first_pass: timer(
                registry,
                "crossplane_managed_resource_first_time_to_reconcile_seconds",
                "From creation to the first pass",
                SHORT,
            ),
            readiness: timer(
                registry,
                "crossplane_managed_resource_first_time_to_readiness_seconds",
                "From creation to Ready",
                LONG,
            ),
            deletion: timer(
                registry,
                "crossplane_managed_resource_deletion_seconds",
                "From the request to delete to the release",
                LONG,
            ),
            drift: timer(
                registry,
                "crossplane_managed_resource_drift_seconds",
                "From last being in sync to a repair of drift",
                LONG,
            ),
            poll_lag: timer(
                registry,
                "stowage_poll_lag_seconds",
                "How long a poll that was due waited for its budget",
                LONG,
            ),
        }
    }

    /// Counts one resource until the result is dropped.
    pub(super) fn count(&self, kind: &Kind, key: &Key, status: &Status) -> Tally {
        let labels = labels_of(kind);
        let states = [
            (&self.exists, true),
            (&self.ready, status.conditions.holds(Condition::READY)),
            (&self.synced, status.conditions.holds(Condition::SYNCED)),
            (&self.drifted, !status.drift.is_empty()),
        ];
        // Every series is made, so that a count of none reads as 0 rather than as missing.
        let series = states.map(|(gauges, holds)| (gauges.get_or_create_owned(&labels), holds));
        let gauges = series.into_iter().filter(|(_, holds)| *holds).map(|(gauge, _)| gauge);
        Tally { _counts: gauges.map(Counted::in_gauge).collect(), _enrolment: self.roster.enrol(key, status) }
    }

    /// Shows one record until the result is dropped.
    pub(super) fn count_record(&self, kind: &Kind, record: &DeletedResource) -> Gauged {
        self.records.add(kind, record)
    }

    pub(super) fn count_as_queued(&self, priority: Priority) -> Counted {
        Counted::in_gauge(self.queued.get_or_create_owned(&[("priority", priority.to_string())]))
    }
}

pub(super) struct Timer(Family<Labels, Histogram, fn() -> Histogram>);

impl Timer {
    pub fn record(&self, kind: &Kind, taken: Duration) {
        self.0.get_or_create(&labels_of(kind)).observe(taken.as_secs_f64());
    }
}

/// One resource's part in the metrics, for as long as it lives.
#[derive(Default)]
pub(super) struct Tally {
    _counts: Vec<Counted>,
    _enrolment: Option<Enrolment>,
}

/// Counts as one in a gauge for as long as it lives.
pub(super) struct Counted(Gauge);

impl Counted {
    fn in_gauge(gauge: Gauge) -> Self {
        gauge.inc();
        Self(gauge)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

/// As Crossplane's Go providers label theirs.
fn labels_of(kind: &Kind) -> Labels {
    [("gvk", gvk_of(kind.name()))]
}

fn gvk_of(name: &KindName) -> String {
    format!("{}, Kind={}", name.api_version(), name.kind)
}

fn gauges(registry: &mut Registry, name: &str, help: &str) -> Gauges {
    let gauges = Gauges::default();
    registry.register(name, help, gauges.clone());
    gauges
}

fn timer(registry: &mut Registry, name: &str, help: &str, histogram: fn() -> Histogram) -> Timer {
    let family = Family::new_with_constructor(histogram);
    registry.register(name, help, family.clone());
    Timer(family)
}
