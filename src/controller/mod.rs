//! One reconciler for every kind. Each object has a worker, which makes a pass and then sleeps until
//! something that the pass read has changed, or its next pass is due.

mod cache;
mod clock;
mod config;
mod context;
mod list_reader;
mod lists;
mod metrics;
mod queue;
mod record;
mod resource;
mod rights;
mod worker;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;
use tokio::sync::{mpsc, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{
    cache::Cache,
    clock::Clock,
    context::Context,
    lists::{Lists, Source},
    queue::Lanes,
};
pub use self::{context::Options, metrics::Metrics};
use crate::{
    cluster::{Cluster, Collection, Key},
    lifecycle::{Catalog, Lifecycle},
};

const LONGEST_PAUSE_AFTER_PANIC: Duration = Duration::from_secs(60);

pub struct Controller {
    pub cluster: Cluster,
    pub catalog: Arc<Catalog>,
    /// The catalog itself, or a server that has the same one.
    pub lifecycle: Arc<dyn Lifecycle>,
    pub metrics: Metrics,
    pub options: Options,
}

impl Controller {
    /// Comes before all else that needs the cluster.
    pub async fn await_rights(&self) {
        rights::await_rights(&self.cluster, watched_scopes(&self.catalog, &self.options)).await;
    }

    /// Calls `on_ready` once each watch has had its first answer, good or bad. Returns after `stop`, once every
    /// pass in flight has ended.
    pub async fn run(self, stop: CancellationToken, on_ready: impl FnOnce()) {
        let Self { cluster, catalog, lifecycle, metrics, options } = self;
        let (cache, mut new_objects) = Cache::new(cluster, catalog.clone());
        let lanes = Lanes::new(options.poll_spacing);
        let (lists, new_lists) = Lists::new();
        let clock = Clock::start();
        let context =
            Arc::new(Context { options, catalog, lifecycle, cache, lanes, lists, metrics, clock, stop });

        start_watches(&context).await;
        on_ready();
        tokio::spawn(start_list_readers(context.clone(), new_lists));
        let workers = TaskTracker::new();
        while let Some(Some(key)) = context.stop.run_until_cancelled(new_objects.recv()).await {
            let context = context.clone();
            workers.spawn(async move { restart_on_panic(&context, || worker::serve(&context, &key)).await });
        }
        workers.close();
        workers.wait().await;
    }
}

async fn start_list_readers(context: Arc<Context>, mut new_lists: mpsc::UnboundedReceiver<Source>) {
    while let Some(Some(source)) = context.stop.run_until_cancelled(new_lists.recv()).await {
        let context = context.clone();
        tokio::spawn(async move {
            let reader = restart_on_panic(&context, || {
                // Nobody may go on trusting the last list of a reader that has failed.
                context.lists.announce(&source, None);
                list_reader::serve(&context, &source)
            });
            context.stop.run_until_cancelled(reader).await;
        });
    }
}

fn watched_scopes(catalog: &Catalog, options: &Options) -> Vec<Key> {
    let collections = Collection::ours(catalog).chain([Collection::Deleted, Collection::Secret]);
    collections.flat_map(|collection| options.scopes(collection)).collect()
}

async fn start_watches(context: &Arc<Context>) {
    let scopes = watched_scopes(&context.catalog, &context.options).into_iter();
    let first_answers: Vec<_> = scopes.map(|scope| start_watch(context, scope)).collect();
    // Not awaited: it begins only when a pass first reads a namespace.
    drop(start_watch(context, Collection::Namespace.key("", "")));
    futures::future::join_all(first_answers).await;
}

/// The result resolves at the watch's first answer.
fn start_watch(context: &Arc<Context>, scope: Key) -> oneshot::Receiver<()> {
    let (context, (answered, first_answer)) = (context.clone(), oneshot::channel());
    tokio::spawn(async move {
        let mut answered = Some(answered);
        let watch = restart_on_panic(&context, || context.cache.watch(&scope, answered.take()));
        context.stop.run_until_cancelled(watch).await;
    });
    first_answer
}

/// A bug that one object brings out must not end the service of the others, nor of that one for good. The
/// process reports the panic, and is unhealthy from then on.
async fn restart_on_panic<F: Future<Output = ()>>(context: &Context, mut start: impl FnMut() -> F) {
    for panics in 0.. {
        if AssertUnwindSafe(start()).catch_unwind().await.is_ok() {
            return;
        }
        let pause = tokio::time::sleep(queue::pause(panics, LONGEST_PAUSE_AFTER_PANIC));
        if context.stop.run_until_cancelled(pause).await.is_none() {
            return;
        }
    }
}
