//! `User`: built in, with a password, or IAM, without.

mod creation;
mod databases;
mod deletion;
mod lookup;
mod marks;
mod older_sessions;
mod readiness;
mod rights;
mod roles;
mod root;
mod rotation;
mod second_login;
mod secret;
mod spec;
mod withdrawal;

use async_trait::async_trait;

pub use self::spec::is_reserved;
use self::{
    databases::Databases,
    spec::{BUILT_IN, Memory, Observed, Parameters},
};
use super::{
    backend::Sql,
    config::SqlConfig,
    host::{Database, Host, Login},
    marking::Marking,
    ownership, parent,
    password::{self, check::Checkup},
    postgres::second_login::name_for,
    resource::next_look,
    rights::{BREADTH, Rights},
    sign_in,
};
use crate::{
    api::{Policy, Resource},
    lifecycle::{
        About, BorrowRule, Call, CredentialClues, CredentialTask, DefaultName, Error, External, Fact, Listed,
        Owner, Plan, Readiness, Report, Result,
    },
};

pub struct User {
    host: Box<dyn Host>,
    user: Login,
    has_second_login: bool,
    /// As the host listed it. One that this call has made is not here yet.
    second_login: Option<Login>,
    /// The login whose turn it is did not exist, and has not been given the password since.
    has_lost_login: bool,
    databases: Databases,
    /// `None` unless it has `access`, or has just lost it.
    rights: Option<Rights>,
    /// Nothing shows these two without a connection, so the status remembers them. If that is lost, they are
    /// sent again.
    sent_roles: Option<Vec<String>>,
    is_second_login_linked: bool,
    /// Without `access`: the first login's settings have changed since the second was given them.
    has_second_login_drifted: bool,
    /// Its `databaseRoles` has been removed, and it has not been seen without roles where it is now.
    must_revoke_roles: bool,
    awaits_admission: bool,
    checkup: Checkup,
}

#[derive(PartialEq, strum::Display)]
pub enum Chore {
    #[strum(to_string = "bring its rights into line with access")]
    MendRights,
    #[strum(to_string = "have its second login act as the first, with the same settings")]
    LinkLogins,
    #[strum(to_string = "revoke its roles, as the spec has lost databaseRoles")]
    RevokeRoles,
    #[strum(to_string = "let it connect to the databases that are closed to confined users")]
    Admit,
    #[strum(to_string = "mark it as this resource's")]
    Mark,
}

#[async_trait]
impl External for User {
    type Backend = Sql;
    type Parameters = Parameters;
    type Observed = Observed;
    type Memory = Memory;
    type Chore = Chore;

    const ABOUT: &About = &About {
        secret_keys: &[
            "endpoint",
            "port",
            "username",
            "password",
            "connectionName",
            "ca.crt",
            "database",
            "uri",
        ],
        columns: &[("INSTANCE", "instance"), ("DATABASES", "databases")],
        facts: |seen| Vec::from_iter(Fact::text("databases", &seen["databases"])),
        normalizers: &[BREADTH],
        references: parent::REFERENCES,
        default_name: DefaultName::ResourceName,
        claim: |resource| {
            let host =
                resource.spec.for_provider["host"].as_str().unwrap_or(lookup::default_hosts(resource)[0]);
            Some(format!("{}@{host}", parent::claim(resource)?.trim_end_matches(".gserviceaccount.com")))
        },
        credential: Some(password::rule(|given| {
            given["type"].as_str().is_none_or(|it| it == BUILT_IN).then_some("passwordSecretRef")
        })),
        borrows: Some(BorrowRule {
            is_wanted: |resource| {
                ["rotation", "databaseRoles"].iter().any(|field| !resource.spec.field(field).is_null())
                    || resource.is_terminating()
                    || root::may_be_named(resource)
                    || withdrawal::has_lost(resource, withdrawal::ACCESS)
            },
            ..sign_in::borrow_root("access", rights::are_managed)
        }),
        listed_as: |resource| {
            let host = resource.observed("host").unwrap_or_default();
            Some(Login::listed_as(parent::observed_instance(resource), resource.observed("name")?, host))
        },
        ..About::new::<Sql>("User", "users", "stuser")
    };

