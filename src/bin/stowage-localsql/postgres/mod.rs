//! The PostgreSQL on `PATH`: its programs, its version, and the flags that it knows.

mod server;
pub mod sql;

use std::{
    collections::HashMap,
    fs::{self, Permissions},
    io::Write,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, bail};
use serde_json::Value;

pub use self::server::Server;
use crate::error::{Refusal, Result};

pub const PORT: u16 = 5432;
/// The real superuser, which only this program uses.
pub const ADMIN: &str = "cloudsqladmin";
/// What stands in for a superuser, and owns the databases.
pub const OWNER: &str = "cloudsqlsuperuser";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// The other text flags name files, commands or libraries, and would hand the machine to a caller.
const TEXT_FLAGS: [&str; 4] = ["timezone", "log_timezone", "datestyle", "search_path"];
const RESERVED_FLAGS: [&str; 6] =
    ["port", "ssl", "wal_level", "hot_standby", "password_encryption", "allow_system_table_mods"];

pub struct Postgres {
    pub major: u32,
    /// Such as `POSTGRES_17_6`.
    pub version: String,
    programs: PathBuf,
    instances: PathBuf,
    user: Option<u32>,
    /// Each flag that may be set, and whether it takes a restart.
    flags: HashMap<String, bool>,
}

impl Postgres {
    pub fn find(directory: &Path) -> anyhow::Result<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let program = std::env::split_paths(&path).find_map(|it| it.join("postgres").canonicalize().ok());
        let program =
            program.context("no `postgres` on PATH; on Debian it is in /usr/lib/postgresql/<version>/bin")?;
        let mut postgres = Self {
            programs: program.parent().context("`postgres` has no directory")?.into(),
            instances: directory.join("instances"),
            user: rustix::process::geteuid().is_root().then_some(NOBODY),
            major: 0,
            version: String::new(),
            flags: HashMap::new(),
        };
        fs::create_dir_all(&postgres.instances)?;
        fs::set_permissions(&postgres.instances, Permissions::from_mode(0o700))?;
        postgres.hand_over(&postgres.instances)?;
        // Checking a flag needs a configuration file, even an empty one.
        postgres.write(&postgres.instances.join("postgresql.conf"), "")?;
        let banner = finish(postgres.command("postgres").arg("--version"), "").with_context(|| {
            format!(
                "as root, PostgreSQL runs as uid {NOBODY}, who must be able to reach {} and {}",
                program.display(),
                directory.display()
            )
        })?;
        let number = banner.split_whitespace().nth(2).unwrap_or_default();
        postgres.major = number
            .split('.')
            .next()
            .and_then(|it| it.parse().ok())
            .context("PostgreSQL's version is unreadable")?;
        postgres.version = format!("POSTGRES_{}", number.replace('.', "_"));
        for line in finish(postgres.command("postgres").arg("--describe-config"), "")?.to_lowercase().lines()
        {
            if let [name, context, _, kind, ..] = line.split('\t').collect::<Vec<_>>()[..]
                && context != "internal"
                && (kind != "string" || TEXT_FLAGS.contains(&name))
                && !RESERVED_FLAGS.contains(&name)
            {
                postgres.flags.insert(name.into(), context == "postmaster");
            }
        }
        Ok(postgres)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.env_clear().env("LC_ALL", "C").env("PGCLIENTENCODING", "UTF8").current_dir(&self.instances);
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    fn hand_over(&self, path: &Path) -> anyhow::Result<()> {
        Ok(std::os::unix::fs::chown(path, self.user, self.user)?)
    }

    fn write(&self, path: &Path, text: &str) -> anyhow::Result<()> {
        crate::state::write_private(path, text)?;
        self.hand_over(path)
    }

    pub fn check_flag(&self, flag: &Value) -> Result<()> {
        let (name, value) =
            (flag["name"].as_str().unwrap_or_default(), flag["value"].as_str().unwrap_or_default());
        // Google's own flags mean nothing to PostgreSQL, so they are only stored.
        if name.starts_with("cloudsql.") {
            return Ok(());
        }
        if !self.flags.contains_key(name) {
            return Err(Refusal::new(
                404,
                "errorInvalidFlagName",
                format!("The flag {name} is unknown, or cannot be set here."),
            ));
        }
        let mut check = self.command("postgres");
        check.args(["-D", ".", "-C", "port", "-c", &format!("{name}={value}")]);
        if value.contains(char::is_control) || finish(&mut check, "").is_err() {
            return Err(Refusal::new(
                422,
                "errorInvalidFlagValue",
                format!("The value of the flag {name} is invalid."),
            ));
        }
        Ok(())
    }
}

/// Runs a program to its end, and gives its output or its complaint.
fn finish(command: &mut Command, input: &str) -> anyhow::Result<String> {
    let program = command.get_program().to_owned();
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("cannot run {}", program.display()))?;
    _ = child.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        bail!("{}", complaint.split_once("ERROR:").map_or(&*complaint, |(_, rest)| rest).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
