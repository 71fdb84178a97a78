//! What happened beside the output while one command line ran.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug, Default)]
pub(crate) struct Journal(Mutex<JournalRecord>);

#[derive(Debug, Default)]
pub(crate) struct JournalRecord {
    /// Files whose lines may be in the output.
    pub sources: BTreeSet<String>,
    /// Things that the reader must know even if the command's own errors were discarded.
    pub notes: BTreeSet<String>,
    /// A limit that some command ran into, which makes any answer doubtful.
    pub limit: Option<String>,
    /// What `cat` printed: each file as it was named, its absolute path, and its size in bytes.
    pub printed_whole: Vec<(String, String, u64)>,
}

impl Journal {
    pub fn record(&self) -> MutexGuard<'_, JournalRecord> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn source(&self, path: &str) {
        let sources = &mut self.record().sources;
        if !sources.contains(path) {
            sources.insert(path.to_owned());
        }
    }

    pub fn note(&self, note: String) {
        self.record().notes.insert(note);
    }

    pub fn limit(&self, message: &str) {
        self.record().limit.get_or_insert_with(|| message.trim().to_owned());
    }

    pub fn take(&self) -> JournalRecord {
        std::mem::take(&mut self.record())
    }
}
