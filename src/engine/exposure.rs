//! What opens an object's data to more people: which values, and which changes.

use std::cmp::Ordering;

use serde_json::Value;

use super::{
    Change, Comparison, Marker, Path, Rule, compare::elements, index::Index, node::Node, rule::Shape,
};

impl Rule {
    /// Each value in `fields` that opens the data, whether or not a spec asks for it. A list has one for each element.
    pub fn openings(&self, fields: &Value) -> Vec<(Path, Value)> {
        self.openings_at(Path::default(), fields)
    }

    fn openings_at(&self, path: Path, value: &Value) -> Vec<(Path, Value)> {
        match &self.shape {
            Shape::Object(fields) => fields
                .iter()
                .flat_map(|(name, rule)| rule.openings_at(path.field(name), &value[name]))
                .collect(),
            _ => self.exposing_parts(value).iter().map(|part| (path.clone(), part.clone())).collect(),
        }
    }

    /// The whole of a value that opens the data, or the elements of such a list.
    fn exposing_parts<'a>(&self, value: &'a Value) -> &'a [Value] {
        let exposes = |marker: &Marker| match marker {
            Marker::Exposes => value == true || value.is_array(),
            Marker::ExposesAs(text) => value.as_str() == Some(text),
            _ => false,
        };
        if !self.markers().iter().any(exposes) {
            return &[];
        }
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
    }

    /// Of this field going from `old` to `new`. An element that is edited counts as new, since it may have been widened.
    pub(super) fn is_opened(&self, new: Option<&Value>, old: Option<&Value>) -> bool {
        let Some(value) = new else { return false };
        if let Some(breadth) = self.breadth {
            return (breadth.compare)(value, old.unwrap_or(&Value::Null)) == Some(Ordering::Greater);
        }
        if self.exposing_parts(value).is_empty() && !self.has(&Marker::Grants) {
            return false;
        }
        let Shape::List(element, order) = &self.shape else { return value != false && new != old };
        let known = Index::of(element, order.keys(), elements(old));
        elements(new).iter().any(|new| !known.near(new).any(|old| element.same(Some(new), Some(old))))
    }
}

impl Comparison<'_> {
    /// What is open though the spec does not ask for that. Each is the change that would close it.
    pub fn exposures(&self) -> Vec<Change> {
        fn within(node: &Node) -> Vec<Change> {
            let values = node.exposing_values().iter();
            let own = values.filter_map(|value| Change::between(node.path(), &Value::Null, value));
            own.chain(node.children().iter().flat_map(|(_, child)| within(child))).collect()
        }
        within(&self.root())
    }
}

impl<'a> Node<'a> {
    /// Empty if the spec has an opinion, since the diff then deals with the field.
    pub(super) fn exposing_values(&self) -> &'a [Value] {
        let values = self.observed.map_or(&[][..], |observed| self.rule.exposing_parts(observed));
        let is_unasked = || self.desired.is_none() && self.initial != self.observed && !self.is_withdrawn();
        if !values.is_empty() && is_unasked() { values } else { &[] }
    }
}
