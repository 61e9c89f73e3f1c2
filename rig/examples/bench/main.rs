//! `bench STOWAGE [PART…]`: prints each figure beside its floor, measured in the same run.

mod calls;
mod confining;
mod convert;
mod crowds;
mod granted_by_hand;
mod in_use;
mod measure;
mod mixed;
mod own_server;
mod scale;
mod secrets;
mod stage;
mod undoing;
mod waits;

use std::path::Path;

use rig::{Stowage, command};

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (program, wanted) = arguments.split_first().expect("usage: bench STOWAGE [PART]…");
    let parts: [(_, fn(&Path)); 12] = [
        ("calls", calls::run),
        ("waits", waits::run),
        ("scale", scale::run),
        ("secrets", secrets::run),
        ("crowds", crowds::run),
        ("mixed", mixed::run),
        ("confining", confining::run),
        ("own-server", own_server::run),
        ("in-use", in_use::run),
        ("granted-by-hand", granted_by_hand::run),
        ("undoing", undoing::run),
        ("convert", convert::run),
    ];
    let names = parts.map(|(name, _)| name);
    assert!(wanted.iter().all(|it| names.contains(&it.as_str())), "the parts are {}", names.join(", "));
    println!("| Figure | Measured | Floor | Target |\n|---|---|---|---|");
    for (name, run) in parts {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            run(Path::new(program));
        }
    }
}

/// On one core.
fn serve(program: &Path) -> Stowage {
    let mut serve = command("taskset");
    serve.args(["--cpu-list", "0"]).arg(program).args(["serve", "--insecure"]);
    Stowage::start(serve)
}
