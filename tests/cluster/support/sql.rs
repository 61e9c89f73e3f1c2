//! A local Cloud SQL for one test. All that passes between it and the provider is held against Google's
//! discovery document, so the two cannot agree on a mistake.

use std::{
    collections::BTreeMap,
    sync::{LazyLock, OnceLock},
    thread::{self, JoinHandle},
};

use rig::{Discovery, Http, LocalSql, Proxy, SqlRelay, eventually, mysql, psql};
use serde_json::{Value, json};

use super::{Object, World};

pub const POSTGRES: &str = "POSTGRES_17";
pub const MYSQL: &str = "MYSQL_8_4";

/// Runs SQL with nothing but a connection Secret, in the client of the engine whose port that names.
pub fn query(secret: &BTreeMap<String, String>, statements: &str) -> Result<String, String> {
    match secret.get("port").map(String::as_str) {
        Some("3306") => mysql(secret, statements),
        _ => psql(secret, statements),
    }
}

/// A session that stays open, as that of an app's pool does.
pub struct OpenSession(JoinHandle<Result<String, String>>);

impl OpenSession {
    /// Returns once it has signed in.
    #[track_caller]
    pub fn of(secret: BTreeMap<String, String>) -> Self {
        let marker = fastrand::u32(1_000_000..2_000_000);
        let (sleep, running) = match secret["port"].as_str() {
            "3306" => ("SLEEP", "information_schema.processlist WHERE info"),
            _ => ("pg_sleep", "pg_stat_activity WHERE query"),
        };
        let (sleep, its_secret) = (format!("SELECT {sleep}({marker})"), secret.clone());
        let count = format!("SELECT count(*) FROM {running} LIKE '{sleep}%'");
        let session = Self(thread::spawn(move || query(&its_secret, &sleep)));
        eventually("the session", || query(&secret, &count).ok().filter(|it| it == "1").ok_or(()));
        session
    }

    #[track_caller]
    pub fn await_end(self) {
        eventually("the session to end", || self.0.is_finished().then_some(()).ok_or(()));
    }
}

pub struct Sql {
    pub proxy: Proxy,
    pub server: LocalSql,
    pub relay: OnceLock<SqlRelay>,
}

impl World {
    pub fn with_sql(self) -> Self {
        self.with_sql_flags(&[])
    }

    pub fn with_sql_flags(self, flags: &[&str]) -> Self {
        let server = LocalSql::start(&self.programs.localsql, flags);
        self.with_sql_server(server)
    }

    /// With the PostgreSQL of that set of programs, and no MySQL.
    pub fn with_postgres(self, set: &str) -> Self {
        self.with_programs(&[set], &[])
    }

    pub fn with_programs(self, sets: &[&str], flags: &[&str]) -> Self {
        let server = LocalSql::with_programs(&self.programs.localsql, sets, flags);
        self.with_sql_server(server)
    }

    /// For a test that needs many instances, or signs in to none.
    pub fn with_sql_records(self, flags: &[&str]) -> Self {
        let server = LocalSql::without_engines(&self.programs.localsql, flags);
        self.with_sql_server(server)
    }

    fn with_sql_server(mut self, server: LocalSql) -> Self {
        static DISCOVERY: LazyLock<Option<Discovery>> = LazyLock::new(Discovery::load);
        let proxy = Proxy::to(&server.url);
        proxy.audit(|call, reply| match &*DISCOVERY {
            Some(discovery) if call.path != "/token" => {
                discovery.check(&call.method, &call.path, &call.body, reply)
            }
            _ => Ok(()),
        });
        self.credentials().patch(json!({"stringData": {"sql": server.credentials(&proxy.url)}}));
        self.sql = Some(Sql { proxy, server, relay: OnceLock::new() });
        self.reconfigure(self.sql_config(Some(&self.home.name)));
        self
    }

    pub fn sql(&self) -> &Sql {
        self.sql.as_ref().expect("a world with SQL")
    }

    pub fn delete_backups_of_deleted_instances(&self) {
        let Some(api) = self.sql.as_ref().map(Sql::api) else { return };
        let list = api.get("/backups").success();
        let backups = list["backups"].as_array().into_iter().flatten();
        for backup in backups.filter(|it| it["instanceDeletionTime"].is_string()) {
            let id = backup["name"].as_str().and_then(|name| name.rsplit('/').next()).expect("a name");
            api.operate("DELETE", &format!("/backups/{id}"), &json!({})).expect("it is accepted");
        }
    }

