//! Which grant a resource means: the one that its spec names, or one that it made before an edit.

use super::{
    BucketAccess,
    cut_over::{self, CutOver},
};
use crate::{
    backends::garage::admin::{
        key_name,
        keys::Keyring,
        wire::{Grant, KeyInfo, tags_in},
    },
    lifecycle::{Call, Error, Reason, Result},
};

pub async fn find(call: &Call<BucketAccess>) -> Result<Option<BucketAccess>> {
    if let Some(earlier) = of_earlier_key(call).await? {
        return if call.is_deleting { Ok(Some(earlier)) } else { Err(displaced(&earlier)) };
    }
    let found = match with_key(call).await {
        Err(error) if call.is_deleting && error.reason == Reason::WaitingForReference => return Ok(None),
        found => found?,
    };
    let held = cut_over::buckets_held(&found.ring, call);
    // A resource that is deleted on its way to another bucket has not made the grant that is there already.
    let may_be_own = |grant: &&Grant| {
        !call.is_deleting
            || held.contains(&grant.id)
            || call.memory.bucket.as_ref().is_none_or(|old| *old == found.bucket)
    };
    let grant = found.ring.members().find_map(|key| grant_on(key, &found.bucket)).filter(may_be_own).cloned();
    if let Some(grant) = grant {
        // Giving up what our own key holds needs nobody's consent, if this resource is how it came by it.
        if !call.is_deleting || call.resource.status.at_provider.is_none() {
            let (name, owner) = call.required_referent("bucket")?;
            owner.admit_referent(format_args!("the bucket {name}"), &tags_in(&grant.global_aliases))?;
        }
        let cut_over =
            CutOver { destination: None, left: held.into_iter().filter(|id| *id != grant.id).collect() };
        return Ok(Some(BucketAccess { bucket_id: grant.id, cut_over, ..found }));
    }
    let Some(mut old) = at_first_of(held, found, call) else { return Ok(None) };
    if !call.is_deleting {
        if call
            .memory
            .bucket_as_given
            .as_ref()
            .is_none_or(|given| *given == cut_over::bucket_as_given(&call.resource))
        {
            return Err(displaced(&old));
        }
        old.cut_over.destination = Some(admitted_bucket(call).await?);
    }
    Ok(Some(old))
}

fn displaced(BucketAccess { key_id, bucket, .. }: &BucketAccess) -> Error {
    Reason::Conflict.because(format!(
        "its references have moved, and it still grants {bucket} to {key_id}; delete it and apply it again"
    ))
}

fn grant_on<'a>(key: &'a KeyInfo, bucket: &str) -> Option<&'a Grant> {
    key.buckets
        .iter()
        .find(|grant| grant.permissions.any() && grant.global_aliases.iter().any(|name| name == bucket))
}

/// The key's grant on the first of the buckets that it has `held`.
fn at_first_of(held: Vec<String>, found: BucketAccess, call: &Call<BucketAccess>) -> Option<BucketAccess> {
    let (bucket_id, left) = held.split_first()?;
    let names =
        &found.ring.members().flat_map(|key| &key.buckets).find(|it| it.id == *bucket_id)?.global_aliases;
    let bucket = call.memory.bucket.as_ref().filter(|name| names.contains(name)).or(names.first())?.clone();
    let cut_over = CutOver { destination: None, left: left.to_vec() };
    Some(BucketAccess { bucket, bucket_id: bucket_id.clone(), cut_over, ..found })
}

/// With a key that the resource may use, and no bucket id yet.
pub async fn with_key(call: &Call<BucketAccess>) -> Result<BucketAccess> {
    let client = &call.client;
    let ((key_id, owner), (bucket, _)) =
        (call.required_referent("accessKeyId")?, call.required_referent("bucket")?);
    let lock = if call.is_writing { Some(client.lock_key(&key_id).await) } else { None };
    let ring = client
        .shared_keyring(&key_id, call.max_age, |ring| grant_on(&ring.current, &bucket).is_some())
        .await?;
    let ring =
        ring.ok_or_else(|| Reason::MissingParent.because(format!("waiting for the key {key_id} to exist")))?;
    owner.admit_referent(format_args!("the key {key_id}"), &ring.current.name.tags())?;
    if call.resource.is_guest_by("bucket") && !call.is_deleting && ring.current.name.mark.is_none() {
        let problem =
            "has no owner's mark, so the bucket's owner could never revoke it; adopt it with an AccessKey";
        return Err(Reason::NotAllowed.because(format!("the key {key_id} {problem}")));
    }
    Ok(BucketAccess { bucket, _lock: lock, ..BucketAccess::of_key(ring, key_id) })
}

/// The id of the spec's bucket, if the resource may use that.
pub async fn admitted_bucket(call: &Call<BucketAccess>) -> Result<String> {
    let (name, owner) = call.required_referent("bucket")?;
    let waiting = || Reason::MissingParent.because(format!("waiting for the bucket {name} to exist"));
    let bucket = call.client.bucket_named(&name).await?.ok_or_else(waiting)?;
    owner.admit_referent(
        format_args!("the bucket {name}"),
        &tags_in(bucket.global_aliases.iter().chain([&name])),
    )?;
    Ok(bucket.id)
}

/// The grant that it made when its reference led to another key than it does now.
async fn of_earlier_key(call: &Call<BucketAccess>) -> Result<Option<BucketAccess>> {
    let is_another = |old: &&String| {
        call.resource
            .referent("accessKeyId")
            .is_some_and(|now| key_name::series(old) != key_name::series(&now.value))
    };
    let Some(key_id) = call.memory.access_key_id.as_ref().filter(is_another) else { return Ok(None) };
    let ring = call.client.keyring(key_id, &[]).await?;
    let ring = ring.filter(|ring| call.owner.admit_referent("", &ring.current.name.tags()).is_ok());
    Ok(ring.and_then(|ring| {
        at_first_of(cut_over::buckets_held(&ring, call), BucketAccess::of_key(ring, key_id.clone()), call)
    }))
}

impl BucketAccess {
    fn of_key(ring: Keyring, key_id: String) -> Self {
        Self {
            ring,
            key_id,
            bucket: String::new(),
            bucket_id: String::new(),
            cut_over: CutOver::default(),
            _lock: None,
        }
    }
}
