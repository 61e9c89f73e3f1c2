//! References, resolved against the cluster as the files would leave it.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::{
    entry::{Entry, Heading},
    live::Live,
};
use crate::{
    api::{self, OnVanished, Policy, Reference, Resource},
    cluster::{Collection, Key, references},
    engine::Path,
    lifecycle::{
        Kind, Reason, Result,
        assess::{check_revocable, outside_name},
    },
};

pub struct Referents<'a> {
    live: &'a Live<'a>,
    all: BTreeMap<Key, Referent>,
    /// For a scope and a term, the resources that have it. A search of all would make a plan quadratic.
    index: HashMap<(Key, Term), Vec<Key>>,
}

struct Referent {
    resource: Resource,
    /// `None` for a resource in the files, until its turn has come.
    heading: Option<Heading>,
    has_chores: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Term {
    Any,
    Label(String, String),
    OutsideName(String),
}

/// How far a resource's references have been followed, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resolution {
    Resolved,
    /// Resolved, to a referent that the files change.
    Changing,
    /// The same, and the referent has a chore, such as being marked as owned.
    AfterChores,
    /// A referent cannot be seen, or has no outside name yet.
    Unknown,
    /// A referent is yet to be created, so nothing can be in it.
    ToBeCreated,
}

/// An object that exists has no more need of its origin.
fn references_in_use<'k>(
    kind: &'k Kind,
    resource: &Resource,
) -> impl Iterator<Item = &'k Reference> + use<'k> {
    let exists = resource.status.at_provider.is_some();
    kind.about.references.iter().filter(move |reference| !(reference.is_origin && exists))
}

fn has_origin(kind: &Kind, resource: &Resource) -> bool {
    kind.about.references.iter().any(|it| it.is_origin && !it.given_in(&resource.spec).is_null())
}

