//! The state that every request shares.

use std::sync::Arc;

use jineng_execution::RunRecord;
use jineng_hosting::Hosting;
use tokio::sync::{Semaphore, broadcast};
use tokio_util::sync::CancellationToken;

use super::body::UnsentBodies;
use super::guard::Guard;
use super::metrics::Metrics;

/// The most runs, shell commands and uploads at once. Each holds a thread, and the rest of the API has other threads.
pub(super) const MAX_HEAVY: usize = 64;

pub(super) struct App {
    pub hosting: Hosting,
    pub guard: Guard,
    pub metrics: Metrics,
    pub finished_runs: broadcast::Sender<Arc<RunRecord>>,
    /// Has one permit for each of the [`MAX_HEAVY`] slots.
    pub heavy_slots: Arc<Semaphore>,
    /// Has one permit for each answer that the model may be working on.
    pub chat_slots: Arc<Semaphore>,
    pub unsent: UnsentBodies,
    /// Cancelled when the server takes no more requests.
    pub stopping: CancellationToken,
    /// Cancelled a while later, when the runs that are still going must end.
    pub cancel: CancellationToken,
}
