//! `stowage validate`: every fault that the files alone show.

mod admission;
mod advice;
mod files;
mod relations;
mod report;

use std::{path::PathBuf, process::ExitCode};

use self::{files::Files, report::Report};
use super::{
    Output,
    manifests::{self, Unreadable},
};
use crate::lifecycle::Catalog;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder, or - for standard input.
    #[arg(short, long = "filename", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// The namespace of manifests that name none.
    #[arg(short, long, value_parser = super::namespace, default_value = "default")]
    namespace: String,
    #[arg(short, long, value_enum, default_value_t = Output::Text)]
    output: Output,
}

pub fn run(arguments: Arguments, catalog: &Catalog) -> anyhow::Result<ExitCode> {
    let is_wanted = |api_version: &str, _: &str| seems_ours(api_version);
    let ([mut documents], mut unreadable) = manifests::read_what_can_be([&arguments.files], &is_wanted);
    if documents.is_empty() && unreadable.is_empty() {
        let (file, problem) = (arguments.files[0].to_string_lossy().into(), manifests::EMPTY.into());
        unreadable.push(Unreadable { file, line: None, problem });
    }
    let (mut files, mut report) = (Files::new(catalog), Report::default());
    unreadable.into_iter().for_each(|fault| report.unreadable(fault));
    documents.sort_by_key(|it| !it.is_config());
    for document in documents {
        if document.object["apiVersion"].as_str().is_some_and(seems_ours) {
            report.checked += 1;
            files.add(document, &arguments.namespace, None, &mut report);
        } else {
            report.skipped += 1;
        }
    }
    relations::check(&files, &mut report);
    super::print(&match arguments.output {
        Output::Text => report.text(),
        Output::Json => report.json(),
    })?;
    Ok(u8::from(report.faults() > 0).into())
}

/// A group that is ours but for a slip, such as a missing `.m`, must not pass for somebody else's.
fn seems_ours(api_version: &str) -> bool {
    api_version.contains("stowage.") && api_version.contains("crossplane")
}
