//! Only one provider at a time changes a resource's credential.
//!
//! Two providers run side by side in every rolling update. If each sent a value, the one that lands last need not
//! be the one that is published last. So a pass first puts a lock in the status, by a write that fails if anybody else
//! has written the status. It renews the lock during a long call, and its last write of the status takes the lock off.

use std::{pin::pin, sync::LazyLock, time::Duration};

use jiff::Timestamp;
use tokio::{
    select,
    time::{Instant, sleep},
};

use super::{
    events,
    failure::{Failure, Interruption},
    pass::Pass,
};
use crate::{
    api::CredentialLock,
    cluster::{Key, credential},
    controller::cache::hash,
};

const RENEW_EVERY: Duration = Duration::from_secs(2);
/// Others take over a lock that has not changed for this long. The holder sends nothing once a renewal is due, so
/// the rest of this time is a margin for a request that is already on its way.
const ABANDONED_AFTER: Duration = Duration::from_secs(10);

static THIS_PROCESS: LazyLock<String> = LazyLock::new(|| format!("{:016x}", fastrand::u64(..)));

/// Whether another provider is at work. Only this process's own clock is trusted to say that it has stopped.
pub fn is_held_by_another(pass: &mut Pass) -> bool {
    let lock =
        pass.stored.status.credential_lock.as_ref().filter(|lock| lock.holder != *THIS_PROCESS).map(hash);
    let seen = &mut pass.memory.foreign_lock;
    if seen.as_deref().map(|(seen, _)| *seen) != lock {
        *seen = lock.map(|lock| (lock, Instant::now()).into());
    }
    seen.as_deref().is_some_and(|(_, since)| since.elapsed() < ABANDONED_AFTER)
}

/// For a write that may set the credential, or retire an older one.
pub async fn take_if_unsettled(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    let record = credential::record_of(pass.kind, &pass.draft);
    if record.is_some_and(|it| it.id.is_empty() || it.is_changing()) { take(pass).await } else { Ok(()) }
}

/// Afterwards the status and the Secrets are known to be as this pass has read them. Otherwise the pass forgets what
/// it has concluded from them.
pub async fn take(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    if pass.lock.is_some() {
        return Ok(());
    }
    let taken = take_and_confirm(pass).await;
    if taken.is_err() {
        pass.draft.status.clone_from(&pass.stored.status);
    }
    taken
}

async fn take_and_confirm(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    renew(pass).await?;
    // The last holder may have changed a Secret, and the watch need not have shown that yet.
    let mut keys = credential::secrets_to_read(pass.kind, &pass.draft);
    keys.extend(Key::of_connection_secret(&pass.draft).filter(|key| !keys.contains(key)));
    for key in keys {
        if !pass.view.confirm_secret(&key).await.map_err(Failure::of(events::CANNOT_PUBLISH))? {
            return Err(Interruption::Outdated);
        }
    }
    Ok(())
}

/// Runs a call to the back end. If the pass has the lock, the call stands still during each renewal, and is abandoned
/// if one fails. So while each write of the status takes longer than [`RENEW_EVERY`], the call waits for the API server
/// to recover.
pub async fn keep_during<T>(
    pass: &mut Pass<'_, '_>,
    call: impl Future<Output = T>,
) -> Result<T, Interruption> {
    let mut call = pin!(call);
    loop {
        if pass.lock.as_ref().is_some_and(|(_, renewed)| renewed.elapsed() >= RENEW_EVERY) {
            renew(pass).await?;
        }
        let Some((_, renewed)) = &pass.lock else { return Ok(call.await) };
        select! {
            biased;
            () = sleep(RENEW_EVERY.saturating_sub(renewed.elapsed())) => {}
            result = &mut call => return Ok(result),
        }
    }
}

async fn renew(pass: &mut Pass<'_, '_>) -> Result<(), Interruption> {
    let lock = CredentialLock { holder: THIS_PROCESS.clone(), renewed_at: Timestamp::now().to_string() };
    let (mut status, began) = (pass.stored.status.clone(), Instant::now());
    status.credential_lock = Some(lock.clone());
    pass.store_status(status).await?;
    pass.lock = Some((lock, began));
    Ok(())
}
