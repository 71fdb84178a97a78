//! The place where skills are installed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jineng_text::ErrorCode;

use crate::error::Error;
use crate::lockfile::{Lock, NPX_SKILLS_FILE};

/// A project, the user's home, or jineng's own library.
#[derive(Debug, Clone)]
pub struct InstallLocation {
    /// Its `jineng.lock`.
    pub lock: PathBuf,
    /// Where the skills are put.
    pub root: PathBuf,
    /// Each client's own folder of skills, by the client's name.
    pub clients: BTreeMap<String, PathBuf>,
    /// Nothing is written outside this, wherever a cloned project's links lead.
    pub boundary: Option<PathBuf>,
    /// Where this machine remembers the versions that it installed here.
    pub history: PathBuf,
    /// Where edits go when `--force` replaces them.
    pub backups: PathBuf,
}

impl InstallLocation {
    /// The lock, which must exist.
    pub fn locked(&self) -> Result<Lock, Error> {
        Lock::read(&self.lock)?.ok_or_else(|| {
            let hint = match self.lock.with_file_name(NPX_SKILLS_FILE).exists() {
                true => "take over its skills-lock.json with `jineng import`",
                false => "install a skill with `jineng add`, or name another place with `--global` or `--library`",
            };
            Error::new(ErrorCode::NoLock, format!("there is no {}", self.lock.display()), hint)
        })
    }

    pub(super) fn stay_inside(&self, path: &Path) -> Result<(), Error> {
        let real = path.ancestors().find_map(|above| dunce::canonicalize(above).ok());
        match (&self.boundary, real) {
            (Some(boundary), Some(real)) if !real.starts_with(boundary) || real.starts_with(boundary.join(".git")) => {
                Err(Error::new(
                    ErrorCode::Conflict,
                    format!("{} leads out of the project, to {}", path.display(), real.display()),
                    "remove the link, or use `--global`",
                ))
            }
            _ => Ok(()),
        }
    }
}
