//! Writing and removing DeletedResources.

use serde_json::json;

use super::{Cluster, Key};
use crate::{
    api::DeletedResource,
    lifecycle::{Error, Reason, Result},
};

pub async fn write(cluster: &Cluster, record: &DeletedResource) -> Result<()> {
    let written = cluster.create(&Key::of_record(record), json!(record)).await;
    written.map(drop).map_err(|error| match error.reason {
        Reason::Forbidden => {
            let remedy =
                "its data is kept through deletedresources, so give the provider the right to create them";
            Error { message: format!("{error}; {remedy}"), ..error }
        }
        _ => error,
    })
}

/// `false` if the record has changed or gone since it was read.
pub async fn forget(cluster: &Cluster, record: &DeletedResource) -> Result<bool> {
    let key = Key::of_record(record);
    match cluster.delete(&key, &record.metadata).await {
        Err(error) if error.reason == Reason::Forbidden => {
            let version = record.metadata.resource_version.as_deref().unwrap_or_default();
            let owners = [("/metadata/ownerReferences", json!([DeletedResource::missing_owner()]))];
            Ok(cluster.set_fields(&key, version, &owners).await?.is_some())
        }
        deleted => Ok(deleted?.is_some()),
    }
}
