//! What a Bucket holds, and may hold: as metrics, and for `stowage status`.

use serde_json::Value;

use crate::{
    engine::quantity,
    lifecycle::{Fact, Gauge},
};

pub fn facts(seen: &Value) -> Vec<Fact> {
    let unmarked = seen["unmarkedKeys"].as_array().map(Vec::len);
    let all = [
        Fact::bytes("size", &seen["bytes"], &seen["quotas"]["maxSize"]),
        Fact::count("objects", &seen["objects"], &seen["quotas"]["maxObjects"]),
        (seen["website"]["enabled"] == true).then(|| Fact::words("website", "on")),
        Fact::count("unmarkedKeys", &unmarked.into(), &Value::Null),
    ];
    all.into_iter().flatten().collect()
}

pub const ALL: &[Gauge] = &[
    Gauge { name: "stowage_bucket_bytes", help: "Bytes in a bucket", read: |seen| seen["bytes"].as_i64() },
    Gauge {
        name: "stowage_bucket_objects",
        help: "Objects in a bucket",
        read: |seen| seen["objects"].as_i64(),
    },
    Gauge {
        name: "stowage_bucket_quota_bytes",
        help: "The most bytes that a bucket may hold",
        read: |seen| quantity::bytes(&seen["quotas"]["maxSize"]),
    },
    Gauge {
        name: "stowage_bucket_quota_objects",
        help: "The most objects that a bucket may hold",
        read: |seen| seen["quotas"]["maxObjects"].as_i64(),
    },
];
