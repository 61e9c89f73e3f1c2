//! `Backup`. Google takes no request id for one, so every create looks for an earlier try first.

mod lookup;
mod spec;

use std::{convert::Infallible, time::Duration};

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::Method;
use serde_json::json;

pub use self::lookup::{DeletedInstance, NAME_PATTERN};
use self::{
    lookup::{description_for, id_in},
    spec::{Observed, Parameters},
};
use super::{
    backend::{Sql, check_cloud_sql},
    cloudsql::{client::Request, operation::Length, wire},
    config::SqlConfig,
    parent,
    resource::{EXTERNAL_NAME, next_look},
};
use crate::{
    api::{OnVanished, Reference, Resource, annotation},
    engine::without_nulls,
    lifecycle::{
        About, Call, Data, Error, External, Fact, Gauge, NoMemory, Owner, Plan, Readiness, Reason, Report,
        Result, Standing,
    },
};

const ON_DEMAND: &str = "ON_DEMAND";
const UNDER_WAY: [&str; 3] = ["ENQUEUED", "RUNNING", "DELETING"];

pub struct Backup(wire::Backup);

#[async_trait]
impl External for Backup {
    type Backend = Sql;
    type Parameters = Parameters;
    type Observed = Observed;
    type Memory = NoMemory;
    type Chore = Infallible;

    const ABOUT: &About = &About {
        columns: &[("INSTANCE", "instance"), ("STATE", "state"), ("TAKEN", "startTime")],
        facts: |seen| {
            let all = [
                Fact::text("instance", &seen["instance"]),
                Fact::time("taken", &seen["startTime"]),
                Fact::time("expires", &seen["expiryTime"]),
            ];
            all.into_iter().flatten().collect()
        },
        gauges: &[Gauge {
            name: "stowage_backup_timestamp_seconds",
            help: "The time up to which a successful backup has every write",
            read: |seen| Gauge::timestamp(&seen["startTime"]).filter(|_| seen["state"] == "SUCCESSFUL"),
        }],
        gauge_label: Some(("sql_instance", "instance")),
        references: &[Reference::to("DatabaseInstance", "instance", "instance").origin()],
        claim: |resource| Some(id_in(resource.external_name()?).into()),
        lasting_name: id_in,
        data: Some(Data { way_back: "use another backup", is_snapshot: true, ..Data::ALWAYS }),
        ..About::new::<Sql>("Backup", "backups", "stbackup")
    };

    fn validate(resource: &Resource, _: &Parameters, _: &Owner) -> Result<()> {
        if resource.external_name().is_some_and(|name| !is_id(id_in(name))) {
            let problem =
                "must be a backup's name, projects/<project>/backups/<id>; remove it to take a new one";
            return Err(Error::invalid(EXTERNAL_NAME, problem));
        }
        Ok(())
    }

    fn validate_origin(_: &Parameters, instance: &serde_json::Value) -> Result<()> {
        check_not_replica(instance["masterInstanceName"].as_str())
    }

    async fn inherited(call: &Call<Self>) -> Result<Option<Parameters>> {
        check_never_taken(&call.resource)?;
        instance_to_back_up(call).await.map(|_| None)
    }

    fn validate_under(config: &SqlConfig, _: &Resource, _: &Parameters) -> Result<()> {
        check_cloud_sql(config)
    }

    async fn find(call: &mut Call<Self>) -> Result<Option<Self>> {
        if call.owner.is_moving_in() {
            return Err(Reason::Unsupported.because(format!(
                "a backup's owner cannot be changed, so it stays in its namespace; remove the annotation {} to take \
                 a new one",
                annotation::MOVED_FROM
            )));
        }
        if let Some(backup) = named(call).await? {
            call.client.cloudsql()?.admit_backup(&call.owner, &backup, call.max_age).await?;
            call.client.cloudsql()?.follow(&backup.instance, &mut call.progress).await?;
            return Ok(Some(Self(backup)));
        }
        await_earlier_try(call).await?;
        let own = Self::find_own(call).await?;
        let seen = call.resource.status.last_seen.as_ref().and_then(|seen| seen.place.name.as_deref());
        if let Some(Self(own)) = &own
            && call.resource.external_name().is_some_and(|name| id_in(name) != id_in(&own.name))
            && seen == Some(id_in(&own.name))
        {
            let problem = format!("the backup {} is this resource's already; put its name back", own.name);
            return Err(Reason::Conflict.because(problem));
        }
        Ok(own)
    }

    async fn find_own(call: &mut Call<Self>) -> Result<Option<Self>> {
        // With a `controlPlaneId` the tag follows from the name, and so an earlier resource's backup has it too.
        let instance = call.resource.referent("instance").map(|it| it.value);
        let is_meant = |it: &wire::Backup| {
            (call.owner.is_unique() || instance.as_ref() == Some(&it.instance))
                && !call.kept_names.iter().any(|kept| id_in(kept) == id_in(&it.name))
        };
        let is_own =
            |it: &wire::Backup| call.owner.standing(it.tag().as_slice()) == Standing::Own && is_meant(it);
        let client = call.client.cloudsql()?;
        let list = client.backups(&format!("type:{ON_DEMAND}"), Duration::ZERO, is_own).await?;
        let source = match instance.as_ref().filter(|it| !list.is_whole() && wire::is_instance_name(it)) {
            Some(name) => client.instance(name, Duration::ZERO).await?,
            None => None,
        };
        let regions = source.iter().flat_map(|it| {
            [
                it.text("/region"),
                it.text("/settings/backupConfiguration/location"),
                call.parameters.location.as_deref(),
            ]
        });
        Ok(list
            .whole_in(&regions.flatten().collect::<Vec<_>>())?
            .into_iter()
            .max_by_key(|it| it.backup_interval.start_time.unwrap_or(Timestamp::MAX))
            .map(Self))
    }

