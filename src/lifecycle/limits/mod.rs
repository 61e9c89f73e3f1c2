//! A config's limits, as they bind one resource. They judge what would be sent, so that a new one breaks nothing
//! that runs.

mod changes;
mod gate;
mod steering;

use serde_json::{Value, json};

pub(super) use self::gate::Gate;
use super::{Catalog, Kind, Reason, Result, Tag};
use crate::{
    api::{ConfigSpec, Reference, Resource, annotation},
    engine::{Bound, Breach, Change, Invalid, Limit, Path, without_nulls},
};

pub struct Limits<'a> {
    kind: &'a Kind,
    bounds: Vec<Bound<'a>>,
    /// The references that would get past the limits on another kind, if they left the namespace.
    kept_at_home: Vec<&'static Reference>,
    /// A limit that cannot be read, and may be meant for this kind. Nothing is made or changed meanwhile.
    fault: Option<Invalid>,
}

impl Catalog {
    /// Refuses the first limit whose kind, path or type is wrong.
    pub fn check_limits(&self, config: &ConfigSpec) -> Result<()> {
        let fault = self.kinds().iter().find_map(|kind| self.limits(config, kind, "default").fault);
        fault.map_or(Ok(()), |fault| Err(fault.into()))
    }

    pub fn limits<'a>(&self, config: &ConfigSpec, kind: &'a Kind, namespace: &str) -> Limits<'a> {
        let (mut limits, all) = (Limits::none(kind), Path::from("spec.limits"));
        if config.limits.len() > Limit::MOST {
            let problem = format!("must have at most {} elements", Limit::MOST);
            return Limits { fault: Some(Invalid { path: all, problem }), ..limits };
        }
        let known = || self.kinds().iter().map(|kind| kind.name().kind);
        for (index, limit) in config.limits.iter().enumerate() {
            if limit.kind == kind.name().kind {
                let at = all.key(index);
                match limit
                    .bind(&at, &kind.rule, namespace)
                    .and_then(|it| unless_on_a_reference(kind, &at, it))
                {
                    Ok(bound) => limits.bounds.push(bound),
                    Err(fault) => _ = limits.fault.get_or_insert(fault),
                }
            } else if known().all(|name| name != limit.kind) {
                let problem = format!("{} is none of {}", limit.kind, known().collect::<Vec<_>>().join(", "));
                limits.fault.get_or_insert(Invalid { path: all.key(index).field("kind"), problem });
            }
        }
        let gets_past_a_limit = |reference: &&Reference| {
            let Some((other, fields)) = reference.gets_past else { return false };
            let Some(other) = self.kind_named(kind.name().backend, other) else { return false };
            let Limits { bounds, fault, .. } = self.limits(config, other, namespace);
            fault.is_some()
                || bounds.iter().any(|bound| fields.iter().any(|field| bound.path().is_within(field)))
        };
        Limits { kept_at_home: kind.about.references.iter().filter(gets_past_a_limit).collect(), ..limits }
    }
}

/// A door follows a reference before the limits see it, so one on that would be reported and not held.
fn unless_on_a_reference<'a>(kind: &Kind, at: &Path, bound: Bound<'a>) -> Result<Bound<'a>, Invalid> {
    let to_resources = kind.about.references.iter().flat_map(|it| [it.ref_field(), it.selector_field()]);
    let to_secret = kind.about.credential.as_ref().and_then(|rule| (rule.secret_ref_field)(&json!({})));
    if to_resources.chain(to_secret.map(Into::into)).any(|field| bound.path().is_within(&field)) {
        let problem = "is in a reference, which no limit can hold; remove it, or limit the field that takes the outside name";
        return Err(Invalid { path: at.field("path"), problem: problem.into() });
    }
    Ok(bound)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Age {
    /// The object is this resource's to make, and has never been whole.
    New,
    /// The object exists, and this resource has not seen it before. It is given no defaults, and is judged by its
    /// changes and by the fields that steer the provider, since those count only from now on.
    TakenUp,
    /// It is given no defaults, and is judged only by its changes.
    Established,
}

/// What a new object starts from, before its spec applies.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Nothing,
    /// It exists already, with these values, and its create is to be finished.
    Itself(&'a Value),
    /// It takes these values from another object.
    Another(&'a Value),
    /// Another object, which only the back end can show. So nothing can be said of what the spec leaves unset.
    Unknown,
}

impl<'a> Origin<'a> {
    fn values(self) -> Option<&'a Value> {
        match self {
            Self::Itself(values) | Self::Another(values) => Some(values),
            Self::Nothing | Self::Unknown => None,
        }
    }
}

impl<'a> Limits<'a> {
    pub fn none(kind: &'a Kind) -> Self {
        Self { kind, bounds: Vec::new(), kept_at_home: Vec::new(), fault: None }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bounds.is_empty() && self.kept_at_home.is_empty() && self.fault.is_none()
    }

    fn covers(&self, change: &Change) -> bool {
        self.bounds.iter().any(|bound| bound.path().is_within(change.path.as_str()))
    }

