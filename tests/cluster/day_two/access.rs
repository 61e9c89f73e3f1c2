//! `stowage access` lists exactly the credentials that work.

use std::collections::BTreeSet;

use rig::{Garage, S3};
use serde_json::{Value, json};

use super::{grant_fields, items, run_as_tenant};
use crate::{
    access::{ALLOWED, of},
    commands::run,
    database_users::{
        Secret, Site, access,
        rotation::{rotate, rotating, until_refused},
    },
    support::{Door, OWN, Object, World, assert_has, query},
};

crate::on_both_engines!(of_a_database_in_an_instance);

#[track_caller]
fn ask(world: &World, object: &Object) -> Value {
    let done = run(
        world,
        &["access", &format!("{}/{}", object.kind, object.name), "-n", &object.namespace, "-o", "json"],
        "",
    );
    assert_eq!(done.code, 0, "{}{}", done.out, done.err);
    done.out.parse().unwrap()
}

/// Each as `first name: right: resources`.
fn lines(list: &Value) -> BTreeSet<String> {
    let line = |it: &Value| {
        let resources =
            items(&it["resources"]).map(|it| format!("{} {}", text(&it["kind"]), text(&it["name"])));
        format!("{}: {}: {}", text(&it["names"][0]), text(&it["right"]), resources.collect::<String>())
    };
    items(list).map(line).collect()
}

fn names(answer: &Value) -> BTreeSet<String> {
    items(&answer["credentials"]).flat_map(|it| items(&it["names"])).map(|it| text(it).into()).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn of_a_bucket() {
    let (world, garage) = (World::unpolled(Door::InProcess), Garage::shared());
    let bucket = world.make("Bucket", "photos", json!({"website": {"enabled": true}}));
    let other = world.make("Bucket", "other", json!({}));
    bucket.annotate(ALLOWED, &*world.away.name).ready();
    let granted = |namespace, name: &str, bucket, permissions| {
        world.make_in(namespace, "AccessKey", &format!("{name}-key"), json!({}), json!({}));
        let fields = grant_fields(bucket, &format!("{name}-key"), permissions);
        let grant = world.make_in(namespace, "BucketAccess", name, fields, json!({}));
        grant.ready();
        grant.data()
    };
    let own = granted(&world.home, "own", &bucket, json!({"read": true, "write": true}));
    let guest = granted(&world.away, "guest", &bucket, json!({"read": true}));
    let mut elsewhere = granted(&world.home, "elsewhere", &other, json!({"read": true}));
    elsewhere.insert("BUCKET_NAME".into(), own["BUCKET_NAME"].clone());
    let by_hand = |body: Value| {
        let key = garage.post("CreateKey", &body).success();
        let id = bucket.get()["status"]["atProvider"]["id"].take();
        let permissions = json!({"read": true, "owner": true});
        garage
            .post(
                "AllowBucketKey",
                &json!({"bucketId": id, "accessKeyId": key["accessKeyId"], "permissions": permissions}),
            )
            .success();
        let mut secret = own.clone();
        secret.insert("AWS_ACCESS_KEY_ID".into(), text(&key["accessKeyId"]).into());
        secret.insert("AWS_SECRET_ACCESS_KEY".into(), text(&key["secretAccessKey"]).into());
        secret
    };
    let handmade = by_hand(json!({"name": "laptop\nKeys and logins: 0"}));
    let expired = by_hand(json!({"name": "old", "expiration": "2020-01-01T00:00:00Z"}));
    S3(own.clone()).put("a", "hello").unwrap();

    world.forget_calls();
    let (answer, id) = (ask(&world, &bucket), |secret: &Secret| secret["AWS_ACCESS_KEY_ID"].clone());
    let all = [&own, &guest, &elsewhere, &handmade, &expired];
    assert_eq!(
        names(&answer),
        all.into_iter().filter(|it| S3((*it).clone()).get("a").is_ok()).map(id).collect()
    );
    let expected = [
        (&own, "read,write: BucketAccess own"),
        (&guest, "read: BucketAccess guest"),
        (&handmade, "read,owner: "),
    ];
    assert_eq!(
        lines(&answer["credentials"]),
        expected.map(|(it, rest)| format!("{}: {rest}", id(it))).into()
    );
    assert_eq!(answer["ended"][0]["names"], json!([id(&expired)]));
    assert_eq!(answer["routes"][0]["field"], "website.enabled");
    assert_eq!(answer["consents"][0]["namespace"], world.away.name);
    assert!(world.garage.writes().is_empty());

    let shown = run(&world, &["access", "bucket/photos", "-n", &world.home.name], "").out;
    assert_has(&shown, r"(laptop\nKeys and logins: 0)");
    assert!(all.iter().all(|it| !shown.contains(&it["AWS_SECRET_ACCESS_KEY"])));
    let unmarked = crate::access::look_at(&bucket).get()["status"]["atProvider"]["unmarkedKeys"].take();
    assert_eq!(
        items(&unmarked).map(|it| text(it).into()).collect::<BTreeSet<_>>(),
        [id(&handmade), id(&expired)].into()
    );

    let partial = run_as_tenant(&world, &["access", "bucket/photos", "-n", &world.home.name]);
    assert_eq!(partial.code, 1);
    for part in
        ["/own", "website.enabled", "granted by hand is missing", "in other namespaces", "only a part"]
    {
        assert_has(&partial.out, part);
    }
    bucket.patch(json!({"spec": {"keepDeleted": "1h"}})).delete().until_gone();
    assert!(names(&ask(&world, &bucket)).contains(&id(&handmade)), "what is kept is still open to it");
    for wrong in ["photos", "user/app", "bucket/", "bucket/missing", "bucket/../secrets"] {
        assert_eq!(run(&world, &["access", wrong, "-n", &world.home.name], "").code, 2, "{wrong}");
    }
}

/// The logins among `secrets` that get into `orders`.
fn working<'a>(secrets: impl IntoIterator<Item = &'a Secret>) -> BTreeSet<String> {
    let works = |secret: &&Secret| {
        let mut secret = (*secret).clone();
        secret.insert("database".into(), "orders".into());
        query(&secret, "SELECT 1").is_ok()
    };
    secrets.into_iter().filter(works).map(|it| it["username"].clone()).collect()
}

