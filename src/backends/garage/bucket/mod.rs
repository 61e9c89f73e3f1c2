//! `Bucket`. It is made under its mark, and gains an exact name as a second alias.

mod expiry;
mod gauges;
mod lookup;
mod marks;
mod predecessors;
mod purge;
mod reach;
mod rules;
mod s3;
mod spec;

use std::fmt;

use async_trait::async_trait;
use serde_json::{Value, json};

use self::spec::Observed;
pub use self::spec::{NAME_PATTERN, Parameters, check_name};
use super::admin::{
    Garage,
    client::{Client, Endpoint},
    key_name, listing,
    wire::{BucketInfo, Grantee},
};
use crate::{
    api::{Resource, SecretData, admitted_namespaces, annotation, secret_data},
    engine::quantity,
    lifecycle::{
        About, Call, Data, DefaultName, Error, External, NoMemory, Owner, Plan, Predecessor, Reach, Reason,
        Report, Result, Standing, Tag, Unfinished,
    },
};

const EXTERNAL_NAME: &str = "metadata.annotations[crossplane.io/external-name]";

pub struct Bucket {
    info: BucketInfo,
    /// The alias that it was reached by. A create that was cut off leaves one that the bucket does not list.
    reached_by: String,
}

pub enum Chore {
    Mark,
    Unmark(String),
    Revoke(Grantee),
}

impl fmt::Display for Chore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mark => f.write_str("mark it as owned"),
            Self::Unmark(mark) => write!(f, "remove the old mark {mark}"),
            Self::Revoke(guest) => write!(f, "revoke the key {}", guest.access_key_id),
        }
    }
}

#[async_trait]
impl External for Bucket {
    type Backend = Garage;
    type Parameters = Parameters;
    type Observed = Observed;
    type Memory = NoMemory;
    type Chore = Chore;

    const ABOUT: &About = &About {
        secret_keys: &["bucket", "endpoint", "region"],
        columns: &[("OBJECTS", "objects"), ("BYTES", "bytes")],
        facts: gauges::facts,
        gauges: gauges::ALL,
        normalizers: &[quantity::NORMALIZER, rules::NORMALIZER, expiry::REACH],
        // A `nameOverride` becomes the external name only once it is ours, or it would read as an adoption.
        default_name: DefaultName::Tagged(|resource, owner| {
            owner.mark().ok().filter(|_| resource.spec.for_provider["nameOverride"].is_null())
        }),
        claim: |resource| resource.observed("id").map(Into::into),
        listed_as: |resource| resource.observed("id").map(listing::bucket),
        usage: listing::BUCKET_USAGE,
        data: Some(Data { is_deleted_in_parts: |fields| fields["forceDestroy"] == true, ..Data::ALWAYS }),
        ..About::new::<Garage>("Bucket", "buckets", "stbucket")
    };

    fn validate(resource: &Resource, parameters: &Parameters, owner: &Owner) -> Result<()> {
        let (external, exact) = (resource.external_name(), parameters.name_override.as_deref());
        if resource.spec.init_provider.as_ref().is_some_and(|it| !it["nameOverride"].is_null()) {
            return Err(Error::invalid("spec.initProvider.nameOverride", "belongs in spec.forProvider"));
        }
        if external.zip(exact).is_some_and(|(external, exact)| external != exact) {
            return Err(Error::invalid_field(
                "nameOverride",
                "differs from the external name; keep only one",
            ));
        }
        if let Some(name) = exact {
            owner.check_not_forged("spec.forProvider.nameOverride", name)?;
        }
        external.map(|name| check_name(EXTERNAL_NAME, name)).transpose()?;
        parameters.quotas.as_ref().map(spec::Quotas::to_wire).transpose().map(drop)
    }

    async fn find(call: &mut Call<Self>) -> Result<Option<Self>> {
        lookup::find(call).await
    }

    async fn find_own(call: &mut Call<Self>) -> Result<Option<Self>> {
        lookup::by_mark(call, None).await
    }

    async fn predecessors(call: &Call<Self>) -> Result<Vec<Predecessor>> {
        predecessors::find(call).await
    }

