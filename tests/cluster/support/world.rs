//! A provider, two namespaces and a config, with a proxy on every line out of the provider.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use rig::{Call, Cluster, Garage, Pki, Proxy, Stowage, command, eventually};
use serde_json::{Value, json};

use super::{Object, OwnServer, PROVIDER, Programs, shared_cluster, sql::Sql};

/// Changes with each write to a role or a database, even one that changes no value.
const CATALOGUE_VERSIONS: &str = "SELECT md5(string_agg(xmin::text, ' ' ORDER BY xmin::text)) FROM (SELECT xmin FROM pg_authid \
    UNION ALL SELECT xmin FROM pg_database UNION ALL SELECT xmin FROM pg_auth_members UNION ALL SELECT xmin FROM pg_shdescription) rows";

#[derive(Clone, Copy, PartialEq)]
pub enum Door {
    InProcess,
    Remote,
}

pub struct Setup {
    pub door: Door,
    pub poll: &'static str,
    pub poll_rate: u32,
    pub user: &'static str,
    pub flags: Vec<&'static str>,
    /// A cluster of the test's own, which its provider serves whole.
    pub cluster: Option<&'static Cluster>,
    pub programs: Programs,
    /// The configs' `keepDeleted`. A test that is not about keeping wants to see what a deletion does.
    pub keep_deleted: Option<&'static str>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            door: Door::InProcess,
            poll: "400ms",
            poll_rate: 100,
            user: PROVIDER,
            flags: Vec::new(),
            cluster: None,
            programs: Programs::under_test(),
            keep_deleted: Some("0s"),
        }
    }
}

impl Setup {
    /// With no poll to fall back on, whatever happens was woken by an event.
    pub fn unpolled(door: Door) -> Self {
        Self { door, poll: "1h", ..Self::default() }
    }

    pub fn start(self) -> World {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let cluster = self.cluster.unwrap_or_else(shared_cluster);
        let name = format!("w{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let (kube, garage) = (Proxy::to(&cluster.api.url), Proxy::to(&Garage::shared().admin.url));
        let home =
            Object { cluster, kind: "Namespace", namespace: format!("{name}-a"), name: format!("{name}-a") };
        let away = Object { namespace: format!("{name}-ab"), name: format!("{name}-ab"), ..home.clone() };
        home.apply(json!({}));
        away.apply(json!({}));
        let server = (self.door == Door::Remote).then(|| {
            let (pki, mut serve) = (Pki::generate(), command(&self.programs.stowage));
            serve.arg("serve").arg("--tls-certs-dir").arg(pki.issue());
            (Arc::new(Stowage::start(serve)), pki.issue())
        });
        let mut flags = vec![
            format!("--poll={}", self.poll),
            format!("--poll-rate={}", self.poll_rate),
            "--debug".into(),
        ];
        flags.extend(self.flags.iter().map(ToString::to_string));
        if self.cluster.is_none() {
            flags.extend([&home, &away].map(|namespace| format!("--namespace={}", namespace.name)));
        }
        if let Some((server, certificates)) = &server {
            flags.push(format!("--lifecycle-endpoint=https://{}", server.grpc));
            flags.push(format!("--tls-client-certs-dir={}", certificates.display()));
        }
        let provider = Arc::new(Stowage::start(provider(&self.programs, cluster, self.user, &kube, &flags)));
        let (config, server) = (home.sibling("ClusterProviderConfig", &name), server.map(|it| it.0));
        World {
            home,
            away,
            config,
            kube,
            garage,
            provider,
            server,
            sql: None,
            own_server: None,
            programs: self.programs,
            keep_deleted: self.keep_deleted,
            flags,
        }
    }
}

fn provider(programs: &Programs, cluster: &Cluster, user: &str, kube: &Proxy, flags: &[String]) -> Command {
    let mut provider = command(&programs.stowage);
    provider
        .args(["provider", "--insecure"])
        .args(flags)
        .env("KUBECONFIG", cluster.kubeconfig_as(user, &kube.url));
    provider
}

pub struct World {
    /// The namespace that resources are made in.
    pub home: Object,
    /// Another tenant's. The first's name is a prefix of it.
    pub away: Object,
    pub config: Object,
    pub kube: Proxy,
    pub garage: Proxy,
    pub provider: Arc<Stowage>,
    pub server: Option<Arc<Stowage>>,
    pub(super) sql: Option<Sql>,
    pub own_server: Option<OwnServer>,
    pub(super) programs: Programs,
    keep_deleted: Option<&'static str>,
    flags: Vec<String>,
}

impl World {
    pub fn new(door: Door) -> Self {
        Setup { door, ..Setup::default() }.start().configured()
    }

    pub fn unpolled(door: Door) -> Self {
        Setup::unpolled(door).start().configured()
    }

    /// Unpolled, and with the default `keepDeleted`.
    pub fn keeping(door: Door) -> Self {
        Setup { keep_deleted: None, ..Setup::unpolled(door) }.start().configured()
    }

    pub fn configured(self) -> Self {
        let world = self.configured_while_running();
        world.provider.restart();
        world
    }

    /// The restart makes sure that the provider has seen it before it sees the next resource.
    pub fn reconfigure(&self, spec: Value) {
        self.config.patch(json!({"spec": spec}));
        self.provider.restart();
    }

    pub fn configured_while_running(self) -> Self {
        self.config.apply(json!({"spec": self.garage_config(Some(&self.home.name))}));
        self.credentials()
            .apply(json!({"stringData": {"garage": format!("{}\n", Garage::shared().admin.token)}}));
        self
    }

