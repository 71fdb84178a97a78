//! What the interpreters of one shell share, and the options in which they differ.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bashkit::BashBuilder;
use jineng_embed::EmbeddingModel;

use crate::vfs::filesystem::Vfs;

/// The bashkit commands that are wrapped in a guard, which reports when they reach a limit.
pub(crate) const GUARDED_COMMANDS: [&str; 3] = ["find", "jq", "sed"];

/// Opens the embedding model, or says why it cannot be used. It may take long the first time.
pub type EmbedderFn = Arc<dyn Fn() -> Result<Arc<EmbeddingModel>, String> + Send + Sync>;

/// What all the interpreters of one shell share.
pub(crate) struct ShellResources {
    pub vfs: Arc<Vfs>,
    /// How long one command line may run.
    pub timeout: Duration,
    /// The folder that holds the search index and the tables of these mounts.
    pub index_folder: Option<PathBuf>,
    pub embedder: Option<EmbedderFn>,
    /// Sets up a new interpreter. A command such as `xargs` uses this to run a command line of its own. It is passed
    /// in as a function so that the commands do not depend on the module that registers them.
    pub interpreter_builder: fn(&Arc<Self>, &InterpreterOptions<'_>) -> BashBuilder,
}

/// The options for one interpreter.
pub(crate) struct InterpreterOptions<'a> {
    /// The folder that the interpreter starts in.
    pub folder: &'a str,
    /// How many commands enclose this interpreter. It is 0 unless a command runs a command line of its own.
    pub depth: usize,
    /// Whether the [`GUARDED_COMMANDS`] are replaced by their guards. It is false for the interpreter that a guard
    /// starts, because bashkit's own command must run there.
    pub use_guards: bool,
    /// Whether the stages of a pipe run at the same time. See `can_stream` in `worker.rs`.
    pub concurrent_pipes: bool,
}
