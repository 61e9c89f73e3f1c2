//! What is wrong with a resource in the light of the other objects in the files.

use std::collections::BTreeMap;

use super::{
    advice::nearest,
    files::Files,
    report::{Report, Subject},
};
use crate::{
    api::{Reference, Resource},
    cluster::{Key, references},
    engine::{Breach, Path},
    lifecycle::{
        Kind, Result,
        assess::{Claim, Claims, Knowledge, Situation, assess},
    },
};

/// Each search goes through a namespace's names, so their number is bounded to keep the time linear.
const MOST_SEARCHES: usize = 100;

pub fn check(files: &Files, report: &mut Report) {
    let (secrets, claims, near_misses) = Default::default();
    let mut relations = Relations { files, report, secrets, claims, near_misses };
    for (subject, kind, resource) in files.resources.values() {
        relations.check_secret(subject, resource);
        relations.check_config(subject, kind, resource);
        relations.report_assessment(subject, kind, resource);
        for reference in kind.about.references {
            if let Err(error) = relations.check_reference(subject, resource, reference) {
                relations.report.refuse(subject, error);
            }
        }
    }
}

struct Relations<'a> {
    files: &'a Files<'a>,
    report: &'a mut Report,
    /// Each connection Secret, and the first that writes it.
    secrets: BTreeMap<Key, &'a Subject>,
    claims: Claims,
    near_misses: BTreeMap<Key, Option<&'a str>>,
}

impl<'a> Relations<'a> {
    fn check_secret(&mut self, subject: &'a Subject, resource: &Resource) {
        let Some(secret) = Key::of_connection_secret(resource) else { return };
        let Subject { key, place, .. } = *self.secrets.entry(secret).or_insert(subject);
        if *key != subject.key {
            let problem = format!("{key}, at {place}, writes that Secret too; choose another name");
            self.report.refuse(subject, format!("spec.writeConnectionSecretToRef.name: {problem}"));
        }
    }

    fn check_config(&mut self, subject: &Subject, kind: &Kind, resource: &Resource) {
        let (key, backend) = (Key::of_config_used_by(resource), kind.name().backend);
        if self.files.configs.get(&key).is_some_and(|config| config.spec.section(backend).is_none()) {
            let problem = format!("{key} has no spec.{backend}; add that, or use another config");
            self.report.refuse(subject, format!("spec.providerConfigRef: {problem}"));
        }
        self.refuse_near_miss(subject, "spec.providerConfigRef.name", &key);
    }

    fn report_assessment(&mut self, subject: &Subject, kind: &Kind, resource: &Resource) {
        let config_key = Key::of_config_used_by(resource);
        let config = self.files.configs.get(&config_key).map(|config| &config.spec);
        let situation = Situation::new(self.files.catalog, kind, config, resource.namespace());
        for finding in assess(&situation, None, Some(resource), Knowledge::FilesOnly).findings {
            let of_limit = |breach: &Breach| {
                format!("{}{breach}, by the limits of {config_key}", prefix_of(&breach.path, resource))
            };
            let mut faults: Vec<_> = finding.breaches.iter().map(of_limit).collect();
            // Any other fault may only follow from one that the resource has in itself, which has been reported.
            if faults.is_empty() && kind.faults(resource).next().is_none() {
                faults.extend(finding.error().map(ToString::to_string));
            }
            for fault in faults {
                match finding.unless {
                    Some(unless) => self.report.warn(subject, format!("{fault} (unless {unless})")),
                    None => self.report.refuse(subject, fault),
                }
            }
        }
        let backend = situation.address.unwrap_or(config_key.to_string());
        if let Err(conflict) = self.claims.stake(&subject.key, Claim::all_of(kind, resource, &backend)) {
            self.report.refuse(subject, conflict);
        }
    }

    fn check_reference(
        &mut self,
        subject: &Subject,
        resource: &Resource,
        reference: &Reference,
    ) -> Result<()> {
        let catalog = self.files.catalog;
        let Some(key) = references::target_key(catalog, resource, reference)? else { return Ok(()) };
        let path = format!("spec.forProvider.{}", reference.ref_field());
        if let Some((_, _, target)) = self.files.resources.get(&key) {
            let admitted = references::admitted(catalog, resource, reference, &key, Some(target));
            return admitted.map(drop).map_err(|error| error.context(path));
        }
        // A copy outlives its source, and tends to have a name like it.
        let is_refused = !reference.is_origin && self.refuse_near_miss(subject, &path, &key);
        if !is_refused && !self.files.places.contains_key(&key) {
            self.report
                .warn(subject, format!("{path}: {key} is not in the files, so the cluster must have it"));
        }
        Ok(())
    }

    /// What the files lack may be in the cluster, so only a name that looks mistyped is a fault.
    fn refuse_near_miss(&mut self, subject: &Subject, path: &str, key: &Key) -> bool {
        if !self.files.places.contains_key(key) && self.near_misses.len() < MOST_SEARCHES {
            self.near_misses.entry(key.clone()).or_insert_with(|| near_miss(self.files, key));
        }
        let Some(Some(meant)) = self.near_misses.get(key) else { return false };
        let remedy = "if not, give the file that has it too";
        self.report
            .refuse(subject, format!("{path}: {key} is not in the files; did you mean {meant}? {remedy}"));
        true
    }
}

/// What makes a limit's path one from the top of the manifest, so that the report can find its line.
fn prefix_of(path: &Path, resource: &Resource) -> &'static str {
    let spec = &resource.spec;
    if path.is_within("metadata") {
        ""
    } else if path.value_in(&spec.for_provider).is_none() && path.value_in(&spec.first_values()).is_some() {
        "spec.initProvider."
    } else {
        "spec.forProvider."
    }
}

/// Names that differ only in their numbers are those of a series.
fn near_miss<'a>(files: &'a Files, key: &Key) -> Option<&'a str> {
    let scope = key.collection.key(key.namespace(), "");
    let siblings =
        files.places.range(scope.clone()..).map(|(key, _)| key).take_while(|it| it.is_within(&scope));
    let letters = |name: &str| name.replace(|it: char| it.is_ascii_digit() || it == '-', "");
    let numbers = |name: &str| name.replace(|it: char| !it.is_ascii_digit(), "");
    nearest(key.name(), siblings.map(Key::name))
        .filter(|name| letters(name) != letters(key.name()) || numbers(name) == numbers(key.name()))
}
