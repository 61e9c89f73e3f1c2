//! 500 apps on a PostgreSQL server of the user's own: making them, polling them, and noticing a loss.

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rig::{Conversation, Postgres, SqlRelay, eventually_within};
use serde_json::{Value, json};

use crate::{
    measure::{cpu_time, row, timed},
    stage::{Stage, await_ready, collection},
};

const HOME: &str = "default";
const POLL: Duration = Duration::from_secs(60);
/// The default `--poll-rate`.
const PACED_POLLS_IN_A_SECOND: u64 = 4;

fn spec(fields: Value) -> Value {
    json!({"forProvider": fields, "providerConfigRef": {"kind": "ClusterProviderConfig", "name": "postgres"}})
}

/// The fewest statements that give each app a closed database, an owner and a Secret, on one connection.
fn bare_loop(stage: &Stage, apps: usize) -> Duration {
    let server = Postgres::start("servers");
    let mut session = Conversation::open(&server.secret_of(Postgres::ADMINISTRATOR));
    let make = |name: String| {
        let statements = format!(
            "CREATE USER {name} PASSWORD 'secret' ROLE CURRENT_USER; CREATE DATABASE {name} OWNER {name} TEMPLATE template0; \
             REVOKE ALL ON DATABASE {name} FROM PUBLIC"
        );
        session.ask(&statements).expect("the administrator may");
        let secret = json!({"metadata": {"name": name}, "stringData": {"password": "secret"}});
        stage.cluster.api.post(&format!("/api/v1/namespaces/{HOME}/secrets"), &secret).success();
    };
    timed(|| (0..apps).map(|n| format!("bare{n}")).for_each(make))
}

pub fn run(program: &Path) {
    let apps = std::env::var("STOWAGE_APPS").map_or(500, |text| text.parse().expect("a number"));
    let stage = &Stage::start(program);
    let floor = bare_loop(stage, apps);

    let server = Postgres::start("servers");
    let relay = SqlRelay::in_front_of(server.address);
    stage.cluster.configure_own_server(&server);
    let config = "/apis/stowage.m.crossplane.io/v1beta1/clusterproviderconfigs/postgres";
    stage.patch(config, json!({"spec": {"sql": {"postgres": {"port": relay.address.port()}}}}));
    let provider = stage.provider(&[crate::stage::FEW_SERIES]);
    let taken = timed(|| {
        for name in (0..apps).map(|n| format!("app{n}")) {
            stage.add(HOME, "Database", &name, spec(json!({})));
            let mut user = spec(json!({"access": [{"database": name, "level": "Owner"}]}));
            user["writeConnectionSecretToRef"] = json!({"name": name});
            stage.add(HOME, "User", &name, user);
        }
        await_ready(&provider, 2 * apps);
    });
    let (ratio, each) = (taken.div_duration_f64(floor), relay.connections() / apps);
    let measured = format!(
        "{taken:.0?}, or {ratio:.1}×, with {each} connections for each and {:.0?} of the provider's CPU",
        cpu_time(&provider)
    );
    row(
        &format!("{apps} Databases, each with an Owner and a Secret, to Ready"),
        measured,
        format!("{floor:.0?} for a bare loop"),
        "1.3×",
    );

    // By then each has been looked at once since its last write.
    thread::sleep(2 * POLL);
    let before = relay.connections();
    thread::sleep(POLL);
    let paced = (POLL.as_secs() * PACED_POLLS_IN_A_SECOND).min(apps as u64);
    let quiet = relay.connections() - before;
    row(
        "Connections in a quiet poll of those",
        quiet.to_string(),
        format!("{paced} paced ones"),
        "One, and the paced ones",
    );

    let most_before_drops = relay.open_connections().1;
    let noticed = |statement: &str, kind: &str, name: &str, sign: &str| {
        server.sql("postgres", statement);
        let (start, path) = (Instant::now(), format!("{}/{name}", collection(HOME, kind)));
        let shows = || stage.cluster.api.get(&path).success()["status"].to_string().contains(sign);
        let is_back =
            || server.sql("postgres", &format!("SELECT 1 FROM pg_roles WHERE rolname = '{name}'")) == "1";
        eventually_within(10 * POLL, "it to be noticed", || {
            (shows() || kind == "User" && is_back()).then_some(()).ok_or(())
        });
        start.elapsed()
    };
    let database = noticed("DROP DATABASE app0 WITH (FORCE)", "Database", "app0", "Vanished");
    let role = noticed("ALTER DATABASE app1 OWNER TO stowage; DROP ROLE app1", "User", "app1", "Unavailable");
    row(
        "A dropped database, and a dropped role, until noticed",
        format!("{database:.0?}; {role:.0?}"),
        format!("{POLL:?} for a poll"),
        "One poll",
    );
    let most = relay.open_connections().1;
    row(
        "Connections to the server at one time",
        format!("{most_before_drops}; {most} with those drops"),
        "1 for the bare loop".into(),
        "4",
    );
}
