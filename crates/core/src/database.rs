//! The connection to the store. It is opened when it is first needed, and its failures become errors that name it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jineng_net::wait;
use jineng_store::Store;
use jineng_text::ErrorCode;

use crate::paths::{Paths, absolute};
use crate::{Error, ErrorKind};

/// A SQLite file or a PostgreSQL server. Clones share one connection pool.
#[derive(Clone)]
pub struct Database(Arc<LazyStore>);

struct LazyStore {
    file: PathBuf,
    /// A PostgreSQL URL, which is used instead of the file.
    server: Option<String>,
    store: OnceLock<Store>,
}

impl Database {
    /// Chooses the database. One that is `given` on the command line takes precedence over the `configured` one.
    pub(crate) fn new(given: Option<&str>, configured: Option<&str>, paths: &Paths) -> Result<Self, Error> {
        let server =
            given.or(configured).filter(|url| url.starts_with("postgres://") || url.starts_with("postgresql://"));
        let file = match (given, configured) {
            _ if server.is_some() => None,
            (Some(url), _) => Some(absolute(&sqlite_file(url)?)?),
            (None, Some(url)) => paths.expand(&sqlite_file(url)?),
            (None, None) => None,
        };
        let file = file.unwrap_or_else(|| paths.home.join("jineng.db"));
        Ok(Self(Arc::new(LazyStore { file, server: server.map(Into::into), store: OnceLock::new() })))
    }

    /// Returns the path of the SQLite file. With PostgreSQL, this is the default file, which is not used.
    pub fn file(&self) -> &Path {
        &self.0.file
    }

    /// Runs `work` on the store, and first creates the store if it does not exist.
    pub fn write<T>(&self, work: impl AsyncFnOnce(&Store) -> Result<T, jineng_store::Error>) -> Result<T, Error> {
        let LazyStore { file, server, store } = &*self.0;
        wait(async {
            if let Some(store) = store.get() {
                return work(store).await;
            }
            let opened = match server {
                Some(url) => Store::connect(url).await?,
                None => Store::open_file(file).await?,
            };
            work(store.get_or_init(|| opened)).await
        })
        .map_err(|error| self.explain(error))
    }

    /// Runs `work` on the store if it exists. Otherwise returns the default value, and creates nothing.
    pub fn read<T: Default>(
        &self,
        work: impl AsyncFnOnce(&Store) -> Result<T, jineng_store::Error>,
    ) -> Result<T, Error> {
        let LazyStore { file, server, store } = &*self.0;
        if store.get().is_none() && server.is_none() && !file.exists() { Ok(T::default()) } else { self.write(work) }
    }

    fn explain(&self, error: jineng_store::Error) -> Error {
        // The URL is not named, because it may hold a password.
        let (name, hint) = match self.0.server {
            Some(_) => ("on PostgreSQL".into(), "check that it is running, and its URL"),
            None => (
                self.file().display().to_string(),
                "check its permissions and the free space, or name another with `--database`",
            ),
        };
        let message = format!("the database {name} cannot be used: {error}");
        match error {
            jineng_store::Error::Full => {
                Error::new(ErrorKind::Refused, ErrorCode::ToolFailed, error.to_string(), "delete some keys")
            }
            jineng_store::Error::TooNew(_) => {
                Error::new(ErrorKind::Setup, ErrorCode::DatabaseTooNew, message, "upgrade jineng")
            }
            _ => Error::new(ErrorKind::Setup, ErrorCode::DatabaseUnusable, message, hint),
        }
    }
}

/// The URL is left out, because it may hold a password.
impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").finish_non_exhaustive()
    }
}

fn sqlite_file(url: &str) -> Result<PathBuf, Error> {
    let path = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")).unwrap_or(url);
    let path = if path.len() < url.len() { path.split('?').next().unwrap_or(path) } else { path };
    if path.is_empty() || path.contains("://") || path == ":memory:" {
        // The URL is not repeated, because it may hold a password.
        let message = "that kind of database is not supported";
        let hint = "name a SQLite file, or a postgres:// URL";
        return Err(Error::new(ErrorKind::Setup, ErrorCode::DatabaseUnusable, message, hint));
    }
    Ok(path.into())
}
