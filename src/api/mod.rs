//! What all kinds share: the managed resource, its status, provider configs, references, and the CRDs.

pub mod cel;
mod condition;
mod config;
pub mod crd;
mod deleted;
mod keeping;
mod kind_name;
mod logins;
mod name;
mod policy;
mod reference;
mod resource;
mod rotation;
mod sealed;
mod selector;
mod sensitive;
mod sighting;
mod status;
mod template;

pub use condition::{Condition, Conditions};
pub use config::{ConfigKind, ConfigRef, ConfigSpec, Credentials, CredentialsRef, URL_PATTERN};
pub use deleted::{DeletedResource, DeletedSpec, DeletedStatus};
pub use keeping::{KeepDeleted, ResourceName};
pub use kind_name::{CompositeName, KindName, api_version_of};
pub use logins::{LoginEntry, LoginState, Logins, Snapshot};
pub use name::{is_namespace, is_object_name};
pub use policy::{Policies, Policy};
pub use reference::{
    LocalRef, OBJECT_NAME, Ref, RefSelector, Reference, Resolved, SecretKeyRef, admits, admitted_namespaces,
};
pub use resource::{OnVanished, Resource, Spec, annotation, parse};
pub use rotation::Rotation;
pub use sensitive::{SecretData, Sensitive, secret_data};
pub use sighting::{Place, Sighting};
pub use status::{Brake, ConfigStatus, CredentialLock, CredentialRecord, OldPlace, Retirement, Status};
pub use template::SecretTemplate;

pub use crate::engine::duration;

/// The one served version of every kind.
pub const VERSION: &str = "v1beta1";
