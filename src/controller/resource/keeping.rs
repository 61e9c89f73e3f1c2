//! Letting a deleted resource go, with a record of the data that it leaves.

use std::time::Duration;

use jiff::{Timestamp, Unit};

use super::{
    events,
    failure::{Failure, Interruption},
    owned_secret,
    pass::Pass,
    status::Conclusion,
};
use crate::{
    api::{DeletedResource, Resource, annotation},
    cluster::{Collection, Key, credential, records, secret_value},
    lifecycle::{Reason, Result},
};

/// The watch shows a new record within milliseconds, unless it is down.
const MIRROR_PATIENCE: Duration = Duration::from_secs(2);

/// Drops the finalizer.
pub async fn release(pass: &mut Pass<'_, '_>) -> Result<Conclusion, Interruption> {
    pass.remove_finalizer();
    pass.save().await?;
    pass.view.distrust_mirror();
    pass.record_time_since(pass.draft.metadata.deletion_timestamp.as_ref(), &pass.context.metrics.deletion);
    Ok(Conclusion::Released)
}

/// The object is purged after `time`.
pub async fn keep_for(pass: &mut Pass<'_, '_>, time: Duration) -> Result<Conclusion, Interruption> {
    // The later of the two clocks, so that one which is behind does not shorten the time.
    let deleted = pass.draft.metadata.deletion_timestamp.as_ref().map(|time| time.0);
    let start = deleted.into_iter().chain([Timestamp::now()]).max().unwrap_or_default();
    let purge_after = (start + time).round(Unit::Second).ok();
    pass.confirm().await?;
    write_record(pass, purge_after).await.map_err(Failure::of(events::CANNOT_DELETE))?;
    release(pass).await
}

/// For a resource without the `Delete` policy. Its object stays for good, and so does a credential that only its Secret
/// has.
pub async fn let_go(pass: &mut Pass<'_, '_>) -> Result<Conclusion, Interruption> {
    pass.confirm().await?;
    if leaves_data(pass) {
        write_record(pass, None).await.map_err(Failure::of(events::CANNOT_DELETE))?;
    }
    let (kind, resource) = (pass.kind, &pass.draft);
    if kind.about.credential.is_some() && credential::given_entry(kind, resource).is_none() {
        let holds_credential =
            |secret: &_| kind.about.credential.iter().any(|it| secret_value(secret, it.name).is_some());
        owned_secret::detach(pass, holds_credential).await?;
    }
    release(pass).await
}

/// Deleting a CRD deletes its resources, and nobody means that to end an outside object or an app's Secret.
pub async fn let_go_with_crd(pass: &mut Pass<'_, '_>) -> Result<Conclusion, Interruption> {
    if leaves_data(pass) {
        // The records' own CRD is most likely going too.
        write_record(pass, None).await.unwrap_or_else(|error| tracing::debug!("{error}"));
    }
    owned_secret::detach(pass, |_| true).await?;
    release(pass).await
}

/// The API server marks a CRD as deleted before it deletes the resources, so a fresh read tells the two cases apart.
pub async fn is_crd_being_deleted(pass: &Pass<'_, '_>) -> Result<bool> {
    let cluster = &pass.context.cache.cluster;
    match cluster.get_metadata(&Key::of_crd(Collection::of(pass.kind))).await {
        // A provider that is being uninstalled loses all of its rights. One that keeps the others never had this one.
        Err(error) if error.reason == Reason::Forbidden => {
            cluster.get_metadata(pass.view.key).await.map(|_| false)
        }
        found => Ok(found?.is_none_or(|crd| crd.deletion_timestamp.is_some())),
    }
}

fn leaves_data(pass: &Pass) -> bool {
    let (kind, resource) = (pass.kind, &pass.draft);
    let may_exist = resource.status.at_provider.is_some() || kind.displacement(resource, None).is_some();
    may_exist && kind.last_seen(resource).is_some() && kind.holds_data(resource)
}

async fn write_record(pass: &mut Pass<'_, '_>, purge_after: Option<Timestamp>) -> Result<()> {
    let record = DeletedResource::of(as_saved(pass), purge_after);
    records::write(&pass.context.cache.cluster, &record).await?;
    // A resource that takes this one's place must find the record.
    let (mirror, key) = (&pass.context.cache.mirror, Key::of_record(&record));
    let is_mirrored = async {
        while mirror.version_of(&key).is_none() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    _ = tokio::time::timeout(MIRROR_PATIENCE, is_mirrored).await;
    let until = purge_after.map_or("for good".into(), |time| format!("until {time}"));
    events::normal(pass, events::KEPT, &format!("the DeletedResource {} keeps it {until}", record.name()))
        .await;
    Ok(())
}

/// With the name under which the object was found, which after a slip is not the one that the resource asks for.
fn as_saved(pass: &Pass) -> Resource {
    let mut saved = Resource { status: pass.draft.status.clone(), ..pass.stored.clone() };
    let holds_data = pass.kind.holds_data(&saved);
    let observed = saved.observed("name").filter(|_| holds_data).map(String::from);
    let seen = saved.status.last_seen.as_mut().map(|seen| &mut seen.place);
    if let Some((place, name)) =
        seen.and_then(|place| observed.or(place.name.clone()).map(|name| (place, name)))
    {
        place.name = Some((pass.kind.about.lasting_name)(&name).into());
        saved.annotate(annotation::EXTERNAL_NAME, name);
    }
    saved
}
