//! Records what happened while one command line ran, apart from its output.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// The most notes that are printed for one command line.
const MAX_NOTES: usize = 6;
/// The most unread files that are printed with the reason, and the most that are named after those.
const MAX_EXPLAINED: usize = 3;
const MAX_NAMED: usize = 10;

/// The record of the current command line. The threads of all its commands write to it.
#[derive(Debug, Default)]
pub(crate) struct Journal(Mutex<JournalRecord>);

#[derive(Debug, Default)]
pub(crate) struct JournalRecord {
    /// The files whose lines may appear in the output.
    pub sources: BTreeSet<String>,
    /// The files that `search`, `section` and `sql` have answered from. Their output needs no labels.
    pub consulted: BTreeSet<String>,
    /// Warnings that the user must see even if the command's standard error was discarded.
    pub notes: Vec<String>,
    /// The files that could not be read in full, each with the rest of a sentence that says why.
    pub unread: BTreeMap<String, String>,
    /// When the command line started.
    pub started: Option<Instant>,
    /// The first limit that a command reached. If there is one, the output cannot be trusted to be complete.
    pub limit: Option<String>,
    /// The files that `cat` printed. Each has the name as it was typed, the absolute path, and the bytes printed.
    pub printed_whole: Vec<(String, String, u64)>,
}

impl JournalRecord {
    /// Returns the warnings to print after the command line's own output.
    pub fn messages(&self) -> Vec<String> {
        let mut messages: Vec<String> = self.notes.iter().take(MAX_NOTES).cloned().collect();
        if let Some(more @ 1..) = self.notes.len().checked_sub(MAX_NOTES) {
            messages.push(format!("and {more} more similar notes"));
        }
        messages.extend(self.unread.iter().take(MAX_EXPLAINED).map(|(path, cause)| format!("{path} {cause}")));
        let named: Vec<&str> = self.unread.keys().skip(MAX_EXPLAINED).take(MAX_NAMED).map(String::as_str).collect();
        if !named.is_empty() {
            let more = match self.unread.len() - MAX_EXPLAINED - named.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            messages.push(format!("also not read in full: {}{more}; `inventory` says why", named.join(", ")));
        }
        messages
    }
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
        let notes = &mut self.record().notes;
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Records that a file was not read in full. `cause` continues a sentence that starts with the file's path.
    pub fn add_unread(&self, path: &str, cause: &str) {
        self.record().unread.insert(path.to_owned(), cause.to_owned());
    }

    pub fn report_limit(&self, message: &str) {
        self.record().limit.get_or_insert_with(|| message.trim().to_owned());
    }

    /// Returns the record, and starts an empty one.
    pub fn take(&self) -> JournalRecord {
        std::mem::take(&mut self.record())
    }
}
