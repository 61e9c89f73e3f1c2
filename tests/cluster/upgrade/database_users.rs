//! An instance with a Backup, and with Users whose rights and rotations the provider keeps up.

use serde_json::{Value, json};

use super::Estate;
use crate::{
    database_users::{
        ADMINISTRATION, Secret, access, assert_denied,
        rotation::{rotate, rotating, until_refused},
        run,
    },
    ownership::named,
    recovery::backup_of,
    support::{Object, POSTGRES, World, query},
};

pub struct DatabaseUsers {
    /// A confined Owner and an unconfined user. Each has its Secret from before a rotation whose overlap still runs.
    overlapping: [(Object, Secret); 2],
    reader: Object,
    /// Its `access` has been removed. Only the status says that it must stay without rights.
    shut_out: Object,
    /// Only the status says that its `databaseRoles` have been sent.
    with_roles: Object,
    database: Object,
    backup: Object,
    instance: Object,
}

impl DatabaseUsers {
    pub fn make(world: &World, name: &str, version: &str) -> Self {
        let instance = world.instance_of(version, name, json!({}));
        let mut fields = json!({"instanceRef": {"name": name}});
        if version == POSTGRES {
            fields["extensions"] = json!(["pg_trgm"]);
        }
        let database = world.make_with("Database", &format!("{name}-orders"), fields, named("orders"));
        database.ready();
        let user = |role: &str, fields: Value| {
            let user = world.child("User", &format!("{name}-{role}"), &instance, fields);
            user.ready();
            user
        };
        let overlapping = [("owner", true), ("plain", false)].map(|(role, is_confined)| {
            let user = user(role, rotating("1h", is_confined));
            let previous = user.data();
            rotate(&user, "1");
            (user, previous)
        });
        query(&overlapping[0].0.data(), "CREATE TABLE t (n INT); INSERT INTO t VALUES (42)").unwrap();
        let [reader, shut_out] =
            ["reader", "shut-out"].map(|role| user(role, access(&[("orders", "ReadOnly")])));
        shut_out.set(json!({"access": null})).ready();
        let with_roles = user("with-roles", json!({"databaseRoles": ["cloudsqlsuperuser"]}));
        let backup = backup_of(world, name, &instance);
        Self { overlapping, reader, shut_out, with_roles, database, backup, instance }
    }
}

impl Estate for DatabaseUsers {
    fn resources(&self) -> Vec<&Object> {
        let Self { overlapping: [(owner, _), (plain, _)], reader, shut_out, with_roles, .. } = self;
        vec![owner, plain, reader, shut_out, with_roles, &self.database, &self.backup, &self.instance]
    }

    fn assert_works(&self) {
        let [(owner, owners_previous), (plain, plains_previous)] = &self.overlapping;
        for secret in [&owner.data(), owners_previous, &self.reader.data()] {
            assert_eq!(query(secret, "SELECT n FROM t").unwrap(), "42");
        }
        for secret in [&plain.data(), plains_previous, &self.with_roles.data()] {
            query(secret, "SELECT 1").unwrap();
        }
        assert_denied(owner, "orders", &ADMINISTRATION);
        assert_denied(&self.reader, "orders", &["DELETE FROM t"]);
        assert_denied(&self.shut_out, "orders", &["SELECT n FROM t"]);
        assert_eq!(self.backup.get()["status"]["atProvider"]["state"], "SUCCESSFUL");
    }

    fn assert_edits_land(&self, _: &World) {
        for (user, previous) in &self.overlapping {
            let current = user.data();
            user.set(json!({"rotation": {"overlap": "1s"}}));
            until_refused(previous);
            query(&current, "SELECT 1").expect("the end of an overlap leaves the current password");
            rotate(user, "2");
            until_refused(&current);
        }
        query(&self.overlapping[0].0.data(), "ALTER TABLE t ADD m INT").unwrap();
        self.reader.set(access(&[("orders", "ReadWrite")])).ready();
        run(&self.reader, "orders", "DELETE FROM t").unwrap();
    }
}
