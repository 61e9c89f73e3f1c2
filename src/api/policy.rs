//! Management policies: what the provider may do to the outside object and to the spec.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Invalid;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Policy {
    Observe,
    Create,
    Update,
    Delete,
    LateInitialize,
    #[serde(rename = "*")]
    All,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Policies(pub Vec<Policy>);

impl Default for Policies {
    fn default() -> Self {
        Self(vec![Policy::All])
    }
}

impl Policies {
    pub fn observe_only() -> Self {
        Self(vec![Policy::Observe])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn allow(&self, policy: Policy) -> bool {
        self.0.contains(&policy) || self.0.contains(&Policy::All)
    }

    /// Refuses the sets that Crossplane refuses.
    pub fn check(&self) -> Result<(), Invalid> {
        use Policy::*;
        let has = |policy| self.0.contains(&policy);
        let problem = if self.0.iter().all(|policy| *policy == All) {
            return Ok(());
        } else if has(All) {
            "* must stand alone"
        } else if !has(Observe) {
            "must include Observe"
        } else if has(Delete) && !has(Create) && (has(Update) || has(LateInitialize)) {
            "Delete without Create goes with Observe alone; add Create or remove Delete"
        } else {
            return Ok(());
        };
        Err(Invalid { path: "spec.managementPolicies".into(), problem: problem.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::{Policy::*, *};

    #[test]
    fn exactly_crossplanes_fifteen_sets_are_accepted() {
        let letters =
            [('O', Observe), ('C', Create), ('U', Update), ('D', Delete), ('L', LateInitialize), ('*', All)];
        let mut accepted: Vec<String> = (0..64)
            .map(|bits| (0..6).filter(move |bit| bits >> bit & 1 == 1).map(|bit| letters[bit]).unzip())
            .filter_map(|(name, set)| Policies(set).check().is_ok().then_some(name))
            .collect();
        accepted.sort();
        let expected = [
            "", "*", "O", "OC", "OCD", "OCDL", "OCL", "OCU", "OCUD", "OCUDL", "OCUL", "OD", "OL", "OU", "OUL",
        ];
        assert_eq!(accepted, expected);
    }
}
