//! The `sql` command, which runs read-only SQLite queries over the tables in documents. A relation is loaded only when
//! a query names it.

mod relation;

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::Ordering;

use jineng_documents::Syntax;
use jineng_text::{clip, counted};
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};

use self::relation::{ORIGIN_COLUMNS, Relation, identifier};
use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::limits::MAX_DOCUMENT;
use crate::vfs::node::VfsNode;

/// The name of the relation that combines every table of every file.
const ALL_TABLES: &str = "t";
const MAX_VALUE_BYTES: i32 = 1 << 20;
/// The most values in a relation or a result.
const MAX_CELLS: usize = 10_000_000;

/// Query the tables in Markdown, CSV, TSV, xlsx and docx files with SQLite
///
/// FROM takes a file's name without its extension (all such files together), a quoted path, or t for every table.
/// Each row also has the columns file, heading, caption and line. 11,964 and $5 are numbers, and - is NULL.
#[derive(clap::Parser)]
#[command(override_usage = "sql ['QUERY'] [PATH]...")]
struct SqlOptions {
    /// Show the relations and their columns, as with no query
    #[arg(long)]
    schema: bool,
    /// A query, then the files or folders to read [default: the current folder]
    words: Vec<String>,
}

/// Files, each with the name to display for it.
type NamedFiles = [(String, VfsNode)];

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let SqlOptions { schema, mut words } = call.parse_options(None)?;
    words.retain(|word| !matches!(word.as_str(), ".schema" | ".tables"));
    let query =
        words.iter().position(|word| !schema && call.find(word).is_err() && word.trim().contains(char::is_whitespace));
    let query = query.map(|at| words.remove(at));
    let mut files = call.files_below(&words)?;
    files.retain(|(_, file)| Syntax::of(&file.path) != Syntax::Other);
    match query {
        Some(query) => QueryDatabase::new(call).map_err(|error| error.to_string())?.run_query(call, &query, &files),
        None => print_schema(call, &files),
    }
}

fn stem(file: &VfsNode) -> &str {
    file.name().rsplit_once('.').map_or(file.name(), |(stem, _)| stem)
}

fn print_schema(call: &mut CommandCall, files: &NamedFiles) -> CommandResult {
    let mut groups = BTreeMap::<&str, Vec<_>>::new();
    files.iter().for_each(|file| groups.entry(stem(&file.1)).or_default().push(file));
    for (name, group) in groups {
        let relation = load_relation(call, &group)?;
        let source =
            if let [(display_name, _)] = &group[..] { display_name.clone() } else { counted(relation.files, "file") };
        if !relation.rows.is_empty() {
            writeln!(
                call.out,
                "{} ({source}, {}): {}",
                identifier(name),
                counted(relation.rows.len(), "row"),
                relation.describe()
            )?;
        }
    }
    writeln!(call.out, "{ALL_TABLES}: all of these together. Every row also has {}.", ORIGIN_COLUMNS.join(", "))?;
    Ok(0)
}

fn load_relation(call: &mut CommandCall, files: &[&(String, VfsNode)]) -> Result<Relation, CommandError> {
    let mut relation = Relation::new();
    for (display_name, file) in files {
        call.check_stopped()?;
        match call.vfs().read_document(file, MAX_DOCUMENT) {
            Ok(document) => {
                let rows: usize = document.tables.iter().map(|table| table.rows.len()).sum();
                let columns: usize = document.tables.iter().map(|table| table.header.cells.len()).max().unwrap_or(0);
                if (relation.rows.len() + rows) * relation.columns.len().max(columns) > MAX_CELLS {
                    return Err(CommandError::Limit(format!(
                        "the tables have over {MAX_CELLS} cells; name fewer files, or use awk"
                    )));
                }
                relation.add(display_name, &document);
            }
            Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => {
                return Err(CommandError::Limit(format!("{display_name}: {error}")));
            }
            Err(error) => call.print_io_error(display_name, &error),
        }
    }
    Ok(relation)
}

struct QueryDatabase {
    connection: Connection,
    /// The columns that have been loaded, each with the unit that was removed from its values, such as `%`.
    columns: Vec<(String, Option<String>)>,
}

