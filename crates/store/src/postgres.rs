//! Connecting to PostgreSQL, directly or through a pooler such as PgBouncer.

use std::time::Duration;

use sqlx::pool::PoolOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, Database, Executor, PgConnection, Row};

use crate::dialect::SqlDialect;
use crate::error::Error;
use crate::sql::ConnectionPool;

const APPLICATION_NAME: &str = "jineng setup";
/// The lock's number is "jineng" in ASCII. It must never change, so that different releases also migrate one at a time.
const LOCK_MIGRATIONS: &str = "SELECT pg_advisory_xact_lock(x'6a696e656e67'::bigint)";

/// Creates and migrates the tables as needed, and opens the kind of pool that suits the server.
pub(crate) async fn connect(url: &str, dialect: &SqlDialect) -> Result<ConnectionPool, Error> {
    // PgBouncer refuses `extra_float_digits`. With the statement cache off, sqlx does not name its prepared statements,
    // so their names cannot clash in a shared session.
    let options = url.parse::<PgConnectOptions>()?.extra_float_digits(None).statement_cache_capacity(0);
    // A single connection is opened first because it reports why it failed. A pool would only report a timeout.
    let mut connection = options.clone().application_name(APPLICATION_NAME).connect().await?;
    let is_direct = has_own_session(&mut connection).await?;
    migrate(&mut connection, dialect).await?;
    connection.close().await?;
    Ok(if is_direct {
        sqlx::any::install_default_drivers();
        ConnectionPool::Direct(pool_options().connect(url).await?)
    } else {
        ConnectionPool::Proxied(pool_options().connect_with(options).await?)
    })
}

/// Returns whether this connection started its own session, which means that there is no pooler. A pooler starts
/// sessions itself and applies a client's parameters with `SET`, which does not change their reset values.
async fn has_own_session(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let row = connection.fetch_one("SELECT reset_val FROM pg_settings WHERE name = 'application_name'").await?;
    Ok(row.try_get::<&str, _>(0)? == APPLICATION_NAME)
}

/// Applies the migrations under a lock that belongs to the transaction. sqlx's own lock belongs to a session, and a
/// pooler could give that session to another client while the lock is still held.
async fn migrate(connection: &mut PgConnection, dialect: &SqlDialect) -> Result<(), Error> {
    let mut transaction = connection.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
    transaction.execute(LOCK_MIGRATIONS).await?;
    dialect.migrator().set_locking(false).run(&mut *transaction).await?;
    Ok(transaction.commit().await?)
}

fn pool_options<DB: Database>() -> PoolOptions<DB> {
    PoolOptions::new().max_connections(10).acquire_timeout(Duration::from_secs(5))
}
