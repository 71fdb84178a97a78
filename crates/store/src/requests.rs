//! The texts of requests: those that led to a skill, those that found none, and those of conversations in progress.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use crate::clock::{DAY, now, time};
use crate::dialect::SqlDialect;
use crate::error::Error;
use crate::sql;
use crate::store::Store;

/// The asker of what was taught on purpose, which counts for everyone and does not expire.
pub const EVERYONE: &str = "";

/// Of one asker, the newest are kept: for each skill so many firm ones and weak ones, so many that found nothing, and
/// so many in all.
const MAX_FIRM: i64 = 50;
const MAX_WEAK: i64 = 10;
const MAX_UNMATCHED: i64 = 200;
const MAX_IN_ALL: i64 = 5_000;
const REQUEST_KEPT: i64 = 180 * DAY;
const CONVERSATION_KEPT: i64 = 7 * DAY;

/// The asker that stands for the holder of an issued token.
pub fn asker_of_token(name: &str) -> String {
    format!("token:{name}")
}

/// One request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredRequest {
    /// What was asked.
    pub text: String,
    /// The key of the skill that it led to, or nothing if none was found.
    pub skill: String,
    /// The router had put that skill forward itself.
    pub is_weak: bool,
    /// When it was last asked.
    pub asked_at: Timestamp,
}

/// It differs whenever the requests of one asker that led to a skill differ.
pub type Stamp = (i64, i64);

impl Store {
    /// Keeps an asker's requests, all or none. One that is there already is renewed, unless it is now weak.
    pub async fn keep_requests(&self, asker: &str, requests: &[StoredRequest]) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        for StoredRequest { text, skill, is_weak, asked_at } in requests {
            // Once a request has led to a skill, it is no longer one for which nothing was found.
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
            let most = match (skill.is_empty(), is_weak) {
                (true, _) => MAX_UNMATCHED,
                (false, true) => MAX_WEAK,
                (false, false) => MAX_FIRM,
            };
            trim.bind(asker).bind(skill).bind(i64::from(is_weak)).bind(most).execute(&mut *transaction).await?;
        }
        let trim = sql::query(
            "DELETE FROM requests WHERE asker = $1 AND id NOT IN \
             (SELECT id FROM requests WHERE asker = $1 ORDER BY asked_at DESC, id DESC LIMIT $2)",
        );
        trim.bind(asker).bind(MAX_IN_ALL).execute(&mut *transaction).await?;
        let expire = sql::query("DELETE FROM requests WHERE asker <> '' AND asked_at < $1");
        expire.bind(now() - REQUEST_KEPT).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// One asker's requests, newest first.
    pub async fn requests(&self, asker: &str) -> Result<Vec<StoredRequest>, Error> {
        let query = sql::query_as(
            "SELECT text, skill, weak, asked_at FROM requests WHERE asker = $1 AND (asker = '' OR asked_at >= $2) \
             ORDER BY asked_at DESC, id DESC",
        );
        let rows: Vec<(String, String, i64, i64)> =
            query.bind(asker).bind(now() - REQUEST_KEPT).fetch_all(&self.pool).await?;
        let read = |(text, skill, weak, at)| StoredRequest { text, skill, is_weak: weak != 0, asked_at: time(at) };
        Ok(rows.into_iter().map(read).collect())
    }

    /// By asker.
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
            // The log would otherwise hold the texts until it is next overwritten.
            sql::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        }
        Ok(deleted)
    }

    /// What was last kept of a conversation.
    pub async fn conversation(&self, id: &str) -> Result<Option<String>, Error> {
        Ok(sql::query_scalar("SELECT state FROM conversations WHERE id = $1")
            .bind(id)
            .fetch_optional(&self.pool)
            .await?)
    }

    /// Keeps the state of a conversation, and drops those that were left a week ago.
    pub async fn keep_conversation(&self, id: &str, state: &str) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        let upsert = sql::query(
            "INSERT INTO conversations (id, state, seen_at) VALUES ($1, $2, $3) \
             ON CONFLICT (id) DO UPDATE SET state = excluded.state, seen_at = excluded.seen_at",
        );
        upsert.bind(id).bind(state).bind(now()).execute(&mut *transaction).await?;
        let expire = sql::query("DELETE FROM conversations WHERE seen_at < $1");
        expire.bind(now() - CONVERSATION_KEPT).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
