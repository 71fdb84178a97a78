//! Schedules. One statement moves a schedule's next time on and takes its lease, so each time has exactly one claimant.

use jiff::Timestamp;
use serde_json::Value;

use crate::clock::{now, time};
use crate::error::Error;
use crate::sql;
use crate::store::Store;

/// One schedule.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredSchedule {
    /// Never used twice.
    pub id: i64,
    /// As it was given.
    pub plan: Value,
    /// None once it has no more times.
    pub next_at: Option<Timestamp>,
    /// Until when some server has promised to be running it. A time in the past means that the server has gone.
    pub leased_until: Option<Timestamp>,
    /// When its last run ended.
    pub last_at: Option<Timestamp>,
    /// Why that run failed.
    pub last_error: Option<String>,
}

impl StoredSchedule {
    /// Returns the origin of the skill that the schedule runs.
    pub fn origin(&self) -> &str {
        self.plan["origin"].as_str().unwrap_or_default()
    }
}

impl Store {
    /// Returns its id.
    pub async fn add_schedule(&self, plan: &Value, first: Timestamp) -> Result<i64, Error> {
        // In a transaction, because SQLite gives the row back before it has committed.
        let mut transaction = self.pool.begin().await?;
        let insert = sql::query_scalar("INSERT INTO schedules (plan, next_at) VALUES ($1, $2) RETURNING id");
        let id = insert.bind(plan.to_string()).bind(first.as_millisecond()).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// Returns whether there was one.
    pub async fn delete_schedule(&self, id: i64) -> Result<bool, Error> {
        Ok(sql::query("DELETE FROM schedules WHERE id = $1").bind(id).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// All of them, or only those whose time has come.
    pub async fn schedules(&self, only_due: bool) -> Result<Vec<StoredSchedule>, Error> {
        let query = sql::query_as(
            "SELECT id, plan, next_at, lease_until, last_at, last_error FROM schedules WHERE $1 = 0 OR next_at <= $2 ORDER BY id",
        );
        type ScheduleRow = (i64, String, Option<i64>, i64, Option<i64>, Option<String>);
        let read = |(id, plan, next_at, lease_until, last_at, last_error): ScheduleRow| StoredSchedule {
            id,
            plan: serde_json::from_str(&plan).unwrap_or_default(),
            next_at: next_at.map(time),
            leased_until: (lease_until != 0).then(|| time(lease_until)),
            last_at: last_at.map(time),
            last_error,
        };
        Ok(query.bind(i64::from(only_due)).bind(now()).fetch_all(&self.pool).await?.into_iter().map(read).collect())
    }

    /// Takes the time `due`, unless another has it or the last run still holds its lease.
    pub async fn claim(
        &self,
        id: i64,
        due: Timestamp,
        next: Option<Timestamp>,
        lease: &str,
        until: Timestamp,
    ) -> Result<bool, Error> {
        let claim = sql::query(
            "UPDATE schedules SET next_at = NULLIF($3, 0), lease = $4, lease_until = $5 WHERE id = $1 AND next_at = $2 AND lease_until <= $6",
        );
        let claim = claim
            .bind(id)
            .bind(due.as_millisecond())
            .bind(next.map_or(0, Timestamp::as_millisecond))
            .bind(lease)
            .bind(until.as_millisecond());
        Ok(claim.bind(now()).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Moves the next time, unless another has taken or moved it.
    pub async fn move_next(&self, id: i64, from: Timestamp, to: Timestamp) -> Result<(), Error> {
        let update = sql::query("UPDATE schedules SET next_at = $3 WHERE id = $1 AND next_at = $2");
        Ok(update.bind(id).bind(from.as_millisecond()).bind(to.as_millisecond()).execute(&self.pool).await.map(drop)?)
    }

    /// Shortens a lease that lasts beyond `until`. A server that still holds it renews it before then.
    pub async fn shorten_lease(&self, id: i64, until: Timestamp) -> Result<(), Error> {
        let update = sql::query("UPDATE schedules SET lease_until = $2 WHERE id = $1 AND lease_until > $2");
        Ok(update.bind(id).bind(until.as_millisecond()).execute(&self.pool).await.map(drop)?)
    }

    /// Ends a lease that lapsed at `lapsed`, as a failed run. Returns whether this call was the one that did so.
    pub async fn end_lapsed(&self, id: i64, lapsed: Timestamp, error: &str) -> Result<bool, Error> {
        let update = sql::query(
            "UPDATE schedules SET lease = '', lease_until = 0, last_at = $2, last_error = $3 WHERE id = $1 AND lease_until = $2",
        );
        Ok(update.bind(id).bind(lapsed.as_millisecond()).bind(error).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Returns whether the lease is still this one.
    pub async fn renew(&self, id: i64, lease: &str, until: Timestamp) -> Result<bool, Error> {
        let renew = sql::query("UPDATE schedules SET lease_until = $3 WHERE id = $1 AND lease = $2");
        Ok(renew.bind(id).bind(lease).bind(until.as_millisecond()).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Ends the lease, with how the run went.
    pub async fn release(&self, id: i64, lease: &str, error: Option<&str>) -> Result<(), Error> {
        let release = sql::query(
            "UPDATE schedules SET lease = '', lease_until = 0, last_at = $3, last_error = $4 WHERE id = $1 AND lease = $2",
        );
        Ok(release
            .bind(id)
            .bind(lease)
            .bind(now())
            .bind(error.map(|error| error.replace('\0', "")))
            .execute(&self.pool)
            .await
            .map(drop)?)
    }

    /// Notes that a server is running, or that it has stopped.
    pub async fn heartbeat(&self, server: &str, is_running: bool) -> Result<(), Error> {
        let upsert = sql::query(
            "INSERT INTO servers (id, seen_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at",
        );
        upsert.bind(server).bind(if is_running { now() } else { 0 }).execute(&self.pool).await?;
        Ok(sql::query("DELETE FROM servers WHERE seen_at < $1")
            .bind(now() - 15_000)
            .execute(&self.pool)
            .await
            .map(drop)?)
    }

    /// Whether any server gave a heartbeat in the last 15 seconds.
    pub async fn has_server(&self) -> Result<bool, Error> {
        Ok(sql::query("SELECT id FROM servers WHERE seen_at >= $1")
            .bind(now() - 15_000)
            .fetch_optional(&self.pool)
            .await?
            .is_some())
    }
}