    pub fn sql_config(&self, secret_namespace: Option<&str>) -> Value {
        let mut secret = json!({"name": "credentials", "key": "sql"});
        json_patch::merge(&mut secret, &json!({"namespace": secret_namespace}));
        json!({"sql": {"project": "acme", "endpoint": self.sql().proxy.url, "credentials": {"source": "Secret", "secretRef": secret}}})
    }

    /// From now on the provider can sign in to no instance, and the tests' own clients still can.
    pub fn hide_instances_from_provider(&self) {
        // It is shown no authority to check a server by, and the restart has it forget what it has read.
        self.sql().proxy.replace_in_replies("\"cert\":".into(), "\"commonName\":".into());
        self.provider.restart();
    }

    /// The smallest instance, with `settings` on top.
    pub fn instance(&self, name: &str, settings: Value) -> Object {
        self.instance_of(POSTGRES, name, settings)
    }

    pub fn instance_of(&self, version: &str, name: &str, settings: Value) -> Object {
        let mut fields = instance_fields(settings);
        fields["databaseVersion"] = version.into();
        self.make("DatabaseInstance", name, fields)
    }

    /// A Database or a User of `instance`.
    pub fn child(&self, kind: &'static str, name: &str, instance: &Object, mut fields: Value) -> Object {
        fields["instanceRef"] = json!({"name": instance.name});
        self.make(kind, name, fields)
    }
}

pub fn instance_fields(settings: Value) -> Value {
    let least = json!({"edition": "ENTERPRISE", "tier": "db-custom-1-3840"});
    let mut fields = json!({"region": "europe-west1", "databaseVersion": POSTGRES, "settings": least});
    json_patch::merge(&mut fields["settings"], &settings);
    fields
}

pub fn taking_iam_users(version: &str) -> Value {
    let name = if version == MYSQL { "cloudsql_iam_authentication" } else { "cloudsql.iam_authentication" };
    json!({"databaseFlags": [{"name": name, "value": "on"}]})
}

/// Settings under which apps can sign in through a connector, and the provider cannot.
pub fn out_of_reach() -> Value {
    json!({"connectorEnforcement": "REQUIRED", "connectionPoolConfig": {"connectionPoolingEnabled": true}})
}

impl Sql {
    /// From now on, the provider's sessions with the instance go through [`Self::relay`].
    pub fn relay_sessions(&self, instance: &Object) {
        let secret = instance.data();
        let relay = self.relay.get_or_init(|| SqlRelay::to(secret["endpoint"].parse().unwrap()));
        self.proxy
            .replace_in_replies(format!("\"{}\"", secret["endpoint"]), format!("\"{}\"", relay.address.ip()));
        instance.annotate("crossplane.io/reconcile-requested-at", "relayed");
        eventually("its address", || Some(instance.data()).filter(|it| *it != secret).ok_or(()));
    }

    /// For doing things behind the provider's back. It signs in anew, since a long test outlasts a token.
    pub fn api(&self) -> Http {
        self.server.project("acme")
    }

    #[track_caller]
    pub fn by_hand(&self, method: &str, path: &str, body: Value) {
        let operation =
            self.api().operate(method, &format!("/instances{path}"), &body).expect("it is accepted");
        assert_eq!(operation["error"], Value::Null);
    }

    #[track_caller]
    pub fn settings(&self, instance: &str) -> Value {
        self.api().get(&format!("/instances/{instance}")).success()["settings"].take()
    }

    /// The names in a list: `""` for the instances, or `/<instance>/users`.
    #[track_caller]
    pub fn names(&self, path: &str) -> Vec<String> {
        let list = self.api().get(&format!("/instances{path}")).success();
        list["items"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["name"].as_str().expect("a name").into())
            .collect()
    }

    /// The names of the backups that were asked for, as against those that Cloud SQL took by itself.
    #[track_caller]
    pub fn backups(&self) -> Vec<String> {
        let list = self.api().get("/backups?filter=type:ON_DEMAND").success();
        let names = list["backups"].as_array().into_iter().flatten().map(|it| it["name"].as_str());
        names.map(|name| name.expect("a name").into()).collect()
    }

    pub fn patches(&self) -> Vec<Value> {
        self.proxy.writes().into_iter().filter(|call| call.method == "PATCH").map(|call| call.body).collect()
    }
}
