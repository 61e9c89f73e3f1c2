//! The steps that no rotation leads to: creates, given passwords, adoption, moves and stored records.

use jiff::Timestamp;
use serde_json::json;

use crate::{
    api::{self, Place},
    lifecycle::{
        Reason,
        credential::{state::Phase::*, *},
    },
};

fn value(text: &str) -> CredentialValue {
    CredentialValue::new(text.into(), "salt".into())
}

fn wish(offer: Offer) -> Wish {
    Wish {
        name: "password",
        field: "passwordSecretRef",
        offer,
        may_create: true,
        may_update: true,
        ..Wish::default()
    }
}

fn generated(staged: Option<&str>, published: Option<&str>) -> Wish {
    wish(Offer::Generated { staged: staged.map(value), published: published.map(value) })
}

fn present(clues: CredentialClues) -> Seen {
    Seen { object: Some(clues), ..Seen::default() }
}

fn in_words(next: &Next) -> &'static str {
    match next {
        Next::Nothing => "nothing",
        Next::Stage { warning: None, .. } => "stage",
        Next::Stage { warning: Some(_), .. } => "stage, and warn",
        Next::Set => "set",
        Next::Wait => "wait",
        Next::Withhold(_) => "withhold",
        Next::Publish { .. } => "publish",
    }
}

