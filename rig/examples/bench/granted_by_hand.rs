//! 1,000 confined users on 20 PostgreSQL instances: what their polls cost, and how long a right that is granted by hand lasts.

use std::{
    collections::BTreeMap,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rig::{LocalSql, eventually_within, psql};
use serde_json::json;

use crate::{
    measure::{cpu_share, in_parallel, metric, row},
    stage::{FEW_SERIES, PASSES, Stage, await_ready, smallest_instance},
};

const SERVERS: usize = 20;
const DATABASES: usize = 10;
/// Of each database's users.
const LEVELS: [&str; 5] = ["Owner", "ReadWrite", "ReadWrite", "ReadOnly", "ReadOnly"];
const POLL: Duration = Duration::from_secs(60);
const QUIET_POLLS: u32 = 2;
/// Spread evenly over a poll, so that one comes just after a read.
const GRANTS: u32 = 40;

fn namespace(server: usize) -> String {
    format!("team{server}")
}

/// Each shard has Google's quotas to itself.
fn make_users(stage: &Stage) {
    (0..SERVERS).for_each(|server| stage.add_namespace(&namespace(server)));
    in_parallel(PASSES, 0..SERVERS, |server| {
        let (home, instance) = (&namespace(server), json!({"name": "db"}));
        stage.make(home, "DatabaseInstance", "db", smallest_instance());
        for database in (0..DATABASES).map(|number| format!("app{number}")) {
            stage.add(home, "Database", &database, json!({"forProvider": {"instanceRef": instance}}));
            for (number, level) in LEVELS.iter().enumerate() {
                let fields =
                    json!({"instanceRef": instance, "access": [{"database": database, "level": level}]});
                stage.make(home, "User", &format!("{database}u{number}"), fields);
            }
        }
    });
    let shards =
        Vec::from_iter((0..SERVERS).map(|it| stage.provider(&[FEW_SERIES, "--namespace", &namespace(it)])));
    shards.iter().for_each(|shard| await_ready(shard, 1 + DATABASES * (1 + LEVELS.len())));
}

/// Since the server started, to the apps' databases and to any other.
fn sessions_at(root: &BTreeMap<String, String>) -> [f64; 2] {
    let query = "SELECT sum(sessions) FROM pg_stat_database WHERE datname IS NOT NULL GROUP BY datname LIKE 'app%' \
                 ORDER BY datname LIKE 'app%' DESC";
    let counts = psql(root, query).expect("root may look");
    let mut counts = counts.lines().map(|count| count.parse().expect("a number"));
    [(); 2].map(|()| counts.next().expect("both sorts"))
}

/// An Owner lets a reader delete from a table.
fn time_to_revoke(stage: &Stage, number: u32) -> Duration {
    let (server, database) = (number as usize % SERVERS, number as usize / SERVERS);
    let (owner, reader) =
        (stage.secret(&namespace(server), &format!("app{database}u0-users")), format!("app{database}u4"));
    thread::sleep(POLL * number / GRANTS);
    psql(&owner, &format!("CREATE TABLE orders (n int); GRANT DELETE ON orders TO {reader}"))
        .expect("it is the Owner");
    let (start, has_right) =
        (Instant::now(), format!("SELECT has_table_privilege('{reader}', 'orders', 'DELETE')"));
    eventually_within(10 * POLL, "the right to be revoked", || {
        thread::sleep(Duration::from_secs(2));
        psql(&owner, &has_right).ok().filter(|answer| answer == "f").ok_or(())
    });
    start.elapsed()
}

pub fn run(program: &Path) {
    let stage = &Stage::with_sql(program, LocalSql::start(program.with_file_name("stowage-localsql"), &[]));
    make_users(stage);
    let provider = stage.provider(&[FEW_SERIES]);
    eventually_within(30 * POLL, "every first pass", || {
        thread::sleep(Duration::from_secs(10));
        Some(metric(&provider, &["stowage_queue_depth{"])).filter(|queued| *queued < 10.0).ok_or(())
    });
    thread::sleep(POLL);

    let roots =
        Vec::from_iter((0..SERVERS).map(|server| stage.secret(&namespace(server), "db-databaseinstances")));
    let sessions =
        || roots.iter().map(sessions_at).fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
    let before = sessions();
    stage.sql_line.take_calls();
    let share = cpu_share(&provider.process, POLL * QUIET_POLLS);
    let (calls, after, polls) = (stage.sql_line.calls().len() as f64, sessions(), f64::from(QUIET_POLLS));
    // One connection to each server is the count's own.
    let [to_apps, to_others] =
        [after[0] - before[0], after[1] - before[1] - SERVERS as f64].map(|it| it / polls);
    row(
        &format!(
            "Connections in a quiet poll of {} confined users on {SERVERS} servers",
            SERVERS * DATABASES * LEVELS.len()
        ),
        format!(
            "{to_apps:.0} to their databases and {to_others:.0} to others, with {:.0} Cloud SQL calls and {share:.1}% of the CPU",
            calls / polls
        ),
        format!("{} databases", SERVERS * DATABASES),
        "One for each database",
    );

    let slowest = thread::scope(|scope| {
        let grants =
            Vec::from_iter((0..GRANTS).map(|number| scope.spawn(move || time_to_revoke(stage, number))));
        grants.into_iter().map(|it| it.join().expect("it is revoked")).max().expect("some grant")
    });
    row(
        &format!("A right that is granted by hand there, until revoked, slowest of {GRANTS}"),
        format!("{slowest:.0?}"),
        format!("{POLL:?} for a poll"),
        "2 min",
    );
}
