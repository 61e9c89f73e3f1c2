//! The record of every write outside: one line in the log, whichever door the call came through.
//!
//! A back end's client knows what it sends, and only the lifecycle knows for whom and why. So the lifecycle leaves that with
//! the task for the length of a call. A line is logged before its write is sent, since a write can land and its sender die.

use std::{cell::RefCell, fmt::Display};

use serde_json::Value;

use crate::{api::Place, engine::Change};

/// In bytes. A container's runtime splits a line at 16 KiB, and the halves are no JSON.
const LONGEST_FIELD: usize = 3000;
pub const HIDDEN: &str = "<hidden>";

tokio::task_local! {
    static SUBJECT: RefCell<Subject>;
}

/// Why a write is sent. The names are public.
#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Motive {
    /// A gRPC caller has asked for it, and has not said why.
    #[default]
    Request,
    /// The resource is new, or it has been edited, or something that it refers to has.
    Edit,
    /// The object has come to differ from a spec that had been carried out.
    Drift,
    Rotation,
    Deletion,
    Purge,
    Restore,
    CutOver,
    ConsentEnded,
}

/// What the writes of one call have in common.
#[derive(Default)]
pub(super) struct Subject {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub place: Place,
    pub motive: Motive,
    pub caller: Option<String>,
    pub changes: Option<String>,
}

impl Subject {
    pub async fn during<T>(self, call: impl Future<Output = T>) -> T {
        SUBJECT.scope(self.into(), call).await
    }
}

/// The call's writes from now on are to bring these about.
pub(super) fn note_changes(changes: &[Change]) {
    let text = changes.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
    _ = SUBJECT.try_with(|it| it.borrow_mut().changes = Some(text).filter(|text| !text.is_empty()));
}

/// For a motive that the caller cannot see, and that holds for the call's writes from now on.
pub fn note_motive(motive: Motive) {
    _ = SUBJECT.try_with(|it| it.borrow_mut().motive = motive);
}

/// A write that is in the log.
pub struct Entry {
    call: &'static str,
    target: String,
    sent: Option<String>,
}

impl Entry {
    /// `call` is the back end's name for the write, and `target` says what it is sent to. `sent` must hold no secret.
    pub fn announce(call: &'static str, target: String, sent: Option<String>) -> Self {
        let entry = Self { call, target, sent };
        entry.log(None);
        entry
    }

    pub fn of_json(call: &'static str, target: String, body: Option<&Value>) -> Self {
        Self::announce(call, target, body.map(|body| without_secrets(body.clone()).to_string()))
    }

    /// For a write that the back end has accepted, and whose `operation` has failed since.
    pub fn fail_late(operation: &str, error: impl Display) {
        Self { call: "operation", target: operation.into(), sent: None }.fail(error);
    }

    /// Repeats the line, with the error.
    pub fn fail(&self, error: impl Display) {
        self.log(Some(&error.to_string()));
    }

    fn log(&self, error: Option<&str>) {
        _ = SUBJECT.try_with(|subject| {
            let Subject { kind, namespace, name, place, motive, caller, changes } = &*subject.borrow();
            tracing::info!(
                kind,
                namespace,
                name,
                external_name = place.name,
                parent = place.parent,
                backend = place.backend,
                cause = <&str>::from(motive),
                caller = caller.as_deref().map(shortened),
                changes = changes.as_deref().map(shortened),
                call = self.call,
                to = shortened(&self.target),
                sent = self.sent.as_deref().map(shortened),
                error = error.map(shortened),
                "{}",
                if error.is_some() { "write failed" } else { "write" }
            );
        });
    }
}

fn shortened(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(LONGEST_FIELD)];
    if start.len() < text.len() { format!("{start}…") } else { text.into() }
}

/// A secret field is known by its name, such as `password`, `rootPassword` or `secretAccessKey`.
fn without_secrets(mut body: Value) -> Value {
    match &mut body {
        Value::Object(fields) => {
            for (name, value) in fields {
                let is_secret = name.ends_with("assword") || name.starts_with("secret");
                *value = if is_secret && value.is_string() {
                    HIDDEN.into()
                } else {
                    without_secrets(value.take())
                };
            }
        }
        Value::Array(elements) => elements.iter_mut().for_each(|it| *it = without_secrets(it.take())),
        _ => {}
    }
    body
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_body_keeps_all_but_its_secrets() {
        let body = |secret| {
            json!({
                "name": "app", "password": secret, "secretAccessKey": secret, "dualPasswordType": "DUAL_PASSWORD",
                "copies": [{"rootPassword": secret, "passwordValidationPolicy": {"minLength": 8}}],
            })
        };
        assert_eq!(without_secrets(body("hunter2")), body(HIDDEN));
    }
}