    pub fn credentials(&self) -> Object {
        self.home.sibling("Secret", "credentials")
    }

    /// With the trailing slashes that people leave.
    pub fn garage_config(&self, secret_namespace: Option<&str>) -> Value {
        let mut spec = json!({"garage": {
            "endpoint": format!("{}/", self.garage.url),
            "s3Endpoint": format!("{}/", Garage::shared().s3_url),
            "credentials": {"source": "Secret", "secretRef": {"name": "credentials", "key": "garage"}},
        }});
        json_patch::merge(
            &mut spec["garage"]["credentials"]["secretRef"],
            &json!({"namespace": secret_namespace}),
        );
        json_patch::merge(&mut spec, &json!({"keepDeleted": self.keep_deleted}));
        spec
    }

    /// A second provider like the first, on a line of its own.
    pub fn another_provider(&self, kube: &Proxy, extra: &[&str]) -> Stowage {
        let mut command = provider(&self.programs, self.home.cluster, PROVIDER, kube, &self.flags);
        command.args(extra);
        Stowage::start(command)
    }

    /// A managed resource's manifest: this world's config, a Secret of its own name, and `extra` on top.
    pub fn body(&self, name: &str, fields: Value, extra: Value) -> Value {
        let mut body = json!({"spec": {
            "forProvider": fields,
            "providerConfigRef": {"kind": "ClusterProviderConfig", "name": self.config.name},
            "writeConnectionSecretToRef": {"name": name},
        }});
        // So that a story which names its instance can be told of a server of the user's own too.
        if self.own_server.is_some() {
            json_patch::merge(&mut body, &json!({"spec": {"forProvider": {"instanceRef": null}}}));
        }
        json_patch::merge(&mut body, &extra);
        body
    }

    #[track_caller]
    pub fn make_in(
        &self,
        namespace: &Object,
        kind: &'static str,
        name: &str,
        fields: Value,
        extra: Value,
    ) -> Object {
        let mut body = self.body(name, fields, extra);
        // There a database and its Owner often have the same name.
        if self.own_server.is_some() && kind == "Database" {
            json_patch::merge(&mut body, &json!({"spec": {"writeConnectionSecretToRef": null}}));
        }
        namespace.sibling(kind, name).apply(body)
    }

    #[track_caller]
    pub fn make_with(&self, kind: &'static str, name: &str, fields: Value, extra: Value) -> Object {
        self.make_in(&self.home, kind, name, fields, extra)
    }

    #[track_caller]
    pub fn make(&self, kind: &'static str, name: &str, fields: Value) -> Object {
        self.make_with(kind, name, fields, json!({}))
    }

    /// The API server's reason for refusing a manifest.
    #[track_caller]
    pub fn refusal(&self, kind: &'static str, fields: Value) -> String {
        let applied = self.home.sibling(kind, "refused").try_apply(self.body("refused", fields, json!({})));
        applied.expect_err("the manifest is refused").body["message"].to_string()
    }

    /// A name that no other test uses in the shared back ends.
    pub fn unique(&self, stem: &str) -> String {
        format!("{stem}-{}", self.config.name)
    }

    pub fn proxies(&self) -> Vec<&Proxy> {
        [&self.kube, &self.garage].into_iter().chain(self.sql.as_ref().map(|sql| &sql.proxy)).collect()
    }

    pub fn sql_relay(&self) -> Option<&rig::SqlRelay> {
        self.own_server.as_ref().map(|it| &it.relay).or_else(|| self.sql.as_ref()?.relay.get())
    }

    pub fn forget_calls(&self) {
        self.proxies().iter().for_each(|proxy| drop(proxy.take_calls()));
    }

    /// Changes with each write to a back end, and whenever a relayed SQL session begins or ends.
    pub fn activity_outside(&self) -> [usize; 3] {
        let writes = self.proxies()[1..].iter().map(|proxy| proxy.writes().len()).sum();
        let (made, open) = self.sql_relay().map_or((0, 0), |it| (it.connections(), it.open_connections().0));
        [writes, made, open]
    }

    /// Lets the provider make `count` more reads of its back ends.
    pub fn await_reads(&self, count: usize) {
        let connections = || self.own_server.as_ref().map_or(0, |it| it.relay.connections());
        let reads =
            || connections() + self.proxies()[1..].iter().map(|proxy| proxy.calls().len()).sum::<usize>();
        let goal = reads() + count;
        eventually("more polls", || if reads() >= goal { Ok(()) } else { Err(reads()) });
    }

    /// Several polls go by, and nothing is written anywhere.
    #[track_caller]
    pub fn assert_quiet(&self) {
        self.await_reads(2);
        self.forget_calls();
        let versions = || self.own_server.as_ref().map(|it| it.server.sql("postgres", CATALOGUE_VERSIONS));
        let before = versions();
        self.await_reads(if self.own_server.is_some() { 20 } else { 6 });
        assert_eq!(versions(), before);
        let writes: Vec<Call> = self.proxies().iter().flat_map(|proxy| proxy.writes()).collect();
        assert!(writes.is_empty(), "{writes:#?}");
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let log = self.provider.process.log();
            assert!(!log.contains(rig::Postgres::PASSWORD), "{log}");
            assert!(!log.contains("panicked") && !log.contains(&Garage::shared().admin.token), "{log}");
        }
    }
}
