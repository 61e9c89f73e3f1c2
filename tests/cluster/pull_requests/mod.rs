//! What CI can do with no cluster: `validate`, `plan --against` and the JSON Schema.

pub mod against;
mod mutations;
mod recipe;
mod references;
mod sizes;
mod validate;

use std::fs;

use rig::scratch_dir;

use crate::{commands::Done, support::stowage};

const GARAGE: &str = "apiVersion: garage.stowage.m.crossplane.io/v1beta1";
const SQL: &str = "apiVersion: sql.stowage.m.crossplane.io/v1beta1";
const PLATFORM: &str = "apiVersion: platform.stowage.crossplane.io/v1beta1";

/// In a folder that has these files, and with no cluster to be found.
fn run(arguments: &str, files: &[(&str, &str)]) -> Done {
    let folder = scratch_dir("files");
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    let mut stowage = stowage();
    stowage.args(arguments.split(' ')).current_dir(folder).env("KUBECONFIG", "/nonexistent");
    Done::of(&mut stowage)
}

/// A document of five lines, the last of which is the spec.
fn manifest(api_version: &str, kind: &str, name: &str, spec: &str) -> String {
    format!("---\n{api_version}\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {spec}\n")
}

/// With more fields for its spec.
fn config(more: &str) -> String {
    let garage =
        "{endpoint: 'http://garage:3903', credentials: {secretRef: {namespace: a, name: b, key: c}}}";
    let spec = format!("{{garage: {garage}, {more}}}");
    manifest("apiVersion: stowage.m.crossplane.io/v1beta1", "ClusterProviderConfig", "default", &spec)
}