    fn report(&self, call: &Call<Self>) -> Report<Self> {
        let info = &self.info;
        let is_partial =
            !self.has_its_alias() || wanted_name(call).is_some_and(|name| name != self.reached_by);
        let name = self.next_name(call);
        let observed = Observed {
            id: info.id.clone(),
            name: name.clone(),
            global_aliases: info.global_aliases.clone(),
            objects: info.objects,
            bytes: info.bytes,
            unfinished_uploads: info.unfinished_uploads,
            unmarked_keys: reach::unmarked_keys(info),
        };
        let is_exact = call.parameters.name_override.is_some() || Tag::in_mark(&name).is_none();
        let name_override = wanted_name(call).filter(|_| is_exact);
        let revoking = self.unwelcome_guests(call).cloned().map(Chore::Revoke);
        Report {
            connection_details: if is_partial { SecretData::new() } else { details(call, &name) },
            external_name: (!is_partial).then_some(name),
            unfinished: is_partial.then_some(Unfinished::CutOff),
            chores: self.marking_chores(call).into_iter().chain(revoking).collect(),
            tags: self.tags(),
            listed: vec![listing::of_bucket(info)],
            ..Report::ready(Parameters { name_override, ..Parameters::observed_in(info) }, observed)
        }
    }

    async fn reach(&self, call: &Call<Self>) -> Result<Reach> {
        reach::of(&call.client, &self.info).await
    }

    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>> {
        let client = &call.client;
        let is_new = found.is_none();
        let mut bucket = match found {
            Some(bucket) => bucket,
            None => Self::make(call).await?,
        };
        bucket.heal(client).await?;
        if let Some(name) = wanted_name(call).filter(|name| *name != bucket.reached_by) {
            call.owner.check_not_forged(EXTERNAL_NAME, &name)?;
            // If the name is lost to a rival, no later pass gets as far as the quotas.
            if is_new && call.parameters.quotas.is_some() {
                bucket.send(client, call.parameters.to_wire(|group| group == "quotas")?).await?;
            }
            bucket.take_name(client, &name).await?;
            bucket.reached_by = name;
        }
        Ok(Some(bucket))
    }

    async fn update(mut self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self> {
        let client = &call.client;
        for chore in &plan.chores {
            match chore {
                Chore::Mark => self.take_name(client, &call.owner.mark()?).await?,
                Chore::Unmark(mark) => self.info = client.remove_alias(&self.info.id, mark).await?,
                Chore::Revoke(guest) => self.revoke(guest, call).await?,
            }
        }
        if !plan.changes.is_empty() {
            self.send(client, plan.target.to_wire(|group| plan.touches(group))?).await?;
            call.progress.record(&plan.changes);
        }
        Ok(self)
    }

    async fn close(mut self, call: &mut Call<Self>) -> Result<Option<Self>> {
        let is_empty = self.info.objects == 0 && self.info.unfinished_uploads == 0;
        // A manifest with `moved-from` never makes a new bucket, so it must find this one.
        if is_empty && call.resource.move_to().is_none() && call.resource.moved_from().is_none() {
            self.heal(&call.client).await?;
            // The counts may be behind, and Garage has the last word.
            if self.delete_if_empty(&call.client).await? {
                return Ok(None);
            }
        }
        if self.info.website_access {
            self.send(&call.client, Parameters::default().to_wire(|group| group == "website")?).await?;
        }
        call.resource.set_annotation(annotation::ALLOWED_NAMESPACES, None);
        for guest in Vec::from_iter(self.unwelcome_guests(call).cloned()) {
            self.revoke(&guest, call).await?;
        }
        Ok(Some(self))
    }

    async fn delete(mut self, call: &mut Call<Self>) -> Result<Option<Self>> {
        let client = &call.client;
        // Deleting a bucket that does not list its alias would block that name for good.
        self.heal(client).await?;
        let is_forced = call.parameters.force_destroy == Some(true);
        match client.config.s3_url().filter(|_| is_forced) {
            Some(url) if !purge::empty(client, &self.info, &call.owner, url).await? => {
                call.progress.record_path("forceDestroy");
                return Ok(Some(self));
            }
            Some(_) => {}
            None => purge::delete_leftover_keys(client, &self.info, &call.owner).await?,
        }
        if self.delete_if_empty(client).await? {
            return Ok(None);
        }
        let BucketInfo { objects, unfinished_uploads, .. } = self.info;
        let force = match client.config.s3_url() {
            _ if !is_forced => "set spec.forProvider.forceDestroy",
            None => "give the provider config an s3Endpoint",
            Some(_) => "stop what still writes to it and delete any K2V items",
        };
        Err(Reason::DeletionBlocked.because(format!(
            "the bucket holds {objects} objects and {unfinished_uploads} unfinished uploads; empty it, {force}, or \
             keep it by taking Delete out of spec.managementPolicies"
        )))
    }
}

impl Bucket {
    async fn delete_if_empty(&self, client: &Client) -> Result<bool> {
        let delete = Endpoint("DeleteBucket", &[("id", &self.info.id)], Some(json!({})));
        Ok(client.call_unless::<()>("BucketNotEmpty", delete).await?.is_some())
    }

