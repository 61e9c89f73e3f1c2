use super::*;

#[test]
fn bad_values_are_refused_by_path() {
    for (settings, message) in [
        (json!([]), "settings: must be an object"),
        (json!({"teir": "db-a"}), "settings.teir: unknown field; the fields here are autoResize, "),
        (json!({"tier": "small"}), "settings.tier: must match ^db- (Starts with db-.)"),
        (json!({"edition": "Gold"}), "settings.edition: must be one of Plus, Basic"),
        (json!({"disk": "10"}), "settings.disk: must be a whole number"),
        (json!({"disk": 1.5}), "settings.disk: must be a whole number from"),
        (json!({"disk": 1_i64 << 53}), "settings.disk: must be a whole number from"),
        (json!({"backupHour": 24}), "settings.backupHour: must be a whole number from 0 to 23"),
        (json!({"labels": {"a": true}}), "settings.labels[a]: must be a string"),
        (json!({"networks": [{"name": "x"}]}), "settings.networks[0].value: is required"),
        (json!({"networks": [{"value": "1"}, {"value": "1"}]}), "settings.networks[1]: repeats"),
    ] {
        let refusal = RULE.check(&Path::default(), &json!({"settings": settings})).unwrap_err().to_string();
        assert!(refusal.starts_with(message), "{refusal}");
    }
}

#[test]
fn null_is_unset() {
    assert_eq!(RULE.check(&Path::default(), &json!({"region": null})), Ok(()));
    assert_eq!(Case::new(json!({"region": null}), json!({"region": "a"})).filled(), json!({"region": "a"}));
}

#[test]
fn a_schema_that_names_an_unknown_normaliser_is_refused() {
    let refusal = Rule::read(&schema::of::<Machine>(), &[]).unwrap_err().to_string();
    assert_eq!(refusal, "the schema of `quota` cannot be used: no normaliser is named quantity");
}
