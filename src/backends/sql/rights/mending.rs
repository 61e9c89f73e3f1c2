//! Running fixes in rounds, since the need for some fixes shows only after others have run. A refused fix does not
//! block the others.

use std::time::{Duration, Instant};

use crate::{
    backends::sql::session::{Driver, Session},
    lifecycle::{Error, Reason, Result},
};

/// A mend that takes longer leaves the rest to the next pass, so that other resources get their turn.
const LONGEST_MEND: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub sql: String,
    /// Whether the fix takes a right away. Until such a fix has run, a confined user can do more than it should.
    pub narrows: bool,
}

impl Fix {
    pub fn widen(sql: String) -> Self {
        Self { sql, narrows: false }
    }

    pub fn narrow(sql: String) -> Self {
        Self { sql, narrows: true }
    }

    /// For a message. One fix may name many tables.
    fn start(&self) -> &str {
        &self.sql[..self.sql.floor_char_boundary(300)]
    }
}

pub struct Mending {
    deadline: Instant,
    /// The rounds so far. If the same fixes come up twice, they have no effect and would repeat for ever.
    rounds: Vec<Vec<Fix>>,
    /// The first refusal in the last round.
    refusal: Option<Error>,
    /// Whether the last round may have taken a right away. A fix whose reply was lost counts.
    pub may_have_narrowed: bool,
}

impl Mending {
    pub fn new() -> Self {
        let deadline = Instant::now() + LONGEST_MEND;
        Self { deadline, rounds: Vec::new(), refusal: None, may_have_narrowed: false }
    }

    /// Forgets the rounds before moving to another database, which may need the very same fixes.
    pub fn start_over(&mut self) {
        self.rounds.clear();
    }

    /// Says whether to read again for another round.
    pub async fn round(&mut self, session: &mut Session<'_, impl Driver>, fixes: Vec<Fix>) -> Result<bool> {
        let refusal = self.refusal.take();
        self.may_have_narrowed = false;
        if let Some(fix) = fixes.first().filter(|_| self.rounds.contains(&fixes)) {
            let in_vain =
                format!("{}: it has no effect; have the role that granted this right revoke it", fix.start());
            return Err(refusal.unwrap_or(Reason::Refused.because(in_vain)));
        }
        for fix in &fixes {
            if Instant::now() > self.deadline {
                return Err(Reason::Busy.because("more rights are to be changed"));
            }
            match session.write(&fix.sql).await {
                Err(error) if error.reason == Reason::Refused => {
                    self.refusal.get_or_insert(error.context(fix.start()));
                }
                outcome => {
                    self.may_have_narrowed |= fix.narrows;
                    outcome?;
                }
            }
        }
        let has_run_any = !fixes.is_empty();
        self.rounds.push(fixes);
        Ok(has_run_any)
    }
}
