//! Lending a resource its referent's credential. It may be another namespace's, so where it goes is never the
//! borrower's choice: both must use the same back end, and only the lender's spec and its own Secrets count.

use std::collections::BTreeMap;

use super::{parent::Parent, pass::Pass};
use crate::{
    api::{self, Condition, Resource, Sensitive},
    cluster::{Config, Key, credential, references},
    controller::queue::Priority,
    lifecycle::{BorrowRule, Borrowed, Connection, Error, Kind, Reason, Result},
};

pub async fn borrow(pass: &mut Pass<'_, '_>, connection: &Connection) -> Result<Borrowed> {
    let rule = pass.kind.about.borrows.as_ref().filter(|_| pass.kind.has_parent(&pass.draft));
    let Some(rule) = rule else { return Ok(Borrowed::Nothing) };
    if !(rule.is_needed)(&pass.draft) {
        return borrow_if_wanted(pass, rule).await;
    }
    // A borrower that holds no data itself has its rights confined in the lender. It must hear of new data there, to
    // be let in or shut out.
    if let Some(lender) = pass.draft.referent(rule.from).filter(|_| !pass.kind.holds_data(&pass.draft)) {
        pass.view.depend_on_contents_of(&lender.value);
    }
    match lend(pass, rule, connection).await {
        Ok(value) => Ok(Borrowed::Lent { name: rule.name.into(), value }),
        // A deletion does without, since the lender may go first.
        Err(error) if pass.draft.is_terminating() && error.reason != Reason::Unavailable => {
            Ok(Borrowed::Nothing)
        }
        Err(error) => Err(error),
    }
}

async fn borrow_if_wanted(pass: &mut Pass<'_, '_>, rule: &BorrowRule) -> Result<Borrowed> {
    let parent = if (rule.is_wanted)(&pass.draft) { Parent::of(pass) } else { None };
    let Some((parent, kind)) = parent.zip(Parent::kind(pass)) else { return Ok(Borrowed::Nothing) };
    let value = published_by(pass, kind, &parent.resource).await?;
    Ok(value.map_or(Borrowed::Nothing, |value| Borrowed::Lent { name: rule.name.into(), value }))
}

/// A refusal may be of the lender's credential. The lender tries that at once, and sets it again if need be.
pub fn alert_lender(pass: &Pass) {
    let synced = pass.stored.status.conditions.get(Condition::SYNCED);
    let is_news = synced.is_none_or(|it| it.reason != Reason::Forbidden.name());
    let rule = pass.kind.about.borrows.as_ref().filter(|rule| is_news && (rule.is_needed)(&pass.draft));
    let reference = rule.and_then(|rule| pass.kind.about.references.iter().find(|it| it.field == rule.from));
    if let Some(Ok(Some(lender))) =
        reference.map(|it| references::target_key(&pass.context.catalog, &pass.draft, it))
    {
        pass.context.cache.mirror.wake(&lender);
    }
}

async fn lend(pass: &mut Pass<'_, '_>, rule: &BorrowRule, connection: &Connection) -> Result<Sensitive> {
    let (catalog, backend) = (&pass.context.catalog, pass.kind.name().backend);
    let BorrowRule { name, from, for_field, .. } = *rule;
    let by_name = || {
        let problem =
            format!("needs the {name}, which a bare name does not lead to; use {from}Ref in place of {from}");
        Error::invalid_field(for_field, problem)
    };
    let reference = pass.kind.about.references.iter().find(|it| it.field == from).ok_or_else(by_name)?;
    let key = references::target_key(catalog, &pass.draft, reference)?.ok_or_else(by_name)?;
    let found = pass.view.resource(&key)?;
    let lender = references::admitted(catalog, &pass.draft, reference, &key, found)?;
    let resolved = references::resolved(catalog, &pass.draft, reference, &key, &lender)?;

    let needs = format!("spec.forProvider.{for_field} needs the {name} of {key}");
    let config_key = Key::of_config_used_by(&lender);
    let config = Config::read(catalog, &config_key, pass.view.get(&config_key, Priority::Poll)?.as_ref())?;
    if catalog.address(backend, &config.spec) != catalog.address(backend, &connection.config)
        || pass.draft.referent(from) != Some(resolved)
    {
        return Err(Reason::NotAllowed.because(format!(
            "{needs}, which goes only where that resource's config leads; use a config for the same place"
        )));
    }
    let kind = references::target_kind(catalog, &pass.draft, reference)?;
    published_by(pass, kind, &lender).await?.ok_or_else(|| {
        Reason::WaitingForReference.because(format!(
            "{needs}, and none is known; give that resource one, or a spec.writeConnectionSecretToRef and a new \
             value of the annotation {}",
            api::annotation::ROTATE
        ))
    })
}

async fn published_by(pass: &mut Pass<'_, '_>, kind: &Kind, lender: &Resource) -> Result<Option<Sensitive>> {
    let mut secrets = BTreeMap::new();
    for key in credential::secrets_to_read(kind, lender) {
        secrets.extend(pass.view.secret(&key, Priority::Urgent).await?.map(|secret| (key, secret)));
    }
    // What is wrong with the lender's Secrets is for its own status to say.
    Ok(credential::offer(kind, lender, &secrets).unwrap_or_default().published().cloned())
}