/// Made by SQL, with a right to one table.
fn login_by_hand(site: &Site, name: &str, has_right: bool) -> Secret {
    let (create, connect) = match site.is_postgres {
        true => (
            format!("CREATE USER {name} PASSWORD 'Sw0-by-hand'"),
            format!("GRANT CONNECT ON DATABASE orders TO {name};"),
        ),
        false => (format!("CREATE USER {name} IDENTIFIED BY 'Sw0-by-hand'"), String::new()),
    };
    site.as_root("orders", &create);
    if has_right {
        site.as_root(
            "orders",
            &format!("{connect} CREATE TABLE of_{name} (n int); GRANT INSERT ON of_{name} TO {name}"),
        );
    }
    let mut secret = site.instance.data();
    secret.extend([("username".into(), name.into()), ("password".into(), "Sw0-by-hand".into())]);
    secret
}

fn of_a_database_in_an_instance(version: &str) {
    let site = Site::unpolled(version);
    let (world, instance) = (&site.world, &site.instance);
    let (app, outsider) =
        (site.user("app", rotating("1h", true)), site.user("outsider", access(&[("hr", "Owner")])));
    // On PostgreSQL, confining a later user leaves this one the way in that it had through `PUBLIC`.
    let (first, idle) = (app.data(), login_by_hand(&site, "idle", false));
    rotate(&app, "1");
    instance
        .annotate(ALLOWED, &*world.away.name)
        .set(json!({"settings": {"ipConfiguration": {"authorizedNetworks": [{"value": "127.0.0.0/8"}]}}}))
        .ready();
    let mut fields = access(&[("orders", "ReadOnly")]);
    json_patch::merge(&mut fields, &of(instance));
    let guest = world.make_in(&world.away, "User", "guest", fields, json!({}));
    guest.ready();
    let (root, orders) = (instance.data(), instance.sibling("Database", "orders"));
    let by_hand = [login_by_hand(&site, "handmade", true), idle, world.login_by_hand(instance, "console")];
    let all = [&[root.clone(), first, app.data(), outsider.data(), guest.data()], &by_hand[..]].concat();

    let answer = ask(world, &orders);
    assert_eq!(names(&answer), working(&all));
    let of_root = format!("{}: Administrator: DatabaseInstance db", root["username"]);
    let expected = [
        "app: Owner: User app",
        "console: Administrator: ",
        "guest: ReadOnly: User guest",
        "handmade: ReadWrite: ",
        &of_root,
    ];
    let expected = expected.into_iter().chain(site.is_postgres.then_some("idle: Connect: "));
    assert_eq!(lines(&answer["credentials"]), expected.map(String::from).collect());
    assert!(items(&answer["routes"]).any(|it| it["value"]["value"] == "127.0.0.0/8"), "{answer}");
    assert!(
        lines(&ask(world, instance)["credentials"]).iter().any(|it| it.starts_with("outsider: hr:Owner"))
    );

    let secret = guest.data();
    instance.annotate(ALLOWED, Value::Null);
    until_refused(&secret);
    instance.until("note the lock", |it| it["metadata"]["annotations"].to_string().contains("Locked"));
    let answer = ask(world, &orders);
    assert_eq!(names(&answer), working(&all));
    assert_eq!(
        (&answer["ended"][0]["names"], &answer["ended"][0]["ended"]),
        (&json!(["guest"]), &json!("locked"))
    );
}

#[test]
fn of_a_database_on_a_server_of_your_own() {
    let site = Site::unpolled(OWN);
    let (app, outsider) =
        (site.user("app", access(&[("orders", "Owner")])), site.user("outsider", access(&[("hr", "Owner")])));
    let by_hand = [login_by_hand(&site, "handmade", true), login_by_hand(&site, "idle", false)];
    let administrators = [site.instance.data(), site.world.postgres().secret_of("postgres")];
    // A superuser is held to no limit.
    site.world.postgres().sql("postgres", "ALTER ROLE postgres CONNECTION LIMIT 0");
    let answer = ask(&site.world, &site.instance.sibling("Database", "orders"));
    assert_eq!(names(&answer), working(&[[app.data(), outsider.data()], by_hand, administrators].concat()));
    let expected = [
        "app: Owner: User app",
        "handmade: ReadWrite: ",
        "postgres: Administrator: ",
        "stowage: Administrator: ",
    ];
    assert_eq!(lines(&answer["credentials"]), expected.map(String::from).into());
    assert_eq!(app.get()["status"]["atProvider"]["databases"], "orders:Owner");
}
