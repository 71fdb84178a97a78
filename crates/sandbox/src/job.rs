//! The description of a program to run, and its result.

use std::borrow::Cow;
use std::ffi::OsString;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use crate::interpreter::{Interpreter, Language};

/// What to run.
pub enum Program {
    /// A script file, with its content.
    Script(PathBuf, Vec<u8>),
    /// A Python script in the skill that is run as `python -m` runs it, with its content.
    Module(PathBuf, Vec<u8>),
    /// Source code that is in no file.
    Code(Language, String),
    /// A command line for bash.
    Command(String),
    /// An executable file. The job's resources must make it readable.
    Executable(OsString),
}

/// A program, and everything that it may use.
pub struct SandboxJob<'a> {
    /// What to run.
    pub program: Program,
    /// The program's arguments.
    pub arguments: Vec<String>,
    /// The skill's folder, which the program may read.
    pub skill: &'a Path,
    /// What else the program may use.
    pub resources: Resources,
    /// The workspace, if the program may see it. It is also the program's working directory.
    pub workspace: Option<WorkspaceAccess<'a>>,
    /// How the program may use the network.
    pub network: NetworkAccess<'a>,
    /// The program's environment variables, in addition to the few that every program needs.
    pub environment: Vec<(String, String)>,
    /// The program's standard input. If it is `None`, the program shares the standard streams of this process.
    pub stdin: Option<Vec<u8>>,
    /// Whether to run without a sandbox. The resource limits and the minimal environment still apply.
    pub unconfined: bool,
    /// This is called often while the program runs. The program is killed as soon as it returns `true`.
    pub must_stop: &'a dyn Fn() -> bool,
    /// This is called every few seconds while the program runs, with the last line that it printed.
    pub on_progress: &'a dyn Fn(&str),
}

/// The files and programs that a job may use, besides the system's, its skill and its workspace.
#[derive(Debug, Clone, Default)]
pub struct Resources {
    /// Files and folders that the program may read.
    pub readable: Vec<PathBuf>,
    /// Files and folders that it may not read, although they are inside the skill or a readable folder.
    pub hidden: Vec<PathBuf>,
    /// A folder that it may change, and whose size is not limited.
    pub writable: Option<PathBuf>,
    /// An empty folder in which the files that the program leaves behind are kept. If there is no workspace, the program
    /// starts in it.
    pub output: Option<PathBuf>,
    /// The Python to use instead of the one on `PATH`.
    pub python: Option<Interpreter>,
    /// The Node to use instead of the one on `PATH`.
    pub node: Option<Interpreter>,
    /// Executable files to put on the program's `PATH`.
    pub programs: Vec<PathBuf>,
}

/// How a program may use the network.
#[derive(Clone, Copy)]
pub enum NetworkAccess<'a> {
    /// It cannot reach anything outside the sandbox.
    None,
    /// It can reach only an HTTP proxy. The function is given the socket that the program will connect to, and must serve
    /// it from another thread.
    Proxy(&'a dyn Fn(TcpListener)),
    /// It can reach every host.
    Full,
}

impl<'a> SandboxJob<'a> {
    /// Creates a job that has nothing but its skill's folder and an empty standard input.
    pub fn new(program: Program, skill: &'a Path) -> Self {
        Self {
            program,
            arguments: Vec::new(),
            skill,
            resources: Resources::default(),
            workspace: None,
            network: NetworkAccess::None,
            environment: Vec::new(),
            stdin: Some(Vec::new()),
            unconfined: false,
            must_stop: &|| false,
            on_progress: &|_| {},
        }
    }

    pub(crate) fn has_full_network(&self) -> bool {
        matches!(self.network, NetworkAccess::Full)
    }
}

impl Program {
    /// Returns the language of the program, if it is one that jineng can run.
    pub fn language(&self) -> Option<Language> {
        match self {
            Self::Script(path, source) => Language::of(path, source),
            Self::Module(..) => Some(Language::Python),
            Self::Code(language, _) => Some(*language),
            Self::Command(_) | Self::Executable(_) => Some(Language::Shell),
        }
    }

    /// Returns the program's text, which is empty for an executable file.
    pub fn source(&self) -> Cow<'_, str> {
        match self {
            Self::Script(_, source) | Self::Module(_, source) => String::from_utf8_lossy(source),
            Self::Code(_, text) | Self::Command(text) => text.into(),
            Self::Executable(_) => "".into(),
        }
    }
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
    /// The program's standard error. If it was forwarded, this is only its end.
    pub stderr: Vec<u8>,
    /// A description of the limit or rule that the program broke, if it broke one.
    pub stopped: Option<String>,
    /// The sandbox that was used: `bubblewrap`, `landlock`, `seatbelt` or `none`.
    pub sandbox: &'static str,
    /// The files that the program left in the output folder.
    pub kept: Vec<PathBuf>,
    /// The files in the workspace that were created or changed while the program ran.
    pub changed: Vec<PathBuf>,
}
