//! What an instance uses, how far it can be recovered, and who can get into it.

use std::time::Duration;

use serde_json::Value;

use super::{DatabaseInstance, role::is_primary};
use crate::{
    backends::sql::{
        cloudsql::{host::InstanceHost, wire::Instance},
        database::{BUILT_IN, is_signpost},
        host::Host,
        postgres::FIRST_DATABASE,
        reach,
    },
    lifecycle::{Call, Fact, Gauge, Reach, Result, Route},
};

pub const GAUGES: &[Gauge] = &[
    Gauge {
        name: "stowage_instance_recoverable_timestamp_seconds",
        help: "The latest point in time that an instance can be recovered to, as read once an hour",
        read: |seen| Gauge::timestamp(&seen["recoveryWindow"]["latest"]),
    },
    Gauge {
        name: "stowage_instance_running_primary",
        help: "1 for an instance that takes writes, and so should be recoverable to a recent moment",
        read: |seen| is_running_primary(seen).then_some(1),
    },
];

fn is_stopped(seen: &Value) -> bool {
    seen["settings"]["activationPolicy"] == "NEVER"
}

fn is_running_primary(seen: &Value) -> bool {
    seen["state"] == "RUNNABLE" && is_primary(seen) && !is_stopped(seen)
}

pub fn facts(seen: &Value) -> Vec<Fact> {
    let settings = &seen["settings"];
    let recoverable = Fact::time("recoverableTo", &seen["recoveryWindow"]["latest"]);
    let backups =
        if settings["backupConfiguration"]["enabled"] == true { "its last backup" } else { "nothing" };
    let all = [
        Fact::text("version", &seen["databaseVersion"]),
        Fact::text("tier", &settings["tier"]),
        settings["dataDiskSizeGb"].as_i64().map(|size| Fact::words("disk", format!("{size} GB"))),
        is_stopped(seen).then(|| Fact::words("state", "stopped")),
        Fact::text("replicaOf", &seen["masterInstanceName"]),
        recoverable.or(is_primary(seen).then(|| Fact::words("recoverableTo", backups))),
    ];
    all.into_iter().flatten().collect()
}

pub async fn reach(instance: &Instance, call: &Call<DatabaseInstance>) -> Result<Reach> {
    let host = InstanceHost::new(call.client.cloudsql()?.clone(), instance);
    let names =
        host.databases(Duration::ZERO, &[]).await?.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
    // MySQL's own database stands in for the whole server's rights, as PostgreSQL's first does.
    let holds_data = |name: &String| {
        [FIRST_DATABASE, "mysql"].contains(&name.as_str())
            || !BUILT_IN.contains(&name.as_str()) && !is_signpost(name)
    };
    let reach = reach::of(call, &host, &Vec::from_iter(names.into_iter().filter(holds_data)), true).await?;
    let network = instance.text("/settings/ipConfiguration/privateNetwork");
    let network = network
        .map(|name| Route { field: "settings.ipConfiguration.privateNetwork".into(), value: name.into() });
    let replicas = instance.replica_names().into_iter().map(Into::into).collect();
    Ok(Reach { routes: network.into_iter().collect(), replicas, ..reach })
}
