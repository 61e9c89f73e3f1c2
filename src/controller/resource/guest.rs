//! A guest is a resource that reaches another namespace's object by its owner's consent.

use super::{
    events,
    failure::{Failure, Interruption},
    pass::Pass,
};
use crate::{
    api::{Policies, Reference},
    cluster::references::last_resolved,
    lifecycle::{Connection, Request},
};

/// A guest whose Synced reason is `NotAllowed` has no access left. The owner's resource revokes it too, but that
/// may be only observing, or gone. So the guest deletes its own grant first, whatever its policies.
pub async fn give_up_access(pass: &mut Pass<'_, '_>, connection: Connection) -> Result<(), Interruption> {
    let references = pass.kind.about.references;
    let has_access =
        pass.draft.status.last_seen.is_some() && references.iter().any(|it| grants_access(pass, it));
    if !has_access || pass.context.options.read_only {
        return Ok(());
    }
    let mut resource = pass.draft.clone();
    resource.spec.management_policies = Policies::default();
    for reference in references {
        let last = last_resolved(&pass.draft, reference);
        resource.status.references.extend(last.map(|last| (reference.field.into(), last)));
    }
    let outcome = pass.context.lifecycle.delete(Request::new(resource, connection)).await;
    let status = outcome.map_err(Failure::of_call(events::CANNOT_DELETE, "revoke"))?.resource.status;
    (pass.draft.status.at_provider, pass.draft.status.last_seen) = (status.at_provider, status.last_seen);
    Ok(())
}

/// Whether the reference has been a way into another namespace's object.
fn grants_access(pass: &Pass, reference: &Reference) -> bool {
    let resolved = pass.draft.status.references.get(reference.field);
    reference.is_grant && resolved.is_some_and(|it| it.namespace != pass.draft.namespace())
}
