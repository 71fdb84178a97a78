//! The texts of users' requests: those that led to a skill, those that matched no skill, and those in conversations
//! that are still in progress.
//!
//! Each request belongs to an asker, which is a string that identifies who made it.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use crate::clock::{DAY, now, time};
use crate::dialect::SqlDialect;
use crate::error::Error;
use crate::sql;
use crate::store::Store;

/// The asker of the requests that someone taught explicitly. These requests apply to everyone and do not expire.
pub const EVERYONE: &str = "";

/// How many strong requests are stored for each asker and skill. Each of these four limits keeps the newest requests.
const MAX_STRONG: i64 = 50;
/// How many weak requests are stored for each asker and skill. See [`StoredRequest::is_weak`].
const MAX_WEAK: i64 = 10;
/// How many requests that matched no skill are stored for each asker.
const MAX_UNMATCHED: i64 = 200;
/// How many requests are stored for each asker in total.
const MAX_TOTAL: i64 = 5_000;
const REQUEST_LIFETIME: i64 = 180 * DAY;
const CONVERSATION_LIFETIME: i64 = 7 * DAY;

/// Returns the asker that identifies the holder of an issued token.
pub fn asker_of_token(name: &str) -> String {
    format!("token:{name}")
}

/// A request, as the database stores it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredRequest {
    /// The text of the request.
    pub text: String,
    /// The key of the skill that the request led to. It is empty if no skill was found.
    pub skill: String,
    /// Whether the router itself had suggested that skill, which makes the request weak evidence.
    pub is_weak: bool,
    /// When the request was last made.
    pub asked_at: Timestamp,
}

/// A value that changes whenever one asker's set of requests that led to a skill changes.
pub type Stamp = (i64, i64);

impl Store {
    /// Stores an asker's requests in one transaction. A request that is already stored gets the new time, unless the
    /// new one is weak.
    pub async fn keep_requests(&self, asker: &str, requests: &[StoredRequest]) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        for StoredRequest { text, skill, is_weak, asked_at } in requests {
            // Once a request has led to a skill, it no longer counts as unmatched.
            let delete =
                "DELETE FROM requests WHERE asker = $1 AND text = $3 AND skill IN ($2, '') AND (skill = '' OR $4 = 0)";
            let insert = "INSERT INTO requests (asker, skill, text, weak, asked_at) SELECT $1, $2, $3, $4, $5 \
                          WHERE $2 <> '' OR NOT EXISTS (SELECT 1 FROM requests WHERE asker = $1 AND text = $3) \
                          ON CONFLICT DO NOTHING";
            let bound = |sql| sql::query(sql).bind(asker).bind(skill).bind(text).bind(i64::from(*is_weak));
            bound(delete).execute(&mut *transaction).await?;
            bound(insert).bind(asked_at.as_millisecond()).execute(&mut *transaction).await?;
        }
        for (skill, is_weak) in BTreeSet::from_iter(requests.iter().map(|request| (&request.skill, request.is_weak))) {
            let trim = sql::query(
                "DELETE FROM requests WHERE asker = $1 AND skill = $2 AND weak = $3 AND id NOT IN \
                 (SELECT id FROM requests WHERE asker = $1 AND skill = $2 AND weak = $3 ORDER BY asked_at DESC, id DESC LIMIT $4)",
            );
            let limit = match (skill.is_empty(), is_weak) {
                (true, _) => MAX_UNMATCHED,
                (false, true) => MAX_WEAK,
                (false, false) => MAX_STRONG,
            };
            trim.bind(asker).bind(skill).bind(i64::from(is_weak)).bind(limit).execute(&mut *transaction).await?;
        }
        let trim = sql::query(
            "DELETE FROM requests WHERE asker = $1 AND id NOT IN \
             (SELECT id FROM requests WHERE asker = $1 ORDER BY asked_at DESC, id DESC LIMIT $2)",
        );
        trim.bind(asker).bind(MAX_TOTAL).execute(&mut *transaction).await?;
        let expire = sql::query("DELETE FROM requests WHERE asker <> '' AND asked_at < $1");
        expire.bind(now() - REQUEST_LIFETIME).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Returns one asker's requests, newest first.
    pub async fn requests(&self, asker: &str) -> Result<Vec<StoredRequest>, Error> {
        let query = sql::query_as(
            "SELECT text, skill, weak, asked_at FROM requests WHERE asker = $1 AND (asker = '' OR asked_at >= $2) \
             ORDER BY asked_at DESC, id DESC",
        );
        let rows: Vec<(String, String, i64, i64)> =
            query.bind(asker).bind(now() - REQUEST_LIFETIME).fetch_all(&self.pool).await?;
        let read = |(text, skill, weak, at)| StoredRequest { text, skill, is_weak: weak != 0, asked_at: time(at) };
        Ok(rows.into_iter().map(read).collect())
    }

    /// Returns the [`Stamp`] of each asker.
    pub async fn request_stamps(&self) -> Result<HashMap<String, Stamp>, Error> {
        let query = sql::query_as("SELECT asker, COUNT(*), MAX(id) FROM requests WHERE skill <> '' GROUP BY asker");
        let rows: Vec<(String, i64, i64)> = query.fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(asker, count, last)| (asker, (count, last))).collect())
    }

    /// Deletes every request and conversation. Returns how many requests there were.
    pub async fn forget_requests(&self) -> Result<u64, Error> {
        let mut transaction = self.pool.begin().await?;
        sql::query("DELETE FROM conversations").execute(&mut *transaction).await?;
        let deleted = sql::query("DELETE FROM requests").execute(&mut *transaction).await?.rows_affected();
        transaction.commit().await?;
        if let SqlDialect::Sqlite = self.dialect {
            // Without this, the write-ahead log would still contain the texts until it is next overwritten.
            sql::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        }
        Ok(deleted)
    }

    /// Returns the last saved state of a conversation.
    pub async fn conversation(&self, id: &str) -> Result<Option<String>, Error> {
        Ok(sql::query_scalar("SELECT state FROM conversations WHERE id = $1")
            .bind(id)
            .fetch_optional(&self.pool)
            .await?)
    }

    /// Saves the state of a conversation, and deletes the conversations that have been idle for a week.
    pub async fn keep_conversation(&self, id: &str, state: &str) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        let upsert = sql::query(
            "INSERT INTO conversations (id, state, seen_at) VALUES ($1, $2, $3) \
             ON CONFLICT (id) DO UPDATE SET state = excluded.state, seen_at = excluded.seen_at",
        );
        upsert.bind(id).bind(state).bind(now()).execute(&mut *transaction).await?;
        let expire = sql::query("DELETE FROM conversations WHERE seen_at < $1");
        expire.bind(now() - CONVERSATION_LIFETIME).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
