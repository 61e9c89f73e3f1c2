//! Events, in core `v1`: Crossplane grants a provider no right to `events.k8s.io`.

use jiff::{Timestamp, Unit};
use serde_json::json;

use crate::{
    api::Resource,
    cluster::{Cluster, Collection, FIELD_MANAGER},
};

pub enum Event {
    Normal(&'static str),
    Warning(&'static str),
}

/// Logs the event and tries once to store it. A namespace that is being deleted takes none.
pub async fn publish(cluster: &Cluster, resource: &Resource, event: Event, message: &str) {
    let (kind, namespace, name) = (&resource.kind, resource.namespace(), resource.name());
    let (severity, reason) = match event {
        Event::Normal(reason) => {
            tracing::info!(kind, namespace, name, reason, "{message}");
            ("Normal", reason)
        }
        Event::Warning(reason) => {
            tracing::warn!(kind, namespace, name, reason, "{message}");
            ("Warning", reason)
        }
    };
    let now = Timestamp::now();
    let second = now.round(Unit::Second).unwrap_or(now);
    let event = json!({
        "metadata": {"annotations": {"external-name": resource.external_name().unwrap_or_default()}},
        "involvedObject": {
            "apiVersion": resource.api_version, "kind": kind, "namespace": namespace, "name": name,
            "uid": resource.metadata.uid,
        },
        "type": severity,
        "reason": reason,
        "message": message.chars().take(1000).collect::<String>(),
        "source": {"component": FIELD_MANAGER},
        "firstTimestamp": second,
        "lastTimestamp": second,
        "count": 1,
    });
    let stem = name.get(..200).unwrap_or(name).trim_end_matches(['.', '-']);
    let key = Collection::Event.key(namespace, &format!("{stem}.{:x}", now.as_nanosecond()));
    if let Err(error) = cluster.create(&key, event).await {
        tracing::debug!("{error}");
    }
}
