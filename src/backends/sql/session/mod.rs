//! Sessions on a database server of either engine. Each statement has a time limit.

mod reach;
mod server;
mod tls;
mod trials;
mod tunnel;

use std::{pin::pin, sync::LazyLock, time::Duration};

use async_trait::async_trait;
use regex::Regex;

use self::reach::Attempt;
pub use self::{
    server::{Fault, HostRoles, Seat, Server, Servers, Target, Tenure},
    tls::{Tls, Trust},
    trials::{Answer, LONGEST_TRUST, Trial, Trials, Try, Verdict},
    tunnel::{Issuer, Permit, Route, Tunnel},
};
use crate::lifecycle::{
    Error, Reason, Result,
    journal::{Entry, HIDDEN},
};

const TO_CONNECT: Duration = Duration::from_secs(5);
/// Longer than the servers are told to take, so that only one that has fallen silent meets it.
const TO_ANSWER: Duration = Duration::from_secs(15);

/// An engine's connection.
#[async_trait]
pub trait Driver: Sized {
    /// A query that describes the sessions which the provider's other sessions are waiting for.
    const WHO_IS_IN_THE_WAY: Option<&str> = None;

    /// The `seat` is kept until the connection has closed.
    async fn connect(server: &Server, route: Route<'_>, database: &str, seat: Seat) -> Result<Self, Fault>;

    async fn run(&mut self, sql: &str) -> Result<Vec<Vec<String>>, Fault>;
}

/// One connection, which ends with this value.
pub struct Session<'a, D> {
    pub server: &'a Server,
    database: &'a str,
    attempt: Option<Attempt>,
    connection: Option<D>,
}

impl<'a, D: Driver> Session<'a, D> {
    /// The session connects when its first statement runs.
    pub fn new(server: &'a Server, database: &'a str) -> Self {
        Self { server, database, attempt: server.attempt_at(database), connection: None }
    }

    /// For statements that change something. They go into the log.
    pub async fn write(&mut self, sql: &str) -> Result<()> {
        static VERIFIER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"SCRAM-SHA-256\$[A-Za-z0-9+/=$:]+").expect("the pattern is valid"));
        let target = format!("user={} database={}", self.server.user, self.database);
        let entry = Entry::announce("SQL", target, Some(VERIFIER.replace_all(sql, HIDDEN).into()));
        self.query(sql).await.map(drop).inspect_err(|error| entry.fail(error))
    }

    /// Gives the rows as text, with an empty one for `NULL`.
    pub async fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        match (self.run_once(sql).await, D::WHO_IS_IN_THE_WAY) {
            (Err(error), Some(query)) if error.reason == Reason::Busy => self.run_watched(sql, query).await,
            (result, _) => result,
        }
    }

    /// A server says who holds a lock only while somebody waits for it. So a second session looks on at a second try.
    async fn run_watched(&mut self, sql: &str, who_is_in_the_way: &str) -> Result<Vec<Vec<String>>> {
        let (server, mut onlooker) = (self.server, Self::new(self.server, self.database));
        onlooker.run_once(who_is_in_the_way).await?;
        let (mut second_try, mut holder) = (pin!(self.run_once(sql)), None);
        let result = loop {
            tokio::select! {
                result = &mut second_try => break result,
                rows = onlooker.run_once(who_is_in_the_way), if holder.is_none() => holder = rows?.concat().into_iter().next(),
            }
        };
        result.map_err(|error| {
            holder.filter(|_| error.reason == Reason::Busy).map_or(error, |it| server.locked_by(&it))
        })
    }

    async fn run_once(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let connection = match self.connection.take() {
            Some(open) => open,
            None => self.connect(|connection| connection).await?,
        };
        self.server
            .within(TO_ANSWER, self.attempt.as_ref(), self.connection.insert(connection).run(sql))
            .await
    }

    async fn connect<T>(&self, judge: impl FnOnce(Result<D, Fault>) -> Result<T, Fault>) -> Result<T> {
        let (permit, seat) = (tunnel::permit_for(self.server).await?, self.server.seat().await?);
        let connect =
            async { judge(tunnel::connect(self.server, permit.as_deref(), self.database, seat).await) };
        let result = self.server.within(TO_CONNECT, self.attempt.as_ref(), connect).await;
        if let (Some(permit), Err(Error { reason: Reason::Unavailable, .. })) = (&permit, &result) {
            permit.note_failure();
        }
        result
    }

    /// Signs in, and does nothing more.
    pub async fn try_password(self) -> Answer {
        let answer = self.sign_in(|_| Ok(Answer::No)).await;
        answer.unwrap_or(if self.server.is_silent() { Answer::Silence } else { Answer::Unclear })
    }

    /// The same, and says why a password has not been seen to work.
    pub async fn prove_password(self) -> Result<()> {
        self.sign_in(Err).await.map(drop)
    }

    async fn sign_in(&self, if_wrong: fn(Fault) -> Result<Answer, Fault>) -> Result<Answer> {
        self.connect(|connection| match connection {
            Ok(_) | Err(Fault::NoDatabase(_)) => Ok(Answer::Yes),
            Err(wrong @ Fault::WrongPassword(_)) => if_wrong(wrong),
            Err(other) => Err(other),
        })
        .await
    }

    /// The first value of the first row.
    pub async fn value(&mut self, sql: &str) -> Result<String> {
        Ok(self.query(sql).await?.into_iter().flatten().next().unwrap_or_default())
    }
}
