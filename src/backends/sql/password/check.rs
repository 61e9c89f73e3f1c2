//! Finding out that a password no longer signs in: by trying it, and by the host's history.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::{Policy, annotation},
    backends::sql::{
        backend::Sql,
        host::{Host, Login},
        mysql, postgres,
        session::{Answer, LONGEST_TRUST, Server, Trial, Try, Verdict},
    },
    engine::digest,
    lifecycle::{Borrowed, Call, CredentialTask, External, Result, Warning},
};

/// A pass that nobody has asked for signs in only once in about this many polls. At the default poll that is
/// [`LONGEST_TRUST`].
const POLLS_BETWEEN_TRIES: u32 = 40;
/// No list shows a password, so it needs a pass of its own. By then the last verdict has run out.
const BETWEEN_PASSES: Duration = LONGEST_TRUST.saturating_add(Duration::from_secs(60));

/// What earlier checkups have found.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// When a backup was last restored over the instance.
    pub last_restore: Option<String>,
    /// With the `already-set` annotation, set once the password has been seen to sign in.
    has_signed_in: Option<bool>,
    /// On a server of your own, its timeline at the last look. A failover starts another.
    timeline: Option<String>,
}

/// What one Observe has found out. A write goes by the status that this has led to.
#[derive(Clone, Copy, Default)]
pub struct Checkup {
    /// Since the last look, a backup has been restored over the host, or a standby has taken over.
    was_restored: bool,
    /// `None` if no try was due.
    verdict: Option<Verdict>,
    /// Set while an outage has left the password untried.
    retry_in: Option<Duration>,
    may_set: bool,
    /// Only the user's word says that the password ever worked. If that word is wrong, setting the password would
    /// shut out whatever uses the real one, and might bring back one that was replaced for a reason.
    is_hearsay: bool,
}

impl Checkup {
    /// `history` is what the resource remembers, and is brought up to date. Without a `login`, none is tried.
    pub async fn of<E: External<Backend = Sql>>(
        call: &Call<E>,
        host: &dyn Host,
        login: Option<(&Login, &str)>,
        history: &mut History,
    ) -> Result<Self> {
        let timeline = host.facts().shared.as_ref().map(|it| it.timeline.clone());
        history.timeline = history.timeline.take().or(timeline.clone());
        if call.is_deleting || host.facts().primary.is_some() {
            return Ok(Self::default());
        }
        let is_on_users_word = call.resource.annotation(&annotation::of_credential(super::PASSWORD))
            == Some(annotation::ALREADY_SET);
        if call.is_writing || !call.progress.has_succeeded() {
            let is_hearsay = is_on_users_word && history.has_signed_in.is_none();
            return Ok(Self { is_hearsay, ..Self::from_last_try(call, host, login) });
        }
        let mut checkup = Self { may_set: call.resource.may(Policy::Update), ..Self::default() };
        if call.resource.status.is_created() {
            let born = call.resource.metadata.creation_timestamp.as_ref().map(|time| time.0);
            let restore =
                host.last_restore().await?.filter(|time| Some(*time) > born).map(|time| time.to_string());
            checkup.was_restored = restore.is_some() && restore != history.last_restore;
            history.last_restore = restore.or(history.last_restore.take());
        }
        // The standby may have missed the last password, or the end of an old one.
        checkup.was_restored |=
            history.timeline != timeline && (!is_on_users_word || history.has_signed_in.is_some());
        history.timeline = timeline;
        // `plan` opens no connection.
        let is_due =
            call.credential.is_trusted && !checkup.is_lost() && !matches!(call.borrowed, Borrowed::Forgone);
        let polls = if checkup.was_restored { 0 } else { POLLS_BETWEEN_TRIES };
        checkup.verdict = match login {
            _ if !is_due => None,
            Some((login, database)) => {
                Some(verdict(call, host, login, database, call.max_age.saturating_mul(polls)).await)
            }
            None => Some(Verdict::Unknown),
        };
        checkup.retry_in =
            last_try(call, host, login).filter(|_| is_due).and_then(|it| it.time_until_retry());
        if is_on_users_word {
            history.has_signed_in =
                history.has_signed_in.or((checkup.verdict == Some(Verdict::Works)).then_some(true));
            checkup.is_hearsay = history.has_signed_in.is_none();
        }
        Ok(checkup)
    }

