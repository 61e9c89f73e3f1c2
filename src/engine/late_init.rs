//! Late-init: copy into the spec what the server chose for unset scalars and map keys.

use serde_json::{Map, Value};

use super::{Comparison, Marker, Path, compare::entries, node::Node, rule::Shape};

impl Comparison<'_> {
    /// The spec with its gaps filled, and the paths that were filled.
    pub fn late_init(&self) -> (Value, Vec<Path>) {
        let mut paths = Vec::new();
        let filled = fill(&self.root(), &mut paths);
        (filled.unwrap_or_else(|| self.desired.clone()), paths)
    }
}

/// The node's new value, if anything in it was filled.
fn fill(node: &Node, paths: &mut Vec<Path>) -> Option<Value> {
    let observed = node.observed?;
    let is_never_filled = node.rule.has(&Marker::NoLateInit) || node.rule.has(&Marker::Exact);
    if node.is_dormant || is_never_filled || !node.exposing_values().is_empty() {
        return None;
    }
    let before = paths.len();
    let filled = match node.rule.shape {
        Shape::Scalar(_) if node.desired.is_some() || node.initial.is_some() || node.is_withdrawn() => {
            return None;
        }
        // It says nothing, and would keep alive a list element that its user has removed.
        Shape::Scalar(_) if observed == "" => return None,
        Shape::Scalar(_) => {
            paths.push(node.path());
            observed.clone()
        }
        Shape::Object(_) | Shape::Map(_) => {
            let children = node.children();
            let children = children.iter().filter(|(_, child)| !belongs_to_exposure(child, &children));
            let mut members: Map<_, _> = children
                .filter_map(|(name, child)| Some(((*name).to_owned(), fill(child, paths)?)))
                .collect();
            if members.is_empty() {
                return None;
            }
            for (name, value) in entries(node.desired) {
                members.entry(name).or_insert_with(|| value.clone());
            }
            members.into()
        }
        Shape::List(..) => {
            let elements = node.keyed_elements();
            let filled: Vec<_> = elements.iter().map(|element| fill(element, paths)).collect();
            if paths.len() == before {
                return None;
            }
            filled
                .into_iter()
                .zip(elements)
                .filter_map(|(filled, it)| filled.or_else(|| it.desired.cloned()))
                .collect()
        }
    };
    // A value that the schema refuses, such as an enum member newer than we are, would fail the whole write.
    if !node.rule.own_faults(&Path::default, &filled).is_empty() {
        paths.truncate(before);
        return None;
    }
    Some(filled)
}

/// As the index document of a website that somebody has turned on by hand.
fn belongs_to_exposure(field: &Node, siblings: &[(&str, Node)]) -> bool {
    let exposes =
        |switch: &str| siblings.iter().any(|(name, it)| *name == switch && !it.exposing_values().is_empty());
    field.rule.markers().iter().any(|marker| matches!(marker, Marker::OnlyWhile(switch) if exposes(switch)))
}
