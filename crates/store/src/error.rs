//! The error type of the store.

use sqlx::migrate::MigrateError;

use crate::dialect::MIGRATIONS;
use crate::limits::MAX_STORED;

/// Why the store could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A newer jineng wrote the database. This holds its format version.
    #[error("it has format version {0}, and this jineng reads up to {newest}", newest = MIGRATIONS.len())]
    TooNew(i64),
    /// The skill's storage would exceed [`MAX_STORED`].
    #[error("the skill's storage would exceed {} MiB", MAX_STORED >> 20)]
    Full,
    /// The database reported an error.
    #[error("{}", .0.as_database_error().map_or_else(|| .0.to_string(), |error| error.message().to_owned()))]
    Database(#[from] sqlx::Error),
    /// A migration failed.
    #[error(transparent)]
    Migration(MigrateError),
    /// The file system reported an error.
    #[error(transparent)]
    Io(#[from] std::io::Error),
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
