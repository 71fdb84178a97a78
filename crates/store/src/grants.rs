//! Permanent grants of permissions to skills.

use crate::clock::now;
use crate::error::Error;
use crate::sql;
use crate::store::{Owner, Store};

/// One permission that was granted to one skill.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Grant {
    /// The skill's name, in the normalised form that is used for lookups.
    pub skill: String,
    /// Where the skill came from.
    pub origin: String,
    /// The permission, in its printed form.
    pub permission: String,
}

impl Store {
    /// Grants the permissions in one transaction.
    pub async fn grant(&self, owner: Owner<'_>, permissions: &[String]) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        for permission in permissions {
            sql::query("INSERT INTO grants (skill, origin, permission, granted_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING")
                .bind(owner.skill)
                .bind(owner.origin)
                .bind(permission)
                .bind(now())
                .execute(&mut *transaction)
                .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Revokes the grants in one transaction.
    pub async fn revoke(&self, grants: &[Grant]) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        for grant in grants {
            delete_grant(&mut transaction, grant).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Moves each grant to the origin that is paired with it, or revokes the grant if that origin is `None`. All the
    /// moves happen in one transaction.
    pub async fn move_grants(&self, moves: &[(Option<String>, Grant)]) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        for (origin, grant) in moves {
            if let Some(origin) = origin {
                let copy = sql::query(
                    "INSERT INTO grants (skill, origin, permission, granted_at) SELECT skill, $4, permission, granted_at \
                     FROM grants WHERE skill = $1 AND origin = $2 AND permission = $3 ON CONFLICT DO NOTHING",
                );
                let copy = copy.bind(&grant.skill).bind(&grant.origin).bind(&grant.permission).bind(origin);
                copy.execute(&mut *transaction).await?;
            }
            delete_grant(&mut transaction, grant).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Returns the sorted grants of every skill with this name, or of all skills if `skill` is `None`.
    pub async fn grants(&self, skill: Option<&str>) -> Result<Vec<Grant>, Error> {
        let query = match skill {
            Some(skill) => {
                sql::query_as("SELECT skill, origin, permission FROM grants WHERE skill = $1 ORDER BY 2, 3").bind(skill)
            }
            None => sql::query_as("SELECT skill, origin, permission FROM grants ORDER BY 1, 2, 3"),
        };
        let rows: Vec<(String, String, String)> = query.fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(skill, origin, permission)| Grant { skill, origin, permission }).collect())
    }
}

pub(crate) async fn delete_grant(connection: &mut sql::Transaction, grant: &Grant) -> Result<(), Error> {
    let delete = sql::query("DELETE FROM grants WHERE skill = $1 AND origin = $2 AND permission = $3");
    delete.bind(&grant.skill).bind(&grant.origin).bind(&grant.permission).execute(connection).await?;
    Ok(())
}
