//! A User's fields, and what is wrong with them without a look outside.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{older_sessions::OlderSessions, rights, withdrawal};
use crate::{
    api::{Policy, Resource, Rotation, SecretKeyRef, cel},
    backends::sql::{
        database, parent,
        password::check::History,
        postgres::{FIRST_DATABASE, GROUP_PREFIX, second_login},
        resource::{EXTERNAL_NAME, check_not_initial},
        rights::{Access, BREADTH},
    },
    engine::Marker::*,
    lifecycle::{Error, Result},
};

pub const BUILT_IN: &str = "BUILT_IN";
pub const ANY_HOST: &str = "%";

/// A user of a Cloud SQL instance, or of the config's own PostgreSQL server.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    cel::frozen("host"),
    cel::excludes("access", &["databaseRoles"], "access says all that a user may do; remove databaseRoles"),
    cel::excludes("rotation", &["passwordSecretRef"], "rotation is for a generated password; remove passwordSecretRef"),
]))]
pub struct Parameters {
    #[serde(flatten)]
    pub instance: parent::Fields,
    /// How the user signs in. For an IAM user, the external name is the e-mail address.
    #[serde(rename = "type")]
    #[schemars(extend("enum" = [BUILT_IN, "CLOUD_IAM_USER", "CLOUD_IAM_SERVICE_ACCOUNT", "CLOUD_IAM_GROUP"]))]
    #[schemars(extend("x-stowage" = [Immutable, NoLateInit]))]
    pub kind: Option<String>,
    /// For MySQL: where the user may connect from, in lower case. The default is `%`. A user that
    /// was made without a host has the host `""`.
    #[schemars(length(max = 255), regex(pattern = "^[^A-Z]*$"), extend("x-stowage" = [Immutable, NoLateInit]))]
    pub host: Option<String>,
    /// The Secret that holds the password, which is used exactly as it is stored. If this is unset, a password is
    /// generated into the connection Secret.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    pub password_secret_ref: Option<SecretKeyRef>,
    /// The database that the connection Secret names. The default is the first in `access`, or else
    /// `postgres` for PostgreSQL.
    #[schemars(extend("x-stowage" = [Unobserved]))]
    pub default_database: Option<String>,
    /// Confines the user to these databases. It is required on a server of your own. On Cloud SQL it needs
    /// `instanceRef`, and the provider must be able to reach the instance's address. Removing the list revokes every entry and leaves the user with no rights: it does not get
    /// the rights of an unconfined user back.
    #[schemars(length(max = 64), extend("x-stowage" = [EmptyIsUnbounded, GrantsBy(BREADTH.name.into())]))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["database"]))]
    pub access: Option<Vec<Access>>,
    /// The most sessions that the user may have at one time. This needs `access`. On PostgreSQL, each of a rotation's two
    /// logins has this limit.
    #[schemars(range(min = 1), extend("x-stowage" = [NoLateInit, Clearable, EmptyIsUnbounded]))]
    pub connection_limit: Option<i32>,
    /// The roles that the user gets in place of `cloudsqlsuperuser`. They must exist in the instance. The provider
    /// cannot read them back, so it does not notice a change made by hand. Cannot be combined with `access`.
    #[schemars(length(min = 1, max = 64), inner(length(min = 1, max = 63)), extend("x-kubernetes-list-type" = "set"))]
    #[schemars(extend("x-stowage" = [InPlaceOf("access".into()), EmptyIsUnbounded, Grants]))]
    pub database_roles: Option<Vec<String>>,
    /// Replaces a generated password, while the old password keeps working for a time. That happens at a given age,
    /// or when the annotation `stowage.crossplane.io/rotate` takes a new value. On PostgreSQL the Secret's
    /// `username` changes with each new password.
    #[schemars(extend("x-stowage" = [Unobserved, OnlyFor("type".into(), BUILT_IN.into())]))]
    pub rotation: Option<Rotation>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Observed {
    /// The user's name. With `rotation` on PostgreSQL, the Secret says which login has its turn.
    pub name: String,
    /// Its levels in one line, such as `orders:Owner,hr:ReadOnly`. It is `none` after `access` has been removed, and
    /// `unconfined` for a user that has never had `access`.
    pub databases: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    /// On PostgreSQL, the login that takes turns with it, once that acts as the user.
    pub second_login: Option<String>,
    /// Set once `access` has been removed, and the user has been seen without rights in this instance.
    pub left_confined: Option<bool>,
    /// The same for `databaseRoles`.
    pub left_without_roles: Option<bool>,
    /// Set until the user has been let into the databases that are closed to confined users.
    pub awaits_admission: Option<bool>,
    #[serde(flatten)]
    pub checkups: History,
    #[serde(flatten)]
    pub older_sessions: OlderSessions,
    /// The database that the connection Secret names. Empty if it names none.
    pub secret_database: Option<String>,
    /// The roles that were last sent. No API shows them.
    pub database_roles: Option<Vec<String>>,
    /// The levels that the last look with the root password found.
    pub access: Option<Vec<Access>>,
    pub connection_limit: Option<i32>,
    /// The system identifier of the PostgreSQL server of your own that it is on.
    pub server: Option<String>,
    /// With `name`, the user that all of this is about.
    pub instance: Option<String>,
    pub name: Option<String>,
}

/// The names of the provider's own roles and logins.
pub fn is_reserved(name: &str) -> bool {
    name.starts_with(GROUP_PREFIX) || second_login::is_such_a_name(name)
}

impl Parameters {
    pub fn is_iam(&self) -> bool {
        self.kind.as_deref().is_some_and(|kind| kind != BUILT_IN)
    }

