//! The admin API's calls on keys and their grants.

use std::{collections::BTreeSet, time::Duration};

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{
    client::{Client, Endpoint},
    key_name::{self, KeyName},
    pages::{Extent, UNPAGED_LIMIT},
    wire::{BucketInfo, KeyInfo, Permissions},
};
use crate::lifecycle::{Reason, Result, random_hex};

/// With steps that grow, enough to get past a million deleted ids.
const IMPORT_ATTEMPTS: u32 = 150;

/// A key, with its successor or its forerunner while it is being rotated.
#[derive(Clone)]
pub struct Keyring {
    /// The one that Secrets should hold.
    pub current: KeyInfo,
    /// Made, and still without all the grants.
    pub next: Option<KeyInfo>,
    /// Replaced, and living out the overlap.
    pub previous: Option<KeyInfo>,
}

impl Keyring {
    pub fn of(current: KeyInfo) -> Self {
        Self { current, next: None, previous: None }
    }

    /// Oldest first.
    pub fn members(&self) -> impl Iterator<Item = &KeyInfo> {
        self.previous.iter().chain([&self.current]).chain(&self.next)
    }
}

impl Client {
    /// Keeps a rotation from copying a grant while that is being lowered.
    pub async fn lock_key(&self, id: &str) -> OwnedMutexGuard<()> {
        let series = format!("{}/{}", self.config.admin_url(), key_name::series(id));
        self.shared.key_locks.get(series, Mutex::default).lock_owned().await
    }

    pub async fn key(&self, id: &str) -> Result<Option<KeyInfo>> {
        self.call_unless(
            "NoSuchAccessKey",
            Endpoint("GetKeyInfo", &[("id", id), ("showSecretKey", "true")], None),
        )
        .await
    }

    /// The key with this id, or else one that has replaced it, or one in a series of `also`.
    pub async fn keyring(&self, id: &str, also: &[String]) -> Result<Option<Keyring>> {
        let first = match self.key(id).await? {
            Some(key) => Some(key),
            None => self.oldest_in_series(also.iter().map(String::as_str).chain([id]).collect()).await?,
        };
        let Some(mut ring) = first.map(Keyring::of) else { return Ok(None) };
        if let Some(id) = &ring.current.name.next {
            match self.key(id).await? {
                Some(next) if next.name.is_preparing => ring.next = Some(next),
                Some(next) => ring.previous = Some(std::mem::replace(&mut ring.current, next)),
                None => {}
            }
        } else if let Some(id) = &ring.current.name.after {
            ring.previous = self.key(id).await?;
        }
        Ok(Some(ring))
    }

    /// For the grants of one key, which can all be judged from one read of it.
    pub async fn shared_keyring(
        &self,
        id: &str,
        max_age: Duration,
        has_it: impl FnOnce(&Keyring) -> bool,
    ) -> Result<Option<Keyring>> {
        let reads = &self.shared.keyrings;
        if max_age.is_zero() {
            reads.forget(self.cache_key(id)).await;
            return self.keyring(id, &[]).await;
        }
        let has_it = |ring: &Option<Keyring>| ring.as_ref().is_some_and(has_it);
        Ok((*reads.get(self.cache_key(id), max_age, has_it, self.keyring(id, &[])).await?).clone())
    }

