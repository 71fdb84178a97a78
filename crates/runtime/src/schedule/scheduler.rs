//! Carrying out schedules. A run holds a lease that it must keep renewing, and stops itself before an unrenewed lease
//! lapses, so a schedule never overlaps itself and a killed server holds it up only that long.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jineng_action::{Actor, Fault, Options, Outcome, Permission, Task, perform};
use jineng_library::{Scan, Scanner, Snapshot};
use jineng_store::StoredSchedule;
use jineng_text::ErrorCode;
use serde_json::json;

use super::Schedule;
use crate::acting::Host;
use crate::operations::underway::cut_short;
use crate::{Caller, Error, ErrorKind, Identity, Record, RunOptions, Runtime, Session};

const TICK: Duration = Duration::from_millis(200);
const LEASE: Duration = Duration::from_secs(12);
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// Before the lease lapses: time for the run to stop, and for clocks that differ.
const MARGIN: Duration = Duration::from_secs(3);
/// What a stopping server allows its runs.
const GRACE: Duration = Duration::from_secs(8);
const MAX_AT_ONCE: usize = 32;

pub(crate) struct Scheduler {
    runtime: Runtime,
    running: Vec<(JoinHandle<()>, Arc<AtomicBool>)>,
    last_review: Option<Instant>,
}

impl Scheduler {
    pub fn new(runtime: Runtime) -> Self {
        Self { runtime, running: Vec::new(), last_review: None }
    }

    /// Starts what is due. Times that were missed, for whatever reason, are made up by one run.
    pub fn tick(&mut self) -> Result<(), Error> {
        thread::sleep(TICK);
        self.running.retain(|(thread, _)| !thread.is_finished());
        if self.last_review.is_none_or(|last| last.elapsed() >= RENEW_EVERY) {
            self.review()?;
            self.last_review = Some(Instant::now());
        }
        let mut due = self.runtime.equipment().database.write(async |store| store.schedules(true).await)?;
        due.sort_by_key(|stored| stored.next_at);
        let free = due.into_iter().filter(|stored| stored.leased_until.is_none());
        free.take(MAX_AT_ONCE.saturating_sub(self.running.len())).try_for_each(|stored| self.start(stored.into()))
    }

    fn start(&mut self, schedule: Schedule) -> Result<(), Error> {
        let (id, now, due) = (schedule.id, Timestamp::now(), schedule.next_at.unwrap_or_default());
        // A replica that cannot read the plan leaves it to one that can.
        let Ok(next) = schedule.plan.when.next(due, now.max(due)) else { return Ok(()) };
        // The thread comes before the claim, so that no time is lost for want of one.
        let (claimed, go) = mpsc::channel::<String>();
        self.spawn(move |session| go.iter().for_each(|lease| session.carry_out(&schedule, due, &lease)))?;
        let (database, lease) = (&self.runtime.equipment().database, uuid::Uuid::new_v4().to_string());
        if database.write(async |store| store.claim(id, due, next, &lease, now + LEASE).await)? {
            let _ = claimed.send(lease);
        }
        Ok(())
    }

