//! What to do next. Pure.

use crate::api::{Policies, Policy};

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    pub is_terminating: bool,
    pub exists: bool,
    pub is_unfinished: bool,
    pub is_busy: bool,
    /// A change that can be sent, a chore, or a password to set.
    pub has_work: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Create,
    Update,
    Delete,
    /// Drop the finalizer.
    Release,
    /// The back end is still working.
    Wait,
    /// It does not exist, and may not be made.
    Missing,
    Idle,
}

pub fn decide(policies: &Policies, facts: Facts) -> Step {
    let may = |policy| policies.allow(policy);
    match facts {
        Facts { is_terminating: true, .. } if !may(Policy::Delete) => Step::Release,
        // Even if nothing exists yet: the operation may be the one that makes it.
        Facts { is_busy: true, .. } => Step::Wait,
        Facts { is_terminating: true, exists: true, .. } => Step::Delete,
        Facts { is_terminating: true, .. } => Step::Release,
        Facts { exists: false, .. } | Facts { is_unfinished: true, .. } if may(Policy::Create) => {
            Step::Create
        }
        Facts { exists: false, .. } => Step::Missing,
        Facts { has_work: true, .. } if may(Policy::Update) => Step::Update,
        Facts { .. } => Step::Idle,
    }
}

#[cfg(test)]
mod tests {
    use super::{Policy::*, *};

    fn policies(letters: &str) -> Policies {
        let all =
            [('O', Observe), ('C', Create), ('U', Update), ('D', Delete), ('L', LateInitialize), ('*', All)];
        Policies(all.into_iter().filter(|(letter, _)| letters.contains(*letter)).map(|(_, it)| it).collect())
    }

    #[test]
    fn each_policy_set_does_what_crossplanes_does() {
        let absent = Facts::default();
        let drifted = Facts { exists: true, has_work: true, ..absent };
        let deleted = Facts { is_terminating: true, ..drifted };
        for (sets, expected) in [
            ("* OCUDL OCUD", [Step::Create, Step::Update, Step::Delete]),
            ("OCUL OCU", [Step::Create, Step::Update, Step::Release]),
            ("OCDL OCD", [Step::Create, Step::Idle, Step::Delete]),
            ("OCL OC", [Step::Create, Step::Idle, Step::Release]),
            ("OUL OU", [Step::Missing, Step::Update, Step::Release]),
            ("OD", [Step::Missing, Step::Idle, Step::Delete]),
            ("OL O", [Step::Missing, Step::Idle, Step::Release]),
        ] {
            for set in sets.split(' ') {
                assert_eq!(
                    [absent, drifted, deleted].map(|facts| decide(&policies(set), facts)),
                    expected,
                    "{set}"
                );
            }
        }
    }

    #[test]
    fn a_running_create_holds_the_finalizer_before_anything_shows() {
        let facts = Facts { is_terminating: true, is_busy: true, ..Facts::default() };
        assert_eq!(decide(&policies("*"), facts), Step::Wait);
    }
}
