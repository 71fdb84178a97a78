//! The documents that a skill may explore: its own `knowledge/`, or a folder that the user binds to it.

use std::path::{Path, PathBuf};

use jineng_library::{Entry, Hidden};
use jineng_skill::name;
use serde::Deserialize;

use crate::{Error, Runtime};

/// The folder inside a skill that is its knowledge, unless another is bound.
pub(crate) const OWN_FOLDER: &str = "knowledge";

/// `[knowledge.NAME]` in the config.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Knowledge {
    pub path: Option<PathBuf>,
    /// `.gitignore` patterns, from the knowledge folder.
    pub exclude: Vec<String>,
    /// For files that are not UTF-8.
    pub encoding: Option<String>,
}

impl Runtime {
    /// The user's settings for this skill's knowledge, with `path` made absolute.
    pub(crate) fn knowledge(&self, entry: &Entry) -> Knowledge {
        let config = self.config();
        let mut settings = config.knowledge.iter().filter(|(skill, _)| name::key(skill) == entry.key);
        let knowledge = settings.next().map(|(_, knowledge)| knowledge.clone()).unwrap_or_default();
        Knowledge { path: knowledge.path.as_deref().and_then(|path| self.places().expand(path)), ..knowledge }
    }
}

impl Knowledge {
    /// Adds the exclusions to what is hidden in the skill's own folder, if that is where the knowledge is.
    pub fn hide_in(&self, entry: &Entry, hidden: Hidden) -> Result<Hidden, Error> {
        let folder = self.path.clone().unwrap_or_else(|| entry.folder.join(OWN_FOLDER));
        let real = (!self.exclude.is_empty()).then(|| dunce::canonicalize(folder).ok()).flatten();
        match real.as_deref().map(|real| real.strip_prefix(&entry.folder)) {
            Some(Ok(base)) => self.hide_below(base, hidden),
            _ => Ok(hidden),
        }
    }

    pub fn hide_below(&self, base: &Path, hidden: Hidden) -> Result<Hidden, Error> {
        hidden.excluding(base, &self.exclude).map_err(|cause| {
            Error::invalid(format!("an exclude pattern is not valid: {cause}"), "write it as a line of .gitignore")
        })
    }
}