    pub fn databases_with_access(&self) -> impl Iterator<Item = &String> {
        self.access.iter().flatten().map(|entry| &entry.database)
    }

    pub fn check(&self, resource: &Resource) -> Result<()> {
        let name = parent::name_of(resource);
        parent::check_name(if self.is_iam() { name.trim_end_matches(".gserviceaccount.com") } else { name })?;
        if is_reserved(name) {
            let problem = "has the form of the provider's own roles; choose another name";
            return Err(Error::invalid(EXTERNAL_NAME, problem));
        }
        if self.is_iam() && self.password_secret_ref.is_some() {
            return Err(Error::invalid_field("passwordSecretRef", "is not for IAM users; remove it"));
        }
        if let Some(rotation) = &self.rotation {
            rotation.check()?;
            if self.is_iam() {
                return Err(Error::invalid_field("rotation", "is for a generated password only; remove it"));
            }
        }
        check_not_initial(resource, &["access", "rotation", "connectionLimit"])?;
        if self.connection_limit.is_some() && self.access.is_none() {
            let problem = "needs access, since a user that is not confined could make itself another login";
            return Err(Error::invalid_field("connectionLimit", problem));
        }
        self.check_access(resource)
    }

    /// On a server that other namespaces use too, every user is confined.
    pub fn check_for_shared_server(&self, resource: &Resource) -> Result<()> {
        let has_had_access =
            rights::are_managed(resource) || withdrawal::has_lost(resource, withdrawal::ACCESS);
        let may_write = resource.may(Policy::Create) || resource.may(Policy::Update);
        let (field, problem) = if self.database_roles.is_some() {
            ("databaseRoles", "is for Cloud SQL; give access instead")
        } else if self.is_iam() {
            ("type", "must be BUILT_IN, since IAM users are for Cloud SQL")
        } else if self.host.is_some() {
            ("host", "is for MySQL only")
        } else if self.access.is_none() && may_write && !has_had_access {
            (
                "access",
                "is required under a config with sql.postgres; list the databases that the user may use",
            )
        } else if self.databases_with_access().any(|name| name == FIRST_DATABASE) {
            ("access", "may not name postgres, which is the server's own; remove that entry")
        } else {
            return Ok(());
        };
        Err(Error::invalid_field(field, problem))
    }

    fn check_access(&self, resource: &Resource) -> Result<()> {
        let Some(access) = &self.access else { return Ok(()) };
        let refuse = |problem: &str| Err(Error::invalid_field("access", problem));
        if resource.may(Policy::Create) && !resource.may(Policy::Update) {
            return refuse("is kept up by updates; add Update to spec.managementPolicies");
        }
        for (index, Access { database, .. }) in access.iter().enumerate() {
            if database::BUILT_IN.contains(&database.as_str()) && database != FIRST_DATABASE {
                return refuse(&format!(
                    "may not name {database}, which is the engine's own; remove that entry"
                ));
            }
            if access[..index].iter().any(|earlier| earlier.database == *database) {
                return refuse(&format!("names {database} twice; keep one entry"));
            }
        }
        match &self.default_database {
            Some(name) if !access.is_empty() && self.databases_with_access().all(|it| it != name) => {
                Err(Error::invalid_field(
                    "defaultDatabase",
                    "is not in access, so its Secret would not work; add it",
                ))
            }
            _ => Ok(()),
        }
    }
}
