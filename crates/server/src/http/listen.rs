//! Connections, and the start and the end of the server.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use jineng_runtime::{Runtime, Service};
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use super::{App, MAX_HEAVY, guard, metrics, routes};

/// For a request's headers, and so also for an idle connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// What a stopping server allows its requests before it cancels their runs, and then to answer.
const GRACE: [Duration; 2] = [Duration::from_secs(8), Duration::from_secs(2)];

/// Serves until Ctrl-C or SIGTERM, then finishes what it has begun. `ready` is called once those are listened for.
pub fn serve(
    runtime: Runtime,
    service: Service,
    listener: std::net::TcpListener,
    owner_secret: &str,
    ready: impl FnOnce(),
) -> io::Result<()> {
    let executor = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    runtime.snapshot().warm(None);
    let guard = guard::Guard::new(owner_secret, runtime.serve_config(), listener.local_addr()?.port());
    let heavy = Semaphore::new(MAX_HEAVY).into();
    let app = Arc::new(App {
        runtime,
        guard,
        metrics: metrics::Metrics::new(),
        heavy,
        stopping: Default::default(),
        cancel: Default::default(),
        cancel_mcp: Default::default(),
    });
    let served = executor.block_on(async {
        listener.set_nonblocking(true)?;
        let (listener, router, connections) =
            (tokio::net::TcpListener::from_std(listener)?, routes::router(&app), TaskTracker::new());
        let mut stop = std::pin::pin!(stop_signal()?);
        tokio::spawn(crate::mcp::log_reloads(app.runtime.clone()));
        tokio::spawn(metrics::count_runs(app.clone()));
        ready();
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                () = &mut stop => break,
            };
            match accepted {
                Ok((stream, _)) => drop(connections.spawn(connection(stream, router.clone(), app.clone()))),
                // Out of file descriptors, most likely, until some connection ends.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
        drop(listener);
        service.wind_down();
        app.stopping.cancel();
        connections.close();
        let idle = || async { drop(tokio::join!(connections.wait(), app.heavy.acquire_many(MAX_HEAVY as u32))) };
        let _ = tokio::time::timeout(GRACE[0], idle()).await;
        app.cancel.store(true, Ordering::Relaxed);
        app.cancel_mcp.cancel();
        let _ = tokio::time::timeout(GRACE[1], idle()).await;
        Ok(())
    });
    drop(service);
    executor.shutdown_timeout(GRACE[1]);
    served
}

async fn connection(stream: tokio::net::TcpStream, router: axum::Router, app: Arc<App>) {
    let _ = stream.set_nodelay(true);
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut serving = std::pin::pin!(
        builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).with_upgrades()
    );
    if app.stopping.run_until_cancelled(serving.as_mut()).await.is_none() {
        serving.as_mut().graceful_shutdown();
        let _ = serving.await;
    }
}

fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
