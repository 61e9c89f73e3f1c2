//! Green means that it works, and access ends when it is taken away.

mod copies;
mod deleting;
mod doubts;
mod exposure;
mod guests;
mod passwords;
mod rights;

use serde_json::{Value, json};

use crate::{
    database_users::{Secret, rotation::until_refused},
    support::{Object, World, query},
};

pub const ALLOWED: &str = "stowage.crossplane.io/allowed-namespaces";
const LOGINS: &str = "stowage.crossplane.io/logins";
pub const LEAVING: &str = "stowage.crossplane.io/leaving";

/// Whether the server says that the password is wrong. It says something else of a database that is closed.
pub fn is_refused(secret: &Secret) -> bool {
    // MySQL picks a plugin at random for a user that does not exist, and says 1524 if that one is not loaded.
    let refusals = ["password authentication failed", "ERROR 1045", "ERROR 1524"];
    query(secret, "SELECT 1").is_err_and(|error| refusals.iter().any(|it| error.contains(it)))
}

/// The same login and password at another instance.
pub fn at(instance: &Object, secret: &Secret) -> Secret {
    let (mut secret, there) = (secret.clone(), instance.data());
    secret.extend(["endpoint", "ca.crt"].map(|key| (key.into(), there[key].clone())));
    secret
}

/// Has the provider look at it now, and waits until it has.
#[track_caller]
pub fn look_at(object: &Object) -> &Object {
    let request = fastrand::u64(..).to_string();
    object
        .annotate("crossplane.io/reconcile-requested-at", &*request)
        .shows("/status/lastHandledReconcileAt", request);
    object
}

/// As a restore of the cluster does.
pub fn lose_status(world: &World, object: &Object) {
    assert!(world.provider.process.terminate().success());
    object.try_patch("/status", &json!({"status": null})).unwrap();
    world.provider.restart();
}

pub fn of(instance: &Object) -> Value {
    json!({"instanceRef": {"name": instance.name, "namespace": instance.namespace}})
}

impl World {
    /// A login that has no resource. Gives what a Secret would have.
    pub fn login_by_hand(&self, instance: &Object, name: &str) -> Secret {
        let mut secret = instance.data();
        let host = (secret["port"] == "3306").then_some("%");
        let mut body = json!({"name": name, "password": "Sw0-by-hand"});
        json_patch::merge(&mut body, &json!({"host": host}));
        self.sql().by_hand("POST", &format!("/{}/users", instance.external_name()), body);
        secret.extend([("username".into(), name.into()), ("password".into(), "Sw0-by-hand".into())]);
        secret
    }

    /// A request about the login of `secret`, as the console would send it.
    pub fn edit_login_by_hand(&self, method: &str, secret: &Secret, body: Value) {
        let instance = secret["connectionName"].rsplit(':').next().unwrap();
        let host = if secret["port"] == "3306" { "&host=%25" } else { "" };
        self.sql().by_hand(method, &format!("/{instance}/users?name={}{host}", secret["username"]), body);
    }

    pub fn restore_in_place(&self, instance: &Object, backup: &Object) {
        let path = format!("/{}/restoreBackup", instance.external_name());
        self.sql().by_hand("POST", &path, json!({"backup": backup.external_name()}));
    }
}
