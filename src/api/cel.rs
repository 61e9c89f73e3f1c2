//! Rules that the API server enforces at apply time.

use serde_json::{Value, json};

/// For an object's schema: one of its fields is never changed, added or removed.
pub fn frozen(field: &str) -> Value {
    json!({
        "rule": format!("has(self.{field}) ? has(oldSelf.{field}) && self.{field} == oldSelf.{field} : !has(oldSelf.{field})"),
        "message": format!("{field} cannot be changed, added or removed; make a new resource"),
    })
}

pub fn rule(rule: &str, message: &str) -> Value {
    json!({"rule": rule, "message": message})
}
