//! A server's background work: keeping up with the database, announcing finished runs, and running schedules.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jineng_core::{Error, ErrorKind};
use jineng_execution::{Cancellation, Executor, RunRecord};
use jineng_text::ErrorCode;
use tokio::sync::{Notify, broadcast};

use crate::Hosting;
use crate::schedule::Scheduler;

/// How often the database is polled, even if it has sent no notification.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How often the server tells the database that it is running.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
/// The most new runs that are announced after one poll.
const MAX_ANNOUNCED: i64 = 200;

/// The background threads. They work until this is dropped, which waits for the scheduled runs to end.
pub struct Service {
    stop: Cancellation,
    threads: Vec<JoinHandle<()>>,
    finished_runs: broadcast::Sender<Arc<RunRecord>>,
}

impl Service {
    /// Starts the threads. Fails if the database cannot be used. A later failure is logged, and the work continues once
    /// the database is back.
    pub fn start(hosting: &Hosting) -> Result<Self, Error> {
        let server_id = uuid::Uuid::new_v4().to_string();
        let (store, newest_seen) = hosting.library().database().write(async |store| {
            store.heartbeat(&server_id, true).await?;
            Ok((store.clone(), store.last_run().await?))
        })?;
        hosting.library().lessons().sync_in_background()?;
        let stop = Cancellation::new();
        let finished_runs = broadcast::Sender::new(256);

        let changed = Arc::new(Notify::new());
        let listener = jineng_net::spawn({
            let changed = changed.clone();
            async move { store.ring_at_changes(&changed).await }
        });
        let mut announcer = RunAnnouncer { newest_seen, unfinished: Vec::new(), sender: finished_runs.clone() };
        let mut last_heartbeat = Instant::now();
        let mut scheduler = Scheduler::new(hosting.schedules.clone(), hosting.replica.clone());
        let hosting = hosting.clone();
        let following = repeat("keeping up with the database", &stop, move |is_last| {
            if is_last || last_heartbeat.elapsed() >= HEARTBEAT_INTERVAL {
                last_heartbeat = Instant::now();
                hosting.library().database().write(async |store| store.heartbeat(&server_id, !is_last).await)?;
            }
            if is_last {
                listener.abort();
                return Ok(());
            }
            let _ = jineng_net::wait(async { tokio::time::timeout(POLL_INTERVAL, changed.notified()).await });
            // Each of the three is tried even if one before it fails.
            announcer
                .poll(&hosting.executor)
                .and(hosting.catch_up())
                .and(hosting.library().lessons().sync_in_background())
        });
        let scheduling =
            repeat("the scheduler", &stop, move |is_last| if is_last { scheduler.finish() } else { scheduler.tick() });
        Ok(Self { stop, threads: vec![following, scheduling], finished_runs })
    }

    /// Returns a channel to subscribe to, which carries each run that any process finishes.
    pub fn finished_runs(&self) -> broadcast::Sender<Arc<RunRecord>> {
        self.finished_runs.clone()
    }

    /// Stops starting scheduled runs, and does not wait for those in progress.
    pub fn wind_down(&self) {
        self.stop.cancel();
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.wind_down();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

/// Finds the runs that have ended since the last poll.
struct RunAnnouncer {
    /// The id of the newest run that has been seen.
    newest_seen: i64,
    /// The ids of the runs that have been seen and had not ended.
    unfinished: Vec<i64>,
    sender: broadcast::Sender<Arc<RunRecord>>,
}

impl RunAnnouncer {
    fn poll(&mut self, executor: &Executor) -> Result<(), Error> {
        let database = executor.library().database();
        let newest = database.read(async |store| store.last_run().await)?;
        let count = (newest - std::mem::replace(&mut self.newest_seen, newest)).clamp(0, MAX_ANNOUNCED);
        let mut runs = Vec::new();
        for &id in &self.unfinished {
            runs.extend(database.read(async |store| store.run(id).await)?);
        }
        if count > 0 {
            let new =
                database.read(async |store| store.runs_before(Default::default(), newest + 1, count as u32).await)?;
            runs.extend(new.into_iter().rev().filter(|run| run.id > newest - count));
        }
        self.unfinished.clear();
        for run in runs {
            let id = run.id;
            match executor.runs().if_ended(run) {
                Some(record) => drop(self.sender.send(record.into())),
                None => self.unfinished.push(id),
            }
        }
        Ok(())
    }
}

/// Calls `step` in a new thread until `stop` is set, and then once more with `true`. The step does its own waiting. An
/// error or a panic in it is logged, and does not end the thread.
fn repeat(
    what: &'static str,
    stop: &Cancellation,
    mut step: impl FnMut(bool) -> Result<(), Error> + Send + 'static,
) -> JoinHandle<()> {
    let stop = stop.clone();
    thread::spawn(move || {
        let mut was_failing = false;
        while !stop.is_cancelled() {
            let crashed =
                |_| Err(Error::new(ErrorKind::Setup, ErrorCode::Crashed, "a step crashed", "please report it"));
            let failure = catch_unwind(AssertUnwindSafe(|| step(false))).unwrap_or_else(crashed).err();
            match (&failure, was_failing) {
                (Some(error), false) => tracing::warn!("{what} is held up: {}", error.message()),
                (Some(_), true) => thread::sleep(POLL_INTERVAL),
                (None, true) => tracing::info!("{what} goes on"),
                (None, false) => {}
            }
            was_failing = failure.is_some();
        }
        let _ = step(true);
    })
}