    fn report(&self, call: &Call<Self>) -> Report<Self> {
        let backup = &self.0;
        let readiness = match (backup.state.as_str(), &backup.error) {
            _ if backup.is_usable() => Readiness::Ready,
            ("FAILED", error) => {
                let why = error.as_ref().zip(call.client.cloudsql().ok());
                let why = why.map(|(error, client)| format!(" ({})", client.quote(&error.message)));
                let remedy = "it is not taken again, so delete this resource and make another";
                Readiness::NotReady(format!("the backup has failed{}; {remedy}", why.unwrap_or_default()))
            }
            (state, _) => Readiness::NotReady(format!("the backup is {state}; wait for Cloud SQL to finish")),
        };
        Report {
            external_name: Some(backup.name.clone()),
            readiness,
            // After a lost reply there is no operation to follow.
            next_chore: self.is_under_way().then(|| next_look(&call.resource)),
            tags: backup.tag().into_iter().collect(),
            ..Report::ready(backup.into(), backup.into())
        }
    }

    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>> {
        if found.is_some() {
            return Ok(found);
        }
        check_never_taken(&call.resource)?;
        let instance = instance_to_back_up(call).await?;
        let description = description_for(call.owner.tag()?);
        let body = json!({"instance": instance.name(), "description": description, "location": call.parameters.location});
        let request = Request::new("backups.create", Method::POST, &["backups"]).with(without_nulls(body));
        call.client.cloudsql()?.write(instance.name(), request, Length::Minutes, &mut call.progress).await?;
        // The operation is worth more than this look, so a failure here must not lose it.
        Ok(Self::find_own(call).await.ok().flatten())
    }

    async fn update(self, _: &mut Call<Self>, _: Plan<Self>) -> Result<Self> {
        Ok(self)
    }

    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        if self.is_under_way() {
            return Err(Reason::Busy.because(format!("the backup is {}", self.0.state)));
        }
        let path = ["backups", id_in(&self.0.name)];
        let request = Request::new("backups.delete", Method::DELETE, &path);
        call.client.cloudsql()?.write(&self.0.instance, request, Length::Seconds, &mut call.progress).await?;
        Ok(Some(self).filter(|_| !call.progress.has_succeeded()))
    }
}

impl Backup {
    fn is_under_way(&self) -> bool {
        UNDER_WAY.contains(&self.0.state.as_str())
    }
}

fn is_id(text: &str) -> bool {
    (1..=200).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

/// The backup that the external name means. On a poll it comes from the list that all of its type share.
async fn named(call: &Call<Backup>) -> Result<Option<wire::Backup>> {
    let Some(id) = call.resource.external_name().map(id_in).filter(|id| is_id(id)) else { return Ok(None) };
    let kind = call.resource.observed("type").filter(|kind| [ON_DEMAND, "AUTOMATED", "FINAL"].contains(kind));
    if let Some(kind) = kind.filter(|_| !call.max_age.is_zero()) {
        let listed = call
            .client
            .cloudsql()?
            .backups(&format!("type:{kind}"), call.max_age, |it| id_in(&it.name) == id)
            .await;
        if let Some(backup) = listed.ok().and_then(|mut listed| listed.found.pop()) {
            return Ok(Some(backup));
        }
    }
    call.client.cloudsql()?.backup(id).await
}

/// A backup may not be listed until its operation has got under way, so one that is running could be ours.
async fn await_earlier_try(call: &mut Call<Backup>) -> Result<()> {
    let operation = call.progress.operation.take();
    let Ok(Some((name, owner))) = call.referent("instance") else { return Ok(()) };
    let instance = call.client.cloudsql()?.instance(&name, Duration::ZERO).await?;
    if instance.is_none_or(|it| owner.admit_referent(&name, &it.tags()).is_err()) {
        return Ok(());
    }
    call.progress.operation = operation;
    call.client.cloudsql()?.follow(&name, &mut call.progress).await?;
    let is_backing_up = |it: &wire::Operation| it.is_running() && it.operation_type.contains("BACKUP");
    if call.progress.operation.is_none()
        && call.client.cloudsql()?.newest_operations(Some(&name)).await?.iter().any(is_backing_up)
    {
        return Err(Reason::Busy.because(format!("a backup of {name} is running")));
    }
    Ok(())
}

/// The name shows that it was taken once, even where the status that said so is lost.
fn check_never_taken(resource: &Resource) -> Result<()> {
    let is_asked_for = resource.asks_to_recreate() || resource.spec.on_vanished == Some(OnVanished::Recreate);
    match resource.external_name().filter(|_| !is_asked_for) {
        None => Ok(()),
        Some(name) => Err(Reason::Vanished.because(format!(
            "the backup {name} does not exist; correct its name, or to take a new one, give the annotation {} a new \
             value",
            annotation::RECREATE
        ))),
    }
}

async fn instance_to_back_up(call: &Call<Backup>) -> Result<wire::Instance> {
    let (name, owner) = call.required_referent("instance")?;
    let missing = || Reason::WaitingForReference.because(format!("waiting for the instance {name} to exist"));
    let instance = call.client.cloudsql()?.instance(&name, Duration::ZERO).await?.ok_or_else(missing)?;
    parent::admit_as_origin(&owner, format_args!("the instance {name}"), &instance.tags())?;
    check_not_replica(instance.primary())?;
    parent::check_running(&instance).map(|()| instance)
}

fn check_not_replica(primary: Option<&str>) -> Result<()> {
    primary.map_or(Ok(()), |primary| {
        Err(Error::invalid_field(
            "instance",
            format!("is a replica, which has no backups; use its primary, {primary}"),
        ))
    })
}
