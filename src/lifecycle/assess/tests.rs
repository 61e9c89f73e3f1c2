use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{Action::*, Write::*, *};
use crate::{
    api,
    engine::{Impact, digest},
    lifecycle::{Reason, State},
    tests::catalog,
};

static CATALOG: LazyLock<Catalog> = LazyLock::new(catalog);
const INSTANCE: &str = "DatabaseInstance";

/// With `parts` laid over one another.
fn resource(kind: &str, parts: &[&Value]) -> Resource {
    let name = CATALOG.kinds().iter().map(Kind::name).find(|it| it.kind == kind).unwrap();
    let mut object = json!({"apiVersion": name.api_version(), "kind": kind, "metadata": {"name": "a"}});
    parts.iter().for_each(|part| json_patch::merge(&mut object, part));
    api::parse("", &object).unwrap()
}

fn fields(fields: Value) -> Value {
    json!({"spec": {"forProvider": fields}})
}

fn seen(fields: Value) -> Value {
    json!({"status": {"atProvider": fields}})
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

/// `letters` are the initials of the policies.
fn policies(letters: &str) -> Value {
    let all = ["Observe", "Create", "Update", "Delete", "LateInitialize", "*"];
    json!({"spec": {"managementPolicies": all.iter().filter(|name| letters.contains(&name[..1])).collect::<Vec<_>>()}})
}

fn under(
    config: &Value,
    before: Option<&Resource>,
    after: Option<&Resource>,
    known: Knowledge,
) -> Assessment {
    let (config, kind) =
        (api::parse("", config).unwrap(), CATALOG.kind_of(after.or(before).unwrap()).unwrap());
    assess(&Situation::new(&CATALOG, kind, Some(&config), "default"), before, after, known)
}

fn change(hold: Option<Hold>) -> Change {
    let impact = if hold == Some(Hold::Impossible) { Impact::Impossible } else { Impact::InPlace };
    let path = format!("{hold:?}").as_str().into();
    Change { path, desired: None, observed: None, impact, destructive: false, exposes: false }
}

/// The controller's next step for a Bucket, with a change for each of `holds`. One that is absent and has a change
/// has been seen before.
fn action(letters: &str, is_terminating: bool, observation: &Observation, holds: &[Option<Hold>]) -> Action {
    let brake =
        json!({"spec": digest::short("{}", 12), "misses": {change(Some(Hold::Braked)).path.as_str(): 3}});
    let state = json!({
        "metadata": {"deletionTimestamp": is_terminating.then_some("2030-01-01T00:00:00Z")},
        "status": {
            "atProvider": observation.state().map(|_| json!({})),
            "lastSeen": (!holds.is_empty()).then(|| json!({"holdsData": true})),
            "brake": brake,
        },
    });
    let bucket = resource("Bucket", &[&policies(letters), &state]);
    let diff: Vec<_> = holds.iter().copied().map(change).collect();
    without_words(
        under(&json!({}), Some(&bucket), Some(&bucket), Knowledge::Observed { observation, diff: &diff })
            .action,
    )
}

fn without_words(action: Action) -> Action {
    match action {
        Halt(error) => Halt(error.reason.because("")),
        Obstructed(error) => obstructed(error.reason),
        other => other,
    }
}

fn obstructed(reason: Reason) -> Action {
    Obstructed(reason.because(""))
}

fn present() -> Observation {
    Observation::Present(State::default())
}

fn with_chore() -> Observation {
    Observation::Present(State { chores: vec!["mark it".into()], ..State::default() })
}

#[test]
fn each_policy_set_does_what_crossplanes_does() {
    for (sets, expected) in [
        ("* OCUDL OCUD", [Write(Create), Write(Update), Write(Delete)]),
        ("OCUL OCU", [Write(Create), Write(Update), Release]),
        ("OCDL OCD", [Write(Create), Leave, Write(Delete)]),
        ("OCL OC", [Write(Create), Leave, Release]),
        ("OUL OU", [MayNotCreate, Write(Update), Release]),
        ("OD", [MayNotCreate, Leave, Write(Delete)]),
        ("OL O", [MayNotCreate, Leave, Release]),
    ] {
        for set in sets.split(' ') {
            let absent = action(set, false, &Observation::Absent, &[]);
            let drifted = action(set, false, &present(), &[None]);
            let deleted = action(set, true, &present(), &[]);
            assert_eq!([absent, drifted, deleted], expected, "{set}");
        }
    }
}

#[test]
fn a_role_mismatch_stops_chores_and_changes_alike() {
    let replica = resource(INSTANCE, &[&seen(json!({"masterInstanceName": "other"}))]);
    let known = Knowledge::Observed { observation: &with_chore(), diff: &[change(None)] };
    let assessment = under(&json!({}), Some(&replica), Some(&replica), known);
    assert_eq!(without_words(assessment.action), obstructed(Reason::InvalidSpec));
}

#[test]
fn a_running_create_holds_the_finalizer_before_anything_shows() {
    assert_eq!(action("*", true, &Observation::Busy(None), &[]), Wait);
}

#[test]
fn each_observation_and_diff_has_its_action() {
    let (send, impossible, braked) = (None, Some(Hold::Impossible), Some(Hold::Braked));
    let (partial, busy) =
        (|| Observation::Partial(State::default()), || Observation::Busy(Some(State::default())));
    let absent = || Observation::Absent;
    for (case, policies, is_terminating, observation, holds, expected) in [
        ("in sync", "*", false, present(), &[][..], Leave),
        ("half made", "*", false, partial(), &[send], Write(Create)),
        ("half made by someone else", "OU", false, partial(), &[send], Write(Update)),
        ("half made, and deleted", "*", true, partial(), &[], Write(Delete)),
        ("edited during an operation", "*", false, busy(), &[send], Wait),
        ("deleted during an operation", "*", true, busy(), &[], Wait),
        ("let go during an operation", "OCU", true, busy(), &[], Release),
        ("a chore", "*", false, with_chore(), &[], Write(Update)),
        ("a chore that may not be done", "OC", false, with_chore(), &[], Leave),
        ("an impossible change beside another", "*", false, present(), &[impossible, send], Write(Update)),
        ("an impossible change alone", "*", false, present(), &[impossible], obstructed(Reason::InvalidSpec)),
        ("a change that did not take", "*", false, present(), &[braked], obstructed(Reason::NotConverging)),
        ("an impossible change, only observed", "O", false, present(), &[impossible], Leave),
        ("deleted with an edit waiting", "*", true, present(), &[send], Write(DeleteOrElseUpdate)),
        ("the same, without updates", "OD", true, present(), &[send], Write(Delete)),
        ("deleted with an impossible change", "*", true, present(), &[impossible], Write(Delete)),
        ("gone, and halted", "*", false, absent(), &[impossible], Halt(Reason::Vanished.because(""))),
        ("halted, and deleted", "*", true, absent(), &[impossible], Release),
        ("deleted and kept, with guests to revoke", "OU", true, with_chore(), &[], Write(Update)),
        ("deleted and gone", "*", true, absent(), &[], Release),
    ] {
        assert_eq!(action(policies, is_terminating, &observation, holds), expected, "{case}");
    }
}

/// Each finding in a few words, such as "old OverLimit" or "unsure chore, loses data".
fn gist(assessment: &Assessment) -> String {
    let of_finding = |finding: &Finding| {
        let what = match &finding.remark {
            Remark::Refusal(error) => error.reason.name(),
            Remark::Chore(_) => "chore",
            Remark::Warning(_) => "warning",
        };
        let words = [
            (!finding.is_new, "old "),
            (finding.unless.is_some(), "unsure "),
            (true, what),
            (finding.loses_data, ", loses data"),
        ];
        words.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect::<String>()
    };
    assessment.findings.iter().map(of_finding).collect::<Vec<_>>().join("; ")
}

fn limited() -> Value {
    json!({"limits": [{"kind": "Bucket", "path": "quotas.maxObjects", "max": 10}]})
}

fn quota(objects: u8) -> Value {
    json!({"quotas": {"maxObjects": objects}})
}

#[test]
fn a_create_is_refused_for_certain_only_if_the_object_cannot_exist() {
    let (nothing, no_tier) = (json!({}), fields(json!({"databaseVersion": "POSTGRES_17"})));
    let (named, paused) =
        (annotated("crossplane.io/external-name", "old"), annotated("crossplane.io/paused", "true"));
    let (large, promoted) = (fields(quota(11)), fields(json!({"masterInstanceName": "b", "promote": true})));
    let selecting = fields(json!({"masterInstanceSelector": {"matchLabels": {"a": "b"}}}));
    let foreign = fields(json!({"instance": format!("db-{}", "0".repeat(24))}));
    let (plain, mut lasting) = (limited(), limited());
    lasting["controlPlaneId"] = "prod".into();
    for (kind, parts, config, by_files, by_status) in [
        (INSTANCE, [&no_tier, &nothing], &plain, "InvalidSpec", "InvalidSpec"),
        (INSTANCE, [&no_tier, &nothing], &lasting, "InvalidSpec", "InvalidSpec"),
        (INSTANCE, [&no_tier, &named], &plain, "unsure InvalidSpec", "unsure InvalidSpec"),
        (INSTANCE, [&no_tier, &paused], &plain, "unsure InvalidSpec", "unsure InvalidSpec"),
        (INSTANCE, [&no_tier, &policies("O")], &plain, "", ""),
        (INSTANCE, [&selecting, &nothing], &plain, "", ""),
        (INSTANCE, [&promoted, &nothing], &plain, "", "InvalidSpec"),
        (INSTANCE, [&promoted, &nothing], &lasting, "", ""),
        ("Database", [&foreign, &policies("O")], &plain, "NotAllowed", "NotAllowed"),
        ("Bucket", [&fields(quota(10)), &nothing], &plain, "", ""),
        ("Bucket", [&large, &nothing], &plain, "OverLimit", "OverLimit"),
        ("Bucket", [&large, &named], &plain, "unsure OverLimit", "unsure OverLimit"),
        ("Bucket", [&large, &nothing], &lasting, "OverLimit", "unsure OverLimit"),
    ] {
        let new = resource(kind, &parts);
        let found = [Knowledge::FilesOnly, Knowledge::OWN_STATUS]
            .map(|known| gist(&under(config, None, Some(&new), known)));
        assert_eq!(found, [by_files, by_status], "{parts:?} {config}");
    }
}

#[test]
fn a_finding_says_whether_the_edit_brings_it_in_and_whether_it_loses_data() {
    let (nothing, paused) = (json!({}), annotated("crossplane.io/paused", "true"));
    let (small, large, larger) = (fields(quota(5)), fields(quota(11)), fields(quota(12)));
    let (exists, gone) = (seen(quota(5)), json!({"status": {"lastSeen": {"holdsData": true}}}));
    let elsewhere = json!({"spec": {"providerConfigRef": {"kind": "ProviderConfig", "name": "other"}}});
    let (again, promote) =
        (annotated("stowage.crossplane.io/recreate", "1"), fields(json!({"promote": true})));
    let resumed = annotated("crossplane.io/paused", "false");
    for (kind, before, edit, expected) in [
        ("Bucket", [&exists, &small, &nothing], &large, "OverLimit"),
        ("Bucket", [&exists, &large, &nothing], &policies("OCU"), "old OverLimit"),
        ("Bucket", [&exists, &large, &nothing], &larger, "OverLimit"),
        ("Bucket", [&exists, &large, &nothing], &policies("O"), ""),
        ("Bucket", [&exists, &large, &paused], &resumed, "OverLimit"),
        ("Bucket", [&exists, &small, &nothing], &elsewhere, "unsure chore, loses data"),
        ("AccessKey", [&seen(json!({})), &nothing, &nothing], &elsewhere, "unsure chore"),
        ("Bucket", [&gone, &small, &nothing], &policies("OCU"), "old Vanished"),
        ("Bucket", [&gone, &small, &nothing], &elsewhere, "unsure chore"),
        ("Bucket", [&gone, &small, &nothing], &again, "warning"),
        (INSTANCE, [&seen(json!({})), &nothing, &nothing], &promote, "InvalidSpec"),
        (INSTANCE, [&seen(json!({})), &promote, &nothing], &policies("OCU"), "old InvalidSpec"),
    ] {
        let (old, new) = (resource(kind, &before), resource(kind, &[&before[..], &[edit]].concat()));
        let assessment = under(&limited(), Some(&old), Some(&new), Knowledge::OWN_STATUS);
        assert_eq!(gist(&assessment), expected, "{before:?} {edit}");
    }
}

#[test]
fn a_resource_that_is_dropped_takes_its_data_along_only_with_the_delete_policy() {
    let terminating = json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}});
    for (kind, part, action, findings) in [
        ("Bucket", policies("*"), Write(Delete), "warning, loses data; chore"),
        ("Bucket", policies("OCU"), Release, ""),
        ("Bucket", terminating, Write(Delete), "chore; old warning, loses data; chore"),
        ("AccessKey", policies("*"), Write(Delete), "warning"),
        (INSTANCE, seen(json!({"masterInstanceName": "b"})), Write(Delete), ""),
    ] {
        let assessment = under(&json!({}), Some(&resource(kind, &[&part])), None, Knowledge::OWN_STATUS);
        assert_eq!((gist(&assessment).as_str(), assessment.action), (findings, action), "{kind} {part}");
    }
}

#[test]
fn only_a_guest_that_could_make_a_grant_needs_a_host_that_can_revoke() {
    let (away, granted) = (json!({"metadata": {"namespace": "away"}}), json!({"status": {"lastSeen": {}}}));
    for (of_host, of_guest, status, is_admitted) in [
        ("*", "*", &json!({}), true),
        ("O", "*", &json!({}), false),
        ("OC", "OU", &json!({}), false),
        ("O", "O", &json!({}), true),
        ("O", "*", &granted, true),
    ] {
        let host = resource("Bucket", &[&policies(of_host)]);
        let guest = resource("BucketAccess", &[&policies(of_guest), &away, status]);
        let checked = check_new_guest(CATALOG.kind_of(&host).unwrap(), &host, "it", &guest);
        assert_eq!(checked.is_ok(), is_admitted, "{of_host} {of_guest} {status}");
    }
}
