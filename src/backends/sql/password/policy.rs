//! Which rule of a password policy has refused a password. Google does not document its wording, so a refusal
//! that could mean anything else is never read as one for reuse.

use crate::lifecycle::{CredentialReply, Progress, Reason, Result};

const REUSE: [&str; 6] =
    ["reuse", "history", "previouspassword", "previouslyused", "recentlyused", "usedbefore"];
const TOO_SOON: [&str; 4] = ["changeinterval", "toosoon", "toofrequent", "minimuminterval"];
const STRENGTH: [&str; 4] = ["length", "complexity", "character", "username"];

#[derive(Debug, PartialEq)]
enum Rule {
    Reuse,
    ChangeInterval,
}

fn rule_in(message: &str, user: &str) -> Option<Rule> {
    let words =
        message.split_whitespace().filter(|word| word.trim_matches(['"', '\'', '`', ':', '.', ',']) != user);
    let letters = words.collect::<String>().replace(['_', '-'], "").to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| letters.contains(phrase));
    if mentions(&STRENGTH) {
        None
    } else if mentions(&TOO_SOON) {
        Some(Rule::ChangeInterval)
    } else {
        mentions(&REUSE).then_some(Rule::Reuse)
    }
}

/// Records how the write of a password went. A refusal may be the reply, or the failure of its operation.
pub fn note(sent: Result<()>, user: &str, progress: &mut Progress) -> Result<()> {
    let refusal = match &sent {
        Err(error) => Some(error.message.clone()).filter(|_| error.reason == Reason::InvalidSpec),
        Ok(()) => progress.failure.clone(),
    };
    let refusal = refusal.unwrap_or_default();
    match rule_in(&refusal, user) {
        Some(Rule::Reuse) => {
            progress.failure = None;
            progress.credential = Some(CredentialReply::RefusedAsUsed(Reason::InvalidSpec.because(refusal)));
            Ok(())
        }
        // A new password meets this rule too, so it says nothing of which one is set.
        Some(Rule::ChangeInterval) => Err(Reason::Refused.because(format!(
            "{refusal}; wait, or shorten the instance's settings.passwordValidationPolicy.passwordChangeInterval"
        ))),
        None => sent.map(|()| progress.credential = Some(CredentialReply::Sent)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These wordings are made up.
    #[test]
    fn only_a_refusal_that_can_mean_nothing_else_is_for_reuse() {
        for (message, expected) in [
            ("The password was recently used.", Some(Rule::Reuse)),
            ("violates REUSE_INTERVAL", Some(Rule::Reuse)),
            ("too soon after the previous password", Some(Rule::ChangeInterval)),
            ("check the policy's length, complexity and reuse interval", None),
            ("role \"history\" is locked", None),
            ("INVALID_PASSWORD", None),
        ] {
            assert_eq!(rule_in(message, "history"), expected, "{message}");
        }
    }
}
