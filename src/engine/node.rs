//! The walk that late-init and diff share: one field at a time, with every side's value for it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    Marker, Path, Rule,
    compare::{elements, entries, member},
    rule::{Order, Shape},
};

/// A spec beside what was observed.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub rule: &'a Rule,
    pub desired: &'a Value,
    /// Values that applied at creation only, and are the server's from then on.
    pub initial: Option<&'a Value>,
    pub observed: &'a Value,
    /// The removable paths that the spec has held, from [`Self::managed_paths`].
    pub managed: &'a BTreeSet<Path>,
}

impl<'a> Comparison<'a> {
    pub(super) fn root(&self) -> Node<'a> {
        Node {
            rule: self.rule,
            path: Path::default(),
            desired: Some(self.desired),
            initial: self.initial,
            observed: Some(self.observed),
            managed: self.managed,
            is_map_entry: false,
            is_floor: false,
            is_dormant: false,
        }
    }

    /// The removable paths that the spec holds, and those that it held and that are not yet gone outside.
    pub fn managed_paths(&self) -> BTreeSet<Path> {
        fn collect(node: &Node, paths: &mut BTreeSet<Path>) {
            if node.is_removable() && (node.desired.is_some() || node.is_withdrawn() && node.exists_outside())
            {
                paths.insert(node.path.clone());
            }
            node.children().iter().for_each(|(_, child)| collect(child, paths));
        }
        let mut paths = BTreeSet::new();
        collect(&self.root(), &mut paths);
        paths
    }
}

pub(super) struct Node<'a> {
    pub rule: &'a Rule,
    pub path: Path,
    pub desired: Option<&'a Value>,
    pub initial: Option<&'a Value>,
    pub observed: Option<&'a Value>,
    managed: &'a BTreeSet<Path>,
    pub is_map_entry: bool,
    pub is_floor: bool,
    /// Its switch is off, so it is neither filled nor compared.
    pub is_dormant: bool,
}

impl<'a> Node<'a> {
    fn is_removable(&self) -> bool {
        self.is_map_entry || self.rule.is_removable()
    }

    /// Whether the spec once held this and no longer does.
    pub fn is_withdrawn(&self) -> bool {
        self.desired.is_none()
            && self.initial.is_none()
            && self.is_removable()
            && self.managed.contains(&self.path)
    }

    pub fn exists_outside(&self) -> bool {
        self.observed.is_some_and(|value| value.as_array().is_none_or(|elements| !elements.is_empty()))
    }

    /// The fields of an object or the entries of a map, where either side has them.
    pub fn children(&self) -> Vec<(&'a str, Self)> {
        let is_present = |name: &str| member(self.desired, name).or(member(self.observed, name)).is_some();
        match &self.rule.shape {
            Shape::Object(fields) => fields
                .iter()
                .filter(|(name, rule)| is_present(name) && !rule.has(&Marker::Unobserved))
                .map(|(name, rule)| (name.as_str(), self.field(name, rule)))
                .collect(),
            Shape::Map(rule) => {
                let keys: BTreeSet<_> =
                    entries(self.desired).chain(entries(self.observed)).map(|(key, _)| key).collect();
                let entry =
                    |key: &str| Self { is_map_entry: true, ..self.child(key, rule, self.path.key(key)) };
                keys.into_iter().map(|key| (key.as_str(), entry(key))).collect()
            }
            Shape::Scalar(_) | Shape::List(..) => Vec::new(),
        }
    }

    /// Each desired element of a keyed list, beside the observed one with its key.
    pub fn keyed_elements(&self) -> Vec<Self> {
        let Shape::List(rule, Order::Keyed(keys)) = &self.rule.shape else { return Vec::new() };
        let twin_among = |list, desired: &Value| {
            let mut candidates = elements(list).iter().filter(|other| rule.same_key(keys, desired, other));
            let spelled_alike =
                candidates.clone().find(|other| keys.iter().all(|key| other[key] == desired[key]));
            spelled_alike.or_else(|| candidates.next())
        };
        let pair = |desired: &'a Value| {
            let key = keys
                .iter()
                .map(|key| desired[key].as_str().map_or_else(|| desired[key].to_string(), Into::into));
            Self {
                rule,
                path: self.path.key(key.collect::<Vec<_>>().join(",")),
                desired: Some(desired),
                initial: twin_among(self.initial, desired),
                observed: twin_among(self.observed, desired),
                ..*self
            }
        };
        elements(self.desired).iter().map(pair).collect()
    }

    fn field(&self, name: &str, rule: &'a Rule) -> Self {
        let mut field = self.child(name, rule, self.path.field(name));
        for marker in rule.markers() {
            match marker {
                Marker::Floor => field.is_floor = true,
                Marker::FloorWhile(switch) => field.is_floor = self.will_be_true(switch),
                Marker::OnlyWhile(switch) => field.is_dormant = !self.will_be_true(switch),
                _ => {}
            }
        }
        field
    }

    /// The value that a boolean field will have outside once the spec is applied.
    fn will_be_true(&self, name: &str) -> bool {
        let Shape::Object(fields) = &self.rule.shape else { return false };
        let Some(rule) = fields.get(name) else { return false };
        let switch = self.child(name, rule, self.path.field(name));
        !switch.is_withdrawn() && switch.desired.or(switch.observed) == Some(&Value::Bool(true))
    }

    fn child(&self, name: &str, rule: &'a Rule, path: Path) -> Self {
        Self {
            rule,
            path,
            desired: member(self.desired, name),
            initial: member(self.initial, name),
            observed: member(self.observed, name),
            managed: self.managed,
            is_map_entry: false,
            is_floor: false,
            is_dormant: false,
        }
    }
}
