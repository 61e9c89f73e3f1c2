//! Frameworks, dumps and a pooler as a confined Owner, before and after a rotation.

use std::{fs, process::Command};

use rig::{Process, Signal, eventually, free_address, installed, output, run_with_input, scratch_dir, tools};
use serde_json::json;

use super::{HERE, Secret, from_example, java, with_only};
use crate::{
    access::look_at,
    database_users::{
        Site, access, assert_work_throughout,
        rotation::{rotate, rotating, until_refused},
    },
    manual::read,
    support::{MYSQL, POSTGRES, assert_has, query},
};

crate::on_both_engines!(django_migrates_and_goes_back);

/// These stand in the manual.
const WITHOUT_EXTENSIONS: &str = "--exclude-extension=*";
const WHOLE_MYSQL_DUMP: &str =
    "--single-transaction --no-tablespaces --set-gtid-purged=OFF --routines --events";

fn django_migrates_and_goes_back(version: &str) {
    let site = Site::unpolled(version);
    let (owner, web) =
        (site.user("app", rotating("0s", true)), site.user("web", access(&[("orders", "ReadWrite")])));
    let django = |secret: Secret, arguments: &str| {
        let mut python = with_only(&secret, installed("django").join("python"));
        output(python.arg(format!("{HERE}/django_site.py")).args(arguments.split(' ')))
    };
    django(owner.data(), "migrate auth 0005");
    rotate(&owner, "1");
    assert_has(django(owner.data(), "migrate"), "Applying auth.0006");
    django(web.data(), "createsuperuser --noinput --username=jo --email=jo@example.com");
    assert_has(django(owner.data(), "inspectdb"), "class AuthUser(");
    rotate(&owner, "2");
    assert_eq!(query(&owner.data(), "SELECT username FROM auth_user").unwrap(), "jo");
    django(owner.data(), "flush --noinput");
    assert_has(django(owner.data(), "migrate contenttypes zero"), "Unapplying auth.0001");
}

#[test]
fn flyway_migrates_and_cleans() {
    let site = Site::unpolled(POSTGRES);
    let mut fields = rotating("0s", true);
    fields["instanceRef"] = json!({"name": "db"});
    let (owner, folder) =
        (from_example(&site.world, "User", "on-postgres", fields), scratch_dir("migrations"));
    owner.ready();
    let migrate = |more: &[&str]| {
        output(java(&owner.data(), "Migrate.java", &["jdbc", "flyway"]).arg(&folder).args(more))
    };
    let first = r#"CREATE EXTENSION citext; CREATE TABLE people (id serial, mail citext); ALTER TABLE people OWNER TO "on-postgres""#;
    fs::write(folder.join("V1__people.sql"), first).unwrap();
    assert_eq!(migrate(&[]), "1\n");
    rotate(&owner, "1");
    fs::write(
        folder.join("V2__log.sql"),
        "ALTER TABLE people ADD age int; CREATE VIEW audit.log AS TABLE people",
    )
    .unwrap();
    assert_eq!(migrate(&[]), "1\n");
    assert_eq!(migrate(&["clean"]), "2\n");
}

fn by_uri(secret: &Secret, program: &str) -> Command {
    let mut command = with_only(secret, tools().join(program));
    command.arg("--dbname").arg(&secret["uri"]);
    command
}

#[test]
fn an_owner_restores_its_own_dump_and_a_reader_takes_a_whole_one() {
    let site = Site::unpolled(POSTGRES);
    let database = site.instance.sibling("Database", "orders");
    database.set(json!({"extensions": ["citext"]})).ready();
    let (owner, file) = (site.user("app", rotating("0s", true)), scratch_dir("dump").join("orders"));
    let data = "CREATE SCHEMA s; CREATE TABLE s.people (id serial, mail citext); INSERT INTO s.people (mail) VALUES ('Jo');
                SELECT lo_from_bytea(7, 'scan')";
    query(&owner.data(), data).unwrap();
    assert!(!output(&mut by_uri(&owner.data(), "pg_dump")).contains("stowage"), "its dump restores anywhere");

    let reader = site.user("reader", access(&[("orders", "ReadOnly")]));
    for (turn, dumper) in [&owner, &reader, &owner].into_iter().enumerate() {
        // Only root can install this one.
        let has_roots_extension = turn == 2;
        if has_roots_extension {
            database.set(json!({"extensions": ["citext", "pg_buffercache"]})).ready();
            look_at(&owner).ready();
        }
        let flags = has_roots_extension.then_some(WITHOUT_EXTENSIONS);
        output(by_uri(&dumper.data(), "pg_dump").args(["--format=custom", "--file"]).arg(&file).args(flags));
        rotate(&owner, &turn.to_string());
        query(&owner.data(), "DELETE FROM s.people; SELECT lo_put(7, 0, 'lost')").unwrap();
        output(by_uri(&owner.data(), "pg_restore").args(["--clean", "--single-transaction"]).arg(&file));
        let rows =
            query(&reader.data(), "SELECT id, encode(lo_get(7), 'escape') FROM s.people WHERE mail = 'jo'");
        assert_eq!(rows.unwrap(), "1|scan");
    }
    assert_has(read("docs/database-users.md").replace('\'', ""), WITHOUT_EXTENSIONS);
}

