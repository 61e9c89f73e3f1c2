//! What opens an object's data to more people, though its spec does not ask for that.

use serde_json::Value;

use super::{Change, Comparison, Marker, node::Node};

impl Comparison<'_> {
    /// Each is the change that would close it. A list has one for each element.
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
        let Some(observed) = self.observed else { return &[] };
        let exposes = |marker: &Marker| match marker {
            Marker::Exposes => observed == true || observed.is_array(),
            Marker::ExposesAs(value) => observed.as_str() == Some(value),
            _ => false,
        };
        let is_unasked = || self.desired.is_none() && self.initial != self.observed && !self.is_withdrawn();
        if !self.rule.markers().iter().any(exposes) || !is_unasked() {
            return &[];
        }
        observed.as_array().map_or(std::slice::from_ref(observed), Vec::as_slice)
    }
}
