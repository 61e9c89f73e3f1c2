//! Mutual TLS from a directory laid out as Crossplane mounts it. Its files may be replaced at any time.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use tokio::sync::watch;
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};
use x509_cert::der::Decode;

/// The kubelet itself takes up to a minute to bring a changed Secret.
const LOOK_EVERY: Duration = Duration::from_secs(2);

#[derive(PartialEq)]
pub struct Certificates {
    chain: Vec<u8>,
    key: Vec<u8>,
    authority: Vec<u8>,
}

impl Certificates {
    fn read(directory: &Path) -> anyhow::Result<Self> {
        let read = |name| {
            let path = directory.join(name);
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(Self { chain: read("tls.crt")?, key: read("tls.key")?, authority: read("ca.crt")? })
    }

    pub fn for_server(&self) -> ServerTlsConfig {
        ServerTlsConfig::new()
            .identity(self.identity())
            .client_ca_root(Certificate::from_pem(&self.authority))
    }

    pub fn for_client(&self) -> ClientTlsConfig {
        ClientTlsConfig::new()
            .identity(self.identity())
            .ca_certificate(Certificate::from_pem(&self.authority))
    }

    fn identity(&self) -> Identity {
        Identity::from_pem(&self.chain, &self.key)
    }
}

/// The subject of the caller's certificate, if it has one, and its address.
pub fn name_of_caller<T>(request: &tonic::Request<T>) -> Option<String> {
    let certificate =
        request.peer_certs().and_then(|chain| x509_cert::Certificate::from_der(chain.first()?).ok());
    let address = request.remote_addr()?.ip().to_canonical();
    Some(certificate.map_or(address.to_string(), |it| format!("{} at {address}", it.tbs_certificate.subject)))
}

/// What `build` makes of the files, now and after each change. Files that cannot be used leave the last in place.
pub fn follow<T: Send + Sync + 'static>(
    directory: &Path,
    build: impl Fn(&Certificates) -> Result<T, tonic::transport::Error> + Send + 'static,
) -> anyhow::Result<watch::Receiver<T>> {
    let build = move |files: &Certificates| build(files).context("the TLS certificates cannot be used");
    let files = Certificates::read(directory)?;
    let (sender, receiver) = watch::channel(build(&files)?);
    tokio::spawn(rebuild_on_change(directory.into(), files, build, sender));
    Ok(receiver)
}

async fn rebuild_on_change<T>(
    directory: PathBuf,
    first: Certificates,
    build: impl Fn(&Certificates) -> anyhow::Result<T>,
    sender: watch::Sender<T>,
) {
    let (mut seen, place) = (Some(first), directory.display().to_string());
    while tokio::time::timeout(LOOK_EVERY, sender.closed()).await.is_err() {
        let files = Certificates::read(&directory);
        if files.as_ref().ok() == seen.as_ref() {
            continue;
        }
        seen = None;
        match files.and_then(|files| build(seen.insert(files))) {
            Ok(built) => {
                sender.send_replace(built);
                tracing::info!("now using the new certificates in {place}");
            }
            Err(error) => tracing::warn!("keeping the earlier certificates of {place}: {error:#}"),
        }
    }
}
