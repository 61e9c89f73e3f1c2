//! Observing a resource that may continue a deleted one, and taking over what is kept for that.
//!
//! Nothing is remembered between passes. The record stays until the object is wholly the new resource's, so a crash at
//! any point leaves the next pass with the same work.

use super::{
    act, events,
    failure::{Failure, Interruption},
    gather::Inputs,
    pass::Pass,
    ties,
};
use crate::{
    api::{DeletedResource, Resource, annotation},
    cluster::{Collection, Key, records},
    controller::cache::Topic,
    lifecycle::{
        Error, Former, Observation, Outcome, Reason, Result,
        assess::{Inheritance, forerunners},
    },
};

fn refused(error: Error) -> Interruption {
    Failure::of(events::CANNOT_OBSERVE)(error)
}

/// Also gives the records of the object that was found.
pub async fn observe(
    pass: &mut Pass<'_, '_>,
    inputs: &mut Inputs,
) -> Result<(Outcome, Vec<DeletedResource>), Interruption> {
    let (known, old) = read_forerunners(pass).map_err(refused)?;
    let (mut inherited, mut doubt) = (None, None);
    match inputs.situation(pass).inheritance(&pass.draft, &known, old.as_ref()).map_err(refused)? {
        Inheritance::Object(record) => inherited = Some(record),
        Inheritance::InDoubt(error) => doubt = Some(error),
        Inheritance::Nothing => {}
    }
    inputs.former = inherited.map(|record| pass.kind.take_over(&mut pass.draft, record));
    inputs.kept_names = known.iter().filter_map(|it| it.resource().external_name().map(Into::into)).collect();

    let mut outcome = act::observe(pass, inputs).await.map_err(|failed| match (&failed, &doubt) {
        (Interruption::Failed(failure), Some(doubt)) if failure.error.is_not_ours_to_use() => {
            refused(doubt.clone())
        }
        _ => failed,
    })?;
    if matches!(outcome.observation, Observation::Absent) {
        check_predecessors(pass, inputs, &outcome).and(doubt.map_or(Ok(()), Err)).map_err(refused)?;
        match inherited {
            Some(record) => note_loss(pass, &mut outcome, record).await?,
            None => check_successors(pass).map_err(refused)?,
        }
    }
    if !outcome.exists() {
        return Ok((outcome, Vec::new()));
    }
    let kept = records_holding(pass, inputs, &outcome.resource).map_err(refused)?;
    if let Some(record) = kept.first().filter(|_| inputs.former.is_none()) {
        check_named(pass, record).map_err(refused)?;
        // The ownership table has admitted the resource, so it needs nothing from the record's namespace.
        let namespace = pass.draft.namespace().into();
        inputs.former = Some(Former { namespace, ..pass.kind.take_over(&mut pass.draft, record) });
        outcome = act::observe(pass, inputs).await?;
    }
    for record in &kept {
        check_whole(pass, record).await.map_err(refused)?;
    }
    // Once the status shows the object, no later pass would point the resource at it.
    if inputs.former.is_some() {
        pass.save().await?;
    }
    Ok((outcome, kept))
}

/// Removes the records, once the object is as the resource wants it.
pub async fn finish(pass: &mut Pass<'_, '_>, kept: &[DeletedResource]) -> Result<(), Interruption> {
    for record in kept {
        let is_forgotten = records::forget(&pass.context.cache.cluster, record).await;
        if is_forgotten.map_err(Failure::of(events::CANNOT_SAVE))? {
            let old = record.resource();
            let message = format!("took over what was kept for the deleted {} {}", old.kind, old.full_name());
            events::normal(pass, events::RESTORED, &message).await;
        }
    }
    Ok(())
}

/// The records that the resource could inherit from, and the live resource that its `moved-from` names.
fn read_forerunners(pass: &mut Pass) -> Result<(Vec<DeletedResource>, Option<Resource>)> {
    let (collection, mirror) = (Collection::of(pass.kind), &pass.context.cache.mirror);
    let topics = forerunners(&pass.draft).map(|name| Topic::RecordsOf(collection, name));
    if pass.kind.last_seen(&pass.draft).is_some() {
        let objects: Vec<_> = topics.skip(1).flat_map(|topic| pass.view.about(topic)).collect();
        return Ok((DeletedResource::all_in(&objects), None));
    }
    mirror.check_answered(&Collection::Deleted.key("", ""))?;
    // The live resource is read first: by the time that it has gone, its record is there.
    let old =
        match pass.draft.moved_from().map(|old| pass.view.resource(&collection.key(old.namespace, old.name)))
        {
            // Another shard serves it, and its record will show.
            Some(Err(error)) if error.reason == Reason::Forbidden => None,
            old => old.transpose()?.flatten(),
        };
    let is_moving = pass.draft.moved_from().is_some();
    let objects: Vec<_> =
        topics.flat_map(|it| if is_moving { pass.view.about(it) } else { mirror.about(it) }).collect();
    Ok((DeletedResource::all_in(&objects), old))
}

