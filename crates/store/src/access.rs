//! Access tokens and agents. An agent is a named set of skills. Only the hash of a token's secret is stored.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::clock::time;
use crate::error::Error;
use crate::requests::asker_of_token;
use crate::sql;
use crate::store::Store;

/// An access token, as the database stores it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredToken {
    /// The hash of the token's secret.
    pub hash: String,
    /// The token's name, which is unique.
    pub name: String,
    /// What the token's holder may do.
    pub scope: String,
    /// The agent whose skills the token is limited to, if there is one.
    pub agent: Option<String>,
    /// When the token was created.
    pub created_at: Timestamp,
}

/// An agent, as the database stores it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StoredAgent {
    /// The names of its skills.
    pub skills: Vec<String>,
    /// What its model is told.
    pub instructions: String,
}

impl Store {
    /// Adds a token. Returns `false` if the name is already in use.
    pub async fn add_token(&self, token: &StoredToken) -> Result<bool, Error> {
        let insert = sql::query("INSERT INTO tokens (hash, name, scope, agent, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING")
            .bind(&token.hash)
            .bind(&token.name);
        self.execute_change(insert.bind(&token.scope).bind(token.agent.clone()).bind(token.created_at.as_millisecond()))
            .await
    }

    /// Deletes a token and its stored requests, so that a later token of the same name cannot see them. Returns whether
    /// the token existed.
    pub async fn delete_token(&self, name: &str) -> Result<bool, Error> {
        let mut transaction = self.begin_change().await?;
        let forget = sql::query("DELETE FROM requests WHERE asker = $1").bind(asker_of_token(name));
        forget.execute(&mut *transaction).await?;
        let done = sql::query("DELETE FROM tokens WHERE name = $1").bind(name).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(done.rows_affected() > 0)
    }

    /// Returns all tokens, oldest first.
    pub async fn tokens(&self) -> Result<Vec<StoredToken>, Error> {
        let rows = sql::query_as("SELECT hash, name, scope, agent, created_at FROM tokens ORDER BY created_at")
            .fetch_all(&self.pool)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(hash, name, scope, agent, at)| StoredToken { hash, name, scope, agent, created_at: time(at) })
            .collect())
    }

    /// Creates or replaces an agent.
    pub async fn set_agent(&self, name: &str, agent: &StoredAgent) -> Result<(), Error> {
        let upsert = sql::query(
            "INSERT INTO agents (name, skills, instructions) VALUES ($1, $2, $3) \
             ON CONFLICT (name) DO UPDATE SET skills = excluded.skills, instructions = excluded.instructions",
        );
        let upsert = upsert.bind(name).bind(serde_json::json!(agent.skills).to_string()).bind(&agent.instructions);
        self.execute_change(upsert).await.map(drop)
    }

    /// Deletes an agent and its tokens, so that a later agent of the same name does not inherit them. Returns whether
    /// the agent existed.
    pub async fn delete_agent(&self, name: &str) -> Result<bool, Error> {
        let mut transaction = self.begin_change().await?;
        let forget = sql::query("DELETE FROM requests WHERE asker IN (SELECT $2 || name FROM tokens WHERE agent = $1)");
        forget.bind(name).bind(asker_of_token("")).execute(&mut *transaction).await?;
        sql::query("DELETE FROM tokens WHERE agent = $1").bind(name).execute(&mut *transaction).await?;
        let done = sql::query("DELETE FROM agents WHERE name = $1").bind(name).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(done.rows_affected() > 0)
    }

    /// Returns the agents by name.
    pub async fn agents(&self) -> Result<BTreeMap<String, StoredAgent>, Error> {
        let rows = sql::query_as("SELECT name, skills, instructions FROM agents").fetch_all(&self.pool).await?;
        let read = |(name, skills, instructions): (String, String, String)| {
            (name, StoredAgent { skills: serde_json::from_str(&skills).unwrap_or_default(), instructions })
        };
        Ok(rows.into_iter().map(read).collect())
    }

    /// Runs one statement as a counted change. Returns whether it affected any row.
    async fn execute_change(&self, statement: sql::SqlQuery) -> Result<bool, Error> {
        let mut transaction = self.begin_change().await?;
        let done = statement.execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(done.rows_affected() > 0)
    }
}
