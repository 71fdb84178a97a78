//! The start and the end of the server.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use jineng_runtime::{Runtime, Service};
use tokio::sync::Semaphore;

use super::connections::Connections;
use super::{App, MAX_HEAVY, guard, metrics, routes};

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
        unsent: Default::default(),
    });
    let served = executor.block_on(async {
        listener.set_nonblocking(true)?;
        let (listener, router, mut connections) = (
            tokio::net::TcpListener::from_std(listener)?,
            routes::router(&app),
            Connections::new(app.stopping.clone()),
        );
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
                Ok((stream, _)) => connections.serve(stream, router.clone()),
                // Out of file descriptors, most likely, until some connection ends.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
        drop(listener);
        service.wind_down();
        app.stopping.cancel();
        connections.tasks.close();
        let idle = || async { drop(tokio::join!(connections.tasks.wait(), app.heavy.acquire_many(MAX_HEAVY as u32))) };
        let _ = tokio::time::timeout(GRACE[0], idle()).await;
        app.cancel.cancel();
        let _ = tokio::time::timeout(GRACE[1], idle()).await;
        Ok(())
    });
    drop(service);
    executor.shutdown_timeout(GRACE[1]);
    served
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
