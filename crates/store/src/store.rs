//! The handle to an open database. The file for each kind of data adds its own methods to it.

use std::path::Path;

use futures_util::future::LocalBoxFuture;

use crate::dialect::SqlDialect;
use crate::error::Error;
use crate::{postgres, sql, sqlite};

/// The skill that a grant, a run or a stored value belongs to. A skill with the same name but another origin is a
/// different owner.
#[derive(Debug, Clone, Copy)]
pub struct Owner<'a> {
    /// The skill's name, in the normalised form that is used for lookups.
    pub skill: &'a str,
    /// Where the skill came from.
    pub origin: &'a str,
}

/// An open database. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pub(crate) pool: sql::ConnectionPool,
    pub(crate) dialect: SqlDialect,
}

// These futures are large. An `async fn` is compiled again in each crate that awaits it, and a boxed future only here.
impl Store {
    /// Connects to PostgreSQL or a pooler in front of it, creating and migrating the tables as needed.
    pub fn connect(url: &str) -> LocalBoxFuture<'_, Result<Self, Error>> {
        Box::pin(async {
            let dialect = SqlDialect::Postgres(url.into());
            Ok(Self { pool: postgres::connect(url, &dialect).await?, dialect })
        })
    }

    /// Opens a SQLite file, creating and migrating it as needed. Any number of processes may share it.
    pub fn open_file(path: &Path) -> LocalBoxFuture<'_, Result<Self, Error>> {
        Box::pin(async { Ok(Self { pool: sqlite::open(path).await?, dialect: SqlDialect::Sqlite }) })
    }
}
