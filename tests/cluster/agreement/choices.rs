//! What the random resources, edits and configs are made of.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::instance_fields;

pub const KINDS: [&str; 7] =
    ["Bucket", "AccessKey", "BucketAccess", "DatabaseInstance", "Database", "User", "Backup"];
/// The name of one resource of each kind, which is there before the random ones.
pub const OLD: &str = "old";
pub const OLD_REPLICA: &str = "old-replica";
pub const EXTERNAL_NAME: &str = "crossplane.io/external-name";

/// What a door must know to tell where a twist leads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    /// The resource and its config.
    Itself,
    OtherResources,
    BackEnd,
}

/// The least `forProvider` that works. A grant is to a key of its own name.
pub fn plain(kind: &str, name: &str) -> Value {
    match kind {
        "BucketAccess" => {
            json!({"bucketRef": {"name": OLD}, "accessKeyRef": {"name": name}, "permissions": {"read": true}})
        }
        "DatabaseInstance" => instance_fields(json!({"dataDiskSizeGb": 20})),
        "Database" | "User" | "Backup" => json!({"instanceRef": {"name": OLD}}),
        _ => json!({}),
    }
}

/// Names that a twist may use.
pub struct Names<'a> {
    /// Nothing else has it.
    pub free: &'a str,
    /// The external name of the kind's old resource, if it has one.
    pub taken: Option<&'a str>,
    /// A second config for the same back ends.
    pub twin: &'a str,
}

/// A merge patch of a manifest. Most are harmless, or few resources would get far enough to be edited.
pub fn twist(random: &mut Rng, kind: &str, names: &Names) -> (Value, Vec<Needs>) {
    use Needs::*;
    let spec = |spec: Value| json!({"spec": spec});
    let annotated = |key: &str, value: Value| json!({"metadata": {"annotations": {key: value}}});
    let twin = json!({"providerConfigRef": {"kind": "ClusterProviderConfig", "name": names.twin}});
    if random.u8(..3) > 0 {
        let (fields, needs) = random.choice(of_fields(kind, names)).unwrap();
        return (spec(json!({"forProvider": fields})), vec![needs]);
    }
    let mut any_kind = vec![
        (spec(json!({"managementPolicies": ["*"]})), vec![]),
        (spec(json!({"managementPolicies": ["Observe", "Create", "Update"]})), vec![]),
        (spec(json!({"managementPolicies": ["Observe", "Create"]})), vec![]),
        (spec(json!({"managementPolicies": ["Observe"]})), vec![BackEnd]),
        (spec(json!({"managementPolicies": ["Update"]})), vec![]),
        (spec(json!({"writeConnectionSecretToRef": null})), vec![]),
        (spec(twin.clone()), vec![]),
        (annotated("crossplane.io/paused", "true".into()), vec![]),
    ];
    if let Some(taken) = names.taken {
        let mut rival = annotated(EXTERNAL_NAME, taken.into());
        rival["spec"] = twin;
        any_kind.push((rival, vec![OtherResources, BackEnd]));
    }
    if matches!(kind, "Bucket" | "DatabaseInstance" | "Database" | "User") {
        any_kind.push((annotated(EXTERNAL_NAME, format!("{}-2", names.free).into()), vec![BackEnd]));
    }
    random.choice(any_kind).unwrap()
}

fn of_fields(kind: &str, names: &Names) -> Vec<(Value, Needs)> {
    use Needs::*;
    let settings = |settings: Value| (json!({"settings": settings}), Itself);
    let missing = json!({"name": "nowhere"});
    match kind {
        "Bucket" => vec![
            (json!({"quotas": {"maxObjects": 5}}), Itself),
            (json!({"quotas": {"maxObjects": 50}}), Itself),
            (json!({"quotas": null}), Itself),
            (json!({"website": {"enabled": true}}), Itself),
            (json!({"forceDestroy": true}), Itself),
            (json!({"nameOverride": names.free}), Itself),
            (json!({"lifecycleRules": [{"id": "idle"}]}), Itself),
        ],
        "AccessKey" => vec![
            (json!({"allowCreateBucket": true}), Itself),
            (json!({"allowCreateBucket": false}), Itself),
            (json!({"rotation": {"every": "30d"}}), Itself),
            (json!({"rotation": {"every": "900d"}}), Itself),
        ],
        "BucketAccess" => vec![
            (json!({"permissions": {"write": true}}), Itself),
            (json!({"permissions": {"owner": true}}), Itself),
            (json!({"permissions": {"read": false}}), Itself),
            (json!({"localAlias": "mine"}), Itself),
            (json!({"bucketRef": missing}), OtherResources),
            (json!({"accessKeyRef": {"name": OLD}}), OtherResources),
        ],
        "DatabaseInstance" => vec![
            settings(json!({"tier": null})),
            settings(json!({"tier": "db-custom-2-7680"})),
            settings(json!({"dataDiskSizeGb": 10, "storageAutoResize": false})),
            settings(json!({"dataDiskSizeGb": 500})),
            settings(json!({"userLabels": {"team": "a"}})),
            (json!({"region": "us-east1"}), Itself),
            (json!({"databaseVersion": null}), Itself),
            (json!({"promote": true}), BackEnd),
            (json!({"masterInstanceRef": {"name": OLD}}), BackEnd),
        ],
        "Database" => vec![
            (json!({"charset": "UTF8"}), Itself),
            (json!({"collation": "en_US.UTF8"}), Itself),
            (json!({"instanceRef": missing}), OtherResources),
        ],
        "User" => vec![
            (json!({"rotation": {"every": "30d"}}), BackEnd),
            (json!({"databaseRoles": ["cloudsqlsuperuser"]}), Itself),
            (json!({"type": "BUILT_IN"}), Itself),
            (json!({"instanceRef": missing}), OtherResources),
        ],
        _ => vec![
            (json!({"description": "nightly"}), Itself),
            (json!({"instanceRef": {"name": OLD_REPLICA}}), OtherResources),
            (json!({"instanceRef": missing}), OtherResources),
        ],
    }
}

pub fn limits(random: &mut Rng) -> Value {
    let all = [
        json!({"kind": "Bucket", "path": "quotas.maxObjects", "max": 10, "default": 5}),
        json!({"kind": "Bucket", "path": "forceDestroy", "oneOf": [false]}),
        json!({"kind": "Bucket", "path": "nameOverride", "prefix": "ours-"}),
        json!({"kind": "AccessKey", "path": "allowCreateBucket", "oneOf": [false]}),
        json!({"kind": "AccessKey", "path": "rotation.every", "max": "90d", "default": "90d"}),
        json!({"kind": "BucketAccess", "path": "permissions.owner", "oneOf": [false]}),
        json!({"kind": "DatabaseInstance", "path": "settings.tier", "oneOf": ["db-custom-1-3840"]}),
        json!({"kind": "DatabaseInstance", "path": "settings.dataDiskSizeGb", "max": 100}),
        json!({"kind": "Database", "path": "charset", "oneOf": ["UTF8"]}),
    ];
    all.into_iter().filter(|_| random.bool()).collect()
}
