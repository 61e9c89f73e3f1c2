//! Rights that have left the spec stay away, and those in it work.

use rig::eventually;
use serde_json::json;

use super::{look_at, lose_status, of};
use crate::{
    database_users::{Site, access, assert_denied, run},
    databases::signs_in,
    keys::ROTATE,
    recovery::{backup_of, copy},
    support::{POSTGRES, assert_has},
};

crate::on_both_engines!(a_user_whose_rights_were_removed_stays_without);

fn a_user_whose_rights_were_removed_stays_without(version: &str) {
    let site = Site::unpolled(version);
    let users = [
        site.user("confined", access(&[("orders", "Owner")])),
        site.user("with-roles", json!({"databaseRoles": ["cloudsqlsuperuser"]})),
    ];
    let assert_without_rights = || {
        for user in &users {
            user.ready();
            assert_denied(user, "orders", &["CREATE TABLE mine (n int)"]);
        }
    };
    backup_of(&site.world, "nightly", &site.instance).ready();
    users.iter().for_each(|user| _ = user.set(json!({"access": null, "databaseRoles": null})));
    assert_without_rights();

    let older = copy(&site.world, "older", json!({"backupRef": {"name": "nightly"}}));
    let name = older.external_name();
    users.iter().for_each(|user| drop(user.set(of(&older)).shows("/status/atProvider/instance", &*name)));
    assert_without_rights();

    for user in &users {
        site.world.edit_login_by_hand("DELETE", &user.data(), json!({}));
        lose_status(&site.world, user);
    }
    assert_without_rights();
}

#[test]
fn a_second_login_never_gets_more_than_a_first_that_has_been_confined() {
    let site = Site::unpolled(POSTGRES);
    let user = site.user("app", access(&[("orders", "Owner")]));
    user.set(json!({"access": null, "rotation": {"overlap": "1h"}})).ready();
    lose_status(&site.world, &user);
    user.ready();
    // As after a rebuild from Git, only the server remembers.
    user.annotate("stowage.crossplane.io/rights-from", json!(null)).annotate(ROTATE, "1");
    assert_has(user.fails_with("InvalidSpec"), "not confined");
    assert_eq!(site.user_names(), ["app", "postgres"]);
}

#[test]
fn a_user_with_roles_connects_though_no_confined_user_is_left() {
    let site = Site::unpolled(POSTGRES);
    site.user("confined", access(&[("orders", "Owner")])).delete().until_gone();
    let user = site.user("reader", json!({"databaseRoles": ["pg_read_all_data"]}));
    signs_in(&user);
    user.set(json!({"databaseRoles": ["pg_monitor"]})).ready();
    run(&user, "orders", "SELECT 1").unwrap();
    let iam = site.user("robot", json!({"type": "CLOUD_IAM_SERVICE_ACCOUNT"}));
    assert_eq!(
        site.as_root(
            "postgres",
            &format!("SELECT has_database_privilege('{}', 'orders', 'CONNECT')", iam.name)
        ),
        "t"
    );
}

#[test]
fn a_user_that_is_made_again_by_hand_gets_its_roles_again() {
    let site = Site::unpolled(POSTGRES);
    let user = site.user("reader", json!({"databaseRoles": ["pg_read_all_data"]}));
    site.world.edit_login_by_hand("DELETE", &user.data(), json!({}));
    site.world.login_by_hand(&site.instance, "reader");
    look_at(&user);
    eventually("its password", || run(&user, "orders", "SELECT 1"));
    user.ready();
    assert_denied(&user, "orders", &["CREATE TABLE mine (n int)"]);
}
