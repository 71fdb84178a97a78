//! The description of a program to run, and its result.

use std::path::{Path, PathBuf};

/// What to run.
pub enum Program {
    /// A script file, with its content.
    Script(PathBuf, Vec<u8>),
    /// A command line for bash.
    Command(String),
}

/// A program, and everything that it may use.
pub struct SandboxJob<'a> {
    /// What to run.
    pub program: Program,
    /// The program's arguments.
    pub arguments: Vec<String>,
    /// The skill's folder, which the program may read.
    pub skill: &'a Path,
    /// The folders inside the skill's folder that the program may not read.
    pub hidden: Vec<PathBuf>,
    /// The workspace, if the program may see it. It is also the program's working directory.
    pub workspace: Option<WorkspaceAccess<'a>>,
    /// Whether the program may use the network. Access cannot be limited to certain hosts.
    pub network: bool,
    /// The program's environment variables, in addition to the few that every program needs.
    pub environment: Vec<(String, String)>,
    /// The program's standard input. If it is `None`, the program shares the standard streams of this process.
    pub stdin: Option<Vec<u8>>,
    /// Whether to run without a sandbox. The resource limits and the minimal environment still apply.
    pub unconfined: bool,
    /// This is called often while the program runs. The program is killed as soon as it returns `true`.
    pub must_stop: &'a dyn Fn() -> bool,
}

/// A program's access to the workspace. The two functions receive absolute paths.
pub struct WorkspaceAccess<'a> {
    /// The workspace folder, with links resolved.
    pub folder: &'a Path,
    /// Whether the program may change the workspace.
    pub writable: bool,
    /// Returns whether the program is forbidden to read a path.
    pub is_read_protected: &'a dyn Fn(&Path) -> bool,
    /// Returns whether the program is forbidden to write a path.
    pub is_write_protected: &'a dyn Fn(&Path) -> bool,
}

/// The result of a program that has ended.
#[derive(Debug)]
pub struct Finished {
    /// The exit code. If a signal killed the program, this is 128 plus the signal's number.
    pub code: i32,
    /// The program's standard output. It is empty if the output was forwarded to the streams of this process.
    pub stdout: Vec<u8>,
    /// The program's standard error. It is also empty if it was forwarded.
    pub stderr: Vec<u8>,
    /// A description of the limit or rule that the program broke, if it broke one.
    pub stopped: Option<String>,
    /// The sandbox that was used: `bubblewrap`, `landlock` or `none`.
    pub sandbox: &'static str,
}
