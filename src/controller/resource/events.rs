//! Events, in core `v1`: Crossplane grants a provider no right to `events.k8s.io`.

use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
};

use super::pass::Pass;
use crate::cluster::{Collection, FIELD_MANAGER};

const LONGEST_MESSAGE: usize = 1000;

// The reasons are Crossplane's.
pub const CREATED: &str = "CreatedExternalResource";
pub const UPDATED: &str = "UpdatedExternalResource";
pub const DELETED: &str = "DeletedExternalResource";
pub const PAUSED: &str = "ReconciliationPaused";
pub const REQUEST_HANDLED: &str = "ReconcileRequestHandled";
pub const INVALID_POLICY: &str = "CannotUseInvalidManagementPolicy";
pub const CANNOT_INITIALIZE: &str = "CannotInitializeManagedResource";
pub const CANNOT_CONNECT: &str = "CannotConnectToProvider";
pub const CANNOT_RESOLVE: &str = "CannotResolveResourceReferences";
pub const CANNOT_OBSERVE: &str = "CannotObserveExternalResource";
pub const CANNOT_CREATE: &str = "CannotCreateExternalResource";
pub const CANNOT_UPDATE: &str = "CannotUpdateExternalResource";
pub const CANNOT_DELETE: &str = "CannotDeleteExternalResource";
pub const CANNOT_PUBLISH: &str = "CannotPublishConnectionDetails";
pub const CANNOT_SAVE: &str = "CannotUpdateManagedResource";
// These are ours.
pub const KEPT: &str = "Kept";
pub const RESTORED: &str = "Restored";
pub const RUNNING_LATE: &str = "RunningLate";
pub const CANNOT_LATE_INITIALIZE: &str = "CannotLateInitialize";

pub async fn normal(pass: &Pass<'_, '_>, reason: &str, message: &str) {
    let (kind, namespace, name) = (&pass.draft.kind, pass.draft.namespace(), pass.draft.name());
    tracing::info!(kind, namespace, name, reason, "{message}");
    store(pass, "Normal", reason, message).await;
}

pub async fn warning(pass: &Pass<'_, '_>, reason: &str, message: &str) {
    let (kind, namespace, name) = (&pass.draft.kind, pass.draft.namespace(), pass.draft.name());
    tracing::warn!(kind, namespace, name, reason, "{message}");
    store(pass, "Warning", reason, message).await;
}

/// Tries once. A namespace that is being deleted takes no events.
async fn store(pass: &Pass<'_, '_>, severity: &str, reason: &str, message: &str) {
    let (resource, now) = (&pass.draft, Timestamp::now());
    let annotations = [("external-name".into(), resource.external_name().unwrap_or_default().into())];
    let event = Event {
        metadata: ObjectMeta { annotations: Some(annotations.into()), ..ObjectMeta::default() },
        involved_object: ObjectReference {
            api_version: Some(resource.api_version.clone()),
            kind: Some(resource.kind.clone()),
            namespace: resource.metadata.namespace.clone(),
            name: resource.metadata.name.clone(),
            uid: resource.metadata.uid.clone(),
            ..ObjectReference::default()
        },
        type_: Some(severity.into()),
        reason: Some(reason.into()),
        message: Some(message.chars().take(LONGEST_MESSAGE).collect()),
        source: Some(EventSource { component: Some(FIELD_MANAGER.into()), host: None }),
        first_timestamp: Some(Time(now)),
        last_timestamp: Some(Time(now)),
        count: Some(1),
        ..Event::default()
    };
    let key = pass.view.key.with_suffix(Collection::Event, &format!(".{:x}", now.as_nanosecond()));
    if let Err(error) = pass.context.cache.cluster.create(&key, event).await {
        tracing::debug!("{error}");
    }
}
