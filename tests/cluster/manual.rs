//! What is committed or shown to users stays true.

use std::{fs, path::Path};

use regex::Regex;
use rig::{Garage, LocalSql, Postgres, Stowage, command, output, scratch_dir};

use crate::support::{Programs, bare_cluster, crds, shared_cluster, stowage};

pub fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).expect("the file is there")
}

/// The page's fenced blocks in one language.
pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |it| it.strip_prefix(language)?.strip_prefix('\n'))
}

/// Runs the page's `sh` blocks in one shell, on what `make playground` starts, and gives what they print.
pub fn run_in_a_playground(page: &str) -> String {
    let (cluster, garage, programs) = (bare_cluster(), &Garage::start(), Programs::under_test());
    let sql = LocalSql::start(programs.localsql, &[]);
    cluster.install_crds(&crds());
    cluster.start_controllers();
    cluster.configure(garage, &garage.admin.url, Some((&sql, &sql.url)));
    let postgres = Postgres::start("servers");
    cluster.configure_own_server(&postgres);
    let mut provider = stowage();
    provider.args(["provider", "--insecure", "--poll=2s"]).env("KUBECONFIG", &cluster.kubeconfig);
    let _provider = Stowage::start(provider);

    let script: String = blocks(page, "sh").collect();
    // A page's timeouts are for Google, or for an idle machine.
    let script = Regex::new(r"--timeout=\S+").unwrap().replace_all(&script, "--timeout=3m");
    let mut bash = command("bash");
    bash.args(["-euo", "pipefail", "-c", &format!("PATH=$PROGRAMS:$PATH\n{script}")]);
    bash.current_dir(env!("CARGO_MANIFEST_DIR")).env("PROGRAMS", programs.stowage.parent().unwrap());
    bash.env("KUBECONFIG", &cluster.kubeconfig).env("KUBECACHEDIR", scratch_dir("cache"));
    output(bash.env("TMPDIR", scratch_dir("reader")))
}

#[test]
fn generated_files_are_current() {
    for (path, arguments) in [
        ("package/crds.yaml", &["crds"][..]),
        ("package/inputs.yaml", &["crds", "--of", "function"]),
        ("package/platform.yaml", &["crds", "--of", "platform"]),
        ("docs/kinds.md", &["reference"]),
    ] {
        assert!(output(stowage().args(arguments)) == read(path), "{path} is stale: run `make generate`");
    }
}

/// Those that need Crossplane's own kinds are left to its tests.
#[test]
fn the_api_server_accepts_every_manifest_in_the_manual() {
    let cluster = shared_cluster();
    cluster.apply("{apiVersion: v1, kind: Namespace, metadata: {name: crossplane-system}}");
    let mut manifests = rig::manifests_in_the_manual();
    manifests.retain(|text| !rig::needs_crossplane(text));
    assert!(manifests.len() >= 4);
    for text in manifests.into_iter().chain(
        [
            "examples/storage.yaml",
            "examples/sql.yaml",
            "examples/postgres.yaml",
            "examples/apps.yaml",
            "examples/limits.yaml",
            "examples/proxy.yaml",
            "deploy/standalone.yaml",
        ]
        .map(read),
    ) {
        cluster
            .kubectl_on(&["apply", "--dry-run=server", "--validate=strict"], &text)
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
}
