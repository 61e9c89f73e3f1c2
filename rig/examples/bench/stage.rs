//! A real API server and a real Garage, with a default config that joins them through a proxy.

use std::{path::Path, process::Command};

use rig::{Cluster, Garage, Http, Proxy, Stowage, command, output};
use serde_json::Value;

pub const GROUP_VERSION: &str = "garage.stowage.m.crossplane.io/v1beta1";

pub struct Stage<'a> {
    pub program: &'a Path,
    pub cluster: Cluster,
    pub line: Proxy,
    /// Through the proxy, as for the provider.
    pub garage: Http,
    _server: Garage,
}

impl<'a> Stage<'a> {
    pub fn start(program: &'a Path) -> Self {
        let (cluster, server) = (Cluster::start(), Garage::start());
        cluster.install_crds(&output(command(program).arg("crds")));
        let line = Proxy::to(&server.admin.url);
        cluster.configure(&server, &line.url, None);
        let garage = Http { url: line.url.clone(), ..server.admin.clone() };
        Self { program, cluster, line, garage, _server: server }
    }

    pub fn stowage(&self) -> Command {
        let mut stowage = command(self.program);
        stowage.env("KUBECONFIG", &self.cluster.kubeconfig);
        stowage
    }

    pub fn provider(&self, flags: &[&str]) -> Stowage {
        let mut provider = self.stowage();
        provider.args(["provider", "--insecure"]).args(flags);
        Stowage::start(provider)
    }

    pub fn patch(&self, path: &str, patch: Value) {
        self.cluster
            .api
            .send("PATCH", path, "application/merge-patch+json", Some(patch.to_string()))
            .success();
    }
}
