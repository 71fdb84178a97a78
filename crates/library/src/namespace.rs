//! Roots whose skills can also be called `PREFIX:NAME`. Plugins and the built-in skills have such roots.

use std::path::PathBuf;

use crate::entry::SkillEntry;

/// One root of a plugin, or the root of the built-in skills.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Namespace {
    /// The part of a qualified name before the colon.
    pub prefix: String,
    /// The root folder, spelt as in the library's list of roots.
    pub root: PathBuf,
    /// Whether the skills come with jineng. Built-in skills rank behind the user's own.
    pub is_built_in: bool,
    /// The keys of the built-in skills to which the user has bound documents. These count as the user's own skills.
    pub adopted: Vec<String>,
}

impl Namespace {
    pub(crate) fn contains(&self, entry: &SkillEntry) -> bool {
        // Comparing the bytes first avoids splitting every path of a large library into components.
        let [path, root] = [&entry.path, &self.root].map(|path| path.as_os_str().as_encoded_bytes());
        path.starts_with(root) && entry.path.starts_with(&self.root)
    }
}