    fn validate(resource: &Resource, parameters: &Parameters, _: &Owner) -> Result<()> {
        parameters.check(resource)
    }

    fn validate_under(config: &SqlConfig, resource: &Resource, parameters: &Parameters) -> Result<()> {
        parent::check_under(config, resource)?;
        if config.postgres.is_some() { parameters.check_for_shared_server(resource) } else { Ok(()) }
    }

    fn validate_new(parameters: &Parameters, has_password: bool) -> Result<()> {
        if has_password || parameters.is_iam() {
            return Ok(());
        }
        let remedy = "is required, unless spec.writeConnectionSecretToRef gives a generated password a home";
        Err(Error::invalid_field("passwordSecretRef", remedy))
    }

    async fn find(call: &mut Call<Self>) -> Result<Option<Self>> {
        let host = parent::find(call).await?;
        Self::look_in(host, call).await
    }

    fn report(&self, call: &Call<Self>) -> Report<Self> {
        let (host, name) = (&self.host, self.user.name.clone());
        let shows_host = host.is_mysql() && (!self.user.is_iam() || call.parameters.host.is_some());
        let parameters = Parameters {
            instance: (&**host).into(),
            kind: Some(self.user.kind.clone().unwrap_or(BUILT_IN.into())),
            host: shows_host.then(|| self.user.host.clone()),
            access: self.rights.as_ref().map(|it| it.levels.clone()).filter(|it| !it.is_empty()),
            connection_limit: self.rights.as_ref().and_then(|it| it.connection_limit),
            database_roles: self.sent_roles.clone(),
            ..Default::default()
        };
        let second_login = self.is_second_login_linked.then(|| name_for(&name));
        let why_unusable = self.why_unusable(call);
        let secret_database = match why_unusable {
            Some(_) => call.memory.secret_database.clone(),
            None => Some(self.default_database(call).unwrap_or_default().into()),
        };
        // Other levels than the spec's are a change, which the limits must allow.
        let is_no_change = self.has_its_levels(call) || withdrawal::is_access_assumed(call);
        let chores = [
            self.is_mark_due(call).then_some(Chore::Mark),
            (self.needs_mending() && is_no_change).then_some(Chore::MendRights),
            self.must_revoke_roles.then_some(Chore::RevokeRoles),
            self.awaits_admission.then_some(Chore::Admit),
            self.must_link_logins(call).then_some(Chore::LinkLogins),
        ];
        let has_lost = |field| withdrawal::has_lost(&call.resource, field);
        let report = Report {
            chores: chores.into_iter().flatten().collect(),
            // Nothing announces a database that is made by hand.
            next_chore: (!self.databases.missing.is_empty())
                .then(|| next_look(&call.resource))
                .into_iter()
                .chain(call.credential.value.is_some().then(|| self.checkup.next_look()))
                .min(),
            external_name: call.name(),
            doubts: self.doubts(call),
            listed: self.listed(call),
            tags: self.user.marking.iter().flat_map(Marking::tags).collect(),
            credential: CredentialClues {
                is_made_by_provider: host.facts().is_made_by_provider
                    || self.user.marking.as_ref().is_some_and(|it| it.mark.is_some() && !it.is_adopted),
                is_lost: self.has_lost_login || self.checkup.is_lost(),
                is_inherited: false,
            },
            memory: Memory {
                second_login,
                secret_database,
                left_confined: (has_lost(withdrawal::ACCESS) && !self.needs_mending()).then_some(true),
                left_without_roles: (has_lost(withdrawal::ROLES) && !self.must_revoke_roles).then_some(true),
                awaits_admission: self.awaits_admission.then_some(true),
                checkups: call.memory.checkups.clone(),
                older_sessions: call.memory.older_sessions,
                server: ownership::identity_of(&**host),
                ..Memory::default()
            },
            ..Report::ready(parameters, Observed { name, databases: self.levels_in_words(call) })
        };
        match why_unusable {
            Some(why) => Report { readiness: Readiness::NotReady(why), ..report },
            None => Report { connection_details: self.connection_details(call), ..report },
        }
    }

    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>> {
        let user = if found.is_some() { found } else { Self::make(call).await? };
        Ok(user.inspect(|user| user.note_source_of_rights(call)))
    }

