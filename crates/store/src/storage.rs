//! Each skill's key-value store.

use crate::error::Error;
use crate::limits::MAX_STORED;
use crate::sql;
use crate::store::{Owner, Store};

impl Store {
    /// Returns the value that is stored under `key`.
    pub async fn get(&self, owner: Owner<'_>, key: &str) -> Result<Option<String>, Error> {
        let query = sql::query_scalar("SELECT value FROM storage WHERE skill = $1 AND origin = $2 AND key = $3");
        Ok(query.bind(owner.skill).bind(owner.origin).bind(key).fetch_optional(&self.pool).await?)
    }

    /// Sets a value. Fails with [`Error::Full`] if the skill's storage would exceed its limit.
    pub async fn set(&self, owner: Owner<'_>, key: &str, value: &str) -> Result<(), Error> {
        let written = sql::query(
            "INSERT INTO storage (skill, origin, key, value, bytes) SELECT $1, $2, $3, $4, $5 \
             WHERE $5 + (SELECT COALESCE(SUM(bytes), 0) FROM storage WHERE skill = $1 AND origin = $2 AND key <> $3) <= $6 \
             ON CONFLICT (skill, origin, key) DO UPDATE SET value = excluded.value, bytes = excluded.bytes",
        );
        let written = written.bind(owner.skill).bind(owner.origin).bind(key).bind(value);
        let written = written.bind((key.len() + value.len()) as i64).bind(MAX_STORED).execute(&self.pool).await?;
        if written.rows_affected() == 0 { Err(Error::Full) } else { Ok(()) }
    }

    /// Replaces a value in one step, if it is still `old`. `None` stands for no value. Returns whether it was replaced.
    pub async fn swap(&self, owner: Owner<'_>, key: &str, old: Option<&str>, new: Option<&str>) -> Result<bool, Error> {
        let query = sql::query(match (old, new) {
            (_, None) => "DELETE FROM storage WHERE skill = $1 AND origin = $2 AND key = $3 AND value = $4",
            (None, Some(_)) => {
                "INSERT INTO storage (skill, origin, key, value, bytes) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING"
            }
            (Some(_), Some(_)) => {
                "UPDATE storage SET value = $5, bytes = $6 WHERE skill = $1 AND origin = $2 AND key = $3 AND value = $4"
            }
        });
        let mut query = query.bind(owner.skill).bind(owner.origin).bind(key);
        if old.is_some() || new.is_none() {
            query = query.bind(old.unwrap_or_default());
        }
        if let Some(new) = new {
            let others = sql::query_scalar(
                "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM storage WHERE skill = $1 AND origin = $2 AND key <> $3",
            );
            let others: i64 = others.bind(owner.skill).bind(owner.origin).bind(key).fetch_one(&self.pool).await?;
            let bytes = (key.len() + new.len()) as i64;
            if others + bytes > MAX_STORED {
                return Err(Error::Full);
            }
            query = query.bind(new).bind(bytes);
        }
        Ok(query.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Removes a value. Returns whether there was one.
    pub async fn delete(&self, owner: Owner<'_>, key: &str) -> Result<bool, Error> {
        let query = sql::query("DELETE FROM storage WHERE skill = $1 AND origin = $2 AND key = $3");
        Ok(query.bind(owner.skill).bind(owner.origin).bind(key).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Returns the origins of the skills that have stored anything.
    pub async fn storage_origins(&self) -> Result<Vec<String>, Error> {
        Ok(sql::query_scalar("SELECT DISTINCT origin FROM storage").fetch_all(&self.pool).await?)
    }

    /// Returns a skill's keys, sorted.
    pub async fn keys(&self, owner: Owner<'_>) -> Result<Vec<String>, Error> {
        let query = sql::query_scalar("SELECT key FROM storage WHERE skill = $1 AND origin = $2");
        // The keys are sorted here, because SQLite and PostgreSQL sort text differently.
        let mut keys: Vec<String> = query.bind(owner.skill).bind(owner.origin).fetch_all(&self.pool).await?;
        keys.sort();
        Ok(keys)
    }
}
