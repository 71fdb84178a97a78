//! The description of a program to run, and its result.

use std::path::{Path, PathBuf};

/// What to run.
pub enum Program {
    /// A file, with its content.
    Script(PathBuf, Vec<u8>),
    /// A command line for bash.
    Command(String),
}

/// A program, and all that it may use.
pub struct SandboxJob<'a> {
    /// What to run.
    pub program: Program,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// A folder that it may read.
    pub skill: &'a Path,
    /// The folders inside that one that it may not read.
    pub hidden: Vec<PathBuf>,
    /// Where it starts, if it may see the workspace.
    pub workspace: Option<WorkspaceAccess<'a>>,
    /// Whether it has the network, all of it.
    pub network: bool,
    /// Its variables, beside the few that any program needs.
    pub environment: Vec<(String, String)>,
    /// Its input. With none, it shares this process's standard streams.
    pub stdin: Option<Vec<u8>>,
    /// Run it with no sandbox. The limits and the bare environment still apply.
    pub unconfined: bool,
    /// Asked often. The program is killed once it says yes.
    pub must_stop: &'a dyn Fn() -> bool,
}

/// The workspace, and the absolute paths in it that are set apart.
pub struct WorkspaceAccess<'a> {
    /// With its links resolved.
    pub folder: &'a Path,
    /// Whether it may be changed.
    pub writable: bool,
    /// What may not be read.
    pub is_closed: &'a dyn Fn(&Path) -> bool,
    /// What may not be written.
    pub is_kept: &'a dyn Fn(&Path) -> bool,
}

/// How a program ended.
#[derive(Debug)]
pub struct Finished {
    /// Its exit code; 128 and the signal's number if one killed it.
    pub code: i32,
    /// What it printed, unless that went straight to this process's own streams.
    pub stdout: Vec<u8>,
    /// Likewise.
    pub stderr: Vec<u8>,
    /// The limit or rule that it broke.
    pub stopped: Option<String>,
    /// `bubblewrap`, `landlock` or `none`.
    pub sandbox: &'static str,
}
