//! What the first release could make: its six kinds, generated and given passwords, and a key in mid-overlap.

use rig::{Garage, S3, eventually, psql};
use serde_json::{Value, json};

use super::Estate;
use crate::{
    buckets::outside,
    databases::{new_password, signs_in},
    keys::{ROTATE, Trio, switched},
    support::{Object, World, assert_has, instance_fields},
};

pub struct Basics {
    pub trio: Trio,
    /// With the key that a rotation has replaced, and whose overlap still runs.
    previous_key: S3,
    database: Object,
    /// A user and its instance, whose passwords the provider made.
    generated: [Object; 2],
    /// Another user and instance, whose password is in the Secret `given`.
    given: [Object; 2],
}

fn give_password(world: &World, password: &str) {
    world.home.sibling("Secret", "given").apply(json!({"stringData": {"key": password}}));
}

impl Basics {
    pub fn make(world: &World) -> Self {
        let trio = Trio::new(world, "app", json!({"rotation": {"overlap": "1h"}}));
        let previous_key = trio.s3();
        previous_key.put("greeting", "hello").unwrap();
        let previous_id = &previous_key.0["AWS_ACCESS_KEY_ID"];
        switched(trio.key.annotate(ROTATE, "1"), previous_id);
        switched(&trio.access, previous_id);
        eventually("the overlap", || {
            Garage::shared().key(previous_id).unwrap()["expiration"].as_str().map(drop).ok_or(())
        });

        let instance = world.instance("generated", json!({}));
        let database = world.child("Database", "shop", &instance, json!({}));
        let user = world.child("User", "generated-user", &instance, json!({"defaultDatabase": "shop"}));
        database.ready();
        // A request that was met before the upgrade must not be met again after it.
        let first = signs_in(&user);
        new_password(user.annotate(ROTATE, "1"), &first);
        psql(&user.data(), "CREATE TABLE orders AS SELECT 42").unwrap();
        let generated = [user, instance];

        give_password(world, "first");
        let (mut fields, reference) = (instance_fields(json!({})), json!({"name": "given", "key": "key"}));
        fields["rootPasswordSecretRef"] = reference.clone();
        let instance = world.make("DatabaseInstance", "given-root", fields);
        let user = world.child("User", "given-user", &instance, json!({"passwordSecretRef": reference}));
        Self { trio, previous_key, database, generated, given: [user, instance] }
    }
}

impl Estate for Basics {
    fn resources(&self) -> Vec<&Object> {
        let Trio { access, key, bucket } = &self.trio;
        [access, key, bucket, &self.database].into_iter().chain(&self.generated).chain(&self.given).collect()
    }

    fn assert_works(&self) {
        for s3 in [&self.trio.s3(), &self.previous_key] {
            assert_eq!(s3.get("greeting").unwrap(), "hello");
        }
        self.generated.iter().for_each(|it| drop(signs_in(it)));
        self.given.iter().for_each(|it| assert_eq!(signs_in(it), "first"));
        assert_eq!(psql(&self.generated[0].data(), "TABLE orders").unwrap(), "42");
    }

    fn assert_edits_land(&self, world: &World) {
        let Self { trio, previous_key, generated, given, .. } = self;
        trio.bucket.set(json!({"quotas": {"maxObjects": 9}, "forceDestroy": true}));
        outside(&trio.bucket.external_name(), "/quotas/maxObjects", 9);

        trio.key
            .shows("/status/atProvider/previousAccessKeyId", previous_key.0["AWS_ACCESS_KEY_ID"].as_str());
        trio.key.set(json!({"rotation": {"overlap": "1s"}}));
        trio.key.shows("/status/atProvider/previousAccessKeyId", Value::Null);
        assert_has(previous_key.get("greeting").unwrap_err(), "403");
        assert_eq!(trio.s3().get("greeting").unwrap(), "hello");

        let [user, instance] = generated;
        let old = generated.each_ref().map(signs_in);
        new_password(user.annotate(ROTATE, "2"), &old[0]);
        instance.sibling("Secret", &instance.name).delete();
        new_password(instance, &old[1]);

        give_password(world, "second");
        given.iter().for_each(|it| assert_eq!(new_password(it, "first"), "second"));
    }
}
