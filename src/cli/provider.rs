//! `stowage provider`.

use std::{collections::HashSet, path::PathBuf, sync::Arc, time::Duration};

use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

use super::serve::{self, Process};
use crate::{
    api::duration,
    cluster::{
        Cluster, Lease,
        skew::{self, Skew},
    },
    controller::{Controller, Metrics, Options},
    grpc::Remote,
    lifecycle::{Catalog, Lifecycle},
};

const FIRST_SKEW_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_SKEW_PAUSE: Duration = Duration::from_secs(600);

type SkewGauges = Family<[(&'static str, String); 2], Gauge>;

#[derive(clap::Args)]
pub struct Arguments {
    /// How often each resource is checked for drift.
    #[arg(long, alias = "poll-interval", default_value = "1m", value_parser = interval)]
    poll: Duration,
    /// The most polls a second for each back end, and for the children of each SQL instance. Beyond that, polls come later.
    #[arg(long, visible_alias = "max-reconcile-rate", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    poll_rate: u32,
    /// Serve only this namespace. May be repeated.
    #[arg(long = "namespace", value_name = "NAMESPACE", value_parser = super::namespace)]
    namespaces: Vec<String>,
    /// Run the controllers only while holding a Lease, so that a second replica can stand by.
    #[arg(short, long, env = "LEADER_ELECTION")]
    leader_election: bool,
    /// The longest that a standby takes to replace a dead leader.
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u64).range(2..=3600))]
    lease_seconds: u64,
    /// Use the lifecycle of a `stowage serve` at this URL, in place of this process's own.
    #[arg(long, value_name = "URL")]
    lifecycle_endpoint: Option<String>,
    /// A directory with tls.crt, tls.key and ca.crt, for an https --lifecycle-endpoint.
    #[arg(long, env = "TLS_CLIENT_CERTS_DIR")]
    tls_client_certs_dir: Option<PathBuf>,
    /// Export no series that names a single resource, such as a bucket's size.
    #[arg(long)]
    no_resource_metrics: bool,
    #[command(flatten)]
    serve: serve::Arguments,
}

fn interval(text: &str) -> Result<Duration, String> {
    duration::parse(text)
        .and_then(|poll| if poll.is_zero() { Err("must be above zero".into()) } else { Ok(poll) })
}

pub async fn run(
    mut arguments: Arguments,
    catalog: Arc<Catalog>,
    mut registry: Registry,
) -> anyhow::Result<()> {
    let lifecycle: Arc<dyn Lifecycle> = match &arguments.lifecycle_endpoint {
        Some(url) => Arc::new(Remote::new(url, arguments.tls_client_certs_dir.as_deref())?),
        None => catalog.clone(),
    };
    arguments.namespaces.sort();
    arguments.namespaces.dedup();
    let options = Options {
        poll: arguments.poll,
        poll_spacing: Duration::from_secs(1) / arguments.poll_rate,
        namespaces: arguments.namespaces,
        read_only: arguments.serve.read_only,
    };
    let gauged = if arguments.no_resource_metrics { &[] } else { catalog.kinds() };
    let (metrics, skew) = (Metrics::new(&mut registry, gauged), SkewGauges::default());
    registry.register("stowage_crd_skew", "1 for a CRD that is missing, stale or unreadable", skew.clone());
    serve::run_beside(arguments.serve, catalog.clone(), registry, async |process: Process| {
        let cluster = Cluster::connect().await?;
        process.probes.depend_on(cluster.contacts.clone());
        let report_skew = report_skew(cluster.clone(), catalog.clone(), skew);
        let term = Duration::from_secs(arguments.lease_seconds);
        let lease = arguments.leader_election.then(|| Lease::new(cluster.clone(), &options.namespaces, term));
        let controller = Controller { cluster, catalog, lifecycle, metrics, options };
        if process.stop.run_until_cancelled(controller.await_rights()).await.is_none() {
            return Ok(());
        }
        tokio::spawn(report_skew);
        let control = controller.run(process.stop.clone(), || process.set_ready());
        match lease {
            Some(lease) => while_leading(lease, &process, control).await?,
            None => control.await,
        }
        Ok(())
    })
    .await
}

/// Losing the lease is an error, which ends the process and every write with it.
async fn while_leading(
    mut lease: Lease,
    process: &Process,
    control: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    // A standby serves gRPC, and a rolling update must not wait for it to lead.
    process.set_ready();
    if process.stop.run_until_cancelled(lease.acquire()).await.is_none() {
        return Ok(());
    }
    tokio::select! {
        loss = lease.keep() => Err(loss),
        () = control => Ok(lease.release().await?),
    }
}

/// Looks again for as long as something is wrong, since CRDs and rights can come after the provider.
async fn report_skew(cluster: Cluster, catalog: Arc<Catalog>, gauges: SkewGauges) {
    let (mut said, mut pause) = (HashSet::new(), FIRST_SKEW_PAUSE);
    loop {
        let survey = skew::survey(&cluster, &catalog).await;
        let findings: Vec<_> = survey.into_iter().filter_map(|(crd, skew)| Some((crd, skew?))).collect();
        gauges.clear();
        for (crd, skew) in &findings {
            gauges.get_or_create(&[("crd", crd.clone()), ("problem", skew.name().into())]).set(1);
            // What keeps one from being read keeps all.
            let subject = (!matches!(skew, Skew::Unreadable(_))).then(|| crd.clone());
            if said.insert((subject, skew.name())) {
                tracing::warn!(crd, skew = skew.name(), "the CRD {crd} {skew}");
            }
        }
        if findings.is_empty() {
            return;
        }
        tokio::time::sleep(pause).await;
        pause = LONGEST_SKEW_PAUSE.min(pause * 2);
    }
}
