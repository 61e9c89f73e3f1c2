//! Diff: what would have to change outside for the spec to hold.

use std::{cmp::Ordering, fmt};

use serde_json::{Map, Value};

use super::{
    Comparison, Marker, Path, Rule,
    compare::{elements, entries},
    index::Index,
    node::Node,
    rule::{Order, Shape},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: Path,
    /// `None` removes it. A list is always given whole.
    pub desired: Option<Value>,
    pub observed: Option<Value>,
    pub impact: Impact,
    /// It can lose data, or the means to recover it.
    pub destructive: bool,
    /// It opens the data to more people.
    pub exposes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    InPlace,
    Restart,
    /// Reported, never sent, and never a reason to replace the object.
    Impossible,
}

impl Impact {
    fn of(marker: &Marker) -> Self {
        match marker {
            Marker::Immutable => Self::Impossible,
            Marker::Restarts => Self::Restart,
            _ => Self::InPlace,
        }
    }
}

impl Comparison<'_> {
    pub fn diff(&self) -> Vec<Change> {
        changes(&self.root(), Impact::InPlace)
    }
}

fn changes(node: &Node, inherited: Impact) -> Vec<Change> {
    let rule = node.rule;
    let mut impact = rule.markers().iter().map(Impact::of).fold(inherited, Impact::max);
    let mut whole_list = None;
    let differs = match &rule.shape {
        _ if node.is_dormant => false,
        Shape::Object(_) | Shape::Map(_) => {
            return node.children().iter().flat_map(|(_, child)| changes(child, impact)).collect();
        }
        _ if node.desired.is_none() && !rule.has(&Marker::Exact) => {
            node.is_withdrawn() && node.exists_outside()
        }
        // A label with an empty value is still a label.
        Shape::Scalar(_) if node.is_map_entry() && node.observed.is_none() => true,
        Shape::Scalar(_) => match rule.compare(node.desired, node.observed) {
            Some(Ordering::Equal) => false,
            Some(Ordering::Greater) => true,
            Some(Ordering::Less) if node.is_floor => false,
            Some(Ordering::Less) | None => {
                if rule.has(&Marker::GrowOnly) {
                    impact = Impact::Impossible;
                }
                true
            }
        },
        Shape::List(element, Order::Keyed(keys)) => {
            let pairs = node.keyed_elements();
            whole_list = Some(pairs.iter().map(laid_over_twin).collect());
            let wanted = Index::of(element, keys, elements(node.desired));
            let is_wanted = |observed| wanted.near(observed).any(|d| element.same_key(keys, d, observed));
            !elements(node.observed).iter().all(is_wanted)
                || pairs.iter().any(|pair| pair.observed.is_none() || !changes(pair, impact).is_empty())
        }
        Shape::List(..) => !rule.same(node.desired, node.observed),
    };
    if !differs {
        return Vec::new();
    }
    let desired = whole_list.or_else(|| node.desired.cloned());
    let destructive = impact != Impact::Impossible && rule.is_destructive(desired.as_ref(), node.observed);
    let exposes = impact != Impact::Impossible && rule.is_opened(desired.as_ref(), node.observed);
    vec![Change {
        path: node.path(),
        desired,
        observed: node.observed.cloned(),
        impact,
        destructive,
        exposes,
    }]
}

impl Change {
    /// Between two versions of something that has no counterpart outside. `None` if they are the same.
    pub fn between(path: Path, new: &Value, old: &Value) -> Option<Self> {
        let change = || Self {
            path,
            desired: set(new).cloned(),
            observed: set(old).cloned(),
            impact: Impact::InPlace,
            destructive: false,
            exposes: false,
        };
        (new != old).then(change)
    }
}

impl Rule {
    /// How two specs differ in the fields that steer the provider, which no diff shows.
    pub fn unobserved_changes(&self, path: &Path, new: &Value, old: &Value) -> Vec<Change> {
        if self.has(&Marker::Unobserved) {
            let is_only_spelling = matches!(self.shape, Shape::Scalar(_)) && self.same(set(new), set(old));
            let change = Change::between(path.clone(), new, old).filter(|_| !is_only_spelling);
            let destructive = self.is_destructive(set(new), set(old));
            let impact = if self.has(&Marker::Immutable) && !new.is_null() {
                Impact::Impossible
            } else {
                Impact::InPlace
            };
            return change.map(|change| Change { destructive, impact, ..change }).into_iter().collect();
        }
        let Shape::Object(fields) = &self.shape else { return Vec::new() };
        let of_field = |(name, rule): (&String, &Self)| {
            rule.unobserved_changes(&path.field(name), &new[name], &old[name])
        };
        fields.iter().flat_map(of_field).collect()
    }
}

fn set(value: &Value) -> Option<&Value> {
    Some(value).filter(|value| !value.is_null())
}

/// A list is sent whole, so an element has to repeat the fields on which the spec has no opinion.
fn laid_over_twin(element: &Node) -> Value {
    let fields =
        entries(element.observed).chain(entries(element.desired).filter(|(_, value)| !value.is_null()));
    fields.map(|(name, value)| (name.clone(), value.clone())).collect::<Map<_, _>>().into()
}

/// The changes as a JSON merge patch, in which `null` removes.
pub fn merge_patch<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Value {
    let mut patch = Value::Object(Map::new());
    for change in changes {
        let slot = change.path.segments().fold(&mut patch, |parent, name| &mut parent[name]);
        *slot = change.desired.clone().unwrap_or_default();
    }
    patch
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |value: &Option<Value>| value.as_ref().map_or("unset".into(), Value::to_string);
        write!(f, "{}: {} -> {}", self.path, shown(&self.observed), shown(&self.desired))
    }
}
