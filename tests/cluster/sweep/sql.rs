//! The stories of the Cloud SQL kinds, on both engines.

use rig::eventually;
use serde_json::json;

use super::{Runs, sweep};
use crate::{
    credentials::{rename_secret, secrets_of},
    databases::{new_password, signs_in},
    keys::ROTATE,
    support::{Door, MYSQL, Object, POSTGRES, World, assert_has, query},
};

fn instance(version: &str, runs: &Runs) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let sql = world.sql();
    let settings = json!({"tier": "db-g1-small", "edition": "ENTERPRISE"});
    sql.by_hand("POST", "", json!({"name": "bystander", "databaseVersion": version, "settings": settings}));
    sweep(&world, runs, |run| {
        let name = run.name.clone();
        let (instance, password) = run.phase(|| {
            let instance = world.instance_of(version, &name, json!({"userLabels": {"old": "1"}}));
            (instance.clone(), signs_in(&instance))
        });
        let outside = instance.external_name();
        assert_eq!(sql.names(""), ["bystander", &outside]);
        run.phase(|| instance.set(json!({"settings": {"userLabels": {"old": null, "new": "2"}}})).ready());
        let labels = sql.settings(&outside)["userLabels"].take();
        assert_eq!([labels.get("old"), labels.get("new")], [None, Some(&json!("2"))]);
        run.phase(|| (new_password(instance.annotate(ROTATE, "1"), &password), signs_in(&instance)));
        run.phase(|| instance.delete().until_gone());
        assert_eq!(sql.names(""), ["bystander"]);
    });
    assert_eq!(sql.settings("bystander")["settingsVersion"], "1");
}

/// At every look the Secret is whole, and a new password in it works.
fn whole_and_new(user: &Object, old: &str) -> Result<(), &'static str> {
    let secret = user.data();
    assert_has(&secret["uri"], &secret["password"]);
    if secret["password"] == old {
        return Err("the old one");
    }
    query(&secret, "SELECT 1").expect("a password is set before it is published");
    Ok(())
}

fn child(kind: &'static str, collection: &str, version: &str, runs: &Runs) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance_of(version, "db", json!({}));
    let path = format!("/{}/{collection}", instance.external_name());
    let built_in = world.sql().names(&path);
    sweep(&world, runs, |run| {
        let name = run.name.clone();
        let child = run.phase(|| {
            let child = world.child(kind, &name, &instance, json!({}));
            child.ready();
            child
        });
        let mut expected = [&built_in[..], std::slice::from_ref(&name)].concat();
        expected.sort();
        assert_eq!(world.sql().names(&path), expected);
        if kind == "User" {
            let password = signs_in(&child);
            let password = run.phase(|| {
                child.annotate(ROTATE, "1");
                eventually("a new password", || whole_and_new(&child, &password));
                signs_in(&child)
            });
            let secret = run.phase(|| rename_secret(&child, &format!("{name}-new")));
            assert_eq!(
                (secrets_of(&child), &secret.data()["password"]),
                (vec![secret.name.clone()], &password)
            );
            query(&secret.data(), "SELECT 1").expect("the moved Secret works");
        }
        run.phase(|| child.delete().until_gone());
        assert_eq!(world.sql().names(&path), built_in);
    });
    signs_in(&instance);
}

#[test]
fn an_instance() {
    instance(POSTGRES, &Runs::slice(4));
}

#[test]
fn a_database() {
    child("Database", "databases", POSTGRES, &Runs::slice(6));
}

#[test]
fn a_user() {
    child("User", "users", POSTGRES, &Runs::slice(6));
}

#[test]
fn a_mysql_instance() {
    instance(MYSQL, &Runs::slice(2));
}

#[test]
fn a_mysql_database() {
    child("Database", "databases", MYSQL, &Runs::slice(3));
}

#[test]
fn a_mysql_user() {
    child("User", "users", MYSQL, &Runs::slice(3));
}
