//! Uploaded skills, with their most recent revisions and the first of each version.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::clock::{now, time};
use crate::error::Error;
use crate::sql;
use crate::store::Store;
use crate::vacate::delete_schedules;

const MAX_REVISIONS: i64 = 20;

/// One version of an uploaded skill. The frontmatter fields that DolphinX uses are separate properties.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[allow(missing_docs, reason = "the fields are the frontmatter's")]
pub struct Revision {
    /// The revision number, which starts at 1 for each skill.
    pub revision: i64,
    /// Whether this revision is the one in use.
    pub current: bool,
    pub name: String,
    pub description: String,
    pub version: Option<String>,
    pub display_name: Option<String>,
    pub category: Option<String>,
    pub argument_hint: Option<String>,
    pub disable_model_invocation: bool,
    pub user_invocable: bool,
    /// All other keys of the frontmatter.
    pub metadata: Value,
    /// The digest of the revision's archive.
    pub digest: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub uploaded_at: Timestamp,
}

/// The current state of an uploaded skill.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Upload {
    /// The skill's name, in the normalised form that is used for lookups.
    pub skill: String,
    /// The skill's origin. It is the same for all revisions, but differs from that of a deleted skill with the same
    /// name.
    pub origin: String,
    /// The digest of the archive that is in use.
    pub digest: String,
}

impl Store {
    /// Stores the skills and their archives in one transaction, and returns their revision numbers. Skills that are new
    /// get `origin` as their origin. With `immutable_versions`, nothing is stored if a version has other content than it
    /// first had, and the inner error is the position of that skill.
    pub async fn upload(
        &self,
        skills: &[(String, Revision, Vec<u8>)],
        origin: &str,
        immutable_versions: bool,
    ) -> Result<Result<Vec<i64>, usize>, Error> {
        let mut transaction = self.begin_change().await?;
        let mut numbers = Vec::new();
        for (skill, new, archive) in skills {
            let known =
                sql::query_as("SELECT revision, digest FROM revisions WHERE skill = $1 ORDER BY revision DESC LIMIT 1");
            let (last, digest): (i64, String) =
                known.bind(skill).fetch_optional(&mut *transaction).await?.unwrap_or_default();
            let revision = last + i64::from(digest != new.digest);
            // PostgreSQL's text cannot hold a NUL.
            let text = |text: &str| text.replace('\0', "");
            if let Some(version) = new.version.as_deref().filter(|_| immutable_versions) {
                let first = sql::query_scalar(
                    "SELECT digest FROM revisions WHERE skill = $1 AND version = $2 ORDER BY revision LIMIT 1",
                );
                let first: Option<String> =
                    first.bind(skill).bind(text(version)).fetch_optional(&mut *transaction).await?;
                if first.is_some_and(|first| first != new.digest) {
                    return Ok(Err(numbers.len()));
                }
            }
            let insert = sql::query(
                "INSERT INTO revisions (skill, revision, name, description, version, display_name, category, \
                 argument_hint, disable_model_invocation, user_invocable, metadata, digest, uploaded_at, archive) \
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT DO NOTHING",
            );
            let insert = insert.bind(skill).bind(revision).bind(text(&new.name)).bind(text(&new.description));
            let optional = [&new.version, &new.display_name, &new.category, &new.argument_hint];
            let insert = optional.into_iter().fold(insert, |insert, field| insert.bind(field.as_deref().map(text)));
            let insert = insert
                .bind(i64::from(new.disable_model_invocation))
                .bind(i64::from(new.user_invocable))
                .bind(new.metadata.to_string());
            insert.bind(&new.digest).bind(now()).bind(archive).execute(&mut *transaction).await?;
            let set_current = sql::query(
                "INSERT INTO uploads (skill, origin, revision) VALUES ($1, $2, $3) ON CONFLICT (skill) DO UPDATE SET revision = excluded.revision",
            );
            set_current.bind(skill).bind(origin).bind(revision).execute(&mut *transaction).await?;
            // The first revision of each version is what that version means, so it is kept.
            sql::query(
                "DELETE FROM revisions WHERE skill = $1 AND revision <= $2 AND revision NOT IN \
                 (SELECT MIN(revision) FROM revisions WHERE skill = $1 AND version IS NOT NULL GROUP BY version)",
            )
            .bind(skill)
            .bind(revision - MAX_REVISIONS)
            .execute(&mut *transaction)
            .await?;
            numbers.push(revision);
        }
        transaction.commit().await?;
        Ok(Ok(numbers))
    }