    /// Each step may start an operation, and the next then waits for a later update.
    async fn update(mut self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self> {
        let is_newly_marked = self.is_mark_due(call);
        if is_newly_marked {
            self = self.mark(call).await?;
        }
        // A user that is widened gets its roles before it loses its levels. Any other loses those first.
        let must_send_roles = plan.touches("databaseRoles") || self.must_revoke_roles;
        let sends_roles_first = must_send_roles && self.is_widened(call);
        if sends_roles_first {
            self.send_roles(call, &plan).await?;
        }
        let mut unmended = Ok(());
        let is_mend_due =
            plan.touches("access") || plan.chores.contains(&Chore::MendRights) || is_newly_marked;
        if self.needs_mending() && is_mend_due && call.progress.has_succeeded() {
            unmended = self.mend_rights(call).await;
            if unmended.is_ok() && self.databases.missing.is_empty() {
                call.progress.record(plan.changes.iter().filter(|change| change.path.is_within("access")));
            }
        }
        if plan.touches("connectionLimit") && call.progress.has_succeeded() {
            self.limit_connections(call, plan.target.connection_limit).await?;
            call.progress
                .record(plan.changes.iter().filter(|change| change.path.is_within("connectionLimit")));
        }
        if must_send_roles && !sends_roles_first && call.progress.has_succeeded() {
            self.send_roles(call, &plan).await?;
        }
        if self.awaits_admission && call.progress.has_succeeded() {
            self.admit().await?;
        }
        self.note_source_of_rights(call);
        // A password that the Secret would not be given must not replace the one that it has.
        let is_usable = self.may_be_given_password(call);
        match plan.credential.filter(|_| call.progress.has_succeeded()) {
            Some(CredentialTask::Set) if is_usable => self.set_password(call).await?,
            Some(CredentialTask::RetireOthers) => self.retire_old_password(call).await?,
            _ => {}
        }
        if self.must_link_logins(call) && is_usable && call.progress.has_succeeded() {
            self.link_logins(call).await?;
        }
        // An error would hide from the lifecycle that a password or an operation has been sent.
        if call.progress.has_succeeded() && call.progress.credential.is_none() {
            unmended?;
            self.databases.await_all(call)?;
        }
        Ok(self)
    }

    async fn close(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        if !self.is_never_deleted() {
            parent::check_deletable(&*self.host)?;
            self.lock(call).await?;
        }
        Ok(Some(self))
    }

    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        if self.is_never_deleted() {
            return Ok(None);
        }
        parent::check_deletable(&*self.host)?;
        self.remove(call).await?;
        Ok(Some(self).filter(|_| !call.progress.has_succeeded()))
    }
}

impl User {
    fn is_never_deleted(&self) -> bool {
        self.host.facts().has_built_in(&self.user) || ownership::is_unmarked(&self.user.marking)
    }

    fn logins(&self) -> impl Iterator<Item = &Login> {
        [&self.user].into_iter().chain(&self.second_login)
    }

    async fn look_in(host: Box<dyn Host>, call: &mut Call<Self>) -> Result<Option<Self>> {
        withdrawal::migrate(call);
        withdrawal::keep_confined_if_shared(&*host, call);
        let Some(lookup::Found { user, second_login, has_namesake }) = lookup::find(&*host, call).await?
        else {
            return Ok(None);
        };
        if host.facts().has_built_in(&user) {
            root::check(call)?;
        }
        let has_second_login = second_login.is_some();
        let mut found = Self {
            databases: Databases::read(&*host, call).await?,
            second_login,
            has_lost_login: rotation::is_second_logins_turn(&*host, call) && !has_second_login,
            host,
            user,
            has_second_login,
            rights: None,
            sent_roles: None,
            is_second_login_linked: false,
            has_second_login_drifted: false,
            must_revoke_roles: false,
            awaits_admission: false,
            checkup: Checkup::default(),
        };
        found.check_password(call, !has_namesake).await?;
        found.recall_unseen(call);
        found.has_second_login_drifted = found.finds_second_login_drifted(call).await;
        found.rights = found.read_rights(call).await?;
        found.note_source_of_rights(call);
        Ok(Some(found))
    }