    /// Keys of namespaces that the resource does not admit. The owner revokes them itself, so that a guest
    /// cannot keep a grant by pausing it. Keys without a mark were granted by hand. They stay, except
    /// in a move, since any of them may be the old namespace's.
    fn unwelcome_guests<'a>(&'a self, call: &'a Call<Self>) -> impl Iterator<Item = &'a Grantee> {
        self.info.keys.iter().filter(|key| {
            let tags = key.name.tags();
            let is_from = |name| name == "*" || tags.iter().any(|tag| call.owner.is_from(tag, name));
            key.permissions.any()
                && match call.owner.standing(&tags) {
                    Standing::Foreign => !admitted_namespaces(&call.resource).any(is_from),
                    Standing::Unmarked => call.owner.is_moving_in(),
                    Standing::Own | Standing::Namespace => false,
                }
        })
    }

    /// A rotation may be copying the grant to a new key. So this waits for that, looks again, and revokes both.
    async fn revoke(&mut self, guest: &Grantee, call: &Call<Self>) -> Result<()> {
        let _lock = call.client.lock_key(&guest.access_key_id).await;
        if let Some(info) = call.client.bucket_with_id(&self.info.id).await? {
            self.info = info;
        }
        let is_in_series =
            |key: &&Grantee| key_name::series(&key.access_key_id) == key_name::series(&guest.access_key_id);
        let keys: Vec<_> = self.unwelcome_guests(call).filter(is_in_series).cloned().collect();
        for key in keys {
            call.client.revoke(&self.info.id, &key.access_key_id, &key.bucket_local_aliases).await?;
            self.info.keys.retain(|other| other.access_key_id != key.access_key_id);
        }
        Ok(())
    }

    fn has_its_alias(&self) -> bool {
        self.info.global_aliases.contains(&self.reached_by)
    }

    async fn make(call: &Call<Self>) -> Result<Self> {
        let (client, mark) = (&call.client, call.owner.mark()?);
        if let Some(name) = call.resource.external_name() {
            call.owner.check_not_forged(EXTERNAL_NAME, name)?;
        }
        let create = Endpoint("CreateBucket", &[], Some(json!({"globalAlias": mark})));
        let made = client.call_unless("BucketAlreadyExists", create).await;
        predecessors::note_new(client, &mark).await;
        let info = match made? {
            Some(info) => Some(info),
            None => client.bucket_named(&mark).await?,
        };
        let stuck = || {
            Reason::Refused.because(format!(
                "Garage holds the name {mark} for no bucket; run `garage repair --yes aliases`"
            ))
        };
        Ok(Self { info: info.ok_or_else(stuck)?, reached_by: mark })
    }

    async fn send(&mut self, client: &Client, body: Value) -> Result<()> {
        self.info = client.call(Endpoint("UpdateBucket", &[("id", &self.info.id)], Some(body))).await?;
        Ok(())
    }

    async fn heal(&mut self, client: &Client) -> Result<()> {
        if self.has_its_alias() { Ok(()) } else { self.take_name(client, &self.reached_by.clone()).await }
    }

    async fn take_name(&mut self, client: &Client, name: &str) -> Result<()> {
        client.add_alias(&self.info.id, name).await?;
        // Two nodes can both say yes to the same name, so ask who has it.
        match client.bucket_named(name).await? {
            Some(holder) if holder.id == self.info.id => self.info = holder,
            Some(_) => {
                return Err(Reason::Conflict.because(format!("the name {name} is taken; choose another")));
            }
            None => return Err(Reason::Unavailable.because(format!("Garage did not keep the name {name}"))),
        }
        Ok(())
    }
}

fn wanted_name(call: &Call<Bucket>) -> Option<String> {
    call.name().or_else(|| call.parameters.name_override.clone())
}

fn details(call: &Call<Bucket>, name: &str) -> SecretData {
    let config = &call.client.config;
    let values = [("bucket", Some(name)), ("endpoint", config.s3_url()), ("region", Some(&config.region))];
    secret_data(values)
}
