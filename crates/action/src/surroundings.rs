//! What a skill's bundled scripts may use outside the skill's own folder.

use std::path::PathBuf;
use std::time::Duration;

/// The places and programs that belong with one skill, as far as whoever started the run may use them.
#[derive(Debug, Clone, Default)]
pub struct Surroundings {
    /// The other folders that the script may read: its plugin's root, and the sibling skills that it refers to.
    pub shared: Vec<PathBuf>,
    /// The files and folders in the skill and in `shared` that the script may not read, as absolute paths.
    pub hidden: Vec<PathBuf>,
    /// The value of `CLAUDE_PLUGIN_ROOT`.
    pub plugin_root: PathBuf,
    /// The value of `CLAUDE_PROJECT_DIR`.
    pub project: PathBuf,
    /// The programs that the skill requires, where they were found.
    pub programs: Vec<PathBuf>,
    /// The names of the environment variables that the skill requires.
    pub variables: Vec<String>,
    /// The folder in which each run's files are kept.
    pub outputs: PathBuf,
    /// How long a run's files are kept.
    pub keep_outputs: Duration,
    /// The folder that holds every skill's packages.
    pub environments: PathBuf,
}
