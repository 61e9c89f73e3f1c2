//! Ending a login's access, and leaving what it owns.

use std::time::Duration;

use crate::{
    backends::sql::{
        backend::Engines,
        host::{Host, Login, PasswordChange},
        mysql, postgres,
        session::Server,
    },
    lifecycle::{Error, Progress, Reason, Result},
};

/// A confined login gets into few of a server's databases, and each try is a connection.
const MOST_DATABASES_TRIED: usize = 100;

/// Leaves a user's logins with no password that anybody knows. Where the provider can sign in, that also ends their
/// sessions. `databases` are some that they may be confined to.
pub async fn lock(engines: &Engines, host: &dyn Host, logins: &[&Login], databases: &[&str]) -> Result<()> {
    let mut passwords = Vec::new();
    for login in logins {
        passwords.push(take_password(host, login).await?);
    }
    for (login, password) in logins.iter().zip(passwords) {
        match end_sessions(engines, host, login, &password, databases).await {
            Err(error) if is_outage(engines, host, &error) => {
                return Err(
                    error.context(format_args!("the sessions of {} have yet to be ended", login.name))
                );
            }
            Err(error) => tracing::debug!("the sessions of {} go on: {error}", login.name),
            Ok(()) => host.target().into_iter().for_each(|it| engines.trials.note_answer(it.key)),
        }
    }
    Ok(())
}

/// Whether a session has failed on a server that is worth waiting for.
pub fn is_outage(engines: &Engines, host: &dyn Host, error: &Error) -> bool {
    error.reason == Reason::Unavailable && host.target().is_ok_and(|it| engines.trials.may_come_back(it.key))
}

/// Returns only once no earlier password works. Gives the new one, which is not to be stored.
pub async fn take_password(host: &dyn Host, login: &Login) -> Result<String> {
    let unknown = super::generate()?;
    let keeps_two = host.is_mysql() && host.facts().has_roles;
    for change in
        [PasswordChange::Set(&unknown)].into_iter().chain(keeps_two.then_some(PasswordChange::DropPrevious))
    {
        let mut progress = Progress::default();
        host.set_password(login, change, &mut progress).await?;
        host.see_through(progress).await?;
    }
    Ok(unknown)
}

/// Any login may end its own sessions, so this needs no root password.
async fn end_sessions(
    engines: &Engines,
    host: &dyn Host,
    login: &Login,
    password: &str,
    likely: &[&str],
) -> Result<()> {
    let server = Server::new(&engines.servers, host.target()?, &login.name, password)?;
    if host.is_mysql() {
        return mysql::end_own_sessions(&server).await;
    }
    let is_shut_out = |ended: &Result<()>| ended.as_ref().is_err_and(|error| error.reason == Reason::Refused);
    let first = *likely.first().unwrap_or(&postgres::FIRST_DATABASE);
    let mut ended = postgres::end_own_sessions(&server, first).await;
    if is_shut_out(&ended) {
        let all = host.databases(Duration::ZERO, &[]).await?;
        let candidates: Vec<_> = likely
            .iter()
            .copied()
            .chain(all.iter().map(|it| it.name.as_str()))
            .filter(|name| *name != first)
            .take(MOST_DATABASES_TRIED)
            .collect();
        for database in candidates {
            ended = postgres::end_own_sessions(&server, database).await;
            if !is_shut_out(&ended) {
                break;
            }
        }
    }
    ended
}

/// An IAM user has no password to take away.
pub async fn remove_iam_user(host: &dyn Host, login: &Login) -> Result<()> {
    let mut progress = Progress::default();
    host.delete_login(login, &mut progress).await.map_err(|error| match error.reason {
        Reason::InvalidSpec => Error {
            message: format!(
                "{error}; an IAM user can only be deleted, so give away what it owns with REASSIGN OWNED"
            ),
            ..error
        },
        _ => error,
    })?;
    host.see_through(progress).await
}
