//! The `sql` command, which runs read-only SQLite queries over the tables in documents.
//!
//! `session` prepares the query, and loads each `relation` that it names from `crate::tables`. `output` prints the
//! result, and `warnings` says what could make it wrong.

mod output;
mod query;
mod relation;
mod session;
mod warnings;

use self::query::QueryText;
use self::session::{QueryFailure, SqlSession};
use crate::invocation::call::CommandCall;
use crate::invocation::error::CommandResult;
use crate::tables::store::{RESERVED_PREFIX, TableStore};

/// Query the tables in all documents with SQLite
///
/// FROM takes a file's name without its extension (all such files together), a quoted path, or t for every table.
/// Each row also has the columns file, heading, caption and line and, if you name them, place (its page or sheet) and
/// is_total. 11,964 and $5 and 1.5万 are numbers, and - is NULL. Read the notes that follow a result.
#[derive(clap::Parser)]
#[command(override_usage = "sql ['QUERY'] [PATH]...")]
struct SqlOptions {
    /// Show the relations and their columns, as with no query
    #[arg(long)]
    schema: bool,
    /// A query, then the files or folders to read [default: the current folder]
    words: Vec<String>,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let SqlOptions { schema, mut words } = call.parse_options(None)?;
    words.retain(|word| !matches!(word.as_str(), ".schema" | ".tables"));
    let query =
        words.iter().position(|word| !schema && call.find(word).is_err() && word.trim().contains(char::is_whitespace));
    let query = query.map(|at| words.remove(at));
    let query = query.as_deref().map(QueryText::new);
    let mut files = call.files_below(&words)?;
    files.retain(|(_, file)| call.vfs().is_document(file));
    let folders = call.folders_among(&words);
    // The store may hold files that this command does not name. A query that could name its tables gets a private one.
    let may_share = query.as_ref().is_none_or(|query| !query.contains(RESERVED_PREFIX) && !query.contains("sqlite_"));
    let shared = call.resources().index_folder.clone().filter(|_| may_share);
    let attempt = |call: &mut CommandCall, store: rusqlite::Result<TableStore>| {
        SqlSession::new(store?, &files, &folders).run(call, query.as_ref())
    };
    let outcome = match shared.map(|folder| attempt(call, TableStore::open(&folder))) {
        // The cache is only a cache. If it is damaged, busy or read-only, the files are read again.
        None | Some(Err(QueryFailure::Store(_))) => attempt(call, TableStore::in_memory()),
        Some(outcome) => outcome,
    };
    outcome.map(|()| 0).map_err(|failure| match failure {
        QueryFailure::Store(error) => error.to_string().into(),
        QueryFailure::Command(error) => error,
    })
}
