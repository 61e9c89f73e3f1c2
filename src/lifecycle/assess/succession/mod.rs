//! A resource finds its data, or says so. It takes over what is kept for a deleted resource of its own name, or of
//! the name in its `moved-from`. It never makes an empty object beside one that may be its own.

#[cfg(test)]
mod tests;

use std::fmt::Display;

use super::{Situation, outside_name};
use crate::{
    api::{DeletedResource, Logins, Place, Policy, Reference, Resource, ResourceName, annotation},
    lifecycle::{Error, Former, Kind, Owner, Predecessor, Reason, Result, Tag},
};

#[derive(Debug)]
pub enum Inheritance<'a> {
    Nothing,
    Object(&'a DeletedResource),
    /// The resource may have an object already, as after a restore. If it finds none, this says why it makes none.
    InDoubt(Error),
}

/// The resources whose records [`Situation::inheritance`] needs.
pub fn forerunners(resource: &Resource) -> impl Iterator<Item = ResourceName<'_>> {
    [resource.full_name()].into_iter().chain(resource.moved_from().filter(|it| *it != resource.full_name()))
}

impl Situation<'_> {
    /// `old` is the live resource that `moved-from` names.
    pub fn inheritance<'r>(
        &self,
        resource: &Resource,
        records: &'r [DeletedResource],
        old: Option<&Resource>,
    ) -> Result<Inheritance<'r>> {
        let kind = self.kind;
        let of = |name: ResourceName| -> Vec<_> {
            records
                .iter()
                .filter(|it| it.resource().kind == resource.kind && it.resource().full_name() == name)
                .collect()
        };
        let moved_from = resource.moved_from();
        let moving = moved_from.map(of).unwrap_or_default();
        if kind.last_seen(resource).is_some() {
            return self.inheritance_once_seen(resource, moving);
        }
        let own = if kind.is_snapshot() { Vec::new() } else { of(resource.full_name()) };
        // The annotation of a move that is long over may still be in the manifest. A new one asks for other data.
        let asks_for_other = |own: &DeletedResource| {
            own.resource().moved_from() != moved_from && (old.is_some() || !moving.is_empty())
        };
        if let Some(record) = self.newest_in_place(resource, &own).filter(|own| !asks_for_other(own)) {
            return Ok(Inheritance::Object(record));
        }
        let Some(moved_from) = moved_from else { return Ok(Inheritance::Nothing) };
        let title = format!("{} {moved_from}", resource.kind);
        if let Some(old) = old.filter(|_| moved_from != resource.full_name()) {
            let refusal = match kind.may_move(resource, moved_from.namespace, old.move_to()) {
                true => Reason::WaitingForReference
                    .because(format!("waiting for {title} to be deleted; this resource then continues it")),
                false => lacks_consent(resource, title),
            };
            return if resource.external_name().is_some() {
                Ok(Inheritance::InDoubt(refusal))
            } else {
                Err(refusal)
            };
        }
        if let Some(record) = self.newest_in_place(resource, &moving) {
            return self.check_consent(resource, record).map(|()| Inheritance::Object(record));
        }
        let problem = match moving.is_empty() {
            // What holds no data was deleted at once, and is made anew.
            _ if !kind.holds_data(resource) => return Ok(Inheritance::Nothing),
            true => format!("there is no {title}, and no DeletedResource of it; correct the annotation"),
            false => format!(
                "the data of {title} is kept at another place or name than this spec means; correct the spec"
            ),
        };
        Ok(Inheritance::InDoubt(Reason::WaitingForReference.because(format!(
            "{} leads nowhere: {problem}, or remove the annotation to start empty",
            annotation::MOVED_FROM
        ))))
    }

    /// For a resource that has an object. `moving` are the records of the name in its `moved-from`.
    fn inheritance_once_seen<'r>(
        &self,
        resource: &Resource,
        mut moving: Vec<&'r DeletedResource>,
    ) -> Result<Inheritance<'r>> {
        moving.retain(|record| self.check_consent(resource, record).is_ok());
        if let Some(record) = moving.iter().find(|record| self.holds_object_of(record, resource)) {
            return Ok(Inheritance::Object(record));
        }
        let Some(missed) = moving.iter().find(|record| self.kind.asks_too_late(resource, record)) else {
            return Ok(Inheritance::Nothing);
        };
        Err(Reason::Conflict.because(format!(
            "it has data of its own, and {} asks for what the DeletedResource {} keeps. Remove the annotation. To get \
             that data instead, then delete this resource, and apply it again with the annotation",
            annotation::MOVED_FROM,
            missed.name()
        )))
    }

    /// A manifest that names no object takes the one that was kept, whatever its name.
    fn newest_in_place<'r>(
        &self,
        resource: &Resource,
        records: &[&'r DeletedResource],
    ) -> Option<&'r DeletedResource> {
        let (kind, here) = (self.kind, self.kind.place(resource, self.address.as_deref()));
        let is_default = resource.external_name().is_none() && here.name.is_some();
        let name = outside_name(kind, resource).filter(|_| !is_default);
        let is_in_place = |record: &&&DeletedResource| {
            kind.last_seen(record.resource()).is_some_and(|seen| {
                let name = name.clone().or(seen.place.name.clone());
                !seen.place.differs_from(&Place { name, ..here.clone() })
            })
        };
        let deleted_at = |record: &&&DeletedResource| {
            record.resource().metadata.deletion_timestamp.as_ref().map(|it| it.0)
        };
        records.iter().filter(is_in_place).max_by_key(deleted_at).copied()
    }

    /// Whether the record is of the very object that `observed` has.
    pub fn holds_object_of(&self, record: &DeletedResource, observed: &Resource) -> bool {
        let object = self.kind.object_of(observed);
        object.is_some()
            && object == self.kind.object_of(record.resource())
            && self.is_on_this_backend(record)
    }

    /// What lives in a parent has no mark, so while it is kept, only its record says whose it is.
    pub fn check_kept_for_no_other<'r>(
        &self,
        observed: &Resource,
        records: impl IntoIterator<Item = &'r DeletedResource>,
    ) -> Result<()> {
        let is_anothers = |record: &DeletedResource| {
            let (old, consent) = (record.resource(), record.spec.move_to.as_deref());
            old.kind == observed.kind
                && !self.kind.may_move(observed, old.namespace(), consent)
                && self.holds_object_of(record, observed)
        };
        if self.kind.has_parent(observed) && records.into_iter().any(is_anothers) {
            return Err(Reason::Conflict.because(
                "its name leads to what is kept for another namespace; choose another name, or have spec.moveTo of \
                 that DeletedResource name this namespace",
            ));
        }
        Ok(())
    }

    fn is_on_this_backend(&self, record: &DeletedResource) -> bool {
        let there = self.kind.last_seen(record.resource()).and_then(|seen| seen.place.backend);
        there.is_none() || there == self.address
    }

    fn check_consent(&self, resource: &Resource, record: &DeletedResource) -> Result<()> {
        let old = record.resource().full_name();
        if !self.kind.may_move(resource, old.namespace, record.spec.move_to.as_deref()) {
            return Err(lacks_consent(resource, format_args!("{} {old}", resource.kind)));
        }
        if old.namespace != resource.namespace()
            && !self.kind.has_parent(resource)
            && !resource.may(Policy::Update)
        {
            let problem = "must include Update for a move, which gives the object this namespace's mark";
            return Err(Error::invalid("spec.managementPolicies", problem));
        }
        Ok(())
    }

    /// Refuses a first create beside a predecessor that neither one of the namespace's `others` nor a record has.
    pub fn check_predecessors(
        &self,
        resource: &Resource,
        predecessors: &[Predecessor],
        others: &[Resource],
        records: &[DeletedResource],
    ) -> Result<()> {
        let kept = records.iter().filter(|it| self.is_on_this_backend(it)).map(DeletedResource::resource);
        let neighbours: Vec<_> =
            others.iter().chain(kept).filter(|it| it.namespace() == resource.namespace()).collect();
        let has = |other: &Resource, predecessor: &Predecessor| {
            // One that is being made has not stored its name yet.
            let is_its_tag =
                |tag| self.config.is_some_and(|config| Owner::of(other, config).tags().contains(&tag));
            self.kind.object_of(other).as_ref() == Some(&predecessor.claim)
                || Tag::in_mark(&predecessor.external_name).is_some_and(is_its_tag)
        };
        let orphans = predecessors.iter().filter(|it| !neighbours.iter().any(|other| has(other, it)));
        let names: Vec<_> = orphans.map(|it| it.external_name.as_str()).collect();
        if names.is_empty() {
            return Ok(());
        }
        Err(Reason::Conflict.because(format!(
            "{} was made for a {} of this name and namespace, and has no resource here. If that is this resource's \
             data, give the name in the annotation {}. To start empty, give the annotation {} a new value. If it is \
             another cluster's, give this cluster's config a controlPlaneId",
            names.join(" or "),
            resource.kind,
            annotation::EXTERNAL_NAME,
            annotation::RECREATE,
        )))
    }
}

