//! What opens data to more people.

use rig::{Garage, eventually};
use serde_json::{Value, json};

use super::{look_at, lose_status};
use crate::{
    commands,
    support::{Door, Object, World, assert_has},
};

crate::through_both_doors!(what_is_opened_by_hand_is_reported_and_never_copied);

fn networks(ranges: &[&str]) -> Value {
    json!({"settings": {"ipConfiguration": {"authorizedNetworks": ranges.iter().map(|it| json!({"value": it})).collect::<Value>()}}})
}

fn what_is_opened_by_hand_is_reported_and_never_copied(door: Door) {
    let world = World::unpolled(door).with_sql_records(&[]);
    let (bucket, key, instance) = (
        world.make("Bucket", "photos", json!({})),
        world.make("AccessKey", "key", json!({})),
        world.instance("db", json!({})),
    );
    let (id, key_id, name) =
        (bucket.ready()["status"]["atProvider"]["id"].take(), key.external_name(), instance.external_name());
    let by_hand = |is_open: bool| {
        let website = if is_open {
            json!({"enabled": true, "indexDocument": "index.html"})
        } else {
            json!({"enabled": false})
        };
        Garage::shared()
            .post(&format!("UpdateBucket?id={}", id.as_str().unwrap()), &json!({"websiteAccess": website}))
            .success();
        Garage::shared()
            .post(
                &format!("UpdateKey?id={key_id}"),
                &json!({if is_open { "allow" } else { "deny" }: {"createBucket": true}}),
            )
            .success();
        world.sql().by_hand(
            "PATCH",
            &format!("/{name}"),
            networks(if is_open { &["0.0.0.0/0"] } else { &[] }),
        );
    };
    let objects = [(&bucket, "website.enabled"), (&key, "allowCreateBucket"), (&instance, "0.0.0.0/0")];
    let specs = objects.map(|(object, _)| look_at(object).ready()["spec"].take());
    assert_eq!(instance.get()["status"]["drift"], Value::Null, "its public address is Google's default");

    by_hand(true);
    for ((object, opening), spec) in objects.iter().zip(&specs) {
        let now = look_at(look_at(object)).ready();
        assert_eq!(now["spec"], *spec);
        assert_has(now["status"]["drift"].to_string(), opening);
        assert_has(object.event("Exposed"), opening);
        assert_eq!(object.events("Exposed").len(), 1);
    }
    assert_has(
        commands::run(&world, &["plan", "-f", "FILE"], &bucket.get().to_string()).out,
        "website.enabled: true -> unset",
    );

    by_hand(false);
    world.forget_calls();
    for (object, _) in objects {
        assert_eq!(look_at(object).ready()["status"]["drift"], Value::Null);
    }
    assert!(world.garage.writes().is_empty() && world.sql().proxy.writes().is_empty());
}

#[test]
fn a_network_that_leaves_a_primary_leaves_each_replica_that_has_no_list_of_its_own() {
    let world = World::new(Door::InProcess).with_sql_records(&[]);
    let (office, vendor, analyst) = ("198.51.100.0/24", "203.0.113.0/24", "192.0.2.0/24");
    let primary = world.instance("db", networks(&[office, vendor])["settings"].take());
    let replica = |name, mut fields: Value| {
        fields["masterInstanceRef"] = json!({"name": "db"});
        world.make("DatabaseInstance", name, fields)
    };
    let (silent, own) = (replica("silent", json!({})), replica("own", networks(&[vendor])));
    let open = |instance: &Object| {
        let list =
            world.sql().settings(&instance.external_name())["ipConfiguration"]["authorizedNetworks"].take();
        list.as_array().unwrap().iter().map(|it| it["value"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    own.ready();
    world.sql().by_hand(
        "PATCH",
        &format!("/{}", silent.external_name()),
        networks(&[office, vendor, analyst]),
    );

    primary.set(networks(&[office])).ready();
    eventually("the network to go", || Some(open(&silent)).filter(|it| *it == [office, analyst]).ok_or(()));
    assert_eq!(open(&own), [vendor]);
    assert_has(silent.event("Exposed"), analyst);
}

#[test]
fn a_promoted_replicas_backups_stay_on_through_a_lost_status() {
    let world = World::unpolled(Door::InProcess).with_sql_records(&[]);
    world.instance("db", json!({}));
    let fields =
        json!({"masterInstanceRef": {"name": "db"}, "settings": {"backupConfiguration": {"enabled": false}}});
    let replica = world.make("DatabaseInstance", "standby", fields);
    let name = replica.external_name();
    replica.set(json!({"promote": true})).shows("/status/atProvider/promoted", true);
    replica.ready();
    replica.set(json!({"promote": null, "masterInstanceRef": null})).ready();
    lose_status(&world, &replica);
    replica.ready();
    assert_eq!(world.sql().settings(&name)["backupConfiguration"]["enabled"], true);
}

#[test]
fn the_examples_limits_keep_apart_two_namespaces_whose_names_start_alike() {
    let world = World::unpolled(Door::InProcess);
    let example: Value = serde_saphyr::from_str(include_str!("../../../examples/limits.yaml")).unwrap();
    world.reconfigure(json!({"limits": example["spec"]["limits"]}));
    let limits = example["spec"]["limits"].as_array().unwrap();
    let prefix = limits.iter().find(|it| it["path"] == "nameOverride").unwrap()["prefix"].as_str().unwrap();
    let of = |namespace: &str| json!({"nameOverride": prefix.replace("${namespace}", namespace) + "backups"});
    world.make("Bucket", "theirs", of(&format!("{}-b", world.home.name))).fails_with("OverLimit");
    world.make("Bucket", "ours", of(&world.home.name)).ready();
}
