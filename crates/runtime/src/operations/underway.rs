//! A run is recorded when it starts, so that one that never ends still leaves a trace.
//!
//! Until it ends, its record names a file that its process holds locked. On the same machine, a file that is free
//! means that the run was cut short. Elsewhere that is known once the run's time is long past.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use jineng_action::{Actor, Fault, Outcome};
use jineng_store::{Retention, StoredRun};
use jineng_text::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::runs::Record;
use crate::acting::Database;
use crate::{Error, Runtime};

/// The field of a stored record that holds its [`Mark`].
const MARK: &str = "underway";
/// Beyond a run's time limit: for it to stop, and for clocks that differ.
const MARGIN: Duration = Duration::from_secs(60);

/// This is a stored format.
#[derive(Serialize, Deserialize)]
struct Mark {
    lock: String,
    until: Timestamp,
}

/// A run that has begun. If it is dropped, it was cut short.
pub(crate) struct Underway<'a> {
    runtime: &'a Runtime,
    actor: &'a Actor,
    record: Record,
    /// None if the start could not be recorded.
    id: Option<i64>,
    lock: Option<(PathBuf, File)>,
}

pub(crate) fn cut_short() -> Fault {
    let hint = "its process was probably killed; check what it did before you run it again";
    Fault::new(ErrorCode::CutShort, "the run was cut short", hint)
}

impl Runtime {
    /// Records the start of a run that may take `timeout`.
    pub(crate) fn begin_run<'a>(&'a self, actor: &'a Actor, record: Record, timeout: Duration) -> Underway<'a> {
        let until = record.started_at.saturating_add(timeout.saturating_add(MARGIN)).unwrap_or(Timestamp::MAX);
        let mark = Mark { lock: Uuid::new_v4().to_string(), until };
        let lock = self.lock_file(&mark).and_then(|path| {
            let file = fs::create_dir_all(path.parent()?).and_then(|()| File::create(&path)).ok()?;
            // Where there are no locks, a file that is left would say that the run was cut short.
            file.try_lock().inspect_err(|_| drop(fs::remove_file(&path))).ok().map(|()| (path, file))
        });
        let mut stored = json!(Record { error: json!(cut_short()), ..record.clone() });
        stored[MARK] = json!(mark);
        let id = self.keep(actor, record.started_at, &stored).ok();
        Underway { runtime: self, actor, record, id, lock }
    }

    /// The record of a run that has ended or was cut short, and None for one that is going.
    pub(crate) fn ended_run(&self, mut run: StoredRun) -> Option<Record> {
        let mark = run.record.as_object_mut().and_then(|fields| fields.remove(MARK));
        if let Some(mark) = mark.and_then(|mark| Mark::deserialize(mark).ok()) {
            let path = self.lock_file(&mark)?;
            match File::open(&path) {
                // A run that ends removes its file before it lets go of it.
                Ok(file) if file.try_lock_shared().is_ok() && path.exists() => {
                    let database = &self.equipment().database;
                    let _ = database
                        .write(async |store| store.amend(run.id, &run.record).await)
                        .map(|()| fs::remove_file(&path));
                }
                Err(_) if Timestamp::now() > mark.until => {}
                _ => return None,
            }
        }
        Some(Record { id: run.id, ..serde_json::from_value(run.record).unwrap_or_default() })
    }

    fn keep(&self, actor: &Actor, started: Timestamp, record: &Value) -> Result<i64, Error> {
        let config = self.config().run;
        let retention = Retention { runs: config.keep_runs.get(), days: config.keep_days.get() };
        self.equipment()
            .database
            .write(async |store| store.record(Database::owner(actor), started, record, retention).await)
    }

    fn lock_file(&self, mark: &Mark) -> Option<PathBuf> {
        Some(self.places().home.join("running").join(Uuid::parse_str(&mark.lock).ok()?.to_string()))
    }
}

impl Underway<'_> {
    /// What was done cannot be undone, so a failure to record it is only logged.
    pub fn end(self, outcome: &Outcome) {
        let (runtime, started, record) = (self.runtime, self.record.started_at, json!(self.record.end(outcome)));
        let kept = match self.id {
            Some(id) => runtime.equipment().database.write(async |store| store.amend(id, &record).await),
            None => runtime.keep(self.actor, started, &record).map(drop),
        };
        if let Err(error) = kept {
            tracing::warn!("this run of `{}` is not on the record: {error}", self.actor.name);
        }
        if let Some((path, _held)) = self.lock {
            let _ = fs::remove_file(path);
        }
    }
}
