//! What `plan` and `Guard` say of keeping, restoring and moving.

use serde_json::{Value, json};

use super::{MOVE_TO, MOVED_FROM, Shop, annotated, filled_bucket};
use crate::{
    commands,
    function::{composite, fatal, run},
    grpc::serve,
    pull_requests::against::plan,
    support::{Door, Object, World, assert_has},
};

#[test]
fn plan_says_what_is_being_deleted_and_what_will_be_restored() {
    let world = World::keeping(Door::InProcess).with_sql_records(&[]);
    let shop = Shop::new(&world, &world.home, "shop");
    shop.apply().ready().fill_bucket();
    let plan = |shop: &Shop, flags: &[&str]| {
        commands::run(&world, &[&["plan", "-f", "FILE"], flags].concat(), &shop.yaml())
    };
    let assert_restores = |shop: &Shop| {
        for flags in [&[][..], &["--refresh"]] {
            let done = plan(shop, flags);
            for kind in ["Bucket", "DatabaseInstance", "Database"] {
                assert_has(&done.out, &format!("{} will be restored", shop.get(kind).name));
            }
            assert_eq!(done.code, 1, "{}{}", done.out, done.err);
        }
    };
    let moved = shop.continued(&world, &world.away, "next");
    assert_has(plan(&moved, &[]).out, "lacks consent");
    shop.consent_to(&world.away);
    assert_restores(&moved);

    let bucket = shop.get("Bucket");
    let finalizers = json!(["finalizer.managedresource.crossplane.io", "example.org/hold"]);
    bucket.patch(json!({"metadata": {"finalizers": finalizers}})).delete();
    ["it is being deleted", "kept until 20"]
        .iter()
        .for_each(|it| assert_has(plan(&shop, &["--refresh"]).out, it));
    bucket.patch(json!({"metadata": {"finalizers": [finalizers[0]]}})).until_gone();
    shop.objects().filter(|it| it.kind != "Bucket").for_each(|it| it.delete().until_gone());
    assert_restores(&shop);
    assert_restores(&moved);
}

fn bucket(namespace: &str, name: &str, mut extra: Value) -> String {
    let head = json!({"apiVersion": "garage.stowage.m.crossplane.io/v1beta1", "kind": "Bucket", "metadata": {"namespace": namespace, "name": name}});
    json_patch::merge(&mut extra, &head);
    format!("---\n{extra}\n")
}

#[test]
fn plan_against_tells_a_move_from_a_loss() {
    let kept = |time: &str| bucket("a", "photos", json!({"spec": {"keepDeleted": time}}));
    let (plain, consenting) =
        (bucket("a", "photos", json!({})), bucket("a", "photos", annotated(MOVE_TO, "b")));
    let heir = |namespace| bucket(namespace, "pictures", annotated(MOVED_FROM, "a/photos"));
    for (base, next, code, said) in [
        (&plain, String::new(), 2, "its data is kept until 20"),
        (&plain, kept("1d"), 2, "(destructive)"),
        (&kept("30d"), plain.clone(), 2, "(destructive)"),
        (&plain, kept("30d"), 1, "spec.keepDeleted"),
        (&plain, bucket("a", "pictures", json!({})), 2, "moved-from: a/photos"),
        (&plain, bucket("b", "photos", json!({})), 2, "moved-from: a/photos"),
        (&plain, heir("a"), 1, "its data goes to Bucket a/pictures"),
        (&plain, heir("b"), 2, "lacks consent"),
        (&consenting, heir("b"), 1, "Bucket b/pictures will be restored"),
    ] {
        let done = plan("--fail-on destructive", base, &next);
        assert_has(&done.out, said);
        assert_eq!(done.code, code, "{}", done.out);
    }
}

#[test]
fn guard_says_what_is_kept_and_restored_and_stops_a_shorter_time() {
    let (world, server) = (World::keeping(Door::InProcess), serve(&["--insecure"]));
    let (bucket, _) = filled_bucket(&world, "photos", json!({}));
    let mut composite = composite("ObjectStore", json!({}));
    composite["resource"]["metadata"]["namespace"] = world.home.name.clone().into();
    let state = |it: Option<Value>| it.map_or(json!({}), |it| json!({"it": {"resource": it}}));
    let request = |observed, desired| json!({"observed": {"composite": composite, "resources": state(observed)}, "desired": {"resources": state(desired)}});
    let guard = |request| run(&server, json!({"kind": "Guard"}), request);
    let manifest = |extra| Some(bucket.manifest(world.body("photos", json!({}), extra)));

    let dropped = guard(request(Some(bucket.get()), None));
    assert_has(fatal(&dropped).unwrap(), "deleted with its data");
    assert_has(dropped["results"].to_string(), "kept until 20");
    let shorter = guard(request(Some(bucket.get()), manifest(json!({"spec": {"keepDeleted": "1h"}}))));
    assert_has(fatal(&shorter).unwrap(), "spec.keepDeleted");

    bucket.delete().until_gone();
    let (mut again, record) =
        (request(None, manifest(json!({}))), bucket.record().as_ref().map(Object::get).unwrap());
    let wanted = guard(again.clone())["requirements"]["resources"].take();
    let (key, selector) =
        wanted.as_object().unwrap().iter().find(|(_, it)| it["kind"] == "DeletedResource").unwrap();
    assert_eq!(selector["matchLabels"]["labels"], record["metadata"]["labels"]);
    again["requiredResources"] = json!({key: {"items": [{"resource": record}]}});
    assert_has(guard(again.clone())["results"].to_string(), "will be restored");

    let heir = manifest(annotated(MOVED_FROM, format!("{}/photos", world.home.name)));
    let mut moved = request(None, heir);
    moved["observed"]["composite"]["resource"]["metadata"]["namespace"] = world.away.name.clone().into();
    moved["requiredResources"] = again["requiredResources"].take();
    assert_has(fatal(&guard(moved)).unwrap(), "lacks consent");
}