    /// The spec's first values, with a default wherever they are silent and the origin has nothing that
    /// may stay. An object that is made from nothing also gets its kind's safeguards, where both are silent.
    pub(super) fn first_values(&self, resource: &Resource, origin: Origin) -> Value {
        let mut values = resource.spec.first_values();
        if matches!(origin, Origin::Unknown) {
            return values;
        }
        for bound in self.bounds.iter().filter(|bound| bound.default.is_some()) {
            let (path, whole) = (bound.path(), self.laid_over(origin, resource, &values));
            let mut with_default = values.clone();
            path.set_in(&mut with_default, bound.default.clone());
            let inherits_too_much = path.value_in(&values).is_none()
                && self.breaches(&whole).iter().any(|breach| breach.path == path && !breach.is_unset);
            let can_be_met = !bound.is_immutable() && !bound.cannot_shrink_to(&with_default, &whole);
            if bound.is_missing_in(&whole) || inherits_too_much && can_be_met {
                values = with_default;
            }
        }
        let Some(data) = self.kind.about.data.as_ref().filter(|_| matches!(origin, Origin::Nothing)) else {
            return values;
        };
        let mut safeguarded = (data.safeguards)(&values);
        json_patch::merge(&mut safeguarded, &without_nulls(values));
        safeguarded
    }

    /// Judges the whole of what a create would bring about, and gives its first values.
    pub(super) fn admit_new(&self, resource: &Resource, origin: Origin) -> Result<Value> {
        self.refuse(resource, &self.breaches_of_new(resource, origin))?;
        Ok(self.first_values(resource, origin))
    }

    /// As far as the spec alone shows them.
    pub fn breaches_if_new(&self, resource: &Resource) -> Vec<Breach> {
        self.breaches_of_new(resource, self.origin_in(resource))
    }

    pub(super) fn origin_in(&self, resource: &Resource) -> Origin<'static> {
        let mut references = self.kind.about.references.iter();
        let is_derived =
            references.any(|it| it.is_origin && !it.is_required && !it.given_in(&resource.spec).is_null());
        if is_derived { Origin::Unknown } else { Origin::Nothing }
    }

    pub(super) fn breaches_of_new(&self, resource: &Resource, origin: Origin) -> Vec<Breach> {
        let values = self.first_values(resource, origin);
        let mut whole = self.laid_over(origin, resource, &values);
        // Where nothing could bring the spec about, as with a smaller disk, what it is born with stays.
        if let Some(born_with) = origin.values() {
            let is_fixed = |bound: &Bound| matches!(origin, Origin::Itself(_)) && bound.is_immutable();
            for bound in
                self.bounds.iter().filter(|it| is_fixed(it) || it.cannot_shrink_to(&values, born_with))
            {
                bound.path().set_in(&mut whole, bound.path().value_in(born_with).cloned());
            }
        }
        let mut breaches = self.breaches(&whole);
        breaches.retain(|breach| !breach.is_unset || !matches!(origin, Origin::Unknown));
        breaches.extend(self.breaches_by_name(resource));
        breaches
            .extend(self.breaches_by_reference(resource).filter(|_| !matches!(origin, Origin::Itself(_))));
        breaches
    }

    fn breaches_by_reference(&self, resource: &Resource) -> impl Iterator<Item = Breach> {
        self.kept_at_home.iter().filter_map(|reference| {
            let field = format!("{}.namespace", reference.ref_field());
            let namespace = resource.spec.field(&field).as_str().filter(|it| *it != resource.namespace())?;
            let (confined, _) = reference.gets_past?;
            let demand =
                format!("this namespace, since a copy would give more than the limits give a {confined}");
            Some(Breach::new(field.as_str().into(), format!("{namespace:?}"), demand))
        })
    }

    /// Judges the name that a create would give to an object that exists.
    fn admit_name(&self, resource: &Resource) -> Result<()> {
        let of_name = self.bounds.iter().filter(|bound| bound.is_on_the_name());
        let by_field = of_name.flat_map(|bound| bound.breaches(&resource.spec.for_provider));
        self.refuse(resource, &by_field.chain(self.breaches_by_name(resource)).collect::<Vec<_>>())
    }

    /// A resolved reference counts as if its value stood in the spec.
    fn laid_over(&self, origin: Origin, resource: &Resource, values: &Value) -> Value {
        let mut whole = origin.values().cloned().unwrap_or(json!({}));
        json_patch::merge(&mut whole, values);
        for reference in self.kind.about.references.iter().filter(|it| it.is_used_in(&resource.spec)) {
            if let Some(referent) = resource.referent(reference.field) {
                Path::from(reference.field).set_in(&mut whole, Some(referent.value.into()));
            }
        }
        whole
    }

    fn breaches(&self, values: &Value) -> Vec<Breach> {
        self.bounds.iter().flat_map(|bound| bound.breaches(values)).collect()
    }

    /// A name that ends in a mark is the namespace's own, or else is refused as a forgery.
    pub(super) fn breaches_by_name(&self, resource: &Resource) -> Vec<Breach> {
        let Some(name) = resource.external_name().filter(|name| Tag::in_mark(name).is_none()) else {
            return Vec::new();
        };
        let path = Path::from("metadata.annotations").key(annotation::EXTERNAL_NAME);
        let of_name = self.bounds.iter().filter(|bound| bound.is_on_the_name());
        of_name.filter_map(|bound| bound.breach_by(path.clone(), &name.into())).collect()
    }

    pub(super) fn refuse(&self, resource: &Resource, breaches: &[Breach]) -> Result<()> {
        let config = &resource.spec.provider_config_ref;
        let config = format!("{} {}", config.kind.name(), config.name);
        let message = match &self.fault {
            Some(fault) => format!("{config} has a limit that its administrator must correct first: {fault}"),
            None if breaches.is_empty() => return Ok(()),
            None => {
                let breaches = breaches.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
                format!(
                    "over the limits of {config}: {breaches}; change the spec, or ask the config's administrator"
                )
            }
        };
        Err(Reason::OverLimit.because(message))
    }
}
