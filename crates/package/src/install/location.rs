//! The place where skills are installed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jineng_text::ErrorCode;

use crate::error::Error;
use crate::lockfile::{Lock, NPX_SKILLS_FILE};

/// A place where skills are installed: a project, the user's home folder or jineng's own library.
#[derive(Debug, Clone)]
pub struct InstallLocation {
    /// The path of its `jineng.lock`.
    pub lock: PathBuf,
    /// The folder that skills are installed into.
    pub root: PathBuf,
    /// Each client's own folder of skills, by the client's name.
    pub clients: BTreeMap<String, PathBuf>,
    /// Nothing is written outside this folder, even if links in a cloned project point outside it.
    pub boundary: Option<PathBuf>,
    /// The folder in which this machine records the versions that it installed here.
    pub history: PathBuf,
    /// The folder in which local edits are saved before `--force` replaces them.
    pub backups: PathBuf,
}

impl InstallLocation {
    /// Reads the lock file. Fails if there is none.
    pub fn locked(&self) -> Result<Lock, Error> {
        Lock::read(&self.lock)?.ok_or_else(|| {
            let hint = match self.lock.with_file_name(NPX_SKILLS_FILE).exists() {
                true => "import the skills-lock.json in this folder with `jineng import`",
                false => "install a skill with `jineng add`, or name another place with `--global` or `--library`",
            };
            Error::new(ErrorCode::NoLock, format!("there is no {}", self.lock.display()), hint)
        })
    }

    pub(super) fn check_inside_boundary(&self, path: &Path) -> Result<(), Error> {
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
