//! Durable state: grants, runs, storage, uploads, agents, tokens, schedules and usage, in SQLite or PostgreSQL.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod access;
mod changes;
mod foreign;
mod grants;
mod postgres;
mod requests;
mod runs;
mod schedules;
mod sql;
mod storage;
mod uploads;
mod uses;
mod vacate;

use std::fs;
use std::path::Path;

pub use access::StoredToken;
pub use foreign::read_foreign;
pub use grants::Grant;
pub use requests::{EVERYONE, Stamp, StoredRequest, asker_of_token};
pub use runs::{Retention, StoredRun};
pub use schedules::StoredSchedule;
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{Executor, SqlSafeStr};
pub use storage::MAX_STORED;
pub use uploads::{Revision, Upload};
pub use uses::Uses;

/// The format's version is the number of these. A released one is never edited.
const MIGRATIONS: [(&str, &str); 2] =
    [("first", include_str!("../migrations/0001_first.sql")), ("usage", include_str!("../migrations/0002_usage.sql"))];
/// In milliseconds.
const DAY: i64 = 86_400_000;

/// Why the store could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The version that it has.
    #[error("it has format version {0}, and this jineng reads up to {newest}", newest = MIGRATIONS.len())]
    TooNew(i64),
    /// See [`MAX_STORED`].
    #[error("the skill's storage would exceed {} MiB", MAX_STORED >> 20)]
    Full,
    /// From the database.
    #[error("{}", .0.as_database_error().map_or_else(|| .0.to_string(), |error| error.message().to_owned()))]
    Database(#[from] sqlx::Error),
    /// From a migration.
    #[error(transparent)]
    Migration(MigrateError),
    /// From the file system.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Whose grant, run or value something is. A namesake from elsewhere is someone else.
#[derive(Debug, Clone, Copy)]
pub struct Owner<'a> {
    /// The skill's name, as it is looked up.
    pub skill: &'a str,
    /// Where the skill came from.
    pub origin: &'a str,
}

/// An open database. Clones share its connections.
#[derive(Clone)]
pub struct Store(sql::Pool, Dialect);

#[derive(Clone)]
enum Dialect {
    Sqlite,
    /// With its URL, to listen at.
    Postgres(std::sync::Arc<str>),
}

impl Store {
    /// Connects to PostgreSQL or a pooler in front of it, creating and migrating the tables as needed.
    pub async fn connect(url: &str) -> Result<Self, Error> {
        let dialect = Dialect::Postgres(url.into());
        Ok(Self(postgres::connect(url, &dialect).await?, dialect))
    }

    /// Opens a SQLite file, creating and migrating it as needed. Any number of processes may share it.
    pub async fn open_file(path: &Path) -> Result<Self, Error> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        // Neither the switch to WAL nor sqlx's migrations wait for another process that is doing the same.
        let lock = fs::File::create(path.with_extension("db-lock"))?;
        lock.lock()?;
        if !path.exists() {
            let mut private = fs::OpenOptions::new();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
            private.append(true).create(true).open(path)?;
        }
        sqlx::any::install_default_drivers();
        let pool = AnyPoolOptions::new()
            .max_connections(4)
            .test_before_acquire(false)
            .after_connect(|connection, _| {
                // What is deleted is overwritten, so that a forgotten request cannot be read from the file.
                Box::pin(async {
                    connection.execute("PRAGMA busy_timeout = 15000; PRAGMA secure_delete = ON").await.map(drop)
                })
            })
            .connect(&sqlite_url(path, "rw"))
            .await?;
        Dialect::Sqlite.migrator().run(&pool).await?;
        pool.execute("PRAGMA journal_mode = WAL").await?;
        Ok(Self(sql::Pool::Direct(pool), Dialect::Sqlite))
    }
}

impl From<MigrateError> for Error {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(version) => Self::TooNew(version),
            MigrateError::Execute(error) => error.into(),
            other => Self::Migration(other),
        }
    }
}

impl Dialect {
    fn migrator(&self) -> Migrator {
        let migration = |((about, sql), version): ((&'static str, &str), i64)| {
            let sql = sqlx::AssertSqlSafe(self.sql(sql)).into_sql_str();
            Migration::new(version, about.into(), MigrationType::Simple, sql, false)
        };
        Migrator::with_migrations(MIGRATIONS.into_iter().zip(1..).map(migration).collect())
    }

    fn sql(&self, written: &str) -> String {
        // The checksum must not depend on how git checked the file out.
        let sql = written.replace('\r', "");
        match self {
            Self::Sqlite => sql,
            Self::Postgres(_) => sql
                .replace("INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY")
                .replace("BLOB", "BYTEA"),
        }
    }
}

fn sqlite_url(path: &Path, mode: &str) -> String {
    let encoded: String = url::form_urlencoded::byte_serialize(path.as_os_str().as_encoded_bytes()).collect();
    format!("sqlite:{}?mode={mode}", encoded.replace('+', "%20"))
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn time(milliseconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

/// sqlx refuses a database whose migration has since changed by one character, in either dialect.
#[test]
fn a_released_migration_is_never_edited() {
    let checksum = |dialect: Dialect| {
        let sql = sqlx::AssertSqlSafe(dialect.sql(MIGRATIONS[0].1)).into_sql_str();
        Migration::new(1, "".into(), MigrationType::Simple, sql, false).checksum[..4].to_vec()
    };
    assert_eq!([Dialect::Sqlite, Dialect::Postgres("".into())].map(checksum), [[63, 20, 20, 211], [200, 122, 185, 50]]);
}
