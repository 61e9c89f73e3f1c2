//! The series that name a namespace or a resource. They are made at each scrape from a few words for each
//! resource, so none outlives its resource, and none costs memory between scrapes.

use std::{collections::BTreeMap, fmt, sync::Arc};

use parking_lot::Mutex;
use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::MetricType};
use serde_json::Value;

use super::{
    gvk_of,
    reason::{why_not_ready, why_not_synced},
};
use crate::{
    api::{Condition, Status},
    cluster::{Collection, Key},
    lifecycle::About,
};

/// A tenant can write a status, and must not be able to swell a scrape with it.
const LONGEST_LABEL: usize = 128;

pub struct Roster {
    /// The kinds whose gauges are exported.
    gauged: Vec<&'static About>,
    rows: Mutex<BTreeMap<Key, Arc<Row>>>,
}

struct Row {
    why_not_ready: Option<&'static str>,
    why_not_synced: Option<&'static str>,
    /// One for each of the kind's gauges, or none at all.
    values: Box<[Option<i64>]>,
    label: Option<Box<str>>,
}

/// Keeps a resource on the roster for as long as it lives.
pub struct Enrolment {
    roster: Arc<Roster>,
    key: Key,
    row: Arc<Row>,
}

impl Roster {
    pub fn new(gauged: Vec<&'static About>) -> Self {
        Self { gauged, rows: Mutex::default() }
    }

    /// Replaces the resource's row, if there is anything to say of it.
    pub fn enrol(self: &Arc<Self>, key: &Key, status: &Status) -> Option<Enrolment> {
        let about = self.gauged.iter().find(|about| key.collection == Collection::Managed(&about.name));
        let seen = status.at_provider.as_ref().unwrap_or(&Value::Null);
        let label = about.and_then(|about| seen[about.gauge_label?.1].as_str());
        let row = Arc::new(Row {
            why_not_ready: why_not_ready(status),
            why_not_synced: why_not_synced(status),
            values: about.map_or(&[][..], |about| about.gauges).iter().map(|it| (it.read)(seen)).collect(),
            label: label.filter(|label| label.len() <= LONGEST_LABEL).map(Into::into),
        });
        if row.why_not_ready.or(row.why_not_synced).is_none() && row.values.iter().all(Option::is_none) {
            return None;
        }
        self.rows.lock().insert(key.clone(), row.clone());
        Some(Enrolment { roster: self.clone(), key: key.clone(), row })
    }

    /// How many resources fail a `condition`, by the reason that `why_not` gives.
    fn encode_failures(
        &self,
        condition: &str,
        why_not: fn(&Row) -> Option<&'static str>,
        encoder: &mut DescriptorEncoder,
    ) -> fmt::Result {
        let (rows, mut counts) = (self.rows.lock(), BTreeMap::<_, i64>::new());
        for (key, row) in rows.iter() {
            if let (Collection::Managed(kind), Some(reason)) = (key.collection, why_not(row)) {
                *counts.entry((kind, key.namespace(), reason)).or_default() += 1;
            }
        }
        let name = format!("stowage_un{}_resources", condition.to_lowercase());
        let help = format!("Managed resources that are not {condition}, by namespace and reason");
        let mut family = encoder.encode_descriptor(&name, &help, None, MetricType::Gauge)?;
        counts.into_iter().try_for_each(|((kind, namespace, reason), count)| {
            let gvk = gvk_of(kind);
            let labels = [("gvk", gvk.as_str()), ("namespace", namespace), ("reason", reason)];
            family.encode_family(&labels)?.encode_gauge(&count)
        })
    }

    fn encode_gauges(&self, about: &'static About, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let scope = Collection::Managed(&about.name).key("", "");
        for (index, gauge) in about.gauges.iter().enumerate() {
            let mut family = encoder.encode_descriptor(gauge.name, gauge.help, None, MetricType::Gauge)?;
            let rows = self.rows.lock();
            for (key, row) in rows.iter().filter(|(key, _)| key.is_within(&scope)) {
                let Some(Some(value)) = row.values.get(index) else { continue };
                let mut labels = vec![("namespace", key.namespace()), ("name", key.name())];
                labels.extend(about.gauge_label.map(|(name, _)| name).zip(row.label.as_deref()));
                family.encode_family(&labels)?.encode_gauge(value)?;
            }
        }
        Ok(())
    }
}

impl Collector for Roster {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        self.encode_failures(Condition::READY, |row| row.why_not_ready, &mut encoder)?;
        self.encode_failures(Condition::SYNCED, |row| row.why_not_synced, &mut encoder)?;
        self.gauged.iter().try_for_each(|about| self.encode_gauges(about, &mut encoder))
    }
}

impl fmt::Debug for Roster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Roster")
    }
}

impl Drop for Enrolment {
    fn drop(&mut self) {
        let mut rows = self.roster.rows.lock();
        // A later row may have taken its place.
        if rows.get(&self.key).is_some_and(|row| Arc::ptr_eq(row, &self.row)) {
            rows.remove(&self.key);
        }
    }
}
