//! The limits of the two annotations that a move relies on.

use serde_json::json;

use super::{OldSecret, outside_writes, sql_world};
use crate::support::{Door, World, assert_has, condition, query};

#[test]
fn a_secret_is_taken_only_without_a_controller_and_only_by_the_resource_that_it_names() {
    let world = World::new(Door::InProcess);
    let [held, other] =
        ["held", "other"].map(|name| OldSecret::new(&world.home, name, "Opaque", json!({"a": "b"})));
    held.secret.annotate("stowage.crossplane.io/hand-over-to", "AccessKey/held");
    for old in [held, other.hand_over("Bucket/other")] {
        let (before, heir) = (old.secret.get(), format!("AccessKey/{}", old.secret.name));
        let key = world.make("AccessKey", &old.secret.name, json!({}));
        assert_has(key.fails_with("Conflict"), &format!("hand-over-to={heir}"));
        assert_eq!(old.secret.get(), before);

        let old = old.hand_over(&heir);
        key.ready();
        old.assert_intact();
        assert!(key.data().contains_key("AWS_SECRET_ACCESS_KEY"));
    }
}

#[test]
fn a_user_that_has_to_be_made_gets_its_password_whatever_the_annotation_says() {
    let world = sql_world(Door::InProcess);
    let instance = world.instance("db", json!({}));
    world.home.sibling("Secret", "given").apply(json!({"stringData": {"app": "app-s3cret"}}));
    let fields =
        json!({"instanceRef": {"name": instance.name}, "passwordSecretRef": {"name": "given", "key": "app"}});
    let vouched = json!({"metadata": {"annotations": {"stowage.crossplane.io/password": "already-set"}}});
    let user = world.make_with("User", "app", fields, vouched);
    user.ready();
    assert_eq!(query(&user.data(), "select current_user").as_deref(), Ok("app"));
}

#[test]
fn a_password_found_in_a_secret_is_not_set_and_one_given_after_first_sight_is() {
    let world = sql_world(Door::InProcess);
    let instance = world.instance("db", json!({}));
    let outside_name = instance.external_name();
    world.home.sibling("Secret", "given").apply(json!({"stringData": {"app": "next-s3cret"}}));
    for (name, data) in [("stale", json!({"password": "out-of-date"})), ("blank", json!({"password": ""}))] {
        world.sql().by_hand(
            "POST",
            &format!("/{outside_name}/users"),
            json!({"name": name, "password": "real"}),
        );
        OldSecret::new(&world.home, name, "Opaque", data).hand_over(&format!("User/{name}"));
        world.forget_calls();
        let vouched = json!({"metadata": {"annotations": {"stowage.crossplane.io/password": "already-set"}}});
        let user = world.make_with("User", name, json!({"instanceRef": {"name": instance.name}}), vouched);
        if name == "stale" {
            user.until("say so", |it| condition(it, "Ready").to_string().contains("does not sign in"));
        } else {
            user.ready();
        }
        world.await_reads(4);
        assert!(outside_writes(&world).is_empty());

        user.set(json!({"passwordSecretRef": {"name": "given", "key": "app"}})).ready();
        assert_eq!(user.data()["password"], "next-s3cret");
        assert_eq!(query(&user.data(), "select current_user").as_deref(), Ok(name));
    }
}
