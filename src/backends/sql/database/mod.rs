//! `Database`.

mod extensions;
mod signpost;

use std::cmp::Ordering;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::signpost::is_signpost;
use super::{
    backend::Sql,
    config::SqlConfig,
    host::{self, Host},
    marking::{Marking, State},
    ownership, parent, postgres, reach,
    resource::check_not_initial,
    sign_in,
};
use crate::{
    api::Resource,
    engine::{Marker::*, Normalizer},
    lifecycle::{
        About, BorrowRule, Borrowed, Call, Data, DefaultName, External, Fact, Listed, Owner, Plan,
        Predecessor, Reach, Readiness, Reason, Report, Result, Unfinished,
    },
};

/// The engines' own. A resource may observe one, and never deletes it.
pub const BUILT_IN: [&str; 8] = [
    "postgres",
    "template0",
    "template1",
    "cloudsqladmin",
    "mysql",
    "sys",
    "information_schema",
    "performance_schema",
];

/// `en_US.UTF8` and `en_US.utf-8` are the same. So are MySQL's `utf8` and `utf8mb3`, which it reads back as,
/// and the collations that are named after them.
const ENCODING: Normalizer = Normalizer {
    name: "encoding",
    canonical: None,
    compare: |desired, observed| {
        let plain =
            |value: &Value| Some(value.as_str()?.to_lowercase().replace('-', "").replace("utf8mb3", "utf8"));
        (plain(desired)? == plain(observed)?).then_some(Ordering::Equal)
    },
};

/// A database in a Cloud SQL instance, or on the config's own PostgreSQL server.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Parameters {
    #[serde(flatten)]
    instance: parent::Fields,
    /// The character set. On Cloud SQL, PostgreSQL takes only `UTF8`.
    #[schemars(extend("x-stowage" = [Immutable, NoLateInit, ENCODING.marker()]))]
    charset: Option<String>,
    /// The collation, or a locale of your own server's. On Cloud SQL, PostgreSQL takes only `en_US.UTF8`.
    #[schemars(extend("x-stowage" = [Immutable, NoLateInit, ENCODING.marker()]))]
    collation: Option<String>,
    /// The PostgreSQL extensions to install. On Cloud SQL this needs `instanceRef`, and the provider must be able to reach the
    /// instance's address. An extension that is removed from the list is dropped, unless something depends on it.
    #[schemars(length(max = 64), inner(length(min = 1, max = 63)), extend("x-kubernetes-list-type" = "set"))]
    #[schemars(extend("x-stowage" = [DestructiveBy(extensions::LOSS.name.into())]))]
    extensions: Option<Vec<String>>,
    /// Whether the database may be deleted although its instance has deletion protection.
    #[schemars(extend("x-stowage" = [Unobserved, Endangers]))]
    force_destroy: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Observed {
    /// The database's name.
    name: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    /// The extensions that the spec lists or has listed, and that were installed at the last look.
    extensions: Option<Vec<String>>,
    /// The system identifier of the PostgreSQL server of your own that it is on.
    server: Option<String>,
}

pub struct Database {
    host: Box<dyn Host>,
    database: host::Database,
    /// Those that are installed, of the ones that the spec lists or has listed.
    extensions: Vec<String>,
    signposts: Vec<String>,
}

#[derive(strum::Display)]
pub enum Chore {
    #[strum(to_string = "make the empty database {0}, by which a rebuilt cluster finds it")]
    PutUpSignpost(String),
    #[strum(to_string = "mark it as this resource's, and close it to others")]
    Mark,
}

#[async_trait]
impl External for Database {
    type Backend = Sql;
    type Parameters = Parameters;
    type Observed = Observed;
    type Memory = Memory;
    type Chore = Chore;

    const ABOUT: &About = &About {
        columns: &[("INSTANCE", "instance")],
        facts: |seen| Vec::from_iter(Fact::text("instance", &seen["instance"])),
        normalizers: &[ENCODING, extensions::LOSS],
        borrows: Some(BorrowRule {
            is_wanted: Resource::is_terminating,
            ..sign_in::borrow_root("extensions", extensions::are_managed)
        }),
        references: parent::REFERENCES,
        default_name: DefaultName::ResourceName,
        claim: parent::claim,
        listed_as: |resource| {
            Some(host::Database::listed_as(parent::observed_instance(resource), resource.observed("name")?))
        },
        data: Some(Data::ALWAYS),
        ..About::new::<Sql>("Database", "databases", "stdb")
    };

