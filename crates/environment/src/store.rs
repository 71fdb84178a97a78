//! The environments on disk, and which skill uses which.
//!
//! ```text
//! KEY/files/       the packages; the only folder that an installer can write
//! KEY/ready.json   written last, so an environment without it is unfinished
//! KEY.lock         held exclusively to build or delete the environment, and shared to use it
//! skills/ID.json   the environment that the user approved for one skill
//! ```

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jineng_sandbox::Interpreter;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::plan::SetupChoices;

/// The version of both JSON formats. A file with another version is treated as absent, since it can be made again.
pub(crate) const FORMAT_VERSION: u32 = 1;
const BINDINGS: &str = "skills";

/// What a finished environment holds.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ReadyMarker {
    pub version: u32,
    /// The ids of the requirements that it was made for.
    pub requirements: Vec<String>,
    /// The guesses that the index did not have.
    pub not_found: Vec<String>,
    pub python: Option<Interpreter>,
    pub node: Option<Interpreter>,
}

/// Says which environment one skill uses.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SkillBinding {
    pub version: u32,
    /// Where the skill came from, which is usually its folder.
    pub origin: String,
    /// The environment's key.
    pub environment: String,
    pub choices: SetupChoices,
}

/// What pruning did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Pruned {
    /// How many environments were deleted.
    pub removed: usize,
    /// How many remain, because a skill uses them or a process has them open.
    pub kept: usize,
}

/// The folder that holds every environment.
#[derive(Debug, Clone)]
pub(crate) struct EnvironmentStore(pub PathBuf);

impl EnvironmentStore {
    /// Returns the folder of an environment's packages.
    pub fn files(&self, key: &str) -> PathBuf {
        self.0.join(key).join("files")
    }

    /// Opens an environment's lock file. It is never deleted, since two processes could then lock different files.
    pub fn lock_file(&self, key: &str) -> io::Result<File> {
        fs::create_dir_all(&self.0)?;
        File::options().append(true).create(true).open(self.0.join(format!("{key}.lock")))
    }

    /// Returns the marker of an environment that is finished, and whose interpreters still exist.
    pub fn ready(&self, key: &str) -> Option<ReadyMarker> {
        let marker: ReadyMarker = read_json(&self.0.join(key).join("ready.json"))?;
        let can_start = marker.python.iter().chain(&marker.node).all(|interpreter| interpreter.program.exists());
        (marker.version == FORMAT_VERSION && can_start && self.files(key).is_dir()).then_some(marker)
    }

    pub fn mark_ready(&self, key: &str, marker: &ReadyMarker) -> io::Result<()> {
        write_json(&self.0.join(key).join("ready.json"), marker)
    }

    /// Deletes an environment. The caller must hold its lock exclusively.
    pub fn delete(&self, key: &str) -> io::Result<()> {
        let folder = self.0.join(key);
        // The marker goes first, so that an interrupted deletion leaves an environment that counts as unfinished.
        ignore_missing(fs::remove_file(folder.join("ready.json")))?;
        ignore_missing(fs::remove_dir_all(folder))
    }

    pub fn binding(&self, skill_id: &str) -> Option<SkillBinding> {
        read_json(&self.binding_path(skill_id)).filter(|binding: &SkillBinding| binding.version == FORMAT_VERSION)
    }

    pub fn bind(&self, skill_id: &str, binding: &SkillBinding) -> io::Result<()> {
        write_json(&self.binding_path(skill_id), binding)
    }

    pub fn unbind(&self, skill_id: &str) -> io::Result<()> {
        ignore_missing(fs::remove_file(self.binding_path(skill_id)))
    }

    /// Deletes the environments that no installed skill uses, and those that were left unfinished.
    pub fn prune(&self) -> io::Result<Pruned> {
        let mut pruned = Pruned::default();
        let folders = self.0.read_dir().into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
        for key in folders.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| name != BINDINGS) {
            let lock = self.lock_file(&key)?;
            // A skill is bound while the lock is held, so the bindings are read only after it is taken.
            match lock.try_lock() {
                Ok(()) if self.ready(&key).is_none() || !self.keys_in_use().contains(&key) => {
                    self.delete(&key)?;
                    pruned.removed += 1;
                }
                Ok(()) | Err(TryLockError::WouldBlock) => pruned.kept += 1,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(pruned)
    }

    fn keys_in_use(&self) -> Vec<String> {
        let files = self.0.join(BINDINGS).read_dir().into_iter().flatten().flatten();
        let bindings = files.filter_map(|file| read_json::<SkillBinding>(&file.path()));
        // The origin of an uploaded or built-in skill is not a path.
        let is_installed = |origin: &Path| !origin.is_absolute() || origin.is_dir();
        bindings.filter(|binding| is_installed(binding.origin.as_ref())).map(|binding| binding.environment).collect()
    }

    fn binding_path(&self, skill_id: &str) -> PathBuf {
        self.0.join(BINDINGS).join(format!("{skill_id}.json"))
    }
}

/// Returns a hash of a value, for use as a file name.
pub(crate) fn key_of(value: &serde_json::Value) -> String {
    hex::encode(&Sha256::digest(value.to_string())[..12])
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&serde_json::to_vec_pretty(value)?)?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}

fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
