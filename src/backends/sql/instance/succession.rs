//! An instance between two resources: stopping it, finding it again, and handing it to the next.

use std::time::Duration;

use serde_json::{Value, json};

use super::{DatabaseInstance, update};
use crate::{
    backends::{
        http::NamesByMark,
        sql::{
            cloudsql::{
                client::Client,
                host::InstanceHost,
                wire::{Instance, MOVING_LABEL, OWNER_LABEL, RENAMED_LABEL, created_label_for},
            },
            host::Host,
            password,
        },
    },
    lifecycle::{Call, Predecessor, Reason, Result},
};

const CACHE_KEY: &str = "";

/// A protected instance runs on, and so does one that Google will not stop, such as a primary with replicas.
pub async fn stop(instance: &Instance, call: &mut Call<DatabaseInstance>) -> Result<()> {
    if instance.is_stopped() || instance.state() != "RUNNABLE" || super::is_protected(instance, call) {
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

/// After a rename, the new labels are how a cluster that is rebuilt from Git finds the instance.
pub fn must_relabel(instance: &Instance, call: &Call<DatabaseInstance>) -> bool {
    let has_old_stem =
        |mark: String| mark.rsplit_once('-').is_some_and(|(stem, _)| stem != call.owner.stem());
    let is_renamed =
        instance.is_made_by_provider() && !instance.is_stopped() && instance.mark().is_some_and(has_old_stem);
    is_moving_in(instance, call)
        || instance.has_passwords_of_former_owner()
        || call.is_taking_over && is_renamed
}

/// Gives the labels that make the instance this resource's. A move takes two steps, since the old namespace can set a
/// password for as long as the instance has its label: first the label changes, and then the logins are locked.
pub async fn prepare_relabelling(instance: &Instance, call: &mut Call<DatabaseInstance>) -> Result<Value> {
    let digest = created_label_for(instance.name());
    let mut labels = json!({OWNER_LABEL: call.owner.tag()?.to_string()});
    if instance.is_made_by_provider() {
        labels[RENAMED_LABEL] = format!("{digest}-{}", call.owner.stem()).into();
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
    } else if instance.has_passwords_of_former_owner() {
        lock_every_login(&InstanceHost::new(call.client.cloudsql.clone(), instance)).await?;
        labels[MOVING_LABEL] = Value::Null;
    }
    Ok(labels)
}

/// The old namespace may know any password, also of a login that it made by hand. Each User that has a resource gets a
/// new one afterwards.
async fn lock_every_login(host: &dyn Host) -> Result<()> {
    let is_nobodys =
        |name: &str| ["cloudsql", "mysql.", "stowage:"].iter().any(|start| name.starts_with(start));
    for login in host.logins(Duration::ZERO, &|_| false).await?.iter().filter(|it| !it.is_iam()) {
        match password::lock(host, login).await {
            // Google may list its own accounts, and refuses to change them.
            Err(error) if error.reason == Reason::InvalidSpec && is_nobodys(&login.name) => {}
            locked => {
                locked.map_err(|error| error.context(format_args!("cannot lock the user {}", login.name)))?
            }
        }
    }
    Ok(())
}

pub async fn predecessors(call: &Call<DatabaseInstance>) -> Result<Vec<Predecessor>> {
    let (client, start) = (&call.client.cloudsql, call.owner.start_of_marks());
    let names = client.shared.marks.starting_with(client.cache_key(CACHE_KEY), &start, list(client)).await?;
    let mut found = Vec::new();
    for name in names {
        let instance = client.instance(&name, Duration::ZERO).await?.filter(|it| it.primary().is_none());
        if instance.and_then(|it| it.mark()).is_some_and(|mark| mark.starts_with(&start)) {
            found.push(Predecessor { external_name: name.clone(), claim: name });
        }
    }
    Ok(found)
}

pub async fn note_new(client: &Client, name: &str) {
    client.shared.marks.add(client.cache_key(CACHE_KEY), name).await;
}

async fn list(client: &Client) -> Result<NamesByMark> {
    let (all, warnings) = client.pages::<Instance>("instances.list", None).await?;
    // A region that is down must not hold up the creates in all others, least of all those that replace its instances.
    warnings
        .iter()
        .for_each(|why| tracing::warn!("an earlier instance may be missed: the list is cut short: {why}"));
    Ok(all.iter().filter_map(|it| Some((it.mark()?, it.name().into()))).collect())
}
