//! The manifests that the manual shows, for tests to apply.

use std::{fs, path::Path};

pub fn manifests_in_the_manual() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages =
        root.join("docs").read_dir().expect("the manual is there").map(|entry| entry.expect("a page").path());
    let pages =
        pages.chain([root.join("README.md")]).map(|path| fs::read_to_string(path).expect("a page is text"));
    let blocks = |page: String| {
        page.split("```yaml\n")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once("```")?.0.into()))
            .collect::<Vec<_>>()
    };
    pages.flat_map(blocks).collect()
}

pub fn needs_crossplane(manifest: &str) -> bool {
    ["pkg", "apiextensions", "platform.stowage"]
        .iter()
        .any(|group| manifest.contains(&format!("apiVersion: {group}.crossplane.io")))
}
