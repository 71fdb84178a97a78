//! Schedules and their leases. A single statement both advances a schedule's next run time and takes its lease, so
//! exactly one server claims each run.

use jiff::Timestamp;
use serde_json::Value;

use crate::clock::{now, time};
use crate::error::Error;
use crate::sql;
use crate::store::Store;

/// A schedule, as the database stores it.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredSchedule {
    /// The schedule's id, which is never reused.
    pub id: i64,
    /// What to run and when, exactly as the caller supplied it.
    pub plan: Value,
    /// The time of the next run, or `None` if no runs are left.
    pub next_at: Option<Timestamp>,
    /// When the lease of the server that is running it expires. A time in the past means that the server has gone away.
    pub leased_until: Option<Timestamp>,
    /// When its last run ended.
    pub last_at: Option<Timestamp>,
    /// The error of the last run, if it failed.
    pub last_error: Option<String>,
    /// Whether it runs only when somebody asks for a run.
    pub is_paused: bool,
    /// Whether somebody has asked for a run now, which no server has claimed yet.
    pub is_requested: bool,
    /// When its latest run was claimed.
    pub claimed_at: Option<Timestamp>,
}

impl StoredSchedule {
    /// Returns the origin of the skill that the schedule runs.
    pub fn origin(&self) -> &str {
        self.plan["origin"].as_str().unwrap_or_default()
    }
}

