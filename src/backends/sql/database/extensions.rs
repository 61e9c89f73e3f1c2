//! A PostgreSQL database's extensions. Only one that the spec has listed is ever dropped.

use std::cmp::Ordering;

use serde_json::Value;

use super::Database;
use crate::{
    api::{self, Resource},
    backends::sql::{host::Host, parent, postgres, sign_in},
    engine::Normalizer,
    lifecycle::{Borrowed, Call, Error, External, Reason, Result},
};

/// An extension may keep data in tables of its own, which go with it.
pub const LOSS: Normalizer = Normalizer {
    name: "number of dropped extensions",
    canonical: None,
    compare: |new, old| {
        let is_kept = |name: &Value| new.as_array().is_some_and(|names| names.contains(name));
        Some(if old.as_array().into_iter().flatten().all(is_kept) {
            Ordering::Equal
        } else {
            Ordering::Greater
        })
    },
};

/// Those that the spec lists, and those that it listed and that were last seen installed.
fn managed(resource: &Resource) -> Vec<String> {
    let listed = api::parse("", &resource.spec.for_provider["extensions"]).ok();
    [listed, Database::recall(resource).extensions].into_iter().flatten().flatten().collect()
}

pub fn are_managed(resource: &Resource) -> bool {
    !managed(resource).is_empty()
}

pub fn check_engine(host: &dyn Host, call: &Call<Database>) -> Result<()> {
    if host.is_mysql() && are_managed(&call.resource) {
        return Err(Error::invalid_field("extensions", "is for PostgreSQL only; remove it"));
    }
    Ok(())
}

/// In the order in which they were installed.
pub async fn read(host: &dyn Host, call: &Call<Database>) -> Result<Vec<String>> {
    let (managed, name) = (managed(&call.resource), parent::name_of(&call.resource));
    let wanted = call.parameters.extensions.clone().unwrap_or_default();
    // A deletion must not wait for a connection, and has no use for an update.
    if managed.is_empty() || call.is_deleting {
        return Ok(wanted);
    }
    check_engine(host, call)?;
    if let Borrowed::Forgone = call.borrowed {
        return Ok(call.memory.extensions.clone().unwrap_or_default());
    }
    let (shared, server) = (&call.client.engines.postgres, sign_in::as_administrator(call, host)?);
    let is_in_order = |all: &[String]| managed.iter().all(|name| all.contains(name) == wanted.contains(name));
    let all = postgres::extensions::installed(shared, &server, name, call.max_age, is_in_order).await?;
    Ok(all.into_iter().filter(|name| managed.contains(name)).collect())
}

pub async fn change(database: &Database, call: &Call<Database>) -> Result<()> {
    let (installed, wanted) =
        (&database.extensions, call.parameters.extensions.as_deref().unwrap_or_default());
    let server = sign_in::as_administrator(call, &*database.host)?;
    let changed = postgres::extensions::change(&server, &database.database.name, installed, wanted).await;
    changed.map_err(|error| match error.reason {
        Reason::Refused => error.context("spec.forProvider.extensions"),
        _ => error,
    })
}