fn lacks_consent(resource: &Resource, old: impl Display) -> Error {
    Reason::NotAllowed.because(format!(
        "{} lacks consent: {old} needs the annotation {}={here}, or once it is deleted, its DeletedResource needs \
         spec.moveTo: {here}",
        annotation::MOVED_FROM,
        annotation::MOVE_TO,
        here = resource.namespace(),
    ))
}

impl Kind {
    fn is_snapshot(&self) -> bool {
        self.about.data.as_ref().is_some_and(|data| data.is_snapshot)
    }

    fn parents_of(&self, resource: &Resource) -> impl Iterator<Item = &Reference> {
        self.about.references.iter().filter(|it| it.is_parent() && it.is_given_in(&resource.spec))
    }

    /// If so, the object has no mark, and its parent's decides for it.
    pub fn has_parent(&self, resource: &Resource) -> bool {
        self.parents_of(resource).next().is_some()
    }

    /// A snapshot outlives what it was taken of.
    pub fn loses_data_with_parent(&self, resource: &Resource) -> bool {
        self.has_parent(resource) && self.holds_data(resource) && !self.is_snapshot()
    }

    /// Whether `heir` may take an object of the namespace `from`. A parent's owner may take whatever lives in it.
    pub fn may_move(&self, heir: &Resource, from: &str, consent: Option<&str>) -> bool {
        let here = heir.namespace();
        let owns_parent = self.parents_of(heir).any(|reference| {
            reference.given_in(&heir.spec)["namespace"].as_str().is_none_or(|namespace| namespace == here)
        });
        from == here || consent == Some(here) || owns_parent
    }

