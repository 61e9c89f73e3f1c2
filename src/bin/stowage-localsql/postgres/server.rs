//! One instance's PostgreSQL. It is known by whether it answers, never by a process id, so a server that
//! has outlived an earlier run of this program is simply taken up again.

use std::{
    fs::{self, File},
    path::PathBuf,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::bail;

use super::{ADMIN, OWNER, PORT, Postgres, finish, sql};
use crate::state::Instance;

/// A standby does not run with less of these than its primary has.
const INHERITED_FLAGS: [&str; 5] = [
    "max_connections",
    "max_worker_processes",
    "max_wal_senders",
    "max_prepared_transactions",
    "max_locks_per_transaction",
];

pub struct Server<'a> {
    postgres: &'a Postgres,
    instance: &'a Instance,
    data: PathBuf,
}

fn flags_of(instance: &Instance) -> impl Iterator<Item = (&str, &str)> {
    let flags = instance.resource["settings"]["databaseFlags"].as_array().into_iter().flatten();
    flags.filter_map(|flag| Some((flag["name"].as_str()?, flag["value"].as_str().unwrap_or_default())))
}

impl<'a> Server<'a> {
    pub fn new(postgres: &'a Postgres, instance: &'a Instance) -> Self {
        Self { postgres, instance, data: postgres.instances.join(&instance.folder) }
    }

    fn client(&self, program: &str, server: &Instance) -> Command {
        let mut client = self.postgres.command(program);
        client
            .env("PGHOST", server.address.to_string())
            .env("PGPORT", PORT.to_string())
            .env("PGCONNECT_TIMEOUT", "10");
        client.env("PGUSER", ADMIN).env("PGPASSWORD", &server.admin_password).env("PGSSLMODE", "disable");
        client.env("PGDATABASE", "postgres").env(
            "PGOPTIONS",
            "-c default_transaction_read_only=off -c statement_timeout=0 -c search_path=pg_catalog",
        );
        client
    }

    /// Statements go by standard input, and a terse error does not quote them: they may hold a password.
    pub fn run(&self, statements: &str) -> anyhow::Result<String> {
        let flags = [
            "--no-psqlrc",
            "--quiet",
            "--tuples-only",
            "--no-align",
            "--set=ON_ERROR_STOP=1",
            "--set=VERBOSITY=terse",
        ];
        finish(self.client("psql", self.instance).args(flags), statements)
    }

    fn is_listening(&self) -> bool {
        std::net::TcpStream::connect((self.instance.address, PORT)).is_ok()
    }

    pub fn converge(&self, primary: Option<&Instance>) -> anyhow::Result<()> {
        if !self.data.exists() {
            self.initialize(primary)?;
        }
        // First, since a standby does not restart without the flags that it had from its primary.
        if primary.is_none() && self.data.join("standby.signal").exists() {
            self.start()?;
            self.run("SELECT pg_promote();")?;
        }
        if self.configure(primary)? || self.instance.is_stopped() {
            self.stop()?;
        }
        if self.instance.is_stopped() {
            return Ok(());
        }
        self.start()?;
        self.run("SELECT pg_reload_conf();").map(drop)
    }

    /// Builds the folder under another name, so that one which exists is whole.
    fn initialize(&self, primary: Option<&Instance>) -> anyhow::Result<()> {
        let draft = self.data.with_extension(crate::random_hex(4));
        if let Some(primary) = primary {
            let flags = ["--no-sync", "--checkpoint=fast", "--no-manifest", "--pgdata"];
            finish(self.client("pg_basebackup", primary).args(flags).arg(&draft), "")?;
            self.postgres.write(&draft.join("standby.signal"), "")?;
        } else {
            let password_file = draft.with_extension("password");
            self.postgres.write(&password_file, &self.instance.admin_password)?;
            let mut initdb = self.postgres.command("initdb");
            initdb.args([
                "--no-sync",
                "--encoding=UTF8",
                "--locale=C",
                "--auth=scram-sha-256",
                "--username",
                ADMIN,
            ]);
            finish(initdb.arg("--pwfile").arg(&password_file).arg(&draft), "")?;
        }
        fs::rename(draft, &self.data)?;
        self.remove_drafts();
        Ok(())
    }

    fn remove_drafts(&self) {
        let paths =
            self.postgres.instances.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for draft in paths.filter(|path| path.extension().is_some() && path.with_extension("") == self.data) {
            _ = fs::remove_dir_all(&draft).or_else(|_| fs::remove_file(&draft));
        }
    }