impl<'a> Referents<'a> {
    pub fn new<'r>(live: &'a Live<'a>, planned: impl Iterator<Item = (&'r Key, &'r Resource)>) -> Self {
        let referent = |resource, heading| Referent { resource, heading, has_chores: false };
        let mut all: BTreeMap<_, _> =
            planned.map(|(key, it)| (key.clone(), referent(it.clone(), None))).collect();
        for (key, object) in &live.objects {
            if !all.contains_key(key)
                && let Ok(resource) = api::parse("", object)
            {
                all.insert(key.clone(), referent(resource, Some(Heading::None)));
            }
        }
        let mut index = HashMap::<_, Vec<_>>::new();
        for (key, Referent { resource, .. }) in &all {
            let Ok(kind) = live.catalog.kind_of(resource) else { continue };
            let labels = resource.metadata.labels.clone().into_iter().flatten();
            let name = resource.external_name().map(Into::into).or_else(|| outside_name(kind, resource));
            for term in labels
                .map(|(name, value)| Term::Label(name, value))
                .chain(name.map(Term::OutsideName))
                .chain([Term::Any])
            {
                index.entry((key.collection.key(key.namespace(), ""), term)).or_default().push(key.clone());
            }
        }
        Self { live, all, index }
    }

    pub fn get(&self, key: &Key) -> Option<&Resource> {
        self.all.get(key).map(|it| &it.resource)
    }

    pub fn record(&mut self, entry: &Entry, resource: Resource) {
        let referent =
            Referent { resource, heading: Some(entry.heading), has_chores: !entry.chores.is_empty() };
        self.all.insert(entry.key.clone(), referent);
    }

    /// The resources that its references lead to, whichever way they name them.
    pub fn needed_by(&self, kind: &Kind, resource: &Resource) -> Vec<Key> {
        let target = |reference: &Reference| {
            let scope = self.scope_of(resource, reference).ok()?;
            if let Some(name) = resource.spec.field(reference.field).as_str() {
                return self.having(&scope, Term::OutsideName(name.into())).first().cloned();
            }
            if references::awaits_selection(&resource.spec, reference) {
                return Some(
                    scope.collection.key(scope.namespace(), &self.select(resource, reference).ok()?),
                );
            }
            references::target_key(self.live.catalog, resource, reference).ok()?
        };
        references_in_use(kind, resource).filter_map(target).collect()
    }

    /// What the references resolve to goes into the resource's status.
    pub fn resolve_all(&self, kind: &Kind, resource: &mut Resource) -> Result<Resolution> {
        let is_new = kind.last_seen(resource).is_none() && resource.external_name().is_none();
        let mut worst = Resolution::Resolved;
        for reference in references_in_use(kind, resource) {
            match self.resolve(resource, reference) {
                Err(_) if reference.is_origin && !is_new => {}
                resolution => worst = worst.max(resolution?),
            }
        }
        Ok(worst)
    }

    /// The `atProvider` of the resource in this namespace that the object is to be made from.
    pub fn origin_of(&self, kind: &Kind, resource: &Resource) -> Option<&Value> {
        // One that may have been made again shows nothing of its forerunner, which may be what is meant.
        let is_the_first = |it: &&Resource| {
            it.status.last_handled_recreate.is_none() && it.spec.on_vanished != Some(OnVanished::Recreate)
        };
        references_in_use(kind, resource).filter(|it| it.is_origin).find_map(|reference| {
            let name = Term::OutsideName(resource.referent(reference.field)?.value);
            let named = self.having(&self.scope_of(resource, reference).ok()?, name);
            named
                .iter()
                .filter_map(|key| self.get(key))
                .filter(is_the_first)
                .find_map(|it| it.status.at_provider.as_ref())
        })
    }

    fn resolve(&self, resource: &mut Resource, reference: &Reference) -> Result<Resolution> {
        let (catalog, scope) = (self.live.catalog, self.scope_of(resource, reference)?);
        if references::awaits_selection(&resource.spec, reference) {
            if !self.live.can_see(&scope) {
                return Ok(Resolution::Unknown);
            }
            let chosen = json!({"name": self.select(resource, reference)?});
            Path::from(reference.ref_field()).set_in(&mut resource.spec.for_provider, Some(chosen));
        }
        let Some(key) = references::target_key(catalog, resource, reference)? else {
            resource.status.references.remove(reference.field);
            let name = resource.spec.field(reference.field).as_str();
            let named = name.and_then(|name| self.having(&scope, Term::OutsideName(name.into())).first());
            return Ok(named.map_or(Resolution::Resolved, |key| self.all[key].resolution()));
        };
        if !self.live.can_see(&key) {
            let was_resolved = resource.status.references.contains_key(reference.field);
            return Ok(if was_resolved { Resolution::Resolved } else { Resolution::Unknown });
        }
        let target = references::admitted(catalog, resource, reference, &key, self.get(&key))?;
        let referent = &self.all[&key];
        let waiting = |why| Err(Reason::WaitingForReference.because(format!("it needs {key}, which {why}")));
        match (referent.heading, references::resolved(catalog, resource, reference, &key, target)) {
            // A copy is born with what its source holds.
            (Some(Heading::Create), _)
                if reference.is_parent() && has_origin(catalog.kind_of(target)?, target) =>
            {
                Ok(Resolution::Unknown)
            }
            (Some(Heading::Create), _) => Ok(Resolution::ToBeCreated),
            (_, Ok(resolved)) => {
                // A grant that is cut over is a new grant at its new place.
                let is_cut_over = resource.observed(reference.field).is_some_and(|it| it != resolved.value);
                if reference.is_grant && is_cut_over && resource.may(Policy::Update) {
                    check_revocable(catalog.kind_of(target)?, target, &key, resource)?;
                }
                resource.status.references.insert(reference.field.into(), resolved);
                Ok(referent.resolution())
            }
            (Some(Heading::Refused), Err(_)) => waiting("would be refused"),
            (None, Err(_)) if target.external_name().is_none() => {
                waiting("needs it in turn; remove one of the references")
            }
            (_, Err(_)) => Ok(Resolution::Unknown),
        }
    }

    /// The name of a selector's choice. Only the resources with its rarest label are looked at.
    fn select(&self, resource: &Resource, reference: &Reference) -> Result<String> {
        let scope = self.scope_of(resource, reference)?;
        let labels =
            resource.spec.field(&reference.selector_field())["matchLabels"].as_object().into_iter().flatten();
        let terms =
            labels.filter_map(|(name, value)| Some(Term::Label(name.clone(), value.as_str()?.into())));
        let keys =
            terms.chain([Term::Any]).map(|term| self.having(&scope, term)).min_by_key(|keys| keys.len());
        references::choose(
            self.live.catalog,
            resource,
            reference,
            &scope,
            keys.into_iter().flatten().filter_map(|key| self.get(key)),
        )
    }

    fn scope_of(&self, resource: &Resource, reference: &Reference) -> Result<Key> {
        let targets = Collection::of(references::target_kind(self.live.catalog, resource, reference)?);
        Ok(targets.key(resource.namespace(), ""))
    }

    fn having(&self, scope: &Key, term: Term) -> &[Key] {
        self.index.get(&(scope.clone(), term)).map_or(&[], Vec::as_slice)
    }
}

impl Referent {
    fn resolution(&self) -> Resolution {
        match self.heading {
            Some(Heading::Create) => Resolution::ToBeCreated,
            _ if self.has_chores => Resolution::AfterChores,
            Some(heading) if heading.is_change() => Resolution::Changing,
            _ => Resolution::Resolved,
        }
    }
}