    async fn check_password(&mut self, call: &mut Call<Self>, can_be_tried: bool) -> Result<()> {
        let (login, mut history) =
            (Login::new(&self.login(call), &self.user.host), call.memory.checkups.clone());
        let database = self.default_database(call).unwrap_or_default();
        let login = Some((&login, database)).filter(|_| can_be_tried && !self.has_lost_login);
        self.checkup = Checkup::of(call, &*self.host, login, &mut history).await?;
        call.memory.checkups = history;
        Ok(())
    }

    /// Takes from the status what only a connection could show. A user that has lost its password may have been made
    /// again or restored, and so counts as another.
    fn recall_unseen(&mut self, call: &mut Call<Self>) {
        let is_remembered = call.memory.instance.as_deref() == Some(self.host.name())
            && call.memory.name.as_ref() == Some(&self.user.name)
            && call.progress.failure.is_none()
            && !self.checkup.is_lost();
        let is_without_rights =
            is_remembered && call.memory.left_confined.or(call.memory.left_without_roles) == Some(true);
        // While the removal itself is being carried out, the diff shows what is left to revoke.
        if !is_without_rights && !rights::are_managed(&call.resource) {
            withdrawal::assume_no_access(call);
        }
        let Call { resource, parameters, memory, .. } = &*call;
        self.must_revoke_roles = !is_without_rights
            && !self.host.is_shared()
            && withdrawal::has_lost(resource, withdrawal::ROLES)
            && parameters.database_roles.is_none()
            && resource.may(Policy::Update)
            && !call.is_deleting;
        // Sending none would revoke its levels, and a deletion has no use for an update.
        self.sent_roles = match parameters.access.is_some() || call.is_deleting {
            true => parameters.database_roles.clone(),
            false => memory.database_roles.clone().filter(|_| is_remembered),
        };
        // Before each switch to the second login, it is given the first one's settings again.
        let is_switching =
            call.credential.predecessor.is_some() && rotation::is_second_logins_turn(&*self.host, call);
        let is_linked =
            parameters.access.is_some() || is_remembered && memory.second_login.is_some() && !is_switching;
        self.is_second_login_linked = self.has_second_login && is_linked;
        // The reply to its create may have been lost.
        let may_be_new = !resource.status.is_created()
            && resource.metadata.finalizers.as_ref().is_some_and(|it| !it.is_empty());
        self.awaits_admission =
            (memory.awaits_admission == Some(true) || may_be_new) && self.relies_on_public(call);
    }

    /// No list shows all of its rights, nor how far a rotation has got, nor that a database has come. A shared server's
    /// list shows its levels.
    fn listed(&self, call: &Call<Self>) -> Vec<Listed> {
        let (host, instance) = (self.host.facts().listed.clone(), self.host.instance());
        let rotates = call.parameters.rotation.is_some() || self.has_second_login;
        if !self.databases.missing.is_empty() {
            Vec::new()
        } else if self.host.is_shared() {
            let databases =
                call.parameters.databases_with_access().filter_map(|name| self.databases.get(name));
            let logins = self.logins().map(|it| it.listed_in(instance).in_part());
            databases.map(|it| it.listed_in(instance)).chain(logins).chain([host]).collect()
        } else if rights::are_managed(&call.resource) || rotates {
            Vec::new()
        } else {
            let database =
                call.parameters.default_database.as_ref().map(|name| Database::listed_as(instance, name));
            [host, self.user.listed_in(instance)].into_iter().chain(database).collect()
        }
    }
}
