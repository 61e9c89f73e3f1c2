//! Late-init: copy into the spec what the server chose for unset scalars and map keys.

use serde_json::{Map, Value};

use super::{Comparison, Marker, Path, node::Node, rule::Shape};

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
    if node.is_dormant || node.rule.has(&Marker::NoLateInit) || node.rule.has(&Marker::Exact) {
        return None;
    }
    let before = paths.len();
    let filled = match node.rule.shape {
        Shape::Scalar(_) if node.desired.is_some() || node.initial.is_some() || node.is_withdrawn() => {
            return None;
        }
        Shape::Scalar(_) => {
            paths.push(node.path.clone());
            observed.clone()
        }
        Shape::Object(_) | Shape::Map(_) => {
            let mut members = node.desired.and_then(Value::as_object).map_or_else(Map::new, Map::clone);
            for (name, child) in node.children() {
                members.extend(fill(&child, paths).map(|value| (name.to_owned(), value)));
            }
            members.into()
        }
        Shape::List(..) => {
            let elements = node.keyed_elements().into_iter();
            elements.filter_map(|element| fill(&element, paths).or(element.desired.cloned())).collect()
        }
    };
    if paths.len() == before {
        return None;
    }
    // A value that the schema refuses, such as an enum member newer than we are, would fail the whole write.
    if node.rule.check(&node.path, &filled).is_err() {
        paths.truncate(before);
        return None;
    }
    Some(filled)
}
