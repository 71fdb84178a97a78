//! Deleting the data of a skill that was uninstalled or replaced.

use crate::error::Error;
use crate::grants::{Grant, delete_grant};
use crate::sql;
use crate::store::Store;

impl Store {
    /// Deletes these grants, the storage of these origins and the schedules with these ids, in one transaction.
    pub async fn vacate(&self, grants: &[Grant], origins: &[String], schedules: &[i64]) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        for grant in grants {
            delete_grant(&mut transaction, grant).await?;
        }
        for origin in origins {
            sql::query("DELETE FROM storage WHERE origin = $1").bind(origin).execute(&mut *transaction).await?;
        }
        delete_schedules(&mut transaction, schedules).await?;
        Ok(transaction.commit().await?)
    }
}

pub(crate) async fn delete_schedules(connection: &mut sql::Transaction, ids: &[i64]) -> Result<(), Error> {
    for id in ids {
        sql::query("DELETE FROM schedules WHERE id = $1").bind(id).execute(&mut *connection).await?;
    }
    Ok(())
}
