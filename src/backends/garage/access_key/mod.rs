//! `AccessKey`. It is imported under an id made from its tag, so a repeated create finds the same key.

mod rotation;
mod spec;

use async_trait::async_trait;
use tokio::sync::OwnedMutexGuard;

pub use self::spec::Parameters;
use self::{rotation::Chore, spec::Observed};
use super::{
    admin::{
        Garage,
        key_name::{self, KeyName},
        keys::Keyring,
        listing,
        wire::KeyInfo,
    },
    config::GarageConfig,
};
use crate::{
    api::{Resource, SecretData, secret_data},
    engine::instant,
    lifecycle::{
        About, Call, DefaultName, Error, External, Fact, Gauge, NoMemory, Owner, Plan, Readiness, Report,
        Result, Standing,
    },
};

/// boto3 reads the region under this name alone.
pub const DEFAULT_REGION: &str = "AWS_DEFAULT_REGION";

pub struct AccessKey {
    ring: Keyring,
    _lock: Option<OwnedMutexGuard<()>>,
}

/// The first id for each tag that the resource may have used.
fn own_series(owner: &Owner) -> Vec<String> {
    owner.tags().iter().map(|tag| key_name::first_id("key", tag)).collect()
}

#[async_trait]
impl External for AccessKey {
    type Backend = Garage;
    type Parameters = Parameters;
    type Observed = Observed;
    type Memory = NoMemory;
    type Chore = Chore;

    const ABOUT: &About = &About {
        secret_keys: &[
            "AWS_ACCESS_KEY_ID",
            "AWS_SECRET_ACCESS_KEY",
            "AWS_ENDPOINT_URL",
            "AWS_REGION",
            DEFAULT_REGION,
        ],
        alias_keys: &[DEFAULT_REGION],
        facts: |seen| {
            [Fact::time("created", &seen["created"]), Fact::time("expires", &seen["expiration"])]
                .into_iter()
                .flatten()
                .collect()
        },
        gauges: &[
            Gauge {
                name: "stowage_key_creation_timestamp_seconds",
                help: "When the key that the Secrets hold was made",
                read: |seen| Gauge::timestamp(&seen["created"]),
            },
            Gauge {
                name: "stowage_key_expiry_timestamp_seconds",
                help: "When a key stops working",
                read: |seen| Gauge::timestamp(&seen["expiration"]),
            },
        ],
        normalizers: &[instant::NORMALIZER],
        default_name: DefaultName::Tagged(|_, owner| own_series(owner).into_iter().next()),
        lasting_name: key_name::series,
        claim: |resource| resource.observed("accessKeyId").map(|id| key_name::series(id).into()),
        listed_as: |resource| resource.observed("accessKeyId").map(listing::key),
        ..About::new::<Garage>("AccessKey", "accesskeys", "stkey")
    };

    fn validate(_: &Resource, parameters: &Parameters, _: &Owner) -> Result<()> {
        parameters.check()
    }

    async fn find(call: &mut Call<Self>) -> Result<Option<Self>> {
        let id = call
            .name()
            .ok_or_else(|| Error::invalid("metadata.uid", "is required when the key is not named"))?;
        // What this resource has made comes before what it names, or renaming it would leak a key.
        let recorded =
            call.resource.observed("accessKeyId").filter(|it| key_name::series(it) != key_name::series(&id));
        if let Some(own) = Self::own(call, recorded).await? {
            return Ok(Some(own));
        }
        let Some(found) = Self::look_up(call, &id).await? else { return Ok(None) };
        let key = &found.ring.current;
        call.owner.admit(
            format_args!("the key {id}"),
            &key.name.tags(),
            call.resource.external_name().is_some(),
        )?;
        Ok(Some(found))
    }

    async fn find_own(call: &mut Call<Self>) -> Result<Option<Self>> {
        Self::own(call, own_series(&call.owner).first().map(String::as_str)).await
    }