    fn validate(resource: &Resource, _: &Parameters, _: &Owner) -> Result<()> {
        check_not_initial(resource, &["extensions"])?;
        parent::check_name(parent::name_of(resource))
    }

    fn validate_under(config: &SqlConfig, resource: &Resource, _: &Parameters) -> Result<()> {
        parent::check_under(config, resource)
    }

    async fn find_own(call: &mut Call<Self>) -> Result<Option<Self>> {
        // In an instance that is somebody else's, nothing is the resource's own.
        match parent::find(call).await {
            Err(error) if error.is_not_ours_to_use() => Ok(None),
            host => Self::remains_in(host?, call).await,
        }
    }

    async fn find(call: &mut Call<Self>) -> Result<Option<Self>> {
        let host = parent::find(call).await?;
        Self::look_in(host, call).await
    }

    async fn predecessors(call: &Call<Self>) -> Result<Vec<Predecessor>> {
        signpost::predecessors(call).await
    }

    fn report(&self, call: &Call<Self>) -> Report<Self> {
        let host::Database { name, charset, collation, marking, .. } = self.database.clone();
        let extensions = Some(self.extensions.clone()).filter(|it| !it.is_empty());
        let parameters = Parameters {
            instance: (&*self.host).into(),
            charset,
            collation,
            extensions,
            force_destroy: None,
        };
        let is_missing = |it: &String| !self.signposts.contains(it) && self.host.facts().primary.is_none();
        let signpost = signpost::wanted(&*self.host, call).filter(is_missing).map(Chore::PutUpSignpost);
        let readiness = match self.state() {
            _ if self.is_mark_due(call) => {
                Readiness::NotReady("it has yet to be marked and closed to others".into())
            }
            State::Disabled => Readiness::NotReady(
                "it takes no connections; see its ALLOW_CONNECTIONS and CONNECTION LIMIT".into(),
            ),
            _ => Readiness::Ready,
        };
        Report {
            external_name: Some(name.clone()),
            listed: self.listed(call),
            chores: signpost.into_iter().chain(self.is_mark_due(call).then_some(Chore::Mark)).collect(),
            readiness,
            doubts: Vec::from_iter(ownership::doubt(&marking, "UnmarkedOwner", |owner| {
                format!(
                    "it belongs to the role {owner}, which is not the provider's, and so may its tables; take that over with a User"
                )
            })),
            tags: marking.iter().flat_map(Marking::tags).collect(),
            unfinished: (self.state() == State::Empty).then_some(Unfinished::CutOff),
            memory: Memory { server: ownership::identity_of(&*self.host), ..Memory::default() },
            ..Report::ready(parameters, Observed { name })
        }
    }

    async fn reach(&self, call: &Call<Self>) -> Result<Reach> {
        reach::of(call, &*self.host, std::slice::from_ref(&self.database.name), false).await
    }

    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>> {
        match found {
            Some(cut_off) if cut_off.state() == State::Empty => return cut_off.mark(call).await,
            Some(whole) => return Ok(Some(whole)),
            None => {}
        }
        let host = parent::find_writable(call).await?;
        extensions::check_engine(&*host, call)?;
        let (charset, collation) = (call.parameters.charset.clone(), call.parameters.collation.clone());
        let database = host::Database {
            name: call.name().unwrap_or_default(),
            charset,
            collation,
            ..Default::default()
        };
        host.create_database(&database, &mut call.progress).await?;
        Self::look_in(host, call).await
    }

