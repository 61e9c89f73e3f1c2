//! The series of the DeletedResources.

use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

use super::{Counted, Gauges, gauges, labels_of};
use crate::{api::DeletedResource, lifecycle::Kind};

type Labels = [(&'static str, String); 4];

pub struct RecordGauges {
    counts: Gauges,
    purge_times: Family<Labels, Gauge>,
}

/// One record's part in the metrics, for as long as it lives.
pub struct Gauged {
    _count: Counted,
    purge_times: Family<Labels, Gauge>,
    labels: Labels,
}

impl RecordGauges {
    pub fn new(registry: &mut Registry) -> Self {
        let purge_times = Family::default();
        let help = "When the data of a deleted resource is to be purged";
        registry.register("stowage_deleted_resource_purge_timestamp_seconds", help, purge_times.clone());
        Self {
            counts: gauges(registry, "stowage_deleted_resources", "Deleted resources whose data is kept"),
            purge_times,
        }
    }

    pub fn add(&self, kind: &Kind, record: &DeletedResource) -> Gauged {
        let resource = record.resource();
        let labels = [
            ("namespace", resource.namespace()),
            ("kind", kind.name().kind),
            ("name", resource.name()),
            ("record", record.name()),
        ];
        let labels = labels.map(|(name, value)| (name, value.to_owned()));
        if let Some(time) = record.spec.purge_after {
            self.purge_times.get_or_create(&labels).set(time.as_second());
        }
        let _count = Counted::in_gauge(self.counts.get_or_create_owned(&labels_of(kind)));
        Gauged { _count, purge_times: self.purge_times.clone(), labels }
    }
}

impl Drop for Gauged {
    fn drop(&mut self) {
        self.purge_times.remove(&self.labels);
    }
}
