//! Restores, renames and moves: which new resource would take over a deleted one's data.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    entry::{Entry, Heading},
    live::Live,
    referents::Referents,
};
use crate::{
    api::{self, DeletedResource, Resource, annotation},
    cluster::{Collection, Key},
    lifecycle::{
        DefaultName, Error, Former, Observation, Outcome, Result,
        assess::{Inheritance, Proposal, Situation, forerunners},
    },
};

#[derive(Default)]
pub struct Succession {
    pub former: Option<Former>,
    pub kept_names: Vec<String>,
    /// The resource that it continues, and what happens, in words.
    continues: Option<(Key, String)>,
    /// Why it would make nothing, if it has no object already.
    doubt: Option<Error>,
    can_see_records: bool,
}

impl Succession {
    /// Points the proposal's resource at what it would take over. A resource that its `moved-from` names is taken to
    /// be deleted by the same change.
    pub async fn of(
        proposal: &mut Proposal<'_>,
        situation: &Situation<'_>,
        live: &Live<'_>,
        referents: &Referents<'_>,
    ) -> Result<Self> {
        let (kind, resource) = (proposal.kind, &mut proposal.after);
        let has_object = kind.last_seen(resource).is_some();
        if has_object && resource.moved_from().is_none() || resource.is_paused() || !kind.holds_data(resource)
        {
            return Ok(Self::default());
        }
        let key_of = |name: api::ResourceName| Collection::of(kind).key(name.namespace, name.name);
        let stored = live.records().await?;
        let of_name = |name| stored.and_then(|all| all.get(&key_of(name))).into_iter().flatten().cloned();
        let mut records: Vec<_> = forerunners(resource).flat_map(of_name).collect();
        if has_object {
            // It takes nothing over, but its annotation may have come too late.
            return situation.inheritance(resource, &records, None).map(|_| Self::default());
        }
        let kept_names =
            records.iter().filter_map(|it| it.resource().external_name().map(Into::into)).collect();
        let old_key = forerunners(resource).nth(1).map(key_of);
        let old =
            old_key.and_then(|key| referents.get(&key).cloned().or_else(|| live.dropped_resource(&key)));
        records.extend(old.map(|old| DeletedResource::of(old, None)));

        let mut succession = Self { kept_names, can_see_records: stored.is_some(), ..Self::default() };
        match situation.inheritance(resource, &records, None)? {
            Inheritance::Object(record) => {
                let old = key_of(record.resource().full_name());
                let words = match record.metadata.uid {
                    Some(_) => format!("take over what the DeletedResource {} keeps", record.name()),
                    None => format!("take over the data of {old}, once that is deleted"),
                };
                succession.former = Some(kind.take_over(resource, record));
                succession.continues = Some((old, words));
            }
            Inheritance::InDoubt(error) => succession.doubt = Some(error),
            Inheritance::Nothing => {
                let has_moved =
                    |object: &&Value| !object["metadata"]["annotations"][annotation::MOVED_FROM].is_null();
                let moved: Vec<Resource> = live
                    .objects
                    .values()
                    .filter(has_moved)
                    .filter_map(|it| api::parse("", it).ok())
                    .collect();
                let kept =
                    stored.into_iter().flat_map(|all| all.values().flatten()).map(DeletedResource::resource);
                let others = moved.iter().chain(kept).filter(|other| other.kind == resource.kind);
                succession.doubt = kind.check_successors(resource, others).err();
            }
        }
        Ok(succession)
    }

    /// Fails if the resource would make nothing, since its data may be elsewhere.
    pub async fn complete(
        self,
        entry: &mut Entry,
        proposal: &Proposal<'_>,
        situation: &Situation<'_>,
        outcome: Option<&Outcome>,
        live: &Live<'_>,
    ) -> Result<()> {
        let is_absent = outcome.is_some_and(|it| matches!(it.observation, Observation::Absent));
        if let Some((old, words)) = self.continues.filter(|_| entry.heading != Heading::Refused && !is_absent)
        {
            (entry.heading, entry.continues) = (Heading::Restore, Some(old));
            entry.chores.insert(0, words);
        }
        if let Some(doubt) = self.doubt.filter(|_| outcome.is_none_or(|it| !it.exists())) {
            let has_new_name = matches!(proposal.kind.about.default_name, DefaultName::Tagged(_));
            if self.can_see_records && (is_absent || entry.heading == Heading::Create && has_new_name) {
                return Err(doubt);
            }
            entry.warnings.push(format!("unless its data is found, it is refused: {doubt}"));
        }
        let is_new = proposal.before.as_ref().is_none_or(|it| proposal.kind.last_seen(it).is_none());
        if is_new && outcome.is_some_and(Outcome::exists) && proposal.kind.has_parent(&proposal.after) {
            let records = live.records().await?.into_iter().flat_map(|it| it.values()).flatten();
            situation.check_kept_for_no_other(&proposal.after, records)?;
        }
        let Some(outcome) = outcome.filter(|it| !it.predecessors.is_empty()) else { return Ok(()) };
        let scope = entry.key.collection.key(entry.key.namespace(), "");
        let others = live.objects.iter().filter(|(key, _)| key.is_within(&scope) && **key != entry.key);
        let others: Vec<_> =
            others.filter_map(|(_, object)| api::parse::<Resource>("", object).ok()).collect();
        let records: Vec<_> =
            live.records().await?.into_iter().flat_map(|it| it.values()).flatten().cloned().collect();
        situation.check_predecessors(&proposal.after, &outcome.predecessors, &others, &records)
    }
}

/// A dropped resource that another continues loses nothing. One that is dropped while a like one appears may have been
/// meant to be renamed or moved.
pub fn connect_dropped(entries: &mut [Entry]) {
    let heirs: HashMap<_, _> =
        entries.iter().filter_map(|it| Some((it.continues.clone()?, it.key.clone()))).collect();
    let mut lost = HashMap::new();
    for entry in entries.iter_mut().filter(|it| matches!(it.heading, Heading::Delete | Heading::Release)) {
        if let Some(heir) = heirs.get(&entry.key) {
            (entry.heading, entry.loses_data) = (Heading::Release, false);
            entry.chores = vec![format!("its data goes to {heir}")];
        } else if entry.leaves_data {
            lost.extend(likenesses(&entry.key).map(|like| (like, entry.key.clone())));
        }
    }
    let mut named = HashSet::new();
    for entry in entries.iter_mut().filter(|it| it.heading == Heading::Create) {
        if let Some(old) =
            likenesses(&entry.key).iter().find_map(|like| lost.get(like)).filter(|it| named.insert(*it))
        {
            entry.warnings.push(format!(
                "it starts empty, while {old} is dropped; if that is a rename or a move, annotate it with {}: {}/{}",
                annotation::MOVED_FROM,
                old.namespace(),
                old.name()
            ));
        }
    }
}

/// Its kind with its name, and with its namespace.
fn likenesses(key: &Key) -> [Key; 2] {
    [key.collection.key("", key.name()), key.collection.key(key.namespace(), "")]
}
