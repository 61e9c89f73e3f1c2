//! A Kubernetes API: etcd, kube-apiserver and, on request, the garbage collector. There are no nodes.

use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    sync::OnceLock,
};

use serde_json::json;

use crate::{Http, Process, command, free_address, output, scratch_dir};

pub struct Cluster {
    /// Signed in as an administrator.
    pub api: Http,
    pub kubeconfig: PathBuf,
    pub apiserver: Process,
    controllers: OnceLock<Process>,
    _etcd: Process,
}

impl Cluster {
    pub fn start() -> Self {
        let directory = scratch_dir("cluster");
        let (clients, peers, address) = (free_address(), free_address(), free_address());
        let mut etcd = command("etcd");
        etcd.current_dir(&directory).args([
            "--unsafe-no-fsync".into(),
            format!("--listen-client-urls=http://{clients}"),
            format!("--advertise-client-urls=http://{clients}"),
            format!("--listen-peer-urls=http://{peers}"),
        ]);
        let etcd = Process::spawn(etcd);

        let api = Http { url: format!("https://{address}"), token: format!("{:032x}", fastrand::u128(..)) };
        let signing_key = rcgen::KeyPair::generate().expect("a key is generated");
        fs::write(directory.join("accounts.key"), signing_key.serialize_pem()).expect("a writable directory");
        fs::write(directory.join("tokens.csv"), format!("{},admin,admin,system:masters\n", api.token))
            .expect("a writable directory");
        let mut apiserver = command("kube-apiserver");
        apiserver.current_dir(&directory).env("GOGC", "300").args([
            &format!("--etcd-servers=http://{clients}"),
            &format!("--secure-port={}", address.port()),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--cert-dir=certificates",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=127.77.0.0/24",
            "--disable-admission-plugins=ServiceAccount",
            "--profiling=false",
        ]);
        let apiserver = Process::spawn(apiserver);
        apiserver.await_ready(|| api.get("/readyz").ok());
        let kubeconfig = write_kubeconfig(&api.url, &api.token, None);
        Self { api, kubeconfig, apiserver, controllers: OnceLock::new(), _etcd: etcd }
    }

    /// Starts garbage collection and namespace deletion. They notice later CRDs only every 30 s.
    pub fn start_controllers(&self) {
        self.controllers.get_or_init(|| {
            let mut manager = command("kube-controller-manager");
            manager.arg("--kubeconfig").arg(&self.kubeconfig).args([
                "--secure-port=0",
                "--leader-elect=false",
                "--kube-api-qps=200",
                "--controllers=garbagecollector,namespace,clusterrole-aggregation",
            ]);
            Process::spawn(manager)
        });
    }

    /// A kubeconfig with just the rights of `user`. `url` is the API server's, or a proxy's.
    pub fn kubeconfig_as(&self, user: &str, url: &str) -> PathBuf {
        write_kubeconfig(url, &self.api.token, Some(user))
    }

    pub fn kubectl(&self) -> Command {
        let mut kubectl = command("kubectl");
        kubectl
            .env("KUBECONFIG", &self.kubeconfig)
            .env("KUBECACHEDIR", self.kubeconfig.with_file_name("cache"));
        kubectl
    }

    /// Runs kubectl on `manifests`, and gives its complaint if it fails.
    pub fn kubectl_on(&self, arguments: &[&str], manifests: &str) -> Result<String, String> {
        let mut kubectl = self.kubectl();
        kubectl.args(arguments).arg("--filename=-");
        kubectl.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = kubectl.spawn().expect("kubectl starts");
        child.stdin.take().expect("a pipe").write_all(manifests.as_bytes()).expect("kubectl reads");
        let done = child.wait_with_output().expect("kubectl ends");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if done.status.success() { Ok(text(&done.stdout)) } else { Err(text(&done.stderr)) }
    }

    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        self.kubectl_on(&["apply", "--server-side", "--force-conflicts"], manifests).expect("they apply");
    }

    pub fn install_crds(&self, crds: &str) {
        self.apply(crds);
        output(self.kubectl().args(["wait", "--for=condition=Established", "--timeout=2m", "crd", "--all"]));
    }
}

fn write_kubeconfig(url: &str, token: &str, acting_as: Option<&str>) -> PathBuf {
    let path = scratch_dir("kubeconfig").join("config");
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "rig",
        "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": "rig", "namespace": "default"}}],
        "clusters": [{"name": "rig", "cluster": {"server": url, "insecure-skip-tls-verify": true}}],
        "users": [{"name": "rig", "user": {"token": token, "as": acting_as}}],
    });
    fs::write(&path, config.to_string()).expect("a writable directory");
    path
}
