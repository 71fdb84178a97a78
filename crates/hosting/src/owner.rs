//! The owner's secret, with which the user of this machine signs in to their own server. It is not in the database.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use jineng_core::{Error, ErrorKind};
use jineng_text::ErrorCode;
use uuid::Uuid;

const MIN_SECRET_LENGTH: usize = 16;

/// The secret of the admin token that every server has.
pub struct OwnerSecret {
    /// The secret itself.
    pub secret: String,
    /// Whether it was created just now, so that the user has not seen it yet.
    pub is_new: bool,
}

impl OwnerSecret {
    /// Returns `$JINENG_TOKEN`, or else the secret in `home`, which is created if there is none.
    pub fn read_or_create(home: &Path) -> Result<Self, Error> {
        let unusable = |cause: String| {
            Error::new(ErrorKind::Setup, ErrorCode::TokenInvalid, cause, "set JINENG_TOKEN to a long random text")
        };
        let path = home.join("admin-token");
        let Self { secret, is_new } = match std::env::var("JINENG_TOKEN").ok().filter(|secret| !secret.is_empty()) {
            Some(secret) => Self { secret, is_new: false },
            None => Self::from_file(home, &path)
                .map_err(|error| unusable(format!("{} cannot be used: {error}", path.display())))?,
        };
        if secret.trim().chars().count() < MIN_SECRET_LENGTH {
            return Err(unusable(format!("the admin token has fewer than {MIN_SECRET_LENGTH} characters")));
        }
        Ok(Self { secret: secret.trim().into(), is_new })
    }

    fn from_file(home: &Path, path: &Path) -> io::Result<Self> {
        let create = || {
            fs::create_dir_all(home)?;
            // A temporary file is readable only by its owner.
            let mut file = tempfile::NamedTempFile::new_in(home)?;
            file.write_all(new_secret().as_bytes())?;
            file.persist_noclobber(path).map_err(|failed| failed.error)
        };
        // If two servers start together, one of them writes the file and both read it.
        let is_new = match path.symlink_metadata().is_err().then(create).transpose() {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => false,
            created => created?.is_some(),
        };
        Ok(Self { secret: fs::read_to_string(path)?, is_new })
    }
}

pub(crate) fn new_secret() -> String {
    format!("jn_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}
