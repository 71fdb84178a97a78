//! Where skills are installed, and where their lock file is.

use std::path::Path;

use jineng_core::client::{Client, locate};
use jineng_core::paths::{real_path, short_digest};
use jineng_core::{Error, ErrorKind, Library};
use jineng_package::install::InstallLocation;
use jineng_package::{import, lockfile};
use jineng_text::ErrorCode;

/// Where skills are installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// The project's `.agents/skills`.
    Project,
    /// `~/.agents/skills`.
    Global,
    /// `$JINENG_HOME/skills`, where only jineng looks.
    Library,
    /// The first root that the library was opened with, which then also holds the lock file. If none was named, this is
    /// the same as `Library`.
    FirstRoot,
}

impl Destination {
    /// Returns the folders and the lock file of this destination.
    pub(super) fn location(self, library: &Library) -> Result<InstallLocation, Error> {
        let paths = library.paths();
        let has_lock = |folder: &&Path| [lockfile::FILE, import::FILE].iter().any(|name| folder.join(name).exists());
        let project = real_path(paths.project_folders().find(has_lock).unwrap_or(&paths.project));
        // In the home folder, the project's skills are the same as the user's.
        let is_home = paths.user_home.as_deref().is_some_and(|home| real_path(home) == project);
        let destination = if is_home && self == Self::Project { Self::Global } else { self };
        let (base, root) = match (destination, library.explicit_roots().first()) {
            (Self::Project, _) => (project.clone(), project.join(".agents/skills")),
            (Self::Global, _) => {
                let home = paths.user_home.as_ref().ok_or_else(|| {
                    let hint = "set HOME, or use `--library`";
                    Error::new(ErrorKind::Setup, ErrorCode::NoHome, "there is no home folder", hint)
                })?;
                (home.join(".agents"), home.join(".agents").join("skills"))
            }
            (Self::FirstRoot, Some(root)) if real_path(root) != real_path(&paths.home.join("skills")) => {
                (root.clone(), root.clone())
            }
            (Self::Library | Self::FirstRoot, _) => (paths.home.clone(), paths.home.join("skills")),
        };
        let client_folder = |client: Client| {
            let folder = match destination {
                Self::Project => project.join(client.config.project?),
                Self::Global => locate(paths, client.config.user?)?,
                Self::Library | Self::FirstRoot => return None,
            };
            Some((client.name, folder))
        };
        Ok(InstallLocation {
            lock: base.join(lockfile::FILE),
            root,
            clients: Client::all(&library.config()).into_iter().filter_map(client_folder).collect(),
            boundary: (destination == Self::Project).then(|| project.clone()),
            history: paths.home.join("installs").join(short_digest([real_path(&base).as_os_str().as_encoded_bytes()])),
            backups: paths.home.join("backups"),
        })
    }
}
