//! The resource of the object that another lives in.

use super::{pass::Pass, ties};
use crate::{
    api::{self, Logins, Reference, Resolved, Resource},
    cluster::{Collection, Key, references},
    lifecycle::Kind,
};

#[derive(Clone)]
pub struct Parent {
    pub key: Key,
    pub resource: Resource,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    ThisNamespace,
    AnotherNamespace,
    /// The login was made by hand, or the list has been lost.
    Unlisted,
}

/// `None` unless the kind is one of logins: it has a credential, and lives in a parent.
pub fn reference(kind: &Kind) -> Option<&'static Reference> {
    of_any_kind(kind).filter(|_| kind.about.credential.is_some())
}

fn of_any_kind(kind: &Kind) -> Option<&'static Reference> {
    kind.about.references.iter().find(|it| it.is_parent())
}

impl Parent {
    /// Of the place that the resource means now, if that admits the resource's namespace.
    pub fn of(pass: &mut Pass) -> Option<Self> {
        let place = pass.draft.referent(of_any_kind(pass.kind)?.field)?;
        Self::at(pass, &place).filter(|parent| parent.admits(pass))
    }

    /// The live resource that has that object, on the same back end. A tenant may have written `place`.
    pub fn at(pass: &mut Pass, place: &Resolved) -> Option<Self> {
        let collection = Collection::of(Self::kind(pass)?);
        let candidates: Vec<_> = match &place.resource {
            Some(name) => {
                pass.view.resource(&collection.key(&place.namespace, name)).ok()?.into_iter().collect()
            }
            None => ties::parsed(pass.view.list(&collection.key(&place.namespace, "")).ok()?).collect(),
        };
        let has_it =
            |it: &Resource| it.external_name() == Some(&place.value) && it.status.at_provider.is_some();
        let resource = candidates.into_iter().find(has_it)?;
        let key = collection.key(resource.namespace(), resource.name());
        let address = |key| pass.context.address_of(pass.kind, key);
        (address(&key) == address(pass.view.key)).then(|| Self { key: key.clone(), resource })
    }

    pub fn kind<'a>(pass: &Pass<'a, '_>) -> Option<&'a Kind> {
        references::target_kind(&pass.context.catalog, &pass.draft, of_any_kind(pass.kind)?).ok()
    }

    pub fn admits(&self, pass: &Pass) -> bool {
        api::admits(&self.resource, pass.draft.namespace())
    }

    /// Whose the login `id` is. A guest can forge its own status, so only the list of logins speaks for a guest.
    pub fn holder_of(&self, pass: &Pass, id: &str) -> Holder {
        let home = pass.draft.namespace();
        match Logins::of(&self.resource).get(id) {
            _ if self.resource.namespace() == home => Holder::ThisNamespace,
            Some(entry) if entry.namespace == home => Holder::ThisNamespace,
            Some(_) => Holder::AnotherNamespace,
            None => Holder::Unlisted,
        }
    }
}
