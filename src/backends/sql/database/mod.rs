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
    host::{self, Host},
    parent, postgres,
    resource::check_not_initial,
    sign_in,
};
use crate::{
    api::Resource,
    engine::{Marker::*, Normalizer},
    lifecycle::{
        About, BorrowRule, Borrowed, Call, Data, DefaultName, External, Owner, Plan, Predecessor, Reason,
        Report, Result,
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

/// A database in a Cloud SQL instance.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Parameters {
    #[serde(flatten)]
    instance: parent::Fields,
    /// The character set. PostgreSQL takes only `UTF8`.
    #[schemars(extend("x-stowage" = [Immutable, NoLateInit, ENCODING.marker()]))]
    charset: Option<String>,
    /// The collation. PostgreSQL takes only `en_US.UTF8`.
    #[schemars(extend("x-stowage" = [Immutable, NoLateInit, ENCODING.marker()]))]
    collation: Option<String>,
    /// The PostgreSQL extensions to install. This needs `instanceRef`, and the provider must be able to reach the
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
        normalizers: &[ENCODING, extensions::LOSS],
        borrows: Some(BorrowRule {
            is_wanted: Resource::is_terminating,
            ..sign_in::borrow_root("extensions", extensions::are_managed)
        }),
        references: parent::REFERENCES,
        default_name: DefaultName::ResourceName,
        claim: parent::claim,
        listed_as: |resource| {
            Some(host::Database::listed_as(resource.observed("instance")?, resource.observed("name")?))
        },
        data: Some(Data::ALWAYS),
        ..About::new::<Sql>("Database", "databases", "stdb")
    };

    fn validate(resource: &Resource, _: &Parameters, _: &Owner) -> Result<()> {
        check_not_initial(resource, &["extensions"])?;
        parent::check_name(parent::name_of(resource))
    }

    async fn find(call: &mut Call<Self>) -> Result<Option<Self>> {
        let host = parent::find(call).await?;
        Self::look_in(host, call).await
    }

    async fn predecessors(call: &Call<Self>) -> Result<Vec<Predecessor>> {
        signpost::predecessors(call).await
    }

    fn report(&self, call: &Call<Self>) -> Report<Self> {
        let host::Database { name, charset, collation } = self.database.clone();
        let extensions = Some(self.extensions.clone()).filter(|it| !it.is_empty());
        let parameters = Parameters {
            instance: (&*self.host).into(),
            charset,
            collation,
            extensions,
            force_destroy: None,
        };
        // No list shows extensions.
        let listed = match extensions::are_managed(&call.resource) {
            true => Vec::new(),
            false => vec![self.host.facts().listed.clone(), self.database.listed_in(self.host.name())],
        };
        let is_missing = |it: &String| !self.signposts.contains(it) && self.host.facts().primary.is_none();
        let chores =
            signpost::wanted(call).filter(is_missing).map(Chore::PutUpSignpost).into_iter().collect();
        Report {
            external_name: Some(name.clone()),
            listed,
            chores,
            ..Report::ready(parameters, Observed { name })
        }
    }

    async fn create(call: &mut Call<Self>, found: Option<Self>) -> Result<Option<Self>> {
        if found.is_some() {
            return Ok(found);
        }
        let host = parent::find_writable(call).await?;
        extensions::check_engine(&*host, call)?;
        let (charset, collation) = (call.parameters.charset.clone(), call.parameters.collation.clone());
        let database = host::Database { name: call.name().unwrap_or_default(), charset, collation };
        host.create_database(&database, &mut call.progress).await?;
        Self::look_in(host, call).await
    }

    async fn update(mut self, call: &mut Call<Self>, plan: Plan<Self>) -> Result<Self> {
        for Chore::PutUpSignpost(name) in &plan.chores {
            signpost::put_up(&*self.host, name).await?;
            self.signposts.push(name.clone());
        }
        if plan.touches("extensions") {
            extensions::change(&self, call).await?;
            call.progress.record(&plan.changes);
            self.extensions = extensions::read(&*self.host, call).await?;
        }
        Ok(self)
    }

    async fn delete(self, call: &mut Call<Self>) -> Result<Option<Self>> {
        if BUILT_IN.contains(&self.database.name.as_str()) {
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
        let Some(database) = all.iter().find(|it| it.name == name).cloned() else { return Ok(None) };
        let (extensions, signposts) = (extensions::read(&*host, call).await?, signpost::all_to(name, &all));
        Ok(Some(Self { host, database, extensions, signposts }))
    }
}
