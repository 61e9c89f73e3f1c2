//! How long it takes to change the rights of a running app that has thousands of tables, and what the app notices.

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rig::{Conversation, LocalSql, psql};
use serde_json::json;

use crate::{
    measure::{row, timed},
    stage::{Stage, smallest_instance},
};

const HOME: &str = "default";
const TABLES: usize = 5000;

pub fn run(program: &Path) {
    let stage = &Stage::with_sql(program, LocalSql::start(program.with_file_name("stowage-localsql"), &[]));
    let _provider = stage.provider(&[]);
    stage.make(HOME, "DatabaseInstance", "db", smallest_instance());
    stage.add(HOME, "Database", "shop", json!({"forProvider": {"instanceRef": {"name": "db"}}}));
    let app =
        stage.make(HOME, "User", "app", json!({"instanceRef": {"name": "db"}, "defaultDatabase": "shop"}));
    stage.await_reason(&app, "Available");
    let secret = stage.secret(HOME, "app-users");
    let for_each_table = |statement: &str| {
        let statements =
            format!("SELECT format('{statement}', n) FROM generate_series(1, {TABLES}) n \\gexec");
        timed(|| drop(psql(&secret, &statements).expect("it owns them")))
    };
    for_each_table("CREATE TABLE t%s (n int)");
    let floor = for_each_table("ALTER TABLE t%s SET (fillfactor = 90)");

    let measure = |figure: &str, target: &str, change: &(dyn Fn() + Sync)| {
        let (mut session, mut failures, mut slowest) = (Conversation::open(&secret), 0, Duration::ZERO);
        let taken = thread::scope(|scope| {
            let change = scope.spawn(|| timed(change));
            while !change.is_finished() {
                let (insert, start) =
                    (format!("INSERT INTO t{} VALUES (1)", fastrand::usize(1..=TABLES)), Instant::now());
                failures += usize::from(session.ask(&insert).is_err());
                slowest = slowest.max(start.elapsed());
                failures += usize::from(psql(&secret, &insert).is_err());
            }
            change.join().expect("the change is carried out")
        });
        let measured =
            format!("{taken:.1?}, with {failures} failed queries and none slower than {slowest:.0?}");
        row(figure, measured, format!("{floor:.1?} for one ALTER of each"), target);
    };
    let at = |level: &str| json!({"instanceRef": {"name": "db"}, "access": [{"database": "shop", "level": level}]});
    measure("Confining the owner of 5,000 tables", "60 s, with none", &|| {
        stage.set(&app, at("Owner"));
        stage.await_reason(&app, "ReconcileSuccess");
    });
    for (figure, level) in [("Giving it a reader", "ReadOnly"), ("Giving it a second Owner", "Owner")] {
        measure(figure, "", &|| {
            drop(stage.await_reason(
                &stage.make(HOME, "User", &level.to_lowercase(), at(level)),
                "ReconcileSuccess",
            ))
        });
    }
}
