//! The `jineng.lock` file, which records the installed skills, their sources and the hash of every file. Anyone can
//! write a lock file, so it is validated when it is read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use jineng_skill::name;
use jineng_text::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::draft::replace_file;
use crate::error::Error;
use crate::package::Package;
use crate::source::{PackageSource, Pin};
use crate::tree::{safe_path, sha256};

/// The name of the lock file.
pub const FILE: &str = "jineng.lock";
/// The name of the lock file that `npx skills` writes.
pub(crate) const NPX_SKILLS_FILE: &str = "skills-lock.json";
/// The newest format. It is written only if an entry needs it, so that older builds can go on reading the file.
const VERSION: u64 = 2;

/// The contents of a lock file: the installed skills, by the name of their folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lock(pub BTreeMap<String, Locked>);

/// One version of one skill.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locked {
    /// The source that the skill came from.
    pub source: PackageSource,
    /// The skill's folder in the source.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// The exact version of the source.
    #[serde(flatten)]
    pub pin: Pin,
    /// The version that the skill declares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The version or range that the user asked for. Updates stay within it. Needs format 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<String>,
    /// The name that the source lists the skill under, if the skill was renamed when it was installed. Needs format 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    /// See [`Package::moved`]. Needs format 2.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub moved: BTreeMap<String, String>,
    /// The skills for which this one was installed, if the user did not ask for it. Needs format 2.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub needed_by: BTreeSet<String>,
    /// The clients whose skill folders have a link to this skill.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub clients: BTreeSet<String>,
    /// The result of [`Package::asks`]. It is stored so that someone who reviews the lock file sees when it changes. It
    /// grants nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub asks: Vec<String>,
    /// The hash of each file, by path. See [`crate::TreeFile::hash`].
    pub files: BTreeMap<String, String>,
    /// The paths of the executable files.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub executable: BTreeSet<String>,
}

impl Lock {
    /// Reads and validates a lock file. Returns `None` if the file does not exist.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::io(path))?,
        };
        let unusable = |cause: String| {
            Error::new(
                ErrorCode::LockInvalid,
                format!("{} cannot be used: {cause}", path.display()),
                "fix it, or restore it from git",
            )
        };
        let has_conflict = bytes.windows(8).any(|piece| piece == b"\n<<<<<<<");
        let mut file = jineng_text::parse_json(&bytes)
            .map_err(|cause| unusable(if has_conflict { "it has a merge conflict".into() } else { cause }))?;
        match file.get("version").and_then(serde_json::Value::as_u64) {
            Some(1..=VERSION) => {}
            Some(version @ 1..) => {
                let message =
                    format!("{} has format version {version}; this jineng reads up to {VERSION}", path.display());
                return Err(Error::new(ErrorCode::LockTooNew, message, "upgrade jineng"));
            }
            _ => return Err(unusable("it has no `version`".into())),
        }
        let lock = Self(serde_json::from_value(file["skills"].take()).map_err(|error| unusable(error.to_string()))?);
        for (folder, locked) in &lock.0 {
            let unsafe_path = locked.files.keys().find(|path| safe_path(path).as_ref() != Ok(path) || path.is_empty());
            if let Some(unsafe_name) = Some(folder).filter(|folder| name::folder(folder) != **folder).or(unsafe_path) {
                return Err(unusable(format!("`{unsafe_name}` is not a safe name")));
            }
        }
        Ok(Some(lock))
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), Error> {
        let fits_first_format = |locked: &Locked| {
            locked.range.is_none()
                && locked.renamed_from.is_none()
                && locked.moved.is_empty()
                && locked.needed_by.is_empty()
        };
        let version = if self.0.values().all(fits_first_format) { 1 } else { VERSION };
        replace_file(path, format!("{:#}\n", json!({"version": version, "skills": self.0})).as_bytes())
    }

    /// Returns the folder name and the entry of the skill that a user means by `wanted`.
    pub fn find(&self, wanted: &str) -> Option<(&String, &Locked)> {
        self.0.iter().find(|(folder, _)| matches_name(folder, wanted))
    }
}

/// Returns whether a user who writes `wanted` means the skill in a folder of this name.
pub(crate) fn matches_name(folder: &str, wanted: &str) -> bool {
    [wanted, &name::folder(wanted)].iter().any(|wanted| name::key(wanted) == name::key(folder))
}

impl Locked {
    /// Returns the lock entry for a package.
    pub fn new(package: &Package, source: PackageSource, pin: Pin, clients: BTreeSet<String>) -> Self {
        let files = &package.tree.0;
        Self {
            source,
            path: package.path.clone(),
            pin,
            version: package.skill.version.clone(),
            range: None,
            renamed_from: None,
            moved: package.moved.clone(),
            needed_by: BTreeSet::new(),
            clients,
            asks: package.asks(),
            files: files.iter().map(|(path, file)| (path.clone(), file.hash())).collect(),
            executable: files.iter().filter(|(_, file)| file.executable).map(|(path, _)| path.clone()).collect(),
        }
    }

    /// Returns the name that the source lists the skill under, given the folder that it is installed in.
    pub(crate) fn listed_name<'a>(&'a self, folder: &'a str) -> &'a str {
        self.renamed_from.as_deref().unwrap_or(folder)
    }

    /// Returns whether a skill that the source lists under `name` is the one that is installed in `folder`.
    pub(crate) fn is_listed_as(&self, folder: &str, name: &str) -> bool {
        let listed = self.listed_name(folder);
        name::slug(name) == name::slug(listed) || name::folder(name) == listed
    }

    /// Returns a short hash of the files and their executable bits.
    pub(crate) fn content_id(&self) -> String {
        sha256([json!([self.files, self.executable]).to_string().as_bytes()])["sha256:".len()..][..16].into()
    }

    /// Returns a label that identifies this version to a user, such as `1.2.0 (3f9a1c2)`.
    pub fn label(&self) -> String {
        let id = self.pin.commit.clone().unwrap_or_else(|| self.content_id());
        let id: String = id.chars().take(7).collect();
        jineng_text::one_line(&self.version.as_ref().map_or(id.clone(), |version| format!("{version} ({id})")))
    }
}
