//! Replacing a key without a failed request. Each step is one write that Garage remembers, so it resumes
//! after a crash anywhere:
//!
//! 1. The old key's name gains `next=<id>`.
//! 2. The new key is imported as `preparing`, and is given the old one's grants and aliases.
//! 3. It stops `preparing`. From here on it is the current key, and the Secrets switch.
//! 4. Once the resource carries its id, the old key is `retired` and expires after the overlap.
//! 5. The old key is deleted, and the new one's name forgets it.
//!
//! During a rolling update two providers take these steps at once, and Garage has no conditional write. So a step
//! that comes late must not take an expiry away, nor leave a key that nothing leads to.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{AccessKey, Parameters, new_name};
use crate::{
    api::{Rotation, annotation},
    backends::garage::admin::{
        client::Client,
        key_name::{self, KeyName},
        keys::Keyring,
        wire::{Grant, KeyInfo},
    },
    engine::digest,
    lifecycle::{Call, Motive, Reason, Result, journal},
};

/// How many ids after the old key's are tried for its successor in one call.
const SUCCESSOR_ATTEMPTS: usize = 16;

#[derive(Clone, Copy, strum::Display)]
pub enum Chore {
    #[strum(to_string = "mark it as owned")]
    Mark,
    /// Steps 1 to 3.
    #[strum(to_string = "rotate the key")]
    Rotate,
    /// Step 4.
    #[strum(to_string = "start the old key's overlap")]
    StartOverlap,
    /// Step 5.
    #[strum(to_string = "delete the old key")]
    DeleteOldKey,
}

/// A digest of the rotate annotation.
pub fn requested(call: &Call<AccessKey>) -> Option<String> {
    call.resource.annotation(annotation::ROTATE).map(|value| digest::short(value, 8))
}

/// Between steps 3 and 4: the resource has yet to store the new key's id.
fn is_switching(ring: &Keyring, call: &Call<AccessKey>) -> bool {
    ring.previous.is_some() && call.resource.external_name() != Some(&ring.current.access_key_id)
}

fn end_of_overlap_from_now(call: &Call<AccessKey>) -> Timestamp {
    call.parameters.rotation().end_of_overlap(Timestamp::now())
}

/// When `rotation.every` has the key replaced.
fn replacement_time(key: &KeyInfo, call: &Call<AccessKey>) -> Option<Timestamp> {
    call.parameters.rotation().replacement_time(key.created?)
}

fn is_rotation_due(key: &KeyInfo, call: &Call<AccessKey>) -> bool {
    let was_cut_off = key.name.next.is_some();
    let is_asked_for = requested(call).is_some_and(|request| Some(request) != key.name.made_for);
    let is_too_old = replacement_time(key, call).is_some_and(|time| time <= Timestamp::now());
    was_cut_off || is_asked_for || is_too_old
}

/// How long until the next chore.
pub fn next_due(ring: &Keyring, call: &Call<AccessKey>) -> Option<Duration> {
    if is_switching(ring, call) {
        return Some(Rotation::SWITCH_TIME);
    }
    let end_of_overlap = ring.previous.as_ref().and_then(|old| old.expiration);
    Rotation::time_until([end_of_overlap, replacement_time(&ring.current, call)])
}

impl Chore {
    pub fn due(ring: &Keyring, call: &Call<AccessKey>) -> Vec<Self> {
        if ring.current.name.mark.is_none() {
            return vec![Self::Mark];
        }
        if call.is_deleting || is_switching(ring, call) {
            return Vec::new();
        }
        let is_rotation_due = is_rotation_due(&ring.current, call);
        match &ring.previous {
            // At most two keys live, so a rotation during an overlap ends that overlap.
            Some(_) if is_rotation_due => vec![Self::DeleteOldKey, Self::Rotate],
            Some(old) => Self::due_for_old_key(old, call).into_iter().collect(),
            None if is_rotation_due => vec![Self::Rotate],
            // The old key is gone, and the new one's name still mentions it.
            None if ring.current.name.after.is_some() => vec![Self::DeleteOldKey],
            None => Vec::new(),
        }
    }

    fn due_for_old_key(old: &KeyInfo, call: &Call<AccessKey>) -> Option<Self> {
        let Some(end) = old.expiration.filter(|_| old.name.is_retired) else {
            return Some(Self::StartOverlap);
        };
        if end <= Timestamp::now() {
            return Some(Self::DeleteOldKey);
        }
        let has_overlap_been_shortened = end > end_of_overlap_from_now(call);
        has_overlap_been_shortened.then_some(Self::StartOverlap)
    }

    pub async fn carry_out(self, ring: &mut Keyring, call: &Call<AccessKey>) -> Result<()> {
        if !matches!(self, Self::Mark) {
            journal::note_motive(Motive::Rotation);
        }
        match self {
            Self::Mark => {
                let name = KeyName { label: ring.current.name.label.clone(), ..new_name(call)? };
                call.client.rename_key(&mut ring.current, name).await
            }
            Self::Rotate => rotate(ring, call).await,
            Self::StartOverlap => start_overlap(ring, call).await,
            Self::DeleteOldKey => delete_old_key(ring, &call.client).await,
        }
    }
}