    /// Makes a stored revision the current one. Returns `false` if there is no such revision.
    pub async fn use_revision(&self, skill: &str, revision: i64) -> Result<bool, Error> {
        let mut transaction = self.begin_change().await?;
        let set_current = sql::query(
            "UPDATE uploads SET revision = $2 WHERE skill = $1 AND EXISTS (SELECT 1 FROM revisions WHERE skill = $1 AND revision = $2)",
        );
        let done = set_current.bind(skill).bind(revision).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(done.rows_affected() > 0)
    }

    /// Deletes skills with their revisions, grants and storage, and the schedules with these ids, in one transaction.
    pub async fn delete_uploads(&self, skills: &[String], schedules: &[i64]) -> Result<(), Error> {
        let mut transaction = self.begin_change().await?;
        for skill in skills {
            for statement in [
                "DELETE FROM grants WHERE skill = $1 AND origin IN (SELECT origin FROM uploads WHERE skill = $1)",
                "DELETE FROM storage WHERE skill = $1 AND origin IN (SELECT origin FROM uploads WHERE skill = $1)",
                "DELETE FROM revisions WHERE skill = $1",
                "DELETE FROM uploads WHERE skill = $1",
            ] {
                sql::query(statement).bind(skill).execute(&mut *transaction).await?;
            }
        }
        delete_schedules(&mut transaction, schedules).await?;
        Ok(transaction.commit().await?)
    }

    /// Returns all uploaded skills, sorted by name.
    pub async fn uploads(&self) -> Result<Vec<Upload>, Error> {
        let query = sql::query_as("SELECT skill, origin, digest FROM uploads JOIN revisions USING (skill, revision)");
        let mut rows: Vec<(String, String, String)> = query.fetch_all(&self.pool).await?;
        rows.sort();
        Ok(rows.into_iter().map(|(skill, origin, digest)| Upload { skill, origin, digest }).collect())
    }

    /// Returns the skill, the version and the digest of every revision that has a version, oldest first.
    pub async fn versions(&self) -> Result<Vec<(String, String, String)>, Error> {
        let query =
            sql::query_as("SELECT skill, version, digest FROM revisions WHERE version IS NOT NULL ORDER BY revision");
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// Returns the stored revisions of a skill, newest first.
    pub async fn revisions(&self, skill: &str) -> Result<Vec<Revision>, Error> {
        let query = sql::query(
            "SELECT r.revision, u.revision, name, description, version, display_name, category, argument_hint, disable_model_invocation, \
             user_invocable, metadata, digest, uploaded_at FROM revisions r JOIN uploads u USING (skill) WHERE skill = $1 ORDER BY 1 DESC",
        );
        let read = |row: &AnyRow| -> sqlx::Result<Revision> {
            let number = |at: usize| row.try_get::<i64, _>(at);
            Ok(Revision {
                revision: number(0)?,
                current: number(0)? == number(1)?,
                name: row.try_get(2)?,
                description: row.try_get(3)?,
                version: row.try_get(4)?,
                display_name: row.try_get(5)?,
                category: row.try_get(6)?,
                argument_hint: row.try_get(7)?,
                disable_model_invocation: number(8)? != 0,
                user_invocable: number(9)? != 0,
                metadata: serde_json::from_str(&row.try_get::<String, _>(10)?).unwrap_or_default(),
                digest: row.try_get(11)?,
                uploaded_at: time(number(12)?),
            })
        };
        Ok(query.bind(skill).fetch_all(&self.pool).await?.iter().map(read).collect::<Result<_, _>>()?)
    }

    /// Returns the digest of a stored revision whose hexadecimal digits start with `digits`.
    pub async fn digest_starting_with(&self, digits: &str) -> Result<Option<String>, Error> {
        let query = sql::query_scalar("SELECT digest FROM revisions WHERE digest LIKE $1 LIMIT 1");
        Ok(query.bind(format!("sha256:{digits}%")).fetch_optional(&self.pool).await?)
    }

    /// Returns the archive with this digest, together with the name of its skill.
    pub async fn archive(&self, digest: &str) -> Result<Option<(String, Vec<u8>)>, Error> {
        Ok(sql::query_as("SELECT skill, archive FROM revisions WHERE digest = $1 LIMIT 1")
            .bind(digest)
            .fetch_optional(&self.pool)
            .await?)
    }
}