    /// Says whether a flag has changed that takes a restart.
    fn configure(&self, primary: Option<&Instance>) -> anyhow::Result<bool> {
        let (address, port) = (self.instance.address.to_string(), PORT.to_string());
        let upstream = primary
            .map(|it| format!("host={} port={PORT} user={ADMIN} password={}", it.address, it.admin_password));
        let fixed = [
            ("listen_addresses", address.as_str()),
            ("port", &port),
            ("unix_socket_directories", ""),
            ("ssl", "on"),
            ("shared_buffers", "16MB"),
            ("wal_keep_size", "128MB"),
            ("log_min_error_statement", "panic"),
            ("primary_conninfo", upstream.as_deref().unwrap_or_default()),
        ];
        let inherited =
            primary.into_iter().flat_map(flags_of).filter(|(name, _)| INHERITED_FLAGS.contains(name));
        let own = flags_of(self.instance).filter(|(name, _)| self.postgres.flags.contains_key(*name));
        let line = |(name, value)| format!("{name} = {}\n", sql::quoted(value));
        let config: String = fixed.into_iter().chain(inherited).chain(own).map(line).collect();
        let needing_restart = |config: &str| {
            let needs_it = |line: &&str| {
                line.split(' ').next().and_then(|name| self.postgres.flags.get(name)) == Some(&true)
            };
            config.lines().filter(needs_it).map(String::from).collect::<std::collections::BTreeSet<_>>()
        };
        let path = self.data.join("postgresql.conf");
        let must_restart =
            needing_restart(&fs::read_to_string(&path).unwrap_or_default()) != needing_restart(&config);
        let is_tls_optional = self.instance.text("/settings/ipConfiguration/sslMode").starts_with("ALLOW");
        let access = format!(
            "host all,replication {ADMIN} all scram-sha-256\n{} all all all scram-sha-256\n",
            if is_tls_optional { "host" } else { "hostssl" }
        );
        self.postgres.write(&self.data.join("pg_hba.conf"), &access)?;
        self.postgres.write(&self.data.join("server.crt"), &self.instance.tls_certificate)?;
        self.postgres.write(&self.data.join("server.key"), &self.instance.tls_key)?;
        self.postgres.write(&path, &config)?;
        Ok(must_restart)
    }

    fn start(&self) -> anyhow::Result<()> {
        let log = self.data.join("server.log");
        let mut child = None;
        if !self.is_listening() {
            self.postgres.write(&log, "")?;
            let mut postgres = self.postgres.command("postgres");
            postgres.arg("-D").arg(&self.data).stdin(Stdio::null()).stdout(Stdio::null());
            let mut server = postgres.stderr(File::options().append(true).open(&log)?).spawn()?;
            child = Some(thread::spawn(move || server.wait()));
        }
        for _ in 0..1200 {
            if self.is_listening() && self.run("").is_ok() {
                return Ok(());
            }
            if child.as_ref().is_some_and(|child| child.is_finished()) && !self.is_listening() {
                break;
            }
            thread::sleep(Duration::from_millis(50));
        }
        let log = fs::read_to_string(log).unwrap_or_default();
        let cause = log.lines().rev().find_map(|line| Some(line.split_once("FATAL:")?.1.trim()));
        bail!("PostgreSQL did not start: {}", cause.unwrap_or("see server.log in its folder"))
    }

    pub fn stop(&self) -> anyhow::Result<()> {
        if self.is_listening() {
            finish(
                self.postgres
                    .command("pg_ctl")
                    .args(["stop", "--mode=fast", "--wait", "--pgdata"])
                    .arg(&self.data),
                "",
            )?;
        }
        Ok(())
    }

    pub fn make_first_roles(&self) -> anyhow::Result<()> {
        if !self.run(&format!("SELECT 1 FROM pg_roles WHERE rolname = '{OWNER}';"))?.is_empty() {
            return Ok(());
        }
        let password = self.instance.root_password.as_deref().map_or("NULL".into(), sql::password);
        self.run(&format!(
            "BEGIN; CREATE ROLE {OWNER} CREATEDB CREATEROLE; ALTER DATABASE postgres OWNER TO {OWNER};
             CREATE ROLE postgres LOGIN CREATEDB CREATEROLE IN ROLE {OWNER} PASSWORD {password}; COMMIT;"
        ))
        .map(drop)
    }

    pub fn remove(&self) -> anyhow::Result<()> {
        self.stop()?;
        self.remove_drafts();
        if self.data.exists() {
            fs::remove_dir_all(&self.data)?;
        }
        Ok(())
    }
}
