//! How each replica learns that uploads, agents or tokens have changed: it is told, and it also looks.

use sqlx::postgres::PgListener;
use tokio::sync::Notify;

use crate::dialect::SqlDialect;
use crate::error::Error;
use crate::sql;
use crate::store::Store;

const CHANNEL: &str = "jineng";

impl Store {
    /// It grows with each change.
    pub async fn generation(&self) -> Result<i64, Error> {
        Ok(sql::query_scalar("SELECT number FROM generation").fetch_one(&self.pool).await?)
    }

    /// Rings `bell` at each change, and after each lost connection, during which one may have been missed. It never
    /// returns. SQLite has no such signal, and a pooler would leave the subscription in a session that others use.
    pub async fn ring_at_changes(&self, bell: &Notify) {
        let (sql::ConnectionPool::Direct(_), SqlDialect::Postgres(url)) = (&self.pool, &self.dialect) else {
            return std::future::pending().await;
        };
        let listen = async || -> sqlx::Result<()> {
            let mut listener = PgListener::connect(url).await?;
            listener.listen(CHANNEL).await?;
            loop {
                bell.notify_one();
                listener.try_recv().await?;
            }
        };
        while listen().await.is_err() {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
    }

    /// A transaction that counts as a change. Its first write also makes such transactions take turns.
    pub(crate) async fn change(&self) -> Result<Box<sql::Transaction>, Error> {
        let mut transaction = self.pool.begin().await?;
        sql::query("UPDATE generation SET number = number + 1").execute(&mut *transaction).await?;
        if let SqlDialect::Postgres(_) = self.dialect {
            sql::query(sqlx::AssertSqlSafe(format!("NOTIFY {CHANNEL}"))).execute(&mut *transaction).await?;
        }
        Ok(transaction)
    }
}
