//! Reading another program's SQLite file, without changing it.

use std::path::Path;

use sqlx::{AnyConnection, Connection};

use crate::error::Error;
use crate::sqlite::sqlite_url;

/// Opens a SQLite file read-only, and returns the rows of a query that selects two text columns.
pub async fn read_foreign(file: &Path, query: &'static str) -> Result<Vec<(String, String)>, Error> {
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(&sqlite_url(file, "ro")).await?;
    Ok(sqlx::query_as(query).fetch_all(&mut connection).await?)
}
