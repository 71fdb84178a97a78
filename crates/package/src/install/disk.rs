//! Comparing an installed folder with the versions that jineng knows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::location::InstallLocation;
use crate::error::Error;
use crate::lockfile::Locked;
use crate::tree::{TreeFile, is_executable, is_junk};

/// The files, links and empty folders in a skill's folder, by relative path.
#[derive(Default)]
pub(super) struct InstalledFolder(pub BTreeMap<String, DiskEntry>);

pub(super) struct DiskEntry {
    pub path: PathBuf,
    /// The hash is computed only for a regular file whose path is in one of the known versions.
    pub hash: Option<String>,
    executable: Option<bool>,
}

/// The differences between one installed skill and its entry in the lock file.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Drift {
    /// The name of the skill's folder.
    pub name: String,
    /// Whether the skill matches the lock file. Added files are ignored.
    pub ok: bool,
    /// Files whose content or executable bit differs.
    pub changed: Vec<String>,
    /// Missing files, and missing links in clients' folders.
    pub missing: Vec<String>,
    /// Files that the user or the skill added.
    pub added: Vec<String>,
}

impl InstalledFolder {
    pub fn read(folder: &Path, versions: &[&Locked]) -> Result<Self, Error> {
        let mut disk = Self::default();
        if folder.symlink_metadata().is_err() {
            return Ok(disk);
        }
        for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build().skip(1) {
            let path = entry.map_err(|error| Error::io(folder)(std::io::Error::other(error)))?.into_path();
            let metadata = path.symlink_metadata().map_err(Error::io(&path))?;
            if metadata.is_dir() && path.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
                continue;
            }
            let parts = path
                .strip_prefix(folder)
                .unwrap_or(&path)
                .iter()
                .map(|part| part.to_string_lossy().nfc().collect::<String>());
            let name = parts.collect::<Vec<_>>().join("/");
            let is_known = versions.iter().any(|version| version.files.contains_key(&name));
            let hash = is_known.then(|| TreeFile::read(&path).ok()).flatten().map(|file| file.hash());
            disk.0.insert(name, DiskEntry { hash, executable: is_executable(&metadata), path });
        }
        Ok(disk)
    }

    pub fn drift(&self, locked: &Locked) -> Drift {
        let differs = |path: &String, found: &DiskEntry| {
            // Some file systems mark every file as executable, so only a lost executable bit counts as a change.
            found.hash.as_ref() != locked.files.get(path)
                || found.executable == Some(false) && locked.executable.contains(path)
        };
        let changed: Vec<String> = locked
            .files
            .keys()
            .filter(|path| self.0.get(*path).is_some_and(|found| differs(path, found)))
            .cloned()
            .collect();
        let missing: Vec<String> = locked.files.keys().filter(|path| !self.0.contains_key(*path)).cloned().collect();
        let added = self
            .0
            .keys()
            .filter(|path| !locked.files.contains_key(*path) && !path.split('/').any(is_junk))
            .cloned()
            .collect();
        Drift { name: String::new(), ok: changed.is_empty() && missing.is_empty(), changed, missing, added }
    }

    /// Returns two lists of the user's own files: those that the change would overwrite, and those that can stay. Every
    /// other file belongs to a known version and may be deleted.
    pub fn classify_user_files(
        &self,
        known: &[&Locked],
        old: Option<&Locked>,
        new: Option<&Locked>,
    ) -> (Vec<&str>, Vec<&str>) {
        let is_from_known_version = |path: &str, found: &DiskEntry| {
            found.hash.is_some() && known.iter().any(|version| version.files.get(path) == found.hash.as_ref())
        };
        let new_paths: Vec<String> =
            new.iter().flat_map(|new| new.files.keys()).map(|path| path.to_lowercase() + "/").collect();
        let is_obstruction = |path: &str, found: &DiskEntry| {
            let own = path.to_lowercase() + "/";
            let is_folder = found.path.is_dir() && !found.path.is_symlink();
            !is_folder
                && (old.is_some_and(|old| old.files.contains_key(path))
                    || new_paths.iter().any(|new| new.starts_with(&own) || own.starts_with(new)))
        };
        let (edits, extras): (Vec<_>, Vec<_>) = self
            .0
            .iter()
            .filter(|(path, found)| !is_from_known_version(path, found))
            .partition(|(path, found)| is_obstruction(path, found));
        (
            edits.into_iter().map(|(path, _)| path.as_str()).collect(),
            extras.into_iter().map(|(path, _)| path.as_str()).collect(),
        )
    }
}

impl InstallLocation {
    /// Compares each installed skill with the lock file.
    pub fn verify(&self) -> Result<Vec<Drift>, Error> {
        let compare = |(name, locked): (&String, &Locked)| {
            let mut drift = InstalledFolder::read(&self.root.join(name), &[locked])?.drift(locked);
            drift.missing.extend(self.missing_links(name, locked).iter().map(|link| link.display().to_string()));
            Ok(Drift { name: name.clone(), ok: drift.ok && drift.missing.is_empty(), ..drift })
        };
        self.locked()?.0.iter().map(compare).collect()
    }

    /// Returns the paths at which the skill's clients need a link to it. A client that reads the install folder itself
    /// needs none.
    pub(super) fn links(&self, name: &str, locked: &Locked) -> Vec<PathBuf> {
        let real = |folder: &Path| dunce::canonicalize(folder).unwrap_or_else(|_| folder.into());
        let folders = locked
            .clients
            .iter()
            .filter_map(|client| self.clients.get(client))
            .filter(|folder| real(folder) != real(&self.root));
        folders.map(|folder| folder.join(name)).collect()
    }

    pub(super) fn missing_links(&self, name: &str, locked: &Locked) -> Vec<PathBuf> {
        let own = dunce::canonicalize(self.root.join(name)).ok();
        self.links(name, locked)
            .into_iter()
            .filter(|link| own.is_none() || dunce::canonicalize(link).ok() != own)
            .collect()
    }
}
