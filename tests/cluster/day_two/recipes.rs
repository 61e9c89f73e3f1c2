//! The recipes of `examples/recipes`. Each container's script runs here, with the real programs and its pod's Secrets.

use std::{collections::BTreeMap, thread, time::Duration};

use rig::{Garage, Postgres, S3, Stowage, command, eventually, psql, run_with_input, scratch_dir};
use serde_json::{Value, json};

use super::items;
use crate::{
    keys::ROTATE,
    manual::{read, run_in_a_playground},
    support::{Object, assert_has, bare_cluster, crds, stowage},
};

/// What `make playground` starts, less Cloud SQL.
struct Kitchen {
    home: Object,
    server: Postgres,
    _provider: Stowage,
    _garage: Garage,
}

fn recipe(name: &str) -> String {
    read(&format!("examples/recipes/{name}.yaml"))
}

fn documents(manifests: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(manifests).unwrap()
}

impl Kitchen {
    fn start() -> Self {
        let (cluster, garage, server) = (bare_cluster(), Garage::start(), Postgres::start("servers"));
        cluster.install_crds(&crds());
        cluster.configure(&garage, &garage.admin.url, None);
        cluster.configure_own_server(&server);
        let mut provider = stowage();
        provider.args(["provider", "--insecure"]).env("KUBECONFIG", &cluster.kubeconfig);
        let home = Object { cluster, kind: "Namespace", namespace: "default".into(), name: "default".into() };
        let kitchen = Self { home, server, _provider: Stowage::start(provider), _garage: garage };
        ["storage", "postgres"]
            .into_iter()
            .for_each(|name| kitchen.apply(&read(&format!("examples/{name}.yaml"))));
        kitchen
    }

    fn apply(&self, manifests: &str) {
        self.home.cluster.kubectl_on(&["apply", "--validate=strict"], manifests).unwrap();
        for it in documents(manifests) {
            let ours = ["Bucket", "AccessKey", "BucketAccess", "Database", "User"]
                .into_iter()
                .find(|kind| it["kind"] == *kind);
            ours.map(|kind| self.home.sibling(kind, it["metadata"]["name"].as_str().unwrap()).ready());
        }
    }

    fn secret(&self, name: &str) -> BTreeMap<String, String> {
        self.home.sibling("Secret", name).data()
    }

