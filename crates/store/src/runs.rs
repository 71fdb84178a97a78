//! The records of skills' runs.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::error::Error;
use crate::sql;
use crate::store::{Owner, Store};

/// How many unfinished records of a skill are kept at least.
const MIN_UNFINISHED: u32 = 1_000;

/// The limits on how many run records are stored, and for how long.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    /// The maximum number of records of each skill in each [`RunStanding`]. So a busy monitor displaces neither other
    /// skills' records nor its own failures.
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

/// How a run has ended. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunStanding {
    /// It succeeded.
    Succeeded = 0,
    /// It failed.
    Failed = 1,
    /// It is still going, or nobody has noticed yet that it was cut short.
    Unfinished = 2,
}

/// Which records to read. The default is all of them.
#[derive(Debug, Clone, Copy, Default)]
pub struct RunSelection<'a> {
    /// The key of the skill.
    pub skill: Option<&'a str>,
    /// Whether the run has succeeded.
    pub ok: Option<bool>,
    /// The earliest start.
    pub since: Option<Timestamp>,
    /// The time before which it started.
    pub until: Option<Timestamp>,
    /// Text that the record's JSON contains. `%` and `_` in it match any text and any character.
    pub containing: &'a str,
}

impl Store {
    /// Adds a record and deletes those that exceed the retention limits. Returns the new record's id.
    pub async fn record(
        &self,
        owner: Owner<'_>,
        started: Timestamp,
        record: &Value,
        standing: RunStanding,
        keep: Retention,
    ) -> Result<i64, Error> {
        let mut transaction = self.pool.begin().await?;
        let id = sql::query_scalar(
            "INSERT INTO runs (skill, origin, started_at, record, standing) VALUES ($1, $2, $3, $4, $5) RETURNING id",
        )
        .bind(owner.skill)
        .bind(owner.origin)
        .bind(started.as_millisecond())
        .bind(record.to_string())
        .bind(standing as i64)
        .fetch_one(&mut *transaction)
        .await?;
        let oldest =
            started.as_millisecond() - SignedDuration::from_hours(24 * i64::from(keep.days)).as_millis() as i64;
        sql::query("DELETE FROM runs WHERE started_at < $1").bind(oldest).execute(&mut *transaction).await?;
        // Runs in progress may outnumber a small limit, and each must still have its record when it ends.
        let limit = if standing == RunStanding::Unfinished { keep.runs.max(MIN_UNFINISHED) } else { keep.runs };
        delete_excess(id, limit).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// Replaces a record, unless it has already been deleted, and deletes those that then exceed the limit.
    pub async fn amend(&self, id: i64, record: &Value, standing: RunStanding, keep: Retention) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        let update = sql::query("UPDATE runs SET record = $2, standing = $3 WHERE id = $1");
        update.bind(id).bind(record.to_string()).bind(standing as i64).execute(&mut *transaction).await?;
        delete_excess(id, keep.runs).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Returns up to `limit` records that were added before the record with this id, newest first.
    pub async fn runs_before(&self, only: RunSelection<'_>, id: i64, limit: u32) -> Result<Vec<StoredRun>, Error> {
        // `+ 0` keeps the planner on the index that gives the rows in order.
        let of_skill = if only.skill.is_some() { "skill = $3" } else { "$3 = ''" };
        let query = sql::query_as(sqlx::AssertSqlSafe(format!(
            "SELECT id, record FROM runs WHERE id < $1 AND {of_skill} AND standing BETWEEN $4 AND $5 \
             AND started_at + 0 >= $6 AND started_at + 0 < $7 AND record LIKE $8 ORDER BY id DESC LIMIT $2"
        )));
        let lowest = if only.ok == Some(false) { RunStanding::Failed } else { RunStanding::Succeeded };
        let highest = if only.ok == Some(true) { RunStanding::Succeeded } else { RunStanding::Unfinished };
        query
            .bind(id)
            .bind(i64::from(limit))
            .bind(only.skill.unwrap_or_default())
            .bind(lowest as i64)
            .bind(highest as i64)
            .bind(only.since.map_or(i64::MIN, Timestamp::as_millisecond))
            .bind(only.until.map_or(i64::MAX, Timestamp::as_millisecond))
            .bind(format!("%{}%", only.containing))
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

/// Deletes all but the newest `limit` records that have the same skill and standing as the one with this id.
fn delete_excess(id: i64, limit: u32) -> sql::SqlQuery {
    sql::query(
        "WITH alike AS (SELECT other.id FROM runs own JOIN runs other \
         ON other.skill = own.skill AND other.origin = own.origin AND other.standing = own.standing WHERE own.id = $1) \
         DELETE FROM runs WHERE id IN (SELECT id FROM alike ORDER BY id DESC LIMIT 1000000000 OFFSET $2)",
    )
    .bind(id)
    .bind(i64::from(limit))
}

fn stored((id, record): (i64, String)) -> Result<StoredRun, Error> {
    Ok(StoredRun { id, record: serde_json::from_str(&record).map_err(std::io::Error::from)? })
}
