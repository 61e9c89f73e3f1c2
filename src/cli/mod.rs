//! The command line: one file for each subcommand.

mod access;
mod check;
mod convert;
mod crds;
mod customary;
mod definitions;
mod import;
mod json_schema;
mod listen;
pub(crate) mod manifests;
mod plan;
mod probes;
mod provider;
mod reference;
mod serve;
mod status;
mod table;
mod uninstall;
mod validate;

use std::{ffi::OsString, io::Write, process::ExitCode, sync::Arc};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, builder::PossibleValuesParser};
use prometheus_client::registry::Registry;

use crate::{lifecycle::Catalog, registry};

/// A Crossplane provider for Garage buckets and SQL databases.
#[derive(Parser)]
#[command(name = "stowage", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the controllers and the gRPC server.
    Provider(provider::Arguments),
    /// Run the gRPC server alone. It needs no cluster.
    Serve(serve::Arguments),
    /// Print the CRDs.
    Crds(crds::Arguments),
    /// Check manifests, with no cluster. Exits 1 if there is a fault.
    Validate(validate::Arguments),
    /// Show what applying manifests would do. Exits 0 for no change, 1 for changes and 2 for an error.
    Plan(plan::Arguments),
    /// Show what exists, what it uses, what is wrong and what is kept. It reads only the cluster.
    Status(status::Arguments),
    /// Show who can reach a bucket, a database or an instance. Exits 1 if some of that could not be read.
    Access(access::Arguments),
    /// Print observe-only manifests for another tool's. Exits 1 if one of those could not be converted.
    Convert(convert::Arguments),
    /// Print observe-only manifests for what exists in a back end.
    Import(import::Arguments),
    /// Check the CRDs, the RBAC and each config's credentials. Exits 1 on a problem.
    Check(check::Arguments),
    /// Once the provider has stopped, let go of all that it holds in the cluster. Data and Secrets stay.
    Uninstall(uninstall::Arguments),
    /// Print every kind's fields as Markdown.
    Reference,
    /// Print completions for a shell.
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, clap::ValueEnum)]
enum Output {
    Text,
    Json,
}

/// The exit code of any error, as it is for `kubectl diff`.
const ERROR: u8 = 2;

/// Runs the `stowage` command with this process's arguments.
pub fn run() -> ExitCode {
    let mut metrics = Registry::default();
    let catalog = registry::catalog(&mut metrics);
    run_with(catalog, metrics, std::env::args_os())
}

/// `metrics` holds those of the catalog's back ends.
pub(crate) fn run_with(
    catalog: Catalog,
    metrics: Registry,
    arguments: impl Iterator<Item = OsString>,
) -> ExitCode {
    let parsed = Cli::from_arg_matches(&grammar(&catalog).get_matches_from(arguments));
    let command = parsed.unwrap_or_else(|error| error.exit()).command;
    // A thread for each core of a large node would cost memory and gain nothing.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(4);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let work = dispatch(command, catalog.into(), metrics);
    runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(work)).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ERROR.into()
    })
}

fn grammar(catalog: &Catalog) -> clap::Command {
    let backends = PossibleValuesParser::new(catalog.backend_names());
    Cli::command()
        .mut_subcommand("import", |import| import.mut_arg("backend", |it| it.value_parser(backends)))
        .mut_subcommand("provider", customary::with_go_style_switches)
        .mut_subcommand("serve", customary::with_go_style_switches)
}

async fn dispatch(command: Command, catalog: Arc<Catalog>, metrics: Registry) -> anyhow::Result<ExitCode> {
    match command {
        Command::Provider(arguments) => provider::run(arguments, catalog, metrics).await?,
        Command::Serve(arguments) => serve::run(arguments, catalog, metrics).await?,
        Command::Crds(arguments) => crds::run(arguments, &catalog)?,
        Command::Validate(arguments) => return validate::run(arguments, &catalog),
        Command::Plan(arguments) => return plan::run(arguments, &catalog).await,
        Command::Status(arguments) => status::run(arguments, &catalog).await?,
        Command::Access(arguments) => return access::run(arguments, &catalog).await,
        Command::Convert(arguments) => return convert::run(arguments, &catalog),
        Command::Import(arguments) => import::run(arguments, &catalog).await?,
        Command::Check(arguments) => return check::run(arguments, &catalog).await,
        Command::Uninstall(arguments) => uninstall::run(arguments, &catalog).await?,
        Command::Reference => reference::run(&catalog)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut grammar(&catalog), "stowage", &mut script);
            print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Unlike `print!`, this takes it calmly when the reader has had enough, as `head` does.
fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// So that users' text can neither forge a line of a report nor steer a terminal. YAML has more line breaks
/// than `\n`, so all that does not print is escaped.
fn on_one_line(text: &str) -> String {
    let shown = |it: char| if "\"'\\".contains(it) { it.to_string() } else { it.escape_debug().to_string() };
    text.chars().map(shown).collect()
}

fn namespace(text: &str) -> Result<String, String> {
    if crate::api::is_namespace(text) {
        return Ok(text.into());
    }
    Err("must be one namespace's name: up to 63 of a-z, 0-9 and -, with no - at either end".into())
}
