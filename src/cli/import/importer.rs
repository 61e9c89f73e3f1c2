//! A manifest for each object that was found, and that no resource has yet.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};

use crate::{
    api::{ConfigRef, ConfigSpec, Resource, annotation},
    lifecycle::{Found, Kind, Owner, Standing, Tag},
};

pub struct Importer<'a> {
    /// Those of one back end.
    kinds: Vec<&'a Kind>,
    namespace: &'a str,
    config_ref: ConfigRef,
    config: &'a ConfigSpec,
    /// By kind and identity: the name of the resource that stands for it, live or printed.
    known: HashMap<(String, String), String>,
    taken: HashSet<(String, String)>,
}

/// What makes two objects of a kind the same: the external name, the names of what it refers to, and a
/// MySQL user's host, unless that is the default.
fn identity(
    kind: &Kind,
    name: Option<&str>,
    host: Option<&str>,
    referent: impl Fn(&str) -> Option<String>,
) -> String {
    let referents =
        kind.about.references.iter().filter(|it| it.is_parent()).filter_map(|it| referent(it.field));
    let own = name.into_iter().chain(host.filter(|host| *host != "%"));
    referents.chain(own.map(String::from)).collect::<Vec<_>>().join("/")
}

impl<'a> Importer<'a> {
    pub fn new(
        kinds: Vec<&'a Kind>,
        live: &[Resource],
        namespace: &'a str,
        config_ref: ConfigRef,
        config: &'a ConfigSpec,
    ) -> Self {
        let entry = |resource: &Resource| {
            let kind = kinds.iter().find(|kind| kind.name().kind == resource.kind)?;
            let referent = |field: &str| Some(resource.referent(field)?.value);
            let host = resource.spec.for_provider["host"].as_str().or(resource.observed("host"));
            Some((
                (resource.kind.clone(), identity(kind, resource.external_name(), host, referent)),
                resource.name().to_owned(),
            ))
        };
        let taken = live.iter().map(|resource| (resource.kind.clone(), resource.name().into())).collect();
        let known = live.iter().filter_map(entry).collect();
        Self { kinds, namespace, config_ref, config, known, taken }
    }

    pub fn manifests(mut self, objects: Vec<Found>) -> Vec<Value> {
        let mut manifests = Vec::new();
        let mut needs_adoption = false;
        for found in objects {
            match self.manifest(&found) {
                Ok(manifest) => {
                    needs_adoption |= found.tags.is_some_and(|tags| tags.is_empty());
                    manifests.push(manifest);
                }
                Err(why) => eprintln!("skipped the {} {}: {why}", found.kind, found.label),
            }
        }
        if needs_adoption && !self.config.allow_adoption {
            eprintln!(
                "some of these have no owner's mark: set allowAdoption in the provider config before applying"
            );
        }
        manifests
    }

    fn manifest(&mut self, found: &Found) -> Result<Value, String> {
        let kind =
            *self.kinds.iter().find(|kind| kind.name().kind == found.kind).ok_or("its kind is not served")?;
        let standing = Owner::of_namespace(self.namespace, self.config)
            .standing(found.tags.as_deref().unwrap_or_default());
        if standing == Standing::Foreign {
            return Err("it belongs to another namespace or cluster".into());
        }
        let referent = |field: &str| found.fields[field].as_str().map(String::from);
        let host = found.fields["host"].as_str();
        let key = (found.kind.to_owned(), identity(kind, found.external_name.as_deref(), host, referent));
        if let Some(name) = self.known.get(&key) {
            return Err(format!("the resource {name} has it already"));
        }
        let mut fields = without_empties(found.fields.clone()).unwrap_or(json!({}));
        for reference in kind.about.references {
            let Some(value) = referent(reference.field) else { continue };
            let target = self.known.get(&(reference.target.into(), value.clone()));
            let target = target.ok_or_else(|| format!("its {} {value} is not imported", reference.target))?;
            json_patch::merge(
                &mut fields,
                &json!({reference.field: null, reference.ref_field(): {"name": target}}),
            );
        }
        kind.rule
            .check(&"spec.forProvider".into(), &fields)
            .map_err(|invalid| format!("it does not fit the schema: {invalid}"))?;
        let name = self.free_name(found);
        self.known.insert(key, name.clone());
        let annotations = found.external_name.as_ref().map(|name| json!({annotation::EXTERNAL_NAME: name}));
        let mut metadata = json!({"name": name, "namespace": self.namespace});
        json_patch::merge(&mut metadata, &json!({"annotations": annotations}));
        Ok(json!({
            "apiVersion": kind.name().api_version(),
            "kind": found.kind,
            "metadata": metadata,
            "spec": {"managementPolicies": ["Observe"], "providerConfigRef": self.config_ref, "forProvider": fields},
        }))
    }

    fn free_name(&mut self, found: &Found) -> String {
        let label = found.label.to_lowercase();
        let words = label
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty() && Tag::parse(word).is_none());
        let stem: String = words.collect::<Vec<_>>().join("-").chars().take(56).collect();
        let stem = Some(stem.trim_end_matches('-')).filter(|stem| !stem.is_empty()).unwrap_or("imported");
        let mut candidates =
            (1..).map(|number| if number == 1 { stem.into() } else { format!("{stem}-{number}") });
        candidates
            .find(|name: &String| self.taken.insert((found.kind.into(), name.clone())))
            .unwrap_or_default()
    }
}

/// The kind is in the name, since a bucket and its key are often called the same.
pub fn name_secrets(manifests: &mut [Value], kinds: &[&Kind]) {
    let mut unreadable = BTreeSet::new();
    for kind in kinds.iter().filter(|kind| !kind.about.secret_keys.is_empty()) {
        for manifest in manifests.iter_mut().filter(|manifest| manifest["kind"] == kind.name().kind) {
            let stem = manifest["metadata"]["name"].as_str().unwrap_or_default();
            let name = format!("{stem}-{}", kind.name().kind.to_lowercase());
            manifest["spec"]["writeConnectionSecretToRef"] = json!({"name": name});
            unreadable.extend(kind.about.credential.as_ref().map(|rule| rule.name));
        }
    }
    for name in unreadable {
        eprintln!(
            "a {name} cannot be read back, so a Secret has none until the spec gives one or it is rotated"
        );
    }
}

fn without_empties(value: Value) -> Option<Value> {
    match value {
        Value::Object(fields) => {
            let kept: serde_json::Map<_, _> =
                fields.into_iter().filter_map(|(name, it)| Some((name, without_empties(it)?))).collect();
            (!kept.is_empty()).then(|| kept.into())
        }
        Value::Array(elements) if elements.is_empty() => None,
        other => Some(other),
    }
}
