//! A database and its Owner on a server of the user's own. Each connection and each statement is a call that is broken.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use rig::Conversation;
use serde_json::json;

use super::{Runs, database_users::rotate, sweep};
use crate::{
    database_users::{access, rotation::until_refused},
    own_server::{App, databases},
    support::{Door, OWN, World, query},
};

/// Counts what has no mark, and the databases that the other tenant could connect to. The groups of the lower levels need none.
const FAULTS: &str = "SELECT (
        SELECT count(*) FROM pg_roles WHERE rolname ~ '^(run.*|stowage:run.*:Owner)$'
            AND coalesce(shobj_description(oid, 'pg_authid'), '') !~ '^stowage-owner=run'
    ), (
        SELECT count(*) FROM pg_database WHERE datname ~ '^run' AND pg_get_userbyid(datdba) !~ '^(run.*|stowage:run.*:Owner)$'
    ), (
        SELECT count(*) FROM pg_database WHERE datname ~ '^run' AND datallowconn AND has_database_privilege('other', oid, 'CONNECT')
    )";

/// Looks at the catalogue again and again while the provider is connected, and once more when it has hung up.
fn watched_sweep(runs: &Runs, story: impl Fn(&World, &mut super::Run)) {
    let world = World::unpolled(Door::InProcess).with_own_server(OWN);
    let other = App::filled(&world, &world.away, "other");
    let (roles, (go_on, stop)) = (world.roles(), mpsc::channel::<()>());
    let mut watcher = Conversation::open(&world.postgres().secret_of("postgres"));
    thread::scope(|scope| {
        let (relay, mut last_at_rest) = (world.sql_relay().unwrap(), None);
        scope.spawn(move || {
            while stop.recv_timeout(Duration::from_millis(10)) == Err(RecvTimeoutError::Timeout) {
                let at_rest = Some(relay.connections()).filter(|_| relay.open_connections().0 == 0);
                if std::mem::replace(&mut last_at_rest, at_rest) == at_rest && at_rest.is_some() {
                    continue;
                }
                // The functions see a later moment than the rows do, so a role that is being dropped can seem unmarked once.
                let answers =
                    std::iter::repeat_with(|| watcher.ask(FAULTS).unwrap()).take(2).find(|it| it == "0|0|0");
                assert!(answers.is_some(), "{:?}", watcher.ask(FAULTS));
            }
        });
        let _go_on = go_on;
        sweep(&world, runs, |run| {
            story(&world, run);
            assert_eq!((databases(&world), &world.roles()), ("other".into(), &roles));
        });
    });
    other.assert_has_its_row();
}

#[test]
fn a_database() {
    watched_sweep(&Runs::slice(5), |world, run| {
        let name = run.name.clone();
        let database = world.home.sibling("Database", &name);
        run.phase(|| world.make("Database", &name, json!({})).ready());
        assert_eq!(databases(world), format!("other {name}"));
        assert_eq!(world.roles().iter().filter(|it| it.contains(":run")).count(), 1);
        run.phase(|| database.set(json!({"extensions": ["citext"]})).ready());
        run.phase(|| database.delete().until_gone());
    });
}

#[test]
fn an_owner() {
    Runs::slice(5).in_lanes(2, owner);
}

fn owner(runs: &Runs) {
    watched_sweep(runs, |world, run| {
        let name = run.name.clone();
        let (database, user) = (world.make("Database", &name, json!({})), world.home.sibling("User", &name));
        database.ready();
        let mut fields = access(&[(&name, "Owner")]);
        (fields["rotation"], fields["connectionLimit"]) = (json!({"overlap": "1h"}), 9.into());
        run.phase(|| world.make("User", &name, fields).ready());
        let first = user.data();
        query(&first, "CREATE TABLE t AS SELECT 42").unwrap();
        assert_eq!(world.roles().iter().filter(|it| it.starts_with("run")).count(), 1);
        run.phase(|| rotate(world, &user, "1"));
        assert_eq!(
            query(&user.data(), "SELECT rolconnlimit FROM pg_roles WHERE rolname = session_user").unwrap(),
            "9"
        );
        run.phase(|| user.delete().until_gone());
        until_refused(&first);
        assert_eq!(world.postgres().sql(&name, "TABLE t"), "42");
        database.delete().until_gone();
    });
}
