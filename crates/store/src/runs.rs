//! The records of skills' runs.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::error::Error;
use crate::sql;
use crate::store::{Owner, Store};

/// The limits on how many run records are stored, and for how long.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    /// The maximum number of records for each skill. It is per skill so that a busy monitor cannot displace other
    /// skills' records.
    pub runs: u32,
    /// The maximum age of a record, in days.
    pub days: u16,
}

/// The record of one run, as the database stores it.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredRun {
    /// The record's id, which is never reused.
    pub id: i64,
    /// The record, exactly as the caller supplied it.
    pub record: Value,
}

impl Store {
    /// Adds a record and deletes those that exceed the retention limits. Returns the new record's id.
    pub async fn record(
        &self,
        owner: Owner<'_>,
        started: Timestamp,
        record: &Value,
        keep: Retention,
    ) -> Result<i64, Error> {
        let mut transaction = self.pool.begin().await?;
        let id = sql::query_scalar(
            "INSERT INTO runs (skill, origin, started_at, record) VALUES ($1, $2, $3, $4) RETURNING id",
        )
        .bind(owner.skill)
        .bind(owner.origin)
        .bind(started.as_millisecond())
        .bind(record.to_string())
        .fetch_one(&mut *transaction)
        .await?;
        let oldest =
            started.as_millisecond() - SignedDuration::from_hours(24 * i64::from(keep.days)).as_millis() as i64;
        sql::query(
            "DELETE FROM runs WHERE started_at < $1 \
             OR skill = $2 AND origin = $4 \
             AND id <= (SELECT id FROM runs WHERE skill = $2 AND origin = $4 ORDER BY id DESC LIMIT 1 OFFSET $3)",
        )
        .bind(oldest)
        .bind(owner.skill)
        .bind(i64::from(keep.runs))
        .bind(owner.origin)
        .execute(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// Replaces a record, unless it has already been deleted.
    pub async fn amend(&self, id: i64, record: &Value) -> Result<(), Error> {
        let update = sql::query("UPDATE runs SET record = $2 WHERE id = $1").bind(id).bind(record.to_string());
        Ok(update.execute(&self.pool).await.map(drop)?)
    }

    /// Returns up to `limit` records that were added before the record with this id, newest first.
    pub async fn runs_before(&self, skill: Option<&str>, id: i64, limit: u32) -> Result<Vec<StoredRun>, Error> {
        let query = match skill {
            Some(_) => {
                sql::query_as("SELECT id, record FROM runs WHERE id < $1 AND skill = $3 ORDER BY id DESC LIMIT $2")
            }
            None => sql::query_as("SELECT id, record FROM runs WHERE id < $1 AND $3 = '' ORDER BY id DESC LIMIT $2"),
        };
        query
            .bind(id)
            .bind(i64::from(limit))
            .bind(skill.unwrap_or_default())
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(stored)
            .collect()
    }

    /// Returns the id of the newest record, or 0 if there is none.
    pub async fn last_run(&self) -> Result<i64, Error> {
        Ok(sql::query_scalar("SELECT COALESCE(MAX(id), 0) FROM runs").fetch_one(&self.pool).await?)
    }

    /// Returns the record with this id.
    pub async fn run(&self, id: i64) -> Result<Option<StoredRun>, Error> {
        let query = sql::query_as("SELECT id, record FROM runs WHERE id = $1").bind(id);
        query.fetch_optional(&self.pool).await?.map(stored).transpose()
    }
}

fn stored((id, record): (i64, String)) -> Result<StoredRun, Error> {
    Ok(StoredRun { id, record: serde_json::from_str(&record).map_err(std::io::Error::from)? })
}
