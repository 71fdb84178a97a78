//! Stores the records of runs. A run is recorded when it starts, so that one that never ends still leaves a trace.
//!
//! Until the run ends, its record names a file that its process keeps locked. If another process on the same machine
//! can lock that file, the run was cut short. On other machines, that is known once the run's time limit is long past.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use jineng_action::{Actor, Fault, Outcome, Permission};
use jineng_core::{Error, Library};
use jineng_store::{Retention, RunStanding, StoredRun};
use jineng_text::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::RunRecord;
use crate::grants::{Grants, owner};

/// The field of a stored record that holds its [`InProgress`] marker.
const MARKER_FIELD: &str = "underway";
/// How long after its time limit a run may still be going, since it takes time to stop and clocks differ.
const MARGIN: Duration = Duration::from_secs(60);

/// The records of runs in the database.
#[derive(Debug)]
pub struct RunLog(Library);

/// Marks the record of a run that has not ended. This is a stored format.
#[derive(Serialize, Deserialize)]
struct InProgress {
    /// The name of the locked file.
    lock: String,
    /// When the run must have ended.
    until: Timestamp,
}

/// Returns the failure that is recorded for a run whose process ended before it did.
pub fn cut_short() -> Fault {
    let hint = "its process was probably killed; check what it did before you run it again";
    Fault::new(ErrorCode::CutShort, "the run was cut short", hint)
}

impl RunLog {
    pub(crate) fn new(library: &Library) -> Self {
        Self(library.clone())
    }

    /// Records the start of a run that may take `timeout`, does `work`, and records the outcome. What was done cannot be
    /// undone, so a failure to record it is only logged.
    pub fn record(
        &self,
        actor: &Actor,
        record: RunRecord,
        timeout: Duration,
        work: impl FnOnce() -> Outcome,
    ) -> Outcome {
        let record = record.redacted(&self.secrets(actor));
        let started_at = record.started_at;
        let until = started_at.saturating_add(timeout.saturating_add(MARGIN)).unwrap_or(Timestamp::MAX);
        let marker = InProgress { lock: Uuid::new_v4().to_string(), until };
        let lock = self.create_lock(&marker);
        let mut unfinished = json!(RunRecord { error: json!(cut_short()), ..record.clone() });
        unfinished[MARKER_FIELD] = json!(marker);
        let id = self.insert(actor, started_at, &unfinished, RunStanding::Unfinished);

        let mut outcome = work();

        let finished = json!(record.finish(&outcome));
        let standing = if outcome.ok { RunStanding::Succeeded } else { RunStanding::Failed };
        let stored = match id {
            Ok(id) => self.amend(id, &finished, standing).map(|()| id),
            Err(_) => self.insert(actor, started_at, &finished, standing),
        };
        outcome.id = stored
            .inspect_err(|error| tracing::warn!("this run of `{}` is not on the record: {error}", actor.name))
            .ok();
        if let Some((path, _locked)) = lock {
            let _ = fs::remove_file(path);
        }
        outcome
    }

    /// Returns the record of a run that has ended or was cut short, and `None` for one that is still going.
    pub fn if_ended(&self, mut run: StoredRun) -> Option<RunRecord> {
        let marker = run.record.as_object_mut().and_then(|fields| fields.remove(MARKER_FIELD));
        if let Some(marker) = marker.and_then(|marker| InProgress::deserialize(marker).ok()) {
            let path = self.lock_path(&marker)?;
            match File::open(&path) {
                // A run that ends normally deletes its file before it releases the lock.
                Ok(file) if file.try_lock_shared().is_ok() && path.exists() => {
                    if self.amend(run.id, &run.record, RunStanding::Failed).is_ok() {
                        let _ = fs::remove_file(&path);
                    }
                }
                Err(_) if Timestamp::now() > marker.until => {}
                _ => return None,
            }
        }
        Some(RunRecord { id: run.id, ..serde_json::from_value(run.record).unwrap_or_default() })
    }

    fn insert(&self, actor: &Actor, started: Timestamp, record: &Value, standing: RunStanding) -> Result<i64, Error> {
        self.0
            .database()
            .write(async |store| store.record(owner(actor), started, record, standing, self.retention()).await)
    }

    fn amend(&self, id: i64, record: &Value, standing: RunStanding) -> Result<(), Error> {
        self.0.database().write(async |store| store.amend(id, record, standing, self.retention()).await)
    }

    fn retention(&self) -> Retention {
        let config = self.0.config().run;
        Retention { runs: config.keep_runs.get(), days: config.keep_days.get() }
    }

    /// Returns the secrets of the config, and the variables that the skill declares or was granted.
    fn secrets(&self, actor: &Actor) -> Vec<String> {
        let granted = Grants::new(self.0.database().clone()).of(actor).unwrap_or_default();
        let variables = granted.iter().chain(actor.permissions.iter().flatten()).filter_map(|held| match held {
            Permission::Secret(name) => std::env::var(name).ok(),
            _ => None,
        });
        variables.chain(self.0.config().secrets()).collect()
    }

    fn create_lock(&self, marker: &InProgress) -> Option<(PathBuf, File)> {
        let path = self.lock_path(marker)?;
        let file = fs::create_dir_all(path.parent()?).and_then(|()| File::create(&path)).ok()?;
        if file.try_lock().is_err() {
            // On a file system without locks, leaving the file would say that the run was cut short.
            let _ = fs::remove_file(&path);
            return None;
        }
        Some((path, file))
    }

    fn lock_path(&self, marker: &InProgress) -> Option<PathBuf> {
        Some(self.0.paths().home.join("running").join(Uuid::parse_str(&marker.lock).ok()?.to_string()))
    }
}