#[test]
fn mysqldump_is_whole_as_an_owner_and_does_not_pass_for_whole_as_a_reader() {
    let site = Site::unpolled(MYSQL);
    site.instance.set(json!({"settings": {"databaseFlags": [{"name": "log_bin_trust_function_creators", "value": "on"}]}})).ready();
    let (owner, reader) =
        (site.user("app", rotating("0s", true)), site.user("backup", access(&[("orders", "ReadOnly")])));
    let objects = "CREATE TABLE t (n INT); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT n FROM t;
        CREATE TRIGGER twice BEFORE INSERT ON t FOR EACH ROW SET new.n = 2 * new.n; CREATE PROCEDURE p() INSERT INTO t VALUES (2);
        CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM t";
    query(&owner.data(), objects).unwrap();
    let dump = |secret: Secret, flags: &str| {
        let mut mysqldump = with_only(&secret, tools().join("mysqldump"));
        mysqldump.env("MYSQL_PWD", &secret["password"]).args([
            "--no-defaults",
            "-h",
            &secret["endpoint"],
            "-u",
            &secret["username"],
        ]);
        run_with_input(mysqldump.args(flags.split_whitespace()).arg(&secret["database"]), "")
    };
    assert_has(dump(reader.data(), "").unwrap_err(), "LOCK TABLES");
    let whole = dump(owner.data(), WHOLE_MYSQL_DUMP).unwrap();
    rotate(&owner, "1");
    query(&owner.data(), &format!("DROP VIEW v; DROP TABLE t; DROP PROCEDURE p; DROP EVENT e;\n{whole}"))
        .unwrap();
    assert_eq!(query(&owner.data(), "CALL p; DROP EVENT e; SELECT sum(n) FROM v").unwrap(), "5");
    assert_has(read("docs/database-users.md"), WHOLE_MYSQL_DUMP);
}

#[test]
fn pgbouncer_in_front_goes_on_through_rotations() {
    let site = Site::unpolled(POSTGRES);
    let (owner, address) = (site.user("app", rotating("1h", true)), free_address());
    query(&owner.data(), "CREATE SCHEMA s; CREATE TABLE s.t (n int); ALTER ROLE app SET search_path = s")
        .unwrap();
    let config = scratch_dir("pgbouncer").join("pgbouncer.ini");
    let configure = || {
        let secret = owner.data();
        let [host, user, password] = ["endpoint", "username", "password"].map(|key| &secret[key]);
        // It refuses to run as root.
        let run_as = if output(Command::new("id").arg("-u")).trim() == "0" { "user = nobody" } else { "" };
        let text = format!(
            "[databases]\norders = host={host} user={user} password={password}\n[pgbouncer]\n{run_as}\nauth_type = any\n\
             listen_addr = {}\nlisten_port = {}\nunix_socket_dir =\nserver_tls_sslmode = require\n\
             pool_mode = transaction\nserver_reset_query_always = 1\n",
            address.ip(),
            address.port()
        );
        fs::write(&config, text).unwrap();
    };
    configure();
    let root = installed("pgbouncer").with_file_name("usr");
    let mut pgbouncer = Command::new(root.join("sbin/pgbouncer"));
    pgbouncer
        .env("LD_LIBRARY_PATH", root.join(format!("lib/{}-linux-gnu", std::env::consts::ARCH)))
        .arg(&config);
    let pgbouncer = Process::spawn(pgbouncer);
    let pooled = [
        ("endpoint", address.ip().to_string()),
        ("port", address.port().to_string()),
        ("database", "orders".into()),
    ];
    let pooled: Secret = pooled.into_iter().map(|(key, value)| (key.into(), value)).collect();
    pgbouncer.await_ready(|| query(&pooled, "SELECT 1"));

    let work = "BEGIN; INSERT INTO t VALUES (1); CREATE TEMPORARY TABLE x (); ROLLBACK; SELECT current_user";
    assert_work_throughout(&pooled, work, || {
        for request in ["1", "2"] {
            let old = owner.data();
            rotate(owner.set(json!({"rotation": {"overlap": "1h"}})), request);
            configure();
            pgbouncer.signal(Signal::HUP);
            let login = owner.data()["username"].clone();
            eventually("the other login", || {
                query(&pooled, "SELECT session_user").ok().filter(|it| *it == login).ok_or(())
            });
            owner.set(json!({"rotation": {"overlap": "0s"}}));
            until_refused(&old);
        }
    });
}
