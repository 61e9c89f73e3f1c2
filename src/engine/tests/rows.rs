//! One test for each row of the table in `docs/late-init.md`.

use super::*;

#[test]
fn an_unset_scalar_is_filled_and_its_parents_are_made() {
    let case = Case::new(json!({}), json!({"settings": {"tier": "db-a"}}));
    assert_eq!(case.compare().late_init(), (case.observed.clone(), vec!["settings.tier".into()]));
    assert_eq!(case.compare().diff(), []);
}

#[test]
fn false_zero_and_empty_are_opinions() {
    let case = Case::of_settings(
        json!({"autoResize": false, "backups": true, "backupHour": 0, "note": ""}),
        json!({"autoResize": true, "backups": true, "backupHour": 4, "note": "x"}),
    );
    assert_eq!(case.filled(), case.desired);
    let expected =
        ["settings.autoResize: true -> false", "settings.backupHour: 4 -> 0", r#"settings.note: "x" -> """#];
    assert_eq!(case.changes(), expected);
}

#[test]
fn a_value_that_the_server_omits_counts_as_its_default() {
    let defaults = json!({"autoResize": false, "backups": false, "disk": 0, "note": "", "edition": "Basic"});
    Case::of_settings(defaults, json!({})).assert_settled();
    assert_eq!(Case::of_settings(json!({"edition": "Plus"}), json!({})).changes().len(), 1);
}

#[test]
fn no_quota_is_not_a_quota_of_zero() {
    assert_eq!(Case::new(json!({"quota": "0"}), json!({})).changes(), [r#"quota: unset -> "0""#]);
}

#[test]
fn a_normaliser_sees_through_spellings() {
    Case::new(json!({"quota": "1Ki"}), json!({"quota": "1024"})).assert_settled();
}

#[test]
fn a_map_gains_the_keys_that_it_lacks() {
    let case = Case::of_settings(json!({"labels": {"a": "1"}}), json!({"labels": {"a": "1", "b.c": "2"}}));
    assert_eq!(case.compare().late_init(), (case.observed.clone(), vec!["settings.labels[b.c]".into()]));
    assert_eq!(case.compare().diff(), []);
}

#[test]
fn a_map_key_with_an_empty_value_is_still_sent() {
    let case = Case::of_settings(json!({"labels": {"a.b[c]": ""}}), json!({}));
    assert_eq!(merge_patch(&case.compare().diff()), case.desired);
}

#[test]
fn an_unset_list_is_never_filled() {
    let lists = json!({"networks": [{"value": "1"}], "projects": ["a"], "steps": [{"value": "1"}]});
    Case::of_settings(json!({}), lists).assert_settled();
}

#[test]
fn a_set_list_keeps_its_elements_and_replaces_the_observed_ones() {
    for desired in [json!([]), json!([{"value": "1"}]), json!([{"value": "3"}])] {
        let case = Case::of_settings(
            json!({"networks": desired}),
            json!({"networks": [{"value": "1"}, {"value": "2"}]}),
        );
        assert_eq!(case.filled(), case.desired);
        assert_eq!(merge_patch(&case.compare().diff()), case.desired);
    }
    Case::of_settings(json!({"networks": [], "projects": [], "steps": []}), json!({})).assert_settled();
}

#[test]
fn order_counts_only_where_it_has_meaning() {
    let (forward, backward) =
        (json!([{"value": "1"}, {"value": "2"}]), json!([{"value": "2"}, {"value": "1"}]));
    Case::of_settings(json!({"networks": forward}), json!({"networks": backward})).assert_settled();
    Case::of_settings(json!({"projects": ["a", "b"]}), json!({"projects": ["b", "a"]})).assert_settled();
    assert_eq!(Case::of_settings(json!({"steps": forward}), json!({"steps": backward})).changes().len(), 1);
}

#[test]
fn a_keyed_element_is_filled_from_its_twin() {
    let case = Case::of_settings(
        json!({"networks": [{"value": "1Ki"}]}),
        json!({"networks": [{"value": "7", "name": "other"}, {"value": "1024", "name": "office"}]}),
    );
    let filled = json!({"settings": {"networks": [{"value": "1Ki", "name": "office"}]}});
    assert_eq!(case.compare().late_init(), (filled.clone(), vec!["settings.networks[1Ki].name".into()]));
    assert_eq!(merge_patch(&case.compare().diff()), filled, "the name survives even without late-init");
}

#[test]
fn an_element_without_a_key_is_compared_whole() {
    let case = Case::of_settings(
        json!({"steps": [{"value": "1"}]}),
        json!({"steps": [{"value": "1", "name": "x"}]}),
    );
    assert_eq!(case.filled(), case.desired);
    assert_eq!(case.changes().len(), 1);
}

#[test]
fn fields_on_one_side_only_are_neither_filled_nor_compared() {
    Case::new(json!({"force": true}), json!({"replicaNames": ["r1"], "state": "RUNNABLE"})).assert_settled();
}

#[test]
fn what_the_server_moves_is_never_filled() {
    Case::of_settings(json!({}), json!({"disk": 20, "edition": "Plus"})).assert_settled();
}

#[test]
fn what_init_provider_holds_is_never_filled_or_removed() {
    let settings = json!({"tier": "db-a", "labels": {"a": "1"}});
    let case = Case::of_settings(json!({}), settings.clone()).once_held(&["settings.labels[a]"]);
    Case { initial: Some(json!({"settings": settings})), ..case }.assert_settled();
}

#[test]
fn a_value_that_the_schema_refuses_is_not_filled() {
    let labels = json!({"a": "", "b": "", "c": "", "d": ""});
    let case = Case::of_settings(json!({}), json!({"tier": "other", "labels": labels, "note": "x"}));
    assert_eq!(
        case.compare().late_init(),
        (json!({"settings": {"note": "x"}}), vec!["settings.note".into()])
    );
}

#[test]
fn the_disk_size_is_a_floor_only_while_it_resizes_itself() {
    let impacts = |desired, auto_resize| {
        let case =
            Case::of_settings(json!({"disk": desired}), json!({"disk": 20, "autoResize": auto_resize}));
        case.compare().diff().iter().map(|change| change.impact).collect::<Vec<_>>()
    };
    assert_eq!(impacts(15, true), []);
    assert_eq!(impacts(15, false), [Impact::Impossible]);
    assert_eq!(impacts(25, true), [Impact::InPlace]);
}

#[test]
fn an_impossible_change_stands_beside_the_others() {
    let case = Case::new(
        json!({"region": "b", "settings": {"note": "new", "tier": "db-b"}}),
        json!({"region": "a", "settings": {"note": "old", "tier": "db-a"}}),
    );
    let impacts: Vec<_> = case.compare().diff().iter().map(|change| change.impact).collect();
    assert_eq!(impacts, [Impact::Impossible, Impact::InPlace, Impact::Restart]);
}

#[test]
fn a_field_behind_a_switch_that_is_off_means_nothing() {
    Case::of_settings(json!({"backups": false, "backupHour": 3}), json!({})).assert_settled();
    let switched_off = Case::of_settings(json!({}), json!({"backups": true, "backupHour": 3}))
        .once_held(&["settings.backups"]);
    assert_eq!(switched_off.filled(), switched_off.desired);
    assert_eq!(switched_off.changes(), ["settings.backups: true -> unset"]);
}

#[test]
fn what_left_the_spec_is_removed_and_forgotten_once_gone() {
    let held = json!({"quota": "1", "settings": {"labels": {"a": "1"}, "projects": ["p"], "note": "x"}});
    let paths = ["quota", "settings.labels[a]", "settings.projects"];
    let removed = Case::new(json!({"settings": {"note": "x"}}), held.clone()).once_held(&paths);
    assert_eq!(Case::new(held, json!({})).compare().managed_paths(), removed.managed);

    assert_eq!(removed.filled(), removed.desired);
    let patch = json!({"quota": null, "settings": {"labels": {"a": null}, "projects": null}});
    assert_eq!(merge_patch(&removed.compare().diff()), patch);
    assert_eq!(removed.compare().managed_paths(), removed.managed);

    let gone = Case { observed: json!({"settings": {"note": "x", "projects": []}}), ..removed };
    gone.assert_settled();
    assert_eq!(gone.compare().managed_paths(), BTreeSet::new());
}

#[test]
fn a_forged_record_cannot_clear_an_ordinary_scalar() {
    let case = Case::of_settings(json!({}), json!({"disk": 10})).once_held(&["settings.disk"]);
    case.assert_settled();
}

#[test]
fn an_exact_field_that_is_left_out_means_off() {
    let case = Case::of_settings(json!({}), json!({"public": true}));
    assert_eq!(
        (case.filled(), case.changes()),
        (case.desired.clone(), vec!["settings.public: true -> unset".into()])
    );
    Case::of_settings(json!({}), json!({"public": false})).assert_settled();
}
