//! Refusals, in the form that Google gives them.

use serde_json::{Value, json};

pub type Result<T = Value> = std::result::Result<T, Refusal>;

#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    reason: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn new(status: u16, reason: &'static str, message: impl Into<String>) -> Self {
        Self { status, reason, message: message.into() }
    }

    pub fn invalid(problem: impl std::fmt::Display) -> Self {
        Self::new(400, "invalid", format!("Invalid request: {problem}."))
    }

    pub fn body(&self) -> Value {
        let Self { status, reason, message } = self;
        json!({"error": {"code": status, "message": message, "errors": [{"domain": "global", "reason": reason, "message": message}]}})
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        Self::new(500, "internalError", format!("{error:#}"))
    }
}

pub fn ensure(holds: bool, problem: impl std::fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Refusal::invalid(problem)) }
}
