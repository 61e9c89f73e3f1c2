//! Limits on a field that only steers the provider, such as a rotation's age. It is never sent, so there is no
//! request to refuse. The status has the value in force instead, and an edit that is over a limit leaves it so.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Age, Limits};
use crate::{
    api::Resource,
    engine::{Bound, Breach, Path, without_nulls},
};

pub(super) struct Steering {
    path: Path,
    /// The one in force.
    value: Option<Value>,
    /// Why that is not the spec's.
    pub breaches: Vec<Breach>,
}

impl Steering {
    /// Whether the spec gives a value, and another is in force.
    pub fn overrules(&self, resource: &Resource) -> bool {
        self.path
            .value_in(&resource.spec.for_provider)
            .is_some_and(|value| Some(value) != self.value.as_ref())
    }
}

impl Limits<'_> {
    /// Records the values in force, and gives the `forProvider` to act on if that is not the spec's.
    pub(in crate::lifecycle) fn hold_steering(&self, resource: &mut Resource, age: Age) -> Option<Value> {
        let (steering, spec) = (self.steering(resource, age), &resource.spec.for_provider);
        resource.status.in_force =
            steering.iter().map(|it| (it.path.clone(), json!(it.value).to_string())).collect();
        let mut held = None;
        for it in steering.into_iter().filter(|it| it.path.value_in(spec) != it.value.as_ref()) {
            it.path.set_in(held.get_or_insert_with(|| spec.clone()), it.value);
        }
        held.map(without_nulls)
    }

    pub(super) fn steering(&self, resource: &Resource, age: Age) -> Vec<Steering> {
        let paths: BTreeSet<_> = self.steering_bounds().map(Bound::path).collect();
        // The limit that cannot be read may be the one that held these.
        let in_doubt =
            resource.status.in_force.iter().filter(|(path, _)| self.fault.is_some() && !paths.contains(path));
        let kept = in_doubt.map(|(path, text)| Steering {
            path: path.clone(),
            value: read(text),
            breaches: Vec::new(),
        });
        paths.iter().map(|path| self.steer(path.clone(), resource, age)).chain(kept).collect()
    }

    fn steer(&self, path: Path, resource: &Resource, age: Age) -> Steering {
        let bounds: Vec<_> = self.steering_bounds().filter(|bound| bound.path() == path).collect();
        let in_spec = path.value_in(&resource.spec.for_provider).cloned();
        let has_meaning =
            |bound: &&&Bound| in_spec.is_some() || bound.is_missing_in(&resource.spec.for_provider);
        let default = bounds.iter().filter(has_meaning).find_map(|bound| bound.default.clone());
        let breaches_of = |value: &Option<Value>| {
            let mut values = resource.spec.for_provider.clone();
            path.set_in(&mut values, value.clone());
            bounds.iter().flat_map(|bound| bound.breaches(&values)).collect::<Vec<_>>()
        };
        // A value that was let through for another object counts here only if it is within the limits.
        let recorded = resource.status.in_force.get(&path).map(|text| read(text));
        let in_force = match (recorded.filter(|it| age != Age::TakenUp || breaches_of(it).is_empty()), age) {
            (Some(recorded), _) => recorded,
            (None, Age::New) => default.clone(),
            // A value that the provider acted on before the limit came goes on as it is. An edit that arrives
            // together with the limit is judged.
            (None, Age::Established)
                if resource.status.observed_generation == resource.metadata.generation =>
            {
                in_spec.clone()
            }
            (None, Age::Established | Age::TakenUp) => default.clone().filter(|_| in_spec.is_some()),
        };
        // The default stands in for a value that is removed, and not for one that never was.
        let proposed = in_spec.or(default.filter(|_| in_force.is_some()));
        let breaches = if proposed == in_force { Vec::new() } else { breaches_of(&proposed) };
        Steering { value: if breaches.is_empty() { proposed } else { in_force }, breaches, path }
    }

    fn steering_bounds(&self) -> impl Iterator<Item = &Bound<'_>> {
        self.bounds.iter().filter(|bound| bound.is_unobserved())
    }
}

fn read(recorded: &str) -> Option<Value> {
    serde_json::from_str(recorded).unwrap_or_default()
}
