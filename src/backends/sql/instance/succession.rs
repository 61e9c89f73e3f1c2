//! An instance between two resources: stopping it, and handing it to the next.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::{DatabaseInstance, logins, update};
use crate::{
    backends::sql::{
        cloudsql::{
            client::Request,
            host::InstanceHost,
            operation::Length,
            wire::{Instance, MOVED_LABEL, MOVING_LABEL, OWNER_LABEL, created_label_for},
        },
        host::Host,
        password::lock,
    },
    lifecycle::{Call, Progress, Reason, Result, Tag},
};

/// A protected instance runs on, and so does one that Google will not stop, such as a primary with replicas.
pub async fn stop(instance: &Instance, call: &mut Call<DatabaseInstance>) -> Result<()> {
    if !instance.is_running() || super::is_protected(instance, call) {
        return Ok(());
    }
    match update::patch(instance, call, json!({"settings": {"activationPolicy": "NEVER"}})).await {
        Err(error) if matches!(error.reason, Reason::InvalidSpec | Reason::Refused) => Ok(()),
        sent => sent,
    }
}

pub fn must_start(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    let policy = call.parameters.settings.as_ref().and_then(|it| it.activation_policy.as_ref());
    call.is_taking_over && instance.is_stopped() && policy.is_none()
}

fn is_moving_in(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    instance.tags().iter().any(|tag| call.owner.is_former(tag))
}

pub fn must_relabel(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    is_moving_in(instance, call) || instance.has_passwords_of_former_owner()
}

/// Gives the labels that make the instance this resource's. A move takes two steps, since the old namespace can set a
/// password for as long as the instance has its label: first the label changes, and then the logins are locked.
pub async fn prepare_relabelling(instance: &Instance, call: &mut Call<DatabaseInstance>) -> Result<Value> {
    let digest = created_label_for(instance.name());
    let mut labels = json!({OWNER_LABEL: call.owner.tag()?.to_string()});
    if instance.is_made_by_provider() || Tag::in_mark(instance.name()).is_some() {
        labels[MOVED_LABEL] = digest.clone().into();
    }
    if is_moving_in(instance, call) {
        let replicas = instance.replica_names().join(", ");
        if !replicas.is_empty() {
            let problem = format!(
                "its replicas would still give the old namespace the data; delete or promote {replicas}"
            );
            return Err(Reason::WaitingForReference.because(problem));
        }
        labels[MOVING_LABEL] = digest.into();
    } else {
        let host = InstanceHost::new(call.client.cloudsql.clone(), instance);
        lock_every_login(&host).await?;
        end_every_session(&host, call).await?;
        labels[MOVING_LABEL] = Value::Null;
    }
    Ok(labels)
}

/// The old namespace may know any password, and be any IAM user, also of a login that it made by hand. Each User that
/// has a resource gets a way in afterwards.
async fn lock_every_login(host: &dyn Host) -> Result<()> {
    for login in host.logins(Duration::ZERO, &|_| false).await?.iter() {
        let locked = if login.is_iam() {
            lock::remove_iam_user(host, login).await
        } else {
            lock::take_password(host, login).await.map(drop)
        };
        match locked {
            Err(error) if error.reason == Reason::InvalidSpec && logins::is_nobodys(login) => {}
            locked => {
                locked.map_err(|error| error.context(format_args!("cannot lock the user {}", login.name)))?
            }
        }
    }
    Ok(())
}

/// By a restart, which needs no way to the instance.
async fn end_every_session(host: &dyn Host, call: &Call<DatabaseInstance>) -> Result<()> {
    let (path, mut progress) = (["instances", host.name(), "restart"], Progress::default());
    let request = Request::new("instances.restart", Method::POST, &path);
    call.client.cloudsql.write(host.name(), request, Length::Minutes, &mut progress).await?;
    host.see_through(progress).await
}
