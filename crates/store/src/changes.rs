//! How each server learns that uploads, agents or tokens have changed. It listens for notifications, and it also polls
//! the generation number.

use sqlx::postgres::PgListener;
use tokio::sync::Notify;

use crate::dialect::SqlDialect;
use crate::error::Error;
use crate::sql;
use crate::store::Store;

const CHANNEL: &str = "jineng";

impl Store {
    /// Returns the generation number, which increases with each change.
    pub async fn generation(&self) -> Result<i64, Error> {
        Ok(sql::query_scalar("SELECT number FROM generation").fetch_one(&self.pool).await?)
    }

    /// Notifies `signal` at each change. It also does so after each lost connection, because a change may have been
    /// missed. This function never returns.
    ///
    /// It sends no notifications on SQLite, which has none. It sends none behind a pooler either, because the pooler
    /// would leave the subscription in a session that other clients use.
    pub async fn ring_at_changes(&self, signal: &Notify) {
        let (sql::ConnectionPool::Direct(_), SqlDialect::Postgres(url)) = (&self.pool, &self.dialect) else {
            return std::future::pending().await;
        };
        let listen = async || -> sqlx::Result<()> {
            let mut listener = PgListener::connect(url).await?;
            listener.listen(CHANNEL).await?;
            loop {
                signal.notify_one();
                listener.try_recv().await?;
            }
        };
        while listen().await.is_err() {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
    }

    /// Begins a transaction that increases the generation number. That first write also makes such transactions run one
    /// at a time.
    pub(crate) async fn begin_change(&self) -> Result<Box<sql::Transaction>, Error> {
        let mut transaction = self.pool.begin().await?;
        sql::query("UPDATE generation SET number = number + 1").execute(&mut *transaction).await?;
        if let SqlDialect::Postgres(_) = self.dialect {
            sql::query(sqlx::AssertSqlSafe(format!("NOTIFY {CHANNEL}"))).execute(&mut *transaction).await?;
        }
        Ok(transaction)
    }
}
