//! The server as the host of one resource's database or logins.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use jiff::Timestamp;
use postgres_protocol::escape::escape_identifier;

use super::{
    client::Client,
    comment::MarkLine,
    directory::{Directory, Rows},
    statements,
};
use crate::{
    backends::sql::{
        host::{Database, Facts, Host, IsEnough, Login, NewLogin, PasswordChange},
        marking::{Marking, State},
        postgres::{FIRST_DATABASE, GROUP_PREFIX, Session, group},
        rights::Level,
        session::{Server, Target},
    },
    lifecycle::{Error, Owner, Progress, Reason, Result, Standing},
};

pub struct ServerHost {
    client: Arc<Client>,
    owner: Owner,
    facts: Facts,
}

impl ServerHost {
    pub async fn open(client: Arc<Client>, owner: Owner, max_age: Duration) -> Result<Self> {
        let facts = client.facts(&*client.directory(max_age, |_| true).await?);
        Ok(Self { client, owner, facts })
    }

    async fn fresh_directory(&self) -> Result<Arc<Directory>> {
        self.client.directory(Duration::ZERO, |_| false).await
    }

    /// For a write that makes something, which an administrator without its rights would leave half done.
    async fn directory_for_writing(&self) -> Result<Arc<Directory>> {
        let directory = self.fresh_directory().await?;
        directory.check_rights().map(|()| directory)
    }

    /// Runs the transactions in order, in one session.
    async fn write(&self, transactions: &[String]) -> Result<()> {
        let server = self.client.administrator()?;
        let _turn = server.turn().await?;
        let written = async {
            let mut session = Session::new(&server, FIRST_DATABASE);
            for sql in transactions {
                session.write(sql).await?;
            }
            Ok(())
        };
        let result = written.await;
        self.client.forget_directory(&server).await;
        result
    }

    fn line(&self, is_adopted: bool, database: Option<u32>) -> Result<MarkLine> {
        Ok(MarkLine { mark: self.owner.mark()?, is_adopted, database })
    }

    /// Those that still have a way into a database that is being moved.
    fn logins_of_former_namespace<'a>(&self, rows: &'a Rows, database: &str) -> Vec<&'a String> {
        let is_former = |role: &&String| rows.tag_of(role).is_some_and(|tag| self.owner.is_former(&tag));
        let visitors = rows.visitors().remove(database).unwrap_or_default();
        visitors.into_iter().filter(|role| !role.starts_with(GROUP_PREFIX)).filter(is_former).collect()
    }

    /// A marked group holds its database's name, even while there is no such database.
    fn check_name_is_free(&self, directory: &Directory, name: &str) -> Result<()> {
        let tags = Vec::from_iter(directory.rows.tag_of(&group(name, Level::Owner)));
        match self.owner.standing(&tags) {
            Standing::Foreign => self.owner.admit(format_args!("the database {name}"), &tags, true),
            _ => Ok(()),
        }
    }
}

/// `CREATE DATABASE` and `DROP DATABASE` may wait for a checkpoint, and are better left to finish than cut off.
fn without_time_limit() -> String {
    "SET statement_timeout = 0".into()
}

/// Confining a login takes its roles away. Its app could lose its tables with them, or rows that only their owner sees.
fn check_has_no_other_role(rows: &Rows, login: &str) -> Result<()> {
    let Some(role) = rows.groups_of(login).find(|it| !it.starts_with(GROUP_PREFIX)) else { return Ok(()) };
    let (role, login) = (escape_identifier(role), escape_identifier(login));
    Err(Reason::Refused.because(format!(
        "its app may depend on the role {role}, which it would lose. If that owns the app's tables, run REASSIGN OWNED BY \
         {role} TO {login} in their database. Then run REVOKE {role} FROM {login}"
    )))
}

fn as_deletion_blocked(error: Error) -> Error {
    if error.reason == Reason::Refused { Error { reason: Reason::DeletionBlocked, ..error } } else { error }
}

#[async_trait]
impl Host for ServerHost {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn target(&self) -> Result<Target> {
        Ok(self.client.target())
    }

    fn administrator(&self) -> Option<Result<Server>> {
        Some(self.client.administrator())
    }

    fn comment_for_logins(&self) -> Option<String> {
        Some(self.line(false, None).ok()?.to_string())
    }

    async fn databases(&self, max_age: Duration, expected: &[&str]) -> Result<Arc<Vec<Database>>> {
        let has_them = |it: &Directory| expected.iter().all(|name| it.rows.databases.contains_key(*name));
        Ok(self.client.directory(max_age, has_them).await?.databases.clone())
    }

    async fn create_database(&self, database: &Database, _: &mut Progress) -> Result<()> {
        let (directory, name) = (self.directory_for_writing().await?, &database.name);
        self.check_name_is_free(&directory, name)?;
        let mark = statements::mark(&directory.rows, &group(name, Level::Owner), &self.line(false, None)?);
        let create = statements::create_database(database, directory.rows.version);
        self.write(&[statements::owners_group(name) + &mark, without_time_limit(), create]).await?;
        self.mark_database(name).await
    }

