//! The Secrets of `examples/apps.yaml`, each as the whole environment of a real program.

mod confined;

use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

use rig::{Garage, installed, output, run_with_input, scratch_dir, tools};
use serde_json::{Value, json};

use crate::{
    manual::read,
    support::{Door, MYSQL, Object, POSTGRES, World, assert_has},
};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/apps");

type Secret = BTreeMap<String, String>;

fn from_example(world: &World, kind: &'static str, name: &str, fields: Value) -> Object {
    let all: Vec<Value> = serde_saphyr::from_multiple(&read("examples/apps.yaml")).unwrap();
    let mut manifest =
        all.into_iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name).unwrap();
    let config = json!({"kind": world.config.kind, "name": world.config.name});
    json_patch::merge(&mut manifest, &json!({"spec": {"forProvider": fields, "providerConfigRef": config}}));
    world.home.sibling(kind, name).apply(manifest)
}

fn with_only(secret: &Secret, program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(secret)
        .env("HOME", scratch_dir("home"))
        .env("AWS_EC2_METADATA_DISABLED", "true");
    command
}

fn app(secret: &Secret, name: &str) -> Command {
    with_only(secret, installed("apps").join(name))
}

/// Runs a source file, with the jars of those sets.
fn java(secret: &Secret, source: &str, sets: &[&str]) -> Command {
    // With a file of its own, Java asks no name server, not even for this machine's name.
    let hosts = scratch_dir("java").join("hosts");
    fs::write(&hosts, "127.0.0.1 localhost\n").unwrap();
    let jars = std::env::join_paths(sets.iter().map(|set| installed(set).with_file_name("*"))).unwrap();
    let mut java = app(secret, "java");
    java.arg(format!("-Djdk.net.hosts.file={}", hosts.display()))
        .arg("-cp")
        .arg(jars)
        .arg(format!("{HERE}/{source}"));
    java
}

/// Its endpoint is a name. With an address, every SDK falls back on path style by itself.
fn s3_secret(world: &World) -> Secret {
    let endpoint = Garage::shared().s3_url.replace("127.0.0.1", "localhost");
    world.reconfigure(json!({"garage": {"s3Endpoint": endpoint}}));
    world.make("Bucket", "photos", json!({}));
    from_example(world, "AccessKey", "tools", json!({}));
    let grant = from_example(world, "BucketAccess", "tools", json!({}));
    grant.ready();
    let secret = grant.data();
    assert_has(&secret["AWS_ENDPOINT_URL"], "//localhost:");
    secret
}

#[test]
fn restic_and_rclone_need_only_the_secret() {
    let secret = s3_secret(&World::unpolled(Door::InProcess));
    let restic = |arguments: &[&str], input| {
        run_with_input(app(&secret, "restic").env("RESTIC_PASSWORD", "mine").args(arguments), input).unwrap()
    };
    restic(&["init"], "");
    restic(&["backup", "--stdin"], "kept");
    assert_eq!(restic(&["dump", "latest", "stdin"], ""), "kept");

    let rclone = |arguments: &[&str], input| {
        run_with_input(with_only(&secret, tools().join("rclone")).arg("--config=").args(arguments), input)
            .unwrap()
    };
    rclone(&["rcat", "bucket:note"], "copied");
    assert_eq!(rclone(&["cat", "bucket:note"], ""), "copied");
    assert_eq!(rclone(&["lsf", "bucket:"], ""), "note\nrestic/\n");
}

#[test]
fn the_aws_sdks_work_once_they_are_told_to_use_path_style() {
    let secret = s3_secret(&World::unpolled(Door::InProcess));
    let javascript = |options: Value| {
        let mut node = app(&secret, "node");
        node.env("NODE_PATH", installed("javascript-sdk").with_file_name("node_modules"));
        run_with_input(node.arg(format!("{HERE}/round_trip.cjs")).arg(options.to_string()), "")
    };
    assert_has(
        javascript(json!({})).unwrap_err(),
        &format!("no such host: {}.localhost", secret["BUCKET_NAME"]),
    );
    assert_eq!(javascript(json!({"forcePathStyle": true})).unwrap(), "hello\n");

    let python = "import os, boto3, botocore.config\n\
        s3 = boto3.client('s3', config=botocore.config.Config(s3={'addressing_style': 'path'}))\n\
        print(s3.get_object(Bucket=os.environ['BUCKET_NAME'], Key='from-javascript')['Body'].read().decode())";
    assert_eq!(output(app(&secret, "python").args(["-c", python])), "hello\n");

    let by_link = "import os, boto3, urllib.request\n\
        wanted = {'Bucket': os.environ['BUCKET_NAME'], 'Key': 'from-javascript'}\n\
        print(urllib.request.urlopen(boto3.client('s3').generate_presigned_url('get_object', wanted)).read().decode())";
    assert_eq!(output(app(&secret, "python").args(["-c", by_link])), "hello\n");
}

/// `query` gives the database's name, if the connection is encrypted.
fn jdbc_and_sqlalchemy_connect(version: &str, user: &str, query: &str) {
    let world = World::unpolled(Door::InProcess).with_sql();
    world.home.sibling("Secret", "given").apply(json!({"stringData": {"key": "p@ss/w:rd#1&x +%41?"}}));
    let instance = world.instance_of(version, "shop", json!({}));
    world.child("Database", "orders", &instance, json!({}));
    let fields =
        json!({"instanceRef": {"name": "shop"}, "passwordSecretRef": {"name": "given", "key": "key"}});
    let user = from_example(&world, "User", user, fields);
    user.ready();
    let secret = user.data();

    assert_eq!(output(java(&secret, "Query.java", &["jdbc"]).arg(query)), "orders\n");

    let python = "import os, sys, sqlalchemy\n\
        print(sqlalchemy.create_engine(os.environ['SQLALCHEMY_URL']).connect().scalar(sqlalchemy.text(sys.argv[1])))";
    assert_eq!(output(app(&secret, "python").args(["-c", python, query])), "orders\n");
}

#[test]
fn jdbc_and_sqlalchemy_connect_to_postgres_over_tls() {
    let query = "SELECT current_database() FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl";
    jdbc_and_sqlalchemy_connect(POSTGRES, "on-postgres", query);
}

#[test]
fn jdbc_and_sqlalchemy_connect_to_mysql_over_tls() {
    let query = "SELECT database() FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher' AND variable_value != ''";
    jdbc_and_sqlalchemy_connect(MYSQL, "on-mysql", query);
}
