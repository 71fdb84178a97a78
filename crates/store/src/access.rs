//! Tokens, of which only a hash is kept, and agents.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::clock::time;
use crate::error::Error;
use crate::requests::asker_of_token;
use crate::sql;
use crate::store::Store;

/// One token.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredToken {
    /// Of its secret.
    pub hash: String,
    /// Unique.
    pub name: String,
    /// What it may do.
    pub scope: String,
    /// Whose skills it is held to.
    pub agent: Option<String>,
    /// When it was made.
    pub created_at: Timestamp,
}

impl Store {
    /// Returns false if the name is taken.
    pub async fn add_token(&self, token: &StoredToken) -> Result<bool, Error> {
        let insert = sql::query("INSERT INTO tokens (hash, name, scope, agent, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING")
            .bind(&token.hash)
            .bind(&token.name);
        self.change_by(insert.bind(&token.scope).bind(token.agent.clone()).bind(token.created_at.as_millisecond()))
            .await
    }

    /// Deletes it with its requests, which a later token of that name must not see. Returns whether there was one.
    pub async fn delete_token(&self, name: &str) -> Result<bool, Error> {
        let mut transaction = self.change().await?;
        let forget = sql::query("DELETE FROM requests WHERE asker = $1").bind(asker_of_token(name));
        forget.execute(&mut *transaction).await?;
        let done = sql::query("DELETE FROM tokens WHERE name = $1").bind(name).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(done.rows_affected() > 0)
    }

    /// Oldest first.
    pub async fn tokens(&self) -> Result<Vec<StoredToken>, Error> {
        let rows = sql::query_as("SELECT hash, name, scope, agent, created_at FROM tokens ORDER BY created_at")
            .fetch_all(&self.pool)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(hash, name, scope, agent, at)| StoredToken { hash, name, scope, agent, created_at: time(at) })
            .collect())
    }

    /// Creates or replaces it.
    pub async fn set_agent(&self, name: &str, skills: &[String]) -> Result<(), Error> {
        let upsert = sql::query(
            "INSERT INTO agents (name, skills) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET skills = excluded.skills",
        );
        self.change_by(upsert.bind(name).bind(serde_json::json!(skills).to_string())).await.map(drop)
    }

    /// Deletes it with its tokens, which a later namesake must not inherit. Returns whether there was one.
    pub async fn delete_agent(&self, name: &str) -> Result<bool, Error> {
        let mut transaction = self.change().await?;
        let forget = sql::query("DELETE FROM requests WHERE asker IN (SELECT $2 || name FROM tokens WHERE agent = $1)");
        forget.bind(name).bind(asker_of_token("")).execute(&mut *transaction).await?;
        sql::query("DELETE FROM tokens WHERE agent = $1").bind(name).execute(&mut *transaction).await?;
        let done = sql::query("DELETE FROM agents WHERE name = $1").bind(name).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(done.rows_affected() > 0)
    }

    /// Each with its skills.
    pub async fn agents(&self) -> Result<BTreeMap<String, Vec<String>>, Error> {
        let rows: Vec<(String, String)> =
            sql::query_as("SELECT name, skills FROM agents").fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(name, skills)| (name, serde_json::from_str(&skills).unwrap_or_default())).collect())
    }

    async fn change_by(&self, statement: sql::SqlQuery) -> Result<bool, Error> {
        let mut transaction = self.change().await?;
        let done = statement.execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(done.rows_affected() > 0)
    }
}