/// Fails if one of them is another namespace's.
pub fn records_holding(pass: &Pass, inputs: &Inputs, observed: &Resource) -> Result<Vec<DeletedResource>> {
    let Some(object) = pass.kind.object_of(observed) else { return Ok(Vec::new()) };
    let objects = pass.context.cache.mirror.about(Topic::RecordsHolding(Collection::of(pass.kind), &object));
    let (situation, mut records) = (inputs.situation(pass), DeletedResource::all_in(&objects));
    records.retain(|record| situation.holds_object_of(record, observed));
    situation.check_kept_for_no_other(observed, &records).map(|()| records)
}

fn check_successors(pass: &Pass) -> Result<()> {
    let (collection, name, mirror) =
        (Collection::of(pass.kind), pass.draft.full_name(), &pass.context.cache.mirror);
    let live: Vec<_> = ties::parsed(mirror.about(Topic::HeirsOf(collection, name))).collect();
    let kept = DeletedResource::all_in(&mirror.about(Topic::RecordsOfHeirs(collection, name)));
    pass.kind.check_successors(&pass.draft, live.iter().chain(kept.iter().map(DeletedResource::resource)))
}

fn check_predecessors(pass: &mut Pass, inputs: &Inputs, outcome: &Outcome) -> Result<()> {
    if outcome.predecessors.is_empty() {
        return Ok(());
    }
    let (collection, mirror) = (Collection::of(pass.kind), &pass.context.cache.mirror);
    let others = pass.view.list(&collection.key(pass.draft.namespace(), ""))?;
    let others: Vec<_> = ties::parsed(others).filter(|it| it.name() != pass.draft.name()).collect();
    let kept =
        outcome.predecessors.iter().flat_map(|it| mirror.about(Topic::RecordsHolding(collection, &it.claim)));
    let mut kept = DeletedResource::all_in(&kept.collect::<Vec<_>>());
    // A record of this very name has only just reached the mirror, and the next pass inherits from it.
    kept.retain(|record| record.resource().name() != pass.draft.name());
    inputs.situation(pass).check_predecessors(&pass.draft, &outcome.predecessors, &others, &kept)
}

/// With a `controlPlaneId`, a new resource's default name can lead to the object of one that was renamed and deleted.
fn check_named(pass: &Pass, record: &DeletedResource) -> Result<()> {
    let (new, old) = (&pass.draft, record.resource());
    if pass.kind.names_its_object(new)
        || pass.kind.last_seen(new).is_some()
        || new.namespace() != old.namespace()
    {
        return Ok(());
    }
    Err(Reason::Conflict.because(format!(
        "its default name leads to what is kept for the deleted {} {name}; choose another name, or to take that, \
         annotate this resource with {}={name}",
        old.kind,
        annotation::MOVED_FROM,
        name = old.name(),
    )))
}

/// See [`super::purge`] for why this asks the API server.
async fn check_whole(pass: &Pass<'_, '_>, record: &DeletedResource) -> Result<()> {
    if pass.kind.last_seen(&pass.draft).is_some() || pass.draft.asks_to_recreate() {
        return Ok(());
    }
    let live = pass.context.cache.cluster.get(&Key::of_record(record)).await?;
    match live.map(|object| DeletedResource::read(&object)).transpose()? {
        Some(live) if live.status.purge_began => Err(Reason::Vanished.because(format!(
            "its purge had begun, so part of its data may be gone; to go on with what is left, give the annotation {} \
             a new value",
            annotation::RECREATE
        ))),
        Some(_) => Ok(()),
        None => Err(Reason::Busy.because("its DeletedResource has just gone")),
    }
}

/// The kept object is gone. The resource stores that it existed, and so halts as any does whose object has vanished.
async fn note_loss(
    pass: &mut Pass<'_, '_>,
    outcome: &mut Outcome,
    record: &DeletedResource,
) -> Result<(), Interruption> {
    pass.kind.annotate_as_seen(&mut outcome.resource);
    pass.draft.metadata.annotations.clone_from(&outcome.resource.metadata.annotations);
    pass.add_finalizer();
    pass.save().await?;
    if !pass.context.options.read_only {
        records::forget(&pass.context.cache.cluster, record)
            .await
            .map_err(Failure::of(events::CANNOT_SAVE))?;
    }
    Ok(())
}
