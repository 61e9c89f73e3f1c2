//! `stowage provider`.

use std::{path::PathBuf, sync::Arc, time::Duration};

use super::serve::{self, Process};
use crate::{
    api::duration,
    cluster::Cluster,
    controller::{Controller, Options},
    grpc::{Certificates, Remote},
    kinds,
    lifecycle::Lifecycle,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// How often each resource is checked for drift.
    #[arg(long, default_value = "1m", value_parser = interval)]
    poll: Duration,
    /// The most polls a second for each back end. Beyond that, polls come later.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    poll_rate: u32,
    /// Serve only this namespace. May be repeated.
    #[arg(long = "namespace", value_name = "NAMESPACE", value_parser = super::namespace)]
    namespaces: Vec<String>,
    /// Use the lifecycle of a `stowage serve` at this URL, in place of this process's own.
    #[arg(long, value_name = "URL")]
    lifecycle_endpoint: Option<String>,
    /// A directory with tls.crt, tls.key and ca.crt, for an https --lifecycle-endpoint.
    #[arg(long, env = "TLS_CLIENT_CERTS_DIR")]
    tls_client_certs_dir: Option<PathBuf>,
    #[command(flatten)]
    serve: serve::Arguments,
}

fn interval(text: &str) -> Result<Duration, String> {
    duration::parse(text)
        .and_then(|poll| if poll.is_zero() { Err("must be above zero".into()) } else { Ok(poll) })
}

pub async fn run(mut arguments: Arguments) -> anyhow::Result<()> {
    let lifecycle: Arc<dyn Lifecycle> = match &arguments.lifecycle_endpoint {
        Some(url) => {
            let certificates =
                arguments.tls_client_certs_dir.as_deref().map(Certificates::read).transpose()?;
            Arc::new(Remote::new(url, certificates.as_ref())?)
        }
        None => Arc::new(kinds::lifecycle()),
    };
    arguments.namespaces.sort();
    arguments.namespaces.dedup();
    let options = Options {
        poll: arguments.poll,
        poll_spacing: Duration::from_secs(1) / arguments.poll_rate,
        namespaces: arguments.namespaces,
        read_only: arguments.serve.read_only,
    };
    serve::run_beside(arguments.serve, async |process: Process| {
        let cluster = Cluster::connect().await?;
        let controller =
            Controller::start(cluster, lifecycle, kinds::all(), options, process.stop.clone()).await;
        process.set_ready();
        controller.finish().await;
        Ok(())
    })
    .await
}
