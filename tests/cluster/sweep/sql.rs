//! The stories of the Cloud SQL kinds.

use serde_json::json;

use super::{Extent, sweep};
use crate::{
    databases::{new_password, signs_in},
    keys::ROTATE,
    support::{Door, World},
};

#[test]
fn an_instance() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let sql = world.sql();
    let settings = json!({"tier": "db-g1-small", "edition": "ENTERPRISE"});
    sql.by_hand(
        "POST",
        "",
        json!({"name": "bystander", "databaseVersion": "POSTGRES_17", "settings": settings}),
    );
    sweep(&world, Extent::Slice(4), |run| {
        let name = run.name.clone();
        let (instance, password) = run.phase(|| {
            let instance = world.instance(&name, json!({"userLabels": {"old": "1"}}));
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

fn child(kind: &'static str, collection: &str) {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance("db", json!({}));
    let path = format!("/{}/{collection}", instance.external_name());
    sweep(&world, Extent::Slice(6), |run| {
        let name = run.name.clone();
        let child = run.phase(|| {
            let child = world.child(kind, &name, &instance, json!({}));
            child.ready();
            child
        });
        assert_eq!(world.sql().names(&path), ["postgres", &name]);
        if kind == "User" {
            let password = signs_in(&child);
            run.phase(|| (new_password(child.annotate(ROTATE, "1"), &password), signs_in(&child)));
        }
        run.phase(|| child.delete().until_gone());
        assert_eq!(world.sql().names(&path), ["postgres"]);
    });
    signs_in(&instance);
}

#[test]
fn a_database() {
    child("Database", "databases");
}

#[test]
fn a_user() {
    child("User", "users");
}