    /// Applies the recipe, and runs its pod with `settings` in place of its own variables.
    fn cook(&self, name: &str, settings: &[&str]) -> Result<String, String> {
        self.apply(&recipe(name));
        let job = documents(&recipe(name)).pop().unwrap();
        let job = format!("{}/{}", job["kind"].as_str().unwrap(), job["metadata"]["name"].as_str().unwrap());
        let mut runner = command(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/recipes/run_job.py"));
        runner.env("KUBECONFIG", &self.home.cluster.kubeconfig).env("KUBECACHEDIR", scratch_dir("cache"));
        run_with_input(runner.arg(job).args(settings), "")
    }

    fn databases(&self) -> String {
        self.server.sql(
            "postgres",
            "SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_database WHERE datname ~ 'pr-'",
        )
    }
}

#[test]
fn a_bucket_is_backed_up_with_history_restored_and_cut_over() {
    let kitchen = Kitchen::start();
    let old = S3(kitchen.secret("gallery-s3"));
    let objects = [("kept", "one"), ("a folder/edited", "two"), ("deleted", "three")];
    objects.iter().for_each(|(key, text)| old.put(key, text).unwrap());
    kitchen.cook("bucket-backup", &[]).unwrap();
    // A run is named by its second.
    thread::sleep(Duration::from_secs(1));
    let before = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    old.delete("deleted").unwrap();
    for spoilt in ["TWO", "2wo"] {
        old.put("a folder/edited", spoilt).unwrap();
        kitchen.cook("bucket-backup", &[]).unwrap();
        thread::sleep(Duration::from_secs(1));
    }

    assert_has(kitchen.cook("bucket-restore", &["BEFORE=yesterday"]).unwrap_err(), "a time in UTC");
    kitchen.cook("bucket-restore", &[]).unwrap();
    assert_eq!(S3(kitchen.secret("photos-restore")).get("a folder/edited").unwrap(), "2wo");
    kitchen.cook("bucket-restore", &[&format!("BEFORE={before}")]).unwrap();
    let cut_over =
        recipe("bucket-restore").lines().find_map(|it| Some(it.strip_prefix("#   ")?.to_owned())).unwrap();
    run_with_input(
        command("sh").env("KUBECONFIG", &kitchen.home.cluster.kubeconfig).env("HOME", scratch_dir("home")),
        &cut_over,
    )
    .unwrap();
    eventually("the old bucket to close", || old.get("kept").err().ok_or(()));
    let new = S3(kitchen.secret("gallery-s3"));
    objects.iter().for_each(|(key, text)| assert_eq!(new.get(key).unwrap(), *text));
}

#[test]
fn a_database_is_dumped_restored_and_copied_to_staging() {
    let kitchen = Kitchen::start();
    let in_database = |secret: &str, statements: &str| psql(&kitchen.secret(secret), statements).unwrap();
    in_database(
        "wiki",
        "CREATE TABLE pages (id serial PRIMARY KEY, title citext); INSERT INTO pages (title) VALUES ('Home')",
    );
    kitchen.cook("database-dump", &[]).unwrap();
    assert_eq!(kitchen.cook("database-restore", &[]).unwrap(), "Home\n");
    in_database("wiki-restored", "DROP TABLE pages");
    assert_has(
        kitchen.cook("database-restore", &["CHECK=SELECT 1 FROM pages WHERE false"]).unwrap_err(),
        "no row",
    );

    kitchen.cook("staging", &[]).unwrap();
    in_database("wiki-staging", "UPDATE pages SET title = 'Test'");
    in_database("wiki", "INSERT INTO pages (title) VALUES ('News')");
    kitchen.cook("staging", &[]).unwrap();
    assert_eq!(in_database("wiki-staging", "SELECT title FROM pages ORDER BY id"), "Home\nNews");
}

#[test]
fn a_pull_requests_database_is_cleaned_up_and_reloader_is_told_of_each_secret() {
    let kitchen = Kitchen::start();
    let (cluster, of) = (kitchen.home.cluster, |number| recipe("pull-request").replace("NUMBER", number));
    for number in ["7", "8"] {
        kitchen.apply(&of(number));
        psql(&kitchen.secret(&format!("wiki-pr-{number}")), "CREATE TABLE t ()").unwrap();
    }
    cluster.kubectl_on(&["delete"], &of("7")).unwrap();
    kitchen.cook("pull-request-cleanup", &[]).unwrap();
    assert_eq!(kitchen.databases(), "wiki-pr-8");
    kitchen.cook("pull-request-cleanup", &["DAYS=0"]).unwrap();
    ["Database", "User"].into_iter().for_each(|kind| kitchen.home.sibling(kind, "wiki-pr-8").until_gone());
    assert_eq!((kitchen.databases(), kitchen.home.records()), (String::new(), Vec::new()));
    let as_the_job =
        ["auth", "can-i", "delete", "databases", "--as=system:serviceaccount:default:pull-request-cleanup"];
    rig::output(cluster.kubectl().args(as_the_job));

    kitchen.apply(&recipe("reloader"));
    let app = documents(&recipe("reloader")).remove(0);
    let watched =
        app["metadata"]["annotations"]["secret.reloader.stakater.com/reload"].as_str().unwrap().split(',');
    let used = items(&app["spec"]["template"]["spec"]["containers"][0]["envFrom"])
        .map(|it| &it["secretRef"]["name"]);
    assert_eq!(json!(Vec::from_iter(watched.clone())), json!(Vec::from_iter(used)));
    for (name, (kind, source)) in watched.zip([("User", "wiki"), ("AccessKey", "gallery")]) {
        let old = kitchen.secret(name);
        kitchen.home.sibling(kind, source).annotate(ROTATE, "1");
        eventually("the Secret to change", || Some(kitchen.secret(name)).filter(|new| *new != old).ok_or(()));
    }
}

#[test]
fn each_rehearsal_in_the_manual_ends_with_the_data() {
    let page = read("docs/backups.md");
    let printed = run_in_a_playground(&page);
    assert_eq!(printed.matches("still here").count(), page.matches("# still here").count(), "{printed}");
}

#[test]
fn the_manuals_team_is_offboarded() {
    let printed = run_in_a_playground(&read("docs/tenancy.md"));
    for part in
        ["BucketAccess shop/gallery-photos", "User shop/wiki", "Deleted from shop, and kept", "patched"]
    {
        assert_has(&printed, part);
    }
}
