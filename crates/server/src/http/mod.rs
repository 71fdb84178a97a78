//! The HTTP server: the API, MCP at `/mcp`, the hub, and the dashboard.

mod api;
mod body;
mod connections;
mod dashboard;
mod events;
mod guard;
mod listen;
mod metrics;
mod problem;
mod routes;

use std::sync::Arc;

use jineng_runtime::Runtime;
pub use listen::serve;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// Runs, shell commands and uploads at once. Each holds a thread, and the rest of the API has others.
const MAX_HEAVY: usize = 64;

/// What every request shares.
struct App {
    runtime: Runtime,
    guard: guard::Guard,
    metrics: metrics::Metrics,
    heavy: Arc<Semaphore>,
    unsent: body::Unsent,
    /// No more requests are taken.
    stopping: CancellationToken,
    /// The runs that are still going must end.
    cancel: CancellationToken,
}
