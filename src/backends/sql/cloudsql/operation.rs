//! Every write is an operation, and an instance takes one at a time, its databases and users included.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use tokio::sync::Mutex;

use super::{
    client::{Client, Request},
    wire::{Instance, Operation, Page},
};
use crate::{
    backends::sql::session::LONGEST_TRUST,
    lifecycle::{Progress, Reason, Result, journal::Entry},
};

/// An operation on a database or a user often ends within these waits. Waiting for it spares each other resource of
/// the instance a retry.
const BRIEF_WAITS: [Duration; 3] =
    [Duration::from_millis(150), Duration::from_millis(350), Duration::from_secs(1)];

const CREATE_REPLICA: &str = "CREATE_REPLICA";

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Seconds,
    Minutes,
}

impl Operation {
    pub fn is_running(&self) -> bool {
        self.status != "DONE"
    }

    /// A replica's creation has the primary as its target, and so may its promotion.
    pub fn is_for(&self, instance: &str, primary: Option<&str>) -> bool {
        self.target_id == instance
            || primary == Some(&self.target_id) && self.operation_type.ends_with("_REPLICA")
    }
}

impl Client {
    pub async fn operation(&self, name: &str) -> Result<Option<Operation>> {
        let path = ["operations", name];
        self.find(&["operationDoesNotExist", "notFound"], Request::new("operations.get", Method::GET, &path))
            .await
    }

    fn note(&self, operation: &Operation, progress: &mut Progress) {
        progress.failure = operation.error.as_ref().map(|failure| {
            self.quote(&format!(
                "Cloud SQL's {} operation failed: {}",
                operation.operation_type,
                failure.causes()
            ))
        });
        progress.failure.iter().for_each(|failure| Entry::fail_late(&operation.name, failure));
        progress.operation = operation.is_running().then(|| operation.name.clone());
    }

    /// Starts a write, unless our last one on `instance` is still running: Google would refuse it, and
    /// count it against the quota all the same.
    pub async fn write(
        &self,
        instance: &str,
        request: Request<'_>,
        length: Length,
        progress: &mut Progress,
    ) -> Result<()> {
        self.start(instance, request, length, progress).await.map(drop)
    }

    /// Starts a write as [`Self::write`] does, and gives its operation.
    pub async fn start(
        &self,
        instance: &str,
        request: Request<'_>,
        length: Length,
        progress: &mut Progress,
    ) -> Result<Operation> {
        self.never_quote_password_in(&request);
        let last = self.shared.last_operations.get(self.cache_key(instance), Mutex::default);
        let mut last = last.lock().await;
        if let Some(name) = &*last
            && self.operation(name).await?.is_some_and(|operation| operation.is_running())
        {
            return Err(Reason::Busy.because(format!("another operation is running on {instance}")));
        }
        *last = None;
        let mut operation: Operation = self.call(request).await?;
        for wait in BRIEF_WAITS {
            if length == Length::Minutes || !operation.is_running() {
                break;
            }
            tokio::time::sleep(wait).await;
            operation = self.operation(&operation.name).await.ok().flatten().unwrap_or(operation);
        }
        *last = operation.is_running().then(|| operation.name.clone());
        self.note(&operation, progress);
        Ok(operation)
    }

    /// Brings the operation that the status names up to date. A tenant can write that name, so an operation of
    /// another instance is treated as unknown.
    pub async fn follow(&self, instance: &str, progress: &mut Progress) -> Result<()> {
        self.follow_if(|operation| operation.target_id == instance, progress).await
    }

    pub async fn follow_if(
        &self,
        is_own: impl Fn(&Operation) -> bool,
        progress: &mut Progress,
    ) -> Result<()> {
        let is_plain = |name: &String| name.starts_with(char::is_alphanumeric) && name.len() < 200;
        let Some(name) = progress.operation.take().filter(is_plain) else { return Ok(()) };
        match self.operation(&name).await?.filter(is_own) {
            Some(operation) => self.note(&operation, progress),
            None => progress.failure = Some("Cloud SQL no longer knows the operation; trying again".into()),
        }
        Ok(())
    }

    /// The operations of one instance, or of the whole project, the newest first.
    pub async fn newest_operations(&self, instance: Option<&str>) -> Result<Vec<Operation>> {
        match instance {
            Some(name) => self.operations(&[("instance", name), ("maxResults", "10")]).await,
            None => self.operations(&[("maxResults", "200")]).await,
        }
    }

    async fn operations(&self, query: &[(&str, &str)]) -> Result<Vec<Operation>> {
        let request = Request { query, ..Request::new("operations.list", Method::GET, &["operations"]) };
        Ok(self.call::<Page<Operation>>(request).await?.items)
    }

    /// A restore resets an instance's backup settings, so one read serves until the settings' version moves. In case
    /// Google does not move it, the read is repeated within the hour.
    pub async fn last_restore(&self, instance: &str, settings_version: &str) -> Result<Option<Timestamp>> {
        let read = async {
            let all = self.operations(&[("instance", instance), ("maxResults", "200")]).await?;
            let is_restore = |it: &Operation| {
                it.operation_type == "RESTORE_VOLUME" && it.target_id == instance && it.error.is_none()
            };
            Ok((settings_version.to_owned(), all.into_iter().find(is_restore).and_then(|it| it.insert_time)))
        };
        let is_current = |(version, _): &(String, _)| version == settings_version;
        Ok(self.shared.restores.get(self.cache_key(instance), LONGEST_TRUST, is_current, read).await?.1)
    }

    /// Finds an operation on the instance itself whose reply never reached us. GET shows new settings before
    /// the work is done, so nothing else would reveal it.
    pub async fn rediscover(
        &self,
        instance: &Instance,
        wants_failure: bool,
        progress: &mut Progress,
    ) -> Result<()> {
        let is_anothers = |it: &Operation| {
            ["_USER", "_DATABASE", "BACKUP", CREATE_REPLICA]
                .iter()
                .any(|part| it.operation_type.contains(part))
        };
        let mut own = self.newest_operations(Some(instance.name())).await?;
        own.retain(|it| it.target_id == instance.name() && !is_anothers(it));
        if instance.state() != "RUNNABLE" {
            own.extend(self.creation_of_replica(instance).await?);
        }
        if let Some(operation) = own.iter().find(|it| it.is_running() || wants_failure && it.error.is_some())
        {
            self.note(operation, progress);
        }
        Ok(())
    }

    /// The operation does not name the replica. A primary makes one at a time, so the time tells.
    async fn creation_of_replica(&self, replica: &Instance) -> Result<Option<Operation>> {
        let Some((primary, born)) = replica.primary().zip(replica.created()) else { return Ok(None) };
        let may_be_its = |it: &Operation| {
            it.operation_type == CREATE_REPLICA
                && it.end_time.is_none_or(|end| end >= born)
                && it.insert_time.is_some_and(|start| start.duration_since(born).as_mins() < 1)
        };
        Ok(self.newest_operations(Some(primary)).await?.into_iter().rfind(may_be_its))
    }
}
