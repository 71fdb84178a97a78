//! The documents that a skill may explore: its own `knowledge/` folder, or a folder that the user binds to it.

use std::path::Path;

use jineng_library::{HiddenPaths, SkillEntry};
use jineng_skill::name;

use crate::Error;
use crate::config::{Config, KnowledgeConfig};
use crate::paths::Paths;

/// The folder inside a skill that holds its documents, unless the user has bound another.
pub(crate) const OWN_FOLDER: &str = "knowledge";

impl KnowledgeConfig {
    /// Returns the user's settings for this skill's documents, with `path` made absolute.
    pub(crate) fn of(entry: &SkillEntry, config: &Config, paths: &Paths) -> Self {
        Self::by_key(&entry.key, config, paths)
    }

    pub(crate) fn by_key(key: &str, config: &Config, paths: &Paths) -> Self {
        let found = config.knowledge.iter().find(|(skill, _)| name::key(skill) == key);
        let knowledge = found.map(|(_, knowledge)| knowledge.clone()).unwrap_or_default();
        Self { path: knowledge.path.as_deref().and_then(|path| paths.expand(path)), ..knowledge }
    }

    /// Adds the excluded files to those that are hidden in the skill's folder, if the documents are inside it.
    pub(crate) fn hide_in(&self, entry: &SkillEntry, hidden: HiddenPaths) -> Result<HiddenPaths, Error> {
        let folder = self.path.clone().unwrap_or_else(|| entry.folder.join(OWN_FOLDER));
        let real = (!self.exclude.is_empty()).then(|| dunce::canonicalize(folder).ok()).flatten();
        match real.as_deref().map(|real| real.strip_prefix(&entry.folder)) {
            Some(Ok(base)) => self.hide_below(base, hidden),
            _ => Ok(hidden),
        }
    }

    /// Adds the excluded files to `hidden`, with the patterns taken as relative to `base`.
    pub(crate) fn hide_below(&self, base: &Path, hidden: HiddenPaths) -> Result<HiddenPaths, Error> {
        hidden.excluding(base, &self.exclude).map_err(|cause| {
            Error::invalid(format!("an exclude pattern is not valid: {cause}"), "write it as a line of .gitignore")
        })
    }
}