impl Store {
    /// Adds a schedule and returns its id.
    pub async fn add_schedule(&self, plan: &Value, first: Timestamp) -> Result<i64, Error> {
        // This needs a transaction, because SQLite returns the row before it has committed the insert.
        let mut transaction = self.pool.begin().await?;
        let insert = sql::query_scalar("INSERT INTO schedules (plan, next_at) VALUES ($1, $2) RETURNING id");
        let id = insert.bind(plan.to_string()).bind(first.as_millisecond()).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// Deletes a schedule. Returns whether it existed.
    pub async fn delete_schedule(&self, id: i64) -> Result<bool, Error> {
        Ok(sql::query("DELETE FROM schedules WHERE id = $1").bind(id).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Replaces a schedule's plan, and also its next run time if `first` is given.
    pub async fn set_plan(&self, id: i64, plan: &Value, first: Option<Timestamp>) -> Result<(), Error> {
        let update =
            sql::query("UPDATE schedules SET plan = $2, next_at = COALESCE(NULLIF($3, 0), next_at) WHERE id = $1");
        let update = update.bind(id).bind(plan.to_string()).bind(first.map_or(0, Timestamp::as_millisecond));
        Ok(update.execute(&self.pool).await.map(drop)?)
    }

    /// Pauses a schedule. A run that is in progress goes on.
    pub async fn pause(&self, id: i64) -> Result<(), Error> {
        Ok(sql::query("UPDATE schedules SET paused = 1 WHERE id = $1").bind(id).execute(&self.pool).await.map(drop)?)
    }

    /// Lets a paused schedule run again, from the time `next`.
    pub async fn resume(&self, id: i64, next: Option<Timestamp>) -> Result<(), Error> {
        let update =
            sql::query("UPDATE schedules SET paused = 0, next_at = NULLIF($2, 0) WHERE id = $1 AND paused = 1");
        Ok(update.bind(id).bind(next.map_or(0, Timestamp::as_millisecond)).execute(&self.pool).await.map(drop)?)
    }

    /// Asks for a run as soon as no other is in progress.
    pub async fn request_run(&self, id: i64) -> Result<(), Error> {
        Ok(sql::query("UPDATE schedules SET requested = 1 WHERE id = $1")
            .bind(id)
            .execute(&self.pool)
            .await
            .map(drop)?)
    }

    /// Returns all schedules, or only those that are due or requested.
    pub async fn schedules(&self, only_due: bool) -> Result<Vec<StoredSchedule>, Error> {
        let query = sql::query_as(
            "SELECT id, plan, next_at, lease_until, last_at, last_error, paused, requested, claimed_at FROM schedules \
             WHERE $1 = 0 OR requested = 1 OR paused = 0 AND next_at <= $2 ORDER BY id",
        );
        type ScheduleRow = (i64, String, Option<i64>, i64, Option<i64>, Option<String>, i64, i64, Option<i64>);
        let read =
            |(id, plan, next_at, lease_until, last_at, last_error, paused, requested, claimed_at): ScheduleRow| {
                StoredSchedule {
                    id,
                    plan: serde_json::from_str(&plan).unwrap_or_default(),
                    next_at: next_at.map(time),
                    leased_until: (lease_until != 0).then(|| time(lease_until)),
                    last_at: last_at.map(time),
                    last_error,
                    is_paused: paused != 0,
                    is_requested: requested != 0,
                    claimed_at: claimed_at.map(time),
                }
            };
        Ok(query.bind(i64::from(only_due)).bind(now()).fetch_all(&self.pool).await?.into_iter().map(read).collect())
    }

    /// Claims the run that is due at `due`, and sets the next run time. That run also serves a request. Returns `false` if
    /// another server has claimed it, if the previous run still holds its lease, or if the schedule is paused.
    pub async fn claim(
        &self,
        id: i64,
        due: Timestamp,
        next: Option<Timestamp>,
        lease: &str,
        until: Timestamp,
    ) -> Result<bool, Error> {
        let claim = sql::query(
            "UPDATE schedules SET next_at = NULLIF($3, 0), lease = $4, lease_until = $5, requested = 0, claimed_at = $6 \
             WHERE id = $1 AND next_at = $2 AND lease_until <= $6 AND paused = 0",
        );
        let claim = claim
            .bind(id)
            .bind(due.as_millisecond())
            .bind(next.map_or(0, Timestamp::as_millisecond))
            .bind(lease)
            .bind(until.as_millisecond());
        Ok(claim.bind(now()).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Claims a requested run, which leaves the next run time as it is.
    pub async fn claim_requested(&self, id: i64, lease: &str, until: Timestamp) -> Result<bool, Error> {
        let claim = sql::query(
            "UPDATE schedules SET lease = $2, lease_until = $3, requested = 0, claimed_at = $4 \
             WHERE id = $1 AND requested = 1 AND lease_until <= $4",
        );
        Ok(claim
            .bind(id)
            .bind(lease)
            .bind(until.as_millisecond())
            .bind(now())
            .execute(&self.pool)
            .await?
            .rows_affected()
            > 0)
    }

    /// Changes the next run time, unless another server has already claimed or changed it.
    pub async fn move_next(&self, id: i64, from: Timestamp, to: Timestamp) -> Result<(), Error> {
        let update = sql::query("UPDATE schedules SET next_at = $3 WHERE id = $1 AND next_at = $2");
        Ok(update.bind(id).bind(from.as_millisecond()).bind(to.as_millisecond()).execute(&self.pool).await.map(drop)?)
    }

    /// Shortens a lease that lasts beyond `until`. A server that still holds it renews it before then.
    pub async fn shorten_lease(&self, id: i64, until: Timestamp) -> Result<(), Error> {
        let update = sql::query("UPDATE schedules SET lease_until = $2 WHERE id = $1 AND lease_until > $2");
        Ok(update.bind(id).bind(until.as_millisecond()).execute(&self.pool).await.map(drop)?)
    }

    /// Ends a lease that expired at `lapsed`, and records a failed run. Returns whether this call ended the lease.
    pub async fn end_lapsed(&self, id: i64, lapsed: Timestamp, error: &str) -> Result<bool, Error> {
        let update = sql::query(
            "UPDATE schedules SET lease = '', lease_until = 0, last_at = $2, last_error = $3 WHERE id = $1 AND lease_until = $2",
        );
        Ok(update.bind(id).bind(lapsed.as_millisecond()).bind(error).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Extends a lease. Returns `false` if the schedule no longer has this lease.
    pub async fn renew(&self, id: i64, lease: &str, until: Timestamp) -> Result<bool, Error> {
        let renew = sql::query("UPDATE schedules SET lease_until = $3 WHERE id = $1 AND lease = $2");
        Ok(renew.bind(id).bind(lease).bind(until.as_millisecond()).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Ends a lease and records the outcome of the run.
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

    /// Records that a server is running, or that it has stopped.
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

    /// Returns whether any server sent a heartbeat in the last 15 seconds.
    pub async fn has_server(&self) -> Result<bool, Error> {
        Ok(sql::query("SELECT id FROM servers WHERE seen_at >= $1")
            .bind(now() - 15_000)
            .fetch_optional(&self.pool)
            .await?
            .is_some())
    }
}
