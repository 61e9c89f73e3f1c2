//! `DatabaseInstance`. Its mark is a label, which is there from the first moment of its create, except on a clone.

mod checks;
mod chores;
mod inheritance;
mod logins;
mod lookup;
pub(super) mod mapping;
mod memory;
mod networks;
mod normalizers;
mod overview;
mod precheck;
mod predecessors;
mod refusals;
mod replica;
mod role;
mod root;
mod safeguards;
mod settings;
mod source;
pub mod spec;
mod succession;
pub(super) mod update;
mod warnings;
mod window;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::Value;

pub use self::checks::edition_of;
use self::{
    chores::Chore,
    memory::Memory,
    networks::Following,
    role::is_primary,
    source::Origin,
    spec::{Observed, Parameters},
    window::Window,
};
use super::{
    backend::{Sql, check_cloud_sql},
    cloudsql::{
        client::Request,
        listing,
        operation::Length,
        wire::{Instance, is_instance_name},
    },
    config::SqlConfig,
    password::{self, check::Checkup},
    resource::EXTERNAL_NAME,
};
use crate::{
    api::{Reference, Resource, Sensitive, secret_data},
    lifecycle::{
        About, Call, CredentialClues, CredentialReply, Data, DefaultName, Error, External, Owner, Plan,
        Predecessor, Reach, Reason, Report, Result, Unfinished,
    },
};

pub struct DatabaseInstance {
    instance: Instance,
    /// If it has just been read.
    window: Option<Window>,
    /// Likewise: it is a clone that another resource began, and left as it was born.
    is_abandoned_clone: bool,
    /// Likewise: if it is newly promoted, a patch with those of its old primary's rules for signing in that it lacks.
    missing_sign_in_rules: Option<Result<Value>>,
    /// These three are empty after a write.
    checkup: Checkup,
    unlisted_logins: Vec<String>,
    following: Following,
}

#[async_trait]
impl External for DatabaseInstance {
    type Backend = Sql;
    type Parameters = Parameters;
    type Observed = Observed;
    type Memory = Memory;
    type Chore = Chore;

    const ABOUT: &About = &About {
        secret_keys: &["endpoint", "port", "username", "password", "connectionName", "ca.crt"],
        columns: &[("STATE", "state"), ("VERSION", "databaseVersion")],
        facts: overview::facts,
        gauges: overview::GAUGES,
        gauge_label: Some(("sql_instance", "name")),
        normalizers: normalizers::ALL,
        references: &[
            Reference::to("DatabaseInstance", "masterInstanceName", "masterInstance").optional().origin(),
            Reference::to("DatabaseInstance", "source.instance", "source.instance")
                .across_namespaces()
                // Whoever copies an instance is root on the copy.
                .getting_past("User", &["access", "databaseRoles", "instance"])
                .optional()
                .origin()
                .changeable(),
            Reference::to("Backup", "source.backup", "source.backup")
                .across_namespaces()
                .optional()
                .origin()
                .changeable(),
        ],
        default_name: DefaultName::Tagged(|_, owner| owner.mark().ok()),
        claim: |resource| resource.observed("name").map(Into::into),
        // A replica has its primary's users.
        credential: Some(password::rule(|given| is_primary(given).then_some("rootPasswordSecretRef"))),
        data: Some(Data {
            is_held: is_primary,
            way_back: "recover it into a new DatabaseInstance whose source.instanceRef names this one, or whose \
                   source.backupRef names a Backup, and point instanceRef of its Databases and Users at that",
            safeguards: safeguards::of_new,
            ..Data::ALWAYS
        }),
        listed_as: |resource| resource.observed("name").map(listing::instance),
        ..About::new::<Sql>("DatabaseInstance", "databaseinstances", "stinstance")
    };

    fn validate(resource: &Resource, parameters: &Parameters, _: &Owner) -> Result<()> {
        if resource.external_name().is_some_and(|name| !is_instance_name(name)) {
            return Err(Error::invalid(
                EXTERNAL_NAME,
                "must be an instance's name: a letter, then a-z, 0-9 and -",
            ));
        }
        checks::check(parameters)
    }

