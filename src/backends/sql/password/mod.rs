//! The password of a built-in user: a User's, or that of an instance's root.

pub mod policy;

use serde_json::Value;

use super::host::{Host, Login, PasswordChange};
use crate::lifecycle::{Call, CredentialRule, Error, External, Progress, Reason, Result, random_hex};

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

/// Leaves the login with no password that anybody knows. It returns only once that is so.
pub async fn lock(host: &dyn Host, login: &Login) -> Result<()> {
    let unknown = generate()?;
    let keeps_two = host.is_mysql() && host.facts().has_roles;
    for change in
        [PasswordChange::Set(&unknown)].into_iter().chain(keeps_two.then_some(PasswordChange::DropPrevious))
    {
        let mut progress = Progress::default();
        host.set_password(login, change, &mut progress).await?;
        host.see_through(progress).await?;
    }
    Ok(())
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

pub async fn set<E: External>(call: &mut Call<E>, host: &dyn Host, login: &Login) -> Result<()> {
    let Some(password) = of(call)? else { return Ok(()) };
    let sent = host.set_password(login, PasswordChange::Set(&password), &mut call.progress).await;
    policy::note(sent, &login.name, &mut call.progress)
}
