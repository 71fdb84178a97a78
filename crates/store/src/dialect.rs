//! The migrations, and how their SQL differs between SQLite and PostgreSQL.

use sqlx::SqlSafeStr;
use sqlx::migrate::{Migration, MigrationType, Migrator};

/// The version of the database format is the number of migrations. Never edit a migration that has been released.
pub(crate) const MIGRATIONS: [(&str, &str); 3] = [
    ("first", include_str!("../migrations/0001_first.sql")),
    ("usage", include_str!("../migrations/0002_usage.sql")),
    ("serving", include_str!("../migrations/0003_serving.sql")),
];

#[derive(Clone)]
pub(crate) enum SqlDialect {
    Sqlite,
    /// PostgreSQL, with the URL that is used to listen for changes.
    Postgres(std::sync::Arc<str>),
}

impl SqlDialect {
    pub fn migrator(&self) -> Migrator {
        let migration = |((about, sql), version): ((&'static str, &str), i64)| {
            let sql = sqlx::AssertSqlSafe(self.sql(sql)).into_sql_str();
            Migration::new(version, about.into(), MigrationType::Simple, sql, false)
        };
        Migrator::with_migrations(MIGRATIONS.into_iter().zip(1..).map(migration).collect())
    }

    fn sql(&self, written: &str) -> String {
        // The checksum must not depend on how git checked the file out.
        let sql = written.replace('\r', "");
        match self {
            Self::Sqlite => sql,
            Self::Postgres(_) => sql
                .replace("INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY")
                .replace("BLOB", "BYTEA"),
        }
    }
}

/// sqlx refuses to open a database if an applied migration has changed by even one character, in either dialect.
#[test]
fn a_released_migration_is_never_edited() {
    let checksum = |dialect: SqlDialect| {
        let sql = sqlx::AssertSqlSafe(dialect.sql(MIGRATIONS[0].1)).into_sql_str();
        Migration::new(1, "".into(), MigrationType::Simple, sql, false).checksum[..4].to_vec()
    };
    assert_eq!(
        [SqlDialect::Sqlite, SqlDialect::Postgres("".into())].map(checksum),
        [[63, 20, 20, 211], [200, 122, 185, 50]]
    );
}
