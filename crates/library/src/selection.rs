//! The description of which skills make up a library.

use std::path::PathBuf;

use crate::namespace::Namespace;
use crate::scan::ScanResult;

/// Which skills make up a library.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection {
    /// The absolute root folders, in order of precedence. They need not exist yet.
    pub roots: Vec<PathBuf>,
    /// Skills that are already loaded and never change. In precedence they follow all others except the built-in
    /// skills.
    pub fixed: ScanResult,
    /// The roots whose skills also have qualified names.
    pub namespaces: Vec<Namespace>,
    /// The names of skills that are switched off.
    pub disabled: Vec<String>,
    /// The settings files that this selection depends on. They are watched too.
    pub settings: Vec<PathBuf>,
    /// Where the search index and the records of scans are cached.
    pub cache: Option<PathBuf>,
}
