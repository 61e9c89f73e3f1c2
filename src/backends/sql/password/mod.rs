//! The password of a built-in user: a User's, or that of an instance's root.

pub mod check;
pub mod lock;
pub mod policy;

use serde_json::Value;

use super::{
    backend::Sql,
    host::{Host, Login, PasswordChange},
};
use crate::lifecycle::{Call, CredentialReply, CredentialRule, Error, External, Reason, Result, random_hex};

pub const PASSWORD: &str = "password";

pub const fn rule(secret_ref_field: fn(&Value) -> Option<&'static str>) -> CredentialRule {
    CredentialRule { name: PASSWORD, secret_ref_field, generate, reset_reason: "PasswordReset" }
}

/// 128 random bits, safe in any URL or shell, after a start that meets every complexity rule.
pub fn generate() -> Result<String> {
    Ok(format!("Sw0-{}", random_hex(16)?))
}

/// The password that the call has brought, if any.
pub fn of<E: External>(call: &Call<E>) -> Result<Option<String>> {
    let Some(password) = &call.credential.value else { return Ok(None) };
    match password.text() {
        Some(text) if !text.contains('\0') => Ok(Some(text.into())),
        _ => Err(Error::invalid("the password", "must be UTF-8 text")),
    }
}

pub async fn set<E: External<Backend = Sql>>(
    call: &mut Call<E>,
    host: &dyn Host,
    login: &Login,
) -> Result<()> {
    let Some(password) = of(call)? else { return Ok(()) };
    let sent = host.set_password(login, PasswordChange::Set(&password), &mut call.progress).await;
    note_reply(call, host, login, sent).await
}

/// A policy refuses to repeat a write whose reply was lost. Signing in shows whether that first write has landed.
pub async fn note_reply<E: External<Backend = Sql>>(
    call: &mut Call<E>,
    host: &dyn Host,
    login: &Login,
    sent: Result<()>,
) -> Result<()> {
    let noted = policy::note(sent, &login.name, &mut call.progress);
    let is_refused = matches!(call.progress.credential, Some(CredentialReply::RefusedAsUsed(_)))
        || noted.as_ref().is_err_and(|error| error.reason == Reason::Refused);
    if !is_refused {
        check::note_set(call, host, login);
    } else if check::signs_in(call, host, login).await {
        (call.progress.failure, call.progress.credential) = (None, Some(CredentialReply::Sent));
        return Ok(());
    }
    noted
}
