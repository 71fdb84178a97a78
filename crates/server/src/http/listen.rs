//! Starts the server, accepts connections, and stops it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use jineng_hosting::{Hosting, Service};
use tokio::sync::Semaphore;

use super::app::{App, MAX_HEAVY};
use super::connections::Connections;
use super::guard::Guard;
use super::metrics::Metrics;
use super::routes;
use crate::reload_log::log_reloads;

/// How long a stopping server lets its requests continue before it cancels their runs.
const GRACE_PERIOD: Duration = Duration::from_secs(8);
/// How long the cancelled requests then have to send their responses.
const LAST_CHANCE: Duration = Duration::from_secs(2);

/// Serves until Ctrl-C or SIGTERM, and then finishes the requests in progress. `ready` is called once those signals are
/// being handled.
pub fn serve(
    hosting: Hosting,
    service: Service,
    listener: std::net::TcpListener,
    owner_secret: &str,
    ready: &dyn Fn(),
) -> io::Result<()> {
    let tokio = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    hosting.library().snapshot().warm(None);
    let app = Arc::new(App {
        guard: Guard::new(&hosting, owner_secret, listener.local_addr()?.port()),
        chat_slots: Semaphore::new(hosting.library().config().serve.chats.get().into()).into(),
        hosting,
        metrics: Metrics::new(),
        finished_runs: service.finished_runs(),
        heavy_slots: Semaphore::new(MAX_HEAVY).into(),
        stopping: Default::default(),
        cancel: Default::default(),
        unsent: Default::default(),
    });
    let served = tokio.block_on(async {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let router = routes::router(&app);
        let mut connections = Connections::new(app.stopping.clone());
        let mut stop = std::pin::pin!(stop_signal()?);
        tokio::spawn(log_reloads(app.hosting.library().changes()));
        tokio::spawn({
            let app = app.clone();
            async move { app.metrics.count_runs(app.finished_runs.subscribe()).await }
        });
        ready();
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                () = &mut stop => break,
            };
            match accepted {
                Ok((stream, _)) => connections.serve(stream, router.clone()),
                // The process has most likely run out of file descriptors, until some connection ends.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
        drop(listener);
        service.wind_down();
        app.stopping.cancel();
        connections.tasks.close();
        let idle =
            || async { drop(tokio::join!(connections.tasks.wait(), app.heavy_slots.acquire_many(MAX_HEAVY as u32))) };
        let _ = tokio::time::timeout(GRACE_PERIOD, idle()).await;
        app.cancel.cancel();
        let _ = tokio::time::timeout(LAST_CHANCE, idle()).await;
        Ok(())
    });
    drop(service);
    tokio.shutdown_timeout(LAST_CHANCE);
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
