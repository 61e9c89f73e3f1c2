//! `BucketAccess`. One read of the key shows the grant, and the marks of both the key and the bucket.

mod cut_over;
mod spec;

use async_trait::async_trait;
use tokio::sync::OwnedMutexGuard;

use self::{
    cut_over::Left,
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
        wire::{Grant, KeyInfo, tags_in},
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
    /// The spec's bucket, while the grant is still at another.
    destination: Option<String>,
    left: Vec<Left>,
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
        references: &[
            Reference::to("AccessKey", "accessKeyId", "accessKey"),
            Reference::to("Bucket", "bucket", "bucket").across_namespaces().changeable().granting_access(),
        ],
        lasting_name: key_name::series,
        claim: |resource| {
            Some(key_name::claim_of_grant(
                &resource.referent("accessKeyId")?.value,
                resource.observed("bucketId")?,
            ))
        },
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
        if let Some(earlier) = Self::of_earlier_key(call).await? {
            let Self { key_id, bucket, .. } = &earlier;
            let problem = format!(
                "its key is another now, and it still grants {bucket} to {key_id}; delete it and apply it again"
            );
            return if call.is_deleting { Ok(Some(earlier)) } else { Err(Reason::Conflict.because(problem)) };
        }
        let mut found = match Self::with_key(call).await {
            Err(error) if call.is_deleting && error.reason == Reason::WaitingForReference => return Ok(None),
            found => found?,
        };
        found.left = cut_over::buckets_left(&found.ring, call, &found.bucket);
        let grant = found.ring.members().find_map(|key| grant_on(key, &found.bucket));
        // A deletion begins with the buckets left, since the grant at the new one may prove to be a rival's.
        let Some(grant) = grant.filter(|_| !call.is_deleting || found.left.is_empty()) else {
            let Some(Left { name, id }) = found.left.pop() else { return Ok(None) };
            let destination = Some(found.bucket).filter(|_| !call.is_deleting);
            return Ok(Some(Self { bucket: name, bucket_id: id, destination, ..found }));
        };
        // Giving up what our own key holds needs nobody's consent, if this resource is how it came by it.
        if !call.is_deleting || call.resource.status.at_provider.is_none() {
            let (name, owner) = call.required_referent("bucket")?;
            owner.admit_referent(format_args!("the bucket {name}"), &tags_in(&grant.global_aliases))?;
        }
        found.bucket_id = grant.id.clone();
        Ok(Some(found))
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
        let has_switched = works && self.destination.is_none() && !call.is_deleting;
        let chores = [
            self.ring.members().any(is_out_of_line).then_some(Chore::AlignKeys),
            (has_switched && !self.left.is_empty()).then_some(Chore::RevokeLeft),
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
            memory: Memory { other_buckets: self.other_buckets(), ..Memory::default() },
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
        let mut access = Self::with_key(call).await?;
        access.bucket_id = Self::admitted_bucket(call).await?;
        access.grant(&call.client, &call.parameters, None).await?;
        Ok(Some(access))
    }

    async fn update(mut self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self> {
        let alias_change = plan.changes.iter().find(|change| change.path.is_within("localAlias"));
        let old_alias = alias_change.and_then(|change| change.observed.as_ref()?.as_str());
        if let Some(destination) = self.destination.take_if(|_| plan.touches("bucket")) {
            journal::note_motive(Motive::CutOver);
            self.move_to(destination, call).await?;
        }
        self.grant(&call.client, &plan.target, old_alias).await?;
        call.progress.record(&plan.changes);
        if plan.chores.iter().any(|chore| matches!(chore, Chore::RevokeLeft)) {
            journal::note_motive(Motive::CutOver);
            self.revoke_left(&call.client).await?;
        }
        Ok(self)
    }

    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        self.revoke(&call.client, &self.bucket_id).await?;
        // Another process may have been rotating the key, and have copied the grant just now.
        drop(self);
        Self::find(call).await
    }
}

fn grant_on<'a>(key: &'a KeyInfo, bucket: &str) -> Option<&'a Grant> {
    key.buckets
        .iter()
        .find(|grant| grant.permissions.any() && grant.global_aliases.iter().any(|name| name == bucket))
}

impl BucketAccess {
    /// With a key that the resource may use, and no bucket id yet.
    async fn with_key(call: &Call<Self>) -> Result<Self> {
        let client = &call.client;
        let ((key_id, owner), (bucket, _)) =
            (call.required_referent("accessKeyId")?, call.required_referent("bucket")?);
        let lock = if call.is_writing { Some(client.lock_key(&key_id).await) } else { None };
        let ring = client
            .shared_keyring(&key_id, call.max_age, |ring| grant_on(&ring.current, &bucket).is_some())
            .await?;
        let ring = ring
            .ok_or_else(|| Reason::MissingParent.because(format!("waiting for the key {key_id} to exist")))?;
        owner.admit_referent(format_args!("the key {key_id}"), &ring.current.name.tags())?;
        if call.resource.is_guest_by("bucket") && !call.is_deleting && ring.current.name.mark.is_none() {
            let problem = "has no owner's mark, so the bucket's owner could never revoke it; adopt it with an AccessKey";
            return Err(Reason::NotAllowed.because(format!("the key {key_id} {problem}")));
        }
        Ok(Self {
            ring,
            bucket,
            key_id,
            bucket_id: String::new(),
            destination: None,
            left: Vec::new(),
            _lock: lock,
        })
    }

    /// The id of the spec's bucket, if the resource may use that.
    async fn admitted_bucket(call: &Call<Self>) -> Result<String> {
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
    async fn of_earlier_key(call: &Call<Self>) -> Result<Option<Self>> {
        let Memory { access_key_id: Some(key_id), bucket: Some(bucket), .. } = &call.memory else {
            return Ok(None);
        };
        let now = call.resource.referent("accessKeyId");
        if now.is_none_or(|now| key_name::series(key_id) == key_name::series(&now.value)) {
            return Ok(None);
        }
        let ring = call.client.keyring(key_id, &[]).await?;
        let Some(ring) = ring.filter(|ring| call.owner.admit_referent("", &ring.current.name.tags()).is_ok())
        else {
            return Ok(None);
        };
        let mut names = call.memory.other_buckets.iter().flatten().chain([bucket]);
        let held = names.find_map(|name| Some((name.clone(), grant_on(&ring.current, name)?.id.clone())));
        let (key_id, left) = (key_id.clone(), Vec::new());
        Ok(held.map(|(bucket, bucket_id)| Self {
            ring,
            bucket,
            key_id,
            bucket_id,
            destination: None,
            left,
            _lock: None,
        }))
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
                for old in key.buckets.iter_mut().filter(|old| self.left.iter().any(|left| left.id == old.id))
                {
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
