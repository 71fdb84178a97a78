//! The files that hold logins. Each server has one, which only its owner can read.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jineng_action::Fault;
use oauth2::TokenResponse;
use rmcp::transport::auth::{AuthorizationMetadata, OAuthTokenResponse};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

const FORMAT_VERSION: u64 = 1;
/// How long to wait for another process to finish its refresh.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// What a login obtained, and what is needed to refresh it. It has no `Debug`, so that it cannot be logged.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredLogin {
    /// The URL of the MCP server. The tokens are sent to no other.
    pub url: String,
    /// The name by which the provider knows that server (RFC 8707).
    pub resource: String,
    /// When the user logged in. A refresh does not change it.
    pub created_at: Timestamp,
    /// The authorization server's metadata (RFC 8414). The refresh token is sent only to its token endpoint.
    pub provider: AuthorizationMetadata,
    pub client_id: String,
    /// The secret that registration gave. One from the config is not copied here.
    pub client_secret: Option<String>,
    /// The provider's latest answer (RFC 6749), or `None` once it has rejected the refresh token.
    pub tokens: Option<OAuthTokenResponse>,
    pub received_at: Timestamp,
}

impl StoredLogin {
    pub fn access_token(&self) -> Option<&String> {
        Some(self.tokens.as_ref()?.access_token().secret())
    }

    pub fn refresh_token(&self) -> Option<&String> {
        Some(self.tokens.as_ref()?.refresh_token()?.secret())
    }

    /// Returns whether the access token expires within `margin`. The margin is at most half of the token's lifetime, so
    /// that a short-lived token is not refreshed for every request.
    pub fn expires_within(&self, margin: Duration) -> bool {
        let age = Duration::try_from(Timestamp::now().duration_since(self.received_at)).unwrap_or_default();
        let lifetime = self.tokens.as_ref().and_then(TokenResponse::expires_in);
        lifetime.is_some_and(|lifetime| age + margin.min(lifetime / 2) >= lifetime)
    }
}

/// The folder of logins.
#[derive(Debug, Clone)]
pub struct LoginStore(PathBuf);

impl LoginStore {
    /// Uses this folder, which is created by the first login.
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// Deletes the login to a server, and returns whether there was one.
    pub fn forget(&self, name: &str) -> Result<bool, Fault> {
        let file = self.file(name);
        if file.read()?.is_none() {
            return Ok(false);
        }
        // Without the lock, a refresh that is under way would write the file again.
        let _lock = jineng_net::wait(file.lock())?;
        match fs::remove_file(&file.path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(file.unusable(&error)),
            _ => Ok(true),
        }
    }

    pub(super) fn file(&self, name: &str) -> LoginFile {
        // A name may hold any character, and some file systems ignore case, so the hash is what tells names apart.
        let readable: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
        let hash = hex::encode(&Sha256::digest(name)[..8]);
        LoginFile { folder: self.0.clone(), path: self.0.join(format!("{readable}_{hash}.json")) }
    }
}

/// The file of one server's login, which need not exist.
#[derive(Clone)]
pub struct LoginFile {
    folder: PathBuf,
    path: PathBuf,
}

/// The right to change a login's file. The system releases it when it is dropped, or when the process ends.
pub struct LoginLock {
    _file: File,
}

impl LoginFile {
    /// Returns the login if it was made for exactly this URL. A damaged file counts as none, so a new login replaces it.
    pub fn load(&self, url: &Url) -> Result<Option<StoredLogin>, Fault> {
        let login = self.read()?.and_then(|content| serde_json::from_value::<StoredLogin>(content).ok());
        Ok(login.filter(|login| login.url == url.as_str()))
    }

    /// Returns the file's JSON, which is null if the file is damaged. Fails if a newer release wrote it.
    fn read(&self) -> Result<Option<Value>, Fault> {
        let content: Value = match fs::read(&self.path) {
            Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            Err(error) => return Err(self.unusable(&error)),
        };
        match content["version"].as_u64() {
            Some(version) if version > FORMAT_VERSION => {
                Err(Fault::failed(format!("{} has format version {version}", self.path.display()), "upgrade jineng"))
            }
            _ => Ok(Some(content)),
        }
    }

    /// Waits until no other process or thread is changing the login. Readers need no lock.
    pub async fn lock(&self) -> Result<LoginLock, Fault> {
        let file = self.open_lock_file().map_err(|error| self.unusable(&error))?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(LoginLock { _file: file }),
                Err(TryLockError::Error(error)) => return Err(self.unusable(&error)),
                Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_TIMEOUT => {
                    let message = format!("another process has locked {} for {LOCK_TIMEOUT:?}", self.path.display());
                    return Err(Fault::failed(message, "try again"));
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL_INTERVAL).await,
            }
        }
    }

    /// Opens a file next to the login's. The login's own file cannot be locked, because each save replaces it.
    fn open_lock_file(&self) -> io::Result<File> {
        let mut folder = fs::DirBuilder::new();
        let mut file = File::options();
        #[cfg(unix)]
        {
            std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
            std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
        }
        folder.recursive(true).create(&self.folder)?;
        file.create(true).write(true).truncate(false).open(self.path.with_extension("lock"))
    }

    /// Replaces the file by write-then-rename.
    pub fn save(&self, login: &StoredLogin, _: &LoginLock) -> Result<(), Fault> {
        let mut content = json!(login);
        content["version"] = FORMAT_VERSION.into();
        let write = || {
            // A temporary file has mode 0600 from the moment that it is created.
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(format!("{content:#}\n").as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&self.path).map(drop).map_err(io::Error::from)
        };
        write().map_err(|error| self.unusable(&error))
    }

    fn unusable(&self, error: &io::Error) -> Fault {
        Fault::failed(format!("{} cannot be used: {error}", self.path.display()), "check its folder's permissions")
    }
}
