//! What the mirror's objects can be found by, besides their keys.

use serde_json::Value;

use super::hash;
use crate::{
    api::{DeletedResource, LoginState, Logins, ResourceName, annotation},
    cluster::{Collection, Key},
    lifecycle::Catalog,
};

/// A [`Collection`] says which kind of resource a topic is about.
#[derive(Clone, Copy, Hash)]
pub enum Topic<'a> {
    /// The records of the deleted resources that had this name.
    RecordsOf(Collection, ResourceName<'a>),
    /// The records of an object, by [`crate::lifecycle::Kind::object_of`].
    RecordsHolding(Collection, &'a str),
    /// The records of an object, by the external name that a reference resolves to.
    RecordsNamed(Collection, &'a str),
    /// The records whose data would go with the parent of this external name.
    RecordsWithin(&'a str),
    /// The records of the deleted resources whose `moved-from` had this name.
    RecordsOfHeirs(Collection, ResourceName<'a>),
    /// The live resources whose `moved-from` has this name.
    HeirsOf(Collection, ResourceName<'a>),
    /// The live resources of this namespace that have [`crate::api::Logins`].
    ListingLogins(Collection, &'a str),
    /// The live resources that list the login of this id as anything but open.
    EndingLogin(&'a str),
    /// The live resources of this namespace whose credential was set in the parent of this external name.
    CredentialsIn(&'a str, &'a str),
}

/// Hashes of the topics that the object belongs to.
pub fn of(catalog: &Catalog, key: &Key, object: &Value) -> Box<[u64]> {
    if key.collection == Collection::Deleted {
        return of_record(catalog, object).unwrap_or_default();
    }
    let annotation = |name| object["metadata"]["annotations"][name].as_str();
    let old = annotation(annotation::MOVED_FROM).and_then(|text| ResourceName::parse(text, key.namespace()));
    let kind = catalog.kinds().iter().find(|kind| Collection::of(kind) == key.collection);
    let credential = kind.and_then(|it| it.about.credential.as_ref()).map(|it| &object["status"][it.name]);
    let saved_logins = object["status"]["savedAnnotations"][annotation::LOGINS].as_str();
    let logins = Logins::newest([saved_logins, annotation(annotation::LOGINS)]);
    let topics = [
        credential
            .and_then(|it| it["setAt"]["parent"].as_str())
            .map(|it| Topic::CredentialsIn(key.namespace(), it)),
        old.map(|old| Topic::HeirsOf(key.collection, old)),
        logins.as_ref().map(|_| Topic::ListingLogins(key.collection, key.namespace())),
    ];
    let entries = logins.iter().flat_map(|it| &it.entries);
    let ending = entries.filter(|it| it.state != LoginState::Open).map(|it| Topic::EndingLogin(&it.id));
    // A topic's followers are woken by a member's edits and by a change of its hashes, and not by its status.
    let changed_at = credential.and_then(|it| it["changedAt"].as_str());
    topics.into_iter().flatten().chain(ending).map(hash).chain(changed_at.map(hash)).collect()
}

fn of_record(catalog: &Catalog, object: &Value) -> Option<Box<[u64]>> {
    let record = DeletedResource::all_in([object]).pop()?;
    let (resource, kind) = (record.resource(), catalog.kind_of(record.resource()).ok()?);
    let (collection, object) = (Collection::of(kind), kind.object_of(resource));
    let parents = kind.about.references.iter().filter(|it| it.is_parent());
    let parent = parents.filter_map(|it| resource.referent(it.field)).next();
    let topics = [
        parent
            .as_ref()
            .filter(|_| kind.loses_data_with_parent(resource))
            .map(|it| Topic::RecordsWithin(&it.value)),
        resource.moved_from().map(|old| Topic::RecordsOfHeirs(collection, old)),
        Some(Topic::RecordsOf(collection, resource.full_name())),
        object.as_deref().map(|object| Topic::RecordsHolding(collection, object)),
        resource.external_name().map(|name| Topic::RecordsNamed(collection, name)),
    ];
    Some(topics.into_iter().flatten().map(hash).collect())
}
