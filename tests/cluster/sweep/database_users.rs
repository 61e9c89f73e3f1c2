//! The stories of access, rotation and extensions.

use rig::{Conversation, eventually};
use serde_json::json;

use super::{Runs, sweep};
use crate::{
    database_users::{
        Site, access, assert_denied, is_denied,
        rotation::{rotating, until_refused},
    },
    keys::ROTATE,
    support::{Object, POSTGRES, World, query},
};

crate::on_both_engines!(access_of_a_user, rotation_with_access, rotation_without_access);

/// Each connection and each statement of the provider's is a call that is broken.
fn relayed(version: &str) -> Site {
    let site = Site::unpolled(version);
    site.world.sql().relay_sessions(&site.instance);
    site
}

fn access_of_a_user(version: &str) {
    Runs::slice(3).in_lanes(3, |runs| changes_of_access(version, runs));
}

fn changes_of_access(version: &str, runs: &Runs) {
    let site = relayed(version);
    let bystander = site.user("bystander", access(&[("orders", "ReadOnly")]));
    let before = site.user_names();
    sweep(&site.world, runs, |run| {
        let (name, old) = (run.name.replace('-', "_"), format!("old-{}", run.name));
        let user = run.phase(|| {
            let user = site.world.child(
                "User",
                &name.replace('_', "-"),
                &site.instance,
                access(&[("orders", "Owner")]),
            );
            eventually("a Secret", || user.data().remove("password").ok_or("none"));
            is_denied(&user, "hr", "SELECT 1").expect("it is confined from its Secret's first moment");
            user.ready();
            user
        });
        query(&user.data(), &format!("CREATE TABLE {name} (n INT)")).unwrap();
        let mut session = Conversation::open(&user.data());
        run.phase(|| user.set(access(&[("orders", "ReadOnly"), ("hr", "Owner")])).ready());
        session.ask(&format!("DELETE FROM {name}")).expect_err("no session keeps the old level");
        assert_denied(&user, "orders", &[&format!("DROP TABLE {name}")]);
        run.phase(|| user.delete().until_gone());

        let old = site.user(&old, json!({"defaultDatabase": "orders"}));
        query(&old.data(), &format!("CREATE TABLE old_{name} (n INT)")).unwrap();
        run.phase(|| old.set(access(&[("orders", "ReadWrite")])).ready());
        assert_denied(&old, "orders", &["CREATE DATABASE mine", &format!("DROP TABLE old_{name}")]);
        assert_denied(&old, "hr", &["SELECT 1"]);
        run.phase(|| old.set(json!({"access": null})).ready());
        assert_denied(&old, "orders", &["SELECT 1"]);
        old.delete().until_gone();
        query(&bystander.data(), &format!("TABLE {name}; TABLE old_{name}")).expect("no table is lost");
        assert_eq!(site.user_names(), before);
    });
}

/// At every look, both the Secret and the one before it work. Signing in is costly, so it is left out while the provider
/// does nothing, as when it waits for a dead provider's lock.
pub fn rotate(world: &World, user: &Object, request: &str) {
    let (old, mut last_tried) = (user.data(), None);
    user.annotate(ROTATE, request);
    eventually("a new password", || {
        let (activity, secret) = (world.activity_outside(), user.data());
        if last_tried.replace((activity, secret.clone())) == Some((activity, secret.clone())) {
            return Err("the old one");
        }
        query(&secret, "SELECT 1").expect("a password is set before it is published");
        query(&old, "SELECT 1").expect("the old one works through the overlap");
        if secret["password"] == old["password"] { Err("the old one") } else { Ok(()) }
    });
    user.ready();
}

fn rotation(version: &str, is_confined: bool, runs: &Runs) {
    let site = relayed(version);
    let before = site.user_names();
    sweep(&site.world, runs, |run| {
        let user = site.user(&run.name, rotating("1h", is_confined));
        let first = user.data();
        query(&first, "CREATE TABLE a (n INT)").unwrap();
        run.phase(|| rotate(&site.world, &user, "1"));
        let second = user.data();
        query(&second, "CREATE TABLE b (n INT); DROP TABLE a").unwrap();
        query(&first, "ALTER TABLE b ADD m INT").expect("the overlap goes on");
        run.phase(|| rotate(&site.world, &user, "2"));
        until_refused(&first);
        query(&second, "SELECT 1").expect("the overlap goes on");
        run.phase(|| (user.set(json!({"rotation": {"overlap": "0s"}})).ready(), until_refused(&second)));
        query(&user.data(), "DROP TABLE b").unwrap();
        run.phase(|| user.delete().until_gone());
        assert_eq!(site.user_names(), before);
    });
}

fn rotation_with_access(version: &str) {
    Runs::slice(3).in_lanes(3, |runs| rotation(version, true, runs));
}

fn rotation_without_access(version: &str) {
    Runs::slice(3).in_lanes(2, |runs| rotation(version, false, runs));
}

#[test]
fn extensions_of_a_database() {
    let site = relayed(POSTGRES);
    sweep(&site.world, &Runs::slice(3), |run| {
        let name = run.name.clone();
        let installed = || site.as_root(&name, "SELECT extname FROM pg_extension WHERE extname <> 'plpgsql'");
        let database = run.phase(|| {
            let database =
                site.world.child("Database", &name, &site.instance, json!({"extensions": ["citext"]}));
            database.ready();
            database
        });
        assert_eq!(installed(), "citext");
        run.phase(|| database.set(json!({"extensions": ["hstore"]})).ready());
        assert_eq!(installed(), "hstore");
        database.delete().until_gone();
    });
}
