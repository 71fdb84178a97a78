//! `config.toml`: reading it, and changing one key while keeping the user's comments.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::Deserialize;
use toml_edit::DocumentMut;

use crate::clients::Client;
use crate::knowledge::Knowledge;
use crate::{Error, ErrorKind};

/// The format that this build writes, and the newest that it reads.
const VERSION: i64 = 1;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(rename = "version")]
    _version: i64,
    /// Searched after the project's folders and `$JINENG_HOME/skills`.
    pub roots: Vec<PathBuf>,
    pub disabled: Vec<String>,
    pub budget: Budgets,
    pub shell: ShellConfig,
    /// By the name of the skill.
    pub knowledge: BTreeMap<String, Knowledge>,
    pub clients: BTreeMap<String, Client>,
}

/// In tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Budgets {
    pub catalog: usize,
    pub load: usize,
    pub read: usize,
    pub shell: usize,
}

impl Default for Budgets {
    fn default() -> Self {
        // Claude Code refuses a tool result above 25,000 tokens.
        Self { catalog: 2_000, load: 20_000, read: 10_000, shell: 2_000 }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ShellConfig {
    /// In seconds.
    pub timeout: NonZeroU32,
}

impl Default for ShellConfig {
    fn default() -> Self {
        Self { timeout: const { NonZeroU32::new(10).unwrap() } }
    }
}

impl Config {
    /// A missing file is an empty one.
    pub fn read(path: &Path) -> Result<Self, Error> {
        toml_edit::de::from_str(&document(path)?.to_string()).map_err(|error| unusable(path, &error))
    }

    /// Applies `change` under a lock, then replaces the file whole.
    pub fn edit(path: &Path, change: impl FnOnce(&mut DocumentMut)) -> Result<(), Error> {
        let unwritable = |error: io::Error| {
            let message = format!("{} cannot be written: {error}", path.display());
            Error::new(
                ErrorKind::Setup,
                "config_unwritable",
                message,
                "free some space, or set JINENG_HOME to a writable folder",
            )
        };
        let folder = |path: &Path| path.parent().unwrap_or(path).to_owned();
        fs::create_dir_all(folder(path)).map_err(unwritable)?;
        let lock = fs::File::create(path.with_extension("lock")).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;
        let mut document = document(path)?;
        document.entry("version").or_insert(toml_edit::value(VERSION));
        change(&mut document);
        // If the file is a link into the user's dotfiles, it stays one.
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut draft = tempfile::NamedTempFile::new_in(folder(&real)).map_err(unwritable)?;
        draft
            .write_all(document.to_string().as_bytes())
            .and_then(|()| draft.as_file().sync_all())
            .map_err(unwritable)?;
        draft.persist(&real).map(drop).map_err(|failed| unwritable(failed.error))
    }
}

fn document(path: &Path) -> Result<DocumentMut, Error> {
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
        read => read.map_err(|error| unusable(path, &error))?,
    };
    let decoded = jineng_text::decode(&bytes).map_err(|error| unusable(path, &error))?;
    if let Some(line) = decoded.damaged_line {
        return Err(unusable(path, &format_args!("line {line} is not UTF-8")));
    }
    let document: DocumentMut = decoded.text.parse().map_err(|error| unusable(path, &error))?;
    match document.get("version").and_then(toml_edit::Item::as_integer) {
        Some(version) if version > VERSION => {
            let message = format!("{} has format version {version}; this jineng reads up to {VERSION}", path.display());
            Err(Error::new(ErrorKind::Setup, "config_too_new", message, "upgrade jineng"))
        }
        _ => Ok(document),
    }
}

fn unusable(path: &Path, cause: &dyn fmt::Display) -> Error {
    let message = format!("{} cannot be used: {}", path.display(), cause.to_string().trim_end());
    Error::new(ErrorKind::Setup, "config_invalid", message, "mend the file, or move it away to use the defaults")
}
