//! A server's own work: keeping up with the database, announcing runs, and carrying out schedules.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jineng_text::ErrorCode;
use tokio::sync::Notify;

use crate::schedule::Scheduler;
use crate::{Error, ErrorKind, Runtime};

/// How often the database is looked at, whether or not it has rung.
const TICK: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Of the runs that began since the last look.
const MAX_ANNOUNCED: i64 = 200;

/// It works until it is dropped, which waits for the scheduled runs to end.
pub struct Service {
    stop: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Runtime {
    /// Fails if the database cannot be used. A later failure is logged, and the work goes on once it is back.
    pub fn start_service(&self) -> Result<Service, Error> {
        let (database, id) = (self.equipment().database.clone(), uuid::Uuid::new_v4().to_string());
        let (store, mut last_run) = database.write(async |store| {
            store.heartbeat(&id, true).await?;
            Ok((store.clone(), store.last_run().await?))
        })?;
        self.memory().tend(self)?;
        let (stop, runtime) = (Arc::<AtomicBool>::default(), self.clone());
        let bell = Arc::new(Notify::new());
        let ringing = jineng_net::spawn({
            let bell = bell.clone();
            async move { store.ring_at_changes(&bell).await }
        });
        let (mut beat, mut going, mut scheduler) = (Instant::now(), Vec::new(), Scheduler::new(self.clone()));
        let keep_up = repeat("keeping up with the database", &stop, move |is_last| {
            if is_last || beat.elapsed() >= HEARTBEAT {
                beat = Instant::now();
                database.write(async |store| store.heartbeat(&id, !is_last).await)?;
            }
            if is_last {
                ringing.abort();
                return Ok(());
            }
            let _ = jineng_net::wait(async { tokio::time::timeout(TICK, bell.notified()).await });
            runtime
                .announce_runs(&mut last_run, &mut going)
                .and(runtime.catch_up())
                .and(runtime.memory().tend(&runtime))
        });
        let schedule =
            repeat("the scheduler", &stop, move |is_last| if is_last { scheduler.finish() } else { scheduler.tick() });
        Ok(Service { stop, threads: vec![keep_up, schedule] })
    }

    /// `last` is the newest run that has been seen, and `going` those among them that had not ended.
    fn announce_runs(&self, last: &mut i64, going: &mut Vec<i64>) -> Result<(), Error> {
        let database = &self.equipment().database;
        let newest = database.read(async |store| store.last_run().await)?;
        let count = (newest - std::mem::replace(last, newest)).clamp(0, MAX_ANNOUNCED);
        let mut runs = Vec::new();
        for &id in going.iter() {
            runs.extend(database.read(async |store| store.run(id).await)?);
        }
        if count > 0 {
            let new = database.read(async |store| store.runs_before(None, newest + 1, count as u32).await)?;
            runs.extend(new.into_iter().rev().filter(|run| run.id > newest - count));
        }
        going.clear();
        for run in runs {
            let id = run.id;
            match self.ended_run(run) {
                Some(record) => drop(self.hosted().runs.send(record.into())),
                None => going.push(id),
            }
        }
        Ok(())
    }
}

/// `step` sets its own pace, and is told when it is called for the last time. Nothing that goes wrong in it ends the work.
fn repeat(
    what: &'static str,
    stop: &Arc<AtomicBool>,
    mut step: impl FnMut(bool) -> Result<(), Error> + Send + 'static,
) -> JoinHandle<()> {
    let stop = stop.clone();
    thread::spawn(move || {
        let mut is_failing = false;
        while !stop.load(Ordering::Relaxed) {
            let crashed =
                |_| Err(Error::new(ErrorKind::Setup, ErrorCode::Crashed, "a step crashed", "please report it"));
            let failure = catch_unwind(AssertUnwindSafe(|| step(false))).unwrap_or_else(crashed).err();
            match (&failure, std::mem::replace(&mut is_failing, failure.is_some())) {
                (Some(error), false) => tracing::warn!("{what} is held up: {}", error.message()),
                (Some(_), true) => thread::sleep(TICK),
                (None, true) => tracing::info!("{what} goes on"),
                (None, false) => {}
            }
        }
        let _ = step(true);
    })
}

impl Service {
    /// Starts no more runs, and does not wait.
    pub fn wind_down(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.wind_down();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
