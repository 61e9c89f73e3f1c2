//! An `external_account` file counts as the process's own identity, through every door.

use std::fs;

use rig::{Fault, Proxy, scratch_dir};
use serde_json::{Value, json};

use crate::{
    commands::run,
    configs::own_config,
    grpc::{base64, call, grpcurl, serve},
    support::{Door, World, assert_has, condition, instance_fields},
};

crate::through_both_doors!(a_namespaced_config_cannot_use_an_external_account);

const SUBJECT: &str = "the-workloads-own-token";

/// Stands before the local server, and exchanges any token for one that it takes.
struct Exchange {
    proxy: Proxy,
    file: String,
    token: String,
}

impl Exchange {
    fn start(world: &World) -> Self {
        let proxy = Proxy::to(&world.sql().server.url);
        let token = world.sql().api().token;
        let grant = json!({"access_token": token, "expires_in": 3600});
        proxy
            .intercept(move |call| (call.path == "/v1/token").then(|| Fault::Refuse(200, grant.to_string())));
        let subject_file = scratch_dir("subject").join("token");
        fs::write(&subject_file, SUBJECT).unwrap();
        let file = json!({
            "type": "external_account", "audience": "//pool", "subject_token_type": "jwt",
            "token_url": format!("{}/v1/token", proxy.url), "credential_source": {"file": subject_file},
        });
        world.credentials().patch(json!({"stringData": {"federated": file.to_string()}}));
        Self { proxy, file: file.to_string(), token }
    }

    fn config(&self, secret_namespace: Option<&str>) -> Value {
        let mut secret = json!({"name": "credentials", "key": "federated"});
        json_patch::merge(&mut secret, &json!({"namespace": secret_namespace}));
        json!({"sql": {"project": "acme", "endpoint": self.proxy.url, "credentials": {"secretRef": secret}}})
    }
}

fn a_namespaced_config_cannot_use_an_external_account(door: Door) {
    let world = World::unpolled(door).with_sql();
    let exchange = Exchange::start(&world);
    let refusal = "an external_account file is for a ClusterProviderConfig only";
    let config = world.home.sibling("ProviderConfig", "mine").apply(json!({"spec": exchange.config(None)}));
    let body = world.body("db", instance_fields(json!({})), own_config("mine"));
    let instance = world.home.sibling("DatabaseInstance", "db").apply(body.clone());
    instance.until("be refused", |it| condition(it, "Synced").to_string().contains(refusal));
    instance.fails_with("NotAllowed");
    config.until("be unhealthy", |it| condition(it, "Healthy")["reason"] == "NotAllowed");

    let (home, manifest) = (&*world.home.name, instance.manifest(body).to_string());
    for arguments in [
        &["check", "--namespace", home][..],
        &["import", "sql", "--provider-config", "mine", "--namespace", home],
        &["plan", "--refresh", "-f", "FILE"],
    ] {
        let done = run(&world, arguments, &manifest);
        assert_has(done.out + &done.err, refusal);
    }
    assert!(exchange.proxy.calls().is_empty());
}

#[test]
fn a_cluster_config_signs_in_by_federation_and_callers_need_the_flag() {
    let world = World::unpolled(Door::InProcess).with_sql();
    let exchange = Exchange::start(&world);
    let config = exchange.config(Some(&world.home.name));
    world.reconfigure(config.clone());
    world.instance("db", json!({})).ready();
    let log = world.provider.process.log();
    assert!(!log.contains(SUBJECT) && !log.contains(&exchange.token));

    // The provider now holds a token for this very config and file.
    let secrets = json!({"credentials": base64(&exchange.file)});
    let check = json!({"backend": "sql", "connection": {"config": config, "secrets": secrets}});
    let lookup = json!({
        "input": {
            "apiVersion": "fn.stowage.crossplane.io/v1beta1", "kind": "Lookup", "config": config,
            "resources": [{"name": "a", "kind": "DatabaseInstance", "externalName": "absent", "optional": true}],
        },
        "credentials": {"sql": {"credentialData": {"data": secrets}}},
    });
    let look_up = |server| {
        let method = "apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction";
        grpcurl(server, &["-plaintext"], method, &lookup).unwrap().to_string()
    };
    let lending = serve(&["--insecure", "--allow-injected-identity"]);
    assert_has(call(&world.provider, "CheckConnection", &check).unwrap_err(), "--allow-injected-identity");
    assert_has(look_up(&world.provider), "--allow-injected-identity");
    assert!(!exchange.proxy.calls().iter().any(|call| call.path.contains("absent")));

    call(&lending, "CheckConnection", &check).unwrap();
    assert!(!look_up(&lending).contains("SEVERITY_FATAL"));

    let echo = json!({"error": {"message": format!("bad: {}", exchange.token), "errors": []}});
    exchange.proxy.intercept(move |_| Some(Fault::Refuse(403, echo.to_string())));
    assert_has(call(&lending, "CheckConnection", &check).unwrap_err(), "bad: <hidden>");
}
