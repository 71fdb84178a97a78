//! Runs one query against a store. A relation is loaded only when the query names it.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::Ordering;

use jineng_text::{clip, counted};
use rusqlite::ErrorCode;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rustc_hash::FxHashMap;

use super::output::{KnownColumn, ResultRows};
use super::query::QueryText;
use super::relation::{ORIGIN_COLUMNS, Relation, identifier};
use super::warnings::warnings;
use crate::invocation::call::CommandCall;
use crate::invocation::error::CommandError;
use crate::limits::MAX_DOCUMENT;
use crate::tables::store::{FileProfile, MAX_COLUMNS, TableStore};
use crate::vfs::node::VfsNode;

/// The name of the relation that combines every table of every file.
const ALL_TABLES: &str = "t";
/// The longest value that a query may make, in bytes.
const MAX_VALUE_BYTES: i32 = 1 << 20;
/// The most values that are copied for one relation. The empty cells of columns that a table lacks count for little.
const MAX_CELLS: usize = 10_000_000;
const EMPTY_CELLS_PER_VALUE: usize = 20;

/// A file, with the name to display for it.
type NamedFile = (String, VfsNode);

pub(super) enum QueryFailure {
    /// The store cannot be used. Another one may work.
    Store(rusqlite::Error),
    Command(CommandError),
}

impl From<rusqlite::Error> for QueryFailure {
    fn from(error: rusqlite::Error) -> Self {
        Self::Store(error)
    }
}

impl From<CommandError> for QueryFailure {
    fn from(error: CommandError) -> Self {
        Self::Command(error)
    }
}

impl From<std::io::Error> for QueryFailure {
    fn from(error: std::io::Error) -> Self {
        Self::Command(error.into())
    }
}

pub(super) struct SqlSession<'a> {
    store: TableStore,
    files: &'a [NamedFile],
    /// The folders that `files` lists completely.
    folders: &'a [String],
    /// The version of each file that has been stored, by its path.
    versions: FxHashMap<String, u64>,
}

/// What the relations of a query have in common.
#[derive(Default)]
struct LoadedRelations {
    columns: Vec<KnownColumn>,
    warnings: Vec<String>,
}

impl<'a> SqlSession<'a> {
    pub fn new(store: TableStore, files: &'a [NamedFile], folders: &'a [String]) -> Self {
        Self { store, files, folders, versions: FxHashMap::default() }
    }

    /// Prints the result of a query, or the schema if there is none.
    pub fn run(mut self, call: &mut CommandCall, query: Option<&QueryText<'_>>) -> Result<(), QueryFailure> {
        let existing = self.files.iter().map(|(_, file)| file.path.as_str()).collect();
        let outcome =
            self.store.remove_deleted(self.folders, &existing).map_err(QueryFailure::from).and_then(|()| match query {
                Some(query) => self.run_query(call, query),
                None => self.print_schema(call),
            });
        if let Err(QueryFailure::Store(error)) = &outcome {
            call.check_stopped()?;
            self.store.discard_if_damaged(error);
        }
        outcome
    }

    /// Stores the tables of some files, unless they are stored already.
    fn update(&mut self, call: &CommandCall, files: &[NamedFile]) -> Result<(), QueryFailure> {
        let new: Vec<&VfsNode> =
            files.iter().map(|(_, file)| file).filter(|file| !self.versions.contains_key(&file.path)).collect();
        let versioned: Vec<(&VfsNode, u64)> = new.iter().copied().zip(call.vfs().versions(&new)).collect();
        self.store.update(call.vfs(), &versioned, &|| call.check_stopped().is_err())?;
        self.versions.extend(versioned.into_iter().map(|(file, version)| (file.path.clone(), version)));
        Ok(call.check_stopped()?)
    }

