//! `stowage reference`: the manual's page on the kinds, made from their schemas.

use std::fmt::Write;

use serde_json::Value;

use crate::{
    api::{DeletedResource, DeletedSpec, Spec},
    engine::{Marker, schema},
    function::{self, composites},
    lifecycle::Catalog,
};

pub fn run(catalog: &Catalog) -> anyhow::Result<()> {
    let mut page = String::from(
        "# Kinds\n\nMade from the schemas by `make generate`. `kubectl explain` shows the same.\n",
    );
    section(&mut page, "ProviderConfig and ClusterProviderConfig", "spec", &catalog.config_schema())?;
    section(&mut page, "Every managed resource", "spec", &schema::of::<Spec>())?;
    for kind in catalog.kinds() {
        section(&mut page, kind.name().kind, "spec.forProvider", &kind.parameters_schema())?;
        table(&mut page, "status.atProvider", &kind.observed_schema())?;
        if !kind.about.secret_keys.is_empty() {
            writeln!(page, "\nSecret keys: `{}`.", kind.about.secret_keys.join("`, `"))?;
        }
    }
    section(&mut page, DeletedResource::KIND, "spec", &schema::of::<DeletedSpec>())?;
    composites::schemas().try_for_each(|(kind, schema)| section(&mut page, kind, "spec", &schema))?;
    function::inputs(catalog)
        .iter()
        .try_for_each(|(kind, schema)| section(&mut page, kind, "input", schema))?;
    super::print(&page)
}

fn section(page: &mut String, title: &str, root: &str, schema: &Value) -> std::fmt::Result {
    writeln!(page, "\n## {title}\n\n{}", schema["description"].as_str().unwrap_or_default())?;
    table(page, root, schema)
}

fn table(page: &mut String, root: &str, schema: &Value) -> std::fmt::Result {
    if schema["properties"].is_object() {
        writeln!(page, "\n| `{root}` | Type | Meaning | Rules |\n|---|---|---|---|")?;
    }
    rows(page, "", schema)
}

fn rows(page: &mut String, prefix: &str, parent: &Value) -> std::fmt::Result {
    for (name, field) in parent["properties"].as_object().into_iter().flatten() {
        let choices = field["enum"]
            .as_array()
            .map(|all| all.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "));
        let kind = choices.as_deref().or(field["type"].as_str()).unwrap_or(if field["pattern"].is_string() {
            "quantity"
        } else if field["x-kubernetes-preserve-unknown-fields"] == true {
            "any"
        } else {
            "object"
        });
        let markers: Vec<Marker> = serde_json::from_value(field[Marker::KEYWORD].clone()).unwrap_or_default();
        let is_required =
            parent["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into()));
        let rules: Vec<_> = is_required
            .then(|| "required".into())
            .into_iter()
            .chain(markers.iter().map(Marker::to_string))
            .collect();
        writeln!(
            page,
            "| `{prefix}{name}` | {kind} | {} | {} |",
            field["description"].as_str().unwrap_or_default(),
            rules.join(", ")
        )?;
        // A config inside an input has its own section.
        if name != "config" {
            rows(page, &format!("{prefix}{name}."), field)?;
            rows(page, &format!("{prefix}{name}[]."), &field["items"])?;
        }
    }
    Ok(())
}
