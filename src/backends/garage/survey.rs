//! Everything in a Garage.

use serde_json::json;

use super::{
    access_key,
    admin::{
        client::{Client, Endpoint},
        pages::{Extent, UNPAGED_LIMIT},
        wire::{KeyInfo, tags_in},
    },
    bucket,
};
use crate::lifecycle::{Found, OnProgress, Result, Survey, Tag};

pub async fn survey(client: &Client, on_progress: OnProgress<'_>) -> Result<Survey> {
    let (mut survey, mut grants) = (Survey::default(), Vec::new());
    let (buckets, of_buckets) = client.ids_in("ListBuckets").await?;
    let (keys, of_keys) = client.ids_in("ListKeys").await?;
    for (what, extent) in [("buckets", of_buckets), ("keys", of_keys)] {
        survey.notes.extend((extent == Extent::CutShort).then(|| {
            format!("the list of {what} may be cut short: Garage gives {UNPAGED_LIMIT} at most before 2.5")
        }));
    }
    let total = buckets.len() + keys.len();
    for (done, id) in buckets.iter().enumerate() {
        on_progress(done, total);
        let Some(info) = client.bucket_with_id(id).await? else { continue };
        let Some(name) = info.global_aliases.iter().min_by_key(|alias| Tag::in_mark(alias).is_some()) else {
            survey
                .nameless
                .push(format!("bucket {} has no global name, and holds {} objects", info.id, info.objects));
            continue;
        };
        let found = Found::new("Bucket", name, bucket::Parameters::observed_in(&info));
        survey.objects.push(Found { tags: Some(tags_in(&info.global_aliases)), ..found });
        grants.extend(info.keys.iter().filter(|key| key.permissions.any()).map(|key| {
            let fields = json!({
                "bucket": name, "accessKeyId": key.access_key_id,
                "permissions": key.permissions, "localAlias": key.bucket_local_aliases.first(),
            });
            Found {
                external_name: None,
                ..Found::new("BucketAccess", &format!("{name}-{}", key.name.label), fields)
            }
        }));
    }
    for (done, id) in keys.iter().enumerate() {
        on_progress(buckets.len() + done, total);
        // Without `showSecretKey`: an import has no use for secrets.
        let key = client
            .call_unless::<KeyInfo>("NoSuchAccessKey", Endpoint("GetKeyInfo", &[("id", id)], None))
            .await?;
        let Some(key) = key.filter(|key| key.name.next.is_none()) else { continue };
        let label = Some(key.name.label.clone())
            .filter(|it| !it.is_empty())
            .or(key.name.mark.clone())
            .unwrap_or(id.clone());
        let found = Found::new("AccessKey", id, access_key::Parameters::observed_in(&key));
        survey.objects.push(Found { label, tags: Some(key.name.tags()), ..found });
    }
    survey.objects.extend(grants);
    Ok(survey)
}
