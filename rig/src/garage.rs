//! Garage, with its layout applied. `STOWAGE_GARAGE` names the newest release, to run in place of 2.2.

use std::{net::SocketAddr, sync::LazyLock};

use serde_json::{Value, json};

use crate::{Http, Process, Reply, command, eventually, free_address, scratch_dir};

pub struct Garage {
    pub admin: Http,
    pub s3_url: String,
    pub process: Process,
    rpc: SocketAddr,
}

impl Garage {
    /// One server for all the tests of a process.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Garage> = LazyLock::new(Garage::start);
        &SHARED
    }

    pub fn is_newest() -> bool {
        std::env::var_os("STOWAGE_GARAGE").is_some()
    }

    pub fn start() -> Self {
        Self::start_nodes(1).remove(0)
    }

    /// A cluster in which each node holds a copy of everything.
    pub fn start_nodes(count: usize) -> Vec<Self> {
        let nodes: Vec<_> = (0..count).map(|_| Self::spawn(count)).collect();
        let ids: Vec<_> = nodes.iter().map(Self::node_id).collect();
        let first = &nodes[0];
        let peers = ids.iter().zip(&nodes).skip(1).map(|(id, node)| format!("{id}@{}", node.rpc));
        first.post("ConnectClusterNodes", &peers.collect()).success();
        let roles = ids.iter().map(|id| json!({"id": id, "zone": id, "capacity": 1_000_000_000, "tags": []}));
        first.post("UpdateClusterLayout", &json!({"roles": roles.collect::<Value>()})).success();
        first.post("ApplyClusterLayout", &json!({"version": 1})).success();
        for node in &nodes {
            eventually("Garage to be healthy", || node.admin.get("/health").ok());
        }
        nodes
    }

    fn spawn(replication_factor: usize) -> Self {
        let directory = scratch_dir("garage");
        let (rpc, s3, admin) = (free_address(), free_address(), free_address());
        let token = format!("{:032x}", fastrand::u128(..));
        let config = format!(
            r#"
            metadata_dir = "{root}/meta"
            data_dir = "{root}/data"
            replication_factor = {replication_factor}
            rpc_bind_addr = "{rpc}"
            rpc_public_addr = "{rpc}"
            rpc_secret = "{secret:064x}"
            s3_api = {{ s3_region = "garage", api_bind_addr = "{s3}" }}
            admin = {{ api_bind_addr = "{admin}", admin_token = "{token}" }}
            "#,
            root = directory.display(),
            secret = std::process::id(),
        );
        std::fs::write(directory.join("garage.toml"), config).expect("the directory is writable");
        let mut garage = command(std::env::var_os("STOWAGE_GARAGE").unwrap_or("garage".into()));
        garage.arg("-c").arg(directory.join("garage.toml")).arg("server").env("RUST_LOG", "warn");
        let admin = Http { url: format!("http://{admin}"), token };
        Self { admin, s3_url: format!("http://{s3}"), process: Process::spawn(garage), rpc }
    }

    /// Spares a restarted node the wait to be found again.
    pub fn reconnect(&self, node: &Self) {
        let id = node.process.await_ready(|| node.get("GetNodeInfo?node=self").ok())["success"].take();
        let id = id.as_object().and_then(|by_id| by_id.keys().next()).expect("a node has an id");
        self.post("ConnectClusterNodes", &json!([format!("{id}@{}", node.rpc)])).success();
    }

    fn node_id(&self) -> String {
        let status = self.process.await_ready(|| self.get("GetClusterStatus").ok());
        status["nodes"][0]["id"].as_str().expect("a node has an id").to_owned()
    }

    /// `call` is an admin endpoint with its query: `GetBucketInfo?id=…`.
    pub fn get(&self, call: &str) -> Reply {
        self.admin.get(&format!("/v2/{call}"))
    }

    pub fn post(&self, call: &str, body: &Value) -> Reply {
        self.admin.post(&format!("/v2/{call}"), body)
    }

    #[track_caller]
    fn find(&self, call: &str) -> Option<Value> {
        Some(self.get(call)).filter(|reply| reply.status != 404).map(Reply::success)
    }

    #[track_caller]
    pub fn bucket(&self, name: &str) -> Option<Value> {
        self.find(&format!("GetBucketInfo?globalAlias={name}"))
    }

    #[track_caller]
    pub fn key(&self, id: &str) -> Option<Value> {
        self.find(&format!("GetKeyInfo?id={id}&showSecretKey=true"))
    }

    /// The entries of `ListBuckets` or `ListKeys` that mention `text`.
    pub fn listed(&self, call: &str, text: &str) -> Vec<Value> {
        let all: Vec<Value> = serde_json::from_value(self.get(call).success()).expect("a list");
        all.into_iter().filter(|entry| entry.to_string().contains(text)).collect()
    }
}
