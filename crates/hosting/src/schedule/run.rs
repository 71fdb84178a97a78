//! One run of a schedule.
//!
//! The run holds a lease in the database, which it must keep renewing. If it cannot, it cancels itself before the lease
//! expires. So a schedule never overlaps itself, and a killed server holds it up only until its lease expires.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jineng_action::{Actor, Fault, Outcome, Permission, Task};
use jineng_core::{Error, ErrorKind, Purpose};
use jineng_execution::{ActOptions, Cancellation, RunRecord, RunSession, ScheduledTime};
use jineng_library::{Caller, ScanResult, Snapshot};
use jineng_skill::name;
use jineng_store::Store;
use jineng_text::ErrorCode;

use super::{Schedule, Schedules};
use crate::replica::Replica;

pub(super) const LEASE: Duration = Duration::from_secs(12);
pub(super) const RENEW_INTERVAL: Duration = Duration::from_secs(2);
/// A run is cancelled this long before its lease expires, since it takes time to stop and clocks differ.
pub(super) const MARGIN: Duration = Duration::from_secs(3);
/// If a prompt has not been answered after this long, other machines take its run to have been cut short.
const LONGEST_PROMPT: Duration = Duration::from_secs(3_600);

pub(super) struct ScheduledRun {
    pub schedules: Schedules,
    pub replica: Arc<Replica>,
    pub schedule: Schedule,
    pub cancellation: Cancellation,
}

impl ScheduledRun {
    /// Runs the skill in another thread while this one renews the lease, and then stores the result.
    pub fn carry_out(&self, due_at: Timestamp, lease: &str) {
        let (is_running, ended) = mpsc::channel::<()>();
        let error = thread::scope(|scope| {
            let worker = thread::Builder::new().spawn_scoped(scope, move || {
                // The channel closes when this is dropped, even by a panic.
                let _is_running = is_running;
                self.run(ScheduledTime { schedule: self.schedule.id, due_at }).error
            });
            self.renew_until(&ended, lease);
            match worker {
                Ok(worker) => worker.join().unwrap_or_else(|_| Some(Fault::failed("the run crashed", ""))),
                Err(error) => Some(no_thread(error).into()),
            }
        });
        let cause = error.as_ref().map(ToString::to_string);
        // If this fails, the lease simply expires.
        let _ = self
            .schedules
            .database()
            .write(async |store| store.release(self.schedule.id, lease, cause.as_deref()).await);
        if let Some(cause) = cause {
            self.report_failure(&cause);
        }
    }

    fn renew_until(&self, ended: &mpsc::Receiver<()>, lease: &str) {
        let mut safe_until = Instant::now() + LEASE - MARGIN;
        while ended.recv_timeout(RENEW_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
            let start = Instant::now();
            let renew = async |store: &Store| {
                let renewal = store.renew(self.schedule.id, lease, Timestamp::now() + LEASE);
                tokio::time::timeout(RENEW_INTERVAL / 2, renewal).await.ok().transpose()
            };
            safe_until = match self.schedules.database().write(renew) {
                Ok(Some(true)) => start + LEASE - MARGIN,
                // The lease is gone, because the schedule was removed or another replica has taken it.
                Ok(Some(false)) => start,
                _ => safe_until,
            };
            if Instant::now() >= safe_until {
                self.cancellation.cancel();
            }
        }
    }

    /// Logs a failure and notifies the schedule's channel, unless the run before it failed too.
    pub fn report_failure(&self, cause: &str) {
        let Schedule { id, plan, last_error: None, .. } = &self.schedule else { return };
        let message = format!("Schedule {id} of `{}` failed: {cause}", plan.skill);
        tracing::warn!("{message}");
        if let Some(channel) = plan.notify.clone().or_else(|| self.own_channel())
            && let Err(fault) = self.schedules.executor.notify(&channel, &message)
        {
            tracing::warn!("that could not be sent: {fault}");
        }
    }

    /// Returns the channel to which the skill sends its own messages, if it may send any. A user who waits for its alerts
    /// would take its silence for good news.
    fn own_channel(&self) -> Option<String> {
        let Schedule { plan, origin, .. } = &self.schedule;
        let executor = &self.schedules.executor;
        let granted = executor.permission_status_of(&self.stand_in(origin)).ok()?.granted;
        let config = executor.library().config();
        let only = config.notify.keys().next().filter(|_| config.notify.len() == 1).map(String::as_str);
        let channel = plan.args.get("channel").and_then(serde_json::Value::as_str).or(only);
        channel.filter(|_| granted.contains(&Permission::Notify)).map(Into::into)
    }

    /// Returns an actor with the skill's name and origin, which is all that is known if the skill is gone.
    fn stand_in(&self, origin: &str) -> Actor {
        let name = self.schedule.plan.skill.clone();
        Actor {
            key: name::key(&name),
            name,
            origin: origin.into(),
            ..Actor::new(&Default::default(), PathBuf::new(), false, None)
        }
    }

    /// Runs the skill once. The run is recorded even if it cannot start.
    fn run(&self, time: ScheduledTime) -> Outcome {
        let Schedule { plan, origin, .. } = &self.schedule;
        let task = Task::Script(plan.args.clone());
        let result = self.session().and_then(|session| match &plan.prompt {
            Some(prompt) => self.run_prompt(session, prompt, time),
            None => {
                session.act(&plan.skill, task.clone(), ActOptions { scheduled: Some(time), ..ActOptions::default() })
            }
        });
        result.unwrap_or_else(|error| {
            let actor = self.stand_in(origin);
            let record = RunRecord::start(&actor, &task, Caller::User, Some(time));
            self.schedules.executor.runs().record(&actor, record, Duration::ZERO, || Fault::from(error).into())
        })
    }

    /// Has the agent carry out the prompt. Its answer is recorded as the run's output.
    fn run_prompt(&self, session: RunSession, prompt: &str, time: ScheduledTime) -> Result<Outcome, Error> {
        let Schedules { executor, runner } = &self.schedules;
        let skill = &self.schedule.plan.skill;
        let actor = executor.library().actor(&*session.resolve(&session.snapshot(), skill, Purpose::Invoke)?);
        let record = RunRecord::start(&actor, &Task::Script(Default::default()), Caller::User, Some(time));
        Ok(executor.runs().record(&actor, record, LONGEST_PROMPT, || {
            runner.run(executor.library(), session, skill, prompt).unwrap_or_else(|error| Fault::from(error).into())
        }))
    }

    /// Returns a session in which the schedule's name means the skill from the schedule's origin, even if this server's
    /// roots do not have that skill or another skill shadows it.
    fn session(&self) -> Result<RunSession, Error> {
        self.replica.catch_up()?;
        let Schedule { plan, origin, .. } = &self.schedule;
        let library = self.schedules.executor.library();
        let snapshot = library.snapshot();
        let mut session = RunSession::new(&self.schedules.executor, Caller::User);
        session.control.cancellation = self.cancellation.clone();
        if snapshot.get(&plan.skill).is_some_and(|(entry, _)| library.actor(entry).origin == *origin) {
            return Ok(session);
        }
        let scheduled = self.schedules.skill_of(&self.schedule)?;
        let entries = [scheduled].into_iter().chain(snapshot.active().iter().cloned()).collect();
        session.set_view(
            Snapshot::new(ScanResult { entries, diagnostics: Vec::new() }, &library.config().disabled).into(),
        );
        Ok(session)
    }
}

pub(super) fn no_thread(error: std::io::Error) -> Error {
    let message = format!("no thread can be started: {error}");
    Error::new(ErrorKind::Setup, ErrorCode::Busy, message, "raise the limit on processes")
}