    async fn mark_database(&self, name: &str) -> Result<()> {
        let directory = self.directory_for_writing().await?;
        let Some((row, marking)) = directory.database(name) else { return Ok(()) };
        let (rows, is_adoption) = (&directory.rows, marking.mark.is_none());
        if is_adoption {
            self.check_name_is_free(&directory, name)?;
        }
        let line = self.line(is_adoption || marking.is_adopted, Some(row.id))?;
        let evict = |login: &String| statements::evict(login, name, *login == row.owner);
        let transaction = [
            statements::owners_group(name),
            statements::mark(rows, &group(name, Level::Owner), &line),
            statements::take_rights_of(&row.owner),
            if is_adoption { statements::spare_present_users(name, row.id) } else { String::new() },
            self.logins_of_former_namespace(rows, name).into_iter().map(evict).collect(),
            statements::seal(name),
            if marking.state == State::Empty { statements::open(name) } else { String::new() },
            statements::then_end_stray_sessions(),
        ];
        let remedy = "to be taken over, it needs an owner that the administrator may act for; see ALTER DATABASE … OWNER TO";
        self.write(&[transaction.concat()]).await.map_err(|error| match error.reason {
            Reason::Refused if is_adoption => error.context(remedy),
            _ => error,
        })
    }

    async fn remains_of(&self, name: &str) -> Result<Option<Database>> {
        let line = self.fresh_directory().await?.rows.line_on(&group(name, Level::Owner));
        let marking =
            line.map(|line| Marking { mark: Some(line.mark), state: State::Empty, ..Marking::default() });
        let own = marking.filter(|it| self.owner.standing(&it.tags()) == Standing::Own);
        Ok(own.map(|marking| Database { name: name.into(), marking: Some(marking), ..Database::default() }))
    }

    async fn delete_database(&self, name: &str, _: &mut Progress) -> Result<()> {
        let directory = self.fresh_directory().await?;
        let row = directory.database(name).filter(|(_, marking)| marking.mark.is_some()).map(|(row, _)| row);
        let drops = row.map(|row| {
            [
                statements::prepare_to_drop(name, &row.owner, row.is_template),
                without_time_limit(),
                statements::drop_database(name),
            ]
        });
        let transactions: Vec<_> =
            drops.into_iter().flatten().chain([statements::drop_groups(name)]).collect();
        self.write(&transactions).await.map_err(as_deletion_blocked)
    }

    async fn logins(&self, max_age: Duration, is_enough: IsEnough<'_>) -> Result<Arc<Vec<Login>>> {
        Ok(self.client.directory(max_age, |it| is_enough(&it.logins)).await?.logins.clone())
    }

    /// Every login is confined, and gets its password only once it has its levels.
    async fn create_login(&self, login: NewLogin<'_>, _: &mut Progress) -> Result<()> {
        self.directory_for_writing().await?;
        self.write(&[statements::create_login(login.name, &self.line(false, None)?.to_string())]).await
    }

    async fn mark_logins(&self, names: &[String]) -> Result<()> {
        let rows = &self.directory_for_writing().await?.rows;
        let mark = |name: &String| {
            let line = rows.line_on(name);
            if line.is_none() {
                check_has_no_other_role(rows, name)?;
            }
            let is_adopted = line.is_none_or(|line| line.is_adopted);
            Ok(statements::mark(rows, name, &self.line(is_adopted, None)?))
        };
        self.write(&[names.iter().map(mark).collect::<Result<_>>()?]).await
    }

    async fn delete_login(&self, login: &Login, _: &mut Progress) -> Result<()> {
        // Others may know an adopted role by its name.
        let may_set_aside = !login.marking.as_ref().is_some_and(|it| it.is_adopted);
        self.write(&[statements::drop_role(&login.name, may_set_aside)]).await.map_err(as_deletion_blocked)
    }

    async fn set_password(&self, login: &Login, change: PasswordChange<'_>, _: &mut Progress) -> Result<()> {
        let PasswordChange::Set(password) = change else {
            return Err(Reason::Unsupported.because("PostgreSQL keeps one password for a login"));
        };
        self.write(&[statements::set_password(&login.name, password)]).await
    }

    /// A restore shows as a new timeline.
    async fn last_restore(&self) -> Result<Option<Timestamp>> {
        Ok(None)
    }

    /// Each write has ended when it returns.
    async fn await_operation(&self, _: &mut Progress) -> Result<()> {
        Ok(())
    }

    async fn replace_roles(&self, login: &Login, roles: &[String], _: &mut Progress) -> Result<()> {
        self.write(&[statements::revoke_all_but(&login.name, roles)]).await
    }

    async fn add_role(&self, _: &Login, _: &str, _: &mut Progress) -> Result<()> {
        Err(Reason::Unsupported.because("every user of a shared server is confined"))
    }
}
