//! `sql`: read-only SQLite over the tables in documents. A relation is loaded when a query first names it.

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

use self::relation::{ORIGIN, Relation, identifier};
use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::limits::MAX_DOCUMENT;
use crate::vfs::node::VfsNode;

/// The relation of every table in every file.
const EVERYTHING: &str = "t";
const MAX_VALUE: i32 = 1 << 20;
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

type NamedFiles = [(String, VfsNode)];

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let SqlOptions { schema, mut words } = call.options(None)?;
    words.retain(|word| !matches!(word.as_str(), ".schema" | ".tables"));
    let query =
        words.iter().position(|word| !schema && call.find(word).is_err() && word.trim().contains(char::is_whitespace));
    let query = query.map(|at| words.remove(at));
    let mut files = call.files_below(&words)?;
    files.retain(|(_, file)| Syntax::of(&file.path) != Syntax::Other);
    match query {
        Some(query) => QueryDatabase::new(call).map_err(|error| error.to_string())?.answer(call, &query, &files),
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
        let relation = load(call, &group)?;
        let source = if let [(shown, _)] = &group[..] { shown.clone() } else { counted(relation.files, "file") };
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
    writeln!(call.out, "{EVERYTHING}: all of these together. Every row also has {}.", ORIGIN.join(", "))?;
    Ok(0)
}

fn load(call: &mut CommandCall, files: &[&(String, VfsNode)]) -> Result<Relation, CommandError> {
    let mut relation = Relation::new();
    for (shown, file) in files {
        call.check()?;
        match call.vfs().read_document(file, MAX_DOCUMENT) {
            Ok(document) => {
                let rows: usize = document.tables.iter().map(|table| table.rows.len()).sum();
                let columns: usize = document.tables.iter().map(|table| table.header.cells.len()).max().unwrap_or(0);
                if (relation.rows.len() + rows) * relation.columns.len().max(columns) > MAX_CELLS {
                    return Err(CommandError::Limit(format!(
                        "the tables have over {MAX_CELLS} cells; name fewer files, or use awk"
                    )));
                }
                relation.add(shown, &document);
            }
            Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => {
                return Err(CommandError::Limit(format!("{shown}: {error}")));
            }
            Err(error) => call.complain_of(shown, &error),
        }
    }
    Ok(relation)
}

struct QueryDatabase {
    connection: Connection,
    /// The columns loaded so far, with the unit that each lost.
    columns: Vec<(String, Option<String>)>,
}

impl QueryDatabase {
    fn new(call: &CommandCall) -> rusqlite::Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        let stopped = call.stopped.clone();
        // Otherwise a misspelt "column" would quietly be a text.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE)?;
        connection.progress_handler(10_000, Some(move || stopped.load(Ordering::Relaxed)))?;
        Ok(Self { connection, columns: Vec::new() })
    }

    fn answer(mut self, call: &mut CommandCall, query: &str, files: &NamedFiles) -> CommandResult {
        let mut loaded = Vec::new();
        loop {
            let only_reads = |context: AuthContext<'_>| match context.action {
                AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } | AuthAction::Recursive => {
                    Authorization::Allow
                }
                _ => Authorization::Deny,
            };
            self.connection.authorizer(Some(only_reads)).map_err(|error| error.to_string())?;
            let complaint = match self.connection.prepare(query) {
                Ok(statement) if statement.readonly() => return self.print(call, statement, query.contains('*')),
                Ok(_) => "not authorized".into(),
                Err(rusqlite::Error::SqlInputError { msg, .. }) => msg,
                Err(error) => error.to_string(),
            };
            match complaint.strip_prefix("no such table: ").filter(|name| !loaded.contains(&name.to_string())) {
                Some(name) => loaded.push(self.create(call, name, files)?),
                None => return Err(self.explain(&complaint).into()),
            }
        }
    }

    /// Loads the relation that a query names, and returns that name.
    fn create(&mut self, call: &mut CommandCall, name: &str, files: &NamedFiles) -> Result<String, CommandError> {
        let by_path =
            call.find(name).is_ok().then(|| call.files_below(&[name.to_owned()])).transpose()?.unwrap_or_default();
        let is_named = |(_, file): &&(String, VfsNode)| {
            [stem(file), file.name(), EVERYTHING].iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        let mut named: Vec<_> = files.iter().filter(is_named).collect();
        if named.is_empty() {
            named.extend(by_path.iter().filter(|(_, file)| Syntax::of(&file.path) != Syntax::Other));
        }
        let relation = load(call, &named)?;
        if relation.columns.len() == ORIGIN.len() {
            return Err(format!("no such table: {name}; `sql` with no query lists them").into());
        }
        let unguarded = self.connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>);
        unguarded
            .and_then(|()| relation.create(&self.connection, name))
            .map_err(|error| format!("{}; name fewer files", clip(&error.to_string(), 60)))?;
        self.columns.extend(relation.columns.into_iter().map(|column| (column.name, column.unit)));
        Ok(name.to_owned())
    }

    fn explain(&self, complaint: &str) -> String {
        let columns: Vec<String> = self.columns.iter().map(|(name, _)| identifier(name)).collect();
        let hint = match complaint {
            _ if complaint.contains("authoriz") => "only SELECT is allowed".into(),
            _ if complaint.starts_with("no such column") => {
                format!("text goes in 'single quotes'; the columns are {}", clip(&columns.join(" "), 400))
            }
            _ => "put a name that starts with a digit or has a space in \"double quotes\" or [brackets]".into(),
        };
        format!("{complaint}; {hint}")
    }

    /// `*` over a union brings many columns that these rows lack, so `drops_empty` leaves those out.
    fn print(&self, call: &mut CommandCall, mut statement: Statement<'_>, drops_empty: bool) -> CommandResult {
        let label = |name: &str| match self.columns.iter().find(|(known, _)| known == name) {
            Some((_, Some(unit))) => format!("{name}({unit})"),
            _ => name.to_owned(),
        };
        let mut table = vec![statement.column_names().map(label).collect::<Vec<_>>()];
        let width = table[0].len();
        let mut rows = statement.raw_query();
        let mut size = 0;
        while let Some(row) =
            rows.next().map_err(|error| call.check().map_or_else(CommandError::from, |()| error.to_string().into()))?
        {
            let cells: Vec<String> = (0..width).map(|at| row.get_ref(at).map(show).unwrap_or_default()).collect();
            size += cells.iter().map(|cell| cell.len() + size_of::<String>()).sum::<usize>();
            if size > MAX_DOCUMENT {
                return Err(CommandError::Limit(format!("the result is over {} MiB; add a LIMIT", MAX_DOCUMENT >> 20)));
            }
            table.push(cells);
        }
        if table.len() == 1 {
            call.complain("no rows");
            return Ok(0);
        }
        let is_used = |at: &usize| {
            !drops_empty
                || table[1..].iter().any(|row| !row[*at].is_empty())
                || !self.columns.iter().any(|(name, _)| label(name) == table[0][*at])
        };
        let kept: Vec<usize> = (0..width).filter(is_used).collect();
        for row in &table {
            writeln!(call.out, "{}", kept.iter().map(|&at| row[at].as_str()).collect::<Vec<_>>().join("|"))?;
        }
        Ok(0)
    }
}

fn show(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format!("{number:.14e}").parse().unwrap_or(number).to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            String::from_utf8_lossy(bytes).replace('|', "\\|").replace('\n', " ")
        }
    }
}
