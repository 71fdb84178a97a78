//! Runs a schedule now, because somebody asks for it.
//!
//! The run is left to a server, so that it has the workspace and the environment of every other run. Only if there is no
//! server does the asking process carry it out.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use jineng_core::Error;
use jineng_execution::{RunFilter, RunRecord, RunSession, cut_short};
use jineng_text::ErrorCode;

use super::run::{LEASE, ScheduledRun};
use super::schedules::Schedules;
use crate::replica::Replica;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Starts a run once any run in progress has ended, even if the schedule is paused. Waits for it, and returns its record.
pub(crate) fn run_now(
    schedules: &Schedules,
    replica: &Arc<Replica>,
    session: &RunSession,
    id: i64,
) -> Result<RunRecord, Error> {
    let database = schedules.database();
    let cancellation = &session.control.cancellation;
    schedules.stored(id)?;
    database.write(async |store| store.request_run(id).await)?;
    let mut claimed_at = None;
    while !cancellation.is_cancelled() {
        let now = Timestamp::now();
        let stored = schedules.stored(id)?;
        claimed_at = claimed_at.or(stored.claimed_at.filter(|_| !stored.is_requested));
        let is_running = stored.leased_until.is_some_and(|until| until > now) && stored.claimed_at == claimed_at;
        if let Some(claimed_at) = claimed_at.filter(|_| !is_running) {
            let filter = RunFilter { schedule: Some(id), since: Some(claimed_at.to_string()), ..RunFilter::default() };
            let fault = cut_short();
            let record = session.runs(&filter, None, 10)?.0.pop();
            return record.ok_or_else(|| Error::refused(ErrorCode::CutShort, fault.message, fault.hint));
        }
        let lease = uuid::Uuid::new_v4().to_string();
        if !database.read(async |store| store.has_server().await)?
            && database.write(async |store| store.claim_requested(id, &lease, now + LEASE).await)?
        {
            let schedule = stored.into();
            ScheduledRun {
                schedules: schedules.clone(),
                replica: replica.clone(),
                schedule,
                cancellation: cancellation.clone(),
            }
            .carry_out(now, &lease);
        } else {
            thread::sleep(POLL_INTERVAL);
        }
    }
    Err(Error::refused(ErrorCode::Cancelled, "the wait for the run was stopped", "see `jineng runs` for its result"))
}