async fn rotate(ring: &mut Keyring, call: &Call<AccessKey>) -> Result<()> {
    // Before the old key is read again, by when another provider may have started its overlap.
    let settings = Parameters::observed_in(&ring.current).to_wire_for_new_key();
    let name =
        KeyName { after: Some(ring.current.access_key_id.clone()), is_preparing: true, ..new_name(call)? };
    let mut new = match ring.next.take() {
        Some(new) => new,
        None => make_successor(&mut ring.current, &name, call).await?,
    };
    if new.name.is_preparing {
        check_forerunner(&call.client, &ring.current, &new).await?;
        finish_preparing(&call.client, &ring.current, &mut new, settings).await?;
    }
    ring.previous = Some(std::mem::replace(&mut ring.current, new));
    Ok(())
}

/// Another provider may have deleted the old key with its resource, too early to see the new one.
async fn check_forerunner(client: &Client, old: &KeyInfo, new: &KeyInfo) -> Result<()> {
    if client.key(&old.access_key_id).await?.is_some() {
        return Ok(());
    }
    // Or it has finished the rotation, and then the new key is in use.
    if client.key(&new.access_key_id).await?.is_some_and(|new| new.name.is_preparing) {
        client.delete_key(&new.access_key_id).await?;
    }
    Err(Reason::Unavailable.because("the key was deleted during its rotation; looking again"))
}

/// The other half of [`check_forerunner`], for after `old` has been deleted with its resource.
pub async fn delete_late_successor(client: &Client, old: &KeyInfo) -> Result<()> {
    let Some(id) = successor_id(old) else { return Ok(()) };
    match client.key(&id).await? {
        Some(new) if new.name.after.as_ref() == Some(&old.access_key_id) => client.delete_key(&id).await,
        _ => Ok(()),
    }
}

async fn finish_preparing(client: &Client, old: &KeyInfo, new: &mut KeyInfo, mut body: Value) -> Result<()> {
    copy_grants(client, old, new).await?;
    // Another process may have lowered or revoked a grant meanwhile. If it does so any later, it sees the copy.
    if client.key(&old.access_key_id).await?.is_some_and(|now| !has_same_grants(&now, old)) {
        return Err(Reason::Busy.because("a grant of the key has changed during its rotation"));
    }
    body["name"] = KeyName { is_preparing: false, ..new.name.clone() }.to_string().into();
    client.update_key(new, body).await
}

fn has_same_grants(one: &KeyInfo, other: &KeyInfo) -> bool {
    let is_in_other = |grant: &Grant| {
        other.buckets.iter().any(|it| it.id == grant.id && it.permissions == grant.permissions)
    };
    one.buckets.len() == other.buckets.len() && one.buckets.iter().all(is_in_other)
}

fn successor_id(old: &KeyInfo) -> Option<String> {
    old.name.next.clone().or_else(|| key_name::later_id(&old.access_key_id, 1))
}

/// The old key names the new one before that exists, so there is never a key that nothing leads to.
async fn make_successor(old: &mut KeyInfo, name: &KeyName, call: &Call<AccessKey>) -> Result<KeyInfo> {
    let mut id = match successor_id(old) {
        Some(id) => id,
        // An adopted key's id may be of a form that has no successor.
        None => key_name::first_id("key", call.owner.tag()?),
    };
    for _ in 0..SUCCESSOR_ATTEMPTS {
        if old.name.next.as_ref() != Some(&id) {
            call.client.rename_key(old, KeyName { next: Some(id.clone()), ..old.name.clone() }).await?;
        }
        match call.client.import_key(&id, name).await? {
            Some(new) if new.name.after == name.after => return Ok(new),
            // The id was used and deleted, or is another key's.
            _ => id = key_name::later_id(&id, 1).unwrap_or(id),
        }
    }
    Err(Reason::Unavailable
        .because(format!("the next {SUCCESSOR_ATTEMPTS} ids for this key are used up; trying further on")))
}

/// Leaves `new` with exactly the grants of `old`, whatever an earlier try gave it.
async fn copy_grants(client: &Client, old: &KeyInfo, new: &KeyInfo) -> Result<()> {
    for grant in &old.buckets {
        let held = new.buckets.iter().find(|held| held.id == grant.id);
        let permissions = held.map(|held| held.permissions).unwrap_or_default();
        client.set_permissions(&grant.id, &new.access_key_id, permissions, grant.permissions).await?;
        for alias in &grant.local_aliases {
            client.add_local_alias(&grant.id, &new.access_key_id, alias).await?;
        }
    }
    for held in &new.buckets {
        if !old.buckets.iter().any(|grant| grant.id == held.id) {
            client.revoke(&held.id, &new.access_key_id, &held.local_aliases).await?;
        }
    }
    Ok(())
}

async fn start_overlap(ring: &mut Keyring, call: &Call<AccessKey>) -> Result<()> {
    let Some(old) = &mut ring.previous else { return Ok(()) };
    // The overlap never lengthens a key's life.
    let end = end_of_overlap_from_now(call).min(old.expiration.unwrap_or(Timestamp::MAX));
    let name = KeyName { is_retired: true, ..old.name.clone() };
    call.client.update_key(old, json!({"name": name.to_string(), "expiration": end})).await
}

async fn delete_old_key(ring: &mut Keyring, client: &Client) -> Result<()> {
    if let Some(old) = ring.previous.take() {
        client.delete_key(&old.access_key_id).await?;
    }
    let name = KeyName { after: None, is_preparing: false, ..ring.current.name.clone() };
    client.rename_key(&mut ring.current, name).await
}