    /// Returns the profiles of stored files, and names those that could not be read in full.
    fn profiles<'f>(
        &self,
        call: &CommandCall,
        files: impl IntoIterator<Item = &'f NamedFile>,
    ) -> Result<Vec<(&'f str, FileProfile)>, QueryFailure> {
        let mut profiles = Vec::new();
        for (name, file) in files {
            let profile = self.store.profile(&file.path, self.versions[&file.path])?;
            match &profile.unread {
                Some(cause) if profile.is_over_limit => {
                    return Err(CommandError::Limit(format!("{name} {cause}")).into());
                }
                Some(cause) => call.vfs().journal.add_unread(&file.path, cause),
                None => {}
            }
            profiles.push((name.as_str(), profile));
        }
        Ok(profiles)
    }

    fn print_schema(&mut self, call: &mut CommandCall) -> Result<(), QueryFailure> {
        self.update(call, self.files)?;
        let mut groups = BTreeMap::<&str, Vec<&NamedFile>>::new();
        self.files.iter().for_each(|file| groups.entry(stem(&file.1)).or_default().push(file));
        let mut schema = String::new();
        for (name, group) in groups {
            let profiles = self.profiles(call, group)?;
            let relation = Relation::new(&profiles);
            let source =
                if let [(file, _)] = &profiles[..] { (*file).to_owned() } else { counted(profiles.len(), "file") };
            if relation.rows() > 0 {
                schema += &format!(
                    "{} ({source}, {}): {}\n",
                    identifier(name),
                    counted(relation.rows(), "row"),
                    relation.describe()
                );
            }
        }
        Ok(writeln!(
            call.out,
            "{schema}{ALL_TABLES}: all of these together. Every row also has {}.",
            ORIGIN_COLUMNS.join(", ")
        )?)
    }

    /// Runs a query and prints its rows. Each time SQLite reports a missing table, that relation is loaded and the
    /// query is prepared again.
    fn run_query(&mut self, call: &mut CommandCall, query: &QueryText<'_>) -> Result<(), QueryFailure> {
        let stopped = call.stopped.clone();
        // By default, SQLite would silently treat a misspelt "column" in double quotes as a string.
        self.store.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        self.store.connection.progress_handler(10_000, Some(move || stopped.load(Ordering::Relaxed)))?;
        let mut named = Vec::<(String, Vec<NamedFile>)>::new();
        loop {
            // The relations and the query must see the store as it was at one moment, so they share a transaction.
            self.store.connection.execute_batch("BEGIN")?;
            let loaded = self.create_relations(call, &named, query)?;
            let message = match self.fetch(query)? {
                Ok(rows) => return print(call, rows, loaded, query),
                Err(message) => message,
            };
            call.check_stopped()?;
            let Some(name) =
                message.strip_prefix("no such table: ").filter(|name| named.iter().all(|(known, _)| known != name))
            else {
                return Err(CommandError::from(add_hint(&message, &loaded.columns)).into());
            };
            self.store.connection.execute_batch("ROLLBACK")?;
            let files = self.files_named(call, name)?;
            self.update(call, &files)?;
            named.push((name.to_owned(), files));
        }
    }

    /// Returns the files that make up the relation with this name.
    fn files_named(&self, call: &CommandCall, name: &str) -> Result<Vec<NamedFile>, CommandError> {
        let is_named = |(_, file): &&NamedFile| {
            [stem(file), file.name(), ALL_TABLES].iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        let mut named: Vec<NamedFile> = self.files.iter().filter(is_named).cloned().collect();
        if named.is_empty() && call.find(name).is_ok() {
            named = call.files_below(&[name.to_owned()])?;
            named.retain(|(_, file)| call.vfs().is_document(file));
        }
        Ok(named)
    }

    fn create_relations(
        &self,
        call: &CommandCall,
        named: &[(String, Vec<NamedFile>)],
        query: &QueryText<'_>,
    ) -> Result<LoadedRelations, QueryFailure> {
        let mut loaded = LoadedRelations::default();
        for (number, (name, files)) in named.iter().enumerate() {
            let profiles = self.profiles(call, files)?;
            let relation = Relation::new(&profiles);
            if relation.columns.is_empty() {
                return Err(CommandError::from(format!("no such table: {name}; `sql` with no query lists them")).into());
            }
            check_size(&relation, query)?;
            relation.create(&self.store.connection, name, number, query)?;
            loaded.warnings.extend(warnings(&relation, query));
            let used = relation.files_used(query);
            let consulted = files.iter().filter(|(name, _)| used.contains(name.as_str()));
            call.vfs().journal.record().consulted.extend(consulted.map(|(_, file)| file.path.clone()));
            loaded.columns.extend(ORIGIN_COLUMNS.map(|name| KnownColumn { name: name.into(), unit: None }));
            for column in &relation.columns {
                let mut unit = if let [only] = column.units()[..] { Some(only.to_owned()) } else { None };
                // A union puts the columns of several relations under one name.
                for known in loaded.columns.iter_mut().filter(|known| number > 0 && known.name == column.name) {
                    if let Some((one, other)) = known
                        .unit
                        .as_ref()
                        .zip(unit.as_ref())
                        .filter(|(one, other)| one != other && query.mentions(&column.name))
                    {
                        loaded.warnings.push(format!(
                            "{} mixes the units {one} {other}, which are not converted",
                            identifier(&column.name)
                        ));
                    }
                    if known.unit != unit {
                        known.unit = None;
                        unit = None;
                    }
                }
                loaded.columns.push(KnownColumn { name: column.name.clone(), unit });
            }
        }
        Ok(loaded)
    }

    /// Runs the user's query, which may only read. The inner error is SQLite's message about the query itself.
    fn fetch(&mut self, query: &QueryText<'_>) -> Result<Result<ResultRows, String>, QueryFailure> {
        let only_reads = |context: AuthContext<'_>| match context.action {
            AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } | AuthAction::Recursive => {
                Authorization::Allow
            }
            _ => Authorization::Deny,
        };
        let connection = &mut self.store.connection;
        connection.authorizer(Some(only_reads))?;
        let own_limit = connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
        let fetched = connection.prepare(query.original).and_then(|statement| match statement.readonly() {
            true => ResultRows::fetch(statement).map(Some),
            false => Ok(None),
        });
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, own_limit)?;
        connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
        let store_failures =
            [ErrorCode::DatabaseCorrupt, ErrorCode::NotADatabase, ErrorCode::SystemIoFailure, ErrorCode::DatabaseBusy];
        match fetched {
            Ok(Some(Some(rows))) => Ok(Ok(rows)),
            Ok(Some(None)) => {
                Err(CommandError::Limit(format!("the result is over {} MiB; add a LIMIT", MAX_DOCUMENT >> 20)).into())
            }
            Ok(None) => Ok(Err("not authorized".into())),
            Err(error) if error.sqlite_error_code().is_some_and(|code| store_failures.contains(&code)) => {
                Err(error.into())
            }
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::TooBig) => Err(CommandError::Limit(format!(
                "a value is over {} MiB; leave out its column, join fewer values, or use awk",
                MAX_VALUE_BYTES >> 20
            ))
            .into()),
            Err(rusqlite::Error::SqlInputError { msg, .. }) => Ok(Err(msg)),
            Err(error) => Ok(Err(error.to_string())),
        }
    }
}

