//! `stowage plan`: what applying would do, from the engine that the controller runs. It writes nothing.

mod base;
mod entry;
mod input;
mod live;
mod order;
mod others;
mod referents;
mod refresh;
mod render;
mod resource;
mod rivals;
mod succession;

use std::{collections::BTreeMap, io::IsTerminal, iter::zip, path::PathBuf, process::ExitCode};

use anyhow::{Context, bail};
use futures::{StreamExt, TryStreamExt, stream};

use self::{
    entry::{Entry, Heading},
    input::{Input, Wanted},
    live::Live,
    referents::Referents,
};
use crate::{
    cli::{
        definitions,
        manifests::{self, Document},
    },
    cluster::Cluster,
    lifecycle::{Catalog, assess::Proposal},
};

const CONCURRENT_REFRESHES: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder, or - for standard input.
    #[arg(short, long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// Compare with these manifests, such as the base branch's, and not with a cluster. What only they have is
    /// taken to be deleted.
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "refresh")]
    against: Vec<PathBuf>,
    /// The namespace of manifests that name none. The default is the kubeconfig's, or with --against, `default`.
    #[arg(short, long, value_parser = super::namespace)]
    namespace: Option<String>,
    /// Observe the back ends, in place of trusting each resource's status. Needs their credentials.
    #[arg(long)]
    refresh: bool,
    /// Exit 2 if there is such a change.
    #[arg(long, value_enum, value_name = "HARM", value_delimiter = ',')]
    fail_on: Vec<Harm>,
    #[arg(short, long, value_enum, default_value_t = Output::Text)]
    output: Output,
}

#[derive(Clone, clap::ValueEnum)]
enum Output {
    Text,
    Json,
    /// For a comment on a pull request.
    Markdown,
}

#[derive(Clone, clap::ValueEnum)]
enum Harm {
    Restart,
    Destructive,
    /// It opens data to more people.
    Exposure,
}

impl Harm {
    fn in_words(&self, entry: &Entry) -> Option<&'static str> {
        match self {
            Self::Restart => entry.restarts().then_some("would restart"),
            Self::Destructive => entry.is_destructive().then_some("has a destructive change"),
            Self::Exposure => entry.exposes().then_some("would open data to more people"),
        }
    }
}

pub async fn run(arguments: Arguments, catalog: &Catalog) -> anyhow::Result<ExitCode> {
    let entries = plan(&arguments, catalog).await?;
    let is_coloured = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    super::print(&match arguments.output {
        Output::Text => render::text(&entries, is_coloured),
        Output::Json => render::json(&entries),
        Output::Markdown => render::markdown(&entries),
    })?;
    let mut fails = entries.iter().any(|entry| entry.heading == Heading::Refused);
    for entry in &entries {
        for harm in arguments.fail_on.iter().filter_map(|harm| harm.in_words(entry)) {
            eprintln!("--fail-on: {} {harm}", entry.key);
            fails = true;
        }
    }
    let has_changes = entries.iter().any(|entry| entry.heading.is_change());
    Ok(ExitCode::from(if fails { super::ERROR } else { u8::from(has_changes) }))
}

async fn plan(arguments: &Arguments, catalog: &Catalog) -> anyhow::Result<Vec<Entry>> {
    if arguments.against.iter().any(|path| path == "-") && arguments.files.iter().any(|path| path == "-") {
        bail!("only one of --filename and --against can be standard input");
    }
    let is_wanted =
        |version: &str, kind: &str| definitions::is_ours(version) || input::is_secret(version, kind);
    let [documents, base] = manifests::read_all([&arguments.files, &arguments.against], &is_wanted)?;
    if documents.is_empty() && base.is_empty() {
        bail!(manifests::EMPTY);
    }
    let cluster = if arguments.against.is_empty() { Some(Cluster::connect().await?) } else { None };
    let of_kubeconfig = cluster.as_ref().map(|it| it.client().default_namespace().into());
    let namespace = arguments.namespace.clone().or(of_kubeconfig).unwrap_or("default".into());
    let presumed = base::objects(catalog, base, &documents, &namespace)?;
    let input = read_input(catalog, documents, &namespace, presumed.len())?;
    let mut live = match cluster {
        Some(cluster) => Live::read(catalog, cluster, &input, arguments.refresh).await?,
        None => Live::presumed(catalog, presumed, &input),
    };
    let resources = input.resources_given(&live.objects)?;
    live.set_dropped_aside();
    let mut entries = plan_resources(&resources, &live).await?;
    entries.extend(others::entries(&input, &live));
    succession::connect_dropped(&mut entries);
    Ok(entries)
}

fn read_input(
    catalog: &Catalog,
    documents: Vec<Document>,
    namespace: &str,
    in_base: usize,
) -> anyhow::Result<Input> {
    let mut input = Input::default();
    for document in documents {
        let (place, object) = (document.place.clone(), &document.object);
        if !object["apiVersion"].as_str().is_some_and(definitions::is_ours) {
            let kind = super::on_one_line(object["kind"].as_str().unwrap_or_default());
            eprintln!("{place}: skipped a {kind}, which is not a resource that plan knows");
        }
        input.add(catalog, document, namespace).with_context(|| place.to_string())?;
        input::check_count(in_base + input.resources.len(), &place)?;
    }
    input.check_unique()?;
    Ok(input)
}

/// Referents are planned before what refers to them. The entries come in the order of the files.
async fn plan_resources(resources: &[Wanted], live: &Live<'_>) -> anyhow::Result<Vec<Entry>> {
    let name = |wanted: &Wanted| format!("{}: {}", wanted.place, wanted.key);
    let propose = |wanted: &Wanted| {
        Proposal::of(live.catalog, &wanted.manifest, live.objects.get(&wanted.key))
            .with_context(|| name(wanted))
    };
    let proposals: Vec<_> = resources.iter().map(propose).collect::<Result<_, _>>()?;
    let keys: Vec<_> = resources.iter().map(|wanted| &wanted.key).collect();
    let mut referents = Referents::new(live, zip(&keys, &proposals).map(|(key, it)| (*key, &it.after)));
    let mut claims = rivals::claims_held(live, &referents);
    let needs: Vec<_> = proposals.iter().map(|it| referents.needed_by(it.kind, &it.after)).collect();
    let mut waves = BTreeMap::<_, Vec<_>>::new();
    for (depth, proposal) in zip(order::depths(&keys, &needs), proposals.into_iter().enumerate()) {
        waves.entry(depth).or_default().push(proposal);
    }
    let mut entries = Vec::new();
    for wave in waves.into_values() {
        let planned = stream::iter(wave).map(async |(index, mut proposal)| {
            let entry = resource::entry(keys[index], &mut proposal, live, &referents).await;
            anyhow::Ok((index, entry.with_context(|| name(&resources[index]))?, proposal))
        });
        let planned: Vec<_> = planned.buffered(CONCURRENT_REFRESHES).try_collect().await?;
        for (index, mut entry, proposal) in planned {
            rivals::check(&mut entry, &proposal, live, &mut claims);
            referents.record(&entry, proposal.after);
            entries.push((index, entry));
        }
    }
    entries.sort_by_key(|(index, _)| *index);
    Ok(entries.into_iter().map(|(_, entry)| entry).collect())
}
