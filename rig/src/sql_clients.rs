//! The engines' own clients.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use crate::{command, run_with_input, scratch_dir, sql_relay};

type Secret = BTreeMap<String, String>;

fn endpoint(secret: &Secret) -> Result<String, String> {
    Ok(sql_relay::behind(secret.get("endpoint").ok_or("no endpoint")?))
}

/// Runs SQL with the keys of a connection Secret: `endpoint`, `username`, `password` and `database`.
pub fn psql(secret: &Secret, statements: &str) -> Result<String, String> {
    run_with_input(&mut psql_command(secret)?, statements).map(|rows| rows.trim().into())
}

fn psql_command(secret: &Secret) -> Result<Command, String> {
    let mut psql = command("psql");
    psql.args([
        "--no-psqlrc",
        "--no-password",
        "--quiet",
        "--tuples-only",
        "--no-align",
        "--set=ON_ERROR_STOP=1",
    ]);
    psql.env("PGHOST", endpoint(secret)?).env("PGDATABASE", "postgres");
    for (variable, key) in [
        ("PGPORT", "port"),
        ("PGUSER", "username"),
        ("PGPASSWORD", "password"),
        ("PGDATABASE", "database"),
        ("PGSSLMODE", "sslmode"),
    ] {
        psql.envs(secret.get(key).map(|value| (variable, value)));
    }
    psql.env("PGCLIENTENCODING", "UTF8");
    Ok(psql)
}

/// The same for MySQL. With a `ca.crt` it insists on TLS and checks the server's certificate and address.
pub fn mysql(secret: &Secret, statements: &str) -> Result<String, String> {
    run_with_input(&mut mysql_command(secret)?, statements).map(|rows| rows.trim().into())
}

fn mysql_command(secret: &Secret) -> Result<Command, String> {
    let mut mysql = command("mysql");
    mysql.args([
        "--no-defaults",
        "--batch",
        "--raw",
        "--skip-column-names",
        "--protocol=TCP",
        "--unbuffered",
    ]);
    mysql.arg("--default-character-set=utf8mb4");
    mysql.arg(format!("--host={}", endpoint(secret)?));
    for (option, key) in
        [("port", "port"), ("user", "username"), ("database", "database"), ("ssl-mode", "sslmode")]
    {
        mysql.args(secret.get(key).map(|value| format!("--{option}={value}")));
    }
    if let Some(authority) = secret.get("ca.crt") {
        let file = scratch_dir("ca").join("ca.crt");
        std::fs::write(&file, authority).expect("the directory is ours");
        mysql.args(["--ssl-mode=VERIFY_IDENTITY", "--ssl-ca"]).arg(file);
    }
    mysql.envs(secret.get("password").map(|password| ("MYSQL_PWD", password)));
    Ok(mysql)
}

/// One session that stays open, as that of an app's pool does. It ends at the first error.
pub struct Conversation {
    client: Child,
    answers: BufReader<ChildStdout>,
}

impl Conversation {
    const END: &str = "-- end of the answer";

    /// Returns once it has signed in.
    #[track_caller]
    pub fn open(secret: &Secret) -> Self {
        let is_mysql = secret.get("port").is_some_and(|it| it == "3306");
        let mut client =
            if is_mysql { mysql_command(secret) } else { psql_command(secret) }.expect("a Secret");
        client.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut client = client.spawn().expect("the client starts");
        let mut conversation =
            Self { answers: BufReader::new(client.stdout.take().expect("a pipe")), client };
        conversation.ask("SELECT 1").expect("it signs in");
        conversation
    }

    pub fn ask(&mut self, statements: &str) -> Result<String, String> {
        _ = writeln!(self.client.stdin.as_ref().expect("a pipe"), "{statements};\nSELECT '{}';", Self::END);
        let mut rows = Vec::new();
        for line in (&mut self.answers).lines().map_while(Result::ok) {
            if line == Self::END {
                return Ok(rows.join("\n"));
            }
            rows.push(line);
        }
        Err(io::read_to_string(self.client.stderr.as_mut().expect("a pipe")).unwrap_or_default())
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        _ = self.client.kill();
        _ = self.client.wait();
    }
}
