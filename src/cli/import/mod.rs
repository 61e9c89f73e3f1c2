//! `stowage import`: manifests that observe what exists. It writes nothing.

mod importer;
mod orphans;
mod selection;

use anyhow::{Context, bail};
use indicatif::ProgressBar;

use self::importer::{Importer, name_secrets};
use super::manifests;
use crate::{
    api::{self, ConfigKind, ConfigRef, DeletedResource, Resource},
    cluster::{Cluster, Collection, Config, Key},
    lifecycle::Catalog,
};

#[derive(clap::Args)]
pub struct Arguments {
    backend: String,
    /// A ProviderConfig in the namespace, or else a ClusterProviderConfig.
    #[arg(long, value_name = "NAME")]
    provider_config: String,
    /// The namespace that the resources are for. With --orphans, the one whose marks to look at.
    #[arg(short, long, value_parser = super::namespace, required_unless_present = "orphans")]
    namespace: Option<String>,
    /// List what carries a mark but has no resource, in place of printing manifests.
    #[arg(long)]
    orphans: bool,
    /// Only what has a name like this, such as 'shop-*', and what lives in it. May be repeated.
    #[arg(long = "match", value_name = "GLOB", value_parser = glob::Pattern::new)]
    patterns: Vec<glob::Pattern>,
    /// Give each resource that has connection details a Secret, named <name>-<kind>.
    #[arg(long, conflicts_with = "orphans")]
    connection_secrets: bool,
}

pub async fn run(arguments: Arguments, catalog: &Catalog) -> anyhow::Result<()> {
    let (cluster, namespace) =
        (Cluster::connect().await?, arguments.namespace.as_deref().unwrap_or_default());
    let (reference, config) = find_config(catalog, &cluster, &arguments.provider_config, namespace).await?;
    let connection = config.connect(catalog, &cluster, &arguments.backend).await?;
    let bar = ProgressBar::new(0);
    let show = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let survey = catalog.survey(&arguments.backend, &connection, &show).await;
    bar.finish_and_clear();
    let mut survey = survey?;
    let mut live = Vec::new();
    let kinds: Vec<_> =
        catalog.kinds().iter().filter(|kind| kind.name().backend == arguments.backend).collect();
    for kind in &kinds {
        let objects = cluster.list(Collection::of(kind), namespace).await?.unwrap_or_default();
        live.extend(objects.iter().filter_map(|object| api::parse::<Resource>("", object).ok()));
    }
    survey.notes.iter().for_each(|note| eprintln!("{note}"));
    if !arguments.patterns.is_empty() {
        selection::narrow(&mut survey.objects, &arguments.patterns, &kinds);
        survey.nameless.clear();
        if survey.objects.is_empty() {
            eprintln!("--match: nothing in the back end has such a name");
        }
    }
    if arguments.orphans {
        match cluster.list(Collection::Deleted, "").await {
            Ok(objects) => live.extend(
                DeletedResource::all_in(objects.iter().flatten())
                    .into_iter()
                    .filter_map(|it| it.spec.purge_after.map(|_| it.spec.resource)),
            ),
            Err(error) => eprintln!("what awaits its purge is listed too: {error}"),
        }
        return super::print(&orphans::list(&survey, &live, &config.spec, namespace));
    }
    survey.nameless.iter().for_each(|note| eprintln!("skipped: {note}"));
    let importer = Importer::new(kinds.clone(), &live, namespace, reference, &config.spec);
    let mut manifests = importer.manifests(survey.objects);
    if arguments.connection_secrets {
        name_secrets(&mut manifests, &kinds);
    }
    super::print(&manifests::stream(&manifests)?)
}

async fn find_config(
    catalog: &Catalog,
    cluster: &Cluster,
    name: &str,
    namespace: &str,
) -> anyhow::Result<(ConfigRef, Config)> {
    for kind in ConfigKind::ALL.into_iter().skip(namespace.is_empty().into()) {
        let reference = ConfigRef { kind, name: name.into() };
        let key = Key::of_config(&reference, namespace);
        if let Some(object) = cluster.get(&key).await? {
            return Ok((
                reference,
                Config::read(catalog, &key, Some(&object)).context("the config cannot be used")?,
            ));
        }
    }
    bail!("--provider-config: there is no ProviderConfig or ClusterProviderConfig named {name}")
}
