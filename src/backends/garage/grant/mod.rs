//! `BucketAccess`. One read of the key shows the grant, and the marks of both the key and the bucket.

mod cut_over;
mod lookup;
mod spec;

use async_trait::async_trait;
use tokio::sync::OwnedMutexGuard;

use self::{
    cut_over::CutOver,
    spec::{Memory, Observed, Parameters},
};
use super::{
    access_key,
    admin::{
        Garage,
        client::Client,
        key_name,
        keys::Keyring,
        listing,
        wire::{Grant, KeyInfo},
    },
    bucket::check_name,
};
use crate::{
    api::{Reference, Resource, SecretData},
    lifecycle::{
        About, Call, External, Fact, Motive, Owner, Plan, Readiness, Reason, Report, Result, journal,
    },
};

pub struct BucketAccess {
    ring: Keyring,
    /// The names by which the resource knows the two.
    bucket: String,
    key_id: String,
    bucket_id: String,
    cut_over: CutOver,
    _lock: Option<OwnedMutexGuard<()>>,
}

#[derive(strum::Display)]
pub enum Chore {
    #[strum(to_string = "give a rotation's other key the same")]
    AlignKeys,
    #[strum(to_string = "revoke its grant on the bucket that it has left")]
    RevokeLeft,
}

#[async_trait]
impl External for BucketAccess {
    type Backend = Garage;
    type Parameters = Parameters;
    type Observed = Observed;
    type Memory = Memory;
    type Chore = Chore;

    const ABOUT: &About = &About {
        secret_keys: &[
            "AWS_ACCESS_KEY_ID",
            "AWS_SECRET_ACCESS_KEY",
            "AWS_ENDPOINT_URL",
            "AWS_REGION",
            access_key::DEFAULT_REGION,
            "BUCKET_NAME",
        ],
        alias_keys: &[access_key::DEFAULT_REGION],
        columns: &[("BUCKET", "bucket"), ("KEY", "accessKeyId"), ("RIGHTS", "rights")],
        facts: |seen| {
            ["bucket", "rights"].into_iter().filter_map(|name| Fact::text(name, &seen[name])).collect()
        },
        references: &[Reference::to("AccessKey", "accessKeyId", "accessKey"), Self::BUCKET],
        lasting_name: key_name::series,
        claim: |resource| {
            Some(key_name::claim_of_grant(
                &resource.referent("accessKeyId")?.value,
                resource.observed("bucketId")?,
            ))
        },
        former_claims: cut_over::former_claims,
        listed_as: |resource| {
            Some(listing::grant(resource.observed("accessKeyId")?, resource.observed("bucket")?))
        },
        ..About::new::<Garage>("BucketAccess", "bucketaccesses", "staccess")
    };

    fn validate(resource: &Resource, parameters: &Parameters, _: &Owner) -> Result<()> {
        if resource.is_guest_by("bucket") && parameters.permissions.to_wire().owner {
            let problem =
                "a grant across namespaces never includes owner, which could strip the bucket's mark";
            return Err(Reason::NotAllowed.because(format!("spec.forProvider.permissions.owner: {problem}")));
        }
        parameters.local_alias.iter().try_for_each(|alias| check_name("spec.forProvider.localAlias", alias))
    }

    async fn find(call: &mut Call<Self>) -> Result<Option<Self>> {
        lookup::find(call).await
    }

    fn report(&self, call: &Call<Self>) -> Report<Self> {
        let (key, wanted) = (&self.ring.current, &call.parameters);
        let held = self.held_by(key);
        let is_held = |alias: &&str| held.local_aliases.iter().any(|it| it == alias);
        let known_alias = [wanted.local_alias.as_deref(), call.memory.local_alias.as_deref()]
            .into_iter()
            .flatten()
            .find(is_held);
        let local_alias = known_alias.map(String::from).or(held.local_aliases.first().cloned());
        let has_alias =
            |grant: &Grant| wanted.local_alias.iter().all(|alias| grant.local_aliases.contains(alias));
        let works = !wanted.permissions.to_wire().without(held.permissions).any() && has_alias(&held);
        let mut connection_details = SecretData::new();
        if works {
            connection_details = access_key::details(key, &call.client.config);
            connection_details
                .insert("BUCKET_NAME".into(), local_alias.as_deref().unwrap_or(&self.bucket).into());
        }
        let is_out_of_line = |other| self.held_by(other).permissions != held.permissions;
        let is_at_destination = self.cut_over.destination.is_none() && !call.is_deleting;
        let chores = [
            self.ring.members().any(is_out_of_line).then_some(Chore::AlignKeys),
            (works && is_at_destination && !self.cut_over.left.is_empty()).then_some(Chore::RevokeLeft),
        ];
        let observed = Observed { bucket_id: self.bucket_id.clone(), rights: held.permissions.in_words() };
        let parameters = Parameters::observed(&self.bucket, &self.key_id, held.permissions, local_alias);
        let shortfall = "the key lacks permissions or the alias that the spec asks for; with the Update policy it \
                         is given them";
        Report {
            readiness: match works {
                true => access_key::readiness(key),
                false => Readiness::NotReady(shortfall.into()),
            },
            connection_details,
            chores: chores.into_iter().flatten().collect(),
            memory: Memory {
                bucket_as_given: match is_at_destination {
                    true => Some(cut_over::bucket_as_given(&call.resource)),
                    false => call.memory.bucket_as_given.clone(),
                },
                other_bucket_ids: self.cut_over.buckets(),
                ..Memory::default()
            },
            listed: vec![
                listing::of_keyring(&self.ring),
                listing::of_grant(&self.ring, &self.bucket_id, &self.bucket),
            ],
            ..Report::ready(parameters, observed)
        }
    }

    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>> {
        if found.is_some() {
            return Ok(found);
        }
        let mut access = lookup::with_key(call).await?;
        access.bucket_id = lookup::admitted_bucket(call).await?;
        access.grant(&call.client, &call.parameters, None).await?;
        Ok(Some(access))
    }