    /// Whether `live` was given its `moved-from` only after it had made an object of its own. If it is older than the
    /// deleted resource, the annotation is from an earlier bearer of that name.
    fn asks_too_late(&self, live: &Resource, record: &DeletedResource) -> bool {
        let (old, born) = (record.resource(), |it: &Resource| it.metadata.creation_timestamp.clone());
        live.moved_from() == Some(old.full_name())
            && live.full_name() != old.full_name()
            && live.status.at_provider.is_some()
            && self.object_of(live) != self.object_of(old)
            && self.holds_data(old)
            && !self.is_snapshot()
            && born(old) <= born(live)
    }

    /// Refuses a first create under a name whose data has gone to one of the `others`, as when a rename is reverted.
    pub fn check_successors<'r>(
        &self,
        resource: &Resource,
        mut others: impl Iterator<Item = &'r Resource>,
    ) -> Result<()> {
        let name = resource.full_name();
        let would_start_empty = self.holds_data(resource)
            && !self.is_snapshot()
            && self.last_seen(resource).is_none()
            && resource.may(Policy::Create)
            && !resource.asks_to_recreate();
        let has_its_data = |other: &&Resource| {
            other.moved_from() == Some(name)
                && other.full_name() != name
                && other.status.at_provider.is_some()
        };
        let Some(successor) = others.find(has_its_data).filter(|_| would_start_empty) else { return Ok(()) };
        let successor = match successor.namespace() == resource.namespace() {
            true => format!("the {} {}", successor.kind, successor.name()),
            false => format!("a {} of another namespace", successor.kind),
        };
        Err(Reason::Conflict.because(format!(
            "{successor} continues an earlier resource of this name. To take the data back, give that one's name in the \
             annotation {}. To start empty, give the annotation {} a new value",
            annotation::MOVED_FROM,
            annotation::RECREATE,
        )))
    }

    /// Points `heir` at the kept object, and gives what its requests must say until it has taken the object over.
    pub fn take_over(&self, heir: &mut Resource, record: &DeletedResource) -> Former {
        let old = record.resource();
        let external_name = old.external_name().unwrap_or(old.name()).to_owned();
        if self.last_seen(heir).is_none() {
            if heir.external_name().is_none() {
                heir.annotate(annotation::EXTERNAL_NAME, &external_name);
                // A mark says the same by its form.
                if external_name != heir.name() && Tag::in_mark(&external_name).is_none() {
                    heir.annotate(annotation::INHERITED_NAME, &external_name);
                }
            }
            if heir.annotation(annotation::LOGINS).is_none() {
                Logins::of(old).store_in(heir);
            }
            // A generated credential has gone with its Secret, and what holds no data was kept with an unknown one.
            if let Some(key) = self.about.credential.as_ref().map(|rule| annotation::of_credential(rule.name))
                && (old.annotation(&key) == Some(annotation::GENERATED) || !self.holds_data(old))
            {
                heir.annotate(&key, annotation::GENERATED);
            }
        }
        Former { namespace: old.namespace().into(), external_name }
    }

    /// Whether `live` has the record's object, or may be about to take it. A doubt counts for the data.
    pub fn names_kept_object(&self, live: &Resource, record: &DeletedResource) -> bool {
        let old = record.resource();
        let has_its_own = live.status.at_provider.is_some() && self.displacement(live, None).is_none();
        let continues_it = live.moved_from() == Some(old.full_name())
            || live.full_name() == old.full_name() && !self.is_snapshot();
        let has_same_name =
            outside_name(self, live).is_some_and(|name| Some(name) == outside_name(self, old));
        self.object_of(live).is_some_and(|object| Some(object) == self.object_of(old))
            || self.asks_too_late(live, record)
            || !has_its_own && (continues_it && self.last_seen(live).is_none() || has_same_name)
    }
}
