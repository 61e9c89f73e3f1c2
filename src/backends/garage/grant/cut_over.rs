//! Moving a grant to another bucket. Each step is one pass, and the Secret leads to a bucket that works throughout:
//!
//! 1. The grant is found at the old bucket, so the diff shows the move. The status notes the new bucket before any write.
//! 2. An update grants the new bucket. The grant is now found there, and the Secret switches.
//! 3. A chore revokes the old bucket.

use super::{BucketAccess, grant_on};
use crate::{
    backends::garage::admin::{client::Client, key_name, keys::Keyring},
    lifecycle::{Call, Result},
};

/// A bucket that the resource has meant before, and on which its key still has a grant.
#[derive(Clone)]
pub struct Left {
    pub name: String,
    pub id: String,
}

/// The one that the Secret last led to comes last.
pub fn buckets_left(ring: &Keyring, call: &Call<BucketAccess>, wanted: &str) -> Vec<Left> {
    let id_of = |name: &str| ring.members().find_map(|key| grant_on(key, name)).map(|grant| grant.id.clone());
    let is_same_key = |old: &String| key_name::series(old) == key_name::series(&ring.current.access_key_id);
    if !call.memory.access_key_id.as_ref().is_some_and(is_same_key) {
        return Vec::new();
    }
    let names = call.memory.other_buckets.iter().flatten().chain(&call.memory.bucket);
    let held = names.filter_map(|name| Some(Left { name: name.clone(), id: id_of(name)? }));
    // Two names may lead to one bucket.
    held.filter(|left| Some(&left.id) != id_of(wanted).as_ref()).collect()
}

impl BucketAccess {
    pub(super) fn other_buckets(&self) -> Option<Vec<String>> {
        let names = self.left.iter().map(|it| it.name.clone()).chain(self.destination.clone());
        Some(names.collect::<Vec<_>>()).filter(|names| !names.is_empty())
    }

    pub(super) async fn move_to(&mut self, destination: String, call: &Call<Self>) -> Result<()> {
        let id = Self::admitted_bucket(call).await?;
        let (name, id) =
            (std::mem::replace(&mut self.bucket, destination), std::mem::replace(&mut self.bucket_id, id));
        self.left.push(Left { name, id });
        Ok(())
    }

    pub(super) async fn revoke_left(&mut self, client: &Client) -> Result<()> {
        for left in std::mem::take(&mut self.left) {
            self.revoke(client, &left.id).await?;
        }
        Ok(())
    }
}
