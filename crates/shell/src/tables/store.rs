//! Keeps the rows of every file's tables in one SQLite database.
//!
//! Tables of the same width share one SQL table, in which each has a range of row ids. The names of their columns are
//! in the file's profile, so tables with different headers cost nothing extra.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jineng_documents::{CODE_VERSION, Document, Table};
use rayon::prelude::*;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::profile::{ColumnReader, TableProfile};
use crate::index::folder;
use crate::limits::MAX_DOCUMENT;
use crate::vfs::content::unread_cause;
use crate::vfs::filesystem::Vfs;
use crate::vfs::node::VfsNode;

/// How the name of every table in the store starts. A query may not contain it.
pub(crate) const RESERVED_PREFIX: &str = "jineng_";
/// The most columns in a table or a relation. SQLite allows 2,000, and a few are needed for a row's origin.
pub(crate) const MAX_COLUMNS: usize = 1_990;
/// How many files are read at the same time and stored in one transaction.
const WAVE_FILES: usize = 128;
const WAVE_BYTES: u64 = 4 << 20;
/// How long to wait for another process that is writing, before a private store is used instead.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

/// What is stored about a file besides its rows.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct FileProfile {
    pub tables: Vec<TableProfile>,
    /// The line on which each page, sheet or slide starts, and its name.
    pub places: Vec<(usize, String)>,
    /// Why the file was not read in full, as the words that follow its path.
    pub unread: Option<String>,
    /// Whether the reason is that the file is too large, which makes any query over it incomplete.
    pub is_over_limit: bool,
}

pub(crate) struct TableStore {
    pub connection: Connection,
    /// The database file. It is `None` for a store in memory.
    path: Option<PathBuf>,
}

/// Returns the name of the SQL table that holds the rows of tables with this many columns.
pub(crate) fn rows_table(width: usize) -> String {
    format!("{RESERVED_PREFIX}rows_{width}")
}

impl TableStore {
    /// Opens the store in a cache folder. A damaged one is removed, so that the next attempt starts afresh.
    pub fn open(index_folder: &Path) -> rusqlite::Result<Self> {
        let version = [CODE_VERSION, include_str!("profile.rs"), include_str!("store.rs")];
        let folder = folder::prepare(index_folder, "tables", &version)
            .map_err(|_| rusqlite::Error::InvalidPath(index_folder.into()))?;
        let path = folder.join("tables.sqlite");
        let store = Self { connection: Connection::open(&path)?, path: Some(path) };
        store.connection.busy_timeout(BUSY_TIMEOUT)?;
        store
            .initialise("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            .inspect_err(|error| store.discard_if_damaged(error))?;
        Ok(store)
    }

    pub fn in_memory() -> rusqlite::Result<Self> {
        let store = Self { connection: Connection::open_in_memory()?, path: None };
        store.initialise("")?;
        Ok(store)
    }

    fn initialise(&self, settings: &str) -> rusqlite::Result<()> {
        self.connection.execute_batch(&format!(
            "{settings} PRAGMA temp_store = MEMORY;
             CREATE TABLE IF NOT EXISTS jineng_files(path TEXT PRIMARY KEY, version INTEGER, profile TEXT)"
        ))
    }

    pub fn discard_if_damaged(&self, error: &rusqlite::Error) {
        let is_damaged =
            matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
                || matches!(
                    error,
                    rusqlite::Error::FromSqlConversionFailure(..) | rusqlite::Error::InvalidColumnType(..)
                );
        if let Some(folder) = self.path.as_deref().and_then(Path::parent).filter(|_| is_damaged) {
            let _ = std::fs::remove_dir_all(folder);
        }
    }

    /// Stores the tables of each file that is not stored in this version, until `is_stopped`.
    pub fn update(
        &mut self,
        vfs: &Vfs,
        files: &[(&VfsNode, u64)],
        is_stopped: &dyn Fn() -> bool,
    ) -> rusqlite::Result<()> {
        let stored = self.versions()?;
        let changed = files.iter().filter(|(file, version)| stored.get(&file.path) != Some(version));
        let mut changed =
            changed.map(|&(file, version)| (file, version, vfs.stat(file).map_or(0, |stat| stat.size))).peekable();
        while changed.peek().is_some() && !is_stopped() {
            let mut wave = Vec::new();
            let mut bytes = 0;
            while let Some((file, version, size)) = changed.next_if(|_| wave.len() < WAVE_FILES && bytes < WAVE_BYTES) {
                wave.push((file, version));
                bytes += size;
            }
            let loaded: Vec<_> = wave.par_iter().map(|(file, _)| vfs.load_document(file, MAX_DOCUMENT)).collect();
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for ((file, version), loaded) in wave.into_iter().zip(loaded) {
                remove(&transaction, &file.path)?;
                let profile = match loaded {
                    Ok(loaded) => insert_tables(&transaction, &loaded.document, loaded.gap)?,
                    Err(error) => FileProfile {
                        unread: Some(unread_cause(&error)),
                        is_over_limit: error.kind() == ErrorKind::FileTooLarge,
                        ..FileProfile::default()
                    },
                };
                let json = serde_json::to_string(&profile)
                    .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
                transaction.prepare_cached("INSERT INTO jineng_files VALUES(?, ?, ?)")?.execute(params![
                    file.path,
                    version as i64,
                    json
                ])?;
            }
            transaction.commit()?;
        }
        Ok(())
    }

    /// Removes the files below `folders` that are not among `existing`.
    pub fn remove_deleted(&mut self, folders: &[String], existing: &FxHashSet<&str>) -> rusqlite::Result<()> {
        let is_deleted =
            |path: &String| !existing.contains(path.as_str()) && folders.iter().any(|folder| path.starts_with(folder));
        let deleted: Vec<String> = self.versions()?.into_keys().filter(is_deleted).collect();
        if deleted.is_empty() {
            return Ok(());
        }
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        deleted.iter().try_for_each(|path| remove(&transaction, path))?;
        transaction.commit()
    }

    fn versions(&self) -> rusqlite::Result<FxHashMap<String, u64>> {
        let mut statement = self.connection.prepare_cached("SELECT path, version FROM jineng_files")?;
        statement.query_map([], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64)))?.collect()
    }

    /// Returns a file's profile. Fails if the file is not stored in this version, because another process replaced it.
    pub fn profile(&self, path: &str, version: u64) -> rusqlite::Result<FileProfile> {
        let mut statement =
            self.connection.prepare_cached("SELECT profile FROM jineng_files WHERE path = ? AND version = ?")?;
        statement.query_row(params![path, version as i64], parse_profile)
    }
}

