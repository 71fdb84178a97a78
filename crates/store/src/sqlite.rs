//! Opening a SQLite file.

use std::fs;
use std::path::Path;

use sqlx::Executor;
use sqlx::any::AnyPoolOptions;

use crate::dialect::SqlDialect;
use crate::error::Error;
use crate::sql::ConnectionPool;

/// Opens the database at `path`, creating and migrating it as needed.
pub(crate) async fn open(path: &Path) -> Result<ConnectionPool, Error> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    // A file lock is needed, because neither the switch to WAL mode nor sqlx's migrations wait for another process that
    // is doing the same.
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
            // `secure_delete` overwrites deleted data, so that a deleted request cannot be read from the file.
            Box::pin(async {
                connection.execute("PRAGMA busy_timeout = 15000; PRAGMA secure_delete = ON").await.map(drop)
            })
        })
        .connect(&sqlite_url(path, "rw"))
        .await?;
    SqlDialect::Sqlite.migrator().run(&pool).await?;
    pool.execute("PRAGMA journal_mode = WAL").await?;
    Ok(ConnectionPool::Direct(pool))
}

pub(crate) fn sqlite_url(path: &Path, mode: &str) -> String {
    let encoded: String = url::form_urlencoded::byte_serialize(path.as_os_str().as_encoded_bytes()).collect();
    format!("sqlite:{}?mode={mode}", encoded.replace('+', "%20"))
}
