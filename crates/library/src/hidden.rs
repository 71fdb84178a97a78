//! Paths that are hidden from the reader of a folder, and are treated as if they did not exist.

use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The hidden paths below one folder, given as whole subfolders and as `.gitignore` patterns.
#[derive(Debug, Clone, Default)]
pub struct HiddenPaths {
    folders: Vec<PathBuf>,
    /// The folder that the patterns are relative to, and the patterns.
    patterns: Option<(PathBuf, Gitignore)>,
}

impl HiddenPaths {
    /// Hides these relative folders.
    pub fn folders(folders: Vec<PathBuf>) -> Self {
        Self { folders, patterns: None }
    }

    /// Also hides the paths below the relative folder `base` that match these `.gitignore` patterns, ignoring case.
    pub fn excluding(self, base: &Path, patterns: &[String]) -> Result<Self, String> {
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false).case_insensitive(true).map_err(|error| error.to_string())?;
        for pattern in patterns {
            let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
            builder.add_line(None, anchored.as_ref().unwrap_or(pattern)).map_err(|error| error.to_string())?;
        }
        let patterns = builder.build().map_err(|error| error.to_string())?;
        Ok(Self { patterns: (!patterns.is_empty()).then(|| (base.to_owned(), patterns)), ..self })
    }

    /// Returns whether a relative path is hidden, or is inside a hidden folder.
    pub fn covers(&self, path: &Path, is_folder: bool) -> bool {
        if self.folders.is_empty() && self.patterns.is_none() {
            return false;
        }
        let path: PathBuf = path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let is_excluded = |(base, patterns): &(PathBuf, Gitignore)| {
            let below = path.strip_prefix(base).ok().filter(|below| !below.as_os_str().is_empty());
            below.is_some_and(|below| patterns.matched_path_or_any_parents(below, is_folder).is_ignore())
        };
        self.folders.iter().any(|folder| path.starts_with(folder)) || self.patterns.as_ref().is_some_and(is_excluded)
    }
}