    async fn update(mut self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self> {
        let alias_change = plan.changes.iter().find(|change| change.path.is_within("localAlias"));
        let old_alias = alias_change.and_then(|change| change.observed.as_ref()?.as_str());
        if let Some(destination) = self.cut_over.destination.take_if(|_| plan.touches("bucket")) {
            journal::note_motive(Motive::CutOver);
            self.cut_over.left.push(std::mem::replace(&mut self.bucket_id, destination));
            self.bucket = call.required_referent("bucket")?.0;
        }
        if self.cut_over.destination.is_some() {
            self.refuse_widening(&call.client, &plan.target).await?;
        }
        self.grant(&call.client, &plan.target, old_alias).await?;
        call.progress.record(&plan.changes);
        if plan.chores.iter().any(|chore| matches!(chore, Chore::RevokeLeft)) {
            journal::note_motive(Motive::CutOver);
            self.revoke_left(&call.client).await?;
        }
        Ok(self)
    }

    async fn delete(mut self, call: &mut Call<Self>) -> Result<Option<Self>> {
        self.revoke_left(&call.client).await?;
        self.revoke(&call.client, &self.bucket_id).await?;
        // Another process may have been rotating the key, and have copied the grant just now.
        drop(self);
        Self::find(call).await
    }
}

impl BucketAccess {
    const BUCKET: Reference =
        Reference::to("Bucket", "bucket", "bucket").across_namespaces().changeable().granting_access();

    /// For a cut-over that is held back. Only the spec's bucket has been checked for consent, so on the bucket that the
    /// grant is still at, permissions may only be taken away.
    async fn refuse_widening(&mut self, client: &Client, target: &Parameters) -> Result<()> {
        let wanted = target.permissions.to_wire();
        let gained = wanted.without(self.held_by(&self.ring.current).permissions);
        if !gained.any() {
            return Ok(());
        }
        let narrowed = Parameters::observed(&self.bucket, &self.key_id, wanted.without(gained), None);
        self.grant(client, &narrowed, None).await?;
        let problem =
            "can be widened only with the cut-over, which is held back; undo the edit of the bucket";
        Err(Reason::OverLimit.because(format!("spec.forProvider.permissions: {problem}")))
    }

    async fn revoke_left(&mut self, client: &Client) -> Result<()> {
        for bucket_id in std::mem::take(&mut self.cut_over.left) {
            self.revoke(client, &bucket_id).await?;
        }
        Ok(())
    }

    async fn revoke(&self, client: &Client, bucket_id: &str) -> Result<()> {
        for key in self.ring.members() {
            let held = key.buckets.iter().find(|grant| grant.id == bucket_id).cloned().unwrap_or_default();
            client.revoke(bucket_id, &key.access_key_id, &held.local_aliases).await?;
        }
        Ok(())
    }

    fn held_by(&self, key: &KeyInfo) -> Grant {
        key.buckets.iter().find(|grant| grant.id == self.bucket_id).cloned().unwrap_or_default()
    }

    /// Brings every key of the ring to exactly `wanted`.
    async fn grant(&mut self, client: &Client, wanted: &Parameters, old_alias: Option<&str>) -> Result<()> {
        let (id, permissions) = (self.bucket_id.clone(), wanted.permissions.to_wire());
        let Keyring { current, next, previous } = &mut self.ring;
        for key in previous.iter_mut().chain([current]).chain(next) {
            let at = key.buckets.iter().position(|grant| grant.id == id);
            let mut held = at.map(|at| key.buckets.remove(at)).unwrap_or_default();
            client.set_permissions(&id, &key.access_key_id, held.permissions, permissions).await?;
            if let Some(at) = held.local_aliases.iter().position(|alias| Some(alias.as_str()) == old_alias) {
                client.remove_local_alias(&id, &key.access_key_id, &held.local_aliases.remove(at)).await?;
            }
            if let Some(alias) =
                wanted.local_alias.as_ref().filter(|alias| !held.local_aliases.contains(alias))
            {
                // A key knows one bucket by each alias, so a cut-over takes the alias along.
                for old in key.buckets.iter_mut().filter(|old| self.cut_over.left.contains(&old.id)) {
                    if let Some(at) = old.local_aliases.iter().position(|it| it == alias) {
                        client
                            .remove_local_alias(&old.id, &key.access_key_id, &old.local_aliases.remove(at))
                            .await?;
                    }
                }
                client.add_local_alias(&id, &key.access_key_id, alias).await?;
                held.local_aliases.push(alias.clone());
            }
            key.buckets.push(Grant { id: id.clone(), permissions, ..held });
        }
        Ok(())
    }
}
