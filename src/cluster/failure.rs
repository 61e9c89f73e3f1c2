//! What the API server's errors mean to us, in words that never quote a Secret.

use kube::core::Status;

use super::{Collection, Key};
use crate::lifecycle::{Error, Reason, Result};

/// A proxy's 404, or a missing CRD's, does not name the object.
pub(super) fn says_not_found(status: &Status, key: &Key) -> bool {
    status.code == 404 && status.details.as_ref().is_some_and(|details| details.name == key.name())
}

/// `None` if the object has changed or gone.
pub(super) fn unless_outdated<T>(verb: &str, key: &Key, result: kube::Result<T>) -> Result<Option<T>> {
    match result {
        Err(kube::Error::Api(status)) if status.code == 409 || says_not_found(&status, key) => Ok(None),
        other => other.map(Some).map_err(|error| explain(verb, key, &error)),
    }
}

pub fn explain(verb: &str, key: &Key, error: &kube::Error) -> Error {
    let (reason, cause) = match error {
        kube::Error::Api(status) => match status.code {
            401 | 403 => (Reason::Forbidden, status.message.clone()),
            // The server's own message may quote the Secret.
            400 | 422 if key.collection == Collection::Secret => {
                let causes = status.details.iter().flat_map(|details| &details.causes);
                let fields: Vec<_> = causes.map(|cause| cause.field.as_str()).collect();
                (Reason::InvalidSpec, format!("the API server finds it invalid ({})", fields.join(", ")))
            }
            400 | 422 => (Reason::InvalidSpec, status.message.clone()),
            404 if verb == "create" => {
                (Reason::Unavailable, "its namespace has gone, or its CRD needs to be installed".into())
            }
            code => (Reason::Unavailable, format!("the API server answered {code}")),
        },
        kube::Error::SerdeError(_) => (Reason::Unavailable, "the API server's answer cannot be read".into()),
        other => (Reason::Unavailable, other.to_string()),
    };
    reason.because(format!("cannot {verb} {key}: {cause}"))
}