fn parse_profile(row: &rusqlite::Row<'_>) -> rusqlite::Result<FileProfile> {
    let damaged = |error: serde_json::Error| {
        rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, error.into())
    };
    serde_json::from_str(&row.get::<_, String>(0)?).map_err(damaged)
}

fn remove(connection: &Connection, path: &str) -> rusqlite::Result<()> {
    let mut statement = connection.prepare_cached("DELETE FROM jineng_files WHERE path = ? RETURNING profile")?;
    for table in statement.query_row([path], parse_profile).optional()?.unwrap_or_default().tables {
        let sql = format!("DELETE FROM {} WHERE rowid >= ?1 AND rowid < ?1 + ?2", rows_table(table.columns.len()));
        connection.execute(&sql, [table.first_row, table.rows as i64])?;
    }
    Ok(())
}

fn insert_tables(connection: &Connection, document: &Document, gap: Option<String>) -> rusqlite::Result<FileProfile> {
    let mut profile = FileProfile { unread: gap, ..FileProfile::default() };
    for table in &document.tables {
        if table.width() > MAX_COLUMNS {
            profile.unread = Some(format!("has a table with over {MAX_COLUMNS} columns; use awk"));
            profile.is_over_limit = true;
        } else {
            profile.tables.push(insert_table(connection, document, table)?);
        }
    }
    if !profile.tables.is_empty() {
        profile.places = document.places.iter().map(|place| (place.line, place.name.clone())).collect();
    }
    Ok(profile)
}

fn insert_table(connection: &Connection, document: &Document, table: &Table) -> rusqlite::Result<TableProfile> {
    let width = table.width();
    let name = rows_table(width);
    // NUMERIC affinity lets `age = '58'` match the number 58.
    let columns: String = (0..width).map(|at| format!("c{at} NUMERIC, ")).collect();
    connection
        .prepare_cached(&format!("CREATE TABLE IF NOT EXISTS {name}({columns}line NUMERIC, is_total NUMERIC)"))?
        .execute([])?;
    let first_row = connection
        .prepare_cached(&format!("SELECT coalesce(max(rowid), 0) + 1 FROM {name}"))?
        .query_row([], |row| row.get(0))?;
    let (mut profile, totals) = TableProfile::new(document, table, first_row);
    let mut readers: Vec<ColumnReader> = (0..width).map(|column| ColumnReader::new(table, column)).collect();
    let mut insert = connection.prepare_cached(&format!("INSERT INTO {name} VALUES({}?, ?)", "?, ".repeat(width)))?;
    for (index, row) in table.rows.iter().enumerate() {
        for (column, reader) in readers.iter_mut().enumerate() {
            insert.raw_bind_parameter(column + 1, reader.read(row.cells.get(column), row.line))?;
        }
        insert.raw_bind_parameter(width + 1, row.line as i64)?;
        insert.raw_bind_parameter(width + 2, totals.binary_search(&index).is_ok())?;
        insert.raw_execute()?;
    }
    profile.columns = readers.into_iter().map(|reader| reader.profile).collect();
    Ok(profile)
}