#[test]
fn each_state_and_sight_has_its_step() {
    let (a, fresh) = (|| value("a").id(), || InDoubt { newest: Some(value("fresh").id()) });
    let (newest_a, unknown) = (|| InDoubt { newest: Some(a()) }, || InDoubt { newest: None });
    let (given, published, none) =
        (|| wish(Offer::Given(value("a"))), || generated(None, Some("a")), || generated(None, None));
    let clues = CredentialClues::default();
    let (absent, adopted) = (Seen::default, || present(clues));
    let ours = || present(CredentialClues { is_made_by_provider: true, ..clues });
    let replied = |reply, operation| Seen { reply: Some(reply), operation, ..adopted() };
    let used =
        || replied(CredentialReply::RefusedAsUsed(Reason::InvalidSpec.because("used")), Operation::Idle);
    let with = |past, wish| Wish { past, ..wish };
    let frozen = |wish| Wish { may_update: false, ..wish };
    let (copy, renamed) = (|| SetElsewhere { is_namesake: true }, || SetElsewhere { is_namesake: false });
    for (case, before, wish, seen, after, next) in [
        ("a create needs a value", Unset, none(), absent(), fresh(), "stage"),
        ("a create's given value", Unset, given(), absent(), newest_a(), "nothing"),
        ("no create", Unset, Wish { may_create: false, ..none() }, absent(), Unset, "nothing"),
        (
            "a slow write",
            newest_a(),
            given(),
            replied(CredentialReply::Sent, Operation::Running),
            Sent(a()),
            "wait",
        ),
        ("it ends", Sent(a()), given(), adopted(), Settled(a()), "publish"),
        (
            "it fails",
            Sent(a()),
            given(),
            Seen { operation: Operation::Failed, ..adopted() },
            unknown(),
            "set",
        ),
        ("the newest is refused as used", newest_a(), given(), used(), Settled(a()), "publish"),
        ("another is", unknown(), published(), used(), fresh(), "stage, and warn"),
        ("an adopted object keeps its own", Unset, none(), adopted(), Unset, "nothing"),
        ("unless one is given", Unset, given(), adopted(), unknown(), "set"),
        (
            "which the user says that it has",
            Unset,
            with(Past::AlreadySet, given()),
            adopted(),
            Settled(a()),
            "publish",
        ),
        ("only observed", Unset, frozen(given()), adopted(), Unset, "publish"),
        (
            "a change without Update",
            Settled("b".into()),
            frozen(given()),
            adopted(),
            Settled("b".into()),
            "withhold",
        ),
        (
            "a create's lost reply without Update",
            newest_a(),
            frozen(generated(Some("a"), None)),
            Seen { has_just_been_created: true, ..adopted() },
            Settled(a()),
            "publish",
        ),
        (
            "a planted staged value",
            Settled(a()),
            generated(Some("planted"), Some("a")),
            adopted(),
            Settled(a()),
            "publish",
        ),
        ("a lost Secret", Settled(a()), none(), adopted(), fresh(), "stage, and warn"),
        ("a lost status too", Unset, with(Past::Generated, none()), adopted(), fresh(), "stage, and warn"),
        ("a rebuild finds ours", Unset, with(Past::MayBeRebuilt, none()), ours(), fresh(), "stage, and warn"),
        ("a rebuild finds another's", Unset, with(Past::MayBeRebuilt, none()), adopted(), Unset, "nothing"),
        (
            "a promoted replica",
            Unset,
            none(),
            present(CredentialClues { is_inherited: true, ..clues }),
            fresh(),
            "stage",
        ),
        (
            "a dropped login",
            Settled(a()),
            published(),
            present(CredentialClues { is_lost: true, ..clues }),
            unknown(),
            "set",
        ),
        ("a cut-over to our copy", copy(), published(), ours(), unknown(), "set"),
        ("a cut-over to another's", copy(), published(), adopted(), copy(), "withhold"),
        ("a move to another user", renamed(), published(), ours(), renamed(), "withhold"),
    ] {
        let before = State { phase: before, ..State::default() };
        let (state, got) = step(&before, &wish, &seen, value("fresh"), Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!((state.phase, in_words(&got)), (after, next), "{case}");
    }
    let before = State { phase: unknown(), ..State::default() };
    let refusal = step(&before, &given(), &used(), value("fresh"), Timestamp::UNIX_EPOCH).unwrap_err();
    assert!(
        refusal.message.starts_with("spec.forProvider.passwordSecretRef: used; it may be an older password")
    );
}

#[test]
fn records_of_earlier_releases_are_read() {
    let place = |parent: Option<&str>, name: &str| Place {
        backend: Some("acme".into()),
        parent: parent.map(Into::into),
        name: Some(name.into()),
    };
    let (user, instance, id) = (place(Some("db"), "a/b"), place(None, "db"), || "1f".to_owned());
    for (record, place, phase) in [
        (json!({"id": "1f", "pending": false}), &user, Settled(id())),
        (json!({"id": "1f", "pending": true, "setFor": "acme/db"}), &instance, Sent(id())),
        (json!({"id": "1f", "setFor": "acme/db/a/b", "overlapping": true}), &user, Overlapping(id())),
        (json!({"id": "1f", "setFor": "acme/db/a/b", "overlapping": false}), &user, Settled(id())),
        (json!({"id": "", "staged": "1f", "setFor": "acme/db/a/b"}), &user, InDoubt { newest: Some(id()) }),
        (json!({"id": "1f", "setFor": "acme/old/a/b"}), &user, SetElsewhere { is_namesake: true }),
        (json!({"id": "1f", "setFor": "acme/db/b"}), &user, SetElsewhere { is_namesake: false }),
        (json!({"id": "1f", "setFor": "other/db"}), &instance, SetElsewhere { is_namesake: false }),
    ] {
        let state = State::read(api::parse("", &record).ok(), place);
        assert_eq!(state.phase, phase, "{record}");
        if let Some(stored_again) = state.record(place) {
            assert_eq!(State::read(Some(stored_again), place), state, "{record}");
        }
    }
}

#[test]
fn an_overlap_ends_on_time_though_no_value_is_on_offer_any_more() {
    let (start, hour) = (Timestamp::UNIX_EPOCH, jiff::SignedDuration::from_hours(1));
    let published = Some(CredentialValue { turn: 3, published_at: Some(start), ..value("a") });
    let rotating =
        Wish { rotation: Some(Default::default()), ..wish(Offer::Generated { staged: None, published }) };
    let mut state = State { phase: Overlapping(value("a").id()), has_overlapped: true, retirement: None };
    for wish in [rotating, wish(Offer::None)] {
        state = step(&state, &wish, &present(Default::default()), value("fresh"), start).unwrap().0;
        assert_eq!(order(&state, &wish, start + hour / 2).task, None);
        let due = order(&state, &wish, start + hour);
        assert_eq!((due.task, due.turn), (Some(CredentialTask::RetireOthers), 3));
    }
}
