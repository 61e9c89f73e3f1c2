//! Finding a resource's bucket: by its name, then by its mark, then by the id that was last seen.

use super::{Bucket, EXTERNAL_NAME, wanted_name};
use crate::{
    backends::garage::admin::wire::tags_in,
    lifecycle::{Call, Error, Reason, Result, Standing},
};

pub async fn find(call: &Call<Bucket>) -> Result<Option<Bucket>> {
    let unnamed = || Error::invalid("metadata.uid", "is required when the bucket is not named");
    let name = wanted_name(call).ok_or_else(unnamed)?;
    let found = match call.client.bucket_named(&name).await? {
        Some(info) => Some(admitted(call, Bucket { info, reached_by: name.clone() })?),
        None => by_mark(call, Some(&name)).await?,
    };
    // Or else it would be taken for the name of a bucket that has vanished.
    if found.is_none() && call.resource.status.last_seen.is_none() && !call.is_deleting {
        call.owner.check_not_forged(EXTERNAL_NAME, &name)?;
    }
    let is_another = |id: &&str| found.as_ref().is_none_or(|bucket| bucket.info.id != *id);
    let Some(id) = call.resource.observed("id").filter(is_another) else { return Ok(found) };
    let Some(earlier) = call.client.bucket_with_id(id).await? else { return Ok(found) };
    let problem = match (&found, call.owner.standing(&tags_in(&earlier.global_aliases))) {
        (Some(_), Standing::Own) => "is this resource's already; put its name back as the external name",
        (Some(_), _) => return Ok(found),
        (None, _) => "still exists, but not under its name and mark; add those aliases again",
    };
    Err(Reason::Conflict.because(format!("the bucket with the id {id} {problem}")))
}

fn admitted(call: &Call<Bucket>, bucket: Bucket) -> Result<Bucket> {
    let tags = bucket.tags();
    let would_adopt_by_override = tags.is_empty() && call.parameters.name_override.is_some();
    let is_named = call.resource.external_name().is_some() && !would_adopt_by_override;
    call.owner.admit(format_args!("the bucket {}", bucket.reached_by), &tags, is_named)?;
    Ok(bucket)
}

pub async fn by_mark(call: &Call<Bucket>, tried: Option<&str>) -> Result<Option<Bucket>> {
    let marks: Vec<_> = call.owner.marks().filter(|mark| Some(mark.as_str()) != tried).collect();
    for mark in marks {
        if let Some(info) = call.client.bucket_named(&mark).await? {
            return Ok(Some(Bucket { info, reached_by: mark }));
        }
    }
    Ok(None)
}
