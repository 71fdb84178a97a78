//! The store, opened when it is first needed, with its failures as errors that name it.

use std::path::PathBuf;
use std::sync::OnceLock;

use jineng_action::{Actor, Fault, Permission};
use jineng_net::wait;
use jineng_store::{Owner, Store};
use jineng_text::ErrorCode;
use jineng_tools::Keeper;

use crate::places::{Places, absolute, digest};
use crate::{Error, ErrorKind};

pub(crate) struct Database {
    file: PathBuf,
    /// A PostgreSQL URL, which is used instead of the file.
    server: Option<String>,
    outputs: PathBuf,
    store: OnceLock<Store>,
}

impl Database {
    /// `given` on the command line comes before `configured`.
    pub fn new(given: Option<&str>, configured: Option<&str>, places: &Places) -> Result<Self, Error> {
        let server =
            given.or(configured).filter(|url| url.starts_with("postgres://") || url.starts_with("postgresql://"));
        let file = match (given, configured) {
            _ if server.is_some() => None,
            (Some(url), _) => Some(absolute(&file_of(url)?)?),
            (None, Some(url)) => places.expand(&file_of(url)?),
            (None, None) => None,
        };
        let file = file.unwrap_or_else(|| places.home.join("jineng.db"));
        Ok(Self { file, server: server.map(Into::into), outputs: places.home.join("output"), store: OnceLock::new() })
    }

    /// The skills' output folders are below this.
    pub fn outputs(&self) -> &std::path::Path {
        &self.outputs
    }

    pub fn file(&self) -> &std::path::Path {
        &self.file
    }

    /// Does `work` on the store, creating it if need be.
    pub fn write<T>(&self, work: impl AsyncFnOnce(&Store) -> Result<T, jineng_store::Error>) -> Result<T, Error> {
        wait(async {
            if let Some(store) = self.store.get() {
                return work(store).await;
            }
            let opened = match &self.server {
                Some(url) => Store::connect(url).await?,
                None => Store::open_file(&self.file).await?,
            };
            work(self.store.get_or_init(|| opened)).await
        })
        .map_err(|error| self.explain(error))
    }

    /// A store that does not exist is empty, and reading does not create it.
    pub fn read<T: Default>(
        &self,
        work: impl AsyncFnOnce(&Store) -> Result<T, jineng_store::Error>,
    ) -> Result<T, Error> {
        if self.store.get().is_none() && self.server.is_none() && !self.file.exists() {
            Ok(T::default())
        } else {
            self.write(work)
        }
    }

    pub fn grants(&self, actor: &Actor) -> Result<Vec<Permission>, Error> {
        let namesakes = self.read(async |store| store.grants(Some(&actor.key)).await)?;
        let own = namesakes.into_iter().filter(|grant| super::pinned::holder(&grant.origin) == Some(&actor.origin));
        Ok(own.filter_map(|grant| grant.permission.parse().ok()).collect())
    }

    pub fn grant(&self, actor: &Actor, permissions: &[Permission]) -> Result<(), Error> {
        let permissions: Vec<String> = permissions.iter().map(ToString::to_string).collect();
        self.write(async |store| store.grant(Self::owner(actor), &permissions).await)
    }

    pub fn owner(actor: &Actor) -> Owner<'_> {
        Owner { skill: &actor.key, origin: &actor.origin }
    }

    fn explain(&self, error: jineng_store::Error) -> Error {
        // A URL may hold a password.
        let name = if self.server.is_some() { "on PostgreSQL".into() } else { self.file.display().to_string() };
        let message = format!("the database {name} cannot be used: {error}");
        match error {
            jineng_store::Error::Full => {
                Error::new(ErrorKind::Refused, ErrorCode::ToolFailed, error.to_string(), "delete some keys")
            }
            jineng_store::Error::TooNew(_) => {
                Error::new(ErrorKind::Setup, ErrorCode::DatabaseTooNew, message, "upgrade jineng")
            }
            _ => Error::new(
                ErrorKind::Setup,
                ErrorCode::DatabaseUnusable,
                message,
                if self.server.is_some() {
                    "check that it is running, and its URL"
                } else {
                    "check its permissions and the free space, or name another with `--database`"
                },
            ),
        }
    }
}

impl Keeper for Database {
    fn get(&self, actor: &Actor, key: &str) -> Result<Option<String>, Fault> {
        Ok(self.read(async |store| store.get(Self::owner(actor), key).await)?)
    }

    fn set(&self, actor: &Actor, key: &str, json: &str) -> Result<(), Fault> {
        Ok(self.write(async |store| store.set(Self::owner(actor), key, json).await)?)
    }

    fn delete(&self, actor: &Actor, key: &str) -> Result<bool, Fault> {
        Ok(self.read(async |store| store.delete(Self::owner(actor), key).await)?)
    }

    fn keys(&self, actor: &Actor) -> Result<Vec<String>, Fault> {
        Ok(self.read(async |store| store.keys(Self::owner(actor)).await)?)
    }

    fn output_folder(&self, actor: &Actor) -> PathBuf {
        let name: String = actor.key.chars().filter(|c| c.is_alphanumeric() || *c == '-').take(40).collect();
        self.outputs.join(format!("{name}-{}", digest([actor.key.as_bytes(), actor.origin.as_bytes()])))
    }
}

fn file_of(url: &str) -> Result<PathBuf, Error> {
    let path = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")).unwrap_or(url);
    let path = if path.len() < url.len() { path.split('?').next().unwrap_or(path) } else { path };
    if path.is_empty() || path.contains("://") || path == ":memory:" {
        // The URL may hold a password, so it is not repeated.
        let hint = "name a SQLite file, or a postgres:// URL";
        return Err(Error::new(
            ErrorKind::Setup,
            ErrorCode::DatabaseUnusable,
            "that kind of database is not supported",
            hint,
        ));
    }
    Ok(path.into())
}
