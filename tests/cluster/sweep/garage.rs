//! The stories of the Garage kinds.

use rig::Garage;
use serde_json::json;

use super::{Extent, sweep};
use crate::{
    buckets::outside,
    ownership::strangers_bucket,
    support::{Door, World},
};

crate::through_both_doors!(a_bucket_with_an_exact_name);

fn a_bucket_with_an_exact_name(door: Door) {
    let (world, garage) = (World::unpolled(door), Garage::shared());
    let bystander = strangers_bucket(&world.unique("bystander"));
    sweep(&world, if door == Door::InProcess { Extent::Whole } else { Extent::Slice(6) }, |run| {
        let name = run.name.clone();
        let bucket = run.phase(|| {
            let bucket =
                world.make("Bucket", &name, json!({"nameOverride": name, "quotas": {"maxObjects": 1}}));
            assert_eq!(bucket.external_name(), name);
            bucket
        });
        assert_eq!(garage.listed("ListBuckets", &name).len(), 1);
        assert_eq!(bucket.data()["bucket"], name);
        run.phase(|| bucket.set(json!({"quotas": {"maxObjects": null, "maxSize": 2}})).ready());
        outside(&name, "/quotas", json!({"maxObjects": null, "maxSize": 2}));
        run.phase(|| bucket.delete().until_gone());
        assert!(garage.listed("ListBuckets", &name).is_empty());
    });
    assert_eq!(garage.bucket(&world.unique("bystander")), Some(bystander));
}
