//! Databases and users, in PostgreSQL's SQL. A user has no host.

use serde_json::Value;

use super::{
    ADMIN, OWNER,
    sql::{self, identifier, literal},
};
use crate::{
    engine::{Account, IAM_TYPES, Statements},
    error::{Refusal, Result, ensure},
};

/// The only ones that Google takes.
pub const CHARSET: &str = "UTF8";
pub const COLLATION: &str = "en_US.UTF8";

pub struct PostgresStatements {
    /// False before version 10.
    pub has_scram: bool,
}

impl PostgresStatements {
    pub fn password(&self, text: &str) -> String {
        if self.has_scram { sql::password(text) } else { literal(text) }
    }
}

fn as_json(query: &str) -> String {
    format!("SELECT row_to_json(r) FROM ({query} ORDER BY 1) r;")
}

impl Statements for PostgresStatements {
    fn list_databases(&self) -> String {
        as_json(&format!(
            "SELECT datname AS name, '{CHARSET}' AS charset, '{COLLATION}' AS collation \
             FROM pg_database WHERE NOT datistemplate"
        ))
    }

    fn create_database(&self, name: &str, charset: Option<&str>, collation: Option<&str>) -> Result<String> {
        let is = |given: Option<&str>, only: &str| given.is_none_or(|it| it.eq_ignore_ascii_case(only));
        ensure(
            is(charset, CHARSET) && is(collation, COLLATION),
            format!("charset and collation must be {CHARSET} and {COLLATION}"),
        )?;
        Ok(format!("CREATE DATABASE {} OWNER {OWNER};", identifier(name)))
    }

    /// Google's agent is no superuser, so it cannot drop a database that another role owns.
    fn drop_database(&self, name: &str) -> Result<String> {
        Ok(format!("SET ROLE {OWNER}; DROP DATABASE {};", identifier(name)))
    }

    fn list_users(&self) -> String {
        let kinds = IAM_TYPES.map(literal).join(", ");
        as_json(&format!(
            "SELECT rolname AS name, '' AS host, \
             (SELECT c FROM shobj_description(oid, 'pg_authid') c WHERE c IN ({kinds})) AS type \
             FROM pg_roles WHERE rolcanlogin AND rolname <> '{ADMIN}'"
        ))
    }

    fn is_same_user(&self, listed: &Value, account: Account) -> bool {
        listed["name"] == account.name
    }

    fn create_user(&self, account: Account, password: Option<&str>, roles: &[&str]) -> Result<String> {
        let password = password.ok_or_else(|| Refusal::invalid("a built-in user needs a password"))?;
        let grants = self.grant_roles(account, if roles.is_empty() { &[OWNER] } else { roles })?;
        let (name, password) = (identifier(account.name), self.password(password));
        Ok(format!(
            "BEGIN; CREATE ROLE {name} LOGIN CREATEDB CREATEROLE PASSWORD {password}; {grants} COMMIT;"
        ))
    }

    fn create_iam_user(&self, name: &str, kind: &str, roles: &[&str]) -> Result<String> {
        let grants = self.grant_roles(Account { name, host: "" }, roles)?;
        let (name, kind) = (identifier(name), literal(kind));
        Ok(format!("BEGIN; CREATE ROLE {name} LOGIN; COMMENT ON ROLE {name} IS {kind}; {grants} COMMIT;"))
    }

    /// Google says that `ALTER ROLE` changes any user's attributes. From version 16 that takes the admin option, so
    /// root is given it, without the user's rights. How Google does it is not known.
    fn grant_roles(&self, account: Account, roles: &[&str]) -> Result<String> {
        let is_reserved = |name: &str| name == ADMIN || name.starts_with("pg_") && name.contains("_server_");
        ensure(
            !roles.iter().chain([&account.name]).any(|it| is_reserved(it)),
            "that role is the service's own",
        )?;
        let user = literal(account.name);
        let grants = roles.iter().map(|role| {
            format!(
                "SELECT format('GRANT %I TO %I', {role}, {user}) WHERE NOT EXISTS (SELECT FROM pg_auth_members \
                 WHERE pg_get_userbyid(roleid) = {role} AND pg_get_userbyid(member) = {user}) \\gexec\n",
                role = literal(role)
            )
        });
        Ok(format!(
            "{}SELECT format('GRANT %I TO postgres WITH ADMIN TRUE, INHERIT FALSE, SET FALSE', {user}) \
             WHERE current_setting('server_version_num')::int >= 160000 AND EXISTS (SELECT FROM pg_roles \
             WHERE rolname = 'postgres' AND NOT pg_has_role({user}, oid, 'MEMBER')) \\gexec\n",
            grants.collect::<String>()
        ))
    }

    fn list_revocations(&self, account: Account, kept: &[&str]) -> String {
        let kept: Vec<_> = kept.iter().map(|role| literal(role)).collect();
        format!(
            "SELECT format('REVOKE %s FROM %s GRANTED BY %s CASCADE;', roleid::regrole, member::regrole, \
             grantor::regrole) FROM pg_auth_members WHERE pg_get_userbyid(member) = {} \
             AND pg_get_userbyid(roleid) <> ALL (ARRAY[{}]::text[]);",
            literal(account.name),
            kept.join(", ")
        )
    }

    fn set_password(&self, account: Account, password: &str) -> Result<String> {
        Ok(format!("ALTER ROLE {} PASSWORD {};", identifier(account.name), self.password(password)))
    }

    fn drop_user(&self, account: Account) -> Result<String> {
        Ok(format!("DROP ROLE {};", identifier(account.name)))
    }

    fn writes_users_directly(&self) -> bool {
        false
    }
}
