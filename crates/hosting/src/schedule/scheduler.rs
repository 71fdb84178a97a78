//! Starts the schedules that are due. Every replica has a scheduler, and a claim in the database decides which one runs.

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jineng_core::Error;
use jineng_execution::{Cancellation, cut_short};
use jineng_store::StoredSchedule;

use super::run::{LEASE, MARGIN, RENEW_INTERVAL, ScheduledRun, no_thread};
use super::{Schedule, Schedules};
use crate::replica::Replica;

const TICK: Duration = Duration::from_millis(200);
/// How long a stopping server lets its runs continue before it cancels them.
const GRACE_PERIOD: Duration = Duration::from_secs(8);
const MAX_CONCURRENT_RUNS: usize = 32;

pub(crate) struct Scheduler {
    schedules: Schedules,
    replica: Arc<Replica>,
    running: Vec<(JoinHandle<()>, Cancellation)>,
    last_repair: Option<Instant>,
}

impl Scheduler {
    pub fn new(schedules: Schedules, replica: Arc<Replica>) -> Self {
        Self { schedules, replica, running: Vec::new(), last_repair: None }
    }

    /// Waits briefly, and then starts what is due. However many times a schedule has missed, one run makes up for them.
    pub fn tick(&mut self) -> Result<(), Error> {
        thread::sleep(TICK);
        self.running.retain(|(thread, _)| !thread.is_finished());
        if self.last_repair.is_none_or(|last| last.elapsed() >= RENEW_INTERVAL) {
            self.repair()?;
            self.last_repair = Some(Instant::now());
        }
        let mut due = self.schedules.database().write(async |store| store.schedules(true).await)?;
        due.sort_by_key(|stored| stored.next_at);
        let unclaimed = due.into_iter().filter(|stored| stored.leased_until.is_none());
        let capacity = MAX_CONCURRENT_RUNS.saturating_sub(self.running.len());
        unclaimed.take(capacity).try_for_each(|stored| self.start(stored))
    }

    fn start(&mut self, stored: StoredSchedule) -> Result<(), Error> {
        let now = Timestamp::now();
        let is_requested = stored.is_requested;
        let schedule = Schedule::from(stored);
        let id = schedule.id;
        let own_time = schedule.next_at.filter(|due| *due <= now || !is_requested);
        let due_at = own_time.unwrap_or(now);
        // A replica that cannot read the plan leaves it to one that can.
        let Ok(next) = schedule.plan.when.next(due_at, now.max(due_at)) else { return Ok(()) };
        // The thread is started before the claim, so that a claimed time is never lost for lack of a thread.
        let (send_lease, receive_lease) = mpsc::channel::<String>();
        self.spawn(schedule, move |run| {
            if let Ok(lease) = receive_lease.recv() {
                run.carry_out(due_at, &lease);
            }
        })?;
        let lease = uuid::Uuid::new_v4().to_string();
        let is_claimed = self.schedules.database().write(async |store| match own_time {
            Some(_) => store.claim(id, due_at, next, &lease, now + LEASE).await,
            None => store.claim_requested(id, &lease, now + LEASE).await,
        })?;
        if is_claimed {
            let _ = send_lease.send(lease);
        }
        Ok(())
    }

    /// Repairs the times and leases that are wrong because a server was killed or a clock was set back.
    fn repair(&mut self) -> Result<(), Error> {
        let database = self.schedules.database().clone();
        for stored in database.write(async |store| store.schedules(false).await)? {
            let StoredSchedule { id, leased_until, .. } = stored;
            let now = Timestamp::now();
            let schedule = Schedule::from(StoredSchedule { leased_until: None, ..stored });
            if let Some(next) = schedule.next_at
                && let Some(sooner) = schedule.plan.when.sooner_than(next - MARGIN, now)
            {
                database.write(async |store| store.move_next(id, next, sooner).await)?;
            }
            match leased_until {
                Some(until) if until > now + LEASE + MARGIN => {
                    database.write(async |store| store.shorten_lease(id, now + LEASE).await)?;
                }
                Some(until) if until <= now => {
                    let cause = cut_short().to_string();
                    if database.write(async |store| store.end_lapsed(id, until, &cause).await)? {
                        self.spawn(schedule, move |run| run.report_failure(&cause))?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn spawn(&mut self, schedule: Schedule, work: impl FnOnce(ScheduledRun) + Send + 'static) -> Result<(), Error> {
        let cancellation = Cancellation::new();
        let run = ScheduledRun {
            schedules: self.schedules.clone(),
            replica: self.replica.clone(),
            schedule,
            cancellation: cancellation.clone(),
        };
        self.running.push((thread::Builder::new().spawn(move || work(run)).map_err(no_thread)?, cancellation));
        Ok(())
    }

    /// Waits for the runs in progress, and cancels those that outlast the grace period.
    pub fn finish(&mut self) -> Result<(), Error> {
        let start = Instant::now();
        while start.elapsed() < GRACE_PERIOD && self.running.iter().any(|(thread, _)| !thread.is_finished()) {
            thread::sleep(TICK / 4);
        }
        self.running.iter().for_each(|(_, cancellation)| cancellation.cancel());
        for (thread, _) in self.running.drain(..) {
            let _ = thread.join();
        }
        Ok(())
    }
}