impl QueryDatabase {
    fn new(call: &CommandCall) -> rusqlite::Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        let stopped = call.stopped.clone();
        // By default, SQLite would silently treat a misspelt "column" in double quotes as a string.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
        connection.progress_handler(10_000, Some(move || stopped.load(Ordering::Relaxed)))?;
        Ok(Self { connection, columns: Vec::new() })
    }

    /// Runs a query and prints its rows. Each time SQLite reports a missing table, that relation is loaded and the
    /// query is prepared again.
    fn run_query(mut self, call: &mut CommandCall, query: &str, files: &NamedFiles) -> CommandResult {
        let mut loaded = Vec::new();
        loop {
            let only_reads = |context: AuthContext<'_>| match context.action {
                AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } | AuthAction::Recursive => {
                    Authorization::Allow
                }
                _ => Authorization::Deny,
            };
            self.connection.authorizer(Some(only_reads)).map_err(|error| error.to_string())?;
            let message = match self.connection.prepare(query) {
                Ok(statement) if statement.readonly() => return self.print(call, statement, query.contains('*')),
                Ok(_) => "not authorized".into(),
                Err(rusqlite::Error::SqlInputError { msg, .. }) => msg,
                Err(error) => error.to_string(),
            };
            match message.strip_prefix("no such table: ").filter(|name| !loaded.contains(&name.to_string())) {
                Some(name) => loaded.push(self.create(call, name, files)?),
                None => return Err(self.add_hint(&message).into()),
            }
        }
    }

    /// Loads the relation that a query names, and returns that name.
    fn create(&mut self, call: &mut CommandCall, name: &str, files: &NamedFiles) -> Result<String, CommandError> {
        let by_path =
            call.find(name).is_ok().then(|| call.files_below(&[name.to_owned()])).transpose()?.unwrap_or_default();
        let is_named = |(_, file): &&(String, VfsNode)| {
            [stem(file), file.name(), ALL_TABLES].iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        let mut named: Vec<_> = files.iter().filter(is_named).collect();
        if named.is_empty() {
            named.extend(by_path.iter().filter(|(_, file)| Syntax::of(&file.path) != Syntax::Other));
        }
        let relation = load_relation(call, &named)?;
        if relation.columns.len() == ORIGIN_COLUMNS.len() {
            return Err(format!("no such table: {name}; `sql` with no query lists them").into());
        }
        let unguarded = self.connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>);
        unguarded
            .and_then(|()| relation.create(&self.connection, name))
            .map_err(|error| format!("{}; name fewer files", clip(&error.to_string(), 60)))?;
        self.columns.extend(relation.columns.into_iter().map(|column| (column.name, column.unit)));
        Ok(name.to_owned())
    }

    /// Returns an error message from SQLite, followed by advice on how to fix the query.
    fn add_hint(&self, message: &str) -> String {
        let columns: Vec<String> = self.columns.iter().map(|(name, _)| identifier(name)).collect();
        let hint = match message {
            _ if message.contains("authoriz") => "only SELECT is allowed".into(),
            _ if message.starts_with("no such column") => {
                format!("text goes in 'single quotes'; the columns are {}", clip(&columns.join(" "), 400))
            }
            _ => "put a name that starts with a digit or has a space in \"double quotes\" or [brackets]".into(),
        };
        format!("{message}; {hint}")
    }

    /// Runs a statement and prints its rows.
    ///
    /// `SELECT *` over many different tables returns many columns that the selected rows do not have.
    /// `drop_empty_columns` leaves those out.
    fn print(&self, call: &mut CommandCall, mut statement: Statement<'_>, drop_empty_columns: bool) -> CommandResult {
        let label = |name: &str| match self.columns.iter().find(|(known, _)| known == name) {
            Some((_, Some(unit))) => format!("{name}({unit})"),
            _ => name.to_owned(),
        };
        let mut table = vec![statement.column_names().map(label).collect::<Vec<_>>()];
        let width = table[0].len();
        let mut rows = statement.raw_query();
        let mut size = 0;
        while let Some(row) = rows
            .next()
            .map_err(|error| call.check_stopped().map_or_else(CommandError::from, |()| error.to_string().into()))?
        {
            let cells: Vec<String> =
                (0..width).map(|at| row.get_ref(at).map(format_value).unwrap_or_default()).collect();
            size += cells.iter().map(|cell| cell.len() + size_of::<String>()).sum::<usize>();
            if size > MAX_DOCUMENT {
                return Err(CommandError::Limit(format!("the result is over {} MiB; add a LIMIT", MAX_DOCUMENT >> 20)));
            }
            table.push(cells);
        }
        if table.len() == 1 {
            call.print_error("no rows");
            return Ok(0);
        }
        let is_used = |at: &usize| {
            !drop_empty_columns
                || table[1..].iter().any(|row| !row[*at].is_empty())
                || !self.columns.iter().any(|(name, _)| label(name) == table[0][*at])
        };
        let shown_columns: Vec<usize> = (0..width).filter(is_used).collect();
        for row in &table {
            writeln!(call.out, "{}", shown_columns.iter().map(|&at| row[at].as_str()).collect::<Vec<_>>().join("|"))?;
        }
        Ok(0)
    }
}

fn format_value(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format!("{number:.14e}").parse().unwrap_or(number).to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            String::from_utf8_lossy(bytes).replace('|', "\\|").replace('\n', " ")
        }
    }
}
