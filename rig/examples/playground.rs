//! Starts a Kubernetes API, Garage, PostgreSQL, a local Cloud SQL and the provider on loopback. With arguments it runs
//! them as a command and then stops. Without, it stays until interrupted.

use std::process::ExitCode;

use rig::{Cluster, Garage, LocalSql, Postgres, Stowage, command, output, tools};
use serde_json::json;

fn main() -> ExitCode {
    let programs = std::env::current_exe()
        .expect("a program has a path")
        .with_file_name("..")
        .canonicalize()
        .expect("it is in a folder");
    let stowage = programs.join("stowage");
    eprintln!(
        "Starting a Kubernetes API, Garage, PostgreSQL, a local Cloud SQL and the provider, all on loopback"
    );
    let (cluster, garage) = (Cluster::start(), Garage::start());
    let sql = LocalSql::start(programs.join("stowage-localsql"), &[]);
    cluster.install_crds(&output(command(&stowage).arg("crds")));
    cluster.start_controllers();
    cluster.configure(&garage, &garage.admin.url, Some((&sql, &sql.url)));
    let postgres = Postgres::start("servers");
    cluster.configure_own_server(&postgres);
    let mut provider = command(&stowage);
    provider.args(["provider", "--insecure", "--poll=2s"]).env("KUBECONFIG", &cluster.kubeconfig);
    let provider = Stowage::start(provider);

    let path =
        format!("{}:{}:{}", programs.display(), tools().display(), std::env::var("PATH").unwrap_or_default());
    let variables = json!({
        "KUBECONFIG": cluster.kubeconfig,
        "KUBECACHEDIR": cluster.kubeconfig.with_file_name("cache"),
        "STOWAGE_ADDRESS": provider.grpc,
        "STOWAGE_LOG": provider.process.log,
        "GARAGE_URL": garage.admin.url,
        "GARAGE_TOKEN": garage.admin.token,
        "PATH": path,
    });
    let variables =
        variables.as_object().into_iter().flatten().filter_map(|(name, value)| Some((name, value.as_str()?)));
    let mut arguments = std::env::args_os().skip(1);
    let Some(program) = arguments.next() else {
        println!("\nIn another terminal:\n");
        variables.for_each(|(name, value)| println!("  export {name}='{value}'"));
        println!("\ndocs/tutorial.md goes on from here. Ctrl-C stops everything.");
        loop {
            std::thread::park();
        }
    };
    let status = std::process::Command::new(program).args(arguments).envs(variables).status();
    if status.expect("the command starts").success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
