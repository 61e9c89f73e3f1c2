//! From a spec to Google's requests, and from Google's instance to a spec.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{checks::disk_type_of, normalizers::without_time, spec::Parameters};
use crate::{
    backends::sql::cloudsql::wire::{
        CLIENT_CERTIFICATE, CREATED_LABEL, Instance, OWN_LABELS, OWNER_LABEL, created_label_for,
    },
    engine::{Change, merge_patch, without_nulls},
    lifecycle::{Reason, Result, Tag},
};

const INT64_FIELDS: [&str; 4] = [
    "/settings/dataDiskSizeGb",
    "/settings/storageAutoResizeLimit",
    "/settings/dataDiskProvisionedIops",
    "/settings/dataDiskProvisionedThroughput",
];
const MOST_LABELS: usize = 64;

/// `desired` settles the two cases in which Google's own doing is not drift.
pub fn observed(instance: &Instance, desired: &Parameters) -> Result<Parameters> {
    let unreadable =
        |_| Reason::Unavailable.because("Cloud SQL's instance has a field of an unexpected type");
    let mut seen = Parameters::deserialize(&instance.0).map_err(unreadable)?;
    seen.master_instance_name = instance.primary().map(Into::into);
    // A minor version is held against the one that runs, or a lower one would be sent as an upgrade.
    let names_minor = desired.database_version.as_ref().is_some_and(|it| it.matches('_').count() > 2);
    if let Some(installed) = instance.mysql_minor_version().filter(|_| names_minor) {
        seen.database_version = Some(installed.into());
    }
    let (settings, wanted) = (seen.settings.get_or_insert_default(), desired.settings.as_ref());
    settings.user_labels = settings.user_labels.take().and_then(|mut labels| {
        labels.retain(|key, _| !OWN_LABELS.contains(&key.as_str()));
        Some(labels).filter(|labels| !labels.is_empty())
    });
    if let Some(ip) = &mut settings.ip_configuration {
        ip.ssl_mode = Some(instance.ssl_mode().into());
    }
    // Day 0 is "any time".
    if let Some(window) = settings.maintenance_window.as_mut().filter(|window| window.day == Some(0)) {
        (window.day, window.hour) = (None, window.hour.filter(|hour| *hour != 0));
    }
    // Enhanced backups belong to another service.
    if instance.text("/settings/backupConfiguration/backupTier") == Some("ENHANCED") {
        settings.backup_configuration = wanted.and_then(|it| it.backup_configuration.clone());
    }
    // A failover swaps the zones, and is never undone.
    if let Some((zones, wanted)) =
        settings.location_preference.as_mut().zip(wanted.and_then(|it| it.location_preference.as_ref()))
        && (wanted.zone.is_some() && wanted.zone == zones.secondary_zone
            || wanted.secondary_zone.is_some() && wanted.secondary_zone == zones.zone)
        && settings.availability_type.as_deref() == Some("REGIONAL")
    {
        std::mem::swap(&mut zones.zone, &mut zones.secondary_zone);
    }
    Ok(seen)
}

pub fn insert_body(name: &str, parameters: &Parameters, tag: &Tag, password: Option<&str>) -> Value {
    let mut body = without_nulls(json!(parameters));
    // Google refuses a maintenance version or a stop in a create. They follow by update.
    let ours = json!({
        "name": name,
        "rootPassword": password,
        "masterInstanceRef": null,
        "rootPasswordSecretRef": null,
        "promote": null,
        "source": null,
        "maintenanceVersion": null,
        "settings": {"activationPolicy": "ALWAYS", "userLabels": {OWNER_LABEL: tag.to_string()}},
    });
    json_patch::merge(&mut body, &ours);
    let labels = &mut body["settings"]["userLabels"];
    let has_room = labels.as_object().is_some_and(|labels| labels.len() < MOST_LABELS);
    if Tag::in_mark(name).as_ref() != Some(tag) && has_room {
        labels[CREATED_LABEL] = created_label_for(name).into();
    }
    in_googles_spelling(body)
}

/// Only the changed fields, so that settings which we do not model survive.
pub fn patch_body(changes: &[Change]) -> Value {
    // A map key is removed by `null`, and a list is emptied by `[]`.
    let emptied = changes.iter().cloned().map(|change| match &change.observed {
        Some(Value::Array(_)) if change.desired.is_none() => Change { desired: Some(json!([])), ..change },
        _ => Change { desired: change.desired.map(without_nulls), ..change },
    });
    in_googles_spelling(merge_patch(&emptied.collect::<Vec<_>>()))
}

/// Adds to a patch the fields that Google ties to those in it.
pub fn add_tied_fields(body: &mut Value, instance: &Instance) {
    // A patch keeps the old `requireSsl`, and Google refuses a pair that disagrees.
    let needs_certificate =
        body["settings"]["ipConfiguration"]["sslMode"].as_str().map(|it| it == CLIENT_CERTIFICATE);
    if let Some(needed) = needs_certificate.filter(|it| *it != (instance.ssl_mode() == CLIENT_CERTIFICATE)) {
        body["settings"]["ipConfiguration"]["requireSsl"] = needed.into();
    }
    let present = instance.text("/settings/dataDiskType");
    if let Some(needed) = body["settings"]["tier"].as_str().and_then(disk_type_of)
        && present.is_some_and(|present| present != needed && present != "PD_HDD")
        && body["settings"]["dataDiskType"].is_null()
    {
        body["settings"]["dataDiskType"] = needed.into();
    }
}

fn in_googles_spelling(mut body: Value) -> Value {
    for pointer in INT64_FIELDS {
        if let Some(number) = body.pointer_mut(pointer) {
            *number = number.to_string().into();
        }
    }
    let periods = body.pointer_mut("/settings/denyMaintenancePeriods").and_then(Value::as_array_mut);
    for period in periods.into_iter().flatten() {
        for field in ["startDate", "endDate"] {
            if let Some(Value::String(date)) = period.get_mut(field) {
                *date = without_time(date).into();
            }
        }
    }
    body
}
