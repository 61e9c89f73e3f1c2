//! An overlap begins and ends, even if the Secret is given up or Cloud SQL is slow.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use rig::{Fault, Proxy};
use serde_json::json;

use super::{
    Site,
    rotation::{rotate, rotating, until_refused},
};
use crate::support::{Door, MYSQL, World, query};

crate::on_both_engines!(it_ends_on_time_though_the_user_stops_naming_its_secret);

fn it_ends_on_time_though_the_user_stops_naming_its_secret(version: &str) {
    let site = Site::unpolled(version);
    let user = site.user("app", rotating("6s", false));
    let (old, earliest_end) = (user.data(), Timestamp::now() + Duration::from_secs(6));
    rotate(&user, "1");
    let current = user.data();
    user.patch(json!({"spec": {"writeConnectionSecretToRef": null}}));
    until_refused(&old);
    assert!(Timestamp::now() >= earliest_end, "the overlap was cut short");
    user.ready();
    query(&current, "SELECT 1").expect("the current password works on");
}

/// The local server answers a MySQL user's update with an operation that is done already. This shows it as running.
fn slow_down_user_updates(proxy: &Proxy, length: Duration) {
    let end = Mutex::new(Instant::now());
    proxy.intercept(move |call| {
        let mut end = end.lock().unwrap();
        if call.method == "PUT" {
            *end = Instant::now() + length;
        }
        let is_running =
            (call.method == "PUT" || call.path.contains("/operations/")) && Instant::now() < *end;
        is_running.then(|| Fault::Rewrite(Box::new(|operation| operation["status"] = "RUNNING".into())))
    });
}

#[test]
fn a_mysql_rotation_is_made_once_though_each_operation_takes_seconds() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let instance = world.instance_of(MYSQL, "db", json!({}));
    let user = world.child("User", "app", &instance, json!({"rotation": {"overlap": "1h"}}));
    user.ready();
    let old = user.data();
    world.forget_calls();
    slow_down_user_updates(&world.sql().proxy, Duration::from_millis(2500));
    rotate(&user, "1");
    user.ready();
    for secret in [&old, &user.data()] {
        query(secret, "SELECT 1").expect("both work during the overlap");
    }
    let writes = world.sql().proxy.writes();
    let new_passwords: Vec<_> = writes
        .iter()
        .filter_map(|call| call.body["password"].as_str())
        .filter(|it| *it != old["password"])
        .collect();
    assert_eq!(new_passwords, [&user.data()["password"]]);
}
