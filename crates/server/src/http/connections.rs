//! The open connections. A connection that does nothing cannot hold a file handle or a response for long.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// How long a connection may be idle, take to send a request's headers, or take to read more of a response.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// The process asks for this many file handles, and connections may have half of those that it gets.
const HANDLES: u64 = 16_384;

pub(super) struct Connections {
    pub tasks: TaskTracker,
    /// The connections that have not been told to close, oldest first.
    open: Arc<Mutex<BTreeMap<u64, CancellationToken>>>,
    accepted: u64,
    limit: usize,
    stopping: CancellationToken,
}

impl Connections {
    pub fn new(stopping: CancellationToken) -> Self {
        let limit = rlimit::increase_nofile_limit(HANDLES).map_or(512, |handles| handles.min(HANDLES) as usize / 2);
        Self { tasks: TaskTracker::new(), open: Arc::default(), accepted: 0, limit, stopping }
    }

    /// Serves a new connection. At the limit, the oldest is closed: at once if it is idle, or else after its response.
    pub fn serve(&mut self, stream: TcpStream, router: axum::Router) {
        self.accepted += 1;
        let id = self.accepted;
        let closing = self.stopping.child_token();
        let all = self.open.clone();
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if open.len() >= self.limit {
            open.pop_first().inspect(|(_, oldest)| oldest.cancel());
        }
        open.insert(id, closing.clone());
        self.tasks.spawn(async move {
            serve_connection(stream, router, closing).await;
            all.lock().unwrap_or_else(PoisonError::into_inner).remove(&id);
        });
    }
}

async fn serve_connection(stream: TcpStream, router: axum::Router, closing: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(IDLE_TIMEOUT));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    let serving = builder.serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(router));
    let mut serving = std::pin::pin!(serving.with_upgrades());
    if closing.run_until_cancelled(serving.as_mut()).await.is_none() {
        serving.as_mut().graceful_shutdown();
        let _ = serving.await;
    }
}
