//! How often each skill was loaded.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::clock::{DAY, now, time};
use crate::error::Error;
use crate::sql;
use crate::store::Store;

const HOUR: i64 = DAY / 24;
/// Counts older than this are deleted. The newest count of each skill always stays, so that a skill that was once used
/// never appears to be unused.
const COUNT_LIFETIME: i64 = 366 * DAY;

/// The usage of one skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Uses {
    /// How many times the skill was loaded in the requested period.
    pub count: u64,
    /// When the skill was last loaded, even if that was before the period.
    pub last_at: Timestamp,
}

impl Store {
    /// Counts one load at the current time. Pass an empty `conversation` unless the same load may also be reported to
    /// [`Self::count_missing_uses`].
    pub async fn count_use(&self, skill: &str, conversation: &str) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        add(&mut transaction, skill, conversation, now()).await?;
        let prune = "DELETE FROM uses WHERE last_at < $1 \
                     AND EXISTS (SELECT 1 FROM uses later WHERE later.skill = uses.skill AND later.last_at > uses.last_at)";
        sql::query(prune).bind(now() - COUNT_LIFETIME).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Counts the loads that have not been counted yet, and returns how many there were. `loads` must be all the loads
    /// of the skill in one conversation, oldest first.
    pub async fn count_missing_uses(
        &self,
        skill: &str,
        conversation: &str,
        loads: &[Timestamp],
    ) -> Result<usize, Error> {
        let sum = "SELECT CAST(COALESCE(SUM(loads), 0) AS BIGINT) FROM uses WHERE skill = $1 AND conversation = $2";
        let counted: i64 = sql::query_scalar(sum).bind(skill).bind(conversation).fetch_one(&self.pool).await?;
        // If a hook was installed during the conversation, it counted the latest loads, so the missing ones are the
        // earliest.
        let missing = &loads[..loads.len().saturating_sub(counted as usize)];
        let mut transaction = self.pool.begin().await?;
        for at in missing {
            add(&mut transaction, skill, conversation, at.as_millisecond()).await?;
        }
        transaction.commit().await?;
        Ok(missing.len())
    }

    /// Returns the usage of every skill that was ever loaded. Loads are summed by the hour, so a count may include up
    /// to an hour before `since`.
    pub async fn uses(&self, since: Timestamp) -> Result<HashMap<String, Uses>, Error> {
        let query = sql::query_as(
            "SELECT skill, CAST(SUM(CASE WHEN last_at >= $1 THEN loads ELSE 0 END) AS BIGINT), MAX(last_at) \
             FROM uses GROUP BY skill",
        );
        let rows: Vec<(String, i64, i64)> = query.bind(since.as_millisecond()).fetch_all(&self.pool).await?;
        Ok(rows
            .into_iter()
            .map(|(skill, count, last)| (skill, Uses { count: count as u64, last_at: time(last) }))
            .collect())
    }
}

async fn add(transaction: &mut sql::Transaction, skill: &str, conversation: &str, at: i64) -> Result<(), Error> {
    let upsert = sql::query(
        "INSERT INTO uses (skill, conversation, hour, loads, last_at) VALUES ($1, $2, $3, 1, $4) \
         ON CONFLICT (skill, conversation, hour) DO UPDATE SET loads = uses.loads + 1, \
         last_at = CASE WHEN uses.last_at > $4 THEN uses.last_at ELSE $4 END",
    );
    upsert.bind(skill).bind(conversation).bind(at / HOUR).bind(at).execute(transaction).await?;
    Ok(())
}