    /// A deleted id and one that was never used look alike, so only the list tells where a series has got to.
    async fn oldest_in_series(&self, ids: Vec<&str>) -> Result<Option<KeyInfo>> {
        let series: BTreeSet<_> = ids.into_iter().map(key_name::series).collect();
        let (listed, extent) = self.ids_in("ListKeys").await?;
        if let Some(id) = listed.iter().filter(|id| series.contains(key_name::series(id))).min() {
            return self.key(id).await;
        }
        for series in series.into_iter().filter(|_| extent == Extent::CutShort) {
            if let Some(key) = self.only_key_in(series).await? {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    /// A search goes through all the keys, but shows one only if no other matches.
    async fn only_key_in(&self, series: &str) -> Result<Option<KeyInfo>> {
        let search = Endpoint("GetKeyInfo", &[("search", series), ("showSecretKey", "true")], None);
        match self.call_unless::<KeyInfo>("NoSuchAccessKey", search).await {
            Ok(None) => Ok(None),
            Ok(Some(key)) if key_name::series(&key.access_key_id) == series => Ok(Some(key)),
            Err(error) if error.reason != Reason::Refused => Err(error),
            // As Garage 2.2 says it.
            Err(error) if error.message.ends_with(": 0 matching keys") => Ok(None),
            _ => Err(Reason::Refused.because(format!(
                "Garage lists only {UNPAGED_LIMIT} keys, and its search does not single out the key {series}…; set the \
                 external name to the key's present id, or upgrade to Garage 2.5"
            ))),
        }
    }

    /// The key with this id, made now or by an earlier call. `None` if the id was used and deleted.
    pub async fn import_key(&self, id: &str, name: &KeyName) -> Result<Option<KeyInfo>> {
        let body = json!({"accessKeyId": id, "secretAccessKey": random_hex(32)?, "name": name.to_string()});
        let imported = self
            .call_unless::<IgnoredAny>("KeyAlreadyExists", Endpoint("ImportKey", &[], Some(body)))
            .await?;
        // What counts is the secret that Garage kept, which may be an earlier call's.
        match self.key(id).await? {
            None if imported.is_some() => Err(Reason::Unavailable.because("Garage did not keep the new key")),
            key => Ok(key),
        }
    }

    /// The same for the first id, from this one on, that has not been deleted.
    pub async fn import_key_from(&self, id: &str, name: &KeyName) -> Result<KeyInfo> {
        let mut id = Some(id.to_owned());
        for attempt in 0..IMPORT_ATTEMPTS {
            let Some(candidate) = id else { break };
            if let Some(key) = self.import_key(&candidate, name).await? {
                return Ok(key);
            }
            id = key_name::later_id(&candidate, 1 << (attempt / 8));
        }
        Err(Reason::Refused.because("every id for this key has been used; make a resource of another name"))
    }

    /// Garage's reply lacks the secret, which never changes.
    pub async fn update_key(&self, key: &mut KeyInfo, body: Value) -> Result<()> {
        let updated: KeyInfo =
            self.call(Endpoint("UpdateKey", &[("id", &key.access_key_id)], Some(body))).await?;
        *key = KeyInfo { secret_access_key: key.secret_access_key.take(), ..updated };
        Ok(())
    }

    pub async fn rename_key(&self, key: &mut KeyInfo, name: KeyName) -> Result<()> {
        self.update_key(key, json!({"name": name.to_string()})).await
    }

    pub async fn delete_key(&self, id: &str) -> Result<()> {
        self.call_unless::<()>("NoSuchAccessKey", Endpoint("DeleteKey", &[("id", id)], Some(json!({}))))
            .await
            .map(drop)
    }

    /// Revokes before it grants, so that a cut between the two leaves less rather than more. The exception
    /// is when that would leave nothing, since Garage then hides the grant and its local aliases.
    pub async fn set_permissions(
        &self,
        bucket_id: &str,
        key_id: &str,
        held: Permissions,
        wanted: Permissions,
    ) -> Result<()> {
        let mut steps = [("DenyBucketKey", held.without(wanted)), ("AllowBucketKey", wanted.without(held))];
        if held.without(wanted) == held {
            steps.reverse();
        }
        for (name, flags) in steps {
            if flags.any() {
                let body = json!({"bucketId": bucket_id, "accessKeyId": key_id, "permissions": flags});
                self.call::<BucketInfo>(Endpoint(name, &[], Some(body))).await?;
            }
        }
        Ok(())
    }

    pub async fn add_local_alias(&self, bucket_id: &str, key_id: &str, alias: &str) -> Result<()> {
        let body = json!({"bucketId": bucket_id, "accessKeyId": key_id, "localAlias": alias});
        let added = self
            .call_unless::<BucketInfo>("InvalidRequest", Endpoint("AddBucketAlias", &[], Some(body)))
            .await?;
        let taken = || {
            Reason::Conflict
                .because(format!("the key knows another bucket as {alias}; choose another localAlias"))
        };
        added.map(drop).ok_or_else(taken)
    }

    pub async fn remove_local_alias(&self, bucket_id: &str, key_id: &str, alias: &str) -> Result<()> {
        let body = json!({"bucketId": bucket_id, "accessKeyId": key_id, "localAlias": alias});
        self.call::<BucketInfo>(Endpoint("RemoveBucketAlias", &[], Some(body))).await.map(drop)
    }

    /// The aliases go first: once a key has no permission on a bucket, Garage no longer shows them.
    pub async fn revoke(&self, bucket_id: &str, key_id: &str, aliases: &[String]) -> Result<()> {
        for alias in aliases {
            self.remove_local_alias(bucket_id, key_id, alias).await?;
        }
        self.set_permissions(bucket_id, key_id, Permissions::ALL, Permissions::default()).await
    }
}
