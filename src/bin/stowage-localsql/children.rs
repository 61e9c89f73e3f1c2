//! Databases and users. PostgreSQL's own catalogue is their only record.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{
    App,
    error::{Refusal, Result, ensure},
    instances::running,
    operations,
    postgres::{ADMIN, OWNER, Server, sql},
    state::Id,
    validate,
};

/// The only ones that Google takes for PostgreSQL.
const CHARSET: &str = "UTF8";
const COLLATION: &str = "en_US.UTF8";
const IAM_TYPES: [&str; 3] = ["CLOUD_IAM_USER", "CLOUD_IAM_SERVICE_ACCOUNT", "CLOUD_IAM_GROUP"];

fn list(app: &App, id: &Id, query: &str, shared: Value) -> Result<Vec<Value>> {
    let instance = running(&mut app.store.read(), id)?.clone();
    let rows = Server::new(&app.postgres, &instance)
        .run(&format!("SELECT row_to_json(r) FROM ({query} ORDER BY 1) r;"))?;
    let item = |row: &str| {
        let mut item = shared.clone();
        json_patch::merge(&mut item, &row.parse().ok()?);
        json_patch::merge(&mut item, &json!({"instance": id.name, "project": id.project}));
        Some(item)
    };
    Ok(rows.lines().filter_map(item).collect())
}

pub fn databases(app: &App, id: &Id) -> Result<Vec<Value>> {
    let query = "SELECT datname AS name FROM pg_database WHERE NOT datistemplate";
    list(app, id, query, json!({"kind": "sql#database", "charset": CHARSET, "collation": COLLATION}))
}

pub fn users(app: &App, id: &Id) -> Result<Vec<Value>> {
    let kinds = IAM_TYPES.map(sql::literal).join(", ");
    let query = format!(
        "SELECT rolname AS name, (SELECT c FROM shobj_description(oid, 'pg_authid') c WHERE c IN ({kinds})) AS type \
         FROM pg_roles WHERE rolcanlogin AND rolname <> '{ADMIN}'"
    );
    list(app, id, &query, json!({"kind": "sql#user", "host": ""}))
}

pub fn named(all: Vec<Value>, name: &str) -> Result {
    all.into_iter().find(|item| item["name"] == name).ok_or(Refusal::new(404, "notFound", "Not Found"))
}

/// The engine's refusal is the answer to the request, as it is Google's, and leaves no operation behind.
fn write(app: &Arc<App>, id: &Id, kind: &str, attempt: &str, statement: &str) -> Result {
    let (instance, operation) = app.store.change(|state| {
        let instance = running(state, id)?.clone();
        ensure(instance.primary().is_none(), "a replica's databases and users are its primary's")?;
        Ok((instance, operations::begin(app, state, id, kind)?))
    })?;
    if let Err(error) = Server::new(&app.postgres, &instance).run(statement) {
        app.store.change(|state| {
            state.operations.retain(|it| it["name"] != operation["name"]);
            Ok(())
        })?;
        return Err(Refusal::invalid(format!("failed to {attempt}: {error}")));
    }
    operations::carry_out(app, &operation, |_| Ok(()), |_, _| {});
    Ok(operation)
}

pub fn insert_database(app: &Arc<App>, id: &Id, body: &Value) -> Result {
    let name = sql::identifier(validate::identifier(&body["name"])?);
    let is = |field: &str, only: &str| {
        body[field].is_null() || body[field].as_str().is_some_and(|it| it.eq_ignore_ascii_case(only))
    };
    ensure(
        is("charset", CHARSET) && is("collation", COLLATION),
        format!("charset and collation must be {CHARSET} and {COLLATION}"),
    )?;
    write(
        app,
        id,
        "CREATE_DATABASE",
        "create the database",
        &format!("CREATE DATABASE {name} OWNER {OWNER};"),
    )
}

pub fn delete_database(app: &Arc<App>, id: &Id, name: &str) -> Result {
    named(databases(app, id)?, name)?;
    write(
        app,
        id,
        "DELETE_DATABASE",
        "delete the database",
        &format!("DROP DATABASE {};", sql::identifier(name)),
    )
}

pub fn insert_user(app: &Arc<App>, id: &Id, body: &Value) -> Result {
    let name = sql::identifier(validate::identifier(&body["name"])?);
    let statement =
        match (body["type"].as_str().unwrap_or("BUILT_IN"), validate::password(&body["password"])?) {
            ("BUILT_IN", Some(password)) => {
                format!(
                    "CREATE ROLE {name} LOGIN CREATEDB CREATEROLE IN ROLE {OWNER} PASSWORD {};",
                    sql::password(password)
                )
            }
            (kind, None) if IAM_TYPES.contains(&kind) => {
                format!(
                    "BEGIN; CREATE ROLE {name} LOGIN; COMMENT ON ROLE {name} IS {}; COMMIT;",
                    sql::literal(kind)
                )
            }
            _ => {
                return Err(Refusal::invalid("a built-in user needs a password, and an IAM user takes none"));
            }
        };
    write(app, id, "CREATE_USER", "create the user", &statement)
}

pub fn update_user(app: &Arc<App>, id: &Id, name: &str, body: &Value) -> Result {
    named(users(app, id)?, name)?;
    let alter =
        |password| format!("ALTER ROLE {} PASSWORD {};", sql::identifier(name), sql::password(password));
    write(
        app,
        id,
        "UPDATE_USER",
        "update the user",
        &validate::password(&body["password"])?.map(alter).unwrap_or_default(),
    )
}

pub fn delete_user(app: &Arc<App>, id: &Id, name: &str) -> Result {
    named(users(app, id)?, name)?;
    write(app, id, "DELETE_USER", "delete the user", &format!("DROP ROLE {};", sql::identifier(name)))
}