    /// Mends what a server that was killed, or a clock that was put back, has left behind.
    fn review(&mut self) -> Result<(), Error> {
        let database = self.runtime.equipment().database.clone();
        for stored in database.write(async |store| store.schedules(false).await)? {
            let (id, now, leased_until) = (stored.id, Timestamp::now(), stored.leased_until);
            let schedule = Schedule::from(StoredSchedule { leased_until: None, ..stored });
            let sooner = |next| Some((next, schedule.plan.when.sooner_than(next - MARGIN, now)?));
            if let Some((next, sooner)) = schedule.next_at.and_then(sooner) {
                database.write(async |store| store.move_next(id, next, sooner).await)?;
            }
            match leased_until {
                Some(until) if until > now + LEASE + MARGIN => {
                    database.write(async |store| store.shorten_lease(id, now + LEASE).await)?;
                }
                Some(until) if until <= now => {
                    let cause = cut_short().to_string();
                    if database.write(async |store| store.end_lapsed(id, until, &cause).await)? {
                        self.spawn(move |session| session.report_failure(&schedule, &cause))?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn spawn(&mut self, work: impl FnOnce(Session) + Send + 'static) -> Result<(), Error> {
        let (mut session, cancel) =
            (self.runtime.session(Caller::User, Identity::default()), Arc::<AtomicBool>::default());
        session.attendance.cancel = Some(cancel.clone());
        self.running.push((thread::Builder::new().spawn(move || work(session)).map_err(no_thread)?, cancel));
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), Error> {
        let start = Instant::now();
        while start.elapsed() < GRACE && self.running.iter().any(|(thread, _)| !thread.is_finished()) {
            thread::sleep(TICK / 4);
        }
        self.running.iter().for_each(|(_, cancel)| cancel.store(true, Ordering::Relaxed));
        self.running.drain(..).for_each(|(thread, _)| drop(thread.join()));
        Ok(())
    }
}

impl Session {
    fn carry_out(&self, schedule: &Schedule, due: Timestamp, lease: &str) {
        let (database, (working, ended)) = (&self.runtime.equipment().database, mpsc::channel::<()>());
        let error = thread::scope(|scope| {
            let run = thread::Builder::new().spawn_scoped(scope, move || {
                let _working = working;
                self.run_once(schedule, due).error
            });
            let mut held_until = Instant::now() + LEASE - MARGIN;
            while ended.recv_timeout(RENEW_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                let start = Instant::now();
                let renewal = async |store: &jineng_store::Store| {
                    tokio::time::timeout(RENEW_EVERY / 2, store.renew(schedule.id, lease, Timestamp::now() + LEASE))
                        .await
                        .ok()
                        .transpose()
                };
                held_until = match database.write(renewal) {
                    Ok(Some(true)) => start + LEASE - MARGIN,
                    Ok(Some(false)) => start,
                    _ => held_until,
                };
                self.attendance
                    .cancel
                    .iter()
                    .filter(|_| Instant::now() >= held_until)
                    .for_each(|cancel| cancel.store(true, Ordering::Relaxed));
            }
            match run {
                Ok(run) => run.join().unwrap_or_else(|_| Some(Fault::failed("the run crashed", ""))),
                Err(error) => Some(no_thread(error).into()),
            }
        });
        let cause = error.as_ref().map(ToString::to_string);
        // If this fails, the lease lapses.
        let _ = database.write(async |store| store.release(schedule.id, lease, cause.as_deref()).await);
        cause.inspect(|cause| self.report_failure(schedule, cause));
    }

    /// Only the first of a row of failures is reported.
    fn report_failure(&self, schedule: &Schedule, cause: &str) {
        if schedule.last_error.is_none() {
            let message = format!("Schedule {} of `{}` failed: {cause}", schedule.id, schedule.plan.skill);
            tracing::warn!("{message}");
            schedule.plan.notify.iter().for_each(|channel| self.alert(channel, &message));
        }
    }

    fn run_once(&self, schedule: &Schedule, due: Timestamp) -> Outcome {
        let (plan, scheduled) = (&schedule.plan, Some((schedule.id, due)));
        let task = Task::Script(plan.args.clone());
        let acted = self.with_skill_from(&plan.skill, &schedule.origin).and_then(|session| match &plan.prompt {
            Some(prompt) => session.carry_out_request(&plan.skill, prompt, scheduled),
            None => session.act(&plan.skill, task.clone(), RunOptions { scheduled, ..RunOptions::default() }),
        });
        acted.unwrap_or_else(|error| {
            let outcome = Outcome::from(Fault::from(error));
            let actor = Actor {
                name: plan.skill.clone(),
                key: jineng_skill::name::key(&plan.skill),
                origin: schedule.origin.clone(),
                ..nobody()
            };
            let record = Record::begin(&actor, &task, Caller::User, Timestamp::now()).scheduled(scheduled);
            self.runtime.begin_run(&actor, record, Duration::ZERO).end(&outcome);
            outcome
        })
    }

    /// A session in which the name means the skill from that origin, though this server's roots lack it or shadow it.
    fn with_skill_from(&self, name: &str, origin: &str) -> Result<Self, Error> {
        let (runtime, key) = (&self.runtime, jineng_skill::name::key(name));
        runtime.catch_up()?;
        let is_it =
            |entry: &Arc<jineng_library::Entry>| entry.key == key && runtime.scriptless_actor(entry).origin == origin;
        let library = runtime.snapshot();
        if library.get(name).is_some_and(|(entry, _)| runtime.scriptless_actor(entry).origin == origin) {
            return Ok(self.clone());
        }
        let folder = Vec::from_iter(Path::new(origin).is_absolute().then(|| PathBuf::from(origin)));
        let own = library
            .all()
            .iter()
            .map(|(entry, _)| entry.clone())
            .find(is_it)
            .or_else(|| Scanner::default().scan(&folder).entries.into_iter().find(is_it));
        let own = own.ok_or_else(|| {
            Error::missing(
                ErrorCode::UnknownSkill,
                format!("`{name}` is no longer at {origin}"),
                "remove the schedule, and add it again",
            )
        })?;
        let entries = [own].into_iter().chain(library.active().iter().cloned()).collect();
        Ok(Self {
            view: Some(Snapshot::new(Scan { entries, diagnostics: Vec::new() }, &runtime.config().disabled).into()),
            ..self.clone()
        })
    }

    /// In jineng's own name: the user asked for it with the schedule, whatever the skill was granted.
    fn alert(&self, channel: &str, message: &str) {
        let host = Host { session: self.clone(), snapshot: self.snapshot(), toolkit: self.runtime.toolkit() };
        let terms = Options {
            allow: vec![Permission::Notify, Permission::Tool("notification".into())],
            timeout: Duration::from_secs(30),
            ..Options::default()
        };
        let task = Task::Tool("notification".into(), json!({"channel": channel, "message": message}));
        perform(Rc::new(host), nobody().into(), task, terms)
            .error
            .inspect(|fault| tracing::warn!("that could not be sent: {fault}"));
    }
}

fn no_thread(error: std::io::Error) -> Error {
    Error::new(
        ErrorKind::Setup,
        ErrorCode::Busy,
        format!("no thread can be started: {error}"),
        "raise the limit on processes",
    )
}

fn nobody() -> Actor {
    Actor { name: "jineng".into(), ..Actor::new(&Default::default(), PathBuf::new(), false, None) }
}
