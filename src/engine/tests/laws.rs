//! The three laws, and that applying a diff settles it, over seeded random cases.

use proptest::{
    collection::btree_map,
    option,
    prelude::*,
    sample::{select, subsequence},
    test_runner::RngSeed,
};

use super::*;

/// Few values, so that the two sides often agree.
fn one_of(values: Value) -> BoxedStrategy<Value> {
    select(values.as_array().unwrap().clone()).boxed()
}

fn object<const N: usize>(fields: [(&'static str, BoxedStrategy<Value>); N]) -> BoxedStrategy<Value> {
    let members = fields.map(|(name, value)| option::of(value.prop_map(move |value| (name, value))));
    members.to_vec().prop_map(|members| members.into_iter().flatten().collect()).boxed()
}

fn networks() -> BoxedStrategy<Value> {
    let element = |(value, mut element): (&str, Value)| {
        element["value"] = value.into();
        element
    };
    btree_map(select(vec!["1", "1Ki", "1024"]), object([("name", one_of(json!(["a", "b"])))]), 0..3)
        .prop_map(move |elements| elements.into_iter().map(element).collect::<Vec<_>>())
        .prop_shuffle()
        .prop_map(Value::from)
        .boxed()
}

fn machine() -> BoxedStrategy<Value> {
    let flag = || one_of(json!([true, false]));
    let label = || one_of(json!(["", "x"]));
    let settings = object([
        ("tier", one_of(json!(["db-a", "db-b"]))),
        ("edition", one_of(json!(["Basic", "Plus"]))),
        ("disk", one_of(json!([0, 10, 20]))),
        ("autoResize", flag()),
        ("backups", flag()),
        ("backupHour", one_of(json!([0, 3]))),
        ("labels", object([("a", label()), ("b.c", label())])),
        ("networks", networks()),
        ("projects", one_of(json!([[], ["a"], ["a", "b"], ["b", "a"]]))),
        ("steps", networks()),
    ]);
    object([
        ("region", one_of(json!(["a", "b"]))),
        ("quota", one_of(json!(["0", "1Ki", "1024"]))),
        ("settings", settings),
    ])
}

fn case() -> impl Strategy<Value = Case> {
    let removable =
        vec!["quota", "settings.backups", "settings.labels[a]", "settings.networks", "settings.projects"];
    (machine(), option::of(machine()), machine(), subsequence(removable, 0..=5)).prop_map(
        |(desired, initial, observed, held)| Case {
            initial,
            ..Case::new(desired, observed).once_held(&held)
        },
    )
}

fn keeps(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            let gained_a_list =
                after.iter().any(|(name, value)| !before.contains_key(name) && holds_a_list(value));
            !gained_a_list
                && before.iter().all(|(name, value)| after.get(name).is_some_and(|after| keeps(value, after)))
        }
        (Value::Array(before), Value::Array(after)) => {
            before.len() == after.len()
                && before.iter().zip(after).all(|(before, after)| keeps(before, after))
        }
        _ => before == after,
    }
}

fn holds_a_list(value: &Value) -> bool {
    value.is_array() || value.as_object().is_some_and(|members| members.values().any(holds_a_list))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn late_init_is_idempotent(case in case()) {
        let filled = Case { desired: case.filled(), ..case };
        prop_assert_eq!(filled.compare().late_init(), (filled.desired.clone(), vec![]));
    }

    #[test]
    fn late_init_keeps_every_set_value_and_every_list_length(case in case()) {
        prop_assert!(keeps(&case.desired, &case.filled()));
    }

    #[test]
    fn late_init_leaves_the_diff_as_it_was(case in case()) {
        let filled = Case { desired: case.filled(), ..case.clone() };
        prop_assert_eq!(filled.compare().diff(), case.compare().diff());
    }

    #[test]
    fn applying_the_possible_changes_leaves_only_the_impossible_ones(mut case in case()) {
        let is_possible = |change: &&Change| change.impact != Impact::Impossible;
        let patch = merge_patch(case.compare().diff().iter().filter(is_possible));
        json_patch::merge(&mut case.observed, &patch);
        prop_assert_eq!(case.compare().diff().iter().filter(is_possible).count(), 0);
    }
}