    fn report(&self, call: &Call<Self>) -> Report<Self> {
        let Keyring { current, previous, .. } = &self.ring;
        let observed = Observed {
            access_key_id: current.access_key_id.clone(),
            created: current.created.map(|time| time.to_string()),
            expired: current.expired,
            previous_access_key_id: previous.as_ref().map(|key| key.access_key_id.clone()),
        };
        Report {
            external_name: Some(current.access_key_id.clone()),
            readiness: readiness(current),
            connection_details: details(current, &call.client.config),
            // In this order, so that a chore which falls due between the two is in both rather than in neither.
            next_chore: rotation::next_due(&self.ring, call),
            chores: Chore::due(&self.ring, call),
            listed: vec![listing::of_keyring(&self.ring)],
            tags: current.name.tags(),
            ..Report::ready(Parameters::observed_in(current), observed)
        }
    }

    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>> {
        if found.is_some() {
            return Ok(found);
        }
        let client = &call.client;
        let first = key_name::first_id("key", call.owner.tag()?);
        // A key that has vanished leaves its id used up, and all those before it.
        let id = call
            .resource
            .external_name()
            .filter(|id| key_name::series(id) == key_name::series(&first))
            .unwrap_or(&first);
        let lock = client.lock_key(id).await;
        let key = client.import_key_from(id, &new_name(call)?).await?;
        call.owner.admit(format_args!("the key {}", key.access_key_id), &key.name.tags(), false)?;
        Ok(Some(Self { ring: Keyring::of(key), _lock: Some(lock) }))
    }

    async fn update(mut self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self> {
        let client = &call.client;
        if !plan.changes.is_empty() {
            client.update_key(&mut self.ring.current, plan.target.to_wire()).await?;
            call.progress.record(&plan.changes);
        }
        for chore in plan.chores {
            chore.carry_out(&mut self.ring, call).await?;
        }
        Ok(self)
    }

    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        let (client, Keyring { current, next, previous }) = (&call.client, &self.ring);
        // The current key goes last, since it is what leads to the others.
        for key in next.iter().chain(previous).chain([current]) {
            client.delete_key(&key.access_key_id).await?;
        }
        rotation::delete_late_successor(client, current).await?;
        Ok(None)
    }
}

impl AccessKey {
    async fn look_up(call: &Call<Self>, id: &str) -> Result<Option<Self>> {
        let client = &call.client;
        let lock = if call.is_writing { Some(client.lock_key(id).await) } else { None };
        Ok(client.keyring(id, &own_series(&call.owner)).await?.map(|ring| Self { ring, _lock: lock }))
    }

    async fn own(call: &Call<Self>, id: Option<&str>) -> Result<Option<Self>> {
        let Some(id) = id.filter(|id| !id.is_empty()) else { return Ok(None) };
        let found = Self::look_up(call, id).await?;
        Ok(found.filter(|it| call.owner.standing(&it.ring.current.name.tags()) == Standing::Own))
    }
}

fn new_name(call: &Call<AccessKey>) -> Result<KeyName> {
    Ok(KeyName { mark: Some(call.owner.mark()?), made_for: rotation::requested(call), ..KeyName::default() })
}

pub fn readiness(key: &KeyInfo) -> Readiness {
    if !key.expired {
        return Readiness::Ready;
    }
    Readiness::NotReady(format!(
        "the key {} has expired; give the AccessKey a later spec.forProvider.expiration, or none",
        key.access_key_id
    ))
}

/// Ready for `envFrom`.
pub fn details(key: &KeyInfo, config: &GarageConfig) -> SecretData {
    secret_data([
        ("AWS_ACCESS_KEY_ID", Some(key.access_key_id.as_str())),
        ("AWS_SECRET_ACCESS_KEY", key.secret_access_key.as_deref()),
        ("AWS_ENDPOINT_URL", config.s3_url()),
        ("AWS_REGION", Some(&config.region)),
        (DEFAULT_REGION, Some(&config.region)),
    ])
}
