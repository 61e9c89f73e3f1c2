//! What holds for every schema that is shipped.

use serde_json::{Value, json};

fn patterns(definition: &Value) -> Vec<&str> {
    match definition {
        Value::Object(fields) => {
            definition["pattern"].as_str().into_iter().chain(fields.values().flat_map(patterns)).collect()
        }
        Value::Array(elements) => elements.iter().flat_map(patterns).collect(),
        _ => Vec::new(),
    }
}

/// The engine compiles one only when it needs it, and a bad one would refuse every value.
#[test]
fn every_pattern_compiles() {
    let definitions =
        [super::catalog().crds().collect(), crate::function::composites::manifests()].concat().into();
    let all = patterns(&definitions);
    assert!(all.contains(&crate::engine::quantity::PATTERN));
    for pattern in all {
        regex::Regex::new(pattern).unwrap();
    }
}

#[test]
fn a_status_has_a_credentials_record_only_in_the_kinds_that_have_one() {
    let has_record = |crd: &&Value| {
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]["password"].is_object()
    };
    let crds: Vec<_> = super::catalog().crds().collect();
    let kinds: Vec<_> = crds.iter().filter(has_record).map(|crd| &crd["spec"]["names"]["kind"]).collect();
    assert_eq!(kinds, ["DatabaseInstance", "User"]);
}

#[test]
fn a_rule_refuses_a_spec_unless_it_is_being_deleted() {
    let catalog = super::catalog();
    let validate = |metadata: Value| {
        let spec = json!({"forProvider": {"lifecycleRules": [{"prefix": "tmp/"}]}});
        let version = crate::api::api_version_of("garage");
        let manifest = json!({"apiVersion": version, "kind": "Bucket", "metadata": metadata, "spec": spec});
        let resource = crate::api::parse("", &manifest).unwrap();
        catalog.kind_of(&resource).unwrap().validate(&resource).map_err(|error| error.message)
    };
    let refusal =
        "spec.forProvider.lifecycleRules[0]: a rule needs expiration or abortIncompleteMultipartUpload";
    assert_eq!(validate(json!({"name": "a"})), Err(refusal.into()));
    assert_eq!(validate(json!({"name": "a", "resourceVersion": "7"})), Err(refusal.into()));
    assert_eq!(validate(json!({"name": "a", "deletionTimestamp": "2030-01-01T00:00:00Z"})), Ok(()));
}

/// `plan` would pass whatever such a rule refuses, since it takes no notice of a rule that cannot be run.
#[test]
fn every_rule_is_one_that_our_interpreter_can_run() {
    use kube_cel::ErrorKind::ValidationFailure;

    use crate::{api::cel::RULES, engine::schema};
    let catalog = super::catalog();
    let of_kinds = catalog.kinds().iter().map(|kind| kind.spec_schema());
    let of_composites = crate::function::composites::schemas().map(|(_, schema)| schema);
    let mut nodes = 0;
    for mut root in of_kinds.chain(of_composites).chain([catalog.config_schema()]) {
        schema::visit(&mut root, &mut |node| {
            if node.contains_key(RULES) {
                nodes += 1;
                let empty = if node["type"] == "string" { json!("") } else { json!({}) };
                for error in
                    kube_cel::validate(&json!(node), &empty, Some(&empty)).err().into_iter().flatten()
                {
                    assert_eq!(error.kind, ValidationFailure, "{error}");
                }
            }
        });
    }
    assert!(nodes > 15, "only {nodes} nodes have rules");
}
