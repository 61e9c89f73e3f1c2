//! What a replica takes from its primary, and what a change of role does to backups.

use rig::Fault;
use serde_json::{Value, json};

use crate::support::{Door, Object, World, assert_has};

const IN_SPEC: &str = "/spec/forProvider/settings/backupConfiguration";
const ARE_ON: &str = "/status/atProvider/settings/backupConfiguration/enabled";

fn replica(world: &World, name: &str, settings: Value) -> Object {
    world.make("DatabaseInstance", name, json!({"masterInstanceRef": {"name": "db"}, "settings": settings}))
}

fn backups(are_on: bool) -> Value {
    json!({"backupConfiguration": {"enabled": are_on}})
}

#[test]
fn a_promoted_replica_keeps_the_backups_that_google_turns_on() {
    let world = World::new(Door::InProcess).with_sql();
    world.instance("db", json!({})).ready();
    // The second spec is as the release filled it.
    let (new, filled) = (replica(&world, "new", json!({})), replica(&world, "filled", backups(false)));
    filled.ready();
    new.ready();
    assert_eq!(new.shows("/spec/forProvider/settings/availabilityType", "ZONAL").pointer(IN_SPEC), None);
    let refused = replica(&world, "refused", backups(true));
    assert_has(refused.fails_with("InvalidSpec"), "settings.backupConfiguration.enabled");

    for replica in [&new, &filled] {
        world.sql().by_hand("POST", &format!("/{}/promoteReplica", replica.external_name()), json!({}));
        replica.fails_with("InvalidSpec");
        replica.set(json!({"masterInstanceRef": null})).ready();
        replica.shows(ARE_ON, true);
    }
    world.await_reads(8);
    let safeguards =
        json!({"backupConfiguration": {"pointInTimeRecoveryEnabled": true}, "retainBackupsOnDelete": true});
    assert_eq!(world.sql().patches(), vec![json!({"settings": safeguards}); 2]);
    assert_has(filled.event("BackupsKeptOn"), "set it to true");

    filled.set(json!({"settings": backups(true)})).ready();
    filled.set(json!({"settings": backups(false)})).shows(ARE_ON, false);
}

#[test]
fn a_primary_that_became_a_replica_is_sent_no_backups() {
    let world = World::new(Door::InProcess).with_sql();
    let instance = world.instance("db", backups(true));
    let name = instance.external_name();
    // A switchover, as far as this one's replies show it.
    world.sql().proxy.intercept(move |call| {
        let demote = |reply: &mut Value| {
            reply["masterInstanceName"] = "acme:other".into();
            reply["settings"]["backupConfiguration"]["enabled"] = false.into();
        };
        (!call.is_write() && call.path.ends_with(&name)).then(|| Fault::Rewrite(Box::new(demote)))
    });
    instance.shows(ARE_ON, false);
    world.await_reads(6);
    assert_eq!(world.sql().patches(), [] as [Value; 0]);
}

#[test]
fn a_new_replica_is_as_private_as_its_primary_unless_it_says_otherwise() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let network = "projects/acme/global/networks/n";
    let private = json!({"ipv4Enabled": false, "privateNetwork": network, "sslMode": "ENCRYPTED_ONLY"});
    world.instance("db", json!({"ipConfiguration": private})).ready();
    let public = json!({"ipConfiguration": {"ipv4Enabled": true}});
    for (name, settings, is_public) in [("silent", json!({}), false), ("public", public, true)] {
        let ip =
            world.sql().settings(&replica(&world, name, settings).external_name())["ipConfiguration"].take();
        assert_eq!(
            json!([ip["ipv4Enabled"], ip["privateNetwork"], ip["sslMode"]]),
            json!([is_public, network, "ENCRYPTED_ONLY"])
        );
    }
}
