//! Queries that run on SQLite, on PostgreSQL, and on PostgreSQL behind a pooler such as PgBouncer.
//!
//! sqlx's `Any` driver serves the first two. It cannot serve a pooler, because it always sends a start-up parameter that
//! PgBouncer refuses. The functions here have the shape of sqlx's own, and choose the driver for each query. They do not
//! implement `sqlx::Executor`, whose methods depend on the features that other crates in a build turn on.

use futures_util::future::BoxFuture;
use sqlx::any::{AnyArguments, AnyQueryResult, AnyRow};
use sqlx::error::BoxDynError;
use sqlx::postgres::PgArguments;
use sqlx::{
    Any, AnyPool, Arguments, Decode, Encode, Executor, FromRow, PgPool, Postgres, Result, Row, SqlSafeStr, SqlStr, Type,
};

/// The connections to a database.
#[derive(Clone)]
pub(crate) enum ConnectionPool {
    /// Each connection is a session of its own.
    Direct(AnyPool),
    /// The connections go through a pooler, which may give each transaction a different session. sqlx prepares a
    /// statement and runs it in two round trips, so even a single query needs a transaction to keep both in one
    /// session.
    Proxied(PgPool),
}

/// An open transaction, which is rolled back if it is dropped.
pub(crate) enum Transaction {
    Direct(sqlx::Transaction<'static, Any>),
    Proxied(sqlx::Transaction<'static, Postgres>),
}

/// Where a query runs.
pub(crate) enum QueryTarget<'a> {
    Pool(&'a ConnectionPool),
    Transaction(&'a mut Transaction),
}

/// A statement with its arguments, whose rows are read as `T`.
#[must_use]
pub(crate) struct SqlQuery<T = AnyRow> {
    sql: SqlStr,
    arguments: Result<AnyArguments, BoxDynError>,
    read: fn(AnyRow) -> Result<T>,
}

/// Creates a query that returns raw rows.
pub(crate) fn query(sql: impl SqlSafeStr) -> SqlQuery {
    SqlQuery::new(sql, Ok)
}

/// Creates a query that returns each row as a tuple.
pub(crate) fn query_as<T: for<'r> FromRow<'r, AnyRow>>(sql: impl SqlSafeStr) -> SqlQuery<T> {
    SqlQuery::new(sql, |row| T::from_row(&row))
}

/// Creates a query that returns the first column of each row.
pub(crate) fn query_scalar<T: Type<Any> + for<'r> Decode<'r, Any>>(sql: impl SqlSafeStr) -> SqlQuery<T> {
    SqlQuery::new(sql, |row| row.try_get(0))
}

impl<T> SqlQuery<T> {
    fn new(sql: impl SqlSafeStr, read: fn(AnyRow) -> Result<T>) -> Self {
        Self { sql: sql.into_sql_str(), arguments: Ok(AnyArguments::default()), read }
    }

    pub fn bind<'v>(self, value: impl Encode<'v, Any> + Type<Any>) -> Self {
        let arguments = self.arguments.and_then(|mut arguments| arguments.add(value).map(|()| arguments));
        Self { arguments, ..self }
    }

    pub async fn execute(self, target: impl Into<QueryTarget<'_>>) -> Result<AnyQueryResult> {
        match target.into() {
            QueryTarget::Pool(ConnectionPool::Direct(pool)) => pool.execute(self.for_any()?).await,
            QueryTarget::Transaction(Transaction::Direct(transaction)) => transaction.execute(self.for_any()?).await,
            QueryTarget::Pool(ConnectionPool::Proxied(pool)) => {
                let mut transaction = begin(pool).await?;
                let done = transaction.execute(self.for_postgres()?).await?;
                transaction.commit().await?;
                Ok(done.into())
            }
            QueryTarget::Transaction(Transaction::Proxied(transaction)) => {
                Ok(transaction.execute(self.for_postgres()?).await?.into())
            }
        }
    }

    pub async fn fetch_all(self, target: impl Into<QueryTarget<'_>>) -> Result<Vec<T>> {
        let read = self.read;
        let convert = |rows: Vec<_>| rows.iter().map(AnyRow::try_from).collect::<Result<Vec<_>>>();
        let rows = match target.into() {
            QueryTarget::Pool(ConnectionPool::Direct(pool)) => pool.fetch_all(self.for_any()?).await?,
            QueryTarget::Transaction(Transaction::Direct(transaction)) => {
                transaction.fetch_all(self.for_any()?).await?
            }
            QueryTarget::Pool(ConnectionPool::Proxied(pool)) => {
                let mut transaction = begin(pool).await?;
                let rows = transaction.fetch_all(self.for_postgres()?).await?;
                transaction.commit().await?;
                convert(rows)?
            }
            QueryTarget::Transaction(Transaction::Proxied(transaction)) => {
                convert(transaction.fetch_all(self.for_postgres()?).await?)?
            }
        };
        rows.into_iter().map(read).collect()
    }

    pub async fn fetch_optional(self, target: impl Into<QueryTarget<'_>>) -> Result<Option<T>> {
        Ok(self.fetch_all(target).await?.into_iter().next())
    }

    pub async fn fetch_one(self, target: impl Into<QueryTarget<'_>>) -> Result<T> {
        self.fetch_optional(target).await?.ok_or(sqlx::Error::RowNotFound)
    }

    fn for_any(self) -> Result<(SqlStr, Option<AnyArguments>)> {
        Ok((self.sql, Some(self.arguments.map_err(sqlx::Error::Encode)?)))
    }

    fn for_postgres(self) -> Result<(SqlStr, Option<PgArguments>)> {
        Ok((self.sql, Some(self.arguments.and_then(AnyArguments::convert_into).map_err(sqlx::Error::Encode)?)))
    }
}

impl ConnectionPool {
    /// The transaction is boxed so that a query takes it as `&mut *transaction`, as sqlx's queries do.
    /// The future is boxed so that sqlx's pool is compiled only in this crate.
    pub fn begin(&self) -> BoxFuture<'_, Result<Box<Transaction>>> {
        Box::pin(async move {
            Ok(Box::new(match self {
                Self::Direct(pool) => Transaction::Direct(pool.begin().await?),
                Self::Proxied(pool) => Transaction::Proxied(begin(pool).await?),
            }))
        })
    }
}

/// Begins a transaction behind a pooler. The future is boxed for the same reason as in [`ConnectionPool::begin`].
fn begin(pool: &PgPool) -> BoxFuture<'_, Result<sqlx::Transaction<'static, Postgres>>> {
    Box::pin(pool.begin())
}

impl Transaction {
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Direct(transaction) => transaction.commit().await,
            Self::Proxied(transaction) => transaction.commit().await,
        }
    }
}

impl<'a> From<&'a ConnectionPool> for QueryTarget<'a> {
    fn from(pool: &'a ConnectionPool) -> Self {
        Self::Pool(pool)
    }
}

impl<'a> From<&'a mut Transaction> for QueryTarget<'a> {
    fn from(transaction: &'a mut Transaction) -> Self {
        Self::Transaction(transaction)
    }
}