    fn validate_new(parameters: &Parameters, has_password: bool) -> Result<()> {
        if parameters.promote == Some(true) {
            return Err(Error::invalid_field("promote", "is for a replica that exists; remove it"));
        }
        // A copy takes what it lacks from its source, and a replica from its primary.
        if parameters.source.is_some() {
            return Ok(());
        }
        let is_replica =
            parameters.master_instance_name.is_some() || parameters.master_instance_ref.is_some();
        if is_replica { replica::check_new(parameters) } else { checks::check_new(parameters, has_password) }
    }

    fn validate_origin(parameters: &Parameters, origin: &Value) -> Result<()> {
        match parameters.source {
            Some(_) => source::check_origin(parameters, origin),
            None => replica::check_origin(parameters, origin),
        }
    }

    fn validate_update(resource: &Resource) -> Result<()> {
        role::check_as_specified(resource)
    }

    async fn inherited(call: &Call<Self>) -> Result<Option<Parameters>> {
        if let Some(origin) = Origin::find(call).await? {
            return origin.inherited(call);
        }
        let Some(primary) = replica::primary(call).await? else { return Ok(None) };
        let mut born = Parameters::default();
        replica::inherit(&mut born, &primary).map(|()| Some(born))
    }

    fn validate_under(config: &SqlConfig, _: &Resource, _: &Parameters) -> Result<()> {
        check_cloud_sql(config)
    }

    async fn find(call: &mut Call<Self>) -> Result<Option<Self>> {
        lookup::find(call).await
    }

    async fn find_own(call: &mut Call<Self>) -> Result<Option<Self>> {
        lookup::find_own(call).await
    }

    async fn predecessors(call: &Call<Self>) -> Result<Vec<Predecessor>> {
        predecessors::find(call).await
    }

    fn report(&self, call: &Call<Self>) -> Report<Self> {
        let instance = &self.instance;
        let password = call.credential.value.as_ref().and_then(Sensitive::text);
        let (standing, chores) = (warnings::standing(instance, call), self.chores(call));
        let is_unfinished = chores.contains(&Chore::FinishCopy) || instance.is_unfinished_copy();
        let root = call.memory.lacks_root.is_none().then(|| instance.root_user());
        let login = secret_data([("username", root), ("password", password)]);
        let was_replica = role::was_replica(instance, call);
        let memory = Memory {
            recovery_window: self.window.clone().or_else(|| window::recorded(instance, call)),
            made_from: source::made_from(instance, call),
            copied_from: call.memory.copied_from.clone(),
            checkups: call.memory.checkups.clone(),
            inherited_networks: call.memory.inherited_networks.clone(),
            lacks_root: call.memory.lacks_root,
            precheck: precheck::target(instance, call).and(call.memory.precheck.clone()),
            was_replica: was_replica.then_some(true),
            promoted: role::is_promote_spent(instance, call).then_some(true),
            keeps_backups_on: replica::keeps_backups_on(instance, call).then_some(true),
            awaits_safeguards: (chores.contains(&Chore::Safeguard).then_some(true))
                .or(safeguards::are_being_applied(call).then_some(false)),
            warnings: (!standing.is_empty()).then(|| standing.iter().map(|it| it.message.clone()).collect()),
            ..Memory::default()
        };
        Report {
            warnings: warnings::unsaid(standing, call),
            doubts: warnings::of_logins(instance, &self.unlisted_logins, call)
                .chain(self.checkup.doubt())
                .collect(),
            external_name: Some(instance.name().into()),
            readiness: self.readiness(call, &chores),
            connection_details: match is_unfinished {
                true => Default::default(),
                false => instance.connection_details().into_iter().chain(login).collect(),
            },
            unfinished: is_unfinished.then_some(Unfinished::Copy),
            next_chore: window::next_look(instance, memory.recovery_window.as_ref())
                .into_iter()
                // No list that this follows shows a password or a login.
                .chain((password.is_some() || instance.has_been_shared()).then(|| self.checkup.next_look()))
                .min(),
            credential: CredentialClues {
                is_made_by_provider: instance.is_made_by_provider(),
                // A replica has its primary's password, whatever was set while it was a primary itself.
                is_lost: instance.primary().is_some() || self.checkup.is_lost(),
                is_inherited: was_replica,
            },
            memory,
            listed: [listing::of_instance(instance)]
                .into_iter()
                .chain(self.following.primary.clone())
                .collect(),
            chores,
            tags: lookup::tags_of(instance, call),
            ..Report::ready(
                mapping::observed(instance, &call.parameters).unwrap_or_default(),
                Observed::of(instance),
            )
        }
    }

