//! Mutual TLS from a directory laid out as Crossplane mounts it.

use std::path::Path;

use anyhow::Context;
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

pub struct Certificates {
    identity: Identity,
    authority: Certificate,
}

impl Certificates {
    pub fn read(directory: &Path) -> anyhow::Result<Self> {
        let read = |name| {
            let path = directory.join(name);
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let identity = Identity::from_pem(read("tls.crt")?, read("tls.key")?);
        Ok(Self { identity, authority: Certificate::from_pem(read("ca.crt")?) })
    }

    pub(super) fn for_server(&self) -> ServerTlsConfig {
        ServerTlsConfig::new().identity(self.identity.clone()).client_ca_root(self.authority.clone())
    }

    pub(super) fn for_client(&self) -> ClientTlsConfig {
        ClientTlsConfig::new().identity(self.identity.clone()).ca_certificate(self.authority.clone())
    }
}
