//! YAML out.

use serde_json::Value;

pub fn stream<'a>(documents: impl IntoIterator<Item = &'a Value>) -> anyhow::Result<String> {
    documents.into_iter().map(|document| Ok(format!("---\n{}", serde_saphyr::to_string(document)?))).collect()
}