    async fn reach(&self, call: &Call<Self>) -> Result<Reach> {
        overview::reach(&self.instance, call).await
    }

    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>> {
        if found.is_some() {
            return Ok(found);
        }
        Self::validate_new(&call.parameters, call.credential.value.is_some())?;
        let name = call.name().unwrap_or_default();
        call.owner.check_not_forged(EXTERNAL_NAME, &name)?;
        let sent = match Origin::find(call).await? {
            Some(origin) => origin.copy(call, &name).await,
            None => insert(call, &name).await,
        };
        predecessors::note_new(call.client.cloudsql()?, &name).await;
        match sent {
            Err(error) if error.reason == Reason::Conflict => Self::find(call).await?.ok_or(error).map(Some),
            Err(error) => Err(error),
            Ok(()) => Ok(lookup::after_write(call, &name).await),
        }
    }

    async fn update(self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self> {
        update::send(&self, call, &plan).await?;
        let after = lookup::after_write(call, self.instance.name()).await;
        Ok(after.map(|it| Self { checkup: self.checkup, ..it }).unwrap_or(self))
    }

    async fn close(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        succession::stop(&self.instance, call).await.map(|()| Some(self))
    }

    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        let blocked = |problem: String| Err(Reason::DeletionBlocked.because(problem));
        if self.instance.primary().is_none() && !is_primary(&call.resource.spec.for_provider) {
            return blocked(
                "it is a primary, with data of its own, and the spec says a replica; remove masterInstanceRef and \
                 masterInstanceName to delete it all the same"
                    .into(),
            );
        }
        if is_protected(&self.instance, call) {
            return blocked(
                "deletion protection is on; set settings.deletionProtectionEnabled to false, in a resource that is applied again \
                 if this one is gone; or keep the instance by taking Delete out of spec.managementPolicies"
                    .into(),
            );
        }
        let replicas = self.instance.replica_names().join(", ");
        if !replicas.is_empty() {
            return blocked(format!("its replicas go first; delete or promote {replicas}"));
        }
        let path = ["instances", self.instance.name()];
        let request = Request::new("instances.delete", Method::DELETE, &path);
        call.client
            .cloudsql()?
            .write(self.instance.queue(), request, Length::Minutes, &mut call.progress)
            .await?;
        Ok(Some(self).filter(|_| !call.progress.has_succeeded()))
    }
}

/// Also if only the spec says so yet.
fn is_protected(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    instance.is_protected()
        || call.parameters.settings.as_ref().and_then(|it| it.deletion_protection_enabled) == Some(true)
}

async fn insert(call: &mut Call<DatabaseInstance>, name: &str) -> Result<()> {
    let primary = replica::primary(call).await?;
    if let Some(primary) = &primary {
        replica::inherit(&mut call.parameters, primary)?;
    }
    // A replica has its primary's users, and takes its primary's turn.
    let password = password::of(call)?.filter(|_| primary.is_none());
    let queue = primary.as_ref().map_or(name, Instance::name);
    checks::check_new(&call.parameters, password.is_some())?;
    let body = mapping::insert_body(name, &call.parameters, call.owner.tag()?, password.as_deref());
    let request = Request::new("instances.insert", Method::POST, &["instances"]).with(body.clone());
    let sent = call.client.cloudsql()?.write(queue, request, Length::Minutes, &mut call.progress).await;
    sent.map_err(|error| refusals::name_field(error, &body, &[]))?;
    call.progress.credential = password.map(|_| CredentialReply::Sent);
    Ok(())
}

impl From<Instance> for DatabaseInstance {
    fn from(instance: Instance) -> Self {
        Self {
            instance,
            window: None,
            is_abandoned_clone: false,
            missing_sign_in_rules: None,
            checkup: Checkup::default(),
            unlisted_logins: Vec::new(),
            following: Following::default(),
        }
    }
}