fn stem(file: &VfsNode) -> &str {
    file.name().rsplit_once('.').map_or(file.name(), |(stem, _)| stem)
}

fn check_size(relation: &Relation<'_>, query: &QueryText<'_>) -> Result<(), CommandError> {
    let columns = relation.used_columns(query);
    if columns.len() > MAX_COLUMNS {
        return Err(CommandError::Limit(format!(
            "the tables have over {MAX_COLUMNS} different columns; name some instead of *, or name fewer files"
        )));
    }
    let filled: usize =
        columns.iter().flat_map(|column| &column.sources).map(|(table, ..)| relation.tables[*table].1.rows).sum();
    let cells = filled + relation.rows() * (ORIGIN_COLUMNS.len() + columns.len() / EMPTY_CELLS_PER_VALUE);
    if cells > MAX_CELLS && !relation.can_be_view(query) {
        return Err(CommandError::Limit(format!(
            "the query needs over {MAX_CELLS} cells; name fewer files or columns, or use awk"
        )));
    }
    Ok(())
}

fn print(
    call: &mut CommandCall,
    rows: ResultRows,
    loaded: LoadedRelations,
    query: &QueryText<'_>,
) -> Result<(), QueryFailure> {
    match rows.is_empty() {
        true => call.print_error("no rows"),
        false => rows.print(&loaded.columns, query.contains("*"), &mut call.out)?,
    }
    loaded.warnings.into_iter().for_each(|warning| call.vfs().journal.add_note(warning));
    Ok(())
}

/// Returns an error message from SQLite, followed by advice on how to fix the query.
fn add_hint(message: &str, columns: &[KnownColumn]) -> String {
    let columns: Vec<String> = columns.iter().map(|column| identifier(&column.name)).collect();
    let hint = match message {
        _ if message.contains("authoriz") || message.starts_with("cannot ") => "only SELECT is allowed".into(),
        _ if message.starts_with("no such column") => {
            format!("text goes in 'single quotes'; the columns are {}", clip(&columns.join(" "), 400))
        }
        _ if ["syntax error", "unrecognized token", "incomplete"].iter().any(|words| message.contains(words)) => {
            "put a name that starts with a digit or has a space in \"double quotes\" or [brackets]".into()
        }
        _ => return message.to_owned(),
    };
    format!("{message}; {hint}")
}
