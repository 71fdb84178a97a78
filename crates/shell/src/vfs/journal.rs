//! Records what happened while one command line ran, apart from its output.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The record of the current command line. The threads of all its commands write to it.
#[derive(Debug, Default)]
pub(crate) struct Journal(Mutex<JournalRecord>);

#[derive(Debug, Default)]
pub(crate) struct JournalRecord {
    /// The files whose lines may appear in the output.
    pub sources: BTreeSet<String>,
    /// Warnings that the user must see even if the command's standard error was discarded.
    pub notes: BTreeSet<String>,
    /// The first limit that a command reached. If there is one, the output cannot be trusted to be complete.
    pub limit: Option<String>,
    /// The files that `cat` printed. Each has the name as it was typed, the absolute path, and the bytes printed.
    pub printed_whole: Vec<(String, String, u64)>,
}

impl Journal {
    pub fn record(&self) -> MutexGuard<'_, JournalRecord> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add_source(&self, path: &str) {
        let sources = &mut self.record().sources;
        if !sources.contains(path) {
            sources.insert(path.to_owned());
        }
    }

    pub fn add_note(&self, note: String) {
        self.record().notes.insert(note);
    }

    pub fn report_limit(&self, message: &str) {
        self.record().limit.get_or_insert_with(|| message.trim().to_owned());
    }

    /// Returns the record, and starts an empty one.
    pub fn take(&self) -> JournalRecord {
        std::mem::take(&mut self.record())
    }
}
