//! Kubernetes' label selector, in a type of our own so that its schema refuses an unknown operator.

use std::collections::BTreeMap;

use kube::core::{Expression, Selector, SelectorExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LabelSelector {
    /// Labels that must all be present, with these values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    match_labels: BTreeMap<String, String>,
    /// Requirements that must all be met.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Requirement {
    /// The label's key.
    key: String,
    /// How the label is compared with `values`.
    operator: Operator,
    /// The values for the operators `In` and `NotIn`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl LabelSelector {
    pub fn matches_everything(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        let mut selector: Selector = self.match_labels.clone().into_iter().collect();
        selector.extend(self.match_expressions.iter().cloned().map(Expression::from)).matches(labels)
    }
}

impl From<Requirement> for Expression {
    fn from(Requirement { key, operator, values }: Requirement) -> Self {
        match operator {
            Operator::In => Self::In(key, values.into_iter().collect()),
            Operator::NotIn => Self::NotIn(key, values.into_iter().collect()),
            Operator::Exists => Self::Exists(key),
            Operator::DoesNotExist => Self::DoesNotExist(key),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_operator_means_what_it_does_in_kubernetes() {
        let labels = BTreeMap::from([("tier".to_owned(), "gold".to_owned())]);
        for (key, operator, value, expected) in [
            ("tier", "In", "gold", true),
            ("tier", "In", "tin", false),
            ("tier", "NotIn", "gold", false),
            ("zone", "NotIn", "gold", true),
            ("tier", "Exists", "", true),
            ("zone", "Exists", "", false),
            ("tier", "DoesNotExist", "", false),
        ] {
            let selector =
                json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
            let matches = LabelSelector::deserialize(&selector).unwrap().matches(&labels);
            assert_eq!(matches, expected, "{selector}");
        }
    }
}
