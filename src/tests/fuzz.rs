//! Our own parsers, on input that nobody would write. `PROPTEST_CASES` and `STOWAGE_SEED` search further.

use std::sync::LazyLock;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use regex::Regex;
use serde_json::{Value, json};

use super::catalog;
use crate::{
    api::{self, Spec, duration, secret_data},
    engine::{Change, Impact, Path, merge_patch, quantity},
    function::composites,
    lifecycle::{
        Catalog,
        assess::{Knowledge, Proposal, assess},
    },
};

fn seeded() -> Config {
    let seed = std::env::var("STOWAGE_SEED").map_or(1, |text| text.parse().unwrap());
    Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}

/// With our own field names, so that it gets past the first check.
fn any_json() -> impl Strategy<Value = Value> {
    let name = "(spec|forProvider|initProvider|atProvider|metadata|name|quotas|maxSize|settings|userLabels|size|managedFields)";
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        ".{0,4}".prop_map(Value::from)
    ];
    scalar.prop_recursive(4, 16, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((name, inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_quantity_is_read_only_if_the_schema_admits_it(text in "[+-]{0,2}[0-9.]{0,45}[eEkKMGTPi+é-]{0,2}[0-9]{0,3}") {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(quantity::PATTERN).unwrap());
        if let Some(bytes) = quantity::bytes(&json!(text)) {
            prop_assert!(bytes >= 0 && PATTERN.is_match(&text));
        }
    }

    #[test]
    fn a_duration_is_the_sum_of_its_parts(days in 0..3000_u64, hours in 0..9999_u64, seconds in 0..999_999_u64, junk in ".{0,9}") {
        let read = duration::parse(&format!("{days}d{hours}h{seconds}s")).map(|it| it.as_secs());
        prop_assert_eq!(read, Ok((days * 24 + hours) * 3600 + seconds));
        _ = duration::parse(&format!("{days}{junk}"));
    }

    #[test]
    fn any_map_key_survives_its_path(key in r"[a\[\].é ]{0,8}") {
        let change = Change { path: Path::from("a.b").key(&key), desired: Some(1.into()), observed: None, impact: Impact::InPlace, destructive: false, exposes: false };
        prop_assert_eq!(merge_patch([&change]), json!({"a": {"b": {key: 1}}}));
    }

    #[test]
    fn a_template_that_passes_its_check_renders(text in r"(\$|\{|\}|a|é|\$\{a\}){0,8}") {
        let spec: Spec = api::parse("", &json!({"connectionSecretTemplate": {"data": {"out": text}}})).unwrap();
        let template = spec.connection_secret_template.unwrap();
        let rendered = template.render(&secret_data([("a", Some("1"))]));
        prop_assert_eq!(template.check(&["a"], &[]).is_ok(), rendered.is_ok_and(|data| data.contains_key("out")));
    }

    #[test]
    fn no_manifest_causes_a_panic(fields in any_json(), other in any_json(), metadata in any_json(), which: prop::sample::Index) {
        static CATALOG: LazyLock<Catalog> = LazyLock::new(catalog);
        let kind = which.get(CATALOG.kinds()).name();
        let object = |spec: Value, metadata: &Value| {
            json!({"apiVersion": kind.api_version(), "kind": kind.kind, "metadata": metadata, "spec": spec, "status": {"atProvider": other}})
        };
        let named = json!({"name": "a"});
        for (manifest, live) in [
            (object(json!({"forProvider": fields}), &named), object(json!({}), &named)),
            (object(json!({}), &named), object(fields.clone(), &metadata)),
            (object(fields.clone(), &metadata), other.clone()),
        ] {
            let Ok(mut proposal) = Proposal::of(&CATALOG, &manifest, Some(&live)) else { continue };
            let situation = proposal.situate(&CATALOG, None);
            assess(&situation, proposal.before.as_ref(), Some(&proposal.after), Knowledge::OWN_STATUS);
            proposal.after.status.at_provider = None;
            assess(&situation, None, Some(&proposal.after), Knowledge::FilesOnly);
        }
        _ = composites::compose(&json!({"apiVersion": "platform.stowage.crossplane.io/v1beta1", "kind": "ObjectStore", "metadata": named, "spec": fields}), &[], None);
    }
}