    async fn update(mut self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self> {
        for chore in &plan.chores {
            match chore {
                Chore::PutUpSignpost(name) => {
                    signpost::put_up(&*self.host, name).await?;
                    self.signposts.push(name.clone());
                }
                Chore::Mark => {
                    self = self.mark(call).await?.ok_or(Reason::Busy.because("it has just been dropped"))?
                }
            }
        }
        if plan.touches("extensions") && !ownership::is_unmarked(&self.database.marking) {
            extensions::change(&self, call).await?;
            call.progress.record(&plan.changes);
            self.extensions = extensions::read(&*self.host, call).await?;
        }
        Ok(self)
    }

    async fn close(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        if self.state() == State::Empty { self.delete(call).await } else { Ok(Some(self)) }
    }

    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        let is_built_in = BUILT_IN.contains(&self.database.name.as_str()) && !self.host.is_shared();
        if is_built_in || ownership::is_unmarked(&self.database.marking) {
            return Ok(None);
        }
        parent::check_deletable(&*self.host)?;
        // Google's deletion protection stops at the instance. Ours covers its databases.
        if self.host.facts().is_protected && call.parameters.force_destroy != Some(true) {
            return Err(Reason::DeletionBlocked.because(format!(
                "the instance {} has deletion protection; set spec.forProvider.forceDestroy, turn off the instance's \
                 settings.deletionProtectionEnabled, or keep this by taking Delete out of spec.managementPolicies",
                self.host.name()
            )));
        }
        for name in &self.signposts {
            signpost::take_down(&*self.host, name).await?;
        }
        let mut deleted = self.host.delete_database(&self.database.name, &mut call.progress).await;
        let is_refused = call.progress.failure.is_some()
            || deleted.as_ref().is_err_and(|it| it.reason == Reason::InvalidSpec);
        if is_refused && self.hand_back(call).await? {
            call.progress.failure = None;
            deleted = self.host.delete_database(&self.database.name, &mut call.progress).await;
        }
        deleted.map_err(parent::as_deletion_blocked)?;
        Ok(Some(self).filter(|_| !call.progress.has_succeeded()))
    }
}

impl Database {
    fn state(&self) -> State {
        self.database.marking.as_ref().map(|it| it.state).unwrap_or_default()
    }

    fn is_mark_due(&self, call: &Call<Self>) -> bool {
        let mut ties = self.database.marking.iter().flat_map(|it| &it.ties);
        ownership::is_mark_due(call, &self.database.marking) || ties.any(|tag| call.owner.is_former(tag))
    }

    async fn mark(self, call: &Call<Self>) -> Result<Option<Self>> {
        self.host.mark_database(&self.database.name).await?;
        Self::look_in(self.host, call).await
    }

    /// No list shows extensions.
    fn listed(&self, call: &Call<Self>) -> Vec<Listed> {
        let (host, own) = (self.host.facts().listed.clone(), self.database.listed_in(self.host.instance()));
        match extensions::are_managed(&call.resource) {
            true if self.host.is_shared() => vec![host, own.in_part()],
            true => Vec::new(),
            false => vec![host, own],
        }
    }

    /// Google's API is no superuser, and cannot drop a database that an app owns. `false` if this is no help.
    async fn hand_back(&self, call: &Call<Self>) -> Result<bool> {
        if self.host.is_mysql() || !matches!(call.borrowed, Borrowed::Lent { .. }) {
            return Ok(false);
        }
        let handed =
            postgres::hand_back(&sign_in::as_administrator(call, &*self.host)?, &self.database.name).await;
        handed.map_err(|error| error.context("Cloud SQL refuses to drop it, and its owner cannot be changed"))
    }

    async fn look_in(host: Box<dyn Host>, call: &Call<Self>) -> Result<Option<Self>> {
        let name = parent::name_of(&call.resource);
        let all = host.databases(call.max_age, &[name]).await?;
        let Some(database) = all.iter().find(|it| it.name == name).cloned() else {
            ownership::check_same_server(call, &*host, &call.memory.server)?;
            return Self::remains_in(host, call).await;
        };
        ownership::admit(call, format_args!("the database {name}"), &database.marking)?;
        let signposts = if host.is_shared() { Vec::new() } else { signpost::all_to(name, &all) };
        let mut found = Self { host, database, extensions: Vec::new(), signposts };
        if !matches!(found.state(), State::Empty | State::Disabled) {
            found.extensions = extensions::read(&*found.host, call).await?;
        }
        Ok(Some(found))
    }

    /// Only a deletion has a use for them.
    async fn remains_in(host: Box<dyn Host>, call: &Call<Self>) -> Result<Option<Self>> {
        let remains =
            if call.is_deleting { host.remains_of(parent::name_of(&call.resource)).await? } else { None };
        Ok(remains.map(|database| Self { host, database, extensions: Vec::new(), signposts: Vec::new() }))
    }
}
