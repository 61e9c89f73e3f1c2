//! The product's own long-running commands, `provider` and `serve`.

use std::{net::SocketAddr, process::Command};

use crate::{Http, Process, free_address};

pub struct Stowage {
    pub process: Process,
    pub grpc: SocketAddr,
    pub metrics: Http,
}

impl Stowage {
    /// Runs `command` on loopback ports of its own, and waits until it is ready.
    pub fn start(mut command: Command) -> Self {
        let (grpc, metrics) = (free_address(), free_address());
        command.args([format!("--address={grpc}"), format!("--metrics-address={metrics}")]);
        // Unless a test brings its own mock, the metadata server is a closed port here.
        if !command.get_envs().any(|(name, _)| name == "GCE_METADATA_HOST") {
            command.env("GCE_METADATA_HOST", free_address().to_string());
        }
        let metrics = Http { url: format!("http://{metrics}"), token: String::new() };
        let stowage = Self { process: Process::spawn(command), grpc, metrics };
        stowage.await_ready();
        stowage
    }

    pub fn restart(&self) {
        self.process.restart();
        self.await_ready();
    }

    fn await_ready(&self) {
        self.process.await_ready(|| self.metrics.get("/readyz").ok());
    }
}