    /// No password is tried during a write or its operation, but the reply still says whether the resource is Ready and
    /// when its next pass is due. So the last try stands, unless the call is to set the password.
    fn from_last_try<E: External<Backend = Sql>>(
        call: &Call<E>,
        host: &dyn Host,
        login: Option<(&Login, &str)>,
    ) -> Self {
        let keeps_password = call.credential.is_trusted && call.credential.task != Some(CredentialTask::Set);
        let Some(last) = last_try(call, host, login).filter(|_| keeps_password) else {
            return Self::default();
        };
        Self { verdict: last.refusal(), retry_in: last.time_until_retry(), ..Self::default() }
    }

    /// Whether the password is to be set again.
    pub fn is_lost(self) -> bool {
        self.may_set && (self.was_restored || self.verdict == Some(Verdict::Refused) && !self.is_hearsay)
    }

    pub fn has_signed_in(self) -> bool {
        self.verdict == Some(Verdict::Works)
    }

    /// How long until the password needs its next pass.
    pub fn next_look(self) -> Duration {
        self.retry_in.unwrap_or(BETWEEN_PASSES)
    }

    pub fn doubt(self) -> Option<Warning> {
        let message = "the provider cannot sign in with its password, so it would neither notice a change by hand nor \
                       end a locked login's sessions; let the provider reach the instance, or \
                       restart the instance after taking access away";
        (self.verdict == Some(Verdict::Unknown))
            .then(|| Warning { reason: "PasswordNotTried".into(), message: message.into() })
    }

    pub fn why_unusable(self) -> Option<String> {
        let remedy = match self.verdict? {
            Verdict::Refused if self.is_hearsay => {
                "it never has, so it is not set. To have it set, remove the annotation that says already-set. \
                 Otherwise correct it"
            }
            Verdict::Refused => "with the Update policy it is set again. Otherwise correct it",
            Verdict::RefusedAgain => {
                "setting it again has not helped, so see whether the account is locked or has expired"
            }
            Verdict::Works | Verdict::Unknown => return None,
        };
        Some(format!(
            "its password does not sign in; {remedy}, and then set the annotation {}",
            annotation::RECONCILE_REQUESTED_AT
        ))
    }
}

/// Of the call's password. `false` if that cannot be told.
pub(super) async fn signs_in<E: External<Backend = Sql>>(
    call: &Call<E>,
    host: &dyn Host,
    login: &Login,
) -> bool {
    verdict(call, host, login, postgres::FIRST_DATABASE, Duration::ZERO).await == Verdict::Works
}

pub fn note_set<E: External<Backend = Sql>>(call: &Call<E>, host: &dyn Host, login: &Login) {
    trial_of(call, host, login).into_iter().for_each(|trial| call.client.engines.trials.note_set(trial));
}

fn last_try<E: External<Backend = Sql>>(
    call: &Call<E>,
    host: &dyn Host,
    login: Option<(&Login, &str)>,
) -> Option<Try> {
    let (login, _) = login.filter(|(login, _)| login.is_open_to_any_address())?;
    call.client.engines.trials.last_try(trial_of(call, host, login)?)
}

fn trial_of<'a, E: External>(call: &'a Call<E>, host: &dyn Host, login: &Login) -> Option<Trial<'a>> {
    let password = digest::short(call.credential.value.as_ref()?.bytes(), 32);
    Some(Trial {
        server: host.target().ok()?.key,
        credentials: format!("{password}/{}", login.name),
        request: call.resource.annotation(annotation::RECONCILE_REQUESTED_AT),
    })
}

async fn verdict<E: External<Backend = Sql>>(
    call: &Call<E>,
    host: &dyn Host,
    login: &Login,
    database: &str,
    max_age: Duration,
) -> Verdict {
    // MySQL refuses a client from another address as it does a wrong password.
    let Some(trial) = trial_of(call, host, login).filter(|_| login.is_open_to_any_address()) else {
        return Verdict::Unknown;
    };
    let (engines, Ok(Some(password))) = (&call.client.engines, super::of(call)) else {
        return Verdict::Unknown;
    };
    let sign_in = async {
        match host.target().and_then(|target| Server::new(&engines.servers, target, &login.name, &password)) {
            Ok(server) if host.is_mysql() => mysql::try_password(&server).await,
            Ok(server) => postgres::try_password(&server, database).await,
            Err(_) => Answer::Silence,
        }
    };
    engines.trials.verdict(trial, max_age, sign_in).await
}
