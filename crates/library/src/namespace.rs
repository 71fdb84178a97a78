//! Roots whose skills also answer to `PREFIX:NAME`: a plugin's, and the built-in ones.

use std::path::PathBuf;

use crate::Entry;

/// One root of a plugin, or the root of the built-in skills.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Namespace {
    /// What stands before the colon.
    pub prefix: String,
    /// As it is among the library's roots.
    pub root: PathBuf,
    /// Its skills come with the program, and give way to the user's own.
    pub is_built_in: bool,
    /// The keys of those that the user has bound documents to, which then count as the user's own.
    pub adopted: Vec<String>,
}

impl Namespace {
    pub(crate) fn holds(&self, entry: &Entry) -> bool {
        // Comparing the bytes first spares taking every path of a large library apart.
        let [path, root] = [&entry.path, &self.root].map(|path| path.as_os_str().as_encoded_bytes());
        path.starts_with(root) && entry.path.starts_with(&self.root)
    }
}
